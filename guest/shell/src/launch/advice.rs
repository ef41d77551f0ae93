//! What to use in place of programs that are not here.

use crate::state::Run;

/// Names, and the advice for them.
const ADVICE: [(&str, &str); 8] = [
    (
        "curl wget http nc netcat ssh scp sftp ftp rsync telnet ping dig nslookup host",
        "There is no network here: the only way out is a tool. See `tool --list`",
    ),
    (
        "python perl ruby php lua Rscript java go rustc cargo gcc cc g++ clang make deno bun ts-node tsx",
        "Only bash and JavaScript run here: use `node -e CODE` or `node FILE`, awk, sed or jq",
    ),
    (
        "pip uv conda npm npx yarn pnpm apt apt-get apk yum dnf brew gem",
        "Nothing can be installed here: `help` lists the commands, and `node` runs JavaScript",
    ),
    (
        "git svn hg gh",
        "There is no version control here: use cp to keep a copy and diff to compare, or see `tool --list`",
    ),
    ("sudo su doas", "There is only one user here: run the command by itself"),
    (
        "vi vim nano emacs ed less more man",
        "There is no terminal here: use cat, sed -i or a here-document, and `help NAME`",
    ),
    ("sqlite psql mysql duckdb", "There is no database here: use awk, jq, sort and join, or see `tool --list`"),
    ("zsh dash ksh fish", "Use bash"),
];

/// What to do in place of running `name`.
pub fn instead_of(name: &str, run: &Run) -> Option<String> {
    if let Some(tool) = run.tools.registered(name) {
        return Some(format!("It is a tool: write `tool {tool} --key value`"));
    }
    let program = name.rsplit('/').next()?.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    let (_, advice) = ADVICE.iter().find(|(names, _)| names.split(' ').any(|known| known == program))?;
    Some((*advice).to_owned())
}
