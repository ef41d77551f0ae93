//! Who and where a script is: `whoami`, `id`, `groups`, `chown`, `chgrp`, `hostname`, `uname`, `arch` and `nproc`.

use sandkeep_command::{Command, Context, Flag, Result, bail};

use crate::node::{Node, USER, USER_ID};
use crate::report::{Explain, carry_on, counted_operands, last_flag};

const HOST: &str = "sandbox";
const MACHINE: &str = "wasm32";

pub const WHOAMI: Command = Command::new("whoami", "", "Print the user's name", |cx| Box::pin(answer(cx, USER)));
pub const GROUPS: Command = Command::new("groups", "", "Print the user's groups", |cx| Box::pin(answer(cx, USER)));
pub const ARCH: Command = Command::new("arch", "", "Print the machine's kind", |cx| Box::pin(answer(cx, MACHINE)));

pub const HOSTNAME: Command =
    Command::new("hostname", "[OPTION]", "Print the host's name", |cx| Box::pin(answer(cx, HOST)))
        .flags(&[("-s, --short", "no effect"), ("-f, --fqdn, --long", "no effect")]);

pub const NPROC: Command =
    Command::new("nproc", "[OPTION]...", "Print the number of processors", |cx| Box::pin(answer(cx, "1")))
        .flags(&[("--all", "no effect"), ("--ignore=N", "no effect")]);

pub const ID: Command =
    Command::new("id", "[OPTION]... [USER]", "Print the user and the groups", |cx| Box::pin(id(cx))).flags(&[
        ("-u, --user", "only the user"),
        ("-g, --group", "only the group"),
        ("-G, --groups", "all groups"),
        ("-n, --name", "a name in place of a number"),
        ("-r, --real", "no effect"),
    ]);

pub const UNAME: Command =
    Command::new("uname", "[OPTION]...", "Describe the system", |cx| Box::pin(uname(cx))).flags(&[
        ("-a, --all", "all that is known"),
        ("-s, --kernel-name", "the kernel's name"),
        ("-n, --nodename", "the host's name"),
        ("-r, --kernel-release", "the kernel's release"),
        ("-v, --kernel-version", "the kernel's version"),
        ("-m, --machine", "the machine's kind"),
        ("-p, --processor", "the processor's kind"),
        ("-i, --hardware-platform", "the platform"),
        ("-o, --operating-system", "the operating system"),
    ]);

const OWNER_FLAGS: &[Flag] =
    &[("-R, --recursive", "no effect"), ("-h, --no-dereference", "do not follow a symbolic link")];

pub const CHOWN: Command =
    Command::new("chown", "USER[:GROUP] FILE...", "Give files to user, the only owner", |cx| Box::pin(chown(cx)))
        .flags(OWNER_FLAGS);

pub const CHGRP: Command =
    Command::new("chgrp", "GROUP FILE...", "Give files to user, the only group", |cx| Box::pin(chown(cx)))
        .flags(OWNER_FLAGS);

async fn answer(cx: &Context, text: &str) -> Result {
    counted_operands(cx, 0, 0)?;
    cx.out.write(format!("{text}\n")).await
}

/// Whether this is the name or number of the only user or group.
pub fn is_owner(name: &str) -> bool {
    name == USER || name.parse() == Ok(USER_ID)
}

/// Refuses any other user or group.
pub fn check_owner(what: &str, name: &str) -> Result {
    if is_owner(name) { Ok(()) } else { bail!("invalid {what}: '{name}' (the only one here is '{USER}')") }
}

async fn id(cx: &Context) -> Result {
    if let Some(name) = counted_operands(cx, 0, 1)?.pop().filter(|name| !is_owner(name)) {
        bail!("'{name}': no such user");
    }
    let line = match (last_flag(cx, &["u", "g", "G"]), cx.args.has("n")) {
        ("", true) => bail!("cannot print only names or real IDs in default format"),
        ("", false) => ["uid", "gid", "groups"].map(|what| format!("{what}={USER_ID}({USER})")).join(" "),
        (_, true) => USER.into(),
        (_, false) => USER_ID.to_string(),
    };
    cx.out.write(line + "\n").await
}

async fn uname(cx: &Context) -> Result {
    let facts = [
        ("s", "Linux"),
        ("n", HOST),
        ("r", "6.1.0-sandkeep"),
        ("v", "#1"),
        ("m", MACHINE),
        ("p", "unknown"),
        ("i", "unknown"),
        ("o", "GNU/Linux"),
    ];
    let wanted =
        facts.iter().filter(|(flag, fact)| if cx.args.has("a") { *fact != "unknown" } else { cx.args.has(flag) });
    let line = wanted.map(|(_, fact)| *fact).collect::<Vec<_>>().join(" ");
    answer(cx, if line.is_empty() { facts[0].1 } else { &line }).await
}

async fn chown(cx: &Context) -> Result {
    let names = counted_operands(cx, 2, usize::MAX)?;
    let (user, group) =
        if cx.name == "chgrp" { ("", names[0].as_str()) } else { names[0].split_once(':').unwrap_or((&names[0], "")) };
    for (what, name) in [("user", user), ("group", group)].into_iter().filter(|(_, name)| !name.is_empty()) {
        check_owner(what, name)?;
    }
    for name in &names[1..] {
        carry_on(cx, Node::new(cx, name, !cx.args.has("h")).explain("cannot access", name).map(drop)).await?;
    }
    Ok(())
}
