//! `timeout`.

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
        ("-s, --signal=SIGNAL", "the signal to report; the command always ends at once"),
        ("-k, --kill-after=DURATION", "accepted, and never needed"),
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
    cx.args.value("k").map(|text| duration_ms(text)).transpose()?;
    let signal = match cx.args.value("s") {
        Some(text) => signals::parse(text).ok_or_else(|| format!("{text}: invalid signal"))?,
        None => signals::TERM,
    };
    let timer = async {
        if limit_ms == 0 {
            std::future::pending().await
        } else {
            sandkeep_runtime::sleep(limit_ms).await
        }
        None
    };
    let status = or(async { Some(cx.launch(cx.args.operands[1..].to_vec()).await) }, timer).await;
    if status.is_none() && cx.args.has("v") {
        cx.warn(format!("sending signal {} to command '{name}'", signals::short_name(signal))).await;
    }
    let cut_short = if cx.args.has("p") || signal == signals::KILL { 128 + signal } else { TIMED_OUT };
    cx.set_status(status.unwrap_or(Ok(cut_short))?);
    Ok(())
}
