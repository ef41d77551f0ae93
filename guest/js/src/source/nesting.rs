//! Refuses source that would overflow the stack of the parser, which has no limit of its own.

use super::Fault;

const MAX_BRACKETS: usize = 500;

/// Counts open brackets outside quotes and comments. A regular expression can put the count a little off.
pub(super) fn check(source: &str) -> Result<(), Fault> {
    let bytes = source.as_bytes();
    let (mut index, mut depth) = (0, 0_usize);
    while let Some(&byte) = bytes.get(index) {
        index += 1;
        let skip_to = |end: &str| source[index..].find(end).map_or(bytes.len(), |at| index + at + end.len());
        match byte {
            b'(' | b'[' | b'{' if depth == MAX_BRACKETS => {
                return Err(Fault(format!("Brackets nest deeper than {MAX_BRACKETS} levels"), index as u32 - 1));
            }
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b'\\' => index += 1,
            b'/' if bytes.get(index) == Some(&b'/') => index = skip_to("\n"),
            b'/' if bytes.get(index) == Some(&b'*') => index = skip_to("*/"),
            b'"' | b'\'' | b'`' => {
                while let Some(&inner) = bytes.get(index) {
                    index += if inner == b'\\' { 2 } else { 1 };
                    if inner == byte || (inner == b'\n' && byte != b'`') {
                        break;
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}
