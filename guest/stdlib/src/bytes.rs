//! Bytes and text as they cross between JavaScript and Rust, and the natives of `internal/bytes`.

use std::borrow::Cow;

use rquickjs::{CString, Ctx, Exception, FromJs, Function, Object, Result, String as JsString, TypedArray, Value};

/// A `Uint8Array`, or a string that stands for its UTF-8.
pub(crate) enum Data<'js> {
    Text(CString<'js>),
    Array(TypedArray<'js, u8>),
}

impl<'js> FromJs<'js> for Data<'js> {
    fn from_js(_: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        match value.as_string() {
            Some(text) => Ok(Self::Text(text.clone().to_cstring()?)),
            None => TypedArray::from_value(value).map(Self::Array),
        }
    }
}

impl Data<'_> {
    /// The bytes, which for an array or an ASCII string are the engine's own. No script code may run while they are held.
    #[allow(unsafe_code, reason = "a large buffer must be read without a copy")]
    pub(crate) fn bytes(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Text(text) => replace_lone_surrogates(text.as_bytes()),
            // SAFETY: callers hand the slice to pure Rust or to the host, so nothing can resize or detach the buffer.
            Self::Array(array) => Cow::Borrowed(unsafe { array.as_bytes() }.unwrap_or_default()),
        }
    }
}

/// The engine writes a lone surrogate as three bytes, which is also the length of U+FFFD.
fn replace_lone_surrogates(text: &[u8]) -> Cow<'_, [u8]> {
    let mut result = Cow::Borrowed(text);
    for start in memchr::memchr_iter(0xED, text) {
        if matches!(text.get(start + 1..start + 3), Some([0xA0..=0xBF, _])) {
            result.to_mut()[start..start + 3].copy_from_slice("\u{FFFD}".as_bytes());
        }
    }
    result
}

/// Makes a string of UTF-8, with U+FFFD for whatever is malformed.
pub(crate) fn to_text<'js>(ctx: &Ctx<'js>, bytes: &[u8]) -> Result<JsString<'js>> {
    // Strict validation is much faster than the lossy conversion.
    match str::from_utf8(bytes) {
        Ok(text) => JsString::from_str(ctx.clone(), text),
        Err(_) => JsString::from_str(ctx.clone(), &String::from_utf8_lossy(bytes)),
    }
}

/// Counts one unit of work, and throws once the run must end.
pub(crate) fn poll(ctx: &Ctx) -> Result<()> {
    sandkeep_runtime::poll().map_err(|_| Exception::throw_internal(ctx, "interrupted"))
}

fn decode_utf8<'js>(ctx: Ctx<'js>, data: Data<'js>) -> Result<JsString<'js>> {
    to_text(&ctx, &data.bytes())
}

fn encode_utf8<'js>(ctx: Ctx<'js>, data: Data<'js>) -> Result<TypedArray<'js, u8>> {
    TypedArray::new_copy(ctx, data.bytes())
}

fn find(haystack: Data, needle: Data, backwards: bool) -> Option<usize> {
    let search = if backwards { memchr::memmem::rfind } else { memchr::memmem::find };
    search(&haystack.bytes(), &needle.bytes())
}

pub(crate) fn natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    functions!(ctx, native, {
        "decodeUtf8": decode_utf8,
        "encodeUtf8": encode_utf8,
        "decodeLatin1": |data: Data| data.bytes().iter().map(|&byte| char::from(byte)).collect::<String>(),
        "utf8Length": |data: Data| data.bytes().len(),
        "isUtf8": |data: Data| str::from_utf8(&data.bytes()).is_ok(),
        "compare": |left: Data, right: Data| left.bytes().cmp(&right.bytes()) as i32,
        "find": find,
    })
}
