//! `ls`

mod layout;
pub mod order;
mod settings;

use sandkeep_command::{Command, Context, Result};
use sandkeep_runtime::{Errno, fs, tick};

use self::settings::{Format, Settings};
use crate::node::Node;
use crate::report::{last_flag, operands_or};

pub const LS: Command =
    Command::new("ls", "[OPTION]... [FILE]...", "List files and directories", |cx| Box::pin(run(cx)))
        .flags(settings::FLAGS)
        .failure_status(2);

/// A file with the name under which it is listed.
struct Item {
    name: String,
    node: Node,
}

async fn run(cx: &Context) -> Result {
    let (settings, operands) = (Settings::new(cx)?, operands_or(cx, "."));
    let follows = cx.args.has("L") || cx.args.has("H");
    let enters_links = !cx.args.has("d") && settings.format != Format::Long && settings.indicators != "classify";
    let mut items = Vec::new();
    for name in &operands {
        tick().await;
        match Node::new(cx, name, follows) {
            Ok(node) => {
                let behind = node.followed().ok().filter(|behind| enters_links && behind.is_directory());
                items.push(Item { name: name.clone(), node: behind.unwrap_or(node) });
            }
            Err(errno) => cx.fail(format!("cannot access '{name}': {errno}")).await,
        }
    }
    settings.sort(&mut items);
    let (directories, files): (Vec<_>, Vec<_>) =
        items.into_iter().partition(|item| item.node.is_directory() && !cx.args.has("d"));
    layout::print(cx, &settings, &files, &directories).await?;
    let mut printed = !files.is_empty();
    let mut pending: Vec<_> = directories.into_iter().rev().map(|item| item.node).collect();
    let mut ancestors = Vec::new();
    while let Some(directory) = pending.pop() {
        ancestors.truncate(directory.depth);
        if ancestors.contains(&directory.metadata.inode) {
            cx.fail(format!("{}: not listing already-listed directory", directory.shown)).await;
            continue;
        }
        ancestors.push(directory.metadata.inode);
        let items = match read(cx, &settings, &directory).await {
            Ok(items) => items,
            Err(errno) => {
                cx.fail(format!("cannot open directory '{}': {errno}", directory.shown)).await;
                continue;
            }
        };
        if operands.len() > 1 || cx.args.has("R") {
            cx.out.push(format!("{}{}:\n", if printed { "\n" } else { "" }, settings.quote(&directory.shown)));
            printed = true;
        }
        if settings.format == Format::Long || cx.args.has("s") {
            let bytes = items.iter().map(|item| item.node.disk_bytes()).sum();
            cx.out.push(format!("total {}{}", settings.block_scale.format(bytes), settings.line_end));
        }
        layout::print(cx, &settings, &items, &[]).await?;
        if cx.args.has("R") {
            let below = items
                .into_iter()
                .rev()
                .filter(|item| item.node.is_directory() && item.name != "." && item.name != "..");
            pending.extend(below.map(|item| item.node));
        }
    }
    Ok(())
}

async fn read(cx: &Context, settings: &Settings, directory: &Node) -> std::result::Result<Vec<Item>, Errno> {
    let all = last_flag(cx, &["a", "A", "f"]);
    let dots = [".", ".."].into_iter().filter(|_| all == "a" || all == "f").map(String::from);
    let mut items = Vec::new();
    tick().await;
    for name in dots.chain(fs::read_dir(&directory.path)?.into_iter().map(|entry| entry.name)) {
        tick().await;
        let hidden = all.is_empty() && (name.starts_with('.') || settings.hidden.match_name(&name));
        if hidden || settings.ignored.match_name(&name) || (cx.args.has("B") && name.ends_with('~')) {
            continue;
        }
        match directory.child(&name) {
            Ok(node) if cx.args.has("L") => items.push(Item { name, node: node.followed().unwrap_or(node) }),
            Ok(node) => items.push(Item { name, node }),
            Err(errno) => cx.fail(format!("cannot access '{}/{name}': {errno}", directory.shown)).await,
        }
    }
    settings.sort(&mut items);
    Ok(items)
}
