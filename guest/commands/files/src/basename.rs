//! `basename` and `dirname`

use sandkeep_command::{Command, Context, Flag, Result, Syntax};

use crate::path::{base_name, directory_name};
use crate::report::{counted_operands, flag_text, print_name, some_operands};

pub const ZERO: Flag = ("-z, --zero", "end each line with NUL");

pub const BASENAME: Command =
    Command::new("basename", "NAME [SUFFIX]", "Print a path's last name", |cx| Box::pin(basename(cx)))
        .flags(&[
            ("-a, --multiple", "take every operand as a name"),
            ("-s, --suffix=SUFFIX", "remove SUFFIX; implies -a"),
            ZERO,
        ])
        .syntax(Syntax::FlagsFirst);

pub const DIRNAME: Command =
    Command::new("dirname", "NAME...", "Print each path without its last name", |cx| Box::pin(dirname(cx)))
        .flags(&[ZERO]);

async fn basename(cx: &Context) -> Result {
    let multiple = cx.args.has("a") || cx.args.has("s");
    let mut names = counted_operands(cx, 1, if multiple { usize::MAX } else { 2 })?;
    let suffix = if multiple || names.len() == 1 { flag_text(cx, "s") } else { names.pop() }.unwrap_or_default();
    for name in names.iter().map(|name| base_name(name)) {
        print_name(cx, name.strip_suffix(&suffix).filter(|stem| !stem.is_empty()).unwrap_or(name)).await?;
    }
    Ok(())
}

async fn dirname(cx: &Context) -> Result {
    for name in some_operands(cx)? {
        print_name(cx, directory_name(&name)).await?;
    }
    Ok(())
}
