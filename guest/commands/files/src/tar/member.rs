//! A member of an archive, and how it is listed.

use sandkeep_command::{Context, Result};
use tar::EntryType;

use crate::time::Clock;

/// Headers and content take whole blocks.
pub const BLOCK_BYTES: usize = 512;

pub struct Member {
    pub name: String,
    pub kind: EntryType,
    /// What a link of either kind names.
    pub link: String,
    pub size: u64,
    pub mode: u32,
    pub modified_seconds: i64,
    /// As in `user/user`.
    pub owners: String,
}

pub struct Lister<'a> {
    cx: &'a Context,
    /// 1 for names, and more for details.
    verbosity: usize,
    to_stderr: bool,
    clock: Clock,
    /// The widest that owners and size have been together.
    width: usize,
}

impl<'a> Lister<'a> {
    pub fn new(cx: &'a Context, verbosity: usize, to_stderr: bool) -> Result<Self> {
        Ok(Self { cx, verbosity, to_stderr, clock: Clock::new(cx)?, width: 19 })
    }

    pub async fn print(&mut self, member: &Member) -> Result {
        let Member { name, link, owners, size, .. } = member;
        let line = match self.verbosity {
            0 => return Ok(()),
            1 => format!("{name}\n"),
            _ => {
                let (letter, tail) = match member.kind {
                    EntryType::Directory => ('d', String::new()),
                    EntryType::Symlink => ('l', format!(" -> {link}")),
                    EntryType::Link => ('h', format!(" link to {link}")),
                    _ => ('-', String::new()),
                };
                self.width = self.width.max(owners.len() + 1 + size.to_string().len());
                let (mode, width) = (crate::mode::text(member.mode), self.width - owners.len());
                let time = self.clock.format("%F %R", member.modified_seconds.saturating_mul(1000));
                format!("{letter}{mode} {owners}{size:width$} {time} {name}{tail}\n")
            }
        };
        if self.to_stderr {
            self.cx.write_error(line).await;
            return Ok(());
        }
        self.cx.out.write(line).await
    }
}
