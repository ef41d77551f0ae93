//! Permission bits, in octal and in symbols.

use sandkeep_command::Result;

/// As in `rwxr-xr-x`.
pub fn text(mode: u32) -> String {
    let triple = |shift: u32, special: u32, letters: [char; 2]| {
        let bit = |mask: u32, letter| if mode >> shift & mask != 0 { letter } else { '-' };
        let last = if mode & special == 0 { bit(1, 'x') } else { letters[(mode >> shift & 1) as usize] };
        [bit(4, 'r'), bit(2, 'w'), last]
    };
    [triple(6, 0o4000, ['S', 's']), triple(3, 0o2000, ['S', 's']), triple(0, 0o1000, ['T', 't'])]
        .concat()
        .iter()
        .collect()
}

fn octal(text: &str) -> Option<u32> {
    u32::from_str_radix(text, 8).ok().filter(|mode| *mode <= 0o7777 && !text.starts_with('+'))
}

/// What a mode such as `644` or `u+x,go-w` makes of `mode`.
pub fn apply(change: &str, mode: u32, is_directory: bool, umask: u32) -> Result<u32> {
    // A directory keeps its set-ID bits unless they are named.
    let kept = if is_directory { 0o6000 } else { 0 };
    if let Some(bits) = octal(change) {
        return Ok(if change.len() < 5 { bits | mode & kept } else { bits });
    }
    let changed = change.split(',').try_fold(mode, |mode, clause| apply_clause(clause, mode, kept, umask));
    changed.ok_or_else(|| format!("invalid mode: '{change}'").into())
}

fn apply_clause(clause: &str, mut mode: u32, kept: u32, umask: u32) -> Option<u32> {
    const OPERATORS: [char; 3] = ['+', '-', '='];
    let (who, actions) = clause.split_at(clause.find(OPERATORS)?);
    let who =
        who.chars().try_fold(0, |who, letter| Some(who | [0o4700, 0o2070, 0o1007, 0o7777]["ugoa".find(letter)?]))?;
    for (operator, letters) in actions.matches(OPERATORS).zip(actions.split(OPERATORS).skip(1)) {
        let reach = if who == 0 { !umask } else { who };
        let bits = match letters {
            "u" => ((mode >> 6 & 7) * 0o111) & reach,
            "g" => ((mode >> 3 & 7) * 0o111) & reach,
            "o" => ((mode & 7) * 0o111) & reach,
            _ if who == 0 && octal(letters).is_some() => octal(letters)?,
            _ => {
                let searchable = if kept != 0 || mode & 0o111 != 0 { 0o111 } else { 0 };
                let masks = [0o444, 0o222, 0o111, searchable, 0o6000, 0o1000];
                reach & letters.chars().try_fold(0, |bits, letter| Some(bits | masks["rwxXst".find(letter)?]))?
            }
        };
        mode = match operator {
            "+" => mode | bits,
            "-" => mode & !bits,
            _ => mode & (kept | if who == 0 { 0 } else { !who }) | bits,
        };
    }
    Some(mode)
}
