//! Links the guest's imports to the machine.

use sandkeep_engine::WASI;
use sandkeep_machine::World;
use wasmtime::{InstancePre, Linker, Module, Result, format_err};
use wasmtime_wasi::p1::wasi_snapshot_preview1 as wasi;
use wiggle::GuestMemory;

use crate::Guest;
use crate::instance::StoreData;

const MODULE: &str = "sandkeep";

type Caller<'a> = wasmtime::Caller<'a, StoreData>;

fn parts<'a>(caller: &'a mut Caller) -> Result<(&'a mut [u8], &'a mut World<Guest>)> {
    let too_early = || format_err!("it called the host while starting");
    let (memory, data) = caller.data().memory.ok_or_else(too_early)?.data_and_store_mut(caller);
    Ok((memory, data.world.as_deref_mut().ok_or_else(too_early)?))
}

fn world<'a>(caller: &'a mut Caller) -> Result<&'a mut World<Guest>> {
    caller.data_mut().world.as_deref_mut().ok_or_else(|| format_err!("it called the host while starting"))
}

/// Links a module. Any import that is not defined here traps when it is called.
pub(crate) fn link(module: &Module) -> Result<InstancePre<StoreData>> {
    let mut linker = Linker::new(module.engine());
    linker.func_wrap(MODULE, "should_stop", |mut caller: Caller| Ok(world(&mut caller)?.should_stop()?))?;
    linker.func_wrap(MODULE, "requests_made", |mut caller: Caller, requests: u32, tool_calls: u32| {
        world(&mut caller).map(|world| world.requests_made(requests, tool_calls))
    })?;
    linker.func_wrap(MODULE, "receive_into", |mut caller: Caller, buffer: u32| {
        let (memory, world) = parts(&mut caller)?;
        Ok(world.receive_into(memory, buffer)?)
    })?;
    linker.func_wrap_async(MODULE, "file_request", |mut caller: Caller, (address, length)| {
        Box::new(async move {
            let (memory, world) = parts(&mut caller)?;
            Ok(world.file_request(memory, address, length).await?)
        })
    })?;
    linker.func_wrap(MODULE, "file_read", |mut caller: Caller, handle, offset, address, length| {
        let (memory, world) = parts(&mut caller)?;
        Ok(world.file_read(memory, handle, offset, address, length)?)
    })?;
    linker.func_wrap_async(MODULE, "file_write", |mut caller: Caller, (handle, offset, address, length)| {
        Box::new(async move {
            let (memory, world) = parts(&mut caller)?;
            Ok(world.file_write(memory, handle, offset, address, length).await?)
        })
    })?;
    linker.func_wrap(WASI, "clock_time_get", |mut caller: Caller, clock: i32, precision: i64, time: i32| {
        let (memory, world) = parts(&mut caller)?;
        wasi::clock_time_get(&mut world.wasi().0, &mut GuestMemory::Unshared(memory), clock, precision, time)
    })?;
    linker.func_wrap(WASI, "random_get", |mut caller: Caller, buffer: i32, length: i32| {
        let (memory, world) = parts(&mut caller)?;
        wasi::random_get(&mut world.wasi().0, &mut GuestMemory::Unshared(memory), buffer, length)
    })?;
    linker.func_wrap(WASI, "fd_write", |mut caller: Caller, _descriptor: u32, buffers, _count: u32, written| {
        let (memory, world) = parts(&mut caller)?;
        Ok(world.fd_write(memory, buffers, written)?)
    })?;
    sandkeep_engine::define_empty_wasi(&mut linker)?;
    linker.define_unknown_imports_as_traps(module)?;
    linker.instantiate_pre(module)
}
