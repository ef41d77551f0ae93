//! Intl and the toLocale methods.
//!
//! The formatters are JavaScript over tables of patterns, which `generate/index.mjs` makes. Rust supplies the tables,
//! time zone offsets, collation, plural rules and text boundaries.

#![forbid(unsafe_code)]

mod tables;
mod text;
mod zones;

use rquickjs::{Ctx, Function, Object, Result};

/// The sources of the modules, each named as its file under `js/` is.
pub mod sources {
    macro_rules! sources {
        ($($name:ident $file:literal,)*) => {
            $(#[doc = $file] pub const $name: &str = include_str!(concat!("../js/", $file));)*
        };
    }

    sources! {
        COLLATOR "collator.js",
        DATE_TIME_FORMAT "date-time-format.js",
        DIGITS "digits.js",
        INDEX "index.js",
        LOCALES "locales.js",
        NAMES "names.js",
        NUMBER_FORMAT "number-format.js",
        OPTIONS "options.js",
        PHRASES "phrases.js",
        SEGMENTER "segmenter.js",
        ZONES "zones.js",
    }
}

/// The methods that [`sources::INDEX`] exports.
pub const METHODS: &[(&str, &str)] = &[
    ("Array.prototype", "toLocaleString"),
    ("BigInt.prototype", "toLocaleString"),
    ("Date.prototype", "toLocaleDateString"),
    ("Date.prototype", "toLocaleString"),
    ("Date.prototype", "toLocaleTimeString"),
    ("Number.prototype", "toLocaleString"),
    ("String.prototype", "localeCompare"),
    ("String.prototype", "toLocaleLowerCase"),
    ("String.prototype", "toLocaleUpperCase"),
    ("BigInt64Array.prototype", "toLocaleString"),
    ("BigUint64Array.prototype", "toLocaleString"),
    ("Float16Array.prototype", "toLocaleString"),
    ("Float32Array.prototype", "toLocaleString"),
    ("Float64Array.prototype", "toLocaleString"),
    ("Int8Array.prototype", "toLocaleString"),
    ("Int16Array.prototype", "toLocaleString"),
    ("Int32Array.prototype", "toLocaleString"),
    ("Uint8Array.prototype", "toLocaleString"),
    ("Uint8ClampedArray.prototype", "toLocaleString"),
    ("Uint16Array.prototype", "toLocaleString"),
    ("Uint32Array.prototype", "toLocaleString"),
];

/// Fills the `native` object of [`sources::LOCALES`], which hands it on to the other modules.
pub fn natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    native.set("table", Function::new(ctx.clone(), tables::table)?)?;
    native.set("zoneOffsets", Function::new(ctx.clone(), zones::offsets)?)?;
    native.set("comparison", Function::new(ctx.clone(), text::comparison)?)?;
    native.set("pluralRule", Function::new(ctx.clone(), text::plural_rule)?)?;
    native.set("segments", Function::new(ctx.clone(), text::segments)?)
}
