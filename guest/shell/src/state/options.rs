//! The options of `set` and `shopt`.

use std::ops::Range;

/// Every option: first those of `set -o`, then those of `shopt`.
#[rustfmt::skip]
const NAMES: [&str; 84] = [
    "allexport", "braceexpand", "emacs", "errexit", "errtrace", "functrace", "hashall", "histexpand", "history",
    "ignoreeof", "interactive-comments", "keyword", "monitor", "noclobber", "noexec", "noglob", "nolog", "notify",
    "nounset", "onecmd", "physical", "pipefail", "posix", "privileged", "verbose", "vi", "xtrace",

    "autocd", "assoc_expand_once", "cdable_vars", "cdspell", "checkhash", "checkjobs", "checkwinsize", "cmdhist",
    "compat31", "compat32", "compat40", "compat41", "compat42", "compat43", "compat44", "complete_fullquote",
    "direxpand", "dirspell", "dotglob", "execfail", "expand_aliases", "extdebug", "extglob", "extquote", "failglob",
    "force_fignore", "globasciiranges", "globskipdots", "globstar", "gnu_errfmt", "histappend", "histreedit",
    "histverify", "hostcomplete", "huponexit", "inherit_errexit", "interactive_comments", "lastpipe", "lithist",
    "localvar_inherit", "localvar_unset", "login_shell", "mailwarn", "no_empty_cmd_completion", "nocaseglob",
    "nocasematch", "noexpand_translation", "nullglob", "patsub_replacement", "progcomp", "progcomp_alias",
    "promptvars", "restricted_shell", "shift_verbose", "sourcepath", "varredir_close", "xpg_echo",
];

/// The options that start on.
#[rustfmt::skip]
const DEFAULTS: [&str; 16] = [
    "braceexpand", "hashall", "interactive-comments", "checkwinsize", "cmdhist", "complete_fullquote", "extquote",
    "force_fignore", "globasciiranges", "globskipdots", "hostcomplete", "interactive_comments", "patsub_replacement",
    "progcomp", "promptvars", "sourcepath",
];

/// The letters of `set`, in the order of `$-`.
#[rustfmt::skip]
const LETTERS: [(u8, &str); 19] = [
    (b'a', "allexport"), (b'b', "notify"), (b'e', "errexit"), (b'f', "noglob"), (b'h', "hashall"), (b'k', "keyword"),
    (b'm', "monitor"), (b'n', "noexec"), (b'p', "privileged"), (b't', "onecmd"), (b'u', "nounset"), (b'v', "verbose"),
    (b'x', "xtrace"), (b'B', "braceexpand"), (b'C', "noclobber"), (b'E', "errtrace"), (b'H', "histexpand"),
    (b'P', "physical"), (b'T', "functrace"),
];

/// One option.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Switch(usize);

/// The options of one of the two commands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Set,
    Shopt,
}

const fn named(name: &str) -> Switch {
    let mut index = 0;
    while !NAMES[index].as_bytes().eq_ignore_ascii_case(name.as_bytes()) {
        index += 1;
    }
    Switch(index)
}

macro_rules! switches {
    ($($name:ident)*) => { $(pub const $name: Switch = named(stringify!($name));)* };
}

switches! {
    ALLEXPORT BRACEEXPAND EMACS ERREXIT ERRTRACE FUNCTRACE NOCLOBBER NOEXEC NOGLOB NOUNSET PHYSICAL PIPEFAIL POSIX VERBOSE
    VI XTRACE DOTGLOB EXECFAIL EXPAND_ALIASES EXTGLOB FAILGLOB GLOBSKIPDOTS GLOBSTAR INHERIT_ERREXIT LASTPIPE
    LOCALVAR_INHERIT LOCALVAR_UNSET NOCASEGLOB NOCASEMATCH NULLGLOB PATSUB_REPLACEMENT SHIFT_VERBOSE SOURCEPATH
    VARREDIR_CLOSE XPG_ECHO
}

impl Family {
    fn range(self) -> Range<usize> {
        if self == Self::Set { 0..XTRACE.0 + 1 } else { XTRACE.0 + 1..NAMES.len() }
    }

    pub fn all(self) -> impl Iterator<Item = Switch> {
        self.range().map(Switch)
    }

    pub fn find(self, name: &[u8]) -> Option<Switch> {
        self.all().find(|switch| switch.name().as_bytes() == name)
    }
}

impl Switch {
    pub fn from_letter(letter: u8) -> Option<Self> {
        LETTERS.iter().find(|(known, _)| *known == letter).map(|(_, name)| named(name))
    }

    pub fn name(self) -> &'static str {
        NAMES[self.0]
    }

    /// Whether the option would change how a script runs, in a way that this shell lacks.
    pub fn is_unsupported(self) -> bool {
        self.name().starts_with("compat") || matches!(self.name(), "keyword" | "onecmd" | "cdable_vars")
    }
}

/// Which options are on.
#[derive(Clone, Copy)]
pub struct Options(u128);

impl Default for Options {
    fn default() -> Self {
        const {
            let (mut bits, mut index) = (0, 0);
            while index < DEFAULTS.len() {
                bits |= 1 << named(DEFAULTS[index]).0;
                index += 1;
            }
            Self(bits)
        }
    }
}

impl Options {
    #[inline]
    pub fn has(self, switch: Switch) -> bool {
        self.0 & 1 << switch.0 != 0
    }

    pub fn set(&mut self, switch: Switch, on: bool) {
        self.0 = if on { self.0 | 1 << switch.0 } else { self.0 & !(1 << switch.0) };
        match switch {
            VI if on => self.set(EMACS, false),
            EMACS if on => self.set(VI, false),
            POSIX => {
                self.set(EXPAND_ALIASES, on);
                self.set(INHERIT_ERREXIT, on || self.has(INHERIT_ERREXIT));
            }
            _ => {}
        }
    }

    /// Takes the options of `set` from `saved`.
    pub fn restore(&mut self, saved: Self) {
        let mask = (1 << Family::Set.range().end) - 1;
        self.0 = self.0 & !mask | saved.0 & mask;
    }

    /// The value of `$-`.
    pub fn letters(self) -> Vec<u8> {
        LETTERS.iter().filter(|(_, name)| self.has(named(name))).map(|(letter, _)| *letter).collect()
    }

    /// The value of `SHELLOPTS` or `BASHOPTS`.
    pub fn joined(self, family: Family) -> String {
        family.all().filter(|switch| self.has(*switch)).map(Switch::name).collect::<Vec<_>>().join(":")
    }
}
