//! Turns a script as it was written into a function that QuickJS can compile.
//!
//! The stages are [`fence`], [`typescript`] and [`reshape`]. Plain JavaScript is parsed once and copied, not printed.
//! [`Script`] maps a position back through all of them.

mod fence;
mod input;
mod nesting;
mod reshape;
mod script;
mod shape;
mod sites;
mod survey;
mod tool_calls;
mod typescript;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hasher};

use oxc::allocator::Allocator;
use oxc::ast::ast::{Program, Statement};
use oxc::diagnostics::OxcDiagnostic;
use oxc::parser::{ParseOptions, Parser};
use oxc::span::{GetSpan, SourceType};

pub use input::may_read_synchronously;
pub use script::{Position, Script};
pub use sites::{Site, SiteKind};
pub use tool_calls::keyword_advice;

use script::Text;
use survey::Survey;

use crate::values::is_first_edition;

/// What a piece of source is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// A run's script: any shape, with a value, and with top-level names that last.
    Script,
    /// The declaration of a function or class that another guest build exported. It is the value, and is not called.
    Expression,
    /// A CommonJS or ES module.
    File,
    /// A JavaScript file of a package, in which `a < b > (c)` is never a call with a type.
    Package,
    /// A module whose last expression is its value, for `node -p`.
    Printed,
}

/// The names that a realm's scripts share.
#[derive(Default)]
pub struct Names {
    /// The globals that built-in modules rely on. A script that declares one gets a variable of its own.
    pub reserved: BTreeSet<String>,
    /// The top-level names that scripts have declared or assigned to.
    pub declared: BTreeSet<String>,
    /// The reserved names that earlier scripts have declared.
    pub shadowed: BTreeSet<String>,
    /// The functions and classes that close over top-level names alone, by [`fingerprint`].
    pub portable: BTreeMap<u64, Portable>,
}

/// What is known about a function that its source is enough to recreate.
#[derive(Clone, Copy)]
pub struct Portable {
    /// Whether it is a class whose instances have private members, which nothing can read from outside.
    pub has_private_members: bool,
}

/// Identifies a function by its source.
pub fn fingerprint(source: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(source);
    hasher.finish()
}

/// Source that is ready to compile.
pub struct Prepared {
    /// The code, and the way back from it.
    pub script: Script,
    /// Every name that the source refers to.
    pub mentions: BTreeSet<String>,
    /// Whether the value comes from the last expression, and not from `return`.
    pub has_implicit_value: bool,
    /// Whether it has `import` or `export` declarations.
    pub is_module: bool,
    /// Whether it makes a function, whose errors may need positions after this run.
    pub has_functions: bool,
}

/// Why source cannot be prepared.
pub struct SyntaxError {
    /// What is wrong.
    pub message: String,
    /// Where.
    pub position: Position,
}

/// A syntax error at an offset into the text of the stage that found it.
struct Fault(String, u32);

impl From<&OxcDiagnostic> for Fault {
    fn from(diagnostic: &OxcDiagnostic) -> Self {
        let label = diagnostic.labels.iter().find(|label| label.primary()).or(diagnostic.labels.first());
        let message = diagnostic.message.trim_end_matches('.');
        let message = diagnostic.help.as_ref().map_or_else(|| message.to_owned(), |help| format!("{message}. {help}"));
        Self(message, label.map_or(0, |label| label.offset()))
    }
}

/// Parses a module that may `return`, and in which a function statement may lack its name.
fn parse<'a>(allocator: &'a Allocator, text: &'a str, language: SourceType) -> Result<Program<'a>, Fault> {
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let parsed = Parser::new(allocator, text, language.with_module(true)).with_options(options).parse();
    let is_fatal = |error: &&OxcDiagnostic| parsed.panicked || !is_for_missing_name(error, &parsed.program);
    match parsed.diagnostics.iter().find(is_fatal) {
        Some(error) => Err(error.into()),
        None => Ok(parsed.program),
    }
}

/// Whether a diagnostic points at just the `(` that stands in place of a top-level function statement's name.
fn is_for_missing_name(diagnostic: &OxcDiagnostic, program: &Program) -> bool {
    let Some(label) = diagnostic.labels.first().filter(|label| label.len() == 1) else { return false };
    let index = program.body.partition_point(|statement| statement.span().end <= label.offset());
    matches!(program.body.get(index), Some(Statement::FunctionDeclaration(function))
        if function.id.is_none() && function.params.span.start == label.offset())
}

/// Prepares `source`, and adds what it declares to `names`. Stack traces will call it `name`.
pub fn prepare(name: &str, source: &str, mode: Mode, names: &mut Names) -> Result<Prepared, SyntaxError> {
    if mode != Mode::Script {
        return prepare_code(name, source.to_owned(), mode, names);
    }
    if let Some(code) = fence::around_everything(source) {
        return prepare_code(name, code, mode, names);
    }
    if let Some(language) = fence::other_language(source) {
        let message = format!("The fence says {language}, but the script is run as JavaScript");
        return Err(SyntaxError {
            message,
            position: Text::new(source.into()).position(source.len() as u32 - source.trim_start().len() as u32),
        });
    }
    prepare_code(name, source.to_owned(), mode, names).or_else(|error| {
        let repairs = [fence::among_prose(source), shape::parenthesize_last_object(source)];
        repairs.into_iter().flatten().find_map(|code| prepare_code(name, code, mode, names).ok()).ok_or(error)
    })
}

fn prepare_code(name: &str, source: String, mode: Mode, names: &mut Names) -> Result<Prepared, SyntaxError> {
    let mut script = Script::new(name, Text::new(source));
    let allocator = Allocator::default();
    let in_source = |Fault(message, offset)| SyntaxError { message, position: script.written.position(offset) };
    let written = script.written.as_str();
    nesting::check(written).map_err(in_source)?;

    let mut program = parse(&allocator, written, SourceType::mjs()).ok();
    if program.is_none() || (mode != Mode::Package && typescript::may_have_type_arguments(written)) {
        script.stripped = match typescript::strip(&allocator, written, program.is_some()) {
            Ok(stripped) => stripped,
            Err(_) if program.is_some() => None,
            Err(fault) => return Err(in_source(fault)),
        };
    }
    let in_javascript = |Fault(message, offset)| SyntaxError { message, position: script.position(offset) };
    let program = match (program.take(), &script.stripped) {
        (Some(program), None) => program,
        _ => parse(&allocator, script.javascript(), SourceType::mjs()).map_err(in_javascript)?,
    };
    let program = &*allocator.alloc(program);
    let survey = Survey::of(program).map_err(in_javascript)?;
    if mode != Mode::Package && !is_first_edition() {
        tool_calls::refuse_keywords(&survey).map_err(in_javascript)?;
    }
    let enums = script.stripped.as_ref().map_or(&[][..], |stripped| &stripped.enums);
    let reshaped = reshape::reshape(program, &survey, mode, enums, names).map_err(in_javascript)?;
    let mentions = survey.references.keys().map(|&name| name.to_owned()).collect();
    let (is_module, has_functions) = (survey.is_module, survey.has_functions);
    script.compiled = Text::new(reshaped.code);
    script.segments = reshaped.segments;
    Ok(Prepared { script, mentions, has_implicit_value: reshaped.has_implicit_value, is_module, has_functions })
}
