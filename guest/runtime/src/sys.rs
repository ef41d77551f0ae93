//! The host's imports, as safe functions.

#[cfg(not(target_arch = "wasm32"))]
pub use crate::native::imports::*;
#[cfg(target_arch = "wasm32")]
pub use wasm::*;

#[cfg(target_arch = "wasm32")]
#[allow(unsafe_code, reason = "imports are foreign functions")]
mod wasm {
    use sandkeep_protocol::fs::{FsRequest, FsResponse, Handle};
    use sandkeep_protocol::{Errno, MAX_RANDOM_BYTES};

    #[link(wasm_import_module = "sandkeep")]
    unsafe extern "C" {
        safe fn should_stop() -> u32;
        pub safe fn requests_made(requests: u32, tool_calls: u32);
        fn file_request(request: *const u8, length: usize) -> usize;
        fn receive_into(buffer: *mut u8);
        fn file_read(handle: Handle, offset: u64, buffer: *mut u8, length: usize) -> i32;
        fn file_write(handle: Handle, offset: u64, data: *const u8, length: usize) -> i32;
    }

    #[link(wasm_import_module = "wasi_snapshot_preview1")]
    unsafe extern "C" {
        fn clock_time_get(clock: u32, precision: u64, nanoseconds: *mut u64) -> i32;
        fn random_get(buffer: *mut u8, length: usize) -> i32;
    }

    /// A count, or an error as its index in [`Errno::ALL`] with all bits flipped.
    fn count(status: i32) -> Result<usize, Errno> {
        usize::try_from(status).map_err(|_| Errno::ALL[!status as usize])
    }

    fn clock_ms(clock: u32) -> u64 {
        let mut nanoseconds = 0;
        // SAFETY: the host writes one u64.
        unsafe { clock_time_get(clock, 0, &mut nanoseconds) };
        nanoseconds / 1_000_000
    }

    pub fn poll() -> bool {
        should_stop() != 0
    }

    /// Asks for all the memory that there can be. That is more than any limit, so the host ends the run.
    #[cold]
    pub fn out_of_memory() -> ! {
        const MOST_PAGES: usize = 65_535;
        let pages = std::arch::wasm32::memory_size::<0>();
        std::arch::wasm32::memory_grow::<0>(MOST_PAGES.saturating_sub(pages));
        std::process::abort()
    }

    pub fn request(request: FsRequest) -> Result<FsResponse, Errno> {
        let encoded = postcard::to_stdvec(&request).expect("requests encode");
        // SAFETY: the host reads `encoded`, and nothing beyond it.
        let length = unsafe { file_request(encoded.as_ptr(), encoded.len()) };
        postcard::from_bytes(&receive(length)).expect("the host's responses decode")
    }

    /// Takes the message whose length the host has just announced.
    pub fn receive(length: usize) -> Vec<u8> {
        let mut message = Vec::with_capacity(length);
        // SAFETY: the host writes exactly the bytes that it announced.
        unsafe {
            receive_into(message.as_mut_ptr());
            message.set_len(length);
        }
        message
    }

    pub fn read(handle: Handle, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        // SAFETY: the host writes within `buffer`.
        count(unsafe { file_read(handle, offset, buffer.as_mut_ptr(), buffer.len()) })
    }

    pub fn read_new(handle: Handle, offset: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let mut bytes = Vec::with_capacity(length);
        // SAFETY: the host writes as many bytes as it counts, and no more than `length`.
        unsafe {
            let filled = count(file_read(handle, offset, bytes.as_mut_ptr(), length))?;
            bytes.set_len(filled);
        }
        Ok(bytes)
    }

    pub fn write(handle: Handle, offset: u64, data: &[u8]) -> Result<(), Errno> {
        // SAFETY: the host reads within `data`.
        count(unsafe { file_write(handle, offset, data.as_ptr(), data.len()) }).map(drop)
    }

    /// The time, in milliseconds since 1970.
    pub fn now_ms() -> i64 {
        clock_ms(0) as i64
    }

    /// Milliseconds on a clock that never goes back, and stands still while a run is paused.
    pub fn monotonic_ms() -> u64 {
        clock_ms(1)
    }

    /// Fills `buffer` with unpredictable bytes.
    pub fn fill_random(buffer: &mut [u8]) {
        for chunk in buffer.chunks_mut(MAX_RANDOM_BYTES) {
            // SAFETY: the host writes within `chunk`.
            unsafe { random_get(chunk.as_mut_ptr(), chunk.len()) };
        }
    }
}
