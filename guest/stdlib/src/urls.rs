//! The natives of `url`. A URL lives in JavaScript as the array of its parts.

use rquickjs::{Ctx, Function, Object, Result};
use url::{Url, form_urlencoded, quirks};

/// The parts, in the order of `PARTS` in `url.js`.
fn parts(url: &Url) -> Vec<String> {
    let origin = quirks::origin(url);
    let parts = [
        quirks::href(url),
        &origin,
        quirks::protocol(url),
        quirks::username(url),
        quirks::password(url),
        quirks::host(url),
        quirks::hostname(url),
        quirks::port(url),
        quirks::pathname(url),
        quirks::search(url),
        quirks::hash(url),
    ];
    parts.map(str::to_owned).into()
}

fn parse(input: String, base: Option<String>) -> Option<Vec<String>> {
    let base = base.map(|base| Url::parse(&base)).transpose().ok()?;
    Url::options().base_url(base.as_ref()).parse(&input).ok().map(|url| parts(&url))
}

/// Sets one part. As the standard says, a value that the part cannot take changes nothing.
fn change(href: String, part: String, value: String) -> Option<Vec<String>> {
    let url = &mut Url::parse(&href).ok()?;
    match part.as_str() {
        "protocol" => quirks::set_protocol(url, &value).ok()?,
        "username" => quirks::set_username(url, &value).ok()?,
        "password" => quirks::set_password(url, &value).ok()?,
        "host" => quirks::set_host(url, &value).ok()?,
        "hostname" => quirks::set_hostname(url, &value).ok()?,
        "port" => quirks::set_port(url, &value).ok()?,
        "pathname" => quirks::set_pathname(url, &value),
        "search" => quirks::set_search(url, &value),
        "hash" => quirks::set_hash(url, &value),
        _ => return None,
    }
    Some(parts(url))
}

fn parse_query(query: String) -> Vec<Vec<String>> {
    form_urlencoded::parse(query.as_bytes()).map(|(name, value)| vec![name.into(), value.into()]).collect()
}

pub(crate) fn natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    functions!(ctx, native, {
        "parse": parse,
        "change": change,
        "parseQuery": parse_query,
        "encodeQueryPart": |text: String| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>(),
        "domainToAscii": |domain: String| quirks::domain_to_ascii(&domain),
        "domainToUnicode": |domain: String| quirks::domain_to_unicode(&domain),
    })
}
