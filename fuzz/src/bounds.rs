//! Bounds on what one input may cost. libFuzzer's own go by the wall clock and by the whole process's memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The computing time after which an input counts as a hang. Instrumented code is about ten times slower.
const HANG_SECONDS: libc::time_t = 10;

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);
static CEILING_BYTES: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Capped;

#[global_allocator]
static ALLOCATOR: Capped = Capped;

/// Counts a change of size, and makes it with `allocate` unless it passes the ceiling.
fn resize(old: usize, new: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let passes = new > old && LIVE_BYTES.load(Relaxed).saturating_add(new - old) > CEILING_BYTES.load(Relaxed);
    // A panic's backtrace takes much memory.
    if passes && !std::thread::panicking() {
        return std::ptr::null_mut();
    }
    LIVE_BYTES.fetch_add(new.wrapping_sub(old), Relaxed);
    allocate()
}

// SAFETY: every call is passed to the system's allocator as it came, or fails with a null pointer.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        resize(0, layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        resize(layout.size(), size, || unsafe { System.realloc(pointer, layout, size) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Unwinds without a panic, which libFuzzer would take for a crash.
#[cfg_attr(clippy, expect(dead_code, reason = "only nightly Rust can install it"))]
fn run_out(_: Layout) {
    CEILING_BYTES.store(usize::MAX, Relaxed);
    resume_unwind(Box::new(()));
}

extern "C" fn hang(_: libc::c_int) {
    let message = b"finding: a hang\n";
    // SAFETY: both functions may be called in a signal handler, and the message outlives the call.
    unsafe {
        libc::write(2, message.as_ptr().cast(), message.len());
        libc::abort();
    }
}

fn set_watchdog(seconds: libc::time_t) {
    let time = |tv_sec| libc::timeval { tv_sec, tv_usec: 0 };
    let timer = libc::itimerval { it_interval: time(0), it_value: time(seconds) };
    // SAFETY: the handler has the signature that `signal` expects, and the timer is valid for the call.
    unsafe {
        libc::signal(libc::SIGPROF, hang as *const () as libc::sighandler_t);
        libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut());
    }
}

/// Runs `action`, and crashes if it hangs. Gives `None` if it needed more than `bytes` of memory at once.
pub fn try_within<T>(bytes: usize, action: impl FnOnce() -> T) -> Option<T> {
    #[cfg(not(clippy))]
    std::alloc::set_alloc_error_hook(run_out);
    set_watchdog(HANG_SECONDS);
    CEILING_BYTES.store(LIVE_BYTES.load(Relaxed).saturating_add(bytes), Relaxed);
    let result = catch_unwind(AssertUnwindSafe(action));
    CEILING_BYTES.store(usize::MAX, Relaxed);
    set_watchdog(0);
    result.ok()
}

/// Runs `action`, and crashes if it hangs or needs more than `bytes` of memory at once.
pub fn within<T>(bytes: usize, action: impl FnOnce() -> T) -> T {
    try_within(bytes, action).unwrap_or_else(|| panic!("it needed more than {bytes} bytes of memory"))
}

/// The memory that decoding `input` may take. serde reserves up to 1 MiB for each list that is open.
pub fn in_proportion(input: &[u8]) -> usize {
    (8 << 20) + 256 * input.len()
}
