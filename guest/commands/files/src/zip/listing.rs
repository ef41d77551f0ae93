//! The members of an archive, and how `unzip` lists them.

use sandkeep_command::time::Moment;
use sandkeep_command::{Context, Result};
use zip::result::ZipResult;
use zip::{CompressionMethod, ExtraField, System};

use super::saving;
use super::storage::Archive;
use crate::time::Clock;

pub struct Member {
    pub index: usize,
    pub name: String,
    pub size: u64,
    pub packed_size: u64,
    pub method: CompressionMethod,
    pub crc: u32,
    pub modified_ms: i64,
    /// The permission bits, if it was made on Unix.
    pub mode: Option<u32>,
    pub is_symlink: bool,
    pub is_encrypted: bool,
}

impl Member {
    /// Every member. A time without a zone is read in the clock's.
    pub fn all(archive: &mut Archive, clock: &Clock) -> ZipResult<Vec<Self>> {
        let zone = clock.now().near().time_zone().clone();
        let count = archive.len();
        let member = |index| {
            let entry = archive.by_index_raw(index)?;
            let exact = entry.extra_data_fields().find_map(|field| match field {
                ExtraField::ExtendedTimestamp(times) => times.mod_time(),
                _ => None,
            });
            let local = || {
                let time = entry.last_modified().unwrap_or_default();
                let [month, day, hour, minute, second] =
                    [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i32::from);
                Moment::from_fields([time.year().into(), month, day, hour, minute, second], zone.clone())
                    .map_or(0, |time| time.seconds())
            };
            let (name, is_unix) = (entry.name()?, entry.system() == System::Unix);
            Ok(Self {
                index,
                // Some of Windows' programs part names with backslashes.
                name: if is_unix || name.contains('/') { name.into_owned() } else { name.replace('\\', "/") },
                size: entry.size(),
                packed_size: entry.compressed_size(),
                method: entry.compression(),
                crc: entry.crc32(),
                modified_ms: exact.map_or_else(local, i64::from) * 1000,
                mode: entry.unix_mode().filter(|_| is_unix).map(|mode| mode & 0o777),
                is_symlink: entry.is_symlink(),
                is_encrypted: entry.encrypted(),
            })
        };
        (0..count).map(member).collect()
    }

    pub fn is_directory(&self) -> bool {
        self.name.ends_with('/')
    }

    /// The name with its control characters made visible, so that one name is one line.
    pub fn shown(&self) -> String {
        let visible = |next: char| if next < ' ' { format!("^{}", char::from(next as u8 + b'@')) } else { next.into() };
        self.name.chars().map(visible).collect()
    }
}

const SHORT_HEAD: &str = "  Length      Date    Time    Name\n---------  ---------- -----   ----\n";
const LONG_HEAD: &str = " Length   Method    Size  Cmpr    Date    Time   CRC-32   Name\n\
                         --------  ------  ------- ---- ---------- ----- --------  ----\n";

/// Prints the table of `-l`, or of `-v` if `is_long`.
pub async fn print(cx: &Context, members: &[&Member], clock: &Clock, is_long: bool, has_frame: bool) -> Result {
    if has_frame {
        cx.out.push(if is_long { LONG_HEAD } else { SHORT_HEAD });
    }
    let (mut total, mut packed_total) = (0_u64, 0_u64);
    for member in members {
        let Member { size, packed_size, crc, .. } = **member;
        (total, packed_total) = (total.saturating_add(size), packed_total.saturating_add(packed_size));
        let (time, name, saved) =
            (clock.format("%F %R", member.modified_ms), member.shown(), saving(size, packed_size));
        let method = match member.method {
            CompressionMethod::Stored => "Stored",
            CompressionMethod::Deflated => "Defl:N",
            _ => "Other",
        };
        let line = match is_long {
            true => format!("{size:8}  {method:7}{packed_size:8} {saved:3}% {time} {crc:08x}  {name}\n"),
            false => format!("{size:9}  {time}   {name}\n"),
        };
        cx.out.write(line).await?;
    }
    let (count, saved) =
        (format!("{} file{}", members.len(), if members.len() == 1 { "" } else { "s" }), saving(total, packed_total));
    let foot = match is_long {
        true => format!(
            "--------{:10}-------  ---{:28}-------\n{total:8}{packed_total:17} {saved:3}%{:28}{count}\n",
            "", "", ""
        ),
        false => format!("---------{:21}-------\n{total:9}{:21}{count}\n", "", ""),
    };
    cx.out.write(if has_frame { &foot } else { "" }).await
}
