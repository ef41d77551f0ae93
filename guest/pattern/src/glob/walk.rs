//! Matching a glob by following every way through it at once, which rules out exponential time.

use std::collections::BTreeSet;

use super::Part;
use crate::character;

/// Positions are distances from the end at which the walk began. Lists of them are sorted and hold none twice.
pub(super) struct Walk<'a> {
    pub text: &'a [u8],
    pub backward: bool,
    pub is_bytewise: bool,
}

impl Walk<'_> {
    /// The positions at which `parts` can end, having begun at one of `positions`.
    pub fn sequence(&self, parts: &[Part], mut positions: Vec<usize>) -> Vec<usize> {
        for index in 0..parts.len() {
            let Some(&nearest) = positions.first() else { break };
            if (0..=positions.len() / 256).any(|_| sandkeep_runtime::poll().is_err()) {
                return Vec::new();
            }
            match &parts[if self.backward { parts.len() - 1 - index } else { index }] {
                Part::Star => positions = self.all_from(nearest).collect(),
                Part::Group(kind, choices) => positions = self.group(*kind, choices, positions),
                part => positions.retain_mut(|at| self.step(part, *at).map(|end| *at = end).is_some()),
            }
        }
        positions
    }

    fn all_from(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&at| self.step(&Part::Any, at))
    }

    /// Where a part that has one way to match ends.
    #[inline]
    pub fn step(&self, part: &Part, at: usize) -> Option<usize> {
        let rest = if self.backward { &self.text[..self.text.len() - at] } else { &self.text[at..] };
        if let Part::Bytes(bytes) = part {
            let is_here = if self.backward { rest.ends_with(bytes) } else { rest.starts_with(bytes) };
            return is_here.then(|| at + bytes.len());
        }
        let (found, length) = if self.backward {
            character::last_of(rest, self.is_bytewise)
        } else {
            character::first_of(rest, self.is_bytewise)
        };
        let is_member = match part {
            Part::Set(set) => found.map_or(set.is_negated(), |found| set.contains(found)),
            _ => true,
        };
        (length > 0 && is_member).then_some(at + length)
    }

    fn once(&self, choices: &[Vec<Part>], starts: &[usize]) -> Vec<usize> {
        let mut ends: Vec<_> = choices.iter().flat_map(|parts| self.sequence(parts, starts.to_vec())).collect();
        ends.sort_unstable();
        ends.dedup();
        ends
    }

    fn group(&self, kind: u8, choices: &[Vec<Part>], mut starts: Vec<usize>) -> Vec<usize> {
        let mut ends = BTreeSet::new();
        if matches!(kind, b'?' | b'*') {
            ends.extend(&starts);
        }
        match kind {
            b'?' | b'@' => ends.extend(self.once(choices, &starts)),
            b'!' => {
                for start in starts.into_iter().take_while(|_| !sandkeep_runtime::is_stopping()) {
                    let matched = self.once(choices, &[start]);
                    let others = self.all_from(start).take_while(|_| sandkeep_runtime::poll().is_ok());
                    ends.extend(others.filter(|end| matched.binary_search(end).is_err()));
                }
            }
            _ => {
                while !starts.is_empty() {
                    starts = self.once(choices, &starts);
                    starts.retain(|&end| ends.insert(end));
                }
            }
        }
        ends.into_iter().collect()
    }
}
