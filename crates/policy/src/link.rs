use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Effort, Error,
    parse::{parse_path, parse_rules},
    pattern::{Pattern, segments},
    rule::{Rule, Test},
    truth::Truth,
    value::Found,
    wording,
};

/// A pattern with its alternatives, as a link is made of it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "declarations", derive(ts_rs::TS))]
pub struct PatternJson {
    pattern: String,
    alternatives: Vec<AlternativeJson>,
}

/// One of those alternatives.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "declarations", derive(ts_rs::TS))]
pub struct AlternativeJson {
    #[cfg_attr(feature = "declarations", ts(type = "readonly unknown[]"))]
    rules: Vec<Value>,
    /// The paths of the fields that a `maxTotal` sums.
    #[serde(default)]
    summed: Vec<String>,
}

#[derive(Debug)]
struct Group {
    pattern: Pattern,
    alternatives: Vec<Vec<Rule>>,
}

impl Group {
    fn compile(json: &PatternJson) -> Result<Self, String> {
        let alternative = |json: &AlternativeJson| -> Result<Vec<Rule>, String> {
            let mut rules = parse_rules(&json.rules)?;
            for field in &json.summed {
                rules.push(Rule::Field { path: parse_path(field)?, test: Test::Numeric });
            }
            Ok(rules)
        };
        Ok(Self {
            pattern: Pattern::parse(&json.pattern)?,
            alternatives: json.alternatives.iter().map(alternative).collect::<Result<_, _>>()?,
        })
    }
}

/// All that can be asked about one alternative and one input.
#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "declarations", derive(ts_rs::TS))]
pub struct Finding {
    /// Whether its rules all hold.
    pub holds: bool,
    /// Whether one of them fails, and is not merely beyond judging.
    pub is_ruled_out: bool,
    /// A sentence for each rule that the input breaks.
    pub violations: Vec<String>,
}

/// A list of patterns, each with alternative sets of rules. Both are addressed by index.
#[derive(Debug)]
pub struct Link {
    groups: Vec<Group>,
}

impl Link {
    /// Compiles a JSON array of `{ pattern, alternatives: [{ rules, summed? }] }`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidOption`] for a malformed pattern or rule, which it names.
    pub fn parse(json: &str) -> Result<Self, Error> {
        let groups: Vec<PatternJson> = serde_json::from_str(json)
            .map_err(|error| Error::InvalidOption(format!("the capabilities cannot be read: {error}")))?;
        let compile = |json: &PatternJson| {
            Group::compile(json).map_err(|reason| Error::InvalidOption(format!("pattern {:?}: {reason}", json.pattern)))
        };
        Ok(Self { groups: groups.iter().map(compile).collect::<Result<_, _>>()? })
    }

    /// The patterns that match a tool's name.
    pub fn matching(&self, name: &str) -> Vec<usize> {
        let name = segments(name);
        (0..self.groups.len()).filter(|index| self.groups[*index].pattern.matches(&name)).collect()
    }

    /// The first alternative of a pattern, from `start` on, whose rules all hold. None holds for an unreadable input.
    pub fn first_holding(&self, pattern: usize, start: usize, input: &str) -> Option<usize> {
        let input: Value = serde_json::from_str(input).ok()?;
        let alternatives = &self.groups.get(pattern)?.alternatives;
        let holds = |rule: &Rule| rule.holds(Found::of(&input), &Effort::default());
        (start..alternatives.len()).find(|index| alternatives[*index].iter().all(holds))
    }

    /// Those of `alternatives` that the input does not rule out: their rules hold, or cannot be judged.
    pub fn not_ruled_out(&self, pattern: usize, alternatives: &[usize], input: &str) -> Vec<usize> {
        let Ok(input) = serde_json::from_str::<Value>(input) else {
            return alternatives.to_vec();
        };
        let fails = |rule: &Rule| rule.judge(Found::of(&input), &Effort::default()) == Truth::Fails;
        alternatives.iter().copied().filter(|index| !self.alternative(pattern, *index).iter().any(fails)).collect()
    }

    /// A sentence for each rule of an alternative that the input breaks.
    pub fn violations(&self, pattern: usize, alternative: usize, input: &str) -> Vec<String> {
        match serde_json::from_str::<Value>(input) {
            Ok(input) => wording::violations(self.alternative(pattern, alternative), Found::of(&input)),
            Err(error) => vec![format!("the input cannot be judged ({error})")],
        }
    }

    /// A finding for each alternative of a pattern, from one reading of the input. `None` if that is unreadable.
    pub fn examine(&self, pattern: usize, input: &[u8]) -> Option<Vec<Finding>> {
        let input: Value = serde_json::from_slice(input).ok()?;
        let examine = |rules: &Vec<Rule>| {
            if rules.iter().all(|rule| rule.holds(Found::of(&input), &Effort::default())) {
                return Finding { holds: true, is_ruled_out: false, violations: Vec::new() };
            }
            let fails = |rule: &Rule| rule.judge(Found::of(&input), &Effort::default()) == Truth::Fails;
            let violations = wording::violations(rules, Found::of(&input));
            Finding { holds: false, is_ruled_out: rules.iter().any(fails), violations }
        };
        Some(self.groups.get(pattern)?.alternatives.iter().map(examine).collect())
    }

    /// The rules that were written for an alternative, in words.
    pub fn rules(&self, pattern: usize, alternative: usize) -> Vec<String> {
        let is_written = |rule: &&Rule| !matches!(rule, Rule::Field { test: Test::Numeric, .. });
        self.alternative(pattern, alternative)
            .iter()
            .filter(is_written)
            .map(|rule| wording::describe(rule, ""))
            .collect()
    }

    fn alternative(&self, pattern: usize, alternative: usize) -> &[Rule] {
        self.groups.get(pattern).and_then(|group| group.alternatives.get(alternative)).map_or(&[], Vec::as_slice)
    }
}
