//! `zip` and `unzip`, which follow Info-ZIP's.

mod create;
mod extract;
mod listing;
mod storage;
mod unzip;

pub use create::ZIP;
use sandkeep_command::Context;
pub use unzip::UNZIP;

/// Packing or unpacking this many bytes counts as one unit of work.
const BYTES_PER_UNIT: usize = 32;

/// The operands that follow the flag `list` up to the next flag, or with `None` those that follow no such list.
fn operands_of(cx: &Context, list: Option<&str>) -> Vec<String> {
    let list_at = |index: usize| {
        let last = cx.args.flags.iter().rfind(|given| given.position <= index);
        last.map(|given| given.name).filter(|name| matches!(*name, "x" | "i"))
    };
    let operands = cx.args.operands.iter().enumerate();
    operands.filter(|(index, _)| list_at(*index) == list).map(|(_, operand)| operand.to_string()).collect()
}

/// By what percentage packing made something smaller.
fn saving(size: u64, packed_size: u64) -> i64 {
    if size == 0 { 0 } else { (100.0 - 100.0 * packed_size as f64 / size as f64).round() as i64 }
}
