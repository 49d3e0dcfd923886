//! Python's syntax as the [shared view](crate::view).

use ruff_python_ast::visitor::source_order::{self, SourceOrderVisitor, TraversalSignal};
use ruff_python_ast::{self as ast, AnyNodeRef, Expr, FStringPart, Operator, Stmt};
use ruff_text_size::Ranged;
use sluice_ir::Span;

use super::source::Source;
use crate::view::{Binding, Import, Shape, Shapes, Slot, deeper};

pub fn shapes(text: &str) -> Option<Shapes> {
    let source = Source::parse(text).ok().filter(|source| source.errors().is_empty())?;
    let mut viewer = Viewer { source: &source, shapes: Shapes::default() };
    source_order::walk_body(&mut viewer, source.body());
    Some(viewer.shapes)
}

struct Viewer<'a> {
    source: &'a Source,
    shapes: Shapes,
}

impl<'a> SourceOrderVisitor<'a> for Viewer<'a> {
    fn visit_body(&mut self, body: &'a [Stmt]) {
        if let (Some(first), Some(last)) = (body.first(), body.last()) {
            self.shapes.add(self.across(first, last), Shape::Block);
        }
        source_order::walk_body(self, body);
    }

    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.shapes.add(self.span(statement), Shape::Statement);
        self.statement(statement);
        deeper(|| source_order::walk_stmt(self, statement));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        let shape = self.expression(expression);
        self.shapes.add(self.span(expression), shape);
        deeper(|| source_order::walk_expr(self, expression));
    }

    fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
        match node {
            AnyNodeRef::Parameter(parameter) => {
                let target = self.span(&parameter.name);
                let declared_type = parameter.annotation.as_deref().map(|it| self.span(it));
                let kind = Binding::Parameter;
                let shape = Shape::Assignment { target, value: None, declared_type, kind };
                self.shapes.add(self.span(parameter), shape);
                self.shapes.add(target, Shape::Name);
            }
            AnyNodeRef::WithItem(item) => {
                if let Some(target) = &item.optional_vars {
                    self.assign(self.span(item), target, &item.context_expr, Binding::Derived);
                }
            }
            AnyNodeRef::Comprehension(it) => {
                let span = self.across(&it.target, &it.iter);
                self.assign(span, &it.target, &it.iter, Binding::Derived);
            }
            AnyNodeRef::Keyword(keyword) => {
                let key = keyword.arg.as_ref().map(|name| self.span(name));
                self.pair(self.span(keyword), key, &keyword.value);
            }
            _ => {}
        }
        TraversalSignal::Traverse
    }
}

impl Viewer<'_> {
    fn span(&self, node: impl Ranged) -> Span {
        self.source.span(node)
    }

    fn across(&self, first: impl Ranged, last: impl Ranged) -> Span {
        Span::new(self.span(first).start, self.span(last).end)
    }

    fn assign(&mut self, span: Span, target: &Expr, value: &Expr, kind: Binding) {
        self.shapes.assign(span, self.span(target), Some(self.span(value)), kind);
    }

    fn pair(&mut self, span: Span, key: Option<Span>, value: &Expr) {
        let value = self.span(value);
        self.shapes.add(span, key.map_or(Shape::Spread, |key| Shape::Pair { key, value }));
    }

    fn statement(&mut self, statement: &Stmt) {
        let span = self.span(statement);
        match statement {
            Stmt::FunctionDef(_) => self.shapes.add(span, Shape::Function),
            Stmt::Assign(it) => match &it.targets[..] {
                [first, .., last] => {
                    let (targets, value) = (self.across(first, last), self.span(&*it.value));
                    self.shapes.assign(span, targets, Some(value), Binding::Derived);
                }
                targets => self.assign(span, &targets[0], &it.value, Binding::Whole),
            },
            Stmt::AugAssign(it) => self.assign(span, &it.target, &it.value, Binding::Derived),
            Stmt::AnnAssign(it) => {
                let shape = Shape::Assignment {
                    target: self.span(&*it.target),
                    value: it.value.as_deref().map(|value| self.span(value)),
                    declared_type: Some(self.span(&*it.annotation)),
                    kind: Binding::Whole,
                };
                self.shapes.add(span, shape);
            }
            Stmt::For(it) => {
                let header = self.across(&*it.target, &*it.iter);
                self.assign(header, &it.target, &it.iter, Binding::Derived);
            }
            Stmt::Import(it) => self.import(span, "", &it.names),
            Stmt::ImportFrom(it) => {
                let module = it.module.as_ref().map_or("", |module| module.as_str());
                self.import(
                    span,
                    &format!("{}{module}.", ".".repeat(it.level as usize)),
                    &it.names,
                );
            }
            _ => {}
        }
    }

    fn import(&mut self, statement: Span, prefix: &str, names: &[ast::Alias]) {
        for alias in names {
            let local = alias.asname.as_ref().unwrap_or(&alias.name).to_string();
            let path = format!("{prefix}{}", alias.name);
            self.shapes.imports.push(Import { path, local, item: self.span(alias), statement });
        }
    }

    fn expression(&mut self, expression: &Expr) -> Shape {
        match expression {
            Expr::Name(_) => Shape::Name,
            Expr::Lambda(_) => Shape::Function,
            Expr::Starred(_) => Shape::Spread,
            Expr::Attribute(it) => {
                Shape::Member { object: self.span(&*it.value), name: self.span(&it.attr) }
            }
            Expr::Subscript(it) => {
                Shape::Index { object: self.span(&*it.value), key: self.span(&*it.slice) }
            }
            Expr::Named(it) => {
                self.assign(self.span(it), &it.target, &it.value, Binding::Derived);
                Shape::Other
            }
            Expr::Call(call) => self.call(call),
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                Shape::Collection(elts.iter().map(|item| self.span(item)).collect())
            }
            Expr::Dict(dictionary) => {
                let entry = |item: &ast::DictItem| {
                    let span = self.across(item.key.as_ref().unwrap_or(&item.value), &item.value);
                    self.pair(span, item.key.as_ref().map(|key| self.span(key)), &item.value);
                    span
                };
                Shape::Collection(dictionary.items.iter().map(entry).collect())
            }
            Expr::BinOp(it) => match (it.op, self.span(&*it.left), self.span(&*it.right)) {
                (Operator::Add, left, right) => Shape::Join(vec![left, right]),
                (Operator::Mod, template, values) => Shape::Format { template, values },
                _ => Shape::Other,
            },
            Expr::BytesLiteral(_) => Shape::Text(Vec::new()),
            Expr::StringLiteral(it) => {
                self.side_by_side(it.value.iter().map(|it| (self.span(it), Vec::new())).collect())
            }
            Expr::FString(it) => {
                self.side_by_side(it.value.iter().map(|part| self.with_slots(part)).collect())
            }
            _ => Shape::Other,
        }
    }

    fn call(&self, call: &ast::ExprCall) -> Shape {
        let callee = self.span(&*call.func);
        let (receiver, name) = match &*call.func {
            Expr::Attribute(it) => (Some(self.span(&*it.value)), self.span(&it.attr)),
            _ => (None, callee),
        };
        let keywords = call.arguments.keywords.iter().map(|it| self.span(it));
        let mut arguments: Vec<Span> =
            call.arguments.args.iter().map(|it| self.span(it)).chain(keywords).collect();
        arguments.sort_unstable();
        Shape::Call { callee, receiver, name, arguments, is_new: false }
    }

    fn with_slots(&self, part: &FStringPart) -> (Span, Vec<Slot>) {
        let FStringPart::FString(string) = part else { return (self.span(part), Vec::new()) };
        let slots = string.elements.interpolations().map(|it| Slot {
            outer: self.span(it),
            expression: self.span(&*it.expression),
            is_plain: it.debug_text.is_none()
                && it.format_spec.is_none()
                && it.conversion == ast::ConversionFlag::None,
        });
        (self.span(part), slots.collect())
    }

    fn side_by_side(&mut self, mut literals: Vec<(Span, Vec<Slot>)>) -> Shape {
        if literals.len() == 1 {
            return Shape::Text(literals.remove(0).1);
        }
        let spans = literals.iter().map(|(span, _)| *span).collect();
        literals.into_iter().for_each(|(span, slots)| self.shapes.add(span, Shape::Text(slots)));
        Shape::Join(spans)
    }
}
