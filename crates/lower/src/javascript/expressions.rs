//! Literals, operators and member access.

use oxc_ast::ast::{
    ArrayExpression, ArrayExpressionElement, BinaryExpression, ChainElement, Expression,
    LogicalExpression, MemberExpression, ObjectExpression, ObjectPropertyKind, PropertyKey,
    PropertyKind, RegExp, RegExpFlags, TemplateElement, TemplateLiteral, UnaryExpression,
};
use oxc_syntax::operator::{BinaryOperator, LogicalOperator, UnaryOperator};
use sluice_ir::{BinaryOp, Callee, Constant, Entry, Item, Name, Op, Operand, Span};
use smallvec::{SmallVec, smallvec};

use super::Lowerer;
use super::calls::callee_name;
use crate::builder::Builder;
use crate::control::{Connective, Lowering};

/// The largest whole number that a JavaScript number holds exactly.
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

impl<'a> Lowering<&'a Expression<'a>> for Lowerer<'a> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }

    fn expression(&mut self, expression: &'a Expression<'a>) -> Operand {
        self.named(expression, Name::default())
    }

    fn connective(&self, expression: &'a Expression<'a>) -> Option<Connective<&'a Expression<'a>>> {
        match expression {
            Expression::LogicalExpression(it) => match it.operator {
                LogicalOperator::And => Some(Connective::And(logical_operands(it))),
                LogicalOperator::Or => Some(Connective::Or(logical_operands(it))),
                LogicalOperator::Coalesce => None,
            },
            Expression::UnaryExpression(it) if it.operator == UnaryOperator::LogicalNot => {
                Some(Connective::Not(&it.argument))
            }
            _ => None,
        }
    }
}

impl<'a> Lowerer<'a> {
    /// Lowers an expression; an anonymous function or class takes `name`.
    pub(super) fn named(&mut self, expression: &'a Expression<'a>, name: Name) -> Operand {
        self.nested(|this| this.value(expression, name)).unwrap_or(Operand::Unknown)
    }

    pub(super) fn optional(&mut self, expression: Option<&'a Expression<'a>>) -> Operand {
        expression.map_or(Operand::NULL, |expression| self.expression(expression))
    }

    fn value(&mut self, expression: &'a Expression<'a>, name: Name) -> Operand {
        let span = self.span(expression);
        match expression {
            Expression::BooleanLiteral(it) => Operand::boolean(it.value),
            Expression::NullLiteral(_) => Operand::NULL,
            Expression::NumericLiteral(it) => number(it.value),
            Expression::BigIntLiteral(it) => {
                it.value.parse().map_or(Operand::Unknown, Operand::integer)
            }
            Expression::StringLiteral(it) => self.string(&it.value, span),
            Expression::RegExpLiteral(it) => {
                let value = pattern(&it.regex);
                // A constant has no span, and a finding about a pattern is placed at it.
                let span = self.span(&**it);
                if [")+", ")*", "){"].iter().any(|end| it.regex.pattern.text.contains(end)) {
                    self.builder.call_marker("#repeatedGroup", &[value], span);
                } else {
                    self.builder.emit(Op::Typed { value, class: Operand::Unknown }, span);
                }
                value
            }
            Expression::TemplateLiteral(it) => self.template(it, span),
            Expression::ArrayExpression(it) => self.array(it, span),
            Expression::ObjectExpression(it) => self.object(it, span),

            Expression::Identifier(it) => self.identifier(&it.name, span),
            Expression::ThisExpression(_) | Expression::Super(_) => self.this(span),
            Expression::ImportMeta(_) | Expression::NewTarget(_) => Operand::Unknown,
            Expression::ComputedMemberExpression(_)
            | Expression::StaticMemberExpression(_)
            | Expression::PrivateFieldExpression(_) => {
                self.member(expression.to_member_expression())
            }
            Expression::ChainExpression(it) => match &it.expression {
                ChainElement::CallExpression(call) => self.call(call),
                ChainElement::TSNonNullExpression(inner) => self.expression(&inner.expression),
                member => self.member(member.to_member_expression()),
            },

            Expression::FunctionExpression(it) => self.function_expression(it, name),
            Expression::ArrowFunctionExpression(it) => self.arrow(it, name),
            Expression::ClassExpression(it) => self.class(it, name),
            Expression::CallExpression(it) => self.call(it),
            Expression::NewExpression(it) => self.construct(it),
            Expression::TaggedTemplateExpression(it) => self.tagged_template(it),
            Expression::ImportExpression(it) => self.dynamic_import(&it.source, span),
            Expression::JSXElement(it) => self.element(it),
            Expression::JSXFragment(it) => self.children(&it.children, span),
            Expression::V8IntrinsicExpression(_) => Operand::Unknown,

            Expression::AssignmentExpression(it) => self.assignment(it),
            Expression::UpdateExpression(it) => self.update(it),
            Expression::UnaryExpression(it) => self.unary(it, span),
            Expression::BinaryExpression(it) => self.binary_chain(it),
            Expression::PrivateInExpression(it) => {
                let object = self.expression(&it.right);
                self.emit(Op::Binary(BinaryOp::In, private_key(&it.left.name), object), span)
            }
            Expression::LogicalExpression(it) => {
                self.short_circuit(&logical_operands(it), it.operator == LogicalOperator::And, span)
            }
            Expression::ConditionalExpression(it) => {
                self.choose(&it.test, &it.consequent, &it.alternate, span)
            }
            Expression::SequenceExpression(it) => {
                it.expressions.iter().fold(Operand::NULL, |_, part| self.expression(part))
            }
            Expression::AwaitExpression(it) => {
                let value = self.expression(&it.argument);
                self.builder.awaited(value)
            }
            // Coroutine runners resume a generator with the result of what it yielded.
            Expression::YieldExpression(it) => {
                let value = self.optional(it.argument.as_ref());
                let yielded = if it.delegate { self.emit(Op::Element(value), span) } else { value };
                self.emit(Op::Yield(yielded), span);
                if matches!(value, Operand::Result(_)) { value } else { Operand::Unknown }
            }

            Expression::TSAsExpression(it) => {
                let value = self.named(&it.expression, name);
                self.typed(value, Some(&it.type_annotation), span)
            }
            Expression::TSTypeAssertion(it) => {
                let value = self.named(&it.expression, name);
                self.typed(value, Some(&it.type_annotation), span)
            }
            Expression::ParenthesizedExpression(it) => self.named(&it.expression, name),
            Expression::TSSatisfiesExpression(it) => self.named(&it.expression, name),
            Expression::TSNonNullExpression(it) => self.named(&it.expression, name),
            Expression::TSInstantiationExpression(it) => self.named(&it.expression, name),
        }
    }

    pub(super) fn identifier(&mut self, text: &str, span: Span) -> Operand {
        let name = Name::from(text);
        if let Some(variable) = self.builder.lookup(name) {
            self.note_read(variable, span);
            return self.builder.read(variable, span);
        }
        if let Some(value) = self.page_name(text, span) {
            return value;
        }
        match (text, self.arguments_owner) {
            ("undefined", _) => Operand::NULL,
            ("exports", _) => self.read_exports(span),
            ("arguments", Some(owner)) => self.read_arguments(owner, span),
            _ => self.emit(Op::Free(name), span),
        }
    }

    pub(super) fn this(&mut self, span: Span) -> Operand {
        let receiver = self.builder.lookup("this".into());
        receiver.map_or(Operand::Unknown, |variable| self.builder.read(variable, span))
    }

    fn member(&mut self, member: &'a MemberExpression<'a>) -> Operand {
        let span = self.span(member);
        if self.is_module_exports(member) {
            return self.read_exports(span);
        }
        if let Some(name) = self.ref_name(member) {
            return self.identifier(name, span);
        }
        if let Some(item) = self.item_being_checked(member) {
            return item;
        }
        let (object, key) = self.object_and_key(member);
        self.field(object, key, span)
    }

    pub(super) fn object_and_key(
        &mut self,
        member: &'a MemberExpression<'a>,
    ) -> (Operand, Operand) {
        let object = self.expression(member.object());
        let key = match member {
            MemberExpression::ComputedMemberExpression(it) => self.expression(&it.expression),
            MemberExpression::StaticMemberExpression(it) => {
                Operand::text(it.property.name.as_str())
            }
            MemberExpression::PrivateFieldExpression(it) => private_key(&it.field.name),
        };
        (object, key)
    }

    pub(super) fn field(&mut self, object: Operand, key: Operand, span: Span) -> Operand {
        let op = match key.as_text().map(|name| name.as_str()) {
            Some("prototype") => Op::Prototype(object),
            Some("default") if let Some(import) = self.imported_module(object) => {
                Op::Import { import, default: true }
            }
            _ => Op::Field { object, key },
        };
        self.emit(op, span)
    }

    pub(super) fn key(&mut self, key: &'a PropertyKey<'a>) -> Operand {
        match key {
            PropertyKey::StaticIdentifier(it) => Operand::text(it.name.as_str()),
            PropertyKey::PrivateIdentifier(it) => private_key(&it.name),
            computed => self.expression(computed.to_expression()),
        }
    }

    fn template(&mut self, template: &'a TemplateLiteral<'a>, span: Span) -> Operand {
        if let [only] = template.quasis.as_slice() {
            return literal_part(only);
        }
        let mut parts = Vec::with_capacity(template.quasis.len() * 2);
        for (index, part) in template.quasis.iter().enumerate() {
            if !part.value.raw.is_empty() {
                parts.push(literal_part(part));
            }
            parts.extend(template.expressions.get(index).map(|hole| self.expression(hole)));
        }
        self.concat(parts, span)
    }

    fn array(&mut self, array: &'a ArrayExpression<'a>, span: Span) -> Operand {
        let items = array.elements.iter().map(|element| match element {
            ArrayExpressionElement::SpreadElement(it) => {
                Item::Spread(self.expression(&it.argument))
            }
            other => Item::One(self.optional(other.as_expression())),
        });
        let list = Op::List(items.collect());
        self.emit(list, span)
    }

    fn object(&mut self, object: &'a ObjectExpression<'a>, span: Span) -> Operand {
        let mut entries = Vec::with_capacity(object.properties.len());
        let mut getters = Vec::new();
        for property in &object.properties {
            let property = match property {
                ObjectPropertyKind::ObjectProperty(property) => property,
                ObjectPropertyKind::SpreadProperty(it) => {
                    entries.push(Entry::Spread(self.expression(&it.argument)));
                    continue;
                }
            };
            let key = self.key(&property.key);
            let value = self.named(&property.value, key.as_text().unwrap_or_default());
            match property.kind {
                PropertyKind::Init => {}
                PropertyKind::Get => getters.push((key, self.span(&property.span))),
                PropertyKind::Set => continue,
            }
            let is_content = key == Operand::text("__html");
            let span = self.span(&property.span);
            let value = if is_content { self.as_component_content(value, span) } else { value };
            entries.push(Entry::Pair(key, value));
        }
        self.register_option(&entries, span);
        self.register_tool(&entries, span);
        let map = self.emit(Op::Map(entries.into()), span);
        // A getter is called as a method, so that `this` is the object, and replaced by its result.
        for (key, span) in getters {
            let callee = self.method(map, key, span);
            let value = self.builder.call(callee, &[], span);
            self.builder.set_field(map, key, value, span);
        }
        map
    }

    /// What `receiver[key](...)` calls.
    pub(super) fn method(&mut self, receiver: Operand, key: Operand, span: Span) -> Callee {
        match key.as_text() {
            Some(name) if name != "default" => Callee::Method { receiver, name },
            _ => Callee::Value(self.field(receiver, key, span)),
        }
    }

    fn unary(&mut self, unary: &'a UnaryExpression<'a>, span: Span) -> Operand {
        if unary.operator == UnaryOperator::Delete
            && let Some(member) = unary.argument.get_member_expr()
        {
            let (object, key) = self.object_and_key(member);
            self.emit(Op::DeleteField { object, key }, span);
            return Operand::Unknown;
        }
        let op = match (unary.operator, self.expression(&unary.argument)) {
            (UnaryOperator::Void, _) => return Operand::NULL,
            (UnaryOperator::Delete, _) => return Operand::Unknown,
            (UnaryOperator::UnaryNegation, Operand::Constant(Constant::Integer(value))) => {
                return Operand::integer(value.saturating_neg());
            }
            (UnaryOperator::UnaryNegation, value) => {
                Op::Binary(BinaryOp::Subtract, Operand::integer(0), value)
            }
            // Old code tests the result of `indexOf` this way.
            (UnaryOperator::BitwiseNot, value) if matches!(&unary.argument, Expression::CallExpression(it) if callee_name(it) == Some("indexOf")) => {
                Op::Not(self.emit(Op::Binary(BinaryOp::Equal, value, Operand::integer(-1)), span))
            }
            (UnaryOperator::BitwiseNot, value) => {
                Op::Binary(BinaryOp::Subtract, Operand::integer(-1), value)
            }
            (UnaryOperator::UnaryPlus, value) => Op::Number(value),
            (UnaryOperator::LogicalNot, value) => Op::Not(value),
            (UnaryOperator::Typeof, value) => Op::TypeName(value),
        };
        self.emit(op, span)
    }

    /// `a + b - c ...`, lowered by iteration because generated code makes such chains long.
    fn binary_chain(&mut self, last: &'a BinaryExpression<'a>) -> Operand {
        let mut links: SmallVec<[_; 8]> = smallvec![last];
        let mut first = &last.left;
        while let Expression::BinaryExpression(link) = first {
            links.push(link);
            first = &link.left;
        }
        let mut value = self.expression(first);
        while let Some(link) = links.pop() {
            let right = self.expression(&link.right);
            let mut span = self.span(link);
            if link.operator != BinaryOperator::Addition
                || !(self.is_text(value) || self.is_text(right))
            {
                value = self.binary(link.operator, value, right, span);
                continue;
            }
            let mut parts = vec![value, right];
            while let Some(&link) =
                links.last().filter(|it| it.operator == BinaryOperator::Addition)
            {
                links.pop();
                parts.push(self.expression(&link.right));
                span = self.span(link);
            }
            value = self.concat(parts, span);
        }
        value
    }

    pub(super) fn binary(
        &mut self,
        operator: BinaryOperator,
        left: Operand,
        right: Operand,
        span: Span,
    ) -> Operand {
        use BinaryOperator as Js;
        let plain = |op| Op::Binary(op, left, right);
        let op = match operator {
            Js::Addition if self.is_text(left) || self.is_text(right) => {
                Op::Concat([left, right].into())
            }
            Js::Addition => plain(BinaryOp::Add),
            Js::Subtraction => plain(BinaryOp::Subtract),
            Js::Multiplication => plain(BinaryOp::Multiply),
            Js::Division => plain(BinaryOp::Divide),
            Js::Remainder => plain(BinaryOp::Remainder),
            Js::Equality | Js::StrictEquality => plain(BinaryOp::Equal),
            Js::Inequality | Js::StrictInequality => {
                Op::Not(self.emit(plain(BinaryOp::Equal), span))
            }
            Js::LessThan => plain(BinaryOp::Less),
            Js::LessEqualThan => plain(BinaryOp::LessOrEqual),
            Js::GreaterThan => Op::Binary(BinaryOp::Less, right, left),
            Js::GreaterEqualThan => Op::Binary(BinaryOp::LessOrEqual, right, left),
            Js::In => plain(BinaryOp::In),
            Js::Instanceof => plain(BinaryOp::InstanceOf),
            Js::Exponential
            | Js::ShiftLeft
            | Js::ShiftRight
            | Js::ShiftRightZeroFill
            | Js::BitwiseOR
            | Js::BitwiseXOR
            | Js::BitwiseAnd => plain(BinaryOp::Arithmetic),
        };
        self.emit(op, span)
    }

    fn is_text(&self, operand: Operand) -> bool {
        operand.as_text().is_some()
            || matches!(self.builder.definition(operand), Some(Op::Concat(_)))
    }
}

pub(super) fn literal_part(part: &TemplateElement<'_>) -> Operand {
    Operand::text(part.value.cooked.unwrap_or(part.value.raw).as_str())
}

fn private_key(name: &str) -> Operand {
    Operand::text(format!("#{name}"))
}

fn number(value: f64) -> Operand {
    let is_exact = value.fract() == 0.0 && value <= MAX_SAFE_INTEGER;
    if is_exact { Operand::integer(value as i64) } else { Operand::Unknown }
}

fn pattern(regex: &RegExp<'_>) -> Operand {
    let letters = [(RegExpFlags::I, 'i'), (RegExpFlags::M, 'm'), (RegExpFlags::S, 's')];
    let flags: String = letters
        .iter()
        .filter(|(flag, _)| regex.flags.contains(*flag))
        .map(|(_, letter)| letter)
        .collect();
    let text = match regex.pattern.text.as_str() {
        text if regex.flags.contains(RegExpFlags::Y) => &format!("\\G(?:{text})"),
        text => text,
    };
    let source = if flags.is_empty() { text.into() } else { format!("(?{flags}){text}").into() };
    Operand::Constant(Constant::Pattern { source, global: regex.flags.contains(RegExpFlags::G) })
}

/// The operands of a chain of one logical operator, in order.
fn logical_operands<'a>(last: &'a LogicalExpression<'a>) -> Vec<&'a Expression<'a>> {
    let (mut operands, mut first) = (vec![&last.right], &last.left);
    while let Expression::LogicalExpression(link) = first
        && link.operator == last.operator
    {
        operands.push(&link.right);
        first = &link.left;
    }
    operands.push(first);
    operands.reverse();
    operands
}
