//! Top-level names in a form that any guest build can read.
//!
//! The document is `{ "version": 1, "names": [[name, value], …], "nodes": [node, …], "lost": [description, …] }`.
//!
//! A value is a JSON primitive, `[index]` for a node, or one of `["undefined"]`, `["number", "NaN"]`,
//! `["bigint", digits]`, `["symbol", key]`, `["wellKnown", name]`, `["builtin", module, key…]`, `["tool", path]` and
//! `["lost"]`. The module of a global is `""`.
//!
//! A node is an object with a `type`, and with what that type needs:
//!
//! | `type` | Fields |
//! |---|---|
//! | `Object` | |
//! | `Error` | `items`: the frames of its stack |
//! | `Array` | `length`, and `items` up to the first hole |
//! | `Map`, `Set` | `items`; a map's alternate between key and value |
//! | `Date` | `items`: its time |
//! | `RegExp` | `items`: its source and flags |
//! | `ArrayBuffer` | `base64` |
//! | `DataView`, `Uint8Array`… | `items`: its buffer, offset and length |
//! | `Function` | `source` and `name` |
//! | `Prototype` | `items`: the function whose `prototype` it is |
//!
//! Any node may have `prototype` (a value), `sealed` (it is not extensible), and `properties`: each is `[key, value]`,
//! `[key, value, flags]` or `[key, getter, flags, setter]`, with flags for configurable (1), writable (2) and
//! enumerable (4).

mod export;
mod origins;

use crate::errors;
use crate::realm::Realm;

/// The top-level names, if there are any. This runs none of the scripts' code, and changes nothing that they can see.
pub fn export() -> Option<String> {
    let realm = Realm::main();
    if realm.runs.get() == 0 {
        return None;
    }
    realm.enter(|ctx| {
        export::export(ctx).unwrap_or_else(|error| {
            errors::thrown(ctx, error);
            Some(
                r#"{"version":1,"names":[],"nodes":[],"lost":["every JavaScript variable (they could not be read)"]}"#
                    .into(),
            )
        })
    })
}

/// Takes over what [`export`] gave, in a realm that has not run yet, and describes each thing that was not carried.
pub fn import(json: &str) -> Vec<String> {
    let realm = Realm::main();
    realm.runs.set(realm.runs.get() + 1);
    let lost = realm.enter(|ctx| {
        realm.call(ctx, ("internal/restore", "restore"), (json,)).unwrap_or_else(|error| {
            errors::thrown(ctx, error);
            vec!["every JavaScript variable (they could not be read)".into()]
        })
    });
    realm.discard_jobs();
    lost
}
