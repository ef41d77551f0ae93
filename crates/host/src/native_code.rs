//! Loads the precompiled guest. All of the host's `unsafe` code is here.

#![allow(unsafe_code, reason = "precompiled code is native code")]

use std::borrow::Cow;

use sandkeep_engine::Reservation;
use wasmtime::{Config, Engine, Module, Result, bail};

/// What `sandkeep-precompile` wrote.
#[derive(Clone, Copy)]
pub struct Precompiled {
    code: &'static [u8],
    small: &'static [u8],
    pub(crate) layout: &'static [u8],
}

impl Precompiled {
    /// Wraps the contents of `guest.cwasm`, `guest.small` and `guest.layout`.
    ///
    /// # Safety
    /// They must be what the precompiler wrote, since they are run as native code. `code` must begin on a page boundary.
    pub const unsafe fn new(code: &'static [u8], small: &'static [u8], layout: &'static [u8]) -> Self {
        Self { code, small, layout }
    }

    /// Loads the code for full reservations into a new engine. Only one engine at a time may load it this way.
    pub(crate) fn load_in_place(self, config: Config) -> Result<Module> {
        system::load_in_place(config, self)
    }

    /// Loads a copy of the code for `reservation` into a new engine.
    pub(crate) fn load_copy(self, reservation: Reservation) -> Result<Module> {
        let code = match reservation {
            Reservation::Full => Cow::Borrowed(self.code),
            Reservation::Small if self.small.is_empty() => bail!("address space is capped, and this is a quick build"),
            Reservation::Small => Cow::Owned(zstd::decode_all(self.small)?),
        };
        // SAFETY: `new` vouches for the bytes.
        unsafe { Module::deserialize(&Engine::new(&sandkeep_engine::config(reservation))?, code) }
    }
}

pub(crate) use system::{affordable_reservation, prefer_huge_pages};

#[cfg(target_os = "linux")]
mod system {
    use rustix::mm::{Advice, MapFlags, MprotectFlags, ProtFlags, madvise, mmap_anonymous, mprotect, munmap};

    use super::{Config, Engine, Module, Precompiled, Reservation, Result};

    /// Room for about a hundred full reservations.
    const AMPLE_BYTES: usize = 400 << 30;

    struct InPlace;

    impl wasmtime::CustomCodeMemory for InPlace {
        fn required_alignment(&self) -> usize {
            1
        }

        fn publish_executable(&self, text: *const u8, length: usize) -> Result<()> {
            // SAFETY: the range is the text section of the embedded code. It stays readable and never writable.
            Ok(unsafe { mprotect(text.cast_mut().cast(), length, MprotectFlags::READ | MprotectFlags::EXEC) }?)
        }

        fn unpublish_executable(&self, _: *const u8, _: usize) -> Result<()> {
            Ok(())
        }
    }

    /// Runs the code where the loader mapped it, so that only the pages in use are ever read from disk.
    pub fn load_in_place(mut config: Config, precompiled: Precompiled) -> Result<Module> {
        let engine = Engine::new(config.with_custom_code_memory(Some(std::sync::Arc::new(InPlace))))?;
        // SAFETY: `Precompiled::new` vouches for the bytes, which are static and never change.
        unsafe { Module::deserialize_raw(&engine, precompiled.code.into()) }
    }

    /// Finds out whether the process's address space is capped.
    pub fn affordable_reservation() -> Reservation {
        // SAFETY: the mapping is new, never accessed, and removed at once.
        let probe = unsafe {
            mmap_anonymous(
                std::ptr::null_mut(),
                AMPLE_BYTES,
                ProtFlags::empty(),
                MapFlags::PRIVATE | MapFlags::NORESERVE,
            )
            .and_then(|mapping| munmap(mapping, AMPLE_BYTES))
        };
        if probe.is_ok() { Reservation::Full } else { Reservation::Small }
    }

    /// Asks for huge pages in a range of addresses, which spares a large heap most of its page faults.
    pub fn prefer_huge_pages(start: *mut u8, length: usize) {
        // SAFETY: this advice changes no content and no protection, whatever the range.
        _ = unsafe { madvise(start.cast(), length, Advice::LinuxHugepage) };
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{Config, Module, Precompiled, Reservation, Result};

    pub fn load_in_place(_: Config, _: Precompiled) -> Result<Module> {
        wasmtime::bail!("a signed library's data cannot be made executable")
    }

    pub fn affordable_reservation() -> Reservation {
        Reservation::Full
    }

    pub fn prefer_huge_pages(_: *mut u8, _: usize) {}
}
