//! Opens a workbook by what it holds, whatever its name, and reads its sheets with calamine.

use std::fmt::Display;

use calamine::{Data, DataRef, Ods, Range, Reader, SheetType, SheetVisible, Style, Xls, Xlsx, XlsxError};
use zip::ZipArchive;

use crate::package::{self, Features, Source};
use crate::{Area, Result, Sheet, open_document};

const ZIP_SIGNATURE: &[u8] = b"PK";
const COMPOUND_FILE_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";

/// The built-in format of dates, which follows the reader's locale, and its spelling in ours.
const SHORT_DATE: (u32, &str) = (14, "m/d/yy");

enum Format {
    Xlsx(Xlsx<Source>, Features),
    Xls(Xls<Source>),
    Ods(Ods<Source>, Vec<Vec<Area>>),
}

/// An open workbook.
pub struct Workbook(Format);

fn damaged(error: impl Display) -> String {
    format!("the workbook cannot be read: {error}")
}

fn open_archive(source: Source) -> Result<Format> {
    let mut archive =
        ZipArchive::new(source.clone()).map_err(|error| damaged(format!("it is damaged or cut short ({error})")))?;
    if archive.index_for_name("xl/workbook.bin").is_some() {
        return Err("xlsb workbooks cannot be read here: save it as xlsx".into());
    }
    if let Ok(content) = archive.by_name("content.xml") {
        let merges = open_document::merges(content).map_err(damaged)?;
        return Ok(Format::Ods(Ods::new(source).map_err(damaged)?, merges));
    }
    let workbook = Xlsx::new(source).map_err(|error| format!("it is a zip archive, but not a workbook ({error})"))?;
    if workbook.sheets_metadata().is_empty() {
        return Err("it is a zip archive, but has no sheets".into());
    }
    Ok(Format::Xlsx(workbook, package::features(&mut archive).map_err(damaged)?))
}

fn number_format(style: &Style) -> Option<String> {
    let format = style.number_format.as_ref().filter(|format| !format.format_code.eq_ignore_ascii_case("General"))?;
    let is_built_in = format.format_id == Some(SHORT_DATE.0);
    Some(if is_built_in { SHORT_DATE.1 } else { &format.format_code }.to_owned())
}

fn read_xlsx(workbook: &mut Xlsx<Source>, features: Features, name: &str, rows: u32) -> Result<Sheet> {
    let (mut sheet, is_1904) = (Sheet::default(), workbook.has_1904_epoch());
    {
        let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
        sheet.formats = cells.styles().iter().map(number_format).collect();
        while let Some((cell, style)) =
            cells.next_cell_with_style_id().map_err(damaged)?.filter(|(cell, _)| cell.get_position().0 < rows)
        {
            sheet.add(cell.get_position(), cell.get_value(), style, is_1904)?;
        }
    }
    if features.formulas {
        let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
        while let Some(cell) = cells.next_formula().map_err(damaged)?.filter(|cell| cell.get_position().0 < rows) {
            if !cell.get_value().is_empty() {
                sheet.formulas.insert(cell.get_position(), cell.get_value().clone());
            }
        }
    }
    if features.merges {
        sheet.set_merges(&workbook.merge_cells_by_sheet_name(name).map_err(damaged)?);
    }
    Ok(sheet)
}

/// The cells of a range that are not empty and lie within `rows`, with their places in the sheet.
fn used<T: calamine::CellType>(range: &Range<T>, rows: u32) -> impl Iterator<Item = ((u32, u32), &T)> {
    let (top, left) = range.start().unwrap_or_default();
    let cells = range.used_cells().map(move |(row, column, value)| ((top + row as u32, left + column as u32), value));
    cells.take_while(move |((row, _), _)| *row < rows)
}

/// Reads a sheet of the formats that calamine has parsed whole.
fn read_parsed<R: Reader<Source, Error: Display>>(
    workbook: &mut R,
    name: &str,
    rows: u32,
    is_1904: bool,
) -> Result<Sheet> {
    let mut sheet = Sheet::default();
    for (position, data) in used(&workbook.worksheet_range(name).map_err(damaged)?, rows) {
        sandkeep_runtime::poll().map_err(|_| "interrupted")?;
        let data = match data.clone() {
            Data::Empty => DataRef::Empty,
            Data::Int(number) => DataRef::Int(number),
            Data::Float(number) => DataRef::Float(number),
            Data::String(text) => DataRef::String(text),
            Data::Bool(truth) => DataRef::Bool(truth),
            Data::DateTime(time) => DataRef::DateTime(time),
            Data::DateTimeIso(text) | Data::DurationIso(text) => DataRef::DateTimeIso(text),
            Data::Error(error) => DataRef::Error(error),
        };
        sheet.add(position, &data, 0, is_1904)?;
    }
    let formulas = workbook.worksheet_formula(name).map_err(damaged)?;
    sheet.formulas = used(&formulas, rows).map(|(position, formula)| (position, formula.clone())).collect();
    Ok(sheet)
}

impl Workbook {
    /// Opens an xlsx, xlsm, xls or ods file.
    pub fn open(bytes: &[u8]) -> Result<Self> {
        let source = Source::new(bytes);
        if bytes.starts_with(ZIP_SIGNATURE) {
            return open_archive(source).map(Self);
        }
        if !bytes.starts_with(COMPOUND_FILE_SIGNATURE) {
            let kind = match bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start() {
                [] => "It is empty",
                [b'<', ..] => "It is HTML or XML, which can be read as text",
                _ => "If it is CSV, read it as that",
            };
            return Err(format!("it is not an xlsx, xls or ods workbook. {kind}"));
        }
        Xls::new(source.clone()).map(|workbook| Self(Format::Xls(workbook))).map_err(|error| match Xlsx::new(source) {
            Err(XlsxError::Password) => "the workbook is encrypted with a password, and cannot be opened here".into(),
            _ => damaged(error),
        })
    }

    fn metadata(&self) -> &[calamine::Sheet] {
        match &self.0 {
            Format::Xlsx(workbook, _) => workbook.sheets_metadata(),
            Format::Xls(workbook) => workbook.sheets_metadata(),
            Format::Ods(workbook, _) => workbook.sheets_metadata(),
        }
    }

    /// Each sheet's name, with 0 if it is shown, 1 if it is hidden, and 2 if only a macro can show it.
    pub fn sheets(&self) -> Vec<(String, u8)> {
        let hiding =
            |visible| u8::from(visible != SheetVisible::Visible) + u8::from(visible == SheetVisible::VeryHidden);
        self.metadata().iter().map(|sheet| (sheet.name.clone(), hiding(sheet.visible))).collect()
    }

    /// Reads the first `rows` rows of a sheet, counted from 0. One that is only a chart is empty.
    pub fn read(&mut self, index: usize, rows: u32) -> Result<Sheet> {
        let calamine::Sheet { name, typ: kind, .. } =
            self.metadata().get(index).ok_or("there is no such sheet")?.clone();
        let sheet = match &mut self.0 {
            _ if kind != SheetType::WorkSheet => Sheet::default(),
            Format::Xlsx(workbook, features) => read_xlsx(workbook, *features, &name, rows)?,
            Format::Xls(workbook) => {
                let is_1904 = workbook.has_1904_epoch();
                let mut sheet = read_parsed(workbook, &name, rows, is_1904)?;
                sheet.set_merges(&workbook.merge_cells_by_sheet_name(&name).map_err(damaged)?);
                sheet
            }
            Format::Ods(workbook, merges) => {
                let mut sheet = read_parsed(workbook, &name, rows, false)?;
                sheet.formulas.values_mut().for_each(|formula| *formula = open_document::formula(formula));
                sheet.merges = merges.get(index).cloned().unwrap_or_default();
                sheet
            }
        };
        sheet.finish()
    }
}
