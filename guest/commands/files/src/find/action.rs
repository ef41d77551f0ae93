//! The actions of `find`.

use std::cell::RefCell;

use bstr::BString;
use sandkeep_command::{Context, Result, Writer};
use sandkeep_runtime::fs;

use crate::node::{Node, USER};
use crate::path::directory_name;
use crate::quote::quote;
use crate::report::confirm;
use crate::time::{Clock, LISTING};

/// The most that one command of `-exec … +` is given in names.
const BATCH_BYTES: usize = 128 << 10;

pub enum Action {
    /// With this byte after the path.
    Print(Writer, u8),
    Format(Writer, String),
    List(Writer),
    Delete,
    Exec(Exec),
}

pub struct Exec {
    pub words: Vec<String>,
    pub in_directory: bool,
    pub asks: bool,
    pub batch: Option<RefCell<Batch>>,
}

/// The names that wait for a command.
#[derive(Default)]
pub struct Batch {
    directory: String,
    names: Vec<String>,
    bytes: usize,
}

impl Action {
    /// Acts on a file that was found under `start`, and gives the action's truth value.
    pub async fn run(&self, cx: &Context, node: &Node, start: &str, clock: &Clock) -> Result<bool> {
        match self {
            Self::Print(out, end) => {
                out.push(&node.shown);
                out.write([*end]).await?;
            }
            Self::Format(out, format) => {
                super::printf::format(format, node, start, clock, &mut out.buffer());
                out.drain().await?;
            }
            Self::List(out) => out.write(list(node, clock)).await?,
            Self::Delete if node.shown == "." => {}
            Self::Delete => {
                if let Err(errno) =
                    if node.is_directory() { fs::remove_dir(&node.path) } else { fs::remove_file(&node.path) }
                {
                    cx.fail(format!("cannot delete '{}': {errno}", node.shown)).await;
                    return Ok(false);
                }
            }
            Self::Exec(exec) => return exec.run(cx, node).await,
        }
        Ok(true)
    }

    /// Does what is still waiting at the end of the search.
    pub async fn finish(&self, cx: &Context) -> Result {
        match self {
            Self::Print(out, _) | Self::Format(out, _) | Self::List(out) => out.flush().await,
            Self::Exec(exec) => exec.run_batch(cx).await,
            Self::Delete => Ok(()),
        }
    }
}

fn list(node: &Node, clock: &Clock) -> String {
    let fs::Metadata { inode, links, size, modified_ms, .. } = node.metadata;
    let (blocks, mode, time) = (node.disk_bytes() / 1024, node.mode_text(), clock.format_by_age(LISTING, modified_ms));
    let names: Vec<_> =
        [Some(node.shown.clone()), node.target()].iter().flatten().map(|name| quote(name, "escape")).collect();
    format!("{inode:9} {blocks:6} {mode} {links:3} {USER:8} {USER:8} {size:8} {time} {}\n", names.join(" -> "))
}

/// Says whether the command succeeded.
async fn launch(cx: &Context, directory: &str, words: impl Iterator<Item = String>) -> Result<bool> {
    cx.out.flush().await?;
    let mut process = cx.process.clone();
    process.cwd = directory.into();
    Ok(process.launch(words.map(BString::from).collect()).await == 0)
}

impl Exec {
    async fn run(&self, cx: &Context, node: &Node) -> Result<bool> {
        let (directory, name) = match self.in_directory {
            true if node.shown == "." => (cx.process.cwd.to_string(), "./.".into()),
            true => (fs::real_path(directory_name(&node.path))?, format!("./{}", node.name())),
            false => (cx.process.cwd.to_string(), node.shown.clone()),
        };
        let Some(batch) = &self.batch else {
            if self.asks && !confirm(cx, &format!("< {} ... {} >", self.words[0], node.shown)).await? {
                return Ok(false);
            }
            return launch(cx, &directory, self.words.iter().map(|word| word.replace("{}", &name))).await;
        };
        if batch.borrow().directory != directory || batch.borrow().bytes > BATCH_BYTES {
            self.run_batch(cx).await?;
        }
        let mut batch = batch.borrow_mut();
        (batch.directory, batch.bytes) = (directory, batch.bytes + name.len() + 1);
        batch.names.push(name);
        Ok(true)
    }

    async fn run_batch(&self, cx: &Context) -> Result {
        let Batch { directory, names, .. } = self.batch.as_ref().map(RefCell::take).unwrap_or_default();
        if !names.is_empty() && !launch(cx, &directory, self.words.iter().cloned().chain(names)).await? {
            cx.set_status(1);
        }
        Ok(())
    }
}
