//! CSV and TSV as an array of objects, whose keys are the first row's cells.

use csv::{ReaderBuilder, StringRecord, WriterBuilder};

use crate::value::{Object, Text, Value, parse_number};

type Result<T> = std::result::Result<T, String>;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

/// A cell is a number only if it prints as it was written, so `007` and `1e3` stay text.
fn cell(text: &str) -> Value {
    match text {
        "" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ if text.ends_with(|last: char| last.is_ascii_digit()) => {
            parse_number(text.as_bytes()).filter(|number| number.to_string() == text).unwrap_or_else(|| text.into())
        }
        _ => text.into(),
    }
}

/// Fails if a row is one cell that another separator would part.
fn check_separator(row: &StringRecord, separator: u8) -> Result<()> {
    match SEPARATORS.into_iter().find(|&other| row.len() == 1 && other != separator.into() && row[0].contains(other)) {
        Some(other) => Err(format!("its cells seem to be parted by {other:?}: give -p csv --csv-separator {other:?}")),
        None => Ok(()),
    }
}

/// The rows of a table. Empty ones are left out.
pub fn read(text: &str, separator: u8) -> Result<Value> {
    let mut reader =
        ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut keys, mut rows, mut row) = (Vec::<Text>::new(), Vec::new(), StringRecord::new());
    while reader.read_record(&mut row).map_err(|error| error.to_string())? {
        sandkeep_runtime::poll().map_err(|_| "interrupted")?;
        if row.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        let line = row.position().map_or(0, csv::Position::line);
        if keys.is_empty() {
            check_separator(&row, separator)?;
            keys = row.iter().map(Text::from).collect();
            if keys.iter().map(|key| (key.clone(), Value::Null)).collect::<Object>().len() < keys.len() {
                return Err(format!(
                    "line {line} repeats a column's name or leaves several out; if it is a title, remove it first"
                ));
            }
        } else if row.len() == keys.len() {
            rows.push(keys.iter().cloned().zip(row.iter().map(cell)).collect::<Object>().into());
        } else {
            let (cells, columns) = (row.len(), keys.len());
            return Err(format!(
                "line {line} has {cells} cells and the header {columns}; if that is a title, remove it first"
            ));
        }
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
