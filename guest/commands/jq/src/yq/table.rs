//! CSV and TSV as an array of objects, whose keys are the first row's cells.

use csv::{ReaderBuilder, StringRecord, WriterBuilder};

use crate::value::{Object, Text, Value, parse_number};

type Result<T> = std::result::Result<T, String>;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

/// A cell is a number if it prints as it was written or has a spreadsheet's exponent, so `007` and `1e3` stay text.
fn cell(text: &str) -> Value {
    match text.trim() {
        "" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        digits if digits.ends_with(|last: char| last.is_ascii_digit()) => {
            let is_exact =
                |number: &Value| digits.contains("E+") || digits.contains("E-") || number.to_string() == digits;
            parse_number(digits.as_bytes()).filter(is_exact).unwrap_or_else(|| text.into())
        }
        _ => text.into(),
    }
}

/// Whether text is a number with separators or a unit, as `1,200.50` and `$7` are.
fn is_formatted_number(text: &str) -> bool {
    const MARKS: [char; 6] = [',', '$', '€', '£', '¥', '%'];
    text.contains(MARKS)
        && text.contains(|next: char| next.is_ascii_digit())
        && text.chars().all(|next| next.is_ascii_digit() || MARKS.contains(&next) || " .-()".contains(next))
}

/// A column, and what has been seen in it.
struct Column {
    name: Text,
    has_number: bool,
    /// The first cell that is a formatted number, and its line.
    formatted: Option<(String, u64)>,
}

impl Column {
    /// A cell's value. It is an error if some of the column's numbers would be text, since a filter would misorder them.
    fn read(&mut self, text: &str, line: u64) -> Result<Value> {
        let value = cell(text);
        self.has_number |= value.as_number().is_some();
        if self.formatted.is_none() && is_formatted_number(text) {
            self.formatted = Some((text.to_owned(), line));
        }
        match self.formatted.as_ref().filter(|_| self.has_number) {
            Some((text, line)) => Err(format!(
                "the column {} has numbers, but '{text}' on line {line} is text: --csv-auto-parse=false reads all as text",
                &*self.name
            )),
            None => Ok(value),
        }
    }
}

/// The columns that a header names. Empty cells at its end are none.
fn columns(header: &StringRecord, line: u64) -> Result<Vec<Column>> {
    let mut names: Vec<_> = header.iter().map(|name| Text::from(name.trim())).collect();
    while names.pop_if(|name| name.is_empty()).is_some() {}
    if names.iter().map(|name| (name.clone(), Value::Null)).collect::<Object>().len() < names.len() {
        return Err(format!(
            "line {line} repeats a column's name or leaves several out; if it is a title, remove it first"
        ));
    }
    Ok(names.into_iter().map(|name| Column { name, has_number: false, formatted: None }).collect())
}

/// Fails if a row is one cell that another separator would part.
fn check_separator(row: &StringRecord, separator: u8) -> Result<()> {
    match SEPARATORS.into_iter().find(|&other| row.len() == 1 && other != separator.into() && row[0].contains(other)) {
        Some(other) => Err(format!("its cells seem to be parted by {other:?}: give -p csv --csv-separator {other:?}")),
        None => Ok(()),
    }
}

/// The rows of a table. Empty ones are left out.
pub fn read(text: &str, separator: u8, types_cells: bool) -> Result<Value> {
    let mut reader =
        ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut header, mut rows, mut row) = (Vec::<Column>::new(), Vec::new(), StringRecord::new());
    while reader.read_record(&mut row).map_err(|error| error.to_string())? {
        sandkeep_runtime::poll().map_err(|_| "interrupted")?;
        if row.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        let line = row.position().map_or(0, csv::Position::line);
        if header.is_empty() {
            check_separator(&row, separator)?;
            header = columns(&row, line)?;
            continue;
        }
        let (cells, named) = (row.len(), header.len());
        if cells < named || row.iter().skip(named).any(|cell| !cell.trim().is_empty()) {
            return Err(format!(
                "line {line} has {cells} cells and the header {named}; if that is a title, remove it first"
            ));
        }
        let entries = header.iter_mut().zip(row.iter()).map(|(column, text)| {
            Ok((column.name.clone(), if types_cells { column.read(text, line)? } else { text.into() }))
        });
        rows.push(Value::from(entries.collect::<Result<Object>>()?));
    }
    Ok(rows.into())
}

/// The text of an array of objects, of arrays, or of the cells of one row.
pub fn write(value: &Value, separator: u8) -> Result<String> {
    let items = value.as_array().ok_or("only an array can be written as a table")?;
    let mut writer = WriterBuilder::new().delimiter(separator).flexible(true).from_writer(Vec::new());
    let mut write_row = |cells: &mut dyn Iterator<Item = &Value>| {
        let text = |cell: &Value| match cell {
            Value::Null => Ok(String::new()),
            _ if cell.is_container() => Err(format!("{} cannot be a cell of a table", cell.described())),
            _ => Ok(cell.to_text().to_string()),
        };
        writer.write_record(cells.map(text).collect::<Result<Vec<_>>>()?).map_err(|error| error.to_string())
    };
    let objects: Vec<_> =
        items.iter().filter_map(|item| if let Value::Object(object) = item { Some(object) } else { None }).collect();
    if objects.len() == items.len() {
        let keys = objects.iter().flat_map(|object| object.iter().map(|(key, _)| key));
        let header: Object = keys.map(|key| (key.clone(), Value::String(key.clone()))).collect();
        if header.len() > 0 {
            write_row(&mut header.iter().map(|(_, name)| name))?;
        }
        let absent = Value::Null;
        objects
            .iter()
            .try_for_each(|row| write_row(&mut header.iter().map(|(key, _)| row.get(key).unwrap_or(&absent))))?;
    } else if items.iter().all(|item| item.as_array().is_some()) {
        items.iter().filter_map(Value::as_array).try_for_each(|row| write_row(&mut row.iter()))?;
    } else {
        write_row(&mut items.iter())?;
    }
    Ok(String::from_utf8(writer.into_inner().map_err(|error| error.to_string())?).unwrap_or_default())
}
