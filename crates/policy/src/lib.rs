//! Patterns, rules and tokens, with no I/O.
//!
//! A [`Link`] says which patterns match a tool's name and whose rules hold for an input. What needs waiting (predicates,
//! approval, the budget store) is done around it, in `src/policy/`.
//!
//! ```
//! use sandkeep_policy::Link;
//!
//! let rules = r#"[{ "param": "amount", "op": "lte", "value": 100 }]"#;
//! let link = Link::parse(&format!(r#"[{{ "pattern": "stripe.**", "alternatives": [{{ "rules": {rules} }}] }}]"#))?;
//! assert_eq!(link.matching("stripe/charges/create"), [0]);
//! assert_eq!(link.first_holding(0, 0, r#"{ "amount": 50 }"#), Some(0));
//! assert!(link.not_ruled_out(0, &[0], r#"{ "amount": 500 }"#).is_empty());
//! assert_eq!(link.not_ruled_out(0, &[0], r#"{ "amount": "500" }"#), [0]);
//! assert_eq!(link.violations(0, 0, r#"{ "amount": 500 }"#), ["amount is 500, which breaks the rule amount <= 100"]);
//! # Ok::<(), sandkeep_policy::Error>(())
//! ```

#![forbid(unsafe_code)]

mod effort;
mod error;
mod expression;
mod host;
mod link;
mod parse;
mod path;
mod pattern;
mod rule;
pub mod token;
mod truth;
mod value;
mod wording;

pub use effort::Effort;
pub use error::Error;
pub use expression::Expression;
pub use link::{AlternativeJson, Finding, Link, PatternJson};
