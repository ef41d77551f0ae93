//! `mv`

use sandkeep_command::{Command, Context, Result, bail};
use sandkeep_runtime::{Errno, fs};

use crate::destination::{self, announce, back_up, check_kinds, may_replace, pairs};
use crate::node::Node;
use crate::path::trim_slashes;
use crate::report::{Explain, carry_on};

pub const MV: Command =
    Command::new("mv", "[OPTION]... SOURCE... DEST", "Move or rename files", |cx| Box::pin(run(cx))).flags(
        destination::flags![
            ("-f, --force", "replace without asking"),
            ("--strip-trailing-slashes", "take the slashes off the end of each source"),
            destination::ASK,
            destination::NO_CLOBBER,
            destination::UPDATE,
        ],
    );

async fn run(cx: &Context) -> Result {
    let mut moved = std::collections::BTreeSet::new();
    for (source, target) in pairs(cx, true)? {
        let source = if cx.args.has("strip-trailing-slashes") { trim_slashes(&source) } else { &source };
        let result = move_file(cx, source, &target, moved.contains(&target)).await;
        if result.is_ok() {
            moved.insert(target);
        }
        carry_on(cx, result).await?;
    }
    Ok(())
}

async fn move_file(cx: &Context, source: &str, target: &str, just_created: bool) -> Result {
    let node = Node::new(cx, source, false).explain("cannot stat", source)?;
    let mut backup = None;
    if let Ok(old) = Node::new(cx, target, false) {
        if old.is_same_file(&node) || node.followed().is_ok_and(|behind| old.is_same_file(&behind)) {
            bail!("'{source}' and '{target}' are the same file");
        }
        if !may_replace(cx, &node, &old).await? {
            return Ok(());
        }
        if old.is_device() {
            bail!("cannot move '{source}' to '{target}': {}", Errno::AccessDenied);
        }
        backup = back_up(cx, source, &old).await?;
        if backup.is_none() {
            check_kinds(&node, &old)?;
            if just_created {
                bail!("will not overwrite just-created '{target}' with '{source}'");
            }
        }
    }
    match fs::rename(&node.path, &cx.path(target)) {
        Ok(()) => announce(cx, "renamed ", source, target, backup).await,
        Err(Errno::Invalid) => bail!("cannot move '{source}' to a subdirectory of itself, '{target}'"),
        Err(errno) => bail!("cannot move '{source}' to '{target}': {errno}"),
    }
}
