//! Parsing statements.

use super::ast::{Action, Expression, Redirection, Statement};
use super::lexer::Token;
use super::parser::Parser;
use crate::fault::Result;

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Result<Statement> {
        self.expect("{")?;
        let block = self.statements()?;
        self.expect("}")?;
        Ok(block)
    }

    fn statements(&mut self) -> Result<Statement> {
        let (line, mut statements) = (self.lexer.line, Vec::new());
        loop {
            self.skip_terminators()?;
            if matches!(self.lexer.token, Token::Symbol("}" | "case" | "default") | Token::End) {
                return Ok(Statement { line, action: Action::Block(statements) });
            }
            statements.push(*self.statement()?);
        }
    }

    fn statement(&mut self) -> Result<Box<Statement>> {
        self.skip_newlines()?;
        self.descend()?;
        let line = self.lexer.line;
        let action = match self.symbol() {
            "{" => self.block().map(|block| block.action),
            ";" => self.lexer.advance().map(|_| Action::Block(Vec::new())),
            "if" => self.if_statement(),
            "while" | "do" => self.while_loop(),
            "for" => self.for_loop(),
            "switch" => self.switch(),
            _ => self.terminated_action(),
        }?;
        self.depth -= 1;
        Ok(Box::new(Statement { line, action }))
    }

    fn at_statement_end(&self) -> bool {
        matches!(self.lexer.token, Token::Symbol(";" | "\n" | "}") | Token::End)
    }

    fn terminated_action(&mut self) -> Result<Action> {
        let action = self.simple_action()?;
        if !self.at_statement_end() {
            return self.expected("`;' or a newline");
        }
        self.accept(";")?;
        Ok(action)
    }

    /// A keyword and the expression in parentheses that follows it.
    fn condition(&mut self, keyword: &str) -> Result<Expression> {
        self.expect(keyword)?;
        self.expect("(")?;
        let condition = self.expression()?;
        self.expect(")")?;
        Ok(condition)
    }

    fn if_statement(&mut self) -> Result<Action> {
        let (condition, then) = (self.condition("if")?, self.statement()?);
        self.skip_newlines()?;
        let otherwise = if self.accept("else")? { Some(self.statement()?) } else { None };
        Ok(Action::If { condition, then, otherwise })
    }

    fn while_loop(&mut self) -> Result<Action> {
        if !self.accept("do")? {
            let condition = Some(self.condition("while")?);
            return Ok(Action::Loop { condition, step: None, body: self.statement()?, tests_first: true });
        }
        let body = self.statement()?;
        self.skip_terminators()?;
        let condition = Some(self.condition("while")?);
        self.accept(";")?;
        Ok(Action::Loop { condition, step: None, body, tests_first: false })
    }

    fn for_loop(&mut self) -> Result<Action> {
        let line = self.lexer.line;
        self.expect("for")?;
        self.expect("(")?;
        let start = if self.symbol() == ";" { Action::Block(Vec::new()) } else { self.simple_action()? };
        if self.accept(")")? {
            if let Action::Evaluate(Expression::In(mut keys, array)) = start
                && let (Some(variable @ Expression::Variable(_)), []) = (keys.pop(), &keys[..])
            {
                return Ok(Action::ForIn { variable, array: *array, body: self.statement()? });
            }
            return self.expected("`for (name in array)' or `for (start; condition; step)'");
        }
        self.expect(";")?;
        self.skip_newlines()?;
        let condition = if self.symbol() == ";" { None } else { Some(self.expression()?) };
        self.expect(";")?;
        self.skip_newlines()?;
        let step = if self.symbol() == ")" { None } else { Some(self.simple_action()?) };
        self.expect(")")?;
        let step = step.map(|action| Box::new(Statement { line, action }));
        let rest = Action::Loop { condition, step, body: self.statement()?, tests_first: true };
        Ok(Action::Block(vec![Statement { line, action: start }, Statement { line, action: rest }]))
    }

    fn switch(&mut self) -> Result<Action> {
        let subject = self.condition("switch")?;
        self.skip_newlines()?;
        self.expect("{")?;
        self.skip_newlines()?;
        let mut cases = Vec::new();
        while !self.accept("}")? {
            let mut label = None;
            if !self.accept("default")? {
                self.expect("case")?;
                label = Some(self.expression()?);
            }
            self.expect(":")?;
            cases.push((label, self.statements()?));
        }
        Ok(Action::Switch { subject, cases })
    }

    fn simple_action(&mut self) -> Result<Action> {
        let keyword = self.symbol();
        if !["print", "printf", "delete", "break", "continue", "next", "nextfile", "exit", "return"].contains(&keyword)
        {
            return self.expression().map(Action::Evaluate);
        }
        self.lexer.advance()?;
        Ok(match keyword {
            "print" | "printf" => self.print(keyword == "printf")?,
            "delete" => Action::Delete(self.expression()?),
            "break" => Action::Break,
            "continue" => Action::Continue,
            "next" => Action::Next,
            "nextfile" => Action::NextFile,
            _ => {
                let value = if self.at_statement_end() { None } else { Some(self.expression()?) };
                if keyword == "exit" { Action::Exit(value) } else { Action::Return(value) }
            }
        })
    }

    fn print(&mut self, formatted: bool) -> Result<Action> {
        self.in_print = true;
        let is_bare = self.at_statement_end() || [">", ">>", "|", ")"].contains(&self.symbol());
        let mut arguments = if is_bare { Vec::new() } else { self.list()? };
        if let [Expression::Group(items)] = &mut arguments[..] {
            arguments = std::mem::take(items);
        }
        if formatted && is_bare {
            return self.expected("a format after `printf'");
        }
        let mut redirection = None;
        let kinds = [(">", Redirection::Replace), (">>", Redirection::Append), ("|", Redirection::Pipe)];
        if let Some(&(symbol, kind)) = kinds.iter().find(|(symbol, _)| *symbol == self.symbol()) {
            self.expect(symbol)?;
            redirection = Some((kind, self.expression()?));
        }
        self.in_print = false;
        Ok(Action::Print { formatted, arguments, redirection })
    }
}
