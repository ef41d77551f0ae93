//! The binding of `sandkeep-policy`.

use napi::bindgen_prelude::Buffer;
use napi_derive::napi;
use sandkeep_machine::binding;
use sandkeep_policy::{Effort, Error, Expression, Link, token};

use crate::Result;
use crate::bridge::Bridge;
use crate::parcel::join;

fn throw(error: Error) -> napi::Error<&'static str> {
    napi::Error::new(error.code(), error.to_string())
}

/// A list of patterns, each with its alternatives. Inputs are in the form of `src/policy/projection.ts`.
#[napi]
pub struct PolicyLink {
    link: Link,
    /// What `link` was made of. Another thread needs a link of its own, since expressions have caches.
    patterns: String,
}

#[napi]
impl PolicyLink {
    /// `patterns` is a list of `PatternJson`, as JSON.
    #[napi(constructor, catch_unwind)]
    pub fn new(patterns: String) -> Result<Self> {
        Link::parse(&patterns).map(|link| Self { link, patterns }).map_err(throw)
    }

    /// The indexes of the patterns that match a tool's name.
    #[napi(catch_unwind)]
    pub fn matching(&self, name: String) -> Vec<u32> {
        self.link.matching(&name).into_iter().map(|index| index as u32).collect()
    }

    /// The first alternative of a pattern, from `start` on, whose rules hold; -1 if there is none.
    #[napi(catch_unwind)]
    pub fn first_holding(&self, pattern: u32, start: u32, input: String) -> i32 {
        self.link.first_holding(pattern as usize, start as usize, &input).map_or(-1, |index| index as i32)
    }

    /// Those of some alternatives whose rules hold or cannot be judged.
    #[napi(catch_unwind)]
    pub fn not_ruled_out(&self, pattern: u32, alternatives: Vec<u32>, input: String) -> Vec<u32> {
        let alternatives: Vec<usize> = alternatives.into_iter().map(|index| index as usize).collect();
        self.link.not_ruled_out(pattern as usize, &alternatives, &input).into_iter().map(|index| index as u32).collect()
    }

    /// A sentence for each rule of an alternative that the input breaks.
    #[napi(catch_unwind)]
    pub fn violations(&self, pattern: u32, alternative: u32, input: String) -> Vec<String> {
        self.link.violations(pattern as usize, alternative as usize, &input)
    }

    /// Judges a large input on another thread, and answers with a list of `Finding`, as JSON. The pieces must not change.
    #[napi(catch_unwind)]
    pub fn examine(&self, bridge: &Bridge, ticket: u32, pattern: u32, input: Vec<Buffer>) {
        let patterns = self.patterns.clone();
        bridge.spawn_blocking(ticket, move || binding::examine(&patterns, pattern, &join(input)));
    }

    /// An alternative's rules as text.
    #[napi(catch_unwind)]
    pub fn rules(&self, pattern: u32, alternative: u32) -> Vec<String> {
        self.link.rules(pattern as usize, alternative as usize)
    }
}

/// A JavaScript regular expression that runs in linear time. Making one that cannot throws.
#[napi]
pub struct LinearRegExp {
    expression: Expression,
}

#[napi]
impl LinearRegExp {
    #[napi(constructor, catch_unwind)]
    pub fn new(source: String) -> Result<Self> {
        Expression::new(&source).map(|expression| Self { expression }).map_err(throw)
    }

    /// Gives `null` where finding out would take too much work.
    #[napi(catch_unwind)]
    pub fn test(&self, text: String) -> Option<bool> {
        self.expression.is_match(&text, &Effort::default())
    }
}

#[napi(object, object_from_js = false)]
pub struct TokenKeys {
    pub private_key: String,
    pub public_key: String,
}

#[napi(catch_unwind)]
pub fn generate_token_keys() -> TokenKeys {
    let token::Keys { private_key, public_key } = token::generate_keys();
    TokenKeys { private_key, public_key }
}

#[napi(catch_unwind)]
pub fn mint_token(private_key: String, content: String) -> Result<String> {
    token::mint(&private_key, content).map_err(throw)
}

#[napi(catch_unwind)]
pub fn attenuate_token(token: String, content: String) -> Result<String> {
    token::attenuate(&token, content).map_err(throw)
}

/// The content of each block, once the signatures are verified.
#[napi(catch_unwind)]
pub fn open_token(
    token: String,
    #[napi(ts_arg_type = "readonly string[]")] trusted_keys: Vec<String>,
) -> Result<Vec<String>> {
    token::open(&token, &trusted_keys).map_err(throw)
}

#[napi(catch_unwind)]
pub fn token_ids(token: String) -> Result<Vec<String>> {
    token::ids(&token).map_err(throw)
}
