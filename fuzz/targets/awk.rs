//! awk programs, compiled and run.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| sandkeep_fuzz::guest::run_program(sandkeep_awk::COMMANDS, "awk", input));
