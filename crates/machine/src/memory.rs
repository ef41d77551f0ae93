//! The guest's memory, whether it can be borrowed or only copied.

use std::borrow::Cow;

use crate::Trap;

/// A guest's linear memory. A driver that can borrow it uses `[u8]`, which copies nothing.
///
/// The machine checks each range first, so no method is given one that lies outside.
pub trait Memory {
    /// Its size, in bytes.
    fn size(&self) -> u64;

    /// The bytes of a range.
    fn read(&self, address: u64, length: usize) -> Cow<'_, [u8]>;

    /// Replaces the bytes from `address` on.
    fn write(&mut self, address: u64, bytes: &[u8]);

    /// Lets `change` read and write a range.
    fn edit<T>(&mut self, address: u64, length: usize, change: impl FnOnce(&mut [u8]) -> T) -> T {
        let mut bytes = self.read(address, length).into_owned();
        let result = change(&mut bytes);
        self.write(address, &bytes);
        result
    }

    /// Lets `produce` write the start of a range. It says how many bytes it wrote.
    ///
    /// # Errors
    /// Those of `produce`.
    fn produce<Failure>(
        &mut self,
        address: u64,
        length: usize,
        produce: impl FnOnce(&mut [u8]) -> Result<usize, Failure>,
    ) -> Result<usize, Failure> {
        let mut bytes = vec![0; length];
        let count = produce(&mut bytes)?;
        self.write(address, &bytes[..count]);
        Ok(count)
    }
}

impl Memory for [u8] {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self, address: u64, length: usize) -> Cow<'_, [u8]> {
        Cow::Borrowed(&self[address as usize..][..length])
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        self[address as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    fn edit<T>(&mut self, address: u64, length: usize, change: impl FnOnce(&mut [u8]) -> T) -> T {
        change(&mut self[address as usize..][..length])
    }

    fn produce<Failure>(
        &mut self,
        address: u64,
        length: usize,
        produce: impl FnOnce(&mut [u8]) -> Result<usize, Failure>,
    ) -> Result<usize, Failure> {
        self.edit(address, length, produce)
    }
}

/// Fails if a range that the guest has named lies outside its memory.
pub(crate) fn check_range(memory: &(impl Memory + ?Sized), address: u32, length: usize) -> Result<(), Trap> {
    if u64::from(address) + length as u64 > memory.size() {
        return Err(Trap::new("it named bytes outside its memory"));
    }
    Ok(())
}

/// Reads a range that the guest has named.
pub(crate) fn read_checked(memory: &(impl Memory + ?Sized), address: u32, length: u32) -> Result<Cow<'_, [u8]>, Trap> {
    check_range(memory, address, length as usize)?;
    Ok(memory.read(address.into(), length as usize))
}

/// Writes at an address that the guest has named.
pub(crate) fn write_checked(memory: &mut (impl Memory + ?Sized), address: u32, bytes: &[u8]) -> Result<(), Trap> {
    check_range(memory, address, bytes.len())?;
    memory.write(address.into(), bytes);
    Ok(())
}
