//! Shell scripts, parsed and run. What one leaves behind must survive the portable part of a snapshot.

#![no_main]

use std::sync::LazyLock;

use sandkeep_command::Command;
use sandkeep_fuzz::bounds::try_within;
use sandkeep_protocol::{Language, Script, Setup};
use sandkeep_shell::Shell;

/// Only a few utilities, so that the time goes to the shell.
static UTILITIES: LazyLock<[&[Command]; 1]> = LazyLock::new(|| {
    let few = sandkeep_text::COMMANDS.iter().filter(|command| ["cat", "head", "wc"].contains(&command.name));
    [few.copied().collect::<Vec<_>>().leak()]
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let setup = Setup { cwd: "/workspace".into(), tools: vec!["a.b".into()], ..Setup::default() };
    let shell = Shell::new(&*UTILITIES, &setup);
    let source = String::from_utf8_lossy(input).into_owned();
    sandkeep_fuzz::guest::run(shell.run(Script { language: Language::Shell, source, cwd: None }));
    try_within(2 << 20, || {
        let Some(state) = shell.export() else { return };
        let lost = Shell::new(&*UTILITIES, &setup).import(&state);
        assert!(lost.is_empty(), "{lost:?} did not survive in {state}");
    });
});
