//! What `cp`, `mv`, `ln` and `install` share: where each source goes, and what becomes of a file that is in the way.

use sandkeep_command::{Context, Flag, Result, bail, choose};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs;

use crate::node::Node;
use crate::path::{base_name, directory_name, join, trim_slashes};
use crate::report::{Explain, confirm, flag_text, last_flag, operands};

/// A command's own flags, and then those that all four have.
macro_rules! flags {
    ($($own:expr,)*) => {
        &[
            $($own,)*
            ("-t, --target-directory=DIR", "put every source into DIR"),
            ("-T, --no-target-directory", "never take the destination as a directory to put into"),
            ("-b", "as --backup"),
            ("--backup[=METHOD]", "keep what is replaced: simple, numbered, existing or none"),
            ("-S, --suffix=SUFFIX", "the backups' suffix, in place of ~"),
            ("-v, --verbose", "say what is done"),
        ]
    };
}
pub(crate) use flags;

pub const ASK: Flag = ("-i, --interactive", "ask before replacing");
pub const NO_CLOBBER: Flag = ("-n, --no-clobber", "replace nothing");
pub const UPDATE: Flag = ("-u, --update", "replace only what is older");

/// Each source with its destination. `follow` says whether a link to a directory is a directory to put into.
pub fn pairs(cx: &Context, follow: bool) -> Result<Vec<(String, String)>> {
    let mut sources = operands(cx);
    let directory = match (flag_text(cx, "t"), &sources[..]) {
        (_, []) => bail!("missing file operand"),
        (Some(_), _) if cx.args.has("T") => {
            bail!("cannot combine --target-directory (-t) and --no-target-directory (-T)")
        }
        (Some(directory), _) => directory,
        (None, [_]) if cx.name == "ln" => ".".into(),
        (None, [source]) => bail!("missing destination file operand after '{source}'"),
        (None, [source, target])
            if cx.args.has("T") || !Node::new(cx, target, follow).is_ok_and(|node| node.is_directory()) =>
        {
            if last_flag(cx, &["parents"]) == "parents" {
                bail!("with --parents, the destination must be a directory");
            }
            return Ok(vec![(source.clone(), target.clone())]);
        }
        (None, [_, _, extra, ..]) if cx.args.has("T") => bail!("extra operand '{extra}'"),
        (None, _) => sources.pop().unwrap_or_default(),
    };
    if !Node::new(cx, &directory, true).explain("target", &directory)?.is_directory() {
        return Err(Errno::NotDirectory).explain("target", &directory);
    }
    let whole = last_flag(cx, &["parents"]) == "parents";
    let pair = |source: String| {
        let name = if whole { trim_slashes(&source) } else { base_name(&source) };
        let target = join(&directory, if name == ".." { "." } else { name.trim_start_matches('/') });
        (source, target)
    };
    Ok(sources.into_iter().map(pair).collect())
}

/// Whether `-n`, `-i` and `-u` let `source` replace `old`.
pub async fn may_replace(cx: &Context, source: &Node, old: &Node) -> Result<bool> {
    if cx.args.has("u") && !source.is_directory() && source.metadata.modified_ms <= old.metadata.modified_ms {
        return Ok(false);
    }
    match last_flag(cx, if cx.name == "mv" { &["n", "i", "f"] } else { &["n", "i"] }) {
        "n" => Ok(false),
        "i" => confirm(cx, &format!("overwrite '{}'", old.shown)).await,
        _ => Ok(true),
    }
}

/// Refuses to put a directory in place of a file, or a file in place of a directory.
pub fn check_kinds(source: &Node, old: &Node) -> Result {
    match (source.is_directory(), old.is_directory()) {
        (true, false) => bail!("cannot overwrite non-directory '{}' with directory '{}'", old.shown, source.shown),
        (false, true) => bail!("cannot overwrite directory '{}' with non-directory", old.shown),
        _ => Ok(()),
    }
}

/// Moves a file to its backup's name if the flags ask for that, and gives the name.
pub fn back_up(cx: &Context, old: &Node) -> Result<Option<String>> {
    if last_flag(cx, &["b", "backup", "S"]).is_empty() {
        return Ok(None);
    }
    let method = flag_text(cx, "backup").or(cx.process.variable("VERSION_CONTROL")).unwrap_or("existing".into());
    let methods = ["none", "off", "simple", "never", "existing", "nil", "numbered", "t"];
    let name = trim_slashes(&old.shown);
    let number = |entry: &fs::DirEntry| {
        entry.name.strip_prefix(old.name())?.strip_prefix(".~")?.strip_suffix('~')?.parse::<u32>().ok()
    };
    let highest = fs::read_dir(directory_name(&old.path))?.iter().filter_map(number).max();
    let backup = match (choose("backup type", &method, &methods)?, highest) {
        ("none" | "off", _) => return Ok(None),
        ("numbered" | "t", _) | ("existing" | "nil", Some(_)) => {
            format!("{name}.~{}~", u64::from(highest.unwrap_or(0)) + 1)
        }
        _ => {
            name.to_owned() + &flag_text(cx, "S").or(cx.process.variable("SIMPLE_BACKUP_SUFFIX")).unwrap_or("~".into())
        }
    };
    fs::rename(&old.path, &cx.path(&backup)).explain("cannot backup", name)?;
    Ok(Some(backup))
}

/// Prints the line of `-v`.
pub async fn announce(cx: &Context, verb: &str, source: &str, target: &str, backup: Option<String>) -> Result {
    if !cx.args.has("v") {
        return Ok(());
    }
    let backup = backup.map(|backup| format!(" (backup: '{backup}')")).unwrap_or_default();
    cx.out.write(format!("{verb}'{source}' -> '{target}'{backup}\n")).await
}
