//! Values that a library or the browser builds into larger text, where the code shows no joining.

use oxc_ast::ast::{self, CallExpression};
use sluice_ir::{Argument, Callee, Name, Op, Operand, Span};

use super::Lowerer;
use super::calls::callee_name;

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
/// Those of them that are too short to be rich text.
const LABELS: [&str; 6] = ["label", "name", "placeholder", "tooltip", "email", "subject"];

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

    /// A component is handed its labels from anywhere, so one that it shows as markup is input.
    pub(super) fn as_component_content(&mut self, value: Operand, span: Span) -> Operand {
        let is_label = self.prop_name(value).is_some_and(|name| {
            let name = name.to_ascii_lowercase();
            LABELS.iter().any(|end| name.ends_with(end)) && !name.contains("html")
        });
        let content = self.as_content(value, span);
        if !is_label {
            return content;
        }
        let label = self.builder.call_marker("#label", &[], span);
        self.emit(Op::Either(content, label), span)
    }

    /// The name of a value that is read straight from `props`, or from a destructured parameter.
    fn prop_name(&self, value: Operand) -> Option<Name> {
        let function = self.builder.function();
        let read = match (value, self.builder.definition(value)?) {
            (Operand::Result(at), &Op::Read(variable)) => function.last_write(variable, at)?,
            _ => value,
        };
        let &Op::Field { object, key } = self.builder.definition(read)? else { return None };
        let is_parameter = matches!(self.builder.definition(object), Some(&Op::Read(variable))
            if function.parameters.first().is_some_and(|it| it.variable == variable));
        let owner = self.name_of(object)?;
        key.as_text().filter(|_| owner == "props" || (is_parameter && owner.is_empty()))
    }

    /// What is set as an address's query or fragment follows its host.
    pub(super) fn as_address_suffix(
        &mut self,
        object: Operand,
        key: Operand,
        value: Operand,
        span: Span,
    ) -> Operand {
        let is_suffix = key.as_text().is_some_and(|key| key == "search" || key == "hash")
            && self.name_of(object).is_some_and(|it| it.to_ascii_lowercase().ends_with("url"));
        if !is_suffix {
            return value;
        }
        self.emit(Op::Concat([Operand::text("?"), value].into()), span)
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
                    && matches!(self.builder.definition(*content), Some(Op::Function(_))) =>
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

    /// What `text.replace(/(\S+)/g, '<a href="$1">')` makes of a match that may hold a quote.
    pub(super) fn markup_around_match(
        &mut self,
        call: &CallExpression<'a>,
        callee: Callee,
        arguments: &[Argument],
        span: Span,
    ) -> Option<Operand> {
        let (
            Callee::Method { receiver, name },
            [ast::Argument::RegExpLiteral(pattern), _],
            &[_, Argument::Positional(replacement)],
        ) = (callee, &call.arguments[..], arguments)
        else {
            return None;
        };
        let source = pattern.regex.pattern.text.as_str();
        let takes_quotes =
            ["\\S", ".+", ".*", "[^"].iter().any(|it| source.contains(it)) && !source.contains('"');
        let markup =
            replacement.as_text().filter(|_| name.starts_with("replace") && takes_quotes)?;
        let hole = markup.find("=\"$").filter(|_| markup.contains('<'))? + 2;
        let parts = [Operand::text(&markup[..hole]), receiver, Operand::text("\">")];
        Some(self.emit(Op::Concat(parts.into()), span))
    }

    fn name_of(&self, value: Operand) -> Option<Name> {
        match *self.builder.definition(value)? {
            Op::Read(variable) => Some(self.builder.module.variable(variable).name),
            Op::Field { key, .. } => key.as_text(),
            Op::Call(Callee::Method { name, .. }, ref given) if given.is_empty() => Some(name),
            _ => None,
        }
    }
}
