//! Brace expansion, which works on a word's source text before anything else does.

use bstr::{BString, ByteSlice};

/// How many words, and how many bytes in all, one brace expansion may give.
const MAX_WORDS: usize = 4_000_000;
const MAX_BYTES: usize = 64 << 20;

/// How many unquoted braces and commas one word may have, and how deeply the braces may nest.
const MAX_MARKS: usize = 100_000;
const MAX_NESTING: usize = 64;

type Result<T> = std::result::Result<T, String>;

fn check_size(words: usize, bytes: usize) -> Result<()> {
    if words > MAX_WORDS || bytes > MAX_BYTES {
        return Err(format!("brace expansion: more than {MAX_WORDS} words or 64 MiB; use seq or for ((…))"));
    }
    Ok(())
}

/// The texts that `source` stands for. `marks` are the places of its unquoted braces and commas.
pub fn expand(source: &[u8], marks: &[usize]) -> Result<Vec<BString>> {
    if marks.len() > MAX_MARKS {
        return Err(format!("brace expansion: more than {MAX_MARKS} braces and commas in a word"));
    }
    // A group is the places of its opening brace, its commas and its closing brace.
    let (mut open, mut groups) = (Vec::<Vec<usize>>::new(), Vec::new());
    for &mark in marks {
        if source[mark] == b'{' {
            open.push(Vec::new());
        }
        open.last_mut().into_iter().for_each(|group| group.push(mark));
        if source[mark] == b'}' {
            groups.extend(open.pop());
        }
    }
    groups.sort();
    expand_range(source, &groups, (0, source.len()), 0)
}

fn expand_range(source: &[u8], groups: &[Vec<usize>], range: (usize, usize), nesting: usize) -> Result<Vec<BString>> {
    if nesting > MAX_NESTING {
        return Err(format!("brace expansion: nested more than {MAX_NESTING} levels deep"));
    }
    let (mut start, end) = range;
    let mut words = vec![BString::default()];
    for group in groups[groups.partition_point(|group| group[0] < start)..].iter().take_while(|group| group[0] < end) {
        let (first, last) = (group[0], group[group.len() - 1]);
        if first < start {
            continue;
        }
        let mut choices = Vec::new();
        if group.len() > 2 {
            let mut bytes = 0;
            for pair in group.windows(2) {
                let more = expand_range(source, groups, (pair[0] + 1, pair[1]), nesting + 1)?;
                bytes += more.iter().map(|word| word.len()).sum::<usize>();
                check_size(choices.len() + more.len(), bytes)?;
                choices.extend(more);
            }
        } else if let Some(items) = sequence(&source[first + 1..last]) {
            choices = items?;
        } else {
            continue;
        }
        words = product(&words, &source[start..first], &choices)?;
        start = last + 1;
    }
    if start == end { Ok(words) } else { product(&words, &source[start..end], &[BString::default()]) }
}

fn product(heads: &[BString], middle: &[u8], tails: &[BString]) -> Result<Vec<BString>> {
    let longest = |words: &[BString]| words.iter().map(|word| word.len()).max().unwrap_or(0);
    let count = heads.len().saturating_mul(tails.len());
    check_size(count, count.saturating_mul(longest(heads) + middle.len() + longest(tails)))?;
    sandkeep_runtime::poll_now().map_err(|_| "brace expansion: interrupted")?;
    Ok(heads.iter().flat_map(|head| tails.iter().map(move |tail| [head, middle, tail].concat().into())).collect())
}

/// The items of `first..last` or `first..last..step`, if `text` is that.
fn sequence(text: &[u8]) -> Option<Result<Vec<BString>>> {
    let mut bounds = text.get(..text.len().min(256))?.to_str().ok()?.splitn(3, "..");
    let (first, last) = (bounds.next()?, bounds.next()?);
    let step = i128::from(bounds.next().map_or(Ok(1), str::parse::<i64>).ok()?.unsigned_abs().max(1));
    let (from, to, is_letters) = match (first.as_bytes(), last.as_bytes()) {
        ([from], [to]) if from.is_ascii_alphabetic() && to.is_ascii_alphabetic() => {
            (i128::from(*from), i128::from(*to), true)
        }
        _ => (first.parse::<i64>().ok()?.into(), last.parse::<i64>().ok()?.into(), false),
    };
    let is_padded = |bound: &str| bound.trim_start_matches('-').strip_prefix('0').is_some_and(|rest| !rest.is_empty());
    let width = if is_padded(first) || is_padded(last) { first.len().max(last.len()) } else { 0 };
    let count = usize::try_from((to - from).abs() / step + 1).unwrap_or(usize::MAX);
    let item = |index: usize| match from + index as i128 * if to < from { -step } else { step } {
        letter if is_letters && letter as u8 == b'\\' => "''".into(),
        letter if is_letters => vec![letter as u8].into(),
        number => format!("{:0width$}", number as i64).into(),
    };
    Some(check_size(count, count.saturating_mul(width)).map(|()| (0..count).map(item).collect()))
}
