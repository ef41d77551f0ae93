//! One invocation: its connection and settings, and how it runs SQL and reports failures.

use std::cell::RefCell;
use std::ffi::{CStr, CString};
use std::rc::Rc;

use bstr::ByteSlice;
use sandkeep_command::{Context, Error, Reader, Result, Writer, bail, time};
use sandkeep_pattern::{Flavor, Regex};
use sandkeep_runtime::{is_stopping, sleep, tick};
use sandkeep_sqlite::{Call, Connection, Function, Options, Statement, Value, is_complete, with_functions};

use crate::modes::{Printer, Style};

/// How deeply `.read` may nest.
const MAX_READ_DEPTH: usize = 25;
/// How long to wait between two tries of a locked database.
const RETRY_MS: u64 = 10;
/// How much of a statement a message shows before and from the place of its error.
const CONTEXT_BYTES: (usize, usize) = (50, 78);

/// How a command has ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Done,
    Failed,
    Quit,
}

/// Where a command was written.
#[derive(Clone, Copy)]
pub enum Place {
    Option,
    /// Counted from 1.
    Argument(usize),
    Line(usize),
}

impl std::fmt::Display for Place {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::Option => write!(formatter, "in -cmd"),
            Self::Line(line) => write!(formatter, "near line {line}"),
            Self::Argument(number) => {
                let ending = ["st", "nd", "rd"].get((number + 9) % 10).filter(|_| number / 10 % 10 != 1);
                write!(formatter, "in {number}{} command line argument", ending.unwrap_or(&"th"))
            }
        }
    }
}

/// Gives SQLite's failures as a command's.
pub trait OrMessage<T> {
    fn or_message(self) -> Result<T>;
}

impl<T> OrMessage<T> for sandkeep_sqlite::Result<T> {
    fn or_message(self) -> Result<T> {
        self.map_err(|error| if is_stopping() { Error::Stopped } else { Error::Message(error.message) })
    }
}

pub struct Session<'a> {
    pub cx: &'a Context,
    /// The database's file, which is opened when it is first needed.
    pub name: String,
    pub connection: Option<Rc<Connection>>,
    pub is_read_only: bool,
    pub out: Writer,
    /// Whether `out` goes back to standard output after the next command.
    pub is_redirected_once: bool,
    pub style: Style,
    pub bails: bool,
    pub echoes: bool,
    pub shows_changes: bool,
    pub timeout_ms: u64,
    read_depth: usize,
    last_pattern: RefCell<Option<(Vec<u8>, Regex)>>,
}

/// The statement around an error, and a line that points at it.
fn point_at(sql: &[u8], offset: usize) -> String {
    let start = offset.saturating_sub(CONTEXT_BYTES.0);
    let shown = &sql[start.min(sql.len())..sql.len().min(start + CONTEXT_BYTES.1)];
    let shown = shown.to_str_lossy().replace(char::is_whitespace, " ");
    match offset - start {
        column @ ..25 => format!("\n  {shown}\n  {:column$}^--- error here", ""),
        column => format!("\n  {shown}\n  {:1$}error here ---^", "", column - 14),
    }
}

/// Whether text has only space and whole comments.
fn is_blank(mut sql: &[u8]) -> bool {
    loop {
        sql = match sql.trim_ascii_start() {
            [] => return true,
            [b'-', b'-', rest @ ..] => rest.split_once_str("\n").map_or(&[][..], |(_, after)| after),
            [b'/', b'*', rest @ ..] if let Some((_, after)) = rest.split_once_str("*/") => after,
            _ => return false,
        };
    }
}

impl<'a> Session<'a> {
    pub fn new(cx: &'a Context) -> Self {
        Self {
            cx,
            name: ":memory:".to_owned(),
            connection: None,
            is_read_only: false,
            out: cx.out.clone(),
            is_redirected_once: false,
            style: Style::default(),
            bails: false,
            echoes: false,
            shows_changes: false,
            timeout_ms: 0,
            read_depth: 0,
            last_pattern: RefCell::default(),
        }
    }

    pub fn open(&self, name: &str, is_read_only: bool) -> Result<Connection> {
        let zone = time::local_zone(self.cx.process.variable("TZ").as_deref());
        let connection =
            Connection::open(name, &self.cx.process.cwd, zone, Options { is_read_only, ..Options::default() });
        connection.map_err(|error| format!("unable to open database \"{name}\": {}", error.message).into())
    }

    pub fn database(&mut self) -> Result<Rc<Connection>> {
        if let Some(connection) = &self.connection {
            return Ok(connection.clone());
        }
        let connection = self.open(&self.name, self.is_read_only)?;
        let regexp = Function { arity: Some(2), is_deterministic: true, ..Function::default() };
        connection.declare("regexp", regexp).or_message()?;
        Ok(self.connection.insert(Rc::new(connection)).clone())
    }

    /// `text REGEXP pattern`, the one function that the command adds.
    fn answer(&self, call: Call) -> std::result::Result<Value<'static>, String> {
        let text_of = |value: &Value| match value {
            Value::Null => None,
            Value::Integer(number) => Some(number.to_string().into_bytes()),
            Value::Real(number) => Some(format!("{number:?}").into_bytes()),
            Value::Text(bytes) | Value::Blob(bytes) => Some(bytes.to_vec()),
        };
        let (Some(pattern), Some(text)) = (text_of(&call.arguments[0]), text_of(&call.arguments[1])) else {
            return Ok(Value::Null);
        };
        let regex = match self.last_pattern.take() {
            Some((last, regex)) if last == pattern => regex,
            _ => Regex::new(&pattern, Flavor::Perl).map_err(|error| error.0.to_owned())?,
        };
        let is_match = regex.is_match(&text);
        self.last_pattern.replace(Some((pattern, regex)));
        // A search that was stopped finds nothing, which must not pass for an answer.
        if is_stopping() { Err("interrupted".to_owned()) } else { Ok(Value::Integer(is_match.into())) }
    }

    /// Waits a moment if `error` is a lock that `.timeout` allows waiting for, and says whether it has.
    pub async fn waits_out(&self, error: &sandkeep_sqlite::Error, waited_ms: &mut u64) -> bool {
        let waits = error.is_busy() && *waited_ms < self.timeout_ms;
        if waits {
            *waited_ms += RETRY_MS;
            sleep(RETRY_MS).await;
        }
        waits
    }

    /// Runs a statement and prints its rows. Its own failure is the inner error.
    async fn print_rows(&self, statement: &mut Statement) -> Result<sandkeep_sqlite::Result> {
        let mut printer = Printer::new(&self.style, statement.is_query_plan());
        let (mut waited_ms, mut has_rows) = (0, false);
        let ending = loop {
            let step = || Ok(statement.step()?.map(|mut row| printer.add(&mut row, &mut self.out.buffer())));
            let stepped: sandkeep_sqlite::Result<_> = with_functions(&|call| self.answer(call), step);
            match stepped {
                Ok(Some(())) => has_rows = true,
                Err(error) if !has_rows && self.waits_out(&error, &mut waited_ms).await => {}
                ending => break ending.map(drop),
            }
            self.out.drain().await?;
            tick().await;
        };
        printer.finish(&self.out).await?;
        Ok(ending)
    }

    /// Runs statements until one fails, and gives its message.
    async fn run_sql(&mut self, mut sql: &CStr, place: Place) -> Result<Option<String>> {
        let (database, mut waited_ms) = (self.database()?, 0);
        loop {
            tick().await;
            sql = &sql[sql.to_bytes().iter().take_while(|byte| byte.is_ascii_whitespace()).count()..];
            let (statement, rest) = match database.prepare_first(sql) {
                Ok(prepared) => prepared,
                Err(error) if self.waits_out(&error, &mut waited_ms).await => continue,
                Err(error) => {
                    let pointer = error.offset.map(|offset| point_at(sql.to_bytes().trim_ascii_end(), offset));
                    return Ok(Some(format!("Parse error {place}: {}{}", error.message, pointer.unwrap_or_default())));
                }
            };
            if let Some(mut statement) = statement
                && let Err(error) = self.print_rows(&mut statement).await?
            {
                return Ok(Some(format!("Error {place}: {}", error.message)));
            }
            if rest.is_empty() {
                break;
            }
            sql = rest;
        }
        if self.shows_changes {
            let [last, total, _] = database.changes().or_message()?;
            self.out.write(format!("changes: {last}   total_changes: {total}\n")).await?;
        }
        Ok(None)
    }

    /// Prints on standard error, after what has been printed so far.
    pub async fn complain(&self, message: &str) {
        _ = self.out.flush().await;
        self.cx.write_error(format!("{message}\n")).await;
    }

    /// Runs SQL or a dot command, and reports its failure.
    pub async fn run_command(&mut self, command: &[u8], place: Place) -> Result<Flow> {
        if self.echoes {
            self.out.write([command.trim_ascii_end(), b"\n"].concat()).await?;
        }
        let was_redirected_once = std::mem::take(&mut self.is_redirected_once);
        let ran = match CString::new(command) {
            Err(_) => Err("the input has a NUL byte, so it is not SQL".into()),
            Ok(_) if command.starts_with(b".") => self.run_dot_command(&command[1..]).await.map(|flow| (flow, None)),
            Ok(sql) => self.run_sql(&sql, place).await.map(|failure| (Flow::Done, failure)),
        };
        if was_redirected_once && !self.is_redirected_once {
            // The mode is often set between `.once` and its query.
            self.is_redirected_once = [".mode", ".head", ".sep"].iter().any(|name| command.starts_with_str(name));
            if !self.is_redirected_once {
                std::mem::replace(&mut self.out, self.cx.out.clone()).flush().await?;
            }
        }
        let flow = match ran {
            _ if is_stopping() => return Err(Error::Stopped),
            Ok((flow, None)) => flow,
            Ok((_, Some(failure))) => {
                self.complain(&failure).await;
                Flow::Failed
            }
            Err(Error::Message(message)) => {
                self.complain(&format!("Error: {message}")).await;
                Flow::Failed
            }
            Err(error) => return Err(error),
        };
        if flow == Flow::Failed {
            self.cx.set_status(1);
        }
        Ok(if flow == Flow::Failed && self.bails { Flow::Quit } else { flow })
    }

    /// Runs the commands that `input` holds.
    pub async fn read(&mut self, mut input: Reader) -> Result<Flow> {
        let (mut command, mut number, mut first_line) = (Vec::new(), 0, 0);
        while let Some(line) = input.line(b'\n').await? {
            number += 1;
            let line = line.strip_prefix("\u{feff}".as_bytes()).filter(|_| number == 1).unwrap_or(line);
            if command.is_empty() {
                first_line = number;
            }
            if command.is_empty() && (line.starts_with(b"#") || is_blank(line)) {
                continue;
            }
            let is_dot_command = command.is_empty() && line.trim_ascii_start().starts_with(b".");
            let ending = line.trim_ascii_end();
            let has_comment = ending.ends_with(b"*/") || ending.contains_str("--");
            let may_end = ending.ends_with(b";") || (has_comment && ending.contains(&b';'));
            let ends_comment = ending.ends_with(b"*/");
            command.extend_from_slice(if is_dot_command { line.trim_ascii() } else { line });
            if ends_comment && is_blank(&command) {
                command.clear();
            } else if is_dot_command || (may_end && is_complete(&command)) {
                if self.run_command(&command, Place::Line(first_line)).await? == Flow::Quit {
                    return Ok(Flow::Quit);
                }
                command.clear();
            }
            tick().await;
        }
        if command.is_empty() { Ok(Flow::Done) } else { self.run_command(&command, Place::Line(first_line)).await }
    }

    /// Opens a file that a command names.
    pub fn open_input(&self, path: &[u8]) -> Result<Reader> {
        if path.starts_with(b"|") {
            bail!("a command cannot be named as a file here: pipe it in, and name /dev/stdin");
        }
        Ok(self.cx.open(path).map_err(|errno| format!("cannot open \"{}\": {errno}", path.as_bstr()))?)
    }

    pub async fn read_file(&mut self, path: &[u8]) -> Result<Flow> {
        if self.read_depth == MAX_READ_DEPTH {
            bail!("input nesting limit ({MAX_READ_DEPTH}) reached");
        }
        let input = self.open_input(path)?;
        self.read_depth += 1;
        let flow = Box::pin(self.read(input)).await;
        self.read_depth -= 1;
        flow
    }
}
