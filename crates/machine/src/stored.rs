//! Snapshots and recordings as bytes. `docs/reference/formats.md` describes them.
//!
//! Nothing outside this module is stored as it is. [`v2`] has the types that are written, and `image`, `run` and
//! `journal` convert between those and the live ones. [`v1`] is only read, and becomes version 2 first.

mod budget;
mod envelope;
mod image;
mod journal;
mod opening;
mod parts;
mod run;
mod sealing;
mod v1;
mod v2;

use std::sync::Arc;

pub(crate) use journal::question;
pub use opening::Opening;
pub use parts::PartId;
use sandkeep_vfs::Chunk;
pub use sealing::SnapshotParts;

use self::envelope::{RECORDING, SNAPSHOT, Version};
use crate::Error;
use crate::image::Image;
use crate::journal::Journal;

/// A sandbox, and the caller's own state that goes with it.
pub struct Snapshot {
    pub(crate) image: Image,
    /// What the caller gave with [`crate::Message::Snapshot`].
    pub state: String,
}

fn in_place(chunk: &Chunk) -> v2::Piece {
    v2::Piece::Bytes(chunk.clone())
}

fn no_parts(_: &[u8; 32]) -> Option<Chunk> {
    None
}

impl Snapshot {
    fn store(&self, store_chunk: image::StoreChunk) -> v2::Snapshot<'_> {
        v2::Snapshot { image: image::store(&self.image, store_chunk), state: self.state.as_str().into() }
    }

    fn load(v2::Snapshot { image, state }: v2::Snapshot, find_part: image::FindPart) -> Result<Self, Error> {
        let image = image::load(image, find_part).map_err(|fault| SNAPSHOT.damaged(&fault))?;
        Ok(Self { image, state: state.into_owned() })
    }

    /// Authenticates, decrypts and reads a whole snapshot. [`Opening`] does so in pieces.
    ///
    /// # Errors
    /// `INVALID_SNAPSHOT`, for a wrong key and for bytes that were changed.
    pub fn open(bytes: &[u8], key: &[u8]) -> Result<Self, Error> {
        let mut opening = Opening::new(key);
        opening.feed(bytes)?;
        opening.finish(|| ())
    }

    /// The content, with no compression or encryption around it.
    ///
    /// # Errors
    /// `INTERNAL`, if a part is too long for the encoding.
    pub fn encode(&self) -> Result<Vec<u8>, Error> {
        SNAPSHOT.encode(&self.store(&mut in_place))
    }

    /// Reads what [`Self::encode`] gave.
    ///
    /// # Errors
    /// `INVALID_SNAPSHOT`, for any other bytes.
    pub fn decode(encoded: &[u8]) -> Result<Self, Error> {
        Self::load(SNAPSHOT.decode(encoded)?, &no_parts)
    }
}

/// How a sandbox began, and all that came through its door since.
pub struct Recording {
    pub(crate) start: Arc<Image>,
    pub(crate) journal: Journal,
}

impl Recording {
    fn load(v2::Recording { origin, journal }: v2::Recording) -> Result<Self, Error> {
        let damaged = |fault: &str| RECORDING.damaged(&fault);
        let start = Arc::new(image::load(origin, &no_parts).map_err(damaged)?);
        Ok(Self { start, journal: journal.try_into().map_err(damaged)? })
    }

    pub(crate) fn pack(&self) -> Result<Vec<u8>, Error> {
        RECORDING.compress(&self.encode()?)
    }

    /// Reads a recording.
    ///
    /// # Errors
    /// `INVALID_RECORDING`, for bytes that are no whole recording, or that expand past the limit.
    pub fn open(bytes: &[u8]) -> Result<Self, Error> {
        let (version, body) = RECORDING.split_header(bytes)?;
        let encoded = RECORDING.expand(body)?;
        match version {
            Version::One => Self::load(RECORDING.decode_by_position::<v1::Recording>(&encoded)?.into()),
            Version::Two => Self::decode(&encoded),
        }
    }

    /// The content, with no compression around it.
    ///
    /// # Errors
    /// `INVALID_STATE`, if it is past the limit.
    pub fn encode(&self) -> Result<Vec<u8>, Error> {
        let origin = image::store(&self.start, &mut in_place);
        RECORDING.encode(&v2::Recording { origin, journal: (&self.journal).into() })
    }

    /// Reads what [`Self::encode`] gave.
    ///
    /// # Errors
    /// `INVALID_RECORDING`, for any other bytes.
    pub fn decode(encoded: &[u8]) -> Result<Self, Error> {
        Self::load(RECORDING.decode(encoded)?)
    }
}
