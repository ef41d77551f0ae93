//! The Node modules and web globals that scripts can use.

use rquickjs::{Ctx, Object};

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

/// Every built-in module.
pub const MODULES: &[Module] = &[];
