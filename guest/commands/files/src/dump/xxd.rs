//! `xxd`

use bstr::{BString, ByteSlice};
use data_encoding::{HEXLOWER, HEXUPPER};
use sandkeep_command::{Args, Command, Context, Flag, Reader, Result, Writer, bail};
use sandkeep_runtime::fs::OpenOptions;

use super::{MAX_ROW_BYTES, Rows, printable};
use crate::node::Node;
use crate::report::Explain;
use crate::size::parse_offset;

const FLAGS: &[Flag] = &[
    ("-p", "only the digits"),
    ("-r", "turn a dump back into bytes"),
    ("-i", "as an array in C"),
    ("-n NAME", "the array's name"),
    ("-b", "in binary"),
    ("-e", "in little-endian groups"),
    ("-u", "in upper case"),
    ("-d", "offsets in decimal"),
    ("-a", "print * for lines of zeros"),
    ("-c N", "N bytes a line"),
    ("-g N", "N bytes a group"),
    ("-l N", "read only N bytes"),
    ("-s N", "start at N, or at -N from the end"),
    ("-o N", "add N to the offsets"),
];

pub const XXD: Command =
    Command::new("xxd", "[OPTION]... [FILE [OUTPUT]]", "Make a hex dump, or undo one", |cx| Box::pin(run(cx)))
        .flags(FLAGS)
        .rewriting(|words| words.iter_mut().for_each(shorten))
        .failure_status(2);

/// The long flags of xxd have one dash, and may be cut short.
fn shorten(argument: &mut BString) {
    let words = [
        "plain",
        "ps",
        "postscript",
        "revert",
        "include",
        "bits",
        "cols",
        "groupsize",
        "len",
        "seek",
        "offset",
        "name",
        "autoskip",
    ];
    if let Some(word @ &[letter, ..]) = argument.strip_prefix(b"--").or(argument.strip_prefix(b"-"))
        && words.iter().any(|long| long.as_bytes().starts_with(word))
    {
        *argument = [b'-', letter].into();
    }
}

fn number(args: &Args, name: &str) -> Result<Option<u64>> {
    let signs: &[char] = if name == "s" { &['+', '-'] } else { &['+'] };
    let parse = |text: String| {
        parse_offset(text.trim_start_matches(signs)).ok_or_else(|| format!("invalid number '{text}'").into())
    };
    args.value(name).map(ToString::to_string).map(parse).transpose()
}

async fn run(cx: &Context) -> Result {
    let args = &cx.args;
    args.counted_operands(0, 2)?;
    if let Some(given) = args.last_of(&["s", "o", "b", "e", "i"]).filter(|_| args.has("r")) {
        bail!("-r cannot be used with -{}", given.name);
    }
    let name = args.operands_or_stdin()[0].to_string();
    let reader = cx.open(&name).about(&name)?;
    let options = if args.has("r") { OpenOptions::UPDATE } else { OpenOptions::REPLACE };
    let output = match args.operands.get(1).map(ToString::to_string).filter(|name| name != "-") {
        Some(name) => Some(cx.process.open(name.as_bytes(), options).about(&name)?),
        None => None,
    };
    let out = output.clone().map_or(cx.out.clone(), Writer::new);
    if args.has("r") && args.has("p") {
        revert_plain(reader, &out).await?;
    } else if args.has("r") {
        revert(reader, &out, output.as_ref().and_then(|stream| stream.as_file()), number(args, "c")?.unwrap_or(16))
            .await?;
    } else {
        let mut skip = number(args, "s")?.unwrap_or(0);
        if args.value("s").is_some_and(|text| text.starts_with(b"-")) {
            let size = Node::new(cx, if name == "-" { "/dev/stdin" } else { &name }, true)?.metadata.size;
            skip = size.checked_sub(skip).ok_or("Sorry, cannot seek.")?;
        }
        dump(Rows::new(cx, vec![name.clone()], skip, number(args, "l")?).await?, args, &name, &out).await?;
    }
    out.flush().await
}

async fn dump(mut rows: Rows<'_>, args: &Args, name: &str, out: &Writer) -> Result {
    let style = args.last_of(&["p", "i", "b", "e"]).map_or("", |given| given.name);
    let (usual_width, usual_group) = match style {
        "p" => (30, 0),
        "i" => (12, 0),
        "b" => (6, 1),
        "e" => (16, 4),
        _ => (16, 2),
    };
    let (given_width, hex) = (number(args, "c")?, if args.has("u") { HEXUPPER } else { HEXLOWER });
    let (width, most) = (
        given_width.filter(|width| *width > 0).unwrap_or(usual_width),
        if matches!(style, "p" | "i") { MAX_ROW_BYTES } else { 256 },
    );
    let Some(width) = usize::try_from(width).ok().filter(|width| *width <= most) else {
        bail!("invalid number of columns (max. {most}).")
    };
    if style == "p" {
        let one_line = given_width == Some(0);
        while let Some((_, row)) = rows.next(width).await? {
            out.write(hex.encode(&row) + if one_line { "" } else { "\n" }).await?;
        }
        return out.write(if one_line { "\n" } else { "" }).await;
    } else if style == "i" {
        return array(rows, width, args.value("n").map_or(name.into(), ToString::to_string), args.has("u"), out).await;
    }
    let group = number(args, "g")?.unwrap_or(usual_group).min(width as u64) as usize;
    let (group, shift) = (if group == 0 { width } else { group }, number(args, "o")?.unwrap_or(0));
    let columns = width * if style == "b" { 8 } else { 2 } + width.div_ceil(group);
    let line = |offset: u64, row: &[u8]| {
        let mut digits = String::new();
        for bytes in row.chunks(group) {
            match style {
                "b" => digits.extend(bytes.iter().map(|byte| format!("{byte:08b}"))),
                "e" => {
                    digits +=
                        &format!("{:>1$}", hex.encode(&bytes.iter().rev().copied().collect::<Vec<_>>()), 2 * group)
                }
                _ => hex.encode_append(bytes, &mut digits),
            }
            digits.push(' ');
        }
        let offset = offset.wrapping_add(shift);
        let address = if args.has("d") { format!("{offset:08}") } else { format!("{offset:08x}") };
        format!(
            "{address}: {digits:columns$} {}\n",
            row.iter().map(|byte| char::from(printable(*byte))).collect::<String>()
        )
    };
    // The lines of zeros after the first are held back: one is printed after all, and more become a star.
    let (zeros, mut zero_rows) = (vec![0; width], 0_u64);
    let held = |count: u64, end: u64| match count {
        0 | 1 => String::new(),
        2 => line(end - width as u64, &zeros),
        _ => "*\n".into(),
    };
    while let Some((offset, row)) = rows.next(width).await? {
        if args.has("a") && row == zeros {
            zero_rows += 1;
        } else {
            out.push(held(std::mem::take(&mut zero_rows), offset));
        }
        if zero_rows < 2 {
            out.write(line(offset, &row)).await?;
        }
    }
    if zero_rows > 1 {
        let last = rows.offset - width as u64;
        out.push(held(zero_rows - 1, last) + &line(last, &zeros));
    }
    Ok(())
}

async fn array(mut rows: Rows<'_>, width: usize, name: String, upper: bool, out: &Writer) -> Result {
    let prefix = if name.starts_with(|letter: char| letter.is_ascii_digit()) { "__" } else { "" };
    let variable =
        (name != "-").then(|| prefix.to_owned() + &name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"));
    out.push(variable.iter().map(|variable| format!("unsigned char {variable}[] = {{\n")).collect::<String>());
    let start = rows.offset;
    while let Some((offset, row)) = rows.next(width).await? {
        let line = row.iter().map(|byte| format!("0x{byte:02x}")).collect::<Vec<_>>().join(", ");
        out.push(if offset > start { ",\n  " } else { "  " });
        out.write(if upper { line.to_uppercase() } else { line }).await?;
    }
    out.push(if rows.offset > start { "\n" } else { "" });
    out.write(
        variable
            .map(|variable| format!("}};\nunsigned int {variable}_len = {};\n", rows.offset - start))
            .unwrap_or_default(),
    )
    .await
}

fn digit(byte: u8) -> Option<u8> {
    char::from(byte).to_digit(16).map(|value| value as u8)
}

async fn revert_plain(mut reader: Reader, out: &Writer) -> Result {
    let mut high = None;
    while let Some(chunk) = reader.chunk().await? {
        for &byte in chunk.iter().filter(|byte| !byte.is_ascii_whitespace()) {
            match (high.take(), digit(byte)) {
                (Some(high), Some(low)) => out.push([high << 4 | low]),
                (_, first) => high = first,
            }
        }
        out.drain().await?;
    }
    Ok(())
}

/// Puts each line's bytes at its offset: in place if there is a file, and otherwise after zeros for any gap.
async fn revert(mut reader: Reader, out: &Writer, file: Option<&sandkeep_runtime::fs::File>, width: u64) -> Result {
    let mut position = 0;
    while let Some(line) = reader.line(b'\n').await? {
        let Some((address, mut rest)) = line.split_once_str(":") else { continue };
        let Ok(offset) = u64::from_str_radix(address.to_str_lossy().trim(), 16) else { continue };
        let mut bytes = Vec::new();
        rest = rest.trim_ascii_start();
        while let [high, low, tail @ ..] = rest.strip_prefix(b" ").unwrap_or(rest)
            && let (Some(high), Some(low)) = (digit(*high), digit(*low))
            && (bytes.len() as u64) < width
        {
            bytes.push(high << 4 | low);
            rest = tail;
        }
        if let Some(file) = file {
            file.write_at(offset.min(u64::MAX - 1), &bytes)?;
            continue;
        } else if offset < position {
            bail!("Sorry, cannot seek backwards.");
        }
        for start in (position..offset).step_by(4096) {
            out.write(&[0; 4096][..(offset - start).min(4096) as usize]).await?;
        }
        position = offset + bytes.len() as u64;
        out.write(bytes).await?;
    }
    Ok(())
}
