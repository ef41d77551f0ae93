//! A set of characters, as a bracket expression gives.

use std::cell::OnceCell;

use regex_syntax::hir::{Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, HirKind};

use crate::character;

/// A class such as `[:alpha:]`: its name, its ASCII members, and its other members in the `regex` crate's syntax.
pub(crate) struct Named(&'static str, fn(&u8) -> bool, &'static str);

const SPACES: &str = r"[\p{White_Space}--[\u{85}\u{A0}\u{2007}\u{202F}]]";

const NAMED: &[Named] = &[
    Named("alpha", u8::is_ascii_alphabetic, r"[\p{Alphabetic}\p{Nd}]"),
    Named("digit", u8::is_ascii_digit, ""),
    Named("alnum", u8::is_ascii_alphanumeric, r"[\p{Alphabetic}\p{Nd}]"),
    Named("upper", u8::is_ascii_uppercase, r"\p{Uppercase}"),
    Named("lower", u8::is_ascii_lowercase, r"\p{Lowercase}"),
    Named("space", |byte| matches!(byte, b' ' | b'\t'..=b'\r'), SPACES),
    Named("blank", |byte| matches!(byte, b' ' | b'\t'), r"[\p{Zs}--[\u{A0}\u{2007}\u{202F}]]"),
    Named("punct", u8::is_ascii_punctuation, r"[[\p{P}\p{S}\p{M}\p{No}\p{Cf}\u{A0}]--\p{Alphabetic}]"),
    Named("print", |byte| matches!(byte, b' '..=b'~'), r"[^\p{Cc}\u{2028}\u{2029}]"),
    Named("graph", u8::is_ascii_graphic, r"[[^\p{Cc}\p{White_Space}]\u{A0}\u{2007}\u{202F}]"),
    Named("cntrl", u8::is_ascii_control, r"[\p{Cc}\u{2028}\u{2029}]"),
    Named("xdigit", u8::is_ascii_hexdigit, ""),
    Named("word", |byte| byte.is_ascii_alphanumeric() || *byte == b'_', r"[\p{Alphabetic}\p{Nd}]"),
    Named("ascii", u8::is_ascii, ""),
];

const UPPER: u128 = ((1 << 26) - 1) << b'A';

/// A set of characters. ASCII is a bitmap; Unicode's tables are consulted only once other text turns up.
#[derive(Clone, Debug, Default)]
pub(crate) struct Set {
    ascii: u128,
    ranges: Vec<ClassUnicodeRange>,
    classes: Vec<&'static str>,
    folded: bool,
    negated: bool,
    /// Whether its members are bytes, each kept as the character of its number.
    is_bytewise: bool,
    beyond_ascii: OnceCell<ClassUnicode>,
    first_bytes: OnceCell<Box<[bool; 256]>>,
}

/// The class that an expression in the `regex` crate's syntax stands for.
pub(crate) fn unicode_class(expression: &str) -> Option<ClassUnicode> {
    match regex_syntax::parse(expression).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class),
        _ => None,
    }
}

impl Set {
    pub fn any() -> Self {
        Self::default().negate()
    }

    pub fn of(member: char) -> Self {
        let mut set = Self::default();
        set.add(member, member);
        set
    }

    pub fn add(&mut self, low: char, high: char) {
        for code in u32::from(low)..=u32::from(high).min(127) {
            self.ascii |= 1 << code;
        }
        if !high.is_ascii() && low <= high {
            self.ranges.push(ClassUnicodeRange::new(low, high));
        }
    }

    pub fn add_class(&mut self, class: &ClassUnicode) {
        class.iter().for_each(|range| self.add(range.start(), range.end()));
    }

    /// Adds a class such as `alpha`, and says whether there is one of that name.
    pub fn add_named(&mut self, name: &[u8], ascii_only: bool) -> bool {
        let Some(Named(_, test, others)) = NAMED.iter().find(|named| named.0.as_bytes() == name) else { return false };
        self.ascii |= (0..128).filter(test).fold(0, |bits, byte| bits | 1u128 << byte);
        if !ascii_only && !others.is_empty() {
            self.classes.push(others);
        }
        true
    }

    /// Adds the other case of each member. It comes before [`Set::negate`].
    pub fn fold(mut self, wanted: bool) -> Self {
        if wanted {
            self.ascii |= (self.ascii & UPPER) << 32 | (self.ascii >> 32) & UPPER;
            self.folded = true;
        }
        self
    }

    pub fn negate(self) -> Self {
        Self { ascii: !self.ascii, negated: !self.negated, ..self }
    }

    /// Makes it a set of bytes, of which only ASCII has classes and cases.
    pub fn bytewise(self, wanted: bool) -> Self {
        if wanted { Self { is_bytewise: true, classes: Vec::new(), folded: false, ..self } } else { self }
    }

    pub fn is_bytewise(&self) -> bool {
        self.is_bytewise
    }

    pub fn without_newline(self) -> Self {
        Self { ascii: self.ascii & !(1 << b'\n'), ..self }
    }

    fn beyond_ascii(&self) -> &ClassUnicode {
        self.beyond_ascii.get_or_init(|| {
            let mut class = ClassUnicode::new(self.ranges.iter().copied());
            self.classes.iter().filter_map(|expression| unicode_class(expression)).for_each(|more| class.union(&more));
            if self.folded {
                class.case_fold_simple();
            }
            if self.negated {
                class.negate();
            }
            class.difference(&ClassUnicode::new([ClassUnicodeRange::new('\0', '\x7f')]));
            class
        })
    }

    pub fn to_class(&self) -> ClassUnicode {
        let members = (0..128).filter(|&byte| self.has_ascii(byte)).map(char::from);
        let mut class = ClassUnicode::new(members.map(|member| ClassUnicodeRange::new(member, member)));
        class.union(self.beyond_ascii());
        class
    }

    /// The set as `regex-automata` takes it.
    pub fn to_library_class(&self) -> Class {
        if !self.is_bytewise {
            return Class::Unicode(self.to_class());
        }
        let members = (0..=u8::MAX).filter(|&byte| self.contains(byte.into()));
        Class::Bytes(ClassBytes::new(members.map(|byte| ClassBytesRange::new(byte, byte))))
    }

    /// For each byte, whether a member may begin with it.
    #[inline]
    pub fn first_bytes(&self) -> &[bool; 256] {
        self.first_bytes.get_or_init(|| Box::new(std::array::from_fn(|byte| byte > 127 || self.has_ascii(byte as u8))))
    }

    /// The ASCII members, a bit each.
    pub fn ascii(&self) -> u128 {
        self.ascii
    }

    #[inline]
    fn has_ascii(&self, byte: u8) -> bool {
        // A shift of all 128 bits would be a call.
        self.ascii.to_le_bytes()[usize::from(byte >> 3 & 15)] >> (byte & 7) & 1 == 1
    }

    pub fn contains(&self, member: char) -> bool {
        if member.is_ascii() {
            return self.has_ascii(member as u8);
        }
        let ranges = self.beyond_ascii().ranges();
        ranges.get(ranges.partition_point(|range| range.end() < member)).is_some_and(|range| range.start() <= member)
    }

    /// The length of the first character of `text`, if it is a member.
    #[inline]
    pub fn step(&self, text: &[u8]) -> Option<usize> {
        match *text.first()? {
            byte @ ..128 => self.has_ascii(byte).then_some(1),
            _ => {
                let (member, length) = character::first_of(text, self.is_bytewise);
                self.contains(member?).then_some(length)
            }
        }
    }

    pub fn is_negated(&self) -> bool {
        self.negated
    }
}
