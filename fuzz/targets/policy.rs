//! Policies and tokens. The first byte says how the rest is read.

#![no_main]

use std::sync::LazyLock;

use base64::Engine;
use sandkeep_fuzz::bounds::within;
use sandkeep_policy::{Link, token};
use serde_json::{Value, json};

/// The sample token's key, and what its first block says.
static SAMPLE: LazyLock<([String; 1], String)> = LazyLock::new(|| {
    let sample: Value = serde_json::from_str(include_str!("../../__test__/policy/samples/token-1.json")).unwrap();
    let keys = [sample["publicKey"].as_str().unwrap().to_owned()];
    let first = token::open(sample["token"].as_str().unwrap(), &keys).unwrap().swap_remove(0);
    (keys, first)
});

/// Whatever is done to a token without its key, it opens only with the authority that was minted.
fn check_token(bytes: &[u8]) {
    let (text, (keys, first)) = (base64::engine::general_purpose::URL_SAFE.encode(bytes), &*SAMPLE);
    let opened = token::open(&text, keys);
    if let Ok(blocks) = &opened {
        assert_eq!(&blocks[0], first);
        assert_eq!(token::ids(&text).unwrap().len(), blocks.len());
    }
    if let Ok(longer) = token::attenuate(&text, "more".into()) {
        assert!(opened.is_ok() || token::open(&longer, keys).is_err(), "attenuation made a token valid");
    }
}

/// Whether the first alternative of a pattern holds. It does exactly if no violation is reported.
fn judge(link: &Link, pattern: usize, input: &str) -> bool {
    let holds = link.first_holding(pattern, 0, input) == Some(0);
    assert_eq!(holds, link.violations(pattern, 0, input).is_empty());
    link.rules(pattern, 0);
    holds
}

/// A link's JSON, a tool's name and its input.
fn check_link(source: &str, name: &str, input: &str) {
    let Ok(link) = Link::parse(source) else { return };
    let groups: Value = serde_json::from_str(source).unwrap_or_default();
    for pattern in link.matching(name) {
        if groups[pattern]["alternatives"].get(0).is_some() {
            judge(&link, pattern, input);
        }
    }
}

fn matches_by_definition(pattern: &str, name: &str) -> bool {
    let name: Vec<_> = name.split(['.', '/']).collect();
    let mut reached: Vec<_> = (0..=name.len()).map(|length| length == 0).collect();
    for segment in pattern.split(['.', '/']) {
        let reaches = |length: usize| match segment {
            "**" => reached[..=length].contains(&true),
            _ => length > 0 && reached[length - 1] && (segment == "*" || segment == name[length - 1]),
        };
        reached = (0..=name.len()).map(reaches).collect();
    }
    reached[name.len()]
}

fn check_pattern(pattern: &str, name: &str) {
    let Ok(link) = Link::parse(&json!([{ "pattern": pattern, "alternatives": [] }]).to_string()) else { return };
    assert_eq!(link.matching(name) == [0], matches_by_definition(pattern, name));
}

/// Where a path leads for a plain POSIX reader.
fn resolved(path: &str) -> Vec<&str> {
    let mut names = vec![if path.starts_with('/') { "/" } else { "." }];
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." { _ = names.pop() } else { names.push(name) }
    }
    names
}

/// One operator, its operand and a string, free of JSON's quoting so that mutations reach them.
fn check_rule(op: &str, operand: &str, text: &str) {
    let rules = json!([{ "param": "", "op": op, "value": operand }]);
    let source = json!([{ "pattern": "a", "alternatives": [{ "rules": rules }] }]);
    let Ok(link) = Link::parse(&source.to_string()) else { return };
    if !judge(&link, 0, &json!(text).to_string()) || text.starts_with('\0') {
        return;
    }
    match op {
        "pathWithin" if !operand.contains(':') => assert!(resolved(text).starts_with(&resolved(operand))),
        "urlHost" if operand == "example.com" && text.is_ascii() => {
            let host = text.split(['/', '?', '#']).nth(2).and_then(|authority| authority.split(':').next()).unwrap();
            assert_eq!(host.to_ascii_lowercase().trim_end_matches('.'), operand);
        }
        _ => {}
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((kind, rest)) = input.split_first() else { return };
    let text = String::from_utf8_lossy(rest);
    let mut lines = text.splitn(3, '\n');
    let [first, second, third] = std::array::from_fn(|_| lines.next().unwrap_or_default());
    within(256 << 20, || match kind {
        b'T' => check_token(rest),
        b'L' => check_link(first, second, third),
        b'P' => check_pattern(first, second),
        _ => check_rule(first, second, third),
    });
});
