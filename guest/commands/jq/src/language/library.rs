//! The builtins that are written in jq.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use jaq_core::load::Arena;
use jaq_core::load::parse::{BinaryOp, Def, Pattern};
use jaq_core::native::Fun;

use super::calls::Function;
use super::lexer::Kind;
use super::node::Term;
use super::parser::Parser;
use crate::builtins;
use crate::machine::Jq;

/// A name and a number of arguments.
type Signature<'s> = (&'s str, usize);

/// The parsed definitions, each after those that it uses.
pub struct Library(Vec<(Function<'static>, Def<&'static str>)>);

/// The builtins that a program uses.
pub struct Needs<'s> {
    pub definitions: Vec<Def<&'s str>>,
    pub natives: Vec<Fun<Jq>>,
}

thread_local! {
    static LIBRARY: OnceCell<&'static Library> = const { OnceCell::new() };
}

impl Library {
    /// The library, which is parsed on first use.
    pub fn get() -> &'static Self {
        LIBRARY.with(|library| *library.get_or_init(|| Box::leak(Box::new(Self::parse()))))
    }

    fn parse() -> Self {
        let source = include_str!("../builtins/library.jq");
        let arena = Box::leak(Box::new(Arena::new()));
        let mut parser = Parser::new(source, arena, Box::leak(Box::new(Self(Vec::new()))));
        let mut entries = Vec::new();
        while parser.token.kind != Kind::End {
            let (mut definition, _) = parser.definition().unwrap_or_else(|message| panic!("{message}"));
            let function = parser.functions.last_mut().expect("a definition stays in scope");
            // No definition calls itself but through an inner function, so renaming breaks no call.
            (function.target, definition.name) = (function.name, function.name);
            entries.push((function.clone(), definition));
        }
        std::mem::forget(parser.builder.constants);
        Self(entries)
    }

    /// The function with this name and number of parameters.
    pub fn find(&self, name: &str, arity: usize) -> Option<&Function<'static>> {
        self.0.iter().map(|entry| &entry.0).find(|function| function.name == name && function.parameters.len() == arity)
    }

    /// The names and numbers of parameters of all definitions.
    pub fn signatures(&self) -> impl Iterator<Item = Signature<'static>> {
        self.0.iter().map(|(function, _)| (function.name, function.parameters.len()))
    }

    /// What some definitions use, directly or not.
    pub fn needs<'s>(&self, program: &[Def<&'s str>]) -> Needs<'s> {
        let mut called = BTreeSet::new();
        program.iter().for_each(|definition| find_calls(&definition.body, &mut called));
        let mut definitions = Vec::new();
        for (_, definition) in self.0.iter().rev() {
            if called.remove(&(definition.name, definition.args.len())) {
                find_calls(&definition.body, &mut called);
                definitions.push(definition.clone());
            }
        }
        definitions.reverse();
        let natives = called.into_iter().filter_map(|(name, arity)| Some(builtins::find(name, arity)?.for_jaq(arity)));
        Needs { definitions, natives: natives.collect() }
    }
}

fn find_calls<'s>(term: &Term<'s>, called: &mut BTreeSet<Signature<'s>>) {
    let (mut parts, mut patterns) = (vec![term], Vec::new());
    while let Some(term) = parts.pop() {
        match term {
            Term::Call(name, arguments) => {
                called.insert((name, arguments.len()));
                parts.extend(arguments);
            }
            Term::Arr(Some(inner)) | Term::Neg(inner) => parts.push(inner),
            Term::BinOp(left, operator, right) => {
                parts.extend([&**left, right]);
                if let BinaryOp::Pipe(pattern) = operator {
                    patterns.extend(pattern);
                }
            }
            Term::Fold(_, source, pattern, arguments) => {
                parts.extend(arguments.iter().chain([&**source]));
                patterns.push(pattern);
            }
            Term::TryCatch(body, handler) => parts.extend(handler.as_deref().into_iter().chain([&**body])),
            Term::IfThenElse(branches, otherwise) => {
                parts.extend(branches.iter().flat_map(|branch| [&branch.0, &branch.1]).chain(otherwise.as_deref()));
            }
            Term::Def(definitions, body) => parts.extend(definitions.iter().map(|inner| &inner.body).chain([&**body])),
            // The other terms have no parts, or are never built.
            _ => {}
        }
        while let Some(pattern) = patterns.pop() {
            match pattern {
                Pattern::Var(_) => {}
                Pattern::Arr(elements) => patterns.extend(elements),
                Pattern::Obj(entries) => {
                    parts.extend(entries.iter().map(|entry| &entry.0));
                    patterns.extend(entries.iter().map(|entry| &entry.1));
                }
            }
        }
    }
}
