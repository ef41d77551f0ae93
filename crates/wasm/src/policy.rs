//! The binding of `sandkeep-policy`. `src/portable/policy.ts` asks these, and gives each link and expression its id.

use std::cell::RefCell;
use std::collections::BTreeMap;

use sandkeep_policy::{Effort, Error, Expression, Link, token};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::wire::Parts;

thread_local! {
    static LINKS: RefCell<BTreeMap<u64, Link>> = const { RefCell::new(BTreeMap::new()) };
    static EXPRESSIONS: RefCell<BTreeMap<u64, Expression>> = const { RefCell::new(BTreeMap::new()) };
}

/// A source or an input comes beside it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Question {
    CompileLink(u64),
    CompileExpression(u64),
    Forget(u64),
    Matching(u64, String),
    FirstHolding(u64, usize, usize),
    NotRuledOut(u64, usize, Vec<usize>),
    Violations(u64, usize, usize),
    Rules(u64, usize, usize),
    Test(u64),
    GenerateKeys,
    Mint(String, String),
    Attenuate(String, String),
    Open(String, Vec<String>),
    Ids(String),
}

fn with_link<T>(id: u64, action: impl FnOnce(&Link) -> T) -> T {
    LINKS.with_borrow(|links| action(&links[&id]))
}

impl Question {
    pub fn answer(self, mut parts: Parts) -> Result<Value, Error> {
        let text = parts.text();
        Ok(match self {
            Self::CompileLink(id) => {
                let link = Link::parse(&text)?;
                LINKS.with_borrow_mut(|links| links.insert(id, link));
                Value::Null
            }
            Self::CompileExpression(id) => {
                let expression = Expression::new(&text)?;
                EXPRESSIONS.with_borrow_mut(|expressions| expressions.insert(id, expression));
                Value::Null
            }
            Self::Forget(id) => {
                LINKS.with_borrow_mut(|links| links.remove(&id));
                EXPRESSIONS.with_borrow_mut(|expressions| expressions.remove(&id));
                Value::Null
            }
            Self::Matching(id, name) => json!(with_link(id, |link| link.matching(&name))),
            Self::FirstHolding(id, pattern, start) => {
                json!(with_link(id, |link| link.first_holding(pattern, start, &text)))
            }
            Self::NotRuledOut(id, pattern, alternatives) => {
                json!(with_link(id, |link| link.not_ruled_out(pattern, &alternatives, &text)))
            }
            Self::Violations(id, pattern, alternative) => {
                json!(with_link(id, |link| link.violations(pattern, alternative, &text)))
            }
            Self::Rules(id, pattern, alternative) => json!(with_link(id, |link| link.rules(pattern, alternative))),
            Self::Test(id) => {
                json!(EXPRESSIONS.with_borrow(|expressions| expressions[&id].is_match(&text, &Effort::default())))
            }
            Self::GenerateKeys => json!(token::generate_keys()),
            Self::Mint(private_key, content) => json!(token::mint(&private_key, content)?),
            Self::Attenuate(token, content) => json!(token::attenuate(&token, content)?),
            Self::Open(token, trusted_keys) => json!(token::open(&token, &trusted_keys)?),
            Self::Ids(token) => json!(token::ids(&token)?),
        })
    }
}
