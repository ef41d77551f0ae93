//! Plain data through QuickJS's C interface, without the bookkeeping of rquickjs's values. Nothing here runs JavaScript.
//!
//! A function that gives `None` may have left an exception for lack of memory, which the next one to be thrown replaces.

use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr;

use rquickjs::{Ctx, Value, qjs};

use super::raw;

/// A context that something else keeps alive.
#[derive(Clone, Copy)]
pub struct Heap<'a>(*mut qjs::JSContext, std::marker::PhantomData<&'a ()>);

/// An owned value.
pub struct Datum<'a>(Heap<'a>, qjs::JSValue);

/// An owned property name.
pub struct Key<'a>(Heap<'a>, qjs::JSAtom);

/// Values on their way into arrays.
pub struct Stack<'a>(Heap<'a>, Vec<qjs::JSValue>);

/// What JSON makes of a value.
pub enum Kind {
    Null,
    Boolean(bool),
    Integer(i32),
    Float(f64),
    Text,
    /// With its class.
    Object(u32),
    /// `undefined` or a symbol.
    Nothing,
    Other,
}

impl<'a> Heap<'a> {
    pub fn new(ctx: &'a Ctx) -> Self {
        Self(raw(ctx), std::marker::PhantomData)
    }

    /// Takes over what a C function has returned.
    fn own(self, value: qjs::JSValue) -> Option<Datum<'a>> {
        // SAFETY: this reads the value's tag.
        (!unsafe { qjs::JS_IsException(value) }).then(|| Datum(self, value))
    }

    pub fn borrow(self, value: &Value) -> Datum<'a> {
        // SAFETY: the value is alive, and the new reference is ours.
        Datum(self, unsafe { qjs::JS_DupValue(self.0, value.as_raw()) })
    }

    pub fn null(self) -> Datum<'a> {
        Datum(self, qjs::JS_NULL)
    }

    pub fn boolean(self, value: bool) -> Datum<'a> {
        Datum(self, if value { qjs::JS_TRUE } else { qjs::JS_FALSE })
    }

    pub fn number(self, value: f64) -> Datum<'a> {
        Datum(self, qjs::JS_NewFloat64(value))
    }

    /// A string, from UTF-8 that may encode lone surrogates.
    pub fn text(self, text: &[u8]) -> Option<Datum<'a>> {
        // SAFETY: the call copies the bytes.
        self.own(unsafe { qjs::JS_NewStringLen(self.0, text.as_ptr().cast(), text.len() as _) })
    }

    pub fn object(self) -> Option<Datum<'a>> {
        // SAFETY: the context is alive.
        self.own(unsafe { qjs::JS_NewObject(self.0) })
    }

    pub fn key(self, name: &str) -> Option<Key<'a>> {
        // `JS_NewAtomLen` would take UTF-8 for the Latin-1 name with the same bytes, if that one exists.
        let name = self.text(name.as_bytes())?;
        // SAFETY: the string is alive, and only borrowed.
        let atom = unsafe { qjs::JS_ValueToAtom(self.0, name.1) };
        (atom != qjs::JS_ATOM_NULL).then(|| Key(self, atom))
    }

    pub fn index(self, index: u32) -> Key<'a> {
        // SAFETY: the context is alive.
        Key(self, unsafe { qjs::JS_NewAtomUInt32(self.0, index) })
    }

    pub fn stack(self) -> Stack<'a> {
        Stack(self, Vec::new())
    }

    /// Shows `look` a C string of the engine's, and frees that.
    ///
    /// # Safety
    /// `text` must be null, or ours and `length` bytes long.
    unsafe fn lend<T>(self, text: *const std::ffi::c_char, length: usize, look: impl FnOnce(&[u8]) -> T) -> Option<T> {
        // SAFETY: the caller's promise.
        (!text.is_null()).then(|| unsafe {
            let result = look(std::slice::from_raw_parts(text.cast(), length));
            qjs::JS_FreeCString(self.0, text);
            result
        })
    }
}

impl<'a> Datum<'a> {
    pub fn into_value<'js>(self, ctx: &Ctx<'js>) -> Value<'js> {
        assert_eq!(self.0.0, raw(ctx));
        // SAFETY: the reference is ours, and of this context.
        unsafe { Value::from_raw(ctx.clone(), ManuallyDrop::new(self).1) }
    }

    pub fn kind(&self) -> Kind {
        // SAFETY: the value is alive, and is read as what its tag says.
        unsafe {
            match qjs::JS_VALUE_GET_NORM_TAG(self.1) {
                qjs::JS_TAG_NULL => Kind::Null,
                qjs::JS_TAG_BOOL => Kind::Boolean(qjs::JS_VALUE_GET_BOOL(self.1)),
                qjs::JS_TAG_INT => Kind::Integer(qjs::JS_VALUE_GET_INT(self.1)),
                qjs::JS_TAG_FLOAT64 => Kind::Float(qjs::JS_VALUE_GET_FLOAT64(self.1)),
                qjs::JS_TAG_STRING | qjs::JS_TAG_STRING_ROPE => Kind::Text,
                qjs::JS_TAG_OBJECT => Kind::Object(qjs::JS_GetClassID(self.1)),
                qjs::JS_TAG_UNDEFINED | qjs::JS_TAG_SYMBOL => Kind::Nothing,
                _ => Kind::Other,
            }
        }
    }

    pub fn is_undefined(&self) -> bool {
        // SAFETY: this reads the value's tag.
        unsafe { qjs::JS_IsUndefined(self.1) }
    }

    /// Whether an object that is no proxy is known to have no property under a symbol.
    pub fn lacks_symbols(&self) -> bool {
        let (mut keys, mut count) = (ptr::null_mut(), 0);
        // SAFETY: the first call gives `count` keys, which are freed once.
        unsafe {
            if qjs::JS_GetOwnPropertyNames(self.0.0, &mut keys, &mut count, self.1, qjs::JS_GPN_SYMBOL_MASK as _) < 0 {
                return false;
            }
            qjs::JS_FreePropertyEnum(self.0.0, keys, count);
        }
        count == 0
    }

    /// Whether both are the same object.
    pub fn is(&self, other: &Self) -> bool {
        // SAFETY: this reads the values' bits, and follows no pointer.
        unsafe {
            qjs::JS_IsObject(self.1)
                && qjs::JS_IsObject(other.1)
                && qjs::JS_VALUE_GET_PTR(self.1) == qjs::JS_VALUE_GET_PTR(other.1)
        }
    }

    /// Shows `look` the UTF-8 of a string, in which lone surrogates are encoded too.
    pub fn with_text<T>(&self, look: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let mut length = 0;
        // SAFETY: the value is alive, and the call gives a text of `length` bytes.
        unsafe {
            let text = qjs::JS_ToCStringLen(self.0.0, &mut length, self.1);
            self.0.lend(text, length, look)
        }
    }

    /// Gives an ordinary object a property, whatever setters it inherits.
    pub fn define(&self, key: &Key, value: Self) -> Option<()> {
        let (value, flags) = (ManuallyDrop::new(value).1, qjs::JS_PROP_C_W_E as _);
        // SAFETY: all three are alive, and the call consumes the reference to the value.
        (unsafe { qjs::JS_DefinePropertyValue(self.0.0, self.1, key.1, value, flags) } > 0).then_some(())
    }

    /// The prototype of an object that is no proxy.
    pub fn prototype(&self) -> Option<Self> {
        // SAFETY: the value is alive, and the result is ours.
        self.0.own(unsafe { qjs::JS_GetPrototype(self.0.0, self.1) })
    }

    /// The length of an array.
    pub fn length(&self) -> Option<u32> {
        let mut length = 0;
        // SAFETY: the value is alive, and the call writes one number.
        (unsafe { qjs::JS_GetLength(self.0.0, self.1, &mut length) } == 0).then_some(length as u32)
    }

    /// Whether an object that is no proxy is known to lack an own property.
    pub fn lacks(&self, key: &Key) -> bool {
        // SAFETY: both are alive, and the descriptor is optional.
        unsafe { qjs::JS_GetOwnProperty(self.0.0, ptr::null_mut(), self.1, key.1) == 0 }
    }

    /// An own property of an object that is no proxy, unless it is missing or has accessors.
    pub fn own_value(&self, key: &Key) -> Option<Self> {
        self.describe(key).filter(|(_, flags)| flags & qjs::JS_PROP_GETSET == 0).map(|(value, _)| value)
    }

    /// Like [`Self::own_value`], but only for a property such as an assignment makes.
    pub fn ordinary_value(&self, key: &Key) -> Option<Self> {
        let is_ordinary = |flags: u32| flags & (qjs::JS_PROP_GETSET | qjs::JS_PROP_C_W_E) == qjs::JS_PROP_C_W_E;
        self.describe(key).filter(|(_, flags)| is_ordinary(*flags)).map(|(value, _)| value)
    }

    fn describe(&self, key: &Key) -> Option<(Self, u32)> {
        let mut descriptor = MaybeUninit::uninit();
        // SAFETY: the descriptor is read only if the call has filled it, and then its three values are ours.
        let qjs::JSPropertyDescriptor { flags, value, getter, setter } = unsafe {
            if qjs::JS_GetOwnProperty(self.0.0, descriptor.as_mut_ptr(), self.1, key.1) <= 0 {
                return None;
            }
            descriptor.assume_init()
        };
        let [value, ..] = [value, getter, setter].map(|value| Datum(self.0, value));
        Some((value, flags as u32))
    }

    /// Shows `visit` each name that `Object.keys` lists of an object that is no proxy, until it gives `None`.
    pub fn each_key(&self, visit: impl FnMut(&Key<'a>) -> Option<()>) -> Option<()> {
        self.each_key_in(qjs::JS_GPN_STRING_MASK | qjs::JS_GPN_ENUM_ONLY, visit)
    }

    /// Like [`Self::each_key`], for all that `Reflect.ownKeys` lists.
    pub fn each_own_key(&self, visit: impl FnMut(&Key<'a>) -> Option<()>) -> Option<()> {
        self.each_key_in(qjs::JS_GPN_STRING_MASK | qjs::JS_GPN_SYMBOL_MASK, visit)
    }

    fn each_key_in(&self, filter: u32, mut visit: impl FnMut(&Key<'a>) -> Option<()>) -> Option<()> {
        let (mut keys, mut count) = (ptr::null_mut(), 0);
        // SAFETY: the first call gives `count` living keys, which are freed once, at the end.
        unsafe {
            if qjs::JS_GetOwnPropertyNames(self.0.0, &mut keys, &mut count, self.1, filter as _) < 0 {
                return None;
            }
            let lent = |index: usize| ManuallyDrop::new(Key(self.0, (*keys.add(index)).atom));
            let result = (0..count as usize).try_for_each(|index| visit(&lent(index)));
            qjs::JS_FreePropertyEnum(self.0.0, keys, count);
            result
        }
    }
}

impl Clone for Datum<'_> {
    fn clone(&self) -> Self {
        // SAFETY: the value is alive, and the new reference is ours.
        Self(self.0, unsafe { qjs::JS_DupValue(self.0.0, self.1) })
    }
}

impl Drop for Datum<'_> {
    fn drop(&mut self) {
        // SAFETY: the reference is ours.
        unsafe {
            if qjs::JS_VALUE_HAS_REF_COUNT(self.1) {
                qjs::JS_FreeValue(self.0.0, self.1);
            }
        }
    }
}

impl<'a> Key<'a> {
    /// The string or the symbol.
    pub fn to_datum(&self) -> Option<Datum<'a>> {
        // SAFETY: the atom is alive, and the result is ours.
        self.0.own(unsafe { qjs::JS_AtomToValue(self.0.0, self.1) })
    }

    /// Like [`Datum::with_text`].
    pub fn with_text<T>(&self, look: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let mut length = 0;
        // SAFETY: the atom is alive, and the call gives a text of `length` bytes.
        unsafe {
            let text = qjs::JS_AtomToCStringLen(self.0.0, &mut length, self.1);
            self.0.lend(text, length as usize, look)
        }
    }
}

impl Drop for Key<'_> {
    fn drop(&mut self) {
        // SAFETY: the reference is ours.
        unsafe { qjs::JS_FreeAtom(self.0.0, self.1) }
    }
}

impl<'a> Stack<'a> {
    pub fn height(&self) -> usize {
        self.1.len()
    }

    pub fn push(&mut self, value: Datum<'a>) {
        self.1.push(ManuallyDrop::new(value).1);
    }

    /// Moves the values above `height` into a new array.
    pub fn pop_array(&mut self, height: usize) -> Option<Datum<'a>> {
        let items = &self.1[height..];
        // SAFETY: the call consumes the references, even if it fails, and they are forgotten at once.
        let array = unsafe { qjs::JS_NewArrayFrom(self.0.0, items.len() as _, items.as_ptr()) };
        self.1.truncate(height);
        self.0.own(array)
    }
}

impl Drop for Stack<'_> {
    fn drop(&mut self) {
        self.1.iter().for_each(|&value| drop(Datum(self.0, value)));
    }
}
