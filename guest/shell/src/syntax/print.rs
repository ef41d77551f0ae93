//! Writes a tree as source text, laid out as `declare -f` does. The text parses to the same tree.

use bstr::BString;

use super::simple::unquote_delimiter;
use super::{Assignment, Chain, Command, Condition, Descriptor, Item, Iteration, Joint, Kind, Redirect, Timing, Word};

/// A function's definition.
pub fn function(name: &[u8], body: &Command) -> BString {
    printed(|printer| printer.function(name, body))
}

/// A command, for `BASH_COMMAND`.
pub fn command(command: &Command) -> BString {
    printed(|printer| printer.command(command))
}

/// A chain, for `jobs`.
pub fn chain(chain: &Chain) -> BString {
    printed(|printer| printer.chain(chain))
}

fn printed(print: impl FnOnce(&mut Printer)) -> BString {
    let mut printer = Printer::default();
    print(&mut printer);
    printer.documents();
    printer.text.into()
}

#[derive(Default)]
struct Printer {
    text: Vec<u8>,
    indent: usize,
    /// The here-documents that follow the line at hand.
    documents: Vec<u8>,
}

impl Printer {
    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.text.extend_from_slice(text.as_ref());
        self
    }

    fn documents(&mut self) {
        if !self.documents.is_empty() {
            self.text.push(b'\n');
            self.text.append(&mut self.documents);
        }
    }

    fn line(&mut self, text: &str) -> &mut Self {
        self.documents();
        self.text.push(b'\n');
        self.text.resize(self.text.len() + 4 * self.indent, b' ');
        self.put(text)
    }

    /// Ends a command with a semicolon, unless `&` or a here-document ends it.
    fn terminate(&mut self, item: Option<&Item>) {
        if self.documents.is_empty() && item.is_some_and(|item| !item.background) {
            self.put(";");
        }
    }

    fn list(&mut self, list: &[Item]) {
        for (index, item) in list.iter().enumerate() {
            self.chain(&item.chain);
            self.put(if item.background { " &" } else { "" });
            if index + 1 < list.len() {
                self.terminate(Some(item));
                if item.background {
                    self.put(" ")
                } else {
                    self.line("")
                };
            }
        }
    }

    fn block(&mut self, list: &[Item]) {
        if list.is_empty() {
            self.put("\n");
            return;
        }
        self.indent += 1;
        self.line("").list(list);
        self.indent -= 1;
    }

    fn body(&mut self, list: &[Item], closer: &str) {
        self.block(list);
        self.terminate(list.last());
        self.line(closer);
    }

    fn head(&mut self, list: &[Item], keyword: &str) {
        self.list(list);
        self.terminate(list.last());
        if self.documents.is_empty() {
            self.put(" ").put(keyword)
        } else {
            self.line(keyword)
        };
    }

    fn chain(&mut self, chain: &Chain) {
        for (index, (joint, pipeline)) in chain.iter().enumerate() {
            if index > 0 {
                self.put(if *joint == Joint::And { " && " } else { " || " });
            }
            self.put(pipeline.timing.map_or("", |timing| if timing == Timing::Posix { "time -p " } else { "time " }));
            self.put(if pipeline.negated { "! " } else { "" });
            for (index, command) in pipeline.commands.iter().enumerate() {
                self.put(if index > 0 { " | " } else { "" }).command(command);
            }
        }
    }

    fn function(&mut self, name: &[u8], body: &Command) {
        self.put(name).put(" () ").line("{ ");
        if let Kind::Group(list) = &body.kind {
            self.block(list);
            self.line("}").redirects(&body.redirects);
        } else {
            self.indent += 1;
            self.line("").command(body);
            self.indent -= 1;
            self.line("}");
        }
    }

    fn words(&mut self, words: &[Word], separator: &str) -> &mut Self {
        self.put(bstr::join(separator, words.iter().map(|word| &word.source)))
    }

    fn command(&mut self, command: &Command) {
        match &command.kind {
            Kind::Simple { assignments, words } => {
                let sources = words.iter().map(|word| word.source.clone());
                self.put(bstr::join(" ", assignments.iter().map(assignment).chain(sources)));
            }
            Kind::Group(list) => {
                self.put("{ ").block(list);
                self.line("}");
            }
            Kind::Subshell(list) => {
                self.put("( ").list(list);
                self.documents();
                self.put(" )");
            }
            Kind::If { branches, otherwise } => {
                // An `elif` is shown as an `if` inside `else`, but for chains so long that they would nest too deeply.
                let nests = branches.len() <= 16;
                for (index, (condition, body)) in branches.iter().enumerate() {
                    if index > 0 && nests {
                        self.indent += 1;
                        self.line("");
                    }
                    self.put(if index == 0 || nests { "if " } else { "elif " }).head(condition, "then");
                    let is_last = index + 1 == branches.len();
                    match otherwise {
                        None if is_last => self.body(body, "fi"),
                        _ => self.body(body, if is_last || nests { "else" } else { "" }),
                    }
                }
                if let Some(body) = otherwise {
                    self.body(body, "fi");
                }
                for _ in 1..if nests { branches.len() } else { 0 } {
                    self.indent -= 1;
                    self.put(";").line("fi");
                }
            }
            Kind::While { until, condition, body } => {
                self.put(if *until { "until " } else { "while " }).head(condition, "do");
                self.body(body, "done");
            }
            Kind::For(iteration) => self.put("for ").iteration(iteration),
            Kind::Select(iteration) => self.put("select ").iteration(iteration),
            Kind::Counting { clauses, body } => {
                let clauses =
                    clauses.iter().map(|word| Some(word.source.trim_ascii_start()).filter(|text| !text.is_empty()));
                self.put("for ((").put(bstr::join("; ", clauses.map(|text| text.unwrap_or(b"1")))).put("))");
                self.line("do").body(body, "done");
            }
            Kind::Case { subject, arms } => {
                self.put("case ").put(&subject.source).put(" in ").indent += 1;
                for arm in arms {
                    self.line("").words(&arm.patterns, " | ").put(")").block(&arm.body);
                    self.line(arm.terminator);
                }
                self.indent -= 1;
                self.line("esac");
            }
            Kind::Arithmetic(expression) => _ = self.put("((").put(&expression.source).put("))"),
            Kind::Condition(condition) => _ = self.put("[[ ").condition(condition).put(" ]]"),
            Kind::Function { name, body } => self.put("function ").function(name, body),
            Kind::Coprocess { name, body } => {
                let name = if matches!(body.kind, Kind::Simple { .. }) { String::new() } else { format!("{name} ") };
                self.put("coproc ").put(name).command(body);
            }
        }
        self.redirects(&command.redirects);
    }

    fn iteration(&mut self, Iteration { name, words, body }: &Iteration) {
        self.put(name).put(" in ");
        match words {
            Some(words) => self.words(words, " "),
            None => self.put("\"$@\""),
        };
        self.put(";").line("do").body(body, "done");
    }

    fn condition(&mut self, condition: &Condition) -> &mut Self {
        match condition {
            Condition::Unary(letter, word) => self.put([b'-', *letter, b' ']).put(&word.source),
            Condition::Binary(left, operator, right) => {
                self.put(&left.source).put(" ").put(operator).put(" ").put(&right.source)
            }
            Condition::Not(inner) => self.put("! ").condition(inner),
            Condition::Group(inner) => self.put("( ").condition(inner).put(" )"),
            Condition::Joined(joint, terms) => {
                let separator = if *joint == Joint::And { " && " } else { " || " };
                for (index, term) in terms.iter().enumerate() {
                    self.put(if index > 0 { separator } else { "" }).condition(term);
                }
                self
            }
        }
    }

    fn redirects(&mut self, redirects: &[Redirect]) {
        for Redirect { descriptor, operator, target, body } in redirects {
            let is_number = target.source.iter().all(u8::is_ascii_digit) || target.source == "-";
            match (descriptor, *operator) {
                (Descriptor::Default, ">&") if is_number => self.put(" 1"),
                (Descriptor::Default, "<&") if is_number => self.put(" 0"),
                (Descriptor::Default, _) | (Descriptor::Number(1), ">" | ">>") => self.put(" "),
                (Descriptor::Number(number), _) => self.put(format!(" {number}")),
                (Descriptor::Variable(name), _) => self.put(format!(" {{{name}}}")),
            };
            self.put(operator).put(if body.is_some() || operator.ends_with('&') { "" } else { " " });
            self.put(&target.source);
            if let Some(body) = body.as_ref().and_then(|body| body.get()) {
                self.documents.extend([&body.source[..], &unquote_delimiter(&target.source).0, b"\n"].concat());
            }
        }
    }
}

fn assignment(Assignment { name, subscript, append, value }: &Assignment) -> BString {
    let subscript = subscript.as_ref().map(|word| [b"[", &word.source[..], b"]"].concat()).unwrap_or_default();
    [name.as_bytes(), &subscript, if *append { b"+=" } else { b"=" }, &value.source].concat().into()
}
