//! Changes to open files that are made in one step, as a database's commit must be.
//!
//! For each file come its handle, its new length, and a part that holds its pieces. Each piece is an offset, and a part
//! that holds its data. A part is a length in 4 bytes and that many bytes. Other numbers have 8, and all are little-endian.

use crate::fs::Handle;

/// More than the databases that SQLite can attach.
const MAX_FILES: usize = 16;

const PIECE_HEAD_BYTES: usize = size_of::<u64>() + size_of::<u32>();

/// The changes to some files, of less than 4 GiB.
#[derive(Default)]
pub struct Rewrites(Vec<u8>);

/// The changes to one file.
#[derive(Clone, Copy)]
pub struct Rewrite<'a> {
    /// The file.
    pub handle: Handle,
    /// Its length afterwards.
    pub length: u64,
    pieces: &'a [u8],
}

fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    Some(u64::from_le_bytes(bytes.split_off(..size_of::<u64>())?.try_into().ok()?))
}

fn take_part<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_le_bytes(bytes.split_off(..size_of::<u32>())?.try_into().ok()?);
    bytes.split_off(..length as usize)
}

fn take_piece<'a>(bytes: &mut &'a [u8]) -> Option<(u64, &'a [u8])> {
    Some((take_number(bytes)?, take_part(bytes)?))
}

impl Rewrites {
    /// Adds a file, with its new length, and the offset and data of each piece that is written within that.
    pub fn add<'a>(&mut self, handle: Handle, length: u64, pieces: impl Iterator<Item = (u64, &'a [u8])> + Clone) {
        let size: usize = pieces.clone().map(|(_, data)| PIECE_HEAD_BYTES + data.len()).sum();
        self.0.extend(u64::from(handle).to_le_bytes());
        self.0.extend(length.to_le_bytes());
        self.0.extend((size as u32).to_le_bytes());
        self.0.reserve_exact(size);
        for (offset, data) in pieces {
            self.0.extend(offset.to_le_bytes());
            self.0.extend((data.len() as u32).to_le_bytes());
            self.0.extend_from_slice(data);
        }
    }

    /// Their form in a request.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Reads that form. It is `None` if it is cut short, has too many files, or has a piece beyond its file's length.
    pub fn read(mut bytes: &[u8]) -> Option<Vec<Rewrite<'_>>> {
        let mut files = Vec::new();
        while !bytes.is_empty() && files.len() < MAX_FILES {
            let handle = take_number(&mut bytes)?.try_into().ok()?;
            let (length, pieces) = (take_number(&mut bytes)?, take_part(&mut bytes)?);
            let mut unchecked = pieces;
            while !unchecked.is_empty() {
                let (offset, data) = take_piece(&mut unchecked)?;
                offset.checked_add(data.len() as u64).filter(|&end| end <= length)?;
            }
            files.push(Rewrite { handle, length, pieces });
        }
        bytes.is_empty().then_some(files)
    }
}

impl<'a> Rewrite<'a> {
    /// Each offset, and its data.
    pub fn pieces(mut self) -> impl Iterator<Item = (u64, &'a [u8])> {
        std::iter::from_fn(move || take_piece(&mut self.pieces))
    }
}
