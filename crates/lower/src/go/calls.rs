//! Calls, conversions and the built-in functions that models cannot describe.

use sluice_ir::{Argument, Callee, Item, Name, Op, Operand, Span};
use smallvec::SmallVec;

use super::Lowerer;
use super::assignments::Place;
use super::grammar::{Kind, Role};
use super::syntax::Node;
use super::types::Class;
use crate::control::Lowering;

impl<'t> Lowerer<'t> {
    /// Lowers `a.b().c()...` from the inside, without recursion.
    pub fn call_chain(&mut self, node: Node<'t>) -> Option<Operand> {
        let inner = |call: &Node<'t>| {
            let method = call.get(Role::Function).filter(|it| it.kind() == Kind::Selector)?;
            method.get(Role::Operand).filter(|operand| operand.kind() == Kind::Call)
        };
        let mut calls: SmallVec<[Node<'t>; 4]> = std::iter::successors(Some(node), inner).collect();
        let mut value = self.call(calls.pop()?)?;
        for call in calls.into_iter().rev() {
            let callee = Callee::Method { receiver: value, name: Name::from(call.called_name()) };
            value = self.apply(callee, call.items(Role::Arguments), chained_span(call));
        }
        Some(value)
    }

    fn call(&mut self, node: Node<'t>) -> Option<Operand> {
        let (function, span) = (node.get(Role::Function)?.without_parentheses(), node.span());
        if self.is_type(function) {
            let value = self.expression(node.items(Role::Arguments).next()?);
            return Some(self.converted(value, function, span));
        }
        if let Some(value) =
            self.built_in(function, node).or_else(|| self.library_call(function, node))
        {
            return Some(value);
        }
        let callee = self.callee(self.method_value(function).unwrap_or(function))?;
        let result = self.apply(callee, node.items(Role::Arguments), span);
        let index = function.get(Role::Index);
        Some(self.instantiated(result, index.or(node.get(Role::TypeArguments)), span))
    }

    /// What `decode[T](...)` gives is taken for a `T`: a type argument is written out only when
    /// no ordinary argument shows it.
    fn instantiated(&mut self, result: Operand, types: Option<Node<'t>>, span: Span) -> Operand {
        let only = types.and_then(|types| match types.kind() {
            Kind::Other => types.first().filter(|_| types.children().count() == 1),
            _ => Some(types),
        });
        let class = only.and_then(|only| self.class_of(only));
        self.typed(result, class.filter(|&class| class != Class::Number), span)
    }

    /// The `object.Method` that a variable holds, so that calling it keeps the receiver.
    fn method_value(&self, function: Node<'t>) -> Option<Node<'t>> {
        let method = self.sole_origin_of(function).filter(|it| it.kind() == Kind::Selector)?;
        let object = self.variable_of(method.get(Role::Operand)?)?;
        let is_older = object < self.variable_of(function)?;
        (is_older && self.builder.module.variable(object).writes == 1).then_some(method)
    }

    /// `f[T](x)` and `table[key](x)`, which the grammar takes for conversions.
    pub fn generic_call(&mut self, node: Node<'t>) -> Option<Operand> {
        let callee = Callee::Value(self.part(node, Role::Type));
        let result = self.apply(callee, node.all(Role::Operand), node.span());
        Some(self.instantiated(result, node.get(Role::Type)?.get(Role::TypeArguments), node.span()))
    }

    pub fn callee(&mut self, function: Node<'t>) -> Option<Callee> {
        if function.kind() == Kind::Selector {
            let receiver = self.expression(function.get(Role::Operand)?);
            return Some(Callee::Method { receiver, name: Name::from(function.last_name()) });
        }
        // `f[T](a, b)` or `table[key](a, b)`.
        if let (Kind::Index, Some(index)) = (function.kind(), function.get(Role::Index))
            && !self.is_type(index)
        {
            let (object, key) = (self.part(function, Role::Operand), self.expression(index));
            let entry = self.builder.emit(Op::Field { object, key }, function.span());
            return Some(Callee::Value(
                self.builder.emit(Op::Either(object, entry), function.span()),
            ));
        }
        Some(Callee::Value(self.expression(function)))
    }

    /// What the callee stores through a pointer to a field is in that field afterwards.
    pub fn apply(
        &mut self,
        callee: Callee,
        given: impl Iterator<Item = Node<'t>>,
        span: Span,
    ) -> Operand {
        let mut lent: SmallVec<[(Place, Operand); 2]> = SmallVec::new();
        let arguments: Box<[Argument]> = given
            .map(|argument| match self.lend(argument) {
                Some((place, pointer)) => {
                    lent.push((place, pointer));
                    Argument::Positional(pointer)
                }
                None if argument.kind() == Kind::Spread => {
                    Argument::Spread(self.expression(argument))
                }
                None => Argument::Positional(self.expression(argument)),
            })
            .collect();
        crate::shells::note_script(&mut self.builder, &arguments, span);
        let result = self.builder.emit(Op::Call(callee, arguments), span);
        for (place, pointer) in lent {
            let value = self.load(Place::Pointee(pointer), span);
            self.store(place, value, span);
        }
        result
    }

    fn lend(&mut self, argument: Node<'t>) -> Option<(Place, Operand)> {
        let target = argument.operand_of("&")?.without_parentheses();
        let is_local = self.variable_of(target).is_some_and(|variable| !self.is_global(variable));
        if is_local || !matches!(target.kind(), Kind::Identifier | Kind::Selector | Kind::Index) {
            return None;
        }
        let place = self.place(target)?;
        let value = self.load(place, target.span());
        Some((place, self.builder.emit(Op::Reference(value), argument.span())))
    }

    fn built_in(&mut self, function: Node<'t>, call: Node<'t>) -> Option<Operand> {
        let (mut arguments, span) = (call.items(Role::Arguments), call.span());
        if function.kind() != Kind::Identifier || self.variable_of(function).is_some() {
            return None;
        }
        Some(match function.text() {
            "make" => {
                let value = self.zero(arguments.next()?);
                arguments.for_each(|size| self.effect(size));
                value
            }
            "new" => {
                let argument = arguments.next()?;
                let is_value = match argument.bare_type().kind() {
                    Kind::Identifier => {
                        self.variable_of(argument).is_some() && !self.is_type(argument)
                    }
                    Kind::Selector | Kind::QualifiedType => {
                        self.variable_of(argument.bare_type().first()?).is_some()
                    }
                    kind => !kind.is_type_literal(),
                };
                let value = if is_value { self.expression(argument) } else { self.zero(argument) };
                self.builder.emit(Op::Reference(value), span)
            }
            "append" => {
                let item = |(index, argument): (usize, Node<'t>)| {
                    let is_list = index == 0 || argument.kind() == Kind::Spread;
                    let value = self.expression(argument);
                    if is_list { Item::Spread(value) } else { Item::One(value) }
                };
                let items = arguments.enumerate().map(item).collect();
                self.builder.emit(Op::List(items), span)
            }
            "panic" => {
                let value = self.expression(arguments.next()?);
                self.panic(value);
                Operand::Unknown
            }
            "recover" => self.recover(span),
            _ => return None,
        })
    }

    /// Whether `source` is `append(target, ...)`, of a variable.
    pub fn appends_to(&self, source: Node<'t>, target: Node<'t>) -> bool {
        self.variable_of(target).is_some()
            && source.get(Role::Function).is_some_and(|function| function.text() == "append")
            && source.items(Role::Arguments).next().is_some_and(|it| it.text() == target.text())
    }

    /// Leaves `list = append(list, ...)` to the model, which changes the list and copies nothing.
    pub fn append_in_place(&mut self, call: Node<'t>) -> Operand {
        let callee = Callee::Value(self.part(call, Role::Function));
        self.apply(callee, call.items(Role::Arguments), call.span())
    }
}

/// A call in a chain that has several lines starts at its own name.
fn chained_span(call: Node<'_>) -> Span {
    let method = call.get(Role::Function);
    let parts = method.and_then(|it| it.get(Role::Operand).zip(it.get(Role::Field)));
    match parts {
        Some((before, name)) if name.span().start > before.span().end + 1 => {
            Span::new(name.span().start, call.span().end)
        }
        _ => call.span(),
    }
}
