//! Commands for files, archives, encodings and time.

#![forbid(unsafe_code)]

mod base64;
mod basename;
mod checksum;
mod chmod;
mod cp;
mod date;
mod dd;
mod destination;
mod directive;
mod du;
mod dump;
mod file;
mod find;
mod gzip;
mod identity;
mod install;
mod ln;
mod ls;
mod mkdir;
mod mktemp;
mod mode;
mod mv;
mod node;
mod path;
mod quote;
mod realpath;
mod report;
mod rm;
mod rmdir;
mod size;
mod sleep;
mod stat;
mod sum;
mod sync;
mod tar;
mod time;
mod touch;
mod tree;
mod truncate;
mod uuidgen;
mod walk;
mod wildcards;
mod zip;

use sandkeep_command::Command;

/// Every command of this crate.
pub static COMMANDS: &[Command] = &[
    base64::BASENC,
    base64::BASE_32,
    base64::BASE_64,
    basename::BASENAME,
    basename::DIRNAME,
    checksum::B2SUM,
    checksum::CKSUM,
    checksum::MD5SUM,
    checksum::SHA1SUM,
    checksum::SHA224SUM,
    checksum::SHA256SUM,
    checksum::SHA384SUM,
    checksum::SHA512SUM,
    chmod::CHMOD,
    cp::CP,
    date::DATE,
    dd::DD,
    du::DU,
    dump::HEXDUMP,
    dump::OD,
    dump::XXD,
    file::FILE,
    find::FIND,
    gzip::GUNZIP,
    gzip::GZIP,
    gzip::ZCAT,
    identity::ARCH,
    identity::CHGRP,
    identity::CHOWN,
    identity::GROUPS,
    identity::HOSTNAME,
    identity::ID,
    identity::NPROC,
    identity::UNAME,
    identity::WHOAMI,
    install::INSTALL,
    ln::LINK,
    ln::LN,
    ls::LS,
    mkdir::MKDIR,
    mktemp::MKTEMP,
    mv::MV,
    realpath::READLINK,
    realpath::REALPATH,
    rm::RM,
    rm::UNLINK,
    rmdir::RMDIR,
    sleep::SLEEP,
    stat::STAT,
    sum::SUM,
    sync::SYNC,
    tar::TAR,
    touch::TOUCH,
    tree::TREE,
    truncate::TRUNCATE,
    uuidgen::UUIDGEN,
    zip::UNZIP,
    zip::ZIP,
];
