//! Drives a machine from a journal: no tool is called, and no time is waited for.

use std::sync::Arc;

use sandkeep_protocol::value::Value;
use sandkeep_vfs::HostFolders;

use crate::calls::Dispatch;
use crate::guest::Guest;
use crate::input::{End, Note, Pause, Resume, Rules, Start};
use crate::journal::{Ending, Entry, Journal};
use crate::limits::Halt;
use crate::machine::Machine;
use crate::report::clip;
use crate::run::Run;
use crate::{Engine, Error, Limits, Recording, Report};

/// How many steps beyond the journal's another guest build may need to get to the same point.
const MAX_EXTRA_STEPS: u32 = 100_000;

/// Runs a recording again, and gives the result of every run and resumption in it.
///
/// # Errors
/// `REPLAY_DIVERGED`, with the first difference.
pub async fn replay<E: Engine>(engine: &'static E, recording: Recording) -> Result<Vec<Report>, Error> {
    let Recording { start, journal } = recording;
    let guest = Guest::new(engine)?;
    let is_exact = start.is_exact(&guest);
    let (mut machine, _) = Arc::unwrap_or_clone(start).revive(guest, HostFolders::default()).await;
    machine.world.door.set_history(None);
    machine.world.room.make_refusable();
    follow(&mut machine, journal, is_exact)
        .await
        .map_err(|reason| Error::new("REPLAY_DIVERGED", format!("The replay stopped, because {reason}.")))
}

/// Applies a whole journal. Unless the guest `is_exact`ly the one that wrote it, the guest may take more or fewer
/// steps, but must make the same calls in the same order and end alike. The error names the first difference.
pub(crate) async fn follow<E: Engine>(
    machine: &mut Machine<E>,
    journal: Journal,
    is_exact: bool,
) -> Result<Vec<Report>, String> {
    let total = journal.entries.len();
    machine.world.door.start_replay(journal);
    let mut player = Player { machine, is_exact, reports: Vec::new() };
    while let Some(entry) = player.machine.world.door.next_entry() {
        let number = total - player.machine.world.door.upcoming().len();
        let result = player.play(entry).await;
        if let Some(difference) = player.machine.world.door.take_divergence().or(result.err()) {
            return Err(format!("event {number} of {total} differs: {difference}"));
        }
    }
    player.machine.world.door.end_replay();
    Ok(player.reports)
}

struct Player<'a, E: Engine> {
    machine: &'a mut Machine<E>,
    is_exact: bool,
    reports: Vec<Report>,
}

fn describe_call(tool: Option<&str>, input: &Value) -> String {
    tool.map_or("a request for the tool list".into(), |tool| format!("{tool}({})", clip(&input.preview(200), 200)))
}

impl<E: Engine> Player<'_, E> {
    async fn play(&mut self, entry: Entry) -> Result<(), String> {
        let machine = &mut *self.machine;
        let in_run = machine.world.run.is_some();
        match entry {
            Entry::Rules(setup, options) => {
                let rules = machine.world.door.admit_rules(Rules { setup, options });
                machine.set_rules(rules).map_err(|errno| errno.to_string())?;
            }
            Entry::Changed { .. } => machine.world.replay_interruption(entry),
            Entry::Start { script, stdin, limits, edition, seeds } if !in_run => {
                let start = machine.world.door.admit_start(Start { script, stdin, limits, edition, seeds });
                machine.begin(start);
            }
            Entry::Start { .. } => return Err("a run starts while another goes on".into()),
            _ if !in_run => return Err("it belongs to a run, and none goes on".into()),
            // Another guest build may have needed fewer steps. Their time passes all the same.
            Entry::Step if machine.run().is_over() => _ = machine.world.door.clock().end_step(),
            Entry::Step => machine.advance().await,
            Entry::Dispatched { request, tool, input } => self.expect_call(request, tool, input).await?,
            Entry::Settled { request, outcome } => {
                if !machine.settle(request, Arc::unwrap_or_clone(outcome)) {
                    return Err(format!("the journal answers request {request}, which is not in flight"));
                }
            }
            Entry::Noted(text) => {
                let note = machine.world.door.admit_note(Note(text));
                machine.run().add_note(note);
            }
            Entry::Halted { .. } => machine.world.replay_interruption(entry),
            Entry::Trapped => machine.trap(Halt::Fault("the journal has a trap here".into())),
            Entry::Paused { monotonic_ms, stats } => {
                if machine.run().is_over() || machine.run().calls.any_unsettled() {
                    return Err(format!("the journal has a pause, but the script {}", self.whereabouts()));
                }
                let pause = machine.world.door.admit_pause(Pause { monotonic_ms, stats });
                self.reports.push(machine.pause(&pause));
            }
            Entry::Resumed { decisions, seeds } => {
                let resume = machine.world.door.admit_resume(Resume { decisions, seeds });
                machine.resume(&resume);
            }
            Entry::Ended { ending, stats, may_spill } => self.expect_end(End { stats, may_spill }, ending).await?,
        }
        Ok(())
    }

    async fn expect_call(&mut self, request: u32, tool: Option<Arc<str>>, input: Value) -> Result<(), String> {
        self.catch_up(|run| run.calls.any_queued()).await;
        let instead = match self.machine.dispatch() {
            Some(made) if (made.request, &made.tool, &made.input) == (request, &tool, &input) => return Ok(()),
            Some(made) => format!("made {}", describe_call(made.tool.as_deref(), &made.input)),
            None => self.whereabouts(),
        };
        Err(format!("the journal has {}, but the script {instead}", describe_call(tool.as_deref(), &input)))
    }

    async fn expect_end(&mut self, end: End, recorded: Ending) -> Result<(), String> {
        self.catch_up(|run| run.calls.any_queued()).await;
        if !self.machine.run().is_over() {
            return Err(format!("the journal has the run's end, but the script {}", self.whereabouts()));
        }
        self.machine.stop().await;
        let (report, replayed) = self.machine.finish(end);
        if replayed == recorded {
            self.reports.push(report);
            return Ok(());
        }
        let difference = if replayed.printed != recorded.printed {
            "printed something else"
        } else if replayed.value != recorded.value {
            "returned something else"
        } else {
            "ended with another status"
        };
        Err(format!("the run {difference} than it did when recorded. Its output now: {:?}", clip(&report.output, 500)))
    }

    /// Lets another guest build go on until `arrived` holds, the run is over, or it needs an answer.
    async fn catch_up(&mut self, arrived: fn(&Run) -> bool) {
        for _ in 0..if self.is_exact { 0 } else { MAX_EXTRA_STEPS } {
            let run = self.machine.run();
            match run.wake_at_ms() {
                _ if arrived(run) || run.is_over() => break,
                _ if run.has_work() => {}
                Some(time) => self.machine.world.door.clock().skip_to(time),
                None => break,
            }
            self.machine.advance().await;
        }
    }

    /// Completes the sentence "the script …".
    fn whereabouts(&mut self) -> String {
        let run = self.machine.run();
        if let Some(error) = run.error() {
            return format!("failed with {}: {}", error.code, clip(&error.message, 200));
        }
        if run.is_over() {
            return "ended".into();
        }
        match run.calls.dispatch(&Limits { max_concurrent_calls: u64::MAX, ..run.limits }) {
            Some(Dispatch { tool, input, .. }) => format!("made {}", describe_call(tool.as_deref(), &input)),
            None => "waits".into(),
        }
    }
}
