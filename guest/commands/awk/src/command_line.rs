//! The command line.

use bstr::BString;
use sandkeep_command::{Context, Flag, Result, bail};

use crate::compile::compile;
use crate::machine::{Machine, Modes};
use crate::patterns::Patterns;
use crate::syntax::parse;
use crate::text::Encoding;

/// The flags.
pub const FLAGS: &[Flag] = &[
    ("-F, --field-separator=FS", "set FS"),
    ("-v, --assign=NAME=VALUE", "set a variable before BEGIN"),
    ("-f, --file=FILE", "read the program, or a part of it, from FILE"),
    ("-e, --source=TEXT", "take TEXT as the program, or a part of it"),
    ("-i, --include=inplace", "replace each file with what is printed for it"),
    ("-k, --csv", "read records and fields as CSV"),
    ("-b, --characters-as-bytes", "count bytes and not characters"),
    ("-r, --re-interval", "allow {n,m} in regular expressions, as is the default"),
    ("-V, --version", "print the version"),
];

fn modes(cx: &Context) -> Result<Modes> {
    if let Some(library) = cx.args.values("i").find(|&name| name != "inplace" && name != "inplace.awk") {
        bail!("-i {library}: only `inplace' is supported; use -f to read a file of functions");
    }
    let encoding = if cx.args.has("b") || cx.process.is_bytewise() { Encoding::Bytes } else { Encoding::Utf8 };
    Ok(Modes { encoding, csv: cx.args.has("k"), in_place: cx.args.has("i") })
}

/// The program's text, and the operands that are left.
async fn source(cx: &Context) -> Result<(Vec<u8>, &[BString])> {
    let mut parts = Vec::new();
    for (name, value) in cx.args.flags.iter().filter_map(|flag| Some((flag.name, flag.value.as_ref()?))) {
        match name {
            "f" => parts.push(cx.read_all(value).await?),
            "e" => parts.push(value.to_vec()),
            _ => {}
        }
    }
    match &cx.args.operands[..] {
        operands if !parts.is_empty() => Ok((bstr::join("\n", parts), operands)),
        [program, operands @ ..] => Ok((program.to_vec(), operands)),
        [] => bail!("no program was given\nUsage: {} {}", cx.name, crate::USAGE),
    }
}

/// Reports a program that cannot be run. Its status is 1, where that of a failure while running is 2.
async fn refuse(cx: &Context, reason: impl std::fmt::Display) -> Result {
    cx.warn(reason).await;
    cx.set_status(1);
    Ok(())
}

/// Runs the command.
pub async fn run(cx: &Context) -> Result {
    if cx.args.has("V") {
        return cx.out.write(format!("sandkeep awk, compatible with GNU Awk {}\n", crate::VERSION)).await;
    }
    let (modes, (source, operands)) = (modes(cx)?, source(cx).await?);
    let mut patterns = Patterns::new(modes.encoding);
    let program = match parse(&source).and_then(|tree| compile(&tree, &mut patterns)) {
        Ok(program) => program,
        Err(fault) => return refuse(cx, fault).await,
    };
    let mut machine = Machine::new(cx, &program, patterns, modes, operands);
    for (name, value) in cx.args.flags.iter().filter_map(|flag| Some((flag.name, flag.value.as_ref()?))) {
        match name {
            "F" => _ = machine.assign_argument(&[b"FS=", &value[..]].concat())?,
            "v" if !machine.assign_argument(value)? => {
                return refuse(cx, format!("`{value}' argument to `-v' not in `var=value' form")).await;
            }
            _ => {}
        }
    }
    machine.run().await
}
