//! A compiled program.
//!
//! The machine has one stack. Global variables and constants are at its bottom, then come each call's parameters and
//! temporary values. Instructions name their operands, so that `sum[$3] += $5 * $6` is two of them and copies no field.

use std::collections::BTreeMap;

use crate::builtin::Builtin;
use crate::syntax::ast::{Operator, Origin, Redirection, Relation};
use crate::value::Value;

/// The built-in variables, in the order of their slots.
pub const SPECIAL_NAMES: &[&str] = &[
    "NF",
    "FS",
    "FPAT",
    "FIELDWIDTHS",
    "RS",
    "OFS",
    "ORS",
    "SUBSEP",
    "CONVFMT",
    "OFMT",
    "IGNORECASE",
    "NR",
    "FNR",
    "RT",
    "RSTART",
    "RLENGTH",
    "FILENAME",
    "ERRNO",
    "ARGIND",
    "ARGC",
    "ARGV",
    "ENVIRON",
    "PROCINFO",
];

/// The slots of the built-in variables.
pub mod slot {
    pub const NF: usize = 0;
    pub const FS: usize = 1;
    pub const FPAT: usize = 2;
    pub const FIELDWIDTHS: usize = 3;
    pub const RS: usize = 4;
    pub const OFS: usize = 5;
    pub const ORS: usize = 6;
    pub const SUBSEP: usize = 7;
    pub const CONVFMT: usize = 8;
    pub const OFMT: usize = 9;
    pub const IGNORECASE: usize = 10;
    pub const NR: usize = 11;
    pub const FNR: usize = 12;
    pub const RT: usize = 13;
    pub const RSTART: usize = 14;
    pub const RLENGTH: usize = 15;
    pub const FILENAME: usize = 16;
    pub const ERRNO: usize = 17;
    pub const ARGIND: usize = 18;
    pub const ARGC: usize = 19;
    pub const ARGV: usize = 20;
    pub const ENVIRON: usize = 21;
    pub const PROCINFO: usize = 22;

    /// The machine must be told when a variable below this slot changes.
    pub const FIRST_UNWATCHED: usize = NR;
}

/// Where an instruction finds a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    /// On top of the stack, from which it is taken. Of several, the last operand is uppermost.
    Stack,
    /// A global variable or a constant.
    Global(u32),
    Local(u32),
    Field(u32),
    FieldCount,
}

/// What an instruction assigns to.
#[derive(Clone, Copy)]
pub enum Target {
    Variable(Operand),
    /// A built-in variable on which the machine's settings depend.
    Watched(u32),
    Element {
        array: Operand,
        key: Operand,
    },
    Field(Operand),
}

/// What an assignment leaves on the stack.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Nothing,
    Old,
    New,
}

/// An index into [`Program::labels`].
#[derive(Clone, Copy)]
pub struct Label(pub u32);

/// One step of a program. Each `Branch…` jumps if its test gives `when`.
#[derive(Clone, Copy)]
pub enum Instruction {
    Push(Operand),
    Pop,
    /// Moves the value that lies under this many others to the top.
    Raise(u32),
    PushField(Operand),
    PushElement {
        array: Operand,
        key: Operand,
    },
    /// Pushes a variable or element as an array, making it one if it has no type.
    PushArray(Target),
    /// Pushes a variable or element of either kind, such that a function can still make an array of it.
    PushArgument(Target),
    Store {
        target: Target,
        value: Operand,
        keep: Keep,
    },
    Update {
        target: Target,
        operator: Operator,
        value: Operand,
        keep: Keep,
    },
    /// Adds the uppermost values to the end of a string, in place.
    Append {
        target: Target,
        count: u32,
    },
    Arithmetic {
        operator: Operator,
        left: Operand,
        right: Operand,
    },
    Concatenate {
        count: u32,
        is_subscript: bool,
    },
    Jump(Label),
    /// A jump backwards, which counts as work.
    Repeat(Label),
    BranchOnTruth {
        value: Operand,
        when: bool,
        to: Label,
    },
    BranchOnRelation {
        relation: Relation,
        left: Operand,
        right: Operand,
        when: bool,
        to: Label,
    },
    BranchOnMatch {
        subject: Operand,
        regex: Operand,
        when: bool,
        to: Label,
    },
    BranchOnKey {
        array: Operand,
        key: Operand,
        when: bool,
        to: Label,
    },
    Delete {
        array: Operand,
        key: Operand,
    },
    /// Deletes from a subarray of a variable. The subscripts are on the stack, the outermost lowest.
    DeleteNested {
        array: Operand,
        count: u32,
    },
    Clear(Operand),
    /// Takes an array and begins a listing of its keys, in the order of `PROCINFO["sorted_in"]`.
    ListKeys(Operand),
    /// Sorts the newest listing with the program's own function, if it has one, calling it and running again as needed.
    SortListing,
    /// Pushes the listing's next key, or jumps at its end.
    NextKey(Label),
    DropListing,
    /// Takes an array and fills it from the listing, as `asort` or `asorti` does.
    StoreListing {
        keys: bool,
    },
    Builtin {
        builtin: Builtin,
        count: u32,
    },
    /// Takes the target's operands, a replacement and a regular expression.
    Substitute {
        target: Target,
        all: bool,
    },
    Call {
        function: u32,
        count: u32,
    },
    /// Calls the function whose name is uppermost.
    CallByName {
        count: u32,
    },
    Return(Operand),
    /// Takes a name, and makes it the destination of the next `Print`.
    Redirect(Redirection),
    Print {
        count: u32,
        formatted: bool,
        redirected: bool,
    },
    /// Takes the name, if the origin has one, and pushes the status. Then it pushes the record, if `into_variable`, or
    /// jumps if there is none.
    Getline {
        origin: Origin,
        into_variable: bool,
        otherwise: Label,
    },
    /// Reads the next record of the main input and runs the rules, or at its end the END rules.
    NextRecord,
    Next,
    NextFile,
    /// Ends a BEGINFILE or ENDFILE rule.
    EndFileRule,
    Exit(Option<Operand>),
    Halt,
}

/// A function, or the rules for one event.
#[derive(Clone, Copy)]
pub struct Routine {
    pub start: Label,
    pub parameter_count: usize,
}

/// A compiled program. It begins at its first instruction.
#[derive(Default)]
pub struct Program {
    pub code: Vec<Instruction>,
    /// The source line of each instruction.
    pub lines: Vec<u32>,
    /// The instruction that each label stands for.
    pub labels: Vec<usize>,
    /// The first values of the global slots.
    pub globals: Vec<Value>,
    pub global_slots: BTreeMap<String, u32>,
    pub functions: Vec<Routine>,
    pub function_numbers: BTreeMap<String, u32>,
    pub begin_file: Option<Routine>,
    pub end_file: Option<Routine>,
    /// Where the `NextRecord` before the rules is.
    pub main_loop: usize,
    /// Where the END rules are.
    pub end: usize,
    /// Whether the program names `RT`, which otherwise need not be kept.
    pub reads_terminator: bool,
}
