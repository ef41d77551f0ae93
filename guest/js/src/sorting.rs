//! `Array.prototype.sort` with a comparator.
//!
//! Scripts often compare with `a > b ? 1 : -1`, which leaves the order of ties to the engine. V8 only ever asks whether
//! a later item goes before an earlier one, so a merge sort that does the same gives the same order.

use oxc::syntax::identifier::is_identifier_name;
use rquickjs::{Function, Object, Result, Value};

use crate::quickjs::Borrowed;

/// Sorts `items`, with `spare` as room for a half of them.
fn merge_sort<'a>(items: &mut [Borrowed<'a>], spare: &mut Vec<Borrowed<'a>>, compare: &Function) -> Result<()> {
    let middle = items.len() / 2;
    if middle == 0 {
        return Ok(());
    }
    merge_sort(&mut items[..middle], spare, compare)?;
    merge_sort(&mut items[middle..], spare, compare)?;
    // Data is often in order already. For a few items, the question costs more than it saves.
    if middle > 8 && !items[middle].is_before(items[middle - 1], compare)? {
        return Ok(());
    }
    spare.clear();
    spare.extend_from_slice(&items[..middle]);
    let (mut earlier, mut later) = (0, middle);
    while earlier < middle {
        let next = earlier + later - middle;
        if later < items.len() && items[later].is_before(spare[earlier], compare)? {
            items[next] = items[later];
            later += 1;
        } else {
            items[next] = spare[earlier];
            earlier += 1;
        }
    }
    Ok(())
}

/// For the source `(a, b) => a - b` or `(a, b) => b - a`, with any two names: whether the order is descending.
fn subtraction_descends(source: &str) -> Option<bool> {
    let (parameters, body) = source.split_once("=>")?;
    let (first, second) = parameters.trim_end().strip_prefix('(')?.strip_suffix(')')?.split_once(',')?;
    let (left, right) = body.split_once('-')?;
    let [first, second, left, right] = [first, second, left, right].map(str::trim);
    let descends = (left, right) == (second, first);
    let are_names = is_identifier_name(first) && is_identifier_name(second);
    (are_names && (descends || (left, right) == (first, second))).then_some(descends)
}

/// The values in order, if they are all numbers and the comparator only subtracts. No script can tell that it was not called.
fn sort_numbers<'a>(values: &'a [Value], source: &str) -> Option<Vec<Borrowed<'a>>> {
    let sign = if subtraction_descends(source)? { -1.0 } else { 1.0 };
    // Adding zero makes -0 into 0, with which it ties.
    let keyed =
        |value: &'a Value| Some((value.as_number().filter(|it| !it.is_nan())? * sign + 0.0, Borrowed::new(value)));
    let mut items = values.iter().map(keyed).collect::<Option<Vec<_>>>()?;
    items.sort_by(|left, right| left.0.total_cmp(&right.0));
    Some(items.into_iter().map(|(_, item)| item).collect())
}

/// Sorts an array, and says whether it has. One with holes or `undefined` is left to the engine. `source` is that of the
/// comparator, where that is worth a look.
pub fn sort<'js>(array: Object<'js>, compare: Function<'js>, source: String) -> Result<bool> {
    let mut values = Vec::new();
    for index in 0..array.get::<_, f64>("length")? as u32 {
        let value: Value = array.get(index)?;
        if value.is_undefined() {
            return Ok(false);
        }
        values.push(value);
    }
    let items = match sort_numbers(&values, &source) {
        Some(items) => items,
        None => {
            let mut items: Vec<_> = values.iter().map(Borrowed::new).collect();
            merge_sort(&mut items, &mut Vec::new(), &compare)?;
            items
        }
    };
    (0..).zip(items).try_for_each(|(index, item)| item.store(&array, index))?;
    Ok(true)
}
