//! `yes`.

use sandkeep_command::{Command, Context, Result};

pub const YES: Command = Command::new("yes", "[TEXT]...", "Print a line, or y, without end", |cx| Box::pin(run(cx)));

const BLOCK_BYTES: usize = 8192;

async fn run(cx: &Context) -> Result {
    let mut line = if cx.args.operands.is_empty() { b"y".to_vec() } else { bstr::join(" ", &cx.args.operands) };
    line.push(b'\n');
    let (block, output) = (line.repeat(BLOCK_BYTES.div_ceil(line.len())), cx.process.descriptors.get(1));
    loop {
        output.write(&block).await?;
    }
}
