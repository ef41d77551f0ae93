//! The syntax tree.

use std::cell::OnceCell;
use std::rc::Rc;

use bstr::BString;

/// Commands that run one after another.
pub type List = Vec<Item>;

/// A chain, and whether `&` ends it.
pub struct Item {
    pub chain: Rc<Chain>,
    pub background: bool,
}

/// Pipelines joined by `&&` and `||`. The first one's joint means nothing.
pub type Chain = Vec<(Joint, Pipeline)>;

/// What joins a pipeline to the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Joint {
    And,
    Or,
}

/// Commands joined by `|`. A bare `!` or `time` has none.
pub struct Pipeline {
    pub negated: bool,
    pub timing: Option<Timing>,
    pub commands: Vec<Rc<Command>>,
}

/// The format that the `time` keyword asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    Default,
    Posix,
}

/// A simple or compound command.
pub struct Command {
    pub kind: Kind,
    pub redirects: Vec<Redirect>,
    pub line: u32,
}

/// What a command is.
pub enum Kind {
    Simple { assignments: Vec<Assignment>, words: Vec<Word> },
    Group(List),
    Subshell(List),
    If { branches: Vec<(List, List)>, otherwise: Option<List> },
    While { until: bool, condition: List, body: List },
    For(Iteration),
    Select(Iteration),
    Counting { clauses: Box<[Word; 3]>, body: List },
    Case { subject: Word, arms: Vec<Arm> },
    Arithmetic(Word),
    Condition(Condition),
    Function { name: BString, body: Rc<Command> },
    Coprocess { name: String, body: Rc<Command> },
}

/// A `for` or `select` loop. With no `in` it goes over the positional parameters.
pub struct Iteration {
    pub name: BString,
    pub words: Option<Vec<Word>>,
    pub body: List,
}

/// A branch of `case`.
pub struct Arm {
    pub patterns: Vec<Word>,
    pub body: List,
    /// `;;`, `;&` or `;;&`.
    pub terminator: &'static str,
}

/// The inside of `[[ ]]`.
pub enum Condition {
    Unary(u8, Word),
    Binary(Box<Word>, BString, Box<Word>),
    Not(Box<Condition>),
    Group(Box<Condition>),
    Joined(Joint, Vec<Condition>),
}

/// `name=value`. An array literal is a value whose only part is [`Part::Array`].
pub struct Assignment {
    pub name: String,
    pub subscript: Option<Word>,
    pub append: bool,
    pub value: Word,
}

/// An entry of an array literal.
pub struct Element {
    pub key: Option<Word>,
    pub append: bool,
    pub value: Word,
}

/// A redirection.
pub struct Redirect {
    pub descriptor: Descriptor,
    /// The operator as it is written.
    pub operator: &'static str,
    /// The file, descriptor, string or delimiter.
    pub target: Word,
    /// A here-document's body, which is read after the line ends.
    pub body: Option<Rc<OnceCell<Word>>>,
}

/// What stands before a redirection's operator.
pub enum Descriptor {
    Default,
    Number(u32),
    Variable(String),
}

/// A word, with its text as it was written.
#[derive(Default)]
pub struct Word {
    pub parts: Vec<Part>,
    pub source: BString,
    /// Where unquoted `{`, `,` and `}` stand in `source`, if they could make a brace expansion.
    pub braces: Vec<usize>,
    /// Whether this is `name=value` after `declare` or its like, and so is not split.
    pub declares: bool,
}

impl Word {
    /// The text of a word that has no quotes and no expansions.
    pub fn literal(&self) -> Option<&[u8]> {
        if let [Part::Literal(text)] = self.parts.as_slice() { Some(text) } else { None }
    }
}

/// A piece of a word.
pub enum Part {
    Literal(Vec<u8>),
    Quoted(Vec<u8>),
    DoubleQuoted(Vec<Part>),
    /// `$name` or `${name}`, special and positional parameters included.
    Variable(String),
    Parameter(Box<Parameter>),
    Command(List),
    /// The text between backquotes, which is parsed only when it runs.
    Backquoted(Vec<u8>),
    Arithmetic(Vec<Part>),
    Process {
        writes: bool,
        body: Rc<List>,
    },
    Array(Vec<Element>),
    /// An array literal after `declare -A`, whose words are not split.
    Table(Vec<Element>),
    /// What fails with this message when it is expanded.
    Invalid(String),
}

/// `${…}`.
pub struct Parameter {
    pub name: String,
    pub subscript: Option<Word>,
    pub indirect: bool,
    pub operation: Operation,
}

/// What `${…}` does with its parameter.
pub enum Operation {
    None,
    Length,
    Keys,
    /// `${!prefix@}`, or with `true` `${!prefix*}`.
    Names(bool),
    /// `-`, `=`, `?` or `+`.
    Fallback {
        sign: u8,
        colon: bool,
        word: Vec<Part>,
    },
    Trim {
        suffix: bool,
        longest: bool,
        pattern: Vec<Part>,
    },
    Replace {
        scope: ReplaceScope,
        pattern: Vec<Part>,
        replacement: Vec<Part>,
    },
    Slice {
        offset: Vec<Part>,
        length: Option<Vec<Part>>,
    },
    /// `^`, `,` or `~`.
    Case {
        sign: u8,
        all: bool,
        pattern: Vec<Part>,
    },
    Transform(u8),
}

/// Which matches `${name/…}` replaces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReplaceScope {
    First,
    All,
    Prefix,
    Suffix,
}
