//! `[[ ]]`.

use bstr::{BString, ByteSlice};
use sandkeep_command::BoxFuture;
use sandkeep_pattern::{Flavor, Regex};

use crate::builtins::compare_numbers;
use crate::interpreter::{Flow, Interpreter, Result};
use crate::state::Value;
use crate::state::options::NOCASEMATCH;
use crate::syntax::{Condition, Joint, Word};

impl Interpreter {
    /// The status of a condition: 0 if it holds, 1 if not, and 2 for a malformed regular expression.
    /// `is_negated` only shows in the trace.
    pub(super) fn run_condition<'a>(
        &'a mut self,
        condition: &'a Condition,
        is_negated: bool,
    ) -> BoxFuture<'a, Result<u8>> {
        let not = if is_negated { "! " } else { "" };
        Box::pin(async move {
            match condition {
                Condition::Group(inner) => self.run_condition(inner, false).await,
                Condition::Not(inner) => Ok(u8::from(self.run_condition(inner, !is_negated).await? == 0)),
                Condition::Joined(joint, terms) => {
                    let mut status = 0;
                    for term in terms {
                        status = self.run_condition(term, false).await?;
                        if (status == 0) != (*joint == Joint::And) {
                            break;
                        }
                    }
                    Ok(status)
                }
                Condition::Unary(letter, word) => {
                    let is_element = *letter == b'v' && word.source.contains(&b'[');
                    let operand = if is_element {
                        self.expand_expression(&word.parts).await?
                    } else {
                        self.expand_text(&word.parts).await?
                    };
                    self.trace(|| format!("[[ {not}-{} {} ]]", char::from(*letter), shown(&operand)));
                    Ok(u8::from(!self.unary_test(*letter, &operand)?))
                }
                Condition::Binary(left, operator, right) => self.run_comparison(not, left, operator, right).await,
            }
        })
    }

    async fn run_comparison(&mut self, not: &str, left: &Word, operator: &BString, right: &Word) -> Result<u8> {
        let left = self.expand_text(&left.parts).await?;
        let trace = |shell: &mut Self, right: &[u8]| {
            shell.trace(|| format!("[[ {not}{} {operator} {} ]]", shown(&left), shown(right)))
        };
        let holds = match operator.as_slice() {
            b"=" | b"==" | b"!=" => {
                let (glob, pattern) = self.expand_match(right, true).await?;
                trace(self, &pattern);
                glob.is_match(&left) != (*operator == "!=")
            }
            b"=~" => {
                let pattern = self.expand_regex(right).await?;
                trace(self, &pattern);
                return Ok(self.match_regex(&left, &pattern));
            }
            _ => {
                let right = self.expand_text(&right.parts).await?;
                trace(self, &right);
                match compare_numbers(operator) {
                    None => self.binary_test(&left, operator, &right),
                    Some(holds) => {
                        match self.arithmetic(&left).and_then(|left| Ok(left.cmp(&self.arithmetic(&right)?))) {
                            Err(Flow::Discard) => false,
                            ordering => holds(ordering?),
                        }
                    }
                }
            }
        };
        Ok(u8::from(!holds))
    }

    fn match_regex(&mut self, subject: &[u8], pattern: &[u8]) -> u8 {
        let options = Flavor::Extended.ignoring_case(self.options.has(NOCASEMATCH));
        let regex = match Regex::new(pattern, sandkeep_pattern::Options { is_bytewise: self.is_bytewise(), ..options })
        {
            Ok(regex) => regex,
            Err(error) => {
                self.complain(format_args!("[[: invalid regular expression `{}': {}", pattern.as_bstr(), error.0));
                return 2;
            }
        };
        let captures = regex.captures_at(subject, 0);
        let groups = captures.iter().flat_map(|captures| (0..=regex.groups()).map(|group| captures.get(group)));
        self.variables.overwrite("BASH_REMATCH", Value::list(groups.map(|range| &subject[range.unwrap_or_default()])));
        u8::from(captures.is_none())
    }
}

fn shown(operand: &[u8]) -> &bstr::BStr {
    if operand.is_empty() { b"''".as_bstr() } else { operand.as_bstr() }
}
