//! Compiling statements.

use super::{Compiler, Section};
use crate::bytecode::{Instruction, Keep, Label, Operand, Target};
use crate::fault::{Result, fail};
use crate::syntax::ast::{Action, Expression, Redirection, Relation, Statement};
use crate::value::Value;

impl Compiler<'_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) -> Result {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    pub(super) fn statement(&mut self, statement: &Statement) -> Result {
        self.line = statement.line;
        match &statement.action {
            Action::Block(statements) => self.statements(statements),
            Action::Evaluate(expression) => self.discard(expression),
            Action::Print { formatted, arguments, redirection } => self.print(*formatted, arguments, redirection),
            Action::If { condition, then, otherwise } => self.if_statement(condition, then, otherwise.as_deref()),
            Action::Loop { condition, step, body, tests_first } => {
                self.plain_loop(condition.as_ref(), step.as_deref(), body, *tests_first)
            }
            Action::ForIn { variable, array, body } => self.for_in(variable, array, body),
            Action::Switch { subject, cases } => self.switch(subject, cases),
            Action::Delete(target) => self.delete(target),
            action => self.transfer(action).map(|instruction| self.emit(instruction)),
        }
    }

    /// The instruction for a statement that leaves the normal course.
    fn transfer(&mut self, action: &Action) -> Result<Instruction> {
        Ok(match (action, self.section) {
            (Action::Break, _) if let Some(label) = self.break_to => Instruction::Jump(label),
            (Action::Break, _) => fail!("`break' is not allowed outside a loop or switch"),
            (Action::Continue, _) if let Some(label) = self.continue_to => Instruction::Jump(label),
            (Action::Continue, _) => fail!("`continue' is not allowed outside a loop"),
            (Action::Next, Section::Rules | Section::Function) => Instruction::Next,
            (Action::Next, _) => fail!("`next' used in a BEGIN, END, BEGINFILE or ENDFILE action"),
            (Action::NextFile, Section::Rules | Section::Function | Section::BeginFile) => Instruction::NextFile,
            (Action::NextFile, _) => fail!("`nextfile' used in a BEGIN, END or ENDFILE action"),
            (Action::Exit(None), _) => Instruction::Exit(None),
            (Action::Exit(Some(status)), _) => Instruction::Exit(Some(self.operand(status)?)),
            (Action::Return(Some(value)), Section::Function) => Instruction::Return(self.operand(value)?),
            (Action::Return(None), Section::Function) => Instruction::Return(self.constant(Value::Unassigned)),
            _ => fail!("`return' used outside function context"),
        })
    }

    fn print(&mut self, formatted: bool, arguments: &[Expression], to: &Option<(Redirection, Expression)>) -> Result {
        let count = self.push_all(arguments)?;
        if let Some((redirection, name)) = to {
            self.push(name)?;
            self.emit(Instruction::Redirect(*redirection));
        }
        self.emit(Instruction::Print { count, formatted, redirected: to.is_some() });
        Ok(())
    }

    fn if_statement(&mut self, condition: &Expression, then: &Statement, otherwise: Option<&Statement>) -> Result {
        let (alternative, after) = (self.label(), self.label());
        self.branch(condition, false, alternative)?;
        self.statement(then)?;
        if otherwise.is_some() {
            self.emit(Instruction::Jump(after));
        }
        self.place(alternative);
        otherwise.map_or(Ok(()), |otherwise| self.statement(otherwise))?;
        self.place(after);
        Ok(())
    }

    fn loop_body(&mut self, body: &Statement, after: Label) -> Result {
        let (line, next) = (self.line, self.label());
        let outer = (self.break_to.replace(after), self.continue_to.replace(next));
        self.statement(body)?;
        (self.break_to, self.continue_to) = outer;
        self.line = line;
        self.place(next);
        Ok(())
    }

    fn plain_loop(
        &mut self,
        condition: Option<&Expression>,
        step: Option<&Statement>,
        body: &Statement,
        tests_first: bool,
    ) -> Result {
        let (top, after) = (self.label_here(), self.label());
        if !tests_first {
            self.loop_body(body, after)?;
        }
        condition.map_or(Ok(()), |condition| self.branch(condition, false, after))?;
        if tests_first {
            self.loop_body(body, after)?;
        }
        step.map_or(Ok(()), |step| self.statement(step))?;
        self.emit(Instruction::Repeat(top));
        self.place(after);
        Ok(())
    }

    fn for_in(&mut self, variable: &Expression, array: &Expression, body: &Statement) -> Result {
        let array = self.array(array)?;
        self.emit(Instruction::ListKeys(array));
        self.emit(Instruction::SortListing);
        let (top, after) = (self.label_here(), self.label());
        self.emit(Instruction::NextKey(after));
        self.store_top(variable)?;
        self.loop_body(body, after)?;
        self.emit(Instruction::Repeat(top));
        self.place(after);
        self.emit(Instruction::DropListing);
        Ok(())
    }

    fn switch(&mut self, subject: &Expression, cases: &[(Option<Expression>, Statement)]) -> Result {
        // Labels are constants, so nothing can run, and reuse this slot, before the last test.
        let (value, subject) = (self.operand(subject)?, self.constant(Value::Unassigned));
        self.emit(Instruction::Store { target: Target::Variable(subject), value, keep: Keep::Nothing });
        let starts: Vec<Label> = cases.iter().map(|_| self.label()).collect();
        let (after, mut default) = (self.label(), None);
        for ((label, _), &to) in cases.iter().zip(&starts) {
            let test = match label {
                Some(Expression::Regex(source) | Expression::TypedRegex(source)) => {
                    Instruction::BranchOnMatch { subject, regex: self.regex(source)?, when: true, to }
                }
                Some(constant @ (Expression::Number(_) | Expression::String(_))) => {
                    let right = self.operand(constant)?;
                    Instruction::BranchOnRelation { relation: Relation::Equal, left: subject, right, when: true, to }
                }
                Some(_) => fail!("syntax error: a case must be a number, a string or a regular expression"),
                None if default.replace(to).is_some() => fail!("duplicate `default' detected in switch body"),
                None => continue,
            };
            self.emit(test);
        }
        self.emit(Instruction::Jump(default.unwrap_or(after)));
        let outer = self.break_to.replace(after);
        for ((_, body), start) in cases.iter().zip(starts) {
            self.place(start);
            self.statement(body)?;
        }
        self.break_to = outer;
        self.place(after);
        Ok(())
    }

    fn delete(&mut self, target: &Expression) -> Result {
        let instruction = match target.ungrouped() {
            nested @ Expression::Element(array, _) if matches!(**array, Expression::Element(..)) => {
                let (array, count) = self.push_subscripts(nested)?;
                Instruction::DeleteNested { array, count }
            }
            Expression::Element(array, keys) => Instruction::Delete { array: self.array(array)?, key: self.key(keys)? },
            whole => Instruction::Clear(self.array(whole)?),
        };
        self.emit(instruction);
        Ok(())
    }

    /// Pushes the subscripts of `a[i][j]`, and gives `a` and their number.
    fn push_subscripts(&mut self, expression: &Expression) -> Result<(Operand, u32)> {
        let Expression::Element(outer, keys) = expression else { return Ok((self.array(expression)?, 0)) };
        let (array, count) = self.push_subscripts(outer)?;
        let key = self.key(keys)?;
        self.push_operand(key);
        Ok((array, count + 1))
    }

    /// Assigns the uppermost value to `target`.
    pub(super) fn store_top(&mut self, target: &Expression) -> Result {
        let target = self.target_under(target, Operand::Stack)?;
        self.emit(Instruction::Store { target, value: Operand::Stack, keep: Keep::Nothing });
        Ok(())
    }
}
