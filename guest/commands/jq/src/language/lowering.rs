//! jq's constructs, as terms that mean the same to jaq.

use jaq_core::load::parse::{BinaryOp, Pattern};
use jaq_core::ops::Math;

use super::node::{Builder, Form, Node, Outputs, Term, combined};
use crate::builtins;
use crate::value::{Object, Value};

/// The most fields that are given to one call.
const FIELDS_PER_CALL: usize = 32;

impl<'s> Builder<'s> {
    /// `a, b, c`, as a balanced tree.
    pub fn sequence(&mut self, mut items: Vec<Node<'s>>) -> Node<'s> {
        if items.len() < 2 {
            return items.pop().unwrap_or_else(|| self.empty());
        }
        let later = items.split_off(items.len() / 2);
        let (left, right) = (self.sequence(items), self.sequence(later));
        let node = self.operator(left, BinaryOp::Comma, right);
        Node { facts: node.facts.giving(Outputs::Many), ..node }
    }

    /// `empty`
    pub fn empty(&mut self) -> Node<'s> {
        self.call("empty", Vec::new(), Outputs::AtMostOne)
    }

    /// `[a, b, c]`
    pub fn array(&mut self, items: Vec<Node<'s>>) -> Node<'s> {
        if let Some(array) = items.iter().map(|item| item.as_constant().cloned()).collect::<Option<Value>>() {
            return Node::constant(array);
        }
        let items = self.sequence(items);
        let facts = items.facts.giving(Outputs::One);
        Node::new(Term::Arr(Some(self.boxed(items))), facts)
    }

    /// `{key: value, …}`
    pub fn object(&mut self, mut fields: Vec<(Node<'s>, Node<'s>)>) -> Node<'s> {
        let key = |node: &Node| node.as_constant()?.clone().into_key().ok();
        let entry = |field: &(Node, Node)| key(&field.0).zip(field.1.as_constant().cloned());
        if let Some(object) = fields.iter().map(entry).collect::<Option<Object>>() {
            return Node::constant(object);
        }
        if fields.len() > FIELDS_PER_CALL {
            let later = fields.split_off(fields.len() / 2);
            let (left, right) = (self.object(fields), self.object(later));
            return self.operator(left, BinaryOp::Math(Math::Add), right);
        }
        // The last argument lists the keys, with null for each that is an argument of its own.
        let keys: Value = fields.iter().map(|field| key(&field.0).map_or(Value::Null, Value::String)).collect();
        let mut arguments = Vec::new();
        for (name, value) in fields {
            arguments.extend(key(&name).is_none().then_some(name));
            arguments.push(value);
        }
        arguments.push(Node::constant(keys));
        let outputs = combined(&arguments).outputs;
        self.call("!object", arguments, outputs)
    }

    /// Arithmetic or a comparison. jq goes through the right side's outputs in the outer loop, and jaq in the inner.
    pub fn calculation(&mut self, left: Node<'s>, operator: BinaryOp<&'s str>, right: Node<'s>) -> Node<'s> {
        if let (Some(left), BinaryOp::Math(math), Some(right)) = (left.as_constant(), &operator, right.as_constant())
            && (*math != Math::Mul || left.as_number().and(right.as_number()).is_some())
            && let Ok(value) = math.run(left.clone(), right.clone())
        {
            return Node::constant(value);
        }
        let order_shows = left.is_generator() || right.is_generator() || self.takes_inputs;
        if left.ignores_input() || right.ignores_input() || !order_shows {
            return self.operator(left, operator, right);
        }
        let calculation = self.operator(left, operator, Node::variable("$#right"));
        self.bind(right, "$#right", calculation)
    }

    /// `left // right`
    pub fn alternative(&mut self, mut left: Node<'s>, right: Node<'s>) -> Node<'s> {
        if left.is_generator() {
            // As a path expression, jaq would keep the outputs that are false.
            let truthy = self.select(Node::identity());
            left = self.pipe(left, truthy);
        } else {
            left.facts.outputs = Outputs::One;
        }
        self.operator(left, BinaryOp::Alt, right)
    }

    /// `if condition then yes else no end`
    pub fn conditional(&mut self, condition: Node<'s>, yes: Node<'s>, no: Node<'s>) -> Node<'s> {
        let facts = condition.facts.and(yes.facts).and(no.facts);
        Node::new(Term::IfThenElse(vec![(self.term(condition), self.term(yes))], Some(self.boxed(no))), facts)
    }

    /// `select(condition)`
    pub fn select(&mut self, condition: Node<'s>) -> Node<'s> {
        let empty = self.empty();
        self.conditional(condition, Node::identity(), empty)
    }

    /// `.[]` or `.[]?`
    pub fn each(&mut self, is_optional: bool) -> Node<'s> {
        self.call(if is_optional { "!each?" } else { "!each" }, Vec::new(), Outputs::Many)
    }

    /// `base[key]` or `base[key]?`
    pub fn index(&mut self, base: Node<'s>, key: Node<'s>, is_optional: bool) -> Node<'s> {
        if !key.ignores_input() && !matches!(base.form, Form::Term(Term::Id)) {
            let indexed = self.index(base, Node::variable("$#key"), is_optional);
            return self.bind(key, "$#key", indexed);
        }
        let (name, outputs) = if is_optional { ("!index?", Outputs::AtMostOne) } else { ("!index", Outputs::One) };
        let outputs = outputs.max(key.facts.outputs);
        let step = self.call(name, vec![key], outputs);
        self.pipe(base, step)
    }

    /// Tells jaq that a node gives one value at most, where that is so. jaq then moves values instead of sharing them,
    /// which lets a later assignment change them in place.
    fn settled(&mut self, node: Node<'s>) -> Node<'s> {
        let outputs = node.facts.outputs;
        if node.is_generator() { node } else { self.call("first", vec![node], outputs) }
    }

    /// `try body catch handler`
    pub fn attempt(&mut self, body: Node<'s>, handler: Option<Node<'s>>) -> Node<'s> {
        let handler = handler.unwrap_or_else(|| self.empty());
        let facts = body.facts.and(handler.facts);
        let node = Node::new(Term::TryCatch(self.boxed(body), Some(self.boxed(handler))), facts);
        self.settled(node)
    }

    /// `reduce source as pattern (start; update)`. jq goes on with the last output of `update`, and jaq with each.
    pub fn reduce(
        &mut self,
        source: Node<'s>,
        pattern: Pattern<&'s str>,
        start: Node<'s>,
        update: Node<'s>,
    ) -> Node<'s> {
        let update = self.call("!last_or_null", vec![update], Outputs::One);
        let facts = source.facts.and(update.facts).giving(Outputs::One).and(start.facts);
        let term = Term::Fold("reduce", self.boxed(source), pattern, vec![self.term(start), self.term(update)]);
        self.settled(Node::new(term, facts))
    }

    /// `foreach source as pattern (start; update; extract)`
    pub fn foreach(&mut self, source: Node<'s>, pattern: Pattern<&'s str>, parts: [Node<'s>; 3]) -> Node<'s> {
        if parts[1].facts.outputs != Outputs::One {
            return self.foreach_with_state(source, pattern, parts);
        }
        let facts = combined(&parts).and(source.facts).giving(Outputs::Many);
        Node::new(Term::Fold("foreach", self.boxed(source), pattern, parts.map(|part| self.term(part)).into()), facts)
    }

    /// A `foreach` whose update may give no output or several, as:
    ///
    /// ```text
    /// . as $input | start | with_state(. as $id | $input | source as pattern
    ///   | $id | take_state | update | keep_state($id) | extract)
    /// ```
    fn foreach_with_state(&mut self, source: Node<'s>, pattern: Pattern<&'s str>, parts: [Node<'s>; 3]) -> Node<'s> {
        let [start, update, extract] = parts;
        let take = self.call("!take_state", Vec::new(), Outputs::One);
        let keep = self.call("!keep_state", vec![Node::variable("$#id")], Outputs::One);
        let mut step = extract;
        for stage in [keep, update, take, Node::variable("$#id")] {
            step = self.pipe(stage, step);
        }
        let steps = self.operator(source, BinaryOp::Pipe(Some(pattern)), step);
        let steps = self.pipe(Node::variable("$#input"), steps);
        let body = self.bind(Node::identity(), "$#id", steps);
        let run = self.call("!with_state", vec![body], Outputs::Many);
        let started = self.pipe(start, run);
        self.bind(Node::identity(), "$#input", started)
    }

    /// `label $name | body`. As in jq, the label is a value, which `break` raises as an error.
    pub fn label(&mut self, name: &'s str, body: Node<'s>) -> Node<'s> {
        let outputs = body.facts.outputs;
        let label = self.call("!new_label", Vec::new(), Outputs::One);
        let guarded = self.call("!label", vec![Node::variable(name), body], outputs);
        self.bind(label, name, guarded)
    }

    /// `target = value`. Assignments are builtins because jq works on paths, and jaq does not.
    pub fn assign(&mut self, target: Node<'s>, value: Node<'s>) -> Node<'s> {
        let (target, outputs) = (self.path_expression(target), value.facts.outputs);
        self.call("!assign", vec![target, value], outputs)
    }

    /// `target |= update`
    pub fn modify(&mut self, target: Node<'s>, update: Node<'s>) -> Node<'s> {
        let name = if update.facts.outputs == Outputs::One { "!replace" } else { "!modify" };
        let target = self.path_expression(target);
        self.call(name, vec![target, update], Outputs::One)
    }

    /// `target += value` and its like.
    pub fn modify_with(&mut self, target: Node<'s>, operator: BinaryOp<&'s str>, value: Node<'s>) -> Node<'s> {
        let update = self.operator(Node::identity(), operator, Node::variable("$#value"));
        let modified = self.modify(target, update);
        self.bind(value, "$#value", modified)
    }

    /// Marks the parts of a path expression that compute a value. jaq would refuse them at once, while jq refuses only
    /// a path that comes of them.
    pub fn path_expression(&mut self, node: Node<'s>) -> Node<'s> {
        let facts = node.facts;
        let mut term = self.term(node);
        mark_computed(&mut term);
        Node::new(term, facts)
    }
}

fn mark_computed(term: &mut Term) {
    match term {
        Term::Id | Term::Fold(..) => {}
        Term::BinOp(_, BinaryOp::Pipe(Some(_)), body) | Term::Def(_, body) => mark_computed(body),
        Term::TryCatch(body, _) => mark_computed(body),
        Term::BinOp(left, BinaryOp::Pipe(None) | BinaryOp::Comma | BinaryOp::Alt, right) => {
            mark_computed(left);
            mark_computed(right);
        }
        Term::IfThenElse(branches, otherwise) => {
            branches.iter_mut().map(|branch| &mut branch.1).chain(otherwise.as_deref_mut()).for_each(mark_computed);
        }
        Term::Call("first" | "limit" | "skip" | "!label", arguments) => {
            arguments.last_mut().into_iter().for_each(mark_computed)
        }
        Term::Call(name, arguments)
            if builtins::find(name, arguments.len()).is_none_or(|native| native.paths.is_some()) => {}
        _ => *term = Term::Call("!computed", vec![std::mem::take(term)]),
    }
}
