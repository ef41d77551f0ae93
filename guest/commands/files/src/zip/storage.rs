//! An archive's file, as the `zip` crate reads and writes it.

use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::rc::Rc;

use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::File;
use zip::ZipArchive;
use zip::result::ZipResult;

/// An archive that is open for reading.
pub type Archive = ZipArchive<BufReader<Storage>>;

/// A place in a file. The crate's own loops cannot be polled, so each request to the host is.
#[derive(Clone)]
pub struct Storage {
    file: Rc<File>,
    offset: u64,
}

fn failure(errno: Errno) -> io::Error {
    io::Error::other(errno.text())
}

impl Storage {
    pub fn new(file: File) -> Self {
        Self { file: Rc::new(file), offset: 0 }
    }

    /// Reads the archive's table of members.
    pub fn open(self) -> ZipResult<Archive> {
        ZipArchive::new(BufReader::new(self))
    }
}

impl Read for Storage {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        sandkeep_runtime::poll_now().map_err(|_| failure(Errno::Canceled))?;
        let length = self.file.read_at(self.offset, buffer).map_err(failure)?;
        self.offset += length as u64;
        Ok(length)
    }
}

impl Write for Storage {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        sandkeep_runtime::poll_now().map_err(|_| failure(Errno::Canceled))?;
        self.file.write_at(self.offset, data).map_err(failure)?;
        self.offset += data.len() as u64;
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Storage {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let offset = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(distance) => self.offset.checked_add_signed(distance),
            SeekFrom::End(distance) => self.file.stat().map_err(failure)?.size.checked_add_signed(distance),
        };
        self.offset = offset.ok_or_else(|| failure(Errno::Invalid))?;
        Ok(self.offset)
    }
}
