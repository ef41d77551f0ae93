//! Reading a glob.

use bstr::ByteSlice;

use super::{GlobOptions, Part};
use crate::character;
use crate::set::Set;

/// Groups nested deeper than this stand for themselves.
const MAX_DEPTH: usize = 64;

pub(super) fn parse(mut rest: &[u8], options: GlobOptions, depth: usize) -> Vec<Part> {
    let mut parts = Vec::new();
    while let [byte, tail @ ..] = rest {
        if options.extglob
            && depth < MAX_DEPTH
            && let [b'?' | b'*' | b'+' | b'@' | b'!', b'(', inside @ ..] = rest
            && let Some((choices, after)) = split_group(inside)
        {
            parts.push(Part::Group(*byte, choices.into_iter().map(|text| parse(text, options, depth + 1)).collect()));
            rest = after;
            continue;
        }
        match byte {
            b'*' if matches!(parts.last(), Some(Part::Star)) => rest = tail,
            b'*' | b'?' => {
                parts.push(if *byte == b'*' { Part::Star } else { Part::Any });
                rest = tail;
            }
            b'[' if let Some((set, after)) = bracket(tail, options) => {
                parts.push(Part::Set(Box::new(set)));
                rest = after;
            }
            _ => {
                let text = if *byte == b'\\' && !tail.is_empty() { tail } else { rest };
                let (found, length) = character::first(text);
                let found = found.filter(|letter| letter.is_ascii() || !options.is_bytewise);
                rest = &text[length..];
                match (found.filter(|letter| options.ignore_case && letter.is_alphabetic()), parts.last_mut()) {
                    (Some(letter), _) => parts.push(Part::Set(Box::new(Set::of(letter).fold(true)))),
                    (None, Some(Part::Bytes(bytes))) => bytes.extend_from_slice(&text[..length]),
                    (None, _) => parts.push(Part::Bytes(text[..length].to_vec())),
                }
            }
        }
    }
    parts
}

/// The alternatives that follow a group's `(`, and the text after its `)`.
fn split_group(text: &[u8]) -> Option<(Vec<&[u8]>, &[u8])> {
    let (mut choices, mut start, mut at, mut depth) = (Vec::new(), 0, 0, 0);
    loop {
        sandkeep_runtime::poll().ok()?;
        at += 1;
        match *text.get(at - 1)? {
            b'\\' => at += 1,
            b'[' => at = bracket(&text[at..], GlobOptions::default()).map_or(at, |(_, after)| text.len() - after.len()),
            b'(' => depth += 1,
            b')' if depth > 0 => depth -= 1,
            end @ (b'|' | b')') if depth == 0 => {
                choices.push(&text[start..at - 1]);
                start = at;
                if end == b')' {
                    return Some((choices, &text[at..]));
                }
            }
            _ => {}
        }
    }
}

/// The set that follows `[`, and the text after its `]`.
fn bracket(text: &[u8], options: GlobOptions) -> Option<(Set, &[u8])> {
    let negated = matches!(text.first()?, b'!' | b'^');
    let start = &text[usize::from(negated)..];
    let (mut set, mut rest) = (Set::default(), start);
    while rest.len() == start.len() || *rest.first()? != b']' {
        sandkeep_runtime::poll().ok()?;
        if let Some((name, after)) = rest.strip_prefix(b"[:").and_then(|rest| rest.split_once_str(":]")) {
            set.add_named(name, false);
            rest = after;
            continue;
        }
        let low = member(&mut rest, options.is_bytewise)?;
        let high = match rest {
            [b'-', next, ..] if *next != b']' => {
                rest = &rest[1..];
                member(&mut rest, options.is_bytewise)?
            }
            _ => low,
        };
        set.add(low, high);
    }
    let set = set.fold(options.ignore_case).bytewise(options.is_bytewise);
    Some((if negated { set.negate() } else { set }, &rest[1..]))
}

fn member(rest: &mut &[u8], is_bytewise: bool) -> Option<char> {
    let (text, closing) = match *rest {
        [] => return None,
        [b'[', open @ (b'.' | b'='), _, close, b']', ..] if open == close => (&rest[2..], 2),
        [b'\\', text @ ..] => (text, 0),
        text => (text, 0),
    };
    let (found, length) = character::first_of(text, is_bytewise);
    *rest = &text[length + closing..];
    Some(found.unwrap_or(char::REPLACEMENT_CHARACTER))
}
