//! The atoms of Perl's syntax. As in `grep -P`, `\d`, `\w`, `\s` and `\b` know only ASCII.

use bstr::ByteSlice;
use regex_automata::util::look::Look;

use super::parse::{Character, Parser};
use super::tree::{Node, UNBOUNDED};
use super::{Error, Flavor, Newlines};
use crate::set::{Set, unicode_class};

const NO_SUCH_GROUP: Error = Error("reference to non-existent subpattern");

impl<'a> Parser<'a> {
    pub fn skip_perl_comments(&mut self) {
        while self.options.flavor == Flavor::Perl {
            let end = match self.rest {
                [b'(', b'?', b'#', ..] => b')',
                [b'#', ..] if self.switches.skip_space => b'\n',
                [space, ..] if self.switches.skip_space && space.is_ascii_whitespace() => *space,
                _ => return,
            };
            self.rest = self.rest.find_byte(end).map_or(&[], |index| &self.rest[index + 1..]);
        }
    }

    /// Parses an atom. Of a quoted string only the last character is one; the others go into `earlier`.
    pub fn perl_atom(&mut self, earlier: &mut Vec<Node>) -> Result<Node, Error> {
        if self.eat("\\Q") {
            let before = earlier.len();
            while !self.rest.is_empty() && !self.eat("\\E") {
                earlier.push(self.next_literal());
            }
            return Ok(if earlier.len() > before { earlier.pop() } else { None }.unwrap_or(Node::EMPTY));
        }
        Ok(match self.take_character() {
            Ok('(') => self.perl_group()?,
            Ok(')') => return Err(Error("unmatched closing parenthesis")),
            Ok('*' | '+' | '?') => return Err(Error("quantifier does not follow a repeatable item")),
            Ok('.') => self.dot(),
            Ok('[') => self.bracket()?,
            Ok('^') => self.edge(true, self.switches.multiline),
            Ok('$') => self.edge(false, self.switches.multiline),
            Ok('\\') => self.perl_escape()?,
            other => self.literal(other),
        })
    }

    fn take_name(&mut self, close: &str) -> Result<&'a [u8], Error> {
        let (name, rest) = self.rest.split_once_str(close).ok_or(Error("syntax error in subpattern name"))?;
        self.rest = rest;
        Ok(name)
    }

    fn perl_group(&mut self) -> Result<Node, Error> {
        let mut switches = self.switches;
        if self.rest.starts_with(b"*") {
            return Err(Error("verbs such as (*SKIP) are not supported"));
        } else if !self.eat("?") {
            return self.group(true, switches);
        } else if self.eat(">") {
            return Ok(Node::Atomic(Box::new(self.group(false, switches)?)));
        } else if self.eat("P=") {
            let name = self.take_name(")")?;
            return self.reference(name);
        }
        for (opening, behind, negated) in
            [("=", false, false), ("!", false, true), ("<=", true, false), ("<!", true, true)]
        {
            if self.eat(opening) {
                let body = Box::new(self.group(false, switches)?);
                if behind && body.width().1 == UNBOUNDED {
                    return Err(Error("lookbehind assertion is not fixed length"));
                }
                return Ok(Node::Around { body, behind, negated });
            }
        }
        for (opening, close) in [("P<", ">"), ("<", ">"), ("'", "'")] {
            if self.eat(opening) {
                let name = self.take_name(close)?;
                self.names.push((name, self.groups + 1));
                return self.group(true, switches);
            }
        }
        let mut on = true;
        loop {
            match self.take_character() {
                Ok('i') => switches.ignore_case = on,
                Ok('m') => switches.multiline = on,
                Ok('s') => switches.dot_matches_newline = on,
                Ok('x') => switches.skip_space = on,
                Ok('-') => on = false,
                Ok(':') => return self.group(false, switches),
                Ok(')') => {
                    self.switches = switches;
                    return Ok(Node::EMPTY);
                }
                Ok('R' | '0'..='9' | '&' | 'P') => return Err(Error("recursive patterns are not supported")),
                Ok('(') => return Err(Error("conditional groups are not supported")),
                _ => return Err(Error("unrecognized character after (? or (?-")),
            }
        }
    }

    /// A back-reference by name, by number, or by a negative number that counts back from here.
    fn reference(&self, name: &[u8]) -> Result<Node, Error> {
        let group = match name.to_str_lossy().parse::<isize>() {
            Ok(number @ 1..) => self.earlier_groups.checked_add_signed(number),
            Ok(number) => (self.groups + 1).checked_add_signed(number),
            Err(_) => self.names.iter().find(|known| known.0 == name).map(|known| known.1),
        };
        let group = group.filter(|group| (1..=self.groups).contains(group)).ok_or(NO_SUCH_GROUP)?;
        Ok(Node::BackReference { group, ignore_case: self.switches.ignore_case })
    }

    fn perl_escape(&mut self) -> Result<Node, Error> {
        if let Some(class) = self.perl_class()? {
            return Ok(self.set(class));
        }
        for (opening, close) in [("k<", ">"), ("k{", "}"), ("k'", "'"), ("g{", "}")] {
            if self.eat(opening) {
                let name = self.take_name(close)?;
                return self.reference(name);
            }
        }
        let start = self.rest;
        Ok(match self.take_character() {
            Ok('b') => Node::Look(Look::WordAscii),
            Ok('B') => Node::Look(Look::WordAsciiNegate),
            Ok('A') => self.edge(true, false),
            Ok('Z') if self.options.newlines != Newlines::Separate => {
                let newline = Node::Repeat { body: Box::new(self.literal(Ok('\n'))), min: 0, max: 1, greedy: true };
                let body = Box::new(Node::Sequence(vec![newline, Node::Look(Look::End)]));
                Node::Around { body, behind: false, negated: false }
            }
            Ok('z' | 'Z') => self.edge(false, false),
            Ok('K') => Node::ResetStart,
            Ok('E') => Node::EMPTY,
            Ok('N') => self.set(Set::any().without_newline()),
            Ok('R') => {
                let mut single = Set::default();
                single.add('\n', '\r');
                Node::Choice(vec![
                    Node::sequence(vec![self.literal(Ok('\r')), self.literal(Ok('\n'))]),
                    self.set(single),
                ])
            }
            Ok('g' | '1'..='9') => {
                let number = start.strip_prefix(b"g").unwrap_or(start);
                let length = number.iter().take_while(|byte| byte.is_ascii_digit()).count();
                self.rest = &number[length..];
                self.reference(&number[..length])?
            }
            _ => {
                self.rest = start;
                let found = self.perl_character()?;
                self.literal(found)
            }
        })
    }

    /// Takes what follows a backslash, if it stands for a class.
    pub fn perl_class(&mut self) -> Result<Option<Set>, Error> {
        let Some(&letter) = self.rest.first().filter(|letter| b"dwshvp".contains(&letter.to_ascii_lowercase())) else {
            return Ok(None);
        };
        self.rest = &self.rest[1..];
        let mut set = Set::default();
        match letter.to_ascii_lowercase() {
            b'd' => set.add('0', '9'),
            b'w' => _ = set.add_named(b"word", true),
            b's' => _ = set.add_named(b"space", true),
            b'h' => [' ', '\t', '\u{a0}'].into_iter().for_each(|space| set.add(space, space)),
            b'v' => set.add('\n', '\r'),
            _ => {
                let name = if self.eat("{") {
                    self.take_name("}")?.to_str_lossy().into_owned()
                } else {
                    self.take_character().unwrap_or('?').to_string()
                };
                let class = unicode_class(&format!("\\p{{{name}}}"));
                set.add_class(&class.ok_or(Error("unknown property after \\P or \\p"))?);
            }
        }
        Ok(Some(if letter.is_ascii_uppercase() { set.negate() } else { set }))
    }

    /// Takes what follows a backslash and stands for one character.
    pub fn perl_character(&mut self) -> Result<Character, Error> {
        let code = if self.rest.is_empty() {
            return Err(Error("\\ at end of pattern"));
        } else if let Some(code) = self.take_number(8, 3) {
            Some(code)
        } else if self.eat("x{") {
            self.take_number(16, 8).filter(|_| self.eat("}"))
        } else {
            match self.take_character() {
                Ok('x') => self.take_number(16, 2).or(Some(0)),
                Ok('c') => self.take_character().ok().map(|letter| u32::from(letter.to_ascii_uppercase()) ^ 64),
                Ok('a') => Some(7),
                Ok('t') => Some(9),
                Ok('n') => Some(10),
                Ok('f') => Some(12),
                Ok('r') => Some(13),
                Ok('e') => Some(27),
                Ok(letter) if letter.is_ascii_alphabetic() => return Err(Error("unrecognized character follows \\")),
                other => return Ok(other),
            }
        };
        code.and_then(char::from_u32).map(Ok).ok_or(Error("invalid character code"))
    }
}
