//! The parser's cursor, and lists and pipelines.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::{Chain, Descriptor, Item, Joint, List, Pipeline, Redirect, Timing, Word, name_length};

/// How deeply commands and expansions may nest in one script.
const MAX_NESTING: u32 = 200;

/// How many times over a script may be read again where it is ambiguous, or grow through aliases.
const REREAD_FACTOR: usize = 32;

/// The words that have a meaning at the start of a command.
pub const RESERVED_WORDS: [&str; 22] = [
    "if", "then", "else", "elif", "fi", "case", "esac", "for", "select", "while", "until", "do", "done", "in",
    "function", "time", "{", "}", "!", "[[", "]]", "coproc",
];

/// Aliases by name.
pub type Aliases = BTreeMap<BString, BString>;

/// Why a script does not parse.
#[derive(Debug)]
pub struct SyntaxError {
    pub message: String,
    pub line: u32,
    pub column: u32,
}

pub(super) type Result<T> = std::result::Result<T, SyntaxError>;

/// A here-document whose body starts after the next newline.
pub(super) struct PendingDocument {
    pub delimiter: Vec<u8>,
    pub quoted: bool,
    pub strip_tabs: bool,
    pub body: Rc<OnceCell<Word>>,
}

/// Reads a script one line of commands at a time.
pub struct Parser {
    pub(super) text: Vec<u8>,
    /// How much has been read.
    pub position: usize,
    /// The aliases to expand.
    pub aliases: Option<Rc<Aliases>>,
    pub(super) pending: Vec<PendingDocument>,
    pub(super) nesting: u32,
    /// How many `$(` are open.
    pub(super) substitutions: u32,
    /// How many here-documents were still unread when their `$(` closed.
    pub(super) stray_documents: usize,
    /// The aliases being expanded, each with the length of the text that follows its value.
    expanding: Vec<(BString, usize)>,
    /// The length of the text that follows an alias whose value ends in a blank.
    pub(super) after_blank_alias: Option<usize>,
    /// A position and its line.
    counted: (usize, u32),
    /// How many more bytes may be read.
    pub(super) reread_budget: usize,
}

pub(super) fn is_metacharacter(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'<' | b'>' | b'(' | b')')
}

impl Parser {
    /// Starts to read `text`, whose first line has the number `line`.
    pub fn new(text: &[u8], line: u32) -> Self {
        Self {
            text: text.to_vec(),
            position: 0,
            aliases: None,
            pending: Vec::new(),
            nesting: 0,
            substitutions: 0,
            stray_documents: 0,
            expanding: Vec::new(),
            after_blank_alias: None,
            counted: (0, line),
            reread_budget: text.len().saturating_mul(REREAD_FACTOR).saturating_add(1 << 20),
        }
    }

    /// The commands up to the next newline that ends one; `None` at the end of the text.
    pub fn next_line(&mut self) -> Result<Option<List>> {
        self.skip_newlines();
        if self.peek().is_none() {
            return Ok(None);
        }
        let mut list = List::new();
        loop {
            let separated = self.item(&mut list)?;
            self.skip_blanks();
            match self.peek() {
                None | Some(b'\n') => break,
                _ if separated => {}
                _ => return Err(self.unexpected()),
            }
        }
        self.newline();
        Ok(Some(list))
    }

    /// What has been read since `start`.
    pub fn read_since(&self, start: usize) -> &[u8] {
        self.text.get(start..self.position).unwrap_or_default()
    }

    pub(super) fn rest(&self) -> &[u8] {
        self.text.get(self.position..).unwrap_or_default()
    }

    pub(super) fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    pub(super) fn peek_at(&self, offset: usize) -> Option<u8> {
        self.text.get(self.position + offset).copied()
    }

    pub(super) fn at(&self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        self.position += if found { text.len() } else { 0 };
        found
    }

    /// Skips blanks, continued lines and a comment.
    pub(super) fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.at("#") {
            self.position += self.rest().find_byte(b'\n').unwrap_or(self.rest().len());
        }
        self.join_token();
    }

    /// Moves a backslash and newline that cut an operator or a name in two to before it, where they are skipped.
    fn join_token(&mut self) {
        loop {
            let rest = self.rest();
            let length = if matches!(rest.first(), Some(b'&' | b'|' | b'<' | b'>')) {
                1
            } else {
                name_length(&rest[..rest.len().min(64)])
            };
            if length == 0 || !rest[length..].starts_with(b"\\\n") {
                return;
            }
            self.text[self.position..][..length + 2].rotate_right(2);
            self.position += 2;
        }
    }

    /// Takes a newline or the end of the text, and the here-documents that follow it.
    fn newline(&mut self) -> bool {
        let found = self.eat("\n");
        if found || self.peek().is_none() {
            self.read_documents();
        }
        found
    }

    pub(super) fn skip_newlines(&mut self) {
        self.skip_blanks();
        while self.newline() {
            self.skip_blanks();
        }
    }

    /// The text up to the next metacharacter.
    pub(super) fn token(&self) -> &[u8] {
        let rest = self.rest();
        let token = &rest[..rest.iter().position(|byte| is_metacharacter(*byte)).unwrap_or(rest.len())];
        // A word such as `{` may be followed by a continued line.
        token.strip_suffix(b"\\").filter(|_| rest[token.len()..].starts_with(b"\n ")).unwrap_or(token)
    }

    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.token() == keyword.as_bytes() && self.eat(keyword)
    }

    pub(super) fn expect_keyword(&mut self, keyword: &str) -> Result<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.missing(keyword)) }
    }

    pub(super) fn expect(&mut self, operator: &str) -> Result<()> {
        self.skip_blanks();
        if self.eat(operator) { Ok(()) } else { Err(self.missing(operator)) }
    }

    /// The number of the line at hand.
    pub(super) fn line(&mut self) -> u32 {
        let (from, to) = (self.counted.0, self.position.min(self.text.len()));
        let count = memchr::memchr_iter(b'\n', &self.text[from.min(to)..from.max(to)]).count() as u32;
        self.counted = (to, if to >= from { self.counted.1 + count } else { self.counted.1.saturating_sub(count) });
        self.counted.1
    }

    pub(super) fn error(&mut self, message: impl Into<String>) -> SyntaxError {
        if self.position >= self.text.len() {
            self.position = self.text.trim_ascii_end().len();
        }
        let before = &self.text[..self.position];
        let column = before[before.rfind_byte(b'\n').map_or(0, |index| index + 1)..].chars().count() as u32 + 1;
        self.reread_budget = self.reread_budget.saturating_sub(column as usize / 64);
        SyntaxError { message: message.into(), line: self.line(), column }
    }

    pub(super) fn unexpected(&mut self) -> SyntaxError {
        const OPERATORS: [&str; 9] = [";;&", ";;", ";&", "&&", "||", "<<<", "<<", ">>", "|&"];
        let token = match self.peek() {
            None => return self.error("syntax error: unexpected end of file"),
            Some(b'\n') => "newline".into(),
            Some(byte) if is_metacharacter(byte) => {
                OPERATORS.iter().find(|text| self.at(text)).map_or(char::from(byte).into(), |text| text.to_string())
            }
            Some(_) => self.token().chars().take(80).collect::<String>(),
        };
        self.error(format!("syntax error near unexpected token `{token}'"))
    }

    fn missing(&mut self, wanted: &str) -> SyntaxError {
        let error = self.unexpected();
        SyntaxError { message: format!("{} (expected `{wanted}')", error.message), ..error }
    }

    /// Parses something one level deeper.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting >= MAX_NESTING {
            self.reread_budget = 0;
            return Err(self.error(format!("syntax error: nested more than {MAX_NESTING} levels deep")));
        }
        self.nesting += 1;
        let result = parse(self);
        self.nesting -= 1;
        result
    }

    pub(super) fn spend(&mut self, bytes: usize) -> Result<()> {
        self.reread_budget = self.reread_budget.saturating_sub(bytes);
        if self.reread_budget == 0 { Err(self.error("syntax error: too ambiguous to parse")) } else { Ok(()) }
    }

    /// Tries one reading of ambiguous text, and goes back if it does not fit.
    pub(super) fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<Option<T>>) -> Result<Option<T>> {
        let (start, pending) = (self.position, self.pending.len());
        match parse(self) {
            // No other reading would get past a limit.
            Err(error) if self.reread_budget == 0 => return Err(error),
            Ok(Some(parsed)) => return Ok(Some(parsed)),
            _ => {}
        }
        self.position = start;
        self.pending.truncate(pending);
        self.spend(1).map(|()| None)
    }

    /// Replaces the word at hand for as long as it is an alias.
    pub(super) fn expand_aliases(&mut self) -> Result<bool> {
        let Some(aliases) = self.aliases.clone() else { return Ok(false) };
        let mut expanded = false;
        loop {
            self.skip_blanks();
            let left = self.rest().len();
            self.expanding.retain(|(_, after)| *after < left);
            let Some((name, value)) = aliases.get_key_value(self.token().as_bstr()) else { return Ok(expanded) };
            if self.expanding.iter().any(|(active, _)| active == name) {
                return Ok(expanded);
            }
            self.spend(value.len() + left / 64 + 1)?;
            self.line();
            self.text.splice(self.position..self.position + name.len(), value.iter().copied());
            self.expanding.push((name.clone(), left - name.len()));
            if value.ends_with(b" ") || value.ends_with(b"\t") {
                self.after_blank_alias = Some(left - name.len());
            }
            expanded = true;
        }
    }

    /// Commands up to a word or an operator that closes something. There may be none.
    pub(super) fn list(&mut self) -> Result<List> {
        let mut list = List::new();
        loop {
            self.skip_newlines();
            if self.expand_aliases()? {
                self.skip_newlines();
            }
            if self.at_closer() {
                return Ok(list);
            }
            if !self.item(&mut list)? && !self.at("\n") {
                return Ok(list);
            }
        }
    }

    pub(super) fn nonempty_list(&mut self) -> Result<List> {
        let list = self.list()?;
        if list.is_empty() { Err(self.unexpected()) } else { Ok(list) }
    }

    pub(super) fn at_closer(&self) -> bool {
        matches!(self.peek(), None | Some(b')' | b';'))
            || matches!(self.token(), b"then" | b"else" | b"elif" | b"fi" | b"do" | b"done" | b"esac" | b"}")
    }

    /// Adds a chain to `list`, and says whether `;` or `&` ended it.
    fn item(&mut self, list: &mut List) -> Result<bool> {
        let chain = Rc::new(self.chain()?);
        let background = self.eat("&");
        list.push(Item { chain, background });
        Ok(background || (!self.at(";;") && !self.at(";&") && self.eat(";")))
    }

    fn chain(&mut self) -> Result<Chain> {
        let mut chain = vec![(Joint::And, self.pipeline()?)];
        loop {
            let joint = match () {
                () if self.eat("&&") => Joint::And,
                () if self.eat("||") => Joint::Or,
                () => return Ok(chain),
            };
            self.skip_newlines();
            chain.push((joint, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Result<Pipeline> {
        let mut pipeline = Pipeline { negated: false, timing: None, commands: Vec::new() };
        let mut may_be_empty = false;
        loop {
            may_be_empty |= self.expand_aliases()?;
            if self.eat_keyword("!") {
                pipeline.negated ^= true;
            } else if self.eat_keyword("time") {
                pipeline.timing = Some(if self.eat_keyword("-p") { Timing::Posix } else { Timing::Default });
                self.eat_keyword("--");
            } else {
                break;
            }
            may_be_empty = true;
        }
        if may_be_empty && matches!(self.peek(), None | Some(b'\n' | b';')) {
            return Ok(pipeline);
        }
        loop {
            let mut command = self.command()?;
            self.skip_blanks();
            let piped = !self.at("||") && self.eat("|");
            if piped && self.eat("&") {
                let target = Self::new(b"1", 0).whole_word()?;
                command.redirects.push(Redirect {
                    descriptor: Descriptor::Number(2),
                    operator: ">&",
                    target,
                    body: None,
                });
            }
            pipeline.commands.push(Rc::new(command));
            if !piped {
                return Ok(pipeline);
            }
            self.skip_newlines();
        }
    }
}
