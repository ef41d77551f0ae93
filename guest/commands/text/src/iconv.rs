//! `iconv`.

use bstr::{BStr, ByteSlice};
use sandkeep_command::{Command, Context, Result, bail};

use crate::operands;

pub const ICONV: Command =
    Command::new("iconv", "[OPTION]... [FILE]...", "Convert text between encodings", |cx| Box::pin(run(cx))).flags(&[
        ("-f, --from-code=NAME", "the input's encoding (UTF-8)"),
        ("-t, --to-code=NAME", "the output's encoding (UTF-8), which may end in //IGNORE or //TRANSLIT"),
        ("-c", "leave out what cannot be converted"),
        ("-l, --list", "list the encodings"),
        ("-o, --output=FILE", "write to FILE"),
        ("-s, --silent", "ignored"),
    ]);

const NAMES: &str = "ASCII ISO-8859-1 WINDOWS-1252 UTF-8 UTF-16 UTF-16BE UTF-16LE UTF-32 UTF-32BE UTF-32LE";

/// Windows-1252 from 0x80 to 0x9F, with `?` where it has nothing.
const WINDOWS: &str = "€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ";

/// Stand-ins for the characters that do not decompose into ASCII and accents.
const STAND_INS: &str = "ßss ÆAE æae ŒOE œoe ØO øo ĐD đd ÐD ðd ÞTH þth ŁL łl ıi ‘' ’' ‚, “\" ”\" „,, –- —-- ‐- −- «<< »>> •o ×x €EUR £GBP ¥JPY ©(C) ®(R) ™(TM) →-> ←<-";

#[derive(Clone, Copy)]
enum Encoding {
    Ascii,
    Latin1,
    Windows,
    Utf8,
    /// UTF-16 or UTF-32. The order is `None` until a byte order mark has been read or written.
    Wide {
        bytes: usize,
        is_big_endian: Option<bool>,
    },
}

impl Encoding {
    fn named(name: &BStr) -> Result<Self> {
        let plain =
            name.split_str("//").next().unwrap_or_default().to_ascii_uppercase().replace("-", "").replace("_", "");
        let wide =
            |bytes, order: &[u8]| Self::Wide { bytes, is_big_endian: order.first().map(|letter| *letter == b'B') };
        Ok(match plain.as_slice() {
            b"ASCII" | b"USASCII" => Self::Ascii,
            b"ISO88591" | b"LATIN1" | b"L1" => Self::Latin1,
            b"WINDOWS1252" | b"CP1252" => Self::Windows,
            b"UTF8" | b"" => Self::Utf8,
            b"UTF16" | b"UTF16LE" | b"UTF16BE" => wide(2, &plain[5..]),
            b"UTF32" | b"UTF32LE" | b"UTF32BE" => wide(4, &plain[5..]),
            _ => bail!("conversion with '{name}' is not supported\nThe encodings here are {NAMES}."),
        })
    }

    /// The first character if it is valid, and its length.
    fn decode(self, text: &[u8]) -> (Option<char>, usize) {
        match (self, text[0]) {
            (Self::Utf8, _) => bstr::decode_utf8(text),
            (Self::Ascii, 128..) => (None, 1),
            (Self::Windows, byte @ 128..160) => {
                (WINDOWS.chars().nth(usize::from(byte - 128)).filter(|found| *found != '?'), 1)
            }
            (Self::Wide { bytes, is_big_endian }, _) => {
                let join = |value: u32, byte: &u8| value << 8 | u32::from(*byte);
                let mut units = text.chunks_exact(bytes).map(|unit| {
                    if is_big_endian == Some(true) { unit.iter().fold(0, join) } else { unit.iter().rfold(0, join) }
                });
                let found = if bytes == 4 {
                    units.next().and_then(char::from_u32)
                } else {
                    char::decode_utf16(units.map(|unit| unit as u16)).next().and_then(|found| found.ok())
                };
                (found, found.map_or(bytes.min(text.len()), |found| bytes.max(2 * found.len_utf16())))
            }
            (_, byte) => (Some(byte.into()), 1),
        }
    }

    /// Adds a character, and says whether it could.
    fn encode(&mut self, next: char, out: &mut Vec<u8>) -> bool {
        match (*self, u8::try_from(next)) {
            (Self::Utf8, _) => out.extend_from_slice(next.encode_utf8(&mut [0; 4]).as_bytes()),
            (Self::Wide { bytes, is_big_endian: None }, _) => {
                *self = Self::Wide { bytes, is_big_endian: Some(false) };
                return self.encode('\u{feff}', out) && self.encode(next, out);
            }
            (Self::Wide { bytes, is_big_endian: Some(is_big) }, _) => {
                let mut add = |unit: u32| {
                    out.extend((0..bytes).map(|at| unit.to_le_bytes()[if is_big { bytes - 1 - at } else { at }]))
                };
                if bytes == 4 {
                    add(next.into())
                } else {
                    next.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| add(unit.into()))
                }
            }
            (_, Ok(byte @ ..128)) | (Self::Latin1, Ok(byte)) | (Self::Windows, Ok(byte @ 160..)) => out.push(byte),
            (Self::Windows, _) if let Some(index) = WINDOWS.chars().position(|known| known == next) => {
                out.push(128 + index as u8)
            }
            _ => return false,
        }
        true
    }
}

fn transliterate(next: char) -> String {
    if let Some(text) = STAND_INS.split(' ').find_map(|pair| pair.strip_prefix(next)) {
        return text.into();
    }
    let mut text = String::new();
    unicode_normalization::char::decompose_compatible(next, |part| {
        text.extend((!unicode_normalization::char::is_combining_mark(part)).then_some(part));
    });
    if text.is_ascii() { text } else { "?".into() }
}

async fn run(cx: &Context) -> Result {
    if cx.args.has("l") {
        return cx.out.write(NAMES.replace(' ', "//\n") + "//\n").await;
    }
    let [from, to] = ["f", "t"].map(|flag| cx.args.value(flag).unwrap_or_default());
    let has_suffix = |suffix| to.to_ascii_uppercase().contains_str(suffix);
    let (skips, transliterates) = (cx.args.has("c") || has_suffix("IGNORE"), has_suffix("TRANSLIT"));
    let (from, mut to) = (Encoding::named(from)?, Encoding::named(to)?);
    // The output file is written last, because it may be an input.
    let mut converted = Vec::new();
    for name in cx.args.operands_or_stdin() {
        let Some(mut reader) = cx.open_or_report(name).await else { continue };
        let (mut from, mut position, mut has_more) = (from, 0u64, true);
        while has_more {
            has_more = reader.read_more().await?;
            while reader.buffered().len() >= if has_more { 4 } else { 1 } {
                if let Encoding::Wide { bytes, is_big_endian: None } = from {
                    let orders = [true, false].map(|is_big| Encoding::Wide { bytes, is_big_endian: Some(is_big) });
                    let marked = orders.into_iter().find(|order| order.decode(reader.buffered()).0 == Some('\u{feff}'));
                    from = marked.unwrap_or(orders[1]);
                    position += reader.consume(if marked.is_some() { bytes } else { 0 }).len() as u64;
                    continue;
                }
                let (found, length) = from.decode(reader.buffered());
                let is_done = found.is_some_and(|found| {
                    to.encode(found, &mut converted)
                        || transliterates && transliterate(found).chars().all(|part| to.encode(part, &mut converted))
                });
                if !is_done && !skips {
                    cx.out.push(if cx.args.has("o") { &[][..] } else { &converted });
                    bail!("illegal input sequence at position {position}");
                }
                position += reader.consume(length).len() as u64;
            }
            if !cx.args.has("o") {
                cx.out.write(std::mem::take(&mut converted)).await?;
            }
        }
    }
    let out = operands::output(cx, cx.args.value("o"))?;
    out.push(converted);
    out.flush().await
}
