//! The natives of `csv`.

use csv::{ByteRecord, ReaderBuilder, Terminator, WriterBuilder};
use rquickjs::{Array, Atom, Ctx, Exception, FromJs, Function, IntoJs, Object, Result, String as JsString, Value};

use crate::bytes::{Data, poll, to_text};

/// How many recent values are kept, so that a value which many rows repeat is in memory once.
const SHARED_VALUES: usize = 4096;
/// The length of the longest such value.
const SHARED_LENGTH: usize = 40;
/// The most digits that a double is sure to keep.
const EXACT_DIGITS: usize = 15;

/// How to read rows: the `layout` of `csv.js`.
struct Layout<'js> {
    delimiter: u8,
    trim: bool,
    cast: bool,
    /// Whether rows may have any number of fields.
    ragged: bool,
    /// The number of fields in a row, if it is known.
    width: Option<usize>,
    /// The keys that make rows objects. A column without one must be empty.
    names: Option<Vec<Option<Atom<'js>>>>,
}

impl<'js> FromJs<'js> for Layout<'js> {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let layout = Object::from_value(value)?;
        let key = |name: Option<String>| name.map(|name| Atom::from_str(ctx.clone(), &name)).transpose();
        let names: Option<Vec<Option<String>>> = layout.get("names")?;
        Ok(Self {
            delimiter: layout.get("delimiter")?,
            trim: layout.get("trim")?,
            cast: layout.get("cast")?,
            ragged: layout.get("ragged")?,
            width: layout.get("width")?,
            names: names.map(|names| names.into_iter().map(key).collect()).transpose()?,
        })
    }
}

/// Turns fields into values.
struct Values<'js> {
    ctx: Ctx<'js>,
    cast: bool,
    recent: Vec<(Vec<u8>, Option<Value<'js>>)>,
}

impl<'js> Values<'js> {
    fn get(&mut self, field: &[u8]) -> Result<Value<'js>> {
        if self.cast
            && let Some(number) = exact_number(field)
        {
            return number.into_js(&self.ctx);
        }
        if field.len() > SHARED_LENGTH {
            return to_text(&self.ctx, field).map(JsString::into_value);
        }
        // A collision costs only a copy, so the cheapest hash will do.
        let hash = field.iter().fold(0_usize, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        let slot = hash % self.recent.len();
        let (key, value) = &mut self.recent[slot];
        if let Some(value) = value
            && key == field
        {
            return Ok(value.clone());
        }
        field.clone_into(key);
        Ok(value.insert(to_text(&self.ctx, field)?.into_value()).clone())
    }
}

/// The value of a plain decimal. `007`, `1e5` and long identifiers are not: as numbers they would lose something.
fn exact_number(field: &[u8]) -> Option<f64> {
    let text = str::from_utf8(field).ok()?;
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_plain = is_digits(whole) && is_digits(fraction) && (whole == "0" || !whole.starts_with('0'));
    (is_plain && whole.len() <= EXACT_DIGITS).then(|| text.parse().ok())?
}

/// Whether each quoted field of a record closes, and ends there. The `csv` crate accepts anything, so that one stray
/// quote would silently swallow the rows after it.
fn has_sound_quotes(record: &[u8], delimiter: u8) -> bool {
    let is_boundary = |byte: Option<&u8>| byte.is_none_or(|byte| [delimiter, b'\r', b'\n'].contains(byte));
    let mut quotes = memchr::memchr_iter(b'"', record);
    while let Some(opening) = quotes.next() {
        if !is_boundary(record[..opening].last()) {
            continue;
        }
        loop {
            let Some(quote) = quotes.next() else { return false };
            if record.get(quote + 1) != Some(&b'"') {
                if is_boundary(record[quote + 1..].iter().find(|&&byte| byte != b' ')) {
                    break;
                }
                return false;
            }
            quotes.next();
        }
    }
    true
}

/// Reads up to `most` rows from `start` on, into `{ rows, end }`. At a row that it cannot read it stops, with `end`
/// before that row, and adds `problem` and `fields`, the row's number of them.
fn read<'js>(ctx: Ctx<'js>, data: Data<'js>, start: usize, most: f64, layout: Layout<'js>) -> Result<Object<'js>> {
    let (result, rows) = (Object::new(ctx.clone())?, Array::new(ctx.clone())?);
    // Setting a property could run a script's setter, so the bytes are borrowed afresh for each block that is read.
    let mut reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(layout.delimiter)
        .from_reader(Source { data: &data, offset: start });
    let recent = vec![(Vec::new(), None); (most as usize).clamp(1, SHARED_VALUES)];
    let mut values = Values { ctx: ctx.clone(), cast: layout.cast, recent };
    let (mut record, mut count, mut end) = (ByteRecord::new(), 0, start);
    while count < most as usize && reader.read_byte_record(&mut record).unwrap_or(false) {
        poll(&ctx)?;
        let next = start + reader.position().byte() as usize;
        let is_blank = record.as_slice().trim_ascii().is_empty();
        let fields = || record.iter().map(|field| if layout.trim { field.trim_ascii() } else { field });
        let problem = if !has_sound_quotes(data.bytes().get(end..next).unwrap_or_default(), layout.delimiter) {
            Some("quote")
        } else if is_blank {
            end = next;
            continue;
        } else if !layout.ragged && layout.width.is_some_and(|width| width != record.len()) {
            Some("width")
        } else if let Some(names) = &layout.names {
            let row = Object::new(ctx.clone())?;
            let mut has_unnamed = false;
            for (index, field) in fields().enumerate() {
                match names.get(index) {
                    Some(Some(name)) => row.set(name.clone(), values.get(field)?)?,
                    _ => has_unnamed |= !field.trim_ascii().is_empty(),
                }
            }
            if !has_unnamed {
                rows.set(count, row)?;
            }
            has_unnamed.then_some("unnamed")
        } else {
            rows.set(count, fields().map(|field| values.get(field)).collect::<Result<Vec<_>>>()?)?;
            None
        };
        if problem.is_some() {
            result.set("problem", problem)?;
            result.set("fields", record.len())?;
            break;
        }
        (count, end) = (count + 1, next);
    }
    result.set("rows", rows)?;
    result.set("end", end)?;
    Ok(result)
}

/// Reads a `Uint8Array` without holding on to its memory.
struct Source<'a, 'js> {
    data: &'a Data<'js>,
    offset: usize,
}

impl std::io::Read for Source<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.data.bytes().get(self.offset..).unwrap_or_default().read(buffer)?;
        self.offset += count;
        Ok(count)
    }
}

/// Writes rows of strings.
fn write<'js>(ctx: Ctx<'js>, rows: Array<'js>, delimiter: u8, crlf: bool, quote_all: bool) -> Result<JsString<'js>> {
    let mut writer = WriterBuilder::new()
        .flexible(true)
        .delimiter(delimiter)
        .terminator(if crlf { Terminator::CRLF } else { Terminator::Any(b'\n') })
        .quote_style(if quote_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary })
        .from_writer(Vec::new());
    let failure = |error: &dyn std::error::Error| Exception::throw_message(&ctx, &error.to_string());
    for row in rows.iter::<Vec<Data>>() {
        poll(&ctx)?;
        writer.write_record(row?.iter().map(Data::bytes)).map_err(|error| failure(&error))?;
    }
    to_text(&ctx, &writer.into_inner().map_err(|error| failure(&error))?)
}

pub(crate) fn natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    functions!(ctx, native, {
        "read": read,
        "write": write,
        "count": |data: Data, byte: u8| memchr::memchr_iter(byte, &data.bytes()).count(),
    })
}
