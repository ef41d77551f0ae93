//! `du`

use std::collections::BTreeSet;

use sandkeep_command::{Command, Context, Result, bail};
use sandkeep_runtime::Errno;

use crate::node::Node;
use crate::report::{Explain, carry_on, flag_text, last_flag, operands_or};
use crate::size::{self, Scale};
use crate::time::{self, Clock};
use crate::walk::{Follow, Visit, Walk};
use crate::wildcards::Wildcards;

pub const DU: Command =
    Command::new("du", "[OPTION]... [FILE]...", "Sum the space that files take", |cx| Box::pin(run(cx))).flags(&[
        ("-a, --all", "list files too"),
        ("-s, --summarize", "list only the operands"),
        ("-d, --max-depth=N", "list only N levels below the operands"),
        ("-c, --total", "print a grand total"),
        ("-h, --human-readable", "sizes such as 1.5K and 20M"),
        ("--si", "as -h, in powers of 1000"),
        ("-b, --bytes", "as --apparent-size -B1"),
        ("-k", "as -B1K"),
        ("-m", "as -B1M"),
        ("-B, --block-size=SIZE", "count in units of SIZE"),
        ("--apparent-size", "sum lengths, not whole blocks"),
        ("--inodes", "count files"),
        ("-S, --separate-dirs", "leave subdirectories out of each sum"),
        ("-t, --threshold=SIZE", "list only what is at least SIZE, or at most -SIZE"),
        ("--exclude=GLOB", "leave out what matches"),
        ("-l, --count-links", "count a file once for each name"),
        ("-L, --dereference", "follow all symbolic links"),
        ("-H, -D, --dereference-args", "follow the symbolic links among the operands"),
        ("-P, --no-dereference", "follow no symbolic link"),
        ("--time", "show the latest change"),
        ("--time-style=STYLE", "full-iso, long-iso or +FORMAT"),
        ("-0, --null", "end each line with NUL"),
        ("-x, --one-file-system", "no effect"),
    ]);

#[derive(Clone, Copy)]
struct Usage {
    size: u64,
    latest_ms: i64,
}

impl Usage {
    const NONE: Self = Self { size: 0, latest_ms: i64::MIN };

    fn of(cx: &Context, node: &Node) -> Self {
        let size = match last_flag(cx, &["b", "apparent-size"]) {
            _ if cx.args.has("inodes") => 1,
            "" => node.disk_bytes(),
            _ => node.metadata.size,
        };
        Self { size, latest_ms: node.metadata.modified_ms }
    }

    fn add(&mut self, other: Self) {
        *self = Self { size: self.size.saturating_add(other.size), latest_ms: self.latest_ms.max(other.latest_ms) };
    }
}

fn scale(cx: &Context) -> Result<Scale> {
    Ok(match last_flag(cx, &["h", "si", "b", "k", "m", "B"]) {
        "h" => Scale::Human(1024),
        "si" => Scale::Human(1000),
        _ if cx.args.has("inodes") => Scale::blocks(1),
        "b" => Scale::blocks(1),
        "m" => Scale::blocks(1 << 20),
        "B" => Scale::parse(&flag_text(cx, "B").unwrap_or_default())?,
        _ => Scale::blocks(1024),
    })
}

async fn run(cx: &Context) -> Result {
    let max_depth = match (cx.args.number("d", "maximum depth")?, cx.args.has("s")) {
        (_, true) if cx.args.has("a") => bail!("cannot both summarize and show all entries"),
        (Some(depth @ 1..), true) => bail!("warning: summarizing conflicts with --max-depth={depth}"),
        (_, true) => 0,
        (depth, false) => depth.unwrap_or(usize::MAX),
    };
    let threshold = flag_text(cx, "t").unwrap_or("0".into());
    let bound =
        size::parse(threshold.trim_start_matches('-')).ok_or_else(|| format!("invalid -t argument '{threshold}'"))?;
    let listed = if threshold.starts_with('-') { 0..=bound } else { bound..=u64::MAX };
    let (scale, clock, style) = (scale(cx)?, Clock::new(cx)?, flag_text(cx, "time-style").unwrap_or("long-iso".into()));
    let pattern = time::style(&style)?[0].trim_end();
    let print = |usage: Usage, name: &str| {
        let time = if cx.args.has("time") { clock.format(pattern, usage.latest_ms) + "\t" } else { String::new() };
        cx.out.write(format!(
            "{}\t{time}{name}{}",
            scale.format(usage.size),
            if cx.args.has("0") { '\0' } else { '\n' }
        ))
    };
    let excluded = Wildcards::new(cx.args.values("exclude"), false);
    let (mut seen, mut total) = (BTreeSet::new(), Usage::NONE);
    for operand in operands_or(cx, ".") {
        let mut walk = Walk::new(cx, &operand, Follow::from_flags(cx, Follow::Never));
        let mut open: Vec<Usage> = Vec::new();
        while let Some(visit) = walk.next().await {
            let (node, usage) = match visit {
                Visit::Failed(_, Errno::Loop) => continue,
                Visit::Failed(shown, errno) => {
                    carry_on(cx, Err(errno).explain("cannot access", &shown)).await?;
                    continue;
                }
                Visit::Enter(node)
                    if excluded.match_tail(&node.shown) || !(cx.args.has("l") || seen.insert(node.metadata.inode)) =>
                {
                    walk.skip();
                    continue;
                }
                Visit::Enter(node) => {
                    let usage = Usage::of(cx, &node);
                    total.add(usage);
                    if node.is_directory() {
                        open.push(usage);
                        continue;
                    }
                    (node, usage)
                }
                Visit::Leave(node) => (node, open.pop().unwrap_or(Usage::NONE)),
            };
            if let Some(parent) = open.last_mut().filter(|_| !(node.is_directory() && cx.args.has("S"))) {
                parent.add(usage);
            }
            let wanted = node.is_directory() || node.depth == 0 || cx.args.has("a");
            if wanted && node.depth <= max_depth && listed.contains(&usage.size) {
                print(usage, &node.shown).await?;
            }
        }
    }
    if cx.args.has("c") { print(total, "total").await } else { Ok(()) }
}
