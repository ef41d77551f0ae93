//! The command line of `yq`. Where they do not clash, the flags of the Python program of that name work too.

use bstr::{BString, ByteSlice};
use sandkeep_command::{Context, Flag, Result, bail};
use sandkeep_runtime::fs::{self, FileKind};

use crate::json::parse_one;
use crate::value::Object;

pub const FLAGS: &[Flag] = &[
    ("-p, --input-format=FORMAT", "yaml, json, xml, toml, csv or tsv; by default what the file's name says, or yaml"),
    ("-o, --output-format=FORMAT", "one of those; by default the first file's, or yaml after -p"),
    ("-i, --inplace, --in-place", "edit YAML or JSON files in place; YAML keeps its comments"),
    ("-n, --null-input", "run the filter once, on null"),
    ("-s, --slurp", "run the filter once, on an array of all documents"),
    ("-r, --unwrapScalar, --raw-output", "print strings without quotes in JSON too, and no --- between scalars"),
    ("-c, --compact-output", "print JSON on one line"),
    ("-y, -Y, --yaml-output", "as -o yaml"),
    ("-I, --indent=NUM", "indent with NUM spaces (2); 0 puts JSON on one line"),
    ("-P, --prettyPrint", "write YAML anew, without the input's quotes, brackets and comments"),
    ("-N, --no-doc", "print no --- between documents"),
    ("-e, --exit-status", "fail unless some output is neither false nor null"),
    ("--arg NAME TEXT", "set $NAME to a string"),
    ("--argjson NAME JSON", "set $NAME to a value"),
    ("--from-file=FILE", "read the filter from FILE"),
    ("--csv-separator=CHARACTER", "what parts the cells of CSV (,)"),
    ("--csv-auto-parse, --tsv-auto-parse[=false]", "with =false, every cell is text"),
    ("-M, --no-colors", "no effect"),
];

/// A format that can be read and written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Yaml,
    Json,
    Xml,
    Toml,
    Csv,
    Tsv,
}

impl Format {
    fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "yaml" | "yml" | "y" => Self::Yaml,
            "json" | "j" => Self::Json,
            "xml" | "x" => Self::Xml,
            "toml" => Self::Toml,
            "csv" | "c" => Self::Csv,
            "tsv" | "t" => Self::Tsv,
            _ => return None,
        })
    }

    fn of_file(name: &str) -> Self {
        name.rsplit_once('.')
            .filter(|split| split.1.len() > 1)
            .and_then(|split| Self::named(split.1))
            .unwrap_or(Self::Yaml)
    }
}

/// A parsed command line.
pub struct Options {
    pub filter: String,
    pub variables: Object,
    /// The inputs, of which there is one at least.
    pub files: Vec<String>,
    input: Option<Format>,
    pub output: Format,
    /// Whether the output's format was asked for, and does not just follow the input's.
    pub is_output_chosen: bool,
    pub indent: usize,
    csv_separator: u8,
    /// Whether cells can be numbers, booleans and null.
    pub types_cells: bool,
    pub is_in_place: bool,
    pub slurps: bool,
    pub is_raw: bool,
    pub restyles: bool,
    pub omits_separators: bool,
}

/// Drops the word `eval`, and gives each flag one value.
pub fn rewrite(arguments: &mut Vec<BString>) {
    let mut rest = std::mem::take(arguments).into_iter().peekable();
    rest.next_if(|first| first == "e" || first == "eval");
    while let Some(argument) = rest.next() {
        arguments.push(match argument.as_slice() {
            b"--arg" | b"--argjson" => bstr::join("=", [argument].into_iter().chain(rest.by_ref().take(2))).into(),
            [b'-', letter @ (b'o' | b'p' | b'I'), b'=', value @ ..] => [&[b'-', *letter], value].concat().into(),
            _ => argument,
        });
    }
}

fn format(cx: &Context, flag: &str) -> Result<Option<Format>> {
    let Some(name) = cx.args.value(flag).filter(|name| *name != "auto" && *name != "a") else { return Ok(None) };
    match Format::named(&name.to_str_lossy()) {
        None => bail!("the format '{name}' is not supported: use yaml, json, xml, toml, csv or tsv"),
        found => Ok(found),
    }
}

fn variables(cx: &Context) -> Result<Object> {
    let mut variables = Object::default();
    for given in cx.args.flags.iter().filter(|given| given.name.starts_with("arg")) {
        let Some((name, text)) = given.value.as_ref().and_then(|value| value.split_once_str("=")) else {
            bail!("--{} takes a name and a value", given.name);
        };
        let parsed = if given.name == "arg" { Ok(text.into()) } else { parse_one(text) };
        variables
            .insert(name.into(), parsed.map_err(|reason| format!("invalid JSON text passed to --argjson: {reason}"))?);
    }
    Ok(variables)
}

impl Options {
    /// Reads the command line. The filter may be left out before a file.
    pub async fn parse(cx: &Context) -> Result<Self> {
        let args = &cx.args;
        let mut files: Vec<_> = args.operands.iter().map(ToString::to_string).collect();
        let is_file =
            |name: &str| name == "-" || fs::stat(&cx.path(name)).is_ok_and(|found| found.kind == FileKind::File);
        let filter = match (args.value("from-file"), files.first().map(String::as_str)) {
            (Some(name), _) => cx.read_all(name).await?.to_str_lossy().into_owned(),
            (None, Some("ea" | "eval-all")) => {
                bail!(
                    "eval-all is not supported: -s gives all documents as one array, as in yq -s '.[0] * .[1]' a.yaml b.yaml"
                )
            }
            (None, Some(first)) if !is_file(first) || (files.len() > 1 && first.starts_with('.')) => files.remove(0),
            _ => ".".into(),
        };
        files.extend(files.is_empty().then(|| "-".into()));
        let input = format(cx, "p")?;
        let implied = if args.has("y") { Some(Format::Yaml) } else { args.has("c").then_some(Format::Json) };
        let chosen = format(cx, "o")?.or(implied);
        let follows_name = input.is_none() && (args.has("i") || !args.has("n"));
        let options = Self {
            filter,
            variables: variables(cx)?,
            input,
            output: chosen.unwrap_or(if follows_name { Format::of_file(&files[0]) } else { Format::Yaml }),
            is_output_chosen: chosen.is_some(),
            indent: match args.number("I", "indent")? {
                Some(9..) => bail!("-I takes a number from 0 to 8"),
                indent => indent.unwrap_or(if args.has("c") { 0 } else { 2 }),
            },
            csv_separator: match args.value("csv-separator").map(|text| text.as_bytes()) {
                None => b',',
                Some(b"\\t") => b'\t',
                Some(&[separator]) => separator,
                Some(_) => bail!("--csv-separator takes one ASCII character"),
            },
            types_cells: args.value("csv-auto-parse").is_none_or(|setting| setting != "false"),
            files,
            is_in_place: args.has("i"),
            slurps: args.has("s"),
            is_raw: args.has("r"),
            restyles: args.has("P"),
            omits_separators: args.has("N"),
        };
        if options.is_in_place {
            options.check_in_place(args.has("n"))?;
        }
        Ok(options)
    }

    fn check_in_place(&self, has_null_input: bool) -> Result {
        if self.slurps || has_null_input || self.files.iter().any(|name| name == "-") {
            bail!("-i needs the name of a file, and goes with neither -n nor -s");
        }
        for name in &self.files {
            match self.format_of(name) {
                format @ (Format::Yaml | Format::Json) if format == self.output || self.is_output_chosen => {}
                Format::Yaml | Format::Json => {
                    bail!("-i would change the format of {name}: say which to write with -o")
                }
                _ => bail!("-i edits only YAML and JSON, since {name} would lose comments or layout: write a new file"),
            }
        }
        Ok(())
    }

    /// The format in which a file is read.
    pub fn format_of(&self, name: &str) -> Format {
        self.input.unwrap_or_else(|| Format::of_file(name))
    }

    /// What parts the cells of a table.
    pub fn separator(&self, format: Format) -> u8 {
        if format == Format::Tsv { b'\t' } else { self.csv_separator }
    }
}
