//! A backtracking matcher whose stack is on the heap.

use std::cell::{Cell, RefCell};

use regex_automata::util::look::{Look, LookMatcher};
use regex_automata::util::primitives::NonMaxUsize;

use super::program::{Instruction, Program};
use super::{Slot, span};
use crate::character;

const STEPS_PER_POLL: usize = 32 * 1024;
const SKIPPED_BYTES_PER_STEP: usize = 8;

/// The allowance is used up, or the run must end.
pub(super) struct GaveUp;

/// What to do when the way ahead has failed.
enum Frame {
    Resume {
        next: usize,
        at: usize,
    },
    /// Gives back the character before `at`, which lies after `floor`.
    Shorten {
        next: usize,
        at: usize,
        floor: usize,
        is_bytewise: bool,
    },
    Restore(usize, Slot),
}

#[derive(Default)]
struct Scratch {
    stack: Vec<Frame>,
    slots: Vec<Slot>,
    best: Vec<Slot>,
    steps_left: usize,
}

pub(super) struct Backtracker {
    program: Program,
    /// For each byte, whether a match may begin with it, unless one can be empty.
    first_bytes: Option<[bool; 256]>,
    is_bytewise: bool,
    scratch: RefCell<Scratch>,
}

/// Which match ends an attempt.
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    First,
    Longest,
    EndingAt(usize),
}

struct Search<'a> {
    instructions: &'a [Instruction],
    text: &'a [u8],
    scratch: &'a mut Scratch,
    is_limited: bool,
    is_bytewise: bool,
}

impl Backtracker {
    pub fn new(program: Program, is_bytewise: bool) -> Self {
        let first_bytes =
            program.first_bytes.map(|bits| std::array::from_fn(|byte| byte > 127 || bits >> byte & 1 == 1));
        Self { program, first_bytes, is_bytewise, scratch: RefCell::default() }
    }

    /// Fills `slots` from the first match. Steps are taken from `allowance`; without one, the search polls.
    pub fn search(
        &self,
        text: &[u8],
        from: usize,
        longest: bool,
        allowance: Option<&Cell<usize>>,
        slots: &mut [Slot],
    ) -> Result<bool, GaveUp> {
        let scratch = &mut *self.scratch.borrow_mut();
        scratch.stack.clear();
        scratch.slots.clear();
        // A loop of pushes is quicker than a call to the host's `memset`.
        (0..self.program.slots).for_each(|_| scratch.slots.push(None));
        scratch.steps_left = allowance.map_or(scratch.steps_left, Cell::get);
        let instructions = &self.program.instructions;
        let mut search =
            Search { instructions, text, scratch, is_limited: allowance.is_some(), is_bytewise: self.is_bytewise };
        let found = search.scan(from, self.first_bytes.as_ref(), if longest { Goal::Longest } else { Goal::First });
        if let Some(allowance) = allowance {
            allowance.set(scratch.steps_left);
        }
        if matches!(found, Ok(true)) {
            slots.copy_from_slice(&scratch.slots[..slots.len()]);
        }
        found
    }
}

impl Search<'_> {
    #[inline]
    fn spend(&mut self, steps: usize) -> Result<(), GaveUp> {
        self.scratch.steps_left = match self.scratch.steps_left.checked_sub(steps) {
            Some(left) => left,
            None if self.is_limited || sandkeep_runtime::poll_now().is_err() => return Err(GaveUp),
            None => STEPS_PER_POLL,
        };
        Ok(())
    }

    fn scan(&mut self, mut start: usize, first_bytes: Option<&[bool; 256]>, goal: Goal) -> Result<bool, GaveUp> {
        let is_anchored = matches!(self.instructions[0], Instruction::Look(Look::Start));
        while start <= self.text.len() {
            if let Some(table) = first_bytes.filter(|_| !is_anchored) {
                let found = self.text[start..].iter().position(|&byte| table[usize::from(byte)]);
                self.spend(found.unwrap_or(self.text.len() - start) / SKIPPED_BYTES_PER_STEP)?;
                let Some(skipped) = found else { break };
                start += skipped;
            }
            self.scratch.slots[0] = NonMaxUsize::new(start);
            if let Some(end) = self.attempt(0, start, goal)? {
                // A `\K` in look-around must not move the start out of what was matched.
                self.scratch.slots[0] =
                    self.scratch.slots[0].and_then(|at| NonMaxUsize::new(at.get().clamp(start, end)));
                self.scratch.slots[1] = NonMaxUsize::new(end);
                return Ok(true);
            }
            if is_anchored {
                break;
            }
            start += character::first_of(&self.text[start..], self.is_bytewise).1.max(1);
        }
        Ok(false)
    }

    fn save(&mut self, slot: usize, value: Slot) {
        let old = std::mem::replace(&mut self.scratch.slots[slot], value);
        self.scratch.stack.push(Frame::Restore(slot, old));
    }

    /// Gives where a match from `at` ends. A nested success leaves only the frames that restore slots.
    fn attempt(&mut self, mut next: usize, mut at: usize, goal: Goal) -> Result<Option<usize>, GaveUp> {
        let (base, mut longest) = (self.scratch.stack.len(), None);
        loop {
            self.spend(1)?;
            let instruction = &self.instructions[next];
            next += 1;
            if let Instruction::Match = instruction {
                if goal == Goal::First || goal == Goal::EndingAt(at) || goal == Goal::Longest && at == self.text.len() {
                    if next < self.instructions.len() {
                        self.scratch.stack.extract_if(base.., |frame| !matches!(frame, Frame::Restore(..))).count();
                    }
                    return Ok(Some(at));
                }
                if goal == Goal::Longest && Some(at) > longest {
                    longest = Some(at);
                    self.scratch.best.clone_from(&self.scratch.slots);
                }
            } else if let Some(end) = self.execute(instruction, &mut next, at)? {
                at = end;
                continue;
            }
            let Some(resumed) = self.unwind(base) else { break };
            (next, at) = resumed;
        }
        if longest.is_some() {
            std::mem::swap(&mut self.scratch.slots, &mut self.scratch.best);
        }
        Ok(longest)
    }

    /// Goes back to the latest choice above `base`.
    #[inline]
    fn unwind(&mut self, base: usize) -> Option<(usize, usize)> {
        while self.scratch.stack.len() > base {
            match self.scratch.stack.pop()? {
                Frame::Restore(slot, value) => self.scratch.slots[slot] = value,
                Frame::Resume { next, at } => return Some((next, at)),
                Frame::Shorten { next, at, floor, is_bytewise } => {
                    let at = at - character::last_of(&self.text[floor..at], is_bytewise).1;
                    if at > floor {
                        self.scratch.stack.push(Frame::Shorten { next, at, floor, is_bytewise });
                    }
                    return Some((next, at));
                }
            }
        }
        None
    }

    /// Carries out one instruction, and gives the position after it unless it fails.
    #[inline]
    fn execute(&mut self, instruction: &Instruction, next: &mut usize, at: usize) -> Result<Option<usize>, GaveUp> {
        let text = self.text;
        match *instruction {
            Instruction::Bytes(ref bytes) => return Ok(text[at..].starts_with(bytes).then(|| at + bytes.len())),
            Instruction::Run { ref set, min, max } => {
                let (mut end, mut floor, mut count) = (at, at, 0);
                while count < max
                    && let Some(length) = set.step(&text[end..])
                {
                    end += length;
                    count += 1;
                    if count == min {
                        floor = end;
                    }
                }
                self.spend(count as usize / 2)?;
                if count > min {
                    self.scratch.stack.push(Frame::Shorten {
                        next: *next,
                        at: end,
                        floor,
                        is_bytewise: set.is_bytewise(),
                    });
                }
                return Ok((count >= min).then_some(end));
            }
            Instruction::Look(look) => return Ok(LookMatcher::new().matches(look, text, at).then_some(at)),
            Instruction::Split(first, second) => {
                self.scratch.stack.push(Frame::Resume { next: second, at });
                *next = first;
            }
            Instruction::Jump(target) => *next = target,
            Instruction::Save(slot) => self.save(slot, NonMaxUsize::new(at)),
            Instruction::Clear(slot) => self.save(slot, None),
            Instruction::Progress(slot) => return Ok((self.scratch.slots[slot] != NonMaxUsize::new(at)).then_some(at)),
            Instruction::BackReference { group, ignore_case } => {
                let Some(earlier) = span(&self.scratch.slots[2 * group..]).and_then(|span| text.get(span)) else {
                    return Ok(None);
                };
                self.spend(earlier.len() / 16)?;
                let lower = |text| String::from_utf8_lossy(text).to_lowercase();
                let is_same = |here| here == earlier || ignore_case && lower(here) == lower(earlier);
                return Ok(text.get(at..at + earlier.len()).is_some_and(is_same).then(|| at + earlier.len()));
            }
            Instruction::Around { behind, negated, next: after } => {
                let body = std::mem::replace(next, after);
                let found = match behind {
                    Some(widths) => self.look_behind(body, at, widths)?,
                    None => self.attempt(body, at, Goal::First)?.is_some(),
                };
                return Ok((found != negated).then_some(at));
            }
            Instruction::Atomic { next: after } => {
                return self.attempt(std::mem::replace(next, after), at, Goal::First);
            }
            Instruction::Match => return Ok(None),
        }
        Ok(Some(at))
    }

    fn look_behind(&mut self, body: usize, at: usize, (least, most): (u32, u32)) -> Result<bool, GaveUp> {
        let mut start = at;
        for width in 0..=most {
            self.spend(1)?;
            if width >= least && self.attempt(body, start, Goal::EndingAt(at))?.is_some() {
                return Ok(true);
            }
            if start == 0 {
                break;
            }
            start -= character::last_of(&self.text[..start], self.is_bytewise).1;
        }
        Ok(false)
    }
}
