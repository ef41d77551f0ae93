//! How `ls` sets out a list.

use sandkeep_command::{Context, Result};
use sandkeep_runtime::{spend, tick};

use super::Item;
use super::settings::{Format, Settings};
use crate::node::{USER, USER_ID};
use crate::time;

/// The space between columns.
const GAP: usize = 2;

/// The fields before the name, which line up at the right.
fn fields(cx: &Context, settings: &Settings, Item { node, .. }: &Item) -> Vec<String> {
    let mut fields = Vec::new();
    fields.extend(cx.args.has("i").then(|| node.metadata.inode.to_string()));
    fields.extend(cx.args.has("s").then(|| settings.block_scale.format(node.disk_bytes())));
    if settings.format == Format::Long {
        let owner = if cx.args.has("n") { USER_ID.to_string() } else { USER.into() };
        fields.extend([node.mode_text(), node.metadata.links.to_string()]);
        fields.extend((!cx.args.has("g")).then(|| owner.clone()));
        fields.extend((!cx.args.has("o") && !cx.args.has("G")).then_some(owner));
        fields.push(settings.size_scale.format(node.metadata.size));
    }
    fields
}

fn name(settings: &Settings, Item { name, node }: &Item) -> Result<String> {
    let name = settings.quote(name);
    if settings.format != Format::Long {
        return Ok(name + settings.indicator(node));
    }
    let time = settings.clock.format_by_age(time::style(&settings.time_style)?, node.metadata.modified_ms);
    let Some(target) = node.target() else { return Ok(format!("{time} {name}{}", settings.indicator(node))) };
    let mark = node
        .followed()
        .ok()
        .filter(|_| settings.indicators != "slash")
        .map_or("", |behind| settings.indicator(&behind));
    Ok(format!("{time} {name} -> {}{mark}", settings.quote(&target)))
}

/// Prints `items`, with fields wide enough for `others` too.
pub async fn print(cx: &Context, settings: &Settings, items: &[Item], others: &[Item]) -> Result {
    let mut widths = [0; 8];
    for item in items.iter().chain(others).filter(|_| settings.format != Format::Commas) {
        tick().await;
        widths.iter_mut().zip(fields(cx, settings, item)).for_each(|(width, field)| *width = field.len().max(*width));
    }
    let mut cells = Vec::new();
    for item in items {
        tick().await;
        let fields =
            fields(cx, settings, item).into_iter().zip(widths).map(|(field, width)| format!("{field:>width$} "));
        let cell = fields.collect::<String>() + &name(settings, item)?;
        match settings.format {
            Format::Lines | Format::Long => cx.out.write(format!("{cell}{}", settings.line_end)).await?,
            _ => cells.push((cell.chars().count(), cell)),
        }
    }
    match settings.format {
        _ if cells.is_empty() => Ok(()),
        Format::Commas => commas(cx, settings, &cells).await,
        _ => columns(cx, settings, &cells).await,
    }
}

async fn commas(cx: &Context, settings: &Settings, cells: &[(usize, String)]) -> Result {
    let mut position = 0;
    for (index, (width, cell)) in cells.iter().enumerate() {
        if index > 0 {
            let fits = position + width + GAP < settings.width;
            cx.out.push(if fits { ", " } else { ",\n" });
            position = if fits { position + GAP } else { 0 };
        }
        cx.out.write(cell).await?;
        position += width;
    }
    cx.out.write("\n").await
}

async fn columns(cx: &Context, settings: &Settings, cells: &[(usize, String)]) -> Result {
    let across = settings.format == Format::Across;
    let mut widths = vec![0];
    for count in (2..=cells.len().min(settings.width.div_ceil(GAP + 1))).rev() {
        spend(cells.len()).await;
        let (rows, mut tried) = (cells.len().div_ceil(count), vec![GAP + 1; count]);
        for (index, (width, _)) in cells.iter().enumerate() {
            let column = if across { index % count } else { index / rows };
            tried[column] = tried[column].max(width + if column + 1 == count { 0 } else { GAP });
        }
        if tried.iter().sum::<usize>() < settings.width {
            widths = tried;
            break;
        }
    }
    let rows = cells.len().div_ceil(widths.len());
    for row in 0..rows {
        let (mut position, mut start) = (0, 0);
        for (column, column_width) in widths.iter().enumerate() {
            let Some((width, cell)) = cells.get(if across { row * widths.len() + column } else { column * rows + row })
            else {
                break;
            };
            while position < start {
                let tab = settings.tab_size;
                let jumps = tab > 0 && start / tab > (position + 1) / tab;
                cx.out.push(if jumps { "\t" } else { " " });
                position += if jumps { tab - position % tab } else { 1 };
            }
            cx.out.push(cell);
            (position, start) = (position + width, start + column_width);
        }
        cx.out.write("\n").await?;
    }
    Ok(())
}
