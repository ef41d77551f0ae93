//! How much time and memory the guest may use, and how much time it has used.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::limits::Halt;

/// How long a guest may compute after its run was halted, before it is trapped and its variables are lost.
const GRACE_NS: u64 = 200_000_000;

/// The time that a sandbox's guest has computed in its current run. Clones share it.
#[derive(Clone, Default)]
pub struct CpuTime(Arc<AtomicU64>);

impl CpuTime {
    /// Counts this much more.
    pub fn add(&self, time: Duration) {
        self.0.fetch_add(time.as_nanos() as u64, Relaxed);
    }
}

#[derive(Default)]
pub(crate) struct Meter {
    cpu_time: CpuTime,
    max_cpu_ns: u64,
    /// The computing time past which the guest is trapped.
    trap_at_ns: u64,
    /// The size past which its memory may not grow.
    max_memory_bytes: u64,
    deadline: Option<Instant>,
}

impl Meter {
    pub fn cpu_time(&self) -> &CpuTime {
        &self.cpu_time
    }

    pub fn cpu_ns(&self) -> u64 {
        self.cpu_time.0.load(Relaxed)
    }

    /// Begins to count for a run that may compute for `cpu_ms`, and has done so for `used_ns` before a pause.
    pub fn start(&mut self, cpu_ms: u64, used_ns: u64) {
        self.cpu_time.0.store(used_ns, Relaxed);
        self.max_cpu_ns = cpu_ms.saturating_mul(1_000_000);
        // Only a replay gets this far. It may be on a slower machine than its recording, but must end too.
        self.trap_at_ns = self.max_cpu_ns.saturating_mul(4).saturating_add(10_000_000_000);
    }

    pub fn trap_at(&mut self, cpu_ns: u64) {
        self.trap_at_ns = cpu_ns;
    }

    /// Gives the guest a last moment to notice that its run has been halted.
    pub fn start_grace(&mut self) {
        self.trap_at(self.cpu_ns().saturating_add(GRACE_NS));
    }

    pub fn must_trap(&self) -> bool {
        self.cpu_ns() > self.trap_at_ns
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.deadline = deadline;
    }

    /// The limit on time that a live run has passed, if any.
    pub fn passed_limit(&self) -> Option<Halt> {
        if self.cpu_ns() > self.max_cpu_ns {
            return Some(Halt::Cpu);
        }
        self.deadline.filter(|deadline| *deadline <= Instant::now()).map(|_| Halt::Timeout)
    }

    pub fn limit_memory(&mut self, bytes: u64) {
        self.max_memory_bytes = bytes;
    }

    pub fn allows_memory(&self, bytes: u64) -> bool {
        bytes <= self.max_memory_bytes
    }
}
