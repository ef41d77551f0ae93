//! The grammar that all flavors share, and the atoms of the POSIX ones.

use regex_automata::util::look::Look;

use super::tree::{Node, UNBOUNDED};
use super::{Error, Extent, Flavor, Newlines, Options};
use crate::character;
use crate::set::Set;

/// A character of a pattern, or else a byte that is no part of one in UTF-8.
pub(super) type Character = Result<char, u8>;

/// How deep groups and repetitions may nest. It bounds every recursion over the tree.
const MAX_DEPTH: usize = 200;
const MAX_COUNT: u32 = 32767;

pub(super) const TOO_BIG: Error = Error("Regular expression too big");
const NOTHING_TO_REPEAT: Error = Error("Invalid preceding regular expression");

/// The switches that Perl's `(?i)` and its like change until the group ends.
#[derive(Clone, Copy)]
pub(super) struct Switches {
    pub ignore_case: bool,
    pub multiline: bool,
    pub dot_matches_newline: bool,
    pub skip_space: bool,
}

pub(super) struct Parser<'a> {
    pub rest: &'a [u8],
    pub options: Options,
    pub switches: Switches,
    pub groups: usize,
    /// The groups of earlier patterns, which this one's back-references do not count.
    pub earlier_groups: usize,
    pub names: Vec<(&'a [u8], usize)>,
    pub open_groups: Vec<usize>,
    pub depth: usize,
}

/// Parses patterns into one tree, and counts its groups.
pub(super) fn parse(patterns: &[&[u8]], options: Options) -> Result<(Node, usize), Error> {
    let switches = Switches {
        ignore_case: options.ignore_case,
        multiline: matches!(options.newlines, Newlines::Anchor | Newlines::Separate),
        dot_matches_newline: options.newlines == Newlines::Ordinary && options.flavor != Flavor::Perl,
        skip_space: false,
    };
    let (mut choices, mut groups) = (Vec::new(), 0);
    for &rest in patterns {
        let (names, open_groups) = (Vec::new(), Vec::new());
        let mut parser =
            Parser { rest, options, switches, groups, earlier_groups: groups, names, open_groups, depth: 0 };
        choices.push(match options.flavor {
            Flavor::Fixed => parser.fixed(),
            Flavor::Rust => parser.rust()?,
            _ => parser.choice()?,
        });
        groups = parser.groups;
    }
    let tree = Node::choice(choices);
    let (before, after) = match options.extent {
        Extent::Any => return Ok((tree, groups)),
        Extent::Word if options.is_bytewise => (Look::WordStartHalfAscii, Look::WordEndHalfAscii),
        Extent::Word => (Look::WordStartHalfUnicode, Look::WordEndHalfUnicode),
        Extent::Whole if options.newlines == Newlines::Separate => (Look::StartLF, Look::EndLF),
        Extent::Whole => (Look::Start, Look::End),
    };
    Ok((Node::Sequence(vec![Node::Look(before), tree, Node::Look(after)]), groups))
}

impl Parser<'_> {
    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn is_basic(&self) -> bool {
        self.options.flavor == Flavor::Basic
    }

    /// The text after an operator, which basic syntax writes with a backslash, if that comes next.
    fn after_operator(&self, operator: u8) -> Option<&[u8]> {
        let rest = if self.is_basic() { self.rest.strip_prefix(b"\\")? } else { self.rest };
        rest.strip_prefix(&[operator])
    }

    fn eat_operator(&mut self, operator: u8) -> bool {
        let found = self.after_operator(operator).is_some();
        if found {
            self.rest = &self.rest[1 + usize::from(self.is_basic())..];
        }
        found
    }

    /// Takes a character, or a byte that is not UTF-8.
    pub fn take_character(&mut self) -> Character {
        let (found, length) = character::first_of(self.rest, self.options.is_bytewise);
        let byte = self.rest.first().copied().unwrap_or_default();
        self.rest = &self.rest[length..];
        found.ok_or(byte)
    }

    /// Takes up to `most` digits.
    pub fn take_number(&mut self, radix: u32, most: usize) -> Option<u32> {
        let digits = self.rest.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
        let (count, value) = digits
            .fold((0, 0u32), |(count, value), digit| (count + 1, value.saturating_mul(radix).saturating_add(digit)));
        self.rest = &self.rest[count..];
        (count > 0).then_some(value)
    }

    pub fn literal(&self, found: Character) -> Node {
        match found {
            Ok('\n') if self.options.newlines == Newlines::Separate => Node::set(Set::default()),
            Ok(high @ '\u{80}'..='\u{ff}') if self.options.is_bytewise => Node::Bytes(vec![high as u8]),
            Ok(letter) if self.switches.ignore_case && (letter.is_lowercase() || letter.is_uppercase()) => {
                self.set(Set::of(letter).fold(true))
            }
            Ok(other) => Node::Bytes(other.to_string().into_bytes()),
            Err(byte) => Node::Bytes(vec![byte]),
        }
    }

    pub fn next_literal(&mut self) -> Node {
        let found = self.take_character();
        self.literal(found)
    }

    pub fn set(&self, set: Set) -> Node {
        let set = set.bytewise(self.options.is_bytewise);
        Node::set(match self.options.newlines {
            Newlines::Separate => set.without_newline(),
            Newlines::Excluded | Newlines::Anchor if set.is_negated() => set.without_newline(),
            _ => set,
        })
    }

    pub fn dot(&self) -> Node {
        self.set(if self.switches.dot_matches_newline { Set::any() } else { Set::any().without_newline() })
    }

    /// The start or the end of a line, or of the text.
    pub fn edge(&self, start: bool, of_line: bool) -> Node {
        Node::Look(match (start, of_line || self.options.newlines == Newlines::Separate) {
            (true, true) => Look::StartLF,
            (true, false) if self.options.is_continued => return self.set(Set::default()),
            (true, false) => Look::Start,
            (false, true) => Look::EndLF,
            (false, false) => Look::End,
        })
    }

    fn fixed(&mut self) -> Node {
        if !self.switches.ignore_case && !self.rest.contains(&b'\n') {
            return Node::Bytes(self.rest.to_vec());
        }
        Node::sequence(std::iter::from_fn(|| (!self.rest.is_empty()).then(|| self.next_literal())).collect())
    }

    fn choice(&mut self) -> Result<Node, Error> {
        let mut choices = vec![self.sequence()?];
        while self.eat_operator(b'|') {
            choices.push(self.sequence()?);
        }
        Ok(Node::choice(choices))
    }

    fn is_at_branch_end(&self) -> bool {
        self.rest.is_empty()
            || self.after_operator(b'|').is_some()
            || self.depth > 0 && self.after_operator(b')').is_some()
    }

    fn sequence(&mut self) -> Result<Node, Error> {
        let mut nodes = Vec::new();
        let is_perl = self.options.flavor == Flavor::Perl;
        loop {
            self.skip_perl_comments();
            if self.is_at_branch_end() {
                return Ok(Node::sequence(nodes));
            }
            let mut node = if is_perl { self.perl_atom(&mut nodes)? } else { self.posix_atom(nodes.is_empty())? };
            let is_repeatable = !matches!(node, Node::Look(_)) || self.options.flavor == Flavor::Egrep || is_perl;
            let mut depth = 0;
            while is_repeatable && let Some((min, max)) = self.repetition()? {
                let greedy = !(is_perl && self.eat("?"));
                node = Node::Repeat { body: Box::new(node), min, max, greedy };
                if is_perl && greedy && self.eat("+") {
                    node = Node::Atomic(Box::new(node));
                }
                depth += 1;
                if depth > 8 {
                    return Err(TOO_BIG);
                }
            }
            nodes.push(node);
        }
    }

    /// Takes `*`, `+`, `?` or an interval.
    pub fn repetition(&mut self) -> Result<Option<(u32, u32)>, Error> {
        self.skip_perl_comments();
        let start = self.rest;
        if self.eat("*") {
            return Ok(Some((0, UNBOUNDED)));
        } else if self.eat_operator(b'+') {
            return Ok(Some((1, UNBOUNDED)));
        } else if self.eat_operator(b'?') {
            return Ok(Some((0, 1)));
        } else if !self.eat_operator(b'{') {
            return Ok(None);
        }
        let min = self.take_number(10, usize::MAX);
        let max = if self.eat(",") { self.take_number(10, usize::MAX).or(Some(UNBOUNDED)) } else { min };
        let is_closed = self.eat_operator(b'}');
        let flavor = self.options.flavor;
        match (min.unwrap_or(0), max) {
            (least, Some(most)) if is_closed && (min.is_some() || flavor != Flavor::Perl) => {
                if least > most {
                    Err(Error("Invalid content of \\{\\}"))
                } else if least > MAX_COUNT || most > MAX_COUNT && most != UNBOUNDED {
                    Err(TOO_BIG)
                } else {
                    Ok(Some((least, most)))
                }
            }
            _ if matches!(flavor, Flavor::Egrep | Flavor::Awk | Flavor::Perl) => {
                self.rest = start;
                Ok(None)
            }
            _ if start.contains(&b'}') => Err(Error("Invalid content of \\{\\}")),
            _ => Err(Error("Unmatched \\{")),
        }
    }

    /// Parses what follows an opening parenthesis, through the closing one.
    pub fn group(&mut self, captures: bool, inner: Switches) -> Result<Node, Error> {
        if self.depth >= MAX_DEPTH {
            return Err(TOO_BIG);
        }
        self.groups += usize::from(captures);
        let (number, outer) = (self.groups, std::mem::replace(&mut self.switches, inner));
        self.depth += 1;
        self.open_groups.push(if captures { number } else { 0 });
        let body = self.choice()?;
        self.open_groups.pop();
        self.depth -= 1;
        self.switches = outer;
        if !self.eat_operator(b')') {
            let is_perl = self.options.flavor == Flavor::Perl;
            return Err(Error(if is_perl { "missing closing parenthesis" } else { "Unmatched ( or \\(" }));
        }
        Ok(if captures { Node::Group(number, Box::new(body)) } else { body })
    }

    fn posix_atom(&mut self, is_first: bool) -> Result<Node, Error> {
        let flavor = self.options.flavor;
        if self.eat_operator(b'(') {
            return self.group(true, self.switches);
        }
        if matches!(flavor, Flavor::Basic | Flavor::SedExtended) && self.eat_operator(b')') {
            return Err(Error("Unmatched ) or \\)"));
        }
        match (self.rest, flavor) {
            ([b'*' | b'+' | b'?' | b'{', ..], Flavor::Extended | Flavor::SedExtended) => return Err(NOTHING_TO_REPEAT),
            ([b'*' | b'+' | b'?', ..], Flavor::Egrep) => return Ok(Node::EMPTY),
            _ => {}
        }
        Ok(match self.take_character() {
            Ok('.') => self.dot(),
            Ok('[') => self.bracket()?,
            Ok('^') if is_first || !self.is_basic() => self.edge(true, self.switches.multiline),
            Ok('$') if self.is_at_branch_end() || !self.is_basic() => self.edge(false, self.switches.multiline),
            Ok('\\') => self.posix_escape()?,
            other => self.literal(other),
        })
    }

    fn posix_escape(&mut self) -> Result<Node, Error> {
        let (is_awk, is_bytewise) = (self.options.flavor == Flavor::Awk, self.options.is_bytewise);
        let word_edge = |unicode, ascii| Node::Look(if is_bytewise { ascii } else { unicode });
        if self.rest.is_empty() {
            return Err(Error("Trailing backslash"));
        }
        if is_awk && let Some(escaped) = self.awk_escape() {
            return Ok(self.literal(escaped));
        }
        Ok(match self.take_character() {
            Ok(letter @ ('w' | 'W' | 's' | 'S')) => {
                let mut set = Set::default();
                set.add_named(if matches!(letter, 'w' | 'W') { b"word" } else { b"space" }, false);
                self.set(if letter.is_uppercase() { set.negate() } else { set })
            }
            Ok('b') => word_edge(Look::WordUnicode, Look::WordAscii),
            Ok('y') if is_awk => word_edge(Look::WordUnicode, Look::WordAscii),
            Ok('B') => word_edge(Look::WordUnicodeNegate, Look::WordAsciiNegate),
            Ok('<') => word_edge(Look::WordStartUnicode, Look::WordStartAscii),
            Ok('>') => word_edge(Look::WordEndUnicode, Look::WordEndAscii),
            Ok('`') => self.edge(true, false),
            Ok('\'') => self.edge(false, false),
            Ok(digit @ '1'..='9') if !is_awk => {
                let group = self.earlier_groups + usize::from(digit as u8 - b'0');
                if group > self.groups || self.open_groups.contains(&group) {
                    return Err(Error("Invalid back reference"));
                }
                Node::BackReference { group, ignore_case: self.switches.ignore_case }
            }
            other => self.literal(other),
        })
    }

    /// Takes what follows a backslash, if it is one of awk's string escapes.
    pub fn awk_escape(&mut self) -> Option<Character> {
        let code = match self.rest {
            [b'0'..=b'7', ..] => self.take_number(8, 3)?,
            [kind @ (b'x' | b'u'), digit, ..] if digit.is_ascii_hexdigit() => {
                self.rest = &self.rest[1..];
                if *kind == b'u' {
                    return Some(char::from_u32(self.take_number(16, 8)?).ok_or(b'?'));
                }
                self.take_number(16, 2)?
            }
            [letter, rest @ ..] => {
                let index = b"abtnvfr".iter().position(|known| known == letter)?;
                self.rest = rest;
                7 + index as u32
            }
            [] => return None,
        } as u8;
        Some(if code.is_ascii() { Ok(code.into()) } else { Err(code) })
    }
}
