//! From the text of a filter to a program for jaq's interpreter.
//!
//! jaq's own parser takes a slightly different language from jq's, so the text is parsed here, straight into jaq's
//! terms. Where the two give a construct different meanings, the term that is built is one with jq's meaning.

mod calls;
mod constants;
mod formulas;
mod lexer;
mod library;
mod lowering;
mod modules;
mod node;
mod parser;
mod patterns;
mod terms;

use jaq_core::load::parse::Def;
use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Filter};

pub use constants::constant;
pub use library::Library;
pub use modules::ModuleFinder;
pub use node::Outputs;

use crate::formula::Formula;
use crate::machine::Jq;
use crate::value::Object;
use constants::Constants;
use formulas::Formulas;
use parser::Parser;

/// Whose filters are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Jq,
    /// jq's, with keys such as `.runs-on` and `.+@id`, `env(NAME)`, and a few more builtins.
    Yq,
}

/// A compiled filter.
pub struct Program {
    /// What jaq runs.
    pub filter: Filter<Jq>,
    /// The parts that run without jaq.
    pub formulas: Vec<Formula>,
    /// Whether the filter can read inputs by itself.
    pub reads_inputs: bool,
    /// Whether it calls `yq`'s `explode`.
    pub expands_aliases: bool,
    _constants: Constants,
}

impl Program {
    /// Compiles a filter that can use `variables`. Only the builtins that it needs are compiled with it.
    pub fn compile(
        source: &str,
        variables: &Object,
        finder: &ModuleFinder,
        language: Language,
    ) -> Result<Self, String> {
        let library = Library::get();
        let arena = Arena::new();
        let mut parser = Parser::new(source, &arena, library);
        parser.variables = Some(variables);
        parser.finder = Some(finder);
        parser.language = language;
        parser.token = parser.token_at(0);
        let main = Def { name: "_main", args: Vec::new(), body: parser.program()? };
        let Parser { mut imported, builder, .. } = parser;
        imported.push(main);
        let mut formulas = Formulas { arena: &arena, library, found: Vec::new() };
        imported.iter_mut().for_each(|definition| formulas.extract(&mut definition.body));

        let needs = library.needs(&imported);
        let reads_inputs = needs.natives.iter().any(|native| matches!(native.0, "input" | "inputs"));
        let expands_aliases = needs.definitions.iter().any(|definition| definition.name == "_yq_explode");
        // A prelude is the only way to hand jaq terms, so the filter is its last definition.
        let loader = Loader::new(needs.definitions.into_iter().chain(imported));
        let modules = loader.load(&arena, File { code: "_main", path: () }).map_err(|errors| format!("{errors:?}"))?;
        let compiler = Compiler::default().with_funs(needs.natives);
        let filter = compiler.compile(modules).map_err(|errors| format!("{errors:?}"))?;
        Ok(Self { filter, formulas: formulas.found, reads_inputs, expands_aliases, _constants: builder.constants })
    }
}
