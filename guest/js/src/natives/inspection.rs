//! What JavaScript cannot find out about a value by itself.

use rquickjs::promise::PromiseState;
use rquickjs::{Ctx, IntoJs, Object, Promise, Result, Value};

use super::define;
use crate::{errors, quickjs};

/// `[state]` or `[state, result]`.
pub fn promise_state<'js>(ctx: Ctx<'js>, promise: Promise<'js>) -> Result<Vec<Value<'js>>> {
    let state = match promise.state() {
        PromiseState::Pending => "pending",
        PromiseState::Resolved => "fulfilled",
        PromiseState::Rejected => "rejected",
    };
    let result = promise.result().map(|result| result.unwrap_or_else(|error| errors::thrown(&ctx, error)));
    Ok(std::iter::once(state.into_js(&ctx)?).chain(result).collect())
}

/// For the modules that format and convert values.
pub fn inspection<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    define!(ctx, native,
        "classOf" => |object: Value| quickjs::class_name(&object),
        "promiseState" => promise_state,
        "proxyTarget" => quickjs::proxy_target,
    )
}
