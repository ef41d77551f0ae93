//! Calling tools, and finding out about them.

use std::collections::BTreeSet;

use rquickjs::{Ctx, Function, IntoJs, Object, Result, Value};
use sandkeep_runtime::catalog::{self, Entry};
use sandkeep_runtime::fs;

use super::define;
use crate::realm::Realm;
use crate::run::{Run, completion};
use crate::values::Purpose;
use crate::{errors, toolbox, values};

/// The globals that answer at once if the catalog has been fetched before the script starts.
pub const DISCOVERY: [&str; 3] = ["listTools", "searchTools", "describeTool"];

/// Through these a script can reach a global that it does not mention.
const REFLECTION: [&str; 4] = ["globalThis", "global", "eval", "Function"];

/// Makes globals of the tools that a script can reach, unless their names are taken.
pub fn define_tools(ctx: &Ctx, mentions: &BTreeSet<String>) -> Result<()> {
    if mentions.is_empty() {
        return Ok(());
    }
    let needs_all = REFLECTION.iter().any(|name| mentions.contains(*name));
    if (needs_all || mentions.contains("attach")) && !values::is_first_edition() {
        Realm::current().call::<()>(ctx, ("internal/attach", "defineGlobal"), ())?;
    }
    let names: BTreeSet<String> = toolbox::with(|toolbox| {
        toolbox.globals().filter(|name| needs_all || mentions.contains(&**name)).map(Into::into).collect()
    });
    names.into_iter().try_for_each(|name| Realm::current().call(ctx, ("internal/tools", "defineGlobal"), (name,)))
}

/// Calls back with `{ value }`, or with `{ code, message, details }`.
fn call<'js>(ctx: Ctx<'js>, tool: String, input: Value<'js>, callback: Function<'js>) -> Result<u32> {
    let input = values::encode(input, Purpose::Input, "")?;
    let run = Run::current(&ctx)?;
    let answer = sandkeep_runtime::call_tool(tool, input);
    Ok(run.start(callback, async move {
        let answer = answer.await;
        completion(move |ctx| {
            let result = Object::new_proto(ctx.clone(), None)?;
            match answer {
                Ok(value) => result.set("value", values::decode(ctx, &value)?)?,
                Err(error) => {
                    result.set("code", error.code)?;
                    result.set("message", error.message)?;
                    result.set("details", values::decode(ctx, &error.details.into())?)?;
                }
            }
            Ok(result.into_value())
        })
    }))
}

/// Calls back with the JSON Schema of a tool's input, if one is known.
fn fetch_schema<'js>(ctx: Ctx<'js>, tool: String, callback: Function<'js>) -> Result<u32> {
    Ok(Run::current(&ctx)?.start(callback, async move {
        let schema = catalog::fetch(Some(&tool)).await.ok().and_then(|mut entries| entries.pop()?.input_schema);
        completion(move |ctx| ctx.json_parse(schema.unwrap_or_default().to_string()))
    }))
}

/// For `tools.js`.
pub fn tools<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    define!(ctx, native,
        "call" => call,
        "fetchSchema" => fetch_schema,
        "captureFrames" => errors::capture_frames,
        "formatStack" => errors::format_stack,
        "find" => |path: String| toolbox::with(|toolbox| toolbox.find(&path).map(str::to_owned)),
        "contains" => |path: String| toolbox::with(|toolbox| toolbox.contains(&path)),
        "members" => |path: String| toolbox::with(|toolbox| Vec::from_iter(toolbox.members(&path).into_iter().map(str::to_owned))),
        "hasHandler" => || toolbox::with(|toolbox| toolbox.has_handler),
    )
}

/// Adds a file to the run's attachments. Gives `[code, reason]` if that fails.
fn attach(ctx: Ctx, path: String) -> Result<Option<Vec<String>>> {
    let attached = fs::attach(&Run::current(&ctx)?.process.path(path.as_bytes()));
    Ok(attached.err().map(|errno| vec![errno.code().into(), fs::attach_failure(errno)]))
}

/// For `attach.js`.
pub fn attachments<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    define!(ctx, native, "attach" => attach, "isTool" => || toolbox::with(|toolbox| toolbox.contains("attach")))
}

/// Asks the host which tools are granted, and keeps the answer for the run.
pub async fn fetch_catalog(run: &Run) {
    if let Ok(entries) = catalog::fetch(None).await {
        run.catalog.get_or_init(|| entries);
    }
}

fn fetch_catalog_later<'js>(ctx: Ctx<'js>, callback: Function<'js>) -> Result<u32> {
    Ok(Run::current(&ctx)?.start(callback, async {
        let entries = catalog::fetch(None).await.unwrap_or_default();
        completion(move |ctx| {
            Run::current(ctx)?.catalog.get_or_init(|| entries);
            true.into_js(ctx)
        })
    }))
}

/// `[name, description, declaration]` of every tool, or of those that match a query. Nothing if they are not known yet.
fn entries(ctx: Ctx, query: Option<String>) -> Result<Option<Vec<Vec<String>>>> {
    let row = |entry: &Entry| vec![entry.name.clone(), entry.description.clone(), entry.declaration.clone()];
    let brief_row = |entry: &Entry| match &entry.brief {
        Some(brief) => {
            vec![entry.name.clone(), entry.description.lines().next().unwrap_or_default().into(), brief.clone()]
        }
        None => row(entry),
    };
    Ok(Run::current(&ctx)?.catalog.get().map(|entries| match query {
        Some(query) => catalog::search(entries, &query).into_iter().map(brief_row).collect(),
        None => entries.iter().map(row).collect(),
    }))
}

/// For `discovery.js`.
pub fn discovery<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    define!(ctx, native, "fetch" => fetch_catalog_later, "entries" => entries, "captureFrames" => errors::capture_frames)
}
