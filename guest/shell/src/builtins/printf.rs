//! `echo` and `printf`.

use bstr::{BString, ByteSlice};
use sandkeep_command::printf::Layout;
use sandkeep_command::time;

use super::flags::{Flags, misuse};
use super::long_double::LongDouble;
use crate::escapes::{self, Dialect};
use crate::interpreter::{Flow, Interpreter, Result};
use crate::quoting;
use crate::state::Attributes;
use crate::state::options::XPG_ECHO;

/// The widest field and the greatest precision.
const MAX_WIDTH: usize = 64 << 20;

pub fn echo(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let is_flag = |word: &&BString| matches!(word.as_slice(), [b'-', letters @ ..] if !letters.is_empty() && letters.iter().all(|letter| b"neE".contains(letter)));
    let (flags, words) = argv[1..].split_at(argv[1..].iter().take_while(is_flag).count());
    let letters = || flags.iter().flat_map(|flag| flag.iter());
    let decodes = letters()
        .rfind(|letter| matches!(letter, b'e' | b'E'))
        .map_or(shell.options.has(XPG_ECHO), |last| *last == b'e');
    let output = &mut shell.own.output;
    output.reserve(words.iter().map(|word| word.len() + 1).sum());
    for (index, word) in words.iter().enumerate() {
        output.extend((index > 0).then_some(b' '));
        if !decodes {
            output.extend_from_slice(word);
        } else if !escapes::decode(word, Dialect::Echo, output) {
            return Ok(0);
        }
    }
    output.extend(letters().all(|letter| *letter != b'n').then_some(b'\n'));
    Ok(0)
}

/// Formats a time, or the present, as `strftime` does, in the zone that an exported `TZ` names.
pub fn format_time(shell: &Interpreter, format: &[u8], seconds: Option<i64>) -> Option<Vec<u8>> {
    let setting = shell.variables.get("TZ").filter(|variable| variable.attributes.has(Attributes::EXPORTED));
    let zone = time::local_zone(setting.and_then(|variable| variable.value.first()?.to_str().ok()));
    let moment = time::Moment::at(seconds.unwrap_or_else(|| sandkeep_runtime::now_ms().div_euclid(1000)), 0, zone)?;
    Some(time::format(if format.is_empty() { b"%X" } else { format }, &moment, time::Dialect::C))
}

pub fn printf(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "v:")?;
    let [format, arguments @ ..] = flags.operands else { return misuse(shell, &argv[0], "a format is required") };
    let mut printer = Printer { shell, arguments, output: Vec::new(), status: 0 };
    let result = printer.print_all(format);
    let Printer { mut output, status, .. } = printer;
    match flags.value(b'v') {
        Some(name) if crate::syntax::split_reference(name).is_none() => {
            return shell.fail(2, format_args!("printf: `{}': not a valid identifier", name.as_bstr()));
        }
        Some(name) => {
            output.truncate(output.find_byte(0).unwrap_or(output.len()));
            shell.assign_reference("printf", name, output.into())?;
        }
        None => shell.own.output = output,
    }
    result.map(|()| status)
}

struct Printer<'a> {
    shell: &'a mut Interpreter,
    arguments: &'a [BString],
    output: Vec<u8>,
    status: u8,
}

impl<'a> Printer<'a> {
    fn print_all(&mut self, format: &'a [u8]) -> Result {
        loop {
            sandkeep_runtime::poll()?;
            let (before, mut rest) = (self.arguments.len(), format);
            while let Some(index) = memchr::memchr2(b'%', b'\\', rest) {
                self.output.extend_from_slice(&rest[..index]);
                let after = &rest[index + 1..];
                rest = match rest[index] {
                    b'%' => self.convert(after)?,
                    _ => &after[escapes::decode_one(after, Dialect::Format, &mut self.output)..],
                };
            }
            self.output.extend_from_slice(rest);
            if self.arguments.is_empty() || self.arguments.len() == before {
                return Ok(());
            }
        }
    }

    fn next(&mut self) -> &'a [u8] {
        self.arguments.split_off_first().map_or(&[], |argument| argument.as_slice())
    }

    /// A width or a precision, which `*` takes from the arguments.
    fn size(&mut self, format: &mut &'a [u8]) -> Result<i128> {
        let size = if let Some(rest) = format.strip_prefix(b"*") {
            *format = rest;
            self.integer()
        } else {
            let digits =
                format.split_off(..format.iter().take_while(|byte| byte.is_ascii_digit()).count()).unwrap_or_default();
            digits.iter().fold(0_i128, |size, digit| size.saturating_mul(10).saturating_add((digit - b'0').into()))
        };
        if size.unsigned_abs() > MAX_WIDTH as u128 {
            return self.shell.fail(1, format_args!("printf: {size}: a field may be at most {MAX_WIDTH} wide"));
        }
        Ok(size)
    }

    /// Prints the conversion whose `%` comes just before `format`, and gives what follows it.
    fn convert(&mut self, mut format: &'a [u8]) -> Result<&'a [u8]> {
        if let Some(rest) = format.strip_prefix(b"%") {
            self.output.push(b'%');
            return Ok(rest);
        }
        let mut layout = Layout::take_flags(&mut format);
        let width = self.size(&mut format)?;
        layout.is_left |= width < 0;
        layout.width = width.unsigned_abs() as usize;
        if let Some(rest) = format.strip_prefix(b".") {
            format = rest;
            layout.precision = usize::try_from(self.size(&mut format)?).ok();
        }
        let [letter, rest @ ..] = format.trim_start_with(|modifier| "hjlLtz".contains(modifier)) else {
            return self.shell.fail(1, "printf: `%': missing format character");
        };
        let mut rest = rest;
        match letter {
            b's' => {
                let text = self.next();
                layout.write_text(text, &mut self.output);
            }
            b'c' => {
                let first = self.next().first().copied().unwrap_or(0);
                layout.pad(&[first], &mut self.output);
            }
            b'q' => {
                let quoted = quoting::backslashed(self.next());
                layout.write_text(quoted.as_bytes(), &mut self.output);
            }
            b'Q' => {
                let text = self.next();
                let quoted = quoting::backslashed(layout.precision.and_then(|most| text.get(..most)).unwrap_or(text));
                layout.pad(quoted.as_bytes(), &mut self.output);
            }
            b'b' => {
                let mut decoded = Vec::new();
                let goes_on = escapes::decode(self.next(), Dialect::Argument, &mut decoded);
                layout.write_text(&decoded, &mut self.output);
                if !goes_on {
                    return Err(Flow::Failed(self.status));
                }
            }
            b'(' => {
                let Some((inner, after)) = rest.split_once_str(")T") else {
                    return self.shell.fail(1, "printf: `(': invalid time format specification");
                };
                let seconds = (!self.arguments.is_empty())
                    .then(|| self.integer() as i64)
                    .filter(|seconds| !matches!(seconds, -1 | -2));
                let Some(formatted) = format_time(self.shell, inner, seconds) else {
                    return self.shell.fail(1, "printf: the time is out of range");
                };
                layout.write_text(&formatted, &mut self.output);
                rest = after;
            }
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => self.print_integer(*letter, layout),
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => self.print_fraction(*letter, layout),
            _ => {
                return self.shell.fail(1, format_args!("printf: `{}': invalid format character", char::from(*letter)));
            }
        }
        Ok(rest)
    }

    fn invalid(&mut self, argument: &[u8]) {
        self.shell.complain(format_args!("printf: {}: invalid number", argument.as_bstr()));
        self.status = 1;
    }

    /// The next argument as C reads an integer, or the code of the character after a quote.
    fn integer(&mut self) -> i128 {
        let argument = self.next();
        if let [b'\'' | b'"', rest @ ..] = argument {
            return bstr::decode_utf8(rest).0.map_or(rest.first().copied().unwrap_or(0).into(), u32::from).into();
        }
        let (is_negative, text) = split_sign(argument);
        let (radix, digits) = match text {
            [b'0', b'x' | b'X', digits @ ..] => (16, digits),
            [b'0', ..] => (8, text),
            _ => (10, text),
        };
        let values = digits.iter().map_while(|byte| char::from(*byte).to_digit(radix));
        let (value, count) = values.fold((0_i128, 0), |(value, count), digit| {
            ((value * i128::from(radix) + i128::from(digit)).min(1 << 64), count + 1)
        });
        if count < digits.len() || (count == 0 && !argument.is_empty()) {
            self.invalid(argument);
        }
        if is_negative { -value } else { value }
    }

    fn print_integer(&mut self, letter: u8, layout: Layout) {
        let value = self.integer();
        let in_range = match letter {
            b'd' | b'i' => value.clamp(i64::MIN.into(), i64::MAX.into()),
            _ if value.unsigned_abs() > u64::MAX.into() => u64::MAX.into(),
            _ => (value as u64).into(),
        };
        layout.write_integer(letter, in_range, &mut self.output);
    }

    fn print_fraction(&mut self, letter: u8, layout: Layout) {
        let argument = self.arguments.first().map_or(&b""[..], |argument| argument.as_slice());
        let (is_negative, text) = split_sign(argument);
        let whole = match text {
            [b'\'' | b'"', ..] | [b'0', b'x' | b'X', ..] => Some(self.integer().unsigned_abs().to_string()),
            _ => {
                self.next();
                None
            }
        };
        let text = whole.as_ref().map_or(text, String::as_bytes).to_ascii_lowercase();
        let (number, length) = match &text[..] {
            b"inf" | b"infinity" | b"nan" => (None, text.len()),
            _ => LongDouble::parse(&text),
        };
        if length < text.len() {
            self.invalid(argument);
        }
        let mut body = match &number {
            Some(number) => {
                number.format(letter.to_ascii_lowercase(), layout.precision.unwrap_or(6), layout.is_alternate)
            }
            None => if text == b"nan" { "nan" } else { "inf" }.into(),
        };
        if letter.is_ascii_uppercase() {
            body.make_ascii_uppercase();
        }
        let layout = Layout { uses_zeros: layout.uses_zeros && number.is_some(), ..layout };
        layout.pad_number(layout.sign(is_negative), body.as_bytes(), &mut self.output);
    }
}

fn split_sign(argument: &[u8]) -> (bool, &[u8]) {
    match argument.trim_ascii_start() {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        text => (false, text),
    }
}
