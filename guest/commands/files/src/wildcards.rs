//! Lists of globs that leave files in or out.

use sandkeep_pattern::{Glob, GlobOptions};

pub struct Wildcards(Vec<Glob>);

pub fn glob(pattern: impl AsRef<[u8]>, ignore_case: bool) -> Glob {
    Glob::new(pattern.as_ref(), GlobOptions { ignore_case, ..GlobOptions::default() })
}

impl Wildcards {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<[u8]>>, ignore_case: bool) -> Self {
        Self(patterns.into_iter().map(|pattern| glob(pattern, ignore_case)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.iter().any(|glob| glob.is_match(text.as_bytes()))
    }

    /// As a shell matches a name: only a dot that is spelled out matches a leading one.
    pub fn match_name(&self, name: &str) -> bool {
        self.0.iter().any(|glob| glob.is_match(name.as_bytes()) && (!name.starts_with('.') || glob.names_leading_dot()))
    }

    /// Whether one matches the path, or all of it that follows some slash.
    pub fn match_tail(&self, path: &str) -> bool {
        self.matches(path) || path.match_indices('/').any(|(slash, _)| self.matches(&path[slash + 1..]))
    }
}
