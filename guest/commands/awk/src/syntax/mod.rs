//! From a program's text to its tree.

pub mod ast;
pub mod escapes;
mod expressions;
mod lexer;
mod parser;
mod statements;

pub use lexer::is_identifier;
pub use parser::parse;
