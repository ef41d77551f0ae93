//! A stand-in for the host, for tests: the real filesystem crate, scripted tools, and a clock that jumps to the next
//! timer. Each thread has its own.

mod serve;

use std::cell::RefCell;

pub use serve::serve;

use sandkeep_protocol::value::Value;
use sandkeep_protocol::{Answer, CallError, Errno, Outcome, RequestKind, State};
use sandkeep_vfs::{MountRequest, MountResponse, Options, Outside, Vfs};

/// The wall clock when the monotonic one reads zero: 2026-01-15T12:00:00Z.
pub const EPOCH_MS: i64 = 1_768_478_400_000;

/// Answers a request at once.
pub type Responder = Box<dyn FnMut(&RequestKind) -> Result<Value, CallError>>;

/// The world that guest code sees.
pub struct Host {
    /// What the run can read from standard input.
    pub stdin: Vec<u8>,
    /// What has been written to standard output.
    pub stdout: Vec<u8>,
    /// What has been written to standard error.
    pub stderr: Vec<u8>,
    /// What has been written to either, in order.
    pub printed: Vec<u8>,
    /// Answers tool calls and catalog requests.
    pub respond: Responder,
    /// After this many more polls the run is stopped, as by a limit.
    pub polls_left: u64,
    /// A run that makes more calls than this is stopped, as by a limit.
    pub max_tool_calls: u32,
    files: Vfs,
    clock: Clock,
    random: u64,
}

struct Clock(u64);

impl Outside for Clock {
    fn now_ms(&mut self) -> i64 {
        EPOCH_MS.saturating_add_unsigned(self.0)
    }

    fn mounted(&mut self, _: &str, _: &str, _: MountRequest) -> Result<MountResponse, Errno> {
        Err(Errno::NotFound)
    }
}

impl Default for Host {
    /// A world with `/workspace` and `/tmp`, in which everything is writable and no tool exists.
    fn default() -> Self {
        let options = Options { storage_bytes: 512 << 20, writable: vec!["/".into()], mounts: Vec::new() };
        let mut host = Self {
            stdin: Vec::new(),
            stdout: Vec::new(),
            stderr: Vec::new(),
            printed: Vec::new(),
            respond: Box::new(|request| match request {
                RequestKind::Catalog(_) => Ok("[]".into()),
                RequestKind::Call { tool, .. } => {
                    Err(CallError::new("UNKNOWN_TOOL", format!("There is no tool named {tool}.")))
                }
            }),
            polls_left: 100_000,
            max_tool_calls: u32::MAX,
            files: Vfs::new(options, &mut Clock(0)).expect("an empty filesystem fits"),
            clock: Clock(0),
            random: 1,
        };
        host.make_dirs("/workspace");
        host.make_dirs("/tmp");
        host
    }
}

impl Host {
    /// Creates a file and its parents.
    pub fn put(&mut self, path: &str, content: impl AsRef<[u8]>) {
        self.files.put(path, content.as_ref(), &mut self.clock).expect("the fixture can be written");
    }

    /// Creates a directory and its parents.
    pub fn make_dirs(&mut self, path: &str) {
        self.files.make_dirs(path, &mut self.clock).expect("the fixture can be written");
    }
}

thread_local! {
    static HOST: RefCell<Host> = RefCell::default();
}

/// Gives access to this thread's world.
pub fn with_host<T>(action: impl FnOnce(&mut Host) -> T) -> T {
    HOST.with_borrow_mut(action)
}

/// Replaces this thread's world with a new one.
pub fn reset() {
    HOST.take();
}

/// Why a run did not finish.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    /// It used up [`Host::polls_left`].
    Stopped,
    /// It waits for what nothing can settle.
    Stalled,
}

/// Runs `main` as one run.
pub fn run<T: 'static>(main: impl Future<Output = T> + 'static) -> Result<T, Interruption> {
    let output = std::rc::Rc::new(RefCell::new(None));
    let slot = output.clone();
    crate::start(async move {
        slot.replace(Some(main.await));
        Outcome::default()
    });
    let mut answers = Vec::new();
    loop {
        let step = crate::step(std::mem::take(&mut answers));
        for request in step.requests {
            answers.push(Answer { id: request.id, result: with_host(|host| (host.respond)(&request.kind)) });
        }
        match step.state {
            State::Busy => {}
            State::Waiting { .. } if !answers.is_empty() => {}
            State::Waiting { wake_at_ms: Some(time) } if !imports::poll() => with_host(|host| host.clock.0 = time),
            State::Waiting { wake_at_ms } => {
                crate::stop();
                return Err(if wake_at_ms.is_some() { Interruption::Stopped } else { Interruption::Stalled });
            }
            _ => return output.take().ok_or(Interruption::Stopped),
        }
    }
}

pub(crate) mod imports {
    use sandkeep_protocol::fs::{FsRequest, FsResponse, Handle, STDERR, STDIN, STDOUT};
    use sandkeep_vfs::Actor;

    use super::{Errno, Outside, with_host};

    pub fn out_of_memory() -> ! {
        std::process::abort()
    }

    /// Each poll takes a millisecond, so that timers fire beside a busy loop.
    pub fn poll() -> bool {
        with_host(|host| {
            host.clock.0 = host.clock.0.saturating_add(1);
            host.polls_left = host.polls_left.saturating_sub(1);
            host.polls_left == 0
        })
    }

    pub fn requests_made(_requests: u32, tool_calls: u32) {
        with_host(|host| {
            if tool_calls > host.max_tool_calls {
                host.polls_left = 0;
            }
        });
    }

    pub fn request(request: FsRequest) -> Result<FsResponse, Errno> {
        with_host(|host| host.files.apply(Actor::Script, request, &mut host.clock))
    }

    pub fn read(handle: Handle, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        with_host(|host| match handle {
            STDIN => std::io::Read::read(&mut host.stdin.get(offset as usize..).unwrap_or_default(), buffer)
                .map_err(|_| Errno::Io),
            _ => host.files.read(handle, offset, buffer, &mut host.clock),
        })
    }

    pub fn read_new(handle: Handle, offset: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let mut bytes = vec![0; length];
        let filled = read(handle, offset, &mut bytes)?;
        bytes.truncate(filled);
        Ok(bytes)
    }

    pub fn write(handle: Handle, offset: u64, data: &[u8]) -> Result<(), Errno> {
        with_host(|host| {
            match handle {
                STDOUT => host.stdout.extend(data),
                STDERR => host.stderr.extend(data),
                _ => return host.files.write(handle, offset, data, &mut host.clock),
            }
            host.printed.extend(data);
            Ok(())
        })
    }

    /// The time, in milliseconds since 1970.
    pub fn now_ms() -> i64 {
        with_host(|host| host.clock.now_ms())
    }

    /// Milliseconds on a clock that never goes back.
    pub fn monotonic_ms() -> u64 {
        with_host(|host| host.clock.0)
    }

    /// Fills `buffer` from a fixed sequence.
    pub fn fill_random(buffer: &mut [u8]) {
        with_host(|host| {
            buffer.fill_with(|| {
                host.random = host.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                (host.random >> 56) as u8
            });
        });
    }
}
