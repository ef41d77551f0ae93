//! `stat`

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Result, printf};

use crate::directive::{escape, take_layout};
use crate::node::{BLOCK_BYTES, Node, USER, USER_ID};
use crate::quote::quote;
use crate::report::{Explain, carry_on, some_operands};
use crate::time::{Clock, FULL_ISO};

pub const STAT: Command =
    Command::new("stat", "[OPTION]... FILE...", "Describe files", |cx| Box::pin(run(cx))).flags(&[
        ("-c, --format=FORMAT", "print FORMAT and a newline: %n name, %s size, %a %A mode, %F type, %Y %y time"),
        ("--printf=FORMAT", "as -c, with backslash escapes and without the newline"),
        ("-L, --dereference", "follow symbolic links"),
        ("-t, --terse", "print all on one line"),
    ]);

const TERSE: &str = "%n %s %b %f %u %g %D %i %h %t %T %X %Y %Z %W %o\n";
const FULL: &str = "  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F
Device: 0,%d\tInode: %-10i  Links: %h
Access: (%04a/%10.10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)
Access: %x
Modify: %y
Change: %z
 Birth: %w
";

async fn run(cx: &Context) -> Result {
    let clock = Clock::new(cx)?;
    for name in some_operands(cx)? {
        let node = match name.as_str() {
            "-" => Node::new(cx, "/dev/stdin", true).map(|node| Node { shown: name.clone(), ..node }),
            _ => Node::new(cx, &name, cx.args.has("L")),
        };
        carry_on(cx, node.map(|node| describe(cx, &node, &clock)).explain("cannot statx", &name)).await?;
        cx.out.drain().await?;
    }
    Ok(())
}

fn describe(cx: &Context, node: &Node, clock: &Clock) {
    let out = &mut *cx.out.buffer();
    let given = cx.args.last_of(&["c", "printf"]);
    let escapes = given.is_some_and(|given| given.name == "printf");
    let mut rest = match given.and_then(|given| given.value.as_ref()) {
        Some(format) => format.as_bytes(),
        None if cx.args.has("t") => TERSE.as_bytes(),
        None => {
            let target = node.target().map(|target| format!(" -> {target}")).unwrap_or_default();
            out.extend(format!("  File: {}{target}\n", node.shown).bytes());
            FULL.as_bytes()
        }
    };
    while let Some(&byte) = rest.split_off_first() {
        match byte {
            b'\\' if escapes => out.push(escape(&mut rest)),
            b'%' => {
                let directive = take_layout(&mut rest);
                field(*rest.split_off_first().unwrap_or(&b'%'), directive, node, clock, out);
            }
            _ => out.push(byte),
        }
    }
    out.extend(given.filter(|_| !escapes).map(|_| b'\n'));
}

fn field(letter: u8, directive: printf::Layout, node: &Node, clock: &Clock, out: &mut Vec<u8>) {
    let metadata = node.metadata;
    let (type_name, type_bits) = match node.type_letter() {
        'd' => ("directory", 0o040_000),
        'l' => ("symbolic link", 0o120_000),
        'c' => ("character special file", 0o020_000),
        _ => (if metadata.size == 0 { "regular empty file" } else { "regular file" }, 0o100_000),
    };
    match letter {
        b'a' => directive.write_integer(b'o', node.permissions(), out),
        b'f' => directive.write_integer(b'x', node.permissions() | type_bits, out),
        b'b' => directive.write_integer(b'd', node.disk_bytes() / 512, out),
        b'B' => directive.write_integer(b'd', 512, out),
        b'o' => directive.write_integer(b'd', BLOCK_BYTES, out),
        b'd' | b'D' => directive.write_integer(b'd', 1, out),
        b't' | b'T' | b'r' | b'R' | b'W' => directive.write_integer(b'd', 0, out),
        b'u' | b'g' => directive.write_integer(b'd', USER_ID, out),
        b'h' => directive.write_integer(b'd', metadata.links, out),
        b'i' => directive.write_integer(b'd', metadata.inode, out),
        b's' => directive.write_integer(b'd', metadata.size, out),
        b'X' | b'Y' | b'Z' => match directive.precision {
            None | Some(0) => directive.write_integer(b'd', metadata.modified_ms.div_euclid(1000), out),
            Some(digits) => {
                let (sign, size) =
                    (if metadata.modified_ms < 0 { "-" } else { "" }, metadata.modified_ms.unsigned_abs());
                let (seconds, fraction) = (size / 1000, format!("{:03}", size % 1000));
                directive.pad(format!("{sign}{seconds}.{fraction:0<0$.0$}", digits.min(64)).as_bytes(), out);
            }
        },
        b'x' | b'y' | b'z' => directive.write_text(clock.format(FULL_ISO, metadata.modified_ms), out),
        b'w' => directive.write_text("-", out),
        b'A' => directive.write_text(node.mode_text(), out),
        b'F' => directive.write_text(type_name, out),
        b'U' | b'G' => directive.write_text(USER, out),
        b'm' => directive.write_text("/", out),
        b'n' => directive.write_text(&node.shown, out),
        b'N' => {
            let names = [Some(node.shown.clone()), node.target()].into_iter().flatten();
            directive.write_text(
                names.map(|name| quote(&name, "shell-escape-always")).collect::<Vec<_>>().join(" -> "),
                out,
            );
        }
        b'%' => out.push(b'%'),
        _ => out.push(b'?'),
    }
}
