//! Writes values as JSON text, a piece at a time.

use super::strings::write_quoted;
use crate::value::{MAX_DEPTH, Text, Value, write_number};

/// The terminal colours of null, false, true, numbers, strings, arrays, objects and keys.
#[derive(Clone)]
pub struct Palette([String; 8]);

const KEY_COLOR: usize = 7;

impl Palette {
    /// The default colours, with those that `JQ_COLORS` sets; `None` if it is malformed.
    pub fn new(setting: &str) -> Option<Self> {
        let mut colors = ["0;90", "0;39", "0;39", "0;39", "0;32", "1;39", "1;39", "1;34"];
        for (color, chosen) in colors.iter_mut().zip(setting.split_terminator(':')) {
            *color = chosen.bytes().all(|byte| byte.is_ascii_digit() || byte == b';').then_some(chosen)?;
        }
        Some(Self(colors.map(|color| format!("\x1b[{color}m"))))
    }
}

/// How JSON is laid out. The default is compact.
#[derive(Clone, Default)]
pub struct Style {
    /// One level of indentation, if members stand on lines of their own.
    pub indent: Option<&'static str>,
    /// Whether keys are sorted.
    pub sort_keys: bool,
    /// Whether characters beyond ASCII are escaped.
    pub ascii_only: bool,
    /// The colours, if any.
    pub palette: Option<Palette>,
}

/// A container that is being written.
struct Open<'a> {
    container: &'a Value,
    written: usize,
    sorted: Vec<(&'a Text, &'a Value)>,
}

/// Writes one value.
pub struct Printer<'a> {
    style: &'a Style,
    root: Option<&'a Value>,
    open: Vec<Open<'a>>,
}

impl<'a> Printer<'a> {
    /// A printer at the start of `value`.
    pub fn new(value: &'a Value, style: &'a Style) -> Self {
        Self { style, root: Some(value), open: Vec::new() }
    }

    /// Writes until `out` is longer than `enough`, and says whether the value is complete.
    pub fn write(&mut self, out: &mut Vec<u8>, enough: usize) -> bool {
        if let Some(root) = self.root.take() {
            self.begin(out, root);
        }
        while let Some(open) = self.open.last_mut() {
            if out.len() > enough {
                return false;
            }
            let (container, position) = (open.container, open.written);
            open.written += 1;
            let member = match container {
                Value::Object(_) if self.style.sort_keys => {
                    open.sorted.get(position).map(|&(key, value)| (Some(key), value))
                }
                Value::Object(object) => object.entry_at(position).map(|(key, value)| (Some(key), value)),
                _ => container.child_at(position).map(|element| (None, element)),
            };
            let Some((key, value)) = member else {
                self.open.pop();
                self.break_line(out);
                self.punctuate(out, container, if matches!(container, Value::Array(_)) { b"]" } else { b"}" });
                continue;
            };
            if position > 0 {
                self.punctuate(out, container, b",");
            }
            self.break_line(out);
            if let Some(key) = key {
                self.colored(out, KEY_COLOR, |out| write_quoted(out, key, self.style.ascii_only));
                self.punctuate(out, container, b":");
                if self.style.indent.is_some() {
                    out.push(b' ');
                }
            }
            self.begin(out, value);
        }
        true
    }

    /// Writes a scalar, or opens a container.
    fn begin(&mut self, out: &mut Vec<u8>, value: &'a Value) {
        let has_members = value.child_at(0).is_some();
        let text: &[u8] = match value {
            _ if self.open.len() > MAX_DEPTH => return out.extend_from_slice(b"<skipped: too deep>"),
            Value::Number(number) => {
                let color = if number.is_nan() { 0 } else { value.rank().into() };
                return self.colored(out, color, |out| write_number(out, *number));
            }
            Value::String(text) => {
                return self.colored(out, value.rank().into(), |out| write_quoted(out, text, self.style.ascii_only));
            }
            Value::Null => b"null",
            Value::Bool(true) => b"true",
            Value::Bool(false) => b"false",
            Value::Literal(literal) => literal.text.as_bytes(),
            Value::Array(_) if has_members => b"[",
            Value::Array(_) => b"[]",
            Value::Object(_) if has_members => b"{",
            Value::Object(_) => b"{}",
        };
        self.punctuate(out, value, text);
        if has_members {
            let sorted = match value {
                Value::Object(object) if self.style.sort_keys => object.sorted(),
                _ => Vec::new(),
            };
            self.open.push(Open { container: value, written: 0, sorted });
        }
    }

    /// Writes `text` in the colour of `value`.
    #[inline]
    fn punctuate(&self, out: &mut Vec<u8>, value: &Value, text: &[u8]) {
        self.colored(out, value.rank().into(), |out| out.extend_from_slice(text));
    }

    #[inline]
    fn colored(&self, out: &mut Vec<u8>, color: usize, write: impl FnOnce(&mut Vec<u8>)) {
        let Some(palette) = &self.style.palette else { return write(out) };
        out.extend_from_slice(palette.0[color].as_bytes());
        write(out);
        out.extend_from_slice(b"\x1b[0m");
    }

    fn break_line(&self, out: &mut Vec<u8>) {
        if let Some(indent) = self.style.indent {
            out.push(b'\n');
            if let Some(blank) = indent.bytes().next() {
                out.resize(out.len() + indent.len() * self.open.len(), blank);
            }
        }
    }
}

/// The compact text of a value: all of it, or a beginning that is longer than `enough` bytes.
pub fn beginning(value: &Value, enough: usize) -> String {
    let mut out = Vec::new();
    Printer::new(value, &Style::default()).write(&mut out, enough);
    String::from_utf8(out).unwrap_or_default()
}
