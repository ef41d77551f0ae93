//! What a filter cannot do to the guest: run on past a limit, or overflow the stack.

use sandkeep_command::testing::{self, Ran};
use sandkeep_jq::COMMANDS;
use sandkeep_runtime::native::{self, Interruption};

/// Runs a filter on null, on a stack that has room for the larger frames of a debug build.
fn run(filter: impl Into<String>) -> Ran {
    let filter = filter.into();
    let thread = std::thread::Builder::new().stack_size(16 << 20);
    thread.spawn(move || testing::run(&COMMANDS[0], &["-nc", &filter], "")).unwrap().join().unwrap()
}

#[test]
fn endless_filters_stop_and_cannot_catch_it() {
    let endless = [
        "last(range(1e12))",
        "until(false; .)",
        "last(repeat(1))",
        "def f: f; f",
        "def f(g): g | f(g); f(.)",
        "last(recurse(.))",
        "[range(99)] | .[] as $a | .[] as $b | .[] as $c | .[] as $d | empty",
        "reduce range(40) as $_ (0; [., .]) | last(..)",
    ];
    for filter in endless {
        native::reset();
        native::with_host(|host| host.polls_left = 10);
        let arguments = vec!["-n".into(), format!("(try ({filter}) catch \"caught\"), \"after\"").into()];
        let ended = native::run(async move { COMMANDS[0].run(arguments, testing::process()).await });
        assert_eq!(ended, Err(Interruption::Stopped), "{filter}");
        native::with_host(|host| assert_eq!(host.printed, b"", "{filter}"));
    }
}

#[test]
fn deep_recursion_is_an_error() {
    for filter in
        ["def f: 1 + f; f", "def f: (., .) | f | .; f", "def f: try f catch error; f", "def f(g): g | f(g | .); f(.)"]
    {
        let ran = run(filter);
        assert_eq!(ran.status, 5, "{filter}");
        assert!(ran.stderr.to_string().contains("Recursion is too deep"), "{filter}: {}", ran.stderr);
    }
}

#[test]
fn deep_filters_are_refused() {
    let nested = ["(", "[", "{a:", "- ", "try ", "\"\\(", "if ", "f(", ".[", ". as $x | ", "def f: ", "reduce "];
    let chained = [".a", "?", " + .", " | length", " // ."].map(|step| format!(".a{}", step.repeat(5000)));
    for filter in nested.map(|opening| opening.repeat(5000)).into_iter().chain(chained) {
        let ran = run(&filter);
        assert_eq!(ran.status, 3, "{}", &filter[..20]);
        assert!(ran.stderr.starts_with(b"jq: error: the filter "), "{}", &filter[..20]);
    }
}

#[test]
fn wide_filters_are_not_deep() {
    assert_eq!(run(format!("[{}.] | length", "., ".repeat(5000))).stdout, "5001\n");
    let fields: String = (0..5000).map(|number| format!("k{number}: ., ")).collect();
    assert_eq!(run(format!("{{{fields}}} | length")).stdout, "5000\n");
    assert_eq!(run(format!("1 | \"{}\" | length", "\\(.)".repeat(5000))).stdout, "5000\n");
}
