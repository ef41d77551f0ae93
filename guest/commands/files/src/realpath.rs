//! `realpath` and `readlink`

use sandkeep_command::{Command, Context, Flag, Result};
use sandkeep_runtime::{Errno, fs};

use crate::basename::ZERO;
use crate::path::{MustExist, canonical, is_within, relative};
use crate::report::{Explain, carry_on, flag_text, last_flag, print_name, some_operands};

const EXISTING: Flag = ("-e, --canonicalize-existing", "resolve the path, all of which must exist");
const MISSING: Flag = ("-m, --canonicalize-missing", "resolve the path, none of which need exist");

pub const REALPATH: Command =
    Command::new("realpath", "[OPTION]... FILE...", "Print resolved absolute paths", |cx| Box::pin(realpath(cx)))
        .flags(&[
            EXISTING,
            MISSING,
            ("-s, --strip, --no-symlinks", "do not follow symbolic links"),
            ("-L, --logical", "resolve .. before symbolic links"),
            ("-P, --physical", "resolve symbolic links as they come"),
            ("--relative-to=DIR", "print paths relative to DIR"),
            ("--relative-base=DIR", "print paths under DIR as relative ones"),
            ("-q, --quiet", "print no errors"),
            ZERO,
        ]);

pub const READLINK: Command =
    Command::new("readlink", "[OPTION]... FILE...", "Print what symbolic links hold", |cx| Box::pin(readlink(cx)))
        .flags(&[
            ("-f, --canonicalize", "resolve the path, whose last name need not exist"),
            EXISTING,
            MISSING,
            ("-n, --no-newline", "print no newline"),
            ("-q, -s, --quiet, --silent", "print no errors, which is the default"),
            ("-v, --verbose", "print errors"),
            ZERO,
        ]);

async fn resolve(cx: &Context, name: &str) -> std::result::Result<String, Errno> {
    let must_exist = match last_flag(cx, &["f", "e", "m"]) {
        "e" => MustExist::All,
        "m" => MustExist::None,
        _ => MustExist::AllButLast,
    };
    let (mut path, links) = (cx.path(name), last_flag(cx, &["s", "L", "P"]));
    if cx.process.device(&path).is_some() {
        return Ok(path);
    } else if links == "L" {
        path = canonical(&path, must_exist, false).await?;
    }
    canonical(&path, must_exist, links != "s").await
}

async fn fail(cx: &Context, name: &str, errno: Errno, quiet: bool) -> Result {
    cx.set_status(1);
    carry_on(cx, if quiet { Ok(()) } else { Err(errno).about(name) }).await
}

async fn realpath(cx: &Context) -> Result {
    let mut directories = [None, None];
    for (directory, flag) in directories.iter_mut().zip(["relative-to", "relative-base"]) {
        if let Some(name) = flag_text(cx, flag) {
            *directory = Some(resolve(cx, &name).await.about(&name)?);
        }
    }
    let [from, base] = directories.each_ref().map(Option::as_deref);
    let under_base = |path: &str| base.is_none_or(|base| is_within(path, base));
    for name in some_operands(cx)? {
        match (resolve(cx, &name).await, from.or(base)) {
            (Ok(path), Some(from)) if under_base(from) && under_base(&path) => {
                print_name(cx, &relative(from, &path)).await?
            }
            (Ok(path), _) => print_name(cx, &path).await?,
            (Err(errno), _) => fail(cx, &name, errno, cx.args.has("q")).await?,
        }
    }
    Ok(())
}

async fn readlink(cx: &Context) -> Result {
    let names = some_operands(cx)?;
    for name in &names {
        let resolves = !last_flag(cx, &["f", "e", "m"]).is_empty();
        match if resolves { resolve(cx, name).await } else { fs::read_link(&cx.path(name)) } {
            Ok(path) if cx.args.has("n") && names.len() == 1 => cx.out.push(path),
            Ok(path) => print_name(cx, &path).await?,
            Err(errno) => fail(cx, name, errno, last_flag(cx, &["q", "v"]) != "v").await?,
        }
    }
    Ok(())
}
