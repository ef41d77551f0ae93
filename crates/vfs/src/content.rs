//! The bytes of a file.

use crate::chunk::{CHUNK_BYTES, Chunk};

/// Bytes in chunks that clones share. The caller has checked every length against the quota.
#[derive(Clone, Debug, Default)]
pub struct Content {
    /// All are full but the last, which is not empty.
    chunks: Vec<Chunk>,
}

/// The chunk that holds an offset, and the place in it.
fn split(offset: u64) -> (usize, usize) {
    (usize::try_from(offset / CHUNK_BYTES as u64).unwrap_or(usize::MAX), (offset % CHUNK_BYTES as u64) as usize)
}

impl Content {
    pub fn new(data: &[u8]) -> Self {
        Self { chunks: data.chunks(CHUNK_BYTES).map(|piece| Chunk::new(piece.to_vec())).collect() }
    }

    /// Joins chunks of any length. It shares those that have the length which their place needs.
    pub fn from_chunks(chunks: Vec<Chunk>) -> Self {
        let mut content = Self { chunks: Vec::with_capacity(chunks.len()) };
        for chunk in chunks {
            if content.len().is_multiple_of(CHUNK_BYTES as u64) && (1..=CHUNK_BYTES).contains(&chunk.len()) {
                content.chunks.push(chunk);
            } else {
                content.append(&chunk);
            }
        }
        content
    }

    pub fn chunks(&self) -> &[Chunk] {
        &self.chunks
    }

    pub fn len(&self) -> u64 {
        self.chunks.last().map_or(0, |last| (self.chunks.len() as u64 - 1) * CHUNK_BYTES as u64 + last.len() as u64)
    }

    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        self.chunks.iter().map(|chunk| &chunk[..])
    }

    pub fn read(&self, offset: u64, buffer: &mut [u8]) -> usize {
        let (first, mut start) = split(offset);
        let mut filled = 0;
        for chunk in self.chunks.iter().skip(first) {
            let source = chunk.get(std::mem::take(&mut start)..).unwrap_or_default();
            let length = source.len().min(buffer.len() - filled);
            buffer[filled..filled + length].copy_from_slice(&source[..length]);
            filled += length;
            if filled == buffer.len() {
                break;
            }
        }
        filled
    }

    pub fn write(&mut self, mut offset: u64, mut data: &[u8]) {
        if offset > self.len() {
            self.resize(offset);
        }
        while !data.is_empty() && offset < self.len() {
            let (index, start) = split(offset);
            let target = &mut self.chunks[index];
            let length = (target.len() - start).min(data.len());
            target.edit(|bytes| bytes[start..][..length].copy_from_slice(&data[..length]));
            (offset, data) = (offset + length as u64, &data[length..]);
        }
        self.append(data);
    }

    pub fn append(&mut self, mut data: &[u8]) {
        if let Some(last) = self.chunks.last_mut().filter(|last| last.len() < CHUNK_BYTES && !data.is_empty()) {
            let length = data.len().min(CHUNK_BYTES - last.len());
            last.edit(|last| {
                if last.capacity() - last.len() < length {
                    // Growing by a quarter keeps appends amortised, and memory close to what the quota counts.
                    last.reserve_exact(length.max(last.len() / 4).min(CHUNK_BYTES - last.len()));
                }
                last.extend_from_slice(&data[..length]);
            });
            data = &data[length..];
        }
        if self.chunks.is_empty() {
            *self = Self::new(data);
        } else {
            self.chunks.extend(Self::new(data).chunks);
        }
    }

    /// Cuts, or pads with zeros. Whole chunks of padding share one allocation.
    pub fn resize(&mut self, length: u64) {
        let (whole, rest) = split(length);
        if length < self.len() {
            self.chunks.truncate(whole + usize::from(rest > 0));
            self.chunks.shrink_to_fit();
            if let Some(last) = self.chunks.get_mut(whole) {
                *last = Chunk::new(last[..rest].to_vec());
            }
            return;
        }
        let (filled, used) = split(self.len());
        if filled < whole {
            let zeros = Chunk::new(vec![0; CHUNK_BYTES]);
            self.append(&zeros[used..]);
            self.chunks.resize(whole, zeros);
        }
        self.append(&vec![0; (length - self.len()) as usize]);
    }
}
