//! What the application's thread tells the worker. `src/portable/bridge.ts` and `handle.ts` write these.

use std::sync::Arc;

use sandkeep_machine::{Config, Error, Message, Opening, Reply, Response, Runtime, Sandbox, binding};
use sandkeep_protocol::Errno;
use sandkeep_vfs::{MountResponse, Sources};
use serde::Deserialize;

use crate::executor::OneThread;
use crate::guest::Portable;
use crate::held::{self, Held};
use crate::outbox::reply;
use crate::sources::{self, Line};
use crate::wire::{self, Parts};
use crate::{cap, sys};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Command {
    Create {
        id: u64,
        paths: Vec<String>,
        line: Option<u64>,
        parent: Option<u64>,
    },
    /// An operation of a sandbox, under a new ticket.
    Start(u64, u32, Operation),
    /// News for a sandbox's run with this ticket.
    Tell(u64, u32, News),
    Drop(u64),
    OpenSnapshot {
        ticket: u32,
        is_last: bool,
        opening: Option<u64>,
    },
    Restore {
        ticket: u32,
        opened: u64,
        line: Option<u64>,
    },
    Replay(u32),
    Timeline(u32),
    Examine {
        ticket: u32,
        pattern: u32,
    },
    /// What a source says to a question: JSON, or else the bytes that come with this.
    Answer(u32, Option<String>),
    Terms {
        cap_bytes: u64,
        lent_bytes: u64,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Operation {
    Run { is_shell: bool, cwd: Option<String>, limits: String, streams: bool },
    Resume { resumption: String, streams: bool },
    SettleLarge { run_ticket: u32, request: u32, asks: bool, json_parts: usize },
    File { operation: String, path: String, mode: Option<u32> },
    Snapshot,
    Fork,
    Recording,
    Close,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum News {
    Settle { request: u32, kind: binding::Settlement, text: String, details: Option<String> },
    Note(String),
    Hold(bool),
    Abort,
}

/// Carries out every command that has come. None waits or runs a guest, so this can be done in the middle of a step.
pub fn receive_all() {
    loop {
        sys::receive();
        let Some((command, parts)) = wire::take() else { return };
        carry_out(command, parts);
    }
}

fn carry_out(command: Command, mut parts: Parts) {
    match command {
        Command::Create { id, paths, line, parent } => {
            let made = create(paths, line, parent, parts);
            held::insert(id, made.map_or_else(Held::Failed, |sandbox| Held::Sandbox(sandbox, None)));
        }
        Command::Start(id, ticket, operation) => {
            let sent = held::with_sandbox(id, |sandbox| {
                let sandbox = sandbox?;
                operation.into_message(parts, || reply(ticket)).map(|message| sandbox.send(message))
            });
            sent.unwrap_or_else(|error| reply(ticket).finish(Err(error)));
        }
        Command::Tell(id, ticket, news) => {
            _ = held::with_sandbox(id, |sandbox| sandbox.map(|sandbox| sandbox.send(news.into_message(ticket))));
        }
        Command::Drop(id) => drop(held::take(id)),
        Command::OpenSnapshot { ticket, is_last, opening } => {
            let key = parts.bytes();
            let opening = match opening.and_then(held::take) {
                Some(Held::Opening(opening)) => opening,
                _ => Box::new(Opening::new(&key)),
            };
            let bytes = parts.join_rest().unwrap_or_default();
            spawn(ticket, async move { binding::open_snapshot::<OneThread>(opening, &bytes, is_last) });
        }
        Command::Restore { ticket, opened, line } => spawn(ticket, restore(held::take(opened), parts.text(), line)),
        Command::Replay(ticket) => spawn(ticket, binding::replay(&Portable, parts.bytes())),
        Command::Timeline(ticket) => spawn(ticket, async move { binding::timeline(&parts.bytes()) }),
        Command::Examine { ticket, pattern } => {
            spawn(
                ticket,
                async move { binding::examine(&parts.text(), pattern, &parts.join_rest().unwrap_or_default()) },
            )
        }
        Command::Answer(id, Some(json)) => {
            sources::take_answer(id, binding::source_answer(&json).unwrap_or(Err(Errno::Io)))
        }
        Command::Answer(id, None) => sources::take_answer(id, Ok(MountResponse::Bytes(parts.bytes()))),
        Command::Terms { cap_bytes, lent_bytes } => cap::set_terms(cap_bytes, lent_bytes),
    }
}

fn spawn(ticket: u32, work: impl Future<Output = Result<Response, Error>> + Send + 'static) {
    let reply = reply(ticket);
    OneThread::spawn(async { reply.finish(work.await) });
}

fn read_config(json: &str, line: Option<u64>) -> Result<Config, Error> {
    let mut config: Config = binding::parse(json)?;
    config.sources = line.map(|line| Arc::new(Line(line)) as Arc<dyn Sources>);
    Ok(config)
}

fn create(paths: Vec<String>, line: Option<u64>, parent: Option<u64>, mut parts: Parts) -> Result<Sandbox, Error> {
    let config = read_config(&parts.text(), line)?;
    let files: Vec<_> = paths.into_iter().zip(parts).collect();
    match parent {
        Some(id) => {
            held::with_sandbox(id, |parent| Sandbox::new_in_background(&Portable, config, Some(parent?), files))
        }
        None if line.is_some() => Sandbox::new_in_background(&Portable, config, None, files),
        None => Sandbox::new(&Portable, config, files.iter().map(|(path, content)| (&**path, &**content))),
    }
}

async fn restore(opened: Option<Held>, config: String, line: Option<u64>) -> Result<Response, Error> {
    let Some(Held::Snapshot(snapshot)) = opened else {
        return Err(Error::new("INTERNAL", "The snapshot has been used."));
    };
    Sandbox::restore(&Portable, *snapshot, read_config(&config, line)?).await
}

impl Operation {
    /// `reply` is called only if this succeeds.
    fn into_message(self, mut parts: Parts, reply: impl FnOnce() -> Reply) -> Result<Message, Error> {
        Ok(match self {
            Self::Run { is_shell, cwd, limits, streams } => {
                let request = binding::run_request(is_shell, parts.text(), cwd, &limits, parts.bytes())?;
                Message::Run(request, streams, reply())
            }
            Self::Resume { resumption, streams } => Message::Resume(binding::parse(&resumption)?, streams, reply()),
            Self::SettleLarge { run_ticket, request, asks, json_parts } => {
                let make = Box::new(move || binding::large_outcome(asks, parts.join(json_parts), parts.join_rest()));
                Message::SettleLarge(run_ticket, request, make, reply())
            }
            Self::File { operation, path, mode } => {
                binding::file_message(&operation, path, parts.bytes(), mode.unwrap_or_default(), reply)?
            }
            Self::Snapshot => {
                let request = binding::snapshot_request(&parts.bytes(), parts.text(), parts.next().as_deref());
                Message::Snapshot(request, reply())
            }
            Self::Fork => Message::Fork(reply()),
            Self::Recording => Message::Recording(reply()),
            Self::Close => Message::Close(reply()),
        })
    }
}

impl News {
    fn into_message(self, ticket: u32) -> Message {
        match self {
            Self::Settle { request, kind, text, details } => {
                Message::Settle(ticket, request, binding::outcome(kind, text, details))
            }
            Self::Note(text) => Message::Note(ticket, text),
            Self::Hold(held) => Message::Hold(ticket, held),
            Self::Abort => Message::Abort(ticket),
        }
    }
}
