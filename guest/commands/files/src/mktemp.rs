//! `mktemp`

use sandkeep_command::{Command, Context, Result, bail};
use sandkeep_runtime::fs::{self, File, OpenOptions};
use sandkeep_runtime::{Errno, fill_random};

use crate::path::join;
use crate::report::{Explain, counted_operands, flag_text};

pub const MKTEMP: Command =
    Command::new("mktemp", "[OPTION]... [TEMPLATE]", "Create a temporary file and print its name", |cx| {
        Box::pin(run(cx))
    })
    .flags(&[
        ("-d, --directory", "create a directory"),
        ("-p DIR", "create it in DIR"),
        ("--tmpdir[=DIR]", "create it in DIR, $TMPDIR or /tmp"),
        ("-t", "create it in $TMPDIR or /tmp"),
        ("--suffix=SUFFIX", "end the name with this"),
        ("-u, --dry-run", "create nothing"),
        ("-q, --quiet", "print no error if it cannot be created"),
    ]);

const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const ATTEMPTS: usize = 1000;

async fn run(cx: &Context) -> Result {
    let given = counted_operands(cx, 0, 1)?.pop();
    let in_directory = given.is_none() || cx.args.last_of(&["p", "tmpdir", "t"]).is_some();
    let template = given.unwrap_or("tmp.XXXXXXXXXX".into());
    let (head, tail) = template.split_at(template.rfind('X').map_or(0, |index| index + 1));
    let (mut prefix, suffix) = (head.trim_end_matches('X').to_owned(), flag_text(cx, "suffix").unwrap_or(tail.into()));
    let mut random = vec![0; head.len() - prefix.len()];
    if random.len() < 3 {
        bail!("too few X's in template '{template}'");
    } else if cx.args.has("suffix") && !tail.is_empty() {
        bail!("with --suffix, template '{template}' must end in X");
    } else if suffix.contains('/') || (cx.args.has("t") && template.contains('/')) {
        bail!("invalid template, '{template}', contains directory separator");
    } else if in_directory && template.starts_with('/') {
        bail!("invalid template, '{template}'; with --tmpdir, it may not be absolute");
    } else if in_directory {
        let choices = [flag_text(cx, "p"), flag_text(cx, "tmpdir"), cx.process.variable("TMPDIR")];
        prefix = join(&choices.into_iter().flatten().find(|name| !name.is_empty()).unwrap_or("/tmp".into()), &prefix);
    }
    let mut result = Err(Errno::Exists);
    for _ in 0..ATTEMPTS {
        fill_random(&mut random);
        let letters: String =
            random.iter().map(|byte| char::from(LETTERS[usize::from(*byte) % LETTERS.len()])).collect();
        let name = format!("{prefix}{letters}{suffix}");
        result = create(cx, &cx.path(&name));
        match result {
            Ok(()) => return cx.out.write(name + "\n").await,
            Err(Errno::Exists) => {}
            Err(_) => break,
        }
    }
    cx.set_status(1);
    let what = format!("failed to create {} via template", if cx.args.has("d") { "directory" } else { "file" });
    if cx.args.has("q") {
        Ok(())
    } else {
        result.explain(&what, &format!("{prefix}{}{suffix}", "X".repeat(random.len())))
    }
}

fn create(cx: &Context, path: &str) -> std::result::Result<(), Errno> {
    if cx.args.has("u") {
        fs::link_stat(path).map_or(Ok(()), |_| Err(Errno::Exists))
    } else if cx.args.has("d") {
        fs::make_dir(path).and_then(|()| fs::set_mode(path, 0o700))
    } else {
        File::open(path, OpenOptions::CREATE_NEW).and_then(|_| fs::set_mode(path, 0o600))
    }
}
