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
        "n" if !last_flag(cx, &["b", "backup"]).is_empty() => {
            bail!("options --backup and --no-clobber are mutually exclusive")
        }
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

/// Moves `old` to its backup's name if the flags ask for that, and gives the name.
pub async fn back_up(cx: &Context, source: &str, old: &Node) -> Result<Option<String>> {
    if last_flag(cx, &["b", "backup", "S"]).is_empty() {
        return Ok(None);
    }
    let method = flag_text(cx, "backup").or(cx.process.variable("VERSION_CONTROL")).unwrap_or("existing".into());
    let number = match choose(
        "backup type",
        &method,
        &["none", "off", "simple", "never", "existing", "nil", "numbered", "t"],
    )? {
        "none" | "off" => return Ok(None),
        "simple" | "never" => 0,
        "existing" | "nil" => last_backup(old).await?.map_or(0, |last| last + 1),
        _ => last_backup(old).await?.unwrap_or(0) + 1,
    };
    let suffix = match number {
        0 => flag_text(cx, "S")
            .or(cx.process.variable("SIMPLE_BACKUP_SUFFIX"))
            .filter(|suffix| !suffix.is_empty())
            .unwrap_or("~".into()),
        _ => format!(".~{number}~"),
    };
    let name = trim_slashes(&old.shown);
    let backup = format!("{name}{suffix}");
    if is_same_entry(&cx.path(source), &cx.path(&backup)) {
        bail!("backing up '{name}' might destroy source '{source}'");
    }
    fs::rename(&old.path, &cx.path(&backup)).explain("cannot backup", name)?;
    Ok(Some(backup))
}

/// The highest number among a file's numbered backups.
async fn last_backup(file: &Node) -> Result<Option<u64>> {
    let number = |entry: &fs::DirEntry| {
        entry.name.strip_prefix(file.name())?.strip_prefix(".~")?.strip_suffix('~')?.parse::<u32>().ok()
    };
    let entries = fs::read_dir(directory_name(&file.path))?;
    sandkeep_runtime::spend(entries.len()).await;
    Ok(entries.iter().filter_map(number).max().map(u64::from))
}

/// Whether two absolute paths end in one name in one directory.
pub fn is_same_entry(left: &str, right: &str) -> bool {
    base_name(left) == base_name(right) && fs::real_path(directory_name(left)) == fs::real_path(directory_name(right))
}

/// Prints the line of `-v`.
pub async fn announce(cx: &Context, verb: &str, source: &str, target: &str, backup: Option<String>) -> Result {
    if !cx.args.has("v") {
        return Ok(());
    }
    let backup = backup.map(|backup| format!(" (backup: '{backup}')")).unwrap_or_default();
    cx.out.write(format!("{verb}'{source}' -> '{target}'{backup}\n")).await
}
