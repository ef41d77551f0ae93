//! The `s` command.

use bstr::ByteSlice;
use sandkeep_pattern::{Captures, Regex, character_length};

use super::text::escaped_byte;

enum Piece {
    Text(Vec<u8>),
    Group(usize),
    /// The letter of `\L`, `\U`, `\E`, `\l` or `\u`.
    Case(u8),
}

#[derive(Default)]
pub struct Substitution {
    /// `None` stands for the expression last used.
    pub regex: Option<Regex>,
    pieces: Vec<Piece>,
    pub last_group: usize,
    pub occurrence: Option<usize>,
    pub is_global: bool,
    pub prints: bool,
    pub executes: bool,
    pub output: Option<usize>,
}

impl Substitution {
    pub fn new(mut replacement: &[u8]) -> Self {
        let mut this = Self::default();
        while !replacement.is_empty() {
            let (piece, rest) = match replacement {
                [b'&', rest @ ..] => (Piece::Group(0), rest),
                [b'\\', digit @ b'0'..=b'9', rest @ ..] => (Piece::Group((digit - b'0').into()), rest),
                [b'\\', letter @ (b'L' | b'U' | b'E' | b'l' | b'u'), rest @ ..] => (Piece::Case(*letter), rest),
                [b'\\', rest @ ..] if let Some((byte, rest)) = escaped_byte(rest) => (Piece::Text(vec![byte]), rest),
                [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (Piece::Text(vec![*byte]), rest),
                [] => break,
            };
            replacement = rest;
            if let Piece::Group(group) = piece {
                this.last_group = this.last_group.max(group);
            }
            match (this.pieces.last_mut(), piece) {
                (Some(Piece::Text(text)), Piece::Text(more)) => text.extend(more),
                (_, piece) => this.pieces.push(piece),
            }
        }
        this
    }

    /// Writes the changed text to `out`, and says whether anything was replaced.
    #[inline]
    pub fn apply(&self, regex: &Regex, text: &[u8], captures: &mut Captures, out: &mut Vec<u8>) -> bool {
        let (mut from, mut copied, mut previous_end, mut count) = (0, 0, None, 0);
        let first = self.occurrence.unwrap_or(1);
        out.clear();
        while regex.captures_into(text, from, self.last_group, captures)
            && let Some(found) = captures.get(0)
        {
            from = found.end + if found.is_empty() { regex.step_length(&text[found.end..]) } else { 0 };
            // An empty match right after another does not count.
            if previous_end.replace(found.end) == Some(found.end) {
                continue;
            }
            count += 1;
            if count >= first {
                out.extend_from_slice(&text[copied..found.start]);
                self.expand(text, captures, out);
                copied = found.end;
                if !self.is_global || sandkeep_runtime::poll().is_err() {
                    break;
                }
            }
        }
        if count >= first {
            out.extend_from_slice(&text[copied..]);
        }
        count >= first
    }

    #[inline]
    fn expand(&self, text: &[u8], captures: &Captures, out: &mut Vec<u8>) {
        let (mut lasting, mut once) = (b'E', None);
        for piece in &self.pieces {
            let mut part = match *piece {
                Piece::Text(ref part) => part.as_slice(),
                Piece::Group(group) => captures.get(group).map_or(&[][..], |span| &text[span]),
                Piece::Case(letter) => {
                    if letter.is_ascii_lowercase() {
                        once = Some(letter.to_ascii_uppercase())
                    } else {
                        lasting = letter
                    }
                    continue;
                }
            };
            if let Some(case) = once.take_if(|_| !part.is_empty()) {
                let first;
                (first, part) = part.split_at(character_length(part));
                convert(first, case, out);
            }
            convert(part, lasting, out);
        }
    }
}

#[inline]
fn convert(text: &[u8], case: u8, out: &mut Vec<u8>) {
    if case == b'E' {
        return out.extend_from_slice(text);
    }
    for (start, end, letter) in text.char_indices() {
        // The C library leaves a letter alone if its other case is longer, as for ß.
        let (mut upper, mut lower) = (letter.to_uppercase(), letter.to_lowercase());
        let other = if case == b'L' { lower.next() } else { upper.next().filter(|_| upper.len() == 0) };
        match other.filter(|other| *other != letter) {
            Some(other) => out.extend_from_slice(other.encode_utf8(&mut [0; 4]).as_bytes()),
            None => out.extend_from_slice(&text[start..end]),
        }
    }
}
