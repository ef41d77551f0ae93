//! Drives a machine from a journal: no tool is called, and no time is waited for.

use std::sync::Arc;

use sandkeep_protocol::value::Value;
use sandkeep_vfs::HostFolders;
use serde_json::json;

use crate::calls::{CallOutcome, Dispatch};
use crate::journal::{Entry, Journal};
use crate::limits::Halt;
use crate::machine::Machine;
use crate::report::clip;
use crate::run::Run;
use crate::{Error, Guest, Limits, Recording, Report};

/// How many steps beyond the journal's another guest build may need to get to the same point.
const MAX_EXTRA_STEPS: u32 = 100_000;

/// Runs a recording again, and gives the result of every run and resumption in it.
pub async fn replay(guest: &'static Guest, Recording { origin, journal }: Recording) -> Result<Vec<Report>, Error> {
    let guest = guest.loaded()?;
    let is_exact = origin.is_exact(guest);
    let folders = HostFolders::open(&[]).map_err(|error| Error::new("INTERNAL", error.to_string()))?;
    let (mut machine, _) = Arc::unwrap_or_clone(origin).revive(guest, folders).await?;
    machine.world().door.history = None;
    machine.world().room.is_refusable = true;
    follow(&mut machine, journal, is_exact)
        .await
        .map_err(|reason| Error::new("REPLAY_DIVERGED", format!("The replay stopped, because {reason}.")))
}

/// Applies a whole journal. Unless the guest `is_exact`ly the one that wrote it, the guest may take more or fewer
/// steps, but must make the same calls in the same order and end alike. The error names the first difference.
pub(crate) async fn follow(machine: &mut Machine, journal: Journal, is_exact: bool) -> Result<Vec<Report>, String> {
    let total = journal.entries.len();
    machine.world().door.playback = Some(journal);
    let mut player = Player { machine, is_exact, reports: Vec::new() };
    while let Some(entry) = player.machine.world().door.take_if(|_| true) {
        let number = total - player.machine.world().door.playback.as_ref().map_or(0, |journal| journal.entries.len());
        let result = player.play(entry).await;
        if let Some(difference) = player.machine.world().door.divergence.take().or(result.err()) {
            return Err(format!("event {number} of {total} differs: {difference}"));
        }
    }
    player.machine.world().door.playback = None;
    Ok(player.reports)
}

struct Player<'a> {
    machine: &'a mut Machine,
    is_exact: bool,
    reports: Vec<Report>,
}

fn describe_call(tool: Option<&str>, input: &Value) -> String {
    tool.map_or("a request for the tool list".into(), |tool| format!("{tool}({})", clip(&input.preview(200), 200)))
}

impl Player<'_> {
    async fn play(&mut self, entry: Entry) -> Result<(), String> {
        let in_run = self.machine.world().run.is_some();
        match entry {
            Entry::Rules(setup, options) => {
                self.machine.set_rules(setup, options).map_err(|errno| errno.to_string())?
            }
            Entry::Changed { .. } => self.machine.world().apply(entry),
            Entry::Start { script, stdin, limits, edition, circumstances } if !in_run => {
                self.machine.begin(script, stdin, limits, edition, circumstances)
            }
            Entry::Start { .. } => return Err("a run starts while another goes on".into()),
            _ if !in_run => return Err("it belongs to a run, and none goes on".into()),
            Entry::Step => {
                let door = &mut self.machine.world().door;
                let ticks = door.playback.as_mut().and_then(|journal| journal.ticks.pop_front()).unwrap_or_default();
                if self.machine.run().is_over() {
                    let clock = &self.machine.world().door.clock;
                    clock.begin_step(ticks);
                    clock.end_step();
                } else {
                    self.machine.advance(ticks).await;
                }
            }
            Entry::Dispatched { request, tool, input } => {
                self.catch_up(|run| run.calls.any_queued()).await;
                let recorded = describe_call(tool.as_deref(), &input);
                match self.machine.dispatch() {
                    Some(made) if (made.request, &made.tool, &made.input) == (request, &tool, &input) => {}
                    Some(Dispatch { tool, input, .. }) => {
                        return Err(format!(
                            "the journal has {recorded}, but the script made {}",
                            describe_call(tool.as_deref(), &input)
                        ));
                    }
                    None => return Err(format!("the journal has {recorded}, but the script {}", self.whereabouts())),
                }
            }
            Entry::Settled { request, outcome } => {
                if !self.machine.settle(request, Arc::unwrap_or_clone(outcome)) {
                    return Err(format!("the journal answers request {request}, which is not in flight"));
                }
            }
            Entry::Noted(text) => self.machine.note(text),
            Entry::Halted { .. } => self.machine.world().apply(entry),
            Entry::Trapped => self.machine.trap(Halt::Fault("the journal has a trap here".into())),
            Entry::Paused { monotonic_ms, stats } => {
                if self.machine.run().is_over() || self.machine.run().calls.any_unsettled() {
                    return Err(format!("the journal has a pause, but the script {}", self.whereabouts()));
                }
                self.reports.push(self.machine.pause(monotonic_ms, stats));
            }
            Entry::Resumed { decisions, circumstances } => self.machine.resume(decisions, circumstances),
            Entry::Ended { ending, stats, may_spill } => {
                self.catch_up(|run| run.calls.any_queued()).await;
                if !self.machine.run().is_over() {
                    return Err(format!("the journal has the run's end, but the script {}", self.whereabouts()));
                }
                self.machine.stop().await;
                let (report, replayed) = self.machine.finish(stats, may_spill);
                if replayed != ending {
                    let part = match () {
                        () if replayed.printed != ending.printed => "printed something else",
                        () if replayed.value != ending.value => "returned something else",
                        () => "ended with another status",
                    };
                    return Err(format!(
                        "the run {part} than it did when recorded. Its output now: {:?}",
                        clip(&report.output, 500)
                    ));
                }
                self.reports.push(report);
            }
        }
        Ok(())
    }

    /// Lets another guest build go on until `arrived` holds, the run is over, or it needs an answer.
    async fn catch_up(&mut self, arrived: fn(&Run) -> bool) {
        for _ in 0..if self.is_exact { 0 } else { MAX_EXTRA_STEPS } {
            let run = self.machine.run();
            match run.wake_at_ms() {
                _ if arrived(run) || run.is_over() => break,
                _ if run.has_work() => {}
                Some(time) => self.machine.world().door.clock.skip_to(time),
                None => break,
            }
            self.machine.advance(Vec::new()).await;
        }
    }

    /// Completes the sentence "the script …".
    fn whereabouts(&mut self) -> String {
        let run = self.machine.run();
        match (&run.halt, &run.phase) {
            (Some(error), _)
            | (_, crate::run::Phase::Finished(sandkeep_protocol::Outcome { error: Some(error), .. })) => {
                format!("failed with {}: {}", error.code, clip(&error.message, 200))
            }
            _ if run.is_over() => "ended".into(),
            _ => match run.calls.dispatch(&Limits { max_concurrent_calls: u64::MAX, ..run.limits }) {
                Some(Dispatch { tool, input, .. }) => format!("made {}", describe_call(tool.as_deref(), &input)),
                None => "waits".into(),
            },
        }
    }
}

impl Recording {
    /// The runs, calls and decisions of the journal as a JSON array, without running anything.
    pub fn timeline(&self) -> String {
        let mut tools = std::collections::HashMap::new();
        let events = self.journal.entries.iter().filter_map(|entry| {
            Some(match entry {
                Entry::Start { script, .. } => {
                    tools.clear();
                    json!({ "type": "run", "language": script.language, "code": script.source })
                }
                Entry::Dispatched { request, tool: Some(tool), input } => {
                    tools.insert(request, tool);
                    json!({ "type": "call", "call": request, "tool": tool, "input": input.to_text() })
                }
                Entry::Settled { request, outcome } => match (tools.get(request)?, &**outcome) {
                    (tool, CallOutcome::Returned(value)) => {
                        json!({ "type": "result", "call": request, "tool": tool, "value": value.to_text() })
                    }
                    (tool, CallOutcome::Failed(error)) => {
                        json!({ "type": "error", "call": request, "tool": tool, "error": { "code": error.code, "message": error.message } })
                    }
                    (tool, CallOutcome::Ask(input)) => {
                        json!({ "type": "ask", "call": request, "tool": tool, "input": input.to_text() })
                    }
                },
                Entry::Paused { .. } => json!({ "type": "pause" }),
                Entry::Resumed { decisions, .. } => json!({ "type": "resume", "decisions": decisions }),
                Entry::Ended { ending, .. } => {
                    json!({ "type": "end", "code": ending.code, "exitCode": ending.exit_code })
                }
                _ => return None,
            })
        });
        events.collect::<serde_json::Value>().to_string()
    }
}
