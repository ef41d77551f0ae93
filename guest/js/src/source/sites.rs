//! The places at which a script can fail. QuickJS keeps few positions and names no culprit, so these fill the gaps.

use std::cell::Cell;

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast::ast::{AssignmentTarget, BindingPattern, Expression, ForStatementLeft};
use oxc::ast_visit::Visit;
use oxc::semantic::{ScopeFlags, ScopeId};
use oxc::span::{GetSpan, SourceType, Span};

/// What happens at a [`Site`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SiteKind {
    /// The subject, a name, is read.
    Name,
    /// The subject, a property, is read or written.
    Member,
    /// The subject is called.
    Call,
    /// The subject is constructed.
    New,
    /// The subject is iterated.
    Iteration,
    /// The subject is iterated, and so is each of its items.
    NestedIteration,
    /// The subject is taken apart by an object pattern.
    Destructuring,
    /// The subject is an array pattern, and what it takes apart has no name.
    ArrayPattern,
    /// The subject is an object pattern, and what it takes apart has no name.
    ObjectPattern,
}

/// A place at which a script can fail.
pub struct Site {
    /// What happens there.
    pub kind: SiteKind,
    /// What it happens to.
    pub subject: Span,
    /// Where QuickJS's position lies, if it fails.
    pub extent: Span,
    /// Where to point.
    pub offset: u32,
    /// The function around it.
    pub function: Span,
}

#[derive(Default)]
struct Finder {
    sites: Vec<Site>,
    /// The function around each open scope.
    functions: Vec<Span>,
    last_function: Span,
    /// The last pattern that has a site.
    covered: Span,
}

impl Finder {
    fn add(&mut self, kind: SiteKind, subject: Span, extent: Span, offset: u32) {
        let function = self.functions.last().copied().unwrap_or_default();
        self.sites.push(Site { kind, subject, extent, offset, function });
    }

    fn add_pattern(&mut self, kind: SiteKind, pattern: Span) {
        if !self.covered.contains_inclusive(pattern) {
            self.add(kind, pattern, pattern, pattern.start);
            self.covered = pattern;
        }
    }

    fn add_operand(&mut self, kind: SiteKind, operand: &Expression, extent: Span) {
        self.add(kind, operand.span(), extent, operand.span().start);
    }
}

impl<'a> Visit<'a> for Finder {
    fn enter_scope(&mut self, flags: ScopeFlags, _: &Cell<Option<ScopeId>>) {
        let outer = self.functions.last().copied().unwrap_or(Span::new(0, u32::MAX));
        self.functions.push(if flags.is_function() { self.last_function } else { outer });
    }

    fn leave_scope(&mut self) {
        self.functions.pop();
    }

    #[inline(never)]
    fn enter_node(&mut self, kind: AstKind<'a>) {
        use SiteKind::{ArrayPattern, Call, Destructuring, Iteration, Member, Name, New, ObjectPattern};
        match kind {
            AstKind::Function(it) => self.last_function = it.span,
            AstKind::ArrowFunctionExpression(it) => self.last_function = it.span,
            AstKind::IdentifierReference(it) => self.add(Name, it.span, it.span, it.span.start),
            AstKind::StaticMemberExpression(it) => self.add(Member, it.property.span, it.span, it.property.span.start),
            AstKind::CallExpression(it) => {
                let callee = it.callee.span();
                let offset = match &it.callee {
                    Expression::StaticMemberExpression(member) => member.property.span.start,
                    _ => callee.start,
                };
                // Unless an argument has a name in it, the position is that of the callee's last name.
                self.add(Call, callee, Span::new(offset, it.span.end), offset);
            }
            AstKind::TaggedTemplateExpression(it) => self.add_operand(Call, &it.tag, it.span),
            AstKind::NewExpression(it) => self.add(New, it.callee.span(), it.span, it.span.start),
            AstKind::ForOfStatement(it) => {
                let is_nested = matches!(&it.left, ForStatementLeft::VariableDeclaration(left)
                    if left.declarations.iter().any(|it| matches!(it.id, BindingPattern::ArrayPattern(_))));
                self.add_operand(
                    if is_nested { SiteKind::NestedIteration } else { Iteration },
                    &it.right,
                    it.right.span(),
                );
            }
            AstKind::SpreadElement(it) => self.add_operand(Iteration, &it.argument, it.span),
            AstKind::VariableDeclarator(it) => {
                // In a nested pattern, any level may be the one that fails.
                let is_name = |part: &BindingPattern| part.get_binding_identifier().is_some();
                let kind = match &it.id {
                    BindingPattern::ArrayPattern(list) if list.elements.iter().flatten().all(is_name) => Iteration,
                    BindingPattern::ObjectPattern(object) if object.properties.iter().all(|it| is_name(&it.value)) => {
                        Destructuring
                    }
                    _ => return,
                };
                if let Some(value) = &it.init {
                    self.add_operand(kind, value, it.span);
                    self.covered = it.id.span();
                }
            }
            AstKind::ArrayPattern(it) => self.add_pattern(ArrayPattern, it.span),
            AstKind::ObjectPattern(it) => self.add_pattern(ObjectPattern, it.span),
            AstKind::AssignmentExpression(it) => match it.left {
                AssignmentTarget::ArrayAssignmentTarget(_) => self.add_operand(Iteration, &it.right, it.span),
                AssignmentTarget::ObjectAssignmentTarget(_) => self.add_operand(Destructuring, &it.right, it.span),
                _ => {}
            },
            _ => {}
        }
    }
}

/// The sites of a script, in the order of their offsets.
pub fn find(javascript: &str) -> Vec<Site> {
    let allocator = Allocator::default();
    let mut finder = Finder::default();
    if let Ok(program) = super::parse(&allocator, javascript, SourceType::mjs()) {
        finder.visit_program(&program);
    }
    finder.sites.sort_by_key(|site| site.offset);
    finder.sites
}
