//! Decides, for `cast`, which columns hold numbers. A column is numbers or text as a whole, since a sum over a mixture
//! would be silently wrong.

use super::numbers::{self, Evidence, NoNumber, Number};

/// What often stands for a missing number. However many there are, they do not make a column text.
const PLACEHOLDERS: [&str; 11] = ["n/a", "na", "#n/a", "null", "nan", "none", "nil", "-", "--", "–", "—"];
/// The length of the longest of them.
const PLACEHOLDER_BYTES: usize = 4;

/// Why a cell does not fit its column.
#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    /// It is no number.
    Text,
    /// It has the other decimal mark.
    Mark,
    /// It would lose something as a number.
    Code,
    /// Its currency is not that of the cells above.
    Currency,
    /// Its mark may stand before decimals or between thousands.
    Doubt,
    /// It is a number in a column that was empty at the start of a stream.
    Late,
}

impl Reason {
    /// The name by which `csv/messages.js` puts it into words.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Mark => "mark",
            Self::Code => "code",
            Self::Currency => "currency",
            Self::Doubt => "doubt",
            Self::Late => "late",
        }
    }
}

/// A cell that keeps its column from being read without a further option.
#[derive(Clone)]
pub struct Misfit {
    pub reason: Reason,
    pub line: usize,
    pub column: usize,
    pub cell: String,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    /// It has had no value yet.
    #[default]
    Unknown,
    Text,
    Numbers,
}

#[derive(Default)]
struct Column {
    kind: Kind,
    /// Its cells that are numbers with either decimal mark.
    numbers: usize,
    /// Those that are text, placeholders aside.
    texts: usize,
    has_codes: bool,
    /// Whether it has a number that no identifier looks like.
    has_amounts: bool,
    currency: Option<char>,
    /// The first misfit of each reason.
    misfits: Vec<Misfit>,
}

/// What `cast` was asked for.
pub struct Rules {
    /// The decimal mark, if it was given.
    pub decimal: Option<u8>,
    /// Whether the delimiter is the one of countries that write `1.200` for 1200.
    pub has_semicolons: bool,
    /// The cells that stand for no number.
    pub missing: Vec<String>,
    /// For each column, whether it must be numbers or must be text.
    pub wanted: Vec<Option<bool>>,
    /// The same for all further columns.
    pub others: Option<bool>,
    /// Text on this line stays text, since it may be a header.
    pub exempt_line: Option<usize>,
    /// Whether each plain decimal becomes a number by itself, as it did in the runs that the first edition stored.
    pub is_cell_by_cell: bool,
}

/// What a cell becomes.
pub enum Cast {
    Text,
    Null,
    Number(f64),
}

/// What is known of a file's columns: first [`Columns::note`] cells, then [`Columns::decide`], then [`Columns::cast`].
pub struct Columns {
    rules: Rules,
    columns: Vec<Column>,
    is_mark_certain: bool,
}

#[inline]
fn is_placeholder(cell: &str) -> bool {
    let cell = cell.trim_ascii();
    cell.len() <= PLACEHOLDER_BYTES && PLACEHOLDERS.iter().any(|known| known.eq_ignore_ascii_case(cell))
}

impl Columns {
    pub fn new(rules: Rules) -> Self {
        Self { is_mark_certain: rules.decimal.is_some(), rules, columns: Vec::new() }
    }

    fn wanted(&self, index: usize) -> Option<bool> {
        self.rules.wanted.get(index).copied().unwrap_or(self.rules.others)
    }

    #[inline]
    fn column(&mut self, index: usize) -> &mut Column {
        if index >= self.columns.len() {
            self.columns.resize_with(index + 1, Column::default);
        }
        &mut self.columns[index]
    }

    #[inline]
    fn is_missing(&self, cell: &str) -> bool {
        let cell = cell.trim_ascii();
        cell.is_empty() || self.rules.missing.iter().any(|missing| missing == cell)
    }

    /// The number in a cell, or why it has none.
    #[inline]
    fn read(&self, cell: &str) -> Result<Number, Reason> {
        numbers::read(cell, self.rules.decimal.unwrap_or(b'.')).map_err(|why| match why {
            NoNumber::Text => Reason::Text,
            NoNumber::OtherMark => Reason::Mark,
        })
    }

    /// Why a number cannot be taken as it is.
    #[inline]
    fn objection(&mut self, index: usize, number: Number) -> Option<Reason> {
        let is_doubtful = number.evidence == Evidence::DoubtfulThousands
            || (number.evidence == Evidence::DoubtfulFraction && self.rules.has_semicolons);
        if number.is_code && self.wanted(index).is_none() {
            Some(Reason::Code)
        } else if number.currency.is_some_and(|symbol| symbol != *self.column(index).currency.get_or_insert(symbol)) {
            Some(Reason::Currency)
        } else {
            (is_doubtful && !self.is_mark_certain).then_some(Reason::Doubt)
        }
    }

    /// Takes a cell into account.
    #[inline]
    pub fn note(&mut self, index: usize, cell: &str, line: usize) {
        if self.rules.is_cell_by_cell || self.wanted(index) == Some(false) || self.is_missing(cell) {
            return;
        }
        let reason = match self.read(cell) {
            Ok(number) => {
                let column = self.column(index);
                column.numbers += 1;
                column.has_codes |= number.is_code;
                column.has_amounts |=
                    !number.is_code && (number.evidence != Evidence::Nothing || number.currency.is_some());
                self.is_mark_certain |= !number.is_code && number.evidence == Evidence::Proof;
                self.objection(index, number)
            }
            Err(Reason::Text) if self.rules.exempt_line == Some(line) => None,
            Err(reason) => {
                let column = self.column(index);
                column.numbers += usize::from(reason == Reason::Mark);
                column.has_amounts |= reason == Reason::Mark;
                column.texts += usize::from(reason == Reason::Text && !is_placeholder(cell));
                Some(reason)
            }
        };
        let misfits = &mut self.column(index).misfits;
        if let Some(reason) = reason.filter(|&reason| misfits.iter().all(|misfit| misfit.reason != reason)) {
            misfits.push(Misfit { reason, line, column: index, cell: cell.to_owned() });
        }
    }

    /// Settles each column's kind from the cells that were noted.
    pub fn decide(&mut self) -> Result<(), Misfit> {
        for index in 0..self.columns.len() {
            let (wanted, is_mark_certain) = (self.wanted(index), self.is_mark_certain);
            let column = &mut self.columns[index];
            let are_identifiers = column.has_codes && !column.has_amounts;
            column.kind = match wanted {
                Some(true) => Kind::Numbers,
                _ if column.numbers == 0 && column.misfits.is_empty() => Kind::Unknown,
                _ if column.numbers == 0 || column.texts > column.numbers || are_identifiers => Kind::Text,
                _ => Kind::Numbers,
            };
            let mut misfits = column.misfits.iter().filter(|misfit| misfit.reason != Reason::Doubt || !is_mark_certain);
            let wrong_mark = misfits.clone().find(|misfit| misfit.reason == Reason::Mark);
            if let (Kind::Numbers, Some(misfit)) = (column.kind, wrong_mark.or_else(|| misfits.next())) {
                return Err(misfit.clone());
            }
        }
        Ok(())
    }

    /// What a cell becomes. Only one that was not noted, as late in a stream, can be a misfit.
    #[inline]
    pub fn cast(&mut self, index: usize, cell: &str, line: usize) -> Result<Cast, Misfit> {
        let misfit = |reason| Err(Misfit { reason, line, column: index, cell: cell.to_owned() });
        if self.rules.is_cell_by_cell {
            let is_plain = cell.strip_prefix('-').unwrap_or(cell).split('.').all(numbers::is_digits);
            let number = numbers::read(cell, b'.').ok().filter(|number| is_plain && !number.is_code);
            return Ok(number.map_or(Cast::Text, |number| Cast::Number(number.value)));
        }
        match (self.column(index).kind, self.wanted(index)) {
            (Kind::Text, _) | (_, Some(false)) => return Ok(Cast::Text),
            (Kind::Unknown, None) => {
                if self.is_missing(cell) || self.rules.exempt_line == Some(line) {
                    return Ok(Cast::Text);
                }
                self.columns[index].kind = Kind::Text;
                return if self.read(cell).is_ok_and(|number| !number.is_code) {
                    misfit(Reason::Late)
                } else {
                    Ok(Cast::Text)
                };
            }
            _ if self.is_missing(cell) => return Ok(Cast::Null),
            _ => {}
        }
        match self.read(cell) {
            Ok(number) => self.objection(index, number).map_or(Ok(Cast::Number(number.value)), misfit),
            Err(Reason::Text) if self.rules.exempt_line == Some(line) => Ok(Cast::Text),
            Err(reason) => misfit(reason),
        }
    }
}
