//! Rewrites a module for an engine that can neither interrupt it nor limit its memory, such as a browser's.
//!
//! The module gains two imports. `meter.tick()` is called again and again while it computes, and may throw to stop it.
//! `meter.grow(pages) -> i32` stands in for `memory.grow`. The counter is a global, so the memory stays as it was.

use wasm_encoder::reencode::{self, Reencode, utils};
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, EntityType, Function, FunctionSection, GlobalSection, GlobalType, ImportSection,
    InstructionSink, Module, TypeSection, ValType,
};
use wasmparser::{
    CodeSectionReader, FunctionBody, FunctionSectionReader, GlobalSectionReader, ImportSectionReader, Operator, Parser,
    Payload, TypeRef, TypeSectionReader,
};
use wasmtime::{Result, ensure};

use crate::recursion::cycle_breakers;

/// The work between two ticks. A unit is a turn of a loop, a call that may recurse, or 64 bytes copied or filled.
pub const UNITS_PER_TICK: i32 = 100_000;

const BYTES_PER_UNIT: u32 = 64;

/// A copy or a fill whose length is a constant up to this is not counted.
const NEGLIGIBLE_BYTES: u32 = 256;

const ADDED_IMPORTS: u32 = 2;

type Rewritten<T = ()> = std::result::Result<T, reencode::Error>;

/// How many of each the module has. What is added comes after them.
#[derive(Default)]
struct Counts {
    types: u32,
    imported_functions: u32,
    defined_functions: u32,
    globals: u32,
}

struct Metering {
    counts: Counts,
    /// For each defined function, whether entering it costs a unit.
    counts_entry: Vec<bool>,
}

impl Metering {
    /// The type `() -> ()`.
    fn plain_type(&self) -> u32 {
        self.counts.types
    }

    /// The type `(i32) -> i32`.
    fn unary_type(&self) -> u32 {
        self.counts.types + 1
    }

    fn tick(&self) -> u32 {
        self.counts.imported_functions
    }

    fn grow(&self) -> u32 {
        self.counts.imported_functions + 1
    }

    /// The function that winds up the counter, and ticks.
    fn wind_up(&self) -> u32 {
        self.counts.imported_functions + ADDED_IMPORTS + self.counts.defined_functions
    }

    /// The function that counts a number of bytes, and returns it.
    fn count_bytes(&self) -> u32 {
        self.wind_up() + 1
    }

    /// The global with the units until the next tick. It stays above 0.
    fn counter(&self) -> u32 {
        self.counts.globals
    }

    fn count_unit(&self, code: &mut InstructionSink<'_>) {
        code.global_get(self.counter()).i32_const(1).i32_sub().global_set(self.counter());
        code.global_get(self.counter()).i32_eqz().if_(BlockType::Empty).call(self.wind_up()).end();
    }

    fn wind_up_body(&self) -> Function {
        let mut function = Function::new([]);
        function.instructions().i32_const(UNITS_PER_TICK).global_set(self.counter()).call(self.tick()).end();
        function
    }

    fn count_bytes_body(&self) -> Function {
        let mut function = Function::new([]);
        let mut code = function.instructions();
        code.global_get(self.counter()).local_get(0).i32_const(BYTES_PER_UNIT.ilog2().cast_signed()).i32_shr_u();
        code.i32_sub().global_set(self.counter());
        code.global_get(self.counter()).i32_const(0).i32_le_s().if_(BlockType::Empty).call(self.wind_up()).end();
        code.local_get(0).end();
        function
    }

    fn metered(&mut self, body: &FunctionBody<'_>, counts_entry: bool) -> Rewritten<Function> {
        let mut function = self.new_function_with_parsed_locals(body)?;
        if counts_entry {
            self.count_unit(&mut function.instructions());
        }
        let mut follows_small_constant = false;
        for operator in body.get_operators_reader()? {
            let operator = operator?;
            let is_small_constant =
                matches!(operator, Operator::I32Const { value } if value.cast_unsigned() <= NEGLIGIBLE_BYTES);
            match operator {
                Operator::MemoryGrow { .. } => {
                    function.instructions().call(self.grow());
                }
                Operator::Loop { .. } => {
                    function.instruction(&self.instruction(operator)?);
                    self.count_unit(&mut function.instructions());
                }
                // The length is the last operand.
                Operator::MemoryCopy { .. } | Operator::MemoryFill { .. } if !follows_small_constant => {
                    function.instructions().call(self.count_bytes());
                    function.instruction(&self.instruction(operator)?);
                }
                _ => {
                    function.instruction(&self.instruction(operator)?);
                }
            }
            follows_small_constant = is_small_constant;
        }
        Ok(function)
    }
}

impl Reencode for Metering {
    type Error = std::convert::Infallible;

    fn function_index(&mut self, index: u32) -> Rewritten<u32> {
        Ok(if index < self.counts.imported_functions { index } else { index + ADDED_IMPORTS })
    }

    fn parse_type_section(&mut self, types: &mut TypeSection, section: TypeSectionReader<'_>) -> Rewritten {
        utils::parse_type_section(self, types, section)?;
        types.ty().function([], []);
        types.ty().function([ValType::I32], [ValType::I32]);
        Ok(())
    }

    fn parse_import_section(&mut self, imports: &mut ImportSection, section: ImportSectionReader<'_>) -> Rewritten {
        utils::parse_import_section(self, imports, section)?;
        imports.import("meter", "tick", EntityType::Function(self.plain_type()));
        imports.import("meter", "grow", EntityType::Function(self.unary_type()));
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        section: FunctionSectionReader<'_>,
    ) -> Rewritten {
        utils::parse_function_section(self, functions, section)?;
        functions.function(self.plain_type()).function(self.unary_type());
        Ok(())
    }

    fn parse_global_section(&mut self, globals: &mut GlobalSection, section: GlobalSectionReader<'_>) -> Rewritten {
        utils::parse_global_section(self, globals, section)?;
        let counter = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
        globals.global(counter, &ConstExpr::i32_const(UNITS_PER_TICK));
        Ok(())
    }

    fn parse_code_section(&mut self, code: &mut CodeSection, section: CodeSectionReader<'_>) -> Rewritten {
        for (index, body) in section.into_iter().enumerate() {
            let counts_entry = self.counts_entry[index];
            code.function(&self.metered(&body?, counts_entry)?);
        }
        code.function(&self.wind_up_body()).function(&self.count_bytes_body());
        Ok(())
    }
}

/// Gives a module that behaves like `wasm`, and calls `meter.tick` and `meter.grow`.
pub fn add_metering(wasm: &[u8]) -> Result<Vec<u8>> {
    let mut counts = Counts::default();
    let mut bodies = Vec::new();
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::TypeSection(section) => counts.types = section.count(),
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    ensure!(matches!(import?.ty, TypeRef::Func(_)), "the module may import only functions");
                    counts.imported_functions += 1;
                }
            }
            Payload::FunctionSection(section) => counts.defined_functions = section.count(),
            Payload::GlobalSection(section) => counts.globals = section.count(),
            Payload::CodeSectionEntry(body) => bodies.push(body),
            _ => {}
        }
    }
    ensure!(counts.imported_functions > 0 && counts.globals > 0, "the module must have an import and a global");

    let counts_entry = cycle_breakers(&bodies, counts.imported_functions)?;
    let mut module = Module::new();
    Metering { counts, counts_entry }.parse_core_module(&mut module, Parser::new(0), wasm)?;
    Ok(module.finish())
}
