//! The parser's state, and a program's top level.

use super::ast::{Action, Function, Rule, Statement, Tree};
use super::lexer::{Lexer, Token};
use crate::fault::Result;

/// How deep a tree may be. Parsing, compiling and dropping it all recurse.
const MAX_DEPTH: usize = 1000;

pub(super) struct Parser<'a> {
    pub lexer: Lexer<'a>,
    pub depth: usize,
    /// Whether `>` and `|` redirect, as they do among the arguments of `print`.
    pub in_print: bool,
}

/// Parses a program.
pub fn parse(source: &[u8]) -> Result<Tree> {
    let mut parser = Parser { lexer: Lexer::new(source), depth: 0, in_print: false };
    let mut tree = Tree::default();
    parser.lexer.advance()?;
    loop {
        parser.skip_terminators()?;
        if parser.lexer.token == Token::End {
            return Ok(tree);
        }
        parser.item(&mut tree)?;
    }
}

impl Parser<'_> {
    /// The current keyword or operator, or an empty string.
    pub fn symbol(&self) -> &'static str {
        if let Token::Symbol(symbol) = self.lexer.token { symbol } else { "" }
    }

    pub fn peek(&self) -> Result<Token> {
        let mut ahead = self.lexer.clone();
        ahead.advance()?;
        Ok(ahead.token)
    }

    pub fn accept(&mut self, symbol: &str) -> Result<bool> {
        let found = self.symbol() == symbol;
        if found {
            self.lexer.advance()?;
        }
        Ok(found)
    }

    pub fn expect(&mut self, symbol: &str) -> Result {
        if self.accept(symbol)? { Ok(()) } else { self.expected(&format!("`{symbol}'")) }
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        self.lexer.error(&format!("syntax error: expected {what}"))
    }

    pub fn skip_newlines(&mut self) -> Result {
        while self.accept("\n")? {}
        Ok(())
    }

    pub fn skip_terminators(&mut self) -> Result {
        while self.accept("\n")? || self.accept(";")? {}
        Ok(())
    }

    /// Counts one more level of the tree. The caller restores `depth`.
    pub fn descend(&mut self) -> Result {
        self.depth += 1;
        if self.depth > MAX_DEPTH { self.lexer.error("the program is nested too deeply") } else { Ok(()) }
    }

    pub fn name(&mut self) -> Result<String> {
        match &self.lexer.token {
            Token::Name(name) | Token::FunctionName(name) => {
                let name = name.clone();
                self.lexer.advance()?;
                Ok(name)
            }
            Token::Builtin(builtin) => {
                self.lexer.error(&format!("syntax error: `{}' is a built-in function", builtin.name()))
            }
            _ => self.expected("a name"),
        }
    }

    fn item(&mut self, tree: &mut Tree) -> Result {
        let group = match self.symbol() {
            "BEGIN" => &mut tree.begin,
            "BEGINFILE" => &mut tree.begin_file,
            "ENDFILE" => &mut tree.end_file,
            "END" => &mut tree.end,
            "function" | "func" => return self.function().map(|function| tree.functions.push(function)),
            _ => return self.rule().map(|rule| tree.rules.push(rule)),
        };
        self.lexer.advance()?;
        group.push(self.block()?);
        Ok(())
    }

    fn function(&mut self) -> Result<Function> {
        self.lexer.advance()?;
        let name = self.name()?;
        self.expect("(")?;
        let mut parameters = Vec::new();
        while !self.accept(")")? {
            if !parameters.is_empty() {
                self.expect(",")?;
                self.skip_newlines()?;
            }
            parameters.push(self.name()?);
        }
        self.skip_newlines()?;
        Ok(Function { name, parameters, body: self.block()? })
    }

    fn rule(&mut self) -> Result<Rule> {
        let line = self.lexer.line;
        let pattern = if self.symbol() == "{" { None } else { Some(self.expression()?) };
        let mut until = None;
        if self.accept(",")? {
            self.skip_newlines()?;
            until = Some(self.expression()?);
        }
        let action = match self.lexer.token {
            Token::End | Token::Symbol("\n" | ";") => {
                Statement { line, action: Action::Print { formatted: false, arguments: Vec::new(), redirection: None } }
            }
            _ => self.block()?,
        };
        Ok(Rule { line, pattern, until, action })
    }
}
