//! `sed`.

mod execute;
mod parse;
mod script;
mod streams;
mod substitute;
mod text;

use bstr::{BStr, ByteSlice};
use sandkeep_command::{Command, Context, Result, Stream, Writer, bail};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, FileKind};

use self::execute::Machine;
use self::parse::Source;
use self::streams::Input;

pub const SED: Command =
    Command::new("sed", "[OPTION]... SCRIPT [FILE]...", "Edit a stream of lines", |cx| Box::pin(run(cx))).flags(&[
        ("-n, --quiet, --silent", "print only what the script asks for"),
        ("-e, --expression=SCRIPT", "add to the script"),
        ("-f, --file=FILE", "add FILE to the script"),
        ("-E, -r, --regexp-extended", "use extended regular expressions"),
        ("-i, --in-place[=SUFFIX]", "change the files; with SUFFIX, keep backups"),
        ("--follow-symlinks", "with -i, change what a symbolic link leads to"),
        ("-l, --line-length=N", "where the l command wraps (70)"),
        ("-s, --separate", "take each file as an input of its own"),
        ("-z, --null-data", "lines end with NUL"),
        ("--posix", "N prints nothing at the end of the input"),
        ("--sandbox", "refuse the e, r and w commands"),
        ("-u, --unbuffered", "ignored"),
        ("-b, --binary", "ignored"),
    ]);

/// The status when an input cannot be read.
const BAD_INPUT: u8 = 2;
/// The status when a file cannot be written, or a jump leads nowhere.
const FATAL: u8 = 4;

async fn run(cx: &Context) -> Result {
    let mut names: Vec<&BStr> = cx.args.operands.iter().map(|name| name.as_bstr()).collect();
    let mut source = Source::default();
    for given in &cx.args.flags {
        match (given.name, &given.value) {
            ("e", Some(text)) => source.add(text, None),
            ("f", Some(name)) => source.add(&cx.read_all(name).await?, Some(name.to_string())),
            _ => {}
        }
    }
    if !cx.args.has("e") && !cx.args.has("f") {
        if names.is_empty() {
            bail!("no script\nUsage: sed [OPTION]... SCRIPT [FILE]...");
        }
        source.add(names.remove(0), None);
    }
    let script = source.parse(&cx.args, cx.process.is_bytewise())?;
    if let Some(label) = &script.missing_label {
        cx.warn(format!("can't find label for jump to `{label}'")).await;
        cx.set_status(FATAL);
        return Ok(());
    }
    let is_in_place = cx.args.has("i");
    if names.is_empty() && is_in_place {
        bail!("no input files");
    }
    names.extend(names.is_empty().then_some(b"-".as_bstr()));
    let Some(mut machine) = Machine::new(cx, &script).await? else { return Ok(()) };
    for names in names.chunks(if is_in_place || cx.args.has("s") { 1 } else { names.len() }) {
        if is_in_place {
            edit_in_place(cx, &mut machine, names[0]).await?;
        } else {
            machine.run(Input::new(cx, names), None).await?;
        }
        if machine.has_quit {
            break;
        }
    }
    machine.flush().await
}

async fn edit_in_place<'a>(cx: &'a Context, machine: &mut Machine<'a>, name: &BStr) -> Result {
    let (message, status) = match fs::stat(&cx.path(name)) {
        Err(errno) => (format!("can't read {name}: {errno}"), BAD_INPUT),
        Ok(metadata) if metadata.kind != FileKind::File => (format!("couldn't edit {name}: not a regular file"), FATAL),
        Ok(metadata) => {
            let edited = Stream::capture();
            machine.run(Input::new(cx, &[name]), Some(Writer::new(edited.clone()))).await?;
            match replace(cx, name, &edited.take_captured(), metadata.mode) {
                Ok(()) => return Ok(()),
                Err(errno) => (format!("couldn't write {name}: {errno}"), FATAL),
            }
        }
    };
    cx.warn(message).await;
    cx.set_status(status);
    Ok(())
}

/// Puts a new file in the old one's place, so that a failure leaves the old one whole.
fn replace(cx: &Context, name: &BStr, content: &[u8], mode: u32) -> std::result::Result<(), Errno> {
    let path = if cx.args.has("follow-symlinks") { fs::real_path(&cx.path(name))? } else { cx.path(name) };
    let (folder, base) = path.rsplit_once('/').unwrap_or_default();
    let mut random = [0; 8];
    sandkeep_runtime::fill_random(&mut random);
    let temporary = format!("{folder}/sed{:x}", u64::from_le_bytes(random));
    fs::write(&temporary, content)?;
    let backup = cx.args.value("i").filter(|suffix| !suffix.is_empty()).map(|suffix| match suffix.to_string() {
        pattern if pattern.contains('*') => fs::resolve(folder, &pattern.replace('*', base)),
        suffix => format!("{path}{suffix}"),
    });
    fs::set_mode(&temporary, mode)
        .and_then(|()| backup.map_or(Ok(()), |backup| fs::rename(&path, &backup)))
        .and_then(|()| fs::rename(&temporary, &path))
        .inspect_err(|_| _ = fs::remove_file(&temporary))
}
