//! The commands that run inside the shell. Each gets its whole command line, its own name first.

mod aliases;
mod control;
mod declare;
mod directories;
mod flags;
mod getopts;
mod help;
mod jobs;
mod long_double;
mod lookup;
mod printf;
mod process;
mod read;
mod settings;
mod test;
mod trap;

use bstr::BString;
use sandkeep_command::BoxFuture;

use self::Code::{Later, Now};
use self::Role::{Both, Program, Regular, Special};
pub use self::printf::format_time;
pub use self::test::compare_numbers;
use crate::interpreter::{Interpreter, Result};

/// A builtin's code. What it prints is written when it returns.
#[derive(Clone, Copy)]
pub enum Code {
    Now(fn(&mut Interpreter, &[BString]) -> Result<u8>),
    Later(for<'a> fn(&'a mut Interpreter, &'a [BString]) -> BoxFuture<'a, Result<u8>>),
}

/// How a builtin appears to scripts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// One of POSIX's special builtins.
    Special,
    Regular,
    /// A builtin that other commands can launch too.
    Both,
    /// A program that needs what only the shell knows.
    Program,
}

/// A builtin's declaration.
pub struct Builtin {
    pub name: &'static str,
    pub role: Role,
    pub usage: &'static str,
    pub summary: &'static str,
    pub code: Code,
}

impl Builtin {
    pub fn help(&self) -> String {
        format!("{0}: {0} {1}\n    {2}.\n", self.name, self.usage, self.summary)
    }

    /// Whether `--help` asks for help, and is not just an argument.
    pub fn has_help_flag(&self) -> bool {
        !matches!(self.name, ":" | "[" | "echo" | "false" | "test" | "tool" | "true")
    }
}

const fn builtin(name: &'static str, role: Role, usage: &'static str, summary: &'static str, code: Code) -> Builtin {
    Builtin { name, role, usage, summary, code }
}

const COMPGEN: &str = "[-abcdefkv] [-A ACTION] [-W WORDS] [-P PREFIX] [-S SUFFIX] [-G GLOB] [-X FILTER] [WORD]";
const DECLARE: &str = "[-aAfFgiIlnprtux] [NAME[=VALUE]]...";
const MAPFILE: &str = "[-t] [-d DELIMITER] [-n COUNT] [-O ORIGIN] [-s COUNT] [-u FD] [-C CALLBACK] [-c EVERY] [ARRAY]";
const READ: &str = "[-ers] [-a ARRAY] [-d DELIMITER] [-n COUNT] [-N COUNT] [-p PROMPT] [-t SECONDS] [-u FD] [NAME]...";

/// The code of a builtin that can wait.
macro_rules! later {
    ($function:path) => {
        Later(|shell, argv| Box::pin($function(shell, argv)))
    };
}

/// Every builtin, in the order of their names.
#[rustfmt::skip]
pub static BUILTINS: &[Builtin] = &[
    builtin(".", Special, "FILE [ARGUMENT]...", "Run a file in this shell", later!(control::source)),
    builtin(":", Special, "", "Do nothing", Now(|_, _| Ok(0))),
    builtin("[", Both, "EXPRESSION ]", "Evaluate a condition", Now(test::test)),
    builtin("alias", Regular, "[-p] [NAME[=VALUE]]...", "Define or show aliases", Now(aliases::alias)),
    builtin("bg", Regular, "[JOB]", "Fail, as there is no job control", Now(jobs::no_job_control)),
    builtin("break", Special, "[N]", "Leave loops", Now(control::leave_loop)),
    builtin("builtin", Regular, "NAME [ARGUMENT]...", "Run a builtin", later!(lookup::builtin)),
    builtin("caller", Regular, "[N]", "Show where a function was called", Now(control::caller)),
    builtin("cd", Regular, "[-L|-P] [DIRECTORY]", "Change the working directory", Now(directories::cd)),
    builtin("command", Regular, "[-pVv] NAME [ARGUMENT]...", "Run or describe a command", later!(lookup::command)),
    builtin("compgen", Regular, COMPGEN, "List names that start with a word", later!(help::compgen)),
    builtin("continue", Special, "[N]", "Begin a loop's next pass", Now(control::leave_loop)),
    builtin("declare", Regular, DECLARE, "Set or show variables and their attributes", Later(declare::run)),
    builtin("dirs", Regular, "[-clpv] [+N|-N]", "Show the directory stack", Now(directories::dirs)),
    builtin("disown", Regular, "[-ahr] [JOB]...", "Forget jobs", Now(jobs::disown)),
    builtin("echo", Both, "[-neE] [ARGUMENT]...", "Print arguments", Now(printf::echo)),
    builtin("eval", Special, "[ARGUMENT]...", "Run arguments as a script", later!(control::eval)),
    builtin("exec", Special, "[-c] [-a NAME] [COMMAND]", "Replace the shell or its descriptors", later!(control::exec)),
    builtin("exit", Special, "[STATUS]", "End the shell", Now(control::exit)),
    builtin("export", Special, "[-fnp] [NAME[=VALUE]]...", "Pass variables to programs", Later(declare::run)),
    builtin("false", Both, "", "Fail", Now(|_, _| Ok(1))),
    builtin("fg", Regular, "[JOB]", "Fail, as there is no job control", Now(jobs::no_job_control)),
    builtin("getopts", Regular, "OPTIONS NAME [ARGUMENT]...", "Read the next option", Now(getopts::getopts)),
    builtin("hash", Regular, "[-drt] [NAME]...", "Remember or show where programs are", Now(lookup::hash)),
    builtin("help", Regular, "[-ds] [NAME]...", "List the commands, or describe some", Now(help::help)),
    builtin("jobs", Regular, "[-lprs] [JOB]...", "List background jobs", Now(jobs::jobs)),
    builtin("kill", Both, "[-s SIGNAL | -SIGNAL] PID|JOB... or kill -l [SIGNAL]", "Send a signal", later!(jobs::kill)),
    builtin("let", Regular, "EXPRESSION...", "Evaluate arithmetic", Now(control::let_)),
    builtin("local", Regular, DECLARE, "Declare a function's own variables", Later(declare::run)),
    builtin("mapfile", Regular, MAPFILE, "Read lines into an array", later!(read::mapfile)),
    builtin("popd", Regular, "[-n] [+N|-N]", "Take a directory off the stack", Now(directories::popd)),
    builtin("printf", Both, "[-v NAME] FORMAT [ARGUMENT]...", "Print formatted text", Now(printf::printf)),
    builtin("pushd", Regular, "[-n] [DIRECTORY|+N|-N]", "Put a directory on the stack", Now(directories::pushd)),
    builtin("pwd", Both, "[-LP]", "Print the working directory", Now(directories::pwd)),
    builtin("read", Regular, READ, "Read a line into variables", later!(read::read)),
    builtin("readarray", Regular, MAPFILE, "Read lines into an array", later!(read::mapfile)),
    builtin("readonly", Special, "[-aAfp] [NAME[=VALUE]]...", "Make variables unchangeable", Later(declare::run)),
    builtin("return", Special, "[STATUS]", "Leave a function or a sourced file", Now(control::exit)),
    builtin("set", Special, "[-aefnuvxBCEPT] [-o OPTION] [ARGUMENT]...", "Set options and $@", Now(settings::set)),
    builtin("shift", Special, "[N]", "Drop positional parameters", Now(settings::shift)),
    builtin("shopt", Regular, "[-opqsu] [OPTION]...", "Set or show options", Now(settings::shopt)),
    builtin("source", Special, "FILE [ARGUMENT]...", "Run a file in this shell", later!(control::source)),
    builtin("test", Both, "EXPRESSION", "Evaluate a condition", Now(test::test)),
    builtin("times", Special, "", "Show processor times, which are always zero", Now(process::times)),
    builtin("tool", Program, "NAME [--KEY VALUE]...", "Call one of the application's tools", later!(crate::tool::run)),
    builtin("trap", Special, "[-lp] [[ACTION] SIGNAL...]", "Run commands on a signal or an event", Now(trap::trap)),
    builtin("true", Both, "", "Succeed", Now(|_, _| Ok(0))),
    builtin("type", Regular, "[-afptP] NAME...", "Say what a name means", Now(lookup::type_)),
    builtin("typeset", Regular, DECLARE, "Set or show variables and their attributes", Later(declare::run)),
    builtin("ulimit", Regular, "[-HScdfmnstuv]", "Show a limit", Now(process::ulimit)),
    builtin("umask", Regular, "[-pS] [MODE]", "Set the mask for new files", Now(process::umask)),
    builtin("unalias", Regular, "[-a] NAME...", "Remove aliases", Now(aliases::unalias)),
    builtin("unset", Special, "[-fnv] NAME...", "Remove variables or functions", Now(declare::unset)),
    builtin("wait", Regular, "[-fn] [-p NAME] [PID|JOB]...", "Wait for background jobs", later!(jobs::wait)),
    builtin("which", Program, "[-as] NAME...", "Print where programs are", Now(lookup::which)),
];

/// The builtin of this name.
pub fn find(name: &[u8]) -> Option<&'static Builtin> {
    BUILTINS.binary_search_by(|builtin| builtin.name.as_bytes().cmp(name)).ok().map(|index| &BUILTINS[index])
}

/// Reads an integer as builtins do: in decimal, with blanks around it.
fn integer(text: &[u8]) -> Option<i64> {
    str::from_utf8(text.trim_ascii_start()).ok()?.trim_end_matches([' ', '\t']).parse().ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_is_sorted_for_its_search() {
        assert!(super::BUILTINS.is_sorted_by_key(|builtin| builtin.name));
    }
}
