//! Decides where a script's value comes from, when it has no `return`.

use oxc::allocator::Allocator;
use oxc::ast::ast::*;
use oxc::parser::Parser;
use oxc::span::{GetSpan, SourceType, Span};

use super::survey::Survey;

/// The variable that holds a default export which has no name.
pub const DEFAULT_EXPORT: &str = "$sandkeep_default";

/// How a script gets its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending<'a> {
    /// From `return`, or not at all.
    AsWritten,
    /// From the last statement, whose span is given first, as the expression given second.
    Value(Span, Span),
    /// Likewise, but the expression is a function to call, with these arguments.
    CallLast(Span, Span, &'static str),
    /// From calling a top-level name with these arguments, or from its value if that is no function.
    CallName(&'a str, &'static str),
}

/// A function that has a name at the top level.
struct Declared<'a> {
    name: &'a str,
    span: Span,
    parameters: &'a FormalParameters<'a>,
    /// Whether it is an `async function` statement, which as a whole script is written to be run.
    is_task: bool,
}

fn parameters<'a>(expression: &'a Expression<'a>) -> Option<&'a FormalParameters<'a>> {
    match expression.without_parentheses() {
        Expression::ArrowFunctionExpression(arrow) => Some(&arrow.params),
        Expression::FunctionExpression(function) => Some(&function.params),
        _ => None,
    }
}

/// What an entry function gets, to judge by its first parameter: `(tools)` and `({ tools })` both work.
fn arguments(parameters: &FormalParameters) -> &'static str {
    match parameters.items.first().filter(|first| first.initializer.is_none()).map(|first| &first.pattern) {
        Some(BindingPattern::BindingIdentifier(name)) if name.name == "tools" => "globalThis.tools",
        Some(BindingPattern::ObjectPattern(_)) => "globalThis",
        _ => "",
    }
}

/// The declaration that a statement is or exports.
pub fn declaration<'a>(statement: &'a Statement<'a>) -> Option<&'a Declaration<'a>> {
    match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        other => other.as_declaration(),
    }
}

fn declared_function<'a>(statement: &'a Statement<'a>) -> Option<Declared<'a>> {
    let function = match (statement, declaration(statement)) {
        (_, Some(Declaration::FunctionDeclaration(function))) => function,
        (_, Some(Declaration::VariableDeclaration(variables))) => {
            let [declarator] = variables.declarations.as_slice() else { return None };
            let parameters = parameters(declarator.init.as_ref()?)?;
            let name = declarator.id.get_binding_identifier()?.name.as_str();
            return Some(Declared { name, span: declarator.span, parameters, is_task: false });
        }
        (Statement::ExportDefaultDeclaration(export), _) => match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => function,
            other => {
                let parameters = parameters(other.as_expression()?)?;
                return Some(Declared { name: DEFAULT_EXPORT, span: export.span, parameters, is_task: false });
            }
        },
        _ => return None,
    };
    let name = function.id.as_ref().map_or(DEFAULT_EXPORT, |id| id.name.as_str());
    let is_task = function.r#async && !function.generator;
    Some(Declared { name, span: function.span, parameters: &function.params, is_task })
}

fn default_export<'a>(statement: &'a Statement<'a>) -> Option<&'a str> {
    match statement {
        Statement::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::ClassDeclaration(_) => None,
            ExportDefaultDeclarationKind::Identifier(name) => Some(name.name.as_str()),
            _ => Some(declared_function(statement).map_or(DEFAULT_EXPORT, |function| function.name)),
        },
        Statement::FunctionDeclaration(function) if function.id.is_none() => Some(DEFAULT_EXPORT),
        _ => None,
    }
}

/// The function that the script declares in order to have it run, and never calls.
fn entry<'a>(statements: &[&'a Statement<'a>], survey: &Survey) -> Option<Ending<'a>> {
    let functions: Vec<_> = statements.iter().filter_map(|statement| declared_function(statement)).collect();
    let named = |name: &str| functions.iter().rfind(|function| function.name == name);
    let needs_nothing = |function: &&Declared| {
        let optional = usize::from(!arguments(function.parameters).is_empty() && function.name == "main");
        function.parameters.items.iter().skip(optional).all(|parameter| parameter.initializer.is_some())
    };
    let function = match statements.iter().find_map(|statement| default_export(statement)) {
        Some(name) if named(name).is_none() => return Some(Ending::CallName(name, "")),
        Some(name) => named(name)?,
        None => {
            let is_alone = |function: &&Declared| {
                statements.len() == 1 && (function.is_task || matches!(function.name, "run" | "handler"))
            };
            named("main").or(functions.first().filter(is_alone)).filter(needs_nothing)?
        }
    };
    (!survey.is_used_outside(function.name, function.span))
        .then(|| Ending::CallName(function.name, arguments(function.parameters)))
}

/// Whether an expression is there for its effect alone, so that its value would be noise.
fn is_effect(expression: &Expression) -> bool {
    match expression {
        Expression::AssignmentExpression(assignment) => assignment.left.is_member_expression(),
        Expression::CallExpression(call) => match &call.callee {
            Expression::StaticMemberExpression(method) if method.property.name == "write" => {
                ["stdout", "stderr"].iter().any(|stream| method.object.is_specific_member_access("process", stream))
            }
            _ => false,
        },
        _ => false,
    }
}

fn is_object_literal(text: &str) -> bool {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, text, SourceType::mjs()).parse_expression();
    matches!(parsed, Ok(Expression::ObjectExpression(object)) if !object.properties.is_empty())
}

/// The last statement, if it is an expression. Only function declarations may follow it.
pub fn last_expression<'a>(program: &'a Program<'a>) -> Option<(Span, &'a Expression<'a>)> {
    match last_statement(program)? {
        Statement::ExpressionStatement(statement) => Some((statement.span, &statement.expression)),
        _ => None,
    }
}

fn is_inert(statement: &Statement) -> bool {
    matches!(
        statement,
        Statement::EmptyStatement(_) | Statement::ImportDeclaration(_) | Statement::ExportNamedDeclaration(_)
    )
}

fn last_statement<'a>(program: &'a Program<'a>) -> Option<&'a Statement<'a>> {
    let is_function = |statement| matches!(declaration(statement), Some(Declaration::FunctionDeclaration(_)));
    program.body.iter().rfind(|statement| !is_inert(statement) && !is_function(statement))
}

/// How a run's script gets its value.
pub fn ending<'a>(program: &'a Program<'a>, survey: &Survey) -> Ending<'a> {
    if survey.has_top_level_return {
        return Ending::AsWritten;
    }
    let statements: Vec<_> = program.body.iter().filter(|statement| !is_inert(statement)).collect();
    if let Some(ending) = entry(&statements, survey) {
        return ending;
    }
    if let Some(Statement::BlockStatement(block)) = last_statement(program)
        && is_object_literal(block.span.source_text(program.source_text))
    {
        return Ending::Value(block.span, block.span);
    }
    let Some((statement, expression)) = last_expression(program) else { return Ending::AsWritten };
    let callee = match expression {
        Expression::AssignmentExpression(assignment)
            if assignment.left.span().source_text(program.source_text) == "module.exports" =>
        {
            &assignment.right
        }
        other => other,
    };
    match parameters(callee) {
        Some(parameters) => Ending::CallLast(statement, callee.span(), arguments(parameters)),
        None if is_effect(expression) => Ending::AsWritten,
        None => Ending::Value(statement, expression.span()),
    }
}

/// Puts a final `{ a: 1, b: 2 }`, which is no valid block, in parentheses. It has to begin a line.
pub fn parenthesize_last_object(source: &str) -> Option<String> {
    let code = source.trim_end().trim_end_matches(';');
    let start = code.rfind("\n{").map_or(0, |index| index + 1);
    let (before, object) = code.split_at(start);
    (object.starts_with('{') && object.ends_with('}')).then(|| format!("{before};({object})"))
}
