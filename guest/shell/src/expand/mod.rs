//! Word expansion.

mod braces;
mod operators;
mod parameter;
mod pathnames;
mod pieces;
mod prompt;
mod separators;
mod substitution;

use std::task::{Poll, Waker};

use bstr::{BString, ByteSlice};
use sandkeep_command::BoxFuture;
use sandkeep_pattern::{Glob, GlobOptions};

pub use self::operators::change_case;
use self::pieces::{Pieces, Purpose, Span};
pub use self::separators::Separators;
use crate::interpreter::{Interpreter, Result};
use crate::state::options::{BRACEEXPAND, EXTGLOB, NOCASEMATCH, POSIX};
use crate::syntax::{Parser, Part, Word, assignment_sign};

/// How often an expansion inside synchronous code may give up its turn before it is taken to be waiting.
const MAX_POLLS: usize = 256;

/// Where parts stand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Word,
    /// The fallback of an unquoted `${…}`, whose literal text is split too.
    Operand,
    Quoted,
}

impl Context {
    /// What the result of an expansion is here.
    fn span(self) -> Span {
        if self == Self::Quoted { Span::Quoted } else { Span::Expanded }
    }
}

impl Interpreter {
    /// Expands words to fields.
    pub async fn expand_words(&mut self, words: &[Word]) -> Result<Vec<BString>> {
        let mut fields = Vec::with_capacity(words.len());
        for word in words {
            self.expand_word(word, &mut fields).await?;
        }
        Ok(fields)
    }

    /// Adds the fields of a text whose blanks separate too, as those of `compgen -W` do.
    pub async fn expand_list(&mut self, word: &Word, fields: &mut Vec<BString>) -> Result {
        let pieces = self.expand_for(&word.parts, Context::Operand, Purpose::Fields).await?;
        self.split_fields(pieces, fields)
    }

    /// Adds a word's fields.
    pub async fn expand_word(&mut self, word: &Word, fields: &mut Vec<BString>) -> Result {
        if word.braces.is_empty() || !self.options.has(BRACEEXPAND) {
            self.expand_fields(word, fields).await
        } else {
            self.expand_braces(word, fields).await
        }
    }

    fn expand_braces<'a>(&'a mut self, word: &'a Word, fields: &'a mut Vec<BString>) -> BoxFuture<'a, Result> {
        Box::pin(async move {
            let texts = braces::expand(&word.source, &word.braces).or_else(|message| self.discard(message))?;
            if matches!(texts.as_slice(), [text] if *text == word.source) {
                return self.expand_fields(word, fields).await;
            }
            for text in texts {
                sandkeep_runtime::tick().await;
                if text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(byte)) {
                    fields.extend((!text.is_empty()).then_some(text));
                } else if let Ok(word) = Parser::new(&text, self.line).whole_word() {
                    self.expand_fields(&word, fields).await?;
                } else {
                    fields.push(text);
                }
            }
            Ok(())
        })
    }

    async fn expand_fields(&mut self, word: &Word, fields: &mut Vec<BString>) -> Result {
        if let Some(text) = word.literal().filter(|text| text.find_byteset(b"*?[(~").is_none() || *text == b"[") {
            fields.push(text.into());
            return Ok(());
        }
        let mut pieces = Pieces::new(if word.declares { Purpose::Text } else { Purpose::Fields });
        let may_assign = word.declares || (!self.options.has(POSIX) && word.source.contains(&b'~'));
        pieces.tilde_follows_sign = may_assign && assignment_sign(&word.source).is_some();
        pieces.tilde_follows_colon = pieces.tilde_follows_sign;
        self.expand_parts(&word.parts, Context::Word, &mut pieces).await?;
        if !word.declares {
            return self.split_fields(pieces, fields);
        }
        if matches!(word.parts.last(), Some(Part::Array(_) | Part::Table(_))) {
            self.own.array_arguments.push(pieces.text.clone().into());
        }
        fields.push(pieces.text.into());
        Ok(())
    }

    async fn expand_for(&mut self, parts: &[Part], context: Context, purpose: Purpose) -> Result<Pieces> {
        let mut pieces = Pieces::new(purpose);
        self.expand_parts(parts, context, &mut pieces).await.map(|()| pieces)
    }

    /// Expands to one string, with no splitting and no pathnames.
    pub async fn expand_text(&mut self, parts: &[Part]) -> Result<BString> {
        Ok(self.expand_for(parts, Context::Word, Purpose::Text).await?.text.into())
    }

    /// Expands to one string in which a tilde is ordinary, as in an associative array.
    pub async fn expand_verbatim(&mut self, parts: &[Part]) -> Result<BString> {
        Ok(self.expand_for(parts, Context::Quoted, Purpose::Text).await?.text.into())
    }

    /// Expands the value of an assignment.
    pub async fn expand_value(&mut self, word: &Word) -> Result<BString> {
        let mut pieces = Pieces::new(Purpose::Text);
        pieces.tilde_follows_colon = true;
        self.expand_parts(&word.parts, Context::Word, &mut pieces).await.map(|()| pieces.text.into())
    }

    /// Expands a pattern of `case` or `[[ ]]`, and gives its text too.
    pub async fn expand_match(&mut self, word: &Word, always_extended: bool) -> Result<(Glob, Vec<u8>)> {
        let pieces = self.expand_for(&word.parts, Context::Word, Purpose::Pattern).await?;
        let extglob = always_extended || self.options.has(EXTGLOB) || pieces.has_literal_group();
        let pattern = pieces.pattern(Glob::escape_into);
        let options =
            GlobOptions { extglob, ignore_case: self.options.has(NOCASEMATCH), is_bytewise: self.is_bytewise() };
        Ok((Glob::new(&pattern, options), pattern))
    }

    /// Expands the right side of `=~`, where what is quoted stands for itself.
    pub async fn expand_regex(&mut self, word: &Word) -> Result<Vec<u8>> {
        Ok(self.expand_for(&word.parts, Context::Word, Purpose::Pattern).await?.regex())
    }

    /// Expands the text of an arithmetic expression. What is substituted into a subscript is quoted, so that it is not
    /// expanded a second time.
    pub async fn expand_expression(&mut self, parts: &[Part]) -> Result<BString> {
        let (mut pieces, mut brackets) = (Pieces::new(Purpose::Text), 0_usize);
        for part in parts {
            let start = pieces.text.len();
            self.expand_parts(std::slice::from_ref(part), Context::Quoted, &mut pieces).await?;
            if let Part::Literal(text) = part {
                brackets = text.iter().fold(brackets, |open, byte| match byte {
                    b'[' => open + 1,
                    b']' => open.saturating_sub(1),
                    _ => open,
                });
            } else if brackets > 0 {
                for byte in pieces.text.split_off(start) {
                    pieces.text.extend(b"[]$`'\"\\@~".contains(&byte).then_some(b'\\'));
                    pieces.text.push(byte);
                }
            }
        }
        Ok(pieces.text.into())
    }

    /// Expands and evaluates an arithmetic expression.
    pub async fn evaluate(&mut self, parts: &[Part]) -> Result<i64> {
        if let [Part::Literal(text)] = parts {
            return self.arithmetic(text);
        }
        let text = self.expand_expression(parts).await?;
        self.arithmetic(&text)
    }

    /// Expands a subscript that arithmetic or a builtin has come upon.
    pub fn expand_subscript_now(&mut self, source: &[u8]) -> Result<BString> {
        if source.find_byteset(b"$`'\"\\").is_none() {
            return Ok(source.into());
        }
        match Parser::new(source, self.line).whole_word() {
            Ok(word) => self.expand_now(&word.parts),
            Err(_) => Ok(source.into()),
        }
    }

    /// Expands from synchronous code, where a command substitution works only if it need not wait.
    fn expand_now(&mut self, parts: &[Part]) -> Result<BString> {
        let mut context = std::task::Context::from_waker(Waker::noop());
        let depth = self.depth;
        let mut expansion = Box::pin(self.expand_text(parts));
        let result = (0..MAX_POLLS).map(|_| expansion.as_mut().poll(&mut context)).find(Poll::is_ready);
        drop(expansion);
        self.depth = depth;
        match result {
            Some(Poll::Ready(result)) => result,
            _ => self.discard("a command that waits cannot be substituted into a quoted subscript or a prompt"),
        }
    }

    async fn expand_parts(&mut self, parts: &[Part], context: Context, pieces: &mut Pieces) -> Result {
        for (index, part) in parts.iter().enumerate() {
            match part {
                Part::Literal(text) if context != Context::Quoted => {
                    let span = if context == Context::Word { Span::Literal } else { Span::Expanded };
                    self.push_literal(text, span, (index == 0, index + 1 == parts.len()), pieces);
                }
                Part::Literal(text) | Part::Quoted(text) => pieces.push(text, Span::Quoted),
                Part::Variable(name) => self.push_variable(name, context, pieces)?,
                Part::DoubleQuoted(inner) => {
                    let outer = std::mem::take(&mut pieces.list_was_empty);
                    for part in inner {
                        match part {
                            Part::Literal(text) | Part::Quoted(text) => pieces.push(text, Span::Quoted),
                            Part::Variable(name) => self.push_variable(name, Context::Quoted, pieces)?,
                            _ => self.expand_nested(part, Context::Quoted, pieces).await?,
                        }
                    }
                    if !std::mem::replace(&mut pieces.list_was_empty, outer) {
                        pieces.push(b"", Span::Quoted);
                    }
                }
                _ => self.expand_nested(part, context, pieces).await?,
            }
        }
        Ok(())
    }

    /// Expands a part that holds other words or commands.
    fn expand_nested<'a>(
        &'a mut self,
        part: &'a Part,
        context: Context,
        pieces: &'a mut Pieces,
    ) -> BoxFuture<'a, Result> {
        Box::pin(async move {
            self.descend()?;
            let text = match part {
                Part::Parameter(parameter) => {
                    Box::pin(self.expand_parameter(parameter, context, pieces)).await.map(|()| Vec::new())
                }
                Part::Arithmetic(parts) => self.evaluate(parts).await.map(|value| value.to_string().into()),
                Part::Command(list) => Box::pin(self.substitute(list)).await,
                Part::Backquoted(source) => Box::pin(self.substitute_source(source)).await,
                Part::Process { writes, body } => {
                    let path = Box::pin(self.substitute_process(*writes, body)).await;
                    path.map(|path| pieces.push(path.as_bytes(), Span::Quoted)).map(|()| Vec::new())
                }
                Part::Array(elements) | Part::Table(elements) => {
                    Box::pin(self.array_source(elements, matches!(part, Part::Array(_)))).await
                }
                Part::Invalid(message) => self.discard(message),
                _ => self.expand_parts(std::slice::from_ref(part), context, pieces).await.map(|()| Vec::new()),
            };
            self.depth -= 1;
            text.map(|text| pieces.push_value(&text, context.span()))
        })
    }

    /// Adds unquoted text, with its tildes expanded. `edges` says whether it begins and ends its word.
    fn push_literal(&mut self, mut text: &[u8], span: Span, edges: (bool, bool), pieces: &mut Pieces) {
        let mut at_start = edges.0;
        while text.contains(&b'~') {
            let length = text.find_byteset(b"/:").or(edges.1.then_some(text.len()));
            if let Some(length) = length.filter(|_| at_start && text.starts_with(b"~"))
                && let Some(directory) = self.tilde(&text[1..length])
            {
                pieces.push(&directory, Span::Quoted);
                text = &text[length..];
            }
            let sign = text.find_byte(b'=').filter(|_| std::mem::take(&mut pieces.tilde_follows_sign));
            let Some(index) = sign.or_else(|| text.find_byte(b':').filter(|_| pieces.tilde_follows_colon)) else {
                break;
            };
            pieces.push(&text[..=index], span);
            (text, at_start) = (&text[index + 1..], true);
        }
        pieces.tilde_follows_sign &= !text.contains(&b'=');
        pieces.push_value(text, span);
    }

    fn tilde(&self, name: &[u8]) -> Option<BString> {
        let variable = |name| self.variables.value(name).map(|value| BString::clone(value));
        match name {
            b"" => variable("HOME").or_else(|| Some(crate::shell::DEFAULT_HOME.into())),
            b"+" => variable("PWD"),
            b"-" => variable("OLDPWD"),
            b"root" => Some("/root".into()),
            _ => Some(self.directories()[self.directory_index(name)?].as_bytes().into()),
        }
    }
}
