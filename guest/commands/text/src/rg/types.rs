//! The types of file that `rg -t` knows.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use sandkeep_command::{Context, Result, bail};
use sandkeep_pattern::{Glob, GlobOptions};

use super::globs::expand_braces;

/// The names of each type, and the globs for its files' names.
const TYPES: &[(&str, &str)] = &[
    ("c", "*.[chH] *.[chH].in *.cats"),
    ("config", "*.cfg *.conf *.config *.ini"),
    ("cpp", "*.[ChH] *.[ChH].in *.[ch]pp *.[ch]pp.in *.[ch]xx *.[ch]xx.in *.cc *.cc.in *.hh *.hh.in *.inl"),
    ("cs csharp", "*.cs"),
    ("css", "*.css *.scss"),
    ("csv", "*.csv"),
    ("dart", "*.dart"),
    ("diff", "*.diff *.patch"),
    ("docker", "*Dockerfile*"),
    ("elixir", "*.eex *.ex *.exs *.heex *.leex *.livemd"),
    ("go", "*.go"),
    ("graphql", "*.graphql *.graphqls"),
    ("h", "*.h *.hh *.hpp"),
    ("haskell", "*.c2hs *.cpphs *.hs *.hsc *.lhs"),
    ("html", "*.ejs *.htm *.html"),
    ("java", "*.java *.jsp *.jspx *.properties"),
    ("js", "*.cjs *.js *.jsx *.mjs *.vue"),
    ("json", "*.json *.sarif composer.lock"),
    ("jsonl", "*.jsonl"),
    ("jupyter", "*.ipynb *.jpynb"),
    ("kotlin", "*.kt *.kts"),
    ("less", "*.less"),
    ("lock", "*.lock package-lock.json"),
    ("log", "*.log"),
    ("lua", "*.lua"),
    ("make", "*.mak *.mk Makefile.* [Gg][Nn][Uu]makefile{,.am,.in} [Mm]akefile{,.am,.in}"),
    ("markdown md", "*.markdown *.md *.mdown *.mdwn *.mdx *.mkd *.mkdn"),
    ("perl", "*.PL *.perl *.pl *.plh *.plx *.pm *.t"),
    ("php", "*.php *.php[34578] *.pht *.phtml"),
    ("protobuf", "*.proto"),
    ("ps", "*.cdxml *.ps1 *.ps1xml *.psd1 *.psm1"),
    ("py python", "*.py *.pyi"),
    ("r", "*.R *.Rmd *.Rnw *.r *.rmd *.rnw"),
    ("readme", "*README README*"),
    ("rst", "*.rst"),
    ("ruby", "*.gemspec *.rake *.rb *.rbw .irbrc Gemfile Rakefile config.ru"),
    ("rust", "*.rs"),
    ("sass", "*.sass *.scss"),
    ("scala", "*.sbt *.scala"),
    (
        "sh",
        "*.{ba,c,k,tc,z,}sh *.{ba,c,k}shrc *.env .login .logout .tcshrc {.,}{bashrc,profile,zshenv,zshrc} \
         {.,}{bash_,z}{login,logout,profile}",
    ),
    ("sql", "*.psql *.sql"),
    ("svelte", "*.svelte *.svelte.ts"),
    ("svg", "*.svg"),
    ("swift", "*.swift"),
    ("tex", "*.bib *.cls *.dtx *.ins *.ltx *.sty *.tex"),
    ("tf", "*.terraform.lock.hcl *.terraformrc *.tf *.tf.json *.tfrc *.tfvars *.tfvars.json terraform.rc"),
    ("toml", "*.toml Cargo.lock"),
    ("ts typescript", "*.cts *.mts *.ts *.tsx"),
    ("txt", "*.txt"),
    ("vue", "*.vue"),
    ("xml", "*.dtd *.rng *.sch *.xhtml *.xjb *.xml *.xml.dist *.xsd *.xsl *.xslt"),
    ("yaml", "*.yaml *.yml"),
];

/// Every type's globs, those of `--type-add` among them.
pub struct Types<'a>(BTreeMap<&'a str, Vec<&'a str>>);

impl<'a> Types<'a> {
    pub fn new(cx: &'a Context) -> Result<Self> {
        let mut types = BTreeMap::<_, Vec<_>>::new();
        if cx.args.last_of(&["t", "T", "type-list"]).is_some() {
            for (names, globs) in TYPES {
                types.extend(names.split(' ').map(|name| (name, globs.split(' ').collect())));
            }
        }
        for definition in cx.args.values("type-add") {
            match definition.to_str().ok().and_then(|text| text.split_once(':')) {
                Some((name, glob)) if !glob.contains(':') => types.entry(name).or_default().push(glob),
                _ => bail!("--type-add takes TYPE:GLOB, and not '{definition}'"),
            }
        }
        Ok(Self(types))
    }

    /// What `--type-list` prints.
    pub fn listing(&self) -> String {
        self.0.iter().map(|(name, globs)| [name, ": ", &globs.join(", "), "\n"].concat()).collect()
    }

    /// The globs of a type, or of `all`.
    pub fn globs(&self, name: &str) -> Result<Vec<Glob>> {
        let chosen = self.0.iter().filter(|(known, _)| **known == name || name == "all");
        let patterns = chosen.flat_map(|(_, globs)| globs).flat_map(|glob| expand_braces(glob));
        let globs: Vec<_> = patterns.map(|pattern| Glob::new(pattern.as_bytes(), GlobOptions::default())).collect();
        if globs.is_empty() {
            bail!("unrecognized file type: {name}; see --type-list, or use -g '*.{name}'");
        }
        Ok(globs)
    }
}
