//! The machine that runs a compiled program.
//!
//! It is synchronous and does not recurse. When it must wait, [`Machine::execute`] returns a [`Wait`], which the driver
//! awaits. An instruction that cannot finish yet leaves the stack as it was, and runs again after the wait.

mod builtins;
mod calls;
mod driver;
mod execute;
mod input;
mod listing;
mod operands;
mod output;
mod searching;
mod settings;
mod time;

use sandkeep_command::{Context, Writer};

use crate::bytecode::{Label, Program};
use crate::format::{DEFAULT_FRACTION_FORMAT, Formatter};
use crate::patterns::Patterns;
use crate::record::Record;
use crate::source::Terminator;
use crate::text::{Encoding, Text};
use crate::value::Value;

/// How many records, calls or turns of a loop come between two yields.
const FUEL_PER_TURN: usize = 8192;

/// Handling this many bytes of a string counts as one of those.
const BYTES_PER_FUEL: usize = 32;

/// Comparing, converting and looking up strings is not counted, to keep it quick. So each unit of work counts once more
/// for this many bytes of the longest string so far, up to a weight that keeps yields cheap beside a tight loop.
const BYTES_PER_WEIGHT: usize = 2048;
const MAX_WEIGHT: usize = 256;

/// What the command line says about how to run.
#[derive(Clone, Copy)]
pub struct Modes {
    pub encoding: Encoding,
    pub csv: bool,
    /// Whether what is printed while a file is read replaces that file.
    pub in_place: bool,
}

/// Why the machine has returned to its driver.
enum Wait {
    Yield,
    /// More of the main input is needed.
    MainInput,
    /// More of the file or command with this name is needed.
    Input(Text),
    Flush(Writer),
    FlushAll,
    /// Closes what has this name, and pushes the status.
    Close(Text),
    /// Runs this command, and pushes the status.
    System(Text),
    Done,
}

/// What an instruction that may have to wait gives.
type Step = crate::fault::Result<Option<Wait>>;

/// A running program.
pub struct Machine<'a> {
    cx: &'a Context,
    program: &'a Program,
    modes: Modes,
    /// The next instruction.
    counter: usize,
    stack: Vec<Value>,
    /// Where the running function's parameters begin.
    base: usize,
    frames: Vec<calls::Frame>,
    listings: Vec<listing::Listing>,
    fuel: usize,
    longest_string: usize,
    phase: calls::Phase,
    record: Record,
    patterns: Patterns,
    /// Which of `FS`, `FPAT` and `FIELDWIDTHS` was assigned last.
    splitting_slot: usize,
    terminator: Terminator,
    /// `CONVFMT`.
    fraction_format: Text,
    inputs: input::Inputs,
    outputs: output::Outputs,
    random: builtins::Random,
    /// Space for building a string, kept so that it need not be allocated each time.
    scratch: Vec<u8>,
    /// The same, for the parts that `split` finds.
    parts: crate::splitter::Fields,
}

impl<'a> Machine<'a> {
    /// A machine that is about to run `program` on the files and assignments in `operands`.
    pub fn new(
        cx: &'a Context,
        program: &'a Program,
        patterns: Patterns,
        modes: Modes,
        operands: &[bstr::BString],
    ) -> Self {
        let mut machine = Self {
            cx,
            program,
            modes,
            counter: 0,
            stack: program.globals.clone(),
            base: 0,
            frames: Vec::new(),
            listings: Vec::new(),
            fuel: FUEL_PER_TURN,
            longest_string: 0,
            phase: calls::Phase::Main,
            record: Record::default(),
            patterns,
            splitting_slot: crate::bytecode::slot::FS,
            terminator: Terminator::Byte(b'\n'),
            fraction_format: DEFAULT_FRACTION_FORMAT.into(),
            inputs: input::Inputs::default(),
            outputs: output::Outputs::new(cx),
            random: builtins::Random::new(1.0),
            scratch: Vec::new(),
            parts: Default::default(),
        };
        machine.initialise_variables(operands);
        machine
    }

    #[inline]
    fn jump(&mut self, to: Label) {
        self.counter = self.program.labels[to.0 as usize];
    }

    /// Makes the current instruction run again after `wait`.
    fn retry(&mut self, wait: Wait) -> Step {
        self.counter -= 1;
        Ok(Some(wait))
    }

    /// Counts one unit of work, and says whether it is time to yield.
    #[inline]
    fn is_due(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1 + (self.longest_string / BYTES_PER_WEIGHT).min(MAX_WEIGHT));
        self.fuel == 0
    }

    /// Counts the work of handling a string.
    #[inline]
    fn charge(&mut self, bytes: usize) {
        self.fuel = self.fuel.saturating_sub(bytes / BYTES_PER_FUEL);
        self.longest_string = self.longest_string.max(bytes);
    }

    #[inline]
    fn text(&self, value: &Value) -> Text {
        value.text(&self.fraction_format)
    }

    fn formatter(&self) -> Formatter<'_> {
        Formatter { fraction_format: &self.fraction_format, encoding: self.modes.encoding }
    }
}
