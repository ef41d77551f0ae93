//! Commands that filter text.

#![forbid(unsafe_code)]

mod bc;
mod cat;
mod cmp;
mod column;
mod comm;
mod csplit;
mod cut;
mod diff;
mod ends;
mod envsubst;
mod expr;
mod float;
mod fmt;
mod fold;
mod grep;
mod iconv;
mod join;
mod line_endings;
mod lines;
mod nl;
mod number_format;
mod numfmt;
mod operands;
mod paste;
mod patch;
mod reverse;
mod rg;
mod sed;
mod selection;
mod seq;
mod shuf;
mod sort;
mod sorted;
mod split;
mod strings;
mod tabs;
mod tee;
mod tr;
mod tsort;
mod uniq;
mod wc;
mod yes;

use sandkeep_command::Command;

/// Every command of this crate.
pub static COMMANDS: &[Command] = &[
    bc::BC,
    cat::CAT,
    cmp::CMP,
    column::COLUMN,
    comm::COMM,
    csplit::CSPLIT,
    cut::CUT,
    diff::DIFF,
    ends::HEAD,
    ends::TAIL,
    envsubst::ENVSUBST,
    expr::EXPR,
    fmt::FMT,
    fold::FOLD,
    grep::GREP,
    grep::EGREP,
    grep::FGREP,
    iconv::ICONV,
    join::JOIN,
    line_endings::DOS2UNIX,
    line_endings::UNIX2DOS,
    nl::NL,
    numfmt::NUMFMT,
    paste::PASTE,
    patch::PATCH,
    reverse::TAC,
    reverse::REV,
    rg::RG,
    sed::SED,
    seq::SEQ,
    shuf::SHUF,
    sort::SORT,
    split::SPLIT,
    strings::STRINGS,
    tabs::EXPAND,
    tabs::UNEXPAND,
    tee::TEE,
    tr::TR,
    tsort::TSORT,
    uniq::UNIQ,
    wc::WC,
    yes::YES,
];
