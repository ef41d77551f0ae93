//! `install`

use sandkeep_command::{CHUNK_BYTES, Command, Context, Result, Stream, bail};
use sandkeep_runtime::fs::{self, File, OpenOptions};

use crate::cp::copy_content;
use crate::destination::{self, announce, back_up, check_kinds, pairs};
use crate::identity::check_owner;
use crate::mkdir::make_dirs;
use crate::mode;
use crate::node::Node;
use crate::path::directory_name;
use crate::report::{Explain, carry_on, flag_text, some_operands};

pub const INSTALL: Command =
    Command::new("install", "[OPTION]... SOURCE... DEST", "Copy files and set their modes", |cx| Box::pin(run(cx)))
        .flags(destination::flags![
            ("-d, --directory", "create the operands as directories"),
            ("-D", "create the destination's directories"),
            ("-m, --mode=MODE", "the mode, in place of 755"),
            ("-o, --owner=USER", "the owner, who can only be user"),
            ("-g, --group=GROUP", "the group, which can only be user"),
            ("-p, --preserve-timestamps", "keep times"),
            ("-C, --compare", "leave a destination alone that has the same content and mode"),
            ("-c", "no effect"),
        ]);

async fn run(cx: &Context) -> Result {
    let mode = flag_text(cx, "m").map_or(Ok(0o755), |change| mode::apply(&change, 0, cx.args.has("d"), 0))?;
    flag_text(cx, "o").map_or(Ok(()), |name| check_owner("user", &name))?;
    flag_text(cx, "g").map_or(Ok(()), |name| check_owner("group", &name))?;
    let operands = some_operands(cx)?;
    let verb = cx.args.has("v").then_some("creating");
    if cx.args.has("d") {
        for name in &operands {
            let made = make_dirs(cx, name, verb).await;
            let set = |_| fs::set_mode(&cx.path(name), mode).explain("cannot change permissions of", name);
            carry_on(cx, made.and_then(set)).await?;
        }
        return Ok(());
    }
    match (flag_text(cx, "t"), &operands[..]) {
        _ if !cx.args.has("D") => {}
        (Some(directory), _) => _ = make_dirs(cx, &directory, verb).await?,
        (None, [_, target]) => _ = make_dirs(cx, directory_name(target), verb).await?,
        (None, _) => {}
    }
    for (source, target) in pairs(cx, true)? {
        carry_on(cx, install(cx, &source, &target, mode).await).await?;
    }
    Ok(())
}

async fn is_same_content(left: &Node, right: &Node) -> Result<bool> {
    if left.metadata.size != right.metadata.size || left.is_device() {
        return Ok(false);
    }
    let [left, right] = [left, right].map(|node| File::open(&node.path, OpenOptions::READ).map(Stream::file));
    let (left, right) = (left?, right?);
    loop {
        let chunk = left.read_until(None, CHUNK_BYTES).await?;
        let same = chunk == right.read_until(None, CHUNK_BYTES).await?;
        if !same || chunk.is_empty() {
            return Ok(same);
        }
    }
}

async fn install(cx: &Context, source: &str, target: &str, mode: u32) -> Result {
    let (node, path) = (Node::new(cx, source, true).explain("cannot stat", source)?, cx.path(target));
    if node.is_directory() {
        bail!("omitting directory '{source}'");
    }
    let mut backup = None;
    if let Ok(old) = Node::new(cx, target, false) {
        if old.is_same_file(&node) {
            bail!("'{source}' and '{target}' are the same file");
        }
        check_kinds(&node, &old)?;
        if cx.args.has("C") && old.permissions() == mode && is_same_content(&node, &old).await? {
            return Ok(());
        }
        backup = back_up(cx, source, &old).await?;
        if backup.is_none() {
            fs::remove_file(&path).explain("cannot remove", target)?;
        }
    }
    copy_content(cx, source, target).await?;
    fs::set_mode(&path, mode)?;
    if cx.args.has("p") {
        fs::set_modified(&path, node.metadata.modified_ms)?;
    }
    announce(cx, "", source, target, backup).await
}
