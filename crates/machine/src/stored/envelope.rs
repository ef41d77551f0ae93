//! The layers that snapshots and recordings share: a versioned header, compression and the encoding.

use std::fmt::Display;
use std::io::{Read, Write};

use serde::Serialize;
use serde::de::{DeserializeOwned, Deserializer};

use super::budget;
use crate::Error;

/// A stored format.
pub(super) struct Format {
    magic: [u8; 8],
    name: &'static str,
    code: &'static str,
    /// The most that its content may expand to, and again the most that its lists may take once decoded.
    max_bytes: u64,
}

pub(super) const SNAPSHOT: Format =
    Format { magic: *b"SNDKSNAP", name: "snapshot", code: "INVALID_SNAPSHOT", max_bytes: u64::MAX };

pub(super) const RECORDING: Format =
    Format { magic: *b"SNDKRECD", name: "recording", code: "INVALID_RECORDING", max_bytes: MAX_RECORDING_BYTES };

/// Decoding can take five times this, which must fit in the address space.
const MAX_RECORDING_BYTES: u64 = if usize::BITS < 64 { 512 << 20 } else { 2 << 30 };

/// The versions that can be read.
#[derive(Clone, Copy)]
pub(super) enum Version {
    One,
    Two,
}

/// The version that is written.
const LATEST: u16 = 2;

pub(super) const HEADER_BYTES: usize = 10;

pub(super) const COMPRESSION_LEVEL: i32 = 2;

/// Past this size the content may hold large files twice, so compression looks far back.
const LONG_MATCH_BYTES: usize = 4 << 20;

/// Deeper than any stored type. It bounds the skipping of fields that this release does not know.
const MAX_DEPTH: usize = 64;

impl Format {
    pub fn failed(&self, error: &dyn Display) -> Error {
        Error::new("INTERNAL", format!("The {} could not be written: {error}", self.name))
    }

    pub fn damaged(&self, error: &dyn Display) -> Error {
        Error::new(self.code, format!("The {} is truncated or damaged: {error}.", self.name))
    }

    pub fn not_authentic(&self) -> Error {
        let reason = "the key is wrong, or its bytes were changed or truncated";
        Error::new(self.code, format!("The {} cannot be opened: {reason}.", self.name))
    }

    /// How the latest version begins.
    pub fn header(&self) -> Vec<u8> {
        [&self.magic[..], &LATEST.to_le_bytes()].concat()
    }

    /// The version of these bytes, and all that follows their header.
    pub fn split_header<'a>(&self, bytes: &'a [u8]) -> Result<(Version, &'a [u8]), Error> {
        let Self { name, code, .. } = self;
        let Some((version, body)) = bytes.strip_prefix(&self.magic).and_then(<[u8]>::split_first_chunk) else {
            return Err(Error::new(code, format!("These bytes are not a sandkeep {name}.")));
        };
        match u16::from_le_bytes(*version) {
            1 => Ok((Version::One, body)),
            2 => Ok((Version::Two, body)),
            version => Err(Error::new(
                code,
                format!("This {name} has format version {version}, and this release of sandkeep reads up to {LATEST}."),
            )),
        }
    }

    /// The header, and `content` as one zstd frame.
    pub fn compress(&self, content: &[u8]) -> Result<Vec<u8>, Error> {
        let compress = || {
            let mut encoder = zstd::Encoder::new(self.header(), COMPRESSION_LEVEL)?;
            encoder.include_checksum(true)?;
            encoder.set_pledged_src_size(Some(content.len() as u64))?;
            encoder.long_distance_matching(content.len() > LONG_MATCH_BYTES)?;
            encoder.write_all(content)?;
            encoder.finish()
        };
        compress().map_err(|error| self.failed(&error))
    }

    /// The content of one zstd frame.
    pub fn expand(&self, frame: &[u8]) -> Result<Vec<u8>, Error> {
        let size = zstd::zstd_safe::get_frame_content_size(frame).ok().flatten().filter(|size| *size <= self.max_bytes);
        let size = size.ok_or_else(|| self.damaged(&"its size is missing or past the limit"))?;
        let mut content = Vec::new();
        let decoder = zstd::Decoder::with_buffer(frame).map_err(|error| self.damaged(&error))?;
        decoder.take(size.saturating_add(1)).read_to_end(&mut content).map_err(|error| self.damaged(&error))?;
        Ok(content)
    }

    /// Writes MessagePack, in which each field and variant has its name.
    pub fn encode_into(&self, mut writer: &mut dyn Write, content: &impl Serialize) -> Result<(), Error> {
        rmp_serde::encode::write_named(&mut writer, content).map_err(|error| self.failed(&error))
    }

    pub fn encode(&self, content: &impl Serialize) -> Result<Vec<u8>, Error> {
        let mut encoded = Vec::new();
        self.encode_into(&mut encoded, content)?;
        if encoded.len() as u64 > self.max_bytes {
            let message = format!("The {} would hold more than {} bytes.", self.name, self.max_bytes);
            return Err(Error::new("INVALID_STATE", message));
        }
        Ok(encoded)
    }

    /// Reads what [`Self::encode_into`] wrote.
    pub fn decode_from<T: DeserializeOwned>(&self, reader: &mut dyn Read) -> Result<T, Error> {
        let mut deserializer = rmp_serde::Deserializer::new(reader);
        deserializer.set_max_depth(MAX_DEPTH);
        self.decode_within_limit(&mut deserializer)
    }

    pub fn decode<T: DeserializeOwned>(&self, mut encoded: &[u8]) -> Result<T, Error> {
        self.decode_from(&mut encoded)
    }

    /// Reads postcard, the encoding of version 1.
    pub fn decode_by_position<T: DeserializeOwned>(&self, encoded: &[u8]) -> Result<T, Error> {
        self.decode_within_limit(&mut postcard::Deserializer::from_bytes(encoded))
    }

    fn decode_within_limit<'de, T: DeserializeOwned>(&self, deserializer: impl Deserializer<'de>) -> Result<T, Error> {
        let decoded = budget::decode(deserializer, self.max_bytes);
        decoded.ok_or_else(|| self.damaged(&"its lists are past the limit"))?.map_err(|error| self.damaged(&error))
    }
}
