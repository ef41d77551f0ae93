//! The shell with every utility, for `scripts/cases.mjs --native`.

use sandkeep_command::Command;
use sandkeep_shell::Shell;

static COMMANDS: &[&[Command]] = &[
    sandkeep_text::COMMANDS,
    sandkeep_files::COMMANDS,
    sandkeep_awk::COMMANDS,
    sandkeep_jq::COMMANDS,
    sandkeep_sqlite3::COMMANDS,
    sandkeep_workbook::COMMANDS,
];

#[global_allocator]
static ALLOCATOR: sandkeep_runtime::memory::Allocator = sandkeep_runtime::memory::Allocator;

fn main() {
    sandkeep_runtime::native::serve(|setup| {
        let shell = Shell::new(COMMANDS, setup);
        move |script| shell.run(script)
    });
}
