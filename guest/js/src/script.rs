//! A run of the sandbox: from its source to its outcome.

use std::rc::Rc;

use rquickjs::function::This;
use rquickjs::{Ctx, Function, Result, Value};
use sandkeep_command::Process;
use sandkeep_runtime::protocol::{Outcome, ScriptError};

use crate::event_loop::{Ending, EventLoop};
use crate::realm::Realm;
use crate::run::Run;
use crate::source::{self, Mode, Prepared, Script};
use crate::values::{Crossing, Purpose};
use crate::{errors, natives, values};

/// Compiles a script into the function that runs it in the top-level scope.
pub fn instantiate<'js>(ctx: &Ctx<'js>, script: Rc<Script>) -> Result<Function<'js>> {
    let realm = Realm::current();
    let wrapper: Function = realm.evaluate(ctx, script)?.get()?;
    wrapper.call((realm.module(ctx, "internal/scope")?,))
}

fn failure(error: ScriptError) -> Outcome {
    Outcome { exit_code: 1, error: Some(error), ..Outcome::default() }
}

/// A script's value. The last expression is often there for its effect, so it never fails the run.
fn encode<'js>(ctx: &Ctx<'js>, value: Value<'js>, is_implicit: bool) -> Result<Crossing> {
    if !is_implicit {
        return values::encode(value, Purpose::Result, "The script's value cannot be returned");
    }
    let realm = Realm::current();
    if value.is_function()
        || (value.is_object() && realm.call(ctx, ("internal/values", "isByproduct"), (value.clone(),))?)
    {
        return Ok(Crossing::default());
    }
    values::encode(value, Purpose::Result, "The last expression's value is left out").or_else(|error| {
        let error = errors::thrown(ctx, error);
        if !values::is_first_edition() {
            realm.call::<()>(ctx, ("internal/values", "warn"), (error,))?;
        }
        Ok(Crossing::default())
    })
}

/// Runs a script in the sandbox's realm.
pub async fn run(source: String, process: Process) -> Outcome {
    let mut outcome = run_source(&source, process).await;
    if let Some(error) = &mut outcome.error {
        errors::add_advice(error, &source);
    }
    outcome
}

async fn run_source(source: &str, process: Process) -> Outcome {
    let realm = Realm::main();
    let name = format!("script-{}", realm.runs.get() + 1);
    let prepared = source::prepare(&name, source, Mode::Script, &mut realm.names.borrow_mut());
    let Prepared { script, mentions, has_implicit_value, has_functions, .. } = match prepared {
        Ok(prepared) => prepared,
        Err(error) => return failure(errors::from_syntax_error(error)),
    };
    realm.forget_scripts(None);
    let arguments = vec![process.path(natives::SCRIPT_FILE.as_bytes())];
    let events = EventLoop::new(realm.clone(), Run::new(process, arguments));
    if natives::DISCOVERY.iter().any(|name| mentions.contains(*name)) {
        natives::fetch_catalog(&events.run).await;
    }

    let mut is_compiled = false;
    let ending = events.drive(|ctx| {
        realm.call::<()>(ctx, ("internal/scope", "settle"), ())?;
        natives::define_tools(ctx, &mentions)?;
        let main = instantiate(ctx, Rc::new(script))?;
        is_compiled = true;
        main.call((This(ctx.globals()),))
    });
    let finished = match ending.await {
        Ending::Returned(value) => match events.attempt(|ctx| encode(ctx, value.restore(ctx)?, has_implicit_value)) {
            Ok(value) => events.finish().await.map(|exit_code| Outcome { value, exit_code, error: None }),
            Err(ending) => Err(ending),
        },
        ending => Err(ending),
    };
    let outcome = match finished {
        Ok(outcome) => outcome,
        Err(Ending::Exited(exit_code)) => Outcome { exit_code, ..Outcome::default() },
        Err(Ending::Threw(thrown)) => {
            let error = realm.enter(|ctx| errors::report(ctx, thrown, &name));
            failure(if is_compiled { error } else { ScriptError { code: "SYNTAX_ERROR".into(), ..error } })
        }
        Err(Ending::Stalled | Ending::Stopped | Ending::Returned(_)) => std::future::pending().await,
    };
    if !has_functions {
        realm.forget_scripts(Some(&name));
    }
    outcome
}
