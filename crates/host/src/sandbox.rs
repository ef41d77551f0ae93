//! The handle to a sandbox, and the ways to make one.

use std::path::PathBuf;
use std::sync::Arc;

use sandkeep_protocol::{Language, Script, Setup};
use sandkeep_vfs::{HostFolders, Options, Sources, Vfs};
use serde::Deserialize;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::machine::Machine;
use crate::owner::Direct;
use crate::populate::{cannot_create, copy_files, populate};
use crate::task::Task;
use crate::{Error, Guest, Limits, Message, Reply, Response, RunRequest, Snapshot};

/// What a sandbox does beyond running scripts.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Features {
    pub records: bool,
    /// Whether a call can pause a run, so that each run must keep what a portable snapshot needs.
    pub may_pause: bool,
    pub reports_changes: bool,
}

/// A sandbox's rules.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Config {
    pub(crate) setup: Setup,
    storage_bytes: u64,
    writable: Vec<String>,
    mounts: Vec<(String, PathBuf)>,
    /// Where `sources` appear.
    #[serde(default)]
    source_mounts: Vec<String>,
    /// What answers for the mounts that are no folders. It is never asked on the thread that creates the sandbox.
    #[serde(skip)]
    pub sources: Option<Arc<dyn Sources>>,
    /// The permission bits of starting files.
    #[serde(default)]
    pub(crate) modes: Vec<(String, u32)>,
    /// What a restore lacks of the snapshot's rules.
    #[serde(default)]
    lost: Vec<String>,
    features: Features,
}

impl Config {
    fn open_folders(&self) -> Result<HostFolders, Error> {
        match HostFolders::open(&self.mounts) {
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
pub struct Sandbox(UnboundedSender<Message>);

impl Sandbox {
    /// Creates a sandbox that holds `files`. It must be called within a tokio runtime, where all later work happens.
    pub fn new<'a>(
        guest: &'static Guest,
        config: Config,
        files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    ) -> Result<Self, Error> {
        let folders = config.open_folders()?;
        let vfs = populate(&config, &folders, None, files)?;
        Ok(Self::start(guest, async { Ok((config, vfs, folders)) }))
    }

    /// Like [`Self::new`], for files that must be waited for: a copy of those of `parent`, or any in a source.
    /// If one cannot be created, every message is answered with the reason.
    pub fn new_in_background(
        guest: &'static Guest,
        config: Config,
        parent: Option<&Self>,
        files: Vec<(String, Vec<u8>)>,
    ) -> Result<Self, Error> {
        let folders = config.open_folders()?;
        let copy = parent.map(copy_files);
        Ok(Self::start(guest, async move {
            let inherited = match copy {
                Some(copy) => Some(copy.await?),
                None => None,
            };
            let vfs = populate(&config, &folders, inherited, files.iter().map(|(path, bytes)| (&**path, &**bytes)))?;
            Ok((config, vfs, folders))
        }))
    }

    fn start(
        guest: &'static Guest,
        parts: impl Future<Output = Result<(Config, Vfs, HostFolders), Error>> + Send + 'static,
    ) -> Self {
        let (sender, inbox) = unbounded_channel();
        tokio::spawn(async move {
            let prepare = async {
                let (config, vfs, folders) = parts.await?;
                Task::adopt(Machine::new(guest.loaded()?, config.setup, vfs, folders), config.features, None).await
            };
            match prepare.await {
                Ok(task) => serve(task, inbox).await,
                Err(error) => refuse(inbox, error).await,
            }
        });
        Self(sender)
    }

    /// Brings a snapshot back under new rules. Gives [`Response::Restored`].
    pub async fn restore(guest: &'static Guest, snapshot: Snapshot, config: Config) -> Result<Response, Error> {
        let (mut machine, run_origin) = snapshot.image.revive(guest.loaded()?, config.open_folders()?).await?;
        machine
            .set_rules(config.setup.clone(), config.file_options())
            .map_err(|errno| cannot_create("the mounts", errno))?;
        machine.lost.extend(config.lost.iter().cloned());
        let world = machine.world();
        for path in config.directories() {
            if crate::owner::kind_of(&mut world.files.clone(), path, &mut Direct(&world.door.folders)).is_none() {
                let change = crate::FileChange::MakeDirs(path.into()).into();
                world.change(change, crate::clock::real_time_ms()).map_err(|errno| cannot_create(path, errno))?;
            }
        }
        let paused = world.run.as_ref().map(|run| run.cpu_ns).map(|cpu_ns| {
            let stats = crate::Stats { cpu_ns, ..machine.stats() };
            Box::new(machine.report_pause(stats))
        });
        let lost = machine.lost.clone();
        Ok(Response::Restored(Self::spawn(Task::adopt(machine, config.features, run_origin).await?), lost, paused))
    }

    /// Runs a trivial script and throws it away, so that the first real one finds its code and a pooled slot mapped.
    pub fn rehearse(guest: &'static Guest) {
        let setup = Setup { cwd: "/".into(), ..Setup::default() };
        let config = Config { setup, storage_bytes: 1 << 20, ..Config::default() };
        let Ok(sandbox) = Self::new(guest, config, []) else { return };
        let script = Script { language: Language::JavaScript, source: "return 0".into(), cwd: None };
        let limits = Limits { cpu_ms: 1000, timeout_ms: 1000, memory_bytes: 1 << 20, ..Limits::default() };
        let sender = sandbox.0.clone();
        // The reply holds the handle, since dropping that would abort the run.
        let reply = Reply::new(
            0,
            Arc::new(move |_, _| {
                let _held = &sandbox;
            }),
        );
        _ = sender.send(Message::Run(Box::new(RunRequest { script, stdin: Vec::new(), limits }), false, reply));
    }

    pub(crate) fn spawn(task: Task) -> Self {
        let (sender, inbox) = unbounded_channel();
        tokio::spawn(serve(task, inbox));
        Self(sender)
    }

    /// Queues a message. If the task has failed, the message's reply says so.
    pub fn send(&self, message: Message) {
        _ = self.0.send(message);
    }
}

async fn serve(mut task: Task, inbox: UnboundedReceiver<Message>) {
    task.machine.world().inbox = Some(inbox);
    task.serve().await;
}

/// Answers every message with the reason why the sandbox could not start.
async fn refuse(mut inbox: UnboundedReceiver<Message>, error: Error) {
    while let Some(message) = inbox.recv().await {
        match message {
            Message::Run(.., reply)
            | Message::Resume(.., reply)
            | Message::Change(_, reply)
            | Message::Query(_, reply)
            | Message::Snapshot(.., reply)
            | Message::Fork(reply)
            | Message::Recording(reply) => reply.finish(Err(error.clone())),
            Message::Settle(..) | Message::Hold(..) | Message::Abort(_) => {}
        }
    }
}
