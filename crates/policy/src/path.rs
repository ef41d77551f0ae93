//! `pathWithin`. We cannot know whether a tool takes the text for a file or for a URL, nor how often it decodes it.
//! So a path passes only if it stays inside the root on every one of those readings.

use std::{borrow::Cow, fmt};

use percent_encoding::percent_decode_str;

use crate::truth::Truth;

const MAX_DECODINGS: usize = 4;
const MAX_LENGTH: usize = 32_768;

#[derive(Debug)]
pub(crate) struct Root {
    text: String,
    /// Whether it starts with a drive letter, so that a backslash is surely a separator.
    is_windows: bool,
    normal: Normal,
}

/// A path with no `.`, `..` or empty segment.
#[derive(Debug)]
struct Normal {
    is_absolute: bool,
    segments: Vec<String>,
}

/// `None` if readers disagree on where the path leads, or if it climbs above its start.
fn normalise(path: &str) -> Option<Normal> {
    // In a URL, a leading `//` starts a host, tabs and newlines vanish, and `..` takes back an empty segment.
    if path.starts_with("//") || path.contains(char::is_control) || path.starts_with([' ', '~']) {
        return None;
    }
    let mut segments = Vec::new();
    let has_empty_segment = path.contains("//");
    for segment in path.split('/') {
        // Some servers drop what follows `;`, and Windows drops trailing spaces.
        let bare = segment.split(';').next().unwrap_or(segment).trim_end_matches(' ');
        match segment {
            "" | "." => {}
            ".." if has_empty_segment => return None,
            ".." => _ = segments.pop()?,
            _ if matches!(bare, "" | "." | "..") => return None,
            _ => segments.push(segment.to_owned()),
        }
    }
    Some(Normal { is_absolute: path.starts_with('/'), segments })
}

impl Root {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let is_windows = matches!(text.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
        let with_slashes = if is_windows { text.replace('\\', "/") } else { text.to_owned() };
        match normalise(&with_slashes).filter(|_| !text.is_empty() && !text.contains("://")) {
            Some(normal) => Ok(Self { text: text.to_owned(), is_windows, normal }),
            None => Err(format!("pathWithin needs a folder such as /data, not {text:?}")),
        }
    }

    /// Holds if the path is inside on every reading, and fails if it is outside on every one.
    pub(crate) fn judge(&self, path: &str) -> Truth {
        if path.is_empty() || path.len() > MAX_LENGTH {
            return Truth::Unknown;
        }
        let mut agreed = None;
        let mut reading = Cow::Borrowed(path);
        for _ in 0..=MAX_DECODINGS {
            let with_slashes = reading.replace('\\', "/");
            let spellings = [with_slashes.as_str(), if self.is_windows { with_slashes.as_str() } else { &*reading }];
            for whole in spellings {
                let before_query = whole.split(['?', '#']).next().unwrap_or(whole);
                for written in [whole, before_query] {
                    let is_inside = self.contains_as_written(written);
                    if is_inside.is_none() || (agreed.is_some() && agreed != is_inside) {
                        return Truth::Unknown;
                    }
                    agreed = is_inside;
                }
            }
            let decoded = percent_decode_str(&reading).decode_utf8_lossy().into_owned();
            if decoded == reading {
                return agreed.into();
            }
            reading = Cow::Owned(decoded);
        }
        Truth::Unknown
    }

    /// `None` if the text does not tell where the path leads.
    fn contains_as_written(&self, path: &str) -> Option<bool> {
        // A relative path must not turn out to be a drive or a URL's scheme.
        if !self.is_windows && path.split('/').next().is_some_and(|first| first.contains(':')) {
            return None;
        }
        if self.is_windows && path.get(..2) != self.text.get(..2) {
            return None;
        }
        let normal = normalise(path)?;
        if normal.is_absolute != self.normal.is_absolute {
            return None;
        }
        Some(normal.segments.starts_with(&self.normal.segments))
    }
}

impl fmt::Display for Root {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
