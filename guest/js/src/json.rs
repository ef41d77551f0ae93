//! JSON for ordinary data, several times faster than QuickJS's own.
//!
//! Both directions give up on anything unusual, before a script could notice, and leave it to the engine: errors,
//! deep nesting, `toJSON`, accessors, proxies and instances of classes.

mod read;
mod write;

use rquickjs::{Ctx, Result, Value};

use crate::quickjs::data::Heap;
use crate::realm::Realm;

pub use read::{read, read_escaped};
pub use write::{write, write_characters, write_escaped};

/// `JSON.parse` without a reviver, or `undefined`.
pub fn parse<'js>(ctx: Ctx<'js>, text: Value<'js>) -> Option<Value<'js>> {
    Heap::new(&ctx).borrow(&text).with_text(|text| read(&ctx, std::str::from_utf8(text).ok()?))?
}

/// `JSON.stringify` without a replacer, or `undefined`.
pub fn stringify<'js>(ctx: Ctx<'js>, value: Value<'js>, indent: usize) -> Result<Option<Value<'js>>> {
    let json = write(&value, indent);
    if sandkeep_runtime::is_stopping() {
        return Err(Realm::current().halt(&ctx));
    }
    Ok(json.and_then(|json| Heap::new(&ctx).text(&json)).map(|text| text.into_value(&ctx)))
}
