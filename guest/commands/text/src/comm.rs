//! `comm`.

use std::cmp::Ordering;

use sandkeep_command::{Command, Context, Result};

use crate::lines;
use crate::sorted::{self, OrderCheck};

pub const COMM: Command =
    Command::new("comm", "[OPTION]... FILE1 FILE2", "Compare two sorted files in three columns", |cx| {
        Box::pin(run(cx))
    })
    .flags(&[
        ("-1", "leave out the lines that only FILE1 has"),
        ("-2", "leave out the lines that only FILE2 has"),
        ("-3", "leave out the lines that both have"),
        sorted::CHECK,
        sorted::NO_CHECK,
        ("--output-delimiter=TEXT", "what separates the columns (a tab)"),
        ("--total", "end with the counts"),
        ("-z, --zero-terminated", "lines end with NUL"),
    ]);

async fn run(cx: &Context) -> Result {
    let (mut readers, end) = (sorted::open(cx)?, lines::terminator(cx));
    let delimiter =
        cx.args.value("output-delimiter").map_or(&b"\t"[..], |text| if text.is_empty() { b"\0" } else { text });
    let shown = ["1", "2", "3"].map(|flag| !cx.args.has(flag));
    let indents = [0, 1, 2].map(|column| delimiter.repeat(shown[..column].iter().filter(|shown| **shown).count()));
    let (mut current, mut previous) = <([Vec<u8>; 2], [Vec<u8>; 2])>::default();
    let (mut present, mut was_disordered, mut column) = ([true; 2], [false; 2], 2);
    let (mut totals, mut check) = ([0u64; 3], OrderCheck::default());
    loop {
        for side in [0, 1].into_iter().filter(|&side| column == side || column == 2) {
            std::mem::swap(&mut current[side], &mut previous[side]);
            present[side] = lines::read_into(&mut readers[side], end, &mut current[side]).await?;
            if present[side] {
                was_disordered[side] = current[side] < previous[side];
            }
            if was_disordered[side] {
                check.disorder(cx, side, format!("file {} is not in sorted order", side + 1)).await?;
            }
        }
        column = match (present, current[0].cmp(&current[1])) {
            ([false, false], _) => break,
            ([true, true], Ordering::Equal) => 2,
            ([true, false], _) | ([true, true], Ordering::Less) => 0,
            _ => 1,
        };
        check.has_unpaired |= column < 2;
        totals[column] += 1;
        if shown[column] {
            cx.out.push(&indents[column]);
            cx.out.push(&current[column % 2]);
            cx.out.write([end]).await?;
        }
    }
    if cx.args.has("total") {
        cx.out.push(bstr::join(delimiter, totals.map(|total| total.to_string()).into_iter().chain(["total".into()])));
        cx.out.push([end]);
    }
    check.finish()
}
