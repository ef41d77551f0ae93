//! Once the host says stop, nothing of the run goes on, and the variables are whole.

use sandkeep_runtime::native::{self, Interruption};

use crate::{in_guest, run, value};

#[test]
fn nothing_outlives_a_limit() {
    let endless = [
        "for (;;) {}",
        "for (;;) try { for (;;) {} } catch { note() } finally { note() }",
        "for (;;) new Promise(() => { for (;;) {} }).catch(note)",
        "Promise.try(() => { for (;;) {} }).finally(note); await null; note()",
        "await { then() { for (;;) {} } }; note()",
        "try { for await (const _ of (async function* () { for (;;) {} })()); } finally { note() }",
        "const again = () => Promise.resolve().then(again, note); again()",
        "const again = () => process.nextTick(again); again()",
        "const again = () => setImmediate(again); again()",
        "setInterval(() => {}, 1)",
        "for (;;) try { null.x } catch {}",
        "const dive = () => { try { dive() } catch { dive() } }; dive()",
        "try { /(a+)+$/.test('a'.repeat(60) + 'b') } catch { note() }",
        "Promise.resolve().then(note); queueMicrotask(note); process.nextTick(note); setTimeout(note); for (;;) {}",
        "process.on('uncaughtException', note).on('exit', note); setTimeout(() => { for (;;) {} })",
        "const wide = Array(1000).fill(Array(1000).fill(Array(1000).fill(0))); return wide",
    ];
    in_guest(|| {
        value("let notes = 0; function note() { notes++ }");
        for source in endless {
            native::with_host(|host| host.polls_left = 5);
            assert_eq!(run(source), Err(Interruption::Stopped), "{source}");
            native::with_host(|host| host.polls_left = 1000);
            assert_eq!(value("await new Promise((resolve) => setTimeout(resolve, 5)); notes"), "0", "{source}");
        }
    });
}

#[test]
fn calls_that_nobody_awaits_stop_soon_after_the_limit() {
    in_guest(|| {
        native::with_host(|host| (host.max_tool_calls, host.polls_left) = (100, 100));
        assert_eq!(run("let made = 0; for (;; made++) crm.find()"), Err(Interruption::Stopped));
        native::with_host(|host| host.polls_left = 1000);
        // The interpreter polls after every 10,000 calls and jumps.
        assert_eq!(value("made >= 100 && made < 5000"), "true");
    });
}

#[test]
fn nothing_outlives_an_error() {
    in_guest(|| {
        let failing = "let notes = 0; setTimeout(() => notes++, 1); crm.find().finally(() => notes++); throw 1";
        assert!(run(failing).unwrap().error.is_some());
        assert_eq!(value("await new Promise((resolve) => setTimeout(resolve, 5)); notes"), "0");
    });
}

#[test]
fn a_promise_that_nothing_can_settle_stalls() {
    in_guest(|| {
        assert_eq!(run("const kept = 1; await new Promise(() => {})"), Err(Interruption::Stalled));
        assert_eq!(value("kept"), "1");
    });
}
