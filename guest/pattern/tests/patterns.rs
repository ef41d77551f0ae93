//! Regular expressions and globs, through the public API.

use sandkeep_pattern::Flavor::{Awk, Basic, Egrep, Extended, Fixed, Perl, SedExtended};
use sandkeep_pattern::{Flavor, Glob, GlobOptions, Options, Regex};

/// The match and its groups, as `match|group|group`.
fn groups(regex: &Regex, text: &str) -> Option<String> {
    let captures = regex.captures_at(text.as_bytes(), 0)?;
    Some(captures.iter().map(|span| span.map_or("-", |span| &text[span])).collect::<Vec<_>>().join("|"))
}

/// Uses up the backtracker's allowance.
fn warm(regex: &Regex) {
    for _ in 0..30_001 {
        regex.is_match(b"");
    }
}

#[test]
fn both_engines_find_what_the_gnu_tools_find() {
    let cases: &[(Flavor, &str, &str, Option<&str>)] = &[
        (Extended, "ab|abcd", "xabcde", Some("abcd")),
        (Extended, "(a|ab)(c|bcd)?", "abcde", Some("abcd|a|bcd")),
        (Extended, "a?(ab)?", "abc", Some("ab|ab")),
        (Extended, "(a*)*", "aab", Some("aa|aa")),
        (Extended, "(a)|b", "b", Some("b|-")),
        (Extended, "[[:alpha:]]+", "1été2", Some("été")),
        (Extended, "^.{2}$", "éé", Some("éé")),
        (Extended, "[]a-]+", "x]-a", Some("]-a")),
        (Extended, r"[\w]+", r"aw\", Some(r"w\")),
        (Basic, r"\(a*\)b\1", "aabaaa", Some("aabaa|aa")),
        (Basic, r"*a+\{2\}", "*a++", Some("*a++")),
        (Basic, "a^b$c", "a^b$c", Some("a^b$c")),
        (Basic, r"\<b\w*", "ab bc", Some("bc")),
        (Basic, r"^*", "*", Some("*")),
        (Egrep, "a{x", "a{x", Some("a{x")),
        (Awk, r"[\t\]]+\/\y", "\t]/a", Some("\t]/")),
        (Fixed, "a.*", "ab", None),
        (Perl, "ab|abcd", "abcd", Some("ab")),
        (Perl, r"(?<=\$)\d+(?!\.|\d)", "$12.5 $7", Some("7")),
        (Perl, r#"id":\s*"\K.*?(?=")"#, r#""id": "x", "y""#, Some("x")),
        (Perl, r"(?i)(?<x>A)\k<x>[^\W\d]", "aA1 Aab", Some("Aab|A")),
        (Perl, "a++a", "aaa", None),
        (Perl, r"(?=a\K)", "a", Some("")),
    ];
    for &(flavor, pattern, text, expected) in cases {
        let regex = Regex::new(pattern.as_bytes(), flavor).unwrap();
        assert_eq!(groups(&regex, text).as_deref(), expected, "{pattern}");
        warm(&regex);
        assert_eq!(groups(&regex, text).as_deref(), expected, "{pattern}, once warm");
    }
}

#[test]
fn both_engines_agree_on_random_patterns() {
    let mut state = 1u32;
    let mut pick = |choices: &[&'static str], count: usize| -> String {
        let mut next = || {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            choices[(state >> 16) as usize % choices.len()]
        };
        (0..count).map(|_| next()).collect()
    };
    for _ in 0..300 {
        let pattern = pick(&["a", "b", ".", "[ab]", "(a|ab)", "(b*c)", "*", "?", "+", "|", "$", "é"], 6);
        let texts: Vec<_> = (0..8).map(|_| pick(&["a", "b", "c", "é"], 6)).collect();
        let Ok(regex) = Regex::new(pattern.as_bytes(), Extended) else { continue };
        let find_all = || texts.iter().map(|text| regex.find_at(text.as_bytes(), 0)).collect::<Vec<_>>();
        let cold = find_all();
        warm(&regex);
        assert_eq!(cold, find_all(), "{pattern} in {texts:?}");
    }
}

#[test]
fn errors_are_worded_as_gnu_words_them() {
    let deep = "(".repeat(100_000);
    for (flavor, pattern, message) in [
        (Extended, "(a", r"Unmatched ( or \("),
        (Basic, r"a\)", r"Unmatched ) or \)"),
        (Basic, "[a", "Unmatched [, [^, [:, [., or [="),
        (Basic, "[z-a]", "Invalid range end"),
        (Basic, r"\1", "Invalid back reference"),
        (Basic, r"a\{2", r"Unmatched \{"),
        (SedExtended, "*a", "Invalid preceding regular expression"),
        (Extended, "((ab){9999}){9999}", "Regular expression too big"),
        (Extended, &deep, "Regular expression too big"),
    ] {
        assert_eq!(Regex::new(pattern.as_bytes(), flavor).unwrap_err().0, message);
    }
}

#[test]
fn invalid_bytes_match_only_themselves_and_case_folds_beyond_ascii() {
    let find = |pattern: &[u8], options: Options, text: &[u8]| Regex::new(pattern, options).unwrap().find_at(text, 0);
    assert_eq!(find(b".+", Extended.into(), b"\xffab\xfe"), Some(1..3));
    assert_eq!(find(b"\xff+", Extended.into(), b"a\xff\xff"), Some(1..3));
    assert_eq!(find("É[a-c]".as_bytes(), Basic.ignoring_case(true), "éB".as_bytes()), Some(0..3));
}

#[test]
fn hostile_patterns_end() {
    let text = "a".repeat(5000);
    assert!(!Regex::new(b"(a*)*b", Extended).unwrap().is_match(text.as_bytes()));
    assert!(!glob("*a*a*a*a*a*a*a*b").is_match(text.as_bytes()));
    assert!(!glob("+(a|aa)+(a|aa)b").is_match(text.as_bytes()));
}

fn glob(pattern: &str) -> Glob {
    Glob::new(pattern.as_bytes(), GlobOptions { extglob: true, ..GlobOptions::default() })
}

#[test]
fn globs_match_as_in_bash() {
    for (pattern, text, expected) in [
        ("", "", true),
        ("a?c", "aéc", true),
        ("[!a-c]*", "d", true),
        ("[]]", "]", true),
        ("[a", "[a", true),
        ("[[:digit:]x]", "7", true),
        (r"\*", "a", false),
        ("!(*.txt)", "a.txt", false),
        ("!(*.txt)", "a.md", true),
        ("+(ab|c)?(d)", "abcab", true),
        ("@(a|b", "@(a|b", true),
    ] {
        assert_eq!(glob(pattern).is_match(text.as_bytes()), expected, "{pattern} on {text}");
    }
}

#[test]
fn globs_find_prefixes_suffixes_and_parts() {
    let (text, start, end) = (b"a.b.c.d", glob("*[.]"), glob("[.]*"));
    assert_eq!((start.shortest_prefix(text), start.longest_prefix(text)), (Some(2), Some(6)));
    assert_eq!((end.shortest_suffix(text), end.longest_suffix(text)), (Some(2), Some(6)));
    assert_eq!(glob("b*.").find_at(text, 0), Some(2..6));
}

#[test]
fn a_choice_of_words_is_found_at_every_distance() {
    let regex = Regex::new(br"\<(TODO|FIXME+)", Extended).unwrap();
    warm(&regex);
    for distance in 0..900 {
        let text = format!("xTODO{} FIXMEE TODO{}", ".".repeat(distance), ".".repeat(300));
        for from in [0, 5] {
            assert_eq!(regex.find_at(text.as_bytes(), from), Some(distance + 6..distance + 12), "{distance}");
        }
        assert_eq!(regex.find_at(text.as_bytes(), distance + 14), None, "{distance}");
    }
}

#[test]
fn a_word_in_any_case_is_found_at_every_distance() {
    let regex = Regex::new(br"\bpost /[a-z]+", Flavor::Rust.ignoring_case(true)).unwrap();
    warm(&regex);
    for distance in (0..600).chain(16_000..16_400) {
        for word in ["pOsT /Api", "POſt /x"] {
            let text = format!("xPOST /a{} {word} post /b{}", ".".repeat(distance), ".".repeat(300));
            assert_eq!(regex.find_at(text.as_bytes(), 0), Some(9 + distance..9 + distance + word.len()));
        }
    }
    assert!(!regex.is_match("POST /.".repeat(9000).as_bytes()));
}
