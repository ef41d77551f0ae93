//! What a guest sends to the host. The first byte says which message the rest is.

#![no_main]

use sandkeep_fuzz::bounds::{in_proportion, within};
use sandkeep_fuzz::files::{Clock, check_reload, stored};
use sandkeep_protocol::fs::FsRequest;
use sandkeep_protocol::value::{self, Value};
use sandkeep_protocol::{Input, Output, RequestKind, State};
use sandkeep_vfs::{Actor, Options, Vfs};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

/// A value that passes the check must be fit for everything that the host then does with it.
fn check_value(value: &Value) {
    let is_json = |text: &str| serde_json::from_str::<IgnoredAny>(text).is_ok();
    let (text, json) = (value.json(), value.to_json());
    if is_json(text) {
        assert_eq!(Value::from(&*value::from_json(text)).to_json(), text);
    }
    if text.is_empty() || value.check().is_err() {
        return;
    }
    let noted = value.to_json_with_notes(&value.images(), |image| image.media_type.into());
    let has_bare_word = text.contains(&format!("{}f", value::ESCAPE));
    assert!(has_bare_word || (is_json(&json) && is_json(&noted)), "{json} is not JSON");
    assert_eq!(Value::from_text(value.to_text().into_owned()).bytes(), value.bytes());
    assert!(!value.preview(20).is_empty());
    if text.starts_with(&format!("{}r", value::ESCAPE)) && text.ends_with('"') {
        assert!(value.as_bytes().is_some() && value.as_string().is_none(), "bytes cannot be read as bytes");
    }
}

/// Decodes a message, which must then encode and decode to the same.
fn decode<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let message: T = postcard::from_bytes(bytes).ok()?;
    let encoded = postcard::to_stdvec(&message).unwrap();
    assert_eq!(postcard::to_stdvec(&postcard::from_bytes::<T>(&encoded).unwrap()).unwrap(), encoded);
    Some(message)
}

fn check_output(Output { requests, state }: Output) {
    for request in requests {
        if let RequestKind::Call { input, .. } = request.kind {
            check_value(&input);
        }
    }
    if let State::Finished(outcome) = state {
        check_value(&outcome.value);
    }
}

fn serve_files(mut bytes: &[u8]) {
    let options = Options { storage_bytes: 100_000, writable: vec!["/".into()], mounts: Vec::new() };
    let mut files = Vfs::new(options, &mut Clock).unwrap();
    while let Ok((request, rest)) = postcard::take_from_bytes::<FsRequest>(bytes) {
        postcard::to_stdvec(&files.apply(Actor::Script, request, &mut Clock)).unwrap();
        bytes = rest;
    }
    check_reload(&files, &stored(&files));
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((kind, rest)) = input.split_first() else { return };
    within(in_proportion(input), || match kind {
        b'O' => decode(rest).map_or((), check_output),
        b'I' => _ = decode::<Input>(rest),
        b'F' => serve_files(rest),
        _ => check_value(&Value::from_text(String::from_utf8_lossy(rest).into_owned())),
    });
});
