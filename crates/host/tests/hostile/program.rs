//! Programs for `puppet.wat`.

use sandkeep_protocol::fs::FsRequest;
use sandkeep_protocol::{Outcome, Output, Request, RequestKind, State};

/// Where the puppet keeps the input of its step.
pub const INPUT: u32 = 1024;

/// Where it keeps its program.
const START: u32 = 1 << 16;

/// From here on the memory starts out as zeros, and only operations touch it.
pub const FREE: u32 = END - (896 << 10);

/// The end of its initial memory.
pub const END: u32 = 2 << 20;

pub const PAGE: u32 = 1 << 16;

/// What the puppet can do. The first ones call the import of their name.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    ShouldStop,
    RequestsMade(u32, u32),
    ReceiveInto(u32),
    FileRequest(u32, u32),
    FileRead(u32, u64, u32, u32),
    FileWrite(u32, u64, u32, u32),
    ClockTimeGet(u32, u32),
    RandomGet(u32, u32),
    FdWrite(u32, u32, u32),
    EnvironSizesGet(u32, u32),
    FdPrestatGet(u32, u32),
    Spawn,
    EnvironGet,
    ProcExit,
    /// Grows the memory by this many pages.
    Grow(u32),
    /// The address, the byte and the length.
    Fill(u32, u8, u32),
    /// The target, the source and the length.
    Copy(u32, u32, u32),
    /// Gives the word at this address.
    Load(u32),
    /// Gives the bitwise or of the bytes between two addresses.
    OrOfBytes(u32, u32),
    /// Prints what the operation before it gave.
    Note,
    Recurse,
    /// Goes back this many instructions, counted from itself.
    Back(u32),
    Trap,
    /// Ends the step with the message at this address, of this length. The next step goes on from here.
    Return(u32, u32),
}

impl Op {
    fn encode(self, address: u32, times: u32) -> impl Iterator<Item = u8> {
        let ([code, a, b, c], wide) = match self {
            Self::ShouldStop => ([0, 0, 0, 0], 0),
            Self::RequestsMade(a, b) => ([1, a, b, 0], 0),
            Self::ReceiveInto(a) => ([2, a, 0, 0], 0),
            Self::FileRequest(a, b) => ([3, a, b, 0], 0),
            Self::FileRead(a, offset, b, c) => ([4, a, b, c], offset),
            Self::FileWrite(a, offset, b, c) => ([5, a, b, c], offset),
            Self::ClockTimeGet(a, b) => ([6, a, b, 0], 0),
            Self::RandomGet(a, b) => ([7, a, b, 0], 0),
            Self::FdWrite(a, b, c) => ([8, a, b, c], 0),
            Self::EnvironSizesGet(a, b) => ([9, a, b, 0], 0),
            Self::FdPrestatGet(a, b) => ([10, a, b, 0], 0),
            Self::Spawn => ([11, 0, 0, 0], 0),
            Self::EnvironGet => ([12, 0, 0, 0], 0),
            Self::ProcExit => ([13, 0, 0, 0], 0),
            Self::Grow(a) => ([14, a, 0, 0], 0),
            Self::Fill(a, byte, c) => ([15, a, byte.into(), c], 0),
            Self::Copy(a, b, c) => ([16, a, b, c], 0),
            Self::Load(a) => ([17, a, 0, 0], 0),
            Self::OrOfBytes(a, b) => ([18, a, b, 0], 0),
            Self::Note => ([19, 0, 0, 0], 0),
            Self::Recurse => ([20, 0, 0, 0], 0),
            Self::Back(count) => ([21, address - 32 * count, 0, 0], 0),
            Self::Trap => ([22, 0, 0, 0], 0),
            Self::Return(a, b) => ([23, 0, 0, 0], u64::from(a) << 32 | u64::from(b)),
        };
        [code, times, a, b, c, 0].into_iter().flat_map(u32::to_le_bytes).chain(wide.to_le_bytes())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    data: Vec<u8>,
    instructions: Vec<(Op, u32)>,
}

pub fn encode(message: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).unwrap()
}

pub fn call(id: u32, input: &str) -> Request {
    Request { id, kind: RequestKind::Call { tool: "act".into(), input: input.into() } }
}

pub const WAITING: State = State::Waiting { wake_at_ms: None };

impl Program {
    pub fn of(operations: &[Op]) -> Self {
        Self::default().then(operations)
    }

    /// Stores bytes, and gives their address and length.
    pub fn store(&mut self, bytes: &[u8]) -> (u32, u32) {
        let address = START + 4 + self.data.len() as u32;
        self.data.extend(bytes);
        (address, bytes.len() as u32)
    }

    pub fn then(mut self, operations: &[Op]) -> Self {
        self.instructions.extend(operations.iter().map(|&operation| (operation, 1)));
        self
    }

    /// Has the last operation performed this often.
    pub fn times(mut self, times: u32) -> Self {
        self.instructions.last_mut().unwrap().1 = times;
        self
    }

    /// Performs an operation on these bytes.
    pub fn with(mut self, bytes: &[u8], operation: impl FnOnce(u32, u32) -> Op) -> Self {
        let (address, length) = self.store(bytes);
        self.then(&[operation(address, length)])
    }

    pub fn file(self, request: FsRequest) -> Self {
        self.with(&encode(&request), Op::FileRequest)
    }

    pub fn step(self, requests: Vec<Request>, state: State) -> Self {
        self.with(&encode(&Output { requests, state }), Op::Return)
    }

    pub fn finish(self) -> Self {
        self.step(Vec::new(), State::Finished(Outcome::default()))
    }

    /// Grows the memory to hold `head`, `count` times `byte`, and `tail`. Then performs an operation on all that.
    pub fn with_padded(
        self,
        (head, byte, count, tail): (&[u8], u8, u32, &[u8]),
        operation: impl FnOnce(u32, u32) -> Op,
    ) -> Self {
        let (middle, length) = (END + head.len() as u32, (head.len() + tail.len()) as u32 + count);
        self.then(&[Op::Grow(length.div_ceil(PAGE)), Op::Fill(middle, byte, count)])
            .with(head, |address, length| Op::Copy(END, address, length))
            .with(tail, |address, length| Op::Copy(middle + count, address, length))
            .then(&[operation(END, length)])
    }

    pub fn bytes(&self) -> Vec<u8> {
        let first = START + 4 + self.data.len() as u32;
        let mut bytes = [&first.to_le_bytes()[..], &self.data].concat();
        for &(operation, times) in self.instructions.iter().chain(&[(Op::Trap, 1)]) {
            bytes.extend(operation.encode(START + bytes.len() as u32, times));
        }
        assert!(bytes.len() <= 1 << 20, "the program does not fit");
        bytes
    }
}
