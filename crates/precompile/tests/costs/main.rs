//! What typical scripts cost in WebAssembly instructions and in pages of memory. Neither depends on a clock.
//!
//! `figures.txt` has each workload's name, its thousands of instructions and its pages, for the guest that Debian's clang
//! builds. After a change that is meant to move them, run this with `SANDKEEP_UPDATE_COSTS=1`.

mod growth;
mod meter;

use std::fmt::Write;
use std::sync::LazyLock;

use meter::Meter;
use sandkeep_protocol::Language::{self, JavaScript, Shell};

/// How far a cost may pass its figure, in percent.
const TOLERANCE: u64 = 15;

/// How many rows, records or rounds a workload has. It is run with ten times as many, too.
const SIZE: u64 = 2000;

/// How much more ten times the work may cost. Sorting needs the excess.
const MAX_GROWTH: u64 = 14;

const FIGURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/costs/figures.txt");

/// Shared, since compiling the guest takes longer than the tests do.
static METER: LazyLock<Meter> = LazyLock::new(Meter::new);

struct Workload {
    name: &'static str,
    language: Language,
    /// With `SIZE` for the size.
    source: &'static str,
    data: fn(u64) -> String,
    output: fn(u64) -> String,
}

fn nothing(_: u64) -> String {
    String::new()
}

fn csv(rows: u64) -> String {
    (0..rows)
        .map(|id| format!("{id},2026-01-01,product-{},{},2,1.50\n", id % 200, ["north", "south"][id as usize % 2]))
        .collect()
}

fn records(count: u64) -> String {
    let record = |id| format!(r#"{{"id":"txn_{id}","amount":3,"currency":"usd","disputed":{}}}"#, id % 2 == 0);
    format!("[{}]", Vec::from_iter((0..count).map(record)).join(","))
}

const WORKLOADS: &[Workload] = &[
    Workload {
        name: "the smallest script",
        language: JavaScript,
        source: "return 1 + 1",
        data: nothing,
        output: |_| "2".into(),
    },
    Workload {
        name: "calls in JavaScript",
        language: JavaScript,
        source: "let n = 0; while (n < SIZE / 10) n = (await echo({ n })).n + 1; return n",
        data: nothing,
        output: |size| (size / 10).to_string(),
    },
    Workload {
        name: "a large result",
        language: JavaScript,
        source: "return (await data()).filter((each) => each.disputed).reduce((sum, each) => sum + each.amount, 0)",
        data: records,
        output: |size| (size / 2 * 3).to_string(),
    },
    Workload {
        name: "to JSON and back",
        language: JavaScript,
        source: "return JSON.parse(JSON.stringify(Array.from({ length: SIZE }, (_, id) => ({ id, tags: ['a'] })))).length",
        data: nothing,
        output: |size| size.to_string(),
    },
    Workload {
        name: "sorting in JavaScript",
        language: JavaScript,
        source: "return Array.from({ length: SIZE }, (_, i) => ({ n: (i * 7919) % SIZE })).sort((a, b) => a.n - b.n)[7].n",
        data: nothing,
        output: |_| "7".into(),
    },
    Workload {
        name: "the smallest shell script",
        language: Shell,
        source: "echo 2",
        data: nothing,
        output: |_| "2\n".into(),
    },
    Workload {
        name: "calls in the shell",
        language: Shell,
        source: "n=0; while [ $n -lt $((SIZE / 10)) ]; do x=$(tool echo --n $n); n=$((n + 1)); done; echo $x",
        data: nothing,
        output: |size| format!("{{\"n\":{}}}\n", size / 10 - 1),
    },
    Workload {
        name: "awk",
        language: Shell,
        source: "awk -F, '{ revenue[$3] += $5 * $6 } END { print revenue[\"product-7\"] }'",
        data: csv,
        output: |size| format!("{}\n", size / 200 * 3),
    },
    Workload {
        name: "jq",
        language: Shell,
        source: "jq '[.[] | select(.disputed) | .amount] | add'",
        data: records,
        output: |size| format!("{}\n", size / 2 * 3),
    },
    Workload {
        name: "grep",
        language: Shell,
        source: "grep -c north",
        data: csv,
        output: |size| format!("{}\n", size / 2),
    },
    Workload {
        name: "a pipeline",
        language: Shell,
        source: "sed 's/product-//' | cut -d, -f3 | sort -n | uniq -c | wc -l",
        data: csv,
        output: |_| "200\n".into(),
    },
    Workload {
        name: "an import into SQLite",
        language: Shell,
        source: "sqlite3 :memory: '.import --csv /dev/stdin sales' 'SELECT count(*) FROM sales'",
        data: csv,
        output: |size| format!("{}\n", size - 1),
    },
];

/// A workload's thousands of instructions and its pages, as they were last accepted.
fn figures_of(figures: &str, name: &str) -> Option<[u64; 2]> {
    let (instructions, pages) =
        figures.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('\t'))?.split_once('\t')?;
    Some([instructions.parse().ok()?, pages.parse().ok()?])
}

#[test]
fn scripts_cost_no_more_than_they_did_and_grow_with_their_work() {
    let updates = std::env::var_os("SANDKEEP_UPDATE_COSTS").is_some();
    let accepted = std::fs::read_to_string(FIGURES).unwrap();
    let (mut measured, mut faults) = (String::new(), Vec::new());
    for Workload { name, language, source, data, output } in WORKLOADS {
        let [small, large] = [SIZE, 10 * SIZE].map(|size| {
            let cost = METER.run(*language, &source.replace("SIZE", &size.to_string()), &data(size));
            assert_eq!(cost.output, output(size), "{name}");
            [cost.instructions / 1000, cost.pages]
        });
        writeln!(measured, "{name}\t{}\t{}", small[0], small[1]).unwrap();
        let figures = if updates { small } else { figures_of(&accepted, name).unwrap_or_default() };
        for (index, unit) in ["thousand instructions", "pages"].into_iter().enumerate() {
            let (figure, small, large) = (figures[index], small[index], large[index]);
            // A few pages come and go with the layout of the heap.
            if small > figure + (figure * TOLERANCE / 100).max(4) {
                faults.push(format!("{name} takes {small} {unit}, and took {figure}"));
            }
            if large > small * MAX_GROWTH {
                faults.push(format!("{name} grows from {small} to {large} {unit}"));
            }
        }
    }
    if updates {
        std::fs::write(FIGURES, measured).unwrap();
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Each process copies this memory before its first run, at about a millisecond for each MB.
#[test]
fn the_starting_memory_stays_small() {
    const MAX_BYTES: usize = 5_800_000;
    let memory = METER.starting_memory();
    let used_bytes = memory.chunks(4096).filter(|page| page.iter().any(|&byte| byte != 0)).count() * 4096;
    assert!(used_bytes <= MAX_BYTES, "it has {used_bytes} bytes. Is a large `const` in it more than once?");
}
