//! `date`

use bstr::ByteSlice;
use sandkeep_command::time::Moment;
use sandkeep_command::{Command, Context, Result, bail, choose};

use crate::node::Node;
use crate::report::{Explain, carry_on, counted_operands, flag_text};
use crate::time::{self, Clock};

pub const DATE: Command =
    Command::new("date", "[OPTION]... [+FORMAT]", "Print a date and time", |cx| Box::pin(run(cx))).flags(&[
        ("-d, --date=DATE", "this time, such as 2024-01-15, @1700000000 or '3 days ago'"),
        ("-f, --file=FILE", "the time on each line of FILE"),
        ("-r, --reference=FILE", "the time at which FILE last changed"),
        ("-u, --utc, --universal", "in UTC, whatever TZ says"),
        ("-I, --iso-8601[=PRECISION]", "in ISO 8601, to the date, hours, minutes, seconds or ns"),
        ("--rfc-3339=PRECISION", "in RFC 3339, to the date, seconds or ns"),
        ("-R, --rfc-email, --rfc-2822", "as in an email's header"),
    ]);

fn pattern(cx: &Context) -> Result<String> {
    let mut patterns = Vec::new();
    for given in &cx.args.flags {
        let precision = given.value.as_ref().map_or("date".into(), ToString::to_string);
        patterns.push(match given.name {
            "R" => "%a, %d %b %Y %T %z",
            "I" => match choose("--iso-8601", &precision, &["hours", "minutes", "date", "seconds", "ns"])? {
                "date" => "%F",
                "hours" => "%FT%H%:z",
                "minutes" => "%FT%R%:z",
                "seconds" => "%FT%T%:z",
                _ => "%FT%T,%N%:z",
            },
            "rfc-3339" => match choose("--rfc-3339", &precision, &["date", "seconds", "ns"])? {
                "date" => "%F",
                "seconds" => "%F %T%:z",
                _ => "%F %T.%N%:z",
            },
            _ => continue,
        });
    }
    let operands = counted_operands(cx, 0, 1)?;
    if let Some(operand) = operands.first() {
        patterns.push(
            operand.strip_prefix('+').ok_or_else(|| format!("invalid date '{operand}': a format begins with +"))?,
        );
    }
    match patterns[..] {
        [] => Ok("%a %b %e %T %Z %Y".into()),
        [pattern] => Ok(pattern.into()),
        _ => bail!("multiple output formats specified"),
    }
}

async fn run(cx: &Context) -> Result {
    let (clock, pattern) = (if cx.args.has("u") { Clock::utc() } else { Clock::new(cx)? }, pattern(cx)?);
    let print = |time: &Moment| cx.out.push(time::format(&pattern, time) + "\n");
    let parse = |text: &str| -> Result<_> {
        time::parse(text, &clock.now()).ok_or_else(|| format!("invalid date '{text}'").into())
    };
    match (flag_text(cx, "d"), flag_text(cx, "r"), flag_text(cx, "f")) {
        (None, None, None) => print(&clock.now()),
        (Some(text), None, None) => print(&parse(&text)?),
        (None, Some(name), None) => print(&clock.at(Node::new(cx, &name, true).about(&name)?.metadata.modified_ms)),
        (None, None, Some(name)) => {
            let mut reader = cx.open(&name).about(&name)?;
            while let Some(line) = reader.line(b'\n').await? {
                carry_on(cx, parse(line.to_str_lossy().trim_end()).map(|time| print(&time))).await?;
                cx.out.drain().await?;
            }
        }
        _ => bail!("the options to specify dates for printing are mutually exclusive"),
    }
    Ok(())
}
