//! The `tool` command.

mod input;
mod numbers;
mod result;
mod schema;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::task::{Poll, Waker};

use bstr::{BString, ByteSlice};
use sandkeep_command::Reader;
use sandkeep_runtime::catalog::{self, Entry};
use sandkeep_runtime::protocol::{CallError, value};
use sandkeep_runtime::{Task, call_tool, spawn};

use self::input::Request;
use self::schema::Schema;
use crate::interpreter::{Flow, Interpreter, Result};

/// The text of `tool --help`.
pub const USAGE: &str = "\
Usage: tool NAME [--KEY VALUE | --KEY=VALUE]...   call a tool; repeat a flag for an array
       tool NAME --json '{…}'                     give the input as JSON; `--json -` reads standard input
       tool NAME --help                           describe a tool
       tool --list                                list the tools
       tool --search WORDS                        describe the tools that match
The result is printed as JSON, or bare if it is a string or bytes.
";

/// How many matches of a search are described.
const SEARCH_RESULTS: usize = 10;

/// A tool's entry in the catalog. It is fetched by a task of its own, so that it comes even if who asked is killed.
enum Lookup {
    Pending { waiters: Vec<Waker>, _task: Task<()> },
    Done(Option<Rc<Entry>>),
}

/// What a run knows about the tools.
pub struct Tools {
    names: Rc<[String]>,
    entries: RefCell<BTreeMap<String, Lookup>>,
}

impl Tools {
    pub fn new(names: Rc<[String]>) -> Rc<Self> {
        Rc::new(Self { names, entries: RefCell::default() })
    }

    /// The registered name that `name` spells, with either separator.
    pub fn registered(&self, name: &str) -> Option<&str> {
        let is_alike = |known: &&String| known.split(['.', '/']).eq(name.split(['.', '/']));
        self.names.iter().find(|known| *known == name).or_else(|| self.names.iter().find(is_alike)).map(String::as_str)
    }

    /// A tool's entry, if it is granted. The host is asked once.
    async fn entry(self: &Rc<Self>, name: &str) -> Option<Rc<Entry>> {
        std::future::poll_fn(|context| {
            let mut entries = self.entries.borrow_mut();
            let start = || Lookup::Pending { waiters: Vec::new(), _task: spawn(self.clone().fetch(name.into())) };
            match entries.entry(name.into()).or_insert_with(start) {
                Lookup::Done(entry) => Poll::Ready(entry.clone()),
                Lookup::Pending { waiters, .. } => {
                    waiters.push(context.waker().clone());
                    Poll::Pending
                }
            }
        })
        .await
    }

    async fn fetch(self: Rc<Self>, name: String) {
        let entry = catalog::fetch(Some(&name)).await.ok().and_then(|entries| entries.into_iter().next());
        let pending = self.entries.borrow_mut().insert(name, Lookup::Done(entry.map(Rc::new)));
        if let Some(Lookup::Pending { waiters, .. }) = pending {
            waiters.into_iter().for_each(Waker::wake);
        }
    }
}

fn misuse(shell: &mut Interpreter, message: impl std::fmt::Display) -> Flow {
    shell.write_error(format!("tool: INVALID_INPUT: {message}\n"));
    Flow::Failed(2)
}

fn failure(shell: &mut Interpreter, CallError { code, message, details }: CallError) -> Flow {
    let space = if details.is_empty() { "" } else { " " };
    shell.write_error(format!("tool: {code}: {message}{space}{details}\n"));
    Flow::Failed(1)
}

pub async fn run(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let words: Option<Vec<&str>> = argv[1..].iter().map(|word| word.to_str().ok()).collect();
    let words = words.ok_or_else(|| misuse(shell, "an argument is not UTF-8; pass binary data through base64"))?;
    match words.as_slice() {
        ["--help" | "-h"] => shell.print(USAGE),
        ["--list"] => list(shell).await?,
        ["--search", words @ ..] if !words.is_empty() => return search(shell, &words.join(" ")).await,
        [name, "--help" | "-h"] | ["--help", name] => describe(shell, name).await?,
        [name, arguments @ ..] if !name.starts_with('-') => call(shell, name, arguments).await?,
        [flag, ..] => return Err(misuse(shell, format_args!("unexpected {flag}\n{}", USAGE.trim_end()))),
        [] => return Err(misuse(shell, format_args!("a tool's name is required\n{}", USAGE.trim_end()))),
    }
    Ok(0)
}

async fn list(shell: &mut Interpreter) -> Result {
    for Entry { name, description, .. } in catalog::fetch(None).await.map_err(|error| failure(shell, error))? {
        match description.lines().next() {
            Some(summary) => shell.print_line(format!("{name}\t{summary}")),
            None => shell.print_line(name),
        }
    }
    Ok(())
}

async fn search(shell: &mut Interpreter, query: &str) -> Result<u8> {
    let entries = catalog::fetch(None).await.map_err(|error| failure(shell, error))?;
    let found = catalog::search(&entries, query);
    let (shown, others) = found.split_at(found.len().min(SEARCH_RESULTS));
    shown.iter().for_each(|entry| shell.print_line(entry.brief.as_ref().unwrap_or(&entry.declaration).trim_end()));
    if !others.is_empty() {
        shell.print_line(format!("// {} more match less well; add words, or see `tool --list`", others.len()));
    }
    if found.is_empty() {
        shell.write_error(format!("tool: nothing matches \"{query}\"; see `tool --list`\n"));
    }
    Ok(u8::from(found.is_empty()))
}

async fn describe(shell: &mut Interpreter, name: &str) -> Result {
    let tools = shell.run.tools.clone();
    let registered = tools.registered(name);
    let Some(entry) = tools.entry(registered.unwrap_or(name)).await else {
        let code = if registered.is_some() { "NOT_GRANTED" } else { "UNKNOWN_TOOL" };
        let message = format!("No granted tool is named {name}. See `tool --list`.");
        return Err(failure(shell, CallError::new(code, message)));
    };
    let usage = Schema::new(entry.input_schema.as_ref()).usage();
    shell.print_line(format!("Usage: tool {}{usage}\n{}", entry.name, entry.declaration.trim_end()));
    Ok(())
}

async fn call(shell: &mut Interpreter, name: &str, arguments: &[&str]) -> Result {
    let tools = shell.run.tools.clone();
    let name = tools.registered(name).unwrap_or(name);
    let entry = if Request::needs_schema(arguments) { tools.entry(name).await } else { None };
    let schema = Schema::new(entry.as_ref().and_then(|entry| entry.input_schema.as_ref()));
    let request = Request::parse(name, arguments, &schema).map_err(|message| misuse(shell, message))?;
    let mut piped = Vec::new();
    if request.reads_input() {
        piped = Reader::new(shell.descriptors.get(0))
            .read_to_end()
            .await
            .map_err(|_| misuse(shell, "cannot read standard input"))?;
    }
    let input = request.into_json(&schema, &piped).map_err(|message| misuse(shell, message))?;
    let result = call_tool(name.into(), numbers::with_big_integers(&value::from_json(&input)).into())
        .await
        .map_err(|error| failure(shell, error))?;
    result::print(shell, &result);
    Ok(())
}
