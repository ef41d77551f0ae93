//! Finds out whether the engine's stack has room, before anything is done that an overflow would leave half done.

use crate::sys;

/// A number that must be kept until its scope ends.
struct Kept(f64);

impl Drop for Kept {
    #[inline(always)]
    fn drop(&mut self) {
        sys::wait(self.0);
    }
}

/// Keeps one number, and twice as many for each `x`.
macro_rules! keep {
    () => {
        let _kept = Kept(sys::work_ms());
    };
    (x $($rest:tt)*) => {
        keep!($($rest)*);
        keep!($($rest)*);
    };
}

/// Takes this many frames of 4 KiB from the engine's stack, and none from this module's own. So it can overflow without harm.
///
/// An engine sizes a frame for all of its function. The branch that is never taken makes it large at no cost in time.
#[inline(never)]
pub fn probe(frames: u32) -> u32 {
    if frames == u32::MAX {
        keep!(x x x x x x x x x);
    }
    if frames == 0 { 0 } else { probe(frames - 1).rotate_left(frames) }
}
