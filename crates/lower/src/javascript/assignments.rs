//! Assignments and destructuring.

use oxc_ast::ast::{
    AssignmentExpression, AssignmentTarget, AssignmentTargetMaybeDefault, AssignmentTargetProperty,
    BindingPattern, Expression, MemberExpression, SimpleAssignmentTarget, UpdateExpression,
};
use oxc_syntax::operator::{AssignmentOperator, UpdateOperator};
use sluice_ir::{BinaryOp, Entry, Name, Op, Operand, Span};

use super::Lowerer;
use crate::control::Lowering;

/// Assigning one of these undeclared names sets a property that the browser acts on.
const WINDOW_PROPERTIES: [&str; 2] = ["location", "onmessage"];

/// Something assignable, with its object and key already evaluated.
#[derive(Clone, Copy)]
enum Place {
    Name(Name),
    Field(Operand, Operand),
    Exports,
    /// Only broken code assigns to anything else.
    Nowhere,
}

impl<'a> Lowerer<'a> {
    pub(super) fn assignment(&mut self, assignment: &'a AssignmentExpression<'a>) -> Operand {
        let span = self.span(assignment);
        let Some(target) = assignment.left.as_simple_assignment_target() else {
            let value = self.expression(&assignment.right);
            self.assign(&assignment.left, value, span);
            return value;
        };
        let place = self.place(target);
        if assignment.operator.is_logical() {
            return self.logical_assignment(assignment, place, span);
        }
        let value = match assignment.operator.to_binary_operator() {
            Some(operator) => {
                let before = self.load(place, self.span(target));
                let operand = self.expression(&assignment.right);
                self.binary(operator, before, operand, span)
            }
            None => self.value_for(place, &assignment.right),
        };
        if let Some(member) = target.as_member_expression() {
            self.export_plugin(member, value);
        }
        self.store(place, value, span);
        value
    }

    pub(super) fn update(&mut self, update: &'a UpdateExpression<'a>) -> Operand {
        let (place, span) = (self.place(&update.argument), self.span(update));
        let before = self.load(place, span);
        // A subtraction, because unlike `+` it always gives a number.
        let step =
            Operand::integer(if update.operator == UpdateOperator::Increment { -1 } else { 1 });
        let after = self.emit(Op::Binary(BinaryOp::Subtract, before, step), span);
        self.store(place, after, span);
        if update.prefix { after } else { self.emit(Op::Number(before), span) }
    }

    /// Gives values to the names that a declaration or parameter declares.
    pub(super) fn bind_pattern(
        &mut self,
        pattern: &'a BindingPattern<'a>,
        value: Operand,
        span: Span,
    ) {
        self.nested(|this| match pattern {
            BindingPattern::BindingIdentifier(id) => {
                let variable = this.variable(Name::from(&id.name));
                this.builder.write(variable, value, span);
            }
            BindingPattern::AssignmentPattern(it) => {
                let value = this.or_default(value, Some(&it.right));
                this.bind_pattern(&it.left, value, span);
            }
            BindingPattern::ArrayPattern(array) => {
                for (index, element) in array.elements.iter().enumerate() {
                    if let Some(element) = element {
                        let item =
                            this.field(value, Operand::integer(index as i64), this.span(element));
                        this.bind_pattern(element, item, span);
                    }
                }
                if let Some(rest) = &array.rest {
                    let items = this.remaining_items(value, array.elements.len(), span);
                    this.bind_pattern(&rest.argument, items, span);
                }
            }
            BindingPattern::ObjectPattern(object) => {
                let mut keys = Vec::new();
                for property in &object.properties {
                    let key = this.key(&property.key);
                    let field = this.field(value, key, this.span(property));
                    this.bind_pattern(&property.value, field, span);
                    keys.extend(object.rest.is_some().then_some(key));
                }
                if let Some(rest) = &object.rest {
                    let fields = this.remaining_fields(value, &keys, span);
                    this.bind_pattern(&rest.argument, fields, span);
                }
            }
        });
    }

    pub(super) fn assign(&mut self, target: &'a AssignmentTarget<'a>, value: Operand, span: Span) {
        self.nested(|this| match target {
            AssignmentTarget::ArrayAssignmentTarget(array) => {
                for (index, element) in array.elements.iter().enumerate() {
                    if let Some(element) = element {
                        let item =
                            this.field(value, Operand::integer(index as i64), this.span(element));
                        this.assign_or_default(element, item, span);
                    }
                }
                if let Some(rest) = &array.rest {
                    let items = this.remaining_items(value, array.elements.len(), span);
                    this.assign(&rest.target, items, span);
                }
            }
            AssignmentTarget::ObjectAssignmentTarget(object) => {
                let keys: Vec<_> = object
                    .properties
                    .iter()
                    .map(|it| this.assign_property(it, value, span))
                    .collect();
                if let Some(rest) = &object.rest {
                    let fields = this.remaining_fields(value, &keys, span);
                    this.assign(&rest.target, fields, span);
                }
            }
            simple => {
                let place = this.place(simple.to_simple_assignment_target());
                this.store(place, value, span);
            }
        });
    }

    pub(super) fn or_default(
        &mut self,
        value: Operand,
        default: Option<&'a Expression<'a>>,
    ) -> Operand {
        let Some(default) = default else { return value };
        let fallback = self.expression(default);
        self.emit(Op::Either(value, fallback), self.span(default))
    }

    /// Assigns one property of an object pattern, and gives its key.
    fn assign_property(
        &mut self,
        property: &'a AssignmentTargetProperty<'a>,
        object: Operand,
        span: Span,
    ) -> Operand {
        match property {
            AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => {
                let name = Name::from(&it.binding.name);
                let field = self.field(object, Operand::text(name), self.span(property));
                let value = self.or_default(field, it.init.as_ref());
                self.store(Place::Name(name), value, span);
                Operand::text(name)
            }
            AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                let key = self.key(&it.name);
                let field = self.field(object, key, self.span(property));
                self.assign_or_default(&it.binding, field, span);
                key
            }
        }
    }

    fn assign_or_default(
        &mut self,
        target: &'a AssignmentTargetMaybeDefault<'a>,
        value: Operand,
        span: Span,
    ) {
        if let AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(it) = target {
            let value = self.or_default(value, Some(&it.init));
            self.assign(&it.binding, value, span);
        } else {
            self.assign(target.to_assignment_target(), value, span);
        }
    }

    fn remaining_items(&mut self, object: Operand, taken: usize, span: Span) -> Operand {
        self.emit(
            Op::Slice { object, start: Operand::integer(taken as i64), end: Operand::NULL },
            span,
        )
    }

    fn remaining_fields(&mut self, source: Operand, taken: &[Operand], span: Span) -> Operand {
        let object = self.emit(Op::Map([Entry::Spread(source)].into()), span);
        for &key in taken {
            self.emit(Op::DeleteField { object, key }, span);
        }
        object
    }

    /// `a ||= b`, `a ??= b` and `a &&= b`.
    fn logical_assignment(
        &mut self,
        assignment: &'a AssignmentExpression<'a>,
        place: Place,
        span: Span,
    ) -> Operand {
        let (change, end) = (self.builder.label(), self.builder.label());
        let before = self.load(place, span);
        match assignment.operator {
            AssignmentOperator::LogicalAnd => self.builder.branch(before, change, end),
            _ => self.builder.branch(before, end, change),
        }
        self.builder.place(change);
        let value = self.value_for(place, &assignment.right);
        self.store(place, value, span);
        self.builder.place(end);
        self.load(place, span)
    }

    fn value_for(&mut self, place: Place, value: &'a Expression<'a>) -> Operand {
        let name = match place {
            Place::Name(name) => name,
            Place::Field(_, key) => key.as_text().unwrap_or_default(),
            Place::Exports | Place::Nowhere => Name::default(),
        };
        if name == "prototype"
            && let Expression::CallExpression(call) = value
            && call.callee.is_specific_member_access("Object", "create")
        {
            return self.optional(call.arguments.first().and_then(|base| base.as_expression()));
        }
        self.named(value, name)
    }

    fn place(&mut self, target: &'a SimpleAssignmentTarget<'a>) -> Place {
        if let SimpleAssignmentTarget::AssignmentTargetIdentifier(id) = target {
            return self.named_place(&id.name, self.span(target));
        }
        match target.get_expression().map(Expression::get_inner_expression) {
            Some(Expression::Identifier(id)) => self.named_place(&id.name, self.span(target)),
            Some(cast) => {
                cast.as_member_expression().map_or(Place::Nowhere, |it| self.member_place(it))
            }
            None => self.member_place(target.to_member_expression()),
        }
    }

    fn named_place(&mut self, name: &str, span: Span) -> Place {
        if let Some(context) = self.context_of(name, span) {
            return Place::Field(context, Operand::text(name));
        }
        if WINDOW_PROPERTIES.contains(&name) && !self.is_declared(name) {
            return Place::Field(self.emit(Op::Free("window".into()), span), Operand::text(name));
        }
        // `exports = module.exports = x` only keeps the two names in step, as they are here anyway.
        if name == "exports" && !self.is_declared(name) {
            return Place::Nowhere;
        }
        Place::Name(name.into())
    }

    fn member_place(&mut self, member: &'a MemberExpression<'a>) -> Place {
        if self.is_module_exports(member) {
            return Place::Exports;
        }
        if let Some(name) = self.ref_name(member) {
            return Place::Name(name.into());
        }
        let (object, key) = self.object_and_key(member);
        Place::Field(object, key)
    }

    fn load(&mut self, place: Place, span: Span) -> Operand {
        match place {
            Place::Name(name) => self.builder.read_name(name, span),
            Place::Field(object, key) => self.field(object, key, span),
            Place::Exports => self.read_exports(span),
            Place::Nowhere => Operand::Unknown,
        }
    }

    fn store(&mut self, place: Place, value: Operand, span: Span) {
        match place {
            Place::Name(name) => {
                let variable = self.variable(name);
                self.module_variables.remove(&variable);
                self.builder.write(variable, value, span);
            }
            Place::Field(class, key) if key.as_text().is_some_and(|name| name == "prototype") => {
                self.emit(Op::Inherit { class, base: value }, span);
            }
            Place::Field(object, key) => {
                let is_content = key.as_text().is_some_and(|key| key == "innerHTML");
                let value = if is_content { self.as_content(value, span) } else { value };
                let value = self.as_address_suffix(object, key, value, span);
                self.builder.set_field(object, key, value, span)
            }
            Place::Exports => self.write_exports(value, span),
            Place::Nowhere => {}
        }
    }
}
