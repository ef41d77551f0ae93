//! `time` as a program, for `/usr/bin/time` and `command time`.

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Result, Syntax, bail};
use sandkeep_runtime::monotonic_ms;

use crate::escapes::{self, Dialect};

pub const TIME: Command =
    Command::new("time", "[OPTION]... COMMAND [ARGUMENT]...", "Run a command and print how long it took", |cx| {
        Box::pin(run(cx))
    })
    .flags(&[
        ("-f, --format=FORMAT", "%e and %E are the time, %x the status, %C the command; %U and %S are zero"),
        ("-p, --portability", "use POSIX's format"),
    ])
    .syntax(Syntax::FlagsFirst)
    .failure_status(125);

fn report(cx: &Context, format: &[u8], elapsed_ms: u64, status: u8) -> Result<Vec<u8>> {
    let (seconds, hundredths) = (elapsed_ms / 1000, elapsed_ms % 1000 / 10);
    let (mut text, mut rest) = (Vec::new(), format);
    while let Some((before, after)) = rest.split_once_str("%") {
        escapes::decode(before, Dialect::Format, &mut text);
        text.extend(match after.first() {
            Some(b'e') => format!("{seconds}.{hundredths:02}").into_bytes(),
            Some(b'E') => format!("{}:{:02}.{hundredths:02}", seconds / 60, seconds % 60).into(),
            Some(b'U' | b'S') => "0.00".into(),
            Some(b'x') => status.to_string().into(),
            Some(b'C') => bstr::join(" ", &cx.args.operands),
            Some(b'%') => "%".into(),
            _ => bail!("%{} is not measured here", after.chars().take(1).collect::<String>()),
        });
        rest = &after[1..];
    }
    escapes::decode(rest, Dialect::Format, &mut text);
    text.push(b'\n');
    Ok(text)
}

async fn run(cx: &Context) -> Result {
    if cx.args.operands.is_empty() {
        bail!("missing program to run");
    }
    let usual = if cx.args.has("p") { "real %e\nuser %U\nsys %S" } else { "%Uuser %Ssystem %Eelapsed" };
    let format = cx.args.value("f").map_or(usual.as_bytes(), |format| format);
    // A format is refused before the command has had any effect.
    report(cx, format, 0, 0)?;
    let started_ms = monotonic_ms();
    cx.set_status(cx.launch(cx.args.operands.clone()).await?);
    cx.write_error(report(cx, format, monotonic_ms().saturating_sub(started_ms), cx.status())?).await;
    Ok(())
}
