//! The machine's events as JSON, with references to what JSON cannot hold. `src/portable/batch.ts` resolves those.

use std::convert::Infallible;
use std::ffi::CStr;

use sandkeep_machine::binding::JavaScript;
use sandkeep_machine::{Lent, Opening, Sandbox, Snapshot};
use sandkeep_protocol::value::Value;

use crate::held::{self, Held};
use crate::outbox::add_part;
use crate::wire::to_json;

/// A longer text is a part of its own, where it needs no escapes.
const MAX_INLINE_BYTES: usize = 1 << 10;

pub struct Json;

type Made = Result<String, Infallible>;

fn reference(kind: &str, name: &str, number: u64) -> Made {
    Ok(format!(r#"{{"$":"{kind}","{name}":{number}}}"#))
}

impl JavaScript for Json {
    type Value = String;
    type Error = Infallible;

    fn boolean(&self, value: bool) -> Made {
        Ok(value.to_string())
    }

    fn number(&self, value: f64) -> Made {
        Ok(to_json(&value))
    }

    fn text(&self, value: &str) -> Made {
        if value.len() <= MAX_INLINE_BYTES {
            return Ok(to_json(value));
        }
        reference("text", "part", add_part(value.as_bytes()))
    }

    fn bytes(&self, value: Vec<u8>) -> Made {
        reference("bytes", "part", add_part(&value))
    }

    fn list(&self, items: Vec<String>) -> Made {
        Ok(format!("[{}]", items.join(",")))
    }

    fn object(&self, properties: impl IntoIterator<Item = (&'static CStr, String)>) -> Made {
        let members = properties.into_iter().map(|(name, value)| format!(r#""{}":{value}"#, name.to_string_lossy()));
        Ok(format!("{{{}}}", members.collect::<Vec<_>>().join(",")))
    }

    /// The application's thread gets a copy, and counts that.
    fn parcel(&self, value: Value, counted: Option<Lent>) -> Made {
        let (json, bytes) = (add_part(value.json().as_bytes()), add_part(value.bytes()));
        Ok(format!(r#"{{"$":"parcel","json":{json},"bytes":{bytes},"lasts":{}}}"#, counted.is_some()))
    }

    fn sandbox(&self, sandbox: Sandbox) -> Made {
        reference("sandbox", "id", held::add(Held::Sandbox(sandbox, None)))
    }

    fn opening(&self, opening: Box<Opening>) -> Made {
        reference("kept", "id", held::add(Held::Opening(opening)))
    }

    fn snapshot(&self, snapshot: Box<Snapshot>) -> Made {
        reference("kept", "id", held::add(Held::Snapshot(snapshot)))
    }
}
