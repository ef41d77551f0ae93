//! Builtins on arrays and objects.

use std::cmp::Ordering;

use super::{Builtin, function, nullary, unary};
use crate::value::{MAX_DEPTH, Object, Outcome, Text, Value, fail};

pub const BUILTINS: &[Builtin] = &[
    function("type", "", |call| nullary(call, |input| Ok(input.kind().into()))),
    function("length", "", |call| nullary(call, length)),
    function("keys", "", |call| nullary(call, |input| sorted(&keys(&input)?))),
    function("keys_unsorted", "", |call| nullary(call, |input| keys(&input))),
    function("has", "$", |call| unary(call, has)),
    function("contains", "$", |call| unary(call, contains)),
    function("to_entries", "", |call| nullary(call, to_entries)),
    function("from_entries", "", |call| nullary(call, from_entries)),
    function("add", "", |call| {
        nullary(call, |input| input.children()?.try_fold(Value::Null, |sum, term| sum + term.clone()))
    }),
    function("reverse", "", |call| nullary(call, reverse)),
    function("flatten", "$", |call| unary(call, flatten)),
    function("sort", "", |call| nullary(call, |input| sorted(&input))),
    function("unique", "", |call| {
        nullary(call, |input| sortable(&input).and_then(|_| unique_by(input.clone(), input.clone())))
    }),
    function("min", "", |call| nullary(call, |input| extreme(&input, &input, Ordering::is_lt))),
    function("max", "", |call| nullary(call, |input| extreme(&input, &input, Ordering::is_ge))),
    function("_sort_by", "$", |call| unary(call, |input, keys| Ok(groups(&input, &keys)?.concat().into()))),
    function("_group_by", "$", |call| {
        unary(call, |input, keys| Ok(groups(&input, &keys)?.into_iter().map(Value::from).collect()))
    }),
    function("_unique_by", "$", |call| unary(call, unique_by)),
    function("_min_by", "$", |call| unary(call, |input, keys| extreme(&input, &keys, Ordering::is_lt))),
    function("_max_by", "$", |call| unary(call, |input, keys| extreme(&input, &keys, Ordering::is_ge))),
    function("bsearch", "$", |call| unary(call, search)),
];

fn length(input: Value) -> Outcome {
    match (&input, input.as_number()) {
        (Value::Null, _) => Ok(0.0.into()),
        (Value::Bool(_), _) => input.refuse("has no length"),
        (Value::String(text), _) => Ok(text.chars().count().into()),
        (_, Some(number)) if number.is_sign_negative() => -input,
        (_, Some(_)) => Ok(input),
        _ => input.child_count().map(Value::from),
    }
}

fn key_count(input: &Value) -> Outcome<usize> {
    if input.is_container() { input.child_count() } else { input.refuse("has no keys") }
}

fn keys(input: &Value) -> Outcome {
    Ok((0..key_count(input)?).map(|at| input.key_at(at)).collect())
}

fn has(input: Value, key: Value) -> Outcome {
    match (&input, key.as_str(), key.as_number()) {
        (Value::Null, ..) => Ok(false.into()),
        (Value::Object(object), Some(key), _) => Ok(object.get(key).is_some().into()),
        (Value::Array(array), _, Some(index)) => Ok((0.0..array.len() as f64).contains(&index.trunc()).into()),
        _ => fail(format_args!("Cannot check whether {} has a {} key", input.kind(), key.kind())),
    }
}

fn contains(whole: Value, part: Value) -> Outcome {
    if whole.rank() != part.rank() {
        return whole.refuse_with(&part, "cannot have their containment checked");
    }
    is_within(&part, &whole, 0).map_or_else(|| fail("Containment check too deep"), |found| Ok(found.into()))
}

/// `None` if the values are too deep.
fn is_within(part: &Value, whole: &Value, depth: usize) -> Option<bool> {
    if depth > MAX_DEPTH {
        return None;
    }
    match (part, whole) {
        (Value::Object(part), Value::Object(whole)) => {
            for (key, wanted) in part.iter() {
                let Some(value) = whole.get(key) else { return Some(false) };
                if !is_within(wanted, value, depth + 1)? {
                    return Some(false);
                }
            }
            Some(true)
        }
        (Value::Array(part), Value::Array(whole)) => {
            'wanted: for wanted in part.iter() {
                for element in whole.iter() {
                    if is_within(wanted, element, depth + 1)? {
                        continue 'wanted;
                    }
                }
                return Some(false);
            }
            Some(true)
        }
        (Value::String(part), Value::String(whole)) => Some(whole.contains(&**part)),
        _ => Some(part == whole),
    }
}

fn to_entries(input: Value) -> Outcome {
    key_count(&input)?;
    let (key, value) = (Text::from("key"), Text::from("value"));
    let entry = |(at, child): (usize, &Value)| {
        Object::from(vec![(key.clone(), input.key_at(at)), (value.clone(), child.clone())])
    };
    Ok(input.children()?.enumerate().map(entry).map(Value::from).collect())
}

fn from_entries(input: Value) -> Outcome {
    let entry = |entry: &Value| {
        let Value::Object(fields) = entry else { return Ok((entry.get(&"key".into())?.into_key()?, Value::Null)) };
        let key = ["key", "Key", "name"].iter().find_map(|name| fields.get(name).filter(|key| key.is_truthy()));
        let value = fields.get("value").or_else(|| fields.get("Value"));
        Ok((
            key.or_else(|| fields.get("Name")).cloned().unwrap_or_default().into_key()?,
            value.cloned().unwrap_or_default(),
        ))
    };
    input.children()?.map(entry).collect::<Outcome<Object>>().map(Value::from)
}

fn reverse(input: Value) -> Outcome {
    let count = length(input.clone())?.as_number().unwrap_or_default() as usize;
    (0..count).rev().map(|at| input.get(&at.into())).collect()
}

fn flatten(input: Value, depth: Value) -> Outcome {
    if depth < Value::Number(0.0) {
        return fail("flatten depth must not be negative");
    }
    let depth = depth.as_number().map_or_else(|| depth.refuse_with(&1.0.into(), "cannot be subtracted"), Ok)?;
    let members: Vec<_> = input.children()?.cloned().collect();
    let (mut flat, mut open) = (Vec::new(), vec![members.iter()]);
    while let Some(innermost) = open.last_mut() {
        match innermost.next() {
            Some(Value::Array(inner)) if (open.len() - 1) as f64 != depth => open.push(inner.iter()),
            Some(value) => flat.push(value.clone()),
            None => drop(open.pop()),
        }
    }
    Ok(flat.into())
}

fn sortable(input: &Value) -> Outcome<&[Value]> {
    input.as_array().map_or_else(|| input.refuse("cannot be sorted, as it is not an array"), Ok)
}

fn sorted(input: &Value) -> Outcome {
    let elements = sortable(input)?;
    Ok(Value::sorted_positions(elements).into_iter().map(|at| elements[at].clone()).collect())
}

fn keyed<'a>(input: &'a Value, keys: &'a Value, complaint: &str) -> Outcome<(&'a [Value], &'a [Value])> {
    let both = input.as_array().zip(keys.as_array()).filter(|(elements, keys)| elements.len() == keys.len());
    both.map_or_else(|| input.refuse_with(keys, complaint), Ok)
}

/// The elements in the order of their keys, in runs of equal keys.
fn groups(input: &Value, keys: &Value) -> Outcome<Vec<Vec<Value>>> {
    let (elements, keys) = keyed(input, keys, "cannot be sorted, as they are not both arrays")?;
    let order = Value::sorted_positions(keys);
    let runs = order.chunk_by(|&left, &right| keys[left] == keys[right]);
    Ok(runs.map(|run| run.iter().map(|&at| elements[at].clone()).collect()).collect())
}

fn unique_by(input: Value, keys: Value) -> Outcome {
    Ok(groups(&input, &keys)?.into_iter().filter_map(|group| group.into_iter().next()).collect())
}

fn extreme(input: &Value, keys: &Value, wins: fn(Ordering) -> bool) -> Outcome {
    let (elements, keys) = keyed(input, keys, "cannot be iterated over")?;
    let best = (0..keys.len()).reduce(|best, at| if wins(keys[at].compare(&keys[best])) { at } else { best });
    Ok(best.map(|at| elements[at].clone()).unwrap_or_default())
}

fn search(input: Value, target: Value) -> Outcome {
    let Some(elements) = input.as_array() else { return input.refuse("cannot be searched from") };
    let (mut low, mut high) = (0, elements.len());
    // Written out because which of several equal elements is found depends on where the search looks first.
    while low < high {
        let middle = low.midpoint(high);
        match target.compare(&elements[middle]) {
            Ordering::Equal => return Ok(middle.into()),
            Ordering::Less => high = middle,
            Ordering::Greater => low = middle + 1,
        }
    }
    Ok((-1.0 - low as f64).into())
}
