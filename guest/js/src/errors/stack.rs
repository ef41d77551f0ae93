//! Stack traces in V8's form, with the script's own frames alone, at their positions as written.

use std::cell::Cell;
use std::fmt::Write;
use std::rc::Rc;

use rquickjs::function::This;
use rquickjs::{Array, Coerced, Ctx, FromJs, Function, Object, Persistent, Result, Value};

use super::messages;
use crate::quickjs;
use crate::realm::Realm;
use crate::run::Kept;
use crate::source::{Script, Site, SiteKind};

/// As many as V8 shows.
const SHOWN_FRAMES: usize = 10;

thread_local! {
    /// Whether [`capture_frames`] is waiting for the frames.
    static IS_CAPTURING: Cell<bool> = const { Cell::new(false) };
    /// The frames that it waited for.
    static CAPTURED: Cell<Option<Kept>> = const { Cell::new(None) };
}

/// A call of one of the script's own functions.
pub struct Frame {
    pub script: Rc<Script>,
    /// The last position that QuickJS knows of: that of a statement, a name or an operand.
    pub offset: u32,
    /// The name of the function that this one was calling, unless it failed by itself.
    pub callee: Option<String>,
    function: String,
}

impl Frame {
    /// The code that a site acts on.
    pub fn subject(&self, site: &Site) -> &str {
        site.subject.source_text(self.script.javascript())
    }

    /// The name with which a site's subject ends.
    pub fn last_name(&self, site: &Site) -> &str {
        self.subject(site).rsplit('.').next().unwrap_or_default().trim()
    }

    /// The sites of the frame's function, and the first name that it reads later. Had that been read, the position
    /// would be that name's.
    fn own_sites(&self) -> (impl Iterator<Item = &Site>, Option<&Site>) {
        let (all, offset) = (self.script.sites(), self.offset);
        let functions = all.iter().map(|site| site.function).filter(|it| it.start < offset && offset < it.end);
        let function = functions.min_by_key(|span| span.size());
        let own = all.iter().filter(move |site| function.is_none_or(|function| site.function == function));
        (own.clone(), own.clone().find(|site| site.kind == SiteKind::Name && site.offset > offset))
    }

    /// The next site of these kinds, if the frame can have reached it. A declaration has no position of its own.
    pub fn next_site(&self, kinds: &[SiteKind]) -> Option<&Site> {
        let all = self.script.sites();
        let next_name = all.iter().find(|site| site.kind == SiteKind::Name && site.offset > self.offset);
        let reach = self.offset..=next_name.map_or(u32::MAX, |name| name.offset);
        let reached = all.iter().filter(|site| kinds.contains(&site.kind) && reach.contains(&site.extent.start));
        reached.min_by_key(|site| site.extent.start)
    }

    /// The sites of these kinds at which the frame may stand, the innermost first.
    pub fn sites(&self, kinds: &[SiteKind]) -> Vec<&Site> {
        let ((own, next_name), offset) = (self.own_sites(), self.offset);
        let around =
            |site: &&Site| kinds.contains(&site.kind) && (site.extent.start..site.extent.end).contains(&offset);
        let mut sites: Vec<_> = own.filter(around).collect();
        sites.sort_by_key(|site| site.extent.size());
        let reached =
            sites.iter().skip(1).take_while(|site| next_name.is_none_or(|name| name.offset >= site.extent.end));
        sites.truncate(1 + reached.count());
        sites
    }

    /// Where the frame really stands.
    fn exact_offset(&self) -> u32 {
        let calls = self.sites(&[SiteKind::Call, SiteKind::New]);
        let site = match &self.callee {
            Some(callee) => calls.iter().find(|site| self.last_name(site) == callee).or(calls.first()),
            None => calls.iter().rfind(|site| self.last_name(site).ends_with("Error")),
        };
        site.map_or(self.offset, |site| site.offset)
    }
}

fn ask<'js, T: FromJs<'js>>(site: &Object<'js>, method: &str) -> Result<T> {
    site.get::<_, Function>(method)?.call((This(site.clone()),))
}

/// The script's own frames among QuickJS's call sites. `first_callee` overrides what the innermost was calling.
fn own_frames(sites: &Array, mut first_callee: Option<String>) -> Result<Vec<Frame>> {
    let realm = Realm::current();
    let (mut frames, mut callee) = (Vec::new(), None);
    for site in sites.iter::<Object>() {
        let site = site?;
        let function = ask::<Option<String>>(&site, "getFunctionName")?.unwrap_or_default();
        if let Some(script) = ask::<Option<String>>(&site, "getFileName")?.and_then(|name| realm.script(&name)) {
            let [line, column] = [ask::<i32>(&site, "getLineNumber")?, ask(&site, "getColumnNumber")?];
            let offset = script.offset(line.max(0) as u32, column.max(0) as u32);
            frames.push(Frame { script, offset, callee: first_callee.take().or(callee), function: function.clone() });
        }
        callee = Some(function);
        if frames.len() == SHOWN_FRAMES {
            break;
        }
    }
    Ok(frames)
}

fn text(error: &Object, key: &str) -> Result<Option<String>> {
    let value = error.get::<_, Option<Coerced<rquickjs::String>>>(key)?;
    value.map(|text| text.to_string_lossy()).transpose()
}

/// The stack of an object. That of a real error has only its frames: `language.js` adds the heading when it is read.
fn describe(error: &Object, frames: &[Frame]) -> Result<String> {
    let name = text(error, "name")?.unwrap_or_else(|| "Error".into());
    let mut message = text(error, "message")?.unwrap_or_default();
    let mut culprit = None;
    if error.is_error()
        && let Some(better) = messages::improve(error.ctx(), &name, &message, frames.first())
    {
        (message, culprit) = better;
        error.set("message", &message)?;
    }
    let mut stack = match () {
        () if error.is_error() => String::new(),
        () if message.is_empty() => name,
        () => format!("{name}: {message}"),
    };
    for frame in frames {
        let position = frame.script.position(culprit.take().unwrap_or_else(|| frame.exact_offset()));
        let place = format!("{}:{}:{}", frame.script.name, position.line, position.column);
        _ = match frame.function.as_str() {
            "" => write!(stack, "\n    at {place}"),
            function => write!(stack, "\n    at {function} ({place})"),
        };
    }
    Ok(stack)
}

/// Leaves out the constructors of the error's own classes, so that its position is that of `new`.
fn skip_constructors(error: &Object, frames: &mut Vec<Frame>) -> Result<()> {
    let mut classes = Vec::new();
    for prototype in std::iter::successors(error.get_prototype(), Object::get_prototype).take(SHOWN_FRAMES) {
        let class = prototype.get::<_, Value>("constructor")?.into_object();
        classes.extend(class.map(|class| text(&class, "name")).transpose()?.flatten().filter(|name| !name.is_empty()));
    }
    frames.drain(..frames.iter().take_while(|frame| classes.contains(&frame.function)).count());
    Ok(())
}

/// Keeps the position of a thrown value that cannot carry it.
fn note_thrown<'js>(ctx: &Ctx<'js>, value: &Value<'js>, frames: &[Frame]) -> Result<()> {
    let (Some(run), Some(frame)) = (Realm::current().run.borrow().clone(), frames.first()) else { return Ok(()) };
    if frame.callee.is_none() {
        let position = frame.script.position(frame.offset);
        run.thrown.replace(Some((Persistent::save(ctx, value.clone()), frame.script.name.clone(), position)));
    }
    Ok(())
}

/// QuickJS's `Error.prepareStackTrace`, which it calls for each new error and for values that are thrown.
pub fn prepare_stack<'js>(ctx: Ctx<'js>, error: Value<'js>, sites: Value<'js>) -> Result<Option<String>> {
    let realm = Realm::current();
    if realm.is_halted() {
        // Whatever fails in a run that is ending, no `catch` may see it.
        quickjs::make_uncatchable(&error);
        return Ok(None);
    }
    if IS_CAPTURING.take() {
        CAPTURED.set(Some(Persistent::save(&ctx, sites)));
        return Ok(None);
    }
    realm.with_spare_stack(|| {
        let mut frames = own_frames(&sites.get()?, None)?;
        if let Some(error) = error.as_object().filter(|error| error.is_error()) {
            skip_constructors(error, &mut frames)?;
        }
        if !error.is_error() {
            note_thrown(&ctx, &error, &frames)?;
        }
        error.as_object().map(|error| describe(error, &frames)).transpose()
    })
}

/// The present call sites, unexamined, for an error that may be needed later.
pub fn capture_frames(ctx: Ctx) -> Result<Option<Value>> {
    IS_CAPTURING.set(true);
    let made = quickjs::new_error(&ctx);
    IS_CAPTURING.set(false);
    let frames = CAPTURED.take();
    made?;
    frames.map(|frames| frames.restore(&ctx)).transpose()
}

/// The frames that `error` would have, had it been made where these frames were captured, in a call of `callee`.
pub fn format_stack<'js>(error: Object<'js>, sites: Option<Array<'js>>, callee: String) -> Result<String> {
    describe(&error, &sites.map(|sites| own_frames(&sites, Some(callee))).transpose()?.unwrap_or_default())
}
