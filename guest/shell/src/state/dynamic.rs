//! Parameters whose values the shell computes. A variable of the same name hides one.

use bstr::{BString, ByteSlice};
use sandkeep_runtime::{fill_random, monotonic_ms, now_ms};

use super::options::Family;
use super::{Attributes, Text, Value, Variable, text};
use crate::interpreter::Interpreter;
use crate::syntax::print;

const USER_ID: u32 = 1000;

/// The names of the computed variables.
#[rustfmt::skip]
pub const DYNAMIC_NAMES: [&str; 21] = [
    "BASHOPTS", "BASHPID", "BASH_COMMAND", "BASH_LINENO", "BASH_SOURCE", "BASH_SUBSHELL", "BASH_VERSINFO", "DIRSTACK",
    "EPOCHREALTIME", "EPOCHSECONDS", "EUID", "FUNCNAME", "GROUPS", "LINENO", "PIPESTATUS", "PPID", "RANDOM", "SECONDS",
    "SHELLOPTS", "SRANDOM", "UID",
];

fn entropy() -> u32 {
    let mut bytes = [0; 4];
    fill_random(&mut bytes);
    u32::from_le_bytes(bytes)
}

/// The generator behind `RANDOM`: Park and Miller's, so that a seed gives the numbers that it gives in bash.
#[derive(Default)]
pub struct Random {
    state: Option<u32>,
    last: u32,
}

impl Random {
    pub fn seeded(seed: u32) -> Self {
        Self { state: Some(seed), last: 0 }
    }

    fn next(&mut self) -> u32 {
        loop {
            let state = Some(self.state.unwrap_or_else(entropy)).filter(|state| *state != 0).unwrap_or(123_459_876);
            let state = (u64::from(state) * 16_807 % 0x7fff_ffff) as u32;
            self.state = Some(state);
            let number = (state >> 16 ^ state) & 0x7fff;
            if std::mem::replace(&mut self.last, number) != number {
                return number;
            }
        }
    }
}

impl Interpreter {
    /// A computed variable.
    pub fn dynamic(&mut self, name: &str) -> Option<Variable> {
        let number = |value: i64| Variable::scalar(value.to_string(), Attributes::INTEGER);
        let plain = |value: BString| Variable::scalar(value, Attributes::NONE);
        let array = |value| Variable { value, attributes: Attributes::NONE };
        let fixed =
            |variable: Variable| Variable { attributes: variable.attributes | Attributes::READONLY, ..variable };
        let frames = self.frames.iter().rev();
        Some(match name {
            "_" => plain(BString::clone(&self.last_argument)),
            "BASHOPTS" => fixed(plain(self.options.joined(Family::Shopt).into())),
            "BASHPID" => number(self.own.control.pid.into()),
            "BASH_ARGV0" => plain(BString::clone(&self.script_name)),
            "BASH_COMMAND" => plain(self.current_command.as_deref().map(print::command).unwrap_or_default()),
            "BASH_LINENO" => array(Value::list(frames.map(|frame| frame.call_line.to_string()))),
            "BASH_SOURCE" => array(Value::list(frames.map(|frame| BString::clone(&frame.source)))),
            "BASH_SUBSHELL" => plain(self.subshell_level.to_string().into()),
            "BASH_VERSINFO" => fixed(array(Value::list(["5", "2", "15", "1", "release", "x86_64-pc-linux-gnu"]))),
            "DIRSTACK" => array(Value::list(self.directories().iter().map(|path| path.as_bytes()))),
            "EPOCHREALTIME" => {
                let now = now_ms();
                plain(format!("{}.{:03}000", now / 1000, now % 1000).into())
            }
            "EPOCHSECONDS" => plain((now_ms() / 1000).to_string().into()),
            "EUID" | "UID" => fixed(number(USER_ID.into())),
            "FUNCNAME" => {
                self.variables.function_level()?;
                array(Value::list(frames.map(|frame| BString::clone(&frame.name))))
            }
            "GROUPS" => array(Value::list([USER_ID.to_string()])),
            "LINENO" => plain(self.line.to_string().into()),
            "PIPESTATUS" => array(Value::list(self.pipe_status.iter().map(u8::to_string))),
            "PPID" => fixed(number(1)),
            "RANDOM" => number(self.own.random.next().into()),
            "SECONDS" => number((monotonic_ms() as i64).saturating_sub(self.started_ms) / 1000),
            "SHELLOPTS" => fixed(plain(self.options.joined(Family::Set).into())),
            "SRANDOM" => number(entropy().into()),
            _ => return None,
        })
    }

    /// Assigns to a computed variable, and says whether `name` is one that takes an assignment.
    pub(super) fn assign_dynamic(&mut self, name: &str, value: &[u8]) -> bool {
        let number = || value.to_str_lossy().trim().parse::<i64>().unwrap_or(0);
        match name {
            "RANDOM" => self.own.random = Random::seeded(number() as u32),
            "SECONDS" => self.started_ms = (monotonic_ms() as i64).saturating_sub(number().saturating_mul(1000)),
            "_" => self.last_argument = text(value),
            "BASH_ARGV0" => self.script_name = text(value),
            "BASHPID" | "EPOCHREALTIME" | "EPOCHSECONDS" | "FUNCNAME" | "GROUPS" | "LINENO" | "PIPESTATUS"
            | "SRANDOM" => {}
            _ => return false,
        }
        true
    }

    /// A positional or special parameter other than `@` and `*`.
    pub fn special_parameter(&self, name: &str) -> Option<Text> {
        Some(match name {
            "?" => text(self.status.to_string()),
            "#" => text(self.arguments.len().to_string()),
            "$" => text(self.shell_pid.to_string()),
            "!" => text(self.last_job?.to_string()),
            "-" => text([&self.options.letters()[..], if self.runs_string { b"c" } else { b"" }].concat()),
            _ => match name.parse::<usize>().ok()? {
                0 => self.script_name.clone(),
                number => self.arguments.get(number - 1)?.clone(),
            },
        })
    }
}
