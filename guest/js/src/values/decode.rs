//! Values that come into a script.

use rquickjs::{BigInt, Ctx, Exception, Function, IntoJs, Object, Result, TypedArray, Value};
use sandkeep_runtime::protocol::value::{ESCAPE, Escape};

use super::{Crossing, is_first_edition};
use crate::json;
use crate::realm::Realm;

/// Reads a value.
pub fn decode<'js>(ctx: &Ctx<'js>, value: &Crossing) -> Result<Value<'js>> {
    if value.is_undefined() {
        return Ok(Value::new_undefined(ctx.clone()));
    }
    let read = json::read_escaped(ctx, value.json(), &|content| unescape(ctx, value, content).ok());
    if let Some(read) = read {
        return Ok(read);
    }
    if !value.json().contains(ESCAPE) {
        return ctx.json_parse(value.json());
    }
    let whole = value.clone();
    let revive = Function::new(ctx.clone(), move |ctx: Ctx<'js>, content: String| unescape(&ctx, &whole, &content))?;
    Realm::current().call(ctx, ("internal/values", "parse"), (value.json(), revive))
}

/// What the text after an escape's U+0000 stands for.
fn unescape<'js>(ctx: &Ctx<'js>, whole: &Crossing, content: &str) -> Result<Value<'js>> {
    match Escape::parse(content) {
        Some(Escape::Bytes(range)) => {
            let bytes =
                whole.bytes().get(range).ok_or_else(|| Exception::throw_type(ctx, "A value lacks its bytes"))?;
            let array = TypedArray::<u8>::new_copy(ctx.clone(), bytes)?;
            if !is_first_edition() {
                let class: Object = Realm::current().module(ctx, "buffer")?.get("Buffer")?;
                array.as_object().set_prototype(Some(&class.get("prototype")?))?;
            }
            Ok(array.into_value())
        }
        Some(Escape::BigInt(digits)) => match digits.parse() {
            Ok(number) => Ok(BigInt::from_i64(ctx.clone(), number)?.into_value()),
            Err(_) => Realm::current().call(ctx, ("internal/values", "toBigInt"), (digits,)),
        },
        Some(Escape::Number(name)) => Ok(Value::new_float(ctx.clone(), name.parse().unwrap_or(f64::NAN))),
        None => content.into_js(ctx),
    }
}
