//! Compiles the guest for the addon.

use std::io::Write;

use sandkeep_engine::Reservation;
use wasmtime::{Config, Engine, Result};

/// Without these extensions, `Math.floor` and many vector instructions are calls into the host.
#[allow(unsafe_code, reason = "wasmtime has no safe setter for a CPU's features")]
fn use_x86_64_v2(config: &mut Config) {
    for feature in ["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt"] {
        // SAFETY: wasmtime refuses to load the code on a CPU that lacks one of them.
        unsafe { config.cranelift_flag_enable(feature) };
    }
}

/// Compresses one compilation, with references into the other. The two have all their data and much code in common.
pub fn compress_beside(small: &[u8], full: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = zstd::Encoder::with_ref_prefix(Vec::new(), 18, full)?;
    encoder.set_pledged_src_size(Some(small.len() as u64))?;
    // The window must span both, and this is the largest that a decoder takes by default.
    encoder.window_log(27)?;
    encoder.long_distance_matching(true)?;
    encoder.write_all(small)?;
    Ok(encoder.finish()?)
}

/// Compiles a module for the target's baseline CPU.
pub fn compile(wasm: &[u8], triple: &str, reservation: Reservation) -> Result<Vec<u8>> {
    let mut config = sandkeep_engine::config(reservation);
    config.target(triple)?.native_unwind_info(triple.contains("windows"));
    if triple.starts_with("x86_64") {
        use_x86_64_v2(&mut config);
    }
    Engine::new(&config)?.precompile_module(wasm)
}
