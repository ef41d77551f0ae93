//! What the public API cannot reach cheaply: exported state, exact stopping points, and `node` without a shell.

mod node;
mod state;
mod stopping;

use sandkeep_command::testing;
use sandkeep_runtime::native::{self, Interruption};
use sandkeep_runtime::protocol::{Outcome, Setup};

/// Runs `action` in a new guest, with a tool named `crm.find`.
fn in_guest<T: Send>(action: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let guest = std::thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, || {
            sandkeep_js::configure(&Setup { tools: vec!["crm.find".into()], ..Setup::default() });
            action()
        });
        guest.unwrap().join().unwrap()
    })
}

fn run(source: &str) -> Result<Outcome, Interruption> {
    native::run(sandkeep_js::run(source.into(), testing::process()))
}

/// The value of a script that succeeds.
#[track_caller]
fn value(source: &str) -> String {
    let outcome = run(source).unwrap();
    assert_eq!(outcome.error, None);
    outcome.value.to_text().into_owned()
}

#[test]
fn a_path_that_is_too_long_is_cut_before_it_is_refused() {
    let source =
        "try { fs.statSync('😀'.repeat(1e5)) } catch ({ code, message }) { return [code, message.length < 5000] }";
    assert_eq!(in_guest(|| value(source)), r#"["ENAMETOOLONG",true]"#);
}

#[test]
fn the_list_of_reserved_globals_is_the_global_object() {
    let names = in_guest(|| {
        sandkeep_js::initialize();
        // A tool, and `attach`, which gives way to one.
        value("Object.getOwnPropertyNames(globalThis).filter((name) => name !== 'crm' && name !== 'attach').sort()")
    });
    let listed: Vec<String> = serde_json::from_str(include_str!("../../reserved-globals.json")).unwrap();
    assert_eq!(serde_json::from_str::<Vec<String>>(&names).unwrap(), listed);
}
