//! The state of a `foreach` whose update may give no output or several.
//!
//! jaq would go on from each of them. jq keeps one state, which a step takes out and each output puts back.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use super::{Builtin, Call, filter, function, one};
use crate::language::Outputs::Many;
use crate::machine::Values;
use crate::value::Value;

pub const BUILTINS: &[Builtin] = &[
    filter("!with_state", "f", Many, with_state),
    function("!take_state", "", |(arguments, id)| one(Ok(arguments.data().states.replace(&id, Value::Null)))),
    function("!keep_state", "$", |(mut arguments, state)| {
        let id = arguments.pop_var();
        arguments.data().states.replace(&id, state.clone());
        one(Ok(state))
    }),
];

/// The states of the loops that are under way, by id.
#[derive(Default)]
pub struct States {
    values: RefCell<BTreeMap<u64, Value>>,
    last_id: Cell<u64>,
}

impl States {
    fn replace(&self, id: &Value, state: Value) -> Value {
        let id = id.as_number().unwrap_or_default() as u64;
        self.values.borrow_mut().insert(id, state).unwrap_or_default()
    }
}

/// The outputs of a loop, whose state goes when they do.
struct Loop<'a> {
    outputs: Values<'a>,
    states: &'a States,
    id: u64,
}

impl<'a> Iterator for Loop<'a> {
    type Item = <Values<'a> as Iterator>::Item;

    fn next(&mut self) -> Option<Self::Item> {
        self.outputs.next()
    }
}

impl Drop for Loop<'_> {
    fn drop(&mut self) {
        self.states.values.borrow_mut().remove(&self.id);
    }
}

/// Makes the input a new state, and runs the argument on that state's id.
fn with_state((mut arguments, start): Call<'_>) -> Values<'_> {
    let (body, scope) = arguments.pop_fun();
    let states = &arguments.data().states;
    let id = states.last_id.get() + 1;
    states.last_id.set(id);
    states.values.borrow_mut().insert(id, start);
    Box::new(Loop { outputs: body.run((scope, Value::Number(id as f64))), states, id })
}
