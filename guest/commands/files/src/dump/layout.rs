//! The format language of `hexdump -e`.

use sandkeep_command::{Result, Writer, printf};

use super::{MAX_ROW_BYTES, character, integer, printable};
use crate::directive::{escape, take_layout};

enum Piece {
    Text(u8),
    /// The offset in this radix. It is the final one if the flag is set.
    Offset(printf::Layout, u8, bool),
    /// A conversion of so many bytes. `%_c` is `C` and `%_p` is `p`.
    Field(printf::Layout, u8, usize),
}

/// `COUNT/SIZE "TEXT"`
struct Unit {
    count: Option<usize>,
    pieces: Vec<Piece>,
}

pub struct Layout {
    /// Each goes over the same row.
    formats: Vec<Vec<Unit>>,
    pub row_bytes: usize,
}

fn number(rest: &mut &[u8]) -> Option<usize> {
    *rest = rest.trim_ascii_start();
    let value = rest.first().is_some_and(u8::is_ascii_digit).then(|| take_layout(rest).width);
    *rest = rest.trim_ascii_start();
    value
}

impl Unit {
    fn parse(rest: &mut &[u8]) -> Option<Self> {
        let (count, mut size, mut pieces) = (number(rest), None, Vec::new());
        if let [b'/', tail @ ..] = *rest {
            *rest = tail;
            size = number(rest);
        }
        *rest = rest.strip_prefix(b"\"")?;
        loop {
            pieces.push(match *rest.split_off_first()? {
                b'"' => return Some(Self { count, pieces }),
                b'\\' => Piece::Text(escape(rest)),
                b'%' => Self::conversion(rest, size)?,
                byte => Piece::Text(byte),
            });
        }
    }

    fn conversion(rest: &mut &[u8], size: Option<usize>) -> Option<Piece> {
        let directive = take_layout(rest);
        let piece;
        (piece, *rest) = match (*rest, size) {
            ([b'%', tail @ ..], _) => (Piece::Text(b'%'), tail),
            ([b'_', which @ (b'a' | b'A'), radix @ (b'd' | b'o' | b'x'), tail @ ..], _) => {
                (Piece::Offset(directive, *radix, *which == b'A'), tail)
            }
            ([b'_', b'c', tail @ ..], None | Some(1)) => (Piece::Field(directive, b'C', 1), tail),
            ([b'_', letter @ b'p', tail @ ..] | [letter @ b'c', tail @ ..], None | Some(1)) => {
                (Piece::Field(directive, *letter, 1), tail)
            }
            ([letter @ (b'd' | b'i' | b'o' | b'u' | b'x' | b'X'), tail @ ..], None | Some(1 | 2 | 4 | 8)) => {
                (Piece::Field(directive, *letter, size.unwrap_or(4)), tail)
            }
            _ => return None,
        };
        Some(piece)
    }

    fn size(&self) -> usize {
        self.pieces.iter().map(|piece| if let Piece::Field(_, _, size) = piece { *size } else { 0 }).sum()
    }

    fn is_final(&self) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::Offset(_, _, true)))
    }
}

fn size_of(units: &[Unit]) -> usize {
    units.iter().map(|unit| unit.size().saturating_mul(unit.count.unwrap_or(1))).fold(0, usize::saturating_add)
}

impl Layout {
    pub fn new(texts: &[String]) -> Result<Self> {
        let mut formats = Vec::new();
        for text in texts {
            let (mut rest, mut units) = (text.trim_end().as_bytes(), Vec::new());
            while !rest.is_empty() {
                units.push(Unit::parse(&mut rest).ok_or_else(|| format!("bad or unsupported format {{{text}}}"))?);
            }
            formats.push(units);
        }
        let row_bytes = formats.iter().map(|units| size_of(units)).max().unwrap_or(0);
        if row_bytes > MAX_ROW_BYTES {
            return Err(format!("a format covers more than {MAX_ROW_BYTES} bytes").into());
        }
        for units in &mut formats {
            // A last unit without a count repeats until the row is used up.
            let missing = row_bytes - size_of(units);
            if let Some(last) = units.last_mut().filter(|last| last.count.is_none()) {
                last.count = missing.checked_div(last.size()).map(|more| more + 1);
            }
        }
        Ok(Self { formats, row_bytes })
    }

    pub async fn print_row(&self, out: &Writer, offset: u64, row: &[u8]) -> Result {
        for units in &self.formats {
            let mut position = 0;
            for unit in units.iter().take_while(|unit| !unit.is_final()) {
                let count = unit.count.unwrap_or(1);
                for index in 1..=count {
                    // The last of several repetitions drops the space at its end.
                    let trims = count > 1
                        && index == count
                        && matches!(unit.pieces.last(), Some(Piece::Text(b' ' | b'\t' | b'\n')));
                    for piece in &unit.pieces[..unit.pieces.len() - usize::from(trims)] {
                        position += piece.print(
                            offset + position as u64,
                            row.get(position..).unwrap_or_default(),
                            &mut out.buffer(),
                        );
                    }
                    out.drain().await?;
                }
            }
        }
        Ok(())
    }

    pub fn print_end(&self, out: &Writer, offset: u64) {
        for piece in
            self.formats.iter().flatten().rfind(|unit| unit.is_final()).into_iter().flat_map(|unit| &unit.pieces)
        {
            piece.print(offset, &[], &mut out.buffer());
        }
    }
}

impl Piece {
    /// Says how many bytes it covers.
    fn print(&self, offset: u64, bytes: &[u8], out: &mut Vec<u8>) -> usize {
        match self {
            Self::Text(byte) => out.push(*byte),
            Self::Offset(directive, radix, _) if !bytes.is_empty() || matches!(self, Self::Offset(_, _, true)) => {
                directive.write_integer(*radix, offset, out);
            }
            Self::Offset(directive, ..) => directive.pad(b"", out),
            Self::Field(directive, letter, size) => {
                match (letter, bytes.first()) {
                    (_, None) => directive.pad(b"", out),
                    (b'C', Some(byte)) => directive.write_text(character(*byte), out),
                    (b'c', Some(byte)) => directive.write_text([*byte], out),
                    (b'p', Some(byte)) => directive.write_text([printable(*byte)], out),
                    _ => directive.write_integer(*letter, integer(bytes, *size, b"di".contains(letter), false), out),
                }
                return *size;
            }
        }
        0
    }
}
