//! `set -x`.

use bstr::{BString, ByteSlice};

use crate::interpreter::Interpreter;
use crate::quoting;
use crate::state::options::XTRACE;
use crate::syntax::name_length;

impl Interpreter {
    /// Prints what `line` gives, if commands are being traced.
    #[inline]
    pub fn trace(&mut self, line: impl FnOnce() -> String) {
        if self.options.has(XTRACE) {
            self.write_trace(&line());
        }
    }

    /// Traces a simple command. Its array literals each get a line of their own.
    pub(super) fn trace_words(&mut self, words: &[BString]) {
        if words.is_empty() || !self.options.has(XTRACE) {
            return;
        }
        let mut shown = Vec::new();
        for word in words {
            if self.own.array_arguments.contains(word) {
                self.write_trace(&word.to_str_lossy());
                shown.push(quoting::as_needed(&word[..name_length(word)]));
            } else {
                shown.push(quoting::as_needed(word));
            }
        }
        self.write_trace(&shown.join(" "));
    }

    fn write_trace(&mut self, line: &str) {
        let saved = (self.status, self.own.substitution_status);
        self.options.set(XTRACE, false);
        let prompt = self.variables.value("PS4").cloned().unwrap_or_default();
        let prompt = self.expand_prompt(&prompt).unwrap_or_else(|_| BString::clone(&prompt));
        self.options.set(XTRACE, true);
        (self.status, self.own.substitution_status) = saved;
        let repeated = prompt[..bstr::decode_utf8(&prompt).1].repeat(self.trace_level.saturating_sub(1));
        let number = self.variables.value("BASH_XTRACEFD").and_then(|number| number.to_str().ok()?.parse().ok());
        self.write_soon(
            self.descriptors.get(number.unwrap_or(2)),
            [&repeated[..], &prompt, line.as_bytes(), b"\n"].concat(),
        );
    }
}
