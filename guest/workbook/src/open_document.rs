//! What calamine leaves undone for ods: merged cells, and formulas in Excel's spelling.

use std::io::{BufReader, Read};

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::Area;

fn count(element: &BytesStart, attribute: &str) -> u32 {
    element.try_get_attribute(attribute).ok().flatten().and_then(|found| found.value.parse().ok()).unwrap_or(1).max(1)
}

/// The merged blocks of each sheet, from `content.xml`.
pub fn merges(content: impl Read) -> quick_xml::Result<Vec<Vec<Area>>> {
    let (mut reader, mut buffer) = (Reader::from_reader(BufReader::new(content)), Vec::new());
    let (mut sheets, mut row, mut next_row, mut column) = (Vec::<Vec<Area>>::new(), 0_u32, 0_u32, 0_u32);
    loop {
        buffer.clear();
        let element = match reader.read_event_into(&mut buffer)? {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Eof => return Ok(sheets),
            _ => continue,
        };
        match element.name().0 {
            "table:table" if element.try_get_attribute("table:name")?.is_some() => {
                sheets.push(Vec::new());
                next_row = 0;
            }
            "table:table-row" => {
                (row, column) = (next_row, 0);
                next_row = row.saturating_add(count(&element, "table:number-rows-repeated"));
            }
            "table:table-cell" | "table:covered-table-cell" => {
                let last_row = row.saturating_add(count(&element, "table:number-rows-spanned") - 1);
                let last_column = column.saturating_add(count(&element, "table:number-columns-spanned") - 1);
                if let Some(sheet) = sheets.last_mut().filter(|_| (last_row, last_column) != (row, column)) {
                    sheet.push([row, column, last_row, last_column]);
                }
                column = column.saturating_add(count(&element, "table:number-columns-repeated"));
            }
            _ => {}
        }
    }
}

/// `$Sales.B2:.B4` as `Sales!B2:B4`.
fn reference(written: &str) -> String {
    let end = |end: &str| match end.rsplit_once('.') {
        Some(("", cell)) => cell.to_owned(),
        Some((sheet, cell)) => format!("{}!{cell}", sheet.trim_start_matches('$')),
        None => end.to_owned(),
    };
    written.split(':').map(end).collect::<Vec<_>>().join(":")
}

/// `of:=SUM([.B2:.B4];1)` as `SUM(B2:B4,1)`.
pub fn formula(written: &str) -> String {
    let code = |mut code: &str| {
        let mut result = String::new();
        while let Some((before, (inside, after))) =
            code.split_once('[').and_then(|(before, rest)| Some((before, rest.split_once(']')?)))
        {
            result += &(before.replace(';', ",") + &reference(inside));
            code = after;
        }
        result + &code.replace(';', ",")
    };
    // Every second piece is within quotes.
    let pieces = written.split_once('=').map_or(written, |(_, body)| body).split('"').enumerate();
    pieces
        .map(|(index, piece)| if index % 2 == 0 { code(piece) } else { piece.to_owned() })
        .collect::<Vec<_>>()
        .join("\"")
}
