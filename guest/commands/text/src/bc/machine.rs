//! Runs bc's instructions.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use num_traits::Zero;
use sandkeep_command::{Context, Error, Reader, Result, bail};

use super::decimal::{Decimal, MAX_DIGITS, check_digits};
use super::instruction::{Function, Instruction, Kind, Name, Place};
use super::library;
use super::printer::{self, Printer};

const MAX_CALL_DEPTH: usize = 100_000;
const MAX_INDEX: i64 = 16_777_215;

type Array = Rc<RefCell<BTreeMap<i64, Decimal>>>;

/// Whether the program goes on.
#[derive(PartialEq)]
pub enum Flow {
    Continue,
    Halt,
}

/// What a function's local name meant before the call.
enum Hidden {
    Number(Name, Option<Decimal>),
    Array(Name, Option<Array>),
}

struct Frame {
    name: Name,
    function: Rc<Function>,
    counter: usize,
    hidden: Vec<Hidden>,
    /// `ibase` when the call began, by which the function's constants are read.
    input_base: u32,
}

pub struct Machine<'a> {
    cx: &'a Context,
    pub stdin: Reader,
    printer: Printer<'a>,
    functions: BTreeMap<Name, Rc<Function>>,
    numbers: BTreeMap<Name, Decimal>,
    arrays: BTreeMap<Name, Array>,
    stack: Vec<Decimal>,
    frames: Vec<Frame>,
    scale: u32,
    input_base: u32,
    output_base: u32,
}

impl<'a> Machine<'a> {
    pub fn new(cx: &'a Context) -> Self {
        Self {
            cx,
            stdin: cx.stdin(),
            printer: Printer::new(cx),
            functions: BTreeMap::new(),
            numbers: BTreeMap::new(),
            arrays: BTreeMap::new(),
            stack: Vec::new(),
            frames: Vec::new(),
            scale: if cx.args.has("l") { 20 } else { 0 },
            input_base: 10,
            output_base: 10,
        }
    }

    pub fn define(&mut self, definitions: Vec<(Name, Function)>) {
        self.functions.extend(definitions.into_iter().map(|(name, function)| (name, Rc::new(function))));
    }

    /// Runs a line. An error is reported, and ends only that line.
    pub async fn run(&mut self, code: Vec<Instruction>) -> Result<Flow> {
        self.enter("(main)".into(), Rc::new(Function { code, ..Function::default() }), Vec::new());
        let mut result = self.execute().await;
        if let Err(Error::Message(message)) = &result {
            self.report("error", message).await;
            result = Ok(Flow::Continue);
        }
        while self.leave().is_some() {}
        self.stack.clear();
        result
    }

    async fn report(&self, severity: &str, message: &str) {
        let function = self.frames.last().map_or("", |frame| &frame.name);
        self.cx.write_error(format!("Runtime {severity} (func={function}): {message}\n")).await;
    }

    async fn execute(&mut self) -> Result<Flow> {
        while let Some(frame) = self.frames.last_mut() {
            let (function, base) = (frame.function.clone(), frame.input_base);
            let Some(instruction) = function.code.get(frame.counter) else { break };
            frame.counter += 1;
            match instruction {
                Instruction::Jump(to) => frame.counter = *to,
                Instruction::JumpIfZero(to) => {
                    if self.stack.pop().is_some_and(|test| test.digits.is_zero()) {
                        frame.counter = *to;
                    }
                }
                Instruction::Number(digits) => {
                    self.stack
                        .push(Decimal::parse(digits, if self.frames.len() > 1 { base } else { self.input_base })?);
                }
                Instruction::Load(place) => self.load(place)?,
                Instruction::Store(place) => self.store(place).await?,
                Instruction::Duplicate => self.stack.extend(self.stack.last().cloned()),
                Instruction::Pop => drop(self.pop()),
                Instruction::Unary(operator) => self.unary(operator)?,
                Instruction::Binary(operator) => self.binary(operator).await?,
                Instruction::Call { name, arguments } => self.call(name, arguments)?,
                Instruction::Return => self.finish_call(),
                Instruction::Read => self.read().await?,
                Instruction::Print { newline } => {
                    let value = self.pop();
                    self.printer.write(printer::format(&value, self.output_base)?.as_bytes());
                    self.printer.write(if *newline { b"\n" } else { b"" });
                    self.numbers.insert("last".into(), value);
                }
                Instruction::Write(text) => self.printer.write(text),
                Instruction::Halt => return Ok(Flow::Halt),
            }
            self.cx.out.drain().await?;
            sandkeep_runtime::spend(1 + self.stack.last().map_or(0, |value| value.size() as usize / 16)).await;
        }
        Ok(Flow::Continue)
    }

    fn pop(&mut self) -> Decimal {
        self.stack.pop().unwrap_or_default()
    }

    fn array(&mut self, name: &Name) -> Array {
        self.arrays.entry(name.clone()).or_default().clone()
    }

    fn pop_index(&mut self, array: &str) -> Result<i64> {
        match self.pop().integer() {
            index @ 0..=MAX_INDEX => Ok(index),
            _ => bail!("Array {array} subscript out of bounds."),
        }
    }

    fn load(&mut self, place: &Place) -> Result {
        let value = match place {
            Place::Element(name) => self.array(name).borrow().get(&self.pop_index(name)?).cloned(),
            Place::Variable(name) => match &**name {
                "scale" => Some(self.scale.into()),
                "ibase" => Some(self.input_base.into()),
                "obase" => Some(self.output_base.into()),
                _ => self.numbers.get(name).cloned(),
            },
        };
        self.stack.push(value.unwrap_or_default());
        Ok(())
    }

    async fn store(&mut self, place: &Place) -> Result {
        let value = self.pop();
        match place {
            Place::Element(name) => drop(self.array(name).borrow_mut().insert(self.pop_index(name)?, value.clone())),
            Place::Variable(name) => match &**name {
                "scale" => self.scale = self.bounded(name, &value, 0, MAX_DIGITS).await,
                "ibase" => self.input_base = self.bounded(name, &value, 2, 36).await,
                "obase" => self.output_base = self.bounded(name, &value, 2, i32::MAX as u32).await,
                _ => drop(self.numbers.insert(name.clone(), value.clone())),
            },
        }
        self.stack.push(value);
        Ok(())
    }

    async fn bounded(&self, name: &str, value: &Decimal, least: u32, most: u32) -> u32 {
        let bounded = value.integer().clamp(least.into(), most.into());
        if bounded != value.integer() {
            let fault = if bounded == i64::from(least) { "small" } else { "large" };
            self.report("warning", &format!("{name} too {fault}, set to {bounded}")).await;
        }
        bounded as u32
    }

    fn unary(&mut self, operator: &str) -> Result {
        let value = self.pop();
        self.stack.push(match operator {
            "-" => value.negated(),
            "!" => u32::from(value.digits.is_zero()).into(),
            "length" => value.length().into(),
            "scale" => value.scale.into(),
            _ => value.square_root(self.scale)?,
        });
        Ok(())
    }

    async fn binary(&mut self, operator: &str) -> Result {
        let (right, left) = (self.pop(), self.pop());
        if operator == "^" && right.scale > 0 {
            self.report("warning", "non-zero scale in exponent").await;
        }
        let result = match operator {
            "+" => left.plus(&right),
            "-" => left.plus(&right.negated()),
            "*" => left.times(&right, self.scale),
            "/" => left.divided(&right, self.scale)?,
            "%" => left.remainder(&right, self.scale)?,
            "^" => left.raised(right.integer(), self.scale)?,
            "!=" => u32::from(left.compare(&right).is_ne()).into(),
            // Each other comparison is spelled with the signs of the orderings that satisfy it.
            _ => u32::from(operator.contains(['<', '=', '>'][(left.compare(&right) as i8 + 1) as usize])).into(),
        };
        check_digits(result.size())?;
        self.stack.push(result);
        Ok(())
    }

    async fn read(&mut self) -> Result {
        let Some(line) = self.stdin.line(b'\n').await? else { bail!("read() has no more input") };
        let line = line.trim_ascii();
        let digits = line.strip_prefix(b"-").unwrap_or(line);
        if !digits.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'.') {
            bail!("read() needs a line that holds one number");
        }
        let value = Decimal::parse(digits, self.input_base)?;
        self.stack.push(if digits.len() < line.len() { value.negated() } else { value });
        Ok(())
    }

    fn call(&mut self, name: &Name, arguments: &[Option<Name>]) -> Result {
        let numbers = self.stack.split_off(self.stack.len() - arguments.iter().filter(|array| array.is_none()).count());
        let Some(function) = self.functions.get(name).cloned() else {
            let result = self.cx.args.has("l").then(|| library::call(name, &numbers, self.scale)).flatten();
            self.stack.push(result.ok_or_else(|| format!("Function {name} not defined."))??);
            return Ok(());
        };
        if arguments.len() != function.parameter_count {
            bail!("Parameter number mismatch");
        }
        if arguments.iter().zip(&function.locals).any(|(array, (_, kind))| array.is_none() != (*kind == Kind::Number)) {
            bail!("Parameter type mismatch");
        }
        if self.frames.len() > MAX_CALL_DEPTH {
            bail!("calls are nested more than {MAX_CALL_DEPTH} deep");
        }
        let arrays: Vec<Array> = arguments.iter().flatten().map(|name| self.array(name)).collect();
        let (mut numbers, mut arrays) = (numbers.into_iter(), arrays.into_iter());
        let hide = |(name, kind): &(Name, Kind)| match kind {
            Kind::Number => {
                Hidden::Number(name.clone(), self.numbers.insert(name.clone(), numbers.next().unwrap_or_default()))
            }
            _ => {
                let given = arrays.next().unwrap_or_default();
                let array = if *kind == Kind::Array { Rc::new((*given).clone()) } else { given };
                Hidden::Array(name.clone(), self.arrays.insert(name.clone(), array))
            }
        };
        let hidden = function.locals.iter().map(hide).collect();
        self.enter(name.clone(), function, hidden);
        Ok(())
    }

    fn enter(&mut self, name: Name, function: Rc<Function>, hidden: Vec<Hidden>) {
        self.frames.push(Frame { name, function, counter: 0, hidden, input_base: self.input_base });
    }

    fn leave(&mut self) -> Option<Rc<Function>> {
        let frame = self.frames.pop()?;
        for hidden in frame.hidden.into_iter().rev() {
            match hidden {
                Hidden::Number(name, value) => drop(self.numbers.insert(name, value.unwrap_or_default())),
                Hidden::Array(name, array) => drop(self.arrays.insert(name, array.unwrap_or_default())),
            }
        }
        Some(frame.function)
    }

    /// Returns. A void function that stands as a statement has no value to print.
    fn finish_call(&mut self) {
        if self.leave().is_some_and(|function| function.is_void)
            && let Some(caller) = self.frames.last_mut()
            && let Some(Instruction::Print { newline: true }) = caller.function.code.get(caller.counter)
        {
            caller.counter += 1;
            self.stack.pop();
        }
    }
}
