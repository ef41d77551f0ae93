//! `sync`

use sandkeep_command::{Command, Context, Result};

use crate::node::Node;
use crate::report::{Explain, carry_on, operands};

pub const SYNC: Command =
    Command::new("sync", "[FILE]...", "Check that files exist; every write is complete already", |cx| {
        Box::pin(run(cx))
    });

async fn run(cx: &Context) -> Result {
    for name in operands(cx) {
        carry_on(cx, Node::new(cx, &name, true).explain("error opening", &name).map(drop)).await?;
    }
    Ok(())
}
