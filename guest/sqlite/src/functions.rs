//! SQL functions that are written elsewhere. SQLite knows each only by a number, and whoever runs a statement says how
//! calls are answered. So no closure is kept where a garbage collector cannot see it.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};

use libsqlite3_sys::{self as ffi, sqlite3_context, sqlite3_value};

use crate::connection::terminated;
use crate::{Connection, Result, Value};

/// What is asked of a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// The value of a scalar function.
    Scalar,
    /// Add a row to a group.
    Step,
    /// Take a row out of a window.
    Inverse,
    /// The value of a window so far.
    Value,
    /// The value of a group, which can then be forgotten.
    Final,
}

/// One call of a function.
pub struct Call<'a> {
    /// The function's [`Function::id`].
    pub id: usize,
    /// What is asked.
    pub phase: Phase,
    /// A number for the group of an aggregate, which no other group in progress has.
    pub group: u32,
    /// Its arguments.
    pub arguments: Vec<Value<'a>>,
}

/// A function's declaration.
#[derive(Clone, Copy, Default)]
pub struct Function {
    /// The number by which calls name it.
    pub id: usize,
    /// How many arguments it takes, unless it takes any number.
    pub arity: Option<u16>,
    /// Whether it reduces rows.
    pub is_aggregate: bool,
    /// Whether, as an aggregate, it can take rows out again.
    pub has_inverse: bool,
    /// Whether the same arguments give the same value.
    pub is_deterministic: bool,
    /// Whether views and triggers may not call it.
    pub is_direct_only: bool,
}

type Answer<'a> = dyn Fn(Call) -> std::result::Result<Value<'static>, String> + 'a;

thread_local! {
    static ANSWER: Cell<Option<NonNull<Answer<'static>>>> = const { Cell::new(None) };
    static LAST_GROUP: Cell<u32> = const { Cell::new(0) };
}

#[inline]
fn with_answer<T>(answer: Option<NonNull<Answer<'static>>>, action: impl FnOnce() -> T) -> T {
    let outer = ANSWER.replace(answer);
    let result = action();
    ANSWER.set(outer);
    result
}

/// Lets `answer` serve the calls of the statements that `action` runs. It gives a value, or an error's message.
pub fn with_functions<T>(answer: &Answer, action: impl FnOnce() -> T) -> T {
    // SAFETY: only the lifetime changes, and the pointer is taken out of reach before this returns.
    with_answer(
        Some(unsafe { std::mem::transmute::<NonNull<Answer>, NonNull<Answer<'static>>>(answer.into()) }),
        action,
    )
}

/// Abandoning a statement finishes its groups, which is nothing to whoever is running another.
#[inline]
pub(crate) fn without_functions<T>(action: impl FnOnce() -> T) -> T {
    with_answer(None, action)
}

/// # Safety
/// `context` must be that of a running aggregate.
unsafe fn group_of(context: *mut sqlite3_context) -> u32 {
    // SAFETY: the call gives null, or zeroed memory that lasts as long as the group.
    let Some(group) = (unsafe { ffi::sqlite3_aggregate_context(context, 4).cast::<u32>().as_mut() }) else { return 0 };
    if *group == 0 {
        *group = LAST_GROUP.get().wrapping_add(1).max(1);
        LAST_GROUP.set(*group);
    }
    *group
}

/// # Safety
/// The arguments must be those that SQLite gave a function.
unsafe fn call(phase: Phase, context: *mut sqlite3_context, count: c_int, values: *mut *mut sqlite3_value) {
    // SAFETY: the caller's promise. `ANSWER` is set only while its closure is borrowed, and SQLite copies each result.
    unsafe {
        let call = Call {
            id: ffi::sqlite3_user_data(context).addr(),
            phase,
            group: if phase == Phase::Scalar { 0 } else { group_of(context) },
            arguments: (0..count as usize).map(|index| Value::from_raw(*values.add(index))).collect(),
        };
        let answered = ANSWER.get().map(|answer| without_functions(|| answer.as_ref()(call)));
        let copy = ffi::SQLITE_TRANSIENT();
        match answered.unwrap_or_else(|| Err("the function cannot be called here".to_owned())) {
            Err(message) => ffi::sqlite3_result_error(context, message.as_ptr().cast(), message.len() as c_int),
            Ok(Value::Null) => {}
            Ok(Value::Integer(number)) => ffi::sqlite3_result_int64(context, number),
            Ok(Value::Real(number)) => ffi::sqlite3_result_double(context, number),
            Ok(Value::Text(text)) => ffi::sqlite3_result_text(context, text.as_ptr().cast(), text.len() as c_int, copy),
            Ok(Value::Blob(blob)) => ffi::sqlite3_result_blob(context, blob.as_ptr().cast(), blob.len() as c_int, copy),
        }
    }
}

type WithArguments = unsafe extern "C" fn(*mut sqlite3_context, c_int, *mut *mut sqlite3_value);
type WithoutArguments = unsafe extern "C" fn(*mut sqlite3_context);

const PHASES: [Phase; 5] = [Phase::Scalar, Phase::Step, Phase::Inverse, Phase::Value, Phase::Final];

unsafe extern "C" fn with_arguments<const PHASE: usize>(
    context: *mut sqlite3_context,
    count: c_int,
    values: *mut *mut sqlite3_value,
) {
    // SAFETY: only SQLite calls this.
    unsafe { call(PHASES[PHASE], context, count, values) }
}

unsafe extern "C" fn without_arguments<const PHASE: usize>(context: *mut sqlite3_context) {
    // SAFETY: only SQLite calls this.
    unsafe { call(PHASES[PHASE], context, 0, ptr::null_mut()) }
}

impl Connection {
    /// Declares a function, whose calls go to [`with_functions`].
    pub fn declare(&self, name: &str, function: Function) -> Result {
        let (open, name) = (self.0.enter()?, terminated(name)?);
        let flags = ffi::SQLITE_UTF8
            | if function.is_deterministic { ffi::SQLITE_DETERMINISTIC } else { 0 }
            | if function.is_direct_only { ffi::SQLITE_DIRECTONLY } else { 0 };
        let (arity, id) = (function.arity.map_or(-1, c_int::from), ptr::without_provenance_mut::<c_void>(function.id));
        let scalar: WithArguments = with_arguments::<{ Phase::Scalar as usize }>;
        let step: WithArguments = with_arguments::<{ Phase::Step as usize }>;
        let inverse: WithArguments = with_arguments::<{ Phase::Inverse as usize }>;
        let value: WithoutArguments = without_arguments::<{ Phase::Value as usize }>;
        let last: WithoutArguments = without_arguments::<{ Phase::Final as usize }>;
        let (value, inverse) = function.has_inverse.then_some((value, inverse)).unzip();
        let (raw, name) = (open.raw(), name.as_ptr());
        // SAFETY: the connection is open, the name ends in NUL, and the data is only a number.
        open.check(unsafe {
            if function.is_aggregate {
                ffi::sqlite3_create_window_function(
                    raw,
                    name,
                    arity,
                    flags,
                    id,
                    Some(step),
                    Some(last),
                    value,
                    inverse,
                    None,
                )
            } else {
                ffi::sqlite3_create_function_v2(raw, name, arity, flags, id, Some(scalar), None, None, None)
            }
        })
    }
}
