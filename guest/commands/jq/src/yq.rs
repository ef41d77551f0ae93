//! `yq`: jq's language over YAML, JSON, XML, TOML and CSV, with the command line of Mike Farah's `yq`.

mod options;
mod output;
mod table;
mod toml;
mod xml;
mod yaml;

use sandkeep_command::{Command, Context, Error, Result, bail};

use self::options::{Format, Options};
use self::output::Output;
use self::yaml::Origins;
use crate::inputs::Inputs;
use crate::json::parse_all;
use crate::language::{Language, ModuleFinder, Program};
use crate::machine::Machine;
use crate::value::Value;

pub const YQ: Command =
    Command::new("yq", "[OPTION]... [FILTER] [FILE]...", "Run a jq filter on YAML, JSON, XML, TOML or CSV", |cx| {
        Box::pin(run(cx))
    })
    .flags(options::FLAGS)
    .rewriting(options::rewrite);

/// A value that was read, and the YAML document that it came from.
struct Input<'a> {
    value: Value,
    document: Option<(&'a sandkeep_yaml::Stream, usize)>,
}

/// One run of the command.
struct Session<'a> {
    cx: &'a Context,
    options: &'a Options,
    machine: Machine,
    output: Output<'a>,
    /// Whether any output was neither false nor null.
    has_matched: bool,
}

async fn run(cx: &Context) -> Result {
    let options = &Options::parse(cx).await?;
    let finder = ModuleFinder { process: cx.process.clone(), folders: Vec::new(), origin: cx.process.cwd.to_string() };
    let program = Program::compile(&options.filter, &options.variables, &finder, Language::Yq)
        .map_err(|message| format!("{message}\nThe filter is in jq's language."))?;
    if program.reads_inputs {
        bail!("input and inputs are not supported: -s gives all documents as one array");
    }
    let inputs = Inputs::none(cx.process.clone(), cx.out.clone());
    let keeps_style = options.output == Format::Yaml && !options.restyles && !program.expands_aliases;
    let output = Output::new(options, keeps_style.then(Origins::default));
    let mut session =
        Session { cx, options, machine: Machine::new(program, finder, inputs), output, has_matched: false };
    if cx.args.has("n") {
        session.filter(Input { value: Value::Null, document: None }).await?;
    } else {
        session.read_files().await?;
    }
    if cx.args.has("e") && !session.has_matched {
        bail!("no matches found");
    }
    Ok(())
}

/// The text of a file, in UTF-8 unless a byte-order mark or an XML declaration says otherwise.
fn decode(bytes: &[u8], format: Format) -> std::result::Result<String, String> {
    let declared = if format == Format::Xml { xml::declared_encoding(bytes) } else { None };
    match declared.unwrap_or(encoding_rs::UTF_8).decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        (_, used, _) => {
            Err(format!("it is not text in {}; convert it first, as with iconv -f WINDOWS-1252", used.name()))
        }
    }
}

impl Session<'_> {
    async fn read_files(&mut self) -> Result {
        let (cx, options, mut slurped) = (self.cx, self.options, Vec::new());
        for name in &options.files {
            let format = options.format_of(name);
            let about = |reason: String| format!("{}: {reason}", if name == "-" { "standard input" } else { name });
            let text = decode(&cx.read_all(name).await?, format).map_err(about)?;
            let stream = (format == Format::Yaml).then(|| yaml::read(&text)).transpose().map_err(about)?;
            let mut inputs = self.inputs(&text, format, stream.as_ref()).map_err(about)?;
            self.machine.inputs.get_mut().set_file_name(name);
            if options.slurps {
                slurped.extend(inputs.into_iter().map(|input| input.value));
                continue;
            }
            inputs.extend(inputs.is_empty().then_some(Input { value: Value::Null, document: None }));
            for input in inputs {
                self.filter(input).await?;
            }
            if options.is_in_place {
                let edited = self.output.take_file();
                if edited.is_empty() {
                    bail!("{name} is unchanged, since the filter gave no output");
                }
                // A file with no document may still have comments.
                let is_blank = stream.as_ref().is_some_and(|stream| stream.documents.is_empty());
                let comments = text.lines().filter(|_| is_blank && options.output == Format::Yaml);
                let edited: String = comments.flat_map(|line| [line, "\n"]).chain([&*edited]).collect();
                let edited = if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited };
                cx.process.write_file(&cx.path(name), edited.as_bytes()).map_err(|errno| about(errno.to_string()))?;
            }
        }
        if options.slurps { self.filter(Input { value: slurped.into(), document: None }).await } else { Ok(()) }
    }

    fn inputs<'s>(
        &mut self,
        text: &str,
        format: Format,
        stream: Option<&'s sandkeep_yaml::Stream>,
    ) -> std::result::Result<Vec<Input<'s>>, String> {
        let values = match (stream, format) {
            (Some(stream), _) => {
                let documents = stream.documents.iter().enumerate();
                let input = |(position, document): (usize, &sandkeep_yaml::Document)| Input {
                    value: yaml::to_value(&document.root, &mut self.output.origins),
                    document: Some((stream, position)),
                };
                return Ok(documents.map(input).collect());
            }
            (None, Format::Xml) => vec![xml::read(text)?],
            (None, Format::Toml) => vec![toml::read(text)?],
            (None, Format::Csv | Format::Tsv) => {
                vec![table::read(text, self.options.separator(format), self.options.types_cells)?]
            }
            (None, Format::Json | Format::Yaml) => parse_all(text.into()).collect::<std::result::Result<_, _>>()?,
        };
        Ok(values.into_iter().map(|value| Input { value, document: None }).collect())
    }

    /// Runs the filter on one input. The first error ends the command.
    async fn filter(&mut self, input: Input<'_>) -> Result {
        self.output.begin_document();
        for outcome in self.machine.run(input.value.clone()) {
            let diagnostics = self.machine.diagnostics.take();
            if !diagnostics.is_empty() {
                self.cx.write_error(diagnostics).await;
            }
            let value = match outcome.map_err(|exception| exception.get_err()) {
                Ok(value) => value,
                Err(_) if sandkeep_runtime::is_stopping() => return Err(Error::Stopped),
                Err(Ok(failure)) => bail!("{}", &*failure.into_val().to_text()),
                Err(Err(_)) => bail!("the filter halted"),
            };
            self.has_matched |= value.is_truthy();
            self.output.write(&value, &input)?;
            if !self.options.is_in_place {
                self.cx.out.write(self.output.take_text()).await?;
            }
            sandkeep_runtime::tick().await;
        }
        Ok(())
    }
}
