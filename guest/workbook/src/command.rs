//! `xlsx2csv`. It writes values and not their looks: numbers have all their digits, and dates are in ISO 8601.

use std::borrow::Cow;

use csv::{QuoteStyle, WriterBuilder};
use sandkeep_command::{Command, Context, Error, Result, Writer, bail, choose};
use sandkeep_runtime::fs::OpenOptions;
use sandkeep_runtime::{is_stopping, spend};

use crate::{Cell, Sheet, Value, Workbook, dates};

pub const XLSX2CSV: Command = Command::new(
    "xlsx2csv",
    "[OPTION]... FILE [OUTPUT]",
    "Print a sheet of an xlsx, xls or ods workbook as CSV",
    |cx| Box::pin(run(cx)),
)
.flags(&[
    ("-a, --all", "print every sheet, each after a line with its number and name"),
    ("-s, --sheet=NUMBER", "print this sheet, counted from 1; 0 is every sheet"),
    ("-n, --sheetname=NAME", "print the sheet of this name"),
    ("-d, --delimiter=CHARACTER", "separate fields with this, or with a tab for 'tab'"),
    ("-f, --dateformat=FORMAT", "write dates as strftime does"),
    ("-i, --ignoreempty", "leave out empty rows"),
    ("-m, --merge-cells", "repeat a merged cell's value in each cell that it covers"),
    ("-p, --sheetdelimiter=TEXT", "begin the line before each sheet with this; none if it is empty"),
    ("-q, --quoting=WHICH", "quote 'minimal', 'all', 'nonnumeric' or 'none' of the fields"),
]);

/// How many fields of a row count as one unit of work.
const FIELDS_PER_UNIT: usize = 4;

/// A number with the 15 digits that a spreadsheet shows, so that 0.1 + 0.2 is 0.3.
fn number_text(number: f64) -> String {
    if number.fract() == 0.0 { number } else { format!("{number:.14e}").parse().unwrap_or(number) }.to_string()
}

fn date_text(days: f64, format: Option<&str>) -> Result<String> {
    let Some(moment) = dates::moment(days) else { return Ok(number_text(days)) };
    Ok(match format {
        _ if (0.0..1.0).contains(&days) => moment.time().to_string(),
        Some(format) => {
            jiff::fmt::strtime::format(format, moment).map_err(|error| format!("invalid date format: {error}"))?
        }
        None if days.fract() == 0.0 => moment.date().to_string(),
        None => format!("{} {}", moment.date(), moment.time()),
    })
}

fn text_of<'a>(sheet: &'a Sheet, cell: &Cell, date_format: Option<&str>) -> Result<Cow<'a, str>> {
    Ok(match cell.value {
        Value::Text(span) | Value::Error(span) => sheet.text(span).into(),
        Value::Boolean(truth) => if truth { "TRUE" } else { "FALSE" }.into(),
        Value::Number(number) => number_text(number).into(),
        Value::Date(days) => date_text(days, date_format)?.into(),
        Value::Duration(days) => {
            let (sign, seconds) = (if days < 0.0 { "-" } else { "" }, (days.abs() * 86_400.0).round() as u64);
            format!("{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60).into()
        }
        Value::Uncalculated => {
            format!("={}", sheet.formulas.get(&(cell.row, cell.column.into())).map_or("", String::as_str)).into()
        }
    })
}

fn dialect(cx: &Context) -> Result<WriterBuilder> {
    let delimiter = match cx.args.value("d").map_or(&b","[..], |given| given) {
        b"tab" | br"\t" | b"x09" => b'\t',
        b"comma" => b',',
        [byte] => *byte,
        _ => bail!("the delimiter must be one ASCII character, or 'tab'"),
    };
    let quoting = cx.args.value("q").map(|given| choose("--quoting", given, &["minimal", "all", "nonnumeric", "none"]));
    let mut builder = WriterBuilder::new();
    builder.delimiter(delimiter).quote_style(match quoting.transpose()? {
        Some("all") => QuoteStyle::Always,
        Some("nonnumeric") => QuoteStyle::NonNumeric,
        Some("none") => QuoteStyle::Never,
        _ => QuoteStyle::Necessary,
    });
    Ok(builder)
}

/// Collects what the `csv` crate writes.
struct Sink<'a>(&'a Writer);

impl std::io::Write for Sink<'_> {
    fn write(&mut self, data: &[u8]) -> std::io::Result<usize> {
        self.0.push(data);
        Ok(data.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

async fn print(cx: &Context, sheet: &Sheet, out: &Writer) -> Result {
    let Some([_, _, last_row, last_column]) = sheet.area() else { return Ok(()) };
    let date_format = cx.args.value("f").map(ToString::to_string);
    let mut writer = dialect(cx)?.from_writer(Sink(out));
    let mut waiting = if cx.args.has("m") { sheet.merges.clone() } else { Vec::new() };
    waiting.sort_unstable_by(|one, other| other.cmp(one));
    // The last row, the columns and the text of each merged block that has begun.
    let mut merged = Vec::new();
    for row in 0..=last_row {
        let mut fields = vec![Cow::Borrowed(""); last_column as usize + 1];
        for cell in sheet.rows(row, row + 1) {
            fields[usize::from(cell.column)] = text_of(sheet, cell, date_format.as_deref())?;
        }
        while let Some([_, left, bottom, right]) = waiting.pop_if(|block| block[0] <= row) {
            merged.extend(fields.get(left as usize).map(|text| (bottom, left..=right.min(last_column), text.clone())));
        }
        merged.retain(|(bottom, ..)| *bottom >= row);
        for (_, columns, text) in &merged {
            columns.clone().for_each(|column| fields[column as usize].clone_from(text));
        }
        if !cx.args.has("i") || fields.iter().any(|field| !field.is_empty()) {
            writer.write_record(fields.iter().map(|field| field.as_bytes())).map_err(|error| error.to_string())?;
        }
        out.drain().await?;
        spend(1 + fields.len() / FIELDS_PER_UNIT + merged.len()).await;
    }
    writer.flush().map_err(|error| error.to_string().into())
}

async fn run(cx: &Context) -> Result {
    let operands = cx.args.counted_operands(1, 2)?;
    let failure =
        |message| if is_stopping() { Error::Stopped } else { Error::Message(format!("{}: {message}", operands[0])) };
    let mut workbook = Workbook::open(&cx.read_all(&operands[0]).await?).map_err(failure)?;
    let sheets = workbook.sheets();
    let listed =
        sheets.iter().zip(1..).map(|((name, _), number)| format!("{number} '{name}'")).collect::<Vec<_>>().join(", ");
    let number: Option<usize> = cx.args.number("s", "sheet number")?;
    let wants_all = cx.args.has("a") || number == Some(0);
    let chosen = match (cx.args.value("n"), number) {
        (Some(wanted), _) => sheets.iter().position(|(name, _)| name.as_str() == wanted).map(|index| index..index + 1),
        _ if wants_all => Some(0..sheets.len()),
        (_, Some(number)) => (number <= sheets.len()).then(|| number - 1..number),
        (None, None) => {
            let shown = sheets.iter().position(|(_, hiding)| *hiding == 0).unwrap_or(0);
            if sheets.len() > 1 {
                cx.warn(format!("printing sheet {} of {listed}; choose with -n NAME, -s NUMBER or -a", shown + 1))
                    .await;
            }
            Some(shown..shown + 1)
        }
    };
    let Some(chosen) = chosen else { bail!("there is no such sheet. The sheets are {listed}") };
    let out = match operands.get(1) {
        Some(path) => {
            Writer::new(cx.process.open(path, OpenOptions::REPLACE).map_err(|errno| format!("{path}: {errno}"))?)
        }
        None => cx.out.clone(),
    };
    let heading = cx.args.value("p").map_or("--------".to_owned(), ToString::to_string);
    for index in chosen {
        let sheet = workbook.read(index, u32::MAX).map_err(failure)?;
        if wants_all && !heading.is_empty() {
            out.push(format!("{heading} {} - {}\n", index + 1, sheets[index].0));
        }
        print(cx, &sheet, &out).await?;
    }
    out.flush().await
}
