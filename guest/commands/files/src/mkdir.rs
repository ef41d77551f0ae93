//! `mkdir`

use sandkeep_command::{Command, Context, Process, Result};
use sandkeep_runtime::{Errno, fs, tick};

use crate::mode;
use crate::node::Node;
use crate::path::prefixes;
use crate::report::{Explain, carry_on, flag_text, some_operands};

pub const MKDIR: Command =
    Command::new("mkdir", "[OPTION]... DIRECTORY...", "Create directories", |cx| Box::pin(run(cx))).flags(&[
        ("-p, --parents", "create missing parents, and accept what exists"),
        ("-m, --mode=MODE", "the new directories' mode"),
        ("-v, --verbose", "say what is created"),
    ]);

async fn run(cx: &Context) -> Result {
    let mode = flag_text(cx, "m").map(|change| mode::apply(&change, 0o777, true, cx.process.umask)).transpose()?;
    let verb = cx.args.has("v").then_some("created");
    for name in some_operands(cx)? {
        let created = match cx.args.has("p") {
            true => make_dirs(cx, &name, verb).await,
            false => make_dir(cx, &name, verb).await.map(|()| true),
        };
        if let (Ok(true), Some(mode)) = (&created, mode) {
            fs::set_mode(&cx.path(&name), mode)?;
        }
        carry_on(cx, created.map(drop)).await?;
    }
    Ok(())
}

async fn make_dir(cx: &Context, name: &str, verb: Option<&str>) -> Result {
    fs::make_dir(&cx.path(name)).explain("cannot create directory", name)?;
    if cx.process.umask != Process::DEFAULT_UMASK {
        fs::set_mode(&cx.path(name), 0o777 & !cx.process.umask)?;
    }
    cx.out.write(verb.map(|verb| format!("{}: {verb} directory '{name}'\n", cx.name)).unwrap_or_default()).await
}

/// Creates a directory and its parents, announcing each with `verb`, and says whether the last was missing.
pub async fn make_dirs(cx: &Context, name: &str, verb: Option<&str>) -> Result<bool> {
    let mut created = false;
    for prefix in prefixes(name) {
        tick().await;
        created = match Node::new(cx, prefix, true) {
            Ok(node) if node.is_directory() => false,
            Ok(_) if prefix != name => return Err(Errno::NotDirectory).explain("cannot create directory", prefix),
            _ => make_dir(cx, prefix, verb).await.map(|()| true)?,
        };
    }
    Ok(created)
}
