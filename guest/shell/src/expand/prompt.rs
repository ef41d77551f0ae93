//! Prompt strings: `PS4` and `${name@P}`.

use bstr::{BString, ByteSlice};

use crate::builtins::format_time;
use crate::escapes::{self, Dialect};
use crate::interpreter::{Interpreter, Result};
use crate::syntax::Parser;

impl Interpreter {
    /// Decodes a prompt's escapes, and then expands it as if it stood in double quotes.
    pub fn expand_prompt(&mut self, mut prompt: &[u8]) -> Result<BString> {
        let mut decoded = Vec::new();
        while let Some((before, after)) = prompt.split_once_str("\\") {
            decoded.extend_from_slice(before);
            prompt = after;
            if let Some((format, rest)) = after.strip_prefix(b"D{").and_then(|inner| inner.split_once_str("}")) {
                decoded.extend(format_time(self, format, None).unwrap_or_default());
                prompt = rest;
            } else if matches!(after.first(), Some(b'a' | b'e' | b'n' | b'r' | b'\\' | b'0'..=b'7')) {
                prompt = &after[escapes::decode_one(after, Dialect::Format, &mut decoded)..];
            } else if let Some(value) = after.first().and_then(|letter| self.prompt_value(*letter)) {
                for byte in value {
                    decoded.extend(b"$`\\".contains(&byte).then_some(b'\\'));
                    decoded.push(byte);
                }
                prompt = &after[1..];
            } else {
                decoded.push(b'\\');
            }
        }
        decoded.extend_from_slice(prompt);
        match Parser::new(&decoded, self.line).document() {
            Ok(parts) => self.expand_now(&parts),
            Err(error) => self.discard(error.message),
        }
    }

    fn prompt_value(&self, letter: u8) -> Option<Vec<u8>> {
        let variable = |name| self.variables.value(name).map(|value| value.to_vec()).unwrap_or_default();
        let time = |format: &str| format_time(self, format.as_bytes(), None).unwrap_or_default();
        let last_name =
            |path: &[u8]| path.rsplit_str("/").next().filter(|name| !name.is_empty()).unwrap_or(path).to_vec();
        Some(match letter {
            b'$' => "$".into(),
            b'[' | b']' => Vec::new(),
            b'h' | b'H' => variable("HOSTNAME"),
            b'u' => variable("USER"),
            b's' => last_name(&self.script_name),
            b'v' => "5.2".into(),
            b'V' => "5.2.15".into(),
            b'w' => self.abbreviated(&self.cwd).into(),
            b'W' => last_name(self.abbreviated(&self.cwd).as_bytes()),
            b'j' => self.own.jobs.table.len().to_string().into(),
            b'l' => "tty".into(),
            b'!' | b'#' => "1".into(),
            b'd' => time("%a %b %d"),
            b't' => time("%H:%M:%S"),
            b'T' => time("%I:%M:%S"),
            b'@' => time("%I:%M %p"),
            b'A' => time("%H:%M"),
            _ => return None,
        })
    }
}
