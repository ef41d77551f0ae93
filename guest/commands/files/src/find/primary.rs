//! Reads one option, test or action with its arguments.

use std::cmp::Ordering;

use sandkeep_command::{Result, Writer, bail};
use sandkeep_pattern::{Extent, Flavor, Options, Regex};
use sandkeep_runtime::fs::OpenOptions;

use super::action::{Action, Exec};
use super::expression::{Instruction, Parser};
use super::printf;
use super::test::Test;
use crate::identity::is_owner;
use crate::node::{Node, USER_ID};
use crate::report::Explain;
use crate::walk::Follow;
use crate::wildcards::glob;
use crate::{mode, time};

const DAY_MS: i64 = 86_400_000;

/// Splits `+N`, `-N` or `N`.
fn comparison(text: &str) -> (Ordering, &str) {
    match text.split_at_checked(1) {
        Some(("+", number)) => (Ordering::Greater, number),
        Some(("-", number)) => (Ordering::Less, number),
        _ => (Ordering::Equal, text),
    }
}

/// Rewrites find's default syntax as a basic expression: `+` and `?` are operators, and there are no intervals.
fn emacs_to_basic(pattern: &str) -> String {
    let (mut basic, mut rest) = (String::new(), pattern);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '\\' => 1 + rest[1..].chars().next().map_or(0, char::len_utf8),
            '[' => rest
                .match_indices(']')
                .find(|(index, _)| !matches!(&rest[..*index], "[" | "[^"))
                .map_or(1, |(index, _)| index + 1),
            _ => first.len_utf8(),
        };
        basic += match &rest[..length] {
            "+" => "\\+",
            "?" => "\\?",
            "\\+" | "\\?" | "\\{" | "\\}" => &rest[1..length],
            piece => piece,
        };
        rest = &rest[length..];
    }
    basic
}

impl<'a> Parser<'a> {
    fn argument(&mut self, word: &str) -> Result<&'a str> {
        self.next().ok_or_else(|| format!("missing argument to `{word}'").into())
    }

    pub fn primary(&mut self, word: &str) -> Result<Instruction> {
        Ok(match word {
            "-prune" => Instruction::Prune,
            "-quit" => Instruction::Quit,
            _ if self.option(word)? => Instruction::Test(Test::Constant(true)),
            _ => match self.action(word)? {
                Some(action) => Instruction::Act(action),
                None => Instruction::Test(self.test(word)?),
            },
        })
    }

    /// Says whether the word is an option.
    fn option(&mut self, word: &str) -> Result<bool> {
        match word {
            "-maxdepth" | "-mindepth" => {
                let text = self.argument(word)?;
                let depth = text
                    .parse()
                    .map_err(|_| format!("Expected a positive decimal integer argument to {word}, but got '{text}'"))?;
                *if word == "-maxdepth" { &mut self.program.max_depth } else { &mut self.program.min_depth } = depth;
            }
            "-depth" | "-d" => self.program.contents_first = true,
            "-follow" => self.program.follow = Follow::Always,
            "-regextype" => self.regex_type = self.argument(word)?,
            "-daystart" => {
                let midnight = self.program.clock.now().near().start_of_day().map_err(|error| error.to_string())?;
                self.origin_ms = midnight.timestamp().as_millisecond() + DAY_MS;
            }
            "-xdev"
            | "-mount"
            | "-noleaf"
            | "-warn"
            | "-nowarn"
            | "-ignore_readdir_race"
            | "-noignore_readdir_race" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn output(&mut self, word: &str) -> Result<Writer> {
        let name = if word.starts_with("-f") { self.argument(word)? } else { "/dev/stdout" };
        if name == "/dev/stdout" {
            return Ok(self.cx.out.clone());
        }
        let stream = self.cx.process.open(name.as_bytes(), OpenOptions::REPLACE).about(name)?;
        Ok(self.outputs.entry(self.cx.path(name)).or_insert(Writer::new(stream)).clone())
    }

    fn action(&mut self, word: &str) -> Result<Option<Action>> {
        Ok(Some(match word {
            "-print" | "-fprint" => Action::Print(self.output(word)?, b'\n'),
            "-print0" | "-fprint0" => Action::Print(self.output(word)?, 0),
            "-printf" | "-fprintf" => Action::Format(self.output(word)?, printf::checked(self.argument(word)?)?),
            "-ls" | "-fls" => Action::List(self.output(word)?),
            "-delete" => Action::Delete,
            "-exec" | "-execdir" | "-ok" | "-okdir" => Action::Exec(self.exec(word)?),
            _ => return Ok(None),
        }))
    }

    fn exec(&mut self, word: &str) -> Result<Exec> {
        let mut words: Vec<String> = Vec::new();
        let batched = loop {
            match self.argument(word)? {
                ";" => break false,
                "+" if !word.starts_with("-ok") && words.last().is_some_and(|last| last.contains("{}")) => break true,
                argument => words.push(argument.into()),
            }
        };
        if batched && (words.pop().as_deref() != Some("{}") || words.iter().any(|word| word.contains("{}"))) {
            bail!("Only one instance of {{}} is supported with {word} ... +, and it must stand by itself");
        } else if words.is_empty() {
            bail!("invalid argument `;' to `{word}'");
        }
        Ok(Exec {
            words,
            in_directory: word.ends_with("dir"),
            asks: word.starts_with("-ok"),
            batch: batched.then(Default::default),
        })
    }

    fn reference(&self, name: &str) -> Result<Node> {
        Node::new(self.cx, name, self.program.follow != Follow::Never).about(&format!("'{name}'"))
    }

    fn test(&mut self, word: &str) -> Result<Test> {
        match word {
            "-true" | "-readable" => return Ok(Test::Constant(true)),
            "-false" | "-nouser" | "-nogroup" => return Ok(Test::Constant(false)),
            "-empty" => return Ok(Test::Empty),
            "-writable" => return Ok(Test::Writable),
            "-executable" => return Ok(Test::Executable),
            _ if !word.starts_with('-') => bail!("paths must precede expression: `{word}'"),
            _ => {}
        }
        let argument = self.argument(word);
        let text = argument.clone().unwrap_or_default();
        let invalid = || format!("invalid argument `{text}' to `{word}'");
        let (ordering, amount) = comparison(text);
        let number = || amount.parse::<u64>().map_err(|_| invalid());
        let ignore_case = word.starts_with("-i");
        let test = match word {
            "-name" | "-iname" => Test::Name(glob(text, ignore_case)),
            "-path" | "-ipath" | "-wholename" | "-iwholename" => Test::Path(glob(text, ignore_case)),
            "-lname" | "-ilname" => Test::Target(glob(text, ignore_case)),
            "-regex" | "-iregex" => Test::Regex(self.regex(text, ignore_case)?),
            "-type" | "-xtype" if !text.split(',').all(|letter| letter.len() == 1 && "bcdpfls".contains(letter)) => {
                argument?;
                bail!("Unknown argument to {word}: {text}")
            }
            "-type" => Test::Type(text.into()),
            "-xtype" => Test::OtherType(text.into(), self.program.follow != Follow::Always),
            "-size" => {
                let mut units =
                    [("c", 1), ("w", 2), ("b", 512), ("k", 1 << 10), ("M", 1 << 20), ("G", 1 << 30), ("", 512)]
                        .into_iter();
                let size = units.find_map(|(suffix, unit)| Some((amount.strip_suffix(suffix)?.parse().ok()?, unit)));
                let (count, unit_bytes) = size.ok_or_else(invalid)?;
                Test::Size(ordering, count, unit_bytes)
            }
            "-links" => Test::Links(ordering, number()?),
            "-inum" => Test::Inode(ordering, number()?),
            "-samefile" => Test::Inode(Ordering::Equal, self.reference(text)?.metadata.inode),
            "-uid" | "-gid" => Test::Constant(USER_ID.cmp(&number()?) == ordering),
            "-user" | "-group" if is_owner(text) || text == "root" || number().is_ok() => {
                Test::Constant(is_owner(text))
            }
            "-user" | "-group" => bail!("'{text}' is not the name of a known {}", &word[1..]),
            "-perm" if matches!(text.as_bytes(), [b'+', b'0'..=b'7', ..]) => bail!("invalid mode '{text}'"),
            "-perm" => {
                let (kind, change) = text.split_at(usize::from(text.starts_with(['-', '/'])));
                Test::Mode(kind.chars().next(), mode::apply(change, 0, false, 0)?)
            }
            "-mtime" | "-atime" | "-ctime" | "-mmin" | "-amin" | "-cmin" => {
                let count = amount.parse::<f64>().ok().filter(|count| count.is_finite()).ok_or_else(invalid)?;
                // Whole days are counted downwards, and minutes upwards.
                let (unit_ms, start) =
                    if word.ends_with("min") { (60_000.0, count - 1.0) } else { (DAY_MS as f64, count) };
                let ago = |units: f64| self.origin_ms.saturating_sub((units * unit_ms) as i64);
                match ordering {
                    Ordering::Less => Test::Changed(ago(count), i64::MAX),
                    Ordering::Equal => Test::Changed(ago(start + 1.0), ago(start)),
                    Ordering::Greater => Test::Changed(i64::MIN, ago(start + 1.0)),
                }
            }
            "-newermt" | "-newerat" | "-newerct" => {
                let time = time::parse(text, &self.program.clock.now());
                let time =
                    time.ok_or_else(|| format!("I cannot figure out how to interpret '{text}' as a date or time"))?;
                Test::Changed(time.milliseconds(), i64::MAX)
            }
            "-newer" | "-anewer" | "-cnewer" | "-newermm" | "-newercm" | "-neweram" => {
                Test::Changed(self.reference(text)?.metadata.modified_ms, i64::MAX)
            }
            _ => bail!("unknown predicate `{word}'"),
        };
        argument.map(|_| test)
    }

    fn regex(&self, pattern: &str, ignore_case: bool) -> Result<Regex> {
        let (flavor, pattern) = match self.regex_type {
            "emacs" | "findutils-default" => (Flavor::Basic, emacs_to_basic(pattern)),
            "posix-basic" | "posix-minimal-basic" | "grep" | "sed" | "ed" => (Flavor::Basic, pattern.into()),
            "posix-extended" | "posix-egrep" | "egrep" | "awk" | "gnu-awk" | "posix-awk" => {
                (Flavor::Extended, pattern.into())
            }
            name => bail!("Unknown regular expression type '{name}'"),
        };
        let options = Options { extent: Extent::Whole, ..flavor.ignoring_case(ignore_case) };
        Regex::new(pattern.as_bytes(), options)
            .map_err(|error| format!("failed to compile regular expression: {error}").into())
    }
}
