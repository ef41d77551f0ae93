//! Redirections.

use std::rc::Rc;

use bstr::{BString, ByteSlice};
use sandkeep_command::Stream;
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, File, FileKind, OpenOptions};

use crate::interpreter::{Flow, Interpreter, Result};
use crate::state::options::{NOCLOBBER, VARREDIR_CLOSE};
use crate::syntax::{Descriptor, Redirect};

/// One more than the highest descriptor.
pub const MAX_DESCRIPTORS: u32 = 1024;

/// What some descriptors were before a command's redirections.
pub type Saved = Vec<(u32, Option<Stream>)>;

impl Interpreter {
    /// Applies redirections. If one fails, that is reported, they are all undone, and the result is `None`.
    pub(super) async fn redirect(&mut self, redirects: &[Redirect]) -> Result<Option<Saved>> {
        let mut saved = Saved::new();
        for redirect in redirects {
            if let Err(flow) = Box::pin(self.apply(redirect, &mut saved)).await {
                self.restore(saved);
                return if matches!(flow, Flow::Failed(_)) { Ok(None) } else { Err(flow) };
            }
        }
        Ok(Some(saved))
    }

    pub(super) fn restore(&mut self, saved: Saved) {
        for (number, stream) in saved.into_iter().rev() {
            self.descriptors.set(number, stream);
        }
    }

    /// The first descriptor from `lowest` on that is not open.
    pub(super) fn free_descriptor(&self, lowest: u32) -> u32 {
        (lowest..MAX_DESCRIPTORS).find(|number| self.descriptors.find(*number).is_none()).unwrap_or(MAX_DESCRIPTORS)
    }

    async fn apply(&mut self, redirect: &Redirect, saved: &mut Saved) -> Result {
        let Redirect { descriptor, operator, target, body } = redirect;
        let mut takes_errors = operator.starts_with('&');
        let mut moved = None;
        let stream = if let Some(body) = body {
            let parts = body.get().map(|body| body.parts.as_slice()).unwrap_or_default();
            Some(Stream::from_bytes(self.expand_text(parts).await?.into()))
        } else if *operator == "<<<" {
            let mut content = Vec::from(self.expand_value(target).await?);
            content.push(b'\n');
            Some(Stream::from_bytes(content))
        } else {
            let fields = self.expand_words(std::slice::from_ref(target)).await?;
            let [name] = fields.as_slice() else {
                return self.fail(1, format_args!("{}: ambiguous redirect", target.source));
            };
            let digits = name.strip_suffix(b"-").unwrap_or(name);
            match *operator {
                ">&" | "<&" if name == "-" => None,
                ">&" | "<&" if digits.iter().all(u8::is_ascii_digit) => {
                    let number = digits.to_str_lossy().parse().unwrap_or(MAX_DESCRIPTORS);
                    if matches!(descriptor, Descriptor::Number(own) if *own == number) {
                        return Ok(());
                    }
                    moved = name.ends_with(b"-").then_some(number);
                    let Some(stream) = self.descriptors.find(number) else {
                        return self.fail(1, format_args!("{}: {}", target.source, Errno::BadDescriptor));
                    };
                    Some(stream.clone())
                }
                ">&" if matches!(descriptor, Descriptor::Default | Descriptor::Number(1)) => {
                    takes_errors = true;
                    Some(self.open(name, ">")?)
                }
                ">&" | "<&" => return self.fail(1, format_args!("{name}: ambiguous redirect")),
                _ => Some(self.open(name, operator.trim_start_matches('&'))?),
            }
        };
        let number = match descriptor {
            Descriptor::Default => u32::from(!operator.starts_with('<')),
            Descriptor::Number(number) => *number,
            Descriptor::Variable(name) => self.named_descriptor(name, stream.is_some())?,
        };
        if number >= MAX_DESCRIPTORS {
            return self.fail(1, format_args!("{number}: {}", Errno::BadDescriptor));
        }
        if takes_errors {
            saved.push((2, self.descriptors.set(2, stream.clone())));
        }
        let old = self.descriptors.set(number, stream);
        if !matches!(descriptor, Descriptor::Variable(_)) || self.options.has(VARREDIR_CLOSE) {
            saved.push((number, old));
        }
        if let Some(moved) = moved.filter(|moved| *moved != number) {
            self.descriptors.set(moved, None);
        }
        Ok(())
    }

    /// The descriptor of `{name}`: a new one, which the variable then holds, or the one to close.
    fn named_descriptor(&mut self, name: &str, opens: bool) -> Result<u32> {
        if opens {
            let number = self.free_descriptor(10);
            let assigned = self.assign_reference("exec", name.as_bytes(), number.to_string().into());
            return assigned.map(|()| number).or(Err(Flow::Failed(1)));
        }
        let place = self.parse_place(name.as_bytes())?;
        match place.and_then(|place| self.read(&place)?.to_str().ok()?.parse().ok()) {
            Some(number) => Ok(number),
            None => self.fail(1, format_args!("{name}: ambiguous redirect")),
        }
    }

    /// The stream that an absolute path under `/dev` stands for.
    pub fn device(&self, path: &str) -> Option<Stream> {
        if path.starts_with("/dev/") { self.process_with(Rc::default()).device(path) } else { None }
    }

    /// Opens a file as the redirection `operator` does.
    pub fn open(&mut self, name: &BString, operator: &str) -> Result<Stream> {
        let path = self.path(name);
        if let Some(stream) = self.device(&path) {
            return Ok(stream);
        }
        if path.starts_with("/dev/tcp/") || path.starts_with("/dev/udp/") {
            return self.fail(1, format_args!("{name}: there is no network here; see `tool --list`"));
        }
        if operator == ">"
            && self.options.has(NOCLOBBER)
            && fs::stat(&path).is_ok_and(|found| found.kind == FileKind::File)
        {
            return self.fail(1, format_args!("{name}: cannot overwrite existing file"));
        }
        let needs_mode = self.umask != 0o022 && fs::stat(&path).is_err();
        let options = match operator {
            "<" => OpenOptions::READ,
            ">" | ">|" => OpenOptions::REPLACE,
            _ => OpenOptions::UPDATE,
        };
        let opened = File::open(&path, options);
        match opened.and_then(|file| {
            if needs_mode { fs::set_mode(&path, 0o666 & !self.umask).map(|()| file) } else { Ok(file) }
        }) {
            Ok(file) if operator == ">>" => Ok(Stream::appending(file)),
            Ok(file) => Ok(Stream::file(file)),
            Err(errno) => self.fail(1, format_args!("{name}: {errno}")),
        }
    }
}
