//! Assignments, and array literals.

use std::rc::Rc;

use bstr::BString;

use crate::interpreter::{Flow, Interpreter, Result};
use crate::quoting;
use crate::state::{Attributes, Key, Place, Value, Variable};
use crate::syntax::{Assignment, Element, Part};

/// An element of an array literal after expansion: its key, whether it appends, and its value.
type Entry = (Option<BString>, bool, BString);

impl Interpreter {
    fn trace_assignment(&mut self, assignment: &Assignment, value: impl FnOnce() -> String) {
        self.trace(|| {
            let subscript = assignment.subscript.as_ref().map(|word| format!("[{}]", word.source)).unwrap_or_default();
            format!("{}{subscript}{}={}", assignment.name, if assignment.append { "+" } else { "" }, value())
        });
    }

    async fn assigned_value(&mut self, assignment: &Assignment) -> Result<BString> {
        let value = self.expand_value(&assignment.value).await?;
        self.trace_assignment(assignment, || if value.is_empty() { String::new() } else { quoting::as_needed(&value) });
        Ok(value)
    }

    pub(super) async fn run_assignment(&mut self, assignment: &Assignment) -> Result {
        let Assignment { name, subscript, append, value } = assignment;
        if let [Part::Array(elements)] = value.parts.as_slice() {
            self.trace_assignment(assignment, || value.source.to_string());
            let place = self.place(name)?;
            if subscript.is_some() || place.key != Key::None {
                return self.discard(format_args!("{name}: cannot assign list to array member"));
            }
            return Box::pin(self.assign_array(&place, elements, *append)).await;
        }
        let value = self.assigned_value(assignment).await?;
        let mut place = self.place(name)?;
        if let Some(subscript) = subscript {
            if subscript.source.is_empty() || place.key != Key::None {
                return self.discard(format_args!("{name}[{}]: bad array subscript", subscript.source));
            }
            place.key = Box::pin(self.key(&place, subscript)).await?;
        }
        self.write(&place, value, *append)
    }

    /// Assigns in the innermost scope, for one command.
    pub(super) async fn assign_temporarily(&mut self, assignment: &Assignment) -> Result {
        let is_literal = matches!(assignment.value.parts.as_slice(), [Part::Array(_)]);
        let value = if is_literal { assignment.value.source.clone() } else { self.assigned_value(assignment).await? };
        let outer = self.place(&assignment.name)?;
        if assignment.subscript.is_some() {
            self.complain(format_args!("`{}[…]': not a valid identifier", assignment.name));
            return Ok(());
        }
        let Ok(attributes) = self.check_writable(&outer) else { return Ok(()) };
        let mut variable = Variable::default();
        if assignment.append {
            variable = Variable { value: self.read(&outer).map_or(Value::Unset, Value::Scalar), attributes };
        }
        variable.attributes.set(Attributes::EXPORTED, true);
        let place = Place { level: self.variables.top(), key: Key::None, ..outer };
        self.variables.insert(place.level, &place.name, variable);
        self.write(&place, value, assignment.append)
    }

    async fn expand_elements(&mut self, elements: &[Element], splits: bool) -> Result<Vec<Entry>> {
        let mut entries = Vec::with_capacity(elements.len());
        for Element { key, append, value } in elements {
            if let Some(key) = key {
                let key = self.expand_verbatim(&key.parts).await?;
                let value =
                    if splits { self.expand_value(value).await? } else { self.expand_verbatim(&value.parts).await? };
                entries.push((Some(key), *append, value));
            } else if splits {
                let fields = self.expand_words(std::slice::from_ref(value)).await?;
                entries.extend(fields.into_iter().map(|field| (None, false, field)));
            } else {
                entries.push((None, false, self.expand_text(&value.parts).await?));
            }
        }
        Ok(entries)
    }

    /// An array literal with its expansions done, as the text that `declare` takes.
    pub async fn array_source(&mut self, elements: &[Element], splits: bool) -> Result<Vec<u8>> {
        let entries = self.expand_elements(elements, splits).await?;
        let source = |(key, append, value): &Entry| {
            let key =
                key.as_ref().map(|key| format!("[{}]{}=", quoting::plain_single(key), if *append { "+" } else { "" }));
            key.unwrap_or_default() + &quoting::plain_single(value)
        };
        Ok(format!("({})", entries.iter().map(source).collect::<Vec<_>>().join(" ")).into())
    }

    /// Assigns or appends an array literal.
    pub async fn assign_array(&mut self, place: &Place<'_>, elements: &[Element], append: bool) -> Result {
        let is_associative = self.is_associative(place);
        let entries = self.expand_elements(elements, !is_associative).await?;
        self.check_writable(place)?;
        let mut next = self.variables.update(place.level, &place.name, |variable| {
            variable.attributes.set(Attributes::UNASSIGNED | Attributes::REFERENCE, false);
            if !append {
                variable.value = if is_associative { Value::Associative(Rc::default()) } else { Value::Unset };
            }
            variable.value.make_array();
            variable.value.end()
        });
        let is_pairs = is_associative && entries.first().is_some_and(|(key, ..)| key.is_none());
        let mut place = place.clone();
        let mut entries = entries.into_iter();
        while let Some((key, append, mut value)) = entries.next() {
            sandkeep_runtime::tick().await;
            place.key = match key {
                Some(key) => self.key_from_value(&place, key)?,
                None if is_pairs => Key::Name(std::mem::replace(&mut value, entries.next().unwrap_or_default().2)),
                None if is_associative => {
                    self.complain(format_args!(
                        "{}: {value}: must use subscript when assigning associative array",
                        place.name
                    ));
                    continue;
                }
                None if next == i64::MAX => return self.discard(format_args!("{}: no index is left", place.name)),
                None => Key::Index(next),
            };
            if let Key::Index(index) = place.key {
                next = index.saturating_add(1);
            }
            match self.write(&place, value, append) {
                Err(Flow::Discard) if is_associative => {}
                result => result?,
            }
        }
        Ok(())
    }
}
