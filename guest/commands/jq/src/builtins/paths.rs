//! Builtins that follow, list and assign paths.

use std::iter::{empty, from_fn};

use jaq_core::box_iter::box_once;
use jaq_core::compile::TermId;
use jaq_core::{Ctx, Exn, ValX, ValXs};

use super::{Builtin, Call, filter, function, one, run_argument, unary};
use crate::language::Outputs::{AtMostOne, Many, One};
use crate::machine::{Jq, Values, poll};
use crate::value::{Failure, Outcome, Value, fail};

// jaq does not export the type of its paths, so only closures can extend one. The last key comes first in it.
pub const BUILTINS: &[Builtin] =
    &[
        function("!index", "$", |call| unary(call, |input, key| input.get(&key))).with_paths(
            |(mut arguments, (input, path))| {
                let key = arguments.pop_var();
                let child = check_access(path.iter().next(), &key).and_then(|()| input.get(&key));
                box_once(child.map(|child| (child, path.cons(key))).map_err(Exn::from))
            },
        ),
        filter("!index?", "$", AtMostOne, |(mut arguments, input)| {
            Box::new(input.get(&arguments.pop_var()).into_iter().map(Ok))
        })
        .with_paths(|(mut arguments, (input, path))| {
            let key = arguments.pop_var();
            Box::new(input.get(&key).ok().map(|child| Ok((child, path.cons(key)))).into_iter())
        }),
        filter("!each", "", Many, |(_, input)| each(input, |_, _, child| child)).with_paths(|(_, (input, path))| {
            if let Err(failure) = check_iteration(path.iter().next()) {
                return box_once(Err(failure.into()));
            }
            each(input, move |parent, at, child| (child, path.clone().cons(parent.key_at(at))))
        }),
        filter("!each?", "", Many, |(_, input)| {
            if input.is_container() { each(input, |_, _, child| child) } else { Box::new(empty()) }
        })
        .with_paths(|(_, (input, path))| match input.is_container() {
            true => each(input, move |parent, at, child| (child, path.clone().cons(parent.key_at(at)))),
            false => Box::new(empty()),
        }),
        filter("recurse", "", Many, |(_, input)| Box::new(descend(input, (), |_, _, _| ()).map(|item| Ok(item?.0))))
            .with_paths(|(_, (input, path))| {
                Box::new(descend(input, path, |path, parent, at| path.clone().cons(parent.key_at(at))))
            }),
        function("getpath", "$", |call| unary(call, |input, path| input.get_path(path.as_path()?))).with_paths(
            |(mut arguments, (input, path))| {
                let keys = arguments.pop_var();
                let found = keys.as_path().and_then(|keys| Ok((input.get_path(keys)?, path.extend(keys.to_vec()))));
                box_once(found.map_err(Exn::from))
            },
        ),
        filter("!computed", "f", Many, run_argument).with_paths(|(arguments, (input, path))| {
            Box::new(run_argument((arguments, input.clone())).map(move |value| {
                let value = value?;
                let path = if value.is_identical(&input) { path.clone() } else { path.clone().cons(computed(&value)) };
                Ok((value, path))
            }))
        }),
        filter("path", "f", Many, |(mut arguments, input)| {
            Box::new(paths_of(arguments.pop_fun(), input).map(|path| path.map(Value::from)))
        }),
        function("setpath", "$$", |(mut arguments, mut input)| {
            let (path, value) = (arguments.pop_var(), arguments.pop_var());
            one(path.as_path().and_then(|path| input.set_path(path, &value)).map(|()| input))
        }),
        function("delpaths", "$", |call| {
            unary(call, |input, paths| {
                paths
                    .as_array()
                    .map_or_else(|| fail("Paths must be specified as an array"), |paths| input.delete_paths(paths))
            })
        }),
        filter("!assign", "f$", One, |call| box_once(assign(call))),
        filter("!replace", "ff", One, |call| box_once(replace(call))),
        filter("!modify", "ff", One, |call| box_once(modify(call))),
        filter("tostream", "", Many, |(_, input)| events(input)),
    ];

/// A filter argument, and the scope in which it was written.
type Closure<'a> = (TermId, Ctx<'a, Jq>);

/// The name in the key that marks a path as broken by a computed value. No slice has it.
const COMPUTED: &str = "\0computed";

fn computed(value: &Value) -> Value {
    Value::object([(COMPUTED, value.clone())])
}

fn as_computed(key: Option<&Value>) -> Option<&Value> {
    if let Some(Value::Object(object)) = key { object.get(COMPUTED) } else { None }
}

fn check_access(last_key: Option<&Value>, key: &Value) -> Outcome<()> {
    let Some(value) = as_computed(last_key) else { return Ok(()) };
    fail(format_args!(
        "Invalid path expression near attempt to access element {} of {}",
        key.abridged(),
        value.abridged()
    ))
}

fn check_iteration(last_key: Option<&Value>) -> Outcome<()> {
    let Some(value) = as_computed(last_key) else { return Ok(()) };
    fail(format_args!("Invalid path expression near attempt to iterate through {}", value.abridged()))
}

fn invalid_path<T>(result: &Value) -> Outcome<T> {
    fail(format_args!("Invalid path expression with result {}", result.abridged()))
}

/// Whether jaq has met a computed value in a function that a path expression called.
fn is_path_error(failure: &Failure) -> bool {
    failure.to_string().starts_with("invalid path expression")
}

/// `.[]`. `item` is given the parent, the position and the child.
fn each<'a, T: 'a>(parent: Value, item: impl Fn(&Value, usize, Value) -> T + 'a) -> ValXs<'a, T, Value> {
    match parent.child_count() {
        Ok(count) => Box::new(
            (0..count)
                .map(move |at| poll().map(|()| item(&parent, at, parent.child_at(at).cloned().unwrap_or_default()))),
        ),
        Err(failure) => box_once(Err(failure.into())),
    }
}

/// `..`, with a path for each value. `extend` is given the parent's path, the parent and the position.
fn descend<'a, P: Clone>(
    root: Value,
    path: P,
    extend: fn(&P, &Value, usize) -> P,
) -> impl Iterator<Item = ValX<'a, (Value, P), Value>> {
    let mut start = Some((root, path));
    let mut open: Vec<(Value, P, usize)> = Vec::new();
    from_fn(move || {
        let (value, path) = start.take().or_else(|| {
            loop {
                let (parent, path, at) = open.last_mut()?;
                if let Some(child) = parent.child_at(*at) {
                    *at += 1;
                    return Some((child.clone(), extend(path, parent, *at - 1)));
                }
                open.pop();
            }
        })?;
        if value.is_container() {
            open.push((value.clone(), path.clone(), 0));
        }
        Some(poll().map(|()| (value, path)))
    })
}

/// `tostream`
fn events<'a>(root: Value) -> Values<'a> {
    let mut next = Some(root);
    // Each open container, with the position of the child that is being visited.
    let mut open: Vec<(Value, usize)> = Vec::new();
    let path = |open: &[(Value, usize)]| open.iter().map(|(parent, at)| parent.key_at(*at)).collect::<Value>();
    Box::new(from_fn(move || {
        if next.is_none() {
            let (parent, at) = open.last_mut()?;
            next = parent.child_at(*at + 1).cloned();
            if next.is_none() {
                let end = vec![path(&open)];
                open.pop();
                return Some(Ok(end.into()));
            }
            *at += 1;
        }
        let mut value = next.take()?;
        while let Some(child) = value.child_at(0).cloned() {
            open.push((std::mem::replace(&mut value, child), 0));
        }
        Some(poll().map(|()| vec![path(&open), value].into()))
    }))
}

fn paths_of<'a>((filter, scope): Closure<'a>, input: Value) -> impl Iterator<Item = ValX<'a, Vec<Value>, Value>> {
    // The input is kept for the message of an error, which jaq words in its own way and without the result.
    filter.paths((scope.clone(), (input.clone(), Default::default()))).enumerate().map(move |(at, found)| {
        let found = found.or_else(|exception| match exception.get_err() {
            Ok(failure) if is_path_error(&failure) => {
                let result = filter.run((scope.clone(), input.clone())).nth(at).transpose()?.unwrap_or_default();
                Ok(invalid_path(&result)?)
            }
            other => Err(other.map_or_else(|exception| exception, Exn::from)),
        });
        let mut keys: Vec<_> = found?.1.iter().cloned().collect();
        if let Some(value) = keys.iter().find_map(|key| as_computed(Some(key))) {
            invalid_path::<()>(value)?;
        }
        keys.reverse();
        Ok(keys)
    })
}

/// Finding all paths first leaves the input unshared, so that it is changed in place.
fn targets<'a>(target: Closure<'a>, input: &Value) -> ValX<'a, Vec<Vec<Value>>, Value> {
    paths_of(target, input.clone()).collect()
}

fn assign((mut arguments, mut input): Call<'_>) -> ValX<'_, Value> {
    let value = arguments.pop_var();
    for path in targets(arguments.pop_fun(), &input)? {
        input.set_path(&path, &value)?;
    }
    Ok(input)
}

/// `|=` with an update that always gives a value, and so can be handed the old one to keep.
fn replace((mut arguments, mut input): Call<'_>) -> ValX<'_, Value> {
    let (update, scope) = arguments.pop_fun();
    for path in targets(arguments.pop_fun(), &input)? {
        input.update_path(&path, &mut |old| update.run((scope.clone(), old)).next().unwrap_or(Ok(Value::Null)))?;
    }
    Ok(input)
}

/// `|=`. Where the update gives nothing, the path is deleted.
fn modify((mut arguments, mut input): Call<'_>) -> ValX<'_, Value> {
    let (update, scope) = arguments.pop_fun();
    let mut deleted = Vec::new();
    for path in targets(arguments.pop_fun(), &input)? {
        let new = update.run((scope.clone(), input.get_path(&path)?)).next();
        match new {
            Some(value) => input.set_path(&path, &value?)?,
            None => deleted.push(path.into()),
        }
    }
    Ok(input.delete_paths(&deleted)?)
}
