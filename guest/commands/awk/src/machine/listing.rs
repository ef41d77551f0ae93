//! Listing an array in order, for `for (key in array)`, `asort` and `asorti`.

use std::cmp::Ordering;

use bstr::ByteSlice;

use super::builtins::Arguments;
use super::{Machine, Step};
use crate::array::SharedArray;
use crate::bytecode::{Label, Operand, Routine, slot};
use crate::fault::{Result, fail};
use crate::number;
use crate::text::Text;
use crate::value::Value;

/// An array's keys, and for a sort its values, as they were when the listing began.
pub(super) struct Listing {
    items: std::vec::IntoIter<(Text, Value)>,
    merge: Option<Merge>,
}

/// A merge sort that can stop at each comparison, which one of the program's functions makes.
struct Merge {
    function: Routine,
    /// The items' positions, sorted in runs of `width`.
    runs: Vec<usize>,
    /// What this pass has merged.
    merged: Vec<usize>,
    width: usize,
    /// How many items have been taken from each of the two runs that are being merged.
    taken: [usize; 2],
    awaits_answer: bool,
}

impl Merge {
    /// The next two items to compare, given whether the last two were out of order.
    fn next_pair(&mut self, mut take_right: Option<bool>) -> Option<[usize; 2]> {
        while self.width < self.runs.len() {
            let start = self.merged.len() - self.taken[0] - self.taken[1];
            let head = |side: usize| {
                self.runs.get(start + side * self.width + self.taken[side]).filter(|_| self.taken[side] < self.width)
            };
            let (side, item) = match (head(0), head(1), take_right.take()) {
                (Some(&left), Some(&right), None) => return Some([left, right]),
                (_, Some(&right), Some(true)) | (None, Some(&right), _) => (1, right),
                (Some(&left), ..) => (0, left),
                (None, None, _) => {
                    self.taken = [0; 2];
                    if self.merged.len() == self.runs.len() {
                        self.runs = std::mem::take(&mut self.merged);
                        self.width *= 2;
                    }
                    continue;
                }
            };
            self.taken[side] += 1;
            self.merged.push(item);
        }
        None
    }
}

/// What a built-in order sorts by: a rank, a number, then a string.
type SortKey = (u8, f64, Text);

fn compare(left: &SortKey, right: &SortKey) -> Ordering {
    let by_number = || left.1.partial_cmp(&right.1).unwrap_or_else(|| left.1.is_nan().cmp(&right.1.is_nan()));
    left.0.cmp(&right.0).then_with(by_number).then_with(|| left.2[..].cmp(&right.2))
}

impl Machine<'_> {
    fn sort_key(&self, criterion: &[u8], key: &Text, value: &Value) -> Option<SortKey> {
        let fold = |text: Text| match self.patterns.ignores_case() {
            true => self.modes.encoding.change_case(&text, false).into(),
            false => text,
        };
        Some(match (criterion, value.scalar().as_number()) {
            (b"@ind_str", _) => (0, 0.0, fold(key.clone())),
            (b"@ind_num", _) => (0, number::parse(key), key.clone()),
            (b"@val_str" | b"@val_num" | b"@val_type", _) if value.as_array().is_some() => (3, 0.0, Text::default()),
            (b"@val_str", _) => (0, 0.0, fold(self.text(value))),
            (b"@val_num", _) => (0, value.number(), self.text(value)),
            (b"@val_type", Some(number)) => (1, number, Text::default()),
            (b"@val_type", None) => (2, 0.0, fold(self.text(value))),
            _ => return None,
        })
    }

    /// Sorts by a built-in order, such as `@val_num_desc`, if `order` is one.
    fn sorted(&self, items: Vec<(Text, Value)>, order: &[u8]) -> Option<Vec<(Text, Value)>> {
        let (criterion, direction) = order.rsplit_once_str("_").filter(|(_, end)| matches!(*end, b"asc" | b"desc"))?;
        let keyed = items.into_iter().map(|item| Some((self.sort_key(criterion, &item.0, &item.1)?, item)));
        let mut keyed = keyed.collect::<Option<Vec<_>>>()?;
        keyed.sort_unstable_by(|left, right| compare(&left.0, &right.0).then_with(|| left.1.0[..].cmp(&right.1.0)));
        if direction == b"desc" {
            keyed.reverse();
        }
        Some(keyed.into_iter().map(|(_, item)| item).collect())
    }

    fn start_listing(&mut self, array: &SharedArray, order: &[u8], needs_values: bool) -> Result {
        let array = array.borrow();
        let value = |key: &[u8]| if needs_values { array.get(key.into()).cloned() } else { None };
        let with_value = |key: Text| {
            let value = value(&key).unwrap_or_default();
            (key, value)
        };
        let mut items: Vec<(Text, Value)> = array.keys().into_iter().map(with_value).collect();
        self.fuel = self.fuel.saturating_sub(items.len());
        let merge = self.function_named(order).map(|function| {
            let runs = (0..items.len()).collect();
            Merge { function, runs, merged: Vec::new(), width: 1, taken: [0; 2], awaits_answer: false }
        });
        if merge.is_none() && !matches!(order, b"" | b"@unsorted") {
            let Some(sorted) = self.sorted(items, order) else {
                fail!("sort comparison function `{}' is not defined", order.as_bstr());
            };
            items = sorted;
        }
        self.listings.push(Listing { items: items.into_iter(), merge });
        Ok(())
    }

    pub(super) fn list_keys(&mut self, array: Operand) -> Result {
        let (array, order) = (self.array(array)?, self.setting(slot::PROCINFO, b"sorted_in").unwrap_or_default());
        self.start_listing(&array, &order, !order.is_empty())
    }

    /// Begins `asort` or `asorti`, and gives the array that is to be filled.
    pub(super) fn start_sort(&mut self, arguments: Arguments, keys: bool) -> Result<Value> {
        let default = if keys { "@ind_str_asc" } else { "@val_type_asc" };
        let order = Some(self.text_at(arguments, 2)).filter(|order| !order.is_empty()).unwrap_or(default.into());
        let source = self.array_at(arguments.first)?;
        self.start_listing(&source, &order, true)?;
        Ok(self.argument_at(arguments, 1).cloned().unwrap_or(Value::Array(source)))
    }

    pub(super) fn sort_listing(&mut self) -> Step {
        let Some(Listing { items, merge: Some(merge) }) = self.listings.last_mut() else { return Ok(None) };
        let answer = if std::mem::replace(&mut merge.awaits_answer, true) { self.stack.pop() } else { None };
        let Some(pair) = merge.next_pair(answer.map(|answer| answer.number() > 0.0)) else {
            let sorted = merge.runs.iter().map(|&index| std::mem::take(&mut items.as_mut_slice()[index]));
            *items = sorted.collect::<Vec<_>>().into_iter();
            return Ok(None);
        };
        for (key, value) in pair.map(|index| items.as_slice()[index].clone()) {
            self.stack.extend([Value::String(key), value]);
        }
        let function = merge.function;
        self.counter -= 1;
        self.call(function, 4)
    }

    pub(super) fn next_key(&mut self, otherwise: Label) {
        match self.listings.last_mut().and_then(|listing| listing.items.next()) {
            Some((key, _)) => self.stack.push(Value::String(key)),
            None => self.jump(otherwise),
        }
    }

    pub(super) fn store_listing(&mut self, keys: bool) -> Result {
        let destination = self.array(Operand::Stack)?;
        let mut values = Vec::new();
        for (key, value) in self.listings.pop().into_iter().flat_map(|listing| listing.items) {
            values.push(match value {
                _ if keys => Value::String(key),
                // A copy keeps arrays from sharing a subarray, or holding themselves.
                Value::Array(inner) => Value::Array(inner.borrow().copy_into(&destination.borrow())?),
                scalar => scalar,
            });
        }
        self.stack.push(values.len().into());
        destination.borrow_mut().fill(values.into_iter());
        Ok(())
    }
}
