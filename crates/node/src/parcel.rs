//! Values, as JavaScript gets and gives them. `src/values/packet.ts` is the other side.

use napi::bindgen_prelude::{Buffer, BufferSlice, ObjectFinalize};
use napi::{Env, Result};
use napi_derive::napi;
use sandkeep_machine::Lent;
use sandkeep_protocol::value::Value;

/// A value that stays off V8's heap until it is read.
#[napi(custom_finalize)]
pub struct Parcel {
    value: Value,
    _counted: Option<Lent>,
}

impl ObjectFinalize for Parcel {
    fn finalize(self, env: Env) -> Result<()> {
        env.adjust_external_memory(-(self.value.size() as i64)).map(drop)
    }
}

#[napi]
impl Parcel {
    pub(crate) fn new(env: &Env, value: Value, counted: Option<Lent>) -> Self {
        // V8 is told, so that it collects parcels before they pile up.
        _ = env.adjust_external_memory(value.size() as i64);
        Self { value, _counted: counted }
    }

    #[napi(getter, catch_unwind)]
    pub fn size(&self) -> f64 {
        self.value.size() as f64
    }

    #[napi(catch_unwind)]
    pub fn json<'env>(&self, env: &'env Env) -> Result<BufferSlice<'env>> {
        BufferSlice::copy_from(env, self.value.json())
    }

    #[napi(catch_unwind)]
    pub fn bytes<'env>(&self, env: &'env Env) -> Result<BufferSlice<'env>> {
        BufferSlice::copy_from(env, self.value.bytes())
    }
}

/// Puts pieces together, and lets go of each.
pub fn join(pieces: Vec<Buffer>) -> Vec<u8> {
    let mut whole = Vec::with_capacity(pieces.iter().map(|piece| piece.len()).sum());
    pieces.into_iter().for_each(|piece| whole.extend_from_slice(&piece));
    whole
}
