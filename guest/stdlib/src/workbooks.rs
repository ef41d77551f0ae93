//! The natives of `xlsx`.

use std::cell::RefCell;

use rquickjs::convert::List;
use rquickjs::{Array, Ctx, Exception, Function, Object, Result, TypedArray, Value};
use sandkeep_workbook::{self as workbook, FormatOptions, NumberFormat, Sheet, Workbook};

use crate::bytes::{Data, poll};
use crate::handle::Handle;
use crate::rows::{Rows, Shape};

type Book = Handle<RefCell<Workbook>>;

/// The longest number format that Excel takes.
const MAX_FORMAT_CHARACTERS: usize = 255;

fn or_throw<T>(ctx: &Ctx, result: workbook::Result<T>) -> Result<T> {
    result.map_err(|message| Exception::throw_message(ctx, &message))
}

fn open(ctx: Ctx, data: Data) -> Result<Book> {
    let opened = Workbook::open(&data.bytes());
    or_throw(&ctx, opened).map(|workbook| Handle::new(RefCell::new(workbook)))
}

type Summary = List<(Handle<Sheet>, usize, Option<Vec<u32>>, Vec<Vec<u32>>)>;

/// A sheet, its number of cells, its area and its merged blocks.
fn read_sheet(ctx: Ctx, book: Book, index: usize, rows: u32) -> Result<Summary> {
    let sheet = book.borrow_mut().read(index, rows);
    let sheet = or_throw(&ctx, sheet)?;
    let (count, area, merges) =
        (sheet.cells.len(), sheet.area().map(Vec::from), sheet.merges.iter().map(Vec::from).collect());
    Ok(List((Handle::new(sheet), count, area, merges)))
}

/// The cells of some rows as `{ t, v, z, f }`, and the row and column of each. A date has the type `d`, but its number.
fn read_cells<'js>(
    ctx: Ctx<'js>,
    sheet: Handle<Sheet>,
    first: u32,
    end: u32,
) -> Result<List<(Array<'js>, TypedArray<'js, u32>)>> {
    let (cells, table) = (sheet.rows(first, end), Array::new(ctx.clone())?);
    let maker =
        |keys: &[&str]| Rows::new(&ctx, &Shape::Object(&keys.iter().map(ToString::to_string).collect::<Vec<_>>()));
    let mut makers =
        [maker(&["t", "v"])?, maker(&["t", "v", "z"])?, maker(&["t", "v", "f"])?, maker(&["t", "v", "z", "f"])?];
    let letters = ["n", "d", "b", "s", "e", "z"].map(|letter| rquickjs::String::from_str(ctx.clone(), letter));
    let letters = letters.into_iter().collect::<Result<Vec<_>>>()?;
    for (index, cell) in cells.iter().enumerate() {
        use workbook::Value::{Boolean, Date, Duration, Error, Number, Text, Uncalculated};
        poll(&ctx)?;
        let (format, formula) = (sheet.format(cell), sheet.formulas.get(&(cell.row, cell.column.into())));
        let maker = &mut makers[usize::from(format.is_some()) + 2 * usize::from(formula.is_some())];
        let letter = match cell.value {
            Number(_) | Duration(_) => 0,
            Date(_) => 1,
            Boolean(_) => 2,
            Text(_) => 3,
            Error(_) => 4,
            Uncalculated => 5,
        };
        maker.push_value(letters[letter].as_value());
        match cell.value {
            Number(number) | Duration(number) | Date(number) => maker.push_number(number),
            Boolean(truth) => maker.push_value(&Value::new_bool(ctx.clone(), truth)),
            Text(span) | Error(span) => maker.push_text(sheet.text(span).as_bytes())?,
            Uncalculated => maker.push_value(&Value::new_undefined(ctx.clone())),
        }
        for text in format.into_iter().chain(formula.map(String::as_str)) {
            maker.push_text(text.as_bytes())?;
        }
        maker.finish(&table, index)?;
    }
    let places: Vec<_> = cells.iter().flat_map(|cell| [cell.row, cell.column.into()]).collect();
    Ok(List((table, TypedArray::new(ctx.clone(), places)?)))
}

pub(crate) fn reader_natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    functions!(ctx, native, {
        "open": open,
        "sheets": |book: Book| book.borrow().sheets().into_iter().map(List).collect::<Vec<_>>(),
        "readSheet": read_sheet,
        "readCells": read_cells,
    })
}

fn parse_format(code: String) -> Option<Handle<NumberFormat>> {
    (code.chars().count() <= MAX_FORMAT_CHARACTERS).then(|| NumberFormat::parse(&code).ok().map(Handle::new))?
}

pub(crate) fn format_natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    functions!(ctx, native, {
        "parse": parse_format,
        "isDate": |format: Handle<NumberFormat>| format.is_date_format(),
        "apply": |format: Handle<NumberFormat>, number: f64| format.try_format(number, &FormatOptions::default()).ok(),
    })
}

/// Makes an archive of parts, each of which is its name and the pieces of its text.
fn pack<'js>(ctx: Ctx<'js>, parts: Vec<List<(String, Vec<Data<'js>>)>>) -> Result<TypedArray<'js, u8>> {
    let packed =
        workbook::pack(parts.iter().map(|List((name, pieces))| (name.clone(), pieces.iter().map(Data::bytes))));
    TypedArray::new(ctx.clone(), or_throw(&ctx, packed)?)
}

pub(crate) fn writer_natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    functions!(ctx, native, { "pack": pack, })
}
