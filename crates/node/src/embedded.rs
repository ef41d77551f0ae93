//! The precompiled guest, inside the addon.

use sandkeep_host::{Guest, Precompiled};

/// Linux runs the code in place, so there it is aligned to the largest page size. Windows cannot align a section so far.
#[repr(C)]
#[cfg_attr(target_os = "linux", repr(align(65536)))]
struct PageAligned<T: ?Sized>(T);

static CODE: &PageAligned<[u8]> = &PageAligned(*include_bytes!(concat!(env!("SANDKEEP_PRECOMPILED"), "/guest.cwasm")));
static SMALL: &[u8] = include_bytes!(concat!(env!("SANDKEEP_PRECOMPILED"), "/guest.small"));
static LAYOUT: &[u8] = include_bytes!(concat!(env!("SANDKEEP_PRECOMPILED"), "/guest.layout"));

#[allow(unsafe_code, reason = "precompiled code is native code")]
// SAFETY: the bytes are the precompiler's output from this build, and are aligned above.
pub static GUEST: Guest = Guest::new(unsafe { Precompiled::new(&CODE.0, SMALL, LAYOUT) });
