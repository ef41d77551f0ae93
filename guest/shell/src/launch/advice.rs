//! What to use in place of programs that are not here.

use crate::state::Run;

/// Names, and the advice for them.
const ADVICE: &[(&str, &str)] = &[
    (
        "curl wget http https nc ncat netcat socat ssh scp sftp ftp telnet ping dig nslookup host whois traceroute ip \
         ifconfig netstat ss mail sendmail aws az gcloud gsutil kubectl helm terraform",
        "There is no network here: the only way out is a tool. See `tool --list`",
    ),
    (
        "python ipython pytest perl ruby php lua R Rscript java javac go rustc cargo gcc cc g++ clang make cmake dotnet \
         deno bun ts-node tsx tsc pwsh",
        "Only bash and JavaScript run here: use `node -e CODE` or `node FILE`, awk, sed or jq",
    ),
    (
        "pip pipx poetry uv conda npm npx yarn pnpm apt apt-get dpkg apk yum dnf brew gem docker podman",
        "Nothing can be installed here: `help` lists the commands, and `node` runs JavaScript",
    ),
    (
        "git svn hg gh",
        "There is no version control here: use cp to keep a copy and diff to compare, or see `tool --list`",
    ),
    ("sudo su doas", "There is only one user here: run the command by itself"),
    (
        "vi vim nvim nano emacs ed less more bat man info tput stty clear tmux screen",
        "There is no terminal here: use cat, sed -i or a here-document, and `help NAME`",
    ),
    ("sqlite psql mysql duckdb", "The only database here is SQLite: use sqlite3, or see `tool --list`"),
    ("zsh dash ksh fish", "Use bash"),
    ("xmllint xmlstarlet xsltproc xq xpath", "Use `yq -p xml -o json FILTER FILE`"),
    ("tomlq dasel yamllint gojq jaq", "Use yq for YAML, TOML, XML and CSV, and jq for JSON"),
    (
        "mlr xsv qsv xan csvcut csvgrep csvjoin csvjson csvlook csvsort csvsql csvstat csvtool datamash",
        "Use `awk --csv`, `yq -p csv -o json FILTER FILE` or sqlite3",
    ),
    ("in2csv ssconvert xls2csv libreoffice soffice", "Use xlsx2csv, or the module xlsx in JavaScript"),
    (
        "pandoc docx2txt antiword catdoc",
        "A docx, pptx or odt file is a zip archive of XML: try `unzip -p FILE word/document.xml | yq -p xml -o json`",
    ),
    (
        "pdftotext pdfinfo pdfgrep qpdf gs tesseract convert magick identify exiftool ffmpeg ffprobe gnuplot dot",
        "Nothing here reads or draws PDF, images or sound: `file` names a file's type. See `tool --list`",
    ),
    (
        "bzip bunzip bzcat xz unxz xzcat lzma zstd unzstd zstdcat lz brotli 7z 7za 7zz rar unrar cpio pigz",
        "The only archives here are those of zip, unzip, tar and gzip",
    ),
    ("zipinfo zipgrep jar bsdtar", "Use `unzip -l ARCHIVE`, `unzip -Z1 ARCHIVE` or `unzip -p ARCHIVE NAME`"),
    ("zgrep zegrep zless zmore zdiff", "Use `zcat FILE | grep PATTERN`, or the like"),
    ("ag ack ripgrep ugrep rgrep", "Use rg or `grep -r`"),
    ("fd fdfind locate", "Use find or `rg --files`"),
    ("rsync", "Use `cp -a`; there is no network here"),
    ("sd rename", "Use sed, or mv in a loop"),
    ("sponge", "Write to another file and mv it, or use `sed -i` or `yq -i`"),
    ("parallel", "Use `xargs -P N`, or & and wait"),
    ("colordiff sdiff wdiff vimdiff", "Use `diff -u` or `diff -y`"),
    ("openssl gpg shasum md", "Use sha256sum, md5sum or base64, or the module crypto in JavaScript"),
    ("dc calc factor units", "Use bc or awk"),
    ("cal ncal", "Use date, as in `date -d '2024-01-31 +1 day' +%a`"),
    ("recode uchardet chardet enca", "Use iconv to convert, and `file -i` to name an encoding"),
    ("ps top htop pgrep pkill killall pidof lsof", "The only processes are this shell's: use jobs, kill and wait"),
    ("df free uptime lscpu mount", "There is no machine to look at: du gives the size of files"),
    ("watch crontab at systemctl service", "Nothing outlives a run: use a loop with sleep"),
    ("mkfifo flock", "Use a pipe, `<(…)` or coproc, and wait to put jobs in order"),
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
