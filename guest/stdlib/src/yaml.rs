//! The natives of `yaml` and `js-yaml`.

use std::rc::Rc;

use rquickjs::object::Property;
use rquickjs::{Array, Ctx, Exception, Function, IntoJs, Object, Result, Value};
use sandkeep_yaml::{Content, Flavor, Kind, Layout, MAX_DEPTH, Node, Rules, Stream};

use crate::bytes::poll;

/// Throws an error that has the `line` and the `column` of the fault.
fn read(ctx: &Ctx, text: &str, options: &Object) -> Result<Stream> {
    let rules = Rules { merges: options.get("merges")?, refuses_tags: options.get("refusesTags")? };
    sandkeep_yaml::read(text, rules).or_else(|error| {
        poll(ctx)?;
        let exception = Exception::from_message(ctx.clone(), &error.reason)?;
        exception.set("line", error.line)?;
        exception.set("column", error.column)?;
        Err(exception.throw())
    })
}

fn to_value<'js>(ctx: &Ctx<'js>, node: &Node, to_date: Option<&Function<'js>>) -> Result<Value<'js>> {
    poll(ctx)?;
    match &node.content {
        Content::Scalar(Kind::Null, _) => Ok(Value::new_null(ctx.clone())),
        Content::Scalar(Kind::Bool(truth), _) => truth.into_js(ctx),
        Content::Scalar(Kind::Number(number), _) => number.into_js(ctx),
        Content::Scalar(Kind::Timestamp, text) if let Some(to_date) = to_date => to_date.call((text.as_str(),)),
        Content::Scalar(_, text) => text.as_str().into_js(ctx),
        Content::Sequence(items) => {
            items.iter().map(|item| to_value(ctx, item, to_date)).collect::<Result<Vec<_>>>()?.into_js(ctx)
        }
        Content::Mapping(entries) => {
            let object = Object::new(ctx.clone())?;
            for (key, value) in entries {
                // Defined and not assigned, so that `__proto__` is a key like any other.
                let property = Property::from(to_value(ctx, value, to_date)?).writable().enumerable().configurable();
                object.prop(key.text(), property)?;
            }
            Ok(object.into_value())
        }
    }
}

/// The values of a text's documents.
fn parse<'js>(ctx: Ctx<'js>, text: String, options: Object<'js>) -> Result<Vec<Value<'js>>> {
    let (stream, to_date) = (read(&ctx, &text, &options)?, options.get::<_, Option<Function>>("toDate")?);
    stream.documents.iter().map(|document| to_value(&ctx, &document.root, to_date.as_ref())).collect()
}

/// The node of a tree that `internal/yaml` has made: a scalar's text after a letter for its kind, or an array of such a
/// letter and the members.
fn to_node(ctx: &Ctx, tree: &Value, depth: usize) -> Result<Rc<Node>> {
    poll(ctx)?;
    let Some(array) = tree.as_array().filter(|_| depth <= MAX_DEPTH) else {
        let marked: String = tree.get()?;
        return Ok(match marked.split_at_checked(1).unwrap_or_default() {
            ("z", text) => Node::scalar(Kind::Null, text),
            ("b", text) => Node::scalar(Kind::Bool(text == "true"), text),
            ("n", text) => Node::scalar(Kind::Number(text.replace(".inf", "inf").parse().unwrap_or(f64::NAN)), text),
            ("d", text) => Node::scalar(Kind::Timestamp, text),
            (_, text) => Node::scalar(Kind::Text, text),
        });
    };
    let members = members(ctx, array, depth)?;
    let content = match array.get::<String>(0)?.as_str() {
        "m" => Content::Mapping(
            members.as_chunks::<2>().0.iter().map(|[key, value]| (key.clone(), value.clone())).collect(),
        ),
        _ => Content::Sequence(members),
    };
    Ok(Rc::new(content.into()))
}

fn members(ctx: &Ctx, array: &Array, depth: usize) -> Result<Vec<Rc<Node>>> {
    array.iter::<Value>().skip(1).map(|member| to_node(ctx, &member?, depth + 1)).collect()
}

fn layout(options: &Object) -> Result<Layout> {
    Ok(Layout {
        flavor: if options.get::<_, String>("flavor")? == "yaml" { Flavor::Yaml } else { Flavor::JsYaml },
        indent: options.get::<_, usize>("indent")?.clamp(1, 16),
        indents_sequences: options.get("indentsSequences")?,
        quote: options.get::<_, Option<String>>("quote")?.map(|quote| if quote == "'" { '\'' } else { '"' }),
        forces_quotes: options.get("forcesQuotes")?,
    })
}

fn write<'js>(ctx: Ctx<'js>, tree: Value<'js>, options: Object<'js>) -> Result<String> {
    Ok(sandkeep_yaml::write(&*to_node(&ctx, &tree, 0)?, layout(&options)?))
}

/// The text of one of a text's documents with a new value, if its comments and anchors can be kept.
fn revise<'js>(
    ctx: Ctx<'js>,
    text: String,
    position: usize,
    tree: Value<'js>,
    options: Object<'js>,
) -> Result<Option<String>> {
    Ok(read(&ctx, &text, &options)?.revise(position, &*to_node(&ctx, &tree, 0)?, layout(&options)?))
}

pub(crate) fn natives<'js>(ctx: &Ctx<'js>, native: &Object<'js>) -> Result<()> {
    native.set("maxDepth", MAX_DEPTH)?;
    functions!(ctx, native, {
        "parse": parse,
        "revise": revise,
        "write": write,
    })
}
