//! From bc's tokens to instructions, in one pass.

mod expressions;

use std::rc::Rc;

use super::instruction::{Function, Instruction, Kind, Name};
use super::lexer::Token;

const MAX_NESTING: usize = 500;

/// Why there is nothing to run.
pub enum Problem {
    /// The next line may complete it.
    Incomplete,
    /// `quit` acts as soon as it is read.
    Quit,
    Invalid(String),
}

type Result<T = ()> = std::result::Result<T, Problem>;

/// What a line defines and does.
pub struct Unit {
    pub definitions: Vec<(Name, Function)>,
    pub code: Vec<Instruction>,
}

struct Loop {
    next: usize,
    breaks: Vec<usize>,
}

struct Compiler<'a> {
    rest: &'a [Token],
    code: Vec<Instruction>,
    loops: Vec<Loop>,
    in_function: bool,
    nesting: usize,
}

pub fn compile(tokens: &[Token]) -> Result<Unit> {
    let mut compiler = Compiler { rest: tokens, code: Vec::new(), loops: Vec::new(), in_function: false, nesting: 0 };
    let mut definitions = Vec::new();
    loop {
        if compiler.accept("define") {
            definitions.push(compiler.function()?);
            continue;
        }
        compiler.optional_statement()?;
        if !compiler.accept(";") {
            compiler.expect("\n")?;
            if compiler.rest.is_empty() {
                return Ok(Unit { definitions, code: compiler.code });
            }
        }
    }
}

fn unescape(text: &[u8]) -> Rc<[u8]> {
    let (mut bytes, mut output) = (text.iter().copied(), Vec::new());
    while let Some(byte) = bytes.next() {
        let escape = |letter| {
            b"abfnrtq\\".iter().position(|&known| known == letter).map(|index| b"\x07\x08\x0c\n\r\t\"\\"[index])
        };
        output.extend(if byte == b'\\' { bytes.next().and_then(escape) } else { Some(byte) });
    }
    output.into()
}

impl Compiler<'_> {
    fn symbol(&self) -> &'static str {
        if let Some(Token::Symbol(symbol)) = self.rest.first() { symbol } else { "" }
    }

    fn accept(&mut self, symbol: &str) -> bool {
        let found = self.symbol() == symbol;
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn unexpected<T>(&self) -> Result<T> {
        Err(match self.rest.first() {
            None => Problem::Incomplete,
            Some(Token::Illegal(character)) => {
                Problem::Invalid(format!("illegal character: {}", character.escape_debug()))
            }
            Some(_) => Problem::Invalid("syntax error".into()),
        })
    }

    fn expect(&mut self, symbol: &str) -> Result {
        if self.accept(symbol) { Ok(()) } else { self.unexpected() }
    }

    fn name(&mut self) -> Result<Name> {
        let [Token::Name(name), rest @ ..] = self.rest else { return self.unexpected() };
        self.rest = rest;
        Ok(name.clone())
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(Problem::Invalid(format!("nested more than {MAX_NESTING} deep")));
        }
        parse(self).inspect(|_| self.nesting -= 1)
    }

    /// Adds an instruction, and gives its address.
    fn emit(&mut self, instruction: Instruction) -> usize {
        self.code.push(instruction);
        self.code.len() - 1
    }

    fn constant(&mut self, digit: u8) {
        self.emit(Instruction::Number([digit].into()));
    }

    /// Makes the jump at `address` lead here.
    fn land(&mut self, address: usize) {
        let here = self.code.len();
        if let Instruction::Jump(to) | Instruction::JumpIfZero(to) = &mut self.code[address] {
            *to = here;
        }
    }

    fn function(&mut self) -> Result<(Name, Function)> {
        let (is_void, name, mut locals) = (self.accept("void"), self.name()?, Vec::new());
        self.expect("(")?;
        if !self.accept(")") {
            self.locals(&mut locals)?;
            self.expect(")")?;
        }
        let parameter_count = locals.len();
        self.accept("\n");
        self.expect("{")?;
        while self.accept("\n") {}
        if self.accept("auto") {
            self.locals(&mut locals)?;
        }
        let outer = std::mem::take(&mut self.code);
        self.in_function = true;
        self.block()?;
        self.in_function = false;
        self.constant(b'0');
        self.emit(Instruction::Return);
        Ok((name, Function { locals, parameter_count, is_void, code: std::mem::replace(&mut self.code, outer) }))
    }

    fn locals(&mut self, locals: &mut Vec<(Name, Kind)>) -> Result {
        loop {
            let (is_reference, name) = (self.accept("*"), self.name()?);
            let mut kind = Kind::Number;
            if is_reference || self.symbol() == "[" {
                self.expect("[")?;
                self.expect("]")?;
                kind = if is_reference { Kind::ArrayReference } else { Kind::Array };
            }
            locals.push((name, kind));
            if !self.accept(",") {
                return Ok(());
            }
        }
    }

    /// The statements that follow `{`.
    fn block(&mut self) -> Result {
        loop {
            self.optional_statement()?;
            if !self.accept(";") && !self.accept("\n") {
                return self.expect("}");
            }
        }
    }

    fn optional_statement(&mut self) -> Result {
        if [";", "\n", "}"].contains(&self.symbol()) { Ok(()) } else { self.nested(Self::statement) }
    }

    fn body(&mut self) -> Result {
        self.accept("\n");
        self.nested(Self::statement)
    }

    fn statement(&mut self) -> Result {
        if let [Token::String(text), rest @ ..] = self.rest {
            self.rest = rest;
            self.emit(Instruction::Write(text.clone()));
            return Ok(());
        }
        let (keyword, start) = (self.symbol(), self.rest);
        self.rest = self.rest.get(1..).unwrap_or_default();
        let instruction = match keyword {
            "{" => return self.block(),
            "if" => return self.if_statement(),
            "while" | "for" => return self.loop_statement(keyword == "for"),
            "print" => return self.print(),
            "quit" => return Err(Problem::Quit),
            "limits" | "warranty" => return Err(Problem::Invalid(format!("{keyword} is not supported"))),
            "halt" => Instruction::Halt,
            "break" | "continue" => {
                let Some(innermost) = self.loops.last_mut() else {
                    return Err(Problem::Invalid(format!("{keyword} outside a for/while")));
                };
                innermost.breaks.extend((keyword == "break").then_some(self.code.len()));
                Instruction::Jump(innermost.next)
            }
            "return" if !self.in_function => return Err(Problem::Invalid("return outside of a function".into())),
            "return" => {
                if let [Token::Symbol("("), Token::Symbol(")"), rest @ ..] = self.rest {
                    self.rest = rest;
                }
                if [";", "\n", "}", "else"].contains(&self.symbol()) {
                    self.constant(b'0');
                } else {
                    self.expression(0)?;
                }
                Instruction::Return
            }
            _ => {
                self.rest = start;
                if self.expression(0)? { Instruction::Pop } else { Instruction::Print { newline: true } }
            }
        };
        self.emit(instruction);
        Ok(())
    }

    fn print(&mut self) -> Result {
        loop {
            if let [Token::String(text), rest @ ..] = self.rest {
                self.rest = rest;
                self.emit(Instruction::Write(unescape(text)));
            } else {
                self.expression(0)?;
                self.emit(Instruction::Print { newline: false });
            }
            if !self.accept(",") {
                return Ok(());
            }
        }
    }

    fn parenthesised(&mut self) -> Result {
        self.expect("(")?;
        self.expression(0)?;
        self.expect(")")
    }

    fn if_statement(&mut self) -> Result {
        self.parenthesised()?;
        let mut skip = self.emit(Instruction::JumpIfZero(0));
        self.body()?;
        if self.accept("else") {
            let test = std::mem::replace(&mut skip, self.emit(Instruction::Jump(0)));
            self.land(test);
            self.body()?;
        }
        self.land(skip);
        Ok(())
    }

    /// One of the three parts of `for`, and the symbol that ends it. An empty part is 1.
    fn clause(&mut self, end: &str) -> Result {
        if self.symbol() == end {
            self.constant(b'1');
        } else {
            self.expression(0)?;
        }
        self.expect(end)
    }

    fn loop_statement(&mut self, is_for: bool) -> Result {
        let mut next = self.code.len();
        if is_for {
            self.expect("(")?;
            self.clause(";")?;
            next = self.emit(Instruction::Pop) + 1;
            self.clause(";")?;
        } else {
            self.parenthesised()?;
        }
        let breaks = vec![self.emit(Instruction::JumpIfZero(0))];
        if is_for {
            let to_body = self.emit(Instruction::Jump(0));
            self.clause(")")?;
            self.code.extend([Instruction::Pop, Instruction::Jump(next)]);
            self.land(to_body);
            next = to_body + 1;
        }
        self.loops.push(Loop { next, breaks });
        self.body()?;
        self.emit(Instruction::Jump(next));
        self.loops.pop().into_iter().flat_map(|finished| finished.breaks).for_each(|address| self.land(address));
        Ok(())
    }
}
