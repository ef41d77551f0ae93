//! The operators of an expression, compiled to jumps so that evaluating it needs no recursion.

use std::collections::BTreeMap;

use sandkeep_command::{Context, Result, Writer, bail};

use super::action::Action;
use super::test::Test;
use crate::time::Clock;
use crate::walk::Follow;

const MAX_NESTING: usize = 200;

/// Each works on one truth value.
pub enum Instruction {
    Test(Test),
    Act(Action),
    Not,
    JumpIf(bool, usize),
    Prune,
    Quit,
}

pub struct Program {
    pub code: Vec<Instruction>,
    pub follow: Follow,
    pub min_depth: usize,
    pub max_depth: usize,
    pub contents_first: bool,
    pub clock: Clock,
}

pub struct Parser<'a> {
    pub cx: &'a Context,
    pub rest: &'a [String],
    pub program: Program,
    pub regex_type: &'a str,
    /// The time from which ages are counted.
    pub origin_ms: i64,
    /// The files that actions write to, by path.
    pub outputs: BTreeMap<String, Writer>,
}

impl Program {
    pub fn parse(cx: &Context, words: &[String], follow: Follow) -> Result<Self> {
        let clock = Clock::new(cx)?;
        let origin_ms = clock.now_ms;
        let program =
            Self { code: Vec::new(), follow, min_depth: 0, max_depth: usize::MAX, contents_first: false, clock };
        let mut parser = Parser { cx, rest: words, program, regex_type: "emacs", origin_ms, outputs: BTreeMap::new() };
        if !words.is_empty() {
            parser.list(0)?;
        }
        if !parser.rest.is_empty() {
            bail!("invalid expression; you have too many ')'");
        }
        let code = &mut parser.program.code;
        let deletes = code.iter().any(|instruction| matches!(instruction, Instruction::Act(Action::Delete)));
        let prunes = code.iter().any(|instruction| matches!(instruction, Instruction::Prune));
        if deletes && prunes && !parser.program.contents_first {
            bail!("-delete turns on -depth, under which -prune does nothing; give -depth to carry on anyway");
        }
        parser.program.contents_first |= deletes;
        if !code.iter().any(|instruction| matches!(instruction, Instruction::Act(_))) {
            code.extend([
                Instruction::JumpIf(false, usize::MAX),
                Instruction::Act(Action::Print(cx.out.clone(), b'\n')),
            ]);
        }
        Ok(parser.program)
    }
}

impl<'a> Parser<'a> {
    pub fn next(&mut self) -> Option<&'a str> {
        self.rest.split_off_first().map(String::as_str)
    }

    fn sees(&self, words: &[&str]) -> bool {
        self.rest.first().is_some_and(|word| words.contains(&word.as_str()))
    }

    fn accept(&mut self, words: &[&str]) -> bool {
        self.sees(words) && self.next().is_some()
    }

    fn list(&mut self, nesting: usize) -> Result {
        if nesting > MAX_NESTING {
            bail!("parentheses are nested more than {MAX_NESTING} deep");
        }
        loop {
            self.conjunction(nesting)?;
            while self.accept(&["-o", "-or"]) {
                self.unless(true, nesting, Self::conjunction)?;
            }
            if !self.accept(&[","]) {
                return Ok(());
            }
        }
    }

    fn conjunction(&mut self, nesting: usize) -> Result {
        self.operand(nesting)?;
        while self.accept(&["-a", "-and"]) || !(self.rest.is_empty() || self.sees(&["-o", "-or", ",", ")"])) {
            self.unless(false, nesting, Self::operand)?;
        }
        Ok(())
    }

    /// Compiles a part that is passed over if the value so far is `decided`.
    fn unless(&mut self, decided: bool, nesting: usize, part: fn(&mut Self, usize) -> Result) -> Result {
        let jump = self.program.code.len();
        self.program.code.push(Instruction::JumpIf(decided, 0));
        part(self, nesting)?;
        self.program.code[jump] = Instruction::JumpIf(decided, self.program.code.len());
        Ok(())
    }

    fn operand(&mut self, nesting: usize) -> Result {
        let mut negated = false;
        while self.accept(&["!", "-not"]) {
            negated = !negated;
        }
        match self.next().ok_or("invalid expression; expected an expression at the end")? {
            "(" => {
                self.list(nesting + 1)?;
                if !self.accept(&[")"]) {
                    bail!("invalid expression; expected to find a ')' but didn't see one");
                }
            }
            word @ (")" | "," | "-o" | "-or" | "-a" | "-and") => {
                bail!("invalid expression; expected an expression before '{word}'")
            }
            word => {
                let instruction = self.primary(word)?;
                self.program.code.push(instruction);
            }
        }
        self.program.code.extend(negated.then_some(Instruction::Not));
        Ok(())
    }
}
