//! The generated tables.

use std::io::Read;

use flate2::bufread::DeflateDecoder;

/// Entries of a name, a line feed, a length in four little-endian bytes, and that much deflated JSON.
const ARCHIVE: &[u8] = include_bytes!("../data/tables.bin");

/// The JSON of the table with this name.
pub(crate) fn table(name: String) -> Option<String> {
    let mut rest = ARCHIVE;
    loop {
        let (entry_name, tail) = rest.split_at(rest.iter().position(|&byte| byte == b'\n')?);
        let (length, tail) = tail[1..].split_first_chunk()?;
        let (content, tail) = tail.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        if entry_name == name.as_bytes() {
            let mut json = String::new();
            return DeflateDecoder::new(content).read_to_string(&mut json).ok().map(|_| json);
        }
        rest = tail;
    }
}
