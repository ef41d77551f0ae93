//! What scripts have changed in a shell, in a form that another build can take over.
//!
//! The JSON is a stored format: add fields with defaults, and change none.

use std::collections::BTreeMap;
use std::rc::Rc;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::interpreter::{Function, Functions};
use crate::shell::Lasting;
use crate::state::{Attributes, Table, Text, Value, Variable, text};
use crate::syntax::{Parser, print};

const VERSION: u32 = 1;

/// Text as a string, and other bytes as numbers.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Bytes {
    Text(String),
    Raw(Vec<u8>),
}

impl Bytes {
    fn new(bytes: &[u8]) -> Self {
        bytes.to_str().map_or_else(|_| Self::Raw(bytes.to_vec()), |text| Self::Text(text.into()))
    }

    fn into_text(self) -> Text {
        match self {
            Self::Text(string) => text(string),
            Self::Raw(bytes) => text(bytes),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredVariable {
    /// The flags of `declare`.
    flags: String,
    /// Keys and values, a scalar's key being `0`; nothing if it has not been assigned.
    entries: Option<Vec<(Bytes, Bytes)>>,
}

#[derive(Serialize, Deserialize)]
struct StoredFunction {
    flags: String,
    source: Bytes,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Document {
    version: u32,
    cwd: Option<String>,
    /// `null` stands for a variable that was unset.
    variables: BTreeMap<String, Option<StoredVariable>>,
    functions: BTreeMap<String, StoredFunction>,
}

impl StoredVariable {
    fn new(variable: &Variable) -> Self {
        let pairs = variable.value.keys().into_iter().zip(variable.value.values());
        let entries =
            variable.is_assigned().then(|| pairs.map(|(key, value)| (Bytes::new(&key), Bytes::new(&value))).collect());
        Self { flags: variable.letters(), entries }
    }

    fn into_variable(self) -> Variable {
        let mut attributes = Attributes::from_letters(&self.flags);
        attributes.set(Attributes::UNASSIGNED, self.entries.is_none() && self.flags.contains(['a', 'A']));
        let mut pairs = self.entries.into_iter().flatten().map(|(key, value)| (key.into_text(), value.into_text()));
        let value = if self.flags.contains('A') {
            // The last key goes in first, which keeps the order of keys that share a bucket.
            let mut table = Table::default();
            pairs.rev().for_each(|(key, value)| *table.slot(&key) = value);
            Value::Associative(Rc::new(table))
        } else if self.flags.contains('a') {
            Value::Indexed(Rc::new(
                pairs.filter_map(|(key, value)| Some((key.to_str().ok()?.parse().ok()?, value))).collect(),
            ))
        } else {
            pairs.next().map_or(Value::Unset, |(_, value)| Value::Scalar(value))
        };
        Variable { value, attributes }
    }
}

/// How a shell differs from one that has just started. What no script has touched comes from the setup at hand.
#[derive(Default)]
pub struct Changes {
    cwd: Option<Rc<str>>,
    variables: BTreeMap<Rc<str>, Option<Variable>>,
    functions: Rc<Functions>,
}

impl Changes {
    pub fn between(start: &Lasting, now: &Lasting) -> Self {
        let names = start.variables.listed(None).into_keys().chain(now.variables.listed(None).into_keys());
        let changed = names.filter(|name| start.variables.get(name) != now.variables.get(name));
        Self {
            cwd: (start.cwd != now.cwd).then(|| now.cwd.clone()),
            variables: changed.map(|name| (name.clone(), now.variables.get(&name).cloned())).collect(),
            functions: now.functions.clone(),
        }
    }

    pub fn apply(self, Lasting { mut variables, cwd, .. }: Lasting) -> Lasting {
        for (name, variable) in self.variables {
            match variable {
                Some(variable) => variables.insert(0, &name, variable),
                None => variables.remove(0, &name),
            }
        }
        Lasting { variables, functions: self.functions, cwd: self.cwd.unwrap_or(cwd) }
    }

    pub fn to_json(&self) -> String {
        let variables =
            self.variables.iter().map(|(name, found)| (name.to_string(), found.as_ref().map(StoredVariable::new)));
        let functions = self.functions.iter().map(|(name, function)| {
            let source = Bytes::new(&print::function(name, &function.body));
            (name.to_string(), StoredFunction { flags: function.attributes.letters(), source })
        });
        let cwd = self.cwd.as_deref().map(str::to_owned);
        let document =
            Document { version: VERSION, cwd, variables: variables.collect(), functions: functions.collect() };
        serde_json::to_string(&document).unwrap_or_default()
    }

    /// Reads what it can, and describes the rest.
    pub fn from_json(json: &str) -> (Self, Vec<String>) {
        let document = match serde_json::from_str::<Document>(json) {
            Ok(document) if (1..=VERSION).contains(&document.version) => document,
            other => {
                let reason =
                    other.map_or_else(|error| error.to_string(), |found| format!("unknown version {}", found.version));
                return (Self::default(), vec![format!("the shell's variables, functions and directory ({reason})")]);
            }
        };
        let (mut functions, mut lost) = (Functions::new(), Vec::new());
        for (shown, StoredFunction { flags, source }) in document.functions {
            match Parser::new(&source.into_text(), 1).definition() {
                Some((name, body)) => {
                    functions.insert(
                        name,
                        Function { body, source: text("bash"), attributes: Attributes::from_letters(&flags) },
                    );
                }
                None => lost.push(format!("the shell function {shown} (its text does not parse)")),
            }
        }
        let variables =
            document.variables.into_iter().map(|(name, found)| (name.into(), found.map(StoredVariable::into_variable)));
        (Self { cwd: document.cwd.map(Rc::from), variables: variables.collect(), functions: Rc::new(functions) }, lost)
    }
}

#[cfg(test)]
mod tests {
    use sandkeep_runtime::native;
    use sandkeep_runtime::protocol::{Language, Script, Setup};

    use crate::Shell;

    /// What `call` prints in a shell that has taken over from one that ran `definition`.
    fn carried(definition: &str, call: &str) -> String {
        let setup = Setup { cwd: "/workspace".into(), ..Setup::default() };
        let (old, new) = (Shell::new(&[], &setup), Shell::new(&[], &setup));
        let run = |shell: &Shell, source: &str| {
            let outcome =
                native::run(shell.run(Script { language: Language::Shell, source: source.into(), cwd: None }));
            assert_eq!(outcome.unwrap().error, None, "{source}");
        };
        run(&old, definition);
        assert_eq!(new.import(&old.export().unwrap()), [""; 0], "{definition}");
        run(&new, call);
        native::with_host(|host| String::from_utf8(std::mem::take(&mut host.stdout)).unwrap())
    }

    #[test]
    fn a_function_may_be_named_like_a_reserved_word() {
        assert_eq!(carried("function time { echo $1; }; function a=b { echo c; }", r"\time a; 'a=b'"), "a\nc\n");
    }
}
