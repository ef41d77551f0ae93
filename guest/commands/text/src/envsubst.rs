//! `envsubst`.

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Result};

use crate::lines;

pub const ENVSUBST: Command = Command::new(
    "envsubst",
    "[OPTION] [NAMES]",
    "Replace $NAME and ${NAME} in standard input with exported variables: all, or those that NAMES mentions",
    |cx| Box::pin(run(cx)),
)
.flags(&[("-v, --variables", "list the variables that NAMES mentions")]);

/// The pieces of `text`, each with the variable that it refers to, if it does.
fn pieces(mut text: &[u8]) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
    std::iter::from_fn(move || {
        let is_braced = text.starts_with(b"${");
        let (name, rest) =
            lines::span(text.get(1 + usize::from(is_braced)..)?, |byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        let is_name = text[0] == b'$'
            && name.first().is_some_and(|first| !first.is_ascii_digit())
            && (!is_braced || rest.starts_with(b"}"));
        let length = match is_name {
            true => text.len() - rest.len() + usize::from(is_braced),
            false => text[1..].find_byte(b'$').map_or(text.len(), |at| at + 1),
        };
        Some((text.split_off(..length)?, is_name.then_some(name)))
    })
}

async fn run(cx: &Context) -> Result {
    let given = cx.args.counted_operands(cx.args.has("v").into(), 1)?.first();
    let names: Option<Vec<_>> = given.map(|text| pieces(text).filter_map(|piece| piece.1).collect());
    if cx.args.has("v") {
        names.iter().flatten().for_each(|&name| cx.out.push([name, b"\n"].concat()));
        return Ok(());
    }
    let mut reader = cx.stdin();
    while let Some(block) = reader.lines(b'\n').await? {
        for (text, name) in pieces(block) {
            let name = name.filter(|name| names.as_ref().is_none_or(|names| names.contains(name)));
            cx.out
                .write(name.map_or(text, |name| cx.process.env.get(name.as_bstr()).map_or(b"", |value| value)))
                .await?;
        }
    }
    Ok(())
}
