//! `declare`, `typeset`, `local`, `export`, `readonly` and `unset`.

use std::rc::Rc;

use bstr::{BString, ByteSlice};
use sandkeep_command::BoxFuture;

use super::flags::Flags;
use crate::interpreter::{Flow, Interpreter, Result};
use crate::quoting;
use crate::state::options::LOCALVAR_INHERIT;
use crate::state::{Attributes, DYNAMIC_NAMES, Key, Place, ScopeKind, Value, Variable, text};
use crate::syntax::{Parser, as_name, assignment_sign, print, split_reference};

/// What one of the commands was asked to do.
struct Request<'a> {
    command: &'a BString,
    /// The letters that were given with `-`, and the one that the command's name implies.
    on: String,
    off: String,
    /// Whether this is `export` or `readonly`, which make no locals.
    only_marks: bool,
    /// The operands that were written as array literals.
    literals: Vec<BString>,
}

pub fn run<'a>(shell: &'a mut Interpreter, argv: &'a [BString]) -> BoxFuture<'a, Result<u8>> {
    Box::pin(async move {
        let command = &argv[0];
        let only_marks = command == "export" || command == "readonly";
        let flags = Flags::parse(shell, argv, if only_marks { "aAfnp" } else { "+aAcfFgiIlnprtux" })?;
        let (mut on, mut off) = (flags.letters(b'-'), flags.letters(b'+'));
        if only_marks {
            let letter = if command == "export" { 'x' } else { 'r' };
            on.retain(|letter| letter != 'n' && letter != 'p');
            if flags.has(b'n') && letter == 'x' { off.push(letter) } else { on.push(letter) }
        }
        if command == "local" && shell.variables.function_level().is_none() {
            return shell.fail(1, "local: can only be used in a function");
        }
        let request =
            Request { command, on, off, only_marks, literals: std::mem::take(&mut shell.own.array_arguments) };
        if request.on.contains(['f', 'F']) {
            return Ok(functions(shell, &request, flags.operands));
        }
        if flags.operands.is_empty() {
            list(shell, &request);
            return Ok(0);
        }
        let mut status = 0;
        for operand in flags.operands {
            let result = if request.on.contains('p') {
                show(shell, &request, operand)
            } else {
                declare(shell, &request, operand).await
            };
            match result {
                Err(Flow::Failed(_) | Flow::Discard) => status = 1,
                result => result?,
            }
        }
        Ok(status)
    })
}

fn show(shell: &mut Interpreter, request: &Request, operand: &BString) -> Result {
    let place = as_name(operand).map(|name| shell.direct_place(name));
    let place =
        place.filter(|place| request.command != "local" || Some(place.level) == shell.variables.function_level());
    let Some(variable) = place.and_then(|place| shell.variable(&place)) else {
        return shell.fail(1, format_args!("{}: {operand}: not found", request.command));
    };
    shell.print_line(variable.declaration(&operand.to_str_lossy(), quoting::double));
    Ok(())
}

/// Prints every variable and function, as `set` does.
pub fn list_all(shell: &mut Interpreter) {
    for (name, variable) in shell.variables.listed(None).iter().filter(|(_, variable)| variable.is_assigned()) {
        shell.print_line(format!("{name}={}", variable.value.source(quoting::listed)));
    }
    shell.functions.clone().iter().for_each(|(name, function)| shell.print_line(print::function(name, &function.body)));
}

fn list(shell: &mut Interpreter, request: &Request) {
    let level = shell.variables.function_level().filter(|_| request.command == "local");
    if request.on.is_empty() && level.is_none() {
        return list_all(shell);
    }
    let wanted = Attributes::from_letters(&request.on);
    let mut variables = shell.variables.listed(level);
    for name in DYNAMIC_NAMES.into_iter().filter(|name| level.is_none() && !name.ends_with("RANDOM")) {
        if let Some(variable) = shell.dynamic(name) {
            variables.entry(name.into()).or_insert(variable);
        }
    }
    for (name, variable) in variables {
        let has_kind = ['a', 'A'].iter().all(|kind| !request.on.contains(*kind) || variable.letters().contains(*kind));
        if has_kind && (wanted == Attributes::NONE || variable.attributes.has(wanted)) {
            shell.print_line(variable.declaration(&name, quoting::double));
        }
    }
}

fn functions(shell: &mut Interpreter, request: &Request, names: &[BString]) -> u8 {
    let (on, off) = (Attributes::from_letters(&request.on), Attributes::from_letters(&request.off));
    let only_names = request.on.contains('F');
    if names.is_empty() {
        for (name, function) in
            shell.functions.clone().iter().filter(|(_, found)| on == Attributes::NONE || found.attributes.has(on))
        {
            if !only_names {
                shell.print_line(print::function(name, &function.body));
            }
            if only_names || function.attributes != Attributes::NONE {
                shell.print_line(format!("declare -f{} {name}", function.attributes.letters()));
            }
        }
    }
    let mut status = 0;
    for name in names {
        let Some(function) = Rc::make_mut(&mut shell.functions).get_mut(name) else {
            if request.only_marks {
                shell.complain(format_args!("{}: {name}: not a function", request.command));
            }
            status = 1;
            continue;
        };
        let stays_readonly = function.attributes.has(Attributes::READONLY);
        function.attributes.set(off, false);
        function.attributes.set(if stays_readonly { on | Attributes::READONLY } else { on }, true);
        if on | off == Attributes::NONE {
            let shown = match (only_names, request.on.contains('p')) {
                (true, true) => format!("declare -f{} {name}", function.attributes.letters()).into(),
                (true, false) => name.clone(),
                (false, true) if function.attributes != Attributes::NONE => format!(
                    "{}\ndeclare -f{} {name}",
                    print::function(name, &function.body),
                    function.attributes.letters()
                )
                .into(),
                (false, _) => print::function(name, &function.body),
            };
            shell.print_line(shown);
        }
    }
    status
}

/// The variable that a declaration is about, which it creates if it is a new local.
fn target<'a>(shell: &mut Interpreter, request: &Request, name: &'a str) -> Result<Place<'a>> {
    let mut place = shell.direct_place(name);
    if request.on.contains('g') {
        place.level = 0;
    } else if let Some(level) = shell.variables.function_level().filter(|_| !request.only_marks) {
        if shell.variables.at(level, name).is_none() {
            let outer = shell.variable(&place).unwrap_or_default();
            if place.level == 0 && outer.attributes.has(Attributes::READONLY) {
                return shell.fail(1, format_args!("{}: {name}: readonly variable", request.command));
            }
            let is_temporary = place.level + 1 >= level && shell.variables.kind(place.level) == ScopeKind::Temporary;
            let mut local = Variable::default();
            local.attributes.set(Attributes::EXPORTED, outer.attributes.has(Attributes::EXPORTED));
            let inherits = is_temporary || request.on.contains('I') || shell.options.has(LOCALVAR_INHERIT);
            shell.variables.insert(level, name, if inherits { outer } else { local });
        }
        place.level = place.level.max(level);
    } else if request.on.contains(['x', 'r']) && shell.variables.kind(place.level) == ScopeKind::Temporary {
        // Exporting a temporary variable makes it last.
        let variable = shell.variable(&place).unwrap_or_default();
        shell.variables.remove(place.level, name);
        place = shell.direct_place(name);
        shell.variables.insert(place.level, name, variable);
    }
    if request.on.contains('n') || request.off.contains('n') { Ok(place) } else { shell.follow(place) }
}

async fn declare(shell: &mut Interpreter, request: &Request<'_>, operand: &BString) -> Result {
    let command = request.command;
    if let Some(level) = shell.variables.function_level().filter(|_| operand == "-" && command == "local") {
        shell.variables.save_options(level, shell.options);
        return Ok(());
    }
    let (head, value) =
        assignment_sign(operand).map_or((&operand[..], None), |sign| (&operand[..sign], Some(&operand[sign + 1..])));
    let (head, append) = head.strip_suffix(b"+").filter(|_| value.is_some()).map_or((head, false), |head| (head, true));
    let Some((name, subscript)) =
        split_reference(head).filter(|(_, subscript)| subscript.is_none() || !request.only_marks)
    else {
        return shell.fail(1, format_args!("{command}: `{operand}': not a valid identifier"));
    };
    let is_reference = request.on.contains('n');
    match value.filter(|_| is_reference).map(|value| (value.as_bstr(), split_reference(value))) {
        Some((value, None)) => {
            return shell.fail(1, format_args!("{command}: `{value}': invalid variable name for name reference"));
        }
        Some((_, Some((target, _)))) if target == name && shell.variables.function_level().is_none() => {
            return shell.fail(1, format_args!("{command}: {name}: nameref variable self references not allowed"));
        }
        _ => {}
    }
    let mut place = target(shell, request, name)?;
    make_way(shell, request, &place, value.is_some());
    if shell.variables.at(place.level, &place.name).is_none() && !request.on.contains(['a', 'A']) {
        if value.is_none()
            && ((request.only_marks && request.off.contains('x')) || shell.dynamic(&place.name).is_some())
        {
            return Ok(());
        }
        shell.check_writable(&place)?;
    }
    let is_literal = request.literals.contains(operand);
    let wants_array = subscript.is_some() || is_literal;
    let is_array = mark(shell, request, &place, value.is_some(), wants_array)
        .or_else(|problem| shell.fail(1, format_args!("{command}: {}: {problem}", place.name)))?;
    if let Some(value) = value.filter(|_| request.only_marks && !is_literal) {
        shell.trace(|| format!("{name}={}", quoting::listed(value)));
    }
    let reads_literal =
        is_literal || (is_array && subscript.is_none() && (!request.only_marks || request.on.contains(['a', 'A'])));
    match value {
        Some(value @ [b'(', .., b')']) if reads_literal => {
            let elements = Parser::new(value, shell.line).array().or_else(|error| shell.fail(1, error.message))?;
            Box::pin(shell.assign_array(&place, &elements, append)).await?;
        }
        Some(value) if is_reference => {
            shell.variables.update(place.level, &place.name, |variable| variable.value = Value::Scalar(text(value)));
        }
        Some(value) => {
            if let Some(subscript) = subscript {
                place.key = shell.key_from_text(&place, subscript)?;
            }
            shell.write(&place, value.into(), append)?;
        }
        None => {}
    }
    if request.on.contains('r') {
        shell
            .variables
            .update(place.level, &place.name, |variable| variable.attributes.set(Attributes::READONLY, true));
    }
    Ok(())
}

/// Removes a variable of an earlier run that would make this declaration fail, so that a script can run twice.
fn make_way(shell: &mut Interpreter, request: &Request, place: &Place, assigns: bool) {
    if place.level > 0 || !shell.redeclarable.contains(&*place.name) {
        return;
    }
    Rc::make_mut(&mut shell.redeclarable).remove(&*place.name);
    let letters = shell.variable(place).unwrap_or_default().letters();
    let meets = |old, new| letters.contains(old) && request.on.contains(new);
    if (assigns && meets('r', 'r')) || meets('a', 'A') || meets('A', 'a') {
        shell.variables.remove(0, &place.name);
    }
}

/// Gives a variable its kind and all attributes but `-r`, and says whether it is an array.
fn mark(
    shell: &mut Interpreter,
    request: &Request,
    place: &Place,
    assigns: bool,
    wants_array: bool,
) -> std::result::Result<bool, &'static str> {
    let (on, off) = (&request.on, &request.off);
    let makes_kind = assigns || !request.only_marks;
    shell.variables.update(place.level, &place.name, |variable| {
        if variable.attributes.has(Attributes::READONLY) && (assigns || off.contains('r')) {
            return Err("readonly variable");
        }
        let was_unset = variable.value == Value::Unset;
        match &variable.value {
            Value::Indexed(_) if on.contains('A') => return Err("cannot convert indexed to associative array"),
            Value::Associative(_) if on.contains('a') => return Err("cannot convert associative to indexed array"),
            value if value.is_array() && off.contains(['a', 'A']) => {
                return Err("cannot destroy array variables in this way");
            }
            value if value.is_array() && on.contains('n') => return Err("reference variable cannot be an array"),
            Value::Scalar(name) if on.contains('n') && !assigns && split_reference(name).is_none() => {
                return Err("invalid variable name for name reference");
            }
            value if on.contains('A') && !value.is_array() && makes_kind => {
                let mut table = crate::state::Table::default();
                value.first().into_iter().for_each(|first| *table.slot(b"0") = first.clone());
                variable.value = Value::Associative(Rc::new(table));
            }
            _ if wants_array || (on.contains('a') && makes_kind) => variable.value.make_array(),
            _ => {}
        }
        let mut gained = Attributes::from_letters(on);
        gained.set(Attributes::READONLY, false);
        gained.set(Attributes::UNASSIGNED, was_unset && variable.value.is_array());
        if gained.has(Attributes::ANY_CASE) {
            variable.attributes.set(Attributes::ANY_CASE, false);
        }
        variable.attributes.set(gained, true);
        variable.attributes.set(Attributes::from_letters(off), false);
        Ok(variable.value.is_array())
    })
}

pub fn unset(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "fnv")?;
    if flags.has(b'f') && flags.has(b'v') {
        return shell.fail(1, "unset: cannot simultaneously unset a function and a variable");
    }
    let mut status = 0;
    for operand in flags.operands {
        match unset_one(shell, &flags, operand) {
            Err(Flow::Discard) => status = 1,
            result => result?,
        }
    }
    Ok(status)
}

fn unset_one(shell: &mut Interpreter, flags: &Flags, operand: &BString) -> Result {
    let place = match as_name(operand) {
        _ if flags.has(b'f') => None,
        Some(name) if flags.has(b'n') && !shell.is_reference(name) => return Ok(()),
        Some(name) if flags.has(b'n') => Some(shell.direct_place(name)),
        _ => shell.parse_place(operand)?,
    };
    match place {
        Some(place) if flags.has(b'v') || place.key != Key::None || shell.variable(&place).is_some() => {
            shell.unset(&place)
        }
        None if flags.has(b'v') => shell.discard(format_args!("unset: `{operand}': not a valid identifier")),
        _ => match shell.functions.get(operand) {
            Some(function) if function.attributes.has(Attributes::READONLY) => {
                shell.discard(format_args!("unset: {operand}: cannot unset: readonly function"))
            }
            Some(_) => {
                Rc::make_mut(&mut shell.functions).remove(operand);
                Ok(())
            }
            None => Ok(()),
        },
    }
}
