//! `@csv`, `@base64` and the other formats.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use sandkeep_command::short_bytes;

use super::{Builtin, function, unary};
use crate::value::{Outcome, Value, fail, write_number};

pub const BUILTINS: &[Builtin] = &[function("format", "$", |call| unary(call, format))];

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Characters and what stands for them.
type Escapes = &'static [(u8, &'static str)];

const HTML: Escapes = &[(b'<', "&lt;"), (b'>', "&gt;"), (b'&', "&amp;"), (b'\'', "&apos;"), (b'"', "&quot;")];
const TSV: Escapes = &[(b'\t', "\\t"), (b'\r', "\\r"), (b'\n', "\\n"), (b'\\', "\\\\")];

fn format(input: Value, name: Value) -> Outcome {
    let Some(name) = name.as_str() else { return name.refuse("is not a valid format") };
    Ok(match name {
        "text" => Value::String(input.to_text()),
        "json" => input.to_string().into(),
        "html" => {
            let mut html = Vec::new();
            escape(&mut html, &input.to_text(), HTML);
            html.as_slice().into()
        }
        "uri" => utf8_percent_encode(&input.to_text(), RESERVED).to_string().into(),
        "urid" => decode_uri(&input.to_text())?,
        "base64" => BASE64.encode(input.to_text().as_bytes()).into(),
        "base64d" => decode_base64(&input.to_text())?,
        "csv" | "tsv" | "sh" => row(&input, name)?,
        _ => return fail(format_args!("{name} is not a valid format")),
    })
}

fn escape(out: &mut Vec<u8>, text: &str, escapes: Escapes) {
    if !text.bytes().any(|byte| matches!(byte, 0..=b'\r' | b'"' | b'&' | b'\'' | b'<' | b'>' | b'\\')) {
        return short_bytes::extend(out, text.as_bytes());
    }
    for byte in text.bytes() {
        match escapes.iter().find(|escape| escape.0 == byte) {
            Some((_, escaped)) => out.extend_from_slice(escaped.as_bytes()),
            None if byte == 0 => out.extend_from_slice(b"\\0"),
            None => out.push(byte),
        }
    }
}

fn row(input: &Value, name: &str) -> Outcome {
    let (separator, quote, escapes): (_, _, Escapes) = match name {
        "csv" => (b',', Some(b'"'), &[(b'"', "\"\"")]),
        "tsv" => (b'\t', None, TSV),
        _ => (b' ', Some(b'\''), &[(b'\'', "'\\''")]),
    };
    let is_shell = name == "sh";
    let cells = match input.as_array() {
        Some(cells) => cells,
        None if is_shell => std::slice::from_ref(input),
        None => return input.refuse(&format!("cannot be {name}-formatted, only array")),
    };
    let mut row = Vec::with_capacity(16 * cells.len().min(64));
    for (at, cell) in cells.iter().enumerate() {
        row.extend((at > 0).then_some(separator));
        match cell {
            Value::String(text) => {
                row.extend(quote);
                escape(&mut row, text, escapes);
                row.extend(quote);
            }
            Value::Array(_) | Value::Object(_) if is_shell => return cell.refuse("can not be escaped for shell"),
            Value::Array(_) | Value::Object(_) => return cell.refuse("is not valid in a csv row"),
            Value::Null if !is_shell => {}
            Value::Number(number) if number.is_nan() && !is_shell => {}
            Value::Number(number) => write_number(&mut row, *number),
            Value::Literal(literal) => short_bytes::extend(&mut row, literal.text.as_bytes()),
            _ => row.extend_from_slice(cell.to_string().as_bytes()),
        }
    }
    Ok(row.as_slice().into())
}

fn decode_uri(text: &str) -> Outcome {
    let is_escape =
        |rest: &str| rest.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    match percent_decode_str(text).decode_utf8() {
        Ok(decoded) if text.split('%').skip(1).all(is_escape) => Ok((*decoded).into()),
        _ => Value::from(text).refuse("is not a valid uri encoding"),
    }
}

fn decode_base64(text: &str) -> Outcome {
    let data = text.split('=').next().unwrap_or_default();
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    match BASE64.decode(data) {
        Ok(bytes) => Ok(bytes.as_slice().into()),
        Err(_) if data.bytes().all(is_digit) => Value::from(text).refuse("trailing base64 byte found"),
        Err(_) => Value::from(text).refuse("is not valid base64 data"),
    }
}
