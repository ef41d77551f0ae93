//! Numbers that JavaScript could not hold without changing them.

use std::ops::Range;

use sandkeep_runtime::protocol::value::ESCAPE;

/// The largest integer below which JavaScript's numbers have no gaps.
pub const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// Whether `text` is a number that JavaScript would print back just so.
pub fn is_exact(text: &str) -> bool {
    text != "-0"
        && text.parse::<f64>().is_ok_and(|number| number.abs() <= MAX_SAFE_INTEGER && number.to_string() == text)
}

/// Where valid JSON has integers that would lose digits.
pub fn long_integers(json: &str) -> Vec<Range<usize>> {
    let (bytes, mut found) = (json.as_bytes(), Vec::new());
    let (mut index, mut in_string) = (0, false);
    while let Some(&byte) = bytes.get(index) {
        let start = index;
        index += 1;
        match byte {
            b'"' => in_string ^= true,
            b'\\' => index += 1,
            b'-' | b'0'..=b'9' if !in_string => {
                index += bytes[index..].iter().take_while(|byte| b"0123456789.eE+-".contains(byte)).count();
                let number = &json[start..index];
                let may_change = number.len() > 15 && !number.contains(['.', 'e', 'E']);
                if may_change && number.parse::<f64>().is_ok_and(|value| value.to_string() != number) {
                    found.push(start..index);
                }
            }
            _ => {}
        }
    }
    found
}

/// Makes each long integer of a value a `BigInt`, which is how a result's `BigInt` was printed.
pub fn with_big_integers(value: &str) -> String {
    let (mut result, mut done) = (String::with_capacity(value.len()), 0);
    for range in long_integers(value) {
        result.extend([&value[done..range.start], ESCAPE, "n", &value[range.clone()], "\""]);
        done = range.end;
    }
    result + &value[done..]
}
