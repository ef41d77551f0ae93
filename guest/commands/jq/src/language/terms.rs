//! The grammar of terms: literals, paths and the constructs that begin with a keyword.

use jaq_core::load::parse::BinaryOp;
use jaq_core::ops::Math;

use super::lexer::{KEYWORDS, Kind, Token};
use super::node::{Node, Outputs, Term};
use super::parser::{Parsed, Parser};
use crate::json::unescape;
use crate::value::{Value, parse_number};

impl<'s> Parser<'s> {
    /// A term with its suffixes.
    pub fn term(&mut self) -> Parsed<Node<'s>> {
        let mut node = self.nested(Self::primary)?;
        loop {
            node = self.bounded(node)?;
            node = match (self.token.kind, self.token.text) {
                (Kind::Field, _) => {
                    let key = Node::constant(&self.advance().text[1..]);
                    self.indexed(node, key)
                }
                (_, ".") => {
                    self.advance();
                    match (self.token.kind, self.token.text) {
                        (_, "[") => node,
                        (Kind::Format, _) | (_, "\"") => self.string_index(node)?,
                        _ => return self.unexpected("a string or '['"),
                    }
                }
                (_, "[") => self.nested(|parser| parser.brackets(node))?,
                (_, "?") => {
                    self.advance();
                    self.builder.attempt(node, None)
                }
                _ => return Ok(node),
            };
        }
    }

    fn indexed(&mut self, base: Node<'s>, key: Node<'s>) -> Node<'s> {
        let is_optional = self.accept("?");
        self.builder.index(base, key, is_optional)
    }

    fn string_index(&mut self, base: Node<'s>) -> Parsed<Node<'s>> {
        let key = self.nested(Self::string)?;
        Ok(self.indexed(base, key))
    }

    /// `base[]`, `base[key]` or `base[start:end]`.
    fn brackets(&mut self, base: Node<'s>) -> Parsed<Node<'s>> {
        self.advance();
        if self.accept("]") {
            let is_optional = self.accept("?");
            let each = self.builder.each(is_optional);
            return Ok(self.builder.pipe(base, each));
        }
        let has_start = self.token.text != ":";
        let mut key = if has_start { self.pipe()? } else { Node::constant(Value::Null) };
        if self.accept(":") {
            let end = if has_start && self.token.text == "]" { Node::constant(Value::Null) } else { self.pipe()? };
            key = self.builder.object(vec![(Node::constant("start"), key), (Node::constant("end"), end)]);
        }
        self.expect("]")?;
        Ok(self.indexed(base, key))
    }

    fn primary(&mut self) -> Parsed<Node<'s>> {
        let token = self.token;
        let next = || Token::at(self.source, token.end());
        match (token.kind, token.text) {
            (Kind::Field, _) => return Ok(Node::identity()),
            (_, "\"") => return self.string(),
            (Kind::Format, _) if next().text == "\"" => return self.string(),
            (_, "def") => return self.definitions(),
            (Kind::Word, word) if !KEYWORDS.contains(&word) => return self.call(),
            _ => self.advance(),
        };
        match (token.kind, token.text) {
            (Kind::Number, digits) => Ok(Node::constant(parse_number(digits.as_bytes()).unwrap_or_default())),
            (Kind::Variable, _) => self.variable(token),
            (Kind::Format, name) => Ok(self.format(&name[1..])),
            (_, ".") if self.token.text == "\"" || self.token.kind == Kind::Format => {
                self.string_index(Node::identity())
            }
            (_, ".") => Ok(Node::identity()),
            (_, "..") => Ok(self.builder.call("recurse", Vec::new(), Outputs::Many)),
            (_, "-") => self.negation(),
            (_, "(") => self.enclosed(")"),
            (_, "[") => {
                let items = if self.token.text == "]" { Vec::new() } else { self.pipe_as_items()? };
                self.expect("]")?;
                Ok(self.builder.array(items))
            }
            (_, "{") => self.object(),
            (_, "if") => self.conditional(),
            (_, "try") => {
                let body = self.term()?;
                let handler = self.accept("catch").then(|| self.term()).transpose()?;
                Ok(self.builder.attempt(body, handler))
            }
            (_, "reduce") => self.fold(false),
            (_, "foreach") => self.fold(true),
            (_, "label") => self.label(),
            (_, "break") => self.break_out(),
            _ => {
                self.token = token;
                self.unexpected("a filter")
            }
        }
    }

    /// A pipe and the token that ends it.
    pub fn enclosed(&mut self, close: &str) -> Parsed<Node<'s>> {
        let node = self.pipe()?;
        self.expect(close)?;
        Ok(node)
    }

    fn negation(&mut self) -> Parsed<Node<'s>> {
        let operand = self.term()?;
        if let Some(Ok(negated)) = operand.as_constant().map(|value| -value.clone()) {
            return Ok(Node::constant(negated));
        }
        let facts = operand.facts;
        Ok(Node::new(Term::Neg(self.builder.boxed(operand)), facts))
    }

    fn conditional(&mut self) -> Parsed<Node<'s>> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.accept("elif") {
            branches.push((self.enclosed("then")?, self.pipe()?));
        }
        let mut node = if self.accept("else") { self.pipe()? } else { Node::identity() };
        self.expect("end")?;
        while let Some((condition, branch)) = branches.pop() {
            let joined = self.builder.conditional(condition, branch, node);
            node = self.bounded(joined)?;
        }
        Ok(node)
    }

    fn format(&mut self, name: &str) -> Node<'s> {
        match name {
            "text" => self.builder.call("tostring", Vec::new(), Outputs::One),
            _ => self.builder.call("format", vec![Node::constant(name)], Outputs::One),
        }
    }

    /// A string, and the format before it if there is one.
    pub fn string(&mut self) -> Parsed<Node<'s>> {
        let format = if self.token.kind == Kind::Format { &self.advance().text[1..] } else { "text" };
        if self.token.text != "\"" {
            return self.unexpected("a string");
        }
        let (opening, source) = (self.token, self.source);
        let (mut position, mut text, mut parts) = (opening.end(), String::new(), Vec::new());
        loop {
            let Some(length) = source[position..].find(['"', '\\']) else {
                return self.error(opening, "syntax error, unterminated string");
            };
            text.push_str(&source[position..][..length]);
            position += length + 1;
            let (is_end, rest) = (source[..position].ends_with('"'), &source[position..]);
            if !is_end && !rest.starts_with('(') {
                let backslash = Token { text: "\\", start: position - 1, ..opening };
                let (character, length) =
                    unescape(rest.as_bytes()).or_else(|message| self.error(backslash, message))?;
                text.push(character);
                position += length;
                continue;
            }
            if !text.is_empty() || (is_end && parts.is_empty()) {
                parts.push(Node::constant(std::mem::take(&mut text)));
            }
            self.token = self.token_at(position + usize::from(!is_end));
            if is_end {
                return Ok(self.concatenation(parts));
            }
            let (value, formatted) = (self.pipe()?, self.format(format));
            if self.token.text != ")" {
                return self.unexpected("')'");
            }
            position = self.token.end();
            parts.push(self.builder.pipe(value, formatted));
        }
    }

    fn concatenation(&mut self, mut parts: Vec<Node<'s>>) -> Node<'s> {
        if parts.len() < 2 {
            return parts.pop().unwrap_or_else(|| Node::constant(""));
        }
        let later = parts.split_off(parts.len() / 2);
        let (left, right) = (self.concatenation(parts), self.concatenation(later));
        self.builder.calculation(left, BinaryOp::Math(Math::Add), right)
    }

    /// A key that is a word, a string, or a filter in brackets.
    pub fn key(&mut self) -> Parsed<Node<'s>> {
        let token = self.token;
        let key = match (token.kind, token.text) {
            (Kind::Word, _) => Node::constant(self.advance().text),
            (Kind::Format, _) | (_, "\"") => self.string()?,
            (_, "(") => {
                self.advance();
                self.enclosed(")")?
            }
            _ => return self.unexpected("a key (put brackets around an expression)"),
        };
        match key.as_constant().map(|value| value.clone().into_key()) {
            Some(Err(failure)) => self.error(token, &failure.into_val().to_text()),
            _ => Ok(key),
        }
    }

    fn object(&mut self) -> Parsed<Node<'s>> {
        let mut fields = Vec::new();
        while self.token.text != "}" {
            fields.push(self.field()?);
            if !self.accept(",") {
                break;
            }
        }
        self.expect("}")?;
        Ok(self.builder.object(fields))
    }

    fn field(&mut self) -> Parsed<(Node<'s>, Node<'s>)> {
        let token = self.token;
        let is_variable = token.kind == Kind::Variable;
        let key = if is_variable {
            self.advance();
            self.variable(token)?
        } else {
            self.key()?
        };
        if self.accept(":") {
            let mut stages = vec![self.expression(0)?];
            while self.accept("|") {
                stages.push(self.expression(0)?);
            }
            return Ok((key, self.join_stages(stages)?));
        }
        match token.text {
            "(" => self.unexpected("':'"),
            name if is_variable => Ok((Node::constant(&name[1..]), key)),
            _ => Ok((key.clone(), self.builder.index(Node::identity(), key, false))),
        }
    }
}
