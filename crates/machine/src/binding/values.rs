//! How Rust's values become JavaScript's, in any binding.

use std::ffi::CStr;
use std::sync::Arc;

use sandkeep_protocol::value::Value;

use crate::{Lent, Opening, Sandbox, Snapshot};

/// How a binding makes JavaScript's values.
pub trait JavaScript {
    /// Any value.
    type Value;

    /// Why one could not be made.
    type Error;

    /// A boolean.
    fn boolean(&self, value: bool) -> Result<Self::Value, Self::Error>;

    /// A number.
    fn number(&self, value: f64) -> Result<Self::Value, Self::Error>;

    /// A string.
    fn text(&self, value: &str) -> Result<Self::Value, Self::Error>;

    /// A `Buffer`.
    fn bytes(&self, value: Vec<u8>) -> Result<Self::Value, Self::Error>;

    /// An array.
    fn list(&self, items: Vec<Self::Value>) -> Result<Self::Value, Self::Error>;

    /// A plain object. Its names are ASCII.
    fn object(
        &self,
        properties: impl IntoIterator<Item = (&'static CStr, Self::Value)>,
    ) -> Result<Self::Value, Self::Error>;

    /// A parcel, as `src/values/packet.ts` declares it. `counted` is to be kept as long as the value is.
    fn parcel(&self, value: Value, counted: Option<Lent>) -> Result<Self::Value, Self::Error>;

    /// A `NativeSandbox`.
    fn sandbox(&self, sandbox: Sandbox) -> Result<Self::Value, Self::Error>;

    /// What the next call of `openSnapshot` takes.
    fn opening(&self, opening: Box<Opening>) -> Result<Self::Value, Self::Error>;

    /// What `restore` takes.
    fn snapshot(&self, snapshot: Box<Snapshot>) -> Result<Self::Value, Self::Error>;
}

pub(super) type Made<J> = Result<<J as JavaScript>::Value, <J as JavaScript>::Error>;

pub(super) trait IntoJavaScript {
    fn into_js<J: JavaScript>(self, js: &J) -> Made<J>;
}

/// A property of an object. One that is `None` is left out.
pub(super) trait Property {
    fn into_property<J: JavaScript>(self, js: &J) -> Result<Option<J::Value>, J::Error>;
}

impl<T: IntoJavaScript> Property for T {
    fn into_property<J: JavaScript>(self, js: &J) -> Result<Option<J::Value>, J::Error> {
        self.into_js(js).map(Some)
    }
}

impl<T: IntoJavaScript> Property for Option<T> {
    fn into_property<J: JavaScript>(self, js: &J) -> Result<Option<J::Value>, J::Error> {
        self.map(|value| value.into_js(js)).transpose()
    }
}

pub(super) const fn c_name(terminated: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(terminated.as_bytes()) {
        Ok(name) => name,
        Err(_) => panic!("a name has no zero in it"),
    }
}

/// Makes an object with these properties.
macro_rules! object {
    ($js:expr, { $($name:literal: $value:expr),* $(,)? }) => {{
        use $crate::binding::values::{Property, c_name};
        let properties = [$((const { c_name(concat!($name, "\0")) }, Property::into_property($value, $js)?)),*];
        $js.object(properties.into_iter().filter_map(|(name, value)| Some((name, value?))))
    }};
}

/// Declares structs that cross as objects. One declaration gives both the object and its TypeScript type.
macro_rules! objects {
    ($(
        $(#[$meta:meta])*
        struct $type:ident { $($(#[$field_meta:meta])* $field:ident as $name:literal: $field_type:ty,)* }
    )*) => {$(
        $(#[$meta])*
        #[cfg_attr(test, derive(ts_rs::TS))]
        pub(super) struct $type {
            $($(#[$field_meta])* #[cfg_attr(test, ts(rename = $name))] $field: $field_type,)*
        }

        impl IntoJavaScript for $type {
            fn into_js<J: JavaScript>(self, js: &J) -> Made<J> {
                object!(js, { $($name: self.$field),* })
            }
        }
    )*};
}

/// Like [`objects`], for enums of events. Each object also has its variant's `type`, and a `ticket`.
macro_rules! events {
    ($(
        $(#[$meta:meta])*
        enum $type:ident {$(
            $variant:ident as $tag:literal { $($(#[$field_meta:meta])* $field:ident as $name:literal: $field_type:ty,)* }
        )*}
    )*) => {$(
        $(#[$meta])*
        #[cfg_attr(test, derive(ts_rs::TS), ts(tag = "type"))]
        pub(super) enum $type {$(
            #[cfg_attr(test, ts(rename = $tag))]
            $variant { $($(#[$field_meta])* #[cfg_attr(test, ts(rename = $name))] $field: $field_type,)* },
        )*}

        impl $type {
            fn into_js<J: JavaScript>(self, js: &J, ticket: u32) -> Made<J> {
                match self {$(
                    Self::$variant { $($field),* } => object!(js, { "ticket": ticket, "type": $tag, $($name: $field),* }),
                )*}
            }
        }
    )*};
}

pub(super) use {events, object, objects};

impl IntoJavaScript for bool {
    fn into_js<J: JavaScript>(self, js: &J) -> Made<J> {
        js.boolean(self)
    }
}

impl IntoJavaScript for u32 {
    fn into_js<J: JavaScript>(self, js: &J) -> Made<J> {
        js.number(self.into())
    }
}

impl IntoJavaScript for u64 {
    fn into_js<J: JavaScript>(self, js: &J) -> Made<J> {
        js.number(self as f64)
    }
}

impl IntoJavaScript for &str {
    fn into_js<J: JavaScript>(self, js: &J) -> Made<J> {
        js.text(self)
    }
}

impl IntoJavaScript for String {
    fn into_js<J: JavaScript>(self, js: &J) -> Made<J> {
        js.text(&self)
    }
}

impl IntoJavaScript for Arc<str> {
    fn into_js<J: JavaScript>(self, js: &J) -> Made<J> {
        js.text(&self)
    }
}

impl<T: IntoJavaScript> IntoJavaScript for Vec<T> {
    fn into_js<J: JavaScript>(self, js: &J) -> Made<J> {
        js.list(self.into_iter().map(|item| item.into_js(js)).collect::<Result<_, _>>()?)
    }
}

#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Buffer"))]
pub(super) struct Bytes(pub Vec<u8>);

impl IntoJavaScript for Bytes {
    fn into_js<J: JavaScript>(self, js: &J) -> Made<J> {
        js.bytes(self.0)
    }
}

/// A value's JSON if that is all of it and it is short, or else a parcel.
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "unknown"))]
pub(super) struct Packet {
    value: Value,
    max_text_bytes: usize,
    /// Whether it outlives its run, so that a parcel counts against the process's cap until it is collected.
    is_lasting: bool,
}

impl Packet {
    /// A longer value is parsed in pieces. A batch of calls with shorter ones takes the event loop a few milliseconds.
    const MAX_TEXT_BYTES: usize = 16 << 10;

    /// A report's longer inputs stay off the heap until they are read.
    const MAX_LISTED_TEXT_BYTES: usize = 1 << 10;

    pub fn new(value: Value) -> Self {
        Self { value, max_text_bytes: Self::MAX_TEXT_BYTES, is_lasting: false }
    }

    /// For one of the many inputs in a report.
    pub fn listed(value: Value) -> Self {
        Self { value, max_text_bytes: Self::MAX_LISTED_TEXT_BYTES, is_lasting: false }
    }

    pub fn lasting(self) -> Self {
        Self { is_lasting: true, ..self }
    }
}

impl IntoJavaScript for Packet {
    fn into_js<J: JavaScript>(self, js: &J) -> Made<J> {
        let Self { value, max_text_bytes, is_lasting } = self;
        if value.bytes().is_empty() && value.size() <= max_text_bytes {
            return js.text(value.json());
        }
        let counted = is_lasting.then(|| Lent::new(value.size() as u64));
        js.parcel(value, counted)
    }
}

impl IntoJavaScript for Sandbox {
    fn into_js<J: JavaScript>(self, js: &J) -> Made<J> {
        js.sandbox(self)
    }
}

impl IntoJavaScript for Box<Opening> {
    fn into_js<J: JavaScript>(self, js: &J) -> Made<J> {
        js.opening(self)
    }
}

impl IntoJavaScript for Box<Snapshot> {
    fn into_js<J: JavaScript>(self, js: &J) -> Made<J> {
        js.snapshot(self)
    }
}
