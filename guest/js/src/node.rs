//! The `node` command.

use bstr::ByteSlice;
use rquickjs::{Ctx, Result, Value};
use sandkeep_command::{Command, Context, Error, Syntax, bail};

use crate::event_loop::{Ending, EventLoop};
use crate::realm::Realm;
use crate::run::{Kept, Run};
use crate::{errors, natives, source};

/// Node's status for a top-level `await` that nothing can settle.
const UNSETTLED_STATUS: u8 = 13;

/// Runs a file, an argument or standard input in a realm of its own.
pub const NODE: Command =
    Command::new("node", "[OPTION]... [FILE | -] [ARGUMENT]...", "Run JavaScript or TypeScript", |cx| {
        Box::pin(run(cx))
    })
    .syntax(Syntax::FlagsFirst)
    .flags(&[
        ("-e, --eval=SCRIPT", "run SCRIPT"),
        ("-p, --print", "run the script that follows, and print its value"),
        ("-c, --check", "check the syntax, and run nothing"),
        ("-v, --version", "print the version of Node that this follows"),
        ("--input-type=TYPE", "module or commonjs; both forms always work"),
        ("--experimental-strip-types", "TypeScript always works"),
        ("--experimental-transform-types", "TypeScript always works"),
        ("--experimental-sqlite", "node:sqlite always works"),
        ("--enable-source-maps", "positions are always those of the file as written"),
        ("--max-old-space-size=MIB", "the sandbox's own limit applies instead"),
        ("--no-warnings", "there are none"),
        ("--no-deprecation", "there are no warnings"),
        ("--trace-warnings", "there are none"),
        ("--disable-warning=CODE", "there are none"),
    ]);

/// The program's name, its source, and `process.argv` after `node`.
async fn program(cx: &Context) -> sandkeep_command::Result<(String, String, Vec<String>)> {
    let mut arguments: Vec<_> = cx.args.operands.iter().map(|operand| operand.to_str_lossy().into_owned()).collect();
    if let Some(source) = cx.args.value("e") {
        return Ok(("[eval]".into(), source.to_str_lossy().into_owned(), arguments));
    }
    let (name, source) = match arguments.first() {
        Some(_) if cx.args.has("p") => return Ok(("[eval]".into(), arguments.remove(0), arguments)),
        Some(file) if cx.process.device(file).is_some() => (file.clone(), cx.read_all(file).await?),
        Some(file) if file != "-" => {
            let wanted = cx.path(file);
            let found = natives::find_file(&wanted).or_else(|| natives::find_file(&format!("{wanted}/index")));
            let Some(path) = found else { bail!("Cannot find module '{wanted}'") };
            arguments[0].clone_from(&path);
            (path.clone(), cx.read_all(path).await?)
        }
        _ => ("[stdin]".into(), cx.read_all("-").await?),
    };
    Ok((name, source.to_str_lossy().into_owned(), arguments))
}

fn print(ctx: &Ctx, value: Kept) -> Result<()> {
    Realm::current().call(ctx, ("internal/loader", "print"), (value.restore(ctx)?,))
}

async fn run(cx: &Context) -> sandkeep_command::Result {
    if cx.args.has("v") {
        return cx.out.write(format!("v{}\n", natives::NODE_VERSION)).await;
    }
    let (name, source, arguments) = program(cx).await?;
    let stdin = cx.process.descriptors.get(0);
    if stdin.is_pipe() && source::may_read_synchronously(&source) {
        stdin.unread(cx.read_all("-").await?, 0);
    }
    let realm = Realm::new().map_err(|_| Error::Stopped)?;
    let events = EventLoop::new(realm, Run::new(cx.process.clone(), arguments));
    if natives::DISCOVERY.iter().any(|name| source.contains(name)) {
        natives::fetch_catalog(&events.run).await;
    }
    let (prints, checks) = (cx.args.has("p"), cx.args.has("c"));
    let ending = events
        .drive(|ctx| events.realm.call::<Value>(ctx, ("internal/loader", "runMain"), (&name, &source, prints, checks)));
    let finished = match ending.await {
        Ending::Returned(value) => match events.attempt(|ctx| if prints { print(ctx, value) } else { Ok(()) }) {
            Ok(()) => events.finish().await,
            Err(ending) => Err(ending),
        },
        ending => Err(ending),
    };
    let status = match finished {
        Ok(status) | Err(Ending::Exited(status)) => status,
        Err(Ending::Threw(thrown)) => {
            let report = events.realm.enter(|ctx| errors::report_as_text(ctx, thrown));
            cx.write_error(report).await;
            1
        }
        Err(Ending::Stopped) => return Err(Error::Stopped),
        Err(Ending::Stalled | Ending::Returned(_)) => {
            cx.warn("a top-level await waits for a promise that nothing can settle").await;
            UNSETTLED_STATUS
        }
    };
    cx.set_status(status);
    Ok(())
}
