//! TypeScript, compiled to JavaScript by oxc.

use std::path::Path;

use oxc::allocator::Allocator;
use oxc::ast::ast::{BindingIdentifier, Declaration, Program, Statement};
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;
use oxc::transformer::{JsxOptions, TransformOptions, Transformer};

use super::script::Text;
use super::survey::Survey;
use super::{Fault, parse};

/// A line and a column in UTF-16 units, both from 0.
pub type MapPosition = (u32, u32);

/// The JavaScript that a TypeScript source stands for.
pub struct Stripped {
    pub text: Text,
    /// Positions in `text`, in order, each with its origin.
    pub origins: Vec<(MapPosition, MapPosition)>,
    /// The top-level enums, whose compiled form would merge with an earlier run's.
    pub enums: Vec<String>,
}

/// Whether there may be a call like `first<Row>(rows)`, which JavaScript would read as two comparisons.
pub fn may_have_type_arguments(source: &str) -> bool {
    let after_opening = source.split_once('<').map_or("", |(_, rest)| rest);
    after_opening.match_indices('>').any(|(index, _)| {
        !after_opening[..index].ends_with('=') && after_opening[index + 1..].trim_start().starts_with(['(', '`'])
    })
}

fn enums(program: &Program) -> Vec<String> {
    let name = |statement: &Statement| {
        let declaration = match statement {
            Statement::ExportDeclaration(export) => &export.declaration,
            other => other.as_declaration()?,
        };
        match declaration {
            Declaration::TSEnumDeclaration(found) if !found.declare => Some(found.id.name.to_string()),
            _ => None,
        }
    };
    program.body.iter().filter_map(name).collect()
}

/// Compiles `source`. If it `is_javascript` too, and means the same as such, there is nothing to do.
pub(super) fn strip(allocator: &Allocator, source: &str, is_javascript: bool) -> Result<Option<Stripped>, Fault> {
    let mut program = parse(allocator, source, SourceType::ts())?;
    if !Survey::of(&program)?.has_type_arguments && is_javascript {
        return Ok(None);
    }
    // The transformer relies on every function statement having a name.
    for statement in &mut program.body {
        if let Statement::FunctionDeclaration(function) = statement
            && function.id.is_none()
        {
            let builder = oxc::ast::builder::AstBuilder::new(allocator);
            function.id = Some(BindingIdentifier::new(function.span, "main", &builder));
        }
    }
    let enums = enums(&program);
    let scoping = SemanticBuilder::new().with_enum_eval(true).build(&program).semantic.into_scoping();
    let path = Path::new("script.ts");
    let options = TransformOptions { jsx: JsxOptions::disable(), ..TransformOptions::default() };
    let transformed = Transformer::new(allocator, path, &options).build_with_scoping(scoping, &mut program);
    if let Some(error) = transformed.diagnostics.errors().next() {
        return Err(error.into());
    }
    let options = CodegenOptions {
        comments: CommentOptions::disabled(),
        source_map_path: Some(path.into()),
        ..CodegenOptions::default()
    };
    let printed = Codegen::new().with_options(options).build(&program);
    let origins = (printed.map.iter().flat_map(|map| map.get_tokens()))
        .map(|token| ((token.get_dst_line(), token.get_dst_col()), (token.get_src_line(), token.get_src_col())))
        .collect();
    Ok(Some(Stripped { text: Text::new(printed.code), origins, enums }))
}
