//! Rust functions that QuickJS calls directly, since scripts call them in tight loops.

use std::ffi::c_int;

use rquickjs::{Ctx, Function, Result, Value, qjs};

use super::{own, raw};

/// A replacement for `Math.random`, as cheap to call as the engine's own.
pub fn random<'js>(ctx: &Ctx<'js>) -> Result<Value<'js>> {
    extern "C" fn next(_: *mut qjs::JSContext, _: qjs::JSValue, _: c_int, _: *mut qjs::JSValue) -> qjs::JSValue {
        qjs::JS_NewFloat64(crate::random::next())
    }
    let kind = qjs::JSCFunctionEnum_JS_CFUNC_generic;
    // SAFETY: `next` has the signature of its kind, and the result is ours.
    unsafe { own(ctx, qjs::JS_NewCFunction2(raw(ctx), Some(next), c"random".as_ptr(), 0, kind, 0)) }
}

/// Shows `look` the UTF-8 of a value, if that is a flat string.
///
/// # Safety
/// The value must be alive, and belong to the context.
unsafe fn with_text<T>(
    context: *mut qjs::JSContext,
    value: qjs::JSValue,
    look: impl FnOnce(&[u8]) -> Option<T>,
) -> Option<T> {
    // SAFETY: the caller's promise. The call gives `length` bytes, which are freed after their use.
    unsafe {
        if qjs::JS_VALUE_GET_TAG(value) != qjs::JS_TAG_STRING {
            return None;
        }
        let mut length = 0;
        let text = qjs::JS_ToCStringLen(context, &mut length, value);
        if text.is_null() {
            return None;
        }
        let result = look(std::slice::from_raw_parts(text.cast(), length));
        qjs::JS_FreeCString(context, text);
        result
    }
}

/// A `localeCompare` that calls `general` for all that [`crate::collation`] leaves open.
pub fn locale_compare<'js>(ctx: Ctx<'js>, general: Function<'js>) -> Result<Value<'js>> {
    unsafe extern "C" fn compare(
        context: *mut qjs::JSContext,
        this: qjs::JSValue,
        count: c_int,
        arguments: *mut qjs::JSValue,
        _magic: c_int,
        general: *mut qjs::JSValue,
    ) -> qjs::JSValue {
        // SAFETY: QuickJS passes `count` living arguments, and the one value that the function was made with.
        unsafe {
            if count == 1 {
                let against =
                    |left: &[u8]| with_text(context, *arguments, |right| crate::collation::compare(left, right));
                if let Some(order) = with_text(context, this, against) {
                    return qjs::JS_MKVAL(qjs::JS_TAG_INT, order as i32);
                }
            }
            qjs::JS_Call(context, *general, this, count, arguments)
        }
    }
    let (name, mut data) = (c"localeCompare".as_ptr(), general.as_raw());
    // SAFETY: the call takes a reference of its own to the one value of `data`, and its result is ours.
    unsafe { own(&ctx, qjs::JS_NewCFunctionData2(raw(&ctx), Some(compare), name, 1, 0, 1, &mut data)) }
}

/// Gives `Date` the functions of [`crate::dates`].
pub fn serve_dates() {
    unsafe extern "C" fn parse(text: *const u8, length: usize) -> f64 {
        // SAFETY: QuickJS passes `length` bytes.
        crate::dates::parse(unsafe { std::slice::from_raw_parts(text, length) })
    }
    // SAFETY: the call stores two pointers to functions.
    unsafe { qjs::JS_SetDateFunctions(crate::dates::zone_offset_ms, parse) }
}
