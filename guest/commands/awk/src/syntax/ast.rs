//! The tree of a program.

use crate::builtin::Builtin;

/// A whole program, its rules grouped by when they run.
#[derive(Default)]
pub struct Tree {
    pub begin: Vec<Statement>,
    pub begin_file: Vec<Statement>,
    pub rules: Vec<Rule>,
    pub end_file: Vec<Statement>,
    pub end: Vec<Statement>,
    pub functions: Vec<Function>,
}

/// A pattern and its action.
pub struct Rule {
    pub line: u32,
    pub pattern: Option<Expression>,
    /// The second pattern of a range.
    pub until: Option<Expression>,
    pub action: Statement,
}

/// A function's definition.
pub struct Function {
    pub name: String,
    pub parameters: Vec<String>,
    pub body: Statement,
}

/// A statement and the line on which it begins.
pub struct Statement {
    pub line: u32,
    pub action: Action,
}

/// What a statement does.
pub enum Action {
    Block(Vec<Statement>),
    Evaluate(Expression),
    Print {
        formatted: bool,
        arguments: Vec<Expression>,
        redirection: Option<(Redirection, Expression)>,
    },
    If {
        condition: Expression,
        then: Box<Statement>,
        otherwise: Option<Box<Statement>>,
    },
    Loop {
        condition: Option<Expression>,
        step: Option<Box<Statement>>,
        body: Box<Statement>,
        tests_first: bool,
    },
    ForIn {
        variable: Expression,
        array: Expression,
        body: Box<Statement>,
    },
    /// A case without a label is the default.
    Switch {
        subject: Expression,
        cases: Vec<(Option<Expression>, Statement)>,
    },
    Delete(Expression),
    Break,
    Continue,
    Next,
    NextFile,
    Exit(Option<Expression>),
    Return(Option<Expression>),
}

/// Where `print` writes.
#[derive(Clone, Copy, PartialEq)]
pub enum Redirection {
    Replace,
    Append,
    Pipe,
}

/// Where `getline` reads.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Main,
    File,
    Command,
}

/// An arithmetic operator.
#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Power,
}

/// A relational operator.
#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    GreaterOrEqual,
    Greater,
}

type Child = Box<Expression>;

/// An expression.
#[derive(PartialEq)]
pub enum Expression {
    Number(f64),
    String(Vec<u8>),
    /// `/…/`, which as a value is a test of the record.
    Regex(Vec<u8>),
    /// `@/…/`.
    TypedRegex(Vec<u8>),
    Variable(String),
    Field(Child),
    Element(Child, Vec<Expression>),
    /// One or more expressions in parentheses.
    Group(Vec<Expression>),
    Assign(Child, Child),
    Update {
        target: Child,
        operator: Operator,
        value: Child,
        gives_old: bool,
    },
    Conditional(Child, Child, Child),
    Or(Child, Child),
    And(Child, Child),
    Not(Child),
    In(Vec<Expression>, Child),
    Match(Child, Child),
    Compare(Relation, Child, Child),
    Concatenate(Vec<Expression>),
    Arithmetic(Operator, Child, Child),
    Getline {
        origin: Origin,
        name: Option<Child>,
        target: Option<Child>,
    },
    Builtin(Builtin, Vec<Expression>),
    Call(String, Vec<Expression>),
    /// `@name(…)`.
    IndirectCall(Child, Vec<Expression>),
}

impl Expression {
    /// Whether it can stand on the left of `=`.
    pub fn is_assignable(&self) -> bool {
        matches!(self, Self::Variable(_) | Self::Field(_) | Self::Element(..))
    }

    /// The expression inside any single parentheses.
    pub fn ungrouped(&self) -> &Self {
        match self {
            Self::Group(items) if items.len() == 1 => items[0].ungrouped(),
            other => other,
        }
    }

    /// `$0`.
    pub fn record() -> Self {
        Self::Field(Box::new(Self::Number(0.0)))
    }
}
