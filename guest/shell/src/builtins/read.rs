//! `read` and `mapfile`.

use bstr::{BString, ByteSlice};
use futures_lite::future::or;
use sandkeep_command::Stream;
use sandkeep_runtime::Errno;

use super::flags::Flags;
use super::integer;
use crate::expand::Separators;
use crate::interpreter::{Interpreter, Result};
use crate::quoting;
use crate::state::{Key, Place, Value};
use crate::syntax::as_name;

/// The status of a read that has timed out, as if by `SIGALRM`.
const TIMED_OUT: u8 = 142;

impl Interpreter {
    /// Assigns to the `name` or `name[subscript]` that a builtin was given.
    pub fn assign_reference(&mut self, command: &str, reference: &[u8], value: BString) -> Result {
        match self.parse_place(reference)? {
            Some(place) => self.write(&place, value, false),
            None => self.fail(1, format_args!("{command}: `{}': not a valid identifier", reference.as_bstr())),
        }
    }
}

fn number(shell: &mut Interpreter, command: &BString, flags: &Flags, letter: u8) -> Result<Option<usize>> {
    let Some(text) = flags.value(letter) else { return Ok(None) };
    match integer(text).and_then(|number| usize::try_from(number).ok()) {
        None => {
            shell.fail(1, format_args!("{command}: {}: invalid number for -{}", text.as_bstr(), char::from(letter)))
        }
        number => Ok(number),
    }
}

/// The stream of `-u` and the delimiter of `-d`.
fn input(shell: &mut Interpreter, command: &BString, flags: &Flags) -> Result<(Stream, u8)> {
    let descriptor = number(shell, command, flags, b'u')?.unwrap_or(0);
    match u32::try_from(descriptor).ok().and_then(|descriptor| shell.descriptors.find(descriptor)) {
        Some(stream) => {
            Ok((stream.clone(), flags.value(b'd').map_or(b'\n', |text| text.first().copied().unwrap_or(0))))
        }
        None => {
            shell.fail(1, format_args!("{command}: {descriptor}: invalid file descriptor: {}", Errno::BadDescriptor))
        }
    }
}

/// The indexed array that a command fills, emptied unless it is `kept`.
fn array<'a>(shell: &mut Interpreter, command: &BString, name: &'a [u8], kept: bool) -> Result<Place<'a>> {
    let Some(name) = as_name(name) else {
        return shell.fail(1, format_args!("{command}: `{}': not a valid identifier", name.as_bstr()));
    };
    let place = shell.place(name)?;
    if shell.is_associative(&place) {
        return shell.fail(1, format_args!("{command}: {name}: not an indexed array"));
    }
    if !kept {
        shell.write_array(&place, Value::list::<BString>([]))?;
    }
    Ok(place)
}

/// A line that has been read.
#[derive(Default)]
struct Line {
    text: Vec<u8>,
    /// The places of the bytes that a backslash protects, in order.
    escaped: Vec<usize>,
}

impl Line {
    /// Reads to the delimiter or for `limit` characters, and says whether it got that far.
    async fn fill(
        &mut self,
        stream: &Stream,
        delimiter: Option<u8>,
        limit: Option<usize>,
        is_raw: bool,
        counts_bytes: bool,
    ) -> std::result::Result<bool, Errno> {
        let (mut count, mut is_escaped) = (0, false);
        while limit != Some(count) {
            let mut chunk = stream.read_until(delimiter, if limit.is_some() { 1 } else { usize::MAX }).await?;
            match chunk.as_slice() {
                [] => return Ok(false),
                [lead @ 0xc2..=0xff] if !counts_bytes && limit.is_some() => {
                    let more = stream.read_until(delimiter, lead.leading_ones().min(4) as usize - 1).await?;
                    chunk.extend(more);
                }
                _ => {}
            }
            let before = self.text.len();
            self.text.reserve(chunk.len());
            for byte in chunk {
                match (std::mem::take(&mut is_escaped), byte) {
                    (true, b'\n') => {}
                    (false, _) if Some(byte) == delimiter => return Ok(true),
                    (_, 0) => {}
                    (true, _) => {
                        self.escaped.push(self.text.len());
                        self.text.push(byte);
                    }
                    (false, b'\\') if !is_raw => is_escaped = true,
                    (false, _) => self.text.push(byte),
                }
            }
            count += usize::from(self.text.len() > before);
        }
        Ok(true)
    }

    fn is_blank(&self, index: usize, separators: &Separators) -> bool {
        self.text.get(index).is_some_and(|byte| separators.is_blank(*byte))
            && self.escaped.binary_search(&index).is_err()
    }

    fn skip_blanks(&self, start: usize, separators: &Separators) -> usize {
        (start..).find(|index| !self.is_blank(*index, separators)).unwrap_or(start)
    }

    /// The next separator from `start` on that is not escaped.
    fn separator(&self, mut start: usize, separators: &Separators) -> Option<(usize, usize)> {
        loop {
            let (offset, length) = separators.find(&self.text[start..])?;
            if self.escaped.binary_search(&(start + offset)).is_err() {
                return Some((start + offset, length));
            }
            start += offset + length;
        }
    }

    /// The field at `start`, which then moves to the next one.
    fn field(&self, start: &mut usize, separators: &Separators) -> &[u8] {
        let (end, length) = self.separator(*start, separators).unwrap_or((self.text.len(), 0));
        let mut next = self.skip_blanks(end + length, separators);
        if self.is_blank(end, separators)
            && let Some((_, length)) = self.separator(next, separators).filter(|(index, _)| *index == next)
        {
            next = self.skip_blanks(next + length, separators);
        }
        &self.text[std::mem::replace(start, next)..end]
    }

    /// All from `start` on, for the last name: one field without its separator, or more without the blanks at the end.
    fn remainder(&self, start: usize, separators: &Separators) -> &[u8] {
        let mut next = start;
        let field = self.field(&mut next, separators);
        let end =
            (start..self.text.len()).rfind(|index| !self.is_blank(*index, separators)).map_or(start, |last| last + 1);
        if next == self.text.len() { field } else { &self.text[start..end] }
    }
}

pub async fn read(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let command = &argv[0];
    let flags = Flags::parse(shell, argv, "ersa:d:i:n:N:p:t:u:")?;
    let (stream, delimiter) = input(shell, command, &flags)?;
    let exact = number(shell, command, &flags, b'N')?;
    let limit = exact.or(number(shell, command, &flags, b'n')?);
    let timeout_ms = match flags.value(b't').map(|text| (text, text.to_str_lossy().parse::<f64>())) {
        Some((_, Ok(0.0))) => {
            let Some(chunk) = or(async { Some(stream.read().await) }, async {
                sandkeep_runtime::sleep(1).await;
                None
            })
            .await
            else {
                return Ok(1);
            };
            stream.unread(chunk.unwrap_or_default(), 0);
            return Ok(0);
        }
        Some((_, Ok(seconds))) if seconds > 0.0 => Some((seconds * 1000.0).ceil() as u64),
        Some((text, _)) => {
            return shell.fail(1, format_args!("read: {}: invalid timeout specification", text.as_bstr()));
        }
        None => None,
    };
    let mut line = Line::default();
    let counts_bytes = limit.is_some() && shell.is_bytewise();
    let filled = line.fill(&stream, Some(delimiter).filter(|_| exact.is_none()), limit, flags.has(b'r'), counts_bytes);
    let timer = async {
        match timeout_ms {
            Some(timeout_ms) => sandkeep_runtime::sleep(timeout_ms).await,
            None => std::future::pending().await,
        }
        Ok(TIMED_OUT)
    };
    let status = or(async { filled.await.map(|is_whole| u8::from(!is_whole)) }, timer).await;
    let status = status.or_else(|errno| shell.fail(1, format_args!("read: read error: {errno}")))?;
    let separators = if exact.is_some() { Separators::none() } else { shell.separators() };
    let mut start = line.skip_blanks(0, &separators);
    if let Some(name) = flags.value(b'a') {
        let mut place = array(shell, command, name, false)?;
        let mut index = 0;
        while start < line.text.len() {
            sandkeep_runtime::poll()?;
            (place.key, index) = (Key::Index(index), index + 1);
            shell.write(&place, line.field(&mut start, &separators).into(), false)?;
        }
    } else if let [names @ .., last] = flags.operands {
        for name in names {
            shell.assign_reference("read", name, line.field(&mut start, &separators).into())?;
        }
        shell.assign_reference("read", last, line.remainder(start, &separators).into())?;
    } else {
        shell.assign("REPLY", line.text)?;
    }
    Ok(status)
}

pub async fn mapfile(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let command = &argv[0];
    let flags = Flags::parse(shell, argv, "td:n:O:s:u:C:c:")?;
    let (stream, delimiter) = input(shell, command, &flags)?;
    let most = number(shell, command, &flags, b'n')?.filter(|most| *most > 0);
    let (origin, mut skipped) =
        (number(shell, command, &flags, b'O')?, number(shell, command, &flags, b's')?.unwrap_or(0));
    let quantum = number(shell, command, &flags, b'c')?.unwrap_or(5000);
    let name = flags.operands.first().map_or(&b"MAPFILE"[..], |name| name.as_slice());
    let mut place = array(shell, command, name, origin.is_some())?;
    let mut count = 0;
    while most != Some(count) {
        let line = stream.read_until(Some(delimiter), usize::MAX).await;
        let mut line = line.or_else(|errno| shell.fail(1, format_args!("{command}: read error: {errno}")))?;
        if line.is_empty() {
            break;
        }
        if skipped > 0 {
            skipped -= 1;
            continue;
        }
        line.pop_if(|last| *last == delimiter && flags.has(b't'));
        line.truncate(line.find_byte(0).unwrap_or(line.len()));
        let index = (origin.unwrap_or(0) as i64).saturating_add(count as i64);
        count += 1;
        if let Some(callback) = flags.value(b'C').filter(|_| count.is_multiple_of(quantum)) {
            let source = [callback, format!(" {index} {}", quoting::plain_single(&line)).as_bytes()].concat();
            shell.run_source(&source, shell.line).await?;
        }
        place.key = Key::Index(index);
        shell.write(&place, line.into(), false)?;
    }
    Ok(0)
}
