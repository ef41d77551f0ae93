//! What the instance on the application's thread is asked. See `src/portable/local-host.ts`.

use sandkeep_machine::{Error, Sandbox, binding};
use serde::Deserialize;
use serde_json::Value;

use crate::guest::Portable;
use crate::wire::{self, Parts, to_json};
use crate::{executor, policy, sys};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Question {
    Policy(policy::Question),
    /// Can a sandbox start with these rules, and with the files at these paths? With none, its files are not looked at.
    Check(Option<Vec<String>>),
}

pub fn answer() {
    let (question, parts) = wire::take().expect("a question is offered");
    let answer = match question {
        Question::Policy(question) => {
            question.answer(parts).map_err(|error| Error::new(error.code(), error.to_string()))
        }
        Question::Check(paths) => check(paths, parts).map(|()| Value::Null),
    };
    sys::give_part(to_json(&answer.map_err(|Error { code, message }| (code, message))).as_bytes());
}

/// Makes the sandbox, and throws it away before its task has begun.
fn check(paths: Option<Vec<String>>, mut parts: Parts) -> Result<(), Error> {
    let config = binding::parse(&parts.text())?;
    let made = match paths {
        Some(paths) => {
            let contents: Vec<_> = parts.collect();
            Sandbox::new(&Portable, config, paths.iter().zip(&contents).map(|(path, content)| (&**path, &**content)))
        }
        None => Sandbox::new_in_background(&Portable, config, None, Vec::new()),
    };
    executor::discard_ready();
    made.map(drop)
}
