//! What JavaScript offers this module, as safe functions.

#![allow(unsafe_code, reason = "imports are foreign functions")]

#[link(wasm_import_module = "portable")]
unsafe extern "C" {
    // `src/portable/wire.ts`
    pub safe fn part_count() -> usize;
    safe fn part_length(index: usize) -> usize;
    fn read_part(index: usize, buffer: *mut u8);
    fn write_part(bytes: *const u8, length: usize);

    // `src/portable/host-instance.ts`. The answer is offered as a message.
    fn ask_folders(question: *const u8, length: usize);

    // `src/portable/worker.ts`
    /// Offers the next command, if one has come.
    pub safe fn receive();
    /// Sends the parts that have been written.
    pub safe fn send();
    /// Waits for a command, for at most this long. With zero, it only lets commands in.
    pub safe fn wait(ms: f64);
    /// A clock for the time that this thread computes.
    pub safe fn work_ms() -> f64;
    /// Offers the guest's layout.
    pub safe fn guest_layout();

    // `src/portable/guests.ts`. One that fails offers the reason as a message.
    pub safe fn guest_create() -> u32;
    pub safe fn guest_drop(guest: u32);
    pub safe fn guest_pages(guest: u32) -> u32;
    pub safe fn guest_grow(guest: u32, pages: u32) -> u32;
    pub safe fn guest_step(guest: u32, input_bytes: u32) -> u64;
    fn guest_read(guest: u32, from: u32, to: *mut u8, length: usize);
    fn guest_write(guest: u32, to: u32, from: *const u8, length: usize);
    /// Unwinds the guest, once the export that it has called returns.
    pub safe fn guest_stop();
    /// Whether the guests in mid-step have left enough stack for the work of others.
    pub safe fn has_stack_for_turn() -> bool;
}

/// A part of the message that is offered. Taking the last one withdraws it.
pub fn take_part(index: usize) -> Vec<u8> {
    let length = part_length(index);
    let mut part = Vec::with_capacity(length);
    // SAFETY: JavaScript writes exactly the bytes that it announced.
    unsafe {
        read_part(index, part.as_mut_ptr());
        part.set_len(length);
    }
    part
}

/// Adds a part to the message that is being written.
pub fn give_part(bytes: &[u8]) {
    // SAFETY: JavaScript reads `bytes`, and nothing beyond.
    unsafe { write_part(bytes.as_ptr(), bytes.len()) }
}

pub fn ask_about_folders(question: &str) {
    // SAFETY: JavaScript reads `question`, and nothing beyond.
    unsafe { ask_folders(question.as_ptr(), question.len()) }
}

pub fn read_guest(guest: u32, address: u32, length: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(length);
    // SAFETY: JavaScript writes exactly `length` bytes, or throws, after which this instance is not used again.
    unsafe {
        guest_read(guest, address, bytes.as_mut_ptr(), length);
        bytes.set_len(length);
    }
    bytes
}

pub fn write_guest(guest: u32, address: u32, bytes: &[u8]) {
    // SAFETY: JavaScript reads `bytes`, and nothing beyond.
    unsafe { guest_write(guest, address, bytes.as_ptr(), bytes.len()) }
}
