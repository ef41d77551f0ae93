//! The command line. jq has flags that take two values, so it is read here.

use bstr::{BString, ByteSlice};
use sandkeep_command::{Context, Flag, Result, bail};

use crate::json::{Dialect, Palette, Style, parse_all, parse_one};
use crate::value::{Object, Value};

/// The flags, for the help and for their short spellings.
pub const FLAGS: &[Flag] = &[
    ("-n, --null-input", "run the filter once, on null"),
    ("-R, --raw-input", "each line is a string; with -s, the whole input is"),
    ("-s, --slurp", "run the filter once, on an array of all inputs"),
    ("-c, --compact-output", "print each output on one line"),
    ("-r, --raw-output", "print strings without quotes"),
    ("-j, --join-output", "as -r, with nothing after each output"),
    ("--raw-output0", "as -r, with NUL after each output"),
    ("-a, --ascii-output", "escape characters beyond ASCII"),
    ("-S, --sort-keys", "print objects with sorted keys"),
    ("-C, --color-output", "print in colour"),
    ("-M, --monochrome-output", "do not print in colour"),
    ("--tab", "indent with tabs"),
    ("--indent N", "indent with N spaces, up to 7"),
    ("--unbuffered", "flush after each output"),
    ("--stream", "read [path, leaf] events instead of whole values"),
    ("--stream-errors", "as --stream, and a parse error is an event"),
    ("--seq", "read and print application/json-seq"),
    ("-f, --from-file", "FILTER is the name of a file that holds it"),
    ("-L, --library-path DIR", "look for modules in DIR"),
    ("--arg NAME TEXT", "set $NAME to a string"),
    ("--argjson NAME JSON", "set $NAME to a value"),
    ("--slurpfile NAME FILE", "set $NAME to an array of the file's values"),
    ("--rawfile NAME FILE", "set $NAME to the file's text"),
    ("--args", "later operands are strings in $ARGS.positional"),
    ("--jsonargs", "later operands are values in $ARGS.positional"),
    ("-e, --exit-status", "end with 1 if the last output is false or null, and 4 if there is none"),
    ("-b, --binary", "no effect"),
    ("-V, --version", "print the version of jq that this follows"),
    ("-h, --help", "print this help"),
];

/// What operands after the filter are.
#[derive(Clone, Copy, Default)]
enum Operands {
    #[default]
    Files,
    Strings,
    Values,
}

/// A parsed command line.
#[derive(Default)]
pub struct Options {
    pub filter: Option<BString>,
    pub from_file: bool,
    pub files: Vec<BString>,
    pub library_folders: Vec<String>,
    pub null_input: bool,
    pub raw_input: bool,
    pub slurp: bool,
    pub dialect: Dialect,
    pub style: Style,
    pub raw_output: bool,
    pub join_output: bool,
    pub nul_output: bool,
    pub unbuffered: bool,
    pub exit_status: bool,
    /// The help or the version, if that is all that is wanted.
    pub information: Option<String>,
    named: Object,
    positional: Vec<Value>,
    operands: Operands,
    color: bool,
    monochrome: bool,
}

type Arguments<'a> = std::slice::Iter<'a, BString>;

impl Options {
    /// Reads the command line, and the files that it gives to variables.
    pub async fn parse(cx: &Context) -> Result<Self> {
        let mut options = Self { style: Style { indent: Some("  "), ..Style::default() }, ..Self::default() };
        let mut rest = cx.args.operands.iter();
        while let Some(argument) = rest.next() {
            match argument.as_slice() {
                b"--" => rest.by_ref().try_for_each(|operand| options.operand(operand))?,
                b"--arg" | b"--argjson" | b"--slurpfile" | b"--rawfile" => {
                    options.variable(cx, argument, &mut rest).await?
                }
                [b'-', b'-', name @ ..] => options.flag(&name.to_str_lossy(), &mut rest)?,
                [b'-', b'L', folder @ ..] if !folder.is_empty() => {
                    options.library_folders.push(folder.to_str_lossy().into())
                }
                [b'-', letters @ ..] if letters.first().is_some_and(u8::is_ascii_alphabetic) => {
                    for letter in letters.chars() {
                        let prefix = format!("-{letter}, --");
                        let Some(long) = FLAGS.iter().find_map(|flag| flag.0.strip_prefix(&prefix)) else {
                            return unknown(&format!("-{letter}"));
                        };
                        options.flag(long.split(' ').next().unwrap_or(long), &mut rest)?;
                    }
                }
                _ => options.operand(argument)?,
            }
        }
        if options.color && !options.monochrome {
            let setting = cx.process.variable("JQ_COLORS");
            options.style.palette = Palette::new(&setting.unwrap_or_default());
            if options.style.palette.is_none() {
                cx.write_error("Failed to set $JQ_COLORS\n").await;
                options.style.palette = Palette::new("");
            }
        }
        Ok(options)
    }

    /// The variables that the filter can use, without their dollar signs.
    pub fn variables(&self) -> Object {
        let all = Value::object([("positional", self.positional.clone().into()), ("named", self.named.clone().into())]);
        let mut variables = self.named.clone();
        variables.insert("ARGS".into(), all);
        variables
    }

    fn operand(&mut self, operand: &BString) -> Result {
        match self.operands {
            _ if self.filter.is_none() => self.filter = Some(operand.clone()),
            Operands::Files => self.files.push(operand.clone()),
            Operands::Strings => self.positional.push(operand.as_slice().into()),
            Operands::Values => self.positional.push(json_argument(operand, "--jsonargs")?),
        }
        Ok(())
    }

    async fn variable(&mut self, cx: &Context, flag: &BString, rest: &mut Arguments<'_>) -> Result {
        let (Some(name), Some(text)) = (rest.next(), rest.next()) else {
            bail!("{flag} takes two parameters (e.g. {flag} varname value)");
        };
        let value = match flag.as_slice() {
            b"--arg" => text.as_slice().into(),
            b"--argjson" => json_argument(text, "--argjson")?,
            b"--rawfile" => read_file(cx, text).await?.as_slice().into(),
            _ => {
                let values: std::result::Result<_, _> = parse_all(read_file(cx, text).await?).collect();
                values.map_err(|message| format!("Bad JSON in {flag} {name} {text}: {message}"))?
            }
        };
        if self.named.get(&name.to_str_lossy()).is_none() {
            self.named.insert(name.as_slice().into(), value);
        }
        Ok(())
    }

    fn flag(&mut self, name: &str, rest: &mut Arguments) -> Result {
        let mut value =
            || rest.next().map(|value| value.to_str_lossy()).ok_or_else(|| format!("--{name} takes one parameter"));
        match name {
            "null-input" => self.null_input = true,
            "raw-input" => self.raw_input = true,
            "slurp" => self.slurp = true,
            "compact-output" => self.style.indent = None,
            "raw-output" => self.raw_output = true,
            "join-output" => (self.raw_output, self.join_output) = (true, true),
            "raw-output0" => (self.raw_output, self.nul_output) = (true, true),
            "ascii-output" => self.style.ascii_only = true,
            "sort-keys" => self.style.sort_keys = true,
            "color-output" => self.color = true,
            "monochrome-output" => self.monochrome = true,
            "tab" => self.style.indent = Some("\t"),
            "indent" => match value()?.parse::<i8>() {
                Ok(-1) => self.style.indent = Some("\t"),
                Ok(width @ 0..=7) => self.style.indent = Some(&"       "[..width as usize]),
                _ => bail!("--indent takes a number between -1 and 7"),
            },
            "unbuffered" => self.unbuffered = true,
            "stream" => self.dialect.stream = true,
            "stream-errors" => (self.dialect.stream, self.dialect.stream_errors) = (true, true),
            "seq" => self.dialect.sequence = true,
            "from-file" => self.from_file = true,
            "library-path" => self.library_folders.push(value()?.into()),
            "args" => self.operands = Operands::Strings,
            "jsonargs" => self.operands = Operands::Values,
            "exit-status" => self.exit_status = true,
            "binary" => {}
            "version" => self.information = Some("jq-1.8.2\n".into()),
            "help" => self.information = Some(crate::JQ.help()),
            _ => return unknown(&format!("--{name}")),
        }
        Ok(())
    }
}

fn unknown<T>(flag: &str) -> Result<T> {
    bail!("Unknown option {flag}\nTry 'jq --help' for the options supported here.")
}

fn json_argument(text: &[u8], flag: &str) -> Result<Value> {
    parse_one(text).map_err(|message| format!("invalid JSON text passed to {flag}: {message}").into())
}

/// The content of a file that the command line names.
pub async fn read_file(cx: &Context, name: &BString) -> Result<Vec<u8>> {
    cx.open(name).map_err(|errno| format!("Could not open {name}: {errno}"))?.read_to_end().await
}
