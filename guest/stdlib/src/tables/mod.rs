//! The natives of `csv`. What is wrong with a file is given back as a problem, which `csv/messages.js` puts into words.

mod columns;
mod numbers;
mod records;

use std::cell::RefCell;

use csv::{Terminator, WriterBuilder};
use encoding_rs::Encoding;
use rquickjs::convert::List;
use rquickjs::{Array, Ctx, Exception, Function, IntoJs, Object, Result, String as JsString, Value};

use crate::bytes::{Data, poll, to_text};
use crate::handle::Handle;
use crate::rows::{Rows, Shape};
use columns::{Cast, Columns, Misfit, Rules};
use records::{Dialect, Field, Next, Window};

/// How to read rows.
struct Layout {
    dialect: Dialect,
    /// The number of fields in a row, unless rows may have any.
    width: Option<usize>,
    /// If rows are objects, whether each column has a name. One that has none must be empty.
    is_named: Option<Vec<bool>>,
    keys: Vec<String>,
    columns: Option<Columns>,
}

struct Reader {
    window: Window,
    /// The window for the second reading of an input that is surveyed first.
    rewound: Option<Window>,
    layout: Option<Layout>,
    values_read: usize,
}

type Shared = Handle<RefCell<Reader>>;

enum Problem {
    Quote { line: usize },
    Width { line: usize, fields: usize },
    Unnamed { line: usize },
    Encoding { line: usize, name: &'static str },
    Cell(Misfit),
}

impl<'js> IntoJs<'js> for Problem {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        let (reason, line, number, text) = match self {
            Self::Quote { line } => ("quote", line, 0, String::new()),
            Self::Width { line, fields } => ("width", line, fields, String::new()),
            Self::Unnamed { line } => ("unnamed", line, 0, String::new()),
            Self::Encoding { line, name } => ("encoding", line, 0, name.to_owned()),
            Self::Cell(Misfit { reason, line, column, cell }) => (reason.name(), line, column, cell),
        };
        List((reason, line, number, text)).into_js(ctx)
    }
}

impl Layout {
    /// Reads the next record into `fields`, and gives its line.
    #[inline]
    fn next(&self, window: &mut Window, fields: &mut Vec<Field>) -> std::result::Result<Option<usize>, Problem> {
        let mut position = window.position;
        let next = window.next(&mut position, self.dialect, fields);
        window.position = position;
        let line = match next {
            Next::Record(line) => line,
            Next::Nothing => return Ok(None),
            Next::BadQuote(line) => return Err(Problem::Quote { line }),
        };
        if self.width.is_some_and(|width| width != fields.len()) {
            return Err(Problem::Width { line, fields: fields.len() });
        }
        let is_all_named =
            self.is_named.as_ref().is_none_or(|all| all.len() == self.keys.len() && fields.len() <= all.len());
        let is_lost = |(index, field)| !self.keeps(index) && !window.is_blank(field);
        if !is_all_named && fields.iter().enumerate().any(is_lost) {
            return Err(Problem::Unnamed { line });
        }
        Ok(Some(line))
    }

    #[inline]
    fn keeps(&self, column: usize) -> bool {
        self.is_named.as_ref().is_none_or(|is_named| is_named.get(column) == Some(&true))
    }
}

fn open(label: String) -> Option<Shared> {
    let window = Window::new(Encoding::for_label_no_replacement(label.as_bytes())?);
    Some(Handle::new(RefCell::new(Reader { window, rewound: None, layout: None, values_read: 0 })))
}

fn push(reader: Shared, data: Data, is_last: bool) -> Option<Problem> {
    let pushed = reader.borrow_mut().window.push(&data.bytes(), is_last);
    pushed.err().map(|(name, line)| Problem::Encoding { line, name })
}

type Peeked = List<(Vec<Vec<String>>, Vec<usize>, Option<Problem>)>;

/// Up to `most` records and their lines, without moving past them.
fn peek(reader: Shared, delimiter: u8, trim: bool, most: usize) -> Peeked {
    let (window, dialect) = (&reader.borrow().window, Dialect { delimiter, trim });
    let (mut position, mut fields, mut records, mut lines) = (window.position, Vec::new(), Vec::new(), Vec::new());
    while records.len() < most {
        match window.next(&mut position, dialect, &mut fields) {
            Next::Record(line) => lines.push(line),
            Next::Nothing => break,
            Next::BadQuote(line) => return List((records, lines, Some(Problem::Quote { line }))),
        }
        records.push(fields.iter().map(|field| window.content(field, dialect).into_owned()).collect());
    }
    List((records, lines, None))
}

fn rules_of(cast: &Object, delimiter: u8) -> Result<Rules> {
    Ok(Rules {
        decimal: cast.get("decimal")?,
        has_semicolons: delimiter == b';',
        missing: cast.get("missing")?,
        wanted: cast.get("wanted")?,
        others: cast.get("others")?,
        exempt_line: cast.get("exemptLine")?,
        is_cell_by_cell: sandkeep_runtime::terms().edition == 1,
    })
}

/// Says how to read rows, and moves past the header.
fn begin(reader: Shared, settings: Object) -> Result<()> {
    let dialect = Dialect { delimiter: settings.get("delimiter")?, trim: settings.get("trim")? };
    let names: Option<Vec<Option<String>>> = settings.get("names")?;
    let cast = settings.get::<_, Option<Object>>("cast")?;
    let layout = Layout {
        dialect,
        width: settings.get("width")?,
        is_named: names.as_ref().map(|names| names.iter().map(Option::is_some).collect()),
        keys: names.into_iter().flatten().flatten().collect(),
        columns: cast.map(|cast| rules_of(&cast, dialect.delimiter)).transpose()?.map(Columns::new),
    };
    let has_header = settings.get("hasHeader")?;
    let reader = &mut *reader.borrow_mut();
    if has_header {
        let mut position = reader.window.position;
        reader.window.next(&mut position, dialect, &mut Vec::new());
        reader.window.position = position;
    }
    (reader.layout, reader.rewound) = (Some(layout), Some(reader.window.rewound()));
    Ok(())
}

/// Notes the cells that are at hand, for `cast`. With `moves`, it moves past them.
fn survey(ctx: Ctx, reader: Shared, moves: bool) -> Result<Option<Problem>> {
    let Reader { window, layout: Some(layout), .. } = &mut *reader.borrow_mut() else { return Ok(None) };
    let (start, mut fields) = (window.position, Vec::new());
    loop {
        poll(&ctx)?;
        let line = match layout.next(window, &mut fields) {
            Ok(Some(line)) => line,
            Ok(None) => break,
            Err(problem) => return Ok(Some(problem)),
        };
        let Some(columns) = &mut layout.columns else { break };
        for (index, field) in fields.iter().enumerate() {
            columns.note(index, &window.content(field, layout.dialect), line);
        }
    }
    if !moves {
        window.position = start;
    }
    Ok(None)
}

/// Ends the survey. With `rewinds`, the input must then be pushed again from its start.
fn decide(reader: Shared, rewinds: bool) -> Option<Problem> {
    let reader = &mut *reader.borrow_mut();
    if rewinds {
        reader.window = reader.rewound.take()?;
    }
    reader.layout.as_mut()?.columns.as_mut()?.decide().err().map(Problem::Cell)
}

/// Adds the rows that are at hand to `table`. `keeps_all` says that the earlier ones are there too.
fn read<'js>(ctx: Ctx<'js>, reader: Shared, table: Array<'js>, keeps_all: bool) -> Result<Option<Problem>> {
    let Reader { window, layout: Some(layout), values_read, .. } = &mut *reader.borrow_mut() else { return Ok(None) };
    let shape = if layout.is_named.is_some() { Shape::Object(&layout.keys) } else { Shape::Array };
    let mut rows = Rows::new(&ctx, &shape)?;
    if keeps_all {
        rows.keep_all(*values_read);
    }
    let (mut fields, mut count) = (Vec::new(), table.len());
    loop {
        poll(&ctx)?;
        let line = match layout.next(window, &mut fields) {
            Ok(Some(line)) => line,
            ending => return Ok(ending.err()),
        };
        for (index, field) in fields.iter().enumerate() {
            if !layout.keeps(index) {
                continue;
            }
            let cell = window.content(field, layout.dialect);
            match layout.columns.as_mut().map_or(Ok(Cast::Text), |columns| columns.cast(index, &cell, line)) {
                Ok(Cast::Text) => rows.push_text(cell.as_bytes())?,
                Ok(Cast::Null) => rows.push_null(),
                Ok(Cast::Number(number)) => rows.push_number(number),
                Err(misfit) => return Ok(Some(Problem::Cell(misfit))),
            }
        }
        rows.finish(&table, count)?;
        (count, *values_read) = (count + 1, values_read.saturating_add(fields.len()));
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

pub(crate) fn reader_natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    functions!(ctx, native, {
        "open": open,
        "push": push,
        "unreadBytes": |reader: Shared| reader.borrow().window.rest().len(),
        "line": |reader: Shared| reader.borrow().window.position.line,
        "head": |reader: Shared| reader.borrow().window.rest().chars().take(16).collect::<String>(),
        "skipLine": |reader: Shared| reader.borrow_mut().window.skip_line(),
        "peek": peek,
        "begin": begin,
        "survey": survey,
        "decide": decide,
        "read": read,
    })
}

pub(crate) fn writer_natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    functions!(ctx, native, { "write": write, })
}
