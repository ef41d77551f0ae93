//! The format of `find -printf`.

use sandkeep_command::{Result, bail};

use crate::directive::{escape, take_layout};
use crate::node::{Node, USER, USER_ID};
use crate::time::Clock;

/// Refuses the directives that GNU find has and this one lacks.
pub fn checked(format: &str) -> Result<String> {
    let mut rest = format.as_bytes();
    while let Some(percent) = memchr::memchr(b'%', rest) {
        rest = &rest[percent + 1..];
        take_layout(&mut rest);
        if let Some(&letter @ (b'F' | b'S' | b'Z')) = rest.split_off_first() {
            bail!("the directive %{} is not supported", char::from(letter));
        }
    }
    Ok(format.into())
}

pub fn format(format: &str, node: &Node, start: &str, clock: &Clock, out: &mut Vec<u8>) {
    let mut rest = format.as_bytes();
    while let Some(&byte) = rest.split_off_first() {
        match byte {
            b'\\' if rest.starts_with(b"c") => return,
            b'\\' => out.push(escape(&mut rest)),
            b'%' => {
                let mut after = rest;
                let directive = take_layout(&mut after);
                match after.split_off_first() {
                    Some(b'm') => directive.write_integer(b'o', node.permissions(), out),
                    Some(b'd') => directive.write_integer(b'd', node.depth as u64, out),
                    letter => match letter.and_then(|letter| field(*letter, &mut after, node, start, clock)) {
                        Some(text) => directive.write_text(text, out),
                        None => {
                            out.push(b'%');
                            continue;
                        }
                    },
                }
                rest = after;
            }
            _ => out.push(byte),
        }
    }
}

fn field(letter: u8, rest: &mut &[u8], node: &Node, start: &str, clock: &Clock) -> Option<String> {
    let metadata = &node.metadata;
    Some(match letter {
        b'%' => "%".into(),
        b'p' => node.shown.clone(),
        b'f' if node.shown.ends_with('/') && node.name() != "/" => format!("{}/", node.name()),
        b'f' => node.name().into(),
        b'h' if !crate::path::trim_slashes(&node.shown).contains('/') && node.shown.ends_with('/') => {
            node.name().into()
        }
        b'h' => crate::path::trim_slashes(&node.shown).rsplit_once('/').map_or(".", |(directory, _)| directory).into(),
        b'P' => node.shown[start.len()..].trim_start_matches('/').into(),
        b'H' => start.into(),
        b'l' => node.target().unwrap_or_default(),
        b's' => metadata.size.to_string(),
        b'b' => (node.disk_bytes() / 512).to_string(),
        b'k' => (node.disk_bytes() / 1024).to_string(),
        b'i' => metadata.inode.to_string(),
        b'n' => metadata.links.to_string(),
        b'D' => "1".into(),
        b'M' => node.mode_text(),
        b'y' => node.type_letter().into(),
        b'Y' => node.followed().map_or('N', |behind| behind.type_letter()).into(),
        b'u' | b'g' => USER.into(),
        b'U' | b'G' => USER_ID.to_string(),
        b'a' | b'c' | b't' => clock.format("%a %b %e %T.%N0 %Y", metadata.modified_ms),
        b'A' | b'B' | b'C' | b'T' => {
            let pattern = match char::from(*rest.split_off_first()?) {
                '@' => "%s.%N0".into(),
                '+' => "%F+%T.%N0".into(),
                letter @ ('S' | 'T' | 'X') => format!("%{letter}.%N0"),
                letter => format!("%{letter}"),
            };
            clock.format(&pattern, metadata.modified_ms)
        }
        _ => return None,
    })
}
