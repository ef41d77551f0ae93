//! The handle to a sandbox, and the ways to make one.

use std::path::PathBuf;
use std::sync::Arc;

use sandkeep_protocol::{Language, Script, Setup};
use sandkeep_vfs::{HostFolders, Options, Sources, Vfs};
use serde::Deserialize;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::account::{Account, Holdings, Member};
use crate::machine::Machine;
use crate::owner::Direct;
use crate::populate::{cannot_create, copy_files, populate};
use crate::process;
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
pub struct Sandbox {
    sender: UnboundedSender<Message>,
    account: Arc<Account>,
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.account.standing.lock().is_closed = true;
    }
}

impl Sandbox {
    /// Creates a sandbox that holds `files`. It must be called within a tokio runtime, where all later work happens.
    pub fn new<'a>(
        guest: &'static Guest,
        config: Config,
        files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    ) -> Result<Self, Error> {
        let folders = config.open_folders()?;
        let vfs = populate(&config, &folders, None, files)?;
        let file_bytes = vfs.used_bytes();
        Ok(Self::start(guest, file_bytes, async { Ok((config, vfs, folders)) }))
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
        Ok(Self::start(guest, 0, async move {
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
        file_bytes: u64,
        parts: impl Future<Output = Result<(Config, Vfs, HostFolders), Error>> + Send + 'static,
    ) -> Self {
        let (sender, inbox) = unbounded_channel();
        let member = Member::default();
        member.set_holdings(Holdings { file_bytes, ..Holdings::default() });
        let account = member.register(&sender);
        tokio::spawn(async move {
            let prepare = async {
                let (config, vfs, folders) = parts.await?;
                let mut machine = Machine::new(guest.loaded()?, config.setup, vfs, folders);
                machine.world().room.member = member;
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
        let sender = sandbox.sender.clone();
        // The reply holds the handle, since dropping that would abort the run.
        let reply = Reply::new(
            0,
            Arc::new(move |_, _| {
                let _held = &sandbox;
            }),
        );
        _ = sender.send(Message::Run(Box::new(RunRequest { script, stdin: Vec::new(), limits }), false, reply));
    }

    pub(crate) fn spawn(mut task: Task) -> Self {
        let (sender, inbox) = unbounded_channel();
        let account = task.machine.world().room.member.register(&sender);
        tokio::spawn(serve(task, inbox));
        Self { sender, account }
    }

    /// Lists the sandbox in [`crate::process_stats`] under this id.
    pub fn set_id(&self, id: String) {
        self.account.standing.lock().id = Some(id);
    }

    /// About how much memory the sandbox holds.
    pub fn held_bytes(&self) -> u64 {
        self.account.standing.lock().holdings.total_bytes()
    }

    /// Queues a message. If the task has failed, the message's reply says so.
    pub fn send(&self, message: Message) {
        _ = self.sender.send(message);
    }
}

async fn serve(mut task: Task, inbox: UnboundedReceiver<Message>) {
    task.machine.world().inbox = Some(inbox);
    let closing = task.serve().await;
    process::tidy();
    if let Some(reply) = closing {
        reply.finish(Ok(Response::Nothing));
    }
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
            | Message::SettleLarge(.., reply)
            | Message::Fork(reply)
            | Message::Recording(reply) => reply.finish(Err(error.clone())),
            Message::Close(reply) => reply.finish(Ok(Response::Nothing)),
            Message::Settle(..) | Message::Note(..) | Message::Hold(..) | Message::Abort(_) | Message::Wake => {}
        }
    }
}
