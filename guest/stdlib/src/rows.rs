//! Makes the rows of a table through QuickJS's C interface. rquickjs's values would cost several times as much.

#![allow(unsafe_code, reason = "these are foreign functions")]

use rquickjs::{Array, Ctx, Error, Result, Value, qjs};
use sandkeep_command::short_bytes;

/// How many recent strings are kept, so that one which many rows repeat is in memory once.
const SHARED_STRINGS: usize = 2048;
/// The length of the longest such string.
const SHARED_BYTES: usize = 31;
/// Sharing begins after this many strings, so that a small result does not pay for it.
const STRINGS_BEFORE_SHARING: usize = 64;
/// A column stops sharing once it has had this many more new strings than repeated ones.
const MAX_MISSES: i32 = 1024;

/// About how much heap a row takes, and each value in it.
const ROW_BYTES: usize = 80;
const VALUE_BYTES: usize = 32;

/// What a row is.
pub(crate) enum Shape<'a> {
    Array,
    /// An object with these keys.
    Object(&'a [String]),
    /// The same without a prototype.
    BareObject(&'a [String]),
}

/// Builds rows, value by value. No JavaScript runs meanwhile, whatever setters a script has defined.
pub(crate) struct Rows<'js> {
    ctx: Ctx<'js>,
    keys: Option<Vec<qjs::JSAtom>>,
    has_prototype: bool,
    has_distinct_keys: Option<bool>,
    /// An earlier row with every key.
    sample: Option<Value<'js>>,
    /// The values of the row that is being built, which are ours.
    values: Vec<qjs::JSValue>,
    /// Strings, which are ours, each with its bytes and then its length.
    recent: Vec<([u8; SHARED_BYTES + 1], qjs::JSValue)>,
    /// For each column, its new strings less its repeated ones.
    misses: Vec<i32>,
    strings: usize,
    /// The engine's size of heap for its next search for cycles, while that is put off.
    threshold: Option<usize>,
    kept_bytes: usize,
}

impl<'js> Rows<'js> {
    pub(crate) fn new(ctx: &Ctx<'js>, shape: &Shape) -> Result<Self> {
        let mut rows = Self {
            ctx: ctx.clone(),
            keys: None,
            has_prototype: !matches!(shape, Shape::BareObject(_)),
            has_distinct_keys: None,
            sample: None,
            values: Vec::new(),
            recent: Vec::new(),
            misses: Vec::new(),
            strings: 0,
            threshold: None,
            kept_bytes: 0,
        };
        if let Shape::Object(names) | Shape::BareObject(names) = shape {
            rows.keys = Some(Vec::new());
            for name in *names {
                // `JS_NewAtomLen` would take UTF-8 for the Latin-1 name with the same bytes, if that one exists.
                let name = rquickjs::String::from_str(ctx.clone(), name)?;
                // SAFETY: the string is alive, and only borrowed.
                match unsafe { qjs::JS_ValueToAtom(rows.raw(), name.as_raw()) } {
                    qjs::JS_ATOM_NULL => return Err(Error::Exception),
                    key => rows.keys.get_or_insert_default().push(key),
                }
            }
        }
        Ok(rows)
    }

    fn raw(&self) -> *mut qjs::JSContext {
        self.ctx.as_raw().as_ptr()
    }

    /// Says that all rows are kept, with `earlier_values` from before. Rows have no cycles, so searching for those as
    /// the rows pile up, or just after, would be wasted.
    pub(crate) fn keep_all(&mut self, earlier_values: usize) {
        self.kept_bytes = earlier_values.saturating_mul(VALUE_BYTES + ROW_BYTES / 4);
        // SAFETY: a context keeps its runtime alive.
        unsafe {
            let runtime = qjs::JS_GetRuntime(self.raw());
            self.threshold.get_or_insert(qjs::JS_GetGCThreshold(runtime) as usize);
            qjs::JS_SetGCThreshold(runtime, usize::MAX as _);
        }
    }

    fn checked(value: qjs::JSValue) -> Result<qjs::JSValue> {
        // SAFETY: this reads the value's tag.
        if unsafe { qjs::JS_IsException(value) } { Err(Error::Exception) } else { Ok(value) }
    }

    pub(crate) fn push_null(&mut self) {
        self.values.push(qjs::JS_NULL);
    }

    pub(crate) fn push_number(&mut self, number: f64) {
        self.values.push(qjs::JS_NewFloat64(number));
    }

    pub(crate) fn push_value(&mut self, value: &Value<'js>) {
        // SAFETY: the value is alive, and the new reference is ours.
        self.values.push(unsafe { qjs::JS_DupValue(self.raw(), value.as_raw()) });
    }

    fn new_text(&self, text: &[u8]) -> Result<qjs::JSValue> {
        // SAFETY: the call copies the bytes.
        Self::checked(unsafe { qjs::JS_NewStringLen(self.raw(), text.as_ptr().cast(), text.len() as _) })
    }

    /// Adds a string, from UTF-8.
    #[inline]
    pub(crate) fn push_text(&mut self, text: &[u8]) -> Result<()> {
        let column = self.values.len();
        self.strings += 1;
        let shares = self.strings > STRINGS_BEFORE_SHARING
            && (1..=SHARED_BYTES).contains(&text.len())
            && self.misses.get(column).is_none_or(|&misses| misses < MAX_MISSES);
        let value = if shares { self.shared_text(text, column)? } else { self.new_text(text)? };
        self.values.push(value);
        Ok(())
    }

    fn shared_text(&mut self, text: &[u8], column: usize) -> Result<qjs::JSValue> {
        if self.misses.len() <= column {
            self.misses.resize(column + 1, 0);
            self.recent.resize(SHARED_STRINGS, ([0; SHARED_BYTES + 1], qjs::JS_UNDEFINED));
        }
        // A collision costs only a copy, so the cheapest hash will do.
        let hash = text.iter().fold(0_usize, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        let (slot, ctx) = (hash % SHARED_STRINGS, self.raw());
        let known = &self.recent[slot].0;
        if short_bytes::are_equal(&known[..usize::from(known[SHARED_BYTES])], text) {
            self.misses[column] = self.misses[column].saturating_sub(1);
        } else {
            self.misses[column] += 1;
            let new = self.new_text(text)?;
            let (known, value) = &mut self.recent[slot];
            known[..text.len()].copy_from_slice(text);
            known[SHARED_BYTES] = text.len() as u8;
            // SAFETY: the reference is ours.
            unsafe { qjs::JS_FreeValue(ctx, std::mem::replace(value, new)) };
        }
        // SAFETY: the string is alive, and the new reference is ours.
        Ok(unsafe { qjs::JS_DupValue(ctx, self.recent[slot].1) })
    }

    /// Makes a row of the values that were pushed. It is ours.
    fn finish_raw(&mut self) -> Result<qjs::JSValue> {
        let (ctx, count) = (self.raw(), self.values.len());
        self.kept_bytes = self.kept_bytes.saturating_add(ROW_BYTES + count * VALUE_BYTES);
        // SAFETY: each call consumes the values, even if it fails, and they are forgotten at once. The sample has as
        // many properties as there are values, and no script has seen it.
        let row = unsafe {
            match (&self.keys, &self.sample) {
                (None, _) => qjs::JS_NewArrayFrom(ctx, count as _, self.values.as_ptr()),
                (Some(keys), Some(sample)) if keys.len() == count => {
                    qjs::JS_NewObjectLike(ctx, sample.as_raw(), self.values.as_ptr())
                }
                _ => return self.define_row(),
            }
        };
        self.values.clear();
        Self::checked(row)
    }

    /// Makes an object key by key. Of two columns with one name, the later wins.
    #[cold]
    fn define_row(&mut self) -> Result<qjs::JSValue> {
        let (ctx, keys) = (self.raw(), self.keys.as_deref().unwrap_or_default());
        // SAFETY: the new object is ours. Each definition consumes a new reference to a value that is alive.
        unsafe {
            let row =
                if self.has_prototype { qjs::JS_NewObject(ctx) } else { qjs::JS_NewObjectProto(ctx, qjs::JS_NULL) };
            let row = Value::from_raw(self.ctx.clone(), Self::checked(row)?);
            for (&key, &value) in keys.iter().zip(&self.values) {
                let value = qjs::JS_DupValue(ctx, value);
                if qjs::JS_DefinePropertyValue(ctx, row.as_raw(), key, value, qjs::JS_PROP_C_W_E as _) < 0 {
                    return Err(Error::Exception);
                }
            }
            let are_distinct = || keys.iter().collect::<std::collections::BTreeSet<_>>().len() == keys.len();
            if keys.len() == self.values.len() && *self.has_distinct_keys.get_or_insert_with(are_distinct) {
                self.sample = Some(row.clone());
            }
            self.values.drain(..).for_each(|value| qjs::JS_FreeValue(ctx, value));
            Ok(qjs::JS_DupValue(ctx, row.as_raw()))
        }
    }

    /// Makes a row of the values that were pushed, as the item of `table` at `index`. No script may reach `table`
    /// while `self` lives.
    pub(crate) fn finish(&mut self, table: &Array<'js>, index: usize) -> Result<()> {
        let row = self.finish_raw()?;
        let flags = qjs::JS_PROP_C_W_E as _;
        // SAFETY: the array is alive, and the call consumes the row.
        let status = unsafe { qjs::JS_DefinePropertyValueUint32(self.raw(), table.as_raw(), index as u32, row, flags) };
        if status < 0 { Err(Error::Exception) } else { Ok(()) }
    }
}

impl Drop for Rows<'_> {
    fn drop(&mut self) {
        let ctx = self.raw();
        // SAFETY: all these references are ours, and a context keeps its runtime alive.
        unsafe {
            let strings = self.recent.iter().map(|(_, value)| value);
            self.values.iter().chain(strings).for_each(|&value| qjs::JS_FreeValue(ctx, value));
            self.keys.iter().flatten().for_each(|&key| qjs::JS_FreeAtom(ctx, key));
            if let Some(threshold) = self.threshold {
                qjs::JS_SetGCThreshold(qjs::JS_GetRuntime(ctx), threshold.max(self.kept_bytes) as _);
            }
        }
    }
}
