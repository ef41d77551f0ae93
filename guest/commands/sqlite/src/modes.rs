//! How rows are printed.

use std::io::Write;

use bstr::ByteSlice;
use sandkeep_command::{Result, Writer};
use sandkeep_sqlite::{Row, Value};

use crate::grid::{Grid, width_of};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Ascii,
    Box,
    Column,
    Csv,
    Html,
    Insert,
    Json,
    Line,
    List,
    Markdown,
    Quote,
    Table,
    Tabs,
}

pub const MODES: [(&str, Mode); 13] = [
    ("ascii", Mode::Ascii),
    ("box", Mode::Box),
    ("column", Mode::Column),
    ("csv", Mode::Csv),
    ("html", Mode::Html),
    ("insert", Mode::Insert),
    ("json", Mode::Json),
    ("line", Mode::Line),
    ("list", Mode::List),
    ("markdown", Mode::Markdown),
    ("quote", Mode::Quote),
    ("table", Mode::Table),
    ("tabs", Mode::Tabs),
];

impl Mode {
    pub fn named(name: &str) -> Option<Self> {
        let name = if name == "columns" || name == "lines" { name.trim_end_matches('s') } else { name };
        MODES.iter().find(|(known, _)| *known == name).map(|&(_, mode)| mode)
    }

    fn is_grid(self) -> bool {
        matches!(self, Self::Box | Self::Column | Self::Markdown | Self::Table)
    }
}

pub struct Style {
    pub mode: Mode,
    /// Unless this is set, it depends on the mode.
    pub headers: Option<bool>,
    pub column_separator: Vec<u8>,
    pub row_separator: Vec<u8>,
    pub null: Vec<u8>,
    pub widths: Vec<i32>,
    /// The table of `INSERT` statements.
    pub table: String,
}

impl Default for Style {
    fn default() -> Self {
        let (column_separator, row_separator, table) = ("|".into(), "\n".into(), "tab".into());
        Self {
            mode: Mode::List,
            headers: None,
            column_separator,
            row_separator,
            null: Vec::new(),
            widths: Vec::new(),
            table,
        }
    }
}

impl Style {
    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
        let (column, row) = match mode {
            Mode::Ascii => ("\x1f", "\x1e"),
            Mode::Csv => (",", "\r\n"),
            Mode::List => ("|", "\n"),
            Mode::Quote => (",", "\n"),
            Mode::Tabs => ("\t", "\n"),
            _ => return,
        };
        (self.column_separator, self.row_separator) = (column.into(), row.into());
    }

    pub fn has_headers(&self) -> bool {
        self.headers.unwrap_or(self.mode.is_grid() || self.mode == Mode::Html)
    }
}

/// A name in double quotes.
pub fn quoted_name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A name, in double quotes if SQL needs them.
pub fn sql_name(name: &str) -> String {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_plain =
        is_word && name.starts_with(|first: char| !first.is_ascii_digit()) && !sandkeep_sqlite::is_keyword(name);
    if is_plain { name.to_owned() } else { quoted_name(name) }
}

fn write_sql_text(text: &[u8], out: &mut Vec<u8>) {
    let has_controls = text.iter().any(|&byte| byte < b' ');
    out.extend(if has_controls { "unistr('" } else { "'" }.bytes());
    for &byte in text {
        match byte {
            b'\'' => out.extend(b"''"),
            b'\\' if has_controls => out.extend(br"\\"),
            ..b' ' => _ = write!(out, "\\u{byte:04x}"),
            _ => out.push(byte),
        }
    }
    out.extend(if has_controls { "')" } else { "'" }.bytes());
}

fn write_number(row: &mut Row, index: usize, out: &mut Vec<u8>) {
    // SQL and JSON have no word for infinity.
    out.extend_from_slice(match row.text(index) {
        b"Inf" => b"9.0e+999",
        b"-Inf" => b"-9.0e+999",
        text => text,
    });
}

/// Writes a value as SQL spells it.
pub fn write_sql(row: &mut Row, index: usize, out: &mut Vec<u8>) {
    match row.value(index) {
        Value::Null => out.extend(b"NULL"),
        Value::Text(text) => write_sql_text(&text, out),
        Value::Blob(blob) => {
            out.extend(b"x'");
            blob.iter().for_each(|byte| _ = write!(out, "{byte:02x}"));
            out.push(b'\'');
        }
        _ => write_number(row, index, out),
    }
}

fn write_json_text(text: &[u8], is_blob: bool, out: &mut Vec<u8>) {
    out.push(b'"');
    for &byte in text {
        match b"\"\\\x08\x0c\n\r\t".iter().position(|&special| special == byte) {
            Some(index) if !is_blob => out.extend([b'\\', br#""\bfnrt"#[index]]),
            _ if is_blob || byte < b' ' => _ = write!(out, "\\u{byte:04x}"),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
}

fn write_json(row: &mut Row, index: usize, out: &mut Vec<u8>) {
    match row.value(index) {
        Value::Null => out.extend(b"null"),
        Value::Text(text) => write_json_text(&text, false, out),
        Value::Blob(blob) => write_json_text(&blob, true, out),
        _ => write_number(row, index, out),
    }
}

/// Prints the rows of one statement.
pub struct Printer<'a> {
    style: &'a Style,
    names: Vec<String>,
    rows: usize,
    grid: Grid,
    /// The steps of an `EXPLAIN QUERY PLAN`: the id of each and of its parent, and its text.
    plan: Option<Vec<[String; 3]>>,
}

impl<'a> Printer<'a> {
    pub fn new(style: &'a Style, is_query_plan: bool) -> Self {
        Self { style, names: Vec::new(), rows: 0, grid: Grid::default(), plan: is_query_plan.then(Vec::new) }
    }

    /// Writes text as a field of the modes that have separators, or of HTML.
    fn write_text(&self, text: &[u8], out: &mut Vec<u8>) {
        let is_odd = |byte: &u8| !(b'!'..=b'~').contains(byte) || b"\"'".contains(byte);
        match self.style.mode {
            Mode::Csv | Mode::Tabs
                if text.is_empty() || text.iter().any(is_odd) || text.contains_str(&self.style.column_separator) =>
            {
                out.push(b'"');
                text.replace_into("\"", "\"\"", out);
                out.push(b'"');
            }
            Mode::Quote => write_sql_text(text, out),
            Mode::Html => {
                for &byte in text {
                    match b"<&>\"'".iter().position(|&special| special == byte) {
                        Some(index) => out.extend(["&lt;", "&amp;", "&gt;", "&quot;", "&#39;"][index].bytes()),
                        None => out.push(byte),
                    }
                }
            }
            _ => out.extend_from_slice(text),
        }
    }

    fn write_field(&self, row: &mut Row, index: usize, out: &mut Vec<u8>) {
        match (self.style.mode, row.value(index)) {
            (Mode::Quote | Mode::Insert, _) => write_sql(row, index, out),
            (Mode::Html, Value::Null) if self.style.null.is_empty() => out.extend(b"null"),
            (_, Value::Null) => out.extend_from_slice(&self.style.null),
            // The real command takes a value for a C string.
            _ => self.write_text(row.text(index).split(|&byte| byte == 0).next().unwrap_or_default(), out),
        }
    }

    /// Writes a row of fields, which `write` gives by index.
    fn write_record(&self, is_header: bool, out: &mut Vec<u8>, mut write: impl FnMut(usize, &mut Vec<u8>)) {
        let (opening, separator, closing): (&[u8], &[u8], &[u8]) = match self.style.mode {
            Mode::Html if is_header => (b"<TR>\n<TH>", b"\n<TH>", b"\n</TR>\n"),
            Mode::Html => (b"<TR>\n<TD>", b"\n<TD>", b"\n</TR>\n"),
            Mode::Insert => (b" VALUES(", b",", b");\n"),
            Mode::Json => (if self.rows == 0 { b"[{" } else { b",\n{" }, b",", b"}"),
            Mode::Line => (if self.rows == 0 { b"" } else { b"\n" }, b"\n", b"\n"),
            _ => (b"", &self.style.column_separator, &self.style.row_separator),
        };
        for index in 0..self.names.len() {
            out.extend_from_slice(if index == 0 { opening } else { separator });
            write(index, out);
        }
        out.extend_from_slice(closing);
    }

    pub fn add(&mut self, row: &mut Row, out: &mut Vec<u8>) {
        let style = self.style;
        if let Some(plan) = &mut self.plan {
            return plan.push([0, 1, 3].map(|index| row.text(index).to_str_lossy().into_owned()));
        }
        if self.rows == 0 {
            self.names = row.names();
        }
        match style.mode {
            mode if mode.is_grid() => self.grid.add(row, &style.null),
            Mode::Json => self.write_record(false, out, |index, out| {
                write_json_text(self.names[index].as_bytes(), false, out);
                out.push(b':');
                write_json(row, index, out);
            }),
            Mode::Line => {
                let widest = self.names.iter().map(|name| width_of(name)).max().unwrap_or(0);
                self.write_record(false, out, |index, out| {
                    let (name, mut field) = (&self.names[index], Vec::new());
                    _ = write!(out, "{}{name}: ", " ".repeat(widest - width_of(name)));
                    self.write_field(row, index, &mut field);
                    field.replace_into("\n", format!("\n{}", " ".repeat(widest + 2)), out);
                });
            }
            mode => {
                if mode == Mode::Insert {
                    let names = || self.names.iter().map(|name| sql_name(name)).collect::<Vec<_>>().join(",");
                    let names = if style.has_headers() { format!("({})", names()) } else { String::new() };
                    _ = write!(out, "INSERT INTO {}{names}", sql_name(&style.table));
                } else if self.rows == 0 && style.has_headers() {
                    self.write_record(true, out, |index, out| self.write_text(self.names[index].as_bytes(), out));
                }
                self.write_record(false, out, |index, out| self.write_field(row, index, out));
            }
        }
        self.rows += 1;
    }

    pub async fn finish(self, out: &Writer) -> Result {
        match (&self.plan, self.style.mode) {
            (Some(plan), _) if !plan.is_empty() => {
                out.push("QUERY PLAN\n");
                write_plan(plan, "0", "", out);
            }
            _ if self.rows == 0 => {}
            (_, Mode::Json) => out.push("]\n"),
            (_, mode) if mode.is_grid() => self.grid.print(&self.names, self.style, out).await?,
            _ => {}
        }
        out.drain().await
    }
}

fn write_plan(steps: &[[String; 3]], parent: &str, indent: &str, out: &Writer) {
    let mut children = steps.iter().enumerate().filter(|(_, step)| step[1] == parent).peekable();
    while let Some((index, [id, _, text])) = children.next() {
        let (branch, below) = if children.peek().is_some() { ("|--", "|  ") } else { ("`--", "   ") };
        out.push(format!("{indent}{branch}{text}\n"));
        write_plan(&steps[index + 1..], id, &format!("{indent}{below}"), out);
    }
}
