//! `fmt`, which breaks each paragraph where the lines come out most even.

use sandkeep_command::{Command, Context, Result, bail};

use crate::lines::{self, is_blank, is_space, span};
use crate::operands;

pub const FMT: Command = Command::new("fmt", "[OPTION]... [FILE]...", "Refill paragraphs", |cx| Box::pin(run(cx)))
    .flags(&[
        ("-c, --crown-margin", "keep the indents of the first two lines"),
        ("-p, --prefix=TEXT", "refill only the lines that start with TEXT"),
        ("-s, --split-only", "break lines, but join none"),
        ("-t, --tagged-paragraph", "the first line's indent differs from the second's"),
        ("-u, --uniform-spacing", "one space between words, two between sentences"),
        ("-w, -NUM, --width=WIDTH", "the greatest width (75)"),
        ("-g, --goal=WIDTH", "the width to aim for (93% of the greatest)"),
    ]);

const WIDEST: usize = 2500;

struct Word<'a> {
    text: &'a [u8],
    space: usize,
    ends_sentence: bool,
}

impl Word<'_> {
    fn has_period(&self) -> bool {
        self.text.iter().rfind(|byte| !b")]'\"".contains(byte)).is_some_and(|byte| b".?!".contains(byte))
    }
}

/// Where a line's prefix and its text start.
#[derive(Clone, Copy, PartialEq)]
struct Indent {
    prefix: usize,
    text: usize,
}

#[derive(Default)]
struct Filler<'a> {
    width: usize,
    goal: usize,
    given_prefix: &'a [u8],
    is_uniform: bool,
    uses_tabs: bool,
    later_indent: usize,
}

async fn run(cx: &Context) -> Result {
    let goal = operands::count(cx, "g", "width", 0)?;
    let width = operands::count(cx, "w", "width", 0)?.or(goal.map(|goal| goal.min(WIDEST) + 10)).unwrap_or(75);
    if width > WIDEST || goal > Some(width) {
        bail!("invalid width: '{}'", width.max(goal.unwrap_or(0)));
    }
    let given_prefix = cx.args.value("p").map_or(&b""[..], |text| text);
    let (crowns, tags, splits) = (cx.args.has("c"), cx.args.has("t") && !cx.args.has("c"), cx.args.has("s"));
    for name in cx.args.operands_or_stdin() {
        let Some(mut reader) = cx.open_or_report(name).await else { continue };
        let mut filler = Filler {
            width,
            goal: goal.unwrap_or(width * 187 / 200),
            given_prefix,
            is_uniform: cx.args.has("u"),
            ..Filler::default()
        };
        let text = reader.read_to_end().await?;
        let mut lines = lines::split(&text, b'\n').map(|line| lines::trim(line, b'\n')).peekable();
        while let Some(line) = lines.next() {
            let Some((first, text)) = filler.indent(line) else {
                let is_bare = line.trim_ascii() == filler.prefix();
                cx.out.write([if is_bare { line.trim_ascii_end() } else { line }, b"\n"].concat()).await?;
                continue;
            };
            let (mut words, mut later) = (Vec::new(), None);
            filler.add_words(text, first.text, &mut words);
            while !splits
                && let Some((indent, text)) = lines.peek().and_then(|line| filler.indent(line))
                && indent.prefix == first.prefix
                && later.map_or(crowns || tags != (indent == first), |later| indent.text == later)
            {
                later = Some(indent.text);
                filler.add_words(text, indent.text, &mut words);
                lines.next();
            }
            filler.later_indent = match later {
                Some(later) => later,
                None if !tags || splits => first.text,
                None if filler.later_indent != first.text => filler.later_indent,
                None => 3 * usize::from(first.text == 0),
            };
            let breaks = filler.breaks(&mut words, first.text).await;
            filler.print(&words, &breaks, first, &mut cx.out.buffer());
            cx.out.drain().await?;
        }
    }
    Ok(())
}

impl Filler<'_> {
    fn prefix(&self) -> &[u8] {
        self.given_prefix.trim_ascii()
    }

    fn skip_blanks<'t>(&mut self, text: &'t [u8], column: usize) -> (usize, &'t [u8]) {
        let (blanks, rest) = span(text, is_blank);
        self.uses_tabs |= blanks.contains(&b'\t');
        (
            blanks.iter().fold(column, |column, &blank| if blank == b'\t' { column / 8 * 8 + 8 } else { column + 1 }),
            rest,
        )
    }

    /// The indent and the text of a line that is to be refilled.
    fn indent<'t>(&mut self, line: &'t [u8]) -> Option<(Indent, &'t [u8])> {
        let (start, rest) = self.skip_blanks(line, 0);
        let (lead, wanted) = span(self.given_prefix, |byte| *byte == b' ');
        let (text, rest) = self.skip_blanks(rest.strip_prefix(self.prefix())?, start + self.prefix().len());
        let prefix = if wanted.is_empty() { 0 } else { start };
        (!rest.is_empty() && start >= lead.len() && text >= prefix + wanted.len())
            .then_some((Indent { prefix, text }, rest))
    }

    fn add_words<'t>(&mut self, mut text: &'t [u8], mut column: usize, words: &mut Vec<Word<'t>>) {
        while !text.is_empty() {
            let length = 1 + span(&text[1..], |byte| !is_space(byte)).0.len();
            let (next, rest) = self.skip_blanks(&text[length..], column + length);
            let mut word = Word { text: &text[..length], space: next - column - length, ends_sentence: false };
            word.ends_sentence = word.has_period() && (rest.is_empty() || word.space > 1);
            if rest.is_empty() || self.is_uniform {
                word.space = 1 + usize::from(word.ends_sentence);
            }
            words.push(word);
            (text, column) = (rest, next);
        }
    }

    /// For each word, the first word of the next line if a line starts with it.
    async fn breaks(&self, words: &mut [Word<'_>], first_indent: usize) -> Vec<usize> {
        let count = words.len();
        words[count - 1].ends_sentence = true;
        let (mut breaks, mut lengths, mut costs) = (vec![count; count + 1], vec![0; count + 1], vec![0; count + 1]);
        let square = |left: usize, right: usize| (10 * left.abs_diff(right).min(1 << 20) as i64).pow(2);
        for start in (0..count).rev() {
            sandkeep_runtime::tick().await;
            let mut length = if start == 0 { first_indent } else { self.later_indent } + words[start].text.len();
            let mut best = i64::MAX;
            for next in start + 1..=count {
                let shortness = if next < count { square(self.goal, length) } else { 0 };
                let raggedness = if breaks[next] < count { square(length, lengths[next]) / 2 } else { 0 };
                if shortness + raggedness + costs[next] < best {
                    (best, breaks[start], lengths[start]) = (shortness + raggedness + costs[next], next, length);
                }
                length += words[next - 1].space + words.get(next).map_or(0, |word| word.text.len());
                if length >= self.width {
                    break;
                }
            }
            costs[start] = best + break_cost(&words[..start], &words[start]);
        }
        breaks
    }

    fn print(&self, words: &[Word], breaks: &[usize], first: Indent, out: &mut Vec<u8>) {
        let mut start = 0;
        while start < words.len() {
            self.pad(0, first.prefix, out);
            out.extend_from_slice(self.prefix());
            let mut column = first.prefix + self.prefix().len();
            let mut target = if start == 0 { first.text } else { self.later_indent }.max(column);
            for word in &words[start..breaks[start]] {
                self.pad(column, target, out);
                out.extend_from_slice(word.text);
                column = target + word.text.len();
                target = column + word.space;
            }
            out.push(b'\n');
            start = breaks[start];
        }
    }

    fn pad(&self, mut column: usize, target: usize, out: &mut Vec<u8>) {
        if self.uses_tabs && column + 1 < target / 8 * 8 {
            out.resize(out.len() + target / 8 - column / 8, b'\t');
            column = target / 8 * 8;
        }
        out.resize(out.len() + target - column, b' ');
    }
}

/// What a line that starts with `word` costs: less after a sentence or a clause, more if it strands a word of one.
fn break_cost(before: &[Word], word: &Word) -> i64 {
    let stranding = |weight: i64, word: &Word| weight * weight / (word.text.len() as i64 + 2);
    let ending = match before {
        [.., last] if last.ends_sentence => -50 * 50,
        [.., last] if last.has_period() => 600 * 600,
        [.., last] if last.text.last().is_some_and(u8::is_ascii_punctuation) => -40 * 40,
        [.., earlier, last] if earlier.ends_sentence => stranding(200, last),
        _ => 0,
    };
    let beginning = match word.text[0] {
        b'(' | b'[' | b'\'' | b'`' | b'"' => -40 * 40,
        _ if word.ends_sentence => stranding(150, word),
        _ => 0,
    };
    70 * 70 + ending + beginning
}
