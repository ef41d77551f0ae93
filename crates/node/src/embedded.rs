//! The precompiled guest, inside the addon.

use sandkeep_host::{Guest, Precompiled};

/// Aligned to the largest page size of any supported platform.
#[repr(C, align(65536))]
struct PageAligned<T: ?Sized>(T);

static CODE: &PageAligned<[u8]> = &PageAligned(*include_bytes!(concat!(env!("SANDKEEP_PRECOMPILED"), "/guest.cwasm")));
static SMALL: &[u8] = include_bytes!(concat!(env!("SANDKEEP_PRECOMPILED"), "/guest.small"));
static LAYOUT: &[u8] = include_bytes!(concat!(env!("SANDKEEP_PRECOMPILED"), "/guest.layout"));

#[allow(unsafe_code, reason = "precompiled code is native code")]
// SAFETY: the bytes are the precompiler's output from this build, and are aligned above.
pub static GUEST: Guest = Guest::new(unsafe { Precompiled::new(&CODE.0, SMALL, LAYOUT) });
