//! The natives of `fs.glob` and `path.matchesGlob`, which match names as the shell does.

use rquickjs::{Ctx, Function, Object, Result};
use sandkeep_pattern::{Glob, GlobOptions};

use crate::handle::Handle;

fn compile(pattern: String) -> Handle<Glob> {
    // A backslash quotes nothing in Node's globs.
    let pattern = pattern.replace('\\', "\\\\");
    Handle::new(Glob::new(pattern.as_bytes(), GlobOptions { extglob: true, ..GlobOptions::default() }))
}

fn is_match(glob: Handle<Glob>, name: String) -> bool {
    (!name.starts_with('.') || glob.names_leading_dot()) && glob.is_match(name.as_bytes())
}

pub(crate) fn natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    functions!(ctx, native, { "compile": compile, "isMatch": is_match, })
}
