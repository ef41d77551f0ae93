//! `file`

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Result};
use sandkeep_runtime::Errno;

use crate::node::Node;
use crate::report::{last_flag, some_operands};

pub const FILE: Command = Command::new("file", "[OPTION]... FILE...", "Say what files hold", |cx| Box::pin(run(cx)))
    .flags(&[
        ("-b, --brief", "leave out the name"),
        ("-i, --mime", "print the MIME type and the encoding"),
        ("--mime-type", "print the MIME type"),
        ("--mime-encoding", "print the encoding"),
        ("-L, --dereference", "follow symbolic links"),
        ("-h, --no-dereference", "do not follow them, which is the default"),
        ("-N, --no-pad", "do not align the answers"),
    ]);

/// Only so much of a file is looked at.
const SAMPLE_BYTES: usize = 1 << 20;
const LONG_LINE: usize = 300;

/// An offset, the bytes there, a description and a MIME type.
const SIGNATURES: &[(usize, &[u8], &str, &str)] = &[
    (0, b"\x1f\x8b", "gzip compressed data", "application/gzip"),
    (257, b"ustar  \0", "POSIX tar archive (GNU)", "application/x-tar"),
    (257, b"ustar\0", "POSIX tar archive", "application/x-tar"),
    (0, b"PK\x03\x04", "Zip archive data", "application/zip"),
    (0, b"BZh", "bzip2 compressed data", "application/x-bzip2"),
    (0, b"\xfd7zXZ\0", "XZ compressed data", "application/x-xz"),
    (0, b"\x28\xb5\x2f\xfd", "Zstandard compressed data", "application/zstd"),
    (0, b"\x89PNG\r\n\x1a\n", "PNG image data", "image/png"),
    (0, b"\xff\xd8\xff", "JPEG image data", "image/jpeg"),
    (0, b"GIF87a", "GIF image data, version 87a", "image/gif"),
    (0, b"GIF89a", "GIF image data, version 89a", "image/gif"),
    (8, b"WEBPVP8", "RIFF (little-endian) data, Web/P image", "image/webp"),
    (8, b"WAVEfmt", "RIFF (little-endian) data, WAVE audio", "audio/x-wav"),
    (0, b"%PDF-", "PDF document", "application/pdf"),
    (0, b"\x7fELF", "ELF", "application/x-executable"),
    (0, b"\0asm", "WebAssembly (wasm) binary module", "application/wasm"),
    (0, b"SQLite format 3\0", "SQLite 3.x database", "application/vnd.sqlite3"),
    (0, b"PAR1", "Apache Parquet", "application/vnd.apache.parquet"),
];

/// An interpreter's name, a description and a MIME type.
const INTERPRETERS: &[(&str, &str, &str)] = &[
    ("bash", "Bourne-Again shell script", "text/x-shellscript"),
    ("sh", "POSIX shell script", "text/x-shellscript"),
    ("python", "Python script", "text/x-script.python"),
    ("node", "Node.js script", "application/javascript"),
    ("perl", "Perl script", "text/x-perl"),
    ("ruby", "Ruby script", "text/x-ruby"),
    ("awk", "awk script", "text/x-awk"),
];

/// A description, a MIME type and an encoding.
type Verdict = (String, &'static str, &'static str);

async fn run(cx: &Context) -> Result {
    let names = some_operands(cx)?;
    let shown = |name: &str| if name == "-" { "/dev/stdin:".into() } else { format!("{name}:") };
    let width = names.iter().map(|name| shown(name).chars().count()).max().filter(|_| !cx.args.has("N")).unwrap_or(0);
    for name in &names {
        let answer = match (examine(cx, name).await, last_flag(cx, &["i", "mime-type", "mime-encoding"])) {
            (Err(errno), _) => format!("cannot open `{name}' ({errno})"),
            (Ok((_, mime, encoding)), "i") => format!("{mime}; charset={encoding}"),
            (Ok((_, mime, _)), "mime-type") => mime.into(),
            (Ok((.., encoding)), "mime-encoding") => encoding.into(),
            (Ok((description, ..)), _) => description,
        };
        if !cx.args.has("b") {
            cx.out.push(shown(name) + &" ".repeat(1 + width.saturating_sub(shown(name).chars().count())));
        }
        cx.out.write(answer + "\n").await?;
    }
    Ok(())
}

async fn examine(cx: &Context, name: &str) -> std::result::Result<Verdict, Errno> {
    if name != "-" {
        let node = Node::new(cx, name, last_flag(cx, &["L", "h"]) == "L")?;
        if let Some(target) = node.target() {
            let broken = if node.followed().is_ok() { "" } else { "broken " };
            return Ok((format!("{broken}symbolic link to {target}"), "inode/symlink", "binary"));
        } else if node.is_directory() {
            return Ok(("directory".into(), "inode/directory", "binary"));
        }
    }
    let sample = cx.open(name)?.stream().read_until(None, SAMPLE_BYTES).await?;
    let signed =
        SIGNATURES.iter().find(|(offset, bytes, ..)| sample.get(*offset..).is_some_and(|rest| rest.starts_with(bytes)));
    Ok(match (&sample[..], signed) {
        ([], _) => ("empty".into(), "inode/x-empty", "binary"),
        ([_], _) => ("very short file (no magic)".into(), "application/octet-stream", "binary"),
        (_, Some((_, _, description, mime))) => {
            (description.to_string() + &details(mime, &sample).unwrap_or_default(), mime, "binary")
        }
        ([0xff, 0xfe, ..], _) => ("Unicode text, UTF-16, little-endian text".into(), "text/plain", "utf-16le"),
        ([0xfe, 0xff, ..], _) => ("Unicode text, UTF-16, big-endian text".into(), "text/plain", "utf-16be"),
        _ if sample.iter().any(|byte| matches!(byte, 0..=6 | 14..=26 | 28..=31 | 127)) => {
            ("data".into(), "application/octet-stream", "binary")
        }
        _ => text(&sample),
    })
}

fn details(mime: &str, sample: &[u8]) -> Option<String> {
    let number = |offset: usize| Some(u32::from_be_bytes(sample.get(offset..offset + 4)?.try_into().ok()?));
    match mime {
        "image/png" => Some(format!(", {} x {}", number(16)?, number(20)?)),
        "application/pdf" => Some(format!(", version {}", sample.get(5..8)?.as_bstr())),
        _ => None,
    }
}

/// Whether the first lines have the same number of commas outside quotes, and two at least.
fn is_csv(sample: &[u8]) -> bool {
    let commas = |line: &[u8]| line.split_str("\"").step_by(2).map(|part| part.find_iter(",").count()).sum::<usize>();
    let counts: Vec<_> = sample.lines().take(10).map(commas).collect();
    counts.len() > 2 && counts[0] > 1 && counts.iter().all(|count| *count == counts[0])
}

fn is_json(sample: &[u8]) -> bool {
    let cut_short = |error: serde_json::Error| error.is_eof() && sample.len() == SAMPLE_BYTES;
    matches!(sample.trim_ascii_start(), [b'{' | b'[', ..])
        && serde_json::from_slice::<serde::de::IgnoredAny>(sample).map_or_else(cut_short, |_| true)
}

/// What precedes and follows the name of the encoding, and the MIME type.
fn language(sample: &[u8]) -> (String, &'static str, &'static str) {
    let head = sample[..sample.len().min(4096)].to_ascii_lowercase();
    if let Some(line) = sample.lines().next().and_then(|line| line.strip_prefix(b"#!")) {
        let line = line.to_str_lossy();
        let program =
            line.split_whitespace().map(crate::path::base_name).find(|word| *word != "env").unwrap_or_default();
        return match INTERPRETERS.iter().find(|(name, ..)| *name == program.trim_end_matches(['.', '2', '3'])) {
            Some((_, description, mime)) => (format!("{description}, "), " executable", mime),
            None => (format!("a {} script, ", line.trim()), " executable", "text/plain"),
        };
    }
    match () {
        () if head.contains_str("<!doctype html") || head.contains_str("<html") => {
            ("HTML document, ".into(), "", "text/html")
        }
        () if head.starts_with(b"<?xml") => ("XML 1.0 document, ".into(), "", "text/xml"),
        () => (String::new(), "", "text/plain"),
    }
}

fn text(sample: &[u8]) -> Verdict {
    let (charset, encoding) = match std::str::from_utf8(sample).map_err(|error| error.error_len()) {
        _ if sample.is_ascii() => ("ASCII", "us-ascii"),
        Ok(_) | Err(None) if sample.starts_with(b"\xef\xbb\xbf") => ("Unicode text, UTF-8 (with BOM)", "utf-8"),
        Ok(_) | Err(None) => ("Unicode text, UTF-8", "utf-8"),
        Err(_) if sample.iter().any(|byte| (0x80..0xa0).contains(byte)) => ("Non-ISO extended-ASCII", "unknown-8bit"),
        Err(_) => ("ISO-8859", "iso-8859-1"),
    };
    if is_json(sample) {
        return ("JSON text data".into(), "application/json", encoding);
    } else if is_csv(sample) {
        return ("CSV text".into(), "text/csv", encoding);
    }
    let (before, after, mime) = language(sample);
    let mut description = format!("{before}{charset} text{after}");
    if let Some(longest) = sample.lines().map(<[u8]>::len).max().filter(|longest| *longest > LONG_LINE) {
        description += &format!(", with very long lines ({longest})");
    }
    let [both, returns, feeds] = ["\r\n", "\r", "\n"].map(|end| sample.find_iter(end).count());
    let ends = [(both > 0, "CRLF"), (returns > both, "CR"), (feeds > both, "LF")];
    match ends.iter().filter(|(seen, _)| *seen).map(|(_, name)| *name).collect::<Vec<_>>().join(", ").as_str() {
        "LF" => {}
        "" => description += ", with no line terminators",
        ends => description += &format!(", with {ends} line terminators"),
    }
    if sample.contains(&0x1b) {
        description += ", with escape sequences";
    }
    (description, mime, encoding)
}
