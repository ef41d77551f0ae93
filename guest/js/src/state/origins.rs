//! Tells the objects that another guest has too, or can compile, from those whose content has to be written out.

use std::collections::BTreeMap;

use rquickjs::{Ctx, Object, Result};

use crate::quickjs::{self, Property};
use crate::realm::Realm;
use crate::source::{Portable, fingerprint};

/// The members of a global or a module that are built-in objects, though they are no functions.
const MEMBER_OBJECTS: [&str; 3] = ["prototype", "promises", "subtle"];

/// How many keys can lead from a module to a built-in function, as in `"", "Array", "prototype", "map"`.
const MAX_PATH: usize = 4;

/// Where an object comes from.
#[derive(Clone)]
pub enum Origin {
    /// It is found in a built-in module, under these keys.
    Builtin(Vec<String>),
    /// It is a function that its source is enough to recreate.
    Source(Portable),
    /// Neither.
    Other,
}

/// The origins that are known so far.
pub struct Origins {
    known: BTreeMap<usize, Origin>,
    /// Whether the functions of built-in objects have been listed. That makes QuickJS create each, so it is put off.
    has_functions: bool,
}

/// The object in an own property that has no accessors.
fn stored<'js>(object: &Object<'js>, name: &str) -> Result<Option<Object<'js>>> {
    let property = if object.is_proxy() { None } else { quickjs::own_property(object, name)? };
    Ok(property.and_then(|property| property.value.into_object()).filter(|object| !object.is_proxy()))
}

/// The function whose `prototype` this is, if there is one.
pub fn constructor_of<'js>(object: &Object<'js>) -> Result<Option<Object<'js>>> {
    let Some(constructor) = stored(object, "constructor")?.filter(|it| it.is_function()) else { return Ok(None) };
    Ok((stored(&constructor, "prototype")?.as_ref() == Some(object)).then_some(constructor))
}

/// The reserved globals that have been used, and the built-in modules that have been loaded, each with its path.
fn roots<'js>(ctx: &Ctx<'js>) -> Result<Vec<(Object<'js>, Vec<String>)>> {
    let realm = Realm::current();
    let mut roots = Vec::new();
    for name in &realm.names.borrow().reserved {
        roots.extend(stored(&ctx.globals(), name)?.map(|root| (root, vec![String::new(), name.clone()])));
    }
    let modules: Object = realm.call(ctx, ("internal/state", "loadedModules"), ())?;
    for Property { key, value, .. } in quickjs::own_properties(&modules, true)? {
        let name: String = key.get()?;
        // The names of internal modules are not for later releases to keep.
        roots.extend(value.into_object().filter(|_| !name.starts_with("internal/")).map(|root| (root, vec![name])));
    }
    Ok(roots)
}

impl Origins {
    /// Knows the globals and the modules.
    pub fn new(ctx: &Ctx) -> Result<Self> {
        let mut origins = Self { known: BTreeMap::new(), has_functions: false };
        origins.add_builtins(ctx)?;
        Ok(origins)
    }

    /// Notes the built-in objects, those with the shortest paths first.
    fn add_builtins(&mut self, ctx: &Ctx) -> Result<()> {
        let mut queue = std::collections::VecDeque::from(roots(ctx)?);
        while let Some((object, path)) = queue.pop_front() {
            if path.len() < MAX_PATH && object != ctx.globals() {
                let below = |key: &str| [&path[..], &[key.to_owned()]].concat();
                for key in MEMBER_OBJECTS {
                    queue.extend(stored(&object, key)?.map(|member| (member, below(key))));
                }
                let all = if self.has_functions { quickjs::own_properties(&object, false)? } else { Vec::new() };
                for Property { key, value, .. } in all {
                    // A script may have hung a function of its own there.
                    if let (Ok(key), Some(function)) = (key.get::<String>(), value.into_object())
                        && function.is_function()
                        && !function.is_proxy()
                        && source(&function)?.as_bytes().ends_with(b"[native code]\n}")
                    {
                        queue.push_back((function, below(&key)));
                    }
                }
            }
            self.known.entry(quickjs::address(&object)).or_insert(Origin::Builtin(path));
        }
        Ok(())
    }

    /// Where an object comes from.
    pub fn of(&mut self, object: &Object) -> Result<Origin> {
        let address = quickjs::address(object);
        if !self.known.contains_key(&address) && object.is_function() && !object.is_proxy() {
            let fingerprint = fingerprint(source(object)?.as_bytes());
            let portable = Realm::current().names.borrow().portable.get(&fingerprint).copied();
            if let Some(portable) = portable {
                self.known.insert(address, Origin::Source(portable));
            } else if !std::mem::replace(&mut self.has_functions, true) {
                self.add_builtins(object.ctx())?;
            }
        }
        Ok(self.known.get(&address).cloned().unwrap_or(Origin::Other))
    }
}

fn source<'js>(function: &Object<'js>) -> Result<rquickjs::CString<'js>> {
    let call = Realm::current().call(function.ctx(), ("internal/state", "sourceOf"), (function.clone(),));
    call.and_then(rquickjs::String::to_cstring)
}
