//! Operands as text, and errors in the GNU tools' words.

use sandkeep_command::{Context, Error, Result};
use sandkeep_runtime::Errno;

/// Puts a file's name into an error.
pub trait Explain<T> {
    /// `what 'name': reason`
    fn explain(self, what: &str, name: &str) -> Result<T>;
    /// `name: reason`
    fn about(self, name: &str) -> Result<T>;
}

impl<T> Explain<T> for std::result::Result<T, Errno> {
    fn explain(self, what: &str, name: &str) -> Result<T> {
        self.map_err(|errno| format!("{what} '{name}': {errno}").into())
    }

    fn about(self, name: &str) -> Result<T> {
        self.map_err(|errno| format!("{name}: {errno}").into())
    }
}

/// Reports an error that concerns one file, so that the command can go on to the next.
pub async fn carry_on(cx: &Context, result: Result) -> Result {
    sandkeep_runtime::tick().await;
    let Err(Error::Message(message)) = result else { return result };
    cx.fail(message).await;
    Ok(())
}

/// The operands as text, which every path is.
pub fn operands(cx: &Context) -> Vec<String> {
    cx.args.operands.iter().map(ToString::to_string).collect()
}

/// The operands, or `default` if there are none.
pub fn operands_or(cx: &Context, default: &str) -> Vec<String> {
    if cx.args.operands.is_empty() { vec![default.into()] } else { operands(cx) }
}

/// The operands, of which there must be from `least` to `most`.
pub fn counted_operands(cx: &Context, least: usize, most: usize) -> Result<Vec<String>> {
    cx.args.counted_operands(least, most).map(|_| operands(cx))
}

/// The operands, of which there must be one at least.
pub fn some_operands(cx: &Context) -> Result<Vec<String>> {
    counted_operands(cx, 1, usize::MAX)
}

/// A flag's last value as text.
pub fn flag_text(cx: &Context, name: &str) -> Option<String> {
    cx.args.value(name).map(ToString::to_string)
}

/// The name of the last of some flags that override each other, or the empty string.
pub fn last_flag(cx: &Context, names: &[&str]) -> &'static str {
    cx.args.last_of(names).map_or("", |given| given.name)
}

/// Asks on standard error, and reads the answer from standard input.
pub async fn confirm(cx: &Context, question: &str) -> Result<bool> {
    cx.write_error(format!("{}: {question}? ", cx.name)).await;
    Ok(matches!(cx.stdin().line(b'\n').await?, Some([b'y' | b'Y', ..])))
}

/// Prints a line that ends in NUL if `-z` was given.
pub async fn print_name(cx: &Context, name: &str) -> Result {
    cx.out.push(name);
    cx.out.write(if cx.args.has("z") { "\0" } else { "\n" }).await
}
