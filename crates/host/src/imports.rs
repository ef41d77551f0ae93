//! Every function that the guest can call. Each takes addresses and lengths that may be wild; one that lies outside
//! the guest's memory traps.

use sandkeep_engine::WASI;
use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{FsRequest, FsResponse, Handle, STDERR, STDIN, STDOUT};
use sandkeep_vfs::{Actor, ENTRY_BYTES};
use wasmtime::{Caller, InstancePre, Linker, Module, Result, ensure, format_err};
use wasmtime_wasi::p1::wasi_snapshot_preview1 as wasi;
use wiggle::GuestMemory;

use crate::Printed;
use crate::attachments::Attacher;
use crate::calls::Calls;
use crate::limits::Halt;
use crate::room::Need;
use crate::world::World;

const MODULE: &str = "sandkeep";

/// How much is kept of what a failing engine prints.
const MAX_LAST_WORDS_BYTES: usize = 500;

type Guest<'a> = Caller<'a, World>;

/// Links a module. Any import that is not defined here traps when it is called.
pub(crate) fn link(module: &Module) -> Result<InstancePre<World>> {
    let mut linker = Linker::new(module.engine());
    linker.func_wrap(MODULE, "should_stop", |mut guest: Guest| Ok(u32::from(enter(guest.data_mut())?.is_err())))?;
    linker.func_wrap(MODULE, "requests_made", requests_made)?;
    linker.func_wrap(MODULE, "receive_into", receive_into)?;
    linker.func_wrap_async(MODULE, "file_request", |guest, (address, length)| {
        Box::new(file_request(guest, address, length))
    })?;
    linker.func_wrap(MODULE, "file_read", file_read)?;
    linker.func_wrap_async(MODULE, "file_write", |guest, (handle, offset, address, length)| {
        Box::new(file_write(guest, handle, offset, address, length))
    })?;
    linker.func_wrap(WASI, "clock_time_get", |mut guest: Guest, clock: i32, precision: i64, time: i32| {
        let (memory, world) = parts(&mut guest)?;
        wasi::clock_time_get(world.door.wasi(), &mut GuestMemory::Unshared(memory), clock, precision, time)
    })?;
    linker.func_wrap(WASI, "random_get", |mut guest: Guest, buffer: i32, length: i32| {
        let (memory, world) = parts(&mut guest)?;
        wasi::random_get(world.door.wasi(), &mut GuestMemory::Unshared(memory), buffer, length)
    })?;
    linker.func_wrap(WASI, "fd_write", last_words)?;
    sandkeep_engine::define_empty_wasi(&mut linker)?;
    linker.define_unknown_imports_as_traps(module)?;
    linker.instantiate_pre(module)
}

fn parts<'a>(guest: &'a mut Guest) -> Result<(&'a mut [u8], &'a mut World)> {
    let memory = guest.data().memory.ok_or_else(|| format_err!("it called the host while starting"))?;
    Ok(memory.data_and_store_mut(guest))
}

pub(crate) fn slice(memory: &mut [u8], address: u32, length: usize) -> Result<&mut [u8]> {
    let bytes = memory.get_mut(address as usize..).and_then(|rest| rest.get_mut(..length));
    bytes.ok_or_else(|| format_err!("it named bytes outside its memory"))
}

/// Counts an import, and refuses it if the run has been halted.
fn enter(world: &mut World) -> Result<Result<(), Errno>> {
    if world.door.playback.is_some() {
        world.follow_journal()?;
    }
    world.imports += 1;
    Ok(if world.is_halted() { Err(Errno::Canceled) } else { Ok(()) })
}

/// Waits until the process has room for what a live run writes, or halts the run. It comes before [`enter`], so that a
/// replay refuses the same import.
async fn make_room(world: &mut World, need: Need, bytes: u64) {
    if world.door.playback.is_none() {
        world.make_room(need, bytes).await;
    }
}

/// A count, or an error as its index in [`Errno::ALL`] with all bits flipped.
fn status(result: Result<usize, Errno>) -> i32 {
    result.map_or_else(|errno| !(errno as i32), |count| count as i32)
}

/// Halts a run that has queued too many requests, without waiting for its step to end. This is a courtesy: the requests
/// themselves are counted when they come.
fn requests_made(mut guest: Guest, requests: u32, tool_calls: u32) {
    let world = guest.data_mut();
    if world.run.as_ref().is_some_and(|run| !Calls::allows(requests.into(), tool_calls.into(), &run.limits)) {
        world.halt(Halt::Calls);
    }
}

fn receive_into(mut guest: Guest, buffer: u32) -> Result<()> {
    let (memory, world) = parts(&mut guest)?;
    let message = std::mem::take(&mut world.outgoing);
    slice(memory, buffer, message.len())?.copy_from_slice(&message);
    Ok(())
}

async fn file_request(mut guest: Guest<'_>, address: u32, length: u32) -> Result<u32> {
    let (memory, world) = parts(&mut guest)?;
    let request: FsRequest = postcard::from_bytes(slice(memory, address, length as usize)?)?;
    if may_grow(request) {
        make_room(world, Need::Files, u64::from(length) + ENTRY_BYTES).await;
    }
    let response: Result<FsResponse, Errno> = enter(world)?.and_then(|()| {
        // Outside a run the guest only exports or imports its variables, which touches no file.
        let (run, files, door) = (world.run.as_mut().ok_or(Errno::Canceled)?, &mut world.files, &mut world.door);
        match request {
            FsRequest::Attach(path) => Attacher { run, files, door }.attach_file(path).map(|()| FsResponse::Done),
            FsRequest::AttachImage(media_type, bytes) => {
                Attacher { run, files, door }.attach_image(media_type, bytes, true).map(FsResponse::Path)
            }
            _ => files.apply(Actor::Script, request, door),
        }
    });
    if response.is_ok() {
        report(world, request);
    }
    world.outgoing = postcard::to_stdvec(&response)?;
    Ok(u32::try_from(world.outgoing.len())?)
}

fn may_grow(request: FsRequest) -> bool {
    match request {
        FsRequest::Open(_, options) => options.create,
        FsRequest::Truncate(_, length) | FsRequest::Rewrite(_, length, _) => length > 0,
        FsRequest::Attach(_) | FsRequest::AttachImage(..) => true,
        FsRequest::WriteFile(..) | FsRequest::MakeDir(_) | FsRequest::Symlink(..) | FsRequest::Link(..) => true,
        _ => false,
    }
}

fn report(world: &mut World, request: FsRequest) {
    match request {
        FsRequest::Open(path, options) if options.write => world.report_change("write", path),
        FsRequest::WriteFile(path, _) => world.report_change("write", path),
        FsRequest::MakeDir(path) => world.report_change("mkdir", path),
        FsRequest::RemoveFile(path) | FsRequest::RemoveDir(path) => world.report_change("remove", path),
        FsRequest::Rename(from, to) => {
            world.report_change("remove", from);
            world.report_change("rename", to);
        }
        FsRequest::Symlink(_, path) | FsRequest::Link(_, path) => world.report_change("link", path),
        FsRequest::SetMode(path, _) | FsRequest::SetModified(path, _) => world.report_change("metadata", path),
        _ => {}
    }
}

fn file_read(mut guest: Guest, handle: Handle, offset: u64, address: u32, length: u32) -> Result<i32> {
    let (memory, world) = parts(&mut guest)?;
    ensure!(i32::try_from(length).is_ok(), "it read more than 2 GiB at once");
    let buffer = slice(memory, address, length as usize)?;
    Ok(status(enter(world)?.and_then(|()| {
        let run = world.run.as_mut().ok_or(Errno::Canceled)?;
        let count = if handle == STDIN {
            let mut rest = usize::try_from(offset).ok().and_then(|offset| run.stdin.get(offset..)).unwrap_or_default();
            std::io::Read::read(&mut rest, buffer).map_err(|_| Errno::Io)?
        } else {
            world.files.read(handle, offset, buffer, &mut world.door)?
        };
        run.bytes_processed = run.bytes_processed.saturating_add(count as u64);
        Ok(count)
    })))
}

async fn file_write(mut guest: Guest<'_>, handle: Handle, offset: u64, address: u32, length: u32) -> Result<i32> {
    let (memory, world) = parts(&mut guest)?;
    let data = slice(memory, address, length as usize)?;
    if handle > STDERR {
        make_room(world, Need::Files, length.into()).await;
    } else {
        let most = world.run.as_ref().map_or(0, |run| run.limits.max_output_bytes);
        make_room(world, Need::Run, Printed::COPIES * most.min(length.into())).await;
    }
    let result = enter(world)?.and_then(|()| match handle {
        STDOUT | STDERR => print(world, handle == STDERR, data),
        _ => world.files.write(handle, offset, data, &mut world.door),
    });
    Ok(status(result.map(|()| 0)))
}

/// Keeps as much of `data` as the limit allows, and halts the run if that is not all.
fn print(world: &mut World, is_error: bool, data: &[u8]) -> Result<(), Errno> {
    let run = world.run.as_mut().ok_or(Errno::Canceled)?;
    if !data.is_empty() && run.printed.is_closed_to(is_error) {
        world.halt(Halt::Switches);
        return Err(Errno::Canceled);
    }
    let room = run.limits.max_output_bytes.min(Printed::MAX_BYTES).saturating_sub(run.printed.bytes.len() as u64);
    let kept = &data[..data.len().min(room as usize)];
    run.printed.push(is_error, kept);
    if let Some(printed) = world.audience.as_mut().and_then(|audience| audience.printed.as_mut()) {
        printed.push(is_error, kept);
    }
    if kept.len() < data.len() {
        world.halt(Halt::Output);
        return Err(Errno::Canceled);
    }
    Ok(())
}

/// WASI's `fd_write`, which only a panic or an assertion uses. It takes the first buffer, for the error's message.
fn last_words(mut guest: Guest, _descriptor: u32, buffers: u32, _count: u32, written: u32) -> Result<u32> {
    let (memory, world) = parts(&mut guest)?;
    let buffer = u64::from_le_bytes(slice(memory, buffers, 8)?.try_into()?);
    let (address, length) = (buffer as u32, (buffer >> 32) as u32);
    let room = MAX_LAST_WORDS_BYTES.saturating_sub(world.last_words.len());
    world.last_words.extend(slice(memory, address, length as usize)?.iter().take(room));
    slice(memory, written, 4)?.copy_from_slice(&length.to_le_bytes());
    Ok(0)
}
