//! `urlHost`.

use std::fmt;

use url::Url;

const MAX_URL_LENGTH: usize = 65_536;

/// `example.com`, `*.example.com` or `localhost:8080`.
#[derive(Debug)]
pub(crate) struct Host {
    text: String,
    /// As the URL standard normalises it: lower case, Punycode, canonical addresses.
    name: String,
    subdomains: bool,
    /// `None` for the scheme's default.
    port: Option<u16>,
}

fn host_of(url: &Url) -> Option<&str> {
    url.host_str().map(|name| name.strip_suffix('.').unwrap_or(name))
}

impl Host {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let malformed =
            || format!("urlHost needs a host such as example.com, *.example.com or localhost:8080, not {text:?}");
        let authority = text.strip_prefix("*.").unwrap_or(text);
        if authority.contains(['*', '/', '\\', '@', '?', '#']) {
            return Err(malformed());
        }
        // The parser drops a scheme's default port, and no web host is named with the default port of this one.
        let url = Url::parse(&format!("ftp://{authority}")).map_err(|_| malformed())?;
        let name = host_of(&url).ok_or_else(malformed)?.to_owned();
        let port = url.port().or(authority.ends_with(":21").then_some(21));
        Ok(Self { text: text.to_owned(), name, subdomains: authority.len() < text.len(), port })
    }

    /// Whether `text` is on one of `hosts`. It is `None` for all but http and https URLs, and for the spellings on which
    /// URL parsers disagree.
    pub(crate) fn any_serves(hosts: &[Self], text: &str) -> Option<bool> {
        if text.len() > MAX_URL_LENGTH {
            return None;
        }
        let (scheme, rest) = text.split_once("://")?;
        let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
        let is_plain = ["http", "https"].iter().any(|allowed| scheme.eq_ignore_ascii_case(allowed))
            && !authority.is_empty()
            && !authority.contains(['@', '\\', '%', ' '])
            && !text.contains(char::is_control);
        if !is_plain {
            return None;
        }
        let url = Url::parse(text).ok()?;
        Some(hosts.iter().any(|host| host.serves(&url)))
    }

    fn serves(&self, url: &Url) -> bool {
        let is_named = host_of(url).and_then(|name| name.strip_suffix(&self.name)).is_some_and(|before| {
            if self.subdomains { before.len() > 1 && before.ends_with('.') } else { before.is_empty() }
        });
        is_named && self.port.map_or(url.port().is_none(), |port| url.port_or_known_default() == Some(port))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
