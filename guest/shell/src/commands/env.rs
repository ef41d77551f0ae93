//! `env` and `printenv`.

use std::rc::Rc;

use bstr::{BString, ByteSlice};
use sandkeep_command::{Command, Context, Environment, Result, Syntax, bail};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, FileKind};

const NULL_FLAG: (&str, &str) = ("-0, --null", "end each line with NUL");

pub const ENV: Command = Command::new(
    "env",
    "[OPTION]... [NAME=VALUE]... [COMMAND [ARGUMENT]...]",
    "Run a command in a changed environment",
    |cx| Box::pin(env(cx)),
)
.flags(&[
    ("-i, --ignore-environment", "start with no variables"),
    ("-u, --unset=NAME", "remove a variable"),
    ("-C, --chdir=DIRECTORY", "run the command there"),
    ("-S, --split-string=TEXT", "split TEXT into arguments at blanks"),
    NULL_FLAG,
])
.syntax(Syntax::FlagsFirst)
.failure_status(125);

pub const PRINTENV: Command =
    Command::new("printenv", "[NAME]...", "Print environment variables", |cx| Box::pin(printenv(cx)))
        .flags(&[NULL_FLAG])
        .failure_status(2);

async fn print(cx: &Context, line: &[&[u8]]) -> Result {
    cx.out.push(line.concat());
    cx.out.write(if cx.args.has("0") { "\0" } else { "\n" }).await
}

async fn print_all(cx: &Context, environment: &Environment) -> Result {
    for (name, value) in environment {
        print(cx, &[name, b"=", value]).await?;
    }
    Ok(())
}

async fn env(cx: &Context) -> Result {
    let mut process = cx.process.clone();
    if let Some(special) = cx.args.values("S").find_map(|text| text.chars().find(|next| "'\"\\$#".contains(*next))) {
        bail!("-S splits at blanks only, and does not support {special}: give the arguments one by one");
    }
    let split = cx.args.values("S").flat_map(|text| text.fields_with(char::is_whitespace)).map(BString::from);
    let mut words = split.chain(cx.args.operands.iter().cloned()).peekable();
    if words.next_if(|word| word == "-").is_some() || cx.args.has("i") {
        process.env = Rc::default();
    }
    let environment = Rc::make_mut(&mut process.env);
    cx.args.values("u").for_each(|name| _ = environment.remove(name));
    while let Some(word) = words.next_if(|word| word.contains(&b'=')) {
        environment.extend(word.split_once_str("=").map(|(name, value)| (name.into(), value.into())));
    }
    if let Some(directory) = cx.args.value("C") {
        let found = fs::real_path(&cx.path(directory));
        match found.and_then(|path| {
            if fs::stat(&path)?.kind == FileKind::Directory { Ok(path) } else { Err(Errno::NotDirectory) }
        }) {
            Ok(path) => process.cwd = path.into(),
            Err(errno) => bail!("cannot change directory to '{directory}': {errno}"),
        }
    }
    if words.peek().is_none() {
        return print_all(cx, &process.env).await;
    }
    cx.set_status(process.launch(words.collect()).await);
    Ok(())
}

async fn printenv(cx: &Context) -> Result {
    if cx.args.operands.is_empty() {
        return print_all(cx, &cx.process.env).await;
    }
    for name in &cx.args.operands {
        match cx.process.env.get(name) {
            Some(value) => print(cx, &[value]).await?,
            None => cx.set_status(1),
        }
    }
    Ok(())
}
