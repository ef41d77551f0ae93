//! The names and numbers of signals, and of the other events that `trap` takes.

use bstr::ByteSlice;

#[rustfmt::skip]
const NAMES: [&str; 35] = [
    "EXIT", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
    "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH",
    "IO", "PWR", "SYS", "DEBUG", "ERR", "RETURN",
];

pub const EXIT: u8 = 0;
pub const KILL: u8 = 9;
pub const PIPE: u8 = 13;
pub const TERM: u8 = 15;
/// The highest real signal.
pub const LAST: u8 = 31;
pub const DEBUG: u8 = 32;
pub const ERR: u8 = 33;
pub const RETURN: u8 = 34;

/// Reads a number, or a name with or without `SIG`.
pub fn parse(text: &[u8]) -> Option<u8> {
    let text = text.to_str().ok()?.trim().to_ascii_uppercase();
    let name = text.strip_prefix("SIG").unwrap_or(&text);
    let by_name = || NAMES.iter().position(|known| *known == name).map(|number| number as u8);
    text.parse().ok().filter(|number| *number <= LAST).or_else(by_name)
}

/// The name without `SIG`.
pub fn short_name(signal: u8) -> &'static str {
    NAMES.get(usize::from(signal)).copied().unwrap_or_default()
}

/// The name as `trap` shows it.
pub fn name(signal: u8) -> String {
    format!("{}{}", if (1..=LAST).contains(&signal) { "SIG" } else { "" }, short_name(signal))
}

/// Whether the signal ends a process that does not trap it.
pub fn is_fatal(signal: u8) -> bool {
    !matches!(short_name(signal), "EXIT" | "CHLD" | "CONT" | "URG" | "WINCH")
}

/// Whether the signal would suspend a process.
pub fn suspends(signal: u8) -> bool {
    matches!(short_name(signal), "STOP" | "TSTP" | "TTIN" | "TTOU")
}

/// The table of `kill -l`.
pub fn table() -> String {
    let ending = |signal: u8| if signal.is_multiple_of(5) || signal == LAST { '\n' } else { '\t' };
    (1..=LAST).map(|signal| format!("{signal:2}) {}{}", name(signal), ending(signal))).collect()
}
