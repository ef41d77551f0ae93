//! How a program reads its standard input.
//!
//! Nothing synchronous can wait, so the `node` command must know beforehand whether to read a pipe to its end. That
//! serves every way of reading, but a program that streams would see nothing until the pipe closes.

use oxc::allocator::Allocator;
use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::span::SourceType;

use super::survey::Survey;
use super::{nesting, parse};

const SYNCHRONOUS_READS: [&str; 2] = ["readFileSync", "readSync"];

#[derive(Default)]
struct Signs {
    /// It gives descriptor 0, or a path to it, to something.
    names_descriptor: bool,
    uses_stream: bool,
    /// It has a synchronous read, or loads code that may have one.
    may_read: bool,
}

impl Signs {
    fn note_name(&mut self, name: &str) {
        self.uses_stream |= name == "stdin";
        self.may_read |= SYNCHRONOUS_READS.contains(&name);
    }

    fn note_module(&mut self, specifier: &str) {
        let name = specifier.trim_start_matches("node:");
        self.may_read |= !crate::modules::public_names().any(|built_in| built_in == name);
    }
}

impl<'a> Visit<'a> for Signs {
    fn visit_identifier_name(&mut self, it: &IdentifierName<'a>) {
        self.note_name(it.name.as_str());
    }

    fn visit_string_literal(&mut self, it: &StringLiteral<'a>) {
        self.names_descriptor |= matches!(it.value.as_str(), "/dev/stdin" | "/dev/fd/0");
    }

    fn visit_static_member_expression(&mut self, it: &StaticMemberExpression<'a>) {
        let is_of_stdin = match &it.object {
            Expression::StaticMemberExpression(owner) => owner.property.name == "stdin",
            other => other.is_specific_id("stdin"),
        };
        match it.property.name.as_str() {
            "fd" if is_of_stdin => self.names_descriptor = true,
            "isTTY" if is_of_stdin => {}
            _ => walk::walk_static_member_expression(self, it),
        }
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        match (it.callee_name(), it.arguments.first().and_then(Argument::as_expression)) {
            (Some("require"), Some(Expression::StringLiteral(specifier))) => self.note_module(specifier.value.as_str()),
            (Some(name), Some(first)) if first.is_number_0() => {
                self.names_descriptor |= SYNCHRONOUS_READS.contains(&name)
            }
            (Some(name), _) => self.may_read |= name == "require" || SYNCHRONOUS_READS.contains(&name),
            _ => {}
        }
        walk::walk_call_expression(self, it);
    }

    fn visit_import_declaration(&mut self, it: &ImportDeclaration<'a>) {
        self.note_module(it.source.value.as_str());
        walk::walk_import_declaration(self, it);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        match &it.source {
            Expression::StringLiteral(specifier) => self.note_module(specifier.value.as_str()),
            _ => self.may_read = true,
        }
    }
}

/// Whether a program may read standard input without being able to wait, by itself or in a file that it loads.
pub fn may_read_synchronously(source: &str) -> bool {
    if nesting::check(source).is_err() {
        return false;
    }
    let allocator = Allocator::default();
    let parsed = parse(&allocator, source, SourceType::mjs()).or_else(|_| parse(&allocator, source, SourceType::ts()));
    // The survey refuses a tree that is too deep to walk.
    let Some(program) = parsed.ok().filter(|program| Survey::of(program).is_ok()) else { return false };
    let mut signs = Signs::default();
    signs.visit_program(&program);
    signs.names_descriptor || (signs.may_read && !signs.uses_stream)
}
