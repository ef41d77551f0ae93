//! From a program's tree to its instructions.

mod calls;
mod expressions;
mod statements;

use crate::bytecode::{Instruction, Keep, Label, Operand, Program, Routine, SPECIAL_NAMES, Target, slot};
use crate::fault::{Result, fail};
use crate::patterns::Patterns;
use crate::syntax::ast::{Function, Rule, Statement, Tree};
use crate::value::Value;

/// Which kind of code is being compiled, since not every statement may stand everywhere.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    BeginOrEnd,
    BeginFile,
    Rules,
    EndFile,
    Function,
}

struct Compiler<'a> {
    program: Program,
    patterns: &'a mut Patterns,
    section: Section,
    parameters: &'a [String],
    line: u32,
    break_to: Option<Label>,
    continue_to: Option<Label>,
}

/// Compiles a program, and its regular expressions into `patterns`.
pub fn compile<'a>(tree: &'a Tree, patterns: &'a mut Patterns) -> Result<Program> {
    let mut compiler = Compiler {
        program: Program::default(),
        patterns,
        section: Section::BeginOrEnd,
        parameters: &[],
        line: 1,
        break_to: None,
        continue_to: None,
    };
    match compiler.tree(tree) {
        Ok(()) => Ok(compiler.program),
        Err(fault) => fail!("line {}: {fault}", compiler.line),
    }
}

impl<'a> Compiler<'a> {
    fn tree(&mut self, tree: &'a Tree) -> Result {
        for name in SPECIAL_NAMES {
            self.global(name);
        }
        self.global("INPLACE_SUFFIX");
        tree.functions.iter().try_for_each(|function| self.declare(function))?;
        self.statements(&tree.begin)?;
        self.program.main_loop = self.program.code.len();
        if !(tree.rules.is_empty() && tree.end.is_empty() && tree.begin_file.is_empty() && tree.end_file.is_empty()) {
            self.section = Section::Rules;
            self.emit(Instruction::NextRecord);
            tree.rules.iter().try_for_each(|rule| self.rule(rule))?;
            self.emit(Instruction::NextRecord);
        }
        self.program.end = self.program.code.len();
        self.section = Section::BeginOrEnd;
        self.statements(&tree.end)?;
        self.emit(Instruction::Halt);
        self.program.begin_file = self.file_rules(Section::BeginFile, &tree.begin_file)?;
        self.program.end_file = self.file_rules(Section::EndFile, &tree.end_file)?;
        self.section = Section::Function;
        for (number, function) in tree.functions.iter().enumerate() {
            self.parameters = &function.parameters;
            self.place(self.program.functions[number].start);
            self.statement(&function.body)?;
            let nothing = self.constant(Value::Unassigned);
            self.emit(Instruction::Return(nothing));
        }
        Ok(())
    }

    fn declare(&mut self, Function { name, parameters, body }: &Function) -> Result {
        self.line = body.line;
        let mut seen = std::collections::BTreeSet::from([name]);
        if let Some(bad) = parameters.iter().find(|&name| SPECIAL_NAMES.contains(&&**name) || !seen.insert(name)) {
            fail!("function `{name}': cannot use `{bad}' as a parameter name");
        }
        let number = self.program.functions.len() as u32;
        if SPECIAL_NAMES.contains(&&**name) || self.program.function_numbers.insert(name.clone(), number).is_some() {
            fail!("function name `{name}' previously defined");
        }
        let start = self.label();
        self.program.functions.push(Routine { start, parameter_count: parameters.len() });
        Ok(())
    }

    fn file_rules(&mut self, section: Section, rules: &[Statement]) -> Result<Option<Routine>> {
        if rules.is_empty() {
            return Ok(None);
        }
        self.section = section;
        let start = self.label_here();
        self.statements(rules)?;
        self.emit(Instruction::EndFileRule);
        Ok(Some(Routine { start, parameter_count: 0 }))
    }

    fn rule(&mut self, rule: &Rule) -> Result {
        self.line = rule.line;
        let after = self.label();
        match (&rule.pattern, &rule.until) {
            (Some(from), Some(until)) => {
                let (is_inside, inside, action) = (self.constant(Value::Unassigned), self.label(), self.label());
                self.emit(Instruction::BranchOnTruth { value: is_inside, when: true, to: inside });
                self.branch(from, false, after)?;
                self.set_flag(is_inside, true);
                self.place(inside);
                self.branch(until, false, action)?;
                self.set_flag(is_inside, false);
                self.place(action);
            }
            (Some(pattern), None) => self.branch(pattern, false, after)?,
            (None, _) => {}
        }
        self.statement(&rule.action)?;
        self.place(after);
        Ok(())
    }

    fn set_flag(&mut self, flag: Operand, value: bool) {
        let value = self.constant(value.into());
        self.emit(Instruction::Store { target: Target::Variable(flag), value, keep: Keep::Nothing });
    }

    fn emit(&mut self, instruction: Instruction) {
        self.program.code.push(instruction);
        self.program.lines.push(self.line);
    }

    fn label(&mut self) -> Label {
        self.program.labels.push(0);
        Label(self.program.labels.len() as u32 - 1)
    }

    fn place(&mut self, label: Label) {
        self.program.labels[label.0 as usize] = self.program.code.len();
    }

    fn label_here(&mut self) -> Label {
        let label = self.label();
        self.place(label);
        label
    }

    /// A new global slot that has no name.
    fn constant(&mut self, value: Value) -> Operand {
        self.program.globals.push(value);
        Operand::Global(self.program.globals.len() as u32 - 1)
    }

    fn global(&mut self, name: &str) -> u32 {
        *self.program.global_slots.entry(name.into()).or_insert_with(|| {
            self.program.globals.push(Value::Untyped);
            self.program.globals.len() as u32 - 1
        })
    }

    fn variable(&mut self, name: &str) -> Result<Operand> {
        if let Some(index) = self.parameters.iter().position(|parameter| parameter == name) {
            return Ok(Operand::Local(index as u32));
        }
        if self.program.function_numbers.contains_key(name) {
            fail!("function `{name}' called with space between name and `(', or used as a variable or an array");
        }
        if name == "SYMTAB" || name == "FUNCTAB" {
            fail!("`{name}' is not supported");
        }
        let index = self.global(name);
        self.program.reads_terminator |= index as usize == slot::RT;
        Ok(if index as usize == slot::NF { Operand::FieldCount } else { Operand::Global(index) })
    }
}
