//! `expr`.

use bstr::{BString, ByteSlice};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};
use sandkeep_command::{Command, Context, Result, Syntax, bail};
use sandkeep_pattern::{Flavor, Regex};

pub const EXPR: Command =
    Command::new("expr", "EXPRESSION", "Print the value of an expression of numbers and strings", |cx| {
        Box::pin(run(cx))
    })
    .syntax(Syntax::Raw)
    .failure_status(2);

/// The infix operators, from the loosest to the tightest.
const LEVELS: &[&[&str]] =
    &[&["|"], &["&"], &["<", "<=", "=", "==", "!=", ">=", ">"], &["+", "-"], &["*", "/", "%"], &[":"]];

const MAX_NESTING: usize = 200;

/// Arithmetic on longer numbers could not be interrupted in time.
const MAX_DIGITS: usize = 100_000;

async fn run(cx: &Context) -> Result {
    let words = &cx.args.operands[..];
    let words = if words.first().is_some_and(|first| first == "--") { &words[1..] } else { words };
    if words.is_empty() {
        bail!("missing operand");
    }
    let mut parser = Parser { words, position: 0, nesting: 0 };
    let value = parser.infix(0, true)?;
    if let Some(extra) = words.get(parser.position) {
        bail!("syntax error: unexpected argument ‘{extra}’");
    }
    cx.set_status(is_null(&value).into());
    cx.out.push(value);
    cx.out.write("\n").await
}

fn digits(value: &[u8]) -> Option<&[u8]> {
    Some(value.strip_prefix(b"-").unwrap_or(value))
        .filter(|rest| !rest.is_empty() && rest.iter().all(u8::is_ascii_digit))
}

fn integer(value: &[u8]) -> Result<Option<BigInt>> {
    match digits(value) {
        Some(digits) if digits.len() > MAX_DIGITS => bail!("a number has more than {MAX_DIGITS} digits"),
        found => Ok(found.and_then(|_| BigInt::parse_bytes(value, 10))),
    }
}

fn is_null(value: &[u8]) -> bool {
    value.is_empty() || digits(value).is_some_and(|digits| digits.iter().all(|&digit| digit == b'0'))
}

fn shown(number: impl ToString) -> BString {
    number.to_string().into()
}

fn match_start(text: &[u8], pattern: &[u8]) -> Result<BString> {
    let regex = Regex::new(pattern, Flavor::Basic).map_err(|error| error.to_string())?;
    let found = regex.captures_at(text, 0).filter(|found| found.get(0).is_some_and(|whole| whole.start == 0));
    let part = found.and_then(|found| found.get(regex.groups().min(1))).map_or(&[][..], |span| &text[span]);
    Ok(if regex.groups() > 0 { part.into() } else { shown(part.chars().count()) })
}

fn substring(text: &[u8], start: &[u8], length: &[u8]) -> Result<BString> {
    let count = |value| -> Result<usize> {
        Ok(integer(value)?.filter(BigInt::is_positive).map_or(0, |count| count.to_usize().unwrap_or(usize::MAX)))
    };
    let Some(skipped) = count(start)?.checked_sub(1) else { return Ok(BString::default()) };
    Ok(text.char_indices().skip(skipped).take(count(length)?).map(|(from, to, _)| &text[from..to]).collect())
}

fn apply(operator: &str, left: BString, right: BString) -> Result<BString> {
    match operator {
        "|" => return Ok([left, right].into_iter().find(|value| !is_null(value)).unwrap_or("0".into())),
        "&" => return Ok(if is_null(&left) || is_null(&right) { "0".into() } else { left }),
        ":" => return match_start(&left, &right),
        _ => {}
    }
    let numbers = integer(&left)?.zip(integer(&right)?);
    let ordering = numbers.as_ref().map_or_else(|| left.cmp(&right), |(left, right)| left.cmp(right));
    let result: BigInt = match (operator, numbers) {
        ("<", _) => ordering.is_lt().into(),
        ("<=", _) => ordering.is_le().into(),
        ("=" | "==", _) => ordering.is_eq().into(),
        ("!=", _) => ordering.is_ne().into(),
        (">=", _) => ordering.is_ge().into(),
        (">", _) => ordering.is_gt().into(),
        (_, None) => bail!("non-integer argument"),
        ("+", Some((left, right))) => left + right,
        ("-", Some((left, right))) => left - right,
        ("*", Some((left, right))) => left * right,
        (_, Some((_, right))) if right.is_zero() => bail!("division by zero"),
        ("/", Some((left, right))) => left / right,
        (_, Some((left, right))) => left % right,
    };
    Ok(shown(result))
}

/// Evaluates as it parses. A part that is not `wanted`, because `|` or `&` is already decided, is only parsed.
struct Parser<'a> {
    words: &'a [BString],
    position: usize,
    nesting: usize,
}

impl<'a> Parser<'a> {
    fn accept(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        let word = self.words.get(self.position)?;
        choices.iter().copied().find(|choice| word == choice).inspect(|_| self.position += 1)
    }

    fn word(&mut self) -> Result<&'a BString> {
        let Some(word) = self.words.get(self.position) else {
            bail!("syntax error: missing argument after ‘{}’", self.words[self.position - 1]);
        };
        self.position += 1;
        Ok(word)
    }

    fn infix(&mut self, level: usize, wanted: bool) -> Result<BString> {
        let Some(operators) = LEVELS.get(level) else { return self.operand(wanted) };
        let mut left = self.infix(level + 1, wanted)?;
        while let Some(operator) = self.accept(operators) {
            sandkeep_runtime::poll()?;
            let is_decided = operator == if is_null(&left) { "&" } else { "|" };
            let right = self.infix(level + 1, wanted && !is_decided)?;
            if wanted {
                left = apply(operator, left, right)?;
            }
        }
        Ok(left)
    }

    fn operand(&mut self, wanted: bool) -> Result<BString> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            bail!("the expression is nested more than {MAX_NESTING} deep");
        }
        let word = self.word()?;
        let value = match &word[..] {
            b"+" => self.word()?.clone(),
            b"length" => shown(self.operand(wanted)?.chars().count()),
            b"match" => match (self.operand(wanted)?, self.operand(wanted)?) {
                (text, pattern) if wanted => match_start(&text, &pattern)?,
                (text, _) => text,
            },
            b"index" => {
                let (text, set) = (self.operand(wanted)?, self.operand(wanted)?);
                let set: std::collections::BTreeSet<char> = set.chars().collect();
                shown(text.chars().position(|character| set.contains(&character)).map_or(0, |index| index + 1))
            }
            b"substr" => substring(&self.operand(wanted)?, &self.operand(wanted)?, &self.operand(wanted)?)?,
            b"(" => {
                let inner = self.infix(0, wanted)?;
                match (self.accept(&[")"]), self.words.get(self.position)) {
                    (Some(_), _) => inner,
                    (None, Some(other)) => bail!("syntax error: expecting ')' instead of ‘{other}’"),
                    (None, None) => bail!("syntax error: expecting ')' after ‘{}’", self.words[self.position - 1]),
                }
            }
            b")" => bail!("syntax error: unexpected ')'"),
            _ => word.clone(),
        };
        self.nesting -= 1;
        Ok(value)
    }
}
