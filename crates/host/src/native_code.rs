//! Loads the precompiled guest, and advises the system on memory. With `signals`, this is all of the host's `unsafe` code.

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
    /// They must be what the precompiler wrote, since they are run as native code. On Linux,
    /// `code` must begin on a page boundary.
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
            Reservation::Small => {
                // It is compressed with references into the other compilation.
                let mut small = Vec::new();
                std::io::copy(&mut zstd::Decoder::with_ref_prefix(self.small, self.code)?, &mut small)?;
                Cow::Owned(small)
            }
        };
        // SAFETY: `new` vouches for the bytes.
        unsafe { Module::deserialize(&Engine::new(&sandkeep_engine::config(reservation))?, code) }
    }
}

/// Prepares the memory that each instance starts from. On Linux wasmtime writes that to an anonymous file, for all to
/// share. Where that fails, as under `ulimit -f`, and on other systems, each instance gets a copy. Says whether it is shared.
pub(crate) fn prepare_image(module: &Module) -> Result<bool> {
    let prepare = || module.initialize_copy_on_write_image();
    match prepare() {
        Ok(()) => Ok(cfg!(target_os = "linux")),
        Err(_) => system::without_anonymous_files(prepare).map(|()| false),
    }
}

pub(crate) use system::{affordable_reservation, give_up, prefer_huge_pages};

/// Makes the allocator give the system its free memory. Of those that we run on, only glibc's keeps much.
pub(crate) fn return_free_memory() {
    // SAFETY: this changes no memory that is in use.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0)
    };
}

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

    /// Does `work` on a thread of its own, for which the kernel seems to lack `memfd_create`. That is the only way to make
    /// wasmtime copy an image that was compiled to be shared.
    pub fn without_anonymous_files(work: impl FnOnce() -> Result<()> + Send) -> Result<()> {
        let instruction = |code: u32, k: u32, jf: u8| libc::sock_filter { code: code as u16, jt: 0, jf, k };
        let mut filter = [
            instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
            instruction(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, libc::SYS_memfd_create as u32, 1),
            instruction(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
            instruction(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ALLOW, 0),
        ];
        let filtered = move || {
            let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
            // SAFETY: both calls restrict only this thread, and the kernel copies the program. If one fails, so does `work`.
            unsafe {
                libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize);
                libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &raw const program);
            }
            work()
        };
        let finished = std::thread::scope(|scope| scope.spawn(filtered).join());
        finished.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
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

    /// Frees the pages of a part of a guest's memory, whose content is then arbitrary.
    pub fn give_up(memory: &mut [u8]) {
        // The system would round the end up, into what follows.
        if memory.as_ptr_range().end.addr().is_multiple_of(rustix::param::page_size()) {
            // SAFETY: the range is ours alone, and stays mapped. The call fails if it does not begin on a page.
            _ = unsafe { madvise(memory.as_mut_ptr().cast(), memory.len(), Advice::LinuxDontNeed) };
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{Config, Module, Precompiled, Reservation, Result};

    pub fn load_in_place(_: Config, _: Precompiled) -> Result<Module> {
        wasmtime::bail!("a signed library's data cannot be made executable")
    }

    pub fn without_anonymous_files(work: impl FnOnce() -> Result<()>) -> Result<()> {
        work()
    }

    pub fn affordable_reservation() -> Reservation {
        Reservation::Full
    }

    pub fn prefer_huge_pages(_: *mut u8, _: usize) {}

    pub fn give_up(_: &mut [u8]) {}
}
