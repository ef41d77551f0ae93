//! What one walk over a syntax tree can tell, with no analysis of scopes.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::{ScopeFlags, ScopeId};
use oxc::span::{GetSpan, Span};

use super::tool_calls::{self, NamedCall};
use super::{Fault, Portable};

/// Every pass over the tree recurses, and a chain like `a + b + …` nests without brackets.
const MAX_EXPRESSION_DEPTH: u32 = 2000;

/// The facts that reshaping needs.
#[derive(Default)]
pub struct Survey<'a> {
    /// Each name that is referred to, in any scope, from its first reference to its last.
    pub references: BTreeMap<&'a str, Span>,
    /// The names that are assigned to, in any scope.
    pub assigned: BTreeSet<&'a str>,
    /// The `var` declarations outside functions, and whether each is in the head of a loop.
    pub vars: Vec<(&'a VariableDeclaration<'a>, bool)>,
    /// The calls that could be those of a tool.
    pub calls: Vec<NamedCall<'a>>,
    /// Each keyword that is written as the name in a call is, with its offset.
    pub keyword_calls: Vec<(&'static str, u32)>,
    /// Each `import.meta`.
    pub import_metas: Vec<Span>,
    /// The functions and classes that only top-level names are in scope of.
    pub portable: Vec<(Span, Portable)>,
    pub has_top_level_await: bool,
    pub has_top_level_return: bool,
    /// Whether something has type arguments that look like types, unlike those in `[a < b, c > (d)]`.
    pub has_type_arguments: bool,
    pub has_functions: bool,
    pub is_module: bool,
    /// For each open scope, whether it is in a function.
    scopes: Vec<bool>,
    source: &'a str,
    loop_head: Option<Span>,
    /// The operand of the last `await`.
    awaited: Span,
    depth: u32,
    too_deep: Option<u32>,
}

impl<'a> Survey<'a> {
    pub(super) fn of(program: &Program<'a>) -> Result<Self, Fault> {
        let mut survey = Self { source: program.source_text, ..Self::default() };
        survey.visit_program(program);
        match survey.too_deep {
            Some(at) => Err(Fault(format!("An expression nests deeper than {MAX_EXPRESSION_DEPTH} levels"), at)),
            None => Ok(survey),
        }
    }

    /// Whether `name` is referred to anywhere but in `span`.
    pub fn is_used_outside(&self, name: &str, span: Span) -> bool {
        self.references.get(name).is_some_and(|used| !span.contains_inclusive(*used))
    }

    fn is_top_level(&self) -> bool {
        self.scopes.last() != Some(&true)
    }

    fn note_reference(&mut self, name: &'a str, span: Span) {
        self.references.entry(name).and_modify(|used| *used = used.merge(span)).or_insert(span);
    }

    fn note_function(&mut self, span: Span, has_private_members: bool) {
        self.has_functions = true;
        if self.scopes.len() == 1 {
            self.portable.push((span, Portable { has_private_members }));
        }
    }
}

impl<'a> Visit<'a> for Survey<'a> {
    fn enter_scope(&mut self, flags: ScopeFlags, _: &Cell<Option<ScopeId>>) {
        self.scopes.push(!self.is_top_level() || flags.is_function() || flags.is_class_static_block());
    }

    fn leave_scope(&mut self) {
        self.scopes.pop();
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        if self.depth == MAX_EXPRESSION_DEPTH {
            self.too_deep = Some(it.span().start);
            return;
        }
        self.depth += 1;
        walk::walk_expression(self, it);
        self.depth -= 1;
    }

    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.note_reference(it.name.as_str(), it.span);
    }

    fn visit_static_member_expression(&mut self, it: &StaticMemberExpression<'a>) {
        // `globalThis.rows` reaches one global, whereas `globalThis` alone can reach every tool.
        if it.object.is_specific_id("globalThis") {
            self.note_reference(it.property.name.as_str(), it.span);
        } else {
            walk::walk_static_member_expression(self, it);
        }
    }

    fn visit_simple_assignment_target(&mut self, it: &SimpleAssignmentTarget<'a>) {
        if let SimpleAssignmentTarget::AssignmentTargetIdentifier(target) = it {
            self.assigned.insert(target.name.as_str());
        }
        walk::walk_simple_assignment_target(self, it);
    }

    fn visit_assignment_target_property_identifier(&mut self, it: &AssignmentTargetPropertyIdentifier<'a>) {
        self.assigned.insert(it.binding.name.as_str());
        walk::walk_assignment_target_property_identifier(self, it);
    }

    fn visit_for_statement_init(&mut self, it: &ForStatementInit<'a>) {
        self.loop_head = Some(it.span());
        walk::walk_for_statement_init(self, it);
    }

    fn visit_for_statement_left(&mut self, it: &ForStatementLeft<'a>) {
        self.loop_head = Some(it.span());
        walk::walk_for_statement_left(self, it);
    }

    fn visit_variable_declaration(&mut self, it: &VariableDeclaration<'a>) {
        if self.is_top_level() {
            self.has_top_level_await |= it.kind == VariableDeclarationKind::AwaitUsing;
            if it.kind.is_var() {
                self.vars.push((self.alloc(it), self.loop_head == Some(it.span)));
            }
        }
        walk::walk_variable_declaration(self, it);
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        self.note_function(it.span, false);
        walk::walk_function(self, it, flags);
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.note_function(it.span, false);
        walk::walk_arrow_function_expression(self, it);
    }

    fn visit_object_property(&mut self, it: &ObjectProperty<'a>) {
        if (it.method || it.kind != PropertyKind::Init) && !it.computed {
            self.note_function(it.span, false);
        }
        walk::walk_object_property(self, it);
    }

    fn visit_class(&mut self, it: &Class<'a>) {
        let is_private = |element: &ClassElement| element.property_key().is_some_and(|key| key.is_private_identifier());
        // Recreating such a class would reset state that cannot be read, or repeat what its block did.
        let has_hidden_statics = it.body.body.iter().any(|element| match element {
            ClassElement::StaticBlock(_) => true,
            ClassElement::PropertyDefinition(field) => field.r#static && is_private(element),
            _ => false,
        });
        self.has_functions = true;
        if !has_hidden_statics {
            self.note_function(it.span, it.body.body.iter().any(is_private));
        }
        walk::walk_class(self, it);
    }

    fn visit_await_expression(&mut self, it: &AwaitExpression<'a>) {
        self.has_top_level_await |= self.is_top_level();
        self.awaited = it.argument.span();
        walk::walk_await_expression(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        let callee = self.alloc(&it.callee);
        if let Some(root) = tool_calls::root_of(callee).filter(|_| !it.optional) {
            let first = it.arguments.first().and_then(Argument::as_expression);
            let looks_like_tool = self.awaited == it.span && !first.is_some_and(Expression::is_function);
            self.calls.push(NamedCall { root, callee, looks_like_tool });
        }
        walk::walk_call_expression(self, it);
    }

    fn visit_unary_expression(&mut self, it: &UnaryExpression<'a>) {
        if it.operator.is_keyword() && tool_calls::is_written_as_call(it, self.source, self.awaited == it.span) {
            self.keyword_calls.push((it.operator.as_str(), it.span.start));
        }
        walk::walk_unary_expression(self, it);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        if matches!(it.source, Expression::ObjectExpression(_)) {
            self.keyword_calls.push(("import", it.span.start));
        }
        walk::walk_import_expression(self, it);
    }

    fn visit_for_of_statement(&mut self, it: &ForOfStatement<'a>) {
        self.has_top_level_await |= it.r#await && self.is_top_level();
        walk::walk_for_of_statement(self, it);
    }

    fn visit_return_statement(&mut self, it: &ReturnStatement<'a>) {
        self.has_top_level_return |= self.is_top_level();
        walk::walk_return_statement(self, it);
    }

    fn visit_import_meta(&mut self, it: &ImportMeta) {
        self.import_metas.push(it.span);
    }

    fn visit_module_declaration(&mut self, it: &ModuleDeclaration<'a>) {
        self.is_module = true;
        // To export a function is not to use it.
        match it {
            ModuleDeclaration::ExportNamedDeclaration(_) => {}
            ModuleDeclaration::ExportDefaultDeclaration(export)
                if matches!(export.declaration, ExportDefaultDeclarationKind::Identifier(_)) => {}
            _ => walk::walk_module_declaration(self, it),
        }
    }

    fn visit_ts_type_parameter_instantiation(&mut self, it: &TSTypeParameterInstantiation<'a>) {
        let is_value = |argument: &TSType| {
            let is_name = matches!(argument, TSType::TSTypeReference(_) | TSType::TSIndexedAccessType(_));
            let text = argument.span().source_text(self.source);
            text.starts_with(|first: char| first.is_ascii_digit() || (is_name && first.is_lowercase()))
        };
        self.has_type_arguments |= !it.params.iter().any(is_value);
    }

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
}
