//! Keeps wasmtime's signal handlers in front of the application's.
//!
//! A guest traps through SIGSEGV, SIGILL, SIGFPE or SIGBUS. wasmtime installs its handlers once, and libuv replaces them
//! whenever the first listener for such a signal is added or the last is removed. So they are put back, and a signal that
//! is no guest's trap is passed on to whatever they displaced.

use std::time::Duration;

use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};
pub(crate) use system::restore;

/// Each guest that is computing holds this for reading.
static GUESTS: RwLock<()> = RwLock::new(());

/// How long [`hold_guests`] waits. A guest gives way at its next tick, unless it is in one long file operation.
const MAX_WAIT: Duration = Duration::from_millis(200);

/// Must be held while a guest computes.
pub(crate) fn enter() -> RwLockReadGuard<'static, ()> {
    GUESTS.read()
}

/// Runs `start`, which makes a wasmtime engine, and notes the handlers that the first one installs.
pub(crate) fn around_start<T>(start: impl FnOnce() -> T) -> T {
    let _entered = enter();
    system::before_start();
    let started = start();
    system::after_start();
    started
}

/// While this lives no guest computes. Dropping it puts wasmtime's handlers back, and lets the guests go on.
pub struct HeldGuests {
    _guard: Option<RwLockWriteGuard<'static, ()>>,
}

/// Stops all guests, so that none can trap while a signal's handler is being replaced.
pub fn hold_guests() -> HeldGuests {
    HeldGuests { _guard: GUESTS.try_write_for(MAX_WAIT) }
}

impl Drop for HeldGuests {
    fn drop(&mut self) {
        restore();
    }
}

#[cfg(unix)]
#[allow(unsafe_code, reason = "signal handlers are installed and called through the C library")]
mod system {
    use std::sync::OnceLock;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use libc::{SA_SIGINFO, SIG_DFL, SIG_IGN, c_int, c_void, sigaction, siginfo_t};

    const SIGNALS: [c_int; 4] = [libc::SIGSEGV, libc::SIGILL, libc::SIGFPE, libc::SIGBUS];

    /// The actions from before wasmtime's.
    static ORIGINAL: OnceLock<[sigaction; 4]> = OnceLock::new();

    /// wasmtime's actions, for the signals that it uses on this platform.
    static WASMTIME: OnceLock<[Option<sigaction>; 4]> = OnceLock::new();

    /// The plain handler that was displaced last, which stands in for the original one.
    static DISPLACED: [AtomicUsize; 4] = [const { AtomicUsize::new(NONE) }; 4];
    const NONE: usize = usize::MAX;

    type Handler = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

    /// Gives a signal's action, and replaces it if there is a `new` one.
    fn exchange(signal: c_int, new: Option<&sigaction>) -> sigaction {
        // SAFETY: an action of zeros is valid, and each new one in this module is one that the system gave, or has
        // `pass_on` or the default as its handler.
        unsafe {
            let mut old = std::mem::zeroed();
            sigaction(signal, new.map_or(std::ptr::null(), std::ptr::from_ref), &mut old);
            old
        }
    }

    fn with_handler(mut action: sigaction, handler: usize, flags: c_int) -> sigaction {
        (action.sa_sigaction, action.sa_flags) = (handler, flags);
        action
    }

    fn pass_on_address() -> usize {
        (pass_on as Handler) as usize
    }

    /// What wasmtime calls for a signal that is no guest's trap.
    unsafe extern "C" fn pass_on(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
        let Some((index, originals)) = SIGNALS.iter().position(|each| *each == signal).zip(ORIGINAL.get()) else {
            return;
        };
        let original = originals[index];
        let (handler, wants_info) = match DISPLACED[index].load(SeqCst) {
            NONE => (original.sa_sigaction, original.sa_flags & SA_SIGINFO != 0),
            handler => (handler, false),
        };
        match handler {
            SIG_DFL | SIG_IGN => {
                exchange(signal, Some(&with_handler(original, handler, 0)));
                // SAFETY: this may be called in a signal handler.
                unsafe { libc::raise(signal) };
            }
            // SAFETY: the handler was installed for this signal, with the flag that says what it takes.
            _ if wants_info => unsafe { std::mem::transmute::<usize, Handler>(handler)(signal, info, context) },
            // SAFETY: as above.
            _ => unsafe { std::mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal) },
        }
    }

    /// wasmtime passes signals on to the handler that it first found, so that one must be ours.
    pub fn before_start() {
        ORIGINAL.get_or_init(|| {
            SIGNALS.map(|signal| {
                let original = exchange(signal, None);
                exchange(signal, Some(&with_handler(original, pass_on_address(), SA_SIGINFO)))
            })
        });
    }

    pub fn after_start() {
        let Some(originals) = ORIGINAL.get() else { return };
        WASMTIME.get_or_init(|| {
            std::array::from_fn(|index| {
                let action = exchange(SIGNALS[index], None);
                if action.sa_sigaction == pass_on_address() {
                    exchange(SIGNALS[index], Some(&originals[index]));
                    return None;
                }
                Some(action).filter(|action| action.sa_flags & SA_SIGINFO != 0)
            })
        });
    }

    /// Puts wasmtime's handlers back. A newer handler that takes `siginfo` stays, as a crash reporter's or another
    /// engine's does: it passes on what is not its own, and would be called in a circle.
    pub fn restore() {
        let Some((actions, originals)) = WASMTIME.get().zip(ORIGINAL.get()) else { return };
        for (index, action) in actions.iter().enumerate().filter_map(|(index, action)| Some((index, action.as_ref()?)))
        {
            let is_plain = |found: &sigaction| found.sa_flags & SA_SIGINFO == 0;
            let found = exchange(SIGNALS[index], None);
            if is_plain(&found) || found.sa_sigaction == originals[index].sa_sigaction {
                DISPLACED[index].store(if is_plain(&found) { found.sa_sigaction } else { NONE }, SeqCst);
                // Another thread may have been quicker.
                let displaced = exchange(SIGNALS[index], Some(action));
                if is_plain(&displaced) {
                    DISPLACED[index].store(displaced.sa_sigaction, SeqCst);
                }
            }
        }
    }
}

/// Elsewhere traps are exceptions, whose handlers form a chain.
#[cfg(not(unix))]
mod system {
    pub fn before_start() {}

    pub fn after_start() {}

    pub fn restore() {}
}
