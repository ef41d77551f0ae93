//! A limit stops every program that would not end by itself.

use sandkeep_awk::COMMANDS;
use sandkeep_command::testing;
use sandkeep_runtime::native::{self, Interruption};

#[test]
fn endless_programs_are_stopped() {
    for program in [
        "BEGIN { while (1); }",
        "BEGIN { do continue; while (1) }",
        "function f(n) { return n ? f(n - 1) + f(n - 1) : 0 } BEGIN { f(99) }",
        "function by(i, v, j, w) { for (;;); } BEGIN { a[1]; a[2]; asort(a, b, \"by\") }",
        "BEGIN { ARGC = 1e300 } 1",
        "BEGINFILE { ARGV[ARGC++] = \"/dev/null\" }",
        "BEGIN { getline < \"/dev/zero\" }",
        "BEGIN { RS = \"\\0\"; ARGV[ARGC++] = \"/dev/zero\" } { next }",
    ] {
        native::reset();
        native::with_host(|host| host.polls_left = 5);
        let outcome = native::run(async move { COMMANDS[0].run(vec![program.into()], testing::process()).await });
        assert!(matches!(outcome, Err(Interruption::Stopped)), "{program}");
    }
}
