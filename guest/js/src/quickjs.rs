//! The parts of QuickJS's C interface that rquickjs does not wrap. All of this crate's `unsafe` is in this module.

#![allow(unsafe_code, reason = "these are foreign functions")]

pub mod data;
pub mod functions;

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};

use rquickjs::{Context, Ctx, Error, Object, Result, TypedArray, Value, qjs};

fn raw(ctx: &Ctx) -> *mut qjs::JSContext {
    ctx.as_raw().as_ptr()
}

/// Takes over a value that a C function has returned.
///
/// # Safety
/// The caller must own `value`, which must belong to `ctx`.
unsafe fn own<'js>(ctx: &Ctx<'js>, value: qjs::JSValue) -> Result<Value<'js>> {
    // SAFETY: the caller's promise.
    let value = unsafe { Value::from_raw(ctx.clone(), value) };
    if value.is_exception() { Err(Error::Exception) } else { Ok(value) }
}

/// Makes the present depth of the stack the one from which [`limit_stack`] counts.
pub fn mark_stack_top(context: &Context) {
    // SAFETY: a context keeps its runtime alive.
    unsafe { qjs::JS_UpdateStackTop(context.get_runtime_ptr()) }
}

/// Makes every call beyond this many bytes of stack throw. Unlike rquickjs's setter, this works while code runs.
pub fn limit_stack(context: &Context, bytes: usize) {
    // SAFETY: a context keeps its runtime alive.
    unsafe { qjs::JS_SetMaxStackSize(context.get_runtime_ptr(), bytes as _) }
}

/// Sets the size of heap at which the next search for cycles begins, and gives the size that was set before.
pub fn collect_at(ctx: &Ctx, heap_bytes: usize) -> usize {
    // SAFETY: a context keeps its runtime alive.
    unsafe {
        let runtime = qjs::JS_GetRuntime(raw(ctx));
        let before = qjs::JS_GetGCThreshold(runtime);
        qjs::JS_SetGCThreshold(runtime, heap_bytes as _);
        before as usize
    }
}

/// Runs the next promise job, and says whether there was one.
pub fn run_job(ctx: &Ctx) -> Result<bool> {
    let mut job_context = ptr::null_mut();
    // SAFETY: a context keeps its runtime alive, and the call writes one pointer.
    let status = unsafe { qjs::JS_ExecutePendingJob(qjs::JS_GetRuntime(raw(ctx)), &mut job_context) };
    if status < 0 { Err(Error::Exception) } else { Ok(status > 0) }
}

/// Whether a promise job waits.
pub fn has_jobs(ctx: &Ctx) -> bool {
    // SAFETY: a context keeps its runtime alive.
    unsafe { qjs::JS_IsJobPending(qjs::JS_GetRuntime(raw(ctx))) }
}

fn evaluate_with<'js>(ctx: &Ctx<'js>, name: &str, code: &str, flags: u32) -> Result<Value<'js>> {
    let (name, terminated) = (CString::new(name)?, [code.as_bytes(), b"\0"].concat());
    // SAFETY: both texts end in NUL, and the result is ours.
    unsafe { own(ctx, qjs::JS_Eval(raw(ctx), terminated.as_ptr().cast(), code.len() as _, name.as_ptr(), flags as _)) }
}

/// Evaluates global code, in sloppy mode.
pub fn evaluate<'js>(ctx: &Ctx<'js>, name: &str, code: &str) -> Result<Value<'js>> {
    evaluate_with(ctx, name, code, qjs::JS_EVAL_TYPE_GLOBAL)
}

/// Global code as QuickJS has compiled it, for any runtime of this build.
pub struct Bytecode(Box<[u8]>);

impl Bytecode {
    /// Compiles `code`, and keeps none of its text.
    pub fn compile(ctx: &Ctx, name: &str, code: &str) -> Result<Self> {
        let function = evaluate_with(ctx, name, code, qjs::JS_EVAL_FLAG_COMPILE_ONLY)?;
        let flags = qjs::JS_WRITE_OBJ_BYTECODE | qjs::JS_WRITE_OBJ_STRIP_SOURCE;
        let mut length = 0;
        // SAFETY: the call gives a buffer of `length` bytes, which is copied before it is freed.
        unsafe {
            let buffer = qjs::JS_WriteObject(raw(ctx), &mut length, function.as_raw(), flags as _);
            let buffer = NonNull::new(buffer).ok_or(Error::Exception)?;
            let bytes = std::slice::from_raw_parts(buffer.as_ptr(), length as usize).into();
            qjs::js_free(raw(ctx), buffer.as_ptr().cast());
            Ok(Self(bytes))
        }
    }

    /// Runs the code, and gives its value.
    pub fn evaluate<'js>(&self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        // SAFETY: only `compile` makes these bytes. `JS_EvalFunction` consumes the function, and its result is ours.
        unsafe {
            let function =
                qjs::JS_ReadObject(raw(ctx), self.0.as_ptr(), self.0.len() as _, qjs::JS_READ_OBJ_BYTECODE as _);
            if qjs::JS_IsException(function) {
                return Err(Error::Exception);
            }
            own(ctx, qjs::JS_EvalFunction(raw(ctx), function))
        }
    }
}

/// Makes an error, whose stack trace is taken here.
pub fn new_error<'js>(ctx: &Ctx<'js>) -> Result<Value<'js>> {
    // SAFETY: the result is ours.
    unsafe { own(ctx, qjs::JS_NewError(raw(ctx))) }
}

/// Makes `catch` and `finally` pass over an error. Any other value is left as it is.
pub fn make_uncatchable(error: &Value) {
    // SAFETY: the value is alive, and only borrowed.
    unsafe { qjs::JS_SetUncatchableError(raw(error.ctx()), error.as_raw()) }
}

/// A number that is the same for all objects of one built-in class.
pub fn class_id(object: &Value) -> u32 {
    // SAFETY: the value is alive, and only borrowed.
    unsafe { qjs::JS_GetClassID(object.as_raw()) }
}

/// The engine's name for an object's class, such as `Map` or `Array Iterator`. No script can change it.
pub fn class_name(object: &Value) -> Result<String> {
    if object.is_proxy() {
        return Ok("Proxy".into());
    }
    let ctx = object.ctx();
    // SAFETY: the atom is ours, and is freed once; so is the string.
    let name = unsafe {
        let atom = qjs::JS_GetClassName(qjs::JS_GetRuntime(raw(ctx)), class_id(object));
        let name = qjs::JS_AtomToString(raw(ctx), atom);
        qjs::JS_FreeAtom(raw(ctx), atom);
        own(ctx, name)
    };
    name?.get()
}

/// What a proxy stands for. Unlike rquickjs's getter, this works for the proxy of a function too.
pub fn proxy_target(proxy: Value) -> Result<Value> {
    // SAFETY: the value is alive, and the result is ours. The call throws for anything but a proxy.
    unsafe { own(proxy.ctx(), qjs::JS_GetProxyTarget(raw(proxy.ctx()), proxy.as_raw())) }
}

/// Tells living objects apart.
pub fn address(object: &Value) -> usize {
    // SAFETY: this reads the value's bits, and follows no pointer.
    unsafe { qjs::JS_VALUE_GET_PTR(object.as_raw()) as usize }
}

/// Whether properties can be added to an object that is no proxy.
pub fn is_extensible(object: &Object) -> bool {
    // SAFETY: the value is alive, and only borrowed.
    unsafe { qjs::JS_IsExtensible(raw(object.ctx()), object.as_raw()) > 0 }
}

/// Copies the content of an array of bytes.
pub fn copy_bytes(array: &TypedArray<u8>) -> Vec<u8> {
    with_bytes(array, <[u8]>::to_vec)
}

/// Shows `look`, which must run no JavaScript, the content of an array of bytes.
pub fn with_bytes<T>(array: &TypedArray<u8>, look: impl FnOnce(&[u8]) -> T) -> T {
    // SAFETY: no JavaScript runs while the slice lives.
    look(unsafe { array.as_bytes() }.unwrap_or_default())
}

/// An own property, as it is stored.
pub struct Property<'js> {
    /// A string or a symbol.
    pub key: Value<'js>,
    /// Its value, unless it has accessors.
    pub value: Value<'js>,
    /// Its getter and setter.
    pub accessors: Option<[Value<'js>; 2]>,
    /// Whether it is configurable (1), writable (2) and enumerable (4).
    pub flags: u32,
}

impl Property<'_> {
    /// The flags of a property that an assignment has made.
    pub const ORDINARY: u32 = qjs::JS_PROP_C_W_E;

    /// Whether `Object.keys` lists it.
    pub fn is_enumerable(&self) -> bool {
        self.flags & qjs::JS_PROP_ENUMERABLE != 0
    }
}

/// # Safety
/// `atom` must be alive, and belong to the object's runtime.
unsafe fn read_property<'js>(object: &Object<'js>, atom: qjs::JSAtom) -> Result<Option<Property<'js>>> {
    let ctx = object.ctx();
    let mut descriptor = MaybeUninit::uninit();
    // SAFETY: the descriptor is read only if the call has filled it, and then its three values are ours.
    unsafe {
        match qjs::JS_GetOwnProperty(raw(ctx), descriptor.as_mut_ptr(), object.as_raw(), atom) {
            ..0 => return Err(Error::Exception),
            0 => return Ok(None),
            _ => {}
        }
        let qjs::JSPropertyDescriptor { flags, value, getter, setter } = descriptor.assume_init();
        let (value, accessors) = (own(ctx, value)?, [own(ctx, getter)?, own(ctx, setter)?]);
        let accessors = (flags as u32 & qjs::JS_PROP_GETSET != 0).then_some(accessors);
        let key = own(ctx, qjs::JS_AtomToValue(raw(ctx), atom))?;
        Ok(Some(Property { key, value, accessors, flags: flags as u32 & qjs::JS_PROP_C_W_E }))
    }
}

/// An own property of an object that is no proxy. This runs no JavaScript.
pub fn own_property<'js>(object: &Object<'js>, name: &str) -> Result<Option<Property<'js>>> {
    let ctx = raw(object.ctx());
    // SAFETY: the atom is ours, and is freed after its use.
    unsafe {
        let atom = qjs::JS_NewAtomLen(ctx, name.as_ptr().cast(), name.len() as _);
        let property = read_property(object, atom);
        qjs::JS_FreeAtom(ctx, atom);
        property
    }
}

/// The own properties of an object that is no proxy. This runs no JavaScript.
pub fn own_properties<'js>(object: &Object<'js>, only_enumerable: bool) -> Result<Vec<Property<'js>>> {
    let ctx = raw(object.ctx());
    let kinds = qjs::JS_GPN_STRING_MASK | qjs::JS_GPN_SYMBOL_MASK;
    let filter = if only_enumerable { kinds | qjs::JS_GPN_ENUM_ONLY } else { kinds };
    let (mut keys, mut count) = (ptr::null_mut(), 0);
    // SAFETY: the first call gives `count` living keys, which are freed once, at the end.
    unsafe {
        if qjs::JS_GetOwnPropertyNames(ctx, &mut keys, &mut count, object.as_raw(), filter as _) < 0 {
            return Err(Error::Exception);
        }
        let read = |index: usize| read_property(object, (*keys.add(index)).atom).transpose();
        let properties = (0..count as usize).filter_map(read).collect();
        qjs::JS_FreePropertyEnum(ctx, keys, count);
        properties
    }
}

/// Sends every `import()` to [`crate::natives::import_dynamically`].
pub fn route_dynamic_imports(context: &Context) {
    unsafe extern "C" fn import(
        context: *mut qjs::JSContext,
        referrer: *const c_char,
        specifier: *const c_char,
        token: qjs::JSValue,
        _attributes: qjs::JSValue,
        _opaque: *mut c_void,
    ) {
        // SAFETY: QuickJS passes a living context and two C strings. The last call consumes the token and one
        // reference to each of its other values.
        unsafe {
            let ctx = Ctx::from_raw(NonNull::new_unchecked(context));
            let [referrer, specifier] = [referrer, specifier].map(|text| CStr::from_ptr(text).to_string_lossy());
            let hand_over = |value: Value| qjs::JS_DupValue(context, value.as_raw());
            let (promise, exception) = match crate::natives::import_dynamically(&ctx, &specifier, &referrer) {
                Ok(promise) => (hand_over(promise), qjs::JS_UNDEFINED),
                Err(_) => (qjs::JS_EXCEPTION, hand_over(ctx.catch())),
            };
            qjs::JS_FinishDynamicImport(context, token, promise, exception);
        }
    }
    // SAFETY: a context keeps its runtime alive, and `import` needs no data.
    unsafe { qjs::JS_SetDynamicImportFunc(context.get_runtime_ptr(), Some(import), ptr::null_mut()) }
}
