//! The built-in functions' names and signatures.

use crate::fault::{Result, fail};

/// A built-in function.
#[derive(Clone, Copy, PartialEq)]
pub enum Builtin {
    And,
    SortValues,
    SortKeys,
    Arctangent,
    Close,
    Complement,
    Cosine,
    Exponential,
    Flush,
    Replace,
    SubstituteAll,
    Index,
    Integer,
    IsArray,
    Length,
    Logarithm,
    ShiftLeft,
    Match,
    MakeTime,
    Or,
    SplitByContent,
    Random,
    ShiftRight,
    Sine,
    Split,
    Format,
    SquareRoot,
    Seed,
    FormatTime,
    ToNumber,
    Substitute,
    Substring,
    System,
    Now,
    ToLower,
    ToUpper,
    TypeOf,
    Xor,
}

const MANY: usize = usize::MAX;

/// Each function's name, and the least and most arguments that it takes, in the order of [`Builtin`].
const SIGNATURES: &[(&str, Builtin, usize, usize)] = &[
    ("and", Builtin::And, 2, MANY),
    ("asort", Builtin::SortValues, 1, 3),
    ("asorti", Builtin::SortKeys, 1, 3),
    ("atan2", Builtin::Arctangent, 2, 2),
    ("close", Builtin::Close, 1, 2),
    ("compl", Builtin::Complement, 1, 1),
    ("cos", Builtin::Cosine, 1, 1),
    ("exp", Builtin::Exponential, 1, 1),
    ("fflush", Builtin::Flush, 0, 1),
    ("gensub", Builtin::Replace, 3, 4),
    ("gsub", Builtin::SubstituteAll, 2, 3),
    ("index", Builtin::Index, 2, 2),
    ("int", Builtin::Integer, 1, 1),
    ("isarray", Builtin::IsArray, 1, 1),
    ("length", Builtin::Length, 0, 1),
    ("log", Builtin::Logarithm, 1, 1),
    ("lshift", Builtin::ShiftLeft, 2, 2),
    ("match", Builtin::Match, 2, 3),
    ("mktime", Builtin::MakeTime, 1, 2),
    ("or", Builtin::Or, 2, MANY),
    ("patsplit", Builtin::SplitByContent, 2, 4),
    ("rand", Builtin::Random, 0, 0),
    ("rshift", Builtin::ShiftRight, 2, 2),
    ("sin", Builtin::Sine, 1, 1),
    ("split", Builtin::Split, 2, 4),
    ("sprintf", Builtin::Format, 1, MANY),
    ("sqrt", Builtin::SquareRoot, 1, 1),
    ("srand", Builtin::Seed, 0, 1),
    ("strftime", Builtin::FormatTime, 0, 3),
    ("strtonum", Builtin::ToNumber, 1, 1),
    ("sub", Builtin::Substitute, 2, 3),
    ("substr", Builtin::Substring, 2, 3),
    ("system", Builtin::System, 1, 1),
    ("systime", Builtin::Now, 0, 0),
    ("tolower", Builtin::ToLower, 1, 1),
    ("toupper", Builtin::ToUpper, 1, 1),
    ("typeof", Builtin::TypeOf, 1, 1),
    ("xor", Builtin::Xor, 2, MANY),
];

/// How an argument is passed.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Scalar,
    /// A scalar, but `/…/` is the expression itself and not a test of the record.
    Regex,
    Array,
    Either,
}

impl Builtin {
    /// The function with this name.
    pub fn named(name: &str) -> Option<Self> {
        SIGNATURES.iter().find(|signature| signature.0 == name).map(|signature| signature.1)
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        SIGNATURES[self as usize].0
    }

    /// Fails unless it takes `count` arguments.
    pub fn check_count(self, count: usize) -> Result {
        let (name, _, least, most) = SIGNATURES[self as usize];
        if !(least..=most).contains(&count) {
            fail!("{count} is invalid as number of arguments for {name}");
        }
        Ok(())
    }

    /// How the argument at `position` is passed.
    pub fn passing(self, position: usize) -> Passing {
        match (self, position) {
            (Self::Length | Self::IsArray | Self::TypeOf, _) => Passing::Either,
            (Self::Split | Self::SplitByContent, 1 | 3) | (Self::Match, 2) => Passing::Array,
            (Self::SortKeys | Self::SortValues, 0 | 1) => Passing::Array,
            (Self::Split | Self::SplitByContent, 2) | (Self::Match, 1) => Passing::Regex,
            (Self::Substitute | Self::SubstituteAll | Self::Replace, 0) => Passing::Regex,
            _ => Passing::Scalar,
        }
    }
}
