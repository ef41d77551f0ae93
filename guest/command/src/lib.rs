//! What a shell command is made of: flags, streams and a process.
//!
//! A command is one constant and one async function:
//!
//! ```
//! use sandkeep_command::{Command, Context, Result};
//!
//! const FIRST: Command = Command::new("first", "[FILE]...", "Print each file's first line", |cx| Box::pin(run(cx)))
//!     .flags(&[("-z, --zero-terminated", "lines end with NUL")]);
//!
//! async fn run(cx: &Context) -> Result {
//!     let end = if cx.args.has("z") { 0 } else { b'\n' };
//!     for name in cx.args.operands_or_stdin() {
//!         let Some(mut reader) = cx.open_or_report(name).await else { continue };
//!         if let Some(line) = reader.line(end).await? {
//!             cx.out.write(line).await?;
//!         }
//!     }
//!     Ok(())
//! }
//!
//! let ran = sandkeep_command::testing::run(&FIRST, &[], "a\nb\n");
//! assert_eq!((ran.stdout.as_slice(), ran.status), (&b"a\n"[..], 0));
//! ```

#![forbid(unsafe_code)]

mod args;
mod command;
mod context;
mod error;
mod pipe;
pub mod printf;
mod process;
mod reader;
pub mod short_bytes;
mod stream;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
pub mod time;
pub mod version;
mod writer;

pub use args::{Args, Flag, Given, Syntax, choose};
pub use command::{BoxFuture, Command};
pub use context::Context;
pub use error::{Error, Result};
pub use process::{Descriptors, Environment, Launcher, Process};
pub use reader::Reader;
pub use stream::{CHUNK_BYTES, Stream};
pub use writer::Writer;
