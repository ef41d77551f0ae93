//! The machine's tasks, on tokio.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use sandkeep_machine::Runtime;
use sandkeep_vfs::Folder;
use tokio::runtime::Handle;

/// Whether a thread is spinning. One event loop feeds all of them, so a second would gain nothing.
static SPINNING: AtomicBool = AtomicBool::new(false);

/// The tokio runtime that the caller is within.
pub struct Tokio;

impl Runtime for Tokio {
    fn spawn(task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(task);
    }

    fn spawn_blocking(work: impl FnOnce() + Send + 'static) {
        tokio::task::spawn_blocking(work);
    }

    fn sleep_until(deadline: Instant) -> impl Future<Output = ()> + Send {
        tokio::time::sleep_until(deadline.into())
    }

    fn yield_now() -> impl Future<Output = ()> + Send {
        tokio::task::yield_now()
    }

    fn yield_if_due() -> impl Future<Output = ()> + Send {
        tokio::task::consume_budget()
    }

    fn open_folder(path: &Path) -> std::io::Result<Box<dyn Folder>> {
        sandkeep_vfs::open_system_folder(path)
    }

    fn spin(until: Instant, has_arrived: impl Fn() -> bool) {
        let runtime = Handle::current().metrics();
        if runtime.num_workers() == 1 || SPINNING.swap(true, Relaxed) {
            return;
        }
        while !has_arrived() && runtime.global_queue_depth() == 0 && Instant::now() < until {
            // The event loop may need this very core.
            std::thread::yield_now();
        }
        SPINNING.store(false, Relaxed);
    }

    fn return_free_memory() {
        crate::native_code::return_free_memory();
    }
}
