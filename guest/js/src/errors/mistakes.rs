//! Advice for a script that failed because it meant something else: the shell, or a tool that has a taken name.

use sandkeep_runtime::protocol::ScriptError;

use crate::realm::Realm;
use crate::source::keyword_advice;
use crate::toolbox;

/// Words that begin shell scripts, and no JavaScript.
const COMMANDS: &str = "attach awk base64 basename bash bc cat cd chmod column comm cp curl cut date df diff dirname du \
    echo env file find git grep gunzip gzip head join jq ln ls md5sum mkdir mv nl node npm od paste printf pwd python \
    python3 read rg rm sed seq set sh sha256sum sleep sort split sqlite3 stat tac tail tar tee test tool touch tr tree \
    uniq unzip wc which xargs xlsx2csv xxd yq zip";

const USE_SHELL: &str =
    "This looks like a shell script, and it was run as JavaScript. Set language to \"shell\", or call await shell('…')";

/// Whether a first line that is no valid JavaScript is the shell's.
fn is_shell_syntax(line: &str) -> bool {
    let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
    let is_variable = |name: &str| !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    let assigns = |word: &str| {
        let after_name = word.split_once('=').filter(|(name, _)| is_variable(name)).map(|(_, value)| value);
        after_name.is_some_and(|value| value.starts_with(['$', '/']) || value.starts_with("\"$"))
    };
    match word {
        "for" | "while" | "if" => !rest.trim_start().starts_with('(') && !rest.starts_with("await"),
        "export" => rest.split_once('=').is_some_and(|(name, _)| is_variable(name)),
        _ => assigns(word) || (is_command(word) && !rest.trim_start().starts_with(['=', '('])),
    }
}

fn is_command(word: &str) -> bool {
    COMMANDS.split_whitespace().any(|command| command == word)
}

/// What to add to, or to say instead of, the error of a script.
pub fn add_advice(error: &mut ScriptError, source: &str) {
    let mut lines = source.lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines.find(|line| !line.starts_with('#')).unwrap_or_default();
    let failed = source.lines().nth(error.line.unwrap_or(1).saturating_sub(1) as usize).unwrap_or_default();
    let advice = if error.code == "SYNTAX_ERROR" {
        if is_shell_syntax(first) {
            error.message = format!("SyntaxError: {USE_SHELL}.");
            return;
        }
        let mut called = failed.match_indices(['(', '.']).map(|(index, _)| &failed[..index]);
        called.find_map(|before| keyword_advice(before.rsplit(|it: char| !it.is_alphanumeric() && it != '.').next()?))
    } else if let Some(rest) = error.message.strip_prefix("ReferenceError: ") {
        // `ls -la` is a subtraction.
        let missing = rest.split(' ').next().unwrap_or_default();
        (is_command(missing) && first.split(' ').next() == Some(missing)).then(|| USE_SHELL.to_owned())
    } else if error.code == "SCRIPT_ERROR" {
        let realm = Realm::main();
        let is_reserved = |root: &str| realm.names.borrow().reserved.contains(root);
        let hidden = toolbox::with(|toolbox| toolbox.called_without_prefix(failed, is_reserved));
        hidden.map(|path| format!("For the tool {path}, write tools.{path}"))
    } else {
        None
    };
    if let Some(advice) = advice.filter(|advice| !error.message.contains(advice)) {
        error.message = format!("{}. {advice}.", error.message.trim_end_matches('.'));
    }
}
