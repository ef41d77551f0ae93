//! A parsed script.

use bstr::BString;
use sandkeep_pattern::Regex;

use super::substitute::Substitution;

pub enum Address {
    Line(u64),
    Step {
        first: u64,
        step: u64,
    },
    Last,
    /// `None` stands for the expression last used.
    Match(Option<Regex>),
    /// `+N`, which only ends a range.
    Following(u64),
    /// `~N`, which only ends a range.
    Multiple(u64),
}

pub enum Action {
    /// `{`, and the index of the command after its `}`.
    Block(usize),
    /// `b`, `t` or `T`, and the index of the command to go to.
    Branch(u8, usize),
    /// `a`, `i` or `c`, and the text with its newline.
    Text(u8, Vec<u8>),
    /// `q` or `Q`, and the status.
    Quit(u8, u8),
    List(Option<usize>),
    ReadFile(BString),
    /// `R`, and an index into [`Script::inputs`].
    ReadLine(usize),
    /// `w` or `W`, and an index into [`Script::outputs`].
    Write(u8, usize),
    Execute(Vec<u8>),
    Substitute(Box<Substitution>),
    Translate(Vec<(Vec<u8>, Vec<u8>)>),
    /// A command that is one letter and no more.
    Plain(u8),
}

pub struct Instruction {
    pub first: Option<Address>,
    pub last: Option<Address>,
    pub is_negated: bool,
    pub action: Action,
}

#[derive(Default)]
pub struct Script {
    pub instructions: Vec<Instruction>,
    pub inputs: Vec<BString>,
    pub outputs: Vec<BString>,
    /// A label that is jumped to and not defined, which keeps the script from running.
    pub missing_label: Option<BString>,
    /// Whether it starts with the line `#n`.
    pub is_quiet: bool,
}
