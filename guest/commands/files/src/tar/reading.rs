//! An archive as a stream of members. The `tar` crate decodes headers; its own reader cannot wait for a pipe.

use bstr::ByteSlice;
use sandkeep_command::{Context, Result, Writer, bail};
use tar::{EntryType, Header, PaxExtensions};

use super::member::{BLOCK_BYTES, Member};
use super::settings::Settings;
use crate::gzip::streams::Source;

/// The most that a long name or an extended header may hold.
const MAX_EXTENSION_BYTES: u64 = 1 << 20;
const MAX_NAME_BYTES: usize = 4096;
const NOT_AN_ARCHIVE: &str = "This does not look like a tar archive";

pub struct Archive {
    source: Source,
    buffer: Vec<u8>,
    start: usize,
    /// How much has been consumed.
    position: u64,
    /// Where the content of the current member ends.
    content_end: u64,
    numeric_owners: bool,
    /// An archive that is added to may have just been created.
    may_be_empty: bool,
}

impl Archive {
    pub async fn open(cx: &Context, settings: &Settings) -> Result<Self> {
        let (name, appends) = (&settings.archive, matches!(settings.operation, "r" | "u"));
        let source = Source::new(cx.open(name).map_err(|errno| format!("{name}: Cannot open: {errno}"))?).await?;
        if cx.args.has("z") && !source.is_packed {
            bail!("{name}: not in gzip format");
        } else if source.is_packed && appends {
            bail!("Cannot update compressed archives");
        }
        let numeric_owners = cx.args.has("numeric-owner");
        Ok(Self {
            source,
            buffer: Vec::new(),
            start: 0,
            position: 0,
            content_end: 0,
            numeric_owners,
            may_be_empty: appends,
        })
    }

    /// Where the last member that was read ends.
    pub fn end(&self) -> u64 {
        self.content_end.next_multiple_of(BLOCK_BYTES as u64)
    }

    /// The next bytes before `end`, which are empty only there or where the input ends.
    async fn piece(&mut self, end: u64) -> Result<&[u8]> {
        if self.start == self.buffer.len() && self.position < end {
            (self.buffer, self.start) = (self.source.read().await?, 0);
        }
        let length = (end - self.position).min((self.buffer.len() - self.start) as u64) as usize;
        (self.start, self.position) = (self.start + length, self.position + length as u64);
        Ok(&self.buffer[self.start - length..self.start])
    }

    async fn take(&mut self, length: u64) -> Result<Vec<u8>> {
        let (end, mut bytes) = (self.position + length, Vec::new());
        while let piece @ [_, ..] = self.piece(end).await? {
            bytes.extend_from_slice(piece);
        }
        Ok(bytes)
    }

    /// Writes out the current member's content, or as much as there is: `next` reports an archive that is cut short.
    pub async fn copy(&mut self, out: &Writer) -> Result {
        while let piece @ [_, ..] = self.piece(self.content_end).await? {
            out.write(piece).await?;
        }
        out.flush().await
    }

    async fn header(&mut self) -> Result<Option<Header>> {
        let start = self.end();
        while !self.piece(start).await?.is_empty() {}
        if self.position < start {
            bail!("Unexpected EOF in archive");
        }
        let block = self.take(BLOCK_BYTES as u64).await?;
        if block.is_empty() && start == 0 && !self.may_be_empty {
            bail!("{NOT_AN_ARCHIVE}");
        } else if block.iter().all(|byte| *byte == 0) {
            // Reading on checks a packed archive's sum, and spares its writer a broken pipe.
            while !self.piece(u64::MAX).await?.is_empty() {}
            return Ok(None);
        } else if block.len() < BLOCK_BYTES {
            bail!("{}", if start == 0 { NOT_AN_ARCHIVE } else { "Unexpected EOF in archive" });
        }
        let mut header = Header::from_byte_slice(&block).clone();
        let stored_sum = header.cksum().ok();
        header.set_cksum();
        match header.entry_size() {
            Ok(size @ ..0x4000_0000_0000_0000) if stored_sum == header.cksum().ok() => {
                self.content_end = self.position + size
            }
            _ => bail!("{}", if start == 0 { NOT_AN_ARCHIVE } else { "Damaged header in archive" }),
        }
        Ok(Some(header))
    }

    pub async fn next(&mut self) -> Result<Option<Member>> {
        let (mut name, mut link) = (None, None);
        let text = |bytes: &[u8]| bytes.split(|byte| *byte == 0).next().unwrap_or_default().as_bstr().to_string();
        while let Some(header) = self.header().await? {
            sandkeep_runtime::tick().await;
            let (kind, size) = (header.entry_type(), self.content_end - self.position);
            match kind {
                EntryType::GNULongName | EntryType::GNULongLink | EntryType::XHeader if size > MAX_EXTENSION_BYTES => {
                    bail!("An extended header is larger than {MAX_EXTENSION_BYTES} bytes")
                }
                EntryType::GNULongName => name = Some(text(&self.take(size).await?)),
                EntryType::GNULongLink => link = Some(text(&self.take(size).await?)),
                EntryType::XHeader => {
                    for extension in PaxExtensions::new(&self.take(size).await?).map_while(|extension| extension.ok()) {
                        match extension.key_bytes() {
                            b"path" => name = Some(text(extension.value_bytes())),
                            b"linkpath" => link = Some(text(extension.value_bytes())),
                            key if key.starts_with(b"GNU.sparse") => bail!("Sparse members are not supported"),
                            _ => {}
                        }
                    }
                }
                EntryType::XGlobalHeader => {}
                _ if name.as_ref().is_some_and(|name| name.len() > MAX_NAME_BYTES) => {
                    bail!("A member's name is too long")
                }
                _ => {
                    let owner = |name: Option<&[u8]>, number: std::io::Result<u64>| {
                        name.filter(|name| !name.is_empty() && !self.numeric_owners)
                            .map_or(number.unwrap_or(0).to_string(), text)
                    };
                    let name = name.unwrap_or_else(|| text(&header.path_bytes()));
                    return Ok(Some(Member {
                        kind: if kind.is_file() && name.ends_with('/') { EntryType::Directory } else { kind },
                        name,
                        link: link.unwrap_or_else(|| text(&header.link_name_bytes().unwrap_or_default())),
                        size,
                        mode: header.mode().unwrap_or(0o644),
                        modified_seconds: header.mtime().unwrap_or(0) as i64,
                        owners: [
                            owner(header.username_bytes(), header.uid()),
                            owner(header.groupname_bytes(), header.gid()),
                        ]
                        .join("/"),
                    }));
                }
            }
        }
        Ok(None)
    }
}
