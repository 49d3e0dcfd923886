//! Computed reads whose result is written to, as `a[k]` is in `a[k][x] = v`, in a path setter and in
//! a recursive merge. If the key is `__proto__`, the write changes every object.
//!
//! Each such key is handed to a function that the models describe. Whether input reaches it, and
//! whether it was checked, is for the engine to say.

mod graph;

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{
    Argument, BinaryOp, Callee, Entry, Function, FunctionId, Module, Op, Operand, Span,
};

use self::graph::{Call, Graph, Node, name_of, spelling};
use super::rewriting::{self, Insertion, PREVIOUS};

/// How far one read's object is traced, in nodes, and its first use sought, in instructions.
const MAX_TRACED: usize = 96;
/// Keys of these names count the records of a list.
const POSITIONS: [&str; 4] = ["i", "j", "index", "idx"];
/// Functions that copy fields into their first argument.
const COPIERS: [&str; 9] = [
    "assign",
    "assignIn",
    "extend",
    "merge",
    "mergeWith",
    "mixin",
    "defaults",
    "defaultsDeep",
    "__assign",
];

type Write = (FunctionId, Span);

/// A computed read whose result is written to.
struct Selection {
    at: usize,
    object: Operand,
    key: Operand,
    /// Where it is written to, if that is in the same function.
    write: Span,
    /// Only fields that the code names are written.
    is_named: bool,
}

#[derive(Default)]
struct Edits {
    insertions: Vec<Insertion>,
    /// Instructions that seem to vouch for a key and do not, each with that key.
    blinded: Vec<(usize, Operand)>,
}

pub fn mark_selecting_keys(module: &mut Module) {
    let reads_by_key = |function: &Function| {
        let mut ops = function.instructions.iter().map(|it| &it.op);
        ops.any(|op| matches!(op, Op::Field { key: Operand::Result(_), .. }))
    };
    if !module.functions.iter().any(reads_by_key) {
        return;
    }
    let graph = Graph::new(module);
    let [named, computed] = written_objects(&graph).map(|it| graph.label_sources(it));
    let mut all_edits = Vec::new();
    for (id, function) in graph.each_function() {
        let selections = function.instructions.iter().enumerate().filter_map(|(at, it)| {
            let Op::Field { object, key: key @ Operand::Result(_) } = it.op else { return None };
            let any_field = computed.get(&Node::Result(id, at));
            let &(writer, write) = any_field.or(named.get(&Node::Result(id, at)))?;
            let is_own_key = matches!(function.definition(key), Some(&Op::Read(key))
                if graph.loop_keys.contains(&(key, spelling(function, object, 0))));
            let is_position = POSITIONS.contains(&name_of(module, function, key).as_str());
            if is_own_key || (any_field.is_none() && (writer != id || is_position)) {
                return None;
            }
            let write = if writer == id { write } else { it.span };
            Some(Selection { at, object, key, write, is_named: any_field.is_none() })
        });
        let selections: Vec<_> = selections.filter(|it| !is_number(function, it.key)).collect();
        if !selections.is_empty() {
            let site = Site { graph: &graph, id, function, written: [&named, &computed] };
            all_edits.push((id, site.edits(&selections)));
        }
    }
    for (id, Edits { insertions, blinded }) in all_edits {
        let function = &mut module.functions[id.index()];
        for (at, key) in blinded {
            let operands = rewriting::operands(&mut function.instructions[at].op).into_iter();
            operands.filter(|it| **it == key).for_each(|it| *it = Operand::Unknown);
        }
        rewriting::insert(function, insertions);
    }
}

/// The objects that get a field that the code names, and those that get any field. The writes that
/// best show the harm come first: the last ones, and those that store more than an empty object.
fn written_objects(graph: &Graph<'_>) -> [Vec<(Node, Write)>; 2] {
    let (mut named, mut computed, mut fillers) = (Vec::new(), Vec::new(), Vec::new());
    for (id, function) in graph.each_function() {
        let is_computed = |key| matches!(key, Operand::Result(_)) && !is_number(function, key);
        for instruction in function.instructions.iter().rev() {
            let (list, object) = match instruction.op {
                Op::SetField { object, key, value } if is_computed(key) => {
                    let is_empty =
                        matches!(function.definition(value), Some(Op::Map(it)) if it.is_empty());
                    (if is_empty { &mut fillers } else { &mut computed }, object)
                }
                Op::DeleteField { object, key } if is_computed(key) => (&mut fillers, object),
                Op::SetField { object, key, value }
                    if key.as_text().is_some() && may_be_input(function, value) =>
                {
                    (&mut named, object)
                }
                ref op if let Some(call) = Call::of(graph.module, function, op) => {
                    match (call.owner.as_str(), call.name.as_str(), &call.arguments[..]) {
                        ("Object" | "Reflect", "defineProperty" | "set", &[object, key, _])
                            if is_computed(key) =>
                        {
                            (&mut computed, object)
                        }
                        (owner, name, &[object, _, ..])
                            if COPIERS.contains(&name)
                                && (owner == "Object" || instruction.is_discarded)
                                && graph.targets(&call).is_empty() =>
                        {
                            (&mut computed, object)
                        }
                        _ => continue,
                    }
                }
                _ => continue,
            };
            list.extend(Node::of(id, object).map(|node| (node, (id, instruction.span))));
        }
    }
    computed.extend(fillers);
    [named, computed]
}

/// Whether a value is handed on as it came, and not made or counted here.
fn may_be_input(function: &Function, value: Operand) -> bool {
    matches!(function.definition(value), Some(Op::Read(_) | Op::Field { .. } | Op::Typed { .. }))
}

fn is_number(function: &Function, key: Operand) -> bool {
    match function.definition(key) {
        Some(Op::Number(_)) => true,
        Some(&Op::Binary(operator, ..)) => operator != BinaryOp::Add,
        Some(&Op::Field { key, .. }) => key.as_text().is_some_and(|name| name == "length"),
        _ => false,
    }
}

/// A function with selections.
struct Site<'g> {
    graph: &'g Graph<'g>,
    id: FunctionId,
    function: &'g Function,
    written: [&'g FxHashMap<Node, Write>; 2],
}

impl Site<'_> {
    fn edits(&self, selections: &[Selection]) -> Edits {
        let mut edits = Edits::default();
        let tests_types = self.stops_at_functions();
        let sets_fields =
            self.ops().any(|(_, op)| matches!(op, Op::SetField { key: Operand::Result(_), .. }));
        let stores_plain_objects = self.ops().any(|(_, op)| {
            matches!(*op, Op::SetField { key: Operand::Result(_), value, .. }
                if self.origins(value).into_iter().any(|it| self.literal(it) == Some(true)))
        });
        let mut objects: FxHashMap<u64, FxHashSet<u64>> = FxHashMap::default();
        let (refused_objects, refused_keys) = self.tested_against_root();
        for selection in selections {
            if refused_objects.contains(&Node::Result(self.id, selection.at))
                || refused_keys.contains(&self.spelling(selection.key))
            {
                continue;
            }
            let origins = self.origins(selection.object);
            let is_walk = origins.contains(&Node::Result(self.id, selection.at));
            // Some caller of a plain getter writes to its result, but seldom the one with the input.
            let is_getter = !is_walk
                && !sets_fields
                && selection.write == self.function.instructions[selection.at].span;
            if is_getter || (!(is_walk && stores_plain_objects) && self.has_no_prototype(&origins))
            {
                continue;
            }
            // A walk that takes functions for objects can also go by `constructor.prototype`.
            let role = match selection.is_named {
                true => "#recordKey",
                false if is_walk && !tests_types => "#stepKey",
                false => "#mergeKey",
            };
            let span = self.function.instructions[selection.at].span;
            let (mut before, mut key) = (selection.at, selection.key);
            if let Some((at, op)) = self.first_use(selection) {
                (before, key) = (at, PREVIOUS);
                edits.insertions.push(Insertion { before, op, span });
            }
            for (name, span) in [(role, span), ("#select", selection.write)] {
                edits.insertions.push(call(name, key, before, span));
                key = PREVIOUS;
            }
            let known = objects.entry(self.spelling(selection.key)).or_default();
            known.insert(self.spelling(selection.object));
        }
        self.judge_tests(&objects, &mut edits);
        edits
    }

    /// Every object has `__proto__`, so neither `in` nor a read shows that a key is harmless, and
    /// nor does finding it in the object that it was taken from. Storing a new object under it does.
    fn judge_tests(&self, objects: &FxHashMap<u64, FxHashSet<u64>>, edits: &mut Edits) {
        let indexed_by = |key| objects.get(&self.spelling(key));
        let is_selected =
            |object, key| indexed_by(key).is_some_and(|it| it.contains(&self.spelling(object)));
        let enumerated = self.ops().filter_map(|(_, op)| match *op {
            Op::Keys(object) => Some(object),
            _ => self
                .call(op)
                .filter(|it| it.owner == "Object" && it.name != "hasOwn")
                .and_then(|it| it.arguments.first().copied().filter(|_| it.arguments.len() == 1)),
        });
        let enumerated: FxHashSet<u64> = enumerated.map(|it| self.spelling(it)).collect();
        for (at, op) in self.ops() {
            match *op {
                Op::Binary(BinaryOp::In, key, _) if indexed_by(key).is_some() => {
                    edits.blinded.push((at, key))
                }
                Op::Field { object, key } if is_selected(object, key) => {
                    edits.blinded.push((at, key))
                }
                Op::SetField { object, key, value }
                    if is_selected(object, key)
                        && Node::of(self.id, value).and_then(|it| self.literal(it)).is_some() =>
                {
                    edits.insertions.push(call("#ownKey", key, at, Span::default()))
                }
                _ if let Some((object, key)) = self.own_test(op)
                    && indexed_by(key).is_some()
                    && !is_selected(object, key)
                    && enumerated.contains(&self.spelling(object)) =>
                {
                    edits.blinded.push((at, key))
                }
                _ => {}
            }
        }
    }

    /// What is compared with `Object.prototype`, and the spellings of the keys that are sought in it.
    fn tested_against_root(&self) -> (FxHashSet<Node>, FxHashSet<u64>) {
        let is_root = |operand| {
            matches!(self.function.definition(operand), Some(&Op::Prototype(class))
                if name_of(self.graph.module, self.function, class) == "Object")
        };
        let (mut objects, mut keys) = (Vec::new(), FxHashSet::default());
        for (_, op) in self.ops() {
            match *op {
                Op::Binary(BinaryOp::Equal, object, root) if is_root(root) => {
                    objects.extend(Node::of(self.id, object))
                }
                Op::Binary(BinaryOp::In, key, root) if is_root(root) => {
                    keys.insert(self.spelling(key));
                }
                _ => {}
            }
        }
        (self.graph.behind(objects, MAX_TRACED), keys)
    }

    /// Whether it tests the types of values, and not with a helper that takes functions for objects.
    fn stops_at_functions(&self) -> bool {
        let is_test = |call: &Call| call.name.starts_with("is") && call.name.contains("Obj");
        let tests: Vec<Call> =
            self.ops().filter_map(|(_, op)| self.call(op)).filter(is_test).collect();
        let helpers: FxHashSet<_> = tests.iter().flat_map(|it| self.graph.targets(it)).collect();
        let admits_functions = |&helper: &FunctionId| {
            let code = &self.graph.module.function(helper).instructions;
            code.windows(2).take(MAX_TRACED).any(|pair| {
                matches!(pair[0].op, Op::Binary(BinaryOp::Equal, _, it) if it == Operand::text("function"))
                    && !matches!(pair[1].op, Op::Not(_))
            })
        };
        if tests.is_empty() {
            self.ops().any(|(_, op)| matches!(op, Op::TypeName(_)))
        } else {
            !helpers.iter().any(admits_functions)
        }
    }

    fn own_test(&self, op: &Op) -> Option<(Operand, Operand)> {
        let call = self.call(op)?;
        let name = call.name.to_ascii_lowercase();
        let is_test = ["has", "own", "hop", "enumerable"].iter().any(|word| name.contains(word));
        match call.arguments[..] {
            [key] if is_test => Some((call.receiver, key)),
            [object, key] if is_test => Some((object, key)),
            _ => None,
        }
    }

    /// A result that waits in a variable is harmless until it is used, so a check may come later.
    /// Gives the place of that use, and the instruction that reads the key again.
    fn first_use(&self, selection: &Selection) -> Option<(usize, Op)> {
        let &Op::Read(key) = self.function.definition(selection.key)? else { return None };
        let later = self.function.instructions[selection.at + 1..].iter().map(|it| &it.op);
        let mut later = (selection.at + 1..).zip(later).take(MAX_TRACED);
        let (_, &Op::Write(holder, value)) = later.next()? else { return None };
        Node::of(self.id, value).filter(|&it| it == Node::Result(self.id, selection.at))?;
        if matches!(self.function.definition(selection.object), Some(&Op::Read(it)) if it == holder)
        {
            return None;
        }
        let is_written =
            |at| self.written.iter().any(|it| it.contains_key(&Node::Result(self.id, at)));
        later
            .take_while(|(_, op)| !matches!(**op, Op::Write(variable, _) if variable == key))
            .find(|&(at, op)| matches!(*op, Op::Read(it) if it == holder) && is_written(at))
            .map(|(at, _)| (at, Op::Read(key)))
    }

    fn origins(&self, operand: Operand) -> FxHashSet<Node> {
        self.graph.behind(Vec::from_iter(Node::of(self.id, operand)), MAX_TRACED)
    }

    /// Whether the object is only ever a list, or made without a prototype.
    fn has_no_prototype(&self, origins: &FxHashSet<Node>) -> bool {
        let fields = origins.iter().filter_map(|&node| match self.graph.op(node) {
            Some(&Op::Field { key, .. }) => key.as_text().map(Node::Field),
            _ => None,
        });
        let mut fields: Vec<Node> = fields.collect();
        fields.sort_unstable();
        let stored = self.graph.behind(fields, MAX_TRACED);
        let made: Vec<bool> =
            origins.iter().chain(&stored).filter_map(|&it| self.literal(it)).collect();
        let is_given = |parameter: &sluice_ir::Parameter| {
            let node = Node::Variable(parameter.variable);
            origins.contains(&node)
                && self.graph.assigned_to(node).iter().all(|it| self.is_own(*it))
        };
        !made.is_empty()
            && !made.contains(&true)
            && !self.function.parameters.iter().take(MAX_TRACED).any(is_given)
    }

    fn is_own(&self, node: Node) -> bool {
        matches!(node, Node::Result(id, _) | Node::Returned(id) if id == self.id)
    }

    /// If the node makes an object, whether that inherits from `Object.prototype` and is no list.
    fn literal(&self, node: Node) -> Option<bool> {
        let (Node::Result(id, _), Some(op)) = (node, self.graph.op(node)) else { return None };
        let is_bare = |entry: &Entry| matches!(*entry, Entry::Pair(key, Operand::NULL) if key == Operand::text("__proto__"));
        match op {
            Op::Map(entries) => Some(!entries.iter().any(is_bare)),
            Op::List(_) => Some(false),
            _ => {
                let call = Call::of(self.graph.module, self.graph.module.function(id), op)?;
                match (call.name.as_str(), &call.arguments[..]) {
                    ("create", [Operand::NULL]) | ("Array", _) => Some(false),
                    ("Object", []) => Some(true),
                    _ => None,
                }
            }
        }
    }

    fn spelling(&self, operand: Operand) -> u64 {
        spelling(self.function, operand, 0)
    }

    fn ops(&self) -> impl Iterator<Item = (usize, &Op)> {
        self.function.instructions.iter().map(|it| &it.op).enumerate()
    }

    fn call(&self, op: &Op) -> Option<Call> {
        Call::of(self.graph.module, self.function, op)
    }
}

/// A call of the built-in that the models know by that name, which no source can spell.
fn call(name: &str, key: Operand, before: usize, span: Span) -> Insertion {
    let callee = Callee::Implicit { receiver: Operand::Unknown, name: name.into() };
    Insertion { before, op: Op::Call(callee, [Argument::Positional(key)].into()), span }
}
