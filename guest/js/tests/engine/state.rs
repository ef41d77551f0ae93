//! Top-level names, carried from one guest to another.

use crate::{in_guest, run, value};

/// Runs `before`, moves to a new guest, and gives what was lost on the way and the value of `after`.
fn carry(before: &str, after: &str) -> (Vec<String>, String) {
    let state = in_guest(|| {
        value(before);
        sandkeep_js::export().unwrap()
    });
    in_guest(|| (sandkeep_js::import(&state), value(after)))
}

#[track_caller]
fn assert_carried(before: &str, check: &str) {
    assert_eq!(carry(before, check), (Vec::new(), "true".into()));
}

#[test]
fn there_is_no_state_until_a_name_is_declared() {
    in_guest(|| {
        assert_eq!(sandkeep_js::export(), None);
        value("console.log(typeof crm, typeof process); return 1");
        assert_eq!(sandkeep_js::export(), None);
    });
}

#[test]
fn data_of_every_kind_is_carried() {
    let data = r"[undefined, null, -0, NaN, -Infinity, 1e300, 2n ** 70n, '\0é\ud800', Symbol.for('s'), Symbol.iterator,
        new Date(5), /a\//giu, new Map([[{ k: 1 }, new Set([1, [2]])]]), [1, , 3], Object.assign([1], { extra: 2 }),
        new Uint8Array([1, 255]), new Float64Array([0.5]), Buffer.from('hi'), new DataView(new ArrayBuffer(4), 1, 2),
        Object.create(null), { ['__proto__']: 1, [Symbol.for('k')]: 2 }, Object.assign(new RangeError('r', { cause: 1 }), { code: 'C' })]";
    assert_carried(&format!("const data = {data}"), &format!("require('assert').deepStrictEqual(data, {data}); true"));
}

#[test]
fn cycles_and_shared_references_are_kept() {
    assert_carried(
        "const a = { list: [] }; a.list.push(a); const b = a.list; const bytes = new Uint8Array(4), tail = bytes.subarray(2)",
        "tail[0] = 7; a.list === b && b[0] === a && bytes[2] === 7",
    );
}

#[test]
fn a_long_chain_needs_no_stack() {
    assert_carried(
        "let head = null; for (let i = 0; i < 20000; i++) head = { next: head }",
        "let n = 0; for (let at = head; at; at = at.next) n++; n === 20000",
    );
}

#[test]
fn attributes_are_kept() {
    assert_carried(
        "const frozen = Object.freeze({ list: Object.freeze([1]) }), box = { n: 1, get twice() { return this.n * 2 } }",
        "box.n = 4; Object.isFrozen(frozen) && Object.isFrozen(frozen.list) && frozen.list[0] === 1 && box.twice === 8",
    );
}

#[test]
fn functions_are_carried_as_source() {
    assert_carried(
        "let rate: number = 2; function scale(n: number) { return n * rate }
         const next = async (n) => scale(n) + 1, api = { run(n) { return next(n) } }; scale.unit = 'x'",
        "rate = 3; await api.run(2) === 7 && next.name === 'next' && scale.unit === 'x'",
    );
}

#[test]
fn classes_and_their_instances_are_carried() {
    assert_carried(
        "var early; class Shape { static count = 0; constructor() { Shape.count++ } get kind() { return 'shape' } }
         class Square extends Shape { side = 2; area() { return this.side ** 2 } }
         class Late extends Error {} function Old() {} Old.prototype.hello = function () { return 1 }
         early = new Square(); early.side = 3; const late = new Late('x'), old = new Old()",
        "early.area() === 9 && early instanceof Shape && early.kind === 'shape' && Shape.count === 1
         && late instanceof Late && late.message === 'x' && old.hello() === 1",
    );
}

#[test]
fn modules_tools_and_shadowed_globals_are_carried() {
    assert_carried(
        "import { join } from 'path'; const fs = require('fs'), find = crm.find, URL = 'mine', max = Math.max
         function read() { return [fs.existsSync('/tmp'), URL].join() }",
        "join('a', 'b') === 'a/b' && fs === require('fs') && find === tools.crm.find && max === Math.max
         && read() === 'true,mine' && typeof globalThis.URL === 'function'",
    );
}

#[test]
fn what_cannot_be_carried_is_named() {
    let (lost, rest) = carry(
        "const counter = (() => { let n = 0; return () => ++n })(), pending = Promise.resolve(1)
         class Vault { #secret = 1 } const config = { kept: 1, vault: new Vault(), jobs: [new Proxy({}, {})] }",
        "[typeof counter, typeof pending, typeof Vault, config]",
    );
    let expected = [
        "counter (a live closure)",
        "pending (a promise)",
        "config.vault (an instance with hidden state)",
        "config.jobs.0 (a proxy)",
    ];
    assert_eq!(lost, expected.map(|what| format!("the JavaScript variable {what}")));
    assert_eq!(rest, r#"["undefined","undefined","function",{"kept":1,"jobs":[null]}]"#);
}

#[test]
fn exporting_runs_none_of_the_scripts_code() {
    in_guest(|| {
        sandkeep_js::initialize();
        value(
            "let calls = 0; const count = () => { calls++ }
             const watched = [{ get a() { count() } }, new Proxy({}, { ownKeys: count, getPrototypeOf: count }), new Map([[1, 2]]), /a/g]
             Object.defineProperty(globalThis, 'lazy', { get: count, enumerable: true })
             Object.keys = Map.prototype.forEach = Map.prototype[Symbol.iterator] = Function.prototype.toString = count
             Array.prototype[Symbol.iterator] = Array.prototype.push = Object.prototype.toJSON = count",
        );
        assert_eq!(sandkeep_js::export(), sandkeep_js::export());
        assert_eq!(value("calls"), "0");
    });
}

#[test]
fn a_name_whose_declaration_failed_is_not_state() {
    in_guest(|| {
        assert!(run("const URL = missing()").unwrap().error.is_some());
        assert_eq!(sandkeep_js::export(), None);
    });
}

#[test]
fn restored_state_can_be_exported_again() {
    let first =
        in_guest(|| value("class A { n = 1 } const a = new A(), get = () => a.n").is_empty().then(sandkeep_js::export));
    let second = in_guest(|| sandkeep_js::import(&first.flatten().unwrap()).is_empty().then(sandkeep_js::export));
    let third = in_guest(|| (sandkeep_js::import(&second.flatten().unwrap()), value("a instanceof A && get()")));
    assert_eq!(third, (Vec::new(), "1".into()));
}

#[test]
fn the_first_format_is_still_read() {
    let state = r#"{"version":1,"names":[["n",["bigint","5"]],["f",[0]],["m",[1]],["gone",["lost"]]],
        "nodes":[{"type":"Function","source":"() => n * 2n","name":"f"},{"type":"Map","items":["k",[1]]}],"lost":["gone"]}"#;
    let restored = in_guest(|| (sandkeep_js::import(state), value("f() === 10n && m.get('k') === m")));
    assert_eq!(restored, (vec!["gone".to_owned()], "true".into()));
    assert!(in_guest(|| sandkeep_js::import(r#"{"version":2}"#))[0].contains("format 2"));
}
