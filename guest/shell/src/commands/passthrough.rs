//! Programs that only run another, because what they would change does not exist here.

use sandkeep_command::{Command, Context, Flag, Result, Syntax, bail};

const fn passthrough(name: &'static str, summary: &'static str, flags: &'static [Flag]) -> Command {
    Command::new(name, "[OPTION]... COMMAND [ARGUMENT]...", summary, |cx| Box::pin(run(cx)))
        .flags(flags)
        .syntax(Syntax::FlagsFirst)
        .failure_status(125)
}

pub const NICE: Command =
    passthrough("nice", "Run a command; all jobs have one priority", &[("-n, --adjustment=N", "has no effect")]);

pub const NOHUP: Command = passthrough("nohup", "Run a command; there is no terminal to hang up", &[]);

pub const STDBUF: Command = passthrough(
    "stdbuf",
    "Run a command; commands pass on their output whenever they wait",
    &[
        ("-i, --input=MODE", "has no effect"),
        ("-o, --output=MODE", "has no effect"),
        ("-e, --error=MODE", "has no effect"),
    ],
);

async fn run(cx: &Context) -> Result {
    if cx.args.operands.is_empty() {
        bail!("missing operand");
    }
    cx.set_status(cx.launch(cx.args.operands.clone()).await?);
    Ok(())
}
