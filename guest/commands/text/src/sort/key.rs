//! Which parts of a line are its keys.

use std::hash::{DefaultHasher, Hash, Hasher};

use bstr::{BStr, ByteSlice};
use sandkeep_command::{Args, Result, bail, choose, version};

use super::encode;
use crate::lines::span;
use crate::operands::{self, leading_number};

/// A field and a byte in it, and whether blanks at the field's start are skipped first.
#[derive(Clone, Copy, Default, PartialEq)]
struct Place {
    field: usize,
    byte: usize,
    skips_blanks: bool,
}

/// The letters that say how a key compares.
#[derive(Clone, Copy, Default, PartialEq)]
struct Style {
    kind: Option<u8>,
    filter: Option<u8>,
    folds: bool,
    is_reversed: bool,
}

#[derive(Default)]
struct Key {
    start: Place,
    end: Option<Place>,
    style: Style,
}

/// The keys to sort by. There are none if whole lines are compared as they are.
pub struct Keys {
    keys: Vec<Key>,
    separator: Option<u8>,
    salt: [u8; 8],
}

/// With `-z` a line can hold newlines, which then separate fields.
pub fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n')
}

impl Style {
    fn add(&mut self, letter: u8) -> Result {
        match (letter, self.kind) {
            (b'd', _) => self.filter = Some(letter),
            (b'i', _) => self.filter = self.filter.or(Some(letter)),
            (b'f', _) => self.folds = true,
            (b'r', _) => self.is_reversed = true,
            (_, Some(old)) if old != letter => bail!("options '-{}' are incompatible", [old, letter].as_bstr()),
            _ => self.kind = Some(letter),
        }
        if let (Some(filter), Some(kind @ (b'g' | b'h' | b'M' | b'n'))) = (self.filter, self.kind) {
            bail!("options '-{}' are incompatible", [filter, kind].as_bstr());
        }
        Ok(())
    }
}

fn parse_place(text: &[u8], is_start: bool, style: &mut Style, whole: &BStr) -> Result<Place> {
    let invalid = |why| format!("{why}: invalid field specification '{whole}'");
    let (field, rest) = leading_number(text).ok_or_else(|| invalid("invalid number at field start"))?;
    let (byte, letters) = match rest.strip_prefix(b".") {
        Some(rest) => leading_number(rest).ok_or_else(|| invalid("invalid number after '.'"))?,
        None => (is_start.into(), rest),
    };
    let mut place = Place {
        field: field.checked_sub(1).ok_or_else(|| invalid("field number is zero"))?,
        byte: byte.checked_sub(is_start.into()).ok_or_else(|| invalid("character offset is zero"))?,
        skips_blanks: false,
    };
    for &letter in letters {
        match letter {
            b'b' => place.skips_blanks = true,
            _ if b"dfghiMnRrV".contains(&letter) => style.add(letter)?,
            _ => return Err(invalid("stray character in field spec").into()),
        }
    }
    Ok(place)
}

impl Keys {
    pub fn parse(args: &Args) -> Result<Self> {
        let (mut global, skips_blanks) = (Style::default(), args.has("b"));
        for flag in ["d", "f", "g", "h", "i", "M", "n", "R", "r", "V"].into_iter().filter(|flag| args.has(flag)) {
            global.add(flag.as_bytes()[0])?;
        }
        for word in args.values("sort") {
            let words = ["general-numeric", "human-numeric", "month", "numeric", "random", "version"];
            let initial = choose("--sort", word, &words)?.as_bytes()[0];
            global.add(if b"mrv".contains(&initial) { initial.to_ascii_uppercase() } else { initial })?;
        }
        let mut keys = Vec::new();
        for text in args.values("k") {
            let (start, end) =
                text.split_once_str(",").map_or((text.as_bytes(), None), |(start, end)| (start, Some(end)));
            let mut style = Style::default();
            let start = parse_place(start, true, &mut style, text)?;
            let end = end.map(|end| parse_place(end, false, &mut style, text)).transpose()?;
            keys.push(Key { start, end, style });
        }
        if keys.is_empty() && (skips_blanks || Style { is_reversed: false, ..global } != Style::default()) {
            keys.push(Key::default());
        }
        for key in &mut keys {
            if key.style == Style::default() && !key.start.skips_blanks && !key.end.is_some_and(|end| end.skips_blanks)
            {
                key.style = global;
                key.end.iter_mut().chain([&mut key.start]).for_each(|place| place.skips_blanks = skips_blanks);
            }
        }
        let separator = operands::separator(args, None)?;
        let mut salt = [0; 8];
        if keys.iter().any(|key| key.style.kind == Some(b'R')) {
            sandkeep_runtime::fill_random(&mut salt);
        }
        Ok(Self { keys, separator, salt })
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// The text after the field with which it starts, from the separator on.
    #[inline]
    fn after_field<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        match self.separator {
            Some(separator) => span(text, |&byte| byte != separator).1,
            None => span(span(text, is_blank).1, |byte| !is_blank(byte)).1,
        }
    }

    #[inline]
    fn offset(&self, line: &[u8], place: Place, is_end: bool) -> usize {
        let mut rest = line;
        for _ in 0..place.field {
            rest = self.after_field(rest);
            if rest.is_empty() {
                break;
            }
            rest = &rest[usize::from(self.separator.is_some())..];
        }
        if is_end && place.byte == 0 {
            rest = self.after_field(rest);
        } else if place.skips_blanks {
            rest = span(rest, is_blank).1;
        }
        line.len() - rest.len().saturating_sub(place.byte)
    }

    /// Adds bytes that compare as the line's keys do.
    pub fn encode(&self, line: &[u8], out: &mut Vec<u8>) {
        for Key { start, end, style } in &self.keys {
            let end = end.map_or(line.len(), |end| self.offset(line, end, true));
            let mut text = line.get(self.offset(line, *start, false)..end).unwrap_or_default();
            let cleaned: Vec<u8>;
            if style.folds || style.filter.is_some() {
                let kept = text.iter().filter(|byte| match style.filter {
                    Some(b'd') => byte.is_ascii_alphanumeric() || is_blank(byte),
                    Some(_) => matches!(byte, b' '..=b'~'),
                    None => true,
                });
                cleaned = kept.map(|&byte| if style.folds { byte.to_ascii_uppercase() } else { byte }).collect();
                text = &cleaned;
            }
            let first = out.len();
            match style.kind {
                None => encode::text(text, out),
                Some(b'n') => encode::decimal(text, false, out),
                Some(b'h') => encode::decimal(text, true, out),
                Some(b'g') => encode::float(text, out),
                Some(b'M') => encode::month(text, out),
                Some(b'V') => version::add_key(text, out),
                Some(_) => {
                    let mut hasher = DefaultHasher::new();
                    (self.salt, text).hash(&mut hasher);
                    out.extend(hasher.finish().to_be_bytes());
                    encode::text(text, out);
                }
            }
            if style.is_reversed {
                encode::invert(&mut out[first..]);
            }
        }
    }
}
