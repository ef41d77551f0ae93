//! The Rust half of this crate's modules. Each function here fills the `native` object of one or two of them.

mod inspection;
mod loader;
mod process;
mod tools;

use rquickjs::{Ctx, Object, Persistent, Result};

pub use inspection::inspection;
pub use loader::{find_file, import_dynamically, loader, resolve, restore};
pub use process::{NODE_VERSION, SCRIPT_FILE, process, shell, stdio, timers};
pub use tools::{DISCOVERY, attachments, define_tools, discovery, fetch_catalog, tools};

use crate::run::Run;

/// Adds functions to a `native` object.
macro_rules! define {
    ($ctx:ident, $native:ident, $($name:literal => $function:expr),+ $(,)?) => {{
        $($native.set($name, rquickjs::Function::new($ctx.clone(), $function)?)?;)+
        Ok(())
    }};
}
use define;

/// For a module that has no natives.
pub fn none<'js>(_: &Ctx<'js>, _: &Object<'js>) -> Result<()> {
    Ok(())
}

/// The object on which modules keep what must not outlast the run.
fn run_state<'js>(ctx: Ctx<'js>) -> Result<Object<'js>> {
    let run = Run::current(&ctx)?;
    if let Some(state) = run.state.get() {
        return state.clone().restore(&ctx);
    }
    let state = Object::new_proto(ctx.clone(), None)?;
    run.state.get_or_init(|| Persistent::save(&ctx, state.clone()));
    Ok(state)
}
