//! Wild arguments to each import, and imports that do not exist.

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{FsRequest, OpenOptions, STDIN, STDOUT};

use crate::guests::{compile, puppet_text};
use crate::program::Op::*;
use crate::program::{END, FREE, PAGE, Program, encode};
use crate::stage::{KIB, LIMITS, MIB, Stage};

/// Ranges that lie partly or wholly outside the memory, two of them by wrapping around.
const WILD: [(u32, u32); 6] = [(END - 4, 8), (END, 8), (END + 8, 8), (u32::MAX - 7, 16), (8, u32::MAX), (0, END + 1)];

/// What `file_read` and `file_write` give for an error.
pub fn failure(errno: Errno) -> i32 {
    !(errno as i32)
}

pub fn with_open_file() -> Program {
    Program::default().file(FsRequest::Open("/tmp/file", OpenOptions::UPDATE))
}

#[test]
fn a_range_outside_the_memory_traps() {
    let mut stage = Stage::new();
    for (address, length) in WILD {
        let pointer = u64::from(length) << 32 | u64::from(address);
        let mut programs = vec![with_open_file().with(&pointer.to_le_bytes(), |at, _| FdWrite(at, 1, FREE))];
        let mut operations = vec![
            FileRequest(address, length),
            FileRead(STDIN, 0, address, length),
            FileRead(3, 0, address, length),
            FileWrite(STDOUT, 0, address, length),
            FileWrite(3, 0, address, length),
            RandomGet(address, length),
            Return(address, length),
        ];
        if address >= END {
            operations.extend([ReceiveInto(address), ClockTimeGet(0, address), ClockTimeGet(1, address)]);
            operations.extend([FdWrite(address, 1, FREE), FdWrite(FREE, 1, address)]);
            operations.extend([EnvironSizesGet(address, FREE), EnvironSizesGet(FREE, address)]);
        }
        programs.extend(operations.iter().map(|&operation| with_open_file().then(&[operation])));
        for program in programs {
            let seen = stage.run(&program.then(&[Note]).finish());
            seen.assert_trapped("The engine failed");
            assert!(seen.report.stdout.is_empty() && seen.peak_bytes < 64 * KIB, "{seen:?}");
        }
    }
    assert_eq!(stage.read("/tmp/file"), Ok(Vec::new()));
}

#[test]
fn a_range_that_ends_with_the_memory_is_served() {
    let operations =
        [FileWrite(3, 0, END - 8, 8), Note, FileRead(3, 0, END - 8, 8), Note, FileRead(3, 0, END, 0), Note];
    let program =
        with_open_file().then(&operations).then(&[RandomGet(END - 8, 8), Note, ClockTimeGet(0, END - 8), Note]);
    assert_eq!(Stage::new().run(&program.finish()).notes(), [0, 8, 0, 0, 0]);
}

#[test]
fn an_import_that_the_host_does_not_define_traps() {
    let mut stage = Stage::new();
    for (operation, name) in [(Spawn, "spawn"), (EnvironGet, "environ_get"), (ProcExit, "proc_exit")] {
        stage.run(&Program::of(&[operation]).finish()).assert_trapped(name);
    }
}

#[test]
fn wasi_shows_no_environment_no_folder_and_no_fine_clock() {
    const EBADF: i32 = 8;
    let environment = [Fill(FREE, 1, 8), EnvironSizesGet(FREE, FREE + 4), OrOfBytes(FREE, FREE + 8), Note];
    let cpu_clocks = [ClockTimeGet(2, FREE), Note, ClockTimeGet(3, FREE), Note];
    let program = Program::of(&environment).then(&[FdPrestatGet(3, FREE), Note]).then(&cpu_clocks);
    let notes = Stage::new().run(&program.then(&[ClockTimeGet(1, FREE), Load(FREE), Note]).finish()).notes();
    assert_eq!(notes[..4], [0, EBADF, EBADF, EBADF]);
    assert_eq!(notes[4].cast_unsigned() % 1_000_000, 0);
}

#[test]
fn randomness_comes_in_small_pieces() {
    Stage::new().run(&Program::of(&[RandomGet(FREE, PAGE + 1)]).finish()).assert_trapped("The engine failed");
}

#[test]
fn forged_handles_and_wild_offsets_are_errors() {
    let mut program = with_open_file().file(FsRequest::Open("/kept", OpenOptions::READ));
    for handle in [STDIN, 4, 5, u32::MAX] {
        program = program.then(&[FileWrite(handle, 0, FREE, 1), Note]);
    }
    program = program.then(&[FileRead(STDOUT, 0, FREE, 1), Note, FileRead(5, 0, FREE, 1), Note]);
    for offset in [LIMITS.storage_bytes, 1 << 40, u64::MAX - 1] {
        program = program.then(&[FileWrite(3, offset, FREE, 2), Note]).file(FsRequest::Truncate(3, offset));
        program = program.then(&[FileRead(4, offset, FREE, 2), Note, FileRead(STDIN, offset, FREE, 2), Note]);
    }
    let mut stage = Stage::new();
    let seen = stage.run(&program.finish());
    assert_eq!(seen.notes()[..6], [failure(Errno::BadDescriptor); 6]);
    assert_eq!(seen.notes()[6..], [failure(Errno::NoSpace), 0, 0].repeat(3));
    assert!(seen.peak_bytes < 64 * KIB);
    assert_eq!(stage.read("/tmp/file"), Ok(Vec::new()));
}

#[test]
fn a_handle_does_not_outlive_its_run() {
    let mut stage = Stage::new();
    stage.run(&with_open_file().finish());
    let seen = stage.run(&Program::of(&[FileWrite(3, 0, FREE, 1), Note]).finish());
    assert_eq!(seen.notes(), [failure(Errno::BadDescriptor)]);
}

#[test]
fn a_malformed_file_request_traps() {
    let mut stage = Stage::new();
    let endless_path = [&[2][..], &encode(&u64::MAX)].concat();
    for request in [&[][..], &[200], &[2, 5, b'/'], &[2, 2, b'/', 0xff], &endless_path] {
        stage.run(&Program::default().with(request, FileRequest).finish()).assert_trapped("The engine failed");
    }
}

#[test]
fn a_huge_path_or_content_is_refused_without_a_copy() {
    let mut stage = Stage::new();
    let length = 7 * MIB as u32;
    for (request, errno) in
        [(FsRequest::MakeDir(""), Errno::NameTooLong), (FsRequest::WriteFile("/tmp/a", &[]), Errno::NoSpace)]
    {
        let empty = encode(&request);
        let head = [&empty[..empty.len() - 1], &encode(&length)].concat();
        let program = Program::default().with_padded((&head, b'/', length, &[]), FileRequest);
        let seen = stage.run(&program.then(&[ReceiveInto(FREE), Load(FREE), Note]).finish());
        assert_eq!(seen.notes(), [i32::from_le_bytes([1, errno as u8, 0, 0])]);
        assert!(seen.peak_bytes < 64 * KIB);
        stage.renew();
    }
}

#[test]
fn memory_grows_to_its_limit_and_no_further() {
    let mut stage = Stage::new();
    let pages = LIMITS.memory_bytes as u32 / PAGE;
    assert_eq!(stage.run(&Program::of(&[Grow(pages)]).finish()).report.stats.memory_bytes, LIMITS.memory_bytes);
    for growth in [1, pages + 1, PAGE, u32::MAX] {
        let seen = stage.run(&Program::of(&[Grow(growth), Note]).finish());
        assert_eq!((seen.code(), seen.report.state_reset, seen.notes()), ("MEMORY_LIMIT", true, vec![]));
    }
}

#[test]
fn a_guest_that_could_grow_a_table_is_not_built() {
    let _turn = Stage::new();
    let growth = "(table.grow 0 (ref.null func) (local.get $a))";
    let text = puppet_text(&Program::default()).replace("(memory.grow (local.get $a))", growth);
    assert!(compile(&text).is_err_and(|reason| reason.contains("table.grow")));
}

#[test]
fn the_guests_own_faults_are_contained() {
    let mut stage = Stage::new();
    stage.run(&Program::of(&[Recurse])).assert_trapped("Stack overflow");
    stage.run(&Program::of(&[Load(u32::MAX)])).assert_trapped("out of bounds memory access");
    stage.run(&Program::of(&[Fill(8192, 1, 100), Load(u32::MAX)])).assert_trapped("Stack overflow");
    stage.run(&Program::of(&[Trap])).assert_trapped("unreachable");
}
