//! Collation, plural rules and text boundaries.

use fixed_decimal::UnsignedDecimal;
use icu_collator::Collator;
use icu_collator::options::{AlternateHandling, CaseLevel, CollatorOptions, Strength};
use icu_locale_core::Locale;
use icu_plurals::{PluralCategory, PluralRules};
use rquickjs::{CString, Ctx, Exception, Function, Result};
use unicode_segmentation::UnicodeSegmentation;

fn range_error(ctx: &Ctx, error: &dyn std::fmt::Display) -> rquickjs::Error {
    Exception::throw_range(ctx, &error.to_string())
}

fn parse_locale(ctx: &Ctx, tag: &str) -> Result<Locale> {
    tag.parse().map_err(|error| range_error(ctx, &error))
}

/// Gives a function that compares two strings. The tag's `-u-` keywords carry the options that have one.
pub(crate) fn comparison<'js>(
    ctx: Ctx<'js>,
    tag: String,
    sensitivity: String,
    ignore_punctuation: bool,
) -> Result<Function<'js>> {
    let mut options = CollatorOptions::default();
    options.strength = Some(match sensitivity.as_str() {
        "base" | "case" => Strength::Primary,
        "accent" => Strength::Secondary,
        _ => Strength::Tertiary,
    });
    options.case_level = (sensitivity == "case").then_some(CaseLevel::On);
    options.alternate_handling = ignore_punctuation.then_some(AlternateHandling::Shifted);
    let collator =
        Collator::try_new(parse_locale(&ctx, &tag)?.into(), options).map_err(|error| range_error(&ctx, &error))?;
    let compare = move |left: rquickjs::String<'js>, right: rquickjs::String<'js>| -> Result<i32> {
        Ok(collator.compare_utf8(CString::from_string(left)?.as_bytes(), CString::from_string(right)?.as_bytes())
            as i32)
    };
    Function::new(ctx, compare)
}

/// Gives a function from a decimal, such as `1.50`, to its plural category.
pub(crate) fn plural_rule(ctx: Ctx<'_>, tag: String, ordinal: bool) -> Result<Function<'_>> {
    let preferences = parse_locale(&ctx, &tag)?.into();
    let rules =
        if ordinal { PluralRules::try_new_ordinal(preferences) } else { PluralRules::try_new_cardinal(preferences) };
    let rules = rules.map_err(|error| range_error(&ctx, &error))?;
    let select =
        move |decimal: String| match decimal.parse::<UnsignedDecimal>().map(|number| rules.category_for(&number)) {
            Ok(PluralCategory::Zero) => "zero",
            Ok(PluralCategory::One) => "one",
            Ok(PluralCategory::Two) => "two",
            Ok(PluralCategory::Few) => "few",
            Ok(PluralCategory::Many) => "many",
            Ok(PluralCategory::Other) | Err(_) => "other",
        };
    Function::new(ctx, select)
}

/// The lengths of a text's segments, in UTF-16 code units.
pub(crate) fn segments(text: String, granularity: String) -> Vec<usize> {
    let length = |segment: &str| segment.encode_utf16().count();
    match granularity.as_str() {
        "word" => text.split_word_bounds().map(length).collect(),
        "sentence" => text.split_sentence_bounds().map(length).collect(),
        _ => text.graphemes(true).map(length).collect(),
    }
}
