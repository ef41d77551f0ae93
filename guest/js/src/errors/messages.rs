//! QuickJS's messages, reworded as V8's, which models know and which name the culprit.

use rquickjs::{Ctx, Object};

use super::stack::Frame;
use crate::realm::Realm;
use crate::source::{Site, SiteKind};
use crate::{modules, toolbox};

/// A message, and the offset to point at if that is better known than the frame's.
type Improved = (String, Option<u32>);

const REWORDED: &[(&str, &str)] = &[
    ("expecting hex digit", "URI malformed"),
    ("BigInt division by zero", "Division by zero"),
    ("circular reference", "Converting circular structure to JSON"),
    ("invalid array length", "Invalid array length"),
    ("Date value is NaN", "Invalid time value"),
    ("empty array", "Reduce of empty array with no initial value"),
    ("BigInt are forbidden in JSON.stringify", "Do not know how to serialize a BigInt"),
    ("cannot convert BigInt to number", "Cannot mix BigInt and other types, use explicit conversions"),
    ("malformed UTF-8", "URI malformed"),
];

const NO_NETWORK: &str = "There is no network here: call a tool. listTools() shows them";
const NO_BROWSER: &str = "This is not a browser. The global object is globalThis, and files are in fs";

/// What to use in place of a global that does not exist here.
fn advice(name: &str) -> Option<String> {
    let realm = Realm::current();
    let (nearest, has_handler) = toolbox::with(|toolbox| {
        (toolbox.nearest(name, |root| realm.names.borrow().reserved.contains(root)), toolbox.has_handler)
    });
    let suggestion = (!nearest.is_empty()).then(|| format!("Did you mean the tool {}?", nearest.join(" or ")));
    match name {
        "fetch" | "XMLHttpRequest" | "WebSocket" | "axios" => {
            Some(format!("{NO_NETWORK}.{}", suggestion.map(|it| format!(" {it}")).unwrap_or_default()))
        }
        "window" | "document" | "localStorage" | "DOMParser" => Some(format!("{NO_BROWSER}.")),
        _ if modules::public_names().any(|module| module == name) => {
            Some(format!("Load it first: const {name} = require('{name}')"))
        }
        _ => suggestion.or_else(|| has_handler.then(|| format!("If it is a tool, call it as tools.{name}"))),
    }
}

/// Code as V8 shows it in a message: on one line, and without the arguments of calls.
fn abridge(code: &str) -> String {
    let mut depth = 0_usize;
    let mut short = String::new();
    for character in code.lines().map(str::trim).flat_map(str::chars) {
        depth = depth.saturating_sub(usize::from(character == ')'));
        if depth == 0 {
            short.push(character);
            short.push_str(if character == '(' { "..." } else { "" });
        }
        depth += usize::from(character == '(');
    }
    let start = short.char_indices().rev().nth(100).map_or(0, |(index, _)| index);
    format!("{}{}", if start > 0 { "…" } else { "" }, &short[start..])
}

/// How likely it is that a callee exists, from 0. In `f(g(x))` QuickJS gives both calls one position.
fn familiarity(ctx: &Ctx, frame: &Frame, site: &Site) -> u8 {
    let globals = ctx.globals();
    let has = |object: &Object, key: &str| object.contains_key(key).unwrap_or(false);
    let mut path = frame.subject(site).split('.');
    let root = path.next().unwrap_or_default();
    let found = path.try_fold(globals.get::<_, Object>(root).ok(), |owner, key| Some(owner?.get(key).ok()));
    if found.flatten().is_some_and(|callee| callee.is_function()) {
        return 2;
    }
    let prototype = |class: &str| globals.get::<_, Object>(class).and_then(|it| it.get::<_, Object>("prototype"));
    let mut prototypes = ["Array", "String", "Map", "Set", "Promise"].into_iter().flat_map(prototype);
    u8::from(prototypes.any(|prototype| has(&prototype, frame.last_name(site))))
}

fn not_callable(ctx: &Ctx, frame: &Frame, kind: SiteKind, what: &str) -> Option<Improved> {
    let mut sites = frame.sites(&[SiteKind::Call, SiteKind::New]);
    if let Some(callee) = &frame.callee {
        let site = sites.iter().find(|site| frame.last_name(site) == callee).or(sites.first())?;
        return Some((format!("An argument of {} is not {what}", abridge(frame.subject(site))), Some(site.offset)));
    }
    // The script's own `new TypeError('not a function')` stays as it is.
    sites.first().filter(|site| !frame.last_name(site).ends_with("Error"))?;
    sites.retain(|site| site.kind == kind || kind == SiteKind::Call);
    if sites.len() > 1 {
        let rated: Vec<_> = sites.iter().map(|site| (familiarity(ctx, frame, site), *site)).collect();
        let least = rated.iter().map(|(rating, _)| *rating).min()?;
        sites = rated.into_iter().filter(|(rating, _)| *rating == least).map(|(_, site)| site).collect();
    }
    let first = sites.first()?;
    let what = if first.kind == SiteKind::New { "a constructor" } else { what };
    let names: Vec<_> = sites.iter().map(|site| abridge(frame.subject(site))).collect();
    let advice = names[0].strip_prefix("globalThis.").and_then(advice).map(|it| format!(". {it}")).unwrap_or_default();
    Some((format!("{} is not {what}{advice}", names.join(" or ")), Some(first.offset)))
}

/// The frame, if its own code failed, and not something that it called.
fn failing(frame: Option<&Frame>) -> Option<&Frame> {
    frame.filter(|frame| frame.callee.is_none())
}

/// The first place, from the frame's position on, at which a name or property is used.
fn next_use(frame: Option<&Frame>, kind: SiteKind, name: &str) -> Option<u32> {
    let frame = failing(frame)?;
    let sites = frame.script.sites();
    // A property of a call's result comes after the arguments, and a property that is written before its value.
    let is_near = |site: &&Site| site.offset >= frame.offset || kind == SiteKind::Member;
    let uses = sites.iter().filter(|site| site.kind == kind && frame.subject(site) == name).filter(is_near);
    let is_around = |site: &Site| (site.extent.start..=site.extent.end).contains(&frame.offset);
    let site = uses.min_by_key(|site| (!is_around(site), site.offset.abs_diff(frame.offset)))?;
    let [line, near] = [site.offset, frame.offset].map(|offset| frame.script.position(offset).line);
    (is_around(site) || line == near).then_some(site.offset)
}

/// For a value that could not be taken apart, at a site of one of these kinds.
fn not_taken_apart(frame: Option<&Frame>, kinds: &[SiteKind]) -> Option<Improved> {
    let frame = failing(frame)?;
    let site = frame.sites(kinds).into_iter().next().or_else(|| frame.next_site(kinds))?;
    let code = abridge(frame.subject(site));
    let message = match site.kind {
        SiteKind::Iteration => format!("{code} is not iterable"),
        SiteKind::NestedIteration => format!("{code} is not iterable, or one of its items is not"),
        SiteKind::ArrayPattern => format!("The value for {code} is not iterable"),
        SiteKind::Destructuring => format!("Cannot destructure '{code}' as it is undefined or null."),
        _ => format!("Cannot destructure undefined or null into {code}"),
    };
    Some((message, Some(site.offset)))
}

fn improve_type_error(ctx: &Ctx, message: &str, frame: Option<&Frame>) -> Option<Improved> {
    let not_iterable =
        || not_taken_apart(frame, &[SiteKind::Iteration, SiteKind::NestedIteration, SiteKind::ArrayPattern]);
    for (start, verb, action) in
        [("cannot read property ", "read", "reading"), ("cannot set property ", "set", "setting")]
    {
        let Some((key, nothing)) = message.strip_prefix(start).and_then(|rest| rest.rsplit_once(" of ")) else {
            continue;
        };
        if key == "'Symbol.iterator'" {
            return not_iterable().or_else(|| Some((format!("{nothing} is not iterable"), None)));
        }
        let offset = next_use(frame, SiteKind::Member, key.trim_matches('\''));
        return Some((format!("Cannot {verb} properties of {nothing} ({action} {key})"), offset));
    }
    if let Some(key) = message.strip_suffix(" is read-only").filter(|key| key.starts_with('\'')) {
        let name = key.trim_matches('\'');
        return Some(match (next_use(frame, SiteKind::Member, name), failing(frame)) {
            (None, Some(frame)) if frame.script.sites().iter().any(|site| frame.subject(site) == name) => {
                ("Assignment to constant variable.".into(), None)
            }
            (offset, _) => (format!("Cannot assign to read only property {key} of object"), offset),
        });
    }
    match message {
        "not a function" => not_callable(ctx, frame?, SiteKind::Call, "a function"),
        "not a constructor" => not_callable(ctx, frame?, SiteKind::New, "a constructor"),
        "value is not iterable" => not_iterable(),
        "Cannot convert undefined or null to object" => {
            not_taken_apart(frame, &[SiteKind::Destructuring, SiteKind::ObjectPattern])
        }
        _ => None,
    }
}

/// A better message for an error that the engine has made, if there is one.
pub fn improve(ctx: &Ctx, name: &str, message: &str, frame: Option<&Frame>) -> Option<Improved> {
    if let Some((_, better)) = REWORDED.iter().find(|(engine, _)| *engine == message) {
        let is_engine_error = matches!(name, "TypeError" | "RangeError" | "URIError");
        return is_engine_error.then(|| ((*better).to_owned(), None));
    }
    match name {
        "TypeError" => improve_type_error(ctx, message, frame),
        "RangeError" if message == "Maximum call stack size exceeded" => {
            Some((message.into(), Some(frame?.sites(&[SiteKind::Call, SiteKind::New]).first()?.offset)))
        }
        "ReferenceError" => match message.strip_suffix(" is not initialized") {
            Some(name) => Some((format!("Cannot access '{name}' before initialization"), None)),
            None => {
                let missing = message.strip_suffix(" is not defined")?;
                let message =
                    advice(missing).map_or_else(|| message.to_owned(), |advice| format!("{message}. {advice}"));
                Some((message, next_use(frame, SiteKind::Name, missing)))
            }
        },
        _ => None,
    }
}
