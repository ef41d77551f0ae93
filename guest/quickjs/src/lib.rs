//! The C interface of QuickJS: the published crate's bindings, and the functions that the patches add.

#![no_std]
#![allow(non_upper_case_globals, non_camel_case_types, non_snake_case, clippy::all, reason = "generated from C")]

use core::ptr;

/// What rquickjs says when a size does not fit.
pub const SIZE_T_ERROR: &str = "a size does not fit both C's size_t and Rust's usize";

include!(concat!(env!("UPSTREAM_FOLDER"), "/src/bindings/", env!("TARGET"), ".rs"));
#[cfg(target_pointer_width = "64")]
include!(concat!(env!("UPSTREAM_FOLDER"), "/src/inlines/ptr_64.rs"));
#[cfg(target_pointer_width = "32")]
include!(concat!(env!("UPSTREAM_FOLDER"), "/src/inlines/ptr_32_nan_boxing.rs"));
include!(concat!(env!("UPSTREAM_FOLDER"), "/src/inlines/common.rs"));

extern "C" {
    /// Makes an object like `sample`, a plain one with only data properties. It consumes one value for each of those.
    pub fn JS_NewObjectLike(ctx: *mut JSContext, sample: JSValue, values: *const JSValue) -> JSValue;

    /// Gives `Date` its time zone and its reader of text, for every runtime. `c/dates.h` describes both.
    pub fn JS_SetDateFunctions(
        zone_offset: extern "C" fn(time_ms: f64, is_local: bool) -> i32,
        parse: unsafe extern "C" fn(text: *const u8, length: usize) -> f64,
    );
}
