//! Sweeps JavaScript's built-ins at one size and at ten times it, to find those whose cost grows faster than their work.

use sandkeep_protocol::Language::JavaScript;

use crate::{METER, SIZE};

/// How much more ten times the work may cost. Sorting, longer numbers and tables that double need the excess.
const MAX_GROWTH: u64 = 16;

/// What each line of `sweep.txt` can use.
const PRELUDE: &str = "const repeat = (step) => { for (let i = 0; i < N; i++) step(i) }
    const make = (item) => Array.from({ length: N }, (_, i) => item(i))
    const numbers = () => make((i) => (i * 7919) % N), names = () => numbers().map((i) => 'name' + i)";

#[test]
fn built_ins_grow_with_their_work() {
    let lines = include_str!("sweep.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut faults = Vec::new();
    for line in lines {
        let cost = |size| METER.run(JavaScript, &format!("const N = {size}; {PRELUDE}; {line}; return 0"), "");
        // The first run shows what does not depend on the size, such as loading a module.
        let [fixed, small, large] = [1, SIZE, 10 * SIZE].map(|size| cost(size).instructions);
        let growth = large.saturating_sub(fixed) / small.saturating_sub(fixed).max(1);
        if growth >= MAX_GROWTH {
            faults.push(format!("ten times the size costs {growth} times as much: {line}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
