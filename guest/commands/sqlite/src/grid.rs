//! The modes that align columns, and so must see every row first.

use bstr::ByteSlice;
use sandkeep_command::{Result, Writer};
use sandkeep_runtime::tick;
use sandkeep_sqlite::{Row, Value};
use unicode_width::UnicodeWidthChar;

use crate::modes::{Mode, Style};

const TAB_COLUMNS: usize = 8;

/// How many columns of a terminal `text` takes.
pub fn width_of(text: &str) -> usize {
    text.chars().map(|character| character.width().unwrap_or(1)).sum()
}

#[derive(Clone, Copy)]
enum Align {
    Left,
    Center,
    Right,
}

/// A line across the table: its left end, filling, joints and right end.
type Rule = [&'static str; 4];

/// The rules above the table, below the header, between rows of several lines and below the table, and a row's borders.
fn drawing(mode: Mode) -> ([Option<Rule>; 4], [&'static str; 3]) {
    match mode {
        Mode::Box => {
            let rules = [
                ["╭─", "─", "─┬─", "─╮"],
                ["╞═", "═", "═╪═", "═╡"],
                ["├─", "─", "─┼─", "─┤"],
                ["╰─", "─", "─┴─", "─╯"],
            ];
            (rules.map(Some), ["│ ", " │ ", " │"])
        }
        Mode::Table => ([Some(["+-", "-", "-+-", "-+"]); 4], ["| ", " | ", " |"]),
        Mode::Markdown => ([None, Some(["|-", "-", "-|-", "-|"]), None, None], ["| ", " | ", " |"]),
        _ => ([None, Some(["", "-", "  ", ""]), Some([""; 4]), None], ["", "  ", ""]),
    }
}

/// The lines of a cell, with tabs as spaces, each at most `most` columns wide unless that is 0.
fn lines_of(text: &str, most: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for written in text.lines() {
        let (mut line, mut width) = (String::new(), 0);
        for character in written.chars() {
            let step =
                if character == '\t' { TAB_COLUMNS - width % TAB_COLUMNS } else { character.width().unwrap_or(1) };
            if most > 0 && width > 0 && width + step > most {
                // A line ends at its last space, if it has one.
                let rest =
                    line.rfind(' ').filter(|_| character != ' ').map(|space| line.split_off(space)).unwrap_or_default();
                lines.push(std::mem::replace(&mut line, rest.trim_start().to_owned()));
                width = width_of(&line);
                if character.is_whitespace() {
                    continue;
                }
            }
            line.extend(if character == '\t' {
                std::iter::repeat_n(' ', step)
            } else {
                std::iter::repeat_n(character, 1)
            });
            width += step;
        }
        lines.push(line);
    }
    lines
}

/// The cells of all rows, and whether each is a number.
#[derive(Default)]
pub struct Grid(Vec<(Box<str>, bool)>);

struct Layout<'a> {
    widths: Vec<usize>,
    borders: [&'static str; 3],
    out: &'a Writer,
}

impl Layout<'_> {
    fn rule(&self, rule: Option<Rule>) {
        if let Some([left, filling, joint, right]) = rule {
            let spans: Vec<_> = self.widths.iter().map(|&width| filling.repeat(width)).collect();
            self.out.push(format!("{left}{}{right}\n", spans.join(joint)));
        }
    }

    fn row(&self, cells: &[(Vec<String>, Align)]) {
        let [left, middle, right] = self.borders;
        for index in 0..cells.iter().map(|(lines, _)| lines.len()).max().unwrap_or(0).max(1) {
            let padded = cells.iter().zip(&self.widths).map(|((lines, align), width)| {
                let text = lines.get(index).map_or("", String::as_str);
                let spare = width.saturating_sub(width_of(text));
                let before = [0, spare / 2, spare][*align as usize];
                format!("{}{text}{}", " ".repeat(before), " ".repeat(spare - before))
            });
            let line = format!("{left}{}{right}", padded.collect::<Vec<_>>().join(middle));
            self.out.push(line.trim_end_matches(' '));
            self.out.push("\n");
        }
    }
}

impl Grid {
    pub fn add(&mut self, row: &mut Row, null: &[u8]) {
        for index in 0..row.width() {
            let value = row.value(index);
            let (is_null, is_number) = (value == Value::Null, matches!(value, Value::Integer(_) | Value::Real(_)));
            let text = if is_null { null } else { row.text(index).split(|&byte| byte == 0).next().unwrap_or_default() };
            self.0.push((text.to_str_lossy().into(), is_number));
        }
    }

    pub async fn print(&self, names: &[String], style: &Style, out: &Writer) -> Result {
        let given = |column: usize| style.widths.get(column).copied().unwrap_or(0);
        let split = |text: &str, column: usize| lines_of(text, given(column).unsigned_abs() as usize);
        let header: Vec<_> =
            names.iter().enumerate().map(|(column, name)| (split(name, column), Align::Center)).collect();
        let mut widths: Vec<_> = (0..names.len()).map(|column| given(column).unsigned_abs() as usize).collect();
        let titles = names.iter().map(String::as_str).filter(|_| style.has_headers());
        let mut has_tall_rows = false;
        for (index, text) in self.0.iter().map(|(text, _)| &**text).chain(titles).enumerate() {
            let (column, lines) = (index % names.len(), split(text, index % names.len()));
            widths[column] = lines.iter().map(|line| width_of(line)).fold(widths[column], usize::max);
            has_tall_rows |= lines.len() > 1 && index < self.0.len();
            tick().await;
        }
        let ([top, below_header, between, bottom], borders) = drawing(style.mode);
        let layout = Layout { widths, borders, out };
        layout.rule(top);
        if style.has_headers() {
            layout.row(&header);
            layout.rule(below_header);
        }
        for (index, cells) in self.0.chunks(names.len()).enumerate() {
            layout.rule(between.filter(|_| has_tall_rows && index > 0));
            let cells = cells.iter().enumerate().map(|(column, (text, is_number))| {
                (split(text, column), if *is_number || given(column) < 0 { Align::Right } else { Align::Left })
            });
            layout.row(&cells.collect::<Vec<_>>());
            out.drain().await?;
        }
        layout.rule(bottom);
        Ok(())
    }
}
