//! Variables in their scopes. A copy shares everything until one side writes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::BitOr;
use std::rc::Rc;

use bstr::BString;
use rustc_hash::FxHashMap;
use sandkeep_command::Environment;

use super::options::Options;
use super::{Text, Value, text};

/// A set of the attributes that `declare` gives.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Attributes(u16);

impl Attributes {
    /// The letter of each bit.
    const LETTERS: &str = "inrtxclu";
    pub const NONE: Self = Self(0);
    pub const INTEGER: Self = Self(1);
    pub const REFERENCE: Self = Self(1 << 1);
    pub const READONLY: Self = Self(1 << 2);
    pub const TRACED: Self = Self(1 << 3);
    pub const EXPORTED: Self = Self(1 << 4);
    pub const CAPITALIZED: Self = Self(1 << 5);
    pub const UPPERCASE: Self = Self(1 << 7);
    /// `-c`, `-l` and `-u`.
    pub const ANY_CASE: Self = Self(7 << 5);
    /// An array that has been declared and not yet assigned.
    pub const UNASSIGNED: Self = Self(1 << 8);

    /// The attributes with these letters. Other letters are skipped.
    pub fn from_letters(letters: &str) -> Self {
        Self(letters.chars().filter_map(|letter| Self::LETTERS.find(letter)).fold(0, |bits, index| bits | 1 << index))
    }

    pub fn letters(self) -> String {
        Self::LETTERS.char_indices().filter(|(index, _)| self.0 & 1 << index != 0).map(|(_, letter)| letter).collect()
    }

    /// Whether any of `others` is in the set.
    pub fn has(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }

    pub fn set(&mut self, others: Self, on: bool) {
        self.0 = if on { self.0 | others.0 } else { self.0 & !others.0 };
    }
}

impl BitOr for Attributes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A value and its attributes.
#[derive(Clone, Default, PartialEq)]
pub struct Variable {
    pub value: Value,
    pub attributes: Attributes,
}

impl Variable {
    pub fn scalar(value: impl Into<BString>, attributes: Attributes) -> Self {
        Self { value: Value::Scalar(text(value)), attributes }
    }

    pub fn is_assigned(&self) -> bool {
        !matches!(self.value, Value::Unset) && !self.attributes.has(Attributes::UNASSIGNED)
    }

    /// The flags of `declare` that describe the variable.
    pub fn letters(&self) -> String {
        let kind = match self.value {
            Value::Indexed(_) => "a",
            Value::Associative(_) => "A",
            _ => "",
        };
        format!("{kind}{}", self.attributes.letters())
    }

    /// The command that would declare the variable, with `quote` for a scalar.
    pub fn declaration(&self, name: &str, quote: fn(&[u8]) -> String) -> String {
        let letters = Some(self.letters()).filter(|letters| !letters.is_empty()).unwrap_or_else(|| "-".into());
        let value = if self.is_assigned() { format!("={}", self.value.source(quote)) } else { String::new() };
        format!("declare -{letters} {name}{value}")
    }
}

/// What a scope belongs to.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ScopeKind {
    #[default]
    Global,
    Function,
    /// The assignments before a command's name.
    Temporary,
}

#[derive(Clone, Default)]
struct Scope {
    kind: ScopeKind,
    names: Rc<FxHashMap<Rc<str>, Variable>>,
    /// What `local -` saved.
    options: Option<Options>,
}

/// Scopes that are out of sight for a moment.
pub struct Lifted(Vec<Scope>);

/// Every scope, from the global one, which is level 0 and always there.
#[derive(Clone)]
pub struct Variables {
    scopes: Vec<Scope>,
    /// The exported variables, until one of them changes.
    environment: Option<Rc<Environment>>,
}

impl Default for Variables {
    fn default() -> Self {
        Self { scopes: vec![Scope::default()], environment: None }
    }
}

impl Variables {
    /// The innermost variable of this name, and its level.
    pub fn find(&self, name: &str) -> Option<(usize, &Variable)> {
        self.scopes.iter().enumerate().rev().find_map(|(level, scope)| Some((level, scope.names.get(name)?)))
    }

    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.find(name).map(|(_, variable)| variable)
    }

    pub fn at(&self, level: usize, name: &str) -> Option<&Variable> {
        self.scopes.get(level)?.names.get(name)
    }

    /// The string value of a variable that the shell itself reads.
    pub fn value(&self, name: &str) -> Option<&Text> {
        self.get(name)?.value.first()
    }

    /// Changes the variable at `level`, which starts unset if it is missing.
    pub fn update<T>(&mut self, level: usize, name: &str, change: impl FnOnce(&mut Variable) -> T) -> T {
        let level = level.min(self.top());
        let names = Rc::make_mut(&mut self.scopes[level].names);
        let variable = match names.get_mut(name) {
            Some(variable) => variable,
            None => names.entry(name.into()).or_default(),
        };
        let before = variable.attributes;
        let result = change(variable);
        if (before | variable.attributes).has(Attributes::EXPORTED) {
            self.environment = None;
        }
        result
    }

    pub fn insert(&mut self, level: usize, name: &str, variable: Variable) {
        self.update(level, name, |slot| *slot = variable);
    }

    /// Replaces the value of the innermost variable of this name, whatever its attributes.
    pub fn overwrite(&mut self, name: &str, value: Value) {
        self.update(self.find(name).map_or(0, |(level, _)| level), name, |variable| variable.value = value);
    }

    pub fn remove(&mut self, level: usize, name: &str) {
        self.environment = None;
        if let Some(scope) = self.scopes.get_mut(level) {
            Rc::make_mut(&mut scope.names).remove(name);
        }
    }

    /// The innermost level.
    pub fn top(&self) -> usize {
        self.scopes.len() - 1
    }

    pub fn kind(&self, level: usize) -> ScopeKind {
        self.scopes[level].kind
    }

    /// The level of the running function's local variables.
    pub fn function_level(&self) -> Option<usize> {
        self.scopes.iter().rposition(|scope| scope.kind == ScopeKind::Function)
    }

    pub fn push(&mut self, kind: ScopeKind) {
        self.scopes.push(Scope { kind, ..Scope::default() });
    }

    /// Ends the innermost scope, and gives the options that were saved in it.
    pub fn pop(&mut self) -> Option<Options> {
        let scope = self.scopes.pop_if(|scope| scope.kind != ScopeKind::Global)?;
        if scope.names.values().any(|variable| variable.attributes.has(Attributes::EXPORTED)) {
            self.environment = None;
        }
        scope.options
    }

    /// Ends every scope above `level`.
    pub fn unwind(&mut self, level: usize) {
        while self.top() > level {
            self.pop();
        }
    }

    /// Takes the scopes above `level` out of sight, until [`Variables::put_back`].
    pub fn lift(&mut self, level: usize) -> Lifted {
        self.environment.take_if(|_| self.scopes.len() > level + 1);
        Lifted(self.scopes.split_off((level + 1).min(self.scopes.len())))
    }

    pub fn put_back(&mut self, Lifted(scopes): Lifted) {
        self.environment.take_if(|_| !scopes.is_empty());
        self.scopes.extend(scopes);
    }

    pub fn save_options(&mut self, level: usize, options: Options) {
        self.scopes[level].options.get_or_insert(options);
    }

    /// The variables of one level, or all that can be seen, by name.
    pub fn listed(&self, level: Option<usize>) -> BTreeMap<Rc<str>, Variable> {
        let scopes = level.map_or(&self.scopes[..], |level| &self.scopes[level..=level]);
        scopes
            .iter()
            .flat_map(|scope| scope.names.iter())
            .map(|(name, variable)| (name.clone(), variable.clone()))
            .collect()
    }

    /// The global variables that a declaration could conflict with: arrays, and those that are read-only.
    pub fn rigid_names(&self) -> BTreeSet<Rc<str>> {
        let is_rigid = |variable: &Variable| variable.value.is_array() || variable.attributes.has(Attributes::READONLY);
        self.scopes[0].names.iter().filter(|(_, variable)| is_rigid(variable)).map(|(name, _)| name.clone()).collect()
    }

    /// The exported variables.
    pub fn environment(&mut self) -> Rc<Environment> {
        let collect = || {
            let mut environment = Environment::new();
            for (name, variable) in self.scopes.iter().flat_map(|scope| scope.names.iter()) {
                if let (Value::Scalar(value), true) = (&variable.value, variable.attributes.has(Attributes::EXPORTED)) {
                    environment.insert(name.as_bytes().into(), BString::clone(value));
                }
            }
            Rc::new(environment)
        };
        self.environment.get_or_insert_with(collect).clone()
    }
}
