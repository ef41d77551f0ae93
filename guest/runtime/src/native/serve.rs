//! Runs one conformance case for `scripts/cases.mjs`: JSON in on standard input, JSON out on standard output.

use std::collections::BTreeMap;
use std::mem::take;

use futures_lite::future::BoxedLocal;
use sandkeep_protocol::{CallError, Language, Outcome, RequestKind, Script, ScriptError, Setup};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{run, with_host};

#[derive(Deserialize)]
struct Case {
    language: Language,
    cwd: String,
    files: BTreeMap<String, String>,
    tools: BTreeMap<String, Vec<Row>>,
    scripts: Vec<String>,
}

#[derive(Deserialize)]
struct Row {
    input: Value,
    output: Option<Value>,
    error: Option<String>,
    #[serde(skip)]
    used: bool,
}

/// Takes the first unused row for this input, or else the last one again.
fn call(tools: &mut BTreeMap<String, Vec<Row>>, tool: &str, input: &str) -> Result<String, CallError> {
    let rows =
        tools.get_mut(tool).ok_or_else(|| CallError::new("UNKNOWN_TOOL", format!("There is no tool named {tool}.")))?;
    let input = serde_json::from_str(input).unwrap_or_else(|_| json!({}));
    let row = (rows.iter_mut().filter(|row| row.input == input))
        .reduce(|earlier, later| if earlier.used { later } else { earlier })
        .ok_or_else(|| CallError::new("TOOL_FAILED", format!("no row for {input}")))?;
    row.used = true;
    match &row.error {
        Some(message) => Err(CallError::new("TOOL_FAILED", message.clone())),
        None => Ok(row.output.clone().unwrap_or_default().to_string()),
    }
}

/// Runs the case's scripts in turn, with the interpreter that `prepare` gives.
pub fn serve<F: FnMut(Script) -> BoxedLocal<Outcome>>(prepare: impl FnOnce(&Setup) -> F + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(256 << 20).spawn(|| serve_here(prepare));
    thread.expect("a thread starts").join().expect("the interpreter does not panic");
}

fn serve_here<F: FnMut(Script) -> BoxedLocal<Outcome>>(prepare: impl FnOnce(&Setup) -> F) {
    let Case { language, cwd, files, mut tools, scripts } = serde_json::from_reader(std::io::stdin()).expect("a case");
    let setup = Setup { tools: tools.keys().cloned().collect(), cwd, ..Setup::default() };
    with_host(|host| {
        host.make_dirs(&setup.cwd);
        files.iter().for_each(|(path, content)| host.put(path, content));
        host.respond = Box::new(move |request| match request {
            RequestKind::Call { tool, input } => call(&mut tools, tool, input.json()).map(Into::into),
            RequestKind::Catalog(only) => {
                let names = tools.keys().filter(|name| only.as_ref().is_none_or(|only| only == *name));
                Ok(names
                    .map(|name| json!({ "name": name, "description": "", "declaration": name }))
                    .collect::<Value>()
                    .to_string()
                    .into())
            }
        });
    });
    let mut interpret = prepare(&setup);
    let results = scripts.into_iter().map(|source| {
        let outcome = run(interpret(Script { language, source, cwd: None })).unwrap_or_else(|interruption| {
            let error = ScriptError { code: format!("{interruption:?}"), ..ScriptError::default() };
            Outcome { exit_code: 1, error: Some(error), ..Outcome::default() }
        });
        let text = |bytes: &mut Vec<u8>| String::from_utf8_lossy(&take(bytes)).into_owned();
        let shown = outcome.value.as_string().unwrap_or_else(|| outcome.value.to_json().into_owned());
        with_host(|host| {
            json!({
                "stdout": text(&mut host.stdout),
                "stderr": text(&mut host.stderr),
                "output": text(&mut host.printed) + &shown,
                "exitCode": outcome.exit_code,
                "error": outcome.error,
            })
        })
    });
    println!("{}", results.collect::<Value>());
    // An interpreter's thread-local state is not made to be torn down.
    std::process::exit(0);
}
