//! `truncate`

use sandkeep_command::{Command, Context, Result, bail};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::OpenOptions;

use crate::node::{BLOCK_BYTES, Node};
use crate::report::{Explain, carry_on, flag_text, some_operands};

pub const TRUNCATE: Command =
    Command::new("truncate", "OPTION... FILE...", "Shrink or extend files", |cx| Box::pin(run(cx))).flags(&[
        ("-s, --size=SIZE", "the size; + - < > / % before it add, subtract, cap, raise, round down and round up"),
        ("-r, --reference=FILE", "start from this file's size"),
        ("-c, --no-create", "create nothing"),
        ("-o, --io-blocks", "count in blocks of 4096 bytes"),
    ]);

async fn run(cx: &Context) -> Result {
    let reference =
        flag_text(cx, "r").map(|name| Node::new(cx, &name, true).explain("cannot stat", &name)).transpose()?;
    let text = match flag_text(cx, "s") {
        Some(text) => text,
        None if reference.is_some() => "+0".into(),
        None => bail!("you must specify either '--size' or '--reference'"),
    };
    let (operator, number) = text.trim().split_at(usize::from(text.trim().starts_with(['+', '-', '<', '>', '/', '%'])));
    let amount = crate::size::parse(number).ok_or_else(|| format!("Invalid number: '{text}'"))?;
    let amount = amount.saturating_mul(if cx.args.has("o") { BLOCK_BYTES } else { 1 });
    if amount == 0 && matches!(operator, "/" | "%") {
        bail!("division by zero");
    } else if operator.is_empty() && reference.is_some() {
        bail!("you must specify a relative '--size' with '--reference'");
    }
    let resize = |name: &str| {
        let file = match cx
            .process
            .open_file(&cx.path(name), OpenOptions { create: !cx.args.has("c"), ..OpenOptions::UPDATE })
        {
            Err(Errno::NotFound) if cx.args.has("c") => return Ok(()),
            file => file.explain("cannot open", name)?,
        };
        let old = reference.as_ref().map_or(file.stat()?.size, |node| node.metadata.size);
        let new = match operator {
            "+" => old.saturating_add(amount),
            "-" => old.saturating_sub(amount),
            "<" => old.min(amount),
            ">" => old.max(amount),
            "/" => old - old % amount,
            "%" => old.div_ceil(amount).saturating_mul(amount),
            _ => amount,
        };
        file.truncate(new).explain("failed to truncate", name)
    };
    for name in some_operands(cx)? {
        carry_on(cx, resize(&name)).await?;
    }
    Ok(())
}
