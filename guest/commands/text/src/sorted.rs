//! What `comm` and `join` share: two sorted inputs, whose order is checked.

use sandkeep_command::{Context, Flag, Reader, Result, bail};

use crate::lines;

pub const CHECK: Flag = ("--check-order", "stop at a line that is out of order");
pub const NO_CHECK: Flag = ("--nocheck-order", "do not check the order");

/// Opens the two operands.
pub fn open(cx: &Context) -> Result<[Reader; 2]> {
    let names = cx.args.counted_operands(2, 2)?;
    if names == ["-", "-"] {
        bail!("both files cannot be standard input");
    }
    Ok([lines::open(cx, &names[0])?, lines::open(cx, &names[1])?])
}

/// Unless a flag says otherwise, disorder matters only once a line has lacked a partner.
#[derive(Default)]
pub struct OrderCheck {
    pub has_unpaired: bool,
    warned: [bool; 2],
}

impl OrderCheck {
    /// Deals with a line of one input that sorts before the previous one.
    pub async fn disorder(&mut self, cx: &Context, side: usize, message: String) -> Result {
        match cx.args.last_of(&["check-order", "nocheck-order"]).map(|given| given.name) {
            Some("check-order") => return Err(message.into()),
            None if self.has_unpaired && !std::mem::replace(&mut self.warned[side], true) => cx.warn(message).await,
            _ => {}
        }
        Ok(())
    }

    pub fn finish(&self) -> Result {
        if self.warned.contains(&true) { Err("input is not in sorted order".into()) } else { Ok(()) }
    }
}
