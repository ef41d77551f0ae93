//! `nl`.

use std::io::Write;

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Result, bail, choose};
use sandkeep_pattern::{Flavor, Regex};

use crate::{lines, operands};

pub const NL: Command = Command::new("nl", "[OPTION]... [FILE]...", "Number lines", |cx| Box::pin(run(cx))).flags(&[
    ("-b, --body-numbering=STYLE", "a (all), t (not empty, the default), n (none) or pREGEX"),
    ("-d, --section-delimiter=CC", "what marks a section (\\:)"),
    ("-f, --footer-numbering=STYLE", "the style for footers (n)"),
    ("-h, --header-numbering=STYLE", "the style for headers (n)"),
    ("-i, --line-increment=NUM", "the step (1)"),
    ("-l, --join-blank-lines=NUM", "count NUM empty lines as one"),
    ("-n, --number-format=FORMAT", "ln (left), rn (right) or rz (zeros)"),
    ("-p, --no-renumber", "do not start again in each section"),
    ("-s, --number-separator=TEXT", "what follows a number (a tab)"),
    ("-v, --starting-line-number=NUM", "the first number (1)"),
    ("-w, --number-width=NUM", "the width of a number (6)"),
]);

enum Style {
    All,
    NotEmpty,
    None,
    Matching(Regex),
}

fn style(cx: &Context, flag: &str, section: &str, default: Style) -> Result<Style> {
    Ok(match cx.args.value(flag).map(|text| text.as_bytes()) {
        None => default,
        Some([b'a', ..]) => Style::All,
        Some([b't', ..]) => Style::NotEmpty,
        Some([b'n', ..]) => Style::None,
        Some([b'p', pattern @ ..]) => Style::Matching(Regex::new(pattern, Flavor::Basic).map_err(|error| error.0)?),
        Some(other) => bail!("invalid {section} numbering style: '{}'", other.as_bstr()),
    })
}

async fn run(cx: &Context) -> Result {
    let styles = [
        style(cx, "f", "footer", Style::None)?,
        style(cx, "b", "body", Style::NotEmpty)?,
        style(cx, "h", "header", Style::None)?,
    ];
    let mut delimiter = cx.args.value("d").map_or(b"\\:".to_vec(), |text| text.to_vec());
    delimiter.extend((delimiter.len() == 1).then_some(b':'));
    let marks = [1, 2, 3].map(|count| delimiter.repeat(count));
    let first = cx.args.number::<i64>("v", "starting line number")?.unwrap_or(1);
    let step = cx.args.number::<i64>("i", "line number increment")?.unwrap_or(1);
    let joined = operands::count(cx, "l", "line number of blank lines", 1)?.unwrap_or(1);
    let width = cx
        .args
        .number::<std::num::NonZeroU16>("w", "line number field width")?
        .map_or(6, |width| usize::from(width.get()));
    let format =
        cx.args.value("n").map_or(Ok("rn"), |format| choose("--number-format", format, &["ln", "rn", "rz"]))?;
    let separator = cx.args.value("s").map_or(&b"\t"[..], |text| text);
    let (mut section, mut number, mut empties) = (1, Some(first), 0);
    lines::filter_operands(cx, b'\n', &mut |line, out| {
        let line = lines::trim(line, b'\n');
        if let Some(next) = marks.iter().position(|mark| mark == line && !line.is_empty()) {
            (section, number) = (next, if cx.args.has("p") { number } else { Some(first) });
            out.push(b'\n');
            return Ok(());
        }
        empties = if line.is_empty() { (empties + 1) % joined } else { 0 };
        let is_numbered = match &styles[section] {
            Style::All => empties == 0,
            Style::NotEmpty => !line.is_empty(),
            Style::None => false,
            Style::Matching(regex) => regex.is_match(line),
        };
        if is_numbered {
            let shown = number.ok_or("line number overflow")?;
            number = shown.checked_add(step);
            _ = match format {
                "ln" => write!(out, "{shown:<width$}"),
                "rn" => write!(out, "{shown:width$}"),
                _ => write!(out, "{shown:0width$}"),
            };
            out.extend_from_slice(separator);
        } else {
            out.resize(out.len() + width + separator.len(), b' ');
        }
        out.extend(line.iter().chain(b"\n"));
        Ok(())
    })
    .await
}
