//! `rm` and `unlink`

use sandkeep_command::{Command, Context, Result, bail, choose};
use sandkeep_runtime::{Errno, fs};

use crate::node::Node;
use crate::path::base_name;
use crate::report::{Explain, carry_on, confirm, counted_operands, flag_text, last_flag};
use crate::walk::{Follow, Visit, Walk};

pub const RM: Command =
    Command::new("rm", "[OPTION]... FILE...", "Remove files and directories", |cx| Box::pin(run(cx))).flags(&[
        ("-r, -R, --recursive", "remove directories with all that they hold"),
        ("-f, --force", "pass over what is missing, and never ask"),
        ("-d, --dir", "remove empty directories"),
        ("-i", "ask before each removal"),
        ("-I", "ask once, for more than three operands or with -r"),
        ("--interactive[=WHEN]", "ask never, once or always"),
        ("-v, --verbose", "say what is removed"),
        ("--preserve-root", "refuse to remove /, which is the default"),
        ("--no-preserve-root", "do not treat / specially"),
        ("--one-file-system", "no effect"),
    ]);

pub const UNLINK: Command = Command::new("unlink", "FILE", "Remove one file", |cx| {
    Box::pin(async {
        let name = &counted_operands(cx, 1, 1)?[0];
        fs::remove_file(&cx.path(name)).explain("cannot unlink", name)
    })
});

async fn run(cx: &Context) -> Result {
    let asks = match last_flag(cx, &["f", "i", "I", "interactive"]) {
        "i" => "always",
        "I" => "once",
        "interactive" => {
            let when = flag_text(cx, "interactive").unwrap_or("always".into());
            choose("--interactive", &when, &["never", "no", "none", "once", "always", "yes"])?
        }
        _ => "never",
    };
    let names = counted_operands(cx, usize::from(!cx.args.has("f")), usize::MAX)?;
    let many = names.len() > 3 || cx.args.has("r");
    if asks == "once" && many && !confirm(cx, &format!("remove {} arguments", names.len())).await? {
        return Ok(());
    }
    for name in names {
        carry_on(cx, remove_tree(cx, &name, asks == "always" || asks == "yes").await).await?;
    }
    Ok(())
}

async fn remove_tree(cx: &Context, name: &str, asks: bool) -> Result {
    let recursive = cx.args.has("r");
    if recursive && matches!(base_name(name), "." | "..") {
        bail!("refusing to remove '.' or '..' directory: skipping '{name}'");
    }
    let is_root = || {
        Node::new(cx, name, false)
            .is_ok_and(|node| node.is_directory() && fs::real_path(&node.path).as_deref() == Ok("/"))
    };
    if recursive && !cx.args.has("no-preserve-root") && is_root() {
        bail!("it is dangerous to operate recursively on '/'");
    }
    let mut walk = Walk::new(cx, name, Follow::Never);
    // The open directories above this depth hold something that stays, so they stay without a message of their own.
    let mut kept_depth = 0;
    while let Some(visit) = walk.next().await {
        let node = match visit {
            Visit::Failed(_, Errno::NotFound | Errno::NotDirectory) if cx.args.has("f") => continue,
            Visit::Failed(shown, errno) => {
                carry_on(cx, Err(errno).explain("cannot remove", &shown)).await?;
                continue;
            }
            Visit::Enter(node) if node.is_directory() && recursive => {
                let asks = asks && !crate::node::is_empty_directory(&node.path);
                if asks && !confirm(cx, &format!("descend into directory '{}'", node.shown)).await? {
                    walk.skip();
                    kept_depth = node.depth;
                }
                continue;
            }
            Visit::Leave(node) if node.depth < kept_depth => {
                kept_depth = node.depth;
                continue;
            }
            Visit::Enter(node) | Visit::Leave(node) => node,
        };
        walk.skip();
        let result = remove(cx, &node, asks).await;
        if result != Ok(true) {
            kept_depth = node.depth;
        }
        carry_on(cx, result.map(drop)).await?;
    }
    Ok(())
}

/// Says whether the file is gone.
async fn remove(cx: &Context, node: &Node, asks: bool) -> Result<bool> {
    let directory = node.is_directory() && (cx.args.has("r") || cx.args.has("d"));
    let what = if directory { "directory " } else { "" };
    if asks && !confirm(cx, &format!("remove {what}'{}'", node.shown)).await? {
        return Ok(false);
    }
    if directory { fs::remove_dir(&node.path) } else { fs::remove_file(&node.path) }
        .explain("cannot remove", &node.shown)?;
    if cx.args.has("v") {
        cx.out.write(format!("removed {what}'{}'\n", node.shown)).await?;
    }
    Ok(true)
}
