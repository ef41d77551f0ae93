//! A sheet's cells, whatever format they came from.

use std::collections::BTreeMap;

use calamine::{DataRef, Dimensions};

use crate::{Result, dates};

/// How many rows and columns a sheet can have.
const MAX_SIZE: (u32, u32) = (1 << 20, 1 << 14);

/// A text that a workbook shares among cells is kept once if it is longer than this.
const SHORT_TEXT_BYTES: usize = 32;

/// Where a text is in [`Sheet::text`].
#[derive(Clone, Copy)]
pub struct Span(u32, u32);

/// What a cell holds.
#[derive(Clone, Copy)]
pub enum Value {
    /// A formula that no program has calculated.
    Uncalculated,
    /// A number.
    Number(f64),
    /// A date or a time of day, in days, as Excel counts them from 1900.
    Date(f64),
    /// A length of time, in days.
    Duration(f64),
    /// `TRUE` or `FALSE`.
    Boolean(bool),
    /// Text.
    Text(Span),
    /// An error such as `#DIV/0!`.
    Error(Span),
}

/// A cell that is not empty.
#[derive(Clone, Copy)]
pub struct Cell {
    /// Counted from 0.
    pub row: u32,
    /// Counted from 0.
    pub column: u16,
    /// The index of its style in [`Sheet::formats`].
    pub(crate) style: u16,
    /// What it holds.
    pub value: Value,
}

/// The first row and column of a block of cells, and the last.
pub type Area = [u32; 4];

/// One sheet.
#[derive(Default)]
pub struct Sheet {
    /// Row by row.
    pub cells: Vec<Cell>,
    /// By row and column, without `=`.
    pub formulas: BTreeMap<(u32, u32), String>,
    /// The blocks of merged cells. Each has its value in its first cell.
    pub merges: Vec<Area>,
    /// The number format of each style, unless that is `General`.
    pub(crate) formats: Vec<Option<String>>,
    texts: String,
    /// The long shared texts, by their address in the reader.
    shared: BTreeMap<usize, Span>,
}

impl Sheet {
    /// The text of a [`Value::Text`] or [`Value::Error`].
    pub fn text(&self, Span(start, end): Span) -> &str {
        &self.texts[start as usize..end as usize]
    }

    /// A cell's number format, unless that is `General`.
    pub fn format(&self, cell: &Cell) -> Option<&str> {
        let own = self.formats.get(usize::from(cell.style)).and_then(Option::as_deref);
        own.or_else(|| dates::usual_format(cell.value))
    }

    /// The smallest block that holds every cell.
    pub fn area(&self) -> Option<Area> {
        let columns = || self.cells.iter().map(|cell| u32::from(cell.column));
        Some([self.cells.first()?.row, columns().min()?, self.cells.last()?.row, columns().max()?])
    }

    /// The cells of the rows from `first` to before `end`.
    pub fn rows(&self, first: u32, end: u32) -> &[Cell] {
        let from = &self.cells[self.cells.partition_point(|cell| cell.row < first)..];
        &from[..from.partition_point(|cell| cell.row < end)]
    }

    fn keep(&mut self, text: &str) -> Span {
        let start = self.texts.len() as u32;
        self.texts.push_str(text);
        Span(start, self.texts.len() as u32)
    }

    fn keep_shared(&mut self, text: &str) -> Span {
        let known = self.shared.get(&text.as_ptr().addr()).copied();
        let span = known.unwrap_or_else(|| self.keep(text));
        self.shared.insert(text.as_ptr().addr(), span);
        span
    }

    pub(crate) fn add(&mut self, position: (u32, u32), data: &DataRef, style: usize, is_1904: bool) -> Result<()> {
        let value = match data {
            DataRef::Empty => return Ok(()),
            DataRef::Int(number) => Value::Number(*number as f64),
            DataRef::Float(number) => Value::Number(*number),
            DataRef::Bool(truth) => Value::Boolean(*truth),
            DataRef::SharedString(text) if text.len() > SHORT_TEXT_BYTES => Value::Text(self.keep_shared(text)),
            DataRef::SharedString(text) => Value::Text(self.keep(text)),
            DataRef::String(text) => Value::Text(self.keep(text)),
            DataRef::Error(error) => Value::Error(self.keep(&error.to_string())),
            DataRef::DateTime(time) if time.is_duration() => Value::Duration(time.as_f64()),
            DataRef::DateTime(time) => Value::Date(dates::from_epoch(time.as_f64(), is_1904)),
            DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                dates::from_iso(text).unwrap_or_else(|| Value::Text(self.keep(text)))
            }
        };
        self.push(position, style, value)
    }

    fn push(&mut self, (row, column): (u32, u32), style: usize, value: Value) -> Result<()> {
        if row >= MAX_SIZE.0 || column >= MAX_SIZE.1 {
            return Err("a cell lies beyond the last row or column that a sheet can have".into());
        }
        self.cells.push(Cell { row, column: column as u16, style: style.try_into().unwrap_or(u16::MAX), value });
        Ok(())
    }

    pub(crate) fn set_merges(&mut self, merges: &[Dimensions]) {
        self.merges = merges.iter().map(|block| [block.start.0, block.start.1, block.end.0, block.end.1]).collect();
    }

    /// Puts the cells in order, and gives each formula one.
    pub(crate) fn finish(mut self) -> Result<Self> {
        let position = |cell: &Cell| (cell.row, u32::from(cell.column));
        self.cells.sort_unstable_by_key(position);
        // LibreOffice saves a truth value as a formula, and at times its value as a number.
        for cell in &mut self.cells {
            let formula = self.formulas.get(&position(cell)).map(|formula| formula.trim_end_matches("()"));
            if let Some(truth @ ("TRUE" | "FALSE")) = formula {
                cell.value = Value::Boolean(truth == "TRUE");
                self.formulas.remove(&position(cell));
            }
        }
        let lacks_cell = |wanted: &(u32, u32)| self.cells.binary_search_by_key(wanted, position).is_err();
        for uncalculated in self.formulas.keys().copied().filter(lacks_cell).collect::<Vec<_>>() {
            self.push(uncalculated, usize::MAX, Value::Uncalculated)?;
        }
        self.cells.sort_unstable_by_key(position);
        self.cells.shrink_to_fit();
        self.shared.clear();
        Ok(self)
    }
}
