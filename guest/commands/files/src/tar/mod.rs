//! `tar`

mod create;
mod extract;
mod member;
mod reading;
mod settings;

use sandkeep_command::{Command, Context, Result, bail};

use self::extract::Extractor;
use self::member::Lister;
use self::reading::Archive;
use self::settings::Settings;
use crate::path::{is_within, prefixes, trim_slashes};
use crate::report::{carry_on, last_flag};
use crate::wildcards::glob;

pub const TAR: Command =
    Command::new("tar", "-c|-t|-x|-r|-u [OPTION]... [FILE]...", "Create, list or extract an archive", |cx| {
        Box::pin(run(cx))
    })
    .flags(settings::FLAGS)
    .rewriting(settings::add_dashes)
    .failure_status(2);

async fn run(cx: &Context) -> Result {
    let settings = Settings::new(cx).await?;
    if matches!(settings.operation, "t" | "x") {
        read(cx, &settings).await?
    } else {
        create::run(cx, &settings).await?
    }
    if cx.status() != 0 {
        bail!("Exiting with failure status due to previous errors");
    }
    Ok(())
}

/// Lists or extracts.
async fn read(cx: &Context, settings: &Settings) -> Result {
    let (mut archive, args) = (Archive::open(cx, settings).await?, &cx.args);
    let extracts = settings.operation == "x";
    let mut lister = Lister::new(cx, settings.verbosity + usize::from(!extracts), extracts && args.has("O"))?;
    let mut extractor = Extractor::new(cx, settings);
    let mut found = vec![false; settings.names.len()];
    let has_globs = last_flag(cx, &["wildcards", "no-wildcards"]) == "wildcards";
    let wanted: Vec<_> = settings.names.iter().map(|(_, name)| trim_slashes(name)).collect();
    let globs: Vec<_> = wanted.iter().filter(|_| has_globs).map(|pattern| glob(pattern, false)).collect();
    let select = |name: &str| match has_globs {
        true => globs.iter().position(|glob| prefixes(name).any(|prefix| glob.is_match(prefix.as_bytes()))),
        false => wanted.iter().position(|wanted| is_within(name, wanted)),
    };
    while let Some(member) = archive.next().await? {
        let name = trim_slashes(&member.name);
        sandkeep_runtime::spend(settings.names.len()).await;
        let selected = select(name);
        selected.inspect(|index| found[*index] = true);
        if (selected.is_none() && !found.is_empty())
            || prefixes(name).any(|prefix| settings.excluded.match_tail(prefix))
            || (extracts && settings.stored_name(&member.name).is_none())
        {
            continue;
        }
        lister.print(&member).await?;
        if extracts && args.has("O") {
            archive.copy(&cx.out).await?;
        } else if extracts {
            let directory = selected.map_or(&settings.directory, |index| &settings.names[index].0);
            carry_on(cx, extractor.extract(&member, directory, &mut archive).await).await?;
        }
    }
    extractor.finish();
    for ((_, name), _) in settings.names.iter().zip(found).filter(|(_, found)| !found) {
        let hint = if name.contains(['*', '?']) && !has_globs { " (use --wildcards to match patterns)" } else { "" };
        cx.fail(format!("{name}: Not found in archive{hint}")).await;
    }
    Ok(())
}
