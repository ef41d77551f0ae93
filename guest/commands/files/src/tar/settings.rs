//! The command line of `tar`.

use bstr::{BString, ByteSlice};
use sandkeep_command::{Context, Flag, Result, bail, choose};
use sandkeep_pattern::{Flavor, Regex};
use sandkeep_runtime::fs;

use crate::wildcards::Wildcards;

pub const FLAGS: &[Flag] = &[
    ("-c, --create", "create an archive"),
    ("-t, --list", "list an archive"),
    ("-x, --extract, --get", "extract from an archive"),
    ("-r, --append", "add to an archive"),
    ("-u, --update", "add what is newer than in the archive"),
    ("-f, --file=ARCHIVE", "the archive, in place of standard input or output"),
    ("-z, --gzip, --gunzip", "pack with gzip; reading finds that out by itself"),
    ("-a, --auto-compress", "as -z, if the archive's name ends in .gz or .tgz"),
    ("-C, --directory=DIR", "take the names that follow from DIR"),
    ("-v, --verbose", "list the members, and with -t their details"),
    ("-O, --to-stdout", "extract to standard output"),
    ("-T, --files-from=FILE", "read names from FILE"),
    ("--null", "the names in that file end with NUL"),
    ("--exclude=GLOB", "leave out what matches"),
    ("-X, --exclude-from=FILE", "leave out what matches a line of FILE"),
    ("--exclude-vcs", "leave out .git and the like"),
    ("--wildcards", "take the names of members as globs"),
    ("--no-recursion", "store directories without what they hold"),
    ("--strip-components=N", "extract without the first N names of each path"),
    ("--transform, --xform=s/OLD/NEW/", "change names"),
    ("-h, --dereference", "store what symbolic links lead to"),
    ("-P, --absolute-names", "keep a leading / and .."),
    ("-k, --keep-old-files", "fail on files that exist"),
    ("--skip-old-files", "pass over files that exist"),
    ("-m, --touch", "do not restore times"),
    ("--remove-files", "remove files once they are stored"),
    ("--mtime=DATE", "store this time"),
    ("--mode=MODE", "change the stored modes as chmod does"),
    ("--owner=NAME", "store this owner"),
    ("--group=NAME", "store this group"),
    ("--numeric-owner", "use numbers for owner and group"),
    ("--sort=ORDER", "no effect: the order is by name"),
    ("-H, --format=FORMAT", "gnu, which is the default"),
    ("--keep-newer-files", "pass over files that are newer than the member"),
    ("--no-wildcards", "take them as they are, which is the default"),
    ("--overwrite", "no effect"),
    ("-p, --preserve-permissions, --same-permissions", "no effect"),
    ("-o, --no-same-owner, --same-owner", "no effect"),
    ("--warning=KEYWORD", "no effect"),
];

/// A name's `s/OLD/NEW/`.
struct Transform {
    regex: Regex,
    replacement: String,
    global: bool,
    changes_link_targets: bool,
}

pub struct Settings {
    pub operation: &'static str,
    /// `-` for a standard stream.
    pub archive: String,
    /// Each name, after the absolute directory in force for it.
    pub names: Vec<(String, String)>,
    /// The directory in force at the end.
    pub directory: String,
    pub excluded: Wildcards,
    /// How often `-v` was given.
    pub verbosity: usize,
    strip: usize,
    transforms: Vec<Transform>,
}

/// Turns `czf FILE` into `-c -z -f FILE`.
pub fn add_dashes(arguments: &mut Vec<BString>) {
    let mut rest = std::mem::take(arguments).into_iter().peekable();
    let letters = rest.next_if(|first| !first.starts_with(b"-")).unwrap_or_default();
    for letter in letters.iter() {
        arguments.push([b'-', *letter].into());
        arguments.extend(b"fCTXH".contains(letter).then(|| rest.next()).flatten());
    }
    arguments.extend(rest);
}

async fn read_list(cx: &Context, name: &[u8], end: u8) -> Result<Vec<String>> {
    let text = cx.read_all(name).await?;
    Ok(text.split(|byte| *byte == end).filter(|line| !line.is_empty()).map(|line| line.as_bstr().to_string()).collect())
}

impl Settings {
    pub async fn new(cx: &Context) -> Result<Self> {
        let args = &cx.args;
        let operation = match ["c", "t", "x", "r", "u"].into_iter().filter(|name| args.has(name)).collect::<Vec<_>>()[..]
        {
            [operation] => operation,
            _ => bail!("You must specify exactly one of the '-ctxru' options"),
        };
        args.value("H").map(|format| choose("--format", format, &["gnu"])).transpose()?;
        args.value("sort").map(|order| choose("--sort", order, &["none", "name", "inode"])).transpose()?;
        let (mut directory, mut names, mut patterns) = (cx.process.cwd.to_string(), Vec::new(), Vec::new());
        let mut operands = args.operands.iter().map(ToString::to_string).enumerate().peekable();
        for given in &args.flags {
            while let Some((_, name)) = operands.next_if(|(index, _)| *index < given.position) {
                names.push((directory.clone(), name));
            }
            let value = given.value.clone().unwrap_or_default();
            match given.name {
                "C" => {
                    let path = fs::resolve(&directory, &value.to_str_lossy());
                    directory =
                        fs::real_path(&(path + "/")).map_err(|errno| format!("{value}: Cannot open: {errno}"))?;
                }
                "T" => {
                    let listed = read_list(cx, &value, if args.has("null") { 0 } else { b'\n' }).await?;
                    names.extend(listed.into_iter().map(|name| (directory.clone(), name)));
                }
                "X" => patterns.extend(read_list(cx, &value, b'\n').await?),
                "exclude" => patterns.push(value.to_string()),
                "exclude-vcs" => patterns.extend(
                    ".git .gitignore .gitattributes .gitmodules .svn .hg .hgignore CVS".split(' ').map(String::from),
                ),
                _ => {}
            }
        }
        names.extend(operands.map(|(_, name)| (directory.clone(), name)));
        let expressions: Vec<_> = args.values("transform").map(ToString::to_string).collect();
        Ok(Self {
            operation,
            archive: args.value("f").map_or("-".into(), ToString::to_string),
            names,
            directory,
            excluded: Wildcards::new(patterns, false),
            strip: args.number("strip-components", "number of elements")?.filter(|_| operation == "x").unwrap_or(0),
            transforms: expressions
                .iter()
                .flat_map(|text| text.split(';'))
                .map(Transform::parse)
                .collect::<Result<_>>()?,
            verbosity: args.flags.iter().filter(|given| given.name == "v").count(),
        })
    }

    /// A name after `--strip-components` and `--transform`, unless nothing is left of it.
    pub fn stored_name(&self, mut name: &str) -> Option<String> {
        for _ in 0..self.strip {
            name = name.trim_start_matches('/').split_once('/')?.1;
        }
        Some(self.transforms.iter().fold(name.to_owned(), |name, transform| transform.apply(&name)))
            .filter(|name| !name.is_empty())
    }

    /// The target of a symbolic link after `--transform`.
    pub fn stored_target(&self, target: &str) -> String {
        let transforms = self.transforms.iter().filter(|transform| transform.changes_link_targets);
        transforms.fold(target.to_owned(), |target, transform| transform.apply(&target))
    }
}

impl Transform {
    fn parse(text: &str) -> Result<Self> {
        let parts = text.strip_prefix('s').and_then(|rest| {
            let delimiter = rest.chars().next()?;
            // NUL, which no name has, stands in for an escaped delimiter.
            let hidden = rest.replace(&format!("\\{delimiter}"), "\0");
            Some(hidden.split(delimiter).map(|part| part.replace('\0', &delimiter.to_string())).collect::<Vec<_>>())
        });
        let Some([_, pattern, replacement, flags]) = parts.as_deref() else {
            bail!("Invalid transform expression '{text}'")
        };
        if let Some(flag) = flags.chars().find(|flag| !"gixS".contains(*flag)) {
            bail!("Unknown flag in transform expression: {flag}");
        }
        let mut escapes = replacement.split("\\\\").flat_map(|part| part.split('\\').skip(1));
        if let Some(escape) = escapes.find(|escape| escape.starts_with(['L', 'l', 'U', 'u', 'E'])) {
            bail!("\\{} is not supported in a transform expression", &escape[..1]);
        }
        let flavor = if flags.contains('x') { Flavor::Extended } else { Flavor::Basic };
        let regex = Regex::new(pattern.as_bytes(), flavor.ignoring_case(flags.contains('i')))
            .map_err(|error| error.to_string())?;
        Ok(Self {
            regex,
            replacement: replacement.clone(),
            global: flags.contains('g'),
            changes_link_targets: !flags.contains('S'),
        })
    }

    fn apply(&self, name: &str) -> String {
        let (mut result, mut from) = (String::new(), 0);
        while let Some(captures) = self.regex.captures_at(name.as_bytes(), from) {
            let (whole, mut letters) = (captures.get(0).unwrap_or_default(), self.replacement.chars());
            let group = |number: usize| captures.get(number).and_then(|range| name.get(range)).unwrap_or_default();
            result += name.get(from..whole.start).unwrap_or_default();
            while let Some(letter) = letters.next() {
                match (letter, (letter == '\\').then(|| letters.next()).flatten()) {
                    ('&', _) => result += group(0),
                    (_, Some(digit @ '0'..='9')) => result += group(digit as usize - '0' as usize),
                    (_, escaped) => result.push(escaped.unwrap_or(letter)),
                }
            }
            from = whole.end;
            if !self.global || whole.is_empty() {
                break;
            }
        }
        result + name.get(from..).unwrap_or_default()
    }
}
