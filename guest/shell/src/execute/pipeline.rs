//! Pipelines of several commands, and the `time` keyword.

use std::rc::Rc;

use bstr::ByteSlice;
use sandkeep_command::Stream;

use super::Body;
use crate::interpreter::{Interpreter, Result};
use crate::state::options::{LASTPIPE, PIPEFAIL};
use crate::syntax::{Command, Kind, Timing};

impl Interpreter {
    pub(super) async fn run_stages(&mut self, commands: &[Rc<Command>]) -> Result<u8> {
        let (mut stages, mut input) = (Vec::new(), None::<Stream>);
        let mut own_status = None;
        for (index, command) in commands.iter().enumerate() {
            let is_last = index + 1 == commands.len();
            if is_last && self.options.has(LASTPIPE) {
                let saved = self.descriptors.set(0, input.take());
                let result = self.run_command(command).await;
                self.descriptors.set(0, saved);
                own_status = Some(result?);
                break;
            }
            self.line = command.line;
            if matches!(command.kind, Kind::Simple { .. }) {
                self.announce(command).await?;
            }
            let mut child = self.fork();
            if let Some(input) = input.take() {
                child.descriptors.set(0, input);
                child.has_own_input = true;
            }
            if !is_last {
                let (reader, writer) = Stream::pipe();
                child.descriptors.set(1, writer);
                input = Some(reader);
            }
            let command = command.clone();
            stages.push(self.start(Box::pin(async move { child.live(Body::Command(&command)).await })).await?);
        }
        let mut statuses = Vec::with_capacity(commands.len());
        for stage in stages {
            statuses.push(stage.await);
        }
        statuses.extend(own_status);
        self.pipe_status = statuses;
        let counts = |status: &&u8| **status != 0 || !self.options.has(PIPEFAIL);
        Ok(self.pipe_status.iter().rfind(counts).copied().unwrap_or(0))
    }

    /// Prints the time that has passed. The guest has no measure of processor time, so that shows as zero.
    pub(super) fn report_time(&mut self, timing: Timing, started_ms: u64) {
        let elapsed_ms = sandkeep_runtime::monotonic_ms().saturating_sub(started_ms);
        let mut format: &[u8] = match (timing, self.variables.value("TIMEFORMAT")) {
            (Timing::Posix, _) => b"real %2R\nuser %2U\nsys %2S",
            (_, Some(format)) if format.is_empty() => return,
            (_, Some(format)) => format,
            (_, None) => b"\nreal\t%3lR\nuser\t%3lU\nsys\t%3lS",
        };
        let mut report = Vec::new();
        while let Some((before, after)) = format.split_once_str("%") {
            report.extend_from_slice(before);
            let (digits, after) = match after {
                [digit @ b'0'..=b'9', rest @ ..] => (usize::from(digit - b'0').min(3), rest),
                _ => (3, after),
            };
            let (is_long, after) = after.strip_prefix(b"l").map_or((false, after), |rest| (true, rest));
            let time_ms = if after.starts_with(b"R") { elapsed_ms } else { 0 };
            let fraction = &format!(".{:03}", time_ms % 1000)[..if digits == 0 { 0 } else { digits + 1 }];
            report.extend(
                match after.first() {
                    Some(b'R' | b'U' | b'S') if is_long => {
                        format!("{}m{}{fraction}s", time_ms / 60_000, time_ms / 1000 % 60)
                    }
                    Some(b'R' | b'U' | b'S') => format!("{}{fraction}", time_ms / 1000),
                    Some(b'P') => "0.00".into(),
                    _ => "%".into(),
                }
                .into_bytes(),
            );
            format = after.get(1..).unwrap_or_default();
        }
        let report = [&report[..], format, b"\n"].concat();
        self.write_error(report);
    }
}
