//! The built-in modules: this crate's, and the standard library's. Each is compiled once and evaluated on first use.

use std::cell::OnceCell;
use std::rc::Rc;

use rquickjs::{Context, Ctx, Function, Object, Result, Runtime};
use sandkeep_stdlib::Module;

use crate::quickjs::{self, Bytecode};
use crate::{errors, natives};

macro_rules! module {
    ($name:literal, $file:literal, $natives:path $(, $global:literal)*) => {
        Module {
            name: $name,
            source: include_str!(concat!("modules/", $file)),
            natives: $natives,
            globals: &[$($global),*],
            methods: &[],
        }
    };
}

/// The first is the one that loads the others.
static ENGINE: &[Module] = &[
    module!("internal/boot", "boot.js", boot_natives),
    module!("internal/language", "language.js", language_natives),
    module!("internal/scope", "scope.js", natives::restore),
    module!("internal/values", "values.js", natives::inspection),
    module!("internal/inspect", "inspect.js", natives::inspection),
    module!("internal/layout", "layout.js", natives::none),
    module!("internal/format", "format.js", natives::inspection),
    module!("internal/table", "table.js", natives::none),
    module!("internal/stdio", "stdio.js", natives::stdio),
    module!("internal/shell", "shell.js", natives::shell, "shell"),
    module!("internal/tools", "tools.js", natives::tools, "tools"),
    module!("internal/discovery", "discovery.js", natives::discovery, "listTools", "searchTools", "describeTool"),
    module!("internal/resolve", "resolve.js", natives::resolve),
    module!("internal/attach", "attach.js", natives::attachments),
    module!("internal/loader", "loader.js", natives::loader, "require", "module", "exports", "__filename", "__dirname"),
    module!("internal/console", "console.js", natives::stdio, "console"),
    module!("internal/process", "process.js", natives::process, "process", "performance"),
    module!("internal/state", "state.js", natives::none),
    module!("internal/restore", "restore.js", natives::restore),
    module!(
        "timers",
        "timers.js",
        natives::timers,
        "setTimeout",
        "setInterval",
        "setImmediate",
        "clearTimeout",
        "clearInterval",
        "clearImmediate"
    ),
];

/// The modules that are evaluated at build time. Untouched, they cost a sandbox nothing.
pub const PRELOADED: &[&str] = &[
    "internal/scope",
    "internal/values",
    "internal/inspect",
    "internal/format",
    "internal/console",
    "internal/tools",
    "internal/resolve",
    "internal/loader",
    "internal/process",
    "internal/state",
    "timers",
    "fs",
    "path",
];

thread_local! {
    static BYTECODE: Rc<[OnceCell<Bytecode>]> = all().map(|_| OnceCell::new()).collect();
}

fn all() -> impl Iterator<Item = &'static Module> {
    ENGINE.iter().chain(sandkeep_stdlib::MODULES)
}

/// The modules that scripts can load.
pub fn public_names() -> impl Iterator<Item = &'static str> {
    let aliases = ["console", "module", "perf_hooks", "process"];
    all().map(|module| module.name).filter(|name| !name.starts_with("internal/")).chain(aliases)
}

fn with_bytecode<T>(
    ctx: &Ctx,
    index: usize,
    module: &Module,
    action: impl FnOnce(&Bytecode) -> Result<T>,
) -> Result<T> {
    let compiled = BYTECODE.with(Rc::clone);
    if let Some(bytecode) = compiled[index].get() {
        return action(bytecode);
    }
    let code = format!("(function(module,exports,require,native){{{}\n}})", module.source);
    let bytecode = Bytecode::compile(ctx, &format!("node:{}", module.name), &code)?;
    action(compiled[index].get_or_init(|| bytecode))
}

/// Compiles every module, in a runtime that leaves nothing behind.
pub fn compile_all() {
    let context = Runtime::new().and_then(|runtime| Context::full(&runtime)).expect("QuickJS starts");
    context.with(|ctx| {
        for (index, module) in all().enumerate() {
            let compiled = with_bytecode(&ctx, index, module, |_| Ok(()));
            assert!(compiled.is_ok(), "{} does not compile: {:?}", module.name, ctx.catch());
        }
    });
}

/// A module's body and its natives.
fn open<'js>(ctx: Ctx<'js>, name: String) -> Result<Option<Object<'js>>> {
    let Some((index, module)) = all().enumerate().find(|(_, module)| module.name == name) else { return Ok(None) };
    let [opened, native] = [Object::new_proto(ctx.clone(), None)?, Object::new_proto(ctx.clone(), None)?];
    (module.natives)(&ctx, &native)?;
    opened.set("body", with_bytecode(&ctx, index, module, |bytecode| bytecode.evaluate(&ctx))?)?;
    opened.set("native", native)?;
    Ok(Some(opened))
}

fn boot_natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    let globals = all().flat_map(|module| module.globals.iter().map(|&name| vec![module.name, name]));
    let methods = all().flat_map(|module| module.methods.iter().map(|&(owner, name)| vec![module.name, owner, name]));
    native.set("globals", globals.collect::<Vec<_>>())?;
    native.set("methods", methods.collect::<Vec<_>>())?;
    native.set("open", Function::new(ctx.clone(), open)?)
}

fn language_natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    native.set("random", quickjs::functions::random(ctx)?)?;
    native.set("localeCompareOr", Function::new(ctx.clone(), quickjs::functions::locale_compare)?)?;
    native.set("parseJson", Function::new(ctx.clone(), crate::json::parse)?)?;
    native.set("writeJson", Function::new(ctx.clone(), crate::json::stringify)?)?;
    native.set("explainJson", Function::new(ctx.clone(), errors::explain_json)?)?;
    native.set("prepareStack", Function::new(ctx.clone(), errors::prepare_stack)?)
}

/// Gives a new context its globals, and returns the `require` of built-in modules.
pub fn install<'js>(ctx: &Ctx<'js>) -> Result<Function<'js>> {
    let boot = open(ctx.clone(), ENGINE[0].name.into())?.ok_or(rquickjs::Error::Unknown)?;
    let module = Object::new(ctx.clone())?;
    boot.get::<_, Function>("body")?.call::<_, ()>((module.clone(), false, false, boot.get::<_, Object>("native")?))?;
    module.get("exports")
}
