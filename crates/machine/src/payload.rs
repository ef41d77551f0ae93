//! What a value from the guest costs the application, which has to parse it on its event loop and keep it on its heap.

use sandkeep_protocol::value::{Shape, Value};

use crate::Limits;

/// What an array's item or an object's property takes on the heap once it is parsed, however short its text.
const PARSED_ITEM_BYTES: u64 = 32;

/// One object may have a property for each this many bytes of the limit. V8 grows and lists an object's table of
/// properties in one step, which takes a tenth of a second at this width and seconds at two million.
const BYTES_PER_INPUT_KEY: u64 = 512;

/// The same for a returned value, which the host only builds, and never lists.
const BYTES_PER_RETURNED_KEY: u64 = 64;

/// What the default `max_payload_bytes` lets a value take once it is parsed. A lower one bounds the items through their bytes.
pub(crate) const USUAL_PARSED_BYTES: u64 = 64 << 20;

/// What a value counts as against `max_payload_bytes`. The first edition counted bytes as their base64.
pub(crate) fn size(value: &Value, edition: u8) -> u64 {
    (if edition > 1 { value.size() } else { value.to_text().len() }) as u64
}

/// Checks a value that is within `max_payload_bytes`. The error completes the sentence "The value …".
fn check(value: &Value, limits: &Limits, edition: u8, bytes_per_key: u64) -> Result<Shape, String> {
    let (shape, room) = (value.check()?, limits.max_payload_bytes.max(USUAL_PARSED_BYTES));
    let (most_items, most_keys) = (room / PARSED_ITEM_BYTES, room / bytes_per_key);
    let excess = if shape.items > most_items {
        format!("more than {most_items} items and properties")
    } else if shape.most_keys > most_keys && edition > 1 {
        format!("an object with more than {most_keys} keys")
    } else {
        return Ok(shape);
    };
    Err(format!("has {excess} (maxPayloadBytes). Pass a file, or a part"))
}

/// Checks a tool's input, and gives about what it takes once it is parsed: its bytes, or its items if they take more.
/// The error completes the sentence "The input …".
pub(crate) fn check_input(input: &Value, limits: &Limits, edition: u8) -> Result<u64, String> {
    let (bytes, limit) = (size(input, edition), limits.max_payload_bytes);
    if bytes > limit {
        return Err(format!("has {bytes} bytes, and the limit is {limit} (maxPayloadBytes)"));
    }
    Ok(bytes.max(check(input, limits, edition, BYTES_PER_INPUT_KEY)?.items * PARSED_ITEM_BYTES))
}

/// Checks a returned value that is within `max_payload_bytes`. The error completes the sentence "The value …".
pub(crate) fn check_returned(value: &Value, limits: &Limits, edition: u8) -> Result<(), String> {
    check(value, limits, edition, BYTES_PER_RETURNED_KEY).map(drop)
}
