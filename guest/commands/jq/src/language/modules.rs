//! `import`, `include` and `module`.

use bstr::ByteSlice;
use jaq_core::load::Arena;
use sandkeep_command::Process;
use sandkeep_runtime::fs;

use super::Library;
use super::lexer::{Kind, Token};
use super::parser::{Parsed, Parser};
use crate::json::parse_all;
use crate::value::{Object, Value};

/// Finds what a filter takes from outside: modules, data and the environment.
pub struct ModuleFinder {
    /// The process that runs the filter.
    pub process: Process,
    /// The folders from `-L`.
    pub folders: Vec<String>,
    /// The folder of the filter's file, or the working directory.
    pub origin: String,
}

impl ModuleFinder {
    /// `$ENV`
    pub fn environment(&self) -> Value {
        let entries = self.process.env.iter().map(|(name, value)| (name.as_slice().into(), value.as_slice().into()));
        entries.collect::<Object>().into()
    }

    /// The folders that are searched, as `get_search_list` gives them.
    pub fn search_list(&self) -> Vec<&str> {
        if self.folders.is_empty() { vec!["~/.jq"] } else { self.folders.iter().map(String::as_str).collect() }
    }

    /// The path and the content of a module that a file in the folder `importer` asks for.
    fn read(&self, name: &str, extension: &str, search: Option<&Value>, importer: &str) -> Parsed<(String, Vec<u8>)> {
        if name.split('/').any(|part| part == "..") {
            return Err(format!("Relative paths to modules may not traverse to parent directories ({name})"));
        }
        let home = self.process.variable("HOME").unwrap_or_default();
        let resolve = |base: &str, folder: &str| match folder.strip_prefix("~/") {
            Some(rest) => format!("{home}/{rest}"),
            None => fs::resolve(base, folder),
        };
        let asked = search.map(|search| search.as_array().unwrap_or(std::slice::from_ref(search)));
        let mut folders: Vec<_> = match asked {
            Some(asked) => asked.iter().filter_map(Value::as_str).map(|folder| resolve(importer, folder)).collect(),
            None => vec![self.process.cwd.to_string()],
        };
        folders.extend(self.search_list().iter().map(|folder| resolve(&self.process.cwd, folder)));
        let last = name.rsplit('/').next().unwrap_or(name);
        let places = [name.to_owned(), format!("{name}/jq/main"), format!("{name}/{last}")];
        let mut paths =
            folders.iter().flat_map(|folder| places.iter().map(move |place| format!("{folder}/{place}.{extension}")));
        paths
            .find_map(|path| Some((path.clone(), fs::read(&path).ok()?)))
            .ok_or_else(|| format!("module not found: {name}"))
    }

    /// `modulemeta`
    pub fn describe(&self, name: &str) -> Parsed<Value> {
        let arena = Arena::new();
        let mut parser = Parser::new("", &arena, Library::get());
        parser.finder = Some(self);
        let (path, content) = self.read(name, "jq", None, &self.origin)?;
        parser.module(path, &content).map(Value::from)
    }
}

impl<'s> Parser<'s> {
    /// Parses the directives at the start of a file, and brings what they ask for into scope. Gives the file's metadata.
    pub fn directives(&mut self) -> Parsed<Object> {
        let mut metadata = if self.accept("module") { self.metadata()? } else { Object::default() };
        let mut dependencies = Vec::new();
        while matches!(self.token.text, "import" | "include") {
            dependencies.push(self.nested(Self::dependency)?.into());
        }
        metadata.insert("deps".into(), Value::from_iter(dependencies));
        Ok(metadata)
    }

    /// A constant object, if there is one, and a semicolon.
    fn metadata(&mut self) -> Parsed<Object> {
        let token = self.token;
        if self.accept(";") {
            return Ok(Object::default());
        }
        match self.enclosed(";")?.as_constant() {
            Some(Value::Object(object)) => Ok(Object::clone(object)),
            Some(_) => self.error(token, "Module metadata must be an object"),
            None => self.error(token, "Module metadata must be constant"),
        }
    }

    fn dependency(&mut self) -> Parsed<Object> {
        let (is_import, token) = (self.advance().text == "import", self.token);
        let (Some(Value::String(name)), Some(finder)) = (self.string()?.as_constant().cloned(), self.finder) else {
            return self.error(token, "Import path must be constant");
        };
        let mut alias = None;
        if is_import {
            self.expect("as")?;
            let kind = if self.token.kind == Kind::Variable { Kind::Variable } else { Kind::Word };
            alias = Some(self.expect_kind(kind, "a name")?.text);
        }
        let mut description = self.metadata()?;
        let variable = alias.filter(|alias| alias.starts_with('$'));
        let importer = self.file.rsplit_once('/').map_or(finder.origin.as_str(), |split| split.0);
        let extension = if variable.is_some() { "json" } else { "jq" };
        match (finder.read(&name, extension, description.get("search"), importer), variable) {
            (Err(_), _) if description.get("optional").is_some_and(Value::is_truthy) => {}
            (Err(message), _) => return Err(message),
            (Ok((path, content)), Some(variable)) => {
                let data = match description.get("raw").is_some_and(Value::is_truthy) {
                    true => content.as_slice().into(),
                    false => {
                        parse_all(content).collect::<Parsed<Value>>().map_err(|message| format!("{path}: {message}"))?
                    }
                };
                let qualified = self.builder.arena.alloc(format!("{variable}::{}", &variable[1..]));
                self.bound.extend([(variable, Some(data.clone())), (qualified.as_str(), Some(data))]);
            }
            (Ok((path, content)), None) => {
                let outer = self.functions.len();
                self.module(path, &content)?;
                for (function, alias) in self.functions[outer..].iter_mut().zip(alias.into_iter().cycle()) {
                    function.name = self.builder.arena.alloc(format!("{alias}::{}", function.name));
                }
            }
        }
        if let Some(alias) = alias {
            description.insert("as".into(), alias.trim_start_matches('$').into());
        }
        description.insert("is_data".into(), variable.is_some().into());
        description.insert("relpath".into(), Value::String(name));
        Ok(description)
    }

    /// Parses a module in a scope of its own, then brings its definitions into this one. Gives its metadata.
    fn module(&mut self, path: String, content: &[u8]) -> Parsed<Object> {
        let outer =
            (self.source, self.file, self.token, std::mem::take(&mut self.functions), std::mem::take(&mut self.bound));
        self.source = self.builder.arena.alloc(content.to_str_lossy().into_owned());
        self.file = self.builder.arena.alloc(path);
        self.token = Token::at(self.source, 0);
        let mut metadata = self.directives()?;
        let borrowed = self.functions.len();
        while self.token.kind != Kind::End {
            let (definition, _) = self.definition()?;
            self.imported.push(definition);
        }
        let own = self.functions.split_off(borrowed);
        let signatures = own.iter().map(|function| format!("{}/{}", function.name, function.parameters.len()).into());
        metadata.insert("defs".into(), signatures.collect());
        (self.source, self.file, self.token, self.functions, self.bound) = outer;
        self.functions.extend(own);
        Ok(metadata)
    }
}
