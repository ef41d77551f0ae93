//! The natives of `zlib`.

use std::io::Read;

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder, GzEncoder, MultiGzDecoder, ZlibDecoder, ZlibEncoder};
use rquickjs::{Ctx, Exception, Function, Object, Result, TypedArray};

use crate::bytes::{Data, poll};

/// Reads from a slice, and fails once the run must end. Much input can make little output, so both sides poll.
struct Polling<'a>(&'a [u8]);

impl Read for Polling<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        sandkeep_runtime::poll_now().map_err(|_| std::io::Error::other("interrupted"))?;
        self.0.read(buffer)
    }
}

/// Runs all of `data` through one of Node's six methods. Output past `most` bytes is not made.
fn convert<'js>(ctx: Ctx<'js>, method: String, data: Data<'js>, level: u32, most: f64) -> Result<TypedArray<'js, u8>> {
    let bytes = data.bytes();
    let (input, level) = (std::io::BufReader::with_capacity(1 << 16, Polling(&bytes)), Compression::new(level.min(9)));
    let converter: Box<dyn Read> = match method.as_str() {
        "gzip" => Box::new(GzEncoder::new(input, level)),
        "gunzip" => Box::new(MultiGzDecoder::new(input)),
        "deflate" => Box::new(ZlibEncoder::new(input, level)),
        "inflate" => Box::new(ZlibDecoder::new(input)),
        "deflateRaw" => Box::new(DeflateEncoder::new(input, level)),
        _ => Box::new(DeflateDecoder::new(input)),
    };
    let (mut converter, mut output, mut block) = (converter.take(most as u64), Vec::new(), [0; 1024]);
    loop {
        poll(&ctx)?;
        match converter.read(&mut block) {
            Ok(0) => return TypedArray::new(ctx, output),
            Ok(length) => output.extend_from_slice(&block[..length]),
            Err(error) => return Err(Exception::throw_message(&ctx, &error.to_string())),
        }
    }
}

fn crc32(data: Data) -> u32 {
    let mut sum = flate2::Crc::new();
    sum.update(&data.bytes());
    sum.sum()
}

pub(crate) fn natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    functions!(ctx, native, {
        "convert": convert,
        "crc32": crc32,
    })
}
