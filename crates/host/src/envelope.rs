//! The outer layers of the stored formats: a versioned header, compression and, with a key, encryption.

mod budget;

use std::io::{Read, Write};

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{ChaCha20Poly1305, KeyInit, Nonce};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

/// A stored format.
pub(crate) struct Format {
    magic: [u8; 8],
    version: u16,
    name: &'static str,
    code: &'static str,
    /// The most that its content may expand to, and again the most that its lists may take once decoded.
    max_bytes: u64,
}

pub(crate) const SNAPSHOT: Format =
    Format { magic: *b"SNDKSNAP", version: 1, name: "snapshot", code: "INVALID_SNAPSHOT", max_bytes: u64::MAX };

pub(crate) const RECORDING: Format =
    Format { magic: *b"SNDKRECD", version: 1, name: "recording", code: "INVALID_RECORDING", max_bytes: 2 << 30 };

const SALT_BYTES: usize = 32;

/// Past this size the content may hold large files twice, so compression looks far back.
const LONG_MATCH_BYTES: usize = 4 << 20;

/// A key of its own for each envelope, so that the fixed nonce is never used twice.
fn cipher(key: &[u8], salt: &[u8]) -> ChaCha20Poly1305 {
    let mut derived = [0; 32];
    hkdf::Hkdf::<sha2::Sha256>::new(Some(salt), key).expand(b"sandkeep snapshot", &mut derived).expect("32 bytes fit");
    ChaCha20Poly1305::new(&derived.into())
}

fn compress(content: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 2)?;
    encoder.include_checksum(true)?;
    encoder.set_pledged_src_size(Some(content.len() as u64))?;
    encoder.long_distance_matching(content.len() > LONG_MATCH_BYTES)?;
    encoder.write_all(content)?;
    encoder.finish()
}

pub(crate) fn write(format: &Format, content: &impl Serialize, key: Option<&[u8]>) -> Result<Vec<u8>, Error> {
    let failed = |error: &dyn std::fmt::Display| {
        Error::new("INTERNAL", format!("The {} could not be written: {error}", format.name))
    };
    let encoded = postcard::to_stdvec(content).map_err(|error| failed(&error))?;
    if encoded.len() as u64 > format.max_bytes {
        return Err(Error::new(
            "INVALID_STATE",
            format!("The {} would hold more than {} bytes.", format.name, format.max_bytes),
        ));
    }
    let mut body = compress(&encoded).map_err(|error| failed(&error))?;
    let mut bytes = [&format.magic[..], &format.version.to_le_bytes()].concat();
    if let Some(key) = key {
        let mut salt = [0; SALT_BYTES];
        getrandom::fill(&mut salt).map_err(|error| failed(&error))?;
        let payload = Payload { msg: &body, aad: &bytes };
        body = cipher(key, &salt).encrypt(&Nonce::default(), payload).map_err(|error| failed(&error))?;
        bytes.extend(salt);
    }
    bytes.extend(body);
    Ok(bytes)
}

pub(crate) fn read<T: DeserializeOwned>(format: &Format, bytes: &[u8], key: Option<&[u8]>) -> Result<T, Error> {
    let Format { name, code, .. } = format;
    let Some((version, mut body)) = bytes.strip_prefix(&format.magic).and_then(<[u8]>::split_first_chunk) else {
        return Err(Error::new(code, format!("These bytes are not a sandkeep {name}.")));
    };
    let version = u16::from_le_bytes(*version);
    if version != format.version {
        let known = format.version;
        return Err(Error::new(
            code,
            format!("This {name} has format version {version}, and this release of sandkeep reads up to {known}."),
        ));
    }
    let decrypted;
    if let Some(key) = key {
        let header = &bytes[..bytes.len() - body.len()];
        let open = |(salt, msg)| cipher(key, salt).decrypt(&Nonce::default(), Payload { msg, aad: header }).ok();
        decrypted = body.split_at_checked(SALT_BYTES).and_then(open).ok_or_else(|| {
            Error::new(
                code,
                format!("The {name} cannot be opened: the key is wrong, or its bytes were changed or truncated."),
            )
        })?;
        body = &decrypted;
    }
    let damaged =
        |error: &dyn std::fmt::Display| Error::new(code, format!("The {name} is truncated or damaged: {error}."));
    let size = zstd::zstd_safe::get_frame_content_size(body).ok().flatten().filter(|size| *size <= format.max_bytes);
    let size = size.ok_or_else(|| damaged(&"its size is missing or past the limit"))?;
    let mut encoded = Vec::new();
    let decoder = zstd::Decoder::with_buffer(body).map_err(|error| damaged(&error))?;
    decoder.take(size.saturating_add(1)).read_to_end(&mut encoded).map_err(|error| damaged(&error))?;
    let decoded = budget::decode(&encoded, format.max_bytes).ok_or_else(|| damaged(&"its lists are past the limit"))?;
    decoded.map_err(|error| damaged(&error))
}
