//! What typical scripts cost in WebAssembly instructions and in pages of memory. Neither depends on a clock.
//!
//! The figures are those of the guest that Debian's clang builds. After a change that is meant to move them, copy the new
//! ones from the failure.

mod meter;

use meter::Meter;
use sandkeep_protocol::Language::{self, JavaScript, Shell};

/// How far a cost may pass its figure, in percent.
const TOLERANCE: u64 = 15;

/// How many rows, records or rounds a workload has. It is run with ten times as many, too.
const SIZE: u64 = 2000;

/// How much more ten times the work may cost. Sorting needs the excess.
const MAX_GROWTH: u64 = 14;

struct Workload {
    name: &'static str,
    language: Language,
    /// With `SIZE` for the size.
    source: &'static str,
    data: fn(u64) -> String,
    output: fn(u64) -> String,
    thousand_instructions: u64,
    pages: u64,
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
        thousand_instructions: 138,
        pages: 40,
    },
    Workload {
        name: "calls in JavaScript",
        language: JavaScript,
        source: "let n = 0; while (n < SIZE / 10) n = (await echo({ n })).n + 1; return n",
        data: nothing,
        output: |size| (size / 10).to_string(),
        thousand_instructions: 16_790,
        pages: 75,
    },
    Workload {
        name: "a large result",
        language: JavaScript,
        source: "return (await data()).filter((each) => each.disputed).reduce((sum, each) => sum + each.amount, 0)",
        data: records,
        output: |size| (size / 2 * 3).to_string(),
        thousand_instructions: 20_146,
        pages: 176,
    },
    Workload {
        name: "to JSON and back",
        language: JavaScript,
        source: "return JSON.parse(JSON.stringify(Array.from({ length: SIZE }, (_, id) => ({ id, tags: ['a'] })))).length",
        data: nothing,
        output: |size| size.to_string(),
        thousand_instructions: 32_145,
        pages: 178,
    },
    Workload {
        name: "sorting in JavaScript",
        language: JavaScript,
        source: "return Array.from({ length: SIZE }, (_, i) => ({ n: (i * 7919) % SIZE })).sort((a, b) => a.n - b.n)[7].n",
        data: nothing,
        output: |_| "7".into(),
        thousand_instructions: 25_147,
        pages: 113,
    },
    Workload {
        name: "the smallest shell script",
        language: Shell,
        source: "echo 2",
        data: nothing,
        output: |_| "2\n".into(),
        thousand_instructions: 83,
        pages: 14,
    },
    Workload {
        name: "calls in the shell",
        language: Shell,
        source: "n=0; while [ $n -lt $((SIZE / 10)) ]; do x=$(tool echo --n $n); n=$((n + 1)); done; echo $x",
        data: nothing,
        output: |size| format!("{{\"n\":{}}}\n", size / 10 - 1),
        thousand_instructions: 16_113,
        pages: 21,
    },
    Workload {
        name: "awk",
        language: Shell,
        source: "awk -F, '{ revenue[$3] += $5 * $6 } END { print revenue[\"product-7\"] }'",
        data: csv,
        output: |size| format!("{}\n", size / 200 * 3),
        thousand_instructions: 5046,
        pages: 60,
    },
    Workload {
        name: "jq",
        language: Shell,
        source: "jq '[.[] | select(.disputed) | .amount] | add'",
        data: records,
        output: |size| format!("{}\n", size / 2 * 3),
        thousand_instructions: 28_857,
        pages: 134,
    },
    Workload {
        name: "grep",
        language: Shell,
        source: "grep -c north",
        data: csv,
        output: |size| format!("{}\n", size / 2),
        thousand_instructions: 865,
        pages: 38,
    },
    Workload {
        name: "a pipeline",
        language: Shell,
        source: "sed 's/product-//' | cut -d, -f3 | sort -n | uniq -c | wc -l",
        data: csv,
        output: |_| "200\n".into(),
        thousand_instructions: 10_014,
        pages: 87,
    },
];

#[test]
fn scripts_cost_no_more_than_they_did_and_grow_with_their_work() {
    let meter = Meter::new();
    let mut faults = Vec::new();
    for Workload { name, language, source, data, output, thousand_instructions, pages } in WORKLOADS {
        let [small, large] = [SIZE, 10 * SIZE].map(|size| {
            let cost = meter.run(*language, &source.replace("SIZE", &size.to_string()), &data(size));
            assert_eq!(cost.output, output(size), "{name}");
            cost
        });
        for (unit, figure, small, large) in [
            ("thousand instructions", thousand_instructions, small.instructions / 1000, large.instructions / 1000),
            ("pages", pages, small.pages, large.pages),
        ] {
            // A few pages come and go with the layout of the heap.
            if small > figure + (figure * TOLERANCE / 100).max(4) {
                faults.push(format!("{name} takes {small} {unit}, and took {figure}"));
            }
            if large > small * MAX_GROWTH {
                faults.push(format!("{name} grows from {small} to {large} {unit}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
