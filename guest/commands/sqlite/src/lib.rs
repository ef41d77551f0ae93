//! The `sqlite3` command. Its output is that of SQLite 3.53's, when that is not a terminal.

#![forbid(unsafe_code)]

mod batch;
mod dots;
mod grid;
mod import;
mod modes;
mod schema;
mod session;

use bstr::{BString, ByteSlice};
use sandkeep_command::{Command, Context, Result, Syntax, bail};

use modes::Mode;
use session::{Flow, Place, Session};

/// The commands of this crate.
pub static COMMANDS: &[Command] = &[SQLITE3];

const SQLITE3: Command = Command::new(
    "sqlite3",
    "[OPTION]... [FILE [SQL | .COMMAND]...]",
    "Run SQL on a SQLite database; .help lists the dot commands",
    |cx| Box::pin(run(cx)),
)
.syntax(Syntax::Raw)
.flags(&[
    ("-list, -csv, -tabs, -json, -line", "set the mode; also -column -table -box -markdown -quote -html -ascii"),
    ("-header, -noheader", "print the names of columns, or not"),
    ("-separator TEXT", "put TEXT between columns"),
    ("-newline TEXT", "end rows with TEXT"),
    ("-nullvalue TEXT", "print TEXT for NULL"),
    ("-cmd COMMAND", "run COMMAND first"),
    ("-init FILE", "run the commands in FILE first"),
    ("-readonly", "refuse changes"),
    ("-ifexists", "do not create FILE"),
    ("-bail", "stop at the first error"),
    ("-echo", "print each command"),
    ("-batch, -noinit", "have no effect"),
    ("-version", "print SQLite's version"),
]);

/// The command line. Its options have one dash or two, and may stand anywhere.
#[derive(Default)]
struct Plan<'a> {
    operands: Vec<&'a BString>,
    first: Vec<&'a BString>,
    init: Option<&'a BString>,
    must_exist: bool,
    /// What to print in place of running.
    answer: Option<String>,
}

fn parse<'a>(arguments: &'a [BString], session: &mut Session) -> Result<Plan<'a>> {
    let (mut plan, mut rest) = (Plan::default(), arguments.iter());
    while let Some(argument) = rest.next() {
        let option = argument.strip_prefix(b"--").or_else(|| argument.strip_prefix(b"-"));
        // SQL may begin with a comment.
        let Some(name) = option.filter(|name| !name.contains(&b'\n')) else {
            plan.operands.push(argument);
            continue;
        };
        let mut value = || rest.next().ok_or_else(|| format!("Error: missing argument to {argument}"));
        let style = &mut session.style;
        match &*name.to_str_lossy() {
            "" => plan.operands.extend(rest.by_ref()),
            "header" | "headers" => style.headers = Some(true),
            "noheader" | "noheaders" => style.headers = Some(false),
            "separator" => style.column_separator = value()?.to_vec(),
            "newline" => style.row_separator = value()?.to_vec(),
            "nullvalue" => style.null = value()?.to_vec(),
            "cmd" => plan.first.push(value()?),
            "init" => plan.init = Some(value()?),
            "readonly" => session.is_read_only = true,
            "ifexists" => plan.must_exist = true,
            "bail" => session.bails = true,
            "echo" => session.echoes = true,
            "batch" | "noinit" => {}
            "version" => plan.answer = Some(format!("{}\n", sandkeep_sqlite::version())),
            "help" => plan.answer = Some(SQLITE3.help()),
            name => {
                let Some(mode) = Mode::named(name) else {
                    bail!("Error: unknown option: {argument}\nUse -help for the options supported here.")
                };
                style.set_mode(mode);
            }
        }
    }
    Ok(plan)
}

async fn follow(plan: &Plan<'_>, session: &mut Session<'_>) -> Result {
    if let Some(path) = plan.init
        && session.read_file(path).await? == Flow::Quit
    {
        return Ok(());
    }
    for command in &plan.first {
        if session.run_command(command, Place::Option).await? == Flow::Quit {
            return Ok(());
        }
    }
    if plan.operands.len() < 2 {
        return session.read(session.cx.stdin()).await.map(drop);
    }
    for &command in &plan.operands[1..] {
        let index = session.cx.args.operands.iter().position(|each| std::ptr::eq(each, command)).unwrap_or_default();
        if session.run_command(command, Place::Argument(index + 1)).await? != Flow::Done {
            break;
        }
    }
    Ok(())
}

async fn run(cx: &Context) -> Result {
    let mut session = Session::new(cx);
    let plan = parse(&cx.args.operands, &mut session)?;
    if let Some(answer) = &plan.answer {
        return cx.out.write(answer).await;
    }
    if let Some(name) = plan.operands.first() {
        if plan.must_exist && sandkeep_runtime::fs::stat(&cx.path(name)).is_err() {
            bail!("Error: unable to open database \"{name}\": unable to open database file");
        }
        session.name = name.to_string();
    }
    let followed = follow(&plan, &mut session).await;
    followed.and(session.out.flush().await)
}
