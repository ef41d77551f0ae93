//! What JavaScript calls. Each function whose name starts with `on_` is the guest's import with the rest of that name.

#![allow(unsafe_code, reason = "exports have fixed names")]

use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use sandkeep_machine::{Memory, Trap};

use crate::guest::PAGE_BYTES;
use crate::step::serve;
use crate::{questions, turns};

/// Answers the question that is offered.
#[unsafe(no_mangle)]
extern "C" fn answer() {
    questions::answer();
}

/// Does the worker's work for a moment, and gives the milliseconds until there is more.
#[unsafe(no_mangle)]
extern "C" fn turn() -> f64 {
    turns::take_turn()
}

/// Overflows the engine's stack, unless that has room for this many frames of 4 KiB.
#[unsafe(no_mangle)]
extern "C" fn probe(frames: u32) -> u32 {
    crate::probe::probe(frames)
}

/// Finishes an import that may have to wait for room. It waits only for timers, which end each wait for a command too.
fn finish<T>(future: impl Future<Output = Result<T, Trap>>) -> Result<T, Trap> {
    let mut future = pin!(future);
    let mut look = || match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => Some(result),
        Poll::Pending => None,
    };
    look().or_else(|| turns::wait_for(Duration::ZERO, look)).unwrap_or(Err(Trap::StackOverflow))
}

#[unsafe(no_mangle)]
extern "C" fn on_tick() {
    serve(|_, _| Ok(()));
}

#[unsafe(no_mangle)]
extern "C" fn on_grow(pages: u32) -> u32 {
    serve(|world, memory| {
        let bytes = memory.size();
        finish(world.allow_growth(bytes, bytes + u64::from(pages) * PAGE_BYTES))?;
        memory.grow(pages.into()).map_err(|_| world.growth_failed())
    })
}

#[unsafe(no_mangle)]
extern "C" fn on_should_stop() -> u32 {
    serve(|world, _| world.should_stop())
}

#[unsafe(no_mangle)]
extern "C" fn on_requests_made(requests: u32, tool_calls: u32) {
    serve(|world, _| {
        world.requests_made(requests, tool_calls);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn on_receive_into(buffer: u32) {
    serve(|world, memory| world.receive_into(memory, buffer));
}

#[unsafe(no_mangle)]
extern "C" fn on_file_request(address: u32, length: u32) -> u32 {
    serve(|world, memory| finish(world.file_request(memory, address, length)))
}

#[unsafe(no_mangle)]
extern "C" fn on_file_read(handle: u32, offset: u64, address: u32, length: u32) -> i32 {
    serve(|world, memory| world.file_read(memory, handle, offset, address, length))
}

#[unsafe(no_mangle)]
extern "C" fn on_file_write(handle: u32, offset: u64, address: u32, length: u32) -> i32 {
    serve(|world, memory| finish(world.file_write(memory, handle, offset, address, length)))
}

#[unsafe(no_mangle)]
extern "C" fn on_clock_time_get(clock: u32, _precision: u64, time: u32) -> u32 {
    serve(|world, memory| world.wasi().clock_time_get(memory, clock, time))
}

#[unsafe(no_mangle)]
extern "C" fn on_random_get(buffer: u32, length: u32) -> u32 {
    serve(|world, memory| world.wasi().random_get(memory, buffer, length))
}

#[unsafe(no_mangle)]
extern "C" fn on_fd_write(_descriptor: u32, buffers: u32, _count: u32, written: u32) -> u32 {
    serve(|world, memory| world.fd_write(memory, buffers, written))
}

/// Gives `EBADF`, so that libc finds no folder.
#[unsafe(no_mangle)]
extern "C" fn on_fd_prestat_get(_descriptor: u32, _description: u32) -> u32 {
    serve(|_, _| Ok(8))
}

/// Says that there is no environment.
#[unsafe(no_mangle)]
extern "C" fn on_environ_sizes_get(count: u32, bytes: u32) -> u32 {
    serve(|_, memory| {
        for address in [count, bytes].map(u64::from) {
            if address + 4 > memory.size() {
                return Err(Trap::OutOfBounds);
            }
            memory.write(address, &[0; 4]);
        }
        Ok(0)
    })
}
