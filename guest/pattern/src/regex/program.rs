//! The backtracker's instructions.

use std::rc::Rc;

use regex_automata::util::look::Look;

use super::Error;
use super::parse::TOO_BIG;
use super::tree::{Node, UNBOUNDED};
use crate::set::Set;

/// The most instructions that counted repetitions may unroll into.
const MAX_UNROLLED: usize = 500_000;

pub(super) enum Instruction {
    Bytes(Vec<u8>),
    /// As many members as there are, up to `max`, and then fewer and fewer, down to `min`.
    Run {
        set: Rc<Set>,
        min: u32,
        max: u32,
    },
    Look(Look),
    /// Goes on at the first place, and if that fails at the second.
    Split(usize, usize),
    Jump(usize),
    Save(usize),
    Clear(usize),
    /// Fails if nothing has been matched since the slot was saved.
    Progress(usize),
    BackReference {
        group: usize,
        ignore_case: bool,
    },
    /// Tests the instructions that follow, up to their `Match`. `behind` is their least and greatest width.
    Around {
        behind: Option<(u32, u32)>,
        negated: bool,
        next: usize,
    },
    /// Matches the instructions that follow, up to their `Match`, in the first way only.
    Atomic {
        next: usize,
    },
    Match,
}

pub(super) struct Program {
    pub instructions: Vec<Instruction>,
    /// Two for each group, then one for each loop.
    pub slots: usize,
    /// The ASCII bytes with which a match can begin, unless it can be empty.
    pub first_bytes: Option<u128>,
}

impl Program {
    pub fn compile(tree: &Node, groups: usize) -> Result<Self, Error> {
        let mut bits = 0;
        let first_bytes = (!tree.first_bytes(&mut bits)).then_some(bits);
        let mut program = Self { instructions: Vec::new(), slots: 2 * groups + 2, first_bytes };
        program.emit(tree)?;
        program.push(Instruction::Match);
        Ok(program)
    }

    fn here(&self) -> usize {
        self.instructions.len()
    }

    fn push(&mut self, instruction: Instruction) -> usize {
        self.instructions.push(instruction);
        self.here() - 1
    }

    /// Leaves room for an instruction whose target is not known yet.
    fn reserve(&mut self) -> usize {
        self.push(Instruction::Match)
    }

    /// Makes the reserved instruction a choice between going on and skipping to here.
    fn patch_split(&mut self, at: usize, greedy: bool) {
        let (enter, skip) = (at + 1, self.here());
        self.instructions[at] = if greedy { Instruction::Split(enter, skip) } else { Instruction::Split(skip, enter) };
    }

    fn emit(&mut self, node: &Node) -> Result<(), Error> {
        match node {
            Node::Bytes(bytes) => _ = self.push(Instruction::Bytes(bytes.clone())),
            Node::Set(set) => _ = self.push(Instruction::Run { set: set.clone(), min: 1, max: 1 }),
            Node::Look(look) => _ = self.push(Instruction::Look(*look)),
            Node::ResetStart => _ = self.push(Instruction::Save(0)),
            &Node::BackReference { group, ignore_case } => {
                self.push(Instruction::BackReference { group, ignore_case });
            }
            Node::Group(number, body) => {
                self.push(Instruction::Save(2 * number));
                self.emit(body)?;
                self.push(Instruction::Save(2 * number + 1));
            }
            Node::Sequence(nodes) => nodes.iter().try_for_each(|node| self.emit(node))?,
            Node::Choice(nodes) => {
                let mut jumps = Vec::new();
                for node in &nodes[..nodes.len() - 1] {
                    let split = self.reserve();
                    self.emit(node)?;
                    jumps.push(self.reserve());
                    self.patch_split(split, true);
                }
                self.emit(&nodes[nodes.len() - 1])?;
                for jump in jumps {
                    self.instructions[jump] = Instruction::Jump(self.here());
                }
            }
            &Node::Repeat { ref body, min, max, greedy } => match body.as_set() {
                Some(set) if greedy => _ = self.push(Instruction::Run { set, min, max }),
                _ => self.emit_repeat(body, min, max, greedy)?,
            },
            Node::Atomic(body) | Node::Around { body, .. } => {
                let start = self.reserve();
                self.emit(body)?;
                let next = self.push(Instruction::Match) + 1;
                self.instructions[start] = match *node {
                    Node::Around { behind, negated, .. } => {
                        Instruction::Around { behind: behind.then(|| body.width()), negated, next }
                    }
                    _ => Instruction::Atomic { next },
                };
            }
        }
        Ok(())
    }

    fn emit_repeat(&mut self, body: &Node, min: u32, max: u32, greedy: bool) -> Result<(), Error> {
        let (mut splits, copies) = (Vec::new(), if max == UNBOUNDED { min.max(1) } else { max });
        for copy in 0..copies {
            if copy > 0 && self.here() > MAX_UNROLLED {
                return Err(TOO_BIG);
            }
            if copy >= min {
                splits.push(self.reserve());
            }
            if max == UNBOUNDED && copy + 1 == copies { self.emit_loop(body, greedy)? } else { self.emit(body)? }
        }
        if copies == 0 {
            // Every node costs an instruction, so that the limit on them also limits the time spent here.
            self.push(Instruction::Bytes(Vec::new()));
        }
        splits.into_iter().for_each(|split| self.patch_split(split, greedy));
        Ok(())
    }

    /// One turn or more, of which only the first may be empty.
    fn emit_loop(&mut self, body: &Node, greedy: bool) -> Result<(), Error> {
        let slot = self.slots;
        self.slots += 1;
        let start = self.push(Instruction::Clear(slot)) + 1;
        self.emit(body)?;
        self.push(Instruction::Progress(slot));
        let split = self.reserve();
        self.push(Instruction::Save(slot));
        self.push(Instruction::Jump(start));
        self.patch_split(split, greedy);
        Ok(())
    }
}
