//! Commands that filter text.

#![forbid(unsafe_code)]

mod bc;
mod cat;
mod cut;
mod ends;
mod expr;
mod float;
mod grep;
mod lines;
mod operands;
mod sed;
mod selection;
mod sort;
mod tee;
mod tr;
mod uniq;
mod wc;

use sandkeep_command::Command;

/// Every command of this crate.
pub const COMMANDS: &[Command] = &[
    bc::BC,
    cat::CAT,
    cut::CUT,
    ends::HEAD,
    ends::TAIL,
    expr::EXPR,
    grep::GREP,
    grep::EGREP,
    grep::FGREP,
    sed::SED,
    sort::SORT,
    tee::TEE,
    tr::TR,
    uniq::UNIQ,
    wc::WC,
];
