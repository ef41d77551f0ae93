//! A piece of a program, with what is known about it before it runs.

use jaq_core::load::Arena;
use jaq_core::load::parse::{self, BinaryOp};

use super::constants::Constants;
use crate::value::Value;

/// jaq's term.
pub type Term<'s> = parse::Term<&'s str>;

/// How many values a filter gives, unless it fails.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outputs {
    #[default]
    One,
    AtMostOne,
    Many,
}

/// What is known about a term.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    pub outputs: Outputs,
    /// How deeply it nests, which is how deeply jaq recurses on it.
    pub depth: usize,
}

impl Facts {
    /// The facts of a term that has both terms as parts, and combines each output of one with each of the other.
    pub fn and(self, other: Self) -> Self {
        Self { outputs: self.outputs.max(other.outputs), depth: self.depth.max(other.depth) }
    }

    /// These facts, with another number of outputs.
    pub fn giving(self, outputs: Outputs) -> Self {
        Self { outputs, ..self }
    }
}

/// A constant or a term.
#[derive(Clone)]
pub enum Form<'s> {
    Constant(Value),
    Term(Term<'s>),
}

/// A piece of a program.
#[derive(Clone)]
pub struct Node<'s> {
    pub form: Form<'s>,
    pub facts: Facts,
}

impl<'s> Node<'s> {
    /// A term whose parts have the facts `parts`.
    pub fn new(term: Term<'s>, parts: Facts) -> Self {
        Self { form: Form::Term(term), facts: Facts { depth: parts.depth + 1, ..parts } }
    }

    /// `.`
    pub fn identity() -> Self {
        Self::new(Term::Id, Facts::default())
    }

    /// `$name`, written with its dollar sign.
    pub fn variable(name: &'s str) -> Self {
        Self::new(Term::Var(name), Facts::default())
    }

    /// A constant.
    pub fn constant(value: impl Into<Value>) -> Self {
        Self { form: Form::Constant(value.into()), facts: Facts::default() }
    }

    /// The value, if this is a constant.
    pub fn as_constant(&self) -> Option<&Value> {
        if let Form::Constant(value) = &self.form { Some(value) } else { None }
    }

    /// Whether this gives one value, whatever its input.
    pub fn ignores_input(&self) -> bool {
        matches!(self.form, Form::Constant(_) | Form::Term(Term::Var(_)))
    }

    /// Whether this may give several values.
    pub fn is_generator(&self) -> bool {
        self.facts.outputs == Outputs::Many
    }
}

/// Builds the nodes of one program.
pub struct Builder<'s> {
    /// Holds the names that are made up.
    pub arena: &'s Arena,
    pub constants: Constants,
    /// Whether `input` or `inputs` has been met, so that the order in which operands run can show.
    pub takes_inputs: bool,
}

impl<'s> Builder<'s> {
    /// The term of a node.
    pub fn term(&mut self, node: Node<'s>) -> Term<'s> {
        match node.form {
            Form::Term(term) => term,
            Form::Constant(value) => Term::Num(self.arena.alloc(self.constants.add(value).to_string())),
        }
    }

    /// The boxed term of a node.
    pub fn boxed(&mut self, node: Node<'s>) -> Box<Term<'s>> {
        Box::new(self.term(node))
    }

    /// An operator with the meaning that jaq gives it.
    pub fn operator(&mut self, left: Node<'s>, operator: BinaryOp<&'s str>, right: Node<'s>) -> Node<'s> {
        let facts = left.facts.and(right.facts);
        Node::new(Term::BinOp(self.boxed(left), operator, self.boxed(right)), facts)
    }

    /// `left | right`
    pub fn pipe(&mut self, left: Node<'s>, right: Node<'s>) -> Node<'s> {
        if matches!(left.form, Form::Term(Term::Id)) { right } else { self.operator(left, BinaryOp::Pipe(None), right) }
    }

    /// `source as $name | body`. A name with `#` in it is one that no filter can use.
    pub fn bind(&mut self, source: Node<'s>, name: &'s str, body: Node<'s>) -> Node<'s> {
        self.operator(source, BinaryOp::Pipe(Some(parse::Pattern::Var(name))), body)
    }

    /// A call of something that gives `outputs`, arguments included.
    pub fn call(&mut self, name: &'s str, arguments: Vec<Node<'s>>, outputs: Outputs) -> Node<'s> {
        let facts = combined(&arguments).giving(outputs);
        // jaq binds one argument within another.
        let facts = Facts { depth: facts.depth + arguments.len(), ..facts };
        Node::new(Term::Call(name, arguments.into_iter().map(|argument| self.term(argument)).collect()), facts)
    }
}

/// The facts of a term with these parts.
pub fn combined(parts: &[Node]) -> Facts {
    parts.iter().fold(Facts::default(), |facts, part| facts.and(part.facts))
}
