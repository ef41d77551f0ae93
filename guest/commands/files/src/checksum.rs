//! `md5sum`, `b2sum`, the `sha…sum` commands and `cksum`

use bstr::ByteSlice;
use data_encoding::HEXLOWER;
use sandkeep_command::{Command, Context, Flag, Result, bail, choose};
use sha2::digest::DynDigest;

use crate::report::{Explain, carry_on, flag_text, last_flag, operands_or};

const FLAGS: &[Flag] = &[
    ("-c, --check", "read sums from the files, and check them"),
    ("--tag", "print NAME (FILE) = SUM"),
    ("-b, --binary", "put * before the name"),
    ("-t, --text", "put a space before the name, which is the default"),
    ("-z, --zero", "end each line with NUL"),
    ("--quiet", "with -c, print nothing for a file that is right"),
    ("--status", "with -c, print nothing"),
    ("--ignore-missing", "with -c, pass over missing files"),
    ("--strict", "with -c, fail on a malformed line"),
    ("-w, --warn", "with -c, name each malformed line"),
];

const fn sum(name: &'static str) -> Command {
    Command::new(name, "[OPTION]... [FILE]...", "Print or check digests", |cx| Box::pin(run(cx))).flags(FLAGS)
}

pub const B2SUM: Command = sum("b2sum");
pub const MD5SUM: Command = sum("md5sum");
pub const SHA1SUM: Command = sum("sha1sum");
pub const SHA224SUM: Command = sum("sha224sum");
pub const SHA256SUM: Command = sum("sha256sum");
pub const SHA384SUM: Command = sum("sha384sum");
pub const SHA512SUM: Command = sum("sha512sum");

pub const CKSUM: Command =
    Command::new("cksum", "[OPTION]... [FILE]...", "Print CRCs and lengths", |cx| Box::pin(cksum(cx))).flags(&[
        ("-a, --algorithm=NAME", "crc, md5, sha1, sha224, sha256, sha384, sha512 or blake2b"),
        ("--untagged", "print a digest as sha256sum does"),
    ]);

static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_CKSUM);

fn hasher(algorithm: &str) -> Box<dyn DynDigest> {
    match algorithm {
        "blake2b" => Box::<blake2::Blake2b512>::default(),
        "md5" => Box::<md5::Md5>::default(),
        "sha1" => Box::<sha1::Sha1>::default(),
        "sha224" => Box::<sha2::Sha224>::default(),
        "sha256" => Box::<sha2::Sha256>::default(),
        "sha384" => Box::<sha2::Sha384>::default(),
        _ => Box::<sha2::Sha512>::default(),
    }
}

/// The algorithm's name as a tagged line spells it.
fn tag(algorithm: &str) -> String {
    if algorithm == "blake2b" { "BLAKE2b".into() } else { algorithm.to_uppercase() }
}

async fn digest(cx: &Context, algorithm: &str, name: &str) -> Result<String> {
    let (mut reader, mut hasher) = (cx.open(name).about(name)?, hasher(algorithm));
    while let Some(chunk) = reader.chunk().await? {
        hasher.update(chunk);
    }
    let mut bytes = vec![0; hasher.output_size()];
    hasher.finalize_into_reset(&mut bytes).map_err(|error| error.to_string())?;
    Ok(HEXLOWER.encode(&bytes))
}

/// A line begins with a backslash if its name had to be escaped.
fn escape(name: &str) -> (&'static str, String) {
    let escaped = name.replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r");
    (if escaped == name { "" } else { "\\" }, escaped)
}

async fn print(cx: &Context, algorithm: &str, name: &str, tagged: bool) -> Result {
    let (sum, zero) = (digest(cx, algorithm, name).await?, last_flag(cx, &["z"]) == "z");
    let (mark, name) = if zero { ("", name.into()) } else { escape(name) };
    cx.out.push(match tagged {
        true => format!("{mark}{} ({name}) = {sum}", tag(algorithm)),
        false => format!("{mark}{sum} {}{name}", if last_flag(cx, &["b", "t"]) == "b" { '*' } else { ' ' }),
    });
    cx.out.write(if zero { "\0" } else { "\n" }).await
}

async fn run(cx: &Context) -> Result {
    let algorithm = if cx.name == "b2sum" { "blake2b" } else { cx.name.trim_end_matches("sum") };
    if let Some(given) =
        cx.args.last_of(&["quiet", "status", "ignore-missing", "strict", "w"]).filter(|_| !cx.args.has("c"))
    {
        bail!(
            "the --{} option is meaningful only when verifying checksums",
            if given.name == "w" { "warn" } else { given.name }
        );
    }
    for name in operands_or(cx, "-") {
        let result = if cx.args.has("c") {
            check(cx, algorithm, &name).await
        } else {
            print(cx, algorithm, &name, cx.args.has("tag")).await
        };
        carry_on(cx, result).await?;
    }
    Ok(())
}

/// The sum and the name on a line of either form.
fn parse_line<'a>(line: &'a str, algorithm: &str) -> Option<(&'a str, String)> {
    let (escaped, line) = line.trim_start().strip_prefix('\\').map_or((false, line.trim_start()), |rest| (true, rest));
    let (sum, name) = match line.strip_prefix(&tag(algorithm)) {
        Some(tagged) => tagged.trim_start().strip_prefix('(')?.rsplit_once(") = ").map(|(name, sum)| (sum, name))?,
        None => line.split_once([' ', '\t']).map(|(sum, name)| (sum, name.strip_prefix([' ', '*']).unwrap_or(name)))?,
    };
    let unescape =
        || name.split("\\\\").map(|part| part.replace("\\n", "\n").replace("\\r", "\r")).collect::<Vec<_>>().join("\\");
    let sound = sum.len() == 2 * hasher(algorithm).output_size() && sum.bytes().all(|byte| byte.is_ascii_hexdigit());
    (sound && !name.is_empty()).then(|| (sum, if escaped { unescape() } else { name.into() }))
}

async fn check(cx: &Context, algorithm: &str, list: &str) -> Result {
    let (mut reader, silent) = (cx.open(list).about(list)?, cx.args.has("status"));
    let [mut number, mut malformed, mut unreadable, mut wrong, mut right, mut missing] = [0_u64; 6];
    while let Some(line) = reader.line(b'\n').await? {
        let text = line.to_str_lossy();
        let line = text.trim_end_matches(['\n', '\r']);
        number += 1;
        let Some((sum, name)) = parse_line(line, algorithm) else {
            let counts = !line.is_empty() && !line.starts_with('#');
            malformed += u64::from(counts);
            if counts && cx.args.has("w") {
                cx.warn(format!("{list}: {number}: improperly formatted {} checksum line", tag(algorithm))).await;
            }
            continue;
        };
        if cx.args.has("ignore-missing") && sandkeep_runtime::fs::stat(&cx.path(&name)).is_err() {
            missing += 1;
            continue;
        }
        let found = digest(cx, algorithm, &name).await;
        let (count, verdict) = match &found {
            Ok(found) if found.eq_ignore_ascii_case(sum) => (&mut right, "OK"),
            Ok(_) => (&mut wrong, "FAILED"),
            Err(_) => (&mut unreadable, "FAILED open or read"),
        };
        *count += 1;
        carry_on(cx, found.map(drop)).await?;
        if !silent && (verdict != "OK" || !cx.args.has("quiet")) {
            let (mark, name) = if name.contains('\n') { escape(&name) } else { ("", name) };
            cx.out.write(format!("{mark}{name}: {verdict}\n")).await?;
        }
    }
    let warnings = [
        (malformed, ["line is", "lines are"], "improperly formatted"),
        (unreadable, ["listed file", "listed files"], "could not be read"),
        (wrong, ["computed checksum", "computed checksums"], "did NOT match"),
    ];
    if right + wrong + unreadable + missing == 0 {
        bail!("{list}: no properly formatted checksum lines found");
    }
    for (count, subjects, what) in warnings.into_iter().filter(|(count, ..)| *count > 0 && !silent) {
        cx.warn(format!("WARNING: {count} {} {what}", subjects[usize::from(count > 1)])).await;
    }
    if right + wrong + unreadable == 0 {
        bail!("{list}: no file was verified");
    } else if wrong > 0 || (malformed > 0 && cx.args.has("strict")) {
        cx.set_status(1);
    }
    Ok(())
}

async fn cksum(cx: &Context) -> Result {
    let algorithms = ["crc", "md5", "sha1", "sha224", "sha256", "sha384", "sha512", "blake2b"];
    let algorithm = choose("--algorithm", flag_text(cx, "a").unwrap_or("crc".into()), &algorithms)?;
    for name in operands_or(cx, "-") {
        let result = if algorithm == "crc" {
            print_crc(cx, &name).await
        } else {
            print(cx, algorithm, &name, !cx.args.has("untagged")).await
        };
        carry_on(cx, result).await?;
    }
    Ok(())
}

async fn print_crc(cx: &Context, name: &str) -> Result {
    let (mut reader, mut crc, mut length) = (cx.open(name).about(name)?, CRC.digest(), 0_u64);
    while let Some(chunk) = reader.chunk().await? {
        crc.update(chunk);
        length += chunk.len() as u64;
    }
    // POSIX sums the length too, in as few bytes as hold it.
    crc.update(&length.to_le_bytes()[..8 - length.leading_zeros() as usize / 8]);
    let name = if cx.args.operands.is_empty() { String::new() } else { format!(" {name}") };
    cx.out.write(format!("{} {length}{name}\n", crc.finalize())).await
}
