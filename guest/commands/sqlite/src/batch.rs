//! Inserts rows of text many at a time, which spares SQLite a search for the table's end for each.

use std::ops::Range;

use sandkeep_sqlite::{Connection, Result, Statement};

/// About how many values one statement inserts.
const VALUES_PER_BATCH: usize = 256;

/// A longer row gains nothing from a batch, and would be held twice.
const MAX_ROW_BYTES: usize = 4096;

/// Rows on their way into a table.
pub struct Inserter {
    width: usize,
    one: Statement,
    /// Only for a table that refuses no row, since one refusal would undo a whole batch.
    many: Option<Statement>,
    batch_values: usize,
    content: Vec<u8>,
    values: Vec<Range<usize>>,
}

impl Inserter {
    /// `table` is a quoted name. `takes_any_row` says that it has no constraint and no trigger.
    pub fn new(database: &Connection, table: &str, width: usize, takes_any_row: bool) -> Result<Self> {
        let row = format!("({})", vec!["?"; width].join(","));
        let prepare = |rows| database.prepare(format!("INSERT INTO {table} VALUES{}", vec![&*row; rows].join(",")));
        let rows = VALUES_PER_BATCH / width;
        Ok(Self {
            width,
            one: prepare(1)?,
            // SQLite refuses several rows, though not one, for a table that a foreign key names.
            many: (takes_any_row && rows > 1).then(|| prepare(rows).ok()).flatten(),
            batch_values: rows * width,
            content: Vec::new(),
            values: Vec::new(),
        })
    }

    /// Inserts a row, now or with later ones. Its `fields` are ranges of `content`. Missing ones are `NULL`.
    pub fn add(&mut self, content: &[u8], fields: &[Range<usize>]) -> Result {
        let fits = fields.len() == self.width && content.len() <= MAX_ROW_BYTES;
        let Some(many) = self.many.as_mut().filter(|_| fits) else {
            self.finish()?;
            return self.one.run_with_texts(texts(content, fields).take(self.width));
        };
        if self.values.len() == self.batch_values {
            many.run_with_texts(texts(&self.content, &self.values))?;
            self.content.clear();
            self.values.clear();
        }
        let start = self.content.len();
        self.content.extend_from_slice(content);
        self.values.extend(fields.iter().map(|field| start + field.start..start + field.end));
        Ok(())
    }

    /// Inserts the rows that wait, one by one, so that `changes()` is 1 afterwards, as after the real `.import`.
    pub fn finish(&mut self) -> Result {
        for row in self.values.chunks(self.width) {
            self.one.run_with_texts(texts(&self.content, row))?;
        }
        self.content.clear();
        self.values.clear();
        Ok(())
    }
}

/// The `fields` of a row, which are ranges of `content`.
pub fn texts<'a>(content: &'a [u8], fields: &'a [Range<usize>]) -> impl Iterator<Item = &'a [u8]> {
    fields.iter().map(|field| &content[field.clone()])
}
