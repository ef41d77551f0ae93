//! `chmod`

use bstr::ByteSlice;
use sandkeep_command::{Args, Command, Context, Error, Flag, Result, Syntax, bail};
use sandkeep_runtime::{Errno, fs};

use crate::mode;
use crate::node::Node;
use crate::report::{Explain, carry_on};
use crate::walk::{Follow, Visit, Walk};

const FLAGS: &[Flag] = &[
    ("-R, --recursive", "change all that directories hold too"),
    ("-v, --verbose", "say what becomes of each file"),
    ("-c, --changes", "say what changes"),
    ("-f, --silent, --quiet", "print no errors"),
    ("--reference=FILE", "use this file's mode"),
];

pub const CHMOD: Command = Command::new("chmod", "[OPTION]... MODE FILE...", "Change modes", |cx| Box::pin(run(cx)))
    .flags(FLAGS)
    .syntax(Syntax::Raw);

async fn run(cx: &Context) -> Result {
    // A mode such as -x looks like a flag.
    let (mut modes, mut rest, mut flags_ended) = (Vec::new(), Vec::new(), false);
    for argument in &cx.args.operands {
        flags_ended |= argument == "--";
        match argument.as_slice() {
            [b'-', letter, ..] if !flags_ended && b"rwxXstugoa01234567".contains(letter) => {
                modes.push(argument.to_str_lossy())
            }
            _ => rest.push(argument.clone()),
        }
    }
    let args = Args::parse(FLAGS, Syntax::Gnu, rest)?;
    let mut names = args.operands.iter().map(ToString::to_string).peekable();
    let change = match args.value("reference").map(ToString::to_string) {
        Some(name) => {
            format!("{:05o}", Node::new(cx, &name, true).explain("failed to get attributes of", &name)?.permissions())
        }
        None if modes.is_empty() => names.next().ok_or("missing operand")?,
        None => modes.join(","),
    };
    if names.peek().is_none() {
        bail!("missing operand after '{change}'");
    }
    mode::apply(&change, 0, false, 0)?;
    for name in names {
        let mut walk = Walk::new(cx, &name, Follow::Operands);
        while let Some(visit) = walk.next().await {
            let result = match visit {
                Visit::Enter(node) if !node.is_symlink() => change_mode(cx, &args, &node, &change).await,
                Visit::Enter(node) if node.depth == 0 => {
                    Err(Errno::NotFound).explain("cannot operate on dangling symlink", &name)
                }
                Visit::Failed(shown, errno) => Err(errno).explain("cannot access", &shown),
                _ => Ok(()),
            };
            if !args.has("R") {
                walk.skip();
            }
            match result {
                Err(Error::Message(_)) if args.has("f") => cx.set_status(1),
                result => carry_on(cx, result).await?,
            }
        }
    }
    Ok(())
}

async fn change_mode(cx: &Context, args: &Args, node: &Node, change: &str) -> Result {
    let (old, name) = (node.permissions(), &node.shown);
    let new = mode::apply(change, old, node.is_directory(), cx.process.umask)?;
    fs::set_mode(&node.path, new).explain("changing permissions of", name)?;
    let show = |bits| format!("{bits:04o} ({})", mode::text(bits));
    if new != old && (args.has("v") || args.has("c")) {
        cx.out.push(format!("mode of '{name}' changed from {} to {}\n", show(old), show(new)));
    } else if args.has("v") {
        cx.out.push(format!("mode of '{name}' retained as {}\n", show(old)));
    }
    cx.out.drain().await
}
