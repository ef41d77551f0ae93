//! Definitions, calls and variables: all that names resolve to.

use jaq_core::load::parse::{BinaryOp, Def};

use super::Language;
use super::lexer::{KEYWORDS, Kind, Token};
use super::node::{Facts, Form, Node, Outputs, Term};
use super::parser::{Parsed, Parser};
use crate::builtins;
use crate::value::{Object, Value};

/// A function that can be called.
#[derive(Clone)]
pub struct Function<'s> {
    /// What the filter calls it.
    pub name: &'s str,
    /// What jaq calls it. A filter's own functions have `#` and a number added, so that they hide no builtin from the
    /// terms that are built here. For a parameter `$name` that is not known to be called, this is the variable.
    pub target: &'s str,
    /// Its parameters. Those that begin with `$` take values.
    pub parameters: Vec<&'s str>,
    /// How many values it gives for one value of each parameter.
    pub outputs: Outputs,
    /// While its body is being parsed, whether it has called itself with its own filter parameters.
    pub loops: Option<bool>,
}

impl<'s> Parser<'s> {
    fn unique_name(&mut self, name: &str) -> &'s str {
        self.named += 1;
        self.builder.arena.alloc(format!("{name}#{}", self.named))
    }

    /// `def …; def …; body`
    pub fn definitions(&mut self) -> Parsed<Node<'s>> {
        let outer = self.functions.len();
        let (mut definitions, mut facts) = (Vec::new(), Facts::default());
        while self.token.text == "def" {
            let (definition, body) = self.definition()?;
            definitions.push(definition);
            facts = facts.and(body);
        }
        let body = self.pipe()?;
        self.functions.truncate(outer);
        let facts = facts.giving(Outputs::One).and(body.facts);
        Ok(Node::new(Term::Def(definitions, self.builder.boxed(body)), facts))
    }

    /// `def name(parameters): body;`, which stays in scope. Gives the facts of its body too.
    pub fn definition(&mut self) -> Parsed<(Def<&'s str>, Facts)> {
        let (start, outer) = (self.token, self.functions.len());
        let parsed = self.definition_as_known()?;
        let is_called = |name: &&str| name.strip_prefix('$').is_some_and(|name| self.is_called_value(name));
        if !parsed.0.args.iter().any(is_called) {
            return Ok(parsed);
        }
        self.token = start;
        self.functions.truncate(outer);
        self.definition_as_known()
    }

    fn is_called_value(&self, name: &str) -> bool {
        self.called_values.contains(&name.as_ptr().addr())
    }

    /// To jq, `def f($a): body` is `def f(a): a as $a | body`, where `a` gives all of the argument's outputs anew. That is
    /// slower than jaq's own value parameters, so it is built only once the body is known to call `a`.
    fn definition_as_known(&mut self) -> Parsed<(Def<&'s str>, Facts)> {
        self.expect("def")?;
        if KEYWORDS.contains(&self.token.text) {
            return self.unexpected("a name");
        }
        let name = self.expect_kind(Kind::Word, "a name")?.text;
        let (position, outer_bound) = (self.functions.len(), self.bound.len());
        let target = self.unique_name(name);
        self.functions.push(Function {
            name,
            target,
            parameters: Vec::new(),
            outputs: Outputs::Many,
            loops: Some(false),
        });
        let (mut args, mut bindings) = (Vec::new(), Vec::new());
        while self.accept(if args.is_empty() { "(" } else { ";" }) {
            let (name, target, outputs) = if self.token.kind == Kind::Variable {
                let variable = self.advance().text;
                self.bound.push((variable, None));
                let name = &variable[1..];
                // Later parameters follow suit, so that the first stays the outermost loop.
                if self.is_called_value(name) || !bindings.is_empty() {
                    let target = self.unique_name(name);
                    bindings.push((target, variable));
                    (name, target, Outputs::Many)
                } else {
                    (name, variable, Outputs::One)
                }
            } else {
                let name = self.expect_kind(Kind::Word, "a parameter")?.text;
                (name, self.unique_name(name), Outputs::Many)
            };
            self.functions.push(Function { name, target, parameters: Vec::new(), outputs, loops: None });
            args.push(target);
        }
        if !args.is_empty() {
            self.expect(")")?;
        }
        self.functions[position].parameters.clone_from(&args);
        self.expect(":")?;
        let mut body = self.enclosed(";")?;
        for (filter, variable) in bindings.into_iter().rev() {
            let values = self.builder.call(filter, Vec::new(), Outputs::Many);
            let bound = self.builder.bind(values, variable, body);
            body = self.bounded(bound)?;
        }
        self.functions.truncate(position + 1);
        self.bound.truncate(outer_bound);
        let facts = body.facts;
        self.functions[position].outputs = facts.outputs;
        let mut body = self.builder.term(body);
        if self.functions[position].loops.take() == Some(true) {
            let (name, args) = (self.loop_name(target), args.iter().copied().filter(|name| name.starts_with('$')));
            let start = Term::Call(name, args.clone().map(Term::Var).collect());
            body = Term::Def(vec![Def { name, args: args.collect(), body }], Box::new(start));
        }
        Ok((Def { name: target, args, body }, facts))
    }

    /// The name of the inner function that a function calls in place of itself, where it would only hand on its filter
    /// parameters. jaq would wrap them in one more closure at each call.
    fn loop_name(&self, target: &str) -> &'s str {
        self.builder.arena.alloc(format!("{target}#loop"))
    }

    /// `name` or `name(arguments)`
    pub fn call(&mut self) -> Parsed<Node<'s>> {
        let token = self.advance();
        if self.language == Language::Yq && matches!(token.text, "env" | "strenv") && self.accept("(") {
            return self.environment_variable(token);
        }
        let mut arguments = Vec::new();
        while self.accept(if arguments.is_empty() { "(" } else { ";" }) {
            arguments.push(self.pipe()?);
        }
        if !arguments.is_empty() {
            self.expect(")")?;
        }
        let (name, arity) = (token.text, arguments.len());
        let matches = |function: &Function| function.name == name && function.parameters.len() == arity;
        if let Some(position) = self.functions.iter().rposition(matches) {
            let mut function = self.functions[position].clone();
            if function.loops.is_some() && hands_on_filters(&function, &arguments) {
                self.functions[position].loops = Some(true);
                let mut parameters = function.parameters.iter();
                arguments.retain(|_| parameters.next().is_some_and(|name| name.starts_with('$')));
                function.target = self.loop_name(function.target);
            }
            return Ok(self.call_function(&function, arguments));
        }
        if matches!((name, arity), ("path" | "del" | "pick", 1)) {
            arguments = arguments.into_iter().map(|argument| self.builder.path_expression(argument)).collect();
        }
        if let Some(node) = self.expand(name, &mut arguments) {
            return Ok(node);
        }
        if let Some(function) = self.library.find(name, arity) {
            return Ok(self.call_function(function, arguments));
        }
        if self.language == Language::Yq
            && let Some(function) = self.library.find(&format!("_yq_{name}"), arity)
        {
            return Ok(self.call_function(function, arguments));
        }
        let Some(native) = builtins::find(name, arity) else {
            return self.error(token, &format!("{name}/{arity} is not defined"));
        };
        let values = arguments.iter().zip(native.parameters.bytes()).filter(|(_, kind)| *kind == b'$');
        let outputs = values.fold(native.outputs, |outputs, (argument, _)| outputs.max(argument.facts.outputs));
        self.builder.takes_inputs |= matches!(name, "input" | "inputs");
        if native.is_function {
            arguments.reverse();
        }
        Ok(self.builder.call(name, arguments, outputs))
    }

    /// `yq`'s `strenv(NAME)`, and `env(NAME)`, which reads a number, a boolean, an array or an object as one.
    fn environment_variable(&mut self, function: Token<'s>) -> Parsed<Node<'s>> {
        let name = self.expect_kind(Kind::Word, "the name of a variable")?;
        self.expect(")")?;
        let Some(text) = self.finder.and_then(|finder| finder.process.variable(name.text)) else {
            return self.error(name, &format!("the variable {} is not exported", name.text));
        };
        let parsed = crate::json::parse_one(text.as_bytes()).ok();
        let is_exact = |value: &Value| function.text == "env" && (value.is_container() || value.to_string() == text);
        Ok(Node::constant(parsed.filter(is_exact).unwrap_or_else(|| text.as_str().into())))
    }

    fn call_function(&mut self, function: &Function<'s>, arguments: Vec<Node<'s>>) -> Node<'s> {
        if function.target.starts_with('$') {
            self.called_values.insert(function.name.as_ptr().addr());
            return Node::variable(function.target);
        }
        let values = arguments.iter().zip(&function.parameters).filter(|(_, name)| name.starts_with('$'));
        let outputs = values.fold(function.outputs, |outputs, (argument, _)| outputs.max(argument.facts.outputs));
        let call = self.builder.call(function.target, arguments, outputs);
        if !function.target.contains('#') {
            return call;
        }
        let guard = self.builder.call("!guard", Vec::new(), Outputs::One);
        self.builder.pipe(guard, call)
    }

    /// The builtins that are written out in place, since they are constants or much used.
    fn expand(&mut self, name: &str, arguments: &mut Vec<Node<'s>>) -> Option<Node<'s>> {
        Some(match (name, arguments.len()) {
            ("null", 0) => Node::constant(Value::Null),
            ("true" | "false", 0) => Node::constant(name == "true"),
            ("env", 0) => Node::constant(self.finder?.environment()),
            ("select", 1) => self.builder.select(arguments.pop()?),
            ("map", 1) => {
                let each = self.builder.each(false);
                let mapped = self.builder.pipe(each, arguments.pop()?);
                self.builder.array(vec![mapped])
            }
            _ => return None,
        })
    }

    /// The variable that a token names.
    pub fn variable(&self, token: Token<'s>) -> Parsed<Node<'s>> {
        let name = token.text;
        let given = self.variables.and_then(|variables: &Object| variables.get(&name[1..]));
        match (self.bound.iter().rfind(|bound| bound.0 == name), given, self.finder) {
            (Some((_, None)), ..) => Ok(Node::variable(name)),
            (Some((_, Some(value))), ..) => Ok(Node::constant(value.clone())),
            _ if name == "$__loc__" => {
                Ok(Node::constant(Value::object([("file", self.file.into()), ("line", self.line_of(token).into())])))
            }
            (.., Some(finder)) if name == "$ENV" => Ok(Node::constant(finder.environment())),
            (_, Some(value), _) => Ok(Node::constant(value.clone())),
            _ => self.error(token, &format!("{name} is not defined")),
        }
    }
}

/// Whether a function has filter parameters, and the argument for each is just a call of that parameter.
fn hands_on_filters(function: &Function, arguments: &[Node]) -> bool {
    let mut filters = arguments.iter().zip(&function.parameters).filter(|(_, name)| !name.starts_with('$')).peekable();
    filters.peek().is_some()
        && filters.all(|(argument, name)| match &argument.form {
            Form::Term(Term::BinOp(guard, BinaryOp::Pipe(None), call)) => {
                matches!((&**guard, &**call), (Term::Call("!guard", _), Term::Call(called, _)) if called == name)
            }
            _ => false,
        })
}
