//! `join`.

use std::cmp::Ordering;
use std::ops::Range;

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Reader, Result, bail};

use crate::sorted::{self, OrderCheck};
use crate::{lines, operands};

pub const JOIN: Command =
    Command::new("join", "[OPTION]... FILE1 FILE2", "Join the lines of two sorted files on a field", |cx| {
        Box::pin(run(cx))
    })
    .flags(&[
        ("-a FILENUM", "also print the lines of file 1 or 2 that have no partner"),
        ("-v FILENUM", "print only those"),
        ("-e TEXT", "print TEXT for empty fields"),
        ("-i, --ignore-case", "take upper and lower case as alike"),
        ("-j FIELD", "join on this field of both files"),
        ("-1 FIELD", "join on this field of file 1"),
        ("-2 FIELD", "join on this field of file 2"),
        ("-o FORMAT", "the fields to print, as in 0,1.2,2.3; or auto"),
        ("-t CHAR", "what separates fields (blanks)"),
        sorted::CHECK,
        sorted::NO_CHECK,
        ("--header", "join the first lines whatever they hold"),
        ("-z, --zero-terminated", "lines end with NUL"),
    ]);

#[derive(Default)]
struct Line {
    text: Vec<u8>,
    fields: Vec<Range<usize>>,
    key: Vec<u8>,
}

impl Line {
    fn field(&self, index: usize) -> &[u8] {
        self.fields.get(index).map_or(&[], |range| &self.text[range.clone()])
    }
}

struct Joiner<'a> {
    cx: &'a Context,
    readers: [Reader; 2],
    numbers: [u64; 2],
    last_keys: [Vec<u8>; 2],
    key_fields: [usize; 2],
    separator: Option<u8>,
    end: u8,
    folds: bool,
    filler: &'a [u8],
    /// The side and field of each column, or `None` for the key. If it is empty, all fields are printed.
    format: Vec<Option<(usize, usize)>>,
    check: OrderCheck,
}

fn parse_format(cx: &Context) -> Result<Vec<Option<(usize, usize)>>> {
    let items =
        cx.args.values("o").filter(|list| *list != "auto").flat_map(|list| list.split(|byte| b", \t".contains(byte)));
    let parse = |item: &[u8]| match item {
        b"0" => Ok(None),
        [file @ (b'1' | b'2'), b'.', field @ ..] if let Some((field @ 1.., b"")) = operands::leading_number(field) => {
            Ok(Some((usize::from(file - b'1'), field - 1)))
        }
        _ => bail!("invalid field specifier: '{}'", item.as_bstr()),
    };
    items.map(parse).collect()
}

async fn run(cx: &Context) -> Result {
    let mut prints_unpaired = [false; 2];
    for file in cx.args.values("a").chain(cx.args.values("v")) {
        prints_unpaired[["1", "2"]
            .iter()
            .position(|known| *known == file)
            .ok_or_else(|| format!("invalid field number: '{file}'"))?] = true;
    }
    let field = |flag| operands::count(cx, flag, "field number", 1);
    let mut joiner = Joiner {
        cx,
        numbers: [0; 2],
        last_keys: Default::default(),
        key_fields: [field("1")?.or(field("j")?), field("2")?.or(field("j")?)].map(|field| field.unwrap_or(1) - 1),
        separator: operands::separator(&cx.args, Some(b'\n'))?,
        end: lines::terminator(cx),
        folds: cx.args.has("i"),
        filler: cx.args.value("e").map_or(b"", |text| text),
        format: parse_format(cx)?,
        check: OrderCheck::default(),
        readers: sorted::open(cx)?,
    };
    let mut next = [joiner.read(0).await?, joiner.read(1).await?];
    if joiner.format.is_empty() && cx.args.has("o") {
        let counts = next.each_ref().map(|line| line.as_ref().map_or(0, |line| line.fields.len()));
        joiner.format = joiner.all_fields(counts).collect();
    }
    if cx.args.has("header") && next.iter().any(Option::is_some) {
        joiner.print(next.each_ref().map(Option::as_ref)).await?;
        joiner.last_keys = Default::default();
        next = [joiner.read(0).await?, joiner.read(1).await?];
    }
    let prints_pairs = !cx.args.has("v");
    loop {
        let side = match &next {
            [None, None] => return joiner.check.finish(),
            [Some(left), Some(right)] => match left.key.cmp(&right.key) {
                Ordering::Equal => {
                    let groups = [joiner.group(0, &mut next[0]).await?, joiner.group(1, &mut next[1]).await?];
                    for left in groups[0].iter().filter(|_| prints_pairs) {
                        for right in &groups[1] {
                            joiner.print([Some(left), Some(right)]).await?;
                        }
                    }
                    continue;
                }
                order => usize::from(order.is_gt()),
            },
            [left, _] => usize::from(left.is_none()),
        };
        if prints_unpaired[side] {
            joiner.print([0, 1].map(|at| next[at].as_ref().filter(|_| at == side))).await?;
        }
        next[side] = joiner.read(side).await?;
        joiner.check.has_unpaired |= next[1 - side].is_some();
    }
}

impl Joiner<'_> {
    async fn read(&mut self, side: usize) -> Result<Option<Line>> {
        let mut line = Line::default();
        if !lines::read_into(&mut self.readers[side], self.end, &mut line.text).await? {
            return Ok(None);
        }
        let mut start = 0;
        for field in
            line.text.split(|byte| self.separator.map_or(b" \t\n".contains(byte), |separator| separator == *byte))
        {
            let is_trailing = start == line.text.len() && !line.fields.is_empty();
            if !field.is_empty() || is_trailing || self.separator.is_some() && !line.text.is_empty() {
                line.fields.push(start..start + field.len());
            }
            start += field.len() + 1;
        }
        let key = line.field(self.key_fields[side]);
        line.key = if self.folds { key.to_ascii_uppercase() } else { key.to_vec() };
        self.numbers[side] += 1;
        if line.key < self.last_keys[side] {
            let message = format!(
                "{}:{}: is not sorted: {}",
                self.cx.args.operands[side],
                self.numbers[side],
                line.text.as_bstr()
            );
            self.check.disorder(self.cx, side, message).await?;
        }
        self.last_keys[side].clone_from(&line.key);
        Ok(Some(line))
    }

    /// Takes the next line and those after it that have its key.
    async fn group(&mut self, side: usize, next: &mut Option<Line>) -> Result<Vec<Line>> {
        let mut group = Vec::<Line>::new();
        while let Some(line) = next.take_if(|line| group.first().is_none_or(|first| first.key == line.key)) {
            group.push(line);
            *next = self.read(side).await?;
        }
        Ok(group)
    }

    fn all_fields(&self, counts: [usize; 2]) -> impl Iterator<Item = Option<(usize, usize)>> {
        let fields = [0, 1].into_iter().flat_map(move |side| (0..counts[side]).map(move |field| (side, field)));
        [None].into_iter().chain(fields.filter(|&(side, field)| field != self.key_fields[side]).map(Some))
    }

    async fn print(&self, lines: [Option<&Line>; 2]) -> Result {
        let counts = lines.map(|line| line.map_or(0, |line| line.fields.len()));
        let columns = self.format.iter().copied().chain(self.all_fields(counts).take_while(|_| self.format.is_empty()));
        let key_side = usize::from(lines[0].is_none());
        for (index, column) in columns.enumerate() {
            let (side, field) = column.unwrap_or((key_side, self.key_fields[key_side]));
            let text = lines[side].map(|line| line.field(field)).filter(|text| !text.is_empty());
            self.cx.out.buffer().extend((index > 0).then(|| self.separator.unwrap_or(b' ')));
            self.cx.out.push(text.unwrap_or(self.filler));
        }
        self.cx.out.write([self.end]).await
    }
}
