//! Builtins that make, cut and end streams of values.

use std::iter::{empty, from_fn};

use jaq_core::box_iter::box_once;
use jaq_core::{Ctx, Exn, ValX, ValXs};

use super::{Builtin, Call, filter, function, nullary, one, run_argument};
use crate::formula::{Formula, Scope};
use crate::language::Outputs::{AtMostOne, Many, One};
use crate::machine::{Jq, Values, poll};
use crate::value::{Failure, Object, Outcome, Value, fail};

pub const BUILTINS: &[Builtin] = &[
    filter("empty", "", AtMostOne, |_| Box::new(empty())).with_paths(|_| Box::new(empty())),
    filter("error", "", One, |(_, input)| raise(input)).with_paths(|(_, (input, _))| raise(input)),
    filter("error", "$", One, |mut call| raise(call.0.pop_var())).with_paths(|mut call| raise(call.0.pop_var())),
    function("not", "", |call| nullary(call, |input| Ok((!input.is_truthy()).into()))),
    filter("!guard", "", One, |call| guard(call)).with_paths(|call| guard(call)),
    filter("!object", "$", One, |call| one(object(call))),
    filter("!formula", "f$", AtMostOne, formula).with_paths(|(mut arguments, input)| {
        take_formula(&mut arguments);
        let (filter, scope) = arguments.pop_fun();
        filter.paths((scope, input))
    }),
    function("!new_label", "", |(arguments, _)| {
        let labels = &arguments.data().labels;
        let number = labels.replace(labels.get() + 1);
        one(Ok(Value::object([("__jq", Value::Number(number as f64))])))
    }),
    filter("!label", "$f", Many, |(mut arguments, input)| {
        let (filter, scope) = arguments.pop_fun();
        until_break(arguments.pop_var(), filter.run((scope, input)))
    })
    .with_paths(|(mut arguments, input)| {
        let (filter, scope) = arguments.pop_fun();
        until_break(arguments.pop_var(), filter.paths((scope, input)))
    }),
    filter("first", "f", AtMostOne, |call| first(run_argument(call))).with_paths(|(mut arguments, input)| {
        let (filter, scope) = arguments.pop_fun();
        first(filter.paths((scope, input)))
    }),
    filter("last", "f", AtMostOne, |call| Box::new(last(run_argument(call)).into_iter())),
    filter("!last_or_null", "f", One, |call| box_once(last(run_argument(call)).unwrap_or(Ok(Value::Null)))).with_paths(
        |(mut arguments, input)| {
            let (filter, scope) = arguments.pop_fun();
            Box::new(last(filter.paths((scope, input))).into_iter())
        },
    ),
    filter("limit", "$f", Many, |(mut arguments, input)| {
        let (filter, scope) = arguments.pop_fun();
        limit(&arguments.pop_var(), || filter.run((scope, input)))
    })
    .with_paths(|(mut arguments, input)| {
        let (filter, scope) = arguments.pop_fun();
        limit(&arguments.pop_var(), || filter.paths((scope, input)))
    }),
    filter("skip", "$f", Many, |(mut arguments, input)| {
        let (filter, scope) = arguments.pop_fun();
        skip(&arguments.pop_var(), filter.run((scope, input)))
    })
    .with_paths(|(mut arguments, input)| {
        let (filter, scope) = arguments.pop_fun();
        skip(&arguments.pop_var(), filter.paths((scope, input)))
    }),
    filter("range", "$$$", Many, range),
    filter("add", "f", One, |call| box_once(run_argument(call).try_fold(Value::Null, |sum, term| Ok((sum + term?)?)))),
];

/// Values, or values with their paths.
type Items<'a, T> = ValXs<'a, T, Value>;

fn raise<'a, T: 'a>(error: impl Into<Value>) -> Items<'a, T> {
    box_once(Err(Failure::new(error.into()).into()))
}

/// Stands before each call of a filter's own functions, since only they can recur.
fn guard<'a, T: 'a>((arguments, input): jaq_core::Cv<'a, Jq, T>) -> Items<'a, T> {
    box_once(poll().and_then(|()| Ok(arguments.data().check_stack()?)).map(|()| input))
}

/// The arguments are the keys that are not constant and the values, then the list of all keys with null for the former.
fn object((mut arguments, _): Call) -> Outcome {
    let keys = arguments.pop_var();
    let keys = keys.as_array().unwrap_or_default();
    let mut entries = Vec::with_capacity(keys.len());
    for key in keys.iter().rev() {
        let value = arguments.pop_var();
        entries.push((if key.is_truthy() { key.clone() } else { arguments.pop_var() }.into_key()?, value));
    }
    entries.reverse();
    Ok(Object::from(entries).into())
}

/// Takes the arguments of `!formula` that are values: its position in the program, and its variables.
fn take_formula<'a>(arguments: &mut Ctx<'a, Jq>) -> (&'a Formula, Scope<'a>) {
    let machine = *arguments.data();
    let formula = &machine.program.formulas[arguments.pop_var().as_number().unwrap_or_default() as usize];
    let variables = (0..formula.variable_count).map(|_| arguments.pop_var()).collect();
    (formula, Scope { machine, variables })
}

fn formula((mut arguments, input): Call<'_>) -> Values<'_> {
    let (formula, scope) = take_formula(&mut arguments);
    // What is left holds the caller's variables, one of which may share the input.
    drop(arguments);
    Box::new(scope.run(&formula.root, input).transpose().into_iter())
}

/// Ends `items` at the error that `break` raises for this label. As in jq, a `try` on the way catches it first.
fn until_break<'a, T: 'a>(label: Value, items: Items<'a, T>) -> Items<'a, T> {
    Box::new(items.map_while(move |item| match item.map_err(Exn::get_err) {
        Ok(item) => Some(Ok(item)),
        Err(Ok(failure)) if failure == Failure::new(label.clone()) => None,
        Err(Ok(failure)) => Some(Err(failure.into())),
        Err(Err(halt)) => Some(Err(halt)),
    }))
}

fn first<'a, T: 'a>(mut items: Items<'a, T>) -> Items<'a, T> {
    Box::new(items.next().into_iter())
}

fn last<T>(mut items: Items<'_, T>) -> Option<ValX<'_, T, Value>> {
    items.try_fold(None, |_, item| item.map(Some)).transpose()
}

fn count<'a>(count: &Value, builtin: &str) -> Result<f64, Exn<'a, Value>> {
    match count.as_number() {
        _ if *count < Value::Number(0.0) => Ok(fail(format_args!("{builtin} doesn't support negative count"))?),
        Some(number) => Ok(number),
        None => Ok(count.refuse_with(&1.0.into(), "cannot be subtracted")?),
    }
}

fn limit<'a, T: 'a>(most: &Value, items: impl FnOnce() -> Items<'a, T>) -> Items<'a, T> {
    match count(most, "limit").map(|most| most.ceil() as usize) {
        Ok(0) => Box::new(empty()),
        Ok(1) => first(items()),
        Ok(most) => Box::new(items().take(most)),
        Err(error) => box_once(Err(error)),
    }
}

fn skip<'a, T: 'a>(skipped: &Value, items: Items<'a, T>) -> Items<'a, T> {
    match count(skipped, "skip") {
        Ok(mut left) => Box::new(items.skip_while(move |item| {
            left -= 1.0;
            left >= 0.0 && item.is_ok()
        })),
        Err(error) => box_once(Err(error)),
    }
}

fn range((mut arguments, _): Call) -> Values {
    let (step, end, start) = (arguments.pop_var(), arguments.pop_var(), arguments.pop_var());
    let (Some(mut next), Some(end), Some(step)) = (start.as_number(), end.as_number(), step.as_number()) else {
        return raise("Range bounds must be numeric");
    };
    // The start keeps the digits with which it was written.
    let mut start = Some(start);
    Box::new(from_fn(move || {
        let current = next;
        next += step;
        ((step > 0.0 && current < end) || (step < 0.0 && current > end))
            .then(|| poll().map(|()| start.take().unwrap_or(current.into())))
    }))
}
