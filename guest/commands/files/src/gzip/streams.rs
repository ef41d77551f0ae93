//! Reading and writing that may pass through gzip, a bounded piece at a time.

use std::io::Write;

use flate2::write::{GzDecoder, GzEncoder};
use sandkeep_command::{CHUNK_BYTES, Reader, Result, Writer, bail};
use sandkeep_runtime::spend;

const MAGIC: &[u8] = &[0x1f, 0x8b];

/// Packing or unpacking this many bytes counts as one unit of work.
const BYTES_PER_UNIT: usize = 32;

/// Input that is unpacked if it begins as gzip does.
pub struct Source {
    reader: Reader,
    pub is_packed: bool,
    /// What follows the last member is neither another nor zeros.
    pub has_garbage: bool,
    member: Option<GzDecoder<Vec<u8>>>,
    /// How much has been taken from the reader.
    pub bytes_in: u64,
    /// How much of that was stored names.
    pub name_bytes: u64,
}

async fn at_member(reader: &mut Reader) -> Result<bool> {
    while reader.buffered().len() < MAGIC.len() && reader.read_more().await? {}
    Ok(reader.buffered().starts_with(MAGIC))
}

impl Source {
    pub async fn new(mut reader: Reader) -> Result<Self> {
        let is_packed = at_member(&mut reader).await?;
        Ok(Self {
            reader,
            is_packed,
            has_garbage: false,
            member: is_packed.then(|| GzDecoder::new(Vec::new())),
            bytes_in: 0,
            name_bytes: 0,
        })
    }

    /// The next bytes, which are empty only at the end.
    pub async fn read(&mut self) -> Result<Vec<u8>> {
        if !self.is_packed {
            return Ok(self.reader.chunk().await?.unwrap_or_default().to_vec());
        }
        let mut bytes = Vec::new();
        while let Some(member) = self.member.as_mut().filter(|_| bytes.is_empty()) {
            // A member that has ended takes nothing, and one that is cut short would take a byte more.
            let at_end = self.reader.is_at_end().await?;
            let taken = member.write(if at_end { &[0] } else { self.reader.buffered() });
            let ended = match taken {
                Ok(0) if member.try_finish().is_err() => bail!("invalid compressed data--crc error"),
                Ok(0) => true,
                _ if at_end => bail!("unexpected end of file"),
                Ok(taken) => {
                    self.bytes_in += self.reader.consume(taken).len() as u64;
                    false
                }
                Err(_) => bail!("invalid compressed data--format violated"),
            };
            bytes = std::mem::take(member.get_mut());
            spend(1 + bytes.len() / BYTES_PER_UNIT).await;
            if ended {
                self.name_bytes +=
                    member.header().and_then(|header| header.filename()).map_or(0, |name| name.len() as u64 + 1);
                self.member = at_member(&mut self.reader).await?.then(|| GzDecoder::new(Vec::new()));
                while self.member.is_none()
                    && !self.has_garbage
                    && let Some(rest) = self.reader.chunk().await?
                {
                    self.has_garbage = rest.iter().any(|byte| *byte != 0);
                }
            }
        }
        Ok(bytes)
    }
}

/// Output that is packed if there is an encoder.
pub struct Sink {
    pub out: Writer,
    pub encoder: Option<GzEncoder<Vec<u8>>>,
    /// How much has been given to it.
    pub bytes_in: u64,
    /// How much it has passed on.
    pub bytes_out: u64,
}

impl Sink {
    pub fn new(out: Writer, encoder: Option<GzEncoder<Vec<u8>>>) -> Self {
        Self { out, encoder, bytes_in: 0, bytes_out: 0 }
    }

    pub async fn write(&mut self, data: &[u8]) -> Result {
        self.bytes_in += data.len() as u64;
        for piece in data.chunks(CHUNK_BYTES) {
            match &mut self.encoder {
                Some(encoder) => encoder.write_all(piece).map_err(|error| error.to_string())?,
                None => self.out.push(piece),
            }
            spend(if self.encoder.is_some() { piece.len() / BYTES_PER_UNIT } else { 1 }).await;
            self.pass_on().await?;
        }
        Ok(())
    }

    async fn pass_on(&mut self) -> Result {
        let packed = self.encoder.as_mut().map(|encoder| std::mem::take(encoder.get_mut())).unwrap_or_default();
        self.bytes_out += packed.len() as u64;
        self.out.write(packed).await
    }

    pub async fn finish(&mut self) -> Result {
        self.encoder.as_mut().map_or(Ok(()), GzEncoder::try_finish).map_err(|error| error.to_string())?;
        self.pass_on().await?;
        self.out.flush().await
    }
}
