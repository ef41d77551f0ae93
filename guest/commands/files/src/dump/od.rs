//! `od`

use sandkeep_command::{Command, Context, Result, bail, choose};

use super::{MAX_ROW_BYTES, Rows, character, integer, printable};
use crate::report::{flag_text, operands_or};
use crate::size::offset_flag;

pub const OD: Command =
    Command::new("od", "[OPTION]... [FILE]...", "Dump bytes in octal and other forms", |cx| Box::pin(run(cx))).flags(
        &[
            ("-A, --address-radix=RADIX", "offsets in d, o or x, or n for none"),
            ("-t, --format=TYPES", "a, c, or d, f, o, u or x with a size; z adds the text"),
            ("-j, --skip-bytes=N", "pass over N bytes"),
            ("-N, --read-bytes=N", "read only N bytes"),
            ("-w, --width[=N]", "N bytes a line, in place of 16"),
            ("-v, --output-duplicates", "print repeated lines too"),
            ("--endian=ORDER", "big or little"),
            ("-a", "as -t a"),
            ("-b", "as -t o1"),
            ("-c", "as -t c"),
            ("-d", "as -t u2"),
            ("-D", "as -t u4"),
            ("-f", "as -t f4"),
            ("-F, -e", "as -t f8"),
            ("-i", "as -t d4"),
            ("-l, -I, -L", "as -t d8"),
            ("-o, -B", "as -t o2"),
            ("-O", "as -t o4"),
            ("-s", "as -t d2"),
            ("-x, -h", "as -t x2"),
            ("-X, -H", "as -t x4"),
        ],
    );

const NAMES: &str = "nul soh stx etx eot enq ack bel bs ht nl vt ff cr so si dle dc1 dc2 dc3 dc4 nak syn etb can em sub esc fs gs rs us sp";

struct Type {
    letter: char,
    size: usize,
    with_text: bool,
}

fn parse_types(text: &str, types: &mut Vec<Type>) -> Option<()> {
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let size = match letter {
            'a' | 'c' => 1,
            'd' | 'o' | 'u' | 'x' | 'f' => {
                match letters.next_if(|size| size.is_ascii_digit() || size.is_ascii_uppercase()) {
                    Some('1' | 'C') if letter != 'f' => 1,
                    Some('2' | 'S') if letter != 'f' => 2,
                    Some('4' | 'I' | 'F') => 4,
                    None if letter != 'f' => 4,
                    Some('L') if letter != 'f' => 8,
                    Some('8' | 'D') | None => 8,
                    Some(_) => return None,
                }
            }
            _ => return None,
        };
        types.push(Type { letter, size, with_text: letters.next_if_eq(&'z').is_some() });
    }
    Some(())
}

/// A float's shortest digits, set out as `%g` does with at least this precision.
fn float(scientific: String, plain: String, precision: usize) -> String {
    let Some((digits, exponent)) = scientific.split_once('e') else { return plain.to_lowercase() };
    let (exponent, count) = (exponent.parse::<i32>().unwrap_or(0), digits.bytes().filter(u8::is_ascii_digit).count());
    if (-4..precision.max(count) as i32).contains(&exponent) { plain } else { format!("{digits}e{exponent:+03}") }
}

impl Type {
    /// The width of a field, with the space before it.
    fn width(&self) -> usize {
        let widths = match self.letter {
            'd' => [4, 6, 11, 20],
            'u' => [3, 5, 10, 20],
            'x' => [2, 4, 8, 16],
            'f' => [0, 0, 15, 24],
            _ => [3, 6, 11, 22],
        };
        1 + widths[self.size.ilog2() as usize]
    }

    fn field(&self, bytes: &[u8], big_endian: bool) -> String {
        let (value, digits) = (integer(bytes, self.size, self.letter == 'd', big_endian), self.width() - 1);
        match (self.letter, bytes[0] & 0x7f) {
            ('c', _) => character(bytes[0]),
            ('a', 0x7f) => "del".into(),
            ('a', byte) => NAMES.split(' ').nth(byte.into()).map_or_else(|| char::from(byte).into(), String::from),
            ('o', _) => format!("{value:0digits$o}"),
            ('x', _) => format!("{value:0digits$x}"),
            ('f', _) if self.size == 4 => {
                float(format!("{:e}", f32::from_bits(value as u32)), f32::from_bits(value as u32).to_string(), 6)
            }
            ('f', _) => {
                float(format!("{:e}", f64::from_bits(value as u64)), f64::from_bits(value as u64).to_string(), 15)
            }
            _ => value.to_string(),
        }
    }

    /// The fields of a row, spread over `columns` so that the lines of different types align.
    fn line(&self, row: &[u8], row_bytes: usize, columns: usize, big_endian: bool) -> String {
        let fields = row_bytes / self.size;
        let padding = |left: usize| ((columns - fields * self.width()) as u64 * left as u64 / fields as u64) as usize;
        let mut line = String::new();
        for (index, bytes) in row.chunks(self.size).enumerate() {
            let width = self.width() + padding(fields - index) - padding(fields - index - 1);
            line += &format!("{:>width$}", self.field(bytes, big_endian));
        }
        if self.with_text {
            let text: String = row.iter().map(|byte| char::from(printable(*byte))).collect();
            line += &format!("{}  >{text}<", " ".repeat(columns.saturating_sub(line.len())));
        }
        line + "\n"
    }
}

fn types(cx: &Context) -> Result<Vec<Type>> {
    let mut types = Vec::new();
    for given in &cx.args.flags {
        let short = ["a", "o1", "c", "u2", "u4", "f4", "f8", "d4", "d8", "o2", "o4", "d2", "x2", "x4"];
        let text = match (given.name, "abcdDfFiloOsxX".find(given.name)) {
            ("t", _) => given.value.as_ref().map(ToString::to_string).unwrap_or_default(),
            (_, Some(index)) => short[index].into(),
            _ => continue,
        };
        parse_types(&text, &mut types).ok_or_else(|| format!("invalid type string '{text}'"))?;
    }
    types.extend(types.is_empty().then_some(Type { letter: 'o', size: 2, with_text: false }));
    Ok(types)
}

async fn run(cx: &Context) -> Result {
    let types = types(cx)?;
    let radix = choose("--address-radix", flag_text(cx, "A").unwrap_or("o".into()), &["o", "d", "x", "none"])?;
    let big_endian =
        choose("--endian", flag_text(cx, "endian").unwrap_or("little".into()), &["big", "little"])? == "big";
    let address = |offset: u64| match radix {
        "o" => format!("{offset:07o}"),
        "d" => format!("{offset:07}"),
        "x" => format!("{offset:06x}"),
        _ => String::new(),
    };
    let unit = types.iter().map(|kind| kind.size).max().unwrap_or(1);
    let mut row_bytes = cx.args.number("w", "width")?.unwrap_or(if cx.args.has("w") { 32 } else { 16 });
    if row_bytes > MAX_ROW_BYTES {
        bail!("the width is more than {MAX_ROW_BYTES}");
    } else if row_bytes == 0 || row_bytes % unit != 0 {
        cx.warn(format!("warning: invalid width {row_bytes}; using {unit} instead")).await;
        row_bytes = unit;
    }
    let columns = types.iter().map(|kind| kind.width() * (row_bytes / kind.size)).max().unwrap_or(0);
    let skip = offset_flag(cx, "j")?.unwrap_or(0);
    let mut rows = Rows::new(cx, operands_or(cx, "-"), skip, offset_flag(cx, "N")?).await?;
    if rows.offset < skip {
        bail!("cannot skip past end of combined input");
    }
    while let Some((offset, row)) = rows.next_distinct(row_bytes).await? {
        for (index, kind) in types.iter().enumerate() {
            cx.out.push(if index == 0 { address(offset) } else { " ".repeat(address(0).len()) });
            cx.out.write(kind.line(&row, row_bytes, columns, big_endian)).await?;
        }
    }
    if radix != "none" && (rows.offset > 0 || cx.status() == 0) {
        cx.out.push(address(rows.offset) + "\n");
    }
    Ok(())
}
