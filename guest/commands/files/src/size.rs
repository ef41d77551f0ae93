//! Sizes with units, read and written.

use sandkeep_command::{Context, Result};

const PREFIXES: &str = "KMGTPE";

/// Reads a size such as `10`, `4K`, `4KiB`, `1MB`, `M` or `2b`.
pub fn parse(text: &str) -> Option<u64> {
    let (digits, unit) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
    let factor = match unit {
        "" | "c" => 1,
        "w" => 2,
        "b" => 512,
        _ => {
            let power = PREFIXES.find(unit.chars().next()?.to_ascii_uppercase())? as u32 + 1;
            match &unit[1..] {
                "" | "iB" => 1024_u64.pow(power),
                "B" => 1000_u64.pow(power),
                _ => return None,
            }
        }
    };
    factor.checked_mul(if digits.is_empty() && !unit.is_empty() { 1 } else { digits.parse().ok()? })
}

/// Reads a flag's value as the dump commands do: a size, or a number in hexadecimal or octal.
pub fn offset_flag(cx: &Context, name: &str) -> Result<Option<u64>> {
    let read = |text: String| parse_offset(&text).ok_or_else(|| format!("invalid -{name} argument '{text}'").into());
    crate::report::flag_text(cx, name).map(read).transpose()
}

pub fn parse_offset(text: &str) -> Option<u64> {
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None if text.starts_with('0') => u64::from_str_radix(text, 8).ok(),
        None => parse(text),
    }
}

/// How `ls` and `du` write a size. Both round up.
#[derive(Clone)]
pub enum Scale {
    /// In the largest power of this base that fits.
    Human(u64),
    /// In blocks of this size, with a suffix.
    Blocks(u64, String),
}

impl Scale {
    pub fn blocks(bytes: u64) -> Self {
        Self::Blocks(bytes, String::new())
    }

    /// Reads the value of `--block-size`.
    pub fn parse(text: &str) -> Result<Self> {
        match (text, parse(text)) {
            ("human-readable", _) => Ok(Self::Human(1024)),
            ("si", _) => Ok(Self::Human(1000)),
            (_, None | Some(0)) => Err(format!("invalid --block-size argument '{text}'").into()),
            (_, Some(bytes)) if text.starts_with(|letter: char| letter.is_ascii_digit()) => Ok(Self::blocks(bytes)),
            (_, Some(1000)) => Ok(Self::Blocks(1000, "kB".into())),
            (_, Some(bytes)) => Ok(Self::Blocks(bytes, text[..1].to_uppercase() + &text[1..])),
        }
    }

    pub fn format(&self, bytes: u64) -> String {
        let base = match *self {
            Self::Blocks(size, ref suffix) => return format!("{}{suffix}", bytes.div_ceil(size)),
            Self::Human(base) if bytes < base => return bytes.to_string(),
            Self::Human(base) => base,
        };
        let power = (1..6).find(|power| bytes.div_ceil(base.pow(*power)) < base).unwrap_or(6);
        let prefix = if (base, power) == (1000, 1) { "k" } else { &PREFIXES[power as usize - 1..][..1] };
        match bytes.saturating_mul(10).div_ceil(base.pow(power)) {
            tenths @ ..100 => format!("{}.{}{prefix}", tenths / 10, tenths % 10),
            _ => format!("{}{prefix}", bytes.div_ceil(base.pow(power))),
        }
    }
}
