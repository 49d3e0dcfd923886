//! Whatever takes a value apart: assignment targets and the patterns of `match`.

use ruff_python_ast::{self as ast, Expr, Identifier, Pattern, Singleton};
use sluice_ir::{BinaryOp, Name, Op, Operand, Span};

use super::{Lowerer, intern};
use crate::builder::Label;
use crate::control::Lowering;

/// Something that can be read and assigned, with its parts evaluated once.
#[derive(Clone, Copy)]
pub enum Place {
    Name(Name),
    Field {
        object: Operand,
        key: Operand,
    },
    Slice {
        object: Operand,
        start: Operand,
        end: Operand,
    },
    /// A slice with a step, or in broken code any expression.
    Part(Operand),
}

impl<'a> Lowerer<'a> {
    pub(super) fn place(&mut self, expression: &'a Expr) -> Place {
        match expression {
            Expr::Name(name) => Place::Name(intern(&name.id)),
            Expr::Attribute(node) => Place::Field {
                object: self.expression(&node.value),
                key: Operand::text(node.attr.as_str()),
            },
            Expr::Subscript(node) => {
                let object = self.expression(&node.value);
                let Expr::Slice(slice) = &*node.slice else {
                    return Place::Field { object, key: self.expression(&node.slice) };
                };
                let [start, end, step] = [&slice.lower, &slice.upper, &slice.step]
                    .map(|bound| self.optional(bound.as_deref()));
                if step == Operand::NULL || step == Operand::integer(1) {
                    Place::Slice { object, start, end }
                } else {
                    Place::Part(object)
                }
            }
            _ => Place::Part(self.expression(expression)),
        }
    }

    pub(super) fn load(&mut self, place: Place, span: Span) -> Operand {
        let op = match place {
            Place::Name(name) => return self.read_name(name, span),
            Place::Field { object, key } => Op::Field { object, key },
            Place::Slice { object, start, end } => Op::Slice { object, start, end },
            Place::Part(object) => Op::Derived([object].into()),
        };
        self.builder.emit(op, span)
    }

    pub(super) fn store(&mut self, place: Place, value: Operand, span: Span) {
        match place {
            Place::Name(name) => self.write_name(name, value, span),
            Place::Field { object, key } => self.builder.set_field(object, key, value, span),
            Place::Slice { object, .. } | Place::Part(object) => {
                let element = self.builder.emit(Op::Element(value), span);
                self.builder.set_field(object, Operand::Unknown, element, span);
            }
        }
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: Operand, span: Span) {
        let Some(targets) = sequence_items(target) else {
            let place = self.place(target);
            return self.store(place, value, span);
        };
        let star = targets.iter().position(Expr::is_starred_expr);
        for (index, target) in targets.iter().enumerate() {
            let part = self.emit(sequence_part(value, index, star, targets.len()), target);
            let target = target.as_starred_expr().map_or(target, |starred| &starred.value);
            self.nested(|this| this.assign(target, part, span));
        }
    }

    pub(super) fn delete(&mut self, target: &'a Expr, span: Span) {
        if let Some(targets) = sequence_items(target) {
            self.nested(|this| targets.iter().for_each(|target| this.delete(target, span)));
            return;
        }
        let (object, key) = match self.place(target) {
            Place::Name(name) => return self.write_name(name, Operand::Unknown, span),
            Place::Field { object, key } => (object, key),
            Place::Slice { object, .. } | Place::Part(object) => (object, Operand::Unknown),
        };
        self.builder.emit(Op::DeleteField { object, key }, span);
    }

    pub(super) fn match_statement(&mut self, node: &'a ast::StmtMatch) {
        let subject = self.expression(&node.subject);
        let end = self.builder.label();
        for case in &node.cases {
            self.note_header(case.range, &case.body);
            let next = self.builder.label();
            self.pattern(&case.pattern, subject, next);
            if let Some(guard) = &case.guard {
                self.require(guard, next);
            }
            self.statements(&case.body);
            self.builder.jump(end);
            self.builder.place(next);
        }
        self.builder.place(end);
    }

    /// Binds the pattern's names and goes on if `subject` matches, and jumps to `otherwise` if not.
    fn pattern(&mut self, pattern: &'a Pattern, subject: Operand, otherwise: Label) {
        self.nested(|this| this.match_pattern(pattern, subject, otherwise));
    }

    fn match_pattern(&mut self, pattern: &'a Pattern, subject: Operand, otherwise: Label) {
        match pattern {
            Pattern::MatchValue(node) => {
                let value = self.expression(&node.value);
                let equal = self.emit(Op::Binary(BinaryOp::Equal, subject, value), node);
                self.builder.go_on_if(equal, otherwise);
            }
            Pattern::MatchSingleton(node) => {
                let value = match node.value {
                    Singleton::None => Operand::NULL,
                    truth => Operand::boolean(truth == Singleton::True),
                };
                let equal = self.emit(Op::Binary(BinaryOp::Equal, subject, value), node);
                self.builder.go_on_if(equal, otherwise);
            }
            Pattern::MatchSequence(node) => {
                self.builder.go_on_if(Operand::Unknown, otherwise);
                let star = node.patterns.iter().position(Pattern::is_match_star);
                for (index, inner) in node.patterns.iter().enumerate() {
                    let part = sequence_part(subject, index, star, node.patterns.len());
                    let part = self.emit(part, inner);
                    self.pattern(inner, part, otherwise);
                }
            }
            Pattern::MatchMapping(node) => {
                self.builder.go_on_if(Operand::Unknown, otherwise);
                for (key, inner) in node.keys.iter().zip(&node.patterns) {
                    let key = self.expression(key);
                    let part = self.emit(Op::Field { object: subject, key }, inner);
                    self.pattern(inner, part, otherwise);
                }
                self.capture(node.rest.as_ref(), subject);
            }
            Pattern::MatchClass(node) => self.class_pattern(node, subject, otherwise),
            Pattern::MatchStar(node) => self.capture(node.name.as_ref(), subject),
            Pattern::MatchAs(node) => {
                if let Some(inner) = &node.pattern {
                    self.pattern(inner, subject, otherwise);
                }
                self.capture(node.name.as_ref(), subject);
            }
            Pattern::MatchOr(node) => {
                let matched = self.builder.label();
                for alternative in &node.patterns {
                    let next = self.builder.label();
                    self.pattern(alternative, subject, next);
                    self.builder.jump(matched);
                    self.builder.place(next);
                }
                self.builder.jump(otherwise);
                self.builder.place(matched);
            }
        }
    }

    fn class_pattern(&mut self, node: &'a ast::PatternMatchClass, subject: Operand, miss: Label) {
        let class = self.expression(&node.cls);
        let is_instance = self.emit(Op::Binary(BinaryOp::InstanceOf, subject, class), node);
        self.builder.go_on_if(is_instance, miss);
        let fields = self.record_of(&node.cls).cloned().unwrap_or_default();
        for (index, inner) in node.arguments.patterns.iter().enumerate() {
            let part = match fields.get(index) {
                Some(field) => Op::Field { object: subject, key: Operand::text(field.name) },
                None => Op::Derived([subject].into()),
            };
            let part = self.emit(part, inner);
            self.pattern(inner, part, miss);
        }
        for keyword in &node.arguments.keywords {
            let part = self.builder.field(subject, intern(&keyword.attr), self.span(keyword));
            self.pattern(&keyword.pattern, part, miss);
        }
    }

    fn capture(&mut self, name: Option<&Identifier>, value: Operand) {
        if let Some(name) = name {
            self.write_name(intern(name), value, self.span(name));
        }
    }
}

fn sequence_items(expression: &Expr) -> Option<&[Expr]> {
    match expression {
        Expr::Tuple(tuple) => Some(&tuple.elts),
        Expr::List(list) => Some(&list.elts),
        _ => None,
    }
}

/// What the target at `index` of `count` receives. Those after a star count from the end.
fn sequence_part(object: Operand, index: usize, star: Option<usize>, count: usize) -> Op {
    let from_end = index as i64 - count as i64;
    match star {
        Some(star) if index == star => Op::Slice {
            object,
            start: Operand::integer(index as i64),
            end: if index + 1 == count { Operand::NULL } else { Operand::integer(from_end + 1) },
        },
        Some(star) if index > star => Op::Field { object, key: Operand::integer(from_end) },
        _ => Op::Field { object, key: Operand::integer(index as i64) },
    }
}
