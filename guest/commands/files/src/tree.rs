//! `tree`

use sandkeep_command::{Command, Context, Result, bail, choose};
use sandkeep_runtime::{fs, tick};

use crate::ls::order::compare;
use crate::node::{Node, USER};
use crate::path::trim_slashes;
use crate::quote::quote;
use crate::report::{flag_text, last_flag, operands_or};
use crate::time::{Clock, LISTING};
use crate::wildcards::Wildcards;

pub const TREE: Command =
    Command::new("tree", "[OPTION]... [DIRECTORY]...", "Draw directories as trees", |cx| Box::pin(run(cx))).flags(&[
        ("-a", "show names that begin with a dot"),
        ("-d", "show only directories"),
        ("-L LEVELS", "go only so deep"),
        ("-P GLOBS", "show only files that match; | separates globs"),
        ("-I GLOBS", "hide what matches"),
        ("--ignore-case", "match upper and lower case alike"),
        ("--prune", "hide empty directories"),
        ("--noreport", "leave out the counts"),
        ("-f", "show whole paths"),
        ("-i", "draw no lines"),
        ("-F", "mark directories with / and programs with *"),
        ("-Q", "put names in double quotes"),
        ("-p", "show modes"),
        ("-u", "show owners"),
        ("-g", "show groups"),
        ("-s", "show sizes in bytes"),
        ("-h", "show sizes such as 1.5K"),
        ("--du", "show each directory's size with what is listed in it"),
        ("-D", "show times"),
        ("--timefmt=FORMAT", "show times in this format"),
        ("-t", "sort by time, oldest first"),
        ("-v", "sort numbers in names by value"),
        ("-U", "do not sort"),
        ("--sort=WORD", "name, version, size or mtime"),
        ("-r", "reverse the order"),
        ("--dirsfirst", "list directories before files"),
        ("--filesfirst", "list files before directories"),
        ("--charset=NAME", "draw with ascii or utf-8"),
        ("-J", "print JSON"),
        ("-n, -N", "no effect"),
    ]);

/// A line of the drawing.
struct Row {
    node: Node,
    /// What a link leads to, or else the node itself.
    behind: Node,
    is_last: bool,
}

struct Lister<'a> {
    cx: &'a Context,
    max_depth: usize,
    sort_key: &'static str,
    wanted: Wildcards,
    ignored: Wildcards,
    clock: Clock,
}

async fn run(cx: &Context) -> Result {
    let globs = |flag| {
        Wildcards::new(
            cx.args.values(flag).flat_map(|list| list.split(|byte| *byte == b'|')),
            cx.args.has("ignore-case"),
        )
    };
    let sort_key = match last_flag(cx, &["t", "v", "sort"]) {
        "t" => "mtime",
        "v" => "version",
        _ => choose("--sort", flag_text(cx, "sort").unwrap_or("name".into()), &["name", "version", "size", "mtime"])?,
    };
    let max_depth = cx.args.number("L", "level")?.unwrap_or(usize::MAX);
    if max_depth == 0 {
        bail!("Invalid level, must be greater than 0.");
    }
    let lister = Lister { cx, max_depth, sort_key, wanted: globs("P"), ignored: globs("I"), clock: Clock::new(cx)? };
    let (mut directories, mut files, mut bytes, json) = (0, 0, 0, cx.args.has("J"));
    cx.out.push(if json { "[\n" } else { "" });
    for (index, name) in operands_or(cx, ".").iter().enumerate() {
        cx.out.push(if json && index > 0 { ",\n" } else { "" });
        let root = Node::new(cx, if cx.args.has("f") { trim_slashes(name) } else { name }, true);
        let Some(root) = root.clone().ok().filter(Node::is_directory) else {
            if root.is_ok() {
                files += 1
            } else {
                cx.set_status(2)
            }
            let error = serde_json::json!({ "type": "directory", "name": name, "error": "error opening dir" });
            cx.out.write(if json { format!("  {error}\n") } else { format!("{name}  [error opening dir]\n") }).await?;
            continue;
        };
        let rows = lister.rows(root).await;
        let listed_directories = rows.iter().filter(|row| row.behind.is_directory()).count();
        directories += if rows.len() > 1 { listed_directories } else { 0 };
        files += rows.len() - listed_directories;
        bytes += rows[0].node.metadata.size;
        if json { lister.print_json(&rows).await? } else { lister.draw(&rows).await? }
    }
    let files = (!cx.args.has("d")).then_some(files);
    if !cx.args.has("noreport") && json {
        let files = files.map(|files| format!(",\"files\":{files}")).unwrap_or_default();
        cx.out.push(format!(",\n  {{\"type\":\"report\",\"directories\":{directories}{files}}}\n"));
    } else if !cx.args.has("noreport") {
        let unit = if cx.args.has("h") { "" } else { " bytes" };
        let used = if cx.args.has("du") { format!(" {}{unit} used in ", lister.size(bytes)) } else { String::new() };
        let files =
            files.map(|files| format!(", {files} file{}", if files == 1 { "" } else { "s" })).unwrap_or_default();
        cx.out.push(format!("\n{used}{directories} director{}{files}\n", if directories == 1 { "y" } else { "ies" }));
    }
    cx.out.write(if json { "]\n" } else { "" }).await
}

impl Row {
    fn new(node: Node) -> Self {
        Self { behind: node.followed().unwrap_or_else(|_| node.clone()), node, is_last: false }
    }
}

impl Lister<'_> {
    async fn children(&self, directory: &Node) -> Vec<Row> {
        let (args, mut rows) = (&self.cx.args, Vec::new());
        let entries = fs::read_dir(&directory.path);
        if let Err(errno) = entries {
            self.cx.fail(format!("{}: {errno}", directory.shown)).await;
        }
        for fs::DirEntry { name, .. } in entries.unwrap_or_default() {
            tick().await;
            let Ok(row) = directory.child(&name).map(Row::new) else { continue };
            let is_directory = row.behind.is_directory();
            let ignored = self.ignored.matches(&name) || (is_directory && self.ignored.matches(&format!("{name}/")));
            let wanted = is_directory || (!args.has("d") && (self.wanted.is_empty() || self.wanted.matches(&name)));
            rows.extend((wanted && !ignored && (args.has("a") || !name.starts_with('.'))).then_some(row));
        }
        if !args.has("U") {
            rows.sort_by(|Row { node: left, .. }, Row { node: right, .. }| match self.sort_key {
                "mtime" => left.metadata.modified_ms.cmp(&right.metadata.modified_ms),
                key => compare(key, (left, left.name()), (right, right.name())),
            });
        }
        if args.has("r") {
            rows.reverse();
        }
        if let Some(first) = args.last_of(&["dirsfirst", "filesfirst"]) {
            rows.sort_by_key(|row| row.behind.is_directory() != (first.name == "dirsfirst"));
        }
        rows
    }

    /// The root and all that is shown of it, in the order of the drawing.
    async fn rows(&self, root: Node) -> Vec<Row> {
        let (mut rows, mut pending) = (Vec::new(), vec![Row::new(root)]);
        while let Some(row) = pending.pop() {
            if row.node.is_directory() && row.node.depth < self.max_depth {
                pending.extend(self.children(&row.node).await.into_iter().rev());
            }
            rows.push(row);
        }
        // Going backwards, this holds for each depth the size of the later siblings, if there are any.
        let mut later: Vec<Option<u64>> = Vec::new();
        let kept = rows.into_iter().rev().filter_map(|mut row| {
            let depth = row.node.depth;
            later.resize(depth + 2, None);
            let held = later.pop().flatten();
            if self.cx.args.has("prune") && row.behind.is_directory() && held.is_none() && depth > 0 {
                return None;
            }
            row.node.metadata.size += held.filter(|_| self.cx.args.has("du")).unwrap_or(0);
            row.is_last = later[depth].is_none();
            *later[depth].get_or_insert(0) += row.node.metadata.size;
            Some(row)
        });
        kept.collect::<Vec<_>>().into_iter().rev().collect()
    }

    fn size(&self, bytes: u64) -> String {
        let power = bytes.max(1).ilog(1024);
        let scaled = bytes as f64 / 1024_f64.powi(power as i32);
        match b" KMGTPE"[power as usize] {
            _ if !self.cx.args.has("h") => format!("{bytes:11}"),
            b' ' => format!("{bytes:4}"),
            unit => format!("{scaled:3.*}{}", usize::from(scaled < 10.0), char::from(unit)),
        }
    }

    fn shows_size(&self) -> bool {
        self.cx.args.last_of(&["s", "h", "du"]).is_some()
    }

    fn name<'a>(&self, node: &'a Node) -> &'a str {
        if node.depth == 0 || self.cx.args.has("f") { &node.shown } else { node.name() }
    }

    /// What stands in brackets before a name.
    fn facts(&self, node: &Node) -> Vec<String> {
        let (args, pattern) = (&self.cx.args, flag_text(self.cx, "timefmt"));
        let patterns = pattern.as_deref().map_or(LISTING, |pattern| [pattern; 2]);
        let facts = [
            args.has("p").then(|| node.mode_text()),
            args.has("u").then(|| format!("{USER:8}")),
            args.has("g").then(|| format!("{USER:8}")),
            self.shows_size().then(|| self.size(node.metadata.size)),
            (args.has("D") || pattern.is_some()).then(|| self.clock.format_by_age(patterns, node.metadata.modified_ms)),
        ];
        facts.into_iter().flatten().collect()
    }

    async fn draw(&self, rows: &[Row]) -> Result {
        let Context { args, out, .. } = self.cx;
        let [branch, last, through] = match flag_text(self.cx, "charset").map(|name| name.to_lowercase()).as_deref() {
            None | Some("utf-8" | "utf8") => ["├── ", "└── ", "│\u{a0}\u{a0} "],
            Some(_) => ["|-- ", "`-- ", "|   "],
        };
        let (mut indents, style) = (Vec::new(), if args.has("Q") { "c" } else { "literal" });
        for Row { node, behind, is_last } in rows {
            if node.depth > 0 && !args.has("i") {
                indents.truncate(node.depth - 1);
                out.push(indents.concat() + if *is_last { last } else { branch });
                indents.push(if *is_last { "    " } else { through });
            }
            let facts = self.facts(node);
            if !facts.is_empty() {
                out.push(format!("[{}]  ", facts.join(" ")));
            }
            let target = node.target().map(|target| format!(" -> {}", quote(&target, style))).unwrap_or_default();
            let mark = if args.has("F") && !args.has("d") && !behind.is_symlink() { behind.indicator() } else { "" };
            out.write(format!("{}{target}{mark}\n", quote(self.name(node), style))).await?;
        }
        Ok(())
    }

    async fn print_json(&self, rows: &[Row]) -> Result {
        let (out, indent) = (&self.cx.out, |depth: usize| "  ".repeat(depth + 1));
        for (index, Row { node, .. }) in rows.iter().enumerate() {
            let kind = if node.is_directory() { "directory" } else { node.target().map_or("file", |_| "link") };
            out.push(format!(
                "{}{{\"type\":\"{kind}\",\"name\":{}",
                indent(node.depth),
                serde_json::json!(self.name(node))
            ));
            out.push(
                node.target().map(|target| format!(",\"target\":{}", serde_json::json!(target))).unwrap_or_default(),
            );
            if self.cx.args.has("p") {
                out.push(format!(",\"mode\":\"{:04o}\",\"prot\":\"{}\"", node.permissions(), node.mode_text()));
            }
            if self.shows_size() {
                out.push(format!(",\"size\":{}", node.metadata.size));
            }
            let next_depth = rows.get(index + 1).map_or(0, |next| next.node.depth);
            out.push(if next_depth > node.depth { ",\"contents\":[" } else { "}" });
            (next_depth..node.depth).rev().for_each(|depth| out.push(format!("\n{}]}}", indent(depth))));
            out.write(if (1..=node.depth).contains(&next_depth) { ",\n" } else { "\n" }).await?;
        }
        Ok(())
    }
}
