//! The grammar of what binds variables: `as`, `reduce` and `foreach`.

use jaq_core::load::parse::{self, BinaryOp, Def};

use super::lexer::{Kind, Token};
use super::node::{Facts, Node, Outputs, Term};
use super::parser::{Parsed, Parser};
use crate::value::Value;

type Pattern<'s> = parse::Pattern<&'s str>;

/// `first ?// second ?// …`
struct Patterns<'s> {
    first: Pattern<'s>,
    others: Vec<Pattern<'s>>,
    /// The variables of all of them.
    names: Vec<&'s str>,
    /// What matching them adds to the facts of the source.
    facts: Facts,
}

impl<'s> Parser<'s> {
    fn patterns(&mut self) -> Parsed<Patterns<'s>> {
        let (mut names, mut facts) = (Vec::new(), Facts::default());
        let (first, mut others) = (self.pattern(&mut names, &mut facts)?, Vec::new());
        while self.source[self.token.start..].starts_with("?//") {
            self.token = Token::at(self.source, self.token.start + "?//".len());
            others.push(self.pattern(&mut names, &mut facts)?);
        }
        names.sort_unstable();
        names.dedup();
        Ok(Patterns { first, others, names, facts })
    }

    fn pattern(&mut self, names: &mut Vec<&'s str>, facts: &mut Facts) -> Parsed<Pattern<'s>> {
        facts.depth += 1;
        self.bounded(Node::new(Term::Id, *facts))?;
        if self.accept("[") {
            let mut elements = Vec::new();
            while elements.is_empty() || self.accept(",") {
                elements.push(self.nested(|parser| parser.pattern(names, facts))?);
            }
            return self.expect("]").map(|()| Pattern::Arr(elements));
        }
        if !self.accept("{") {
            let name = self.expect_kind(Kind::Variable, "a $variable, '[' or '{'")?.text;
            names.push(name);
            return Ok(Pattern::Var(name));
        }
        let mut entries = Vec::new();
        while entries.is_empty() || self.accept(",") {
            let Token { kind, text, .. } = self.token;
            let key = if kind == Kind::Variable { Node::constant(&text[1..]) } else { self.key()? };
            *facts = facts.and(key.facts);
            let key = self.builder.term(key);
            if kind == Kind::Variable {
                entries.push((key.clone(), self.pattern(names, facts)?));
                if self.token.text != ":" {
                    continue;
                }
            }
            self.expect(":")?;
            entries.push((key, self.nested(|parser| parser.pattern(names, facts))?));
        }
        self.expect("}").map(|()| Pattern::Obj(entries))
    }

    fn with_bound<T>(&mut self, names: &[&'s str], parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = self.bound.len();
        self.bound.extend(names.iter().map(|&name| (name, None)));
        let parsed = parse(self);
        self.bound.truncate(outer);
        parsed
    }

    /// `source as patterns | body`, after its keyword.
    pub fn binding(&mut self, source: Node<'s>) -> Parsed<Node<'s>> {
        let patterns = self.patterns()?;
        self.expect("|")?;
        let body = self.with_bound(&patterns.names, Self::pipe)?;
        let node = self.destructure(source, patterns, body)?;
        self.bounded(node)
    }

    fn destructure(&mut self, mut source: Node<'s>, patterns: Patterns<'s>, body: Node<'s>) -> Parsed<Node<'s>> {
        let Patterns { first, mut others, names, facts } = patterns;
        source.facts = source.facts.and(facts);
        if others.is_empty() {
            return Ok(self.builder.operator(source, BinaryOp::Pipe(Some(first)), body));
        }
        // Each pattern but the last is tried with the body, which is a function so that it is compiled once.
        others.insert(0, first);
        let mut attempts = None;
        for pattern in others.into_iter().rev() {
            let arguments = names.iter().map(|name| Node::variable(name)).collect();
            let call = self.builder.call("#body", arguments, Outputs::Many);
            let matched = self.builder.operator(Node::variable("$#source"), BinaryOp::Pipe(Some(pattern)), call);
            attempts = Some(match attempts {
                None => matched,
                Some(later) => {
                    let restarted = self.builder.pipe(Node::variable("$#input"), later);
                    let attempt = self.builder.attempt(matched, Some(restarted));
                    self.bounded(attempt)?
                }
            });
        }
        let mut node = attempts.unwrap_or_else(Node::identity);
        for name in &names {
            node = self.builder.bind(Node::constant(Value::Null), name, node);
        }
        node = self.builder.bind(Node::identity(), "$#input", node);
        let facts = node.facts.and(body.facts);
        let function = Def { name: "#body", args: names, body: self.builder.term(body) };
        let defined = Node::new(Term::Def(vec![function], self.builder.boxed(node)), facts);
        Ok(self.builder.bind(source, "$#source", defined))
    }

    /// `reduce` or `foreach`, after its keyword.
    pub fn fold(&mut self, is_foreach: bool) -> Parsed<Node<'s>> {
        let mut source = self.expression(0)?;
        self.expect("as")?;
        let patterns = self.patterns()?;
        self.expect("(")?;
        let start = self.enclosed(";")?;
        let (update, extract) = self.with_bound(&patterns.names, |parser| {
            let update = parser.pipe()?;
            Ok((update, if is_foreach && parser.accept(";") { parser.pipe()? } else { Node::identity() }))
        })?;
        self.expect(")")?;
        source.facts = source.facts.and(patterns.facts);
        let pattern = if patterns.others.is_empty() {
            patterns.first
        } else {
            let pattern = Pattern::Arr(patterns.names.iter().map(|&name| Pattern::Var(name)).collect());
            let values = self.builder.array(patterns.names.iter().map(|name| Node::variable(name)).collect());
            source = self.destructure(source, patterns, values)?;
            pattern
        };
        Ok(match is_foreach {
            true => self.builder.foreach(source, pattern, [start, update, extract]),
            false => self.builder.reduce(source, pattern, start, update),
        })
    }
}
