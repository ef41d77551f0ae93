//! The handle to a sandbox, and the ways to make one.

use std::path::PathBuf;
use std::sync::Arc;

use sandkeep_protocol::{Language, Script, Setup};
use sandkeep_vfs::{HostFolders, Options, Sources, Vfs};
use serde::Deserialize;

use crate::account::{Account, Holdings, Member, SandboxState};
use crate::channel::{Receiver, Sender, channel};
use crate::guest::Guest;
use crate::input::Rules;
use crate::machine::Machine;
use crate::owner::{Direct, kind_of};
use crate::populate::{cannot_create, copy_files, populate};
use crate::process;
use crate::task::Task;
use crate::{Engine, Error, FileChange, Limits, Message, Reply, Response, RunRequest, Runtime, Sink, Snapshot, Stats};

/// What a sandbox does beyond running scripts.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Features {
    pub records: bool,
    /// Whether a call can pause a run, so that each run must keep what a portable snapshot needs.
    pub may_pause: bool,
    pub reports_changes: bool,
}

/// A sandbox's rules.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "HostConfig"))]
pub struct Config {
    #[cfg_attr(test, ts(type = "{ tools: string[]; has_handler: boolean; env: [string, string][]; cwd: string }"))]
    pub(crate) setup: Setup,
    storage_bytes: u64,
    writable: Vec<String>,
    /// Each path in the sandbox, with the host's folder that appears there.
    mounts: Vec<(String, PathBuf)>,
    /// Where `sources` appear.
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<Vec<String>>", optional))]
    source_mounts: Vec<String>,
    /// What answers for the mounts that are no folders. It is never asked on the thread that creates the sandbox.
    #[serde(skip)]
    pub sources: Option<Arc<dyn Sources>>,
    /// The permission bits of starting files.
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<Vec<(String, u32)>>", optional))]
    pub(crate) modes: Vec<(String, u32)>,
    /// What a restore lacks of the snapshot's rules.
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<Vec<String>>", optional))]
    lost: Vec<String>,
    features: Features,
}

impl Config {
    fn open_folders<R: Runtime>(&self) -> Result<HostFolders, Error> {
        match HostFolders::open(&self.mounts, R::open_folder) {
            Ok(folders) => Ok(folders.with_sources(self.sources.clone())),
            Err(error) => Err(Error::new("INVALID_OPTION", format!("mounts: {error}"))),
        }
    }

    pub(crate) fn file_options(&self) -> Options {
        let mounts = self.mounts.iter().map(|(path, _)| path).chain(&self.source_mounts).cloned().collect();
        Options { storage_bytes: self.storage_bytes, writable: self.writable.clone(), mounts }
    }

    /// The directories that every sandbox starts with.
    pub(crate) fn directories(&self) -> impl Iterator<Item = &str> {
        self.writable.iter().map(String::as_str).chain(["/tmp", &self.setup.cwd])
    }
}

/// A handle to a sandbox's task. Dropping it aborts any run and frees the sandbox.
pub struct Sandbox {
    sender: Sender<Message>,
    account: Arc<Account>,
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.account.standing.lock().is_closed = true;
    }
}

impl Sandbox {
    /// Creates a sandbox that holds `files`. All later work happens on the engine's runtime.
    ///
    /// # Errors
    /// `INVALID_OPTION`, if a folder cannot be mounted or a file cannot be created.
    pub fn new<'a, E: Engine>(
        engine: &'static E,
        config: Config,
        files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    ) -> Result<Self, Error> {
        let folders = config.open_folders::<E::Runtime>()?;
        let vfs = populate(&config, &folders, None, files)?;
        let file_bytes = vfs.used_bytes();
        Ok(Self::start(engine, file_bytes, async { Ok((config, vfs, folders)) }))
    }

    /// Like [`Self::new`], for files that must be waited for: a copy of those of `parent`, or any in a source.
    /// If one cannot be created, every message is answered with the reason.
    pub fn new_in_background<E: Engine>(
        engine: &'static E,
        config: Config,
        parent: Option<&Self>,
        files: Vec<(String, Vec<u8>)>,
    ) -> Result<Self, Error> {
        let folders = config.open_folders::<E::Runtime>()?;
        let copy = parent.map(copy_files);
        Ok(Self::start(engine, 0, async move {
            let inherited = match copy {
                Some(copy) => Some(copy.await?),
                None => None,
            };
            let vfs = populate(&config, &folders, inherited, files.iter().map(|(path, bytes)| (&**path, &**bytes)))?;
            Ok((config, vfs, folders))
        }))
    }

    fn start<E: Engine>(
        engine: &'static E,
        file_bytes: u64,
        parts: impl Future<Output = Result<(Config, Vfs, HostFolders), Error>> + Send + 'static,
    ) -> Self {
        let (sender, inbox) = channel();
        let member = Member::default();
        member.set_holdings(Holdings { file_bytes, ..Holdings::default() });
        let account = member.register(&sender);
        E::Runtime::spawn(async move {
            let prepare = async {
                let (config, vfs, folders) = parts.await?;
                let mut machine = Machine::new(Guest::new(engine)?, config.setup, vfs, folders);
                machine.world.room.set_member(member);
                Task::adopt(machine, config.features, None).await
            };
            match prepare.await {
                Ok(task) => serve(task, inbox).await,
                Err(error) => refuse(inbox, error).await,
            }
        });
        Self { sender, account }
    }

    /// Brings a snapshot back under new rules. Gives [`Response::Restored`].
    pub async fn restore<E: Engine>(engine: &'static E, snapshot: Snapshot, config: Config) -> Result<Response, Error> {
        let (guest, folders) = (Guest::new(engine)?, config.open_folders::<E::Runtime>()?);
        let (mut machine, run_start) = snapshot.image.revive(guest, folders).await;
        let rules = Rules { setup: config.setup.clone(), options: config.file_options() };
        let rules = machine.world.door.admit_rules(rules);
        machine.set_rules(rules).map_err(|errno| cannot_create("the mounts", errno))?;
        machine.lost.extend(config.lost.iter().cloned());
        let world = &mut *machine.world;
        for path in config.directories() {
            if kind_of(&mut world.files.clone(), path, &mut Direct(world.door.folders())).is_none() {
                world.change_files(FileChange::MakeDirs(path.into())).map_err(|errno| cannot_create(path, errno))?;
            }
        }
        let paused = world.run.as_ref().map(|run| run.cpu_ns).map(|cpu_ns| {
            let stats = Stats { cpu_ns, ..machine.stats() };
            Box::new(machine.report_pause(stats))
        });
        let lost = machine.lost.clone();
        Ok(Response::Restored(Self::spawn(Task::adopt(machine, config.features, run_start).await?), lost, paused))
    }

    /// Runs a trivial script and throws it away, so that the first real one finds its code and a pooled slot mapped.
    /// `sink` gets the run's events.
    pub fn rehearse<E: Engine>(engine: &'static E, sink: Sink) {
        let setup = Setup { cwd: "/".into(), ..Setup::default() };
        let config = Config { setup, storage_bytes: 1 << 20, ..Config::default() };
        let Ok(sandbox) = Self::new(engine, config, []) else { return };
        let script = Script { language: Language::JavaScript, source: "return 0".into(), cwd: None };
        let limits = Limits {
            cpu_ms: 1000,
            timeout_ms: 1000,
            memory_bytes: 16 << 20,
            max_context_bytes: 1000,
            max_payload_bytes: 1000,
            ..Limits::default()
        };
        let sender = sandbox.sender.downgrade();
        // The reply holds the handle, since dropping that would abort the run.
        let reply = Reply::new(
            0,
            Arc::new(move |ticket, events| {
                let _held = &sandbox;
                sink(ticket, events);
            }),
        );
        sender.send(Message::Run(Box::new(RunRequest { script, stdin: Vec::new(), limits }), false, reply));
    }

    pub(crate) fn spawn<E: Engine>(task: Task<E>) -> Self {
        let (sender, inbox) = channel();
        let account = task.machine.world.room.member().register(&sender);
        E::Runtime::spawn(serve(task, inbox));
        Self { sender, account }
    }

    /// Lists the sandbox in [`crate::process_stats`] under this id.
    pub fn set_id(&self, id: String) {
        self.account.standing.lock().id = Some(id);
    }

    /// What the sandbox is doing.
    pub fn state(&self) -> SandboxState {
        self.account.standing.lock().state
    }

    /// About how much memory the sandbox holds.
    pub fn held_bytes(&self) -> u64 {
        self.account.standing.lock().holdings.total_bytes()
    }

    /// Queues a message. If the task has failed, the message's reply says so.
    pub fn send(&self, message: Message) {
        self.sender.send(message);
    }
}

async fn serve<E: Engine>(mut task: Task<E>, inbox: Receiver<Message>) {
    task.machine.world.inbox.connect(inbox);
    let closing = task.serve().await;
    process::tidy::<E::Runtime>();
    if let Some(reply) = closing {
        reply.finish(Ok(Response::Nothing));
    }
}

/// Answers every message with the reason why the sandbox could not start.
async fn refuse(mut inbox: Receiver<Message>, error: Error) {
    while let Some(message) = inbox.receive().await {
        match message {
            Message::Run(.., reply)
            | Message::Resume(.., reply)
            | Message::Change(_, reply)
            | Message::Query(_, reply)
            | Message::Snapshot(.., reply)
            | Message::SettleLarge(.., reply)
            | Message::Fork(reply)
            | Message::Recording(reply) => reply.finish(Err(error.clone())),
            Message::Close(reply) => reply.finish(Ok(Response::Nothing)),
            Message::Settle(..) | Message::Note(..) | Message::Hold(..) | Message::Abort(_) | Message::Wake => {}
        }
    }
}
