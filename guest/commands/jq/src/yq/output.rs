//! Turns the filter's outputs into text.

use sandkeep_command::{Result, bail};
use sandkeep_yaml::{Flavor, Layout, MAX_DEPTH};

use super::options::{Format, Options};
use super::yaml::{self, Origins};
use super::{Input, table, toml, xml};
use crate::json::{Printer, Style};
use crate::value::Value;

pub struct Output<'a> {
    options: &'a Options,
    /// Where values came from, if they are to be written as they were there.
    pub origins: Option<Origins>,
    text: String,
    has_written: bool,
    /// Whether the next output is the first of its document.
    is_new_document: bool,
}

/// Fails if writing a value would recurse too deeply, or if the run must end. A filter can build a value that is small
/// in memory and huge as text, and this is what stops the work on one.
fn check(value: &Value, depth: usize) -> Result {
    sandkeep_runtime::poll()?;
    if depth > MAX_DEPTH {
        bail!("a value nests deeper than {MAX_DEPTH} levels");
    }
    (0..).map_while(|position| value.child_at(position)).try_for_each(|child| check(child, depth + 1))
}

/// Whether `new` looks like an edit of `old`, and not like something taken out of it.
fn is_edit_of(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            2 * old.iter().filter(|(key, _)| new.get(key).is_some()).count() >= old.len().max(1)
        }
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new.iter()).all(|(old, new)| old == new || is_edit_of(old, new))
        }
        _ => false,
    }
}

impl<'a> Output<'a> {
    pub fn new(options: &'a Options, origins: Option<Origins>) -> Self {
        Self { options, origins, text: String::new(), has_written: false, is_new_document: true }
    }

    /// Says that the next outputs come from another document.
    pub fn begin_document(&mut self) {
        self.is_new_document = true;
    }

    /// Takes what has been written.
    pub fn take_text(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    /// Takes what has been written, and starts anew.
    pub fn take_file(&mut self) -> String {
        self.has_written = false;
        self.take_text()
    }

    /// Adds one output.
    pub fn write(&mut self, value: &Value, input: &Input) -> Result {
        check(value, 0)?;
        let Options { output: format, indent, is_raw, .. } = *self.options;
        let text = match format {
            Format::Json => Ok(json(value, indent, is_raw)),
            Format::Yaml => return self.write_yaml(value, input),
            _ if !value.is_container() => Ok(format!("{}\n", &*value.to_text())),
            Format::Xml => xml::write(value, indent),
            Format::Toml => toml::write(value),
            Format::Csv | Format::Tsv => table::write(value, self.options.separator(format)),
        };
        match text {
            Ok(text) => self.text.push_str(&text),
            Err(_) if !self.options.is_output_chosen => return self.write_yaml(value, input),
            Err(reason) => bail!("{reason}"),
        }
        Ok(())
    }

    fn write_yaml(&mut self, value: &Value, input: &Input) -> Result {
        let options = self.options;
        let layout = Layout { indent: if options.indent == 0 { 2 } else { options.indent }, ..Layout::of(Flavor::Yq) };
        let node = yaml::to_node(value, self.origins.as_ref());
        let is_edit = self.origins.is_some() && (options.is_in_place || is_edit_of(&input.value, value));
        let source = input.document.filter(|_| is_edit && self.is_new_document);
        let text = match source.map(|(stream, position)| stream.revise(position, &node, layout)) {
            Some(Some(text)) => text,
            Some(None) if options.is_in_place => bail!(
                "the file is unchanged, since this edit cannot keep its anchors and comments: \
                 add -P to write it anew without them"
            ),
            _ if !value.is_container() && !options.is_in_place => format!("{}\n", node.text()),
            _ => sandkeep_yaml::write(&node, layout),
        };
        let is_later = std::mem::replace(&mut self.has_written, true);
        let is_new_document = std::mem::take(&mut self.is_new_document) || options.is_in_place;
        let is_bare = options.omits_separators || (options.is_raw && !value.is_container());
        let opens_file = source.is_some_and(|(_, position)| position == 0);
        let (has_marker, body) =
            text.strip_prefix("---\n").filter(|_| source.is_some()).map_or((false, &*text), |body| (true, body));
        let is_marked = if is_later {
            is_new_document && !(source.is_some() && body.starts_with("--- "))
        } else {
            has_marker && opens_file
        };
        self.text.extend([if is_marked && !is_bare { "---\n" } else { "" }, body]);
        self.text.extend((source.is_some() && !body.ends_with('\n')).then_some('\n'));
        Ok(())
    }
}

fn json(value: &Value, indent: usize, is_raw: bool) -> String {
    if let Some(text) = value.as_str().filter(|_| is_raw) {
        return format!("{text}\n");
    }
    let (style, mut bytes) =
        (Style { indent: (indent > 0).then(|| &"        "[..indent]), ..Style::default() }, Vec::new());
    Printer::new(value, &style).write(&mut bytes, usize::MAX);
    String::from_utf8(bytes).unwrap_or_default() + "\n"
}
