//! The current record and its fields.

use sandkeep_command::short_bytes;

use crate::fault::{Result, fail};
use crate::format::DEFAULT_FRACTION_FORMAT;
use crate::number;
use crate::splitter::{Fields, Splitter, unquote};
use crate::text::{Text, check_length};
use crate::value::{Scalar, Value};

/// The highest field that a program may assign to.
const MAX_FIELDS: usize = 4_000_000;

/// `$0` and its fields. Fields are found, and the line is joined again, only when they are needed.
pub struct Record {
    line: Text,
    fields: Fields,
    /// Values that stand in place of `$0`, `$1` and so on, where their text alone would not do.
    assigned: Vec<Option<Value>>,
    /// Whether a field has changed since the line was joined.
    is_stale: bool,
    splitter: Splitter,
    output_separator: Text,
    fraction_format: Text,
}

impl Default for Record {
    fn default() -> Self {
        Self {
            line: Text::default(),
            fields: Fields::default(),
            assigned: vec![Some(Value::Absent)],
            is_stale: false,
            splitter: Splitter::Blanks,
            output_separator: " ".into(),
            fraction_format: DEFAULT_FRACTION_FORMAT.into(),
        }
    }
}

impl Record {
    /// Makes a line of input the record.
    #[inline]
    pub fn load(&mut self, line: &[u8]) {
        self.line.overwrite(line);
        self.forget_fields();
    }

    #[inline(always)]
    fn forget_fields(&mut self) {
        self.fields.reset();
        if !self.assigned.is_empty() {
            self.assigned.clear();
        }
        self.is_stale = false;
    }

    /// Sets how later records are split.
    pub fn set_splitter(&mut self, splitter: Splitter) {
        self.count();
        self.splitter = splitter;
    }

    /// Sets how fields that change from now on are joined.
    pub fn set_joining(&mut self, output_separator: Text, fraction_format: Text) -> Result {
        self.prepare(0)?;
        (self.output_separator, self.fraction_format) = (output_separator, fraction_format);
        Ok(())
    }

    fn split(&mut self, wanted: usize) {
        self.splitter.split(&self.line, &mut self.fields, wanted);
        if matches!(self.splitter, Splitter::Csv) && self.line.contains(&b'"') {
            self.assigned.resize(1, None);
            let contents = self.fields.spans.iter().map(|span| unquote(&self.line[span.clone()]));
            self.assigned.extend(contents.map(|content| Some(Value::Input(content?.into()))));
        }
    }

    /// `NF`.
    #[inline(always)]
    pub fn count(&mut self) -> usize {
        if self.fields.resume_at.is_some() {
            self.split(usize::MAX);
        }
        self.fields.spans.len()
    }

    /// Makes a field ready to be read.
    #[inline(always)]
    pub fn prepare(&mut self, index: usize) -> Result {
        if index > self.fields.spans.len() && self.fields.resume_at.is_some() {
            self.split(index);
        } else if index == 0 && self.is_stale {
            return self.join();
        }
        Ok(())
    }

    /// Borrows a prepared field.
    #[inline(always)]
    pub fn scalar(&self, index: usize) -> Scalar<'_> {
        if let Some(Some(value)) = self.assigned.get(index) {
            return value.scalar();
        }
        match self.fields.spans.get(index.wrapping_sub(1)) {
            Some(span) => Scalar::Input(&self.line[span.clone()]),
            None if index == 0 => Scalar::Input(&self.line),
            None => Scalar::String(b""),
        }
    }

    /// A prepared field's value, if it is plainly a number.
    #[inline(always)]
    pub fn plain_number(&self, index: usize) -> Option<f64> {
        let span = self.fields.spans.get(index.wrapping_sub(1)).filter(|_| index >= self.assigned.len())?;
        number::parse_field(&self.line, span)
    }

    /// A field's value.
    #[inline(always)]
    pub fn get(&mut self, index: usize) -> Result<Value> {
        self.prepare(index)?;
        Ok(match self.assigned.get(index) {
            Some(Some(value)) => value.clone(),
            _ if index == 0 => Value::Input(self.line.clone()),
            _ if let Some(span) = self.fields.spans.get(index - 1) => {
                Value::Input(Text::part(&self.line, span.clone()))
            }
            _ => Value::Absent,
        })
    }

    /// Assigns to a field.
    pub fn set(&mut self, index: usize, value: Value) -> Result {
        if index == 0 {
            self.forget_fields();
            self.line = value.text(&self.fraction_format);
        } else {
            let count = self.count();
            self.set_count(count.max(index))?;
        }
        if self.assigned.len() <= index {
            self.assigned.resize(index + 1, None);
        }
        self.assigned[index] = Some(value);
        Ok(())
    }

    /// Makes a field exist, and leaves `$0` as it is.
    pub fn reach(&mut self, index: usize) -> Result {
        if index > self.count() { self.resize(index) } else { Ok(()) }
    }

    /// Assigns to `NF`.
    pub fn set_count(&mut self, count: usize) -> Result {
        self.resize(count).map(|()| self.is_stale = true)
    }

    fn resize(&mut self, count: usize) -> Result {
        if count > MAX_FIELDS {
            fail!("a record cannot be given more than {MAX_FIELDS} fields");
        }
        if count > self.count() {
            self.assigned.resize(self.fields.spans.len() + 1, None);
            self.assigned.resize(count + 1, Some(Value::Absent));
        }
        self.assigned.truncate(count + 1);
        self.fields.spans.resize(count, 0..0);
        Ok(())
    }

    fn join(&mut self) -> Result {
        let mut line = Vec::with_capacity(self.line.len() + 16);
        for index in 1..=self.fields.spans.len() {
            if index > 1 {
                short_bytes::extend(&mut line, &self.output_separator);
            }
            let start = line.len();
            self.scalar(index).with_bytes(&self.fraction_format, |field| short_bytes::extend(&mut line, field));
            self.fields.spans[index - 1] = start..line.len();
            check_length(line.len())?;
        }
        self.line = line.into();
        self.assigned.resize(self.assigned.len().max(1), None);
        self.assigned[0] = Some(Value::String(self.line.clone()));
        self.is_stale = false;
        Ok(())
    }
}
