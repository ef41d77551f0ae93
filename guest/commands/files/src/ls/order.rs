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

fn version_key(name: &str) -> Vec<u8> {
    let mut key = Vec::new();
    sandkeep_command::version::add_key(name.as_bytes(), &mut key);
    key
}
