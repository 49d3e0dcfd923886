//! Patterns: the tests that they make and the variables that they bind.

use sluice_ir::{BinaryOp, Name, Op, Operand, Span, VariableId};
use smallvec::SmallVec;

use super::Lowerer;
use super::chains::Nature;
use super::classes::variant_field;
use super::frameworks::{is_extractor, is_shared_state};
use super::grammar::{Kind, Node, Role};
use super::literals::literal;
use super::paths::{Path, last_segment};
use super::types::{Core, Type};
use crate::builder::Label;
use crate::control::Lowering;
use crate::spelling::is_capitalised;

/// What the lowering knows of a variable.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Binding {
    /// It is declared `mut`, as a reference that is only written through need not be.
    pub is_mutable: bool,
    pub is_text: bool,
    /// It has a literal's value, which code that borrows it may replace unseen.
    pub is_literal: bool,
    pub nature: Nature,
    /// The statement that declares it.
    pub span: Option<Span>,
}

impl Binding {
    pub fn declared(is_mutable: bool, declared: &Type) -> Self {
        let nature = match declared.core {
            _ if declared.wrapper.is_some() => Nature::Wrapper,
            Core::Iterator => Nature::Iterator,
            _ => Nature::Plain,
        };
        Self { is_mutable, is_text: declared.core == Core::Text, nature, ..Self::default() }
    }

    /// Whether changing its value in place is the same as assigning it.
    pub fn owns_value(self) -> bool {
        self.is_mutable && self.nature != Nature::Borrowed
    }
}

/// One pattern's progress.
struct Matching {
    /// Where to go if it does not match; none if it is known to.
    otherwise: Option<Label>,
    /// Each alternative of `a | b` binds the same variables.
    bound: SmallVec<[(Name, VariableId); 4]>,
    alternatives: u32,
    /// What the value holds if it is an error.
    error: Operand,
}

impl Lowerer<'_> {
    /// Binds a pattern that is known to match.
    pub fn bind(&mut self, pattern: Node<'_>, value: Operand, binding: Binding) {
        let mut matching = Matching {
            error: Operand::Unknown,
            otherwise: None,
            bound: SmallVec::new(),
            alternatives: 0,
        };
        self.pattern(pattern, value, binding, &mut matching);
    }

    pub fn test_pattern(
        &mut self,
        pattern: Node<'_>,
        value: Operand,
        error: Operand,
        otherwise: Label,
    ) {
        let otherwise = Some(otherwise);
        let mut matching = Matching { otherwise, error, bound: SmallVec::new(), alternatives: 0 };
        self.pattern(pattern, value, Binding::default(), &mut matching);
    }

    pub fn binding(&self, variable: VariableId) -> Binding {
        self.bindings.get(&variable).copied().unwrap_or_default()
    }

    pub fn note_binding(&mut self, variable: VariableId, binding: Binding) {
        if binding.is_mutable || binding.nature != Nature::Plain {
            self.bindings.insert(variable, binding);
        }
    }

    fn pattern(
        &mut self,
        node: Node<'_>,
        value: Operand,
        binding: Binding,
        matching: &mut Matching,
    ) {
        let span = node.span();
        self.nested(|this| match node.kind() {
            Kind::Identifier if !is_capitalised(node.text()) => {
                this.bind_name(node, value, binding, matching);
            }
            Kind::Identifier | Kind::ScopedName => this.named_pattern(node, value, matching),
            Kind::PatternWrapper | Kind::CapturedPattern => {
                let is_mutable = node.text().starts_with("mut");
                for inner in node.children().filter(|inner| inner.kind() != Kind::Mutable) {
                    this.pattern(inner, value, Binding { is_mutable, ..binding }, matching);
                }
            }
            Kind::TuplePattern if let Some(inner) = parenthesized(node) => {
                this.pattern(inner, value, binding, matching);
            }
            Kind::TuplePattern => this.sequence_pattern(node, value, binding, matching),
            Kind::VariantPattern => this.variant_pattern(node, value, matching),
            Kind::StructPattern => this.struct_pattern(node, value, matching),
            Kind::OrPattern => this.alternatives(node, value, matching),
            Kind::Token | Kind::RestPattern => {}
            Kind::Boolean => {
                matching.otherwise.into_iter().for_each(|otherwise| match node.text() {
                    "true" => this.builder.go_on_if(value, otherwise),
                    _ => this.builder.go_on_unless(value, otherwise),
                })
            }
            Kind::RangePattern => this
                .test(matching, |this| this.is_among(&[node], value).unwrap_or(Operand::Unknown)),
            _ => this.test(matching, |this| match literal(node) {
                Some(_) if let Some(test) = this.equals_component(value, node, span) => test,
                Some(constant) => {
                    this.builder.emit(Op::Binary(BinaryOp::Equal, value, constant), span)
                }
                None => Operand::Unknown,
            }),
        });
    }

    fn test(&mut self, matching: &Matching, test: impl FnOnce(&mut Self) -> Operand) {
        if let Some(otherwise) = matching.otherwise {
            let test = test(self);
            self.builder.go_on_if(test, otherwise);
        }
    }

    fn bind_name(
        &mut self,
        node: Node<'_>,
        value: Operand,
        binding: Binding,
        matching: &mut Matching,
    ) {
        let name = node.name();
        let earlier = matching.bound.iter().find(|(known, _)| *known == name).map(|it| it.1);
        let variable = earlier.unwrap_or_else(|| self.builder.declare(name));
        if earlier.is_none() && matching.alternatives > 0 {
            matching.bound.push((name, variable));
        }
        let is_literal = matches!(value, Operand::Constant(_));
        self.note_binding(variable, Binding { is_literal, ..binding });
        self.builder.write(variable, value, binding.span.unwrap_or(node.span()));
        // A task that reads a channel sees what is sent after it starts, as if by assignment.
        self.builder.variable_mut(variable).writes += u32::from(binding.nature == Nature::Channel);
    }

    /// A constant, or a variant without fields.
    fn named_pattern(&mut self, node: Node<'_>, value: Operand, matching: &Matching) {
        let Some(otherwise) = matching.otherwise else { return };
        let (path, span) = (self.path(node), node.span());
        let name = last_segment(&path);
        if name == "None" {
            let is_present = self.builder.emit(Op::IsPresent(value), span);
            self.builder.go_on_unless(is_present, otherwise);
        } else if !name.contains(char::is_lowercase) {
            let constant = self.path_value(&path, span);
            self.test(matching, |this| {
                this.builder.emit(Op::Binary(BinaryOp::Equal, value, constant), span)
            });
        } else if !self.test_component(&path, value, otherwise, span) {
            self.builder.go_on_if(Operand::Unknown, otherwise);
        }
    }

    fn sequence_pattern(
        &mut self,
        node: Node<'_>,
        value: Operand,
        outer: Binding,
        matching: &mut Matching,
    ) {
        if node.text().starts_with('[') {
            self.test(matching, |_| Operand::Unknown);
        }
        let nature = if outer.nature == Nature::Channel { outer.nature } else { Nature::Plain };
        let binding = Binding { nature, span: outer.span, ..Binding::default() };
        let mut is_placed = true;
        for (index, part) in node.positions().enumerate() {
            let is_rest = part.text().ends_with("..");
            is_placed &= !is_rest;
            let item = match part.kind() {
                Kind::Token | Kind::RestPattern => continue,
                _ if is_rest => {
                    let start = Operand::integer(index as i64);
                    self.builder
                        .emit(Op::Slice { object: value, start, end: Operand::NULL }, part.span())
                }
                _ if is_placed => self.position(value, index, part.span()),
                _ => self.builder.emit(Op::Element(value), part.span()),
            };
            self.pattern(part, item, binding, matching);
        }
    }

    fn variant_pattern(&mut self, node: Node<'_>, value: Operand, matching: &mut Matching) {
        let path = node.get(Role::Type).map(|name| self.path(name)).unwrap_or_default();
        let (name, span) = (last_segment(&path), node.span());
        let whole = match name {
            "Some" | "Ok" => {
                self.test(matching, |this| this.builder.emit(Op::IsPresent(value), span));
                Some(self.builder.emit(Op::Unwrap(value), span))
            }
            "Err" => {
                if let Some(otherwise) = matching.otherwise {
                    let is_present = self.builder.emit(Op::IsPresent(value), span);
                    self.builder.go_on_unless(is_present, otherwise);
                }
                Some(matching.error)
            }
            _ if !is_variant(&path) && (is_extractor(name) || is_shared_state(name)) => Some(value),
            _ if matching
                .otherwise
                .is_some_and(|it| self.test_component(&path, value, it, span)) =>
            {
                Some(value)
            }
            _ => {
                self.test(matching, |_| Operand::Unknown);
                None
            }
        };
        for (index, part) in node.positions().enumerate() {
            if !matches!(part.kind(), Kind::Token | Kind::RestPattern) {
                let item =
                    whole.unwrap_or_else(|| self.ordered_field(value, &path, index, part.span()));
                self.pattern(part, item, Binding::default(), matching);
            }
        }
    }

    /// A name on its own may be a tuple struct, or a variant that a glob imports.
    fn ordered_field(&mut self, value: Operand, path: &Path, index: usize, span: Span) -> Operand {
        let named = self.builder.field(value, variant_field(last_segment(path), index), span);
        if is_variant(path) {
            return named;
        }
        let placed = self.position(value, index, span);
        if let Some(declared) = self.position_type(path, index) {
            return self.typed(placed, &declared, span);
        }
        self.builder.emit(Op::Either(named, placed), span)
    }

    /// The type of a field of a tuple struct that this module declares.
    pub fn position_type(&self, path: &[Name], index: usize) -> Option<Type> {
        self.module.positions.get(&self.own_class(path)?)?.get(index).cloned()
    }

    fn struct_pattern(&mut self, node: Node<'_>, value: Operand, matching: &mut Matching) {
        self.test(matching, |_| Operand::Unknown);
        for field in node.all_of(Kind::FieldPattern) {
            let Some(name) = field.get(Role::Name) else { continue };
            let shorthand = Some(name).filter(|name| name.span().end == field.span().end);
            if let Some(pattern) = field.get(Role::Pattern).or(shorthand) {
                let item = self.builder.field(value, name.name(), field.span());
                let binding = Binding { is_mutable: field.is_mutable(), ..Binding::default() };
                self.pattern(pattern, item, binding, matching);
            }
        }
    }

    fn alternatives(&mut self, node: Node<'_>, value: Operand, matching: &mut Matching) {
        let options = alternatives_of(node);
        if options.iter().any(|option| option.kind() == Kind::RangePattern)
            && let Some(test) = self.is_among(&options, value)
        {
            return self.test(matching, |_| test);
        }
        let (otherwise, end) = (matching.otherwise, self.builder.label());
        matching.alternatives += 1;
        for option in options {
            let next = self.builder.label();
            matching.otherwise = Some(next);
            self.pattern(option, value, Binding::default(), matching);
            self.builder.jump(end);
            self.builder.place(next);
        }
        match otherwise {
            Some(otherwise) => self.builder.jump(otherwise),
            None => self.builder.throw(Operand::Unknown),
        }
        (matching.otherwise, matching.alternatives) = (otherwise, matching.alternatives - 1);
        self.builder.place(end);
    }
}

/// The grammar takes `(pattern)` for a tuple.
fn parenthesized(pattern: Node<'_>) -> Option<Node<'_>> {
    let is_tuple = pattern.text().starts_with('[') || pattern.tokens().any(|token| token == ",");
    pattern.first().filter(|_| !is_tuple)
}

/// The options of `a | b | c`, which the grammar nests.
fn alternatives_of(pattern: Node<'_>) -> Vec<Node<'_>> {
    let (mut options, mut pending) = (Vec::new(), vec![pattern]);
    while let Some(node) = pending.pop() {
        if node.kind() == Kind::OrPattern {
            pending.extend(node.children())
        } else {
            options.push(node)
        }
    }
    options.reverse();
    options
}

/// Whether the path names a member of a type.
pub fn is_variant(path: &[Name]) -> bool {
    matches!(path, [.., owner, name] if is_capitalised(owner) && is_capitalised(name))
}
