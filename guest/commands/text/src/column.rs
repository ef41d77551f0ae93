//! `column`.

use std::collections::BTreeSet;

use bstr::{BStr, ByteSlice};
use sandkeep_command::{Command, Context, Result, bail};
use unicode_width::UnicodeWidthChar;

use crate::{lines, operands};

pub const COLUMN: Command =
    Command::new("column", "[OPTION]... [FILE]...", "Lay out lines in columns", |cx| Box::pin(run(cx))).flags(&[
        ("-t, --table", "line up the fields of the lines"),
        ("-s, --separator=CHARS", "what separates fields (runs of blanks)"),
        ("-o, --output-separator=TEXT", "what separates a table's columns (two spaces)"),
        ("-N, --table-columns=NAMES", "name the columns"),
        ("-d, --table-noheadings", "do not print the names"),
        ("-R, --table-right=COLUMNS", "align these to the right"),
        ("-H, --table-hide=COLUMNS", "leave these out; - stands for those with no name"),
        ("-O, --table-order=COLUMNS", "put these first"),
        ("-l, --table-columns-limit=NUM", "the last of NUM columns takes the rest of the line"),
        ("-J, --json", "print the table as JSON"),
        ("-n, --table-name=NAME", "its name in JSON"),
        ("-L, --keep-empty-lines", "keep empty lines"),
        ("-c, --output-width=WIDTH", "the width to fill (COLUMNS, or 80)"),
        ("-x, --fillrows", "fill rows before columns"),
    ]);

fn width(text: &[u8]) -> usize {
    text.chars().map(|next| next.width().unwrap_or(0)).sum()
}

async fn run(cx: &Context) -> Result {
    let mut text = Vec::new();
    for name in cx.args.operands_or_stdin() {
        let Some(mut reader) = cx.open_or_report(name).await else { continue };
        text.extend(reader.read_to_end().await?);
        text.extend(text.last().is_some_and(|last| *last != b'\n').then_some(b'\n'));
    }
    let keeps_empty = cx.args.has("L");
    let entries = lines::split(&text, b'\n').map(|line| lines::trim(line, b'\n'));
    let entries: Vec<_> = entries.filter(|line| keeps_empty || !line.trim_ascii().is_empty()).collect();
    if cx.args.has("t") || cx.args.has("J") {
        table(cx, &entries).await
    } else if cx.args.last_of(&["N", "R", "H", "O", "n"]).is_some() {
        bail!("option --table required for all --table-*")
    } else {
        fill(cx, &entries).await
    }
}

async fn fill(cx: &Context, entries: &[&[u8]]) -> Result {
    let from_environment = cx.process.variable("COLUMNS").and_then(|text| text.parse().ok());
    let total = operands::count(cx, "c", "columns argument", 0)?.or(from_environment).unwrap_or(80);
    let step = entries.iter().map(|entry| width(entry)).max().unwrap_or(0) / 8 + 1;
    let columns = (total / (step * 8)).max(1);
    let rows = entries.len().div_ceil(columns);
    for row in 0..rows {
        let (first, stride) = if cx.args.has("x") { (row * columns, 1) } else { (row, rows) };
        let mut tabs = 0;
        for entry in entries[first..].iter().step_by(stride).take(columns) {
            cx.out.push("\t".repeat(std::mem::replace(&mut tabs, step - width(entry) / 8)));
            cx.out.push(entry);
        }
        cx.out.write("\n").await?;
    }
    Ok(())
}

fn cells<'a>(mut line: &'a [u8], separators: Option<&BStr>, limit: usize) -> Vec<&'a [u8]> {
    let mut cells = Vec::new();
    loop {
        if separators.is_none() {
            line = lines::span(line, lines::is_blank).1;
            if line.is_empty() {
                return cells;
            }
        }
        let found = line
            .char_indices()
            .find(|&(start, end, _)| separators.map_or(&b" \t"[..], |all| all).contains_str(&line[start..end]));
        let Some((start, end, _)) = found.filter(|_| cells.len() + 1 < limit) else {
            cells.push(line);
            return cells;
        };
        cells.push(&line[..start]);
        line = &line[end..];
    }
}

async fn table(cx: &Context, lines: &[&[u8]]) -> Result {
    let names: Vec<&[u8]> = cx.args.value("N").map(|list| list.split_str(",").collect()).unwrap_or_default();
    let limit = operands::count(cx, "l", "columns limit argument", 1)?.unwrap_or(usize::MAX);
    let mut rows = Vec::new();
    for line in lines {
        sandkeep_runtime::tick().await;
        rows.push(cells(line, cx.args.value("s"), limit));
    }
    let Some(count) = rows.iter().map(|row| row.len().max(names.len())).max() else { return Ok(()) };
    let listed = |flag| -> Result<Vec<usize>> {
        let mut columns = Vec::new();
        for item in cx.args.value(flag).into_iter().flat_map(|list| list.split_str(",")) {
            match (operands::leading_number(item), names.iter().position(|name| *name == item)) {
                _ if item == b"-" => columns.extend(names.len()..count),
                (Some((0, b"")), _) => columns.extend(0..count),
                (Some((number, b"")), _) => columns.extend((number <= count).then_some(number - 1)),
                (_, Some(index)) => columns.push(index),
                _ => bail!("undefined column name '{}'", item.as_bstr()),
            }
        }
        Ok(columns)
    };
    let set = |flag| listed(flag).map(BTreeSet::from_iter);
    let (hidden, right, moved) = (set("H")?, set("R")?, set("O")?);
    let shown = listed("O")?.into_iter().chain((0..count).filter(|column| !moved.contains(column)));
    let shown: Vec<_> = shown.filter(|column| !hidden.contains(column)).collect();
    if cx.args.has("J") {
        return json(cx, &names, &shown, &rows).await;
    }
    if !names.is_empty() && !cx.args.has("d") {
        rows.insert(0, names);
    }
    let mut widths = vec![0; count];
    rows.iter()
        .flat_map(|row| row.iter().enumerate())
        .for_each(|(column, cell)| widths[column] = widths[column].max(width(cell)));
    let separator = cx.args.value("o").map_or(&b"  "[..], |text| text);
    for row in rows {
        for (place, &column) in shown.iter().enumerate() {
            let cell = row.get(column).copied().unwrap_or_default();
            let (padding, is_last) = (b" ".repeat(widths[column] - width(cell)), place + 1 == shown.len());
            cx.out.push(match right.contains(&column) {
                true if !cell.is_empty() => [&padding, cell].concat(),
                _ if is_last => cell.to_vec(),
                _ => [cell, &padding].concat(),
            });
            cx.out.push(if is_last { b"" } else { separator });
        }
        cx.out.write("\n").await?;
    }
    Ok(())
}

async fn json(cx: &Context, names: &[&[u8]], shown: &[usize], rows: &[Vec<&[u8]>]) -> Result {
    if shown.iter().any(|&column| column >= names.len()) {
        bail!("for JSON every column needs a name: use --table-columns");
    }
    let quote = |text: &[u8]| serde_json::Value::from(text.to_str_lossy()).to_string();
    cx.out.push(format!(
        "{{\n   {}: [\n      ",
        quote(&cx.args.value("n").map_or(&b"table"[..], |name| name).to_ascii_lowercase())
    ));
    for (index, row) in rows.iter().enumerate() {
        let member = |&column: &usize| {
            let value = row.get(column).filter(|cell| !cell.is_empty()).map_or("null".into(), |cell| quote(cell));
            format!("         {}: {value}", quote(&names[column].to_ascii_lowercase()))
        };
        let members = shown.iter().map(member).collect::<Vec<_>>().join(",\n");
        cx.out.write(format!("{}{{\n{members}\n      }}", if index > 0 { "," } else { "" })).await?;
    }
    cx.out.write("\n   ]\n}\n").await
}
