//! `dd`

use sandkeep_command::{Command, Context, Reader, Result, Stream, Writer, bail};
use sandkeep_runtime::fs::OpenOptions;
use sandkeep_runtime::tick;

use crate::report::{Explain, operands};

pub const DD: Command = Command::new("dd", "[KEY=VALUE]...", "Copy blocks of bytes", |cx| Box::pin(run(cx))).flags(&[
    ("if=FILE of=FILE", "the input and the output, in place of the standard ones"),
    ("bs=N ibs=N obs=N", "the size of a block, in place of 512"),
    ("count=N skip=N seek=N", "blocks to copy, to pass over in the input, and in the output"),
    ("conv=LIST", "notrunc, nocreat, excl, ucase, lcase, swab, sync"),
    ("iflag=LIST oflag=LIST", "count_bytes, skip_bytes, seek_bytes, append"),
    ("status=none", "print no counts"),
]);

const KEYS: &[&str] =
    &["if", "of", "bs", "ibs", "obs", "count", "skip", "iseek", "seek", "oseek", "conv", "iflag", "oflag", "status"];
/// The keys that take a list, each with the words that it knows.
const LISTS: &[(&str, &str)] = &[
    ("conv", "notrunc nocreat excl ucase lcase swab sync noerror fsync fdatasync sparse"),
    ("iflag", "count_bytes skip_bytes seek_bytes append fullblock direct dsync sync"),
    ("oflag", "count_bytes skip_bytes seek_bytes append direct dsync sync"),
    ("status", "none noxfer progress"),
];

const MAX_BLOCK_BYTES: u64 = 1 << 30;

struct Settings(Vec<(String, String)>);

impl Settings {
    fn new(cx: &Context) -> Result<Self> {
        let mut pairs = Vec::new();
        for operand in operands(cx) {
            let Some((key, value)) = operand.split_once('=').filter(|(key, _)| KEYS.contains(key)) else {
                bail!("unrecognized operand '{operand}'")
            };
            if let Some((_, known)) = LISTS.iter().find(|list| list.0 == key)
                && let Some(word) = value.split(',').find(|word| !known.split(' ').any(|known| known == *word))
            {
                bail!("invalid value for {key}: '{word}'");
            }
            pairs.push((
                if key.ends_with("seek") { key.replace("iseek", "skip").replace("oseek", "seek") } else { key.into() },
                value.into(),
            ));
        }
        let settings = Self(pairs);
        for [first, second] in [["lcase", "ucase"], ["excl", "nocreat"]] {
            if settings.lists("conv", first) && settings.lists("conv", second) {
                bail!("cannot combine {first} and {second}");
            }
        }
        Ok(settings)
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|pair| pair.0 == key).map(|pair| pair.1.as_str())
    }

    fn lists(&self, key: &str, word: &str) -> bool {
        self.0.iter().any(|pair| pair.0 == key && pair.1.split(',').any(|listed| listed == word))
    }

    fn number(&self, key: &str) -> Result<Option<u64>> {
        let factor = |text: &str| crate::size::parse(text).or_else(|| text.strip_suffix('B')?.parse().ok());
        let product = |text: &str| text.split('x').try_fold(1, |product: u64, text| product.checked_mul(factor(text)?));
        self.text(key).map(|text| product(text).ok_or_else(|| format!("invalid number: '{text}'").into())).transpose()
    }

    fn block_bytes(&self, key: &str) -> Result<u64> {
        match self.number("bs")?.or(self.number(key)?).unwrap_or(512) {
            bytes @ 1..=MAX_BLOCK_BYTES => Ok(bytes),
            bytes => bail!("invalid number: '{bytes}'"),
        }
    }

    /// A count of blocks as bytes, unless the flags say that it is in bytes already.
    fn bytes(&self, key: &str, flags: &str, block_bytes: u64) -> Result<Option<u64>> {
        let in_bytes =
            self.lists(flags, &format!("{key}_bytes")) || self.text(key).is_some_and(|text| text.ends_with('B'));
        Ok(self.number(key)?.map(|count| count.saturating_mul(if in_bytes { 1 } else { block_bytes })))
    }

    async fn open_output(&self, cx: &Context, offset: u64) -> Result<Stream> {
        let Some(name) = self.text("of") else {
            return if offset == 0 {
                Ok(cx.process.descriptors.get(1))
            } else {
                bail!("'standard output': cannot seek")
            };
        };
        let options = OpenOptions {
            create: !self.lists("conv", "nocreat"),
            exclusive: self.lists("conv", "excl"),
            ..OpenOptions::UPDATE
        };
        let output = cx.process.open(name.as_bytes(), options).explain("failed to open", name)?;
        if let Some(file) = output.as_file().filter(|_| cx.process.device(&cx.path(name)).is_none()) {
            if !self.lists("conv", "notrunc") {
                file.truncate(offset).explain("failed to truncate", name)?;
            }
            output.skip(if self.lists("oflag", "append") { file.stat()?.size } else { offset }).await?;
        }
        Ok(output)
    }
}

async fn run(cx: &Context) -> Result {
    let settings = Settings::new(cx)?;
    let (input_block, output_block) = (settings.block_bytes("ibs")?, settings.block_bytes("obs")?);
    let limit = settings.bytes("count", "iflag", input_block)?.unwrap_or(u64::MAX);
    let name = settings.text("if").unwrap_or("/dev/stdin");
    let input = cx.process.open(name.as_bytes(), OpenOptions::READ).explain("failed to open", name)?;
    input.skip(settings.bytes("skip", "iflag", input_block)?.unwrap_or(0)).await?;
    let output =
        Writer::new(settings.open_output(cx, settings.bytes("seek", "oflag", output_block)?.unwrap_or(0)).await?);
    let [upper, lower, swaps, pads] = ["ucase", "lcase", "swab", "sync"].map(|word| settings.lists("conv", word));
    let (mut reader, mut read) = (Reader::new(input).flushing(&output), 0);
    while read < limit && !reader.is_at_end().await? {
        if swaps && reader.buffered().len() == 1 {
            reader.read_more().await?;
        }
        let mut length = (reader.buffered().len() as u64).min(limit - read) as usize;
        length -= usize::from(swaps && length > 1 && length % 2 == 1);
        let mut piece = reader.consume(length).to_vec();
        if upper {
            piece.make_ascii_uppercase();
        } else if lower {
            piece.make_ascii_lowercase();
        }
        piece.chunks_exact_mut(2).take_while(|_| swaps).for_each(<[u8]>::reverse);
        read += length as u64;
        output.write(piece).await?;
    }
    let written = if pads { read.next_multiple_of(input_block) } else { read };
    for start in (read..written).step_by(4096) {
        tick().await;
        output.write(&[0; 4096][..(written - start).min(4096) as usize]).await?;
    }
    output.flush().await?;
    if !settings.lists("status", "none") {
        let records = |bytes: u64, block: u64| format!("{}+{} records", bytes / block, (bytes % block).min(1));
        cx.write_error(format!("{} in\n{} out\n", records(read, input_block), records(written, output_block))).await;
        if !settings.lists("status", "noxfer") {
            cx.write_error(format!("{written} bytes copied\n")).await;
        }
    }
    Ok(())
}
