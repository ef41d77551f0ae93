//! The characters of `IFS`.

use bstr::ByteSlice;

use crate::interpreter::Interpreter;
use crate::state::Text;

/// The value of `IFS`, if it is set.
pub struct Separators(Option<Text>);

impl Interpreter {
    /// The characters that separate fields.
    pub fn separators(&self) -> Separators {
        Separators(self.variables.value("IFS").cloned())
    }
}

impl Separators {
    /// Splits nothing.
    pub fn none() -> Self {
        Self(Some(Text::default()))
    }

    fn bytes(&self) -> &[u8] {
        self.0.as_ref().map_or(b" \t\n", |text| text.as_slice())
    }

    /// The first one, which joins `"$*"`.
    pub fn first(&self) -> &[u8] {
        &self.bytes()[..bstr::decode_utf8(self.bytes()).1]
    }

    /// Whether `byte` is a separator and white space, of which a run counts as one.
    pub fn is_blank(&self, byte: u8) -> bool {
        matches!(byte, b' ' | b'\t'..=b'\r') && self.bytes().contains(&byte)
    }

    /// The index and the length of the first separator in `text`.
    pub fn find(&self, text: &[u8]) -> Option<(usize, usize)> {
        let separators = self.bytes();
        if separators.is_ascii() {
            return text.iter().position(|byte| separators.contains(byte)).map(|index| (index, 1));
        }
        let mut characters = text.char_indices();
        let (start, end, _) = characters.find(|(start, end, _)| separators.contains_str(&text[*start..*end]))?;
        Some((start, end - start))
    }
}
