//! A sandbox at rest: what snapshots hold and recordings start from.

use std::sync::Arc;

use sandkeep_protocol::{Input, Output, PortableState, Setup, State};
use sandkeep_vfs::{HostFolders, Vfs};

use crate::guest::Loaded;
use crate::instance::Instance;
use crate::journal::{Journal, MAX_JOURNAL_BYTES, Recorder};
use crate::limits::Halt;
use crate::machine::Machine;
use crate::pages::Pages;
use crate::run::Run;
use crate::{CallStatus, Error, Limits, replay};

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
pub(crate) type Portable = Result<Arc<PortableState>, String>;

/// About how much memory they take.
pub(crate) fn weigh_variables(variables: &Portable) -> u64 {
    let texts = variables.iter().flat_map(|variables| [&variables.javascript, &variables.shell]).flatten();
    texts.map(|text| text.len() as u64).sum()
}

/// How a run began.
pub(crate) struct Origin {
    base: Base,
    /// Memory is quicker to copy than to export, so it is exported only when a snapshot needs it.
    variables: Result<Portable, Pages>,
}

impl Origin {
    /// About how much memory it takes beside its files.
    pub fn held_bytes(&self) -> u64 {
        self.variables.as_ref().map_or_else(Pages::held_bytes, weigh_variables)
    }
}

#[derive(Clone)]
pub(crate) struct Pause {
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
    pub variables: Portable,
    pub pause: Option<Pause>,
}

fn internal(error: wasmtime::Error) -> Error {
    Error::new("INTERNAL", format!("The sandbox's memory could not be copied: {error:#}"))
}

impl Instance {
    /// Takes a step outside any run.
    async fn transfer(&mut self, input: Input) -> Result<State, String> {
        let grown_bytes = self.grown_bytes();
        self.limit_memory(2 * grown_bytes + TRANSFER_MEMORY_BYTES);
        self.world().meter.trap_at_ns = TRANSFER_CPU_NS;
        let explain = |halt: Halt| halt.explain(&Limits::default()).message;
        self.step(input).await.map(|Output { state, .. }| state).map_err(explain)
    }
}

impl Machine {
    fn base(&mut self) -> Base {
        let (setup, spilled, lost) = (self.setup.clone(), self.spilled, self.lost.clone());
        let world = self.world();
        Base { setup, files: world.files.clone(), monotonic_ms: world.door.clock.seen_ms(), spilled, lost }
    }

    fn from_base(
        guest: &'static Loaded,
        Base { setup, files, monotonic_ms, spilled, lost }: Base,
        folders: HostFolders,
    ) -> Self {
        let mut machine = Self { spilled, lost, ..Self::new(guest, setup, files, folders) };
        machine.world().door.clock.skip_to(monotonic_ms);
        machine
    }

    /// Notes the state from which a run is about to start.
    pub async fn origin(&mut self) -> Result<Origin, Error> {
        let variables = match self.exported.take() {
            Some(exported) => Ok(exported),
            None => self.instance.capture().await.map_err(internal)?.map_or(Ok(Ok(Arc::default())), Err),
        };
        Ok(Origin { base: self.base(), variables })
    }

    /// Exports the variables in `pages` from an instance of their own, so that a failure costs the sandbox nothing.
    async fn export(&mut self, pages: &Pages) -> Portable {
        let guest = self.instance.guest;
        let world = self.world();
        let mut copy = Instance::detached(guest, world.files.clone(), &world.door);
        copy.restore(pages.clone());
        match copy.transfer(Input::Export).await? {
            State::Exported(variables) => Ok(Arc::new(variables)),
            _ => Err("the engine gave no variables".into()),
        }
    }

    /// Gives a new instance these variables, and notes what is lost.
    async fn import(&mut self, variables: Portable) {
        let imported = match variables {
            Ok(variables) if *variables == PortableState::default() => return,
            Ok(variables) => {
                self.instance.transfer(Input::Import(self.setup.clone(), Arc::unwrap_or_clone(variables))).await
            }
            Err(reason) => Err(reason),
        };
        match imported {
            Ok(State::Imported(lost)) => self.lost.extend(lost),
            other => {
                self.instance.discard();
                self.lost.push(format!("all variables and functions ({})", other.err().unwrap_or_default()));
            }
        }
    }

    /// The sandbox as it is now. A paused one needs the `origin` of its run.
    pub async fn image(&mut self, origin: Option<&mut Origin>) -> Result<Image, Error> {
        let pages = self.instance.capture().await.map_err(internal)?;
        let world = self.world();
        let journal = world.door.history.as_ref().and_then(Recorder::journal).cloned();
        let mut pause = world.run.clone().map(|run| Pause { run, history: None });
        let variables = match (&mut pause, origin, &pages) {
            (Some(pause), Some(origin), _) => {
                let variables = match &origin.variables {
                    Ok(variables) => variables.clone(),
                    Err(pages) => self.export(pages).await,
                };
                origin.variables = Ok(variables.clone());
                pause.history = journal.map(|journal| (origin.base.clone(), journal));
                variables
            }
            (Some(_), None, _) => Err("the run's start was not kept".into()),
            (None, _, Some(pages)) => match self.exported.clone() {
                Some(exported) => exported,
                None => self.export(pages).await,
            },
            (None, _, None) => Ok(Arc::default()),
        };
        Ok(Image { build: Some(self.instance.guest.layout.build), base: self.base(), pages, variables, pause })
    }

    /// An independent copy of a sandbox that is between runs.
    pub async fn fork(&mut self) -> Result<Self, Error> {
        let mut fork = Self::from_base(self.instance.guest, self.base(), self.world().door.folders.clone());
        if let Some(pages) = self.instance.capture().await.map_err(internal)? {
            fork.instance.restore(pages);
        }
        Ok(fork)
    }
}

impl Image {
    /// Whether this guest build made the image.
    pub fn is_exact(&self, guest: &Loaded) -> bool {
        self.build == Some(guest.layout.build)
    }

    /// About how much memory its guest takes.
    pub fn held_bytes(&self) -> u64 {
        self.pages.as_ref().map_or(0, Pages::held_bytes) + weigh_variables(&self.variables)
    }

    /// Brings the sandbox back, with the origin of its run if it is paused.
    pub async fn revive(
        self,
        guest: &'static Loaded,
        folders: HostFolders,
    ) -> Result<(Machine, Option<Origin>), Error> {
        let is_exact = self.is_exact(guest);
        let Self { base, pages, variables, pause, .. } = self;
        let mut machine = Machine::from_base(guest, base, folders.clone());
        match pages {
            Some(pages) if is_exact => {
                machine.instance.restore(pages);
                machine.exported = pause.is_none().then(|| variables.clone());
            }
            _ if pause.is_none() => machine.import(variables.clone()).await,
            _ => {}
        }
        let Some(Pause { run, history }) = pause else { return Ok((machine, None)) };

        if is_exact {
            machine.world().run = Some(run);
        } else {
            match rebuild(guest, history.clone(), variables.clone(), folders).await {
                Ok(rebuilt) => machine = rebuilt,
                Err(reason) => {
                    machine.world().files.close_all();
                    machine.import(variables).await;
                    machine.lost.push(describe_lost_run(&run, &reason));
                    return Ok((machine, None));
                }
            }
        }
        let (base, journal) = history.unzip();
        machine.world().door.history = journal.map(Recorder::new);
        let base = base.unwrap_or_else(|| machine.base());
        Ok((machine, Some(Origin { base, variables: Ok(variables) })))
    }
}

/// Replays a run from its start to its last pause, and calls no tool.
async fn rebuild(
    guest: &'static Loaded,
    history: Option<(Base, Journal)>,
    variables: Portable,
    folders: HostFolders,
) -> Result<Machine, String> {
    let (base, journal) = history.ok_or_else(|| format!("its journal grew past {MAX_JOURNAL_BYTES} bytes"))?;
    let mut machine = Machine::from_base(guest, base, folders);
    machine.import(variables).await;
    replay::follow(&mut machine, journal, false).await?;
    if machine.world().run.is_none() {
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
