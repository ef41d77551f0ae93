//! What a value from the guest costs the application, which has to parse it on its event loop and keep it on its heap.

use sandkeep_protocol::value::{Shape, Value};

use crate::Limits;

/// What an array's item or an object's property takes on the heap once it is parsed, however short its text.
const PARSED_ITEM_BYTES: u64 = 32;

/// One object may have a property for each this many bytes of the limit. V8 grows and lists an object's table of
/// properties in one step, which takes a tenth of a second at this width and seconds at two million.
const BYTES_PER_KEY: u64 = 512;

/// The same for a returned value, which the host only builds, and never lists.
const BYTES_PER_RETURNED_KEY: u64 = 64;

/// What the default `max_payload_bytes` lets a value take once it is parsed. A lower one bounds the items through their bytes.
pub(crate) const USUAL_PARSED_BYTES: u64 = 64 << 20;

/// What a value counts as against `max_payload_bytes`. The first edition counted bytes as their base64.
pub(crate) fn size(value: &Value, edition: u8) -> u64 {
    (if edition > 1 { value.size() } else { value.to_text().len() }) as u64
}

/// Checks a value that is within `max_payload_bytes`. The error completes the sentence "The value …".
fn check(value: &Value, limits: &Limits) -> Result<Shape, String> {
    let (shape, most) = (value.check()?, limits.max_payload_bytes.max(USUAL_PARSED_BYTES) / PARSED_ITEM_BYTES);
    if shape.items > most {
        return Err(format!("has more than {most} items and properties (maxPayloadBytes). Pass a file, or a part"));
    }
    Ok(shape)
}

/// Checks a tool's input, and gives about what it takes once it is parsed: its bytes, or its items if they take more.
/// The error completes the sentence "The input …".
pub(crate) fn check_input(input: &Value, limits: &Limits, edition: u8) -> Result<u64, String> {
    let (bytes, limit) = (size(input, edition), limits.max_payload_bytes);
    if bytes > limit {
        return Err(format!("has {bytes} bytes, and the limit is {limit} (maxPayloadBytes)"));
    }
    let (shape, most_keys) = (check(input, limits)?, limit.max(USUAL_PARSED_BYTES) / BYTES_PER_KEY);
    if shape.most_keys > most_keys && edition > 1 {
        return Err(format!("has an object with more than {most_keys} keys (maxPayloadBytes). Pass it in parts"));
    }
    Ok(bytes.max(shape.items * PARSED_ITEM_BYTES))
}

/// Checks a returned value that is within `max_payload_bytes`. The error completes the sentence "The value …".
pub(crate) fn check_returned(value: &Value, limits: &Limits, edition: u8) -> Result<(), String> {
    let most_keys = limits.max_payload_bytes.max(USUAL_PARSED_BYTES) / BYTES_PER_RETURNED_KEY;
    if check(value, limits)?.most_keys > most_keys && edition > 1 {
        return Err(format!("has an object with more than {most_keys} keys (maxPayloadBytes). Pass a file, or a part"));
    }
    Ok(())
}
