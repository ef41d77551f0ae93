//! Compiled bc: instructions for a stack of numbers.

use std::rc::Rc;

/// A variable's, an array's or a function's name. Names are looked up at run time, because their scope is dynamic.
pub type Name = Rc<str>;

/// What can be assigned to.
#[derive(Clone)]
pub enum Place {
    Variable(Name),
    /// Its index is on the stack, under any value that is assigned.
    Element(Name),
}

pub enum Instruction {
    Number(Rc<[u8]>),
    Load(Place),
    /// Leaves the value on the stack.
    Store(Place),
    Duplicate,
    Pop,
    /// A prefix operator, `length`, `scale` or `sqrt`.
    Unary(&'static str),
    Binary(&'static str),
    Jump(usize),
    JumpIfZero(usize),
    /// For each argument, the array that is passed, or `None` for a number on the stack.
    Call {
        name: Name,
        arguments: Vec<Option<Name>>,
    },
    Return,
    Read,
    Print {
        newline: bool,
    },
    Write(Rc<[u8]>),
    Halt,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number,
    Array,
    ArrayReference,
}

#[derive(Default)]
pub struct Function {
    /// The parameters, then the `auto` variables.
    pub locals: Vec<(Name, Kind)>,
    pub parameter_count: usize,
    pub is_void: bool,
    pub code: Vec<Instruction>,
}
