//! Reading and assigning variables: references, subscripts and attributes.

use std::borrow::Cow;
use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::options::{ALLEXPORT, LOCALVAR_UNSET};
use super::{Attributes, ScopeKind, Text, Value, Variable};
use crate::expand::change_case;
use crate::interpreter::{Flow, Interpreter, Result};
use crate::syntax::split_reference;

/// How many references may lead to one another.
pub const MAX_REFERENCES: usize = 8;

/// Which elements of a variable are meant.
#[derive(Clone, PartialEq)]
pub enum Key {
    /// No subscript.
    None,
    Index(i64),
    Name(BString),
    /// `[@]`, or with `true` `[*]`.
    All(bool),
}

/// A variable or an element, after references have been followed.
#[derive(Clone)]
pub struct Place<'a> {
    pub name: Cow<'a, str>,
    /// The level of the variable's scope, which is the global one if it does not exist.
    pub level: usize,
    pub key: Key,
}

impl Interpreter {
    /// The variable of this name itself, even if it is a reference.
    pub fn direct_place<'a>(&self, name: &'a str) -> Place<'a> {
        Place { name: name.into(), level: self.variables.find(name).map_or(0, |(level, _)| level), key: Key::None }
    }

    /// What `name` stands for.
    pub fn place<'a>(&mut self, name: &'a str) -> Result<Place<'a>> {
        self.follow(self.direct_place(name))
    }

    /// Follows references from `place`.
    pub fn follow<'a>(&mut self, mut place: Place<'a>) -> Result<Place<'a>> {
        for _ in 0..=MAX_REFERENCES {
            let target = match self.variables.at(place.level, &place.name) {
                Some(Variable { value: Value::Scalar(target), attributes })
                    if attributes.has(Attributes::REFERENCE) =>
                {
                    target.clone()
                }
                _ => return Ok(place),
            };
            let Some((name, subscript)) = split_reference(&target) else { return Ok(place) };
            // A local reference to its own name means the global variable.
            let level = if name == place.name { 0 } else { self.direct_place(name).level };
            place = Place { name: name.to_owned().into(), level, key: Key::None };
            if let Some(subscript) = subscript {
                place.key = self.key_from_text(&place, subscript)?;
                return Ok(place);
            }
        }
        self.complain(format_args!("warning: {}: circular name reference", place.name));
        Ok(Place { name: "".into(), level: 0, key: Key::None })
    }

    /// What `name` or `name[subscript]` stands for; `None` if the text is neither.
    pub fn parse_place<'a>(&mut self, reference: &'a [u8]) -> Result<Option<Place<'a>>> {
        let Some((name, subscript)) = split_reference(reference) else { return Ok(None) };
        let mut place = self.place(name)?;
        if let Some(subscript) = subscript {
            place.key = self.key_from_text(&place, subscript)?;
        }
        Ok(Some(place))
    }

    pub fn is_associative(&self, place: &Place) -> bool {
        matches!(self.variables.at(place.level, &place.name), Some(Variable { value: Value::Associative(_), .. }))
    }

    /// Expands and evaluates a subscript that was not parsed with the script.
    pub fn key_from_text(&mut self, place: &Place, subscript: &[u8]) -> Result<Key> {
        if matches!(subscript, b"@" | b"*") {
            return Ok(Key::All(subscript == b"*"));
        }
        self.descend()?;
        let key = self.expand_subscript_now(subscript).and_then(|expanded| self.key_from_value(place, expanded));
        self.depth -= 1;
        key
    }

    /// Evaluates a subscript that has been expanded.
    pub fn key_from_value(&mut self, place: &Place, subscript: BString) -> Result<Key> {
        if self.is_associative(place) { Ok(Key::Name(subscript)) } else { self.arithmetic(&subscript).map(Key::Index) }
    }

    /// The whole variable that `place` lies in.
    pub fn variable(&mut self, place: &Place) -> Option<Variable> {
        self.variables.at(place.level, &place.name).cloned().or_else(|| self.dynamic(&place.name))
    }

    /// The string at `place`.
    pub fn read(&mut self, place: &Place) -> Option<Text> {
        let value = self.variable(place)?.value;
        match (&place.key, &value) {
            (Key::Name(key), Value::Associative(table)) => table.get(key).cloned(),
            (Key::Index(index), _) => match (if *index < 0 { value.end() + index } else { *index }, &value) {
                (..0, _) => {
                    self.complain(format_args!("{}: bad array subscript", place.name));
                    None
                }
                (index, Value::Indexed(items)) => items.get(&index).cloned(),
                (index, _) => value.first().filter(|_| index == 0).cloned(),
            },
            _ => value.first().cloned(),
        }
    }

    /// The value of `$name`.
    pub fn scalar(&mut self, name: &str) -> Result<Option<Text>> {
        match self.variables.get(name) {
            Some(variable) if !variable.attributes.has(Attributes::REFERENCE) => Ok(variable.value.first().cloned()),
            None if !name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') => {
                Ok(self.special_parameter(name))
            }
            _ => self.place(name).map(|place| self.read(&place)),
        }
    }

    /// Fails if `place` may not change, and else gives its attributes.
    pub fn check_writable(&mut self, place: &Place) -> Result<Attributes> {
        let attributes = match self.variables.at(place.level, &place.name) {
            Some(variable) => variable.attributes,
            None if place.name.is_empty() => return Err(Flow::Discard),
            None if matches!(&*place.name, "BASHOPTS" | "BASH_VERSINFO" | "EUID" | "PPID" | "SHELLOPTS" | "UID") => {
                Attributes::READONLY
            }
            None => Attributes::NONE,
        };
        if attributes.has(Attributes::READONLY) {
            return self.discard(format_args!("{}: readonly variable", place.name));
        }
        Ok(attributes)
    }

    /// Assigns to `$name`.
    pub fn assign(&mut self, name: &str, value: impl Into<BString>) -> Result {
        let place = self.place(name)?;
        self.write(&place, value.into(), false)
    }

    /// Assigns or appends a string, as the variable's attributes say.
    pub fn write(&mut self, place: &Place, mut value: BString, mut append: bool) -> Result {
        let attributes = self.check_writable(place)?;
        let old = self.variables.at(place.level, &place.name).map(|variable| variable.value.end());
        if old.is_none() && self.assign_dynamic(&place.name, &value) {
            return Ok(());
        }
        let key = match &place.key {
            Key::Index(index @ ..0) if old.unwrap_or(0) + index >= 0 => {
                Cow::Owned(Key::Index(old.unwrap_or(0) + index))
            }
            Key::All(star) if self.is_associative(place) => Cow::Owned(Key::Name(if *star { "*" } else { "@" }.into())),
            Key::Index(..0) | Key::All(_) => return self.discard(format_args!("{}: bad array subscript", place.name)),
            Key::Name(key) if key.is_empty() => {
                return self.discard(format_args!("{}[]: bad array subscript", place.name));
            }
            key => Cow::Borrowed(key),
        };
        if attributes.has(Attributes::REFERENCE) && split_reference(&value).is_none() {
            return self.discard(format_args!("`{value}': not a valid identifier"));
        }
        if attributes.has(Attributes::INTEGER) {
            let before = if std::mem::take(&mut append) { self.read(place) } else { None }.unwrap_or_default();
            value = self.arithmetic(&before)?.wrapping_add(self.arithmetic(&value)?).to_string().into();
        }
        if attributes.has(Attributes::ANY_CASE) {
            let capitalizes = attributes.has(Attributes::CAPITALIZED);
            value = change_case(&value, if attributes.has(Attributes::UPPERCASE) { b'^' } else { b',' }, true, None);
            value = if capitalizes { change_case(&value, b'^', false, None) } else { value };
        }
        if place.name == "OPTIND" {
            self.option_offset = 0;
        }
        let exports = self.options.has(ALLEXPORT);
        self.variables.update(place.level, &place.name, |variable| {
            variable.attributes.set(Attributes::UNASSIGNED, false);
            variable.attributes.set(Attributes::EXPORTED, exports || attributes.has(Attributes::EXPORTED));
            store(&mut variable.value, &key, value, append);
        });
        Ok(())
    }

    /// Replaces a whole variable with an array.
    pub fn write_array(&mut self, place: &Place, value: Value) -> Result {
        self.check_writable(place)?;
        self.variables.update(place.level, &place.name, |variable| {
            variable.attributes.set(Attributes::UNASSIGNED | Attributes::REFERENCE, false);
            variable.value = value;
        });
        Ok(())
    }

    /// Removes a variable or an element.
    pub fn unset(&mut self, place: &Place) -> Result {
        let Some(variable) = self.variable(place) else { return Ok(()) };
        let Variable { value, attributes } = variable;
        if attributes.has(Attributes::READONLY) {
            return self.discard(format_args!("unset: {}: cannot unset: readonly variable", place.name));
        }
        let (is_array, end) = (value.is_array(), value.end());
        drop(value);
        let key = match place.key {
            Key::None => Key::None,
            Key::Index(0) if !is_array => Key::None,
            _ if !is_array => return self.discard(format_args!("unset: {}: not an array variable", place.name)),
            Key::Index(index @ ..0) if end + index < 0 => {
                return self.discard(format_args!("unset: [{index}]: bad array subscript"));
            }
            Key::Index(index @ ..0) => Key::Index(end + index),
            ref key => key.clone(),
        };
        if key != Key::None {
            self.variables.update(place.level, &place.name, |variable| match (&mut variable.value, key) {
                (Value::Indexed(items), Key::Index(index)) => _ = Rc::make_mut(items).remove(&index),
                (Value::Indexed(items), _) => *items = Rc::default(),
                (Value::Associative(table), Key::Name(key)) => Rc::make_mut(table).remove(&key),
                (Value::Associative(table), key) => {
                    Rc::make_mut(table).remove(if key == Key::All(true) { b"*" } else { b"@" })
                }
                _ => {}
            });
            return Ok(());
        }
        // A function's own local stays local, and an unset computed variable stays hidden.
        let stays = self.variables.function_level() == Some(place.level)
            || (self.options.has(LOCALVAR_UNSET) && self.variables.kind(place.level) == ScopeKind::Function)
            || (place.level == 0 && matches!(&*place.name, "RANDOM" | "SECONDS" | "LINENO" | "SRANDOM"));
        if stays {
            self.variables.insert(place.level, &place.name, Variable::default());
        } else {
            self.variables.remove(place.level, &place.name);
        }
        Ok(())
    }

    /// Whether `[[ -v reference ]]` holds.
    pub fn is_set(&mut self, reference: &[u8]) -> Result<bool> {
        if !reference.is_empty() && reference.iter().all(u8::is_ascii_digit) {
            return Ok(self.special_parameter(&reference.to_str_lossy()).is_some());
        }
        let Some(mut place) = self.parse_place(reference)? else { return Ok(false) };
        if let Key::All(star) = place.key {
            if !self.is_associative(&place) {
                return Ok(self.variable(&place).is_some_and(|variable| variable.value.len() > 0));
            }
            place.key = Key::Name(if star { "*" } else { "@" }.into());
        }
        Ok(self.read(&place).is_some())
    }
}

fn store(target: &mut Value, key: &Key, value: BString, append: bool) {
    if *key != Key::None {
        target.make_array();
    }
    let slot = match (target, key) {
        (Value::Scalar(slot), _) => slot,
        (Value::Indexed(items), Key::Index(index)) => Rc::make_mut(items).entry(*index).or_default(),
        (Value::Indexed(items), _) => Rc::make_mut(items).entry(0).or_default(),
        (Value::Associative(table), Key::Name(key)) => Rc::make_mut(table).slot(key),
        (Value::Associative(table), _) => Rc::make_mut(table).slot(b"0"),
        (unset, _) => return *unset = Value::Scalar(value.into()),
    };
    if append {
        Rc::make_mut(slot).extend_from_slice(&value);
    } else if let Some(old) = Rc::get_mut(slot) {
        *old = value;
    } else {
        *slot = value.into();
    }
}
