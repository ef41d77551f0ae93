//! `timeout`.

use std::pin::pin;

use bstr::ByteSlice;
use futures_lite::future::or;
use sandkeep_command::{Command, Context, Result, Syntax, bail};

use crate::state::signals;

const TIMED_OUT: u8 = 124;

pub const TIMEOUT: Command =
    Command::new("timeout", "[OPTION]... DURATION COMMAND [ARGUMENT]...", "Run a command with a time limit", |cx| {
        Box::pin(run(cx))
    })
    .flags(&[
        ("-s, --signal=SIGNAL", "the signal to send; a shell runs its traps, and then ends"),
        ("-k, --kill-after=DURATION", "how long those traps may take"),
        ("-p, --preserve-status", "end with the command's status, even on a timeout"),
        ("-f, --foreground", "accepted, and changes nothing"),
        ("-v, --verbose", "report a timeout on standard error"),
    ])
    .syntax(Syntax::FlagsFirst)
    .failure_status(125);

fn duration_ms(text: &[u8]) -> Result<u64> {
    let (number, unit_seconds) = match text {
        [number @ .., b's'] => (number, 1.0),
        [number @ .., b'm'] => (number, 60.0),
        [number @ .., b'h'] => (number, 3600.0),
        [number @ .., b'd'] => (number, 86_400.0),
        _ => (text, 1.0),
    };
    match number.to_str_lossy().parse::<f64>() {
        Ok(count) if count >= 0.0 => Ok((count * unit_seconds * 1000.0).ceil() as u64),
        _ => bail!("invalid time interval '{}'", text.as_bstr()),
    }
}

async fn run(cx: &Context) -> Result {
    let [duration, name, ..] = cx.args.operands.as_slice() else { bail!("missing operand") };
    let limit_ms = duration_ms(duration)?;
    let grace_ms = cx.args.value("k").map(|text| duration_ms(text)).transpose()?.unwrap_or(0);
    let signal = match cx.args.value("s") {
        Some(text) => signals::parse(text).ok_or_else(|| format!("{text}: invalid signal"))?,
        None => signals::TERM,
    };
    let timer = |duration_ms| async move {
        if duration_ms == 0 {
            std::future::pending().await
        } else {
            sandkeep_runtime::sleep(duration_ms).await
        }
        None
    };
    let mut command = pin!(async { Some(cx.launch(cx.args.operands[1..].to_vec()).await) });
    let status = or(&mut command, timer(limit_ms)).await;
    if status.is_none() && cx.args.has("v") {
        cx.warn(format!("sending signal {} to command '{name}'", signals::short_name(signal))).await;
    }
    if status.is_none() && signal != signals::EXIT && cx.process.launcher.interrupt(signal) {
        or(&mut command, timer(grace_ms)).await;
    }
    let cut_short = if cx.args.has("p") || signal == signals::KILL { 128 + signal } else { TIMED_OUT };
    cx.set_status(status.unwrap_or(Ok(cut_short))?);
    Ok(())
}
