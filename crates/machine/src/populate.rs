//! A new sandbox's files.

use std::sync::Arc;

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::FsRequest;
use sandkeep_vfs::{Actor, HostFolders, Vfs};

use crate::channel::channel;
use crate::owner::{Direct, kind_of};
use crate::{Config, Error, Event, FileQuery, Message, Reply, Response, Sandbox};

pub(crate) fn cannot_create(path: &str, errno: Errno) -> Error {
    Error::new("INVALID_OPTION", format!("Cannot create {path} in the sandbox: {errno} ({}).", errno.code()))
}

/// Puts `files`, and the directories that every sandbox has, among those that are `inherited`.
pub(crate) fn populate<'a>(
    config: &Config,
    folders: &HostFolders,
    inherited: Option<Vfs>,
    files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Result<Vfs, Error> {
    let outside = &mut Direct(folders);
    let vfs = match inherited {
        Some(mut vfs) => {
            vfs.close_all();
            vfs.set_options(config.file_options(), outside).map(|()| vfs)
        }
        None => Vfs::new(config.file_options(), outside),
    };
    let mut vfs = vfs.map_err(|errno| cannot_create("the mounts", errno))?;
    for (path, content) in files {
        vfs.put(path, content, outside).map_err(|errno| cannot_create(path, errno))?;
    }
    for (path, mode) in &config.modes {
        vfs.apply(Actor::Owner, FsRequest::SetMode(path, *mode), outside)
            .map_err(|errno| cannot_create(path, errno))?;
    }
    for path in config.directories() {
        // A writable path may name one file.
        if path == config.setup.cwd || kind_of(&mut vfs, path, outside).is_none() {
            vfs.make_dirs(path, outside).map_err(|errno| cannot_create(path, errno))?;
        }
    }
    Ok(vfs)
}

/// Asks at once for a copy of a sandbox's files, so that it has all that was sent to the sandbox before.
pub(crate) fn copy_files(parent: &Sandbox) -> impl Future<Output = Result<Vfs, Error>> + use<> {
    let (sender, mut events) = channel();
    let reply = Reply::new(0, Arc::new(move |_, batch| sender.send(batch)));
    parent.send(Message::Query(FileQuery::Copy, reply));
    async move {
        match events.receive().await.and_then(|mut batch: Vec<Event>| batch.pop()) {
            Some(Event::Done(Ok(Response::Files(files)))) => Ok(*files),
            Some(Event::Done(Err(error))) => Err(error),
            _ => Err(Error::new("INTERNAL", "The parent's files could not be copied.")),
        }
    }
}
