//! The bytes that are on their way into the guest, and the text that has come out of a failing one.

use serde::Serialize;

use crate::Trap;

/// How much is kept of what a failing engine prints.
const MAX_PANIC_BYTES: usize = 500;

#[derive(Default)]
pub(crate) struct Exchange {
    /// What the guest takes with its next `receive_into`.
    message: Vec<u8>,
    panic_text: Vec<u8>,
}

impl Exchange {
    /// Encodes a message for the guest to take, and gives its length.
    pub fn offer(&mut self, message: &impl Serialize) -> Result<u32, Trap> {
        self.message = postcard::to_stdvec(message).map_err(Trap::new)?;
        u32::try_from(self.message.len()).map_err(Trap::new)
    }

    pub fn take_message(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.message)
    }

    pub fn add_panic_text(&mut self, text: &[u8]) {
        let room = MAX_PANIC_BYTES.saturating_sub(self.panic_text.len());
        self.panic_text.extend(text.iter().take(room));
    }

    pub fn take_panic_text(&mut self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut self.panic_text)).into_owned()
    }

    pub fn held_bytes(&self) -> u64 {
        self.message.len() as u64
    }
}
