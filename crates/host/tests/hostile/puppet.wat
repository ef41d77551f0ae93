;; A guest that does what its standard input says. `program.rs` writes that, and describes each operation.
;;
;;        0  the address of the next instruction
;;       16  scratch for `note`
;;     1024  the step's input, if it is short
;;    65536  the program: the address of its first instruction, its data, then its instructions
;;  2097152  the end of the initial memory
(module
  (import "sandkeep" "should_stop" (func $should_stop (result i32)))
  (import "sandkeep" "requests_made" (func $requests_made (param i32 i32)))
  (import "sandkeep" "receive_into" (func $receive_into (param i32)))
  (import "sandkeep" "file_request" (func $file_request (param i32 i32) (result i32)))
  (import "sandkeep" "file_read" (func $file_read (param i32 i64 i32 i32) (result i32)))
  (import "sandkeep" "file_write" (func $file_write (param i32 i64 i32 i32) (result i32)))
  (import "sandkeep" "spawn" (func $spawn))
  (import "wasi_snapshot_preview1" "clock_time_get" (func $clock_time_get (param i32 i64 i32) (result i32)))
  (import "wasi_snapshot_preview1" "random_get" (func $random_get (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "environ_sizes_get" (func $environ_sizes_get (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_prestat_get" (func $fd_prestat_get (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "environ_get" (func $environ_get (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $proc_exit (param i32)))

  (memory (export "memory") 32)
  (table 1 funcref)
  (global $result (mut i32) (i32.const 0))
  (data (i32.const 64) "0123456789abcdef")
  (data (i32.const 65536) "PROGRAM")

  (func (export "initialize") (i32.store (i32.const 0) (i32.load (i32.const 65536))))

  (func $recurse (result i32) (i32.add (call $recurse) (i32.const 1)))

  (func $note (local $digit i32)
    (loop $digits
      (i32.store8 offset=16 (local.get $digit)
        (i32.load8_u offset=64
          (i32.shr_u (i32.shl (global.get $result) (i32.shl (local.get $digit) (i32.const 2))) (i32.const 28))))
      (br_if $digits (i32.lt_u (local.tee $digit (i32.add (local.get $digit) (i32.const 1))) (i32.const 8))))
    (i32.store8 (i32.const 24) (i32.const 32))
    (drop (call $file_write (i32.const 1) (i64.const 0) (i32.const 16) (i32.const 9))))

  (func $or_of_bytes (param $at i32) (param $end i32) (result i32) (local $bits i32)
    (loop $bytes
      (local.set $bits (i32.or (local.get $bits) (i32.load8_u (local.get $at))))
      (br_if $bytes (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 1))) (local.get $end))))
    (local.get $bits))

  (func $perform (param $op i32) (param $a i32) (param $b i32) (param $c i32) (param $wide i64) (result i32)
    block block block block block block block block block block block
    block block block block block block block block block block block block
    (br_table 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 (local.get $op))
    end (return (call $should_stop))
    end (call $requests_made (local.get $a) (local.get $b)) (return (i32.const 0))
    end (call $receive_into (local.get $a)) (return (i32.const 0))
    end (return (call $file_request (local.get $a) (local.get $b)))
    end (return (call $file_read (local.get $a) (local.get $wide) (local.get $b) (local.get $c)))
    end (return (call $file_write (local.get $a) (local.get $wide) (local.get $b) (local.get $c)))
    end (return (call $clock_time_get (local.get $a) (local.get $wide) (local.get $b)))
    end (return (call $random_get (local.get $a) (local.get $b)))
    end (return (call $fd_write (i32.const 2) (local.get $a) (local.get $b) (local.get $c)))
    end (return (call $environ_sizes_get (local.get $a) (local.get $b)))
    end (return (call $fd_prestat_get (local.get $a) (local.get $b)))
    end (call $spawn) (return (i32.const 0))
    end (return (call $environ_get (i32.const 32) (i32.const 32)))
    end (call $proc_exit (i32.const 1)) (return (i32.const 0))
    end (return (memory.grow (local.get $a)))
    end (memory.fill (local.get $a) (local.get $b) (local.get $c)) (return (i32.const 0))
    end (memory.copy (local.get $a) (local.get $b) (local.get $c)) (return (i32.const 0))
    end (return (i32.load (local.get $a)))
    end (return (call $or_of_bytes (local.get $a) (local.get $b)))
    end (call $note) (return (global.get $result))
    end (return (call $recurse))
    end (i32.store (i32.const 0) (local.get $a)) (return (global.get $result))
    end unreachable)

  ;; An instruction has 32 bytes: the operation, how often to perform it, three words, one unused, and a wide word.
  (func (export "step") (param $length i32) (result i64) (local $at i32) (local $times i32)
    (if (i32.lt_u (local.get $length) (i32.const 60000))
      (then
        (call $receive_into (i32.const 1024))
        ;; `Input::Start` brings a new program.
        (if (i32.eqz (i32.load8_u (i32.const 1024)))
          (then
            (drop (call $file_read (i32.const 0) (i64.const 0) (i32.const 65536) (i32.const 1048576)))
            (i32.store (i32.const 0) (i32.load (i32.const 65536)))))))
    (loop $instructions
      (local.set $at (i32.load (i32.const 0)))
      (i32.store (i32.const 0) (i32.add (local.get $at) (i32.const 32)))
      (if (i32.eq (i32.load (local.get $at)) (i32.const 23)) (then (return (i64.load offset=24 (local.get $at)))))
      (local.set $times (i32.load offset=4 (local.get $at)))
      (loop $again
        (global.set $result
          (call $perform
            (i32.load (local.get $at))
            (i32.load offset=8 (local.get $at))
            (i32.load offset=12 (local.get $at))
            (i32.load offset=16 (local.get $at))
            (i64.load offset=24 (local.get $at))))
        (br_if $again (local.tee $times (i32.sub (local.get $times) (i32.const 1)))))
      (br $instructions))
    unreachable))
