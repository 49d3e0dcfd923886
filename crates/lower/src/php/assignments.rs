//! Assignments, destructuring and references.

use sluice_ir::{Op, Operand, Span};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::literals::pieces;
use super::survey::global_element;
use super::syntax::Node;
use super::variables::Binding;
use crate::control::Lowering;

/// The method that `$array[] = value` calls, as the models name it.
const APPEND: &str = "[]=";

/// Something that can be assigned.
#[derive(Clone, Copy)]
pub enum Place<'t> {
    Variable(&'t str),
    Global(&'t str),
    Field {
        object: Operand,
        key: Operand,
    },
    /// `$array[]`.
    End(Operand),
    /// `$$name`.
    Named(Operand),
}

impl<'t> Lowerer<'t> {
    pub fn place(&mut self, node: Node<'t>) -> Option<Place<'t>> {
        let node = node.without_reference();
        Some(match node.kind() {
            Kind::Variable => Place::Variable(node.variable()?),
            Kind::VariableVariable => Place::Named(self.expression(node.first()?)),
            Kind::Subscript if let Some(name) = global_element(node) => Place::Global(name),
            Kind::StaticProperty => {
                Place::Field { object: self.class_of(node.first()?), key: self.key(node)? }
            }
            Kind::Subscript | Kind::PropertyAccess => {
                let holders = std::iter::successors(node.first(), |holder| holder.first());
                if let Some(name) = holders.last().and_then(Node::variable) {
                    self.note_unshared(name);
                }
                let object = self.expression(node.first()?);
                self.key(node).map_or(Place::End(object), |key| Place::Field { object, key })
            }
            _ => return None,
        })
    }

    pub fn load(&mut self, place: Place<'t>, span: Span) -> Operand {
        match place {
            Place::Variable(name) => self.read_variable(name, span),
            Place::Global(name) => {
                let global = self.global(name);
                self.read_binding(global, span)
            }
            Place::Field { object, key } => self.builder.emit(Op::Field { object, key }, span),
            Place::End(_) => Operand::NULL,
            Place::Named(key) => {
                let object = self.defined_variables(span);
                self.builder.emit(Op::Field { object, key }, span)
            }
        }
    }

    fn store(&mut self, place: Place<'t>, value: Operand, span: Span) {
        match place {
            Place::Variable(name) => self.write_variable(name, value, span),
            Place::Global(name) => {
                let global = self.global(name);
                self.write_binding(global, value, span);
            }
            Place::Field { object, key } => self.builder.set_field(object, key, value, span),
            Place::End(receiver) => {
                let result = self.builder.call_method(receiver, APPEND, &[value], span);
                self.builder.discard(result);
            }
            Place::Named(name) => self.write_by_name(name, value, span),
        }
    }

    pub fn assign(&mut self, target: Node<'t>, value: Operand, span: Span) {
        if target.kind() == Kind::List {
            self.nested(|this| this.destructure(target, value, span));
        } else if let Some(place) = self.place(target) {
            self.store(place, value, span);
        }
    }

    /// `[$a, , 'key' => $b] = $array`.
    fn destructure(&mut self, list: Node<'t>, object: Operand, span: Span) {
        let (mut position, mut key) = (0, None);
        let mut parts = list.children_and_tokens().peekable();
        while let Some(part) = parts.next() {
            if part.kind() == Kind::Token {
                position += i64::from(part.text() == ",");
            } else if parts.peek().is_some_and(|next| next.text() == "=>") {
                key = Some(self.expression(part));
            } else {
                let key = key.take().unwrap_or(Operand::integer(position));
                let value = self.builder.emit(Op::Field { object, key }, part.span());
                self.assign(part, value, span);
            }
        }
    }

    pub fn assignment(&mut self, node: Node<'t>) -> Option<Operand> {
        let (target, source) = (node.get(Role::Left)?, node.get(Role::Right)?);
        let usage = target.variable().map(|name| self.scope.usage(name)).unwrap_or_default();
        let value = match source.kind() {
            _ if self.is_switch(target) => Operand::boolean(source.text() == "1"),
            _ if usage.is_called => self.callable(source),
            Kind::Array if usage.is_appended && !usage.is_keyed && source.first().is_none() => {
                self.list(source)
            }
            Kind::Array if usage.is_keyed => self.nested(|this| this.array(source, true))?,
            Kind::Variable | Kind::Subscript | Kind::PropertyAccess => {
                let value = self.expression(source);
                let is_edited = |name| self.scope.usage(name).is_edited();
                // Arrays are values, but a copy matters only if one of the two is edited.
                if usage.is_edited() || source.variable().is_some_and(is_edited) {
                    self.builder.call_free("php:copy", &[value], source.span())
                } else {
                    value
                }
            }
            _ => self.expression(source),
        };
        self.assign(target, value, node.span());
        if let Some(name) = target.variable() {
            self.note_filled(name, false, node.span());
        } else if let Some(name) = target.first().and_then(Node::variable) {
            self.note_filled(name, true, node.span());
        }
        Some(value)
    }

    /// `$a += 1`, `$a .= $b`, `$a ??= $b` and `$a++`.
    pub fn update(&mut self, node: Node<'t>) -> Option<Operand> {
        let (place, span) = (self.place(node.first()?)?, node.span());
        let (old, operator) = (self.load(place, span), node.operator());
        let new = match (operator, node.get(Role::Right)) {
            (".=", Some(added)) => {
                let parts = std::iter::once(old).chain(self.parts(pieces(added))).collect();
                self.builder.emit(Op::Concat(parts), span)
            }
            ("??=", Some(default)) => self.coalesce(old, default, span),
            (_, Some(right)) => {
                let right = self.expression(right);
                self.operate(operator.trim_end_matches('='), old, right, span)
            }
            (_, None) => self.operate(operator.get(1..)?, old, Operand::integer(1), span),
        };
        self.store(place, new, span);
        let is_postfix = node.kind() == Kind::Update && !node.text().starts_with(operator);
        Some(if is_postfix { old } else { new })
    }

    /// After `$a = &$b` both names mean one variable. Any other reference shares only an array.
    pub fn reference_assignment(&mut self, node: Node<'t>) -> Option<Operand> {
        let (target, source) = (node.get(Role::Left)?, node.get(Role::Right)?);
        let value = self.expression(source);
        let is_plain = |name: &&str| !super::variables::is_superglobal(name);
        match (target.variable(), source.variable().filter(is_plain)) {
            (Some(alias), Some(name)) if self.scope.branches == 0 => {
                let binding = self.binding(name);
                self.scope.bind(alias, binding);
            }
            _ => self.assign(target, value, node.span()),
        }
        Some(value)
    }

    /// A pointer to a variable that is passed by reference.
    pub fn address(&mut self, node: Node<'t>) -> Option<Operand> {
        let name = node.variable().filter(|name| !super::variables::is_superglobal(name))?;
        let Binding::Variable(variable) = self.binding(name) else { return None };
        self.note_unshared(name);
        Some(self.builder.address_of(variable, node.span()))
    }

    pub fn unset(&mut self, target: Node<'t>) {
        match self.place(target) {
            Some(Place::Field { object, key }) => {
                self.builder.emit(Op::DeleteField { object, key }, target.span());
            }
            // It ends a reference, and leaves what was referred to.
            Some(Place::Variable(name)) if self.scope.branches == 0 && !self.scope.is_script() => {
                let variable =
                    self.builder.new_variable(name.into(), self.builder.current_function());
                self.scope.bind(name, Binding::Variable(variable));
            }
            Some(Place::Variable(name)) => self.write_variable(name, Operand::NULL, target.span()),
            _ => {}
        }
    }
}
