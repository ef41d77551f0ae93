//! Every function that the guest can call, under the name of its import. Each takes addresses and lengths that may be
//! wild. A driver turns an error into a trap.
//!
//! These are in the module `sandkeep`, but for WASI's `fd_write`. [`World::wasi`] serves WASI's `clock_time_get` and
//! `random_get`. `fd_prestat_get` gives `EBADF`, `environ_sizes_get` two zeros, and any other import traps.

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{FsRequest, FsResponse, Handle, STDERR, STDIN, STDOUT};
use sandkeep_vfs::{Actor, ENTRY_BYTES};

use crate::attachments::Attacher;
use crate::calls::Calls;
use crate::limits::Halt;
use crate::memory::{check_range, read_checked, write_checked};
use crate::room::Need;
use crate::{Engine, Memory, Printed, Trap, World};

impl<E: Engine> World<E> {
    /// Gives 1 if the run has been halted.
    pub fn should_stop(&mut self) -> Result<u32, Trap> {
        self.count_import()?;
        Ok(self.is_halted().into())
    }

    /// Halts a run that has queued too many requests, without waiting for its step to end. This is a courtesy: the
    /// requests themselves are counted when they come.
    pub fn requests_made(&mut self, requests: u32, tool_calls: u32) {
        if self.run.as_ref().is_some_and(|run| !Calls::allows(requests.into(), tool_calls.into(), &run.limits)) {
            self.halt(Halt::Calls);
        }
    }

    /// Writes the message whose length the guest was last told.
    pub fn receive_into(&mut self, memory: &mut (impl Memory + ?Sized), buffer: u32) -> Result<(), Trap> {
        write_checked(memory, buffer, &self.exchange.take_message())
    }

    /// Carries out an [`FsRequest`], and gives the length of the response.
    pub async fn file_request(
        &mut self,
        memory: &(impl Memory + ?Sized),
        address: u32,
        length: u32,
    ) -> Result<u32, Trap> {
        let encoded = read_checked(memory, address, length)?;
        let request: FsRequest = postcard::from_bytes(&encoded).map_err(Trap::new)?;
        if may_grow(request) {
            self.make_room_to_write(Need::Files, u64::from(length) + ENTRY_BYTES).await;
        }
        self.count_import()?;
        let response = self.apply_file_request(request);
        if response.is_ok() {
            self.listener.file_request_done(request);
        }
        self.exchange.offer(&response)
    }

    /// Reads from a file or from standard input, and gives a count or an error (see `status`).
    pub fn file_read(
        &mut self,
        memory: &mut (impl Memory + ?Sized),
        handle: Handle,
        offset: u64,
        address: u32,
        length: u32,
    ) -> Result<i32, Trap> {
        if i32::try_from(length).is_err() {
            return Err(Trap::new("it read more than 2 GiB at once"));
        }
        check_range(memory, address, length as usize)?;
        self.count_import()?;
        Ok(status(memory.produce(address.into(), length as usize, |buffer| self.read(handle, offset, buffer))))
    }

    /// Writes to a file or prints, and gives a count or an error (see `status`).
    pub async fn file_write(
        &mut self,
        memory: &(impl Memory + ?Sized),
        handle: Handle,
        offset: u64,
        address: u32,
        length: u32,
    ) -> Result<i32, Trap> {
        let data = read_checked(memory, address, length)?;
        if handle > STDERR {
            self.make_room_to_write(Need::Files, length.into()).await;
        } else {
            let most = self.run.as_ref().map_or(0, |run| run.limits.max_output_bytes);
            self.make_room_to_write(Need::Run, Printed::COPIES * most.min(length.into())).await;
        }
        self.count_import()?;
        let written = match handle {
            _ if self.is_halted() => Err(Errno::Canceled),
            STDOUT | STDERR => self.print(handle == STDERR, &data),
            _ => self.files.write(handle, offset, &data, &mut self.door),
        };
        Ok(status(written.map(|()| 0)))
    }

    /// WASI's `fd_write`, which only a panic or an assertion uses. It takes the first of the `buffers`, for the error's
    /// message.
    pub fn fd_write(&mut self, memory: &mut (impl Memory + ?Sized), buffers: u32, written: u32) -> Result<u32, Trap> {
        let buffer: [u8; 8] = read_checked(memory, buffers, 8)?.as_ref().try_into().map_err(Trap::new)?;
        let buffer = u64::from_le_bytes(buffer);
        let (address, length) = (buffer as u32, (buffer >> 32) as u32);
        self.exchange.add_panic_text(&read_checked(memory, address, length)?);
        write_checked(memory, written, &length.to_le_bytes())?;
        Ok(0)
    }

    /// Counts an import, which is how a journal places what happens within a step.
    fn count_import(&mut self) -> Result<(), Trap> {
        self.follow_journal()?;
        self.door.count_import();
        Ok(())
    }

    fn apply_file_request(&mut self, request: FsRequest) -> Result<FsResponse, Errno> {
        // Outside a run the guest only exports or imports its variables, which touches no file.
        let run = self.run.as_mut().filter(|run| !run.is_halted()).ok_or(Errno::Canceled)?;
        let (files, door) = (&mut self.files, &mut self.door);
        match request {
            FsRequest::Attach(path) => Attacher { run, files, door }.attach_file(path).map(|()| FsResponse::Done),
            FsRequest::AttachImage(media_type, bytes) => {
                Attacher { run, files, door }.attach_image(media_type, bytes, true).map(FsResponse::Path)
            }
            _ => files.apply(Actor::Script, request, door),
        }
    }

    fn read(&mut self, handle: Handle, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        let run = self.run.as_mut().filter(|run| !run.is_halted()).ok_or(Errno::Canceled)?;
        let count = if handle == STDIN {
            let mut rest = usize::try_from(offset).ok().and_then(|offset| run.stdin.get(offset..)).unwrap_or_default();
            std::io::Read::read(&mut rest, buffer).map_err(|_| Errno::Io)?
        } else {
            self.files.read(handle, offset, buffer, &mut self.door)?
        };
        run.bytes_processed = run.bytes_processed.saturating_add(count as u64);
        Ok(count)
    }

    /// Keeps as much of `data` as the limit allows, and halts the run if that is not all.
    fn print(&mut self, is_error: bool, data: &[u8]) -> Result<(), Errno> {
        let run = self.run.as_mut().ok_or(Errno::Canceled)?;
        if !data.is_empty() && run.printed.is_closed_to(is_error) {
            self.halt(Halt::Switches);
            return Err(Errno::Canceled);
        }
        let room = run.limits.max_output_bytes.min(Printed::MAX_BYTES).saturating_sub(run.printed.bytes.len() as u64);
        let kept = &data[..data.len().min(room as usize)];
        run.printed.push(is_error, kept);
        self.listener.printed(is_error, kept);
        if kept.len() < data.len() {
            self.halt(Halt::Output);
            return Err(Errno::Canceled);
        }
        Ok(())
    }
}

/// A count, or an error as its index in [`Errno::ALL`] with all bits flipped.
fn status(result: Result<usize, Errno>) -> i32 {
    result.map_or_else(|errno| !(errno as i32), |count| count as i32)
}

fn may_grow(request: FsRequest) -> bool {
    match request {
        FsRequest::Open(_, options) => options.create,
        FsRequest::Truncate(_, length) => length > 0,
        FsRequest::Attach(_) | FsRequest::AttachImage(..) | FsRequest::Rewrite(_) => true,
        FsRequest::WriteFile(..) | FsRequest::MakeDir(_) | FsRequest::Symlink(..) | FsRequest::Link(..) => true,
        _ => false,
    }
}
