//! `expand` and `unexpand`, which count a byte as a column.

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Flag, Result, bail};

use crate::lines;
use crate::operands::leading_number;

const TABS: Flag = ("-t, --tabs=LIST", "the distance between tab stops (8), or their columns; a last /N or +N repeats");
const NUMBER: Flag = ("-NUM", "tab stops are NUM apart");

pub const EXPAND: Command =
    Command::new("expand", "[OPTION]... [FILE]...", "Turn tabs into spaces", |cx| Box::pin(run(cx, true))).flags(&[
        ("-i, --initial", "only at the start of lines"),
        TABS,
        NUMBER,
    ]);

pub const UNEXPAND: Command =
    Command::new("unexpand", "[OPTION]... [FILE]...", "Turn spaces at the start of lines into tabs", |cx| {
        Box::pin(run(cx, false))
    })
    .flags(&[
        ("-a, --all", "anywhere in a line; -t implies it"),
        ("--first-only", "only at the start, even with -t"),
        TABS,
        NUMBER,
    ]);

const FURTHEST_STOP: usize = 1 << 20;

pub struct Stops {
    listed: Vec<usize>,
    /// After those listed, stops come at this distance, counted from this column.
    repeating: Option<(usize, usize)>,
}

impl Stops {
    pub const EVERY_EIGHT: Self = Self { listed: Vec::new(), repeating: Some((8, 0)) };

    fn parse(cx: &Context) -> Result<Self> {
        let mut stops = Self { listed: Vec::new(), repeating: None };
        let lists = cx.args.values("NUM").chain(cx.args.values("t"));
        for item in lists.flat_map(|list| list.fields_with(|next| next == ',' || next == ' ')) {
            let (last, repeats) = (stops.listed.last().copied().unwrap_or(0), matches!(item[0], b'/' | b'+'));
            match leading_number(&item[usize::from(repeats)..]) {
                _ if stops.repeating.is_some() => bail!("'/' and '+' are allowed only with the last value"),
                Some((0, b"")) => bail!("tab size cannot be 0"),
                Some((size, b"")) if size > FURTHEST_STOP => bail!("tab stop is too large '{size}'"),
                Some((size, b"")) if repeats => stops.repeating = Some((size, if item[0] == b'+' { last } else { 0 })),
                Some((column, b"")) if column <= last => bail!("tab sizes must be ascending"),
                Some((column, b"")) => stops.listed.push(column),
                _ => bail!("tab size contains invalid character(s): '{}'", item.as_bstr()),
            }
        }
        if stops.repeating.is_none() && stops.listed.len() < 2 {
            stops.repeating = Some((stops.listed.pop().unwrap_or(8), 0));
        }
        Ok(stops)
    }

    fn after(&self, column: usize) -> Option<usize> {
        let listed = self.listed.get(self.listed.partition_point(|&stop| stop <= column)).copied();
        listed.or_else(|| self.repeating.map(|(size, origin)| column + size - (column - origin) % size))
    }
}

async fn run(cx: &Context, expands: bool) -> Result {
    let stops = Stops::parse(cx)?;
    let is_initial =
        if expands { cx.args.has("i") } else { cx.args.has("first-only") || cx.args.last_of(&["a", "t"]).is_none() };
    lines::filter_operands(cx, b'\n', &mut |line, out| {
        if expands {
            expand(line, &stops, is_initial, out)
        } else {
            unexpand(line, &stops, is_initial, out)
        }
        Ok(())
    })
    .await
}

fn advance(column: usize, byte: u8) -> usize {
    if byte == 8 { column.saturating_sub(1) } else { column + 1 }
}

/// Adds a line with spaces for its tabs.
pub fn expand(line: &[u8], stops: &Stops, is_initial: bool, out: &mut Vec<u8>) {
    let (converted, rest) = lines::span(line, |byte| !is_initial || lines::is_blank(byte));
    let mut column = 0;
    for &byte in converted {
        if byte == b'\t' {
            let stop = stops.after(column).unwrap_or(column + 1);
            out.resize(out.len() + stop - std::mem::replace(&mut column, stop), b' ');
        } else {
            out.push(byte);
            column = advance(column, byte);
        }
    }
    out.extend_from_slice(rest);
}

fn unexpand(line: &[u8], stops: &Stops, is_initial: bool, out: &mut Vec<u8>) {
    let length = lines::span(line, |byte| !is_initial || lines::is_blank(byte)).0.len();
    let (mut column, mut spaces) = (0, 0);
    for (index, &byte) in line.iter().enumerate() {
        match stops.after(column).filter(|_| index < length && lines::is_blank(&byte)) {
            Some(stop) if byte == b'\t' || column + 1 == stop => {
                let is_in_run = index == 0
                    || lines::is_blank(&line[index - 1])
                    || line.get(index + 1).is_some_and(lines::is_blank) && stops.after(stop).is_some();
                out.truncate(out.len() - std::mem::take(&mut spaces));
                out.push(if is_in_run { b'\t' } else { byte });
                column = stop;
            }
            stop => {
                spaces = if stop.is_some() { spaces + 1 } else { 0 };
                out.push(byte);
                column = advance(column, byte);
            }
        }
    }
}
