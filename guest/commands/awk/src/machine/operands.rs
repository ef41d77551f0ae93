//! Reading operands and assigning to targets.

use super::Machine;
use crate::array::{Key, SharedArray};
use crate::bytecode::{Operand, Target, slot};
use crate::fault::{Fault, Result, fail};
use crate::text::Text;
use crate::value::{Scalar, Value};

/// Where a scalar that is ready to be borrowed lies.
#[derive(Clone, Copy)]
pub(super) enum Location {
    Stack(usize),
    Field(usize),
}

/// A target whose operands have been evaluated.
pub(super) enum Place {
    Variable(usize),
    Field(usize),
    Element(SharedArray, Text),
}

/// Settles that a variable or an element is a scalar, and says whether it can be.
#[inline(always)]
pub(super) fn settle(value: &mut Value) -> bool {
    if matches!(value, Value::Untyped | Value::Array(_)) {
        if value.as_array().is_some() {
            return false;
        }
        *value = Value::Unassigned;
    }
    true
}

#[cold]
pub(super) fn element_is_array() -> Fault {
    "attempt to use a subarray in a scalar context".to_owned().into()
}

/// The field that a number names.
pub(super) fn field_index(number: f64) -> Result<usize> {
    if number <= -1.0 {
        fail!("attempt to access field {}", number.trunc());
    }
    Ok(number as usize)
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn pop(&mut self) -> Value {
        self.stack.pop().unwrap_or_default()
    }

    pub(super) fn pop_text(&mut self) -> Text {
        let value = self.pop();
        self.text(&value)
    }

    /// The string value of what is uppermost, which stays there.
    pub(super) fn top_text(&self) -> Text {
        self.text(&self.stack[self.stack.len() - 1])
    }

    /// A variable's place in the stack.
    #[inline(always)]
    pub(super) fn index_of(&self, variable: Operand) -> usize {
        match variable {
            Operand::Global(index) => index as usize,
            Operand::Local(index) => self.base + index as usize,
            _ => self.stack.len() - 1,
        }
    }

    #[cold]
    fn name_of(&self, index: usize) -> String {
        let name = self.program.global_slots.iter().find(|(_, slot)| **slot as usize == index);
        name.map_or("parameter".into(), |(name, _)| format!("`{name}'"))
    }

    #[inline(always)]
    pub(super) fn scalar_variable(&mut self, index: usize) -> Result<&mut Value> {
        if let Value::Untyped | Value::Array(_) = self.stack[index] {
            self.settle_variable(index)?;
        }
        Ok(&mut self.stack[index])
    }

    #[cold]
    fn settle_variable(&mut self, index: usize) -> Result {
        if !settle(&mut self.stack[index]) {
            fail!("attempt to use array {} in a scalar context", self.name_of(index));
        }
        Ok(())
    }

    /// With room ensured first, the number is written straight to the stack and not built elsewhere and copied.
    #[inline(always)]
    pub(super) fn push_number(&mut self, number: f64) {
        self.stack.extend(std::iter::once(number).map(Value::Number));
    }

    #[inline(always)]
    pub(super) fn push_operand(&mut self, operand: Operand) -> Result {
        match operand {
            Operand::Field(index) => return self.push_field(index as usize),
            Operand::Global(_) | Operand::Local(_)
                if let Value::Number(number) = self.stack[self.index_of(operand)] =>
            {
                self.push_number(number);
            }
            _ => self.value(operand).map(|value| self.stack.push(value))?,
        }
        Ok(())
    }

    pub(super) fn push_field(&mut self, index: usize) -> Result {
        self.record.get(index).map(|value| self.stack.push(value))
    }

    /// Takes an operand's value.
    #[inline]
    pub(super) fn value(&mut self, operand: Operand) -> Result<Value> {
        match operand {
            Operand::Stack => Ok(self.pop()),
            Operand::Global(_) | Operand::Local(_) => Ok(self.scalar_variable(self.index_of(operand))?.clone()),
            Operand::Field(index) => self.record.get(index as usize),
            Operand::FieldCount => Ok(self.record.count().into()),
        }
    }

    /// Takes an operand's numeric value.
    #[inline(always)]
    pub(super) fn number(&mut self, operand: Operand) -> Result<f64> {
        let found = match operand {
            Operand::Stack => {
                let top = self.stack.pop();
                let Some(Value::Number(number)) = top else { return Ok(top.unwrap_or_default().number()) };
                // A number owns nothing, and this spares a call to the code that drops a value of any kind.
                std::mem::forget(top);
                return Ok(number);
            }
            Operand::Global(index) => self.stack.get(index as usize),
            Operand::Local(index) => self.stack.get(self.base + index as usize),
            Operand::Field(index) => return self.field_number(index as usize),
            Operand::FieldCount => None,
        };
        if let Some(Value::Number(number)) = found { Ok(*number) } else { self.convert_to_number(operand) }
    }

    #[inline(never)]
    fn convert_to_number(&mut self, operand: Operand) -> Result<f64> {
        Ok(self.value(operand)?.number())
    }

    #[inline(never)]
    fn field_number(&mut self, index: usize) -> Result<f64> {
        self.record.prepare(index)?;
        Ok(self.record.plain_number(index).unwrap_or_else(|| self.record.scalar(index).number()))
    }

    /// Makes an operand ready to be borrowed. `top` is lowered past it if it is on the stack, for the caller to
    /// truncate to.
    #[inline(always)]
    pub(super) fn locate(&mut self, operand: Operand, top: &mut usize) -> Result<Location> {
        Ok(match operand {
            Operand::Stack => {
                *top -= 1;
                Location::Stack(*top)
            }
            Operand::Global(_) | Operand::Local(_) => {
                let index = self.index_of(operand);
                self.scalar_variable(index)?;
                Location::Stack(index)
            }
            Operand::Field(index) => {
                self.record.prepare(index as usize)?;
                Location::Field(index as usize)
            }
            Operand::FieldCount => {
                self.stack[slot::NF] = self.record.count().into();
                Location::Stack(slot::NF)
            }
        })
    }

    #[inline(always)]
    pub(super) fn scalar(&self, location: Location) -> Scalar<'_> {
        match location {
            Location::Stack(index) => self.stack[index].scalar(),
            Location::Field(index) => self.record.scalar(index),
        }
    }

    /// Drops the operands above `top`.
    #[inline(always)]
    pub(super) fn release(&mut self, top: usize) {
        while self.stack.len() > top {
            self.pop().discard();
        }
    }

    /// The array at an index of the stack, which becomes one if it has no type.
    #[inline(always)]
    pub(super) fn array_at(&mut self, index: usize) -> Result<SharedArray> {
        self.stack[index].as_array().cloned().map_or_else(|| self.make_array(index), Ok)
    }

    #[cold]
    fn make_array(&mut self, index: usize) -> Result<SharedArray> {
        if let Value::Untyped = self.stack[index] {
            self.stack[index] = Value::Array(SharedArray::default());
        }
        let Value::Array(array) = &self.stack[index] else {
            fail!("attempt to use scalar {} as an array", self.name_of(index));
        };
        array.borrow_mut().mark_used();
        Ok(array.clone())
    }

    /// Takes an operand that is an array.
    pub(super) fn array(&mut self, operand: Operand) -> Result<SharedArray> {
        let array = self.array_at(self.index_of(operand))?;
        self.release(self.stack.len() - usize::from(operand == Operand::Stack));
        Ok(array)
    }

    /// Takes an array and a subscript, and lends them to `visit`.
    #[inline(always)]
    pub(super) fn with_key<T>(
        &mut self,
        array: Operand,
        key: Operand,
        visit: impl FnOnce(&SharedArray, Key) -> T,
    ) -> Result<T> {
        let mut top = self.stack.len();
        let key = self.locate(key, &mut top)?;
        top -= usize::from(array == Operand::Stack);
        let array = self.array_at(if array == Operand::Stack { top } else { self.index_of(array) })?;
        let converted: Text;
        let key = match self.scalar(key) {
            Scalar::String(text) | Scalar::Input(text) => text.into(),
            Scalar::Number(number) if number >= 0.0 && number == f64::from(number as i32) => Key::Index(number as u32),
            other => {
                converted = other.with_bytes(&self.fraction_format, |bytes| bytes.into());
                converted[..].into()
            }
        };
        let result = visit(&array, key);
        self.release(top);
        Ok(result)
    }

    /// Takes an array and a subscript, and lends the element, a scalar, to `visit`.
    #[inline(always)]
    pub(super) fn with_element<T>(
        &mut self,
        array: Operand,
        key: Operand,
        visit: impl FnOnce(&mut Value) -> T,
    ) -> Result<T> {
        self.with_key(array, key, |array, key| {
            array.borrow_mut().with_element(key, |element| settle(element).then(|| visit(element)))
        })?
        .ok_or_else(element_is_array)
    }

    /// A variable or an element as it is passed to a function. If it has no type, it shares an unused array with the
    /// parameter, so that the function can make an array of both.
    pub(super) fn argument(&mut self, target: Target) -> Result<Value> {
        let lend = |value: &mut Value, unused: Option<SharedArray>| {
            if let Value::Untyped = value {
                *value = Value::Array(unused.unwrap_or_default());
            }
            value.clone()
        };
        match target {
            Target::Variable(variable) => {
                let index = self.index_of(variable);
                Ok(lend(&mut self.stack[index], None))
            }
            Target::Element { array, key } => self.with_key(array, key, |array, key| {
                let mut array = array.borrow_mut();
                let unused =
                    matches!(array.get(key), None | Some(Value::Untyped)).then(|| array.child()).transpose()?;
                Ok(array.with_element(key, |element| lend(element, unused)))
            })?,
            other => self.place(other).and_then(|place| self.load(&place)),
        }
    }

    pub(super) fn push_array(&mut self, target: Target) -> Result {
        if let Target::Variable(variable) = target {
            self.array_at(self.index_of(variable))?;
        }
        let Value::Array(array) = self.argument(target)? else { fail!("attempt to use a scalar element as an array") };
        array.borrow_mut().mark_used();
        self.stack.push(Value::Array(array));
        Ok(())
    }

    /// Takes a target's operands. This is the general way to assign; the common targets have faster ones.
    pub(super) fn place(&mut self, target: Target) -> Result<Place> {
        Ok(match target {
            Target::Variable(variable) => Place::Variable(self.index_of(variable)),
            Target::Watched(index) => Place::Variable(index as usize),
            Target::Field(index) => Place::Field(field_index(self.number(index)?)?),
            Target::Element { array, key } => {
                let key = self.value(key)?;
                Place::Element(self.array(array)?, self.text(&key))
            }
        })
    }

    pub(super) fn load(&mut self, place: &Place) -> Result<Value> {
        match place {
            Place::Variable(slot::NF) => self.value(Operand::FieldCount),
            Place::Variable(index) => self.scalar_variable(*index).cloned(),
            Place::Field(index) => self.record.get(*index),
            Place::Element(array, key) => array
                .borrow_mut()
                .with_element(key[..].into(), |element| settle(element).then(|| element.clone()))
                .ok_or_else(element_is_array),
        }
    }

    /// Assigns. An element must have been loaded first, which settles that it is a scalar.
    pub(super) fn store(&mut self, place: &Place, value: Value) -> Result {
        match place {
            Place::Variable(index) => {
                *self.scalar_variable(*index)? = value;
                self.apply_setting(*index)
            }
            Place::Field(index) => self.record.set(*index, value),
            Place::Element(array, key) => {
                array.borrow_mut().set(key[..].into(), value);
                Ok(())
            }
        }
    }
}
