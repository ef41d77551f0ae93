//! `localeCompare` for printable ASCII in the default locale, which needs none of Unicode's tables.

use std::cmp::Ordering;

/// The characters in the order of the Unicode CLDR's root collation. A capital letter ranks with its small one.
const ORDER: &[u8] = b"\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";

/// Each byte's place in that order from 1, or else 0.
const RANKS: [u8; 256] = {
    let mut ranks = [0; 256];
    let mut index = 0;
    while index < ORDER.len() {
        ranks[ORDER[index] as usize] = index as u8 + 1;
        ranks[ORDER[index].to_ascii_uppercase() as usize] = index as u8 + 1;
        index += 1;
    }
    ranks
};

/// The order of two texts in UTF-8, unless a character that is not listed could decide it.
pub fn compare(left: &[u8], right: &[u8]) -> Option<Ordering> {
    let rank = |byte: u8| Some(RANKS[usize::from(byte)]).filter(|&rank| rank > 0);
    // Case counts only between texts that have the same letters, and then the small letter comes first.
    let mut by_case = Ordering::Equal;
    for (&first, &second) in left.iter().zip(right) {
        let by_rank = rank(first)?.cmp(&rank(second)?);
        if by_rank.is_ne() {
            return Some(by_rank);
        }
        by_case = by_case.then(second.cmp(&first));
    }
    let shared = left.len().min(right.len());
    match left.get(shared).or(right.get(shared)) {
        Some(&next) => rank(next).map(|_| left.len().cmp(&right.len())),
        None => Some(by_case),
    }
}
