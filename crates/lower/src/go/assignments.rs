//! Assignments, and declarations of variables and constants.

use sluice_ir::{BinaryOp, Name, Op, Operand, Span, VariableId};
use smallvec::{SmallVec, smallvec};

use super::Lowerer;
use super::errors::is_error_name;
use super::grammar::{Kind, Role};
use super::syntax::Node;
use crate::control::Lowering;

/// A constant without a value repeats the expression before it, if that is no longer than this.
const MAX_REPEATED_LENGTH: usize = 100;

pub type Values = SmallVec<[Operand; 4]>;
type Nodes<'t> = SmallVec<[Node<'t>; 4]>;

/// Something that can be assigned, with its operands evaluated.
#[derive(Clone, Copy)]
pub enum Place {
    Variable(VariableId),
    Field { object: Operand, key: Operand },
    Pointee(Operand),
}

impl<'t> Lowerer<'t> {
    pub fn assignment(&mut self, node: Node<'t>) {
        let (targets, span): (Nodes<'t>, _) = (node.items(Role::Left).collect(), node.span());
        let sources: Nodes<'t> = match node.get(Role::Right) {
            // What a `select` receives is no list.
            Some(only) if only.kind() != Kind::Other => smallvec![only],
            _ => node.items(Role::Right).collect(),
        };
        match (node.operator(), &targets[..], &sources[..]) {
            (_, _, &[only]) if targets.iter().all(|target| target.text() == "_") => {
                return self.effect(only);
            }
            ("=", &[target], &[source]) if self.appends_to(source, target) => {
                let value = self.append_in_place(source);
                return self.assign(target, value, false, span);
            }
            ("=" | ":=", ..) => {}
            (operator, &[target], &[source]) => {
                let operand = self.expression(source);
                return self.modify(target, operator.trim_end_matches('='), operand, span);
            }
            _ => {}
        }
        let values = self.assigned_values(&targets, &sources);
        for (index, (&target, value)) in targets.iter().zip(values).enumerate() {
            self.assign(target, value, node.operator() == ":=", span);
            if let Some((variable, &source)) = self.variable_of(target).zip(sources.get(index)) {
                self.origins.insert(variable, source);
            }
        }
    }

    pub fn origin_of(&self, node: Node<'t>) -> Option<Node<'t>> {
        self.origins.get(&self.variable_of(node)?).copied()
    }

    /// The origin of a variable that has been assigned only once so far.
    pub fn sole_origin_of(&self, node: Node<'t>) -> Option<Node<'t>> {
        let writes = self.builder.module.variable(self.variable_of(node)?).writes;
        self.origin_of(node).filter(|_| writes == 1)
    }

    pub fn update(&mut self, node: Node<'t>, target: Node<'t>) {
        let operator = node.operator().get(..1).unwrap_or_default();
        self.modify(target, operator, Operand::integer(1), node.span());
    }

    fn modify(&mut self, target: Node<'t>, operator: &str, operand: Operand, span: Span) {
        let Some(place) = self.changed_place(target) else { return };
        let before = match target.kind() {
            Kind::Identifier => self.expression(target),
            _ => self.load(place, target.span()),
        };
        let after = self.binary(operator, before, operand, span);
        self.store(place, after, span);
    }

    pub fn variables(&mut self, node: Node<'t>) {
        let (names, declared): (Nodes<'t>, _) =
            (node.all(Role::Name).collect(), node.get(Role::Type));
        let sources: Nodes<'t> = node.items(Role::Value).collect();
        let given = self.assigned_values(&names, &sources);
        // A long type is not lowered again for each of many names.
        let declared_for = |index: usize| {
            declared.filter(|declared| index == 0 || declared.text().len() <= MAX_REPEATED_LENGTH)
        };
        let values: Values = (0..names.len())
            .map(|index| match (given.get(index), declared_for(index)) {
                (Some(&value), Some(declared)) => self.converted(value, declared, node.span()),
                (None, Some(declared)) => self.zero(declared),
                (value, None) => value.copied().unwrap_or(Operand::Unknown),
            })
            .collect();
        for (&name, mut value) in names.iter().zip(values) {
            // Flags and the linker set a package's variables, so a constant there decides nothing.
            if self.builder.is_top_level() && matches!(value, Operand::Constant(_)) {
                value = self.builder.emit(Op::Either(value, Operand::Unknown), node.span());
            }
            self.assign(name, value, !self.builder.is_top_level(), node.span());
            let source = declared.or(sources.first().copied());
            if let Some((variable, source)) = self.variable_of(name).zip(source) {
                self.origins.insert(variable, source);
            }
        }
    }

    pub fn constants(&mut self, group: Node<'t>) {
        let mut repeated = None;
        for (index, specification) in group.children().enumerate() {
            self.iota = index as i64;
            self.note_statement(specification);
            let list = specification.get(Role::Value).or(repeated);
            repeated = list.filter(|list| list.text().len() <= MAX_REPEATED_LENGTH);
            let mut sources = list.into_iter().flat_map(Node::children);
            for name in specification.all(Role::Name) {
                let value = sources.next().map_or(Operand::Unknown, |it| self.expression(it));
                self.assign(name, value, !self.builder.is_top_level(), specification.span());
            }
        }
    }

    fn assigned_values(&mut self, targets: &[Node<'t>], sources: &[Node<'t>]) -> Values {
        let mut values = self.values(sources, targets.len(), Some(targets));
        for (index, (target, value)) in targets.iter().zip(&mut values).enumerate() {
            if target.kind() == Kind::Identifier && is_error_name(target.text()) {
                *value = match sources.get(index).filter(|_| sources.len() == targets.len()) {
                    Some(&source) => self.stored_error(*value, source, target.span()),
                    None if index > 0 => self.builder.number(*value, target.span()),
                    None => *value,
                };
            }
        }
        values
    }

    /// The values of a list of expressions, of which a lone one may give `count`.
    pub fn values(
        &mut self,
        sources: &[Node<'t>],
        count: usize,
        targets: Option<&[Node<'t>]>,
    ) -> Values {
        let target = |index: usize| targets.and_then(|targets| targets.get(index));
        let (&[only], 2..) = (sources, count) else {
            let value = |(index, &source)| {
                self.named_value(source, target(index).map_or("", |it| it.last_name()))
            };
            return sources.iter().enumerate().map(value).collect();
        };
        let (only, span) = (only.without_parentheses(), only.span());
        match only.kind() {
            Kind::Index => {
                let (object, key) = (self.part(only, Role::Operand), self.part(only, Role::Index));
                let entry = self.builder.emit(Op::Field { object, key }, span);
                smallvec![entry, self.builder.emit(Op::Binary(BinaryOp::In, key, object), span)]
            }
            Kind::Assertion | Kind::Unary => smallvec![self.expression(only), Operand::Unknown],
            _ => {
                let results = self.expression(only);
                let nth = |index| match target(index) {
                    Some(target) if target.text() == "_" => Operand::Unknown,
                    _ => self.builder.nth_result(results, index, span),
                };
                (0..count).map(nth).collect()
            }
        }
    }

    /// A value that is given a name, which a closure takes as its own.
    pub fn named_value(&mut self, source: Node<'t>, name: &str) -> Operand {
        if source.kind() != Kind::Closure {
            return self.expression(source);
        }
        self.nested(|this| this.closure(source, Name::from(name))).unwrap_or(Operand::Unknown)
    }

    /// With `declares`, a name that the innermost scope lacks is a new variable.
    pub fn assign(&mut self, target: Node<'t>, value: Operand, declares: bool, span: Span) {
        if target.text() == "_" {
            return;
        }

        let is_new = declares && target.kind() == Kind::Identifier && !self.is_in_scope(target);
        let place = match is_new {
            true => Some(Place::Variable(self.builder.declare(target.name()))),
            false => self.changed_place(target),
        };
        if let Some(place) = place {
            self.store(place, value, span);
        }
    }

    fn changed_place(&mut self, target: Node<'t>) -> Option<Place> {
        if let Some(object) = target.get(Role::Operand).filter(|_| target.kind() == Kind::Selector)
        {
            self.own_copy(object);
        }
        self.place(target)
    }

    fn is_in_scope(&self, name: Node<'t>) -> bool {
        self.variable_of(name).is_some_and(|variable| variable.index() >= self.body.scope_start)
    }

    pub fn variable_of(&self, node: Node<'t>) -> Option<VariableId> {
        (node.kind() == Kind::Identifier).then(|| self.builder.lookup(node.name()))?
    }

    pub fn place(&mut self, node: Node<'t>) -> Option<Place> {
        let node = node.without_parentheses();
        Some(match node.kind() {
            Kind::Identifier => match self.variable_of(node) {
                Some(variable) => Place::Variable(variable),
                None => Place::Field {
                    object: self.package(self.own_package, node.span()),
                    key: Operand::text(node.name()),
                },
            },
            Kind::Selector => Place::Field {
                object: self.part(node, Role::Operand),
                key: Operand::text(node.last_name()),
            },
            Kind::Index => Place::Field {
                object: self.part(node, Role::Operand),
                key: self.part(node, Role::Index),
            },
            _ => Place::Pointee(self.expression(node.operand_of("*")?)),
        })
    }

    pub fn load(&mut self, place: Place, span: Span) -> Operand {
        match place {
            Place::Variable(variable) => self.builder.read(variable, span),
            Place::Field { object, key } => self.builder.emit(Op::Field { object, key }, span),
            Place::Pointee(pointer) => self.builder.emit(Op::Dereference(pointer), span),
        }
    }

    pub fn store(&mut self, place: Place, value: Operand, span: Span) {
        match place {
            Place::Variable(variable) => {
                if self.has_failed(variable) {
                    self.body.failed.clear();
                }
                self.builder.write(variable, value, span);
            }
            Place::Field { object, key } => self.builder.set_field(object, key, value, span),
            Place::Pointee(pointer) => {
                self.builder.emit(Op::Store { pointer, value }, span);
            }
        }
    }
}
