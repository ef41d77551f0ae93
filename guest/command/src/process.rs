//! What a command inherits from the shell.

use std::collections::BTreeMap;
use std::rc::Rc;

use bstr::{BString, ByteSlice};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, File, OpenOptions};

use crate::{BoxFuture, Stream};

/// The exported variables.
pub type Environment = BTreeMap<BString, BString>;

/// Runs commands by name. The shell implements it.
pub trait Launcher {
    /// Runs `argv[0]`, a command or an executable script, as a new process, and gives its exit status. A name that is
    /// not found is reported on the process's standard error, with status 127.
    fn launch(&self, argv: Vec<BString>, process: Process) -> BoxFuture<'static, u8>;

    /// Ends the shell that was launched last by `signal`, once it has run its traps. Says whether there is such a shell.
    fn interrupt(&self, _signal: u8) -> bool {
        false
    }
}

/// A process's open streams, by number.
#[derive(Clone, Default)]
pub struct Descriptors(Vec<(u32, Stream)>);

impl Descriptors {
    /// The run's own standard input, output and error.
    pub fn standard() -> Self {
        let streams = [Stream::file(File::STDIN), Stream::appending(File::STDOUT), Stream::appending(File::STDERR)];
        Self((0..).zip(streams).collect())
    }

    /// The stream with this number, if it is open.
    pub fn find(&self, number: u32) -> Option<&Stream> {
        self.0.iter().find(|(open, _)| *open == number).map(|(_, stream)| stream)
    }

    /// The stream with this number, or one that gives `EBADF`.
    pub fn get(&self, number: u32) -> Stream {
        self.find(number).cloned().unwrap_or_else(Stream::closed)
    }

    /// Opens a number, or closes it with `None`, and gives the stream that it had.
    pub fn set(&mut self, number: u32, stream: impl Into<Option<Stream>>) -> Option<Stream> {
        let old = self.0.iter().position(|(open, _)| *open == number).map(|index| self.0.swap_remove(index).1);
        self.0.extend(stream.into().map(|stream| (number, stream)));
        old
    }
}

/// What a command inherits. A clone is a child: it shares the open streams and nothing else.
#[derive(Clone)]
pub struct Process {
    /// The open streams.
    pub descriptors: Descriptors,
    /// The absolute working directory.
    pub cwd: Rc<str>,
    /// The exported variables.
    pub env: Rc<Environment>,
    /// The permission bits that new files lack.
    pub umask: u32,
    /// What runs other commands.
    pub launcher: Rc<dyn Launcher>,
}

impl Process {
    /// The umask that the filesystem applies by itself.
    pub const DEFAULT_UMASK: u32 = 0o022;

    /// An exported variable, as text.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.env.get(name.as_bytes().as_bstr()).map(ToString::to_string)
    }

    /// Whether the locale is `C` or `POSIX`, in which each byte is a character.
    pub fn is_bytewise(&self) -> bool {
        let settings = ["LC_ALL", "LC_CTYPE", "LANG"].map(|name| self.env.get(name.as_bytes().as_bstr()));
        settings.into_iter().flatten().find(|name| !name.is_empty()).is_some_and(|name| name == "C" || name == "POSIX")
    }

    /// Makes a path absolute.
    pub fn path(&self, path: &[u8]) -> String {
        fs::resolve(&self.cwd, &path.to_str_lossy())
    }

    /// The stream that an absolute path under `/dev` stands for. These exist in the guest alone.
    pub fn device(&self, path: &str) -> Option<Stream> {
        let number = match path.strip_prefix("/dev/")? {
            "null" => return Some(Stream::null()),
            "zero" => return Some(Stream::endless(|_| {})),
            "random" | "urandom" => return Some(Stream::endless(sandkeep_runtime::fill_random)),
            "stdin" => 0,
            "stdout" => 1,
            "stderr" => 2,
            name => name.strip_prefix("fd/")?.parse().ok()?,
        };
        self.descriptors.find(number).cloned()
    }

    /// Opens the file at an absolute path. If that creates it, its mode follows the umask.
    pub fn open_file(&self, path: &str, options: OpenOptions) -> Result<File, Errno> {
        if options.create { self.creating(path, || File::open(path, options)) } else { File::open(path, options) }
    }

    /// Creates or replaces the file at an absolute path, as a whole. A new file's mode follows the umask.
    pub fn write_file(&self, path: &str, content: &[u8]) -> Result<(), Errno> {
        self.creating(path, || fs::write(path, content))
    }

    fn creating<T>(&self, path: &str, create: impl FnOnce() -> Result<T, Errno>) -> Result<T, Errno> {
        let needs_mode = self.umask != Self::DEFAULT_UMASK && fs::stat(path).is_err();
        let created = create()?;
        if needs_mode {
            fs::set_mode(path, 0o666 & !self.umask)?;
        }
        Ok(created)
    }

    /// Opens a file or a device, at its start.
    pub fn open(&self, path: &[u8], options: OpenOptions) -> Result<Stream, Errno> {
        let path = self.path(path);
        self.device(&path).map_or_else(|| self.open_file(&path, options).map(Stream::file), Ok)
    }

    /// Opens a file or a device as `>>` does.
    pub fn open_appending(&self, path: &[u8]) -> Result<Stream, Errno> {
        let path = self.path(path);
        self.device(&path).map_or_else(|| self.open_file(&path, OpenOptions::UPDATE).map(Stream::appending), Ok)
    }

    /// Runs a command as this process.
    pub fn launch(self, argv: Vec<BString>) -> BoxFuture<'static, u8> {
        self.launcher.clone().launch(argv, self)
    }

    /// Runs a script as `bash -c` does.
    pub fn shell(self, script: impl Into<BString>) -> BoxFuture<'static, u8> {
        self.launch(vec!["bash".into(), "-c".into(), script.into()])
    }
}
