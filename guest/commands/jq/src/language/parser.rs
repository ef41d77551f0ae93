//! The parser's state and errors, and the grammar of pipes and operators.

use std::collections::BTreeSet;

use jaq_core::load::Arena;
use jaq_core::load::parse::{BinaryOp, Def};
use jaq_core::ops::{Cmp, Math};

use super::calls::Function;
use super::constants::Constants;
use super::lexer::{Kind, Token};
use super::node::{Builder, Node, Outputs, Term};
use super::{Language, Library, ModuleFinder};
use crate::value::{Object, Value};

/// How deeply brackets and the like may nest.
const MAX_NESTING: usize = 200;

/// How deep a term may be. Every step of a pipe or a sum adds a level.
const MAX_TERM_DEPTH: usize = 600;

/// A part of a filter, or the message of the error in it.
pub type Parsed<T> = Result<T, String>;

/// Parses a filter and the modules that it uses.
pub struct Parser<'s> {
    pub source: &'s str,
    /// The name of the source, for messages.
    pub file: &'s str,
    pub token: Token<'s>,
    pub language: Language,
    pub builder: Builder<'s>,
    pub library: &'s Library,
    /// The variables from the command line.
    pub variables: Option<&'s Object>,
    pub finder: Option<&'s ModuleFinder>,
    /// The functions in scope, innermost last.
    pub functions: Vec<Function<'s>>,
    /// The variables and labels in scope, innermost last. Imported data has its value.
    pub bound: Vec<(&'s str, Option<Value>)>,
    /// The definitions of all modules.
    pub imported: Vec<Def<&'s str>>,
    /// How many functions have been named.
    pub named: usize,
    /// The addresses in the source of the names of the `$`-parameters that are also called as filters.
    pub called_values: BTreeSet<usize>,
    nesting: usize,
}

enum Operator {
    Alternative,
    Assign,
    Modify,
    ModifyWith(BinaryOp<&'static str>),
    Logic(BinaryOp<&'static str>),
    Calculation(BinaryOp<&'static str>),
}

const ASSIGNMENT: u8 = 1;
const COMPARISON: u8 = 4;

/// An operator's precedence and meaning.
fn operator(text: &str) -> Option<(u8, Operator)> {
    let math = |precedence, math| (precedence, Operator::Calculation(BinaryOp::Math(math)));
    let comparison = |order| (COMPARISON, Operator::Calculation(BinaryOp::Cmp(order)));
    let update = |math| (ASSIGNMENT, Operator::ModifyWith(BinaryOp::Math(math)));
    Some(match text {
        "//" => (0, Operator::Alternative),
        "=" => (ASSIGNMENT, Operator::Assign),
        "|=" => (ASSIGNMENT, Operator::Modify),
        "//=" => (ASSIGNMENT, Operator::ModifyWith(BinaryOp::Alt)),
        "+=" => update(Math::Add),
        "-=" => update(Math::Sub),
        "*=" => update(Math::Mul),
        "/=" => update(Math::Div),
        "%=" => update(Math::Rem),
        "or" => (2, Operator::Logic(BinaryOp::Or)),
        "and" => (3, Operator::Logic(BinaryOp::And)),
        "==" => comparison(Cmp::Eq),
        "!=" => comparison(Cmp::Ne),
        "<" => comparison(Cmp::Lt),
        "<=" => comparison(Cmp::Le),
        ">" => comparison(Cmp::Gt),
        ">=" => comparison(Cmp::Ge),
        "+" => math(5, Math::Add),
        "-" => math(5, Math::Sub),
        "*" => math(6, Math::Mul),
        "/" => math(6, Math::Div),
        "%" => math(6, Math::Rem),
        _ => return None,
    })
}

impl<'s> Parser<'s> {
    /// A parser at the start of `source`.
    pub fn new(source: &'s str, arena: &'s Arena, library: &'s Library) -> Self {
        Self {
            source,
            file: "<top-level>",
            token: Token::at(source, 0),
            language: Language::Jq,
            builder: Builder { arena, constants: Constants::default(), takes_inputs: false },
            library,
            variables: None,
            finder: None,
            functions: Vec::new(),
            bound: Vec::new(),
            imported: Vec::new(),
            named: 0,
            called_values: BTreeSet::new(),
            nesting: 0,
        }
    }

    /// The first token at or after `position`.
    pub fn token_at(&self, position: usize) -> Token<'s> {
        let token = Token::at(self.source, position);
        if self.language == Language::Yq { token.widened(self.source) } else { token }
    }

    /// Moves past the current token, and gives it.
    pub fn advance(&mut self) -> Token<'s> {
        let next = self.token_at(self.token.end());
        std::mem::replace(&mut self.token, next)
    }

    /// Moves past the current token if it is `text`.
    pub fn accept(&mut self, text: &str) -> bool {
        (self.token.text == text).then(|| self.advance()).is_some()
    }

    /// Moves past the current token, which must be `text`.
    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.accept(text) { Ok(()) } else { self.unexpected(&format!("'{text}'")) }
    }

    /// Moves past the current token, which must be of a kind, and gives it.
    pub fn expect_kind(&mut self, kind: Kind, description: &str) -> Parsed<Token<'s>> {
        if self.token.kind == kind { Ok(self.advance()) } else { self.unexpected(description) }
    }

    /// The number of the line that a token is on.
    pub fn line_of(&self, token: Token) -> usize {
        1 + self.source[..token.start].matches('\n').count()
    }

    /// An error that shows the line of a token.
    pub fn error<T>(&self, token: Token, message: &str) -> Parsed<T> {
        let line_start = self.source[..token.start].rfind('\n').map_or(0, |at| at + 1);
        let line = self.source[line_start..].lines().next().unwrap_or_default();
        let (number, column) = (self.line_of(token), token.start - line_start);
        let marks = " ".repeat(column) + &"^".repeat(token.text.len().max(1));
        Err(format!("{message} at {}, line {number}, column {}:\n    {line}\n    {marks}", self.file, column + 1))
    }

    /// A syntax error at the current token.
    pub fn unexpected<T>(&self, expected: &str) -> Parsed<T> {
        let found = if self.token.kind == Kind::End { "end of file".into() } else { format!("'{}'", self.token.text) };
        self.error(self.token, &format!("syntax error, unexpected {found}, expecting {expected}"))
    }

    /// Parses something that can hold more of its kind.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting >= MAX_NESTING {
            return self.error(self.token, &format!("the filter nests more than {MAX_NESTING} levels deep"));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    /// Refuses a term that is too deep for jaq's stack.
    pub fn bounded(&self, node: Node<'s>) -> Parsed<Node<'s>> {
        if node.facts.depth > MAX_TERM_DEPTH {
            return self.error(self.token, &format!("the filter chains more than {MAX_TERM_DEPTH} steps"));
        }
        Ok(node)
    }

    /// The whole filter.
    pub fn program(&mut self) -> Parsed<Term<'s>> {
        self.directives()?;
        let body = self.pipe()?;
        self.expect_kind(Kind::End, "end of file")?;
        Ok(self.builder.term(body))
    }

    /// `a, b | c`
    pub fn pipe(&mut self) -> Parsed<Node<'s>> {
        let items = self.pipe_as_items()?;
        Ok(self.builder.sequence(items))
    }

    /// A pipe, as the items of its commas if it has only one stage.
    pub fn pipe_as_items(&mut self) -> Parsed<Vec<Node<'s>>> {
        let mut stages = Vec::new();
        loop {
            let mut items = vec![self.item()?];
            while self.accept(",") {
                items.push(self.item()?);
            }
            if stages.is_empty() && self.token.text != "|" {
                return Ok(items);
            }
            stages.push(self.builder.sequence(items));
            if !self.accept("|") {
                return Ok(vec![self.join_stages(stages)?]);
            }
        }
    }

    /// Joins the stages of a pipe. The last stays outermost, where jaq finds tail calls.
    pub fn join_stages(&mut self, mut stages: Vec<Node<'s>>) -> Parsed<Node<'s>> {
        let mut rest = stages.pop().unwrap_or_else(Node::identity);
        while let Some(stage) = stages.pop() {
            let joined = self.builder.pipe(stage, rest);
            rest = self.bounded(joined)?;
        }
        Ok(rest)
    }

    fn item(&mut self) -> Parsed<Node<'s>> {
        let expression = self.expression(0)?;
        if self.accept("as") { self.nested(|parser| parser.binding(expression)) } else { Ok(expression) }
    }

    /// `label $name | body`, after its keyword.
    pub fn label(&mut self) -> Parsed<Node<'s>> {
        let name = self.label_name()?;
        self.expect("|")?;
        self.bound.push((name, None));
        let body = self.pipe()?;
        self.bound.pop();
        Ok(self.builder.label(name, body))
    }

    /// `break $name`, after its keyword.
    pub fn break_out(&mut self) -> Parsed<Node<'s>> {
        let (token, name) = (self.token, self.label_name()?);
        if !self.bound.iter().any(|bound| bound.0 == name) {
            return self.error(token, &format!("{name} is not defined"));
        }
        Ok(self.builder.call("error", vec![Node::variable(name)], Outputs::AtMostOne))
    }

    fn label_name(&mut self) -> Parsed<&'s str> {
        let variable = self.expect_kind(Kind::Variable, "a $label")?;
        Ok(self.builder.arena.alloc(format!("$*label-{}", &variable.text[1..])))
    }

    /// Terms joined by operators whose precedence is at least `lowest`.
    pub fn expression(&mut self, lowest: u8) -> Parsed<Node<'s>> {
        let mut left = self.term()?;
        while let Some((precedence, meaning)) = operator(self.token.text).filter(|found| found.0 >= lowest) {
            self.advance();
            let right = self.expression(precedence + 1)?;
            if matches!(precedence, ASSIGNMENT | COMPARISON)
                && operator(self.token.text).is_some_and(|next| next.0 == precedence)
            {
                return self.unexpected("brackets around one side");
            }
            let joined = match meaning {
                Operator::Alternative => self.builder.alternative(left, right),
                Operator::Assign => self.builder.assign(left, right),
                Operator::Modify => self.builder.modify(left, right),
                Operator::ModifyWith(operator) => self.builder.modify_with(left, operator, right),
                Operator::Logic(operator) => self.builder.operator(left, operator, right),
                Operator::Calculation(operator) => self.builder.calculation(left, operator, right),
            };
            left = self.bounded(joined)?;
        }
        Ok(left)
    }
}
