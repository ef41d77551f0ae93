//! `touch`

use sandkeep_command::time::Moment;
use sandkeep_command::{Command, Context, Result, bail, choose};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, OpenOptions};

use crate::node::Node;
use crate::report::{Explain, carry_on, flag_text, some_operands};
use crate::time::{self, Clock};

pub const TOUCH: Command =
    Command::new("touch", "[OPTION]... FILE...", "Create files, or set their times", |cx| Box::pin(run(cx))).flags(&[
        ("-c, --no-create", "create nothing"),
        ("-d, --date=DATE", "use this time, as date -d reads it"),
        ("-t STAMP", "use the time [[CC]YY]MMDDhhmm[.ss]"),
        ("-r, --reference=FILE", "use this file's time"),
        ("-m", "set the time of the last change"),
        ("-a", "set only the time of the last access, which is not kept"),
        ("--time=WORD", "as -a for atime, as -m for mtime"),
        ("-h, --no-dereference", "create nothing, and leave a symbolic link's target alone"),
        ("-f", "no effect"),
    ]);

/// Reads `[[CC]YY]MMDDhhmm[.ss]`.
fn parse_stamp(stamp: &str, now: &Moment) -> Option<Moment> {
    let (digits, seconds) = stamp.split_once('.').unwrap_or((stamp, "00"));
    if !digits.bytes().chain(seconds.bytes()).all(|byte| byte.is_ascii_digit()) || seconds.len() != 2 {
        return None;
    }
    let (year, rest) = digits.split_at(digits.len().checked_sub(8)?);
    let year = match year.len() {
        0 => now.year().to_string(),
        2 | 4 => year.into(),
        _ => return None,
    };
    time::parse(&format!("{year}-{}-{} {}:{}:{seconds}", &rest[..2], &rest[2..4], &rest[4..6], &rest[6..]), now)
}

async fn run(cx: &Context) -> Result {
    let clock = Clock::new(cx)?;
    let mut time = match flag_text(cx, "r") {
        Some(name) => {
            clock.at(Node::new(cx, &name, true).explain("failed to get attributes of", &name)?.metadata.modified_ms)
        }
        None => clock.now(),
    };
    if cx.args.has("t") && (cx.args.has("d") || cx.args.has("r")) {
        bail!("cannot specify times from more than one source");
    }
    if let Some(text) = flag_text(cx, "t").or(flag_text(cx, "d")) {
        let parsed = if cx.args.has("t") { parse_stamp(&text, &time) } else { time::parse(&text, &time) };
        time = parsed.ok_or_else(|| format!("invalid date format '{text}'"))?;
    }
    let word =
        flag_text(cx, "time").map(|word| choose("--time", &word, &["atime", "access", "use", "mtime", "modify"]));
    let sets = cx.args.has("m") || word.transpose()?.map_or(!cx.args.has("a"), |word| word.starts_with('m'));
    for name in some_operands(cx)? {
        let result = touch(cx, &name, sets.then(|| time.milliseconds()));
        carry_on(cx, result.explain("cannot touch", &name)).await?;
    }
    Ok(())
}

fn touch(cx: &Context, name: &str, time_ms: Option<i64>) -> std::result::Result<(), Errno> {
    let path = cx.path(name);
    match Node::new(cx, name, !cx.args.has("h")) {
        _ if name == "-" => return Ok(()),
        Ok(node) if node.is_device() || node.is_symlink() => return Ok(()),
        Err(Errno::NotFound) if cx.args.has("c") => return Ok(()),
        Err(Errno::NotFound) if !cx.args.has("h") && !name.ends_with('/') => {
            _ = cx.process.open_file(&path, OpenOptions::UPDATE)?
        }
        found => _ = found?,
    }
    time_ms.map_or_else(|| fs::check_writable(&path), |time_ms| fs::set_modified(&path, time_ms))
}
