//! The machine's events, as Node-API values.

use std::ffi::CStr;

use napi::bindgen_prelude::{Buffer, External, JsObjectValue, Object, ToNapiValue, Unknown};
use napi::{Env, JsValue, Result, sys};
use parking_lot::Mutex;
use sandkeep_machine::binding::{self, JavaScript};
use sandkeep_machine::{Error, Event, Lent, Opening, Sandbox, Snapshot};
use sandkeep_protocol::value::Value;

use crate::parcel::Parcel;
use crate::sandbox::Handle;

/// An event of the operation with this ticket.
pub struct Delivery {
    pub ticket: u32,
    pub event: Event,
}

struct Node<'env>(&'env Env);

impl<'env> JavaScript for Node<'env> {
    type Value = Unknown<'env>;
    type Error = napi::Error;

    fn boolean(&self, value: bool) -> Result<Self::Value> {
        value.into_unknown(self.0)
    }

    fn number(&self, value: f64) -> Result<Self::Value> {
        value.into_unknown(self.0)
    }

    fn text(&self, value: &str) -> Result<Self::Value> {
        value.into_unknown(self.0)
    }

    fn bytes(&self, value: Vec<u8>) -> Result<Self::Value> {
        Buffer::from(value).into_unknown(self.0)
    }

    fn list(&self, items: Vec<Self::Value>) -> Result<Self::Value> {
        items.into_unknown(self.0)
    }

    fn object(&self, properties: impl IntoIterator<Item = (&'static CStr, Self::Value)>) -> Result<Self::Value> {
        let mut object = Object::new(self.0)?;
        for (name, value) in properties {
            object.set_c_named_property(name, value)?;
        }
        object.into_unknown(self.0)
    }

    fn parcel(&self, value: Value, counted: Option<Lent>) -> Result<Self::Value> {
        Parcel::new(self.0, value, counted).into_unknown(self.0)
    }

    fn sandbox(&self, sandbox: Sandbox) -> Result<Self::Value> {
        Handle::new(self.0, sandbox).into_unknown(self.0)
    }

    fn opening(&self, opening: Box<Opening>) -> Result<Self::Value> {
        External::new(Mutex::new(Some(opening))).into_unknown(self.0)
    }

    fn snapshot(&self, snapshot: Box<Snapshot>) -> Result<Self::Value> {
        External::new(Mutex::new(Some(snapshot))).into_unknown(self.0)
    }
}

#[allow(unsafe_code, reason = "napi's conversion trait is unsafe")]
impl ToNapiValue for Delivery {
    unsafe fn to_napi_value(raw: sys::napi_env, Self { ticket, event }: Self) -> Result<sys::napi_value> {
        let env = Env::from_raw(raw);
        let node = Node(&env);
        // An error that left here would be fatal to the process, so it becomes the operation's.
        let failure = |error: napi::Error| Event::Done(Err(Error::new("INTERNAL", error.to_string())));
        let value =
            binding::event(&node, ticket, event).or_else(|error| binding::event(&node, ticket, failure(error)))?;
        Ok(value.raw())
    }
}
