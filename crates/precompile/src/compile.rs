//! Compiles the guest for the addon.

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

/// Compiles a module for the target's baseline CPU.
pub fn compile(wasm: &[u8], triple: &str, reservation: Reservation) -> Result<Vec<u8>> {
    let mut config = sandkeep_engine::config(reservation);
    config.target(triple)?.native_unwind_info(triple.contains("windows"));
    if triple.starts_with("x86_64") {
        use_x86_64_v2(&mut config);
    }
    Engine::new(&config)?.precompile_module(wasm)
}
