//! Values, as JavaScript gets and gives them. `src/values/packet.ts` is the other side.

use napi::bindgen_prelude::{Buffer, BufferSlice, Either, ObjectFinalize};
use napi::{Env, Result};
use napi_derive::napi;
use sandkeep_host::Lent;
use sandkeep_protocol::value::Value;

/// A value that stays off V8's heap until it is read.
#[napi(custom_finalize)]
pub struct Parcel(Value, Option<Lent>);

impl ObjectFinalize for Parcel {
    fn finalize(self, env: Env) -> Result<()> {
        env.adjust_external_memory(-(self.0.size() as i64)).map(drop)
    }
}

#[napi]
impl Parcel {
    #[napi(getter, catch_unwind)]
    pub fn size(&self) -> f64 {
        self.0.size() as f64
    }

    #[napi(catch_unwind)]
    pub fn json<'env>(&self, env: &'env Env) -> Result<BufferSlice<'env>> {
        BufferSlice::copy_from(env, self.0.json())
    }

    #[napi(catch_unwind)]
    pub fn bytes<'env>(&self, env: &'env Env) -> Result<BufferSlice<'env>> {
        BufferSlice::copy_from(env, self.0.bytes())
    }
}

/// A value's JSON if that is all of it and no longer than `max_text_bytes`, or else a parcel.
pub fn packet<'a>(env: &Env, value: &'a Value, max_text_bytes: usize) -> Either<&'a str, Parcel> {
    if value.bytes().is_empty() && value.size() <= max_text_bytes {
        return Either::A(value.json());
    }
    // V8 is told, so that it collects parcels before they pile up.
    _ = env.adjust_external_memory(value.size() as i64);
    Either::B(Parcel(value.clone(), None))
}

/// Like [`packet`], for a value that outlives its run. It counts against the process's cap until it is collected.
pub fn lasting_packet<'a>(env: &Env, value: &'a Value, max_text_bytes: usize) -> Either<&'a str, Parcel> {
    let mut packet = packet(env, value, max_text_bytes);
    if let Either::B(Parcel(_, counted)) = &mut packet {
        _ = counted.insert(Lent::new(value.size() as u64));
    }
    packet
}

/// Puts pieces together, and lets go of each.
pub fn join(pieces: Vec<Buffer>) -> Vec<u8> {
    let mut whole = Vec::with_capacity(pieces.iter().map(|piece| piece.len()).sum());
    pieces.into_iter().for_each(|piece| whole.extend_from_slice(&piece));
    whole
}

/// Puts a value together from pieces that JavaScript has made for this, and no longer changes.
pub fn assemble(json: Vec<Buffer>, bytes: Vec<Buffer>) -> Value {
    let json = String::from_utf8(join(json)).expect("Node writes strings as UTF-8");
    if bytes.is_empty() { Value::from_text(json) } else { Value::new(json, join(bytes)) }
}
