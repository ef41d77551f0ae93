//! Does the guest's start-up work, and keeps the memory that this leaves.

use sandkeep_engine::{Layout, Reservation, WASI};
use sha2::{Digest, Sha256};
use wasmparser::{DataKind, Operator, Parser, Payload};
use wasmtime::{
    Caller, Engine, Instance, Linker, Module, OptLevel, RegallocAlgorithm, Result, Store, bail, format_err,
};
use wasmtime_wizer::{InstanceState, SnapshotVal, ValType, Wizer};

const INITIALIZE: &str = "initialize";

struct Initialized(Store<()>, Instance);

impl InstanceState for Initialized {
    async fn global_get(&mut self, name: &str, _: ValType) -> SnapshotVal {
        let global = self.1.get_global(&mut self.0, name).expect("wizer exports every global");
        SnapshotVal::I32(global.get(&mut self.0).unwrap_i32())
    }

    async fn memory_contents(&mut self, name: &str, contents: impl FnOnce(&[u8]) + Send) {
        let memory = self.1.get_memory(&mut self.0, name).expect("wizer exports every memory");
        contents(memory.data(&self.0));
    }
}

fn fill(mut caller: Caller<'_, ()>, address: u32, bytes: &[u8]) -> Result<u32> {
    let memory = caller.get_export("memory").and_then(|export| export.into_memory());
    memory.ok_or_else(|| format_err!("the guest exports no memory"))?.write(&mut caller, address as usize, bytes)?;
    Ok(0)
}

/// Gives a module that starts where `initialize` ended. Meanwhile the clock reads zero and randomness is fixed, so
/// that the build is reproducible, and every other import traps.
fn pre_initialize(wasm: &[u8]) -> Result<Vec<u8>> {
    let mut wizer = Wizer::new();
    wizer.init_func(INITIALIZE);
    let (context, instrumented) = wizer.instrument(wasm)?;

    // This code runs once, so it is compiled as quickly as can be.
    let mut config = sandkeep_engine::config(Reservation::Full);
    config.epoch_interruption(false).max_wasm_stack(4 << 20).wasm_backtrace_max_frames(30.try_into().ok());
    config.cranelift_opt_level(OptLevel::None).cranelift_regalloc_algorithm(RegallocAlgorithm::SinglePass);
    let engine = Engine::new(&config)?;
    let module = Module::new(&engine, instrumented)?;

    let mut linker = Linker::new(&engine);
    sandkeep_engine::define_empty_wasi(&mut linker)?;
    linker.func_wrap("sandkeep", "should_stop", || 0_u32)?;
    linker.func_wrap(WASI, "clock_time_get", |caller: Caller<'_, ()>, _: u32, _: u64, time: u32| {
        fill(caller, time, &[0; 8])
    })?;
    linker.func_wrap(WASI, "random_get", |caller: Caller<'_, ()>, buffer: u32, length: u32| {
        fill(caller, buffer, &crate::fixed_randomness(length as usize))
    })?;
    linker.define_unknown_imports_as_traps(&module)?;

    let mut store = Store::new(&engine, ());
    let instance = linker.instantiate(&mut store, &module)?;
    instance.get_typed_func::<(), ()>(&mut store, INITIALIZE)?.call(&mut store, ())?;
    futures_lite::future::block_on(wizer.snapshot(&context, &mut Initialized(store, instance)))
}

/// The end of `.rodata`, which the linker places after the stack and before all other data.
fn end_of_constants(wasm: &[u8]) -> Result<u32> {
    for payload in Parser::new(0).parse_all(wasm) {
        if let Payload::DataSection(section) = payload?
            && section.count() > 1
            && let Some(segment) = section.into_iter().next().transpose()?
            && let DataKind::Active { offset_expr, .. } = segment.kind
            && let Operator::I32Const { value } = offset_expr.get_operators_reader().read()?
        {
            return Ok(value.cast_unsigned() + u32::try_from(segment.data.len())?);
        }
    }
    bail!("the guest does not have the usual data segments")
}

/// Gives the pre-initialised module, from which every host's guest is made, and its layout.
pub fn initialize(wasm: &[u8]) -> Result<(Vec<u8>, Layout)> {
    let initialized = pre_initialize(wasm)?;
    let build = Sha256::digest(&initialized)[..16].try_into()?;
    Ok((initialized, Layout { build, mutable_start: end_of_constants(wasm)? }))
}
