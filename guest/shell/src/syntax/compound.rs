//! Compound commands and function definitions.

use std::rc::Rc;

use bstr::BString;

use super::parser::{Parser, Result};
use super::word::Mode;
use super::{Arm, Command, Iteration, Kind, List, Word, as_name};

impl Parser {
    pub(super) fn command(&mut self) -> Result<Command> {
        self.expand_aliases()?;
        self.skip_blanks();
        self.nested(|parser| {
            let line = parser.line();
            let Some(kind) = parser.compound()? else { return parser.simple_command(line) };
            let mut redirects = Vec::new();
            while let Some(redirect) = parser.redirect()? {
                redirects.push(redirect);
            }
            Ok(Command { kind, redirects, line })
        })
    }

    fn at_compound(&self) -> bool {
        self.at("(")
            || matches!(self.token(), b"{" | b"if" | b"while" | b"until" | b"for" | b"select" | b"case" | b"[[")
    }

    fn compound(&mut self) -> Result<Option<Kind>> {
        if self.at("((")
            && let Some(expression) = self.double_parentheses()?
        {
            return Ok(Some(Kind::Arithmetic(expression)));
        }
        if self.at_closer() || matches!(self.token(), b"in" | b"]]" | b"!") {
            return Err(self.unexpected());
        }
        Ok(Some(match () {
            () if self.eat("(") => {
                let body = self.nonempty_list()?;
                self.expect(")")?;
                Kind::Subshell(body)
            }
            () if self.eat_keyword("{") => Kind::Group(self.list_until("}")?),
            () if self.eat_keyword("if") => self.if_command()?,
            () if self.eat_keyword("while") => self.while_command(false)?,
            () if self.eat_keyword("until") => self.while_command(true)?,
            () if self.eat_keyword("for") => self.for_command()?,
            () if self.eat_keyword("select") => Kind::Select(self.iteration()?),
            () if self.eat_keyword("case") => self.case_command()?,
            () if self.eat_keyword("[[") => Kind::Condition(self.condition()?),
            () if self.eat_keyword("coproc") => self.coprocess()?,
            () if self.eat_keyword("function") => {
                let name = self.required_word()?.source;
                self.skip_blanks();
                self.attempt(|parser| parser.expect("(").and_then(|()| parser.expect(")")).map(Some))?;
                self.function_body(name)?
            }
            () => return Ok(None),
        }))
    }

    /// `((…))`, unless the text turns out to be two opening parentheses.
    pub(super) fn double_parentheses(&mut self) -> Result<Option<Word>> {
        self.attempt(|parser| {
            parser.position += 2;
            let expression = parser.word_in(Mode::Arithmetic(b")"))?;
            Ok(parser.eat("))").then_some(expression))
        })
    }

    pub(super) fn function_body(&mut self, name: BString) -> Result<Kind> {
        self.skip_newlines();
        if !self.at_compound() {
            return Err(self.unexpected());
        }
        let strays = self.stray_documents;
        let body = Rc::new(self.command()?);
        // A function is saved as its text, in which such a document would have no body.
        if self.stray_documents > strays {
            return Err(self.error("syntax error: in a function, a here-document must end before the `)' of its $(…)"));
        }
        Ok(Kind::Function { name, body })
    }

    /// The name and the body of the function that the text defines, if that is all it does. The name may be a reserved
    /// word, as after `function`.
    pub fn definition(&mut self) -> Option<(BString, Rc<Command>)> {
        let name = self.required_word().ok()?.source;
        self.expect("(").and_then(|()| self.expect(")")).ok()?;
        let Kind::Function { name, body } = self.function_body(name).ok()? else { return None };
        self.skip_newlines();
        self.peek().is_none().then_some((name, body))
    }

    fn list_until(&mut self, keyword: &str) -> Result<List> {
        let list = self.nonempty_list()?;
        self.expect_keyword(keyword)?;
        Ok(list)
    }

    fn if_command(&mut self) -> Result<Kind> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.eat_keyword("elif") {
            branches.push((self.list_until("then")?, self.nonempty_list()?));
        }
        let otherwise = if self.eat_keyword("else") { Some(self.nonempty_list()?) } else { None };
        self.expect_keyword("fi")?;
        Ok(Kind::If { branches, otherwise })
    }

    fn while_command(&mut self, until: bool) -> Result<Kind> {
        Ok(Kind::While { until, condition: self.list_until("do")?, body: self.list_until("done")? })
    }

    fn loop_body(&mut self) -> Result<List> {
        self.skip_blanks();
        self.eat(";");
        self.skip_newlines();
        if self.eat_keyword("{") {
            return self.list_until("}");
        }
        self.expect_keyword("do")?;
        self.list_until("done")
    }

    fn for_command(&mut self) -> Result<Kind> {
        self.skip_blanks();
        if !self.eat("((") {
            return Ok(Kind::For(self.iteration()?));
        }
        let mut clause = |end: &str| {
            let word = self.word_in(Mode::Arithmetic(b";)"))?;
            self.expect(end).map(|()| word)
        };
        let clauses = Box::new([clause(";")?, clause(";")?, clause("))")?]);
        Ok(Kind::Counting { clauses, body: self.loop_body()? })
    }

    fn iteration(&mut self) -> Result<Iteration> {
        let name = self.required_word()?.source;
        self.skip_newlines();
        let mut words = None;
        if self.eat_keyword("in") {
            let words = words.insert(Vec::new());
            while let Some(word) = self.word()? {
                words.push(word);
            }
        }
        Ok(Iteration { name, words, body: self.loop_body()? })
    }

    fn case_command(&mut self) -> Result<Kind> {
        let subject = self.required_word()?;
        self.skip_newlines();
        self.expect_keyword("in")?;
        let mut arms = Vec::new();
        loop {
            self.skip_newlines();
            if self.peek().is_none() || self.token() == b"esac" {
                break;
            }
            self.eat("(");
            let mut patterns = Vec::new();
            while patterns.is_empty() || self.eat("|") {
                patterns.push(self.required_word()?);
                self.skip_blanks();
            }
            self.expect(")")?;
            let body = self.list()?;
            let terminator = [";;&", ";;", ";&"].into_iter().find(|terminator| self.eat(terminator));
            arms.push(Arm { patterns, body, terminator: terminator.unwrap_or(";;") });
            if terminator.is_none() {
                break;
            }
        }
        self.expect_keyword("esac")?;
        Ok(Kind::Case { subject, arms })
    }

    fn coprocess(&mut self) -> Result<Kind> {
        self.skip_blanks();
        let name = self.attempt(|parser| {
            let Some(name) = as_name(parser.token()).filter(|_| !parser.at_compound()) else { return Ok(None) };
            let name = name.to_owned();
            parser.position += name.len();
            parser.skip_blanks();
            Ok(parser.at_compound().then_some(name))
        })?;
        Ok(Kind::Coprocess { name: name.unwrap_or_else(|| "COPROC".into()), body: Rc::new(self.command()?) })
    }
}
