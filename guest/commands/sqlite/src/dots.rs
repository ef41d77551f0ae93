//! The dot commands.

use bstr::ByteSlice;
use sandkeep_command::{Result, Writer, bail};
use sandkeep_runtime::fs::OpenOptions;

use crate::modes::{MODES, Mode};
use crate::session::{Flow, OrMessage, Session};

/// Each command with its arguments, the length to which its name can be shortened, and its help.
const COMMANDS: [(&str, usize, &str); 26] = [
    ("backup [DB] FILE", 3, "Copy the database to FILE"),
    ("bail on|off", 3, "Stop after an error"),
    ("changes on|off", 3, "Show how many rows each SQL command has changed"),
    ("databases", 2, "List the attached databases"),
    ("dump [--data-only] [--nosys] [PATTERN]...", 2, "Print the database as SQL"),
    ("echo on|off", 2, "Print each command"),
    ("exit [CODE]", 2, "End, with this status"),
    ("headers on|off", 3, "Print the names of columns"),
    ("help", 3, "Print this list"),
    ("import [--csv|--ascii] [--colsep C] [--skip N] [--schema S] FILE TABLE", 2, "Add FILE's rows to TABLE"),
    ("indexes [PATTERN]", 3, "List the indexes"),
    ("indices [PATTERN]", 4, "The same"),
    ("mode MODE [TABLE]", 1, "Set the output mode"),
    ("nullvalue TEXT", 2, "Print TEXT for NULL"),
    ("once [--bom] FILE", 2, "Send the next command's output to FILE"),
    ("open [--readonly] [FILE]", 2, "Close the database, and open FILE"),
    ("output [--bom] [FILE]", 2, "Send output to FILE, or to standard output"),
    ("print TEXT...", 3, "Print TEXT"),
    ("quit", 1, "End"),
    ("read FILE", 3, "Run the commands in FILE"),
    ("restore [DB] FILE", 3, "Replace the database with FILE's"),
    ("save [DB] FILE", 2, "The same as .backup"),
    ("schema [--nosys] [PATTERN]", 2, "Print the CREATE statements"),
    ("separator COLUMN [ROW]", 3, "Set the separators"),
    ("tables [PATTERN]", 2, "List the tables and views"),
    ("timeout MS", 5, "Wait this long for a locked database"),
];
const WIDTH: (&str, usize, &str) = ("width [NUMBER]...", 1, "Set the widths of columns; negative ones align right");

/// The widest that `.width` can make a column.
const MAX_WIDTH: i32 = 30_000;

fn unescape(word: &str) -> String {
    let (mut result, mut rest) = (String::new(), word.chars());
    while let Some(character) = rest.next() {
        result.push(match (character == '\\').then(|| rest.next()).flatten() {
            None => character,
            Some('t') => '\t',
            Some('n') => '\n',
            Some('r') => '\r',
            Some(first @ '0'..='7') => {
                let more = rest.clone().take(2).take_while(|digit| digit.is_digit(8)).count();
                let digits = [first].into_iter().chain(rest.by_ref().take(more));
                char::from(digits.fold(0_u8, |code, digit| code.wrapping_mul(8) | (digit as u8 - b'0')))
            }
            Some(other) => other,
        });
    }
    result
}

/// Splits at spaces. Quotes join, and backslashes count except within single quotes.
fn words_of(line: &str) -> Vec<String> {
    let (mut words, mut rest) = (Vec::new(), line.trim());
    while let Some(first) = rest.chars().next() {
        let word;
        if first == '\'' || first == '"' {
            let mut is_escaped = false;
            let closes = |character| {
                let was_escaped = std::mem::take(&mut is_escaped);
                is_escaped = first == '"' && character == '\\' && !was_escaped;
                character == first && !was_escaped
            };
            (word, rest) = rest[1..].split_once(closes).unwrap_or((&rest[1..], ""));
        } else {
            (word, rest) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        }
        words.push(if first == '\'' { word.to_owned() } else { unescape(word) });
        rest = rest.trim_start();
    }
    words
}

fn switch(word: &str) -> Result<bool> {
    match &*word.to_ascii_lowercase() {
        "on" | "yes" | "true" | "1" => Ok(true),
        "off" | "no" | "false" | "0" => Ok(false),
        _ => bail!("not a boolean value: \"{word}\""),
    }
}

pub fn number<T: std::str::FromStr>(word: &str) -> Result<T> {
    word.parse().map_err(|_| format!("not a number that can stand here: \"{word}\"").into())
}

/// Takes an option, with one dash or two, out of `words`, and says whether it was there.
pub fn take_option(words: &mut Vec<&str>, name: &str) -> bool {
    words.extract_if(.., |word| word.starts_with('-') && word.trim_start_matches('-') == name).count() > 0
}

/// Takes an option and its value out of `words`.
pub fn take_value<'a>(words: &mut Vec<&'a str>, name: &str) -> Option<&'a str> {
    let index =
        words.windows(2).position(|pair| pair[0].starts_with('-') && pair[0].trim_start_matches('-') == name)?;
    words.drain(index..index + 2).next_back()
}

/// Fails if any option is left among `words`.
pub fn refuse_options(words: &[&str]) -> Result {
    match words.iter().find(|word| word.len() > 1 && word.starts_with('-')) {
        Some(option) => bail!("the option \"{option}\" is not supported here. \".help\" lists those that are"),
        None => Ok(()),
    }
}

impl Session<'_> {
    async fn redirect(&mut self, mut words: Vec<&str>, is_once: bool) -> Result {
        let has_mark = take_option(&mut words, "bom");
        refuse_options(&words)?;
        self.out.flush().await?;
        self.out = match words[..] {
            [] | ["stdout"] => self.cx.out.clone(),
            [path] if !path.starts_with('|') => {
                let stream = self
                    .cx
                    .process
                    .open(if path == "off" { b"/dev/null" } else { path.as_bytes() }, OpenOptions::REPLACE);
                Writer::new(stream.map_err(|errno| format!("cannot write to \"{path}\": {errno}"))?)
            }
            _ => bail!("output can go to one file here, and not to a command: pipe sqlite3's own output"),
        };
        self.is_redirected_once = is_once;
        self.out.write(if has_mark { "\u{feff}" } else { "" }).await
    }

    fn set_mode(&mut self, name: &str, table: Option<&str>) -> Result {
        refuse_options(&[&[name], table.as_slice()].concat())?;
        let mut abbreviated = MODES.iter().filter(|(known, _)| known.starts_with(name));
        let mode = match (Mode::named(name), abbreviated.next(), abbreviated.next()) {
            (Some(mode), ..) | (None, Some(&(_, mode)), None) => mode,
            _ => bail!("mode should be one of: {}", MODES.map(|(name, _)| name).join(" ")),
        };
        self.style.set_mode(mode);
        self.style.table = table.unwrap_or("tab").to_owned();
        Ok(())
    }

    fn copy(&mut self, schema: &str, path: &str, is_restoring: bool) -> Result {
        let (database, other) = (self.database()?, self.open(path, is_restoring)?);
        let copied = if is_restoring {
            other.copy_to("main", &database, schema)
        } else {
            database.copy_to(schema, &other, "main")
        };
        copied.map(drop).or_message()
    }

    /// Runs what follows the dot.
    pub async fn run_dot_command(&mut self, line: &[u8]) -> Result<Flow> {
        let line = line.to_str_lossy();
        // A semicolon out of habit is dropped, unless it is the separator.
        let words = words_of(line.trim_end().strip_suffix(';').filter(|rest| !rest.ends_with(' ')).unwrap_or(&line));
        let Some((given, words)) = words.split_first() else { return Ok(Flow::Done) };
        let mut words: Vec<_> = words.iter().map(String::as_str).collect();
        let commands =
            || COMMANDS.into_iter().chain([WIDTH]).map(|it| (it.0.split(' ').next().unwrap_or_default(), it));
        let Some((name, (usage, ..))) = commands().find(|(name, it)| name.starts_with(given) && given.len() >= it.1)
        else {
            bail!("unknown command, or one that is not supported here: \"{given}\". Enter \".help\" for help")
        };
        match (name, &words[..]) {
            ("backup" | "save" | "restore", [path]) => self.copy("main", path, name == "restore")?,
            ("backup" | "save" | "restore", [schema, path]) => self.copy(schema, path, name == "restore")?,
            ("bail", [word]) => self.bails = switch(word)?,
            ("changes", [word]) => self.shows_changes = switch(word)?,
            ("databases", []) => self.list_databases().await?,
            ("dump", _) => self.dump(words).await?,
            ("echo", [word]) => self.echoes = switch(word)?,
            ("exit" | "quit", []) => return Ok(Flow::Quit),
            ("exit", [status]) => {
                self.cx.set_status(number::<i32>(status)? as u8);
                return Ok(Flow::Quit);
            }
            ("headers", [word]) => self.style.headers = Some(switch(word)?),
            ("help", _) => commands().for_each(|(_, (usage, _, help))| self.out.push(format!(".{usage:27} {help}\n"))),
            ("import", _) => return self.import(words).await,
            ("indexes" | "indices", [] | [_]) => self.list_names(true, words.first().copied()).await?,
            ("mode", [mode, ..]) if words.len() < 3 || words[1].starts_with('-') => {
                self.set_mode(mode, words.get(1).copied())?
            }
            ("nullvalue", [text]) => self.style.null = text.as_bytes().to_vec(),
            ("once", [_, ..]) | ("output", _) => self.redirect(words, name == "once").await?,
            ("open", _) => {
                self.is_read_only = take_option(&mut words, "readonly");
                refuse_options(&words)?;
                (self.connection, self.name) = (None, words.first().unwrap_or(&":memory:").to_string());
                self.database()?;
            }
            ("print", _) => self.out.push(words.join(" ") + "\n"),
            ("read", [path]) => return self.read_file(path.as_bytes()).await,
            ("schema", _) => self.print_schema(words).await?,
            ("separator", [column, row @ ..]) if row.len() < 2 => {
                self.style.column_separator = column.as_bytes().to_vec();
                row.iter().for_each(|row| self.style.row_separator = row.as_bytes().to_vec());
            }
            ("tables", [] | [_]) => self.list_names(false, words.first().copied()).await?,
            ("timeout", [time_ms]) => self.timeout_ms = number(time_ms)?,
            ("width", _) => {
                let width_of = |word: &&str| number(word).map(|width: i32| width.clamp(-MAX_WIDTH, MAX_WIDTH));
                self.style.widths = words.iter().map(width_of).collect::<Result<_>>()?;
            }
            _ => bail!("Usage: .{usage}"),
        }
        self.out.drain().await?;
        Ok(Flow::Done)
    }
}
