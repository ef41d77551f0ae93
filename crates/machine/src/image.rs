//! A sandbox at rest: what snapshots hold and recordings start from.

use std::sync::Arc;

use sandkeep_protocol::{Input, Output, PortableState, Setup, State};
use sandkeep_vfs::{HostFolders, Vfs};

use crate::guest::Guest;
use crate::journal::{Journal, MAX_JOURNAL_BYTES};
use crate::limits::Halt;
use crate::machine::Machine;
use crate::pages::Pages;
use crate::run::Run;
use crate::world::OwnedWorld;
use crate::{CallStatus, Engine, Error, Limits, replay};

/// How long the guest may take to export or import its variables.
const TRANSFER_CPU_NS: u64 = 60_000_000_000;

/// The memory that it may use for that, beyond twice what it has.
const TRANSFER_MEMORY_BYTES: u64 = 512 << 20;

/// The host's part of a sandbox between runs.
#[derive(Clone)]
pub(crate) struct Base {
    pub setup: Setup,
    pub files: Vfs,
    pub monotonic_ms: u64,
    pub spilled: u64,
    pub lost: Vec<String>,
}

/// The guest's variables for another build, or why there are none.
pub(crate) type Variables = Result<Arc<PortableState>, String>;

/// About how much memory they take.
pub(crate) fn variables_bytes(variables: &Variables) -> u64 {
    let texts = variables.iter().flat_map(|variables| [&variables.javascript, &variables.shell]).flatten();
    texts.map(|text| text.len() as u64).sum()
}

/// The state in which a run began.
pub(crate) struct RunStart {
    base: Base,
    guest: GuestAtStart,
}

/// Memory is quicker to copy than to export, so it is exported only when a snapshot needs it.
enum GuestAtStart {
    Copied(Pages),
    Exported(Variables),
}

impl RunStart {
    /// About how much memory it takes beside its files.
    pub fn held_bytes(&self) -> u64 {
        match &self.guest {
            GuestAtStart::Copied(pages) => pages.held_bytes(),
            GuestAtStart::Exported(variables) => variables_bytes(variables),
        }
    }
}

#[derive(Clone)]
pub(crate) struct PausedRun {
    pub run: Run,
    /// The state at the run's start, and all that has happened since; `None` if that grew too long.
    pub history: Option<(Base, Journal)>,
}

/// A whole sandbox, in two parts: the exact one for the same guest build, and the portable one for any other.
#[derive(Clone)]
pub(crate) struct Image {
    /// `None` if it has no exact part.
    pub build: Option<[u8; 16]>,
    pub base: Base,
    /// `None` if the guest has no instance.
    pub pages: Option<Pages>,
    /// For a paused sandbox, these are the variables at the start of its run.
    pub variables: Variables,
    pub pause: Option<PausedRun>,
}

/// Takes a step outside any run.
async fn transfer<E: Engine>(guest: &mut Guest<E>, world: &mut OwnedWorld<E>, input: Input) -> Result<State, String> {
    let grown_bytes = guest.grown_bytes();
    guest.limit_memory(world, 2 * grown_bytes + TRANSFER_MEMORY_BYTES);
    world.meter.trap_at(TRANSFER_CPU_NS);
    let explain = |halt: Halt| halt.explain(&Limits::default()).message;
    guest.step(world, input).await.map(|Output { state, .. }| state).map_err(explain)
}

impl<E: Engine> Machine<E> {
    fn base(&self) -> Base {
        Base {
            setup: self.setup.clone(),
            files: self.world.files.clone(),
            monotonic_ms: self.world.door.clock().seen_ms(),
            spilled: self.spilled,
            lost: self.lost.clone(),
        }
    }

    fn from_base(guest: Guest<E>, base: Base, folders: HostFolders) -> Self {
        let mut machine = Self::new(guest, base.setup, base.files, folders);
        (machine.spilled, machine.lost) = (base.spilled, base.lost);
        machine.world.door.clock().skip_to(base.monotonic_ms);
        machine
    }

    async fn capture(&mut self) -> Result<Option<Pages>, Error> {
        let explain = |trap| Error::new("INTERNAL", format!("The sandbox's memory could not be copied: {trap}"));
        self.guest.capture().await.map_err(explain)
    }

    /// Notes the state from which a run is about to start.
    pub async fn run_start(&mut self) -> Result<RunStart, Error> {
        let guest = match self.exported.take() {
            Some(variables) => GuestAtStart::Exported(variables),
            None => match self.capture().await? {
                Some(pages) => GuestAtStart::Copied(pages),
                None => GuestAtStart::Exported(Ok(Arc::default())),
            },
        };
        Ok(RunStart { base: self.base(), guest })
    }

    /// Exports the variables in `pages` from an instance of their own, so that a failure costs the sandbox nothing.
    async fn export(&mut self, pages: &Pages) -> Variables {
        let mut world = OwnedWorld::new(self.world.files.clone(), self.world.door.folders().clone());
        let mut copy = self.guest.fresh();
        copy.restore(&mut world, pages.clone());
        match transfer(&mut copy, &mut world, Input::Export).await? {
            State::Exported(variables) => Ok(Arc::new(variables)),
            _ => Err("the engine gave no variables".into()),
        }
    }

    /// Gives a new instance these variables, and notes what is lost.
    async fn import(&mut self, variables: Variables) {
        let imported = match variables {
            Ok(variables) if *variables == PortableState::default() => return,
            Ok(variables) => {
                let input = Input::Import(self.setup.clone(), Arc::unwrap_or_clone(variables));
                transfer(&mut self.guest, &mut self.world, input).await
            }
            Err(reason) => Err(reason),
        };
        match imported {
            Ok(State::Imported(lost)) => self.lost.extend(lost),
            other => {
                self.guest.discard(&mut self.world);
                self.lost.push(format!("all variables and functions ({})", other.err().unwrap_or_default()));
            }
        }
    }

    /// The sandbox as it is now. A paused one needs the `start` of its run.
    pub async fn image(&mut self, start: Option<&mut RunStart>) -> Result<Image, Error> {
        let pages = self.capture().await?;
        let (variables, pause) = match self.world.run.clone() {
            Some(run) => {
                let (variables, history) = self.way_to_pause(start).await;
                (variables, Some(PausedRun { run, history }))
            }
            None => (self.variables(pages.as_ref()).await, None),
        };
        Ok(Image { build: Some(self.guest.build_id()), base: self.base(), pages, variables, pause })
    }

    /// The variables of a sandbox that is between runs, whose guest has these `pages`.
    async fn variables(&mut self, pages: Option<&Pages>) -> Variables {
        match (pages, self.exported.clone()) {
            (None, _) => Ok(Arc::default()),
            (Some(_), Some(exported)) => exported,
            (Some(pages), None) => self.export(pages).await,
        }
    }

    /// What another build needs to get to the pause: the variables at the run's start, and its history.
    async fn way_to_pause(&mut self, start: Option<&mut RunStart>) -> (Variables, Option<(Base, Journal)>) {
        let Some(start) = start else { return (Err("the run's start was not kept".into()), None) };
        let variables = match &start.guest {
            GuestAtStart::Exported(variables) => variables.clone(),
            GuestAtStart::Copied(pages) => self.export(pages).await,
        };
        start.guest = GuestAtStart::Exported(variables.clone());
        (variables, self.world.door.history().map(|journal| (start.base.clone(), journal.clone())))
    }

    /// An independent copy of a sandbox that is between runs.
    pub async fn fork(&mut self) -> Result<Self, Error> {
        let mut fork = Self::from_base(self.guest.fresh(), self.base(), self.world.door.folders().clone());
        if let Some(pages) = self.capture().await? {
            fork.guest.restore(&mut fork.world, pages);
        }
        Ok(fork)
    }
}

impl Image {
    /// Whether this guest's build made the image.
    pub fn is_exact<E: Engine>(&self, guest: &Guest<E>) -> bool {
        self.build == Some(guest.build_id())
    }

    /// About how much memory its guest takes.
    pub fn held_bytes(&self) -> u64 {
        self.pages.as_ref().map_or(0, Pages::held_bytes) + variables_bytes(&self.variables)
    }

    /// Brings the sandbox back, with the start of its run if it is paused.
    pub async fn revive<E: Engine>(self, guest: Guest<E>, folders: HostFolders) -> (Machine<E>, Option<RunStart>) {
        let is_exact = self.is_exact(&guest);
        let Self { base, pages, variables, pause, .. } = self;
        let mut machine = Machine::from_base(guest, base, folders.clone());
        match pages {
            Some(pages) if is_exact => {
                machine.guest.restore(&mut machine.world, pages);
                machine.exported = pause.is_none().then(|| variables.clone());
            }
            _ if pause.is_none() => machine.import(variables.clone()).await,
            _ => {}
        }
        let Some(PausedRun { run, history }) = pause else { return (machine, None) };

        if is_exact {
            machine.world.run = Some(run);
        } else {
            match rebuild(machine.guest.fresh(), history.clone(), variables.clone(), folders).await {
                Ok(rebuilt) => machine = rebuilt,
                Err(reason) => {
                    machine.world.files.close_all();
                    machine.import(variables).await;
                    machine.lost.push(describe_lost_run(&run, &reason));
                    return (machine, None);
                }
            }
        }
        let (base, journal) = history.unzip();
        machine.world.door.set_history(journal);
        let base = base.unwrap_or_else(|| machine.base());
        (machine, Some(RunStart { base, guest: GuestAtStart::Exported(variables) }))
    }
}

/// Replays a run from its start to its last pause, and calls no tool.
async fn rebuild<E: Engine>(
    guest: Guest<E>,
    history: Option<(Base, Journal)>,
    variables: Variables,
    folders: HostFolders,
) -> Result<Machine<E>, String> {
    let (base, journal) = history.ok_or_else(|| format!("its journal grew past {MAX_JOURNAL_BYTES} bytes"))?;
    let mut machine = Machine::from_base(guest, base, folders);
    machine.import(variables).await;
    replay::follow(&mut machine, journal, false).await?;
    if machine.world.run.is_none() {
        return Err("its journal does not end in a pause".into());
    }
    Ok(machine)
}

fn describe_lost_run(run: &Run, reason: &str) -> String {
    let calls = run.calls.report(false);
    let list = |status| {
        let names: Vec<_> = calls
            .iter()
            .filter(|call| call.status == status)
            .map(|call| format!("{} ({})", call.tool, call.id))
            .collect();
        if names.is_empty() { "none".into() } else { names.join(", ") }
    };
    let (done, pending) = (list(CallStatus::Ok), list(CallStatus::Pending));
    format!(
        "the paused run, because {reason}. Its calls that had taken effect: {done}. Those that waited, and never ran: {pending}"
    )
}
