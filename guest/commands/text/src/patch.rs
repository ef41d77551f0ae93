//! `patch`.

mod header;
mod parse;

use bstr::{BString, ByteSlice};
use sandkeep_command::{Command, Context, Result, bail};
use sandkeep_runtime::{Errno, fs};

use self::parse::{FilePatch, Hunk};
use crate::{lines, operands};

pub const PATCH: Command = Command::new("patch", "[OPTION]... [FILE [PATCH]]", "Apply a diff", |cx| Box::pin(run(cx)))
    .failure_status(2)
    .flags(&[
        ("-p, --strip=NUM", "drop NUM leading parts of the names"),
        ("-i, --input=PATCH", "read the diff from PATCH"),
        ("-o, --output=FILE", "write the result to FILE"),
        ("-d, --directory=DIR", "work in DIR"),
        ("-R, --reverse", "undo the diff"),
        ("-N, --forward", "skip what seems to be applied already"),
        ("-f, --force", "never take a diff for one that is applied already"),
        ("-t, --batch", "undo what seems to be applied already"),
        ("-F, --fuzz=NUM", "how many lines of context may differ (2)"),
        ("-l, --ignore-whitespace", "take all runs of blanks as alike"),
        ("-b, --backup", "keep each file as FILE.orig"),
        ("--no-backup-if-mismatch", "do not do so even when a hunk does not fit exactly"),
        ("-E, --remove-empty-files", "remove files that end up empty"),
        ("-s, --quiet, --silent", "report only failures"),
        ("--dry-run", "change nothing"),
        ("-u, -c, -n, --unified", "ignored: the format is recognised"),
    ]);

struct Patcher<'a> {
    cx: &'a Context,
    fuzz: usize,
    strip: Option<usize>,
    /// What has been written to the file of `-o`.
    output: Vec<u8>,
}

/// Where a hunk fits: the index of its first line, and how many lines of context were let differ.
struct Place {
    line: isize,
    fuzz: usize,
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// A line that had no newline gets one if another follows it.
fn add_lines(text: &mut Vec<u8>, lines: &[&[u8]]) {
    for line in lines {
        text.extend(text.last().is_some_and(|last| *last != b'\n').then_some(b'\n'));
        text.extend_from_slice(line);
    }
}

async fn run(cx: &Context) -> Result {
    let given = cx.args.counted_operands(0, 2)?;
    let mut patcher = Patcher {
        cx,
        fuzz: operands::count(cx, "F", "fuzz factor", 0)?.unwrap_or(2),
        strip: operands::count(cx, "p", "strip count", 0)?,
        output: Vec::new(),
    };
    let source = cx.args.value("i").or(given.get(1).map(|name| name.as_bstr())).filter(|name| *name != "-");
    let text = cx.read_all(source.map_or("-".into(), |name| patcher.path(name))).await?;
    let patches = parse::parse(&text)?;
    if patches.is_empty() && !text.is_empty() {
        bail!("**** Only garbage was found in the patch input.");
    }
    for mut patch in patches {
        if cx.args.has("R") {
            patch.reverse();
        }
        if let Some(kind) = patch.header.unsupported {
            let name = patch.header.names.iter().flatten().filter_map(|name| patcher.stripped(name)).next_back();
            cx.out
                .write(format!("File {}: git {kind} are not supported.\n", name.unwrap_or_default().as_bstr()))
                .await?;
            cx.set_status(1);
            continue;
        }
        match given.first().map(|name| [name.clone(), name.clone()]).or_else(|| patcher.files(&patch)) {
            Some([source, name]) => patcher.apply(source, name, patch).await?,
            None => {
                cx.out.write("can't find file to patch\nPerhaps you used the wrong -p or --strip option?\n").await?;
                cx.set_status(1);
            }
        }
    }
    match cx.args.value("o").filter(|_| !cx.args.has("dry-run")) {
        Some(name) if name == "-" => cx.out.write(&patcher.output).await,
        Some(name) => patcher.write(name, &patcher.output),
        None => Ok(()),
    }
}

impl Patcher<'_> {
    fn path(&self, name: &[u8]) -> String {
        fs::resolve(&self.cx.path(self.cx.args.value("d").map_or(&b"."[..], |name| name)), &name.to_str_lossy())
    }

    fn write(&self, name: &[u8], content: &[u8]) -> Result {
        // Only the last failure matters: a parent that exists cannot be made.
        name.find_iter("/").for_each(|slash| _ = fs::make_dir(&self.path(&name[..slash])));
        Ok(self
            .cx
            .process
            .write_file(&self.path(name), content)
            .map_err(|errno| format!("{}: {errno}", name.as_bstr()))?)
    }

    /// Removes a file, and the directories in its name that this leaves empty.
    fn remove(&self, name: &[u8]) -> Result {
        fs::remove_file(&self.path(name)).map_err(|errno| format!("{}: {errno}", name.as_bstr()))?;
        _ = name.rfind_iter("/").try_for_each(|slash| fs::remove_dir(&self.path(&name[..slash])));
        Ok(())
    }

    async fn say(&self, message: String) {
        if self.cx.args.value("o").is_some_and(|name| name == "-") {
            self.cx.write_error(message).await
        } else {
            self.cx.out.push(message)
        }
    }

    async fn remark(&self, message: String) {
        if !self.cx.args.has("s") {
            self.say(message).await;
        }
    }

    /// A name of the diff after `-p`. As in GNU patch, none above the working directory counts.
    fn stripped<'n>(&self, name: &'n [u8]) -> Option<&'n [u8]> {
        let name = match self.strip {
            Some(count) => name.splitn_str(count.saturating_add(1), "/").nth(count),
            None => name.rsplit_str("/").next(),
        };
        name.filter(|name| !name.starts_with(b"/") && name.split_str("/").all(|part| part != b".."))
    }

    /// The file to read and the file to write, which differ only for a rename.
    fn files(&self, FilePatch { header, hunks, .. }: &FilePatch) -> Option<[BString; 2]> {
        let names: Vec<_> = header.names.iter().flatten().filter_map(|name| self.stripped(name)).collect();
        let exists = |name: &[u8]| fs::stat(&self.path(name)).is_ok();
        if header.renames {
            let [old, new] = names[..] else { return None };
            return exists(old).then(|| [old.into(), new.into()]);
        }
        let creates = header.lacks(0) || (!hunks.is_empty() && hunks.iter().all(|hunk| hunk.sides[0].is_empty()));
        let existing = names.iter().filter(|name| exists(name)).min_by_key(|name| name.len());
        existing.or(names.last().filter(|_| creates)).map(|&name| [name.into(), name.into()])
    }

    /// The fit with the least fuzz, and of those the nearest to `expected`, at or after line `floor`.
    async fn locate(
        &self,
        text: &[&[u8]],
        hunk: &Hunk<'_>,
        side: usize,
        expected: isize,
        floor: usize,
        fuzz: usize,
    ) -> Option<Place> {
        let (wanted, loose) = (&hunk.sides[side], self.cx.args.has("l"));
        let words = |line| ByteSlice::fields_with(line, char::is_whitespace);
        let context = hunk.context[0].max(hunk.context[1]);
        // A hunk with less context on one side belongs at that end of the file.
        let [head, tail] = hunk.context.map(|lines| (lines + fuzz).checked_sub(context));
        let compared =
            &wanted[head.unwrap_or(0)..wanted.len().saturating_sub(tail.unwrap_or(0)).max(head.unwrap_or(0))];
        let (lowest, highest) = (floor as isize - hunk.context[0] as isize, text.len() as isize);
        let expected = expected.clamp(lowest.min(highest), highest);
        for distance in 0..=text.len() as isize + hunk.context[0] as isize {
            sandkeep_runtime::tick().await;
            for line in [expected + distance, expected - distance]
                .into_iter()
                .filter(|line| (lowest.max(0)..=highest).contains(line))
            {
                let start = line as usize + head.unwrap_or(0);
                let is_anchored = (head.is_some() || line == 0 || hunk.starts[side] > 0)
                    && (tail.is_some() || start + compared.len() == text.len());
                let found = text.get(start..start + compared.len()).filter(|_| is_anchored);
                if found.is_some_and(|found| {
                    found
                        .iter()
                        .zip(compared)
                        .all(|(&left, &right)| left == right || loose && words(left).eq(words(right)))
                }) {
                    return Some(Place { line, fuzz });
                }
            }
        }
        None
    }

    /// The fit with the least fuzz, and whether it is the hunk's new side that fits.
    async fn search(
        &self,
        text: &[&[u8]],
        hunk: &Hunk<'_>,
        offset: isize,
        floor: usize,
        sides: usize,
    ) -> Option<(Place, bool)> {
        for fuzz in 0..=self.fuzz.min(hunk.context[0].max(hunk.context[1])) {
            for side in 0..sides {
                if let Some(place) =
                    self.locate(text, hunk, side, hunk.starts[side].saturating_add(offset), floor, fuzz).await
                {
                    return Some((place, side == 1));
                }
            }
        }
        None
    }

    async fn seems_applied(&self, text: &[&[u8]], patch: &FilePatch<'_>) -> bool {
        match patch.hunks.first() {
            _ if patch.header.lacks(0) && !text.is_empty() => true,
            Some(hunk) => matches!(self.search(text, hunk, 0, 0, 2).await, Some((_, true))),
            None => false,
        }
    }

    async fn apply(&mut self, source: BString, name: BString, mut patch: FilePatch<'_>) -> Result {
        let (args, is_dry) = (&self.cx.args, self.cx.args.has("dry-run"));
        let original = match fs::read(&self.path(&source)) {
            Err(Errno::NotFound) => Vec::new(),
            read => read.map_err(|errno| format!("{source}: {errno}"))?,
        };
        let text: Vec<_> = lines::split(&original, b'\n').collect();
        let shown = match args.value("o") {
            Some(output) => format!("{output} (read from {source})"),
            None if source != name => format!("{name} (renamed from {source})"),
            None => name.to_string(),
        };
        self.remark(format!("{} file {shown}\n", if is_dry { "checking" } else { "patching" })).await;
        let mut is_skipped = false;
        if !args.has("f") && self.seems_applied(&text, &patch).await {
            is_skipped = args.has("N") || !args.has("t");
            let decision = if is_skipped { "Skipping patch." } else { "Assuming -R." };
            self.say(format!("Reversed (or previously applied) patch detected!  {decision}\n")).await;
            if !is_skipped {
                patch.reverse();
            }
        }
        let (mut result, mut copied, mut offset, mut growth) = (Vec::new(), 0, 0, 0);
        let (mut rejected, mut is_exact) = (Vec::new(), true);
        for (hunk, number) in patch.hunks.iter().zip(1..) {
            let found = if is_skipped { None } else { self.search(&text, hunk, offset, copied, 1).await };
            let Some((Place { line, fuzz }, _)) = found else {
                rejected.push(hunk.source);
                if !is_skipped {
                    self.remark(format!("Hunk #{number} FAILED at {}.\n", hunk.starts[0] + growth + 1)).await;
                }
                continue;
            };
            offset = line - hunk.starts[0];
            if offset != 0 || fuzz > 0 {
                is_exact = false;
                let fuzz = if fuzz > 0 { format!(" with fuzz {fuzz}") } else { String::new() };
                let moved = if offset != 0 {
                    format!(" (offset {offset} line{})", plural(offset as usize))
                } else {
                    String::new()
                };
                self.remark(format!("Hunk #{number} succeeded at {}{fuzz}{moved}.\n", line + growth + 1)).await;
            }
            let ([old, new], [before, after]) = (&hunk.sides, hunk.context);
            add_lines(&mut result, &text[copied..(line as usize + before).clamp(copied, text.len())]);
            add_lines(&mut result, &new[before..new.len() - after]);
            copied = (line as usize + old.len() - after).clamp(copied, text.len());
            growth += new.len() as isize - old.len() as isize;
        }
        add_lines(&mut result, &text[copied..]);
        if is_skipped {
            self.cx.set_status(1);
        }
        if !rejected.is_empty() {
            self.reject(&name, &patch, &rejected, if is_skipped { "ignored" } else { "FAILED" }).await?;
        }
        if is_dry || is_skipped {
            return Ok(());
        } else if args.has("o") {
            self.output.extend(result);
            return Ok(());
        } else if args.has("b") || !(is_exact && rejected.is_empty() || args.has("no-backup-if-mismatch")) {
            self.write(&[&name[..], b".orig"].concat(), &original)?;
        }
        if result.is_empty() && (args.has("E") || patch.header.lacks(1)) {
            return self.remove(&source);
        } else if patch.header.lacks(1) && rejected.is_empty() {
            self.say(format!("Not deleting file {name} as content differs from patch\n")).await;
            self.cx.set_status(1);
        }
        self.write(&name, &result)?;
        if source != name {
            fs::set_mode(&self.path(&name), fs::stat(&self.path(&source))?.mode)?;
            self.remove(&source)?;
        }
        Ok(patch.header.modes[1].map_or(Ok(()), |mode| fs::set_mode(&self.path(&name), mode))?)
    }

    async fn reject(&self, name: &BString, patch: &FilePatch<'_>, hunks: &[&[u8]], verdict: &str) -> Result {
        self.cx.set_status(1);
        let mut message =
            format!("{} out of {} hunk{} {verdict}", hunks.len(), patch.hunks.len(), plural(patch.hunks.len()));
        if !self.cx.args.has("dry-run") {
            message += &format!(" -- saving rejects to file {name}.rej");
            self.write(&[&name[..], b".rej"].concat(), &[patch.name_lines, &hunks.concat()].concat())?;
        }
        self.say(message + "\n").await;
        Ok(())
    }
}
