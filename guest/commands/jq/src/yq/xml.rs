//! XML as values. An attribute is a key that begins with `+@`, and the text beside attributes or elements is `+content`.
//! Elements of one name become an array. No entity is read but XML's five, so none can name a file or multiply.

use std::rc::Rc;

use encoding_rs::Encoding;
use quick_xml::escape::{escape, partial_escape, resolve_xml_entity};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use sandkeep_yaml::MAX_DEPTH;

use crate::value::{Object, Value};

const ATTRIBUTE: &str = "+@";
const CONTENT: &str = "+content";
const DIRECTIVE: &str = "+directive";
const INSTRUCTION: &str = "+p_";

type Result<T> = std::result::Result<T, String>;

/// The encoding that a declaration names, if the declaration itself is in ASCII.
pub fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let Ok(Event::Decl(declaration)) = Reader::from_reader(bytes).read_event() else { return None };
    declaration.encoder().filter(|encoding| encoding.is_ascii_compatible())
}

/// An element that has begun.
#[derive(Default)]
struct Element {
    name: String,
    members: Object,
    /// The pieces of text between its children, and the one that is being read.
    pieces: Vec<Value>,
    text: String,
}

impl Element {
    fn new(start: &BytesStart) -> Result<Self> {
        let mut element = Self { name: start.name().0.to_owned(), ..Self::default() };
        for attribute in start.attributes() {
            let attribute = attribute.map_err(|error| error.to_string())?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|error| error.to_string())?;
            element.members.insert([ATTRIBUTE, attribute.key.0].concat().into(), (*value).into());
        }
        Ok(element)
    }

    fn end_piece(&mut self) {
        self.pieces.extend(Some(self.text.trim_ascii()).filter(|piece| !piece.is_empty()).map(Value::from));
        self.text.clear();
    }

    fn add(&mut self, name: &str, value: Value) {
        self.end_piece();
        let is_repeated = self.members.get(name).is_some();
        match self.members.slot(name.into()) {
            Value::Array(earlier) => Rc::make_mut(earlier).push(value),
            slot if is_repeated => *slot = vec![std::mem::take(slot), value].into(),
            slot => *slot = value,
        }
    }

    fn into_value(mut self) -> Value {
        self.end_piece();
        let content = if self.pieces.len() > 1 { Some(self.pieces.into()) } else { self.pieces.pop() };
        match content {
            content if self.members.len() == 0 => content.unwrap_or_default(),
            None => self.members.into(),
            Some(content) => {
                let members = self.members.iter().map(|(key, value)| (key.clone(), value.clone()));
                [(CONTENT.into(), content)].into_iter().chain(members).collect::<Object>().into()
            }
        }
    }
}

/// The value of a document.
pub fn read(text: &str) -> Result<Value> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    compose(&mut reader).map_err(|reason| {
        let before = &text.as_bytes()[..text.len().min(reader.buffer_position() as usize)];
        format!("{reason} at line {}", 1 + memchr::memchr_iter(b'\n', before).count())
    })
}

fn compose(reader: &mut Reader<&[u8]>) -> Result<Value> {
    let (mut ancestors, mut element) = (Vec::<Element>::new(), Element::default());
    loop {
        sandkeep_runtime::poll().map_err(|_| "interrupted")?;
        match reader.read_event().map_err(|error| error.to_string())? {
            Event::Start(_) if ancestors.len() >= MAX_DEPTH => {
                return Err(format!("elements nest deeper than {MAX_DEPTH} levels"));
            }
            Event::Start(start) => ancestors.push(std::mem::replace(&mut element, Element::new(&start)?)),
            Event::End(_) => {
                let mut child = std::mem::replace(&mut element, ancestors.pop().ok_or("an end tag has no start")?);
                element.add(&std::mem::take(&mut child.name), child.into_value());
            }
            Event::Text(text) => element.text.push_str(&text.xml10_content()),
            Event::CData(text) => element.text.push_str(&text.xml10_content()),
            Event::GeneralRef(entity) => match entity.resolve_char_ref().map_err(|error| error.to_string())? {
                Some(character) => element.text.push(character),
                None => {
                    let refusal = || format!("the entity &{}; is not one of XML's own", &*entity);
                    element.text.push_str(resolve_xml_entity(&entity).ok_or_else(refusal)?);
                }
            },
            Event::Decl(declaration) => element.add("+p_xml", declaration.trim_start_matches("xml").trim().into()),
            Event::PI(instruction) => {
                element.add(&[INSTRUCTION, instruction.target()].concat(), instruction.content().trim().into())
            }
            Event::DocType(text) => element.add(DIRECTIVE, format!("DOCTYPE {}", text.xml10_content()).into()),
            Event::Comment(_) | Event::Empty(_) => {}
            Event::Eof if ancestors.is_empty() => return Ok(element.into_value()),
            Event::Eof => return Err(format!("<{}> is not closed", element.name)),
        }
        if ancestors.is_empty() && !element.text.trim_ascii().is_empty() {
            return Err("text stands outside the root element".into());
        }
    }
}

struct Writer {
    out: String,
    indent: usize,
}

/// The text of an object.
pub fn write(value: &Value, indent: usize) -> Result<String> {
    let Value::Object(object) = value else { return Err("only an object can be written as XML".into()) };
    if let Some((key, _)) = object.iter().find(|(key, _)| key.starts_with(ATTRIBUTE) || ***key == *CONTENT) {
        return Err(format!("{} needs an element around it", &**key));
    }
    let mut writer = Writer { out: String::new(), indent };
    object.iter().try_for_each(|(name, value)| writer.member(name, value, 0))?;
    Ok(writer.out + "\n")
}

fn checked_name(name: &str) -> Result<&str> {
    let is_valid = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|next| next.is_alphanumeric() || "_-.:".contains(next));
    if is_valid { Ok(name) } else { Err(format!("'{name}' cannot be a name in XML")) }
}

/// The text of a scalar, unless it holds one of `forbidden`.
fn scalar(value: &Value, forbidden: &[&str]) -> Result<String> {
    let text = if let Value::Null = value { "".into() } else { value.to_text() };
    let has_control = text.chars().any(|next| next < ' ' && !matches!(next, '\t' | '\n' | '\r'));
    if value.is_container() || has_control || forbidden.iter().any(|part| text.contains(part)) {
        return Err(format!("{} cannot be text here in XML", value.described()));
    }
    Ok(text.to_string())
}

impl Writer {
    fn new_line(&mut self, depth: usize) {
        if self.indent > 0 && !self.out.is_empty() {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n(' ', self.indent * depth));
        }
    }

    fn member(&mut self, name: &str, value: &Value, depth: usize) -> Result<()> {
        if let Value::Array(items) = value {
            return items.iter().try_for_each(|item| self.member(name, item, depth));
        }
        self.new_line(depth);
        match name.strip_prefix(INSTRUCTION) {
            Some(target) => self.out.extend(["<?", checked_name(target)?, " ", &scalar(value, &["?>"])?, "?>"]),
            None if name == DIRECTIVE => self.out.extend(["<!", &scalar(value, &[">"])?, ">"]),
            None if name == CONTENT => self.out.push_str(&partial_escape(scalar(value, &[])?)),
            None => self.element(checked_name(name)?, value, depth)?,
        }
        Ok(())
    }

    fn element(&mut self, name: &str, value: &Value, depth: usize) -> Result<()> {
        self.out.extend(["<", name]);
        let (mut text, mut children) = (value, Vec::new());
        if let Value::Object(object) = value {
            text = &Value::Null;
            for (key, member) in object.iter() {
                match key.strip_prefix(ATTRIBUTE) {
                    Some(key) => {
                        let escaped = escape(scalar(member, &[])?).replace('\n', "&#10;").replace('\t', "&#9;");
                        self.out.extend([" ", checked_name(key)?, "=\"", &escaped, "\""]);
                    }
                    None if **key == *CONTENT && !member.is_container() => text = member,
                    None => children.push((key, member)),
                }
            }
        }
        self.out.extend([">", &partial_escape(scalar(text, &[])?)]);
        children.iter().try_for_each(|(key, member)| self.member(key, member, depth + 1))?;
        if !children.is_empty() {
            self.new_line(depth);
        }
        self.out.extend(["</", name, ">"]);
        Ok(())
    }
}
