//! The built-in variables.

use bstr::{BString, ByteSlice};

use super::Machine;
use super::operands::Place;
use crate::array::{Array, Key, SharedArray};
use crate::builtin::Builtin;
use crate::bytecode::slot;
use crate::fault::{Result, fail};
use crate::format::DEFAULT_FRACTION_FORMAT;
use crate::source::Terminator;
use crate::splitter::Splitter;
use crate::syntax::escapes::unescape;
use crate::syntax::is_identifier;
use crate::text::Text;
use crate::value::Value;

fn array_of<'a>(elements: impl Iterator<Item = (Key<'a>, Value)>) -> Value {
    let mut array = Array::default();
    array.mark_used();
    elements.for_each(|(key, value)| array.set(key, value));
    Value::Array(SharedArray::new(array.into()))
}

impl Machine<'_> {
    pub(super) fn initialise_variables(&mut self, operands: &[BString]) {
        for index in [slot::IGNORECASE, slot::NR, slot::FNR, slot::RSTART, slot::RLENGTH, slot::ARGIND] {
            self.stack[index] = Value::Number(0.0);
        }
        for index in [slot::FIELDWIDTHS, slot::RT, slot::FILENAME, slot::ERRNO] {
            self.stack[index] = "".into();
        }
        for (index, text) in [
            (slot::FS, " "),
            (slot::FPAT, "[^[:space:]]+"),
            (slot::RS, "\n"),
            (slot::OFS, " "),
            (slot::ORS, "\n"),
            (slot::SUBSEP, "\x1c"),
            (slot::CONVFMT, DEFAULT_FRACTION_FORMAT),
            (slot::OFMT, DEFAULT_FRACTION_FORMAT),
        ] {
            self.stack[index] = text.into();
        }
        let input = |text: &[u8]| Value::Input(text.into());
        let arguments = std::iter::once(self.cx.name.as_bytes()).chain(operands.iter().map(|operand| &operand[..]));
        self.stack[slot::ARGC] = (operands.len() + 1).into();
        self.stack[slot::ARGV] = array_of((0..).map(Key::Index).zip(arguments.map(input)));
        self.stack[slot::ENVIRON] =
            array_of(self.cx.process.env.iter().map(|(name, text)| (name[..].into(), input(text))));
        let facts =
            [("FS", "FS"), ("platform", "posix"), ("strftime", "%a %b %e %H:%M:%S %Z %Y"), ("version", crate::VERSION)];
        self.stack[slot::PROCINFO] =
            array_of(facts.into_iter().map(|(name, text)| (name.as_bytes().into(), text.into())));
        if self.modes.csv {
            self.terminator = Terminator::Csv;
            self.record.set_splitter(Splitter::Csv);
        }
    }

    /// The string value of an element of a built-in array.
    pub(super) fn setting(&self, array: usize, key: &[u8]) -> Option<Text> {
        Some(self.text(self.stack[array].as_array()?.borrow().get(key.into())?))
    }

    /// Performs a command line's `name=value`, and says whether `argument` has that form.
    pub fn assign_argument(&mut self, argument: &[u8]) -> Result<bool> {
        let Some((name, text)) = argument.split_once_str("=").filter(|(name, _)| is_identifier(name)) else {
            return Ok(false);
        };
        let name = name.to_str_lossy();
        if Builtin::named(&name).is_some() || self.program.function_numbers.contains_key(&*name) {
            fail!("cannot use function `{name}' as variable name");
        }
        if let Some(&index) = self.program.global_slots.get(&*name) {
            let value = match text {
                [b'@', b'/', source @ .., b'/'] => Value::Regex(source.into()),
                _ => Value::Input(unescape(text).into()),
            };
            self.store(&Place::Variable(index as usize), value)?;
        }
        Ok(true)
    }

    /// Acts on the new value of a variable.
    pub(super) fn apply_setting(&mut self, index: usize) -> Result {
        match index {
            slot::NF => match self.stack[index].number() {
                ..=-1.0 => fail!("NF set to negative value"),
                count => self.record.set_count(count as usize),
            },
            slot::FS | slot::FPAT | slot::FIELDWIDTHS => {
                self.splitting_slot = index;
                self.array_at(slot::PROCINFO)?
                    .borrow_mut()
                    .set(Key::Name(b"FS"), crate::bytecode::SPECIAL_NAMES[index].into());
                self.update_splitter()
            }
            slot::RS => self.update_separators(),
            slot::IGNORECASE => {
                self.patterns.set_ignore_case(self.stack[index].scalar().is_true());
                self.update_separators()
            }
            slot::OFS | slot::CONVFMT => {
                self.fraction_format = self.text(&self.stack[slot::CONVFMT]);
                self.record.set_joining(self.text(&self.stack[slot::OFS]), self.fraction_format.clone())
            }
            _ => Ok(()),
        }
    }

    fn update_separators(&mut self) -> Result {
        if self.modes.csv {
            return Ok(());
        }
        let terminator = self.text(&self.stack[slot::RS]);
        self.terminator = match *terminator {
            [] => Terminator::Paragraph,
            [byte] => Terminator::Byte(byte),
            _ => Terminator::Pattern {
                first: self.patterns.get(&terminator)?,
                later: self.patterns.compile(&terminator, true)?,
            },
        };
        self.update_splitter()
    }

    fn update_splitter(&mut self) -> Result {
        if self.modes.csv {
            return Ok(());
        }
        let (text, encoding) = (self.text(&self.stack[self.splitting_slot]), self.modes.encoding);
        let is_paragraph = matches!(self.terminator, Terminator::Paragraph);
        let splitter = match self.splitting_slot {
            slot::FPAT => Splitter::Content(self.patterns.get(&text)?),
            slot::FIELDWIDTHS => Splitter::widths(&text, encoding)?,
            _ => Splitter::separator(&text, is_paragraph, encoding, &mut self.patterns)?,
        };
        self.record.set_splitter(splitter);
        Ok(())
    }
}
