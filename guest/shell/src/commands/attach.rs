//! Hands files to the model and the application.

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Result, bail};
use sandkeep_runtime::fs;

pub const ATTACH: Command =
    Command::new("attach", "FILE...", "Add files to the run's result; the model sees an image as one", |cx| {
        Box::pin(run(cx))
    });

async fn run(cx: &Context) -> Result {
    if cx.args.operands.is_empty() {
        bail!("missing file operand");
    }
    for name in &cx.args.operands {
        sandkeep_runtime::tick().await;
        if let Err(errno) = fs::attach(&cx.path(name)) {
            cx.fail(format!("{}: {}", name.as_bstr(), fs::attach_failure(errno))).await;
        }
    }
    Ok(())
}
