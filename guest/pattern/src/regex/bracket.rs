//! Bracket expressions in regular expressions.

use bstr::ByteSlice;

use super::parse::Parser;
use super::tree::Node;
use super::{Error, Flavor};
use crate::set::Set;

const UNMATCHED: Error = Error("Unmatched [, [^, [:, [., or [=");
const INVALID_RANGE: Error = Error("Invalid range end");

/// What stands at one place in the brackets.
enum Member {
    Character(char),
    /// A byte that is not UTF-8.
    Byte(u8),
    /// A class, which is already in the set.
    Class,
}

impl Parser<'_> {
    /// Parses what follows `[`.
    pub fn bracket(&mut self) -> Result<Node, Error> {
        let flavor = self.options.flavor;
        let negated = self.eat("^");
        let (mut set, mut bytes, start) = (Set::default(), Vec::new(), self.rest);
        while self.rest.len() == start.len() || !self.eat("]") {
            let low = self.member(&mut set)?;
            let is_range = matches!(self.rest, [b'-', next, ..] if *next != b']');
            if !is_range || matches!(low, Member::Class) && matches!(flavor, Flavor::Perl | Flavor::Awk) {
                match low {
                    Member::Character(member) => set.add(member, member),
                    Member::Byte(byte) => bytes.push(byte),
                    Member::Class => {}
                }
                continue;
            }
            self.eat("-");
            match (low, self.member(&mut set)?) {
                _ if !matches!(flavor, Flavor::Perl | Flavor::Awk)
                    && matches!(self.rest, [b'-', next, ..] if *next != b']') =>
                {
                    return Err(INVALID_RANGE);
                }
                (Member::Character(low), Member::Character(high)) if low <= high => set.add(low, high),
                // A range up to a high byte is meant to cover all that is not ASCII.
                (Member::Character(low), Member::Byte(_)) => set.add(low, char::MAX),
                (Member::Byte(_), Member::Byte(_)) => set.add('\u{80}', char::MAX),
                _ => return Err(INVALID_RANGE),
            }
        }
        if let [b':', name @ .., b':', b']'] = &start[..start.len() - self.rest.len()]
            && !name.is_empty()
            && name.iter().all(u8::is_ascii_alphabetic)
            && !matches!(flavor, Flavor::Extended | Flavor::Awk)
        {
            return Err(Error("character class syntax is [[:space:]], not [:space:]"));
        }
        let set = set.fold(self.switches.ignore_case);
        if negated {
            return Ok(self.set(set.negate()));
        }
        Ok(Node::choice(bytes.into_iter().map(|byte| Node::Bytes(vec![byte])).chain([self.set(set)]).collect()))
    }

    fn member(&mut self, set: &mut Set) -> Result<Member, Error> {
        let flavor = self.options.flavor;
        let found = match self.rest {
            [] if flavor == Flavor::Perl => return Err(Error("missing terminating ] for character class")),
            [] => return Err(UNMATCHED),
            [b'[', kind @ (b':' | b'.' | b'='), rest @ ..]
                if flavor != Flavor::Perl || *kind == b':' && rest.contains_str(":]") =>
            {
                let (name, rest) = rest.split_once_str(&[*kind, b']']).ok_or(UNMATCHED)?;
                self.rest = rest;
                if *kind == b':' {
                    let is_known = set.add_named(name, flavor == Flavor::Perl);
                    return if is_known { Ok(Member::Class) } else { Err(Error("Invalid character class name")) };
                }
                match bstr::decode_utf8(name) {
                    (Some(member), length) if length == name.len() => Ok(member),
                    _ => return Err(Error("Invalid collation character")),
                }
            }
            [b'\\', _, ..] if flavor == Flavor::Awk => {
                self.eat("\\");
                self.awk_escape().unwrap_or_else(|| self.take_character())
            }
            [b'\\', _, ..] if flavor == Flavor::Perl => {
                self.eat("\\");
                if let Some(class) = self.perl_class()? {
                    set.add_class(&class.to_class());
                    return Ok(Member::Class);
                }
                if self.eat("b") { Ok('\x08') } else { self.perl_character()? }
            }
            _ => self.take_character(),
        };
        Ok(match found {
            Ok(member) => Member::Character(member),
            Err(byte) if self.options.is_bytewise => Member::Character(byte.into()),
            Err(byte) => Member::Byte(byte),
        })
    }
}
