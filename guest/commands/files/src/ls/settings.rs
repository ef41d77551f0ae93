//! What the flags of `ls` come to.

use sandkeep_command::{Context, Flag, Result, bail, choose};

use super::{Item, order};
use crate::node::Node;
use crate::quote::{STYLES, quote};
use crate::size::Scale;
use crate::time::{self, Clock};
use crate::wildcards::Wildcards;

pub const FLAGS: &[Flag] = &[
    ("-a, --all", "show names that begin with a dot"),
    ("-A, --almost-all", "as -a, without . and .."),
    ("-B, --ignore-backups", "hide names that end in ~"),
    ("-I, --ignore=GLOB", "hide what matches"),
    ("--hide=GLOB", "hide what matches, unless -a or -A is given"),
    ("-d, --directory", "list directories themselves"),
    ("-R, --recursive", "list subdirectories too"),
    ("-L, --dereference", "follow all symbolic links"),
    ("-H, --dereference-command-line", "follow the symbolic links among the operands"),
    ("-l", "the long format"),
    ("-g", "as -l, without the owner"),
    ("-o", "as -l, without the group"),
    ("-G, --no-group", "leave out the group"),
    ("-n, --numeric-uid-gid", "as -l, with numbers for owner and group"),
    ("--full-time", "as -l --time-style=full-iso"),
    ("--time-style=STYLE", "full-iso, long-iso, iso, locale or +FORMAT"),
    ("-1", "one name a line, which is the default"),
    ("-C", "in columns, downwards"),
    ("-x", "in columns, across"),
    ("-m", "separated by commas"),
    ("--format=WORD", "long, single-column, vertical, across or commas"),
    ("-w, --width=N", "the width of a line"),
    ("-T, --tabsize=N", "the distance of tab stops"),
    ("--zero", "end each line with NUL"),
    ("-i, --inode", "show inode numbers"),
    ("-s, --size", "show sizes in blocks"),
    ("-h, --human-readable", "sizes such as 1.5K and 20M"),
    ("--si", "as -h, in powers of 1000"),
    ("--block-size=SIZE", "sizes in units of SIZE"),
    ("-F, --classify", "mark directories with /, links with @ and programs with *"),
    ("--file-type", "as -F, without *"),
    ("-p", "mark directories with /"),
    ("--indicator-style=WORD", "none, slash, file-type or classify"),
    ("-t", "sort by time, newest first"),
    ("-S", "sort by size, largest first"),
    ("-X", "sort by extension"),
    ("-v", "sort numbers in names by value"),
    ("-U", "do not sort"),
    ("-f", "as -aU"),
    ("--sort=WORD", "name, none, time, size, extension, version or width"),
    ("-r, --reverse", "reverse the order"),
    ("--group-directories-first", "list directories before files"),
    ("-c", "as -t, unless the format is long"),
    ("-u", "as -c"),
    ("--time=WORD", "as -c"),
    ("-Q, --quote-name", "put names in double quotes"),
    ("-b, --escape", "escape spaces and control characters"),
    ("-N, --literal", "do not quote, which is the default"),
    ("-q, --hide-control-chars", "show control characters as ?"),
    ("--quoting-style=WORD", "literal, shell, shell-always, shell-escape, shell-escape-always, c or escape"),
    ("--color[=WHEN]", "no effect: there are no colours"),
    ("-k, --kibibytes", "no effect"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Lines,
    Long,
    Down,
    Across,
    Commas,
}

pub struct Settings {
    pub format: Format,
    pub indicators: &'static str,
    pub size_scale: Scale,
    pub block_scale: Scale,
    pub line_end: char,
    pub width: usize,
    pub tab_size: usize,
    pub ignored: Wildcards,
    pub hidden: Wildcards,
    pub clock: Clock,
    pub time_style: String,
    quoting: &'static str,
    hides_controls: bool,
    sort_key: Option<&'static str>,
    reverse: bool,
    directories_first: bool,
}

impl Settings {
    pub fn new(cx: &Context) -> Result<Self> {
        let columns = cx.process.variable("COLUMNS").and_then(|text| text.parse().ok());
        let mut settings = Self {
            format: Format::Lines,
            indicators: "none",
            size_scale: Scale::blocks(1),
            block_scale: Scale::blocks(1024),
            line_end: if cx.args.has("zero") { '\0' } else { '\n' },
            width: cx.args.number("w", "line width")?.or(columns).unwrap_or(80),
            tab_size: cx.args.number("T", "tab size")?.unwrap_or(8),
            ignored: Wildcards::new(cx.args.values("I"), false),
            hidden: Wildcards::new(cx.args.values("hide"), false),
            clock: Clock::new(cx)?,
            time_style: cx.process.variable("TIME_STYLE").unwrap_or("locale".into()),
            quoting: "literal",
            hides_controls: cx.args.has("q"),
            sort_key: None,
            reverse: cx.args.has("r"),
            directories_first: cx.args.has("group-directories-first"),
        };
        for given in &cx.args.flags {
            settings.apply(given.name, &given.value.as_ref().map(ToString::to_string).unwrap_or_default())?;
        }
        if settings.format != Format::Long && cx.args.last_of(&["c", "u", "time"]).is_some() {
            settings.sort_key.get_or_insert("time");
        }
        if settings.width == 0 {
            (settings.width, settings.tab_size) = (usize::MAX, 0);
        }
        time::style(&settings.time_style)?;
        Ok(settings)
    }

    fn apply(&mut self, flag: &str, value: &str) -> Result {
        match flag {
            "l" | "g" | "o" | "n" => self.format = Format::Long,
            "full-time" => (self.format, self.time_style) = (Format::Long, "full-iso".into()),
            "time-style" => self.time_style = value.into(),
            "1" if self.format != Format::Long => self.format = Format::Lines,
            "C" => self.format = Format::Down,
            "x" => self.format = Format::Across,
            "m" => self.format = Format::Commas,
            "format" => {
                self.format = match value {
                    "long" | "verbose" => Format::Long,
                    "single-column" => Format::Lines,
                    "vertical" => Format::Down,
                    "across" | "horizontal" => Format::Across,
                    "commas" => Format::Commas,
                    _ => bail!("invalid argument '{value}' for '--format'"),
                }
            }
            "h" => self.apply("block-size", "human-readable")?,
            "si" => self.apply("block-size", "si")?,
            "block-size" => (self.size_scale, self.block_scale) = (Scale::parse(value)?, Scale::parse(value)?),
            "F" => self.indicators = "classify",
            "file-type" => self.indicators = "file-type",
            "p" => self.indicators = "slash",
            "indicator-style" => {
                self.indicators = choose("--indicator-style", value, &["none", "slash", "file-type", "classify"])?
            }
            "t" => self.sort_key = Some("time"),
            "S" => self.sort_key = Some("size"),
            "X" => self.sort_key = Some("extension"),
            "v" => self.sort_key = Some("version"),
            "U" | "f" => self.sort_key = Some("none"),
            "sort" => {
                self.sort_key =
                    Some(choose("--sort", value, &["name", "none", "time", "size", "extension", "version", "width"])?)
            }
            "color" if !value.is_empty() => {
                _ = choose(
                    "--color",
                    value,
                    &["always", "yes", "force", "never", "no", "none", "auto", "tty", "if-tty"],
                )?
            }
            "time" => {
                _ = choose("--time", value, &["atime", "access", "use", "ctime", "status", "mtime", "modification"])?
            }
            "Q" => self.quoting = "c",
            "b" => self.quoting = "escape",
            "N" => self.quoting = "literal",
            "quoting-style" => self.quoting = choose("--quoting-style", value, STYLES)?,
            _ => {}
        }
        Ok(())
    }

    pub fn sort(&self, items: &mut [Item]) {
        if self.sort_key == Some("none") {
            return;
        }
        items.sort_by(|left, right| {
            order::compare(self.sort_key.unwrap_or("name"), (&left.node, &left.name), (&right.node, &right.name))
        });
        if self.reverse {
            items.reverse();
        }
        if self.directories_first {
            items.sort_by_cached_key(|item| !item.node.followed().is_ok_and(|node| node.is_directory()));
        }
    }

    pub fn quote(&self, name: &str) -> String {
        let quoted = quote(name, self.quoting);
        if self.hides_controls { quoted.replace(char::is_control, "?") } else { quoted }
    }

    pub fn indicator(&self, node: &Node) -> &'static str {
        match (self.indicators, node.indicator()) {
            ("classify", mark) | ("file-type", mark @ ("/" | "@")) | ("slash", mark @ "/") => mark,
            _ => "",
        }
    }
}
