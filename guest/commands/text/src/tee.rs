//! `tee`.

use sandkeep_command::{Command, Context, Result, choose};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::OpenOptions;

pub const TEE: Command =
    Command::new("tee", "[OPTION]... [FILE]...", "Copy standard input to files and to standard output", |cx| {
        Box::pin(run(cx))
    })
    .flags(&[
        ("-a, --append", "add to the files"),
        ("-i, --ignore-interrupts", "ignored"),
        ("-p", "go on when a pipe closes"),
        ("--output-error[=MODE]", "warn, warn-nopipe, exit or exit-nopipe"),
    ]);

async fn run(cx: &Context) -> Result {
    let mode = match cx.args.value("output-error") {
        Some(mode) => Some(choose("--output-error", mode, &["warn", "warn-nopipe", "exit", "exit-nopipe"])?),
        None => cx.args.last_of(&["p", "output-error"]).map(|_| "warn-nopipe"),
    };
    let mut targets = vec![("standard output".into(), cx.process.descriptors.get(1))];
    for name in &cx.args.operands {
        match if cx.args.has("a") {
            cx.process.open_appending(name)
        } else {
            cx.process.open(name, OpenOptions::REPLACE)
        } {
            Ok(stream) => targets.push((name.clone(), stream)),
            Err(errno) => cx.fail(format!("{name}: {errno}")).await,
        }
    }
    let mut reader = cx.stdin();
    while !targets.is_empty()
        && let Some(chunk) = reader.chunk().await?
    {
        for (name, stream) in std::mem::take(&mut targets) {
            match (stream.write(chunk).await, mode) {
                (Ok(()), _) => targets.push((name, stream)),
                (Err(Errno::BrokenPipe), None) => return Err(Errno::BrokenPipe.into()),
                (Err(Errno::BrokenPipe), Some("warn-nopipe" | "exit-nopipe")) => {}
                (Err(errno), Some("exit" | "exit-nopipe")) => return Err(format!("{name}: {errno}").into()),
                (Err(errno), _) => cx.fail(format!("{name}: {errno}")).await,
            }
        }
    }
    Ok(())
}
