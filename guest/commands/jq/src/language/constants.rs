//! The constants of programs.
//!
//! jaq's terms cannot hold values: it would build a literal anew each time it ran. So a constant is kept here, and its
//! term is a negative integer, which jaq turns into a value through `From<isize>`.

use std::cell::RefCell;

use crate::value::Value;

#[derive(Default)]
struct Table {
    values: Vec<Value>,
    free: Vec<usize>,
}

thread_local! {
    static TABLE: RefCell<Table> = RefCell::default();
}

/// The value of an integer term.
pub fn constant(integer: isize) -> Value {
    usize::try_from(integer)
        .map_or_else(|_| TABLE.with_borrow(|table| table.values[!integer as usize].clone()), Value::from)
}

/// The constants of one program, which go when it does.
#[derive(Default)]
pub struct Constants(Vec<usize>);

impl Constants {
    /// Keeps a value, and gives the integer that stands for it.
    pub fn add(&mut self, value: Value) -> isize {
        TABLE.with_borrow_mut(|table| {
            let slot = table.free.pop().unwrap_or(table.values.len());
            table.values.resize(table.values.len().max(slot + 1), Value::Null);
            table.values[slot] = value;
            self.0.push(slot);
            !(slot as isize)
        })
    }
}

impl Drop for Constants {
    fn drop(&mut self) {
        // At a thread's end the table may have gone first.
        _ = TABLE.try_with(|table| {
            let mut table = table.borrow_mut();
            self.0.iter().for_each(|&slot| table.values[slot] = Value::Null);
            table.free.append(&mut self.0);
        });
    }
}
