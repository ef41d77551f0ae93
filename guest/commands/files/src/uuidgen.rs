//! `uuidgen`

use sandkeep_command::{Command, Context, Result};

pub const UUIDGEN: Command = Command::new("uuidgen", "[-r]", "Print a random UUID", |cx| Box::pin(run(cx)))
    .flags(&[("-r, --random", "no effect")]);

async fn run(cx: &Context) -> Result {
    crate::report::counted_operands(cx, 0, 0)?;
    let mut bytes = [0; 16];
    sandkeep_runtime::fill_random(&mut bytes);
    // Version 4, of the variant that RFC 9562 describes.
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    let groups = [0..4, 4..6, 6..8, 8..10, 10..16].map(|range| data_encoding::HEXLOWER.encode(&bytes[range]));
    cx.out.write(groups.join("-") + "\n").await
}
