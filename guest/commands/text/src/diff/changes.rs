//! Which lines are alike, and the changes between two texts.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use sandkeep_command::Args;
use sandkeep_pattern::Regex;

use super::align;
use crate::lines::{self, is_space};

/// A file's lines, with their newlines.
pub type Text<'a> = Vec<&'a [u8]>;

/// Lines of the old text, and the lines of the new one that replace them.
#[derive(Clone)]
pub struct Change {
    pub ranges: [Range<usize>; 2],
    pub is_ignored: bool,
}

pub struct Likeness {
    /// The strongest of the flags about white space.
    spacing: Option<&'static str>,
    folds: bool,
    ignores_blank: bool,
    ignored: Option<Regex>,
    is_minimal: bool,
}

/// A line with spaces for its tabs.
pub fn expand_tabs(line: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    crate::tabs::expand(line, &crate::tabs::Stops::EVERY_EIGHT, false, &mut out);
    out
}

impl Likeness {
    pub fn new(args: &Args, ignored: Option<Regex>) -> Self {
        let spacing = ["w", "b", "Z", "E"].into_iter().find(|flag| args.has(flag));
        Self { spacing, folds: args.has("i"), ignores_blank: args.has("B"), ignored, is_minimal: args.has("d") }
    }

    pub fn is_exact(&self) -> bool {
        self.spacing.is_none() && !self.folds && !self.ignores_blank && self.ignored.is_none()
    }

    fn normalize<'a>(&self, line: &'a [u8]) -> Cow<'a, [u8]> {
        let mut line: Cow<[u8]> = match self.spacing {
            None => line.into(),
            Some("E") => expand_tabs(line).into(),
            Some("Z") => line.trim_ascii_end().into(),
            Some("w") => line.iter().copied().filter(|byte| !is_space(byte)).collect(),
            Some(_) => {
                let runs = line.trim_ascii_end().chunk_by(|left, right| is_space(left) && is_space(right));
                runs.map(|run| if is_space(&run[0]) { b' ' } else { run[0] }).collect()
            }
        };
        if self.folds {
            line.to_mut().make_ascii_lowercase();
        }
        line
    }

    fn is_ignored(&self, line: &[u8]) -> bool {
        let line = lines::trim(line, b'\n');
        self.ignores_blank && self.normalize(line).is_empty()
            || self.ignored.as_ref().is_some_and(|regex| regex.is_match(line))
    }

    /// The changes in order. Of the lines that both texts start or end with, only `margin` can become part of one.
    pub async fn changes(&self, texts: &[Text<'_>; 2], margin: usize) -> Vec<Change> {
        let [old, new] = texts;
        let start = old.iter().zip(new).take_while(|(old, new)| old == new).count().saturating_sub(margin);
        let common_end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new);
        let end = common_end.count().saturating_sub(margin);
        let mut numbers = HashMap::<_, _, BuildHasherDefault<DefaultHasher>>::default();
        let mut classes = [Vec::new(), Vec::new()];
        for (text, classes) in texts.iter().zip(&mut classes) {
            for line in &text[start..text.len() - end] {
                sandkeep_runtime::tick().await;
                let fresh = numbers.len();
                classes.push(*numbers.entry(self.normalize(line)).or_insert(fresh));
            }
        }
        let changed = align::changed_lines(&classes, numbers.len(), self.is_minimal).await;
        let (mut changes, mut at) = (Vec::new(), [0, 0]);
        while at[0] < changed[0].len() || at[1] < changed[1].len() {
            let ranges = [0, 1].map(|side| {
                let length = changed[side].iter().skip(at[side]).take_while(|changed| **changed).count();
                at[side] += length + 1;
                start + at[side] - length - 1..start + at[side] - 1
            });
            if ranges.iter().any(|range| !range.is_empty()) {
                let is_ignored = [0, 1]
                    .iter()
                    .all(|&side| texts[side][ranges[side].clone()].iter().all(|line| self.is_ignored(line)));
                changes.push(Change { ranges, is_ignored });
            }
        }
        changes
    }
}
