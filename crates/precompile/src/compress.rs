//! Makes what is shipped smaller.

use std::io::Write;

use wasmtime::Result;

/// Compresses one compilation, with references into the other. The two have all their data and much code in common.
pub fn compress_beside(small: &[u8], full: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = zstd::Encoder::with_ref_prefix(Vec::new(), 18, full)?;
    encoder.set_pledged_src_size(Some(small.len() as u64))?;
    // The window must span both, and this is the largest that a decoder takes by default.
    encoder.window_log(27)?;
    encoder.long_distance_matching(true)?;
    encoder.write_all(small)?;
    Ok(encoder.finish()?)
}

/// Compresses a module for browsers. Their decoder moves its whole window for each block, so that is only 4 MiB.
pub fn compress_for_download(wasm: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 17)?;
    encoder.window_log(22)?;
    encoder.write_all(wasm)?;
    Ok(encoder.finish()?)
}
