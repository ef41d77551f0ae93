//! `.import`, which is as lenient as the real one: it warns of an uneven row or a stray quote, and goes on.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;
use memchr::{memchr, memchr_iter, memchr2};
use sandkeep_command::{Reader, Result, bail};
use sandkeep_runtime::tick;

use crate::batch::{Inserter, texts};
use crate::dots::{number, refuse_options, take_option, take_value};
use crate::modes::{Mode, quoted_name};
use crate::schema::{literal, query};
use crate::session::{Flow, OrMessage, Session};

/// How many names a line of a new table's statement has.
const NAMES_PER_LINE: usize = 4;

#[derive(Clone, Copy)]
struct Dialect {
    column_end: u8,
    row_end: u8,
    has_quotes: bool,
}

/// One row of the file.
#[derive(Default)]
struct Record {
    /// Its fields, without quotes, one after another.
    content: Vec<u8>,
    fields: Vec<Range<usize>>,
    /// How many row ends its quoted fields hold.
    inner_lines: usize,
    warnings: Vec<&'static str>,
}

impl Record {
    /// Adds the content of a quoted field, and gives what follows its closing quote.
    fn take_quoted<'a>(&mut self, mut text: &'a [u8], dialect: Dialect) -> &'a [u8] {
        loop {
            let (inside, rest) = text.split_at(memchr(b'"', text).unwrap_or(text.len()));
            self.content.extend_from_slice(inside);
            self.inner_lines += memchr_iter(dialect.row_end, inside).count();
            text = match rest {
                [] => {
                    self.warnings.push("unterminated \"-quoted field");
                    return rest;
                }
                [_, b'"', after @ ..] => after,
                [_, b'\r', next, ..] if *next == dialect.row_end => return &rest[2..],
                [_, next, ..] if *next != dialect.row_end && *next != dialect.column_end => {
                    self.warnings.push("unescaped \" character");
                    &rest[1..]
                }
                _ => return &rest[1..],
            };
            self.content.push(b'"');
        }
    }

    /// Reads the record at the start of `text`, and gives its length if `text` holds its end.
    fn split(&mut self, text: &[u8], dialect: Dialect) -> Option<usize> {
        self.content.clear();
        self.fields.clear();
        self.warnings.clear();
        self.inner_lines = 0;
        let mut rest = text;
        loop {
            let start = self.content.len();
            if let (true, [b'"', inside @ ..]) = (dialect.has_quotes, rest) {
                rest = self.take_quoted(inside, dialect);
            } else {
                let field;
                (field, rest) = rest.split_at(memchr2(dialect.column_end, dialect.row_end, rest).unwrap_or(rest.len()));
                let bare = field.strip_suffix(b"\r").filter(|_| rest.first() == Some(&b'\n'));
                self.content.extend_from_slice(bare.unwrap_or(field));
            }
            self.fields.push(start..self.content.len());
            let end;
            (end, rest) = rest.split_first()?;
            if *end == dialect.row_end {
                return Some(text.len() - rest.len());
            }
        }
    }
}

struct Source {
    input: Reader,
    dialect: Dialect,
    record: Record,
    /// The line on which the record begins, and the next one.
    lines: (usize, usize),
}

impl Source {
    /// Reads the next record, and says whether there was one.
    async fn advance(&mut self) -> Result<bool> {
        let mut is_at_end = false;
        let length = loop {
            let at_hand = self.input.buffered().len();
            match self.record.split(self.input.buffered(), self.dialect) {
                Some(length) => break length,
                None if is_at_end => break at_hand,
                // Twice as much each time, so that a long record is not split again for every chunk.
                None => {
                    while !is_at_end && self.input.buffered().len() <= 2 * at_hand {
                        is_at_end = !self.input.read_more().await?;
                    }
                }
            }
        };
        self.input.consume(length);
        self.lines = (self.lines.1, self.lines.1 + 1 + self.record.inner_lines);
        Ok(length > 0)
    }
}

/// The statement that makes a table for a header. Names that occur twice get their column's number.
fn table_for(table: &str, header: &Record) -> String {
    let names: Vec<_> = texts(&header.content, &header.fields)
        .map(|name| if name.is_empty() { "?".into() } else { name.to_str_lossy() })
        .collect();
    let mut counts = BTreeMap::new();
    names.iter().for_each(|name| *counts.entry(name.to_ascii_lowercase()).or_insert(0) += 1);
    let column = |(index, name): (usize, &std::borrow::Cow<str>)| {
        let name =
            if counts[&name.to_ascii_lowercase()] > 1 { format!("{name}_{}", index + 1) } else { name.to_string() };
        format!("{} TEXT", quoted_name(&name))
    };
    let columns: Vec<_> = names.iter().enumerate().map(column).collect();
    let lines: Vec<_> = columns.chunks(NAMES_PER_LINE).map(|line| line.join(", ")).collect();
    format!("CREATE TABLE {table}(\n{})", lines.join(",\n "))
}

fn one_byte(separator: &[u8], what: &str) -> Result<u8> {
    match separator {
        [byte] => Ok(*byte),
        b"\r\n" => Ok(b'\n'),
        _ => bail!("the {what} separator must be one byte for .import"),
    }
}

impl Session<'_> {
    fn dialect(&self, words: &mut Vec<&str>) -> Result<Dialect> {
        let (column, row, has_quotes): (&[u8], &[u8], _) = if take_option(words, "csv") {
            (b",", b"\n", true)
        } else if take_option(words, "ascii") {
            (b"\x1f", b"\x1e", false)
        } else {
            (&self.style.column_separator, &self.style.row_separator, self.style.mode != Mode::Ascii)
        };
        Ok(Dialect {
            column_end: one_byte(take_value(words, "colsep").map_or(column, str::as_bytes), "column")?,
            row_end: one_byte(take_value(words, "rowsep").map_or(row, str::as_bytes), "row")?,
            has_quotes,
        })
    }

    async fn insert_all(&self, source: &mut Source, path: &str, rows: &mut Inserter, width: usize) -> Result<Flow> {
        let mut flow = Flow::Done;
        while source.advance().await? {
            let (record, line) = (&source.record, source.lines.0);
            for warning in &record.warnings {
                self.complain(&format!("{path}:{line}: {warning}")).await;
            }
            let found = record.fields.len();
            if found != width {
                let cure = if found < width { "filling the rest with NULL" } else { "extras ignored" };
                self.complain(&format!("{path}:{line}: expected {width} columns but found {found} - {cure}")).await;
            }
            match rows.add(&record.content, &record.fields) {
                Err(error) if error.is_about_row() => {
                    self.complain(&format!("{path}:{line}: INSERT failed: {}", error.message)).await;
                    flow = Flow::Failed;
                }
                inserted => inserted.or_message()?,
            }
            tick().await;
        }
        rows.finish().or_message()?;
        Ok(flow)
    }

    pub async fn import(&mut self, mut words: Vec<&str>) -> Result<Flow> {
        let dialect = self.dialect(&mut words)?;
        let skipped: u64 = take_value(&mut words, "skip").map_or(Ok(0), number)?;
        let schema = take_value(&mut words, "schema");
        refuse_options(&words)?;
        let [path, name] = words[..] else { bail!("Usage: .import [OPTIONS] FILE TABLE") };
        let mut input = self.open_input(path.as_bytes())?;
        while input.buffered().len() < 3 && input.read_more().await? {}
        if input.buffered().starts_with(b"\xff\xfe") || input.buffered().starts_with(b"\xfe\xff") {
            bail!("{path} is UTF-16. Convert it first: iconv -f UTF-16 -t UTF-8");
        }
        input.consume(if input.buffered().starts_with_str("\u{feff}") { 3 } else { 0 });
        let mut source = Source { input, dialect, record: Record::default(), lines: (0, 1) };
        for _ in 0..skipped {
            if !source.advance().await? {
                break;
            }
        }

        let database = self.database()?;
        let table = schema.into_iter().chain([name]).map(quoted_name).collect::<Vec<_>>().join(".");
        let arguments = [name].into_iter().chain(schema).map(literal).collect::<Vec<_>>().join(", ");
        let mut width = query::<1>(&database, &format!("SELECT name FROM pragma_table_info({arguments})"))?.len();
        let is_new = width == 0;
        if is_new {
            if !source.advance().await? {
                bail!("{path}: empty file");
            }
            database.execute(table_for(&table, &source.record)).or_message()?;
            width = source.record.fields.len();
        }
        let mut rows = Inserter::new(&database, &table, width, is_new).or_message()?;
        database.execute("SAVEPOINT import").or_message()?;
        let inserted = self.insert_all(&mut source, path, &mut rows, width).await;
        let kept = inserted.and_then(|flow| database.execute("RELEASE import").or_message().map(|()| flow));
        if kept.is_err() {
            // Some failures have rolled back already.
            _ = database.execute("ROLLBACK TO import; RELEASE import");
        }
        kept
    }
}
