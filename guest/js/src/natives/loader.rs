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

const ENDINGS: [&str; 10] = ["", ".js", ".json", ".ts", ".mjs", ".cjs", ".mts", ".cts", "/index.js", "/index.ts"];

/// The file that an absolute specifier stands for.
pub fn find_file(path: &str) -> Option<String> {
    // TypeScript files import each other by the names that they would have once compiled.
    let uncompiled = path.strip_suffix(".js").map(|stem| format!("{stem}.ts"));
    let mut candidates = ENDINGS.iter().map(|ending| format!("{path}{ending}")).chain(uncompiled);
    let found = candidates.find(|path| fs::stat(path).is_ok_and(|metadata| metadata.kind == FileKind::File))?;
    fs::real_path(&found).ok()
}

fn read(ctx: Ctx, path: String) -> Result<String> {
    let bytes = fs::read(&path).map_err(|errno| Exception::throw_message(&ctx, &format!("{path}: {errno}")))?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_str_lossy().into_owned())
}

fn prepare(ctx: &Ctx, name: &str, source: &str, mode: Mode) -> Result<Prepared> {
    let prepared = source::prepare(name, source, mode, &mut Realm::current().names.borrow_mut());
    let prepared = prepared.map_err(|error| errors::throw_syntax_error(ctx, error, name, source))?;
    define_tools(ctx, &prepared.mentions)?;
    Ok(prepared)
}

/// `{ wrapper, isModule }`.
fn compile<'js>(ctx: Ctx<'js>, name: String, source: String, prints: bool) -> Result<Object<'js>> {
    let prepared = prepare(&ctx, &name, &source, if prints { Mode::Printed } else { Mode::File })?;
    let compiled = Object::new_proto(ctx.clone(), None)?;
    compiled.set("wrapper", Realm::current().evaluate(&ctx, Rc::new(prepared.script))?)?;
    compiled.set("isModule", prepared.is_module)?;
    Ok(compiled)
}

/// The promise for an `import()`.
pub fn import_dynamically<'js>(ctx: &Ctx<'js>, specifier: &str, referrer: &str) -> Result<Value<'js>> {
    Realm::current().call(ctx, ("internal/loader", "importDynamically"), (specifier, referrer))
}

/// For `loader.js`.
pub fn loader<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    native.set("builtins", modules::public_names().collect::<Vec<_>>())?;
    native.set("scriptFile", super::SCRIPT_FILE)?;
    define!(ctx, native,
        "run" => run_state,
        "findFile" => |path: String| find_file(&path),
        "read" => read,
        "compile" => compile,
        "promiseState" => promise_state,
    )
}

fn evaluate_expression<'js>(ctx: Ctx<'js>, name: String, source: String) -> Result<Value<'js>> {
    let prepared = prepare(&ctx, &name, &source, Mode::Expression)?;
    script::instantiate(&ctx, Rc::new(prepared.script))?.call(())
}

/// Whether a name is reserved. If it is, scripts will look for it among the shadows from now on.
fn shadow(name: String) -> bool {
    let realm = Realm::current();
    let mut names = realm.names.borrow_mut();
    names.reserved.contains(&name) && {
        names.shadowed.insert(name);
        true
    }
}

/// For `scope.js` and `restore.js`.
pub fn restore<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    define!(ctx, native, "evaluate" => evaluate_expression, "shadow" => shadow, "fromBase64" => values::from_base64)
}
