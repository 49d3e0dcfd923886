//! Expressions other than calls and lambdas.

use ruff_python_ast::{
    self as ast, BoolOp, CmpOp, Comprehension, Expr, FStringPart, InterpolatedStringElement,
    Operator, UnaryOp,
};
use sluice_ir::{BinaryOp, Constant, Entry, Item, Op, Operand, Span, VariableId};
use smallvec::SmallVec;

use super::{Lowerer, last_name};
use crate::control::Lowering;

impl<'a> Lowerer<'a> {
    /// Call [`Lowering::expression`] instead, which counts the depth.
    pub(super) fn evaluate(&mut self, expression: &'a Expr) -> Operand {
        let span = self.span(expression);
        match expression {
            Expr::Subscript(node) if last_name(&node.value) == "Annotated" => {
                self.annotated_alias(expression)
            }
            Expr::Name(_) | Expr::Attribute(_) | Expr::Subscript(_) => {
                let place = self.place(expression);
                self.load(place, span)
            }
            Expr::Call(node) => self.call(node),
            Expr::Lambda(node) => self.lambda(node, ""),
            Expr::StringLiteral(node) => Operand::text(node.value.to_str()),
            Expr::BytesLiteral(node) => {
                Operand::text(node.value.bytes().map(char::from).collect::<String>())
            }
            Expr::NumberLiteral(node) => {
                let integer = node.value.as_int().and_then(ast::Int::as_i64);
                integer.map_or(Operand::Unknown, Operand::integer)
            }
            Expr::BooleanLiteral(node) => Operand::boolean(node.value),
            Expr::NoneLiteral(_) => Operand::NULL,
            Expr::EllipsisLiteral(_) | Expr::IpyEscapeCommand(_) => Operand::Unknown,
            Expr::FString(node) => self.formatted_string(node),
            Expr::TString(node) => self.template_string(node),
            Expr::List(ast::ExprList { elts, .. })
            | Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. }) => self.list(elts, span),
            Expr::Dict(node) => self.dictionary(node),
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::SetComp(ast::ExprSetComp { elt, generators, .. })
            | Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => {
                let [element] = self.comprehension(generators, [elt], span);
                self.builder.emit(Op::List([Item::Many(element)].into()), span)
            }
            Expr::DictComp(node) => self.dictionary_comprehension(node, span),
            Expr::BinOp(node) => self.binary_chain(node),
            Expr::UnaryOp(node) => self.unary(node),
            Expr::Compare(node) => self.comparison_chain(node, span),
            Expr::BoolOp(node) => {
                let operands: SmallVec<[_; 4]> = node.values.iter().collect();
                self.short_circuit(&operands, node.op == BoolOp::And, span)
            }
            Expr::If(node) => self.choose(&node.test, &node.body, &node.orelse, span),
            Expr::Named(node) => {
                let value = self.expression(&node.value);
                self.assign(&node.target, value, span);
                // Reading it back lets a test of the result say something about the variable.
                if node.target.is_name_expr() { self.expression(&node.target) } else { value }
            }
            Expr::Await(node) => {
                let value = self.expression(&node.value);
                self.builder.awaited(value)
            }
            Expr::Yield(node) => {
                let value = self.optional(node.value.as_deref());
                self.yield_value(value, span)
            }
            Expr::YieldFrom(node) => {
                let iterable = self.expression(&node.value);
                let element = self.builder.emit(Op::Element(iterable), span);
                self.yield_value(element, span);
                // Old coroutines wait this way, for what the other one returns.
                iterable
            }
            Expr::Starred(node) => {
                let iterable = self.expression(&node.value);
                self.builder.emit(Op::Element(iterable), span)
            }
            Expr::Slice(node) => {
                for bound in [&node.lower, &node.upper, &node.step] {
                    self.optional(bound.as_deref());
                }
                Operand::Unknown
            }
        }
    }

    /// An expression that may be left out, and is then `None`.
    pub(super) fn optional(&mut self, expression: Option<&'a Expr>) -> Operand {
        expression.map_or(Operand::NULL, |expression| self.expression(expression))
    }

    /// An expression that, if it is a lambda, goes by `name`.
    pub(super) fn named_expression(&mut self, expression: &'a Expr, name: &str) -> Operand {
        match expression {
            Expr::Lambda(node) => {
                self.nested(|this| this.lambda(node, name)).unwrap_or(Operand::Unknown)
            }
            _ => self.expression(expression),
        }
    }

    fn formatted_string(&mut self, node: &'a ast::ExprFString) -> Operand {
        let mut parts = Vec::new();
        for part in &node.value {
            match part {
                FStringPart::Literal(literal) => parts.push(Operand::text(&*literal.value)),
                FStringPart::FString(string) => {
                    string.elements.iter().for_each(|part| self.string_part(part, &mut parts));
                }
            }
        }
        self.emit(Op::Concat(parts.into()), node)
    }

    /// A `t"..."` keeps its values apart from its text, so it is an object and not a string.
    fn template_string(&mut self, node: &'a ast::ExprTString) -> Operand {
        let mut parts = Vec::new();
        node.value.elements().for_each(|part| self.string_part(part, &mut parts));
        let values = self.emit(Op::List(parts.into_iter().map(Item::One).collect()), node);
        self.emit(Op::Map([Entry::Pair(Operand::text("values"), values)].into()), node)
    }

    fn string_part(&mut self, part: &'a InterpolatedStringElement, parts: &mut Vec<Operand>) {
        let hole = match part {
            InterpolatedStringElement::Literal(text) => {
                return parts.push(Operand::text(&*text.value));
            }
            InterpolatedStringElement::Interpolation(hole) => hole,
        };
        let mut value = self.expression(&hole.expression);
        if let Some(format) = &hole.format_spec {
            let mut format_parts = Vec::new();
            for part in &format.elements {
                self.nested(|this| this.string_part(part, &mut format_parts));
            }
            // These presentation types raise an error for anything but a number.
            if let Some(Operand::Constant(Constant::Text(format))) = format_parts.last()
                && format.ends_with(|last| "bdeEfFgGnoxX%".contains(last))
            {
                value = self.emit(Op::Number(value), hole);
            }
        }
        parts.push(value);
    }

    fn list(&mut self, items: &'a [Expr], span: Span) -> Operand {
        let items = items.iter().map(|item| match item {
            Expr::Starred(starred) => Item::Spread(self.expression(&starred.value)),
            _ => Item::One(self.expression(item)),
        });
        let list = Op::List(items.collect());
        self.builder.emit(list, span)
    }

    fn dictionary(&mut self, node: &'a ast::ExprDict) -> Operand {
        let entries = node.items.iter().map(|item| match &item.key {
            Some(key) => {
                let name = key.as_string_literal_expr().map_or("", |key| key.value.to_str());
                Entry::Pair(self.expression(key), self.named_expression(&item.value, name))
            }
            None => Entry::Spread(self.expression(&item.value)),
        });
        let map = Op::Map(entries.collect());
        self.emit(map, node)
    }

    fn dictionary_comprehension(&mut self, node: &'a ast::ExprDictComp, span: Span) -> Operand {
        let entry = if let Some(key) = &node.key {
            let [key, value] = self.comprehension(&node.generators, [key, &node.value], span);
            Entry::Pair(key, value)
        } else {
            let [map] = self.comprehension(&node.generators, [&node.value], span);
            Entry::Spread(map)
        };
        self.builder.emit(Op::Map([entry].into()), span)
    }

    /// What each of `results` may be on any pass of the loops.
    fn comprehension<const COUNT: usize>(
        &mut self,
        loops: &'a [Comprehension],
        results: [&'a Expr; COUNT],
        span: Span,
    ) -> [Operand; COUNT] {
        let results = results.map(|result| (result, self.builder.temporary()));
        self.builder.push_scope();
        self.comprehension_loops(loops, &results, span);
        self.builder.pop_scope();
        results.map(|(_, variable)| self.builder.read(variable, span))
    }

    fn comprehension_loops(
        &mut self,
        loops: &'a [Comprehension],
        results: &[(&'a Expr, VariableId)],
        span: Span,
    ) {
        let Some((outer, inner)) = loops.split_first() else {
            for &(result, variable) in results {
                let value = self.expression(result);
                self.builder.write(variable, value, span);
            }
            return;
        };
        // Only the first iterable sees the names of an enclosing class.
        let iterable = self.expression(&outer.iter);
        let class = self.class.take();
        self.declare_target(&outer.target);
        let header = self.span(outer);
        let body = |this: &mut Self, element| {
            this.assign(&outer.target, element, header);
            let skip = this.builder.label();
            outer.ifs.iter().for_each(|condition| this.require(condition, skip));
            this.nested(|this| this.comprehension_loops(inner, results, span));
            this.builder.place(skip);
        };
        self.for_each(None, iterable, header, body, |_| {});
        self.class = class;
    }

    fn binary_chain(&mut self, last: &'a ast::ExprBinOp) -> Operand {
        let mut chain: SmallVec<[_; 8]> =
            std::iter::successors(Some(last), |link| link.left.as_bin_op_expr()).collect();
        chain.reverse();
        let first = chain[0];
        let additions = if is_text(&first.left) || is_text(&first.right) {
            chain.iter().take_while(|link| link.op == Operator::Add).count()
        } else {
            0
        };
        let (joined, others) = chain.split_at(additions);
        let mut value = self.expression(&first.left);
        if let Some(whole) = joined.last() {
            let later = joined.iter().map(|link| self.expression(&link.right));
            let parts = std::iter::once(value).chain(later).collect();
            value = self.emit(Op::Concat(parts), whole);
        }
        for link in others {
            let right = self.expression(&link.right);
            value = self.emit(Op::Binary(binary_operator(link.op), value, right), link);
        }
        value
    }

    fn unary(&mut self, node: &'a ast::ExprUnaryOp) -> Operand {
        let operand = self.expression(&node.operand);
        let op = match (node.op, operand) {
            (UnaryOp::USub, Operand::Constant(Constant::Integer(value))) => {
                return Operand::integer(-value);
            }
            (UnaryOp::USub, _) => Op::Binary(BinaryOp::Subtract, Operand::integer(0), operand),
            (UnaryOp::Invert, _) => Op::Binary(BinaryOp::Subtract, Operand::integer(-1), operand),
            (UnaryOp::UAdd, _) => Op::Number(operand),
            (UnaryOp::Not, _) => Op::Not(operand),
        };
        self.emit(op, node)
    }

    /// `a < b < c` is `a < b and b < c`, with `b` evaluated once.
    fn comparison_chain(&mut self, node: &'a ast::ExprCompare, span: Span) -> Operand {
        let mut left = self.expression(&node.left);
        if let ([operator], [right]) = (&*node.ops, &*node.comparators) {
            let right = self.expression(right);
            return self.comparison(*operator, left, right, span);
        }
        let (result, end) = (self.builder.temporary(), self.builder.label());
        for (operator, right) in node.ops.iter().zip(&node.comparators) {
            let right = self.expression(right);
            let holds = self.comparison(*operator, left, right, span);
            self.builder.write(result, holds, span);
            self.builder.go_on_if(holds, end);
            left = right;
        }
        self.builder.place(end);
        self.builder.read(result, span)
    }

    fn comparison(&mut self, op: CmpOp, left: Operand, right: Operand, span: Span) -> Operand {
        let test = match op {
            CmpOp::Eq | CmpOp::NotEq | CmpOp::Is | CmpOp::IsNot => {
                Op::Binary(BinaryOp::Equal, left, right)
            }
            CmpOp::In | CmpOp::NotIn => Op::Binary(BinaryOp::In, left, right),
            CmpOp::Lt => Op::Binary(BinaryOp::Less, left, right),
            CmpOp::LtE => Op::Binary(BinaryOp::LessOrEqual, left, right),
            CmpOp::Gt => Op::Binary(BinaryOp::Less, right, left),
            CmpOp::GtE => Op::Binary(BinaryOp::LessOrEqual, right, left),
        };
        let test = self.builder.emit(test, span);
        match op {
            CmpOp::NotEq | CmpOp::IsNot | CmpOp::NotIn => self.builder.emit(Op::Not(test), span),
            _ => test,
        }
    }
}

pub fn binary_operator(operator: Operator) -> BinaryOp {
    match operator {
        Operator::Add => BinaryOp::Add,
        Operator::Sub => BinaryOp::Subtract,
        Operator::Mult => BinaryOp::Repeat,
        Operator::Div => BinaryOp::JoinPath,
        Operator::Mod => BinaryOp::Format,
        Operator::BitOr => BinaryOp::Union,
        Operator::BitAnd
        | Operator::BitXor
        | Operator::FloorDiv
        | Operator::Pow
        | Operator::MatMult
        | Operator::LShift
        | Operator::RShift => BinaryOp::Arithmetic,
    }
}

fn is_text(expression: &Expr) -> bool {
    matches!(expression, Expr::StringLiteral(_) | Expr::BytesLiteral(_) | Expr::FString(_))
}
