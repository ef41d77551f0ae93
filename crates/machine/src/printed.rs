//! What a run has printed.

/// Standard output and error, in the order in which they were written.
#[derive(Clone, Debug, Default)]
pub struct Printed {
    /// The bytes of both streams.
    pub bytes: Vec<u8>,
    /// The offsets at which the stream changes. The first bytes are standard output.
    pub switches: Vec<u32>,
}

impl Printed {
    /// Offsets are 32 bits, so no limit can allow more than this.
    pub(crate) const MAX_BYTES: u64 = 256 << 20;

    /// How often a run may change streams. Each change costs memory, and a call of the application's listener.
    pub(crate) const MAX_SWITCHES: usize = 1_000_000;

    /// How often what is printed counts against the process's cap. The run's result copies it twice.
    pub(crate) const COPIES: u64 = 3;

    fn would_switch(&self, is_error: bool) -> bool {
        is_error != (self.switches.len() % 2 == 1)
    }

    /// Whether printing to this stream would pass [`Self::MAX_SWITCHES`].
    pub(crate) fn is_closed_to(&self, is_error: bool) -> bool {
        self.switches.len() >= Self::MAX_SWITCHES && self.would_switch(is_error)
    }

    pub(crate) fn push(&mut self, is_error: bool, data: &[u8]) {
        if !data.is_empty() && self.would_switch(is_error) {
            self.switches.push(self.bytes.len() as u32);
        }
        self.bytes.extend_from_slice(data);
    }

    /// Standard output, then standard error.
    pub(crate) fn split(&self) -> [String; 2] {
        let mut streams = [Vec::new(), Vec::new()];
        let mut start = 0;
        for (index, end) in self.switches.iter().map(|&end| end as usize).chain([self.bytes.len()]).enumerate() {
            streams[index % 2].extend_from_slice(self.bytes.get(start..end).unwrap_or_default());
            start = end;
        }
        streams.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }
}
