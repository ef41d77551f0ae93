//! Runs small modules after they have been rewritten for the portable host.

use sandkeep_precompile::{UNITS_PER_TICK, add_metering};
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, ElementSection, Elements, EntityType, ExportKind, ExportSection, Function,
    FunctionSection, GlobalSection, GlobalType, ImportSection, InstructionSink, MemorySection, MemoryType, RefType,
    TableSection, TableType, TypeSection, ValType,
};
use wasmtime::{Caller, Engine, Linker, Module, Store, bail};

type Body = fn(&mut InstructionSink<'_>);

const DOUBLE: u32 = 0;
const FIRST: u32 = 1;
const SECOND: u32 = 2;
const PAGES: u64 = 16;
const MAX_TICKS: u32 = 50;

/// A module whose functions all take and give an `i32`. It imports `DOUBLE`, and has `FIRST` as its export and in its table.
fn module_of(bodies: &[Body]) -> Vec<u8> {
    let (mut functions, mut code) = (FunctionSection::new(), CodeSection::new());
    for body in bodies {
        let mut function = Function::new([]);
        body(&mut function.instructions());
        function.instructions().end();
        functions.function(0);
        code.function(&function);
    }
    let mut types = TypeSection::new();
    types.ty().function([ValType::I32], [ValType::I32]);
    let table = TableType { element_type: RefType::FUNCREF, table64: false, minimum: 1, maximum: None, shared: false };
    let memory = MemoryType { minimum: PAGES, maximum: None, memory64: false, shared: false, page_size_log2: None };
    let global = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
    let mut module = wasm_encoder::Module::new();
    module
        .section(&types)
        .section(ImportSection::new().import("host", "double", EntityType::Function(0)))
        .section(&functions)
        .section(TableSection::new().table(table))
        .section(MemorySection::new().memory(memory))
        .section(GlobalSection::new().global(global, &ConstExpr::i32_const(7)))
        .section(ExportSection::new().export("first", ExportKind::Func, FIRST))
        .section(ElementSection::new().active(None, &ConstExpr::i32_const(0), Elements::Functions(vec![FIRST].into())))
        .section(&code);
    module.finish()
}

/// The result, unless the module was stopped at `MAX_TICKS`, and the number of ticks.
fn run(bodies: &[Body], argument: i32) -> (Option<i32>, u32) {
    let engine = Engine::default();
    let module = Module::new(&engine, add_metering(&module_of(bodies)).unwrap()).unwrap();
    let tick = |mut caller: Caller<'_, u32>| -> wasmtime::Result<()> {
        *caller.data_mut() += 1;
        if *caller.data() == MAX_TICKS {
            bail!("stopped");
        }
        Ok(())
    };
    let mut linker = Linker::new(&engine);
    linker.func_wrap("host", "double", |value: i32| 2 * value).unwrap();
    linker.func_wrap("meter", "tick", tick).unwrap();
    linker.func_wrap("meter", "grow", |pages: i32| -pages).unwrap();
    let mut store = Store::new(&engine, 0);
    let instance = linker.instantiate(&mut store, &module).unwrap();
    let first = instance.get_typed_func::<i32, i32>(&mut store, "first").unwrap();
    (first.call(&mut store, argument).ok(), *store.data())
}

/// Repeats `work` as often as the argument says.
fn repeat(code: &mut InstructionSink<'_>, work: Body) {
    work(code.loop_(BlockType::Empty));
    code.local_get(0).i32_const(1).i32_sub().local_tee(0).br_if(0).end().i32_const(0);
}

/// Gives 2 to the power of the argument, by two calls for each level.
fn branch(code: &mut InstructionSink<'_>, call: Body) {
    code.local_get(0).i32_eqz().if_(BlockType::Empty).i32_const(1).return_().end();
    for _ in 0..2 {
        call(code.local_get(0).i32_const(1).i32_sub());
    }
    code.i32_add();
}

#[test]
fn imports_calls_and_globals_keep_their_meaning() {
    let first: Body = |code| _ = code.local_get(0).call(DOUBLE).call(SECOND);
    let second: Body = |code| _ = code.local_get(0).global_get(0).i32_add();
    assert_eq!(run(&[first, second], 10), (Some(27), 0));
}

#[test]
fn a_loop_ticks_and_can_be_stopped() {
    let body: Body = |code| repeat(code, |_| {});
    assert_eq!(run(&[body], 3 * UNITS_PER_TICK), (Some(0), 3));
    assert_eq!(run(&[body], -1), (None, MAX_TICKS));
}

#[test]
fn recursion_without_a_loop_ticks() {
    let direct: Body = |code| branch(code, |code| _ = code.call(FIRST));
    let indirect: Body = |code| branch(code, |code| _ = code.i32_const(0).call_indirect(0, 0));
    let mutual: Body = |code| branch(code, |code| _ = code.call(SECOND));
    let back: Body = |code| _ = code.local_get(0).call(FIRST);
    let calls = (2 << 18) - 1;
    for bodies in [&[direct][..], &[indirect], &[mutual, back]] {
        assert_eq!(run(bodies, 18), (Some(1 << 18), calls / UNITS_PER_TICK.cast_unsigned()));
    }
}

#[test]
fn a_call_that_cannot_recurse_is_free() {
    let first: Body = |code| repeat(code, |code| _ = code.i32_const(0).call(SECOND).drop());
    let second: Body = |code| _ = code.local_get(0);
    assert_eq!(run(&[first, second], UNITS_PER_TICK), (Some(0), 1));
}

#[test]
fn large_copies_and_fills_count_by_their_length() {
    let fill: Body = |code| repeat(code, |code| _ = code.i32_const(0).i32_const(1).i32_const(640_000).memory_fill(0));
    let copy: Body =
        |code| repeat(code, |code| _ = code.i32_const(0).i32_const(1).i32_const(640_000).memory_copy(0, 0));
    assert_eq!(run(&[fill], 100), (Some(0), 10));
    assert_eq!(run(&[copy], 100), (Some(0), 10));
}

#[test]
fn only_the_host_grows_the_memory() {
    let body: Body = |code| _ = code.local_get(0).memory_grow(0).memory_size(0).i32_mul();
    assert_eq!(run(&[body], 3), (Some(-48), 0));
}
