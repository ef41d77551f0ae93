//! The images in a value, which a model can see and cannot read.

use std::borrow::Cow;
use std::ops::Range;

use base64::{Engine, engine::general_purpose::STANDARD};

use super::tokens::{Token, tokens};
use super::{Listing, Value, escape_content};

/// An image in a value.
#[derive(Debug, PartialEq, Eq)]
pub struct Image<'a> {
    /// Such as `image/png`.
    pub media_type: &'a str,
    /// Its content.
    pub bytes: Cow<'a, [u8]>,
    /// The string that stands for its content in the JSON.
    place: Range<usize>,
}

/// The type of an image in one of the four formats that models take, by its signature.
pub fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

/// What an object has said so far of being `{ type: 'image', mediaType, bytes }`, or MCP's form of that.
#[derive(Default)]
struct Claim<'a> {
    is_image: bool,
    media_type: Option<&'a str>,
    content: Option<Range<usize>>,
}

/// Whether this is a well-formed media type of an image.
pub fn is_image_media_type(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte);
    text.strip_prefix("image/").is_some_and(|subtype| (1..64).contains(&subtype.len()) && subtype.bytes().all(is_plain))
}

impl Value {
    /// The images at any depth, in order: bytes with an image's signature, and the content of objects that call
    /// themselves images.
    pub fn images(&self) -> Vec<Image<'_>> {
        let json = self.json();
        if self.bytes().is_empty() && !json.contains("\"image/") {
            return Vec::new();
        }
        let (mut images, mut claims, mut key) = (Vec::new(), Vec::<Claim>::new(), "");
        for (place, token) in tokens(json) {
            let text = json[place.clone()].trim_matches('"');
            // A key holds for the one token after it.
            let key = std::mem::replace(&mut key, if token == Token::Key { text } else { "" });
            match token {
                Token::Open => claims.push(Claim::default()),
                Token::Close => images.extend(claims.pop().and_then(|claim| self.claimed_image(claim))),
                Token::String => match (self.signed_image(place.clone()), claims.last_mut(), key) {
                    (Some(image), ..) => images.push(image),
                    (None, Some(claim), "type") => claim.is_image = text == "image",
                    (None, Some(claim), "mediaType" | "mimeType") => claim.media_type = Some(text),
                    (None, Some(claim), "bytes" | "data") => claim.content = Some(place),
                    _ => {}
                },
                Token::Key | Token::Comma => {}
            }
        }
        images.sort_by_key(|image| image.place.start);
        images
    }

    fn signed_image(&self, place: Range<usize>) -> Option<Image<'_>> {
        let bytes = self.bytes_for(escape_content(&self.json()[place.clone()])?)?;
        Some(Image { media_type: image_type(bytes)?, bytes: bytes.into(), place })
    }

    fn claimed_image<'a>(&'a self, claim: Claim<'a>) -> Option<Image<'a>> {
        let claimed_type = claim.media_type.filter(|text| claim.is_image && is_image_media_type(text))?;
        let place = claim.content?;
        let literal = &self.json()[place.clone()];
        let bytes: Cow<[u8]> = match escape_content(literal) {
            Some(content) => self.bytes_for(content)?.into(),
            None => STANDARD.decode(literal.trim_matches('"')).ok()?.into(),
        };
        Some(Image { media_type: image_type(&bytes).unwrap_or(claimed_type), bytes, place })
    }

    /// Like [`Value::to_json`], but for a model: a string takes the place of each of the value's own `images`, and of
    /// any other long bytes.
    pub fn to_json_with_notes(&self, images: &[Image], mut note: impl FnMut(&Image) -> String) -> String {
        let (mut json, mut copied) = (String::new(), 0);
        for image in images {
            json.push_str(&self.part_to_json(copied..image.place.start, Listing::Short));
            json.push_str(&serde_json::Value::from(note(image)).to_string());
            copied = image.place.end;
        }
        json + &self.part_to_json(copied..self.json().len(), Listing::Short)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noted(text: &str) -> String {
        let value = Value::from_text(text.into());
        value.to_json_with_notes(&value.images(), |image| format!("{} {}", image.media_type, image.bytes.len()))
    }

    #[test]
    fn images_are_found_by_signature_and_by_claim() {
        assert_eq!(noted(r#"["\u0000biVBORw==","\u0000bAQ=="]"#), r#"["image/png 4",[1]]"#);
        assert_eq!(
            noted(r#"{"data":"AQI=","more":["\u0000b/9j/"],"type":"image","mimeType":"image/svg+xml"}"#),
            r#"{"data":"image/svg+xml 2","more":["image/jpeg 3"],"type":"image","mimeType":"image/svg+xml"}"#
        );
    }

    #[test]
    fn other_data_stays() {
        for json in [
            r#"{"type":"file","mediaType":"image/png","data":"AQI="}"#,
            r#"{"type":"image","mediaType":"image/png","data":"https://example.com/a.png"}"#,
            r#"{"type":"image","mediaType":"image/png","data":["AQI="]}"#,
        ] {
            assert_eq!(noted(json), json);
        }
    }
}
