//! The `node` command. Each of these also frees a realm, which in a debug build checks that no value has leaked.

use sandkeep_command::testing::{self, Ran};
use sandkeep_runtime::native;

use crate::{in_guest, value};

fn node(arguments: &[&str], stdin: &str) -> Ran {
    testing::run(&sandkeep_js::COMMANDS[0], arguments, stdin)
}

#[test]
fn it_runs_in_a_realm_of_its_own() {
    in_guest(|| {
        value("const outer = 1");
        assert_eq!(node(&["-p", "globalThis.inner = 1; typeof outer"], "").stdout, "undefined\n");
        assert_eq!(value("typeof inner"), r#""undefined""#);
    });
}

#[test]
fn an_error_names_its_file_and_line() {
    in_guest(|| {
        native::with_host(|host| {
            host.put("/workspace/a.ts", "const n: number = 1\nsetTimeout(() => {}, 9)\n  n.nope()")
        });
        let expected = "TypeError: n.nope is not a function\n    at line 3, column 5 of /workspace/a.ts: n.nope()\n";
        assert_eq!(node(&["a.ts"], ""), Ran { stdout: "".into(), stderr: expected.into(), status: 1 });
    });
}

#[test]
fn a_failed_call_shows_its_code() {
    let ran = in_guest(|| node(&["-e", "await crm.find()"], ""));
    assert!(ran.stderr.starts_with(b"UNKNOWN_TOOL: "), "{ran:?}");
}

#[test]
fn a_run_that_is_dropped_frees_its_realm() {
    in_guest(|| {
        native::with_host(|host| host.polls_left = 5);
        let script = "import('fs').then(() => {}); setInterval(() => {}, 1); Promise.reject(1); for (;;) {}";
        let run =
            async move { sandkeep_js::COMMANDS[0].run(vec!["-e".into(), script.into()], testing::process()).await };
        assert_eq!(native::run(run), Err(native::Interruption::Stopped));
    });
}
