//! Rust values that JavaScript holds.

use std::any::Any;
use std::ops::Deref;
use std::rc::Rc;

use rquickjs::class::{JsClass, Readable, Trace, Tracer};
use rquickjs::function::Constructor;
use rquickjs::{Class, Ctx, Error, FromJs, IntoJs, JsLifetime, Result, Value};

/// A value that crosses as an opaque object, and is dropped with that object. It must hold no JavaScript value.
pub(crate) struct Handle<T>(Rc<T>);

impl<T> Handle<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Rc::new(value))
    }
}

impl<T> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<'js, T: 'static> IntoJs<'js> for Handle<T> {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        Class::instance(ctx.clone(), Opaque(self.0))?.into_js(ctx)
    }
}

impl<'js, T: 'static> FromJs<'js> for Handle<T> {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let held = Class::<Opaque>::from_js(ctx, value)?.borrow().0.clone();
        held.downcast().map(Self).map_err(|_| Error::new_from_js("object", "handle"))
    }
}

struct Opaque(Rc<dyn Any>);

impl<'js> Trace<'js> for Opaque {
    fn trace<'a>(&self, _: Tracer<'a, 'js>) {}
}

#[allow(unsafe_code, reason = "rquickjs asks this of every class")]
// SAFETY: the type has no lifetime to change.
unsafe impl JsLifetime<'_> for Opaque {
    type Changed<'to> = Self;
}

impl<'js> JsClass<'js> for Opaque {
    const NAME: &'static str = "Handle";
    type Mutable = Readable;

    fn constructor(_: &Ctx<'js>) -> Result<Option<Constructor<'js>>> {
        Ok(None)
    }
}
