//! Finding and compiling a script's own files.

use std::rc::Rc;

use bstr::ByteSlice;
use rquickjs::{Ctx, Exception, Object, Result, Value};
use sandkeep_runtime::fs::{self, FileKind};

use super::inspection::promise_state;
use super::{define, define_tools, run_state};
use crate::realm::Realm;
use crate::source::{self, Mode, Prepared};
use crate::{errors, modules, script, values};

const ENDINGS: [&str; 8] = ["", ".js", ".json", ".ts", ".mjs", ".cjs", ".mts", ".cts"];

/// The file at an absolute path, which may lack its ending.
pub fn find_file(path: &str) -> Option<String> {
    // TypeScript files import each other by the names that they would have once compiled.
    let uncompiled = path.strip_suffix(".js").map(|stem| format!("{stem}.ts"));
    let mut candidates = ENDINGS.iter().map(|ending| format!("{path}{ending}")).chain(uncompiled);
    let found = candidates.find(|path| kind_of(path) == Some("file"))?;
    fs::real_path(&found).ok()
}

fn kind_of(path: &str) -> Option<&'static str> {
    match fs::stat(path).ok()?.kind {
        FileKind::File => Some("file"),
        FileKind::Directory => Some("directory"),
        _ => None,
    }
}

/// A text that changes when a file does.
fn version_of(path: String) -> Option<String> {
    fs::stat(&path).ok().map(|metadata| format!("{} {} {}", metadata.inode, metadata.size, metadata.modified_ms))
}

fn read(ctx: Ctx, path: String) -> Result<String> {
    let bytes = fs::read(&path).map_err(|errno| Exception::throw_message(&ctx, &format!("{path}: {errno}")))?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_str_lossy().into_owned())
}

fn prepare(ctx: &Ctx, name: &str, source: &str, mode: Mode) -> Result<Prepared> {
    let prepared = source::prepare(name, source, mode, &mut Realm::current().names.borrow_mut());
    let prepared = prepared.map_err(|error| errors::throw_syntax_error(ctx, error, name, source))?;
    // A package tests for globals such as `define` and `fetch`, and must not find a tool.
    if mode != Mode::Package {
        define_tools(ctx, &prepared.mentions)?;
    }
    Ok(prepared)
}

/// `{ wrapper, isModule }`.
fn compile<'js>(ctx: Ctx<'js>, name: String, source: String, prints: bool) -> Result<Object<'js>> {
    let mode = match () {
        () if prints => Mode::Printed,
        () if name.contains("/node_modules/") && name.ends_with("js") => Mode::Package,
        () => Mode::File,
    };
    let prepared = prepare(&ctx, &name, &source, mode)?;
    let compiled = Object::new_proto(ctx.clone(), None)?;
    compiled.set("wrapper", Realm::current().evaluate(&ctx, Rc::new(prepared.script))?)?;
    compiled.set("isModule", prepared.is_module)?;
    Ok(compiled)
}

/// The promise for an `import()`.
pub fn import_dynamically<'js>(ctx: &Ctx<'js>, specifier: &str, referrer: &str) -> Result<Value<'js>> {
    Realm::current().call(ctx, ("internal/loader", "importDynamically"), (specifier, referrer))
}

/// For `resolve.js`.
pub fn resolve<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    native.set("builtins", modules::public_names().collect::<Vec<_>>())?;
    define!(ctx, native,
        "run" => run_state,
        "findFile" => |path: String| find_file(&path),
        // A stored run of the first edition asked its mounts nothing about packages, so its replay must not.
        "kindOf" => |path: String| if values::is_first_edition() { None } else { kind_of(&path) },
        "read" => read,
    )
}

/// For `loader.js`.
pub fn loader<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    native.set("scriptFile", super::SCRIPT_FILE)?;
    define!(ctx, native,
        "run" => run_state,
        "versionOf" => version_of,
        "read" => read,
        "compile" => compile,
        "promiseState" => promise_state,
    )
}

fn evaluate_expression<'js>(ctx: Ctx<'js>, name: String, source: String) -> Result<Value<'js>> {
    let prepared = prepare(&ctx, &name, &source, Mode::Expression)?;
    script::instantiate(&ctx, Rc::new(prepared.script))?.call(())
}

/// Notes a top-level name, and says whether it is reserved. If it is, scripts will look for it among the shadows from now on.
fn shadow(name: String) -> bool {
    let realm = Realm::current();
    let mut names = realm.names.borrow_mut();
    names.declared.insert(name.clone());
    names.reserved.contains(&name) && {
        names.shadowed.insert(name);
        true
    }
}

/// For `scope.js` and `restore.js`.
pub fn restore<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    define!(ctx, native, "evaluate" => evaluate_expression, "shadow" => shadow, "fromBase64" => values::from_base64)
}
