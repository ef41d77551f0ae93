//! `Array.prototype.sort` with a comparator.
//!
//! Scripts often compare with `a > b ? 1 : -1`, which leaves the order of ties to the engine. V8 only ever asks whether
//! a later item goes before an earlier one, so a merge sort that does the same gives the same order.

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

/// Sorts an array, and says whether it has. One with holes or `undefined` is left to the engine.
pub fn sort<'js>(array: Object<'js>, compare: Function<'js>) -> Result<bool> {
    let mut values = Vec::new();
    for index in 0..array.get::<_, f64>("length")? as u32 {
        let value: Value = array.get(index)?;
        if value.is_undefined() {
            return Ok(false);
        }
        values.push(value);
    }
    let mut items: Vec<_> = values.iter().map(Borrowed::new).collect();
    merge_sort(&mut items, &mut Vec::new(), &compare)?;
    (0..).zip(items).try_for_each(|(index, item)| item.store(&array, index))?;
    Ok(true)
}
