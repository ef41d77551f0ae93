//! Patterns of tool names.

const SEPARATORS: [char; 2] = ['.', '/'];
const MAX_LENGTH: usize = 512;

#[derive(Debug, PartialEq)]
enum Segment {
    Literal(String),
    /// `*`
    One,
    /// `**`
    Any,
}

#[derive(Debug)]
pub(crate) struct Pattern(Vec<Segment>);

/// The segments of a tool's name.
pub(crate) fn segments(name: &str) -> Vec<&str> {
    name.split(SEPARATORS).collect()
}

impl Pattern {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("it is longer than {MAX_LENGTH} bytes"));
        }
        let segment = |segment: &str| match segment {
            "" => Err("it has an empty segment".to_owned()),
            "*" => Ok(Segment::One),
            "**" => Ok(Segment::Any),
            _ if segment.contains('*') => Err("* and ** stand only for whole segments, as in stripe.*".to_owned()),
            _ => Ok(Segment::Literal(segment.to_owned())),
        };
        text.split(SEPARATORS).map(segment).collect::<Result<_, _>>().map(Self)
    }

    /// Only the latest `**` is ever retried, so the work is at most the product of the two lengths.
    pub(crate) fn matches(&self, name: &[&str]) -> bool {
        let (mut wanted, mut position) = (0, 0);
        let mut retry = None;
        while position < name.len() {
            match self.0.get(wanted) {
                Some(Segment::Any) => {
                    wanted += 1;
                    retry = Some((wanted, position + 1));
                }
                Some(Segment::One) => (wanted, position) = (wanted + 1, position + 1),
                Some(Segment::Literal(text)) if text == name[position] => {
                    (wanted, position) = (wanted + 1, position + 1)
                }
                _ => {
                    let Some(point) = retry else { return false };
                    (wanted, position) = point;
                    retry = Some((wanted, position + 1));
                }
            }
        }
        self.0[wanted..].iter().all(|segment| *segment == Segment::Any)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_definition(pattern: &[&str], name: &[&str]) -> bool {
        match pattern {
            [] => name.is_empty(),
            ["**", rest @ ..] => (0..=name.len()).any(|skipped| by_definition(rest, &name[skipped..])),
            [first, rest @ ..] => {
                name.first().is_some_and(|head| *first == "*" || first == head) && by_definition(rest, &name[1..])
            }
        }
    }

    fn sequences<'a>(alphabet: &[&'a str], longest: u32) -> Vec<Vec<&'a str>> {
        let size = alphabet.len();
        let sequence = |length, number: usize| (0..length).map(|at| alphabet[number / size.pow(at) % size]).collect();
        (1..=longest).flat_map(|length| (0..size.pow(length)).map(move |number| sequence(length, number))).collect()
    }

    #[test]
    fn every_short_pattern_matches_as_defined() {
        let names = sequences(&["a", "b"], 5);
        for pattern in sequences(&["a", "b", "*", "**"], 5) {
            let parsed = Pattern::parse(&pattern.join("/")).unwrap();
            for name in &names {
                assert_eq!(parsed.matches(name), by_definition(&pattern, name), "{pattern:?} on {name:?}");
            }
        }
    }

    #[test]
    fn malformed_patterns_are_refused() {
        for text in ["", "a..b", "a/", "get_*", "***"] {
            assert!(Pattern::parse(text).is_err(), "{text}");
        }
    }
}
