//! The files and images that a run hands over beside its text.

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{FileKind, FsRequest, FsResponse, MAX_ATTACHMENTS};
use sandkeep_protocol::value::{Value, image_type, is_image_media_type};
use sandkeep_vfs::{Actor, Vfs};

use crate::door::Door;
use crate::journal::digest;
use crate::run::Run;
use crate::scratch;

const UNKNOWN_TYPE: &str = "application/octet-stream";

/// The types that only a file's signature can give it, since a model's provider refuses an image that is none.
const SIGNED_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// A file that a run has attached.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attachment {
    /// Its absolute path.
    pub path: String,
    /// Such as `image/png`.
    pub media_type: String,
    /// Its content when it was attached.
    pub bytes: Vec<u8>,
}

fn media_type(path: &str, bytes: &[u8]) -> &'static str {
    let by_name = || mime_guess::from_path(path).first_raw().filter(|guess| !SIGNED_TYPES.contains(guess));
    image_type(bytes).or_else(by_name).unwrap_or(UNKNOWN_TYPE)
}

fn extension(media_type: &str) -> &str {
    let subtype = media_type.strip_prefix("image/").unwrap_or_default();
    subtype.split(|character: char| !character.is_ascii_alphanumeric()).next().unwrap_or_default()
}

/// What attaching needs of a sandbox.
pub(crate) struct Attacher<'a> {
    pub run: &'a mut Run,
    pub files: &'a mut Vfs,
    pub door: &'a mut Door,
}

impl Attacher<'_> {
    fn check_room(&self, bytes: u64) -> Result<(), Errno> {
        let Run { attachments, limits, .. } = &*self.run;
        let used: u64 = attachments.iter().map(|attachment| attachment.bytes.len() as u64).sum();
        let fits = attachments.len() < MAX_ATTACHMENTS && used.saturating_add(bytes) <= limits.max_payload_bytes;
        if fits { Ok(()) } else { Err(Errno::NoSpace) }
    }

    fn has(&self, path: &str, bytes: &[u8]) -> bool {
        self.run.attachments.iter().any(|attachment| attachment.path == path && attachment.bytes == bytes)
    }

    /// Attaches a file, unless it is attached already with this content.
    pub fn attach_file(&mut self, path: &str) -> Result<(), Errno> {
        let mut ask = |request| self.files.apply(Actor::Script, request, &mut *self.door);
        let (FsResponse::Metadata(metadata), FsResponse::Path(path)) =
            (ask(FsRequest::Stat(path))?, ask(FsRequest::RealPath(path))?)
        else {
            return Err(Errno::Io);
        };
        if metadata.kind == FileKind::Directory {
            return Err(Errno::IsDirectory);
        }
        if metadata.size > self.run.limits.max_payload_bytes {
            return Err(Errno::NoSpace);
        }
        let bytes = self.files.read_file(&path, &mut *self.door)?;
        if !self.has(&path, &bytes) {
            self.check_room(bytes.len() as u64)?;
            self.run.attachments.push(Attachment { media_type: media_type(&path, &bytes).into(), path, bytes });
        }
        Ok(())
    }

    /// Attaches an image under a path of its own, and gives that. With `may_store` it also becomes a file, if it fits.
    pub fn attach_image(&mut self, media_type: &str, bytes: &[u8], may_store: bool) -> Result<String, Errno> {
        if !is_image_media_type(media_type) {
            return Err(Errno::Invalid);
        }
        let path = format!("{}{:08x}.{}", scratch::IMAGE_PREFIX, digest(bytes) as u32, extension(media_type));
        if !self.has(&path, bytes) {
            self.check_room(bytes.len() as u64)?;
            if may_store {
                // The attachment has its bytes whether or not the file does.
                _ = scratch::store(self.run, self.files, self.door, &path, bytes);
            }
            self.run.attachments.push(Attachment {
                path: path.clone(),
                media_type: media_type.into(),
                bytes: bytes.into(),
            });
        }
        Ok(path)
    }

    /// A script's value as the model reads it. The images in it are attached, and notes take their place.
    pub fn present(&mut self, value: &Value, may_store: bool) -> String {
        if let Some(text) = value.as_string() {
            return text;
        }
        if self.run.edition == 1 {
            return value.to_json().into_owned();
        }
        let images = value.images();
        value.to_json_with_notes(&images, |image| match self.attach_image(image.media_type, &image.bytes, may_store) {
            Ok(path) => format!("[attached as {path}]"),
            Err(_) => format!("[an image that is not attached: past {MAX_ATTACHMENTS} files, or maxPayloadBytes]"),
        })
    }
}
