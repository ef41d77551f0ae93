//! What the precompiler and the host must agree on. Precompiled code loads only under the settings that made it.

#![forbid(unsafe_code)]

use serde::{Deserialize, Serialize};
use wasmtime::{Caller, Config, Linker, Result, format_err};

/// The module name of the WASI imports.
pub const WASI: &str = "wasi_snapshot_preview1";

/// The native stack that guest code may use. Four times the guest's own stack, so that the interpreters, which watch
/// that one, see a recursion and report it before this one runs out and traps.
const WASM_STACK_BYTES: usize = 16 << 20;

/// The native stack beyond that, for the host's imports.
const HOST_STACK_BYTES: usize = 1 << 20;

/// What the host needs to know about a precompiled guest.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Layout {
    /// A digest of the pre-initialised module. Memory pages fit only the build that they came from.
    pub build: [u8; 16],
    /// Below this address lie the stack, which is dead between steps, and the constants.
    pub mutable_start: u32,
}

/// How much address space each instance takes. The guest is compiled once for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reservation {
    /// Over 4 GiB, so that the hardware checks every access.
    Full,
    /// Little more than its memory, where address space is capped. The code checks every access, which is slower.
    Small,
}

/// The settings for compiling and for running.
pub fn config(reservation: Reservation) -> Config {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .max_wasm_stack(WASM_STACK_BYTES)
        .async_stack_size(WASM_STACK_BYTES + HOST_STACK_BYTES)
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .debug_symbols(option_env!("SANDKEEP_PROFILE_BUILD").is_some())
        // Mach ports do not survive the `fork` with which Node starts child processes.
        .macos_use_mach_ports(false);
    if reservation == Reservation::Small {
        config.memory_reservation(0).memory_reservation_for_growth(64 << 20).memory_guard_size(64 << 10);
    }
    // Registering unwind tables takes milliseconds at start-up, and only Windows needs them.
    if !cfg!(windows) {
        config.native_unwind_info(false);
    }
    config
}

/// Defines the WASI functions that libc calls by itself, so that they find no environment and no folder.
pub fn define_empty_wasi<T: 'static>(linker: &mut Linker<T>) -> Result<()> {
    const EBADF: u32 = 8;
    linker.func_wrap(WASI, "fd_prestat_get", |_: u32, _: u32| EBADF)?;
    linker.func_wrap(WASI, "environ_sizes_get", |mut caller: Caller<'_, T>, count: u32, bytes: u32| {
        let memory = caller.get_export("memory").and_then(|export| export.into_memory());
        let memory = memory.ok_or_else(|| format_err!("the guest exports no memory"))?;
        memory.write(&mut caller, count as usize, &[0; 4])?;
        memory.write(&mut caller, bytes as usize, &[0; 4])?;
        Ok(0_u32)
    })?;
    Ok(())
}
