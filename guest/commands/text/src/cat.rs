//! `cat`.

use std::io::Write;

use sandkeep_command::{Command, Context, Reader, Result, Stream};

use crate::lines;

pub const CAT: Command = Command::new("cat", "[OPTION]... [FILE]...", "Print files", |cx| Box::pin(run(cx))).flags(&[
    ("-A, --show-all", "same as -vET"),
    ("-b, --number-nonblank", "number the lines that are not empty"),
    ("-e", "same as -vE"),
    ("-E, --show-ends", "show $ at the end of each line"),
    ("-n, --number", "number all lines"),
    ("-s, --squeeze-blank", "print one of each run of empty lines"),
    ("-t", "same as -vT"),
    ("-T, --show-tabs", "show tabs as ^I"),
    ("-u", "ignored"),
    ("-v, --show-nonprinting", "show other bytes as ^X and M-X"),
]);

struct Decorator {
    number: bool,
    number_empty: bool,
    squeeze: bool,
    ends: bool,
    tabs: bool,
    controls: bool,
    line_number: u64,
    is_at_line_start: bool,
    was_empty: bool,
}

async fn run(cx: &Context) -> Result {
    let any = |names: &[&str]| cx.args.last_of(names).is_some();
    let mut decorator = Decorator {
        number: any(&["n", "b"]),
        number_empty: !any(&["b"]),
        squeeze: any(&["s"]),
        ends: any(&["A", "e", "E"]),
        tabs: any(&["A", "t", "T"]),
        controls: any(&["A", "e", "t", "v"]),
        line_number: 0,
        is_at_line_start: true,
        was_empty: false,
    };
    let output = cx.process.descriptors.get(1);
    for name in cx.args.operands_or_stdin() {
        let Some(mut reader) = cx.open_or_report(name).await else { continue };
        if is_own_output(&reader, &output) {
            cx.fail(format!("{name}: input file is output file")).await;
            continue;
        }
        while let Some(chunk) = reader.chunk().await? {
            if cx.args.flags.is_empty() {
                output.write(chunk).await?;
                continue;
            }
            lines::split(chunk, b'\n').for_each(|piece| decorator.add(piece, &mut cx.out.buffer()));
            cx.out.drain().await?;
        }
    }
    Ok(())
}

/// Whether copying `reader` to `output` would never end, as in `cat a >> a`.
fn is_own_output(reader: &Reader, output: &Stream) -> bool {
    output.as_file().is_some_and(|file| file.stat().is_ok_and(|metadata| metadata.size > 0))
        && reader.stream().is_same_file(output)
}

impl Decorator {
    /// Adds a line, or a part of one.
    fn add(&mut self, piece: &[u8], out: &mut Vec<u8>) {
        let text = lines::trim(piece, b'\n');
        if self.is_at_line_start {
            if std::mem::replace(&mut self.was_empty, text.is_empty()) && text.is_empty() && self.squeeze {
                return;
            }
            if self.number && (self.number_empty || !text.is_empty()) {
                self.line_number += 1;
                _ = write!(out, "{:6}\t", self.line_number);
            }
        }
        self.is_at_line_start = text.len() < piece.len();
        for &byte in text {
            if if byte == b'\t' { self.tabs } else { self.controls } { show(byte, out) } else { out.push(byte) }
        }
        if self.is_at_line_start {
            if self.ends && !text.is_empty() && out.pop_if(|byte| *byte == b'\r').is_some() {
                show(b'\r', out);
            }
            out.extend_from_slice(if self.ends { b"$\n" } else { b"\n" });
        }
    }
}

/// Adds a byte in `^X` and `M-X` notation.
pub fn show(byte: u8, out: &mut Vec<u8>) {
    if byte > 127 {
        out.extend_from_slice(b"M-");
    }
    match byte & 127 {
        control @ (..32 | 127) => out.extend_from_slice(&[b'^', control ^ 64]),
        plain => out.push(plain),
    }
}
