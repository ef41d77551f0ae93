//! What a value from the guest costs the application, which has to parse it on its event loop and keep it on its heap.

use sandkeep_protocol::value;

use crate::Limits;

/// What an array's item or an object's property weighs, however short its text: parsed, each takes a place on the heap.
const ITEM_WEIGHT: u64 = 32;

/// What the default `max_payload_bytes` lets a value weigh. A lower one bounds the items through their bytes.
pub(crate) const USUAL_WEIGHT: u64 = 64 << 20;

/// The items and properties in valid JSON, at all levels. An empty array or object counts as holding one.
fn count_items(json: &str) -> u64 {
    let (mut bytes, mut items) = (json.bytes(), 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b',' | b'[' | b'{' => items += 1,
            b'"' => while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(b'\\') && bytes.next().is_some() {},
            _ => {}
        }
    }
    items
}

/// Checks a value that is within `max_payload_bytes`, and gives its weight: its bytes, or its items if they weigh more.
/// The error completes the sentence "The value …".
pub(crate) fn check(text: &str, limits: &Limits) -> Result<u64, String> {
    value::check(text)?;
    let (items, most) = (count_items(text), limits.max_payload_bytes.max(USUAL_WEIGHT) / ITEM_WEIGHT);
    if items > most {
        return Err(format!("has more than {most} items and properties (maxPayloadBytes). Pass a file, or a part"));
    }
    Ok((text.len() as u64).max(items * ITEM_WEIGHT))
}
