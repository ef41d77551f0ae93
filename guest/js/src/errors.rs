//! Errors that a model can fix in one try: where in the script as written, and what is missing.

mod json;
mod messages;
mod mistakes;
mod stack;

use rquickjs::{Ctx, Error, Exception, Object, Value};
use sandkeep_runtime::protocol::ScriptError;

pub use json::explain_json;
pub use mistakes::add_advice;
pub use stack::{capture_frames, format_stack, prepare_stack};

use crate::realm::Realm;
use crate::run::Kept;
use crate::source::{Position, SyntaxError};

/// The longest line of code that a message quotes whole.
const QUOTED_CHARACTERS: usize = 160;

/// The JavaScript value behind a failure.
pub fn thrown<'js>(ctx: &Ctx<'js>, error: Error) -> Value<'js> {
    if !error.is_exception() {
        Exception::throw_type(ctx, &error.to_string());
    }
    let value = ctx.catch();
    if value.type_of() == rquickjs::Type::Uninitialized { Value::new_undefined(ctx.clone()) } else { value }
}

/// A script's own syntax error.
pub fn from_syntax_error(SyntaxError { message, position }: SyntaxError) -> ScriptError {
    let message = format!("SyntaxError: {message}");
    ScriptError { code: "SYNTAX_ERROR".into(), message, line: Some(position.line), column: Some(position.column) }
}

fn excerpt(line: &str) -> String {
    let line = line.trim();
    line.char_indices().nth(QUOTED_CHARACTERS).map_or_else(|| line.into(), |(end, _)| format!("{}…", &line[..end]))
}

/// Throws the syntax error of a file.
pub fn throw_syntax_error(
    ctx: &Ctx,
    SyntaxError { message, position }: SyntaxError,
    name: &str,
    source: &str,
) -> Error {
    let line = excerpt(source.lines().nth(position.line as usize - 1).unwrap_or_default());
    let message = format!("{message}\n    at {name}:{}:{}: {line}", position.line, position.column);
    let error = Realm::current().call(ctx, ("internal/loader", "syntaxError"), (message,));
    error.map_or_else(|error| error, |error| ctx.throw(error))
}

/// A line of a stack trace.
struct Place {
    function: String,
    script: String,
    position: Position,
}

impl Place {
    fn parse(line: &str) -> Option<Self> {
        let line = line.strip_prefix("    at ")?;
        let (function, place) = line.strip_suffix(')').and_then(|line| line.split_once(" (")).unwrap_or(("", line));
        let mut parts = place.rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Self { function: function.into(), script: parts.next()?.into(), position: Position { line, column } })
    }

    /// A line for a message, which quotes the code if that is still known.
    fn describe(&self) -> String {
        let Self { function, script, position: Position { line, column } } = self;
        let code = Realm::current().script(script).map(|script| format!(": {}", excerpt(script.line(*line))));
        let function = if function.is_empty() { String::new() } else { format!("in {function} ") };
        let script = if script.starts_with("script-") { "an earlier script" } else { script };
        format!("\n    {function}at line {line}, column {column} of {script}{}", code.unwrap_or_default())
    }
}

/// An uncaught value's code and message, and the places that it came from, the innermost first.
fn examine(ctx: &Ctx, thrown: Kept) -> rquickjs::Result<(String, String, Vec<Place>)> {
    let realm = Realm::current();
    let value = thrown.restore(ctx)?;
    let run = realm.run.borrow().clone();
    let noted = run.and_then(|run| run.thrown.take());
    let report: Object = realm.call(ctx, ("internal/values", "describeUncaught"), (value.clone(),))?;
    let mut places: Vec<_> = report.get::<_, String>("stack")?.lines().filter_map(Place::parse).collect();
    if let Some((noted, script, position)) = noted
        && places.is_empty()
        && noted.restore(ctx)?.same_value(&value)
    {
        places.push(Place { function: String::new(), script, position });
    }
    Ok((report.get("code")?, report.get("message")?, places))
}

fn examine_anything(ctx: &Ctx, value: Kept) -> (String, String, Vec<Place>) {
    examine(ctx, value).unwrap_or_else(|error| {
        thrown(ctx, error);
        ("SCRIPT_ERROR".into(), "The script threw a value that cannot be described".into(), Vec::new())
    })
}

/// Where the script mentions a function, for an error that has come out of it after an `await`.
fn mention(script: &str, function: &str) -> Option<Position> {
    let script = Realm::current().script(script)?;
    let site = script.sites().iter().find(|site| site.subject.source_text(script.javascript()) == function)?;
    Some(script.position(site.offset))
}

/// The error of a run whose script has this name. Its position is in that script, wherever it was thrown.
pub fn report(ctx: &Ctx, thrown: Kept, name: &str) -> ScriptError {
    let (code, mut message, places) = examine_anything(ctx, thrown);
    if let Some(elsewhere) = places.first().filter(|place| place.script != name) {
        message += &elsewhere.describe();
    }
    let position = (places.iter().find(|place| place.script == name).map(|place| place.position))
        .or_else(|| places.iter().rev().find_map(|place| mention(name, &place.function)));
    ScriptError { code, message, line: position.map(|it| it.line), column: position.map(|it| it.column) }
}

/// What the `node` command prints for an uncaught value.
pub fn report_as_text(ctx: &Ctx, thrown: Kept) -> String {
    let (code, message, places) = examine_anything(ctx, thrown);
    let code = if code == "SCRIPT_ERROR" { String::new() } else { format!("{code}: ") };
    format!("{code}{message}{}\n", places.iter().take(3).map(Place::describe).collect::<String>())
}
