//! The natives of `internal/crypto/primitives`: digests, HMAC and random bytes.

use hmac::digest::block_api::EagerHash;
use hmac::{Hmac, KeyInit, Mac};
use rquickjs::{Ctx, Function, Object, Result, TypedArray};
use sha2::Digest;

use crate::bytes::{Data, poll};

/// The bytes hashed for each unit of work.
const BYTES_PER_UNIT: usize = 512;

/// A digest in progress, keyed or not. Given no data, it gives the result so far.
type Hasher = Box<dyn FnMut(Option<&[u8]>) -> Option<Vec<u8>>>;

fn start<Algorithm: EagerHash + Digest + Clone + 'static>(key: Option<&[u8]>) -> Option<Hasher>
where
    Hmac<Algorithm>: Clone,
{
    let Some(key) = key else {
        let mut state = Algorithm::new();
        return Some(Box::new(move |data| {
            data.inspect(|data| Digest::update(&mut state, data));
            data.is_none().then(|| state.clone().finalize().to_vec())
        }));
    };
    let mut state = Hmac::<Algorithm>::new_from_slice(key).ok()?;
    Some(Box::new(move |data| {
        data.inspect(|data| state.update(data));
        data.is_none().then(|| state.clone().finalize().into_bytes().to_vec())
    }))
}

/// Gives a function that takes in its argument, or without one returns the digest.
fn create_hasher<'js>(ctx: Ctx<'js>, algorithm: String, key: Option<Data<'js>>) -> Result<Option<Function<'js>>> {
    let key = key.as_ref().map(Data::bytes);
    let hasher = match algorithm.as_str() {
        "md5" => start::<md5::Md5>(key.as_deref()),
        "sha1" => start::<sha1::Sha1>(key.as_deref()),
        "sha224" => start::<sha2::Sha224>(key.as_deref()),
        "sha256" => start::<sha2::Sha256>(key.as_deref()),
        "sha384" => start::<sha2::Sha384>(key.as_deref()),
        "sha512" => start::<sha2::Sha512>(key.as_deref()),
        _ => None,
    };
    let Some(mut hasher) = hasher else { return Ok(None) };
    let feed = move |ctx: Ctx<'js>, data: Option<Data<'js>>| -> Result<Option<TypedArray<'js, u8>>> {
        let Some(data) = data else { return hasher(None).map(|digest| TypedArray::new_copy(ctx, digest)).transpose() };
        for block in data.bytes().chunks(BYTES_PER_UNIT) {
            poll(&ctx)?;
            hasher(Some(block));
        }
        Ok(None)
    };
    Function::new(ctx, rquickjs::function::MutFn::new(feed)).map(Some)
}

/// At most 64 KiB at a time.
fn random_bytes(ctx: Ctx<'_>, length: u32) -> Result<TypedArray<'_, u8>> {
    let mut bytes = vec![0; length.min(1 << 16) as usize];
    sandkeep_runtime::fill_random(&mut bytes);
    TypedArray::new(ctx, bytes)
}

pub(crate) fn natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    functions!(ctx, native, {
        "createHasher": create_hasher,
        "randomBytes": random_bytes,
    })
}
