//! Calls of a tool whose name also means something else: a keyword, or a variable.

use std::borrow::Cow;
use std::collections::BTreeSet;

use oxc::ast::ast::*;
use oxc::semantic::SemanticBuilder;
use oxc::span::Span;
use oxc::syntax::keyword::is_reserved_keyword;

use super::survey::Survey;
use super::{Fault, Names};
use crate::toolbox;

/// A call of a name, or of a chain of properties that begins with one.
#[derive(Clone, Copy)]
pub struct NamedCall<'a> {
    pub root: &'a IdentifierReference<'a>,
    pub callee: &'a Expression<'a>,
    /// Whether it is awaited, and is not given a function, as a method of an array would be.
    pub looks_like_tool: bool,
}

/// The name that a callee such as `orders.list` begins with.
pub fn root_of<'a>(mut callee: &'a Expression<'a>) -> Option<&'a IdentifierReference<'a>> {
    loop {
        match callee {
            Expression::Identifier(name) => return Some(name),
            Expression::StaticMemberExpression(member) if !member.optional => callee = &member.object,
            _ => return None,
        }
    }
}

fn path_of(callee: &Expression) -> String {
    match callee {
        Expression::StaticMemberExpression(member) => format!("{}.{}", path_of(&member.object), member.property.name),
        other => other.get_identifier_reference().map(|name| name.name.to_string()).unwrap_or_default(),
    }
}

/// Whether an operator is written as a tool's call is, and would do nothing useful as an operator.
pub fn is_written_as_call(operation: &UnaryExpression, source: &str, is_awaited: bool) -> bool {
    let operand = operation.argument.without_parentheses();
    let is_useless = match operation.operator {
        UnaryOperator::Delete => !operand.is_member_expression() && !matches!(operand, Expression::ChainExpression(_)),
        _ => matches!(operand, Expression::ObjectExpression(_)),
    };
    let text = operation.span.source_text(source);
    (is_awaited || is_useless) && text[operation.operator.as_str().len()..].trim_start().starts_with('(')
}

/// How to call the tool or the namespace that has the name of a keyword, if there is one.
pub fn keyword_advice(keyword: &str) -> Option<String> {
    let is_tool = is_reserved_keyword(keyword) && toolbox::with(|toolbox| toolbox.contains(keyword));
    is_tool.then(|| format!("{keyword} is a keyword of JavaScript. Write {keyword}_ for the tool of that name"))
}

/// Refuses `delete({ id })` where there is such a tool: it would call nothing, and give `true`.
pub(super) fn refuse_keywords(survey: &Survey) -> Result<(), Fault> {
    let fault = |&(keyword, offset): &(&str, u32)| Some(Fault(keyword_advice(keyword)?, offset));
    survey.keyword_calls.iter().find_map(fault).map_or(Ok(()), Err)
}

/// The edits that let `orders.list()` reach its tool although `orders` is a top-level variable too.
pub(super) fn edits_past_variables<'a>(
    program: &'a Program<'a>,
    survey: &Survey<'a>,
    names: &Names,
) -> Vec<(Span, Cow<'static, str>)> {
    let roots: BTreeSet<_> = survey.calls.iter().map(|call| call.root.name.as_str()).collect();
    let is_hidden = |root: &&str| {
        names.declared.contains(*root)
            && !names.reserved.contains(*root)
            && toolbox::with(|toolbox| toolbox.contains(root))
    };
    let hidden: BTreeSet<_> = roots.into_iter().filter(is_hidden).collect();
    if hidden.is_empty() {
        return Vec::new();
    }
    let scoping = SemanticBuilder::new().build(program).semantic.into_scoping();
    let is_top_level = |name: &IdentifierReference| {
        let symbol = name.reference_id.get().and_then(|reference| scoping.get_reference(reference).symbol_id());
        symbol.is_none_or(|symbol| scoping.symbol_scope_id(symbol) == scoping.root_scope_id())
    };
    let mut edits = Vec::new();
    for call in survey.calls.iter().filter(|call| hidden.contains(call.root.name.as_str()) && is_top_level(call.root)) {
        let path = path_of(call.callee);
        if toolbox::with(|toolbox| toolbox.find(&path).is_some()) {
            let code = format!("$sandkeep.orTool({},'{path}',{})", call.root.name, call.looks_like_tool);
            edits.push((call.root.span, code.into()));
        }
    }
    edits
}
