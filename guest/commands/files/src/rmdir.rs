//! `rmdir`

use sandkeep_command::{Command, Context, Result};
use sandkeep_runtime::{Errno, fs};

use crate::path::prefixes;
use crate::report::{Explain, carry_on, some_operands};

pub const RMDIR: Command =
    Command::new("rmdir", "[OPTION]... DIRECTORY...", "Remove empty directories", |cx| Box::pin(run(cx))).flags(&[
        ("-p, --parents", "remove the parents that the operand names too"),
        ("--ignore-fail-on-non-empty", "pass over a directory that is not empty"),
        ("-v, --verbose", "say what is removed"),
    ]);

async fn run(cx: &Context) -> Result {
    for name in some_operands(cx)? {
        let names: Vec<_> = if cx.args.has("p") { prefixes(&name).collect() } else { vec![&name] };
        for name in names.into_iter().rev() {
            if cx.args.has("v") {
                cx.out.write(format!("rmdir: removing directory, '{name}'\n")).await?;
            }
            let result = fs::remove_dir(&cx.path(name));
            if result != Err(Errno::NotEmpty) || !cx.args.has("ignore-fail-on-non-empty") {
                carry_on(cx, result.explain("failed to remove", name)).await?;
            }
            if result.is_err() {
                break;
            }
        }
    }
    Ok(())
}
