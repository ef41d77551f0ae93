//! Builtins that reach beyond the filter: inputs, standard error, the exit status and modules.

use std::iter::from_fn;

use jaq_core::box_iter::box_once;
use jaq_core::{Cv, Exn, ValX, ValXs};

use super::{Builtin, Call, filter, function, list, one};
use crate::language::Outputs::{Many, One};
use crate::machine::{Jq, Machine, poll};
use crate::value::{Value, fail};

pub const BUILTINS: &[Builtin] = &[
    function("input", "", |call| box_once(input(call.0.data()).unwrap_or_else(|| Ok(fail("break")?)))),
    filter("inputs", "", Many, |call| Box::new(from_fn(move || input(call.0.data())))),
    function("input_filename", "", |call| one(Ok(call.0.data().inputs.borrow().file_name()))),
    function("input_line_number", "", |call| one(Ok(call.0.data().inputs.borrow_mut().line_number().into()))),
    function("debug", "", |call| report(debug_line(&call.1), call))
        .with_paths(|call| report(debug_line(&call.1.0), call)),
    function("stderr", "", |call| report(call.1.to_text().to_string(), call))
        .with_paths(|call| report(call.1.0.to_text().to_string(), call)),
    filter("halt", "", One, |_| box_once(Err(Exn::halt(0)))),
    function("halt_error", "$", |call| box_once(halt_error(call))),
    function("builtins", "", |_| one(Ok(list()))),
    function("get_search_list", "", |call| {
        one(Ok(call.0.data().finder.search_list().into_iter().map(Value::from).collect()))
    }),
    function("get_prog_origin", "", |call| one(Ok(call.0.data().finder.origin.as_str().into()))),
    function("modulemeta", "", |(arguments, input)| {
        one(match input.as_str() {
            Some(name) => arguments.data().finder.describe(name).or_else(fail),
            None => fail("modulemeta input module name must be a string"),
        })
    }),
];

fn input<'a>(machine: &Machine) -> Option<ValX<'a, Value>> {
    let next = machine.inputs.borrow_mut().next_without_waiting();
    match poll() {
        Ok(()) => Some(next?.or_else(fail).map_err(Exn::from)),
        Err(halt) => Some(Err(halt)),
    }
}

fn debug_line(input: &Value) -> String {
    format!("[\"DEBUG:\",{input}]\n")
}

fn report<'a, T: 'a>(text: String, (arguments, input): Cv<'a, Jq, T>) -> ValXs<'a, T, Value> {
    arguments.data().diagnostics.borrow_mut().extend_from_slice(text.as_bytes());
    box_once(Ok(input))
}

fn halt_error((mut arguments, input): Call<'_>) -> ValX<'_, Value> {
    let Some(status) = arguments.pop_var().as_number() else {
        return Ok(input.refuse("halt_error/1: number required")?);
    };
    let text = match &input {
        Value::Null => String::new(),
        Value::String(text) => text.to_string(),
        _ => format!("{input}\n"),
    };
    arguments.data().diagnostics.borrow_mut().extend_from_slice(text.as_bytes());
    Err(Exn::halt(status as i32))
}
