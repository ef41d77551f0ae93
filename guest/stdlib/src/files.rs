//! The natives of `internal/fs/calls`. Paths are absolute, and a failure throws the bare code, such as `"ENOENT"`.
//!
//! No call leaves a file open, since a script may keep a descriptor from one run to the next.

use rquickjs::convert::List;
use rquickjs::{Ctx, Function, IntoJs, Object, Result, String as JsString, TypedArray, Value};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, APPEND, File, FileKind, Metadata, OpenOptions};

use crate::bytes::{Data, to_text};

const WRITE: OpenOptions = OpenOptions { write: true, ..OpenOptions::READ };

/// The outcome of a file operation, which becomes a value or a thrown code.
struct Outcome<T>(std::result::Result<T, Errno>);

impl<T> Outcome<T> {
    fn or_throw(self, ctx: &Ctx) -> Result<T> {
        match self.0 {
            Ok(value) => Ok(value),
            Err(errno) => Err(ctx.throw(errno.code().into_js(ctx)?)),
        }
    }
}

impl<'js, T: IntoJs<'js>> IntoJs<'js> for Outcome<T> {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        self.or_throw(ctx)?.into_js(ctx)
    }
}

/// The file-type bits of a POSIX mode.
fn type_bits(kind: FileKind) -> u32 {
    match kind {
        FileKind::File => 0o100_000,
        FileKind::Directory => 0o040_000,
        FileKind::Symlink => 0o120_000,
    }
}

fn read_text<'js>(ctx: Ctx<'js>, path: String) -> Result<JsString<'js>> {
    to_text(&ctx, &Outcome(fs::read(&path)).or_throw(&ctx)?)
}

fn read_range<'js>(ctx: Ctx<'js>, path: String, offset: f64, most: f64) -> Result<TypedArray<'js, u8>> {
    let read = || {
        let file = File::open(&path, OpenOptions::READ)?;
        let length = file.stat()?.size.saturating_sub(offset as u64).min(most as u64);
        let mut content = vec![0; i32::try_from(length).map_err(|_| Errno::Invalid)? as usize];
        let filled = file.read_at(offset as u64, &mut content)?;
        content.truncate(filled);
        Ok(content)
    };
    let content: Vec<u8> = Outcome(read()).or_throw(&ctx)?;
    TypedArray::new(ctx, content)
}

/// Without an offset, the data goes to the end.
fn write_at(path: String, offset: Option<f64>, data: Data) -> Outcome<()> {
    let offset = offset.map_or(APPEND, |offset| offset as u64);
    Outcome(File::open(&path, WRITE).and_then(|file| file.write_at(offset, &data.bytes())))
}

fn append(path: String, data: Data) -> Outcome<()> {
    Outcome(File::open(&path, OpenOptions::UPDATE).and_then(|file| file.write_at(APPEND, &data.bytes())))
}

fn touch(path: String, write: bool, create: bool, exclusive: bool, truncate: bool) -> Outcome<()> {
    Outcome(File::open(&path, OpenOptions { write, create, exclusive, truncate }).map(drop))
}

fn stat(path: String, follow: bool) -> Outcome<Vec<f64>> {
    let fields = |Metadata { kind, size, mode, modified_ms, inode, links }| {
        vec![f64::from(type_bits(kind) | mode), size as f64, modified_ms as f64, inode as f64, f64::from(links)]
    };
    Outcome(if follow { fs::stat(&path) } else { fs::link_stat(&path) }.map(fields))
}

fn read_dir(path: String) -> Outcome<Vec<List<(String, u32)>>> {
    let pair = |entry: fs::DirEntry| List((entry.name, type_bits(entry.kind)));
    Outcome(fs::read_dir(&path).map(|entries| entries.into_iter().map(pair).collect()))
}

fn truncate(path: String, length: f64) -> Outcome<()> {
    Outcome(File::open(&path, WRITE).and_then(|file| file.truncate(length as u64)))
}

pub(crate) fn natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    functions!(ctx, native, {
        "readText": read_text,
        "readRange": read_range,
        "write": |path: String, data: Data| Outcome(fs::write(&path, &data.bytes())),
        "writeAt": write_at,
        "append": append,
        "touch": touch,
        "stat": stat,
        "readDir": read_dir,
        "truncate": truncate,
        "makeDir": |path: String| Outcome(fs::make_dir(&path)),
        "removeFile": |path: String| Outcome(fs::remove_file(&path)),
        "removeDir": |path: String| Outcome(fs::remove_dir(&path)),
        "rename": |from: String, to: String| Outcome(fs::rename(&from, &to)),
        "symlink": |path: String, target: String| Outcome(fs::symlink(&target, &path)),
        "link": |existing: String, path: String| Outcome(fs::link(&existing, &path)),
        "readLink": |path: String| Outcome(fs::read_link(&path)),
        "realPath": |path: String| Outcome(fs::real_path(&path)),
        "setMode": |path: String, mode: u32| Outcome(fs::set_mode(&path, mode)),
        "setModified": |path: String, time_ms: f64| Outcome(fs::set_modified(&path, time_ms as i64)),
        "checkWritable": |path: String| Outcome(fs::check_writable(&path)),
    })
}
