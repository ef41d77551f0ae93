//! `base64`, `base32` and `basenc`

use data_encoding::{BASE32, BASE32HEX, BASE64, BASE64URL, Encoding, HEXUPPER};
use sandkeep_command::{Command, Context, Flag, Reader, Result, bail};

use crate::report::{Explain, counted_operands, last_flag};

const DECODE: Flag = ("-d, --decode", "decode");
const IGNORE: Flag = ("-i, --ignore-garbage", "pass over what is not in the alphabet");
const WRAP: Flag = ("-w, --wrap=COLUMNS", "break lines after COLUMNS, in place of 76; 0 for never");
const FLAGS: &[Flag] = &[DECODE, IGNORE, WRAP];

pub const BASE_64: Command =
    Command::new("base64", "[OPTION]... [FILE]", "Encode or decode Base64", |cx| Box::pin(run(cx, BASE64)))
        .flags(FLAGS);

pub const BASE_32: Command =
    Command::new("base32", "[OPTION]... [FILE]", "Encode or decode Base32", |cx| Box::pin(run(cx, BASE32)))
        .flags(FLAGS);

pub const BASENC: Command =
    Command::new("basenc", "ENCODING [OPTION]... [FILE]", "Encode or decode", |cx| Box::pin(basenc(cx))).flags(&[
        ("--base64", "as base64"),
        ("--base64url", "Base64 with - and _"),
        ("--base32", "as base32"),
        ("--base32hex", "Base32 with digits first"),
        ("--base16", "hexadecimal"),
        DECODE,
        IGNORE,
        WRAP,
    ]);

async fn basenc(cx: &Context) -> Result {
    let encoding = match last_flag(cx, &["base64", "base64url", "base32", "base32hex", "base16"]) {
        "base64" => BASE64,
        "base64url" => BASE64URL,
        "base32" => BASE32,
        "base32hex" => BASE32HEX,
        "base16" => HEXUPPER,
        _ => bail!("missing encoding type"),
    };
    run(cx, encoding).await
}

async fn run(cx: &Context, encoding: Encoding) -> Result {
    let width = cx.args.number("w", "wrap size")?.unwrap_or(76);
    let name = counted_operands(cx, 0, 1)?.pop().unwrap_or("-".into());
    let reader = cx.open(&name).about(&name)?;
    if cx.args.has("d") { decode(cx, &encoding, reader).await } else { encode(cx, &encoding, reader, width).await }
}

async fn encode(cx: &Context, encoding: &Encoding, mut reader: Reader, width: usize) -> Result {
    let (group_bytes, mut column, mut more) = (encoding.encode_len(1) * encoding.bit_width() / 8, 0, true);
    while more {
        more = reader.read_more().await?;
        let length = reader.buffered().len();
        let text = encoding.encode(reader.consume(if more { length - length % group_bytes } else { length }));
        let mut rest = text.as_bytes();
        while width > 0 && column + rest.len() >= width {
            let line;
            (line, rest) = rest.split_at(width - std::mem::take(&mut column));
            cx.out.push(line);
            cx.out.push("\n");
        }
        column += if width > 0 { rest.len() } else { 0 };
        cx.out.write(rest).await?;
    }
    cx.out.write(if column > 0 { "\n" } else { "" }).await
}

async fn decode(cx: &Context, strict: &Encoding, mut reader: Reader) -> Result {
    let mut specification = strict.specification();
    specification.check_trailing_bits = false;
    let encoding = specification.encoding().map_err(|error| error.to_string())?;
    let is_symbol = |byte: &u8| specification.symbols.as_bytes().contains(byte);
    let kept: [bool; 256] = std::array::from_fn(|byte| match byte as u8 {
        b'\n' => false,
        byte => byte == b'=' || !cx.args.has("i") || is_symbol(&byte),
    });
    let (group, mut pending) = (encoding.encode_len(1), Vec::new());
    while let Some(chunk) = reader.chunk().await? {
        pending.extend(chunk.iter().filter(|byte| kept[usize::from(**byte)]));
        let whole = pending.len() - pending.len() % group;
        let mut bytes = vec![0; whole / group * (group * encoding.bit_width() / 8)];
        let result = encoding.decode_mut(&pending[..whole], &mut bytes);
        let (read, written) = result.map_or_else(|partial| (partial.read, partial.written), |written| (whole, written));
        cx.out.write(&bytes[..written]).await?;
        pending.drain(..read);
        if result.is_err() {
            break;
        }
    }
    if pending.is_empty() {
        return Ok(());
    }
    // What the broken group does hold is printed first, so that text without its padding is still decoded.
    let symbols = pending.iter().take(group).take_while(|byte| is_symbol(byte)).count();
    let padded = |length: usize| encoding.decode(&[&pending[..length], &b"========"[..group - length]].concat()).ok();
    cx.out.push((1..=symbols).rev().find_map(padded).unwrap_or_default());
    bail!("invalid input")
}
