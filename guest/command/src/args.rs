//! The command line, parsed as `getopt_long` does.

use bstr::{BStr, BString, ByteSlice};

use crate::{Result, bail};

/// A flag's spellings and its help, as `--help` prints them.
///
/// The spellings are separated by `, `, and the last shows the value: `-n, --lines=NUM` and `-v VAR` need one,
/// `-i, --in-place[=SUFFIX]` takes one only if it is attached. `-NUM` stands for flags like `-5`, whose digits are
/// its value.
pub type Flag = (&'static str, &'static str);

/// Where flags may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Anywhere before `--`.
    Gnu,
    /// Only before the first operand, as for commands that run other commands.
    FlagsFirst,
    /// Every argument is an operand; the command reads them itself. A lone `--help` or `--version` still has its
    /// usual effect, unless the command declares that flag.
    Raw,
}

/// A flag that was given.
#[derive(Clone, Debug)]
pub struct Given {
    /// Its first declared spelling, without dashes.
    pub name: &'static str,
    /// Its value.
    pub value: Option<BString>,
    /// How many operands came before it.
    pub position: usize,
}

/// A parsed command line. A flag is looked up by its first declared spelling, without dashes.
#[derive(Clone, Debug, Default)]
pub struct Args {
    /// The flags, in the order given.
    pub flags: Vec<Given>,
    /// The other arguments.
    pub operands: Vec<BString>,
    /// The flags and their values as they were typed.
    pub flag_words: Vec<BString>,
    pub(crate) wants_help: bool,
    pub(crate) wants_version: bool,
    declared: &'static [Flag],
}

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Value,
    AttachedValue,
}

fn spellings(flag: &Flag) -> impl Iterator<Item = &'static str> {
    flag.0.split(", ").filter_map(|spelling| spelling.split(['=', '[', ' ']).next())
}

fn name_of(flag: &Flag) -> &'static str {
    spellings(flag).next().unwrap_or_default().trim_start_matches('-')
}

fn takes(flag: &Flag) -> Takes {
    match flag.0.rsplit(", ").next().unwrap_or_default() {
        last if last.contains('[') && last.find('[') < last.find(['=', ' ']).or(Some(usize::MAX)) => {
            Takes::AttachedValue
        }
        last if last.contains(['=', ' ']) => Takes::Value,
        _ => Takes::Nothing,
    }
}

impl Args {
    /// Parses the arguments that follow a command's name. An unknown flag is an error that names it.
    pub fn parse(declared: &'static [Flag], syntax: Syntax, arguments: Vec<BString>) -> Result<Self> {
        let mut args = Self { declared, ..Self::default() };
        if syntax == Syntax::Raw {
            let asks = |flag: &str| arguments == [flag] && args.find(flag.as_bytes()).is_none();
            let (wants_help, wants_version) = (asks("--help"), asks("--version"));
            return Ok(Self { wants_help, wants_version, operands: arguments, ..args });
        }
        let mut rest = arguments.into_iter();
        while let Some(argument) = rest.next() {
            let mut separate_value = None;
            let mut values = rest.by_ref().inspect(|value| separate_value = Some(value.clone()));
            match argument.as_slice() {
                b"--" => break,
                [b'-', b'-', ..] => args.parse_long(&argument, &mut values)?,
                [b'-', cluster @ ..] if !cluster.is_empty() => args.parse_cluster(cluster, &mut values)?,
                _ => {
                    args.operands.push(argument);
                    if syntax == Syntax::FlagsFirst {
                        break;
                    }
                    continue;
                }
            }
            args.flag_words.extend([argument].into_iter().chain(separate_value));
        }
        args.operands.extend(rest);
        Ok(args)
    }

    fn find(&self, spelling: &[u8]) -> Option<&'static Flag> {
        self.declared.iter().find(|flag| spellings(flag).any(|known| known.as_bytes() == spelling))
    }

    fn push(&mut self, flag: &Flag, value: Option<BString>) {
        self.flags.push(Given { name: name_of(flag), value, position: self.operands.len() });
    }

    fn parse_long(&mut self, argument: &[u8], rest: &mut impl Iterator<Item = BString>) -> Result {
        let (name, attached) = argument.split_once_str("=").map_or((argument, None), |(n, v)| (n, Some(v.into())));
        let shown = name.as_bstr();
        let mut abbreviated =
            self.declared.iter().filter(|flag| spellings(flag).any(|known| known.as_bytes().starts_with(name)));
        let flag = match (self.find(name), abbreviated.next(), abbreviated.next()) {
            (Some(flag), ..) => flag,
            _ if name == b"--help" => {
                self.wants_help = true;
                return Ok(());
            }
            _ if name == b"--version" => {
                self.wants_version = true;
                return Ok(());
            }
            (None, Some(flag), None) => flag,
            (None, Some(_), Some(_)) => bail!("option '{shown}' is ambiguous"),
            (None, None, _) => bail!("unrecognized option '{shown}'"),
        };
        let value = match (takes(flag), attached) {
            (Takes::Nothing, Some(_)) => bail!("option '{shown}' doesn't allow an argument"),
            (Takes::Value, None) => Some(rest.next().ok_or_else(|| format!("option '{shown}' requires an argument"))?),
            (_, attached) => attached,
        };
        self.push(flag, value);
        Ok(())
    }

    fn parse_cluster(&mut self, mut cluster: &[u8], rest: &mut impl Iterator<Item = BString>) -> Result {
        while let [letter, tail @ ..] = cluster {
            if letter.is_ascii_digit()
                && let Some(flag) = self.find(b"-NUM")
            {
                let (digits, tail) = cluster.split_at(cluster.iter().take_while(|byte| byte.is_ascii_digit()).count());
                self.push(flag, Some(digits.into()));
                cluster = tail;
                continue;
            }
            let shown = cluster.chars().next().unwrap_or_default();
            let Some(flag) = self.find(&[b'-', *letter]) else { bail!("invalid option -- '{shown}' (-{shown})") };
            let value = match takes(flag) {
                Takes::Nothing => None,
                _ if !tail.is_empty() => Some(tail.into()),
                Takes::AttachedValue => None,
                Takes::Value => Some(rest.next().ok_or_else(|| format!("option requires an argument -- '{shown}'"))?),
            };
            cluster = if value.is_some() { &[] } else { tail };
            self.push(flag, value);
        }
        Ok(())
    }

    fn given(&self, name: &str) -> impl DoubleEndedIterator<Item = &Given> {
        debug_assert!(self.declared.iter().any(|flag| name_of(flag) == name), "no flag is declared as {name}");
        self.flags.iter().filter(move |given| given.name == name)
    }

    /// Whether the flag was given.
    pub fn has(&self, name: &str) -> bool {
        self.given(name).next().is_some()
    }

    /// The flag's last value.
    pub fn value(&self, name: &str) -> Option<&BStr> {
        self.values(name).next_back()
    }

    /// All the flag's values, in order.
    pub fn values(&self, name: &str) -> impl DoubleEndedIterator<Item = &BStr> {
        self.given(name).filter_map(|given| Some(given.value.as_ref()?.as_bstr()))
    }

    /// The flag's last value as a number. `what` completes the message "invalid …".
    pub fn number<T: std::str::FromStr>(&self, name: &str, what: &str) -> Result<Option<T>> {
        let parse = |text: &BStr| text.to_str_lossy().parse().map_err(|_| format!("invalid {what}: '{text}'").into());
        self.value(name).map(parse).transpose()
    }

    /// Which of some flags that override each other was given last.
    pub fn last_of(&self, names: &[&str]) -> Option<&Given> {
        self.flags.iter().rfind(|given| names.contains(&given.name))
    }

    /// The operands, of which there must be from `least` to `most`.
    pub fn counted_operands(&self, least: usize, most: usize) -> Result<&[BString]> {
        match (self.operands.get(most), self.operands.last()) {
            (Some(extra), _) => bail!("extra operand '{extra}'"),
            _ if self.operands.len() >= least => Ok(&self.operands),
            (_, Some(last)) => bail!("missing operand after '{last}'"),
            (_, None) => bail!("missing operand"),
        }
    }

    /// The operands, or `-` if there are none.
    pub fn operands_or_stdin(&self) -> Vec<&BStr> {
        if self.operands.is_empty() {
            return vec![b"-".as_bstr()];
        }
        self.operands.iter().map(|operand| operand.as_bstr()).collect()
    }
}

/// The word among `choices` that the value given to `flag` spells or abbreviates.
pub fn choose(flag: &str, given: impl AsRef<[u8]>, choices: &[&'static str]) -> Result<&'static str> {
    let given = given.as_ref().as_bstr();
    let mut abbreviated = choices.iter().filter(|choice| choice.as_bytes().starts_with(given));
    match (choices.iter().find(|choice| **choice == given), abbreviated.next(), abbreviated.next()) {
        (Some(choice), ..) | (None, Some(choice), None) => Ok(choice),
        _ => bail!("invalid argument '{given}' for '{flag}'\nValid arguments are: {}", choices.join(", ")),
    }
}
