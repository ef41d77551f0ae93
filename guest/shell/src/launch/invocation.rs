//! The command line of `bash` and `sh`.

use std::rc::Rc;

use bstr::{BString, ByteSlice};
use sandkeep_command::Reader;

use crate::execute::Body;
use crate::interpreter::{Flow, Frame, Interpreter, Result};
use crate::state::options::{EXPAND_ALIASES, Family, POSIX, Switch};
use crate::state::text;

const USAGE: &str = "Usage: bash [-aefnuvxCET] [-o OPTION] [-O SHOPT] [-c SCRIPT [NAME] | -s | FILE] [ARGUMENT]...";

impl Interpreter {
    /// Lives as the shell that `argv` asks for.
    pub(super) async fn run_invocation(&mut self, argv: &[BString]) -> u8 {
        self.script_name = text(argv[0].clone());
        let prepared = self.read_invocation(&argv[1..]).await;
        _ = self.flush().await;
        match prepared {
            Ok(source) => self.live(Body::Source(&source)).await,
            Err(Flow::Failed(status)) => status,
            Err(_) => 2,
        }
    }

    /// Applies the options, and gives the script.
    async fn read_invocation(&mut self, arguments: &[BString]) -> Result<Vec<u8>> {
        let mut rest = arguments.iter().peekable();
        let mut reads_input = false;
        while let Some(argument) = rest.next_if(|argument| matches!(argument.first(), Some(b'-' | b'+'))) {
            match argument.as_slice() {
                b"-" | b"--" => break,
                b"--norc" | b"--noprofile" | b"--login" | b"--noediting" => {}
                b"--rcfile" | b"--init-file" => _ = rest.next(),
                b"--posix" => self.options.set(POSIX, true),
                b"--version" | b"--help" => {
                    self.print_line(if argument == "--help" {
                        USAGE
                    } else {
                        "GNU bash, version 5.2.15(1)-release (sandkeep)"
                    });
                    return Err(Flow::Failed(0));
                }
                [b'-', b'-', ..] => return self.fail(2, format_args!("bash: {argument}: invalid option\n{USAGE}")),
                _ => {
                    let on = argument[0] == b'-';
                    for &letter in &argument[1..] {
                        match (letter, Switch::from_letter(letter)) {
                            (b'c', _) => self.runs_string = true,
                            (b's', _) => reads_input = true,
                            (b'l', _) => {}
                            (b'i', _) => self.options.set(EXPAND_ALIASES, true),
                            (b'o' | b'O', _) => {
                                let family = if letter == b'o' { Family::Set } else { Family::Shopt };
                                let name = rest.next().cloned().unwrap_or_default();
                                self.set_named_option("bash", family, &name, on).map_err(|_| Flow::Failed(2))?;
                            }
                            (_, Some(switch)) => self.set_option("bash", switch, on)?,
                            _ => {
                                return self
                                    .fail(2, format_args!("bash: -{}: invalid option\n{USAGE}", char::from(letter)));
                            }
                        }
                    }
                }
            }
        }
        let source = if self.runs_string {
            let Some(source) = rest.next() else { return self.fail(2, "bash: -c: option requires an argument") };
            if let Some(name) = rest.next() {
                self.script_name = text(name.clone());
            }
            source.to_vec()
        } else if let Some(file) = rest.next_if(|_| !reads_input) {
            let status = if self.is_directory(file) { 126 } else { 127 };
            let source =
                self.read_script(file).await.or_else(|message| self.fail(status, format_args!("bash: {message}")))?;
            self.script_name = text(file.clone());
            self.frames.push(Frame { name: text("main"), source: self.script_name.clone(), call_line: 0 });
            source
        } else {
            Reader::new(self.descriptors.get(0)).read_to_end().await.unwrap_or_default()
        };
        self.arguments = Rc::new(rest.cloned().map(text).collect());
        Ok(source)
    }

    /// The text of a script, or why it cannot be read.
    pub async fn read_script(&self, name: &[u8]) -> std::result::Result<Vec<u8>, String> {
        let path = self.path(name);
        let content = match self.device(&path) {
            Some(stream) => Reader::new(stream).read_to_end().await.map_err(|_| sandkeep_runtime::Errno::Io),
            None => sandkeep_runtime::fs::read(&path),
        };
        match content {
            Ok(content) if content.lines().next().is_some_and(|line| line.contains(&0)) => {
                Err(format!("{}: cannot execute binary file", name.as_bstr()))
            }
            content => content.map_err(|errno| format!("{}: {errno}", name.as_bstr())),
        }
    }
}
