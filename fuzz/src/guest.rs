//! Runs guest code natively, in the stand-in for the host.

use bstr::BString;
use sandkeep_command::{Command, testing};
use sandkeep_runtime::native;

use crate::bounds::try_within;

/// A run is stopped at this poll. A poll comes after about a thousand simple commands.
const POLLS: u64 = 4;

/// A script may ask for any amount of memory, so passing this ends its run, as `memoryBytes` does.
const MEMORY_BYTES: usize = 8 << 20;

const LINES: &[u8] =
    b"name,qty,price\nfig 3 1.5\n\n  Kiwi\t-2e3 0x1F \n\"a,\"\"b\",\xc3\xa9\xff\0\naaaaaaaaaaaaaaaaab\nlast";

/// Runs `main` in a new world that has lines on standard input and in the file `f`.
pub fn run(main: impl Future + 'static) {
    native::reset();
    native::with_host(|host| {
        (host.polls_left, host.stdin) = (POLLS, LINES.to_vec());
        host.put("/workspace/f", LINES);
    });
    if try_within(MEMORY_BYTES, || native::run(main)).is_none() {
        sandkeep_runtime::stop();
    }
}

/// Runs a command on an input that is its flags on one line, and then its program.
pub fn run_program(commands: &[Command], name: &str, input: &[u8]) {
    let command = *commands.iter().find(|command| command.name == name).expect("the command exists");
    let mut parts = input.splitn(2, |byte| *byte == b'\n');
    let flags = parts.next().unwrap_or_default().split(|byte| *byte == b' ').filter(|flag| !flag.is_empty());
    let arguments = flags.chain(parts).chain([&b"f"[..], b"-"]).map(BString::from).collect();
    run(async move { command.run(arguments, testing::process()).await });
}
