//! JavaScript's values to and from [`Crossing`].

mod decode;
mod encode;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rquickjs::{Coerced, Ctx, Exception, Result, TypedArray, Value};
pub use sandkeep_runtime::protocol::value::Value as Crossing;

pub use self::decode::decode;
pub use self::encode::{Purpose, encode};
use crate::json::write_characters;

/// Whether the run is a stored one of the first [edition](sandkeep_runtime::protocol::EDITION).
pub fn is_first_edition() -> bool {
    sandkeep_runtime::terms().edition == 1
}

/// Appends a string to JSON text.
pub fn write_string(json: &mut Vec<u8>, string: rquickjs::String) -> Result<()> {
    json.push(b'"');
    write_characters(json, string.to_cstring()?.as_bytes());
    json.push(b'"');
    Ok(())
}

/// A number or a `BigInt`, as JavaScript prints it.
pub fn digits(number: &Value) -> Result<String> {
    number.as_int().map_or_else(|| number.get::<Coerced<String>>().map(|text| text.0), |int| Ok(int.to_string()))
}

/// The bytes that base64 stands for.
pub fn from_base64<'js>(ctx: Ctx<'js>, text: String) -> Result<TypedArray<'js, u8>> {
    let bytes = STANDARD.decode(text).map_err(|error| Exception::throw_type(&ctx, &error.to_string()))?;
    TypedArray::new_copy(ctx, bytes)
}
