//! The Node modules and web globals that scripts can use.

use rquickjs::{Ctx, Object};
use sandkeep_intl::{self as intl, sources};

/// Sets named functions on a module's `native` object.
macro_rules! functions {
    ($ctx:expr, $native:expr, { $($name:literal: $function:expr,)* }) => {{
        $($native.set($name, Function::new($ctx.clone(), $function)?)?;)*
        Ok(())
    }};
}

mod bytes;
mod compression;
mod databases;
mod files;
mod globs;
mod handle;
mod hashes;
mod rows;
mod tables;
mod urls;
mod workbooks;
mod yaml;

/// A built-in module, which the engine evaluates on first use.
pub struct Module {
    /// The name that `require` takes. Names that start with `internal/` are hidden from scripts.
    pub name: &'static str,
    /// A CommonJS body, which gets `module`, `exports`, `require` and `native`.
    pub source: &'static str,
    /// Fills the object that the body gets as `native`.
    pub natives: for<'js> fn(&Ctx<'js>, &Object<'js>) -> rquickjs::Result<()>,
    /// Lazy globals, each of which stands for the export of its name.
    pub globals: &'static [&'static str],
    /// Lazy methods: `("Date.prototype", "toLocaleString")` calls `exports.methods["Date.prototype.toLocaleString"]`.
    pub methods: &'static [(&'static str, &'static str)],
}

impl Module {
    const fn new(name: &'static str, source: &'static str) -> Self {
        Self { name, source, natives: |_, _| Ok(()), globals: &[], methods: &[] }
    }
}

/// A module whose source is a file under `js/`.
macro_rules! module {
    ($name:literal, $file:literal $(, $field:ident: $value:expr)*) => {
        Module { $($field: $value,)* ..Module::new($name, include_str!(concat!("../js/", $file))) }
    };
}

/// Every built-in module. As a `const`, their sources would be in the guest's memory once for each unit that uses them.
pub static MODULES: &[Module] = &[
    module!("assert", "assert.js"),
    Module::new("assert/strict", "module.exports = require('assert').strict"),
    module!("buffer", "buffer.js", globals: &["Buffer"]),
    module!("crypto", "crypto/index.js", globals: &["crypto"]),
    module!("csv", "csv/index.js", globals: &["csv"]),
    module!("events", "events.js"),
    module!("fs", "fs/index.js", globals: &["fs"]),
    module!("fs/promises", "fs/promises.js"),
    module!("js-yaml", "yaml/js-yaml.js"),
    module!("os", "os.js"),
    module!("path", "path.js"),
    Module::new("path/posix", "module.exports = require('path')"),
    module!("querystring", "querystring.js"),
    module!("readline", "readline.js"),
    Module::new("readline/promises", "module.exports = require('readline')"),
    module!("sqlite", "sqlite/index.js", natives: databases::connection_natives),
    module!("stream", "stream/index.js"),
    module!("stream/consumers", "stream/consumers.js"),
    module!("stream/promises", "stream/promises.js"),
    module!("string_decoder", "string-decoder.js"),
    module!("timers/promises", "timers-promises.js"),
    module!("url", "url.js", natives: urls::natives, globals: &["URL", "URLSearchParams"]),
    module!("util", "util/index.js"),
    module!("util/types", "util/types.js"),
    module!("xlsx", "xlsx/index.js"),
    module!("yaml", "yaml/yaml.js"),
    module!("zlib", "zlib.js", natives: compression::natives),
    module!("internal/bytes", "bytes.js", natives: bytes::natives),
    module!("internal/crypto/primitives", "crypto/primitives.js", natives: hashes::natives),
    module!("internal/crypto/subtle", "crypto/subtle.js"),
    module!("internal/csv/delimiter", "csv/delimiter.js"),
    module!("internal/csv/input", "csv/input.js"),
    module!("internal/csv/messages", "csv/messages.js"),
    module!("internal/csv/options", "csv/options.js"),
    module!("internal/csv/reader", "csv/reader.js", natives: tables::reader_natives),
    module!("internal/csv/stringify", "csv/stringify.js", natives: tables::writer_natives),
    module!("internal/errors", "errors.js"),
    module!("internal/fs/calls", "fs/calls.js", natives: files::natives),
    module!("internal/fs/descriptors", "fs/descriptors.js"),
    module!("internal/fs/directories", "fs/directories.js"),
    module!("internal/fs/entries", "fs/entries.js"),
    module!("internal/fs/files", "fs/files.js"),
    module!("internal/fs/glob", "fs/glob.js", natives: globs::natives),
    module!("internal/fs/streams", "fs/streams.js"),
    Module { globals: &["Intl"], methods: intl::METHODS, ..Module::new("internal/intl", sources::INDEX) },
    Module { natives: intl::natives, ..Module::new("internal/intl/locales", sources::LOCALES) },
    Module::new("internal/intl/collator", sources::COLLATOR),
    Module::new("internal/intl/date-time-format", sources::DATE_TIME_FORMAT),
    Module::new("internal/intl/digits", sources::DIGITS),
    Module::new("internal/intl/names", sources::NAMES),
    Module::new("internal/intl/number-format", sources::NUMBER_FORMAT),
    Module::new("internal/intl/options", sources::OPTIONS),
    Module::new("internal/intl/phrases", sources::PHRASES),
    Module::new("internal/intl/segmenter", sources::SEGMENTER),
    Module::new("internal/intl/zones", sources::ZONES),
    module!("internal/sqlite/checks", "sqlite/checks.js"),
    module!("internal/sqlite/functions", "sqlite/functions.js"),
    module!("internal/sqlite/statement", "sqlite/statement.js", natives: databases::statement_natives),
    module!("internal/sqlite/tag-store", "sqlite/tag-store.js"),
    module!("internal/stdin-stream", "stream/stdin.js"),
    module!("internal/stream/base", "stream/base.js"),
    module!("internal/stream/readable", "stream/readable.js"),
    module!("internal/stream/writable", "stream/writable.js"),
    module!("internal/util/difference", "util/difference.js"),
    module!("internal/util/equality", "util/equality.js"),
    module!("internal/yaml", "yaml/core.js", natives: yaml::natives),
    module!("internal/util/parse-args", "util/parse-args.js"),
    module!("internal/web/blob", "web/blob.js", globals: &["Blob"]),
    module!("internal/web/clone", "web/clone.js", globals: &["structuredClone"]),
    module!("internal/web/encoding", "web/encoding.js", globals: &["TextDecoder", "TextEncoder"]),
    module!(
        "internal/web/events",
        "web/events.js",
        globals: &["AbortController", "AbortSignal", "CustomEvent", "Event", "EventTarget"]
    ),
    module!("internal/xlsx/addresses", "xlsx/addresses.js"),
    module!("internal/xlsx/build", "xlsx/build.js"),
    module!("internal/xlsx/cells", "xlsx/cells.js", natives: workbooks::format_natives),
    module!("internal/xlsx/convert", "xlsx/convert.js"),
    module!("internal/xlsx/options", "xlsx/options.js"),
    module!("internal/xlsx/read", "xlsx/read.js", natives: workbooks::reader_natives),
    module!("internal/xlsx/write", "xlsx/write.js", natives: workbooks::writer_natives),
];
