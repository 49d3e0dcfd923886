//! Where the objects of one module come from, regardless of order and of caller.

use std::collections::hash_map::Entry::Vacant;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use sluice_ir::{
    Argument, Callee, Constant, Entry, Exit, Function, FunctionId, Module, Name, Op, Operand,
    ParameterKind, VariableId,
};
use smallvec::SmallVec;

/// A name that more functions than this have says nothing of which is called.
const MAX_NAMESAKES: usize = 3;
/// How many of a callback's parameters are followed.
const MAX_PASSED: usize = 2;
const MAX_SPELLING_DEPTH: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Node {
    Result(FunctionId, usize),
    Variable(VariableId),
    Returned(FunctionId),
    /// Every field of that name.
    Field(Name),
    /// That field of the literals that functions return, as in `return { parent, key }`.
    Handed(Name),
    /// What is passed at that position to the function that a parameter holds.
    Passed(VariableId, usize),
}

impl Node {
    pub fn of(function: FunctionId, operand: Operand) -> Option<Self> {
        let Operand::Result(id) = operand else { return None };
        Some(Self::Result(function, id.index()))
    }
}

/// A call, with `f.call(receiver, ...)` read as a call of `f`.
pub struct Call {
    pub name: Name,
    /// The name of the receiver, as in `Object.assign`.
    pub owner: Name,
    pub receiver: Operand,
    pub arguments: SmallVec<[Operand; 4]>,
}

impl Call {
    pub fn of(module: &Module, function: &Function, op: &Op) -> Option<Self> {
        let Op::Call(callee, arguments) = op else { return None };
        let mut arguments: SmallVec<[Operand; 4]> = (arguments.iter())
            .map_while(|it| if let Argument::Positional(it) = it { Some(*it) } else { None })
            .collect();
        let named = |operand| name_of(module, function, operand);
        let (name, receiver) = match *callee {
            Callee::Method { receiver, name } if name == "call" && !arguments.is_empty() => {
                (named(receiver), arguments.remove(0))
            }
            Callee::Method { receiver, name } => (name, receiver),
            Callee::Value(callee) | Callee::New(callee) => (named(callee), Operand::Unknown),
            _ => return None,
        };
        Some(Self { name, owner: named(receiver), receiver, arguments })
    }
}

/// A number that is the same for expressions that are written alike.
pub fn spelling(function: &Function, operand: Operand, depth: u32) -> u64 {
    let inner = |operand| spelling(function, operand, depth + 1);
    match (operand, function.definition(operand).filter(|_| depth < MAX_SPELLING_DEPTH)) {
        (_, Some(&Op::Read(variable))) => FxBuildHasher.hash_one((1, variable)),
        (_, Some(&Op::Field { object, key })) => {
            FxBuildHasher.hash_one((2, inner(object), inner(key)))
        }
        (_, Some(&Op::Typed { value, .. })) => inner(value),
        (Operand::Constant(constant), _) => FxBuildHasher.hash_one((3, constant)),
        (Operand::Result(id), _) => FxBuildHasher.hash_one((4, id)),
        (Operand::Unknown, _) => 0,
    }
}

/// The object whose keys a list holds.
fn keyed_object(module: &Module, function: &Function, list: Operand) -> Option<Operand> {
    match function.definition(list)? {
        Op::Keys(object) => Some(*object),
        op => Call::of(module, function, op)
            .filter(|it| it.name == "keys")?
            .arguments
            .first()
            .copied(),
    }
}

pub fn name_of(module: &Module, function: &Function, operand: Operand) -> Name {
    match function.definition(operand) {
        Some(&Op::Read(variable)) => module.variable(variable).name,
        Some(&Op::Free(name)) => name,
        Some(&Op::Field { key, .. }) => key.as_text().unwrap_or_default(),
        _ => Name::default(),
    }
}

pub struct Graph<'m> {
    pub module: &'m Module,
    /// What is assigned to each variable and field, and what each function or call gives.
    sources: FxHashMap<Node, SmallVec<[Node; 2]>>,
    functions: FxHashMap<Name, SmallVec<[FunctionId; 1]>>,
    /// The variables that run through an object's keys, with the spelling of that object.
    pub loop_keys: FxHashSet<(VariableId, u64)>,
}

impl<'m> Graph<'m> {
    pub fn new(module: &'m Module) -> Self {
        let mut graph = Self {
            module,
            sources: Default::default(),
            functions: Default::default(),
            loop_keys: Default::default(),
        };
        for (id, function) in graph.each_function() {
            graph.name(function.name, id);
            for instruction in &function.instructions {
                let (name, value) = match instruction.op {
                    Op::Write(variable, value) => (module.variable(variable).name, value),
                    Op::SetField { key, value, .. } => (key.as_text().unwrap_or_default(), value),
                    _ => continue,
                };
                if let Some(&Op::Function(named)) = function.definition(value) {
                    graph.name(name, named);
                }
            }
        }
        for (id, function) in graph.each_function() {
            for (index, instruction) in function.instructions.iter().enumerate() {
                graph.add_instruction(id, index, &instruction.op);
            }
            for block in &function.blocks {
                if let Exit::Return(value, _) = block.exit {
                    graph.add(Node::Returned(id), Node::of(id, value));
                    if let Some(Op::Map(entries)) = function.definition(value) {
                        graph.add_entries(id, entries, Node::Handed);
                    }
                }
            }
        }
        graph
    }

    pub fn each_function(&self) -> impl Iterator<Item = (FunctionId, &'m Function)> + use<'m> {
        self.module.functions.iter().enumerate().map(|(index, it)| (FunctionId::new(index), it))
    }

    fn name(&mut self, name: Name, function: FunctionId) {
        let known = self.functions.entry(name).or_default();
        if !name.is_empty() && known.len() <= MAX_NAMESAKES && !known.contains(&function) {
            known.push(function);
        }
    }

    fn add(&mut self, node: Node, source: Option<Node>) {
        if let Some(source) = source {
            self.sources.entry(node).or_default().push(source);
        }
    }

    fn add_entries(&mut self, id: FunctionId, entries: &[Entry], node: fn(Name) -> Node) {
        for entry in entries {
            if let Entry::Pair(key, value) = *entry
                && let Some(name) = key.as_text()
            {
                self.add(node(name), Node::of(id, value));
            }
        }
    }

    /// The module's functions that a call may mean, by their name.
    pub fn targets(&self, call: &Call) -> SmallVec<[FunctionId; 1]> {
        let is_built_in = matches!(call.owner.as_str(), "Object" | "Reflect");
        let known = self.functions.get(&call.name);
        known.filter(|it| it.len() <= MAX_NAMESAKES && !is_built_in).cloned().unwrap_or_default()
    }

    fn add_instruction(&mut self, id: FunctionId, index: usize, op: &Op) {
        let (module, here) = (self.module, Node::Result(id, index));
        match *op {
            Op::Write(variable, value) => self.add(Node::Variable(variable), Node::of(id, value)),
            Op::SetField { key, value, .. } if let Some(name) = key.as_text() => {
                self.add(Node::Field(name), Node::of(id, value))
            }
            Op::Field { object, key: Operand::Constant(Constant::Integer(0)) } => {
                self.add(here, Node::of(id, object))
            }
            Op::Map(ref entries) => self.add_entries(id, entries, Node::Field),
            Op::Call(Callee::Value(callee), ref given)
                if let Some(&Op::Read(held)) = module.function(id).definition(callee) =>
            {
                for (position, argument) in given.iter().enumerate().take(MAX_PASSED) {
                    self.add(Node::Passed(held, position), Node::of(id, argument.operand()));
                }
            }
            _ => {}
        }
        let function = module.function(id);
        let keys_of = |list| Some(spelling(function, keyed_object(module, function, list)?, 0));
        if let Op::Write(variable, value) = *op
            && let Some(&Op::Element(list)) = function.definition(value)
        {
            self.loop_keys.extend(keys_of(list).map(|object| (variable, object)));
        }
        let Some(call) = Call::of(module, function, op) else { return };
        if let Some(object) = keys_of(call.receiver)
            && let Some(&Op::Function(visit)) =
                call.arguments.first().and_then(|&it| function.definition(it))
        {
            let key = module.function(visit).parameters.get(usize::from(call.name == "reduce"));
            self.loop_keys.extend(key.map(|key| (key.variable, object)));
        }
        let parameters = |target| {
            module.function(target).parameters.iter().map(|it| Node::Variable(it.variable))
        };
        if call.name == "shift" {
            self.add(here, Node::of(id, call.receiver));
        }
        if let [.., visit, receiver] = call.arguments[..] {
            let receivers =
                self.given_function(id, visit).and_then(|it| module.function(it).receiver);
            receivers
                .into_iter()
                .for_each(|it| self.add(Node::Variable(it), Node::of(id, receiver)));
        }
        for target in self.targets(&call) {
            // A list of arguments stands for its first, which is the target of a merge.
            let last = module.function(target).parameters.last();
            if let Some(all) = last.filter(|it| it.kind == ParameterKind::All) {
                let first = call.arguments.first().and_then(|&it| Node::of(id, it));
                self.add(Node::Variable(all.variable), first);
            }
            self.add(here, Some(Node::Returned(target)));
            for (parameter, &argument) in parameters(target).zip(&call.arguments) {
                self.add(parameter, Node::of(id, argument));
                if let (Node::Variable(held), Some(&Op::Function(callback))) =
                    (parameter, function.definition(argument))
                {
                    for (position, own) in parameters(callback).enumerate().take(MAX_PASSED) {
                        self.add(own, Some(Node::Passed(held, position)));
                    }
                }
            }
        }
        if let Some((step, start)) = self.folding(id, &call) {
            let sources = [Some(Node::Returned(step)), Node::of(id, start)];
            for node in parameters(step).take(1).chain([here]) {
                sources.into_iter().for_each(|source| self.add(node, source));
            }
        }
    }

    /// The function of a `reduce`, and its first value or else the list that has it.
    fn folding(&self, id: FunctionId, call: &Call) -> Option<(FunctionId, Operand)> {
        let (step, start) = match (call.name.as_str(), &call.arguments[..]) {
            ("reduce" | "reduceRight", &[step]) => (step, call.receiver),
            ("reduce" | "reduceRight", &[.., step, start]) => (step, start),
            _ => return None,
        };
        Some((self.given_function(id, step)?, start))
    }

    /// The function that an argument is or names.
    fn given_function(&self, id: FunctionId, argument: Operand) -> Option<FunctionId> {
        let function = self.module.function(id);
        match *function.definition(argument)? {
            Op::Function(given) => Some(given),
            _ => self.functions.get(&name_of(self.module, function, argument))?.first().copied(),
        }
    }

    pub fn op(&self, node: Node) -> Option<&'m Op> {
        let Node::Result(id, index) = node else { return None };
        Some(&self.module.function(id).instructions[index].op)
    }

    /// The nodes whose object `node` may be.
    pub fn sources(&self, node: Node) -> SmallVec<[Node; 2]> {
        match (node, self.op(node)) {
            (_, Some(&Op::Read(variable))) => [Node::Variable(variable)].into_iter().collect(),
            (Node::Result(id, _), Some(&(Op::Outcome { value, .. } | Op::Typed { value, .. }))) => {
                Node::of(id, value).into_iter().collect()
            }
            (Node::Result(id, _), Some(&Op::Either(one, other))) => {
                [one, other].into_iter().filter_map(|it| Node::of(id, it)).collect()
            }
            (_, Some(&Op::Field { key, .. }))
                if let Some(handed) = key.as_text().map(Node::Handed)
                    && self.sources.contains_key(&handed) =>
            {
                [handed].into_iter().collect()
            }
            _ => self.assigned_to(node).into(),
        }
    }

    pub fn assigned_to(&self, node: Node) -> &[Node] {
        self.sources.get(&node).map_or(&[], |sources| sources)
    }

    /// All that the objects may come from, each with the label of the first that may.
    pub fn label_sources<T: Copy>(&self, objects: Vec<(Node, T)>) -> FxHashMap<Node, T> {
        let mut labels = FxHashMap::default();
        for (object, label) in objects {
            let mut pending = vec![object];
            while let Some(node) = pending.pop() {
                if let Vacant(entry) = labels.entry(node) {
                    entry.insert(label);
                    pending.extend(self.sources(node));
                }
            }
        }
        labels
    }

    /// `starts` and all that they may come from, up to `limit` nodes.
    pub fn behind(&self, mut starts: Vec<Node>, limit: usize) -> FxHashSet<Node> {
        let mut seen = FxHashSet::default();
        while let Some(node) = starts.pop().filter(|_| seen.len() < limit) {
            if seen.insert(node) && self.assigned_to(node).len() < limit {
                starts.extend(self.sources(node));
            }
        }
        seen
    }
}
