//! `sum`

use sandkeep_command::{Command, Context, Result};

use crate::report::{last_flag, operands_or};

pub const SUM: Command =
    Command::new("sum", "[-r|-s] [FILE]...", "Print 16-bit sums and block counts", |cx| Box::pin(run(cx)))
        .flags(&[("-r", "the BSD sum, which is the default"), ("-s, --sysv", "the System V sum")]);

async fn run(cx: &Context) -> Result {
    for name in operands_or(cx, "-") {
        let Some(mut reader) = cx.open_or_report(&name).await else { continue };
        let (mut rotated, mut total, mut length) = (0_u16, 0_u32, 0_u64);
        while let Some(chunk) = reader.chunk().await? {
            rotated = chunk.iter().fold(rotated, |sum, byte| sum.rotate_right(1).wrapping_add((*byte).into()));
            total = chunk.iter().fold(total, |sum, byte| sum.wrapping_add((*byte).into()));
            length += chunk.len() as u64;
        }
        let fold = |sum: u32| (sum & 0xffff) + (sum >> 16);
        cx.out.push(match last_flag(cx, &["r", "s"]) {
            "s" => format!("{} {}", fold(fold(total)), length.div_ceil(512)),
            _ => format!("{rotated:05} {:5}", length.div_ceil(1024)),
        });
        cx.out.write(if cx.args.operands.is_empty() { "\n".into() } else { format!(" {name}\n") }).await?;
    }
    Ok(())
}
