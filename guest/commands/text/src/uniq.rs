//! `uniq`.

use std::io::Write;

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Result, Writer, bail, choose};

use crate::lines::{self, is_blank, span};
use crate::operands;

pub const UNIQ: Command =
    Command::new("uniq", "[OPTION]... [INPUT [OUTPUT]]", "Merge neighbouring lines that are alike", |cx| {
        Box::pin(run(cx))
    })
    .flags(&[
        ("-c, --count", "put the count before each line"),
        ("-d, --repeated", "print only repeated lines, once each"),
        ("-D", "print all repeated lines"),
        ("--all-repeated[=METHOD]", "like -D, with empty lines: none, prepend or separate"),
        ("--group[=METHOD]", "print all lines, with empty lines: separate, prepend, append or both"),
        ("-u, --unique", "print only lines that are not repeated"),
        ("-f, --skip-fields=N", "do not compare the first N fields"),
        ("-NUM", "same as -f NUM"),
        ("-s, --skip-chars=N", "do not compare the first N bytes"),
        ("-w, --check-chars=N", "compare at most N bytes"),
        ("-i, --ignore-case", "take upper and lower case as alike"),
        ("-z, --zero-terminated", "lines end with NUL"),
    ]);

struct Groups {
    out: Writer,
    end: u8,
    counts: bool,
    prints_single: bool,
    prints_repeated: bool,
    prints_all: bool,
    spacing: &'static str,
    has_printed: bool,
    /// The group's first line; with `prints_all`, its latest.
    line: Vec<u8>,
    size: u64,
}

async fn run(cx: &Context) -> Result {
    let names = cx.args.counted_operands(0, 2)?;
    let fields = operands::count(cx, "f", "number of fields to skip", 0)?;
    let fields = fields.or(operands::count(cx, "NUM", "number of fields to skip", 0)?).unwrap_or(0);
    let skipped = operands::count(cx, "s", "number of bytes to skip", 0)?.unwrap_or(0);
    let checked = operands::count(cx, "w", "number of bytes to compare", 0)?.unwrap_or(usize::MAX);
    let (is_grouped, all_repeated) = (cx.args.has("group"), cx.args.last_of(&["D", "all-repeated"]).is_some());
    if is_grouped && cx.args.last_of(&["c", "d", "D", "all-repeated", "u"]).is_some() {
        bail!("--group is mutually exclusive with -c/-d/-D/-u");
    } else if all_repeated && cx.args.has("c") {
        bail!("printing all duplicated lines and repeat counts is meaningless");
    }
    let spacing = match (cx.args.value("group"), cx.args.value("all-repeated")) {
        (Some(method), _) => choose("--group", method, &["prepend", "append", "separate", "both"])?,
        (_, Some(method)) => choose("--all-repeated", method, &["none", "prepend", "separate"])?,
        _ if is_grouped => "separate",
        _ => "none",
    };
    let mut reader = lines::open(cx, cx.args.operands_or_stdin()[0])?;
    let (end, ignore_case) = (lines::terminator(cx), cx.args.has("i"));
    let mut groups = Groups {
        out: operands::output(cx, names.get(1).filter(|name| *name != "-").map(|name| name.as_bstr()))?,
        end,
        counts: cx.args.has("c"),
        prints_single: !cx.args.has("d") && !all_repeated,
        prints_repeated: !cx.args.has("u"),
        prints_all: all_repeated || is_grouped,
        spacing,
        has_printed: false,
        line: Vec::new(),
        size: 0,
    };
    while let Some(block) = reader.lines(end).await? {
        for line in lines::split(block, end).map(|line| lines::trim(line, end)) {
            let (old, new) = (key(&groups.line, fields, skipped, checked), key(line, fields, skipped, checked));
            groups.add(line, groups.size > 0 && if ignore_case { old.eq_ignore_ascii_case(new) } else { old == new });
        }
        groups.out.drain().await?;
    }
    groups.close();
    if groups.has_printed && matches!(spacing, "append" | "both") {
        groups.out.push([end]);
    }
    groups.out.flush().await
}

#[inline]
fn key(mut line: &[u8], fields: usize, skipped: usize, checked: usize) -> &[u8] {
    for _ in 0..fields.min(line.len()) {
        line = span(span(line, is_blank).1, |byte| !is_blank(byte)).1;
    }
    line = &line[skipped.min(line.len())..];
    &line[..checked.min(line.len())]
}

impl Groups {
    #[inline]
    fn add(&mut self, line: &[u8], is_alike: bool) {
        if !is_alike {
            self.close();
        } else if self.prints_all {
            self.print();
        }
        self.size += 1;
        if !is_alike || self.prints_all {
            line.clone_into(&mut self.line);
        }
    }

    fn close(&mut self) {
        if self.size == 1 && self.prints_single || self.size > 1 && self.prints_repeated {
            self.print();
        }
        self.size = 0;
    }

    fn print(&mut self) {
        let mut out = self.out.buffer();
        if self.prints_all
            && self.size == 1
            && self.spacing != "none"
            && (self.has_printed || matches!(self.spacing, "prepend" | "both"))
        {
            out.push(self.end);
        }
        self.has_printed = true;
        if self.counts {
            _ = write!(out, "{:7} ", self.size);
        }
        out.extend_from_slice(&self.line);
        out.push(self.end);
    }
}
