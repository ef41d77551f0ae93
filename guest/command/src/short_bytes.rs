//! Copying and comparing short byte strings.
//!
//! In WebAssembly a copy of a length that is not constant is a call to the host, and a comparison goes byte by byte.
//! These work on the two ends of a string, which may overlap, in pieces of a fixed size.

/// Adds `source` to `output`.
#[inline]
pub fn extend(output: &mut Vec<u8>, source: &[u8]) {
    match source.len() {
        0..4 => source.iter().for_each(|&byte| output.push(byte)),
        4..8 => extend_by::<4>(output, source),
        8..16 => extend_by::<8>(output, source),
        16..128 => extend_by::<16>(output, source),
        _ => output.extend_from_slice(source),
    }
}

/// Adds a part of `source`. A short one is copied with what follows it, which takes no branch on its length.
#[inline(always)]
pub fn extend_by_part(output: &mut Vec<u8>, source: &[u8], part: std::ops::Range<usize>) {
    match source[part.start..].first_chunk::<32>() {
        Some(chunk) if part.len() <= chunk.len() => {
            let end = output.len() + part.len();
            output.extend_from_slice(chunk);
            output.truncate(end);
        }
        _ => extend(output, &source[part]),
    }
}

#[inline(always)]
fn extend_by<const N: usize>(output: &mut Vec<u8>, source: &[u8]) {
    let tail = source.len() - N;
    let tail_start = output.len() + tail;
    source.as_chunks::<N>().0.iter().for_each(|chunk| output.extend_from_slice(chunk));
    output.truncate(tail_start);
    output.extend_from_slice(&source[tail..][..N]);
}

/// Adds `count` copies of `byte` to `output`.
#[inline]
pub fn fill(output: &mut Vec<u8>, byte: u8, count: usize) {
    let end = output.len() + count;
    match count {
        0 => {}
        1..=32 => {
            output.extend_from_slice(&[byte; 32]);
            output.truncate(end);
        }
        _ => output.resize(end, byte),
    }
}

/// Copies `source`, of at most 16 bytes, to the start of `destination`.
#[inline(always)]
pub fn copy_short(source: &[u8], destination: &mut [u8]) {
    match source.len() {
        0 => {}
        length @ 1..4 => [0, length / 2, length - 1].into_iter().for_each(|index| destination[index] = source[index]),
        4..8 => copy_ends::<4>(source, destination),
        _ => copy_ends::<8>(source, destination),
    }
}

#[inline(always)]
fn copy_ends<const N: usize>(source: &[u8], destination: &mut [u8]) {
    let tail = source.len() - N;
    destination[..N].copy_from_slice(&source[..N]);
    destination[tail..][..N].copy_from_slice(&source[tail..][..N]);
}

/// Whether two strings are the same.
#[inline]
pub fn are_equal(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len()
        && match left.len() {
            4..8 => ends::<4>(left) == ends(right),
            8..=16 => ends::<8>(left) == ends(right),
            _ => left == right,
        }
}

#[inline(always)]
fn ends<const N: usize>(text: &[u8]) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
    (text.first_chunk(), text.last_chunk())
}

/// A word in which every byte is `byte`.
#[inline(always)]
pub const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// The top bit of each byte of `word` that is `byte`.
#[inline(always)]
pub fn find_in_word(word: u64, byte: u8) -> u64 {
    let (difference, low_bits) = (word ^ repeated(byte), repeated(0x7f));
    !(((difference & low_bits) + low_bits) | difference | low_bits)
}
