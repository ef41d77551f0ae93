//! The orders in which files are listed.

use std::cmp::Ordering;

use crate::node::Node;

/// Compares by `key`, which is one of the words of `ls --sort`, and then by name.
pub fn compare(key: &str, (left, left_name): (&Node, &str), (right, right_name): (&Node, &str)) -> Ordering {
    fn extension(name: &str) -> &str {
        name.rfind('.').map_or("", |dot| &name[dot..])
    }
    let first = match key {
        "time" => right.metadata.modified_ms.cmp(&left.metadata.modified_ms),
        "size" => right.metadata.size.cmp(&left.metadata.size),
        "extension" => extension(left_name).cmp(extension(right_name)),
        "width" => left_name.chars().count().cmp(&right_name.chars().count()),
        "version" => version_key(left_name).cmp(&version_key(right_name)),
        _ => Ordering::Equal,
    };
    first.then_with(|| left_name.cmp(right_name))
}

/// Hidden names come first; then the names count without their extensions, and then with them.
fn version_key(name: &str) -> (bool, Vec<i32>, Vec<i32>) {
    let is_extension = |text: &str| {
        text.starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == '~')
            && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '~')
    };
    let mut stem = name;
    while let Some((before, _)) =
        stem.rsplit_once('.').filter(|(before, after)| !before.is_empty() && is_extension(after))
    {
        stem = before;
    }
    (!name.starts_with('.'), ranks(stem), ranks(name))
}

/// A tilde sorts first, then the end, numbers by value, letters, and the rest.
fn ranks(name: &str) -> Vec<i32> {
    let mut ranks = Vec::new();
    for run in name.as_bytes().chunk_by(|left, right| left.is_ascii_digit() && right.is_ascii_digit()) {
        match run[0] {
            b'0'..=b'9' => {
                let digits = &run[run.iter().take_while(|digit| **digit == b'0').count()..];
                ranks.extend([1, digits.len() as i32].into_iter().chain(digits.iter().map(|digit| i32::from(*digit))));
            }
            b'~' => ranks.push(-1),
            byte => ranks.push(i32::from(byte) + if byte.is_ascii_alphabetic() { 0 } else { 256 }),
        }
    }
    ranks.push(0);
    ranks
}
