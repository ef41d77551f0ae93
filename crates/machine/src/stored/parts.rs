//! The records that a snapshot is made of: each is compressed, encrypted and authenticated by itself.

use chacha20poly1305::{AeadInOut, KeyInit, XChaCha20Poly1305};

use super::envelope::{COMPRESSION_LEVEL, SNAPSHOT};
use crate::Error;

/// Names a part by its content. Without the snapshot's key it says nothing about that.
pub type PartId = [u8; 16];

/// The id under which the head is sealed. No content has it.
pub(super) const HEAD_ID: PartId = [0; 16];

pub(super) const SALT_BYTES: usize = 32;

const LENGTH_BYTES: usize = 4;
const NONCE_BYTES: usize = 24;

/// The most that one record holds before compression.
pub(super) const MAX_PART_BYTES: usize = 1 << 20;

/// What a part holds. The same bytes have another id for each.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// A chunk of a file.
    Chunk = 0,
    /// A stretch of the encoded snapshot.
    Stretch = 1,
    /// A stretch of a list of ids.
    List = 2,
}

pub(super) fn hash(bytes: &[u8]) -> [u8; 32] {
    blake3::hash(bytes).into()
}

/// Derives a key for one purpose from the user's.
pub(super) fn derive(key: &[u8], salt: &[u8], purpose: &[u8]) -> [u8; 32] {
    let mut derived = [0; 32];
    hkdf::Hkdf::<sha2::Sha256>::new(Some(salt), key).expand(purpose, &mut derived).expect("32 bytes fit");
    derived
}

/// The keys of one snapshot, or of all that share a salt.
pub(super) struct Keys {
    cipher: XChaCha20Poly1305,
    naming: [u8; 32],
}

impl Keys {
    pub fn new(key: &[u8], salt: &[u8]) -> Self {
        let cipher = XChaCha20Poly1305::new(&derive(key, salt, b"sandkeep snapshot 2 cipher").into());
        Self { cipher, naming: derive(key, salt, b"sandkeep snapshot 2 ids") }
    }

    /// The id of the part whose content has this digest.
    pub fn id(&self, kind: Kind, digest: &[u8; 32]) -> PartId {
        let mut id = PartId::default();
        blake3::Hasher::new_keyed(&self.naming).update(&[kind as u8]).update(digest).finalize_xof().fill(&mut id);
        id
    }
}

/// Seals one record after another.
pub(super) struct Sealer(zstd::bulk::Compressor<'static>);

impl Sealer {
    pub fn new() -> std::io::Result<Self> {
        zstd::bulk::Compressor::new(COMPRESSION_LEVEL).map(Self)
    }

    /// Gives the record: its length, the id, a random nonce, and the sealed zstd frame.
    pub fn seal(&mut self, keys: &Keys, id: &PartId, content: &[u8]) -> std::io::Result<Vec<u8>> {
        let mut nonce = [0; NONCE_BYTES];
        getrandom::fill(&mut nonce).map_err(|error| std::io::Error::other(error.to_string()))?;
        let mut frame = self.0.compress(content)?;
        let tag = keys.cipher.encrypt_inout_detached(&nonce.into(), id, frame.as_mut_slice().into());
        let tag = tag.map_err(|error| std::io::Error::other(error.to_string()))?;
        let length = (id.len() + nonce.len() + frame.len() + tag.len()) as u32;
        Ok([&length.to_le_bytes()[..], id, &nonce, &frame, &tag[..]].concat())
    }
}

/// A record, and the bytes after it.
type Split<'a> = (&'a [u8], &'a [u8]);

/// Splits off the record that `bytes` begin with, without its length. `None` if it is not all there yet.
pub(super) fn split_record(bytes: &[u8]) -> Result<Option<Split<'_>>, Error> {
    let Some((length, rest)) = bytes.split_first_chunk::<LENGTH_BYTES>() else { return Ok(None) };
    match u32::from_le_bytes(*length) as usize {
        length if length > 2 * MAX_PART_BYTES => Err(SNAPSHOT.not_authentic()),
        length => Ok(rest.split_at_checked(length)),
    }
}

/// Opens one record after another.
pub(super) struct Unsealer {
    decompressor: zstd::bulk::Decompressor<'static>,
    frame: Vec<u8>,
}

impl Unsealer {
    pub fn new() -> Result<Self, Error> {
        let decompressor = zstd::bulk::Decompressor::new().map_err(|error| SNAPSHOT.damaged(&error))?;
        Ok(Self { decompressor, frame: Vec::new() })
    }

    /// The id and the content of what [`split_record`] gave; `None` if these keys did not seal it.
    pub fn open(&mut self, keys: &Keys, record: &[u8]) -> Option<(PartId, Vec<u8>)> {
        let (id, rest) = record.split_first_chunk::<16>()?;
        let (nonce, sealed) = rest.split_first_chunk::<NONCE_BYTES>()?;
        sealed.clone_into(&mut self.frame);
        keys.cipher.decrypt_in_place(&(*nonce).into(), id, &mut self.frame).ok()?;
        let size = usize::try_from(zstd::zstd_safe::get_frame_content_size(&self.frame).ok()??).ok()?;
        Some((*id, self.decompressor.decompress(&self.frame, size.min(MAX_PART_BYTES)).ok()?))
    }
}
