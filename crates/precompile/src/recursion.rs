//! Finds the functions through which a module can recurse.

use wasmparser::{FunctionBody, Operator, Result};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    Open,
    Done,
}

/// Marks functions so that every cycle of calls has a marked one. Imports, which come before `bodies`, do not call back.
pub fn cycle_breakers(bodies: &[FunctionBody<'_>], imported: u32) -> Result<Vec<bool>> {
    let mut marked = vec![false; bodies.len()];
    let mut callees = vec![Vec::new(); bodies.len()];
    for (index, body) in bodies.iter().enumerate() {
        for operator in body.get_operators_reader()? {
            match operator? {
                Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                    callees[index].extend(function_index.checked_sub(imported).map(|callee| callee as usize));
                }
                Operator::CallIndirect { .. }
                | Operator::ReturnCallIndirect { .. }
                | Operator::CallRef { .. }
                | Operator::ReturnCallRef { .. } => marked[index] = true,
                _ => {}
            }
        }
    }

    // A depth-first search meets every other cycle as a call of a function that is still open.
    let mut visits: Vec<_> =
        marked.iter().map(|&is_marked| if is_marked { Visit::Done } else { Visit::NotYet }).collect();
    for root in 0..bodies.len() {
        if visits[root] != Visit::NotYet {
            continue;
        }
        let mut path = vec![root];
        while let Some(&function) = path.last() {
            visits[function] = Visit::Open;
            match callees[function].pop().map(|callee| (callee, visits[callee])) {
                Some((callee, Visit::NotYet)) => path.push(callee),
                Some((callee, Visit::Open)) => marked[callee] = true,
                Some((_, Visit::Done)) => {}
                None => {
                    visits[function] = Visit::Done;
                    path.pop();
                }
            }
        }
    }
    Ok(marked)
}
