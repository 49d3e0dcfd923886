//! The ways of testing a string that take more than one call or operator.

use sluice_ir::{BinaryOp, Op, Operand, Span};

use super::Lowerer;
use super::calls::method_call;
use super::grammar::{Kind, Node, Role};
use super::literals::{is_zero, literal};
use crate::control::Lowering;

impl<'t> Lowerer<'t> {
    /// `one == other` as a test of a string, if it is one of the usual ways to write such a test.
    pub fn idiom(&mut self, one: Node<'t>, other: Node<'t>) -> Option<Operand> {
        let (one, other, span) = (one.uncast(), other.uncast(), one.span());
        if other.text() == "'/'" && self.scanned_character(one).is_none() {
            let first = one.subscript().filter(|&(_, index)| is_zero(index)).map(|(text, _)| text);
            let front = method_call(one).filter(|call| call.1 == "front").map(|call| call.0);
            let text = self.expression(first.or(front).or(one.operand_of("*"))?);
            return Some(self.builder.call_free("#starts-with", &[text, literal(other)?], span));
        }
        if other.last_name() == "npos" || is_zero(other) {
            return self.position(one, other);
        }
        if let Some((container, "end" | "cend")) = method_call(other) {
            let is_search = one.get(Role::Function).is_some_and(|it| it.text().ends_with("find"));
            let item = one.items(Role::Arguments).last().filter(|_| is_search)?;
            let [item, container] = [item, container].map(|it| self.expression(it));
            let is_found = self.builder.emit(Op::Binary(BinaryOp::In, item, container), span);
            return Some(self.builder.emit(Op::Not(is_found), span));
        }
        let is_length = other.call_of("strlen").is_some() || self.local(other).is_some();
        is_length.then(|| self.spans_all(one)).flatten()
    }

    /// Whether `strspn(text, set)` or `strcspn(text, set)` reaches the end of the text.
    fn spans_all(&mut self, call: Node<'t>) -> Option<Operand> {
        let allowed = call.call_of("strspn");
        let is_allowed = allowed.is_some();
        let arguments = *allowed.or_else(|| call.call_of("strcspn"))?.first_chunk()?;
        Some(self.characters_test(arguments, is_allowed, call.span()))
    }

    /// Whether a search of a `std::string` gives this position.
    fn position(&mut self, call: Node<'t>, position: Node<'t>) -> Option<Operand> {
        let ((text, name), span) = (method_call(call)?, call.span());
        let sought = call.items(Role::Arguments).next()?;
        if name.starts_with("find_") && !is_zero(position) {
            return Some(self.characters_test([text, sought], name.contains("_not_"), span));
        }
        matches!(name, "find" | "rfind").then(|| {
            let [receiver, sought, position] =
                [text, sought, position].map(|it| self.expression(it));
            let found = self.builder.call_method(receiver, name, &[sought], span);
            self.builder.emit(Op::Binary(BinaryOp::Equal, found, position), span)
        })
    }

    /// Whether a text has only the characters of a set that `is_allowed`, or else none of them.
    fn characters_test(
        &mut self,
        text_and_set: [Node<'t>; 2],
        is_allowed: bool,
        span: Span,
    ) -> Operand {
        let arguments = text_and_set.map(|argument| self.expression(argument));
        if is_allowed {
            return self.builder.call_free("#consists-of", &arguments, span);
        }
        let found = self.builder.call_free("strpbrk", &arguments, span);
        self.builder.emit(Op::Not(found), span)
    }

    /// `text[strspn(text, set)]`, which is zero if the text has only those characters.
    pub fn character_after_span(&mut self, node: Node<'t>) -> Option<Operand> {
        let (_, index) = node.subscript().filter(|(_, index)| index.kind() == Kind::Call)?;
        let reaches_end = self.spans_all(index)?;
        Some(self.builder.emit(Op::Not(reaches_end), node.span()))
    }

    /// `all_of(text.begin(), text.end(), test)` and its kin.
    pub fn quantifier(&mut self, call: Node<'t>, name: &str) -> Option<Operand> {
        let (arguments, span) = (call.items(Role::Arguments).collect::<Vec<_>>(), call.span());
        let (range, test) = (*arguments.first()?, *arguments.last()?);
        let range = method_call(range).filter(|_| arguments.len() == 3).map_or(range, |it| it.0);
        let [mut collection, test] = [range, test].map(|it| self.expression(it));
        if self.type_of(range).is_string() {
            collection = self.builder.emit(Op::Concat([collection].into()), span);
        }
        let operation = if name == "all_of" { "#all_of" } else { "#any_of" };
        let result = self.builder.call_free(operation, &[collection, test], span);
        Some(if name == "none_of" { self.builder.emit(Op::Not(result), span) } else { result })
    }

    /// Whether a call is a container's `find`, which gives an entry, and not a string's.
    pub fn finds_entry(&self, call: Node<'t>) -> bool {
        let is_punctuation =
            |it: Node<'t>| literal(it).is_some() && !it.text().contains(char::is_alphanumeric);
        method_call(call).is_some_and(|(object, name)| {
            name == "find"
                && !self.type_of(object).is_string()
                && !call.items(Role::Arguments).any(is_punctuation)
        })
    }
}
