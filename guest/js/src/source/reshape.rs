//! Wraps a program in a function, and rewrites its top-level declarations.
//!
//! A script's top-level names become properties of the global object. So they last, may be declared again, and a
//! function from an earlier run sees the latest. A name stays a real variable, which later runs reach through an
//! accessor, where that would be wrong: a reserved global, or a constant or function that the script assigns to.
//!
//! The generated code calls `modules/scope.js` and `modules/loader.js`, as `$sandkeep`.

use std::borrow::Cow;
use std::collections::BTreeSet;

use oxc::ast::ast::*;
use oxc::semantic::SemanticBuilder;
use oxc::span::{GetSpan, Span};

use super::script::Segment;
use super::shape::{self, DEFAULT_EXPORT, Ending};
use super::survey::Survey;
use super::{Fault, Mode, Names, fingerprint, tool_calls};
use crate::values::is_first_edition;

mod modules;

/// The generated code, and where its parts came from.
#[derive(Default)]
pub struct Reshaped {
    pub code: String,
    pub segments: Vec<Segment>,
    pub has_implicit_value: bool,
}

struct Writer<'a> {
    source: &'a str,
    /// Whether top-level names last.
    is_script: bool,
    /// The top-level names of a script that stay real variables.
    locals: BTreeSet<&'a str>,
    /// Replacements within statements, in order.
    edits: Vec<(Span, Cow<'static, str>)>,
    output: Reshaped,
}

fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn variable_names<'a>(variables: &'a VariableDeclaration<'a>) -> Vec<&'a BindingIdentifier<'a>> {
    variables.declarations.iter().flat_map(|declarator| declarator.id.get_binding_identifiers()).collect()
}

/// A top-level statement that declares something.
#[derive(Clone, Copy)]
enum Declares<'a> {
    Variables(&'a VariableDeclaration<'a>),
    Function(&'a Function<'a>),
    Class(&'a Class<'a>),
}

impl<'a> Declares<'a> {
    fn of(statement: &'a Statement<'a>) -> Option<Self> {
        if let Statement::ExportDefaultDeclaration(export) = statement {
            return match &export.declaration {
                ExportDefaultDeclarationKind::FunctionDeclaration(function) => Some(Self::Function(function)),
                ExportDefaultDeclarationKind::ClassDeclaration(class) => Some(Self::Class(class)),
                _ => None,
            };
        }
        match shape::declaration(statement)? {
            Declaration::VariableDeclaration(variables) => Some(Self::Variables(variables)),
            Declaration::FunctionDeclaration(function) => Some(Self::Function(function)),
            Declaration::ClassDeclaration(class) => Some(Self::Class(class)),
            _ => None,
        }
    }

    fn names(self) -> Vec<&'a BindingIdentifier<'a>> {
        match self {
            Self::Variables(variables) => variable_names(variables),
            Self::Function(function) => function.id.iter().collect(),
            Self::Class(class) => class.id.iter().collect(),
        }
    }

    fn is_lexical(self) -> bool {
        match self {
            Self::Variables(variables) => !variables.kind.is_var(),
            Self::Function(_) => false,
            Self::Class(_) => true,
        }
    }

    /// Whether an assignment to one of its names would behave differently on a property.
    fn minds_assignment(self) -> bool {
        match self {
            Self::Variables(variables) => variables.kind.is_const(),
            Self::Function(_) | Self::Class(_) => true,
        }
    }
}

/// The names that stay real variables. One such name keeps its whole declaration as it is.
fn find_locals<'a>(
    program: &'a Program<'a>,
    declarations: &[Declares<'a>],
    survey: &Survey,
    names: &Names,
) -> BTreeSet<&'a str> {
    let mut scoping = None;
    let mut is_written = |binding: &BindingIdentifier| {
        let scoping = scoping.get_or_insert_with(|| SemanticBuilder::new().build(program).semantic.into_scoping());
        let symbol = binding.symbol_id.get();
        symbol.is_some_and(|symbol| scoping.get_resolved_references(symbol).any(|reference| reference.is_write()))
    };
    let mut locals = BTreeSet::new();
    for declares in declarations {
        let bindings = declares.names();
        let stays = matches!(declares, Declares::Variables(variables) if variables.kind.is_using())
            || bindings.iter().any(|binding| {
                let name = binding.name.as_str();
                names.reserved.contains(name)
                    || (declares.minds_assignment() && survey.assigned.contains(name) && is_written(binding))
            });
        if stays {
            locals.extend(bindings.iter().map(|binding| binding.name.as_str()));
        }
    }
    locals
}

/// QuickJS cannot see that a name is declared twice, once its declarations are assignments.
fn check_duplicates(declarations: &[Declares]) -> Result<(), Fault> {
    let mut seen = std::collections::BTreeMap::new();
    for declares in declarations {
        for binding in declares.names() {
            let earlier = seen.insert(binding.name.as_str(), declares.is_lexical());
            if earlier.is_some_and(|is_lexical| is_lexical || declares.is_lexical()) {
                let message = format!("Identifier '{}' has already been declared", binding.name);
                return Err(Fault(message, binding.span.start));
            }
        }
    }
    Ok(())
}

impl<'a> Writer<'a> {
    fn add(&mut self, code: &str) {
        self.output.code.push_str(code);
    }

    fn copy_exactly(&mut self, start: u32, end: u32) {
        let compiled = self.output.code.len() as u32;
        self.output.segments.push(Segment { compiled, origin: start, length: end - start });
        self.add(&self.source[start as usize..end as usize]);
    }

    /// The edits within a part of the source.
    fn edits_in(&self, span: Span) -> &[(Span, Cow<'static, str>)] {
        let later = &self.edits[self.edits.partition_point(|(edited, _)| edited.end <= span.start)..];
        &later[..later.partition_point(|(edited, _)| edited.end <= span.end)]
    }

    /// Copies a part of the source, with its edits.
    fn copy(&mut self, span: Span) {
        let mut start = span.start;
        let edits = self.edits_in(span).to_vec();
        for (edited, replacement) in edits {
            self.copy_exactly(start, edited.start);
            self.add(&replacement);
            start = edited.end;
        }
        self.copy_exactly(start, span.end);
    }

    /// The fingerprint of a function as QuickJS will have it.
    fn fingerprint(&self, span: Span) -> u64 {
        let (mut code, mut start) = (String::new(), span.start);
        // What is inserted at its very end closes the statement around it.
        for (edited, replacement) in self.edits_in(span).iter().filter(|(edited, _)| edited.start < span.end) {
            code += Span::new(start, edited.start).source_text(self.source);
            code += replacement;
            start = edited.end;
        }
        fingerprint((code + Span::new(start, span.end).source_text(self.source)).as_bytes())
    }

    fn enclose(&mut self, before: &str, span: Span, after: &str) {
        self.copy_exactly(span.start, span.start);
        self.add(before);
        self.copy(span);
        self.add(after);
    }

    fn is_global(&self, declares: Declares) -> bool {
        self.is_script && !declares.names().iter().any(|binding| self.locals.contains(binding.name.as_str()))
    }

    /// Arranges for a declaration to be copied as assignments.
    fn assign_instead(&mut self, variables: &VariableDeclaration, is_loop_head: bool) {
        let (Some(first), Some(last)) = (variables.declarations.first(), variables.declarations.last()) else { return };
        let opening = if is_loop_head { " " } else { "void(" };
        self.edits.push((Span::new(variables.span.start, first.span.start), opening.into()));
        if !variables.kind.is_var() {
            let bare = variables.declarations.iter().filter(|declarator| declarator.init.is_none());
            self.edits.extend(bare.map(|declarator| (Span::empty(declarator.span.end), "=void 0".into())));
        }
        if !is_loop_head {
            self.edits.push((Span::new(last.span.end, variables.span.end), ");".into()));
        }
    }

    /// Writes a function or a class.
    fn definition(&mut self, declares: Declares, span: Span) {
        match declares.names().first() {
            None => self.enclose(&format!("var {DEFAULT_EXPORT}="), span, ";\n"),
            Some(binding) if self.is_global(declares) => self.enclose(&format!("{}=", binding.name), span, ";\n"),
            Some(_) => self.enclose("", span, "\n"),
        }
    }

    fn statement(&mut self, statement: &'a Statement<'a>, ending: Ending) {
        match (Declares::of(statement), statement, ending) {
            (Some(Declares::Function(_)), ..) => {}
            (Some(declares @ Declares::Class(class)), ..) => self.definition(declares, class.span),
            (Some(Declares::Variables(variables)), ..) => self.enclose("", variables.span, ";\n"),
            (_, Statement::ExportDefaultDeclaration(export), _) => {
                self.enclose(&format!("var {DEFAULT_EXPORT}=("), export.declaration.span(), ");\n");
            }
            _ if statement.is_module_declaration() => {}
            (.., Ending::Value(last, value)) if last == statement.span() => self.enclose("return(", value, ");\n"),
            (.., Ending::CallLast(last, callee, arguments)) if last == statement.span() => {
                self.enclose("return(", callee, &format!(")({arguments});\n"));
            }
            _ => self.enclose("", statement.span(), ";\n"),
        }
    }

    /// Prepares the global object for a script's names.
    fn declare(&mut self, declarations: &[Declares], is_strict: bool, enums: &[String]) {
        for name in self.locals.clone() {
            self.add(&format!("$sandkeep.keep({},()=>{name},$sandkeep=>{name}=$sandkeep);\n", quote(name)));
        }
        for &declares in declarations {
            // An assignment creates a global only in sloppy mode, and a `var` exists before its statement.
            let is_var = matches!(declares, Declares::Variables(variables) if variables.kind.is_var());
            if (is_strict || is_var) && self.is_global(declares) {
                for binding in declares.names() {
                    self.add(&format!("$sandkeep.declare({});\n", quote(&binding.name)));
                }
            }
        }
        for name in enums {
            if !self.locals.contains(name.as_str()) {
                self.add(&format!("globalThis.{name}=void 0;\n"));
            }
        }
    }
}

fn ending<'a>(program: &'a Program<'a>, survey: &Survey, mode: Mode) -> Ending<'a> {
    match (mode, shape::last_expression(program)) {
        (Mode::Script, _) => shape::ending(program, survey),
        (Mode::Expression | Mode::Printed, Some((statement, value))) => Ending::Value(statement, value.span()),
        _ => Ending::AsWritten,
    }
}

/// Generates a function that takes `$sandkeep`, with the parts of a CommonJS module if it is a file, and returns the
/// function that is the program.
pub(super) fn reshape<'a>(
    program: &'a Program<'a>,
    survey: &Survey<'a>,
    mode: Mode,
    enums: &[String],
    names: &mut Names,
) -> Result<Reshaped, Fault> {
    let is_script = matches!(mode, Mode::Script | Mode::Expression);
    let mut writer = Writer {
        source: program.source_text,
        is_script,
        locals: BTreeSet::new(),
        edits: survey.import_metas.iter().map(|&span| (span, "$sandkeep.meta".into())).collect(),
        output: Reshaped::default(),
    };
    let is_var = |declares: &Declares| matches!(declares, Declares::Variables(variables) if variables.kind.is_var());
    let mut declarations: Vec<_> = program.body.iter().filter_map(Declares::of).filter(|it| !is_var(it)).collect();
    declarations.extend(survey.vars.iter().map(|&(variables, _)| Declares::Variables(variables)));
    let is_strict = program.has_use_strict_directive() || (!is_script && survey.is_module);

    if is_script {
        check_duplicates(&declarations)?;
        writer.locals = find_locals(program, &declarations, survey, names);
        writer.locals.extend(modules::imported_names(program).filter(|name| names.reserved.contains(*name)));
        let loop_heads: BTreeSet<_> = survey.vars.iter().filter(|var| var.1).map(|var| var.0.span.start).collect();
        for &declares in &declarations {
            if let Declares::Variables(variables) = declares
                && writer.is_global(declares)
            {
                writer.assign_instead(variables, loop_heads.contains(&variables.span.start));
            }
        }
        let declared = declarations.iter().flat_map(|declares| declares.names()).map(|binding| binding.name.as_str());
        names.declared.extend(declared.chain(survey.assigned.iter().copied()).map(str::to_owned));
        if mode == Mode::Script && !is_first_edition() {
            writer.edits.extend(tool_calls::edits_past_variables(program, survey, names));
        }
        writer.edits.sort_by_key(|(span, _)| (span.start, span.end));
        writer.add("(function($sandkeep){");
        let is_inherited = |name: &String| survey.references.contains_key(&**name) && !writer.locals.contains(&**name);
        if names.shadowed.iter().any(is_inherited) {
            writer.add("with($sandkeep.shadows)");
        }
        for &(span, facts) in &survey.portable {
            names.portable.insert(writer.fingerprint(span), facts);
        }
    } else {
        writer.add("(function($sandkeep,exports,require,module,__filename,__dirname){");
        if modules::imported_names(program).next().is_some() {
            writer.add("with($sandkeep.imports)");
        }
    }
    let is_async = mode == Mode::Script || survey.is_module || survey.has_top_level_await;
    writer.add(if is_async { "return async function(){" } else { "return function(){" });
    writer.add(if is_strict { "'use strict';\n" } else { "\n" });

    if is_script {
        writer.declare(&declarations, is_strict, enums);
    }
    for &declares in &declarations {
        if let Declares::Function(function) = declares {
            writer.definition(declares, function.span);
        }
    }
    if survey.is_module {
        writer.link(program);
    }
    let ending = ending(program, survey, mode);
    program.body.iter().for_each(|statement| writer.statement(statement, ending));
    if let Ending::CallName(name, arguments) = ending {
        writer.add(&format!("return typeof {name}==='function'?{name}({arguments}):{name}"));
    }
    // A script that is one string is parsed as a directive.
    if let Some(string) = program.directives.last().filter(|last| program.body.is_empty() && !last.is_use_strict()) {
        writer.enclose("return ", string.span, "");
    }
    writer.add("\n}})");
    writer.output.has_implicit_value = matches!(ending, Ending::Value(..));
    Ok(writer.output)
}
