//! The natives of `sqlite`. Each that can run SQL takes the function that answers the calls of a script's SQL functions.

use std::cell::{RefCell, RefMut};

use rquickjs::convert::List;
use rquickjs::function::Rest;
use rquickjs::{
    Array, BigInt, Ctx, Error, Exception, FromJs, Function, IntoJs, Object, Result, Type, TypedArray, Value,
};
use sandkeep_command::time::local_zone;
use sandkeep_sqlite::{self as sqlite, Call, Connection, Options, Statement, with_functions};

use crate::bytes::{Data, poll, to_text};
use crate::handle::Handle;
use crate::rows::{Rows, Shape};

/// The largest integer that a number holds exactly, with all below it.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

type Database = Handle<Connection>;
type Prepared = Handle<RefCell<Statement>>;

/// Gives the exception that `thrown` has raised a `code`.
fn with_code(ctx: &Ctx, code: &str, thrown: Error) -> Error {
    let error = ctx.catch();
    _ = error.as_object().map(|error| error.set("code", code));
    _ = ctx.throw(error);
    thrown
}

fn throw(ctx: &Ctx, error: &sqlite::Error) -> Error {
    let make = || {
        let exception = Exception::from_message(ctx.clone(), &error.message)?;
        exception.set("code", if error.is_misuse() { "ERR_INVALID_STATE" } else { "ERR_SQLITE_ERROR" })?;
        if !error.is_misuse() {
            exception.set("errcode", error.code)?;
            exception.set("errstr", error.code_text())?;
        }
        Ok(exception)
    };
    make().map_or_else(|error| error, Exception::throw)
}

/// SQLite's outcome, which becomes a value or an exception.
struct Outcome<T>(sqlite::Result<T>);

impl<'js, T: IntoJs<'js>> IntoJs<'js> for Outcome<T> {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        self.0.map_err(|error| throw(ctx, &error))?.into_js(ctx)
    }
}

fn integer<'js>(ctx: &Ctx<'js>, number: i64, is_big: bool) -> Result<Value<'js>> {
    if is_big {
        return BigInt::from_i64(ctx.clone(), number)?.into_js(ctx);
    }
    if number.unsigned_abs() > MAX_SAFE_INTEGER {
        let message = format!("Value is too large to be represented as a JavaScript number: {number}");
        return Err(with_code(ctx, "ERR_OUT_OF_RANGE", Exception::throw_range(ctx, &message)));
    }
    Ok(Value::new_number(ctx.clone(), number as f64))
}

fn to_js<'js>(ctx: &Ctx<'js>, value: &sqlite::Value, has_big_integers: bool) -> Result<Value<'js>> {
    match value {
        sqlite::Value::Null => Ok(Value::new_null(ctx.clone())),
        sqlite::Value::Integer(number) => integer(ctx, *number, has_big_integers),
        sqlite::Value::Real(number) => Ok(Value::new_float(ctx.clone(), *number)),
        sqlite::Value::Text(text) => to_text(ctx, text)?.into_js(ctx),
        sqlite::Value::Blob(blob) => TypedArray::<u8>::new_copy(ctx.clone(), blob)?.into_js(ctx),
    }
}

/// The value for SQL, if there is one. `statement.js` has made views `Uint8Array`s, and checked the range of `BigInt`s.
fn from_js<'js>(ctx: &Ctx<'js>, value: Value<'js>) -> Option<sqlite::Value<'static>> {
    let bytes = |value| Some(Data::from_js(ctx, value).ok()?.bytes().into_owned().into());
    Some(match value.type_of() {
        Type::Null => sqlite::Value::Null,
        Type::Int | Type::Float => sqlite::Value::Real(value.as_number()?),
        Type::BigInt => sqlite::Value::Integer(value.into_big_int()?.to_i64().ok()?),
        Type::String => sqlite::Value::Text(bytes(value)?),
        _ => sqlite::Value::Blob(bytes(value)?),
    })
}

/// Runs SQL, whose functions call `answer(id, phase, group, ...arguments)`. What that throws is thrown from here.
fn running<'js, T>(ctx: &Ctx<'js>, answer: &Function<'js>, action: impl FnOnce() -> sqlite::Result<T>) -> Result<T> {
    let thrown = RefCell::new(None);
    let ask = |Call { id, phase, group, arguments }: Call| {
        // The lowest bit of a function's id says whether it takes `BigInt`s.
        let arguments = arguments.iter().map(|value| to_js(ctx, value, id & 1 == 1)).collect::<Result<_>>()?;
        answer.call::<_, Value>((id >> 1, phase as u8, group, Rest::<Value>(arguments)))
    };
    let serve = |call: Call| {
        let answered = thrown.borrow().is_none().then_some(call).map(ask).ok_or_else(String::new)?;
        let value = answered.map_err(|_| {
            thrown.replace(Some(ctx.catch()));
            String::new()
        })?;
        from_js(ctx, value).ok_or_else(|| "Returned JavaScript value cannot be converted to a SQLite value".to_owned())
    };
    let result = with_functions(&serve, action);
    match thrown.into_inner() {
        Some(exception) => Err(ctx.throw(exception)),
        None => result.map_err(|error| throw(ctx, &error)),
    }
}

fn open(
    name: String,
    directory: String,
    zone: Option<String>,
    is_read_only: bool,
    has_foreign_keys: bool,
    allows_double_quotes: bool,
) -> Outcome<Database> {
    let options = Options { is_read_only, has_foreign_keys, refuses_double_quoted_strings: !allows_double_quotes };
    Outcome(Connection::open(&name, &directory, local_zone(zone.as_deref()), options).map(Handle::new))
}

fn execute<'js>(ctx: Ctx<'js>, database: Database, sql: Data<'js>, answer: Function<'js>) -> Result<()> {
    let sql = sql.bytes().into_owned();
    running(&ctx, &answer, || database.execute(sql))
}

fn declare(database: Database, name: String, settings: Object) -> Result<Outcome<()>> {
    let function = sqlite::Function {
        id: (settings.get::<_, usize>("id")? << 1) | usize::from(settings.get::<_, bool>("useBigIntArguments")?),
        arity: settings.get("arity")?,
        is_aggregate: settings.get("isAggregate")?,
        has_inverse: settings.get("hasInverse")?,
        is_deterministic: settings.get("deterministic")?,
        is_direct_only: settings.get("directOnly")?,
    };
    Ok(Outcome(database.declare(&name, function)))
}

fn serialize<'js>(ctx: Ctx<'js>, database: Database, schema: String) -> Result<TypedArray<'js, u8>> {
    let bytes = database.serialize(&schema).map_err(|error| throw(&ctx, &error))?;
    TypedArray::new(ctx, bytes)
}

pub(crate) fn connection_natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    functions!(ctx, native, {
        "open": open,
        "close": |database: Database| Outcome(database.close()),
        "execute": execute,
        "prepare": |database: Database, sql: Data| Outcome(database.prepare(sql.bytes()).map(|it| Handle::new(RefCell::new(it)))),
        "declare": declare,
        "setDefensive": |database: Database, is_on: bool| Outcome(database.set_defensive(is_on)),
        "isInTransaction": |database: Database| Outcome(database.is_in_transaction()),
        "location": |database: Database, schema: String| Outcome(database.location(&schema).map(|(path, _)| path)),
        "copy": |from: Database, schema: String, to: Database, target: String| Outcome(from.copy_to(&schema, &to, &target)),
        "serialize": serialize,
        "deserialize": |database: Database, schema: String, data: Data| Outcome(database.deserialize(&schema, &data.bytes())),
    })
}

/// Fails where a statement's own SQL function uses it.
fn idle(statement: &Prepared) -> sqlite::Result<RefMut<'_, Statement>> {
    statement.try_borrow_mut().map_err(|_| sqlite::Error::misuse("statement is already running"))
}

/// Takes a statement back to its start, and sets its parameters, from 1 on, to `values`.
fn bind<'js>(ctx: Ctx<'js>, statement: Prepared, values: Array<'js>) -> Result<()> {
    let fail = |error| throw(&ctx, &error);
    idle(&statement).and_then(|mut statement| statement.clear()).map_err(fail)?;
    for (index, value) in (1..).zip(values.iter::<Value>()) {
        let Some(value) = from_js(&ctx, value?) else {
            let message = format!("Provided value cannot be bound to SQLite parameter {index}.");
            return Err(with_code(&ctx, "ERR_INVALID_ARG_TYPE", Exception::throw_type(&ctx, &message)));
        };
        idle(&statement).and_then(|mut statement| statement.bind(index, &value)).map_err(fail)?;
    }
    Ok(())
}

fn run<'js>(
    ctx: Ctx<'js>,
    statement: Prepared,
    database: Database,
    answer: Function<'js>,
    is_big: bool,
) -> Result<Object<'js>> {
    let [changes, _, row_id] = running(&ctx, &answer, || idle(&statement)?.run().and_then(|()| database.changes()))?;
    let number = |number: i64| integer(&ctx, number, is_big || number.unsigned_abs() > MAX_SAFE_INTEGER);
    let result = Object::new(ctx.clone())?;
    result.set("changes", number(changes)?)?;
    result.set("lastInsertRowid", number(row_id)?)?;
    Ok(result)
}

/// The next row in an array, or with `reads_all` all that are left.
fn read<'js>(
    ctx: Ctx<'js>,
    statement: Prepared,
    answer: Function<'js>,
    reads_all: bool,
    are_arrays: bool,
    is_big: bool,
) -> Result<Array<'js>> {
    let mut statement = idle(&statement).map_err(|error| throw(&ctx, &error))?;
    let (table, mut rows) = (Array::new(ctx.clone())?, None);
    let mut add = |row: &mut sqlite::Row, count: usize| {
        let rows = match &mut rows {
            Some(rows) => rows,
            none => none.insert(if are_arrays {
                Rows::new(&ctx, &Shape::Array)?
            } else {
                Rows::new(&ctx, &Shape::BareObject(&row.names()))?
            }),
        };
        for index in 0..row.width() {
            match row.value(index) {
                sqlite::Value::Text(text) => rows.push_text(&text)?,
                sqlite::Value::Real(number) => rows.push_number(number),
                value => rows.push_value(&to_js(&ctx, &value, is_big)?),
            }
        }
        rows.finish(&table, count).and_then(|()| poll(&ctx))
    };
    let added = running(&ctx, &answer, || {
        let mut count = 0;
        while let Some(mut row) = statement.step()? {
            let added = add(&mut row, count);
            if added.is_err() || !reads_all {
                return Ok(added);
            }
            count += 1;
        }
        Ok(Ok(()))
    });
    added.flatten().inspect_err(|_| _ = statement.reset())?;
    Ok(table)
}

/// A column's name, and where its values come from.
type Column = List<(String, Vec<Option<String>>)>;

fn columns(statement: Prepared) -> Outcome<Vec<Column>> {
    let columns = idle(&statement).and_then(|statement| statement.columns());
    Outcome(
        columns.map(|columns| columns.into_iter().map(|column| List((column.name, column.origin.into()))).collect()),
    )
}

pub(crate) fn statement_natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    functions!(ctx, native, {
        "bind": bind,
        "run": run,
        "read": read,
        "columns": columns,
        "reset": |statement: Prepared| Outcome(idle(&statement).and_then(|mut statement| statement.reset())),
        "isUnderWay": |statement: Prepared| Outcome(idle(&statement).and_then(|statement| statement.is_under_way())),
        "parameters": |statement: Prepared| Outcome(idle(&statement).and_then(|statement| statement.parameters())),
        "sql": |statement: Prepared, is_expanded: bool| Outcome(idle(&statement).and_then(|it| it.sql(is_expanded))),
    })
}
