//! Where bytes are kept: in the sandbox's files, or in the guest's memory.

use sandkeep_runtime::fs::{self, File, OpenOptions};
use sandkeep_runtime::{Errno, run_number};

/// What SQLite needs of a file.
pub trait Storage {
    /// Fills `buffer` from `offset` on, and says how far. It falls short only at the end.
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno>;
    fn write(&mut self, offset: u64, data: &[u8]) -> Result<(), Errno>;
    fn truncate(&mut self, length: u64) -> Result<(), Errno>;
    fn length(&mut self) -> Result<u64, Errno>;
}

/// A file of the sandbox. Handles close with their run, so it is opened again in each run that uses it, and for
/// writing only when it is written.
pub struct Stored {
    path: String,
    /// The file that the path must still lead to. Without one, a missing file is empty, and writing creates it.
    inode: Option<u64>,
    open: Option<File>,
    is_open_for_writing: bool,
    opened_in_run: u64,
}

impl Stored {
    pub fn new(path: String, inode: Option<u64>) -> Self {
        Self { path, inode, open: None, is_open_for_writing: false, opened_in_run: 0 }
    }

    /// Whether the file has been removed, renamed or replaced.
    pub fn has_moved(&self) -> bool {
        fs::stat(&self.path).ok().map(|metadata| metadata.inode) != self.inode
    }

    /// The number of a handle from an earlier run may be another file's by now, so it must not be closed.
    fn forget_old_handle(&mut self) {
        if self.opened_in_run != run_number() {
            std::mem::forget(self.open.take());
        }
    }

    pub fn file(&mut self, write: bool) -> Result<&File, Errno> {
        self.forget_old_handle();
        if self.open.is_none() || (write && !self.is_open_for_writing) {
            let create = write && self.inode.is_none();
            let file = File::open(&self.path, OpenOptions { write, create, ..OpenOptions::READ })?;
            if self.inode.is_some() && self.inode != Some(file.stat()?.inode) {
                return Err(Errno::NotFound);
            }
            (self.open, self.is_open_for_writing, self.opened_in_run) = (Some(file), write, run_number());
        }
        self.open.as_ref().ok_or(Errno::Io)
    }

    fn query<T: Default>(&mut self, ask: impl FnOnce(&File) -> Result<T, Errno>) -> Result<T, Errno> {
        let may_be_missing = self.inode.is_none();
        match self.file(false) {
            Err(Errno::NotFound) if may_be_missing => Ok(T::default()),
            file => ask(file?),
        }
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        self.forget_old_handle();
    }
}

impl Storage for Stored {
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        self.query(|file| file.read_at(offset, buffer))
    }

    fn write(&mut self, offset: u64, data: &[u8]) -> Result<(), Errno> {
        self.file(true)?.write_at(offset, data)
    }

    fn truncate(&mut self, length: u64) -> Result<(), Errno> {
        if self.length()? == length { Ok(()) } else { self.file(true)?.truncate(length) }
    }

    fn length(&mut self) -> Result<u64, Errno> {
        self.query(|file| Ok(file.stat()?.size))
    }
}

/// The size of the pieces in which memory holds a file.
pub const BLOCK_BYTES: usize = 4096;

/// Cuts `length` bytes from `offset` on at the edges of blocks. Each part is its block's index, its range in that
/// block and its range in the whole.
pub fn parts(
    offset: u64,
    length: usize,
) -> impl Iterator<Item = (u64, std::ops::Range<usize>, std::ops::Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let (start, position) = (done, offset + done as u64);
        let within = (position % BLOCK_BYTES as u64) as usize;
        let count = (BLOCK_BYTES - within).min(length - start);
        done += count;
        (count > 0).then(|| (position / BLOCK_BYTES as u64, within..within + count, start..done))
    })
}

/// A file that nothing else will open, such as a sorter's. It grows without being copied.
#[derive(Default)]
pub struct Scratch {
    blocks: Vec<Box<[u8; BLOCK_BYTES]>>,
    length: u64,
}

impl Storage for Scratch {
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        let count = self.length.saturating_sub(offset).min(buffer.len() as u64) as usize;
        for (index, within, whole) in parts(offset, count) {
            buffer[whole].copy_from_slice(&self.blocks[index as usize][within]);
        }
        Ok(count)
    }

    fn write(&mut self, offset: u64, data: &[u8]) -> Result<(), Errno> {
        self.truncate(self.length.max(offset + data.len() as u64))?;
        for (index, within, whole) in parts(offset, data.len()) {
            self.blocks[index as usize][within].copy_from_slice(&data[whole]);
        }
        Ok(())
    }

    fn truncate(&mut self, length: u64) -> Result<(), Errno> {
        let count = usize::try_from(length.div_ceil(BLOCK_BYTES as u64)).map_err(|_| Errno::NoSpace)?;
        self.blocks.resize_with(count, || Box::new([0; BLOCK_BYTES]));
        if length < self.length
            && let Some(last) = self.blocks.get_mut((length / BLOCK_BYTES as u64) as usize)
        {
            last[(length % BLOCK_BYTES as u64) as usize..].fill(0);
        }
        self.length = length;
        Ok(())
    }

    fn length(&mut self) -> Result<u64, Errno> {
        Ok(self.length)
    }
}
