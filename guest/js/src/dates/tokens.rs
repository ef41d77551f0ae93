//! The numbers, words and signs of a date's text.

use bstr::ByteSlice;

/// A number's digits beyond these are ignored.
const MAX_DIGITS: u32 = 9;

const MONTHS: [&[u8; 3]; 12] =
    [b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov", b"dec"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token {
    Number {
        value: i64,
        digits: u32,
    },
    /// One of `:-+.)`.
    Sign(u8),
    /// From 1.
    Month(i64),
    /// `AM` or `PM`, as the hours that it adds.
    HalfDay(i64),
    /// A zone's name, as its offset in hours.
    Zone(i64),
    /// `Z`, which is the only zone that ISO 8601 names.
    Zulu,
    /// `T`.
    TimeFollows,
    Word,
    Space,
    /// Other punctuation, or a remark in parentheses.
    Noise,
    End,
}

/// A text, with its next token.
pub struct Tokens<'a> {
    rest: &'a [u8],
    pub next: Token,
}

/// White space as JavaScript has it, without the two separators of lines that Unicode adds.
fn is_space(character: char) -> bool {
    character == '\u{feff}' || (character.is_whitespace() && !matches!(character, '\u{85}' | '\u{2028}' | '\u{2029}'))
}

fn word(letters: &[u8]) -> Token {
    let mut lower = [0; 3];
    lower.iter_mut().zip(letters).for_each(|(place, letter)| *place = letter.to_ascii_lowercase());
    if let Some(index) = MONTHS.iter().position(|&month| *month == lower) {
        return Token::Month(index as i64 + 1);
    }
    match lower.get(..letters.len()).unwrap_or_default() {
        b"am" => Token::HalfDay(0),
        b"pm" => Token::HalfDay(12),
        b"t" => Token::TimeFollows,
        b"z" => Token::Zulu,
        b"ut" | b"utc" | b"gmt" => Token::Zone(0),
        b"edt" => Token::Zone(-4),
        b"est" | b"cdt" => Token::Zone(-5),
        b"cst" | b"mdt" => Token::Zone(-6),
        b"mst" | b"pdt" => Token::Zone(-7),
        b"pst" => Token::Zone(-8),
        _ => Token::Word,
    }
}

fn number(digits: &[u8]) -> Token {
    let significant = digits.iter().skip_while(|&&digit| digit == b'0').take(MAX_DIGITS as usize);
    let value = significant.fold(0, |value, digit| value * 10 + i64::from(digit - b'0'));
    Token::Number { value, digits: digits.len() as u32 }
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let mut tokens = Self { rest: text, next: Token::End };
        tokens.take();
        tokens
    }

    fn take_while(&mut self, mut belongs: impl FnMut(char) -> bool) -> &'a [u8] {
        let other = self.rest.char_indices().find(|&(.., character)| !belongs(character));
        let taken;
        (taken, self.rest) = self.rest.split_at(other.map_or(self.rest.len(), |(start, ..)| start));
        taken
    }

    fn scan(&mut self) -> Token {
        let (first, length) = bstr::decode_utf8(self.rest);
        let token = match first.unwrap_or(char::REPLACEMENT_CHARACTER) {
            _ if length == 0 => return Token::End,
            '\0' => return Token::End,
            '0'..='9' => {
                let digits;
                (digits, self.rest) = self.rest.split_at(self.rest.iter().take_while(|it| it.is_ascii_digit()).count());
                return number(digits);
            }
            space if is_space(space) => Token::Space,
            'A'.. => return word(self.take_while(|letter| letter >= 'A' && !is_space(letter))),
            '(' => {
                let mut depth = 0;
                self.take_while(|character| {
                    depth += i32::from(character == '(') - i32::from(character == ')');
                    depth > 0
                });
                self.rest = self.rest.get(1..).unwrap_or_default();
                return Token::Noise;
            }
            sign @ (':' | '-' | '+' | '.' | ')') => Token::Sign(sign as u8),
            _ => Token::Noise,
        };
        self.rest = &self.rest[length..];
        token
    }

    pub fn take(&mut self) -> Token {
        let following = self.scan();
        std::mem::replace(&mut self.next, following)
    }

    /// Takes the next token if it is this sign, and says whether it was.
    pub fn skip(&mut self, sign: u8) -> bool {
        self.next == Token::Sign(sign) && self.take() != Token::End
    }

    /// Takes the next token if it is a number of just this many digits, in a range.
    pub fn take_field(&mut self, width: u32, range: std::ops::RangeInclusive<i64>) -> Option<i64> {
        let Token::Number { value, digits } = self.next else { return None };
        (digits == width && range.contains(&value)).then(|| self.take()).map(|_| value)
    }

    /// Takes the digits after a decimal point, as whole milliseconds.
    pub fn take_milliseconds(&mut self) -> Option<i64> {
        let Token::Number { value, digits } = self.take() else { return None };
        Some(value * 1000 / 10_i64.pow(digits.min(MAX_DIGITS)))
    }
}
