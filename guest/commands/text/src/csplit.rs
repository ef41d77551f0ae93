//! `csplit`.

use bstr::{BString, ByteSlice};
use sandkeep_command::{Command, Context, Result, bail};
use sandkeep_pattern::{Flavor, Regex};
use sandkeep_runtime::fs;

use crate::number_format::NumberFormat;
use crate::{lines, operands};

pub const CSPLIT: Command = Command::new(
    "csplit",
    "[OPTION]... FILE PATTERN...",
    "Cut a file before line N or /REGEX/[OFFSET], or skip to %REGEX%[OFFSET]; {N} and {*} repeat a pattern",
    |cx| Box::pin(run(cx)),
)
.flags(&[
    ("-b, --suffix-format=FORMAT", "a printf format for the suffixes (%02d)"),
    ("-f, --prefix=TEXT", "how the names start (xx)"),
    ("-k, --keep-files", "keep the pieces after an error"),
    ("-n, --digits=NUM", "the length of the suffixes"),
    ("-s, -q, --quiet, --silent", "do not print the sizes"),
    ("-z, --elide-empty-files", "make no empty files"),
    ("--suppress-matched", "leave out the lines at which it cuts"),
]);

enum Place {
    Line(usize),
    Match { regex: Regex, offset: isize, skips: bool },
}

struct Pattern<'a> {
    text: &'a BString,
    place: Place,
    /// How many more times it applies, or `None` for as often as it can.
    repeats: Option<usize>,
}

fn parse(words: &[BString]) -> Result<Vec<Pattern<'_>>> {
    let mut patterns = Vec::<Pattern>::new();
    for text in words {
        let invalid = || format!("'{text}': invalid pattern");
        let place = match (text.as_slice(), patterns.last_mut()) {
            ([b'{', count @ .., b'}'], Some(last)) => {
                last.repeats =
                    (count != b"*").then(|| count.to_str_lossy().parse().map_err(|_| invalid())).transpose()?;
                continue;
            }
            ([mark @ (b'/' | b'%'), rest @ ..], _) => {
                let (pattern, offset) = rest.rsplit_once_str(&[*mark]).ok_or_else(invalid)?;
                let offset =
                    if offset.is_empty() { 0 } else { offset.to_str_lossy().parse().map_err(|_| invalid())? };
                Place::Match {
                    regex: Regex::new(pattern, Flavor::Basic).map_err(|error| error.0)?,
                    offset,
                    skips: *mark == b'%',
                }
            }
            _ => Place::Line(text.to_str_lossy().parse().ok().filter(|line| *line > 0).ok_or_else(invalid)?),
        };
        patterns.push(Pattern { text, place, repeats: Some(0) });
    }
    Ok(patterns)
}

struct Cutter<'a> {
    cx: &'a Context,
    format: NumberFormat,
    made: Vec<String>,
}

impl Cutter<'_> {
    async fn write(&mut self, lines: &[&[u8]]) -> Result {
        let (args, content, number) = (&self.cx.args, lines.concat(), self.made.len());
        sandkeep_runtime::tick().await;
        if content.is_empty() && args.has("z") {
            return Ok(());
        }
        let mut name = args.value("f").map_or(b"xx".to_vec(), |prefix| prefix.to_vec());
        self.format.write_integer(number as u64, &mut name);
        self.cx
            .process
            .write_file(&self.cx.path(&name), &content)
            .map_err(|errno| format!("{}: {errno}", name.as_bstr()))?;
        self.made.push(self.cx.path(&name));
        self.cx.out.write(if args.has("s") { String::new() } else { format!("{}\n", content.len()) }).await
    }

    async fn cut(&mut self, lines: &[&[u8]], patterns: &[Pattern<'_>]) -> Result {
        let (mut start, mut searched) = (0, 0);
        for Pattern { text, place, repeats } in patterns {
            for turn in 0..=repeats.unwrap_or(usize::MAX) {
                let (cut, skips) = match place {
                    Place::Line(line) => {
                        (Some(line.saturating_mul(turn + 1) - 1).filter(|cut| *cut < lines.len()), false)
                    }
                    Place::Match { regex, offset, skips } => {
                        let found = (searched..lines.len()).find(|&at| regex.is_match(lines::trim(lines[at], b'\n')));
                        searched = found.map_or(usize::MAX, |found| found + 1);
                        (found.and_then(|found| found.checked_add_signed(*offset)), *skips)
                    }
                };
                let cut = cut.filter(|cut| (start..=lines.len()).contains(cut));
                if !skips {
                    self.write(&lines[start..cut.unwrap_or(lines.len())]).await?;
                }
                let Some(cut) = cut else {
                    let again = if turn > 0 { format!(" on repetition {turn}") } else { String::new() };
                    match searched {
                        usize::MAX if repeats.is_none() => return Ok(()),
                        usize::MAX => bail!("'{text}': match not found{again}"),
                        _ => bail!("'{text}': line number out of range{again}"),
                    }
                };
                start = (cut + usize::from(self.cx.args.has("suppress-matched"))).min(lines.len());
                searched = searched.max(start);
            }
        }
        self.write(&lines[start..]).await
    }
}

async fn run(cx: &Context) -> Result {
    let words = cx.args.counted_operands(2, usize::MAX)?;
    let (patterns, text) = (parse(&words[1..])?, cx.read_all(&words[0]).await?);
    let default = format!("%0{}d", operands::count(cx, "n", "number", 0)?.unwrap_or(2));
    let format = NumberFormat::parse(cx.args.value("b").map_or(default.as_bytes(), |text| text), b"diuoxX")?;
    if let Some(flag) = format.layout.positive_sign.chars().next() {
        bail!("the flag '{flag}' is not supported in a suffix");
    }
    let mut cutter = Cutter { cx, format, made: Vec::new() };
    let result = cutter.cut(&lines::split(&text, b'\n').collect::<Vec<_>>(), &patterns).await;
    if result.is_err() && !cx.args.has("k") {
        cutter.made.iter().try_for_each(|path| fs::remove_file(path))?;
    }
    result
}
