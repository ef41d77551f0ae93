//! `strftime` as GNU `date` has it in the C locale. `jiff` gives each field, and the flags are applied here.

use jiff::Zoned;

const MAX_WIDTH: usize = 1024;

/// Formats a time. A directive that means nothing is copied.
pub fn format(pattern: &str, time: &Zoned) -> String {
    let (mut text, mut rest) = (String::new(), pattern);
    while let Some((before, after)) = rest.split_once('%') {
        text += before;
        let sized = after.trim_start_matches(['-', '_', '0', '^', '#', '+']);
        let modified = sized.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let named = modified.strip_prefix(['E', 'O']).unwrap_or(modified);
        let mut letters = named.trim_start_matches(':').chars();
        letters.next();
        let flags = &after[..after.len() - sized.len()];
        let width = sized[..sized.len() - modified.len()].parse().ok().map(|width: usize| width.min(MAX_WIDTH));
        rest = match field(&named[..named.len() - letters.as_str().len()], flags, width, time) {
            Some(field) => {
                text += &field;
                letters.as_str()
            }
            None => {
                text.push('%');
                after
            }
        };
    }
    text + rest
}

fn field(name: &str, flags: &str, width: Option<usize>, time: &Zoned) -> Option<String> {
    let padding = flags.chars().rfind(|flag| "-_0+".contains(*flag));
    let plain = || jiff::fmt::strtime::format(format!("%{name}"), time).ok();
    let text = match name {
        "N" => {
            let digits = format!("{:09}", time.subsec_nanosecond());
            return Some(format!("{digits:0<0$.0$}", width.unwrap_or(9)));
        }
        "s" => {
            return Some(pad_number(
                &time.timestamp().as_nanosecond().div_euclid(1_000_000_000).to_string(),
                padding,
                width,
            ));
        }
        "y" => return Some(pad_number(&format!("{:02}", time.year().rem_euclid(100)), padding, width)),
        "g" => {
            return Some(pad_number(
                &format!("{:02}", time.date().iso_week_date().year().rem_euclid(100)),
                padding,
                width,
            ));
        }
        "d" | "e" | "G" | "H" | "I" | "j" | "k" | "l" | "m" | "M" | "q" | "S" | "u" | "U" | "V" | "w" | "W" | "Y"
        | "z" | ":z" | "::z" | ":::z" => return Some(pad_number(&plain()?, padding, width)),
        "C" => return Some(pad_number(&format!("{:02}", time.year() / 100), padding, width)),
        "F" => {
            return Some(
                pad_number(&format!("{:04}", time.year()), padding, width.map(|width| width.saturating_sub(6)))
                    + &format("-%m-%d", time),
            );
        }
        "c" => format("%a %b %e %H:%M:%S %Y", time),
        "D" | "x" => format("%m/%d/%y", time),
        "r" => format("%I:%M:%S %p", time),
        "X" => format("%T", time),
        "a" | "A" | "b" | "B" | "h" | "n" | "p" | "P" | "R" | "t" | "T" | "Z" | "%" => plain()?,
        _ => return None,
    };
    let text = match name {
        "p" | "Z" if flags.contains('#') => text.to_lowercase(),
        _ if flags.contains(['^', '#']) && name != "P" => text.to_uppercase(),
        _ => text,
    };
    let fill = match padding {
        Some('-') => "",
        Some('0' | '+') => "0",
        _ => " ",
    };
    Some(fill.repeat(width.unwrap_or(0).saturating_sub(text.len())) + &text)
}

/// Pads a number anew, which comes with its usual padding.
fn pad_number(usual: &str, padding: Option<char>, width: Option<usize>) -> String {
    let (sign, digits) = usual.split_at(usize::from(usual.starts_with(['+', '-'])));
    let digits = digits.trim_start_matches([' ', '0']);
    let zero = if digits.starts_with(|letter: char| letter.is_ascii_digit()) { "" } else { "0" };
    let missing = width.unwrap_or(usual.len()).saturating_sub(sign.len() + zero.len() + digits.len());
    match padding.unwrap_or(if usual.starts_with(' ') { '_' } else { '0' }) {
        '-' => format!("{sign}{zero}{digits}"),
        '_' => format!("{}{sign}{zero}{digits}", " ".repeat(missing)),
        _ => format!("{sign}{}{zero}{digits}", "0".repeat(missing)),
    }
}
