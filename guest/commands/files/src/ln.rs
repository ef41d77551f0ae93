//! `ln` and `link`

use sandkeep_command::{Command, Context, Result, bail};
use sandkeep_runtime::fs;

use crate::destination::{self, back_up, is_same_entry, pairs};
use crate::node::Node;
use crate::path::{MustExist, canonical, directory_name, relative};
use crate::report::{Explain, carry_on, confirm, counted_operands, last_flag};

pub const LN: Command = Command::new("ln", "[OPTION]... TARGET... [NAME]", "Make links", |cx| Box::pin(run(cx))).flags(
    destination::flags![
        ("-s, --symbolic", "make symbolic links"),
        ("-f, --force", "replace what exists"),
        ("-n, --no-dereference", "take a link to a directory as a file"),
        ("-r, --relative", "make each symbolic link relative to where it is"),
        ("-L, --logical", "link to what a symbolic link leads to"),
        ("-P, --physical", "link to a symbolic link itself"),
        destination::ASK,
    ],
);

pub const LINK: Command = Command::new("link", "FILE NAME", "Make a hard link", |cx| {
    Box::pin(async {
        let names = counted_operands(cx, 2, 2)?;
        fs::link(&cx.path(&names[0]), &cx.path(&names[1])).explain("cannot create link", &names[1])
    })
});

async fn run(cx: &Context) -> Result {
    if cx.args.has("r") && !cx.args.has("s") {
        bail!("cannot do --relative without --symbolic");
    }
    for (source, name) in pairs(cx, !cx.args.has("n"))? {
        carry_on(cx, link(cx, source, &name).await).await?;
    }
    Ok(())
}

async fn link(cx: &Context, mut source: String, name: &str) -> Result {
    let (symbolic, logical, path) = (cx.args.has("s"), last_flag(cx, &["L", "P"]) == "L", cx.path(name));
    if !symbolic && Node::new(cx, &source, logical).explain("failed to access", &source)?.is_directory() {
        bail!("{source}: hard link not allowed for directory");
    }
    let mut backup = None;
    if let Ok(old) = Node::new(cx, name, false)
        && !last_flag(cx, &["f", "i", "b", "backup", "S"]).is_empty()
    {
        if old.is_directory() {
            bail!("{name}: cannot overwrite directory");
        } else if is_same_entry(&cx.path(&source), &path) {
            bail!("'{source}' and '{name}' are the same file");
        } else if last_flag(cx, &["f", "i"]) == "i" && !confirm(cx, &format!("replace '{name}'")).await? {
            return Ok(());
        }
        backup = back_up(cx, &source, &old).await?;
        if backup.is_none() && !last_flag(cx, &["f", "i"]).is_empty() {
            fs::remove_file(&path).explain("cannot remove", name)?;
        }
    }
    if cx.args.has("r") {
        let from = canonical(directory_name(&path), MustExist::None, true).await.about(name)?;
        source = relative(&from, &canonical(&cx.path(&source), MustExist::None, true).await.about(&source)?);
    }
    if symbolic {
        fs::symlink(&source, &path).explain("failed to create symbolic link", name)?;
    } else {
        let existing = if logical { fs::real_path(&cx.path(&source))? } else { cx.path(&source) };
        fs::link(&existing, &path).explain("failed to create hard link", name)?;
    }
    if cx.args.has("v") {
        let backup = backup.map(|backup| format!("'{backup}' ~ ")).unwrap_or_default();
        cx.out.write(format!("{backup}'{name}' {}> '{source}'\n", if symbolic { '-' } else { '=' })).await?;
    }
    Ok(())
}
