//! Values that a library or the browser builds into larger text, where the code shows no joining.

use oxc_ast::ast::{self, CallExpression};
use sluice_ir::{Argument, Callee, Name, Op, Operand, Span};

use super::Lowerer;
use super::calls::callee_name;
use super::expressions::text_of;

/// A value whose name ends in one of these is meant to be shown as it is, not parsed.
const PLAIN_TEXT: [&str; 14] = [
    "text",
    "textcontent",
    "title",
    "label",
    "name",
    "message",
    "msg",
    "placeholder",
    "caption",
    "description",
    "comment",
    "tooltip",
    "email",
    "subject",
];

impl<'a> Lowerer<'a> {
    /// Plain text that is made an element's content is built into the page.
    pub(super) fn as_content(&mut self, value: Operand, span: Span) -> Operand {
        let is_plain = |name: Name| {
            let name = name.to_ascii_lowercase();
            PLAIN_TEXT.iter().any(|end| name.ends_with(end))
                && !["html", "context", "responsetext"].iter().any(|word| name.contains(word))
        };
        if !self.name_of(value).is_some_and(is_plain) {
            return value;
        }
        self.emit(Op::Concat([Operand::text("<p>"), value].into()), span)
    }

    pub(super) fn embed_arguments(
        &mut self,
        call: &CallExpression<'a>,
        callee: Callee,
        arguments: &mut [Argument],
        span: Span,
    ) {
        let name = callee_name(call).unwrap_or_default();
        match (arguments, &call.arguments[..]) {
            // D3 and jQuery ask a function for each element's content.
            ([Argument::Positional(content)], _)
                if let (Callee::Method { receiver, .. }, "html") = (callee, name)
                    && matches!(self.definition(*content), Some(Op::Function(_))) =>
            {
                let datum = self.emit(Op::Element(receiver), span);
                *content = self.builder.call(Callee::Value(*content), &[datum], span)
            }
            ([Argument::Positional(content)], _)
                if matches!(name, "html" | "bypassSecurityTrustHtml") =>
            {
                *content = self.as_content(*content, span)
            }
            // A shell is given the program and its arguments as one line.
            (
                [_, Argument::Positional(words), ..],
                [_, _, ast::Argument::ObjectExpression(it), ..],
            ) if it.properties.iter().filter_map(|it| it.as_property()).any(|option| {
                option.key.is_specific_static_name("shell")
                    && !matches!(&option.value, ast::Expression::BooleanLiteral(it) if !it.value)
            }) =>
            {
                *words = self.emit(Op::Concat([Operand::text(" "), *words].into()), span)
            }
            _ => {}
        }
    }

    fn name_of(&self, value: Operand) -> Option<Name> {
        match *self.definition(value)? {
            Op::Read(variable) => Some(self.builder.module.variable(variable).name),
            Op::Field { key, .. } => text_of(key),
            Op::Call(Callee::Method { name, .. }, ref given) if given.is_empty() => Some(name),
            _ => None,
        }
    }
}
