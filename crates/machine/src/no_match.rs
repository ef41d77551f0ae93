//! `grep` says by the status 1 that it found nothing. A model that is told of a failure then looks for a fault.

use sandkeep_protocol::Language;

use crate::run::Run;

/// What the model reads in place of an error. `src/report.ts` knows such a run by this text.
pub(crate) const NO_MATCH: &str = "(Exit status 1, which from grep or rg means no match.)";

/// Whether a run is a shell script that searches, and reached its end with the status 1 and no complaint.
pub(crate) fn is_no_match(run: &Run, exit_code: u8) -> bool {
    if exit_code != 1 || run.script.language != Language::Shell || !run.printed.switches.is_empty() {
        return false;
    }
    let words = || run.script.source.split(|next: char| !next.is_ascii_alphanumeric() && next != '_');
    // With one of these, the status may be the script's own, or the script may have stopped early.
    let may_give_up = words().any(|word| matches!(word, "exit" | "return" | "false" | "errexit"))
        || run.script.source.split("set -").skip(1).any(|rest| {
            rest.lines().next().is_some_and(|line| {
                let flags = line.split([';', '&', '|']).next().unwrap_or_default();
                flags.split(" -").any(|group| group.split(' ').next().is_some_and(|letters| letters.contains('e')))
            })
        });
    !may_give_up && words().any(|word| matches!(word, "grep" | "egrep" | "fgrep" | "zgrep" | "rg"))
}
