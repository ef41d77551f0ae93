//! The run's process: its streams, its timers and its shell.

use std::rc::Rc;

use bstr::ByteSlice;
use rquickjs::{Ctx, Exception, Function, IntoJs, Object, Persistent, Result, TypedArray, Value};
use sandkeep_command::Stream;
use sandkeep_runtime::fs::{self, FileKind};
use sandkeep_runtime::{Errno, monotonic_ms};

use super::{define, run_state};
use crate::realm::Realm;
use crate::run::{Completion, Run, completion};
use crate::{dates, quickjs, streams};

/// The version of Node whose behaviour this follows.
pub const NODE_VERSION: &str = "24.0.0";

/// The file that a run's script takes itself to be, in the working directory.
pub const SCRIPT_FILE: &str = "script.js";

/// A string as UTF-8, or the content of a `Uint8Array`.
fn bytes(data: Value) -> Result<Vec<u8>> {
    let Some(text) = data.as_string() else { return Ok(quickjs::copy_bytes(&data.get()?)) };
    let mut bytes = text.clone().to_cstring()?.as_bytes().to_vec();
    // A lone surrogate and the replacement character are three bytes each.
    let mut start = 0;
    while let Some(index) = bytes[start..].find_byte(0xed) {
        start += index + 3;
        if bytes[start - 2] >= 0xa0 {
            bytes[start - 3..start].copy_from_slice("\u{fffd}".as_bytes());
        }
    }
    Ok(bytes)
}

/// Throws an error with a `code`, as Node's own have, unless the run is ending.
fn throw_errno(ctx: &Ctx, errno: Errno, action: &str) -> rquickjs::Error {
    let error = Run::current(ctx).and_then(|_| {
        let error = Exception::from_message(ctx.clone(), &format!("{}: {errno}, {action}", errno.code()))?;
        error.set("code", errno.code())?;
        Ok(error.throw())
    });
    error.unwrap_or_else(|error| error)
}

fn write<'js>(ctx: Ctx<'js>, number: u32, data: Value<'js>) -> Result<()> {
    let run = Run::current(&ctx)?;
    let written = run.output.write(number, run.process.descriptors.get(number), &bytes(data)?);
    written.map_err(|errno| throw_errno(&ctx, errno, "write"))
}

/// Calls back with the next bytes of standard input. There are none at its end, or if it cannot be read.
fn read<'js>(ctx: Ctx<'js>, callback: Function<'js>) -> Result<u32> {
    let run = Run::current(&ctx)?;
    let stdin = run.process.descriptors.get(0);
    Ok(run.start(callback, async move {
        let chunk = stdin.read().await.unwrap_or_default();
        completion(move |ctx| TypedArray::<u8>::new_copy(ctx.clone(), chunk)?.into_js(ctx))
    }))
}

fn read_now<'js>(ctx: Ctx<'js>, most: f64) -> Result<TypedArray<'js, u8>> {
    match streams::read_now(&Run::current(&ctx)?.process.descriptors.get(0), most as usize) {
        Some(read) => TypedArray::new_copy(ctx.clone(), read.map_err(|errno| throw_errno(&ctx, errno, "read"))?),
        None => {
            Run::current(&ctx)?;
            let advice = "Standard input is a pipe that is still open. Use `for await (const chunk of process.stdin)`";
            Err(Exception::throw_message(&ctx, advice))
        }
    }
}

/// For `stdio.js` and `console.js`.
pub fn stdio<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    define!(ctx, native, "run" => run_state, "write" => write, "read" => read, "readNow" => read_now)
}

fn nothing() -> Completion {
    completion(|ctx| Ok(Value::new_undefined(ctx.clone())))
}

/// Calls back after this long. With no delay it waits only for the other tasks to have a turn.
fn wait<'js>(ctx: Ctx<'js>, delay_ms: u32, callback: Function<'js>) -> Result<u32> {
    let run = Run::current(&ctx)?;
    let timer = (delay_ms > 0).then(|| sandkeep_runtime::sleep(delay_ms.into()));
    Ok(run.start(callback, async move {
        match timer {
            Some(timer) => timer.await,
            None => sandkeep_runtime::yield_now().await,
        }
        nothing()
    }))
}

/// For `timers.js`.
pub fn timers<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    define!(ctx, native,
        "run" => run_state,
        "wait" => wait,
        "cancel" => |ctx: Ctx, id: u32| Run::current(&ctx).map(|run| drop(run.cancel(id))),
        "keepAlive" => |ctx: Ctx, id: u32, keeps_alive: bool| Run::current(&ctx).map(|run| run.keep_alive(id, keeps_alive)),
    )
}

fn exit(ctx: Ctx, code: i32) -> Result<()> {
    Run::current(&ctx)?.exit_code.set(Some(code as u8));
    Err(Realm::current().halt(&ctx))
}

fn next_tick<'js>(ctx: Ctx<'js>, callback: Function<'js>) -> Result<()> {
    Run::current(&ctx)?.ticks.borrow_mut().push_back(Persistent::save(&ctx, callback));
    Ok(())
}

fn environment(ctx: Ctx) -> Result<Object> {
    let variables = Object::new(ctx.clone())?;
    for (name, value) in Run::current(&ctx)?.process.env.iter() {
        variables.set(&*name.to_str_lossy(), &*value.to_str_lossy())?;
    }
    Ok(variables)
}

/// The real path of a directory.
fn directory(ctx: Ctx, base: String, path: String) -> Result<String> {
    let found = fs::real_path(&fs::resolve(&base, &path)).and_then(|found| match fs::stat(&found)?.kind {
        FileKind::Directory => Ok(found),
        _ => Err(Errno::NotDirectory),
    });
    found.map_err(|errno| throw_errno(&ctx, errno, &format!("chdir '{path}'")))
}

/// For `process.js`.
pub fn process<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    native.set("version", NODE_VERSION)?;
    define!(ctx, native,
        "run" => run_state,
        "write" => write,
        "exit" => exit,
        "nextTick" => next_tick,
        "environment" => environment,
        "followsTz" => dates::follows_tz,
        "setZone" => |ctx: Ctx, name: String| Run::current(&ctx).map(|run| dates::set_zone(&run, &name)),
        "directory" => directory,
        "cwd" => |ctx: Ctx| Run::current(&ctx).map(|run| run.process.cwd.to_string()),
        "arguments" => |ctx: Ctx| Run::current(&ctx).map(|run| run.arguments.clone()),
        "monotonicMs" => || monotonic_ms() as f64,
    )
}

/// Calls back with `{ stdout, stderr, exitCode }`.
fn start_shell<'js>(ctx: Ctx<'js>, script: Value<'js>, options: Object<'js>, callback: Function<'js>) -> Result<u32> {
    let run = Run::current(&ctx)?;
    let mut process = run.process.clone();
    process.cwd = directory(ctx.clone(), options.get("base")?, options.get("cwd")?)?.into();
    let variables = options.get::<_, Object>("env")?.props::<String, Value>();
    let variables =
        variables.map(|variable| variable.and_then(|(name, value)| Ok((name.into(), bytes(value)?.into()))));
    process.env = Rc::new(variables.collect::<Result<_>>()?);
    let [stdout, stderr] = [Stream::capture(), Stream::capture()];
    process.descriptors.set(0, Stream::from_bytes(bytes(options.get("stdin")?)?));
    process.descriptors.set(1, stdout.clone());
    process.descriptors.set(2, stderr.clone());
    let script = bytes(script)?;
    Ok(run.start(callback, async move {
        let status = process.shell(script).await;
        completion(move |ctx| {
            let result = Object::new(ctx.clone())?;
            result.set("stdout", &*stdout.take_captured().to_str_lossy())?;
            result.set("stderr", &*stderr.take_captured().to_str_lossy())?;
            result.set("exitCode", status)?;
            Ok(result.into_value())
        })
    }))
}

/// For `shell.js`.
pub fn shell<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    define!(ctx, native, "start" => start_shell)
}
