//! Writes a snapshot as a head and parts.
//!
//! A large chunk of a file is a part of its own. All else is encoded, and cut into stretches where its content says, so
//! that a change moves no other cut. The list of the stretches' ids is cut in turn, until what is left fits the head.

use std::collections::HashSet;
use std::io::Write;

use fastcdc::v2020::FastCDC;
use sandkeep_vfs::Chunk;

use super::envelope::SNAPSHOT;
use super::parts::{HEAD_ID, Keys, Kind, MAX_PART_BYTES, PartId, SALT_BYTES, Sealer, hash};
use super::{Snapshot, v2};
use crate::Error;

/// A smaller chunk is stored with its neighbours, which compresses better and makes fewer parts.
const MIN_OWN_PART_BYTES: usize = 16 << 10;

/// The least, the usual and the greatest length of a stretch that may be used again.
const STRETCH_BYTES: [usize; 3] = [16 << 10, 32 << 10, 64 << 10];

/// What the head holds at most, before compression.
const MAX_HEAD_BYTES: usize = 96 << 10;

/// A snapshot whose parts are stored apart. The head and all parts in use, one after another, are a whole snapshot.
pub struct SnapshotParts {
    /// What every snapshot writes anew.
    pub head: Vec<u8>,
    /// The parts that the caller did not have.
    pub new_parts: Vec<(PartId, Vec<u8>)>,
    /// The ids of all parts in use, each once.
    pub ids: Vec<PartId>,
}

/// Seals each part once, unless the caller has it.
struct Writer<'a> {
    keys: Keys,
    sealer: Sealer,
    /// `None` for a whole snapshot, whose parts are never used again.
    known: Option<&'a HashSet<PartId>>,
    used: HashSet<PartId>,
    emit: &'a mut dyn FnMut(PartId, Vec<u8>),
}

impl Writer<'_> {
    fn add(&mut self, kind: Kind, digest: &[u8; 32], content: &[u8]) -> std::io::Result<PartId> {
        let id = self.keys.id(kind, digest);
        if self.used.insert(id) && !self.known.is_some_and(|known| known.contains(&id)) {
            (self.emit)(id, self.sealer.seal(&self.keys, &id, content)?);
        }
        Ok(id)
    }

    /// The length of the first stretch of `bytes`.
    fn first_cut(&self, bytes: &[u8]) -> usize {
        let [least, usual, greatest] = STRETCH_BYTES;
        match self.known {
            Some(_) => FastCDC::new(bytes, least, usual, greatest).cut(0, bytes.len()).1,
            None => bytes.len().min(MAX_PART_BYTES),
        }
    }
}

/// Turns what is written to it into parts.
struct Cutter<'a, 'b> {
    writer: &'a mut Writer<'b>,
    kind: Kind,
    uncut: Vec<u8>,
    /// The ids of the stretches so far, one after another.
    ids: Vec<u8>,
}

impl<'a, 'b> Cutter<'a, 'b> {
    fn new(writer: &'a mut Writer<'b>, kind: Kind) -> Self {
        Self { writer, kind, uncut: Vec::new(), ids: Vec::new() }
    }

    /// Cuts off stretches until fewer than `bytes` are left.
    fn cut_below(&mut self, bytes: usize) -> std::io::Result<()> {
        let mut rest = &self.uncut[..];
        while rest.len() >= bytes {
            let stretch;
            (stretch, rest) = rest.split_at(self.writer.first_cut(rest));
            self.ids.extend(self.writer.add(self.kind, &hash(stretch), stretch)?);
        }
        let done = self.uncut.len() - rest.len();
        self.uncut.drain(..done);
        Ok(())
    }

    /// Gives the head's content: how many lists lie between it and the encoded snapshot, and the topmost of them all.
    fn finish(mut self, depth: u8) -> std::io::Result<Vec<u8>> {
        if self.ids.is_empty() && self.uncut.len() <= MAX_HEAD_BYTES {
            return Ok([&[depth][..], &self.uncut].concat());
        }
        self.cut_below(1)?;
        let mut list = Cutter::new(self.writer, Kind::List);
        list.write_all(&self.ids)?;
        list.finish(depth + 1)
    }
}

impl Write for Cutter<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let taken = &bytes[..bytes.len().min(MAX_PART_BYTES - self.uncut.len())];
        self.uncut.extend_from_slice(taken);
        if self.uncut.len() == MAX_PART_BYTES {
            // A cut is made only with a whole stretch in view, so that it does not depend on how the bytes came.
            self.cut_below(STRETCH_BYTES[2])?;
        }
        Ok(taken.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl Snapshot {
    /// Hands each new part to `emit`, and gives the head and the ids in use.
    fn write(
        &self,
        key: &[u8],
        salt: [u8; SALT_BYTES],
        known: Option<&HashSet<PartId>>,
        emit: &mut dyn FnMut(PartId, Vec<u8>),
    ) -> Result<(Vec<u8>, HashSet<PartId>), Error> {
        let failed = |error: std::io::Error| SNAPSHOT.failed(&error);
        let sealer = Sealer::new().map_err(failed)?;
        let mut writer = Writer { keys: Keys::new(key, &salt), sealer, known, used: HashSet::new(), emit };

        let mut own_parts = Vec::new();
        let stored = self.store(&mut |chunk: &Chunk| {
            if chunk.len() < MIN_OWN_PART_BYTES {
                return v2::Piece::Bytes(chunk.clone());
            }
            own_parts.push(chunk.clone());
            v2::Piece::Part(chunk.digest(hash).into())
        });
        for chunk in own_parts {
            writer.add(Kind::Chunk, &chunk.digest(hash), &chunk).map_err(failed)?;
        }

        let mut cutter = Cutter::new(&mut writer, Kind::Stretch);
        SNAPSHOT.encode_into(&mut cutter, &stored)?;
        let content = cutter.finish(0).map_err(failed)?;
        let record = writer.sealer.seal(&writer.keys, &HEAD_ID, &content).map_err(failed)?;
        Ok(([&SNAPSHOT.header()[..], &salt, &record].concat(), writer.used))
    }

    /// The whole snapshot. Its salt is random, so nothing shows what it has in common with another.
    pub(crate) fn seal(&self, key: &[u8]) -> Result<Vec<u8>, Error> {
        let mut salt = [0; SALT_BYTES];
        getrandom::fill(&mut salt).map_err(|error| SNAPSHOT.failed(&error))?;
        let mut bytes = Vec::new();
        let (head, _) = self.write(key, salt, None, &mut |_, part| bytes.extend_from_slice(&part))?;
        bytes.reserve_exact(head.len());
        bytes.splice(..0, head);
        bytes.shrink_to_fit();
        Ok(bytes)
    }

    /// The snapshot without the parts that are `known`. All such snapshots under one key can share their parts.
    pub(crate) fn seal_in_parts(&self, key: &[u8], known: &HashSet<PartId>) -> Result<SnapshotParts, Error> {
        let mut new_parts = Vec::new();
        let (head, used) = self.write(key, [0; SALT_BYTES], Some(known), &mut |id, part| new_parts.push((id, part)))?;
        let mut ids = Vec::from_iter(used);
        ids.sort_unstable();
        Ok(SnapshotParts { head, new_parts, ids })
    }
}
