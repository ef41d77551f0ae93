//! The zip archive around an xlsx or ods file.

use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::rc::Rc;

use memchr::memmem;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::Result;

/// The most that is read between two polls. Unpacked, it can be a thousand times as much.
const READ_BYTES: usize = 4096;
const SEARCH_BYTES: usize = 64 << 10;
/// More than the longest text that is searched for.
const OVERLAP_BYTES: usize = 16;
/// Higher levels take much longer, and gain little on a sheet.
const COMPRESSION_LEVEL: i64 = 3;

/// A file's bytes. Reading them polls, and so a parser that knows nothing of limits stops at them.
#[derive(Clone)]
pub struct Source(Cursor<Rc<[u8]>>);

impl Source {
    pub fn new(bytes: &[u8]) -> Self {
        Self(Cursor::new(bytes.into()))
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        sandkeep_runtime::poll_now().map_err(|_| io::Error::other("interrupted"))?;
        let length = buffer.len().min(READ_BYTES);
        self.0.read(&mut buffer[..length])
    }
}

impl Seek for Source {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.0.seek(position)
    }
}

/// What an xlsx file may have. Each costs one more reading of a sheet's XML, which is far slower than looking.
#[derive(Clone, Copy, Default)]
pub struct Features {
    pub formulas: bool,
    pub merges: bool,
}

/// Looks through the parts that could be sheets.
pub fn features(archive: &mut ZipArchive<Source>) -> io::Result<Features> {
    let (mut found, mut buffer) = (Features::default(), Vec::new());
    for index in 0..archive.len() {
        let mut part = archive.by_index(index)?;
        buffer.clear();
        (&mut part).take(SEARCH_BYTES as u64).read_to_end(&mut buffer)?;
        let is_sheet = memmem::find(&buffer, b"worksheet").is_some();
        while is_sheet && !(found.formulas && found.merges) {
            found.formulas |= [b"/f>", b":f>"].iter().any(|closing| memmem::find(&buffer, *closing).is_some());
            found.merges |= memmem::find(&buffer, b"mergeCell").is_some();
            buffer.drain(..buffer.len().saturating_sub(OVERLAP_BYTES));
            if (&mut part).take(SEARCH_BYTES as u64).read_to_end(&mut buffer)? == 0 {
                break;
            }
        }
    }
    Ok(found)
}

/// Makes an archive of parts, each of which is a name and the pieces of its content.
pub fn pack<Piece: AsRef<[u8]>>(parts: impl Iterator<Item = (String, impl Iterator<Item = Piece>)>) -> Result<Vec<u8>> {
    let options = SimpleFileOptions::DEFAULT
        .compression_method(CompressionMethod::Deflated)
        .compression_level(Some(COMPRESSION_LEVEL));
    let write = || {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, pieces) in parts {
            archive.start_file(name, options)?;
            for piece in pieces {
                sandkeep_runtime::poll_now().map_err(|_| io::Error::other("interrupted"))?;
                archive.write_all(piece.as_ref())?;
            }
        }
        io::Result::Ok(archive.finish()?.into_inner())
    };
    write().map_err(|error| error.to_string())
}
