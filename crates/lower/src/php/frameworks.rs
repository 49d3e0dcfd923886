//! The idioms of Laravel, Symfony and WordPress that a model cannot describe.

use sluice_ir::{Argument, Callee, Entry, FunctionKind, Name, Op, Operand, Span};

use super::Lowerer;
use super::calls::Signature;
use super::classes::ClassScope;
use super::grammar::{Kind, Role};
use super::literals::{is_identifier, plain_text};
use super::syntax::Node;
use super::variables::Scope;
use crate::control::Lowering;

/// Validation rules that leave no room for dangerous text.
const STRICT_RULES: [&str; 16] = [
    "integer",
    "int",
    "numeric",
    "decimal",
    "digits",
    "digits_between",
    "boolean",
    "uuid",
    "ulid",
    "in",
    "alpha",
    "alpha_num",
    "alpha_dash",
    "date_format",
    "ip",
    "hex_color",
];
/// Those that refuse a file with a script's extension.
const UPLOAD_RULES: [&str; 4] = ["image", "mimes", "mimetypes", "extensions"];
/// The methods that read one field of a request.
const READERS: [&str; 4] = ["input", "get", "query", "post"];

impl<'t> Lowerer<'t> {
    /// `None`, before anything is lowered, leaves the call to the models.
    pub fn framework_function(&mut self, name: &str, call: Node<'t>) -> Option<Operand> {
        let span = call.span();
        match name {
            "add_action" | "add_filter" | "do_action" | "apply_filters" => {
                let receiver = self.builder.emit(Op::Free("php:hooks".into()), span);
                let signature = Signature::with_callback(name.starts_with("add_").then_some(1));
                Some(self.call(
                    Callee::Method { receiver, name: name.into() },
                    call,
                    signature,
                    span,
                ))
            }
            "abort_if" | "throw_if" => {
                let refuse = |this: &mut Self| this.builder.throw(Operand::Unknown);
                self.if_else(call.argument(0)?, refuse, |_| {});
                Some(Operand::Unknown)
            }
            _ => None,
        }
    }

    /// The same for a method of `receiver`.
    pub fn framework_method(
        &mut self,
        receiver: Operand,
        call: Node<'t>,
        span: Span,
    ) -> Option<Operand> {
        let (name, object) = (Name::from(call.own_name()), call.get(Role::Object)?);
        let callee = Callee::Method { receiver, name };
        match name.as_str() {
            // A route's action is a callable, which may be written `'Controller@method'`.
            _ if object.is_name("Route") => {
                let last = call.arguments().count().checked_sub(1).filter(|&last| last > 0);
                Some(self.call(callee, call, Signature::with_callback(last), span))
            }
            // A view's `with('key', $value)` gives it a variable, as a keyword argument does.
            "with" if call.argument(2).is_none() => {
                let key = plain_text(call.argument(0)?).filter(|key| is_identifier(key))?;
                let value = self.expression(call.argument(1)?);
                let arguments = [
                    Argument::Positional(Operand::text(&key)),
                    Argument::Positional(value),
                    Argument::Keyword(Name::from(&key), value),
                ];
                Some(self.builder.emit(Op::Call(callee, arguments.into()), span))
            }
            "validated" => {
                let key = self.expression(call.argument(0)?);
                let object = self.builder.call(callee, &[], span);
                Some(self.builder.emit(Op::Field { object, key }, span))
            }
            "validate" => {
                let rules = call.arguments().take(2).find(|it| it.kind() == Kind::Array)?;
                let is_request = |node: &Node<'t>| {
                    node.variable() == Some("request") || node.is_call_of("request")
                };
                let request = [object, call.argument(0)?].into_iter().find(is_request)?;
                let request = self.expression(request);
                Some(self.validated(request, rules, span))
            }
            _ => None,
        }
    }

    /// Gives a form request the `validated` that follows from its `rules`.
    pub fn form_request(&mut self, class: ClassScope<'t>, members: &[Node<'t>]) -> Option<()> {
        let method = |name| members.iter().find(|member| member.own_name() == name);
        class
            .parent
            .filter(|parent| parent.text().ends_with("Request") && method("validated").is_none())?;
        let (None, only) = method("rules")?.get(Role::Body)?.key_and_value()? else { return None };
        let rules = only.find(Kind::Array).filter(|_| only.kind() == Kind::Return)?;
        let (name, span) = ("validated".into(), rules.span());
        self.builder.begin_function(name, FunctionKind::Method, Some(class.id), span);
        self.in_scope(Scope::default(), |this| {
            let request = this.builder.call_free("php:request", &[], span);
            let fields = this.validated(request, rules, span);
            this.builder.return_value(fields, span);
        });
        self.builder.end_function();
        Some(())
    }

    /// The text of a method's `#[Route]` attribute, or of the comment that holds its `@Route`.
    pub fn route_of(&self, method: Node<'t>) -> Option<&'t str> {
        if method.kind() != Kind::Method {
            return None;
        }
        let before = self.text.get(..method.span().start as usize)?.trim_end();
        let comment = || Some(&before[before.strip_suffix("*/")?.rfind("/*")?..]);
        let attributes = method.get(Role::Attributes).map(Node::text);
        (attributes.filter(|text| text.contains("Route(")))
            .or_else(|| comment().filter(|text| text.contains("@Route(")))
    }

    /// The fields that the rules name. Those with a strict rule are harmless from here on.
    fn validated(&mut self, request: Operand, rules: Node<'t>, span: Span) -> Operand {
        let method = |receiver, name: &str| Callee::Method { receiver, name: name.into() };
        let mut entries = Vec::new();
        for (field, rules) in rules.children().filter_map(Node::key_and_value) {
            let Some(field) = field.and_then(plain_text) else {
                entries.push(Entry::Spread(self.builder.call(method(request, "all"), &[], span)));
                continue;
            };
            let (key, span) = (Operand::text(&field), rules.span());
            if has_rule(rules, &STRICT_RULES) {
                let property = self.builder.field(request, format!("${field}"), span);
                let read =
                    READERS.map(|name| self.builder.call(method(request, name), &[key], span));
                for value in read.into_iter().chain([property]) {
                    self.effect_of("php:validated", &[value], span);
                }
            } else if has_rule(rules, &UPLOAD_RULES) {
                for getter in ["getClientOriginalName", "getClientOriginalExtension"] {
                    let name = self.builder.call(method(Operand::Unknown, getter), &[], span);
                    self.effect_of("php:validated-upload", &[name], span);
                }
            }
            let reader = if has_rule(rules, &UPLOAD_RULES) { "file" } else { "input" };
            let value = self.builder.call(method(request, reader), &[key], span);
            let outermost = field.split('.').next().unwrap_or_default();
            entries.push(Entry::Pair(Operand::text(outermost), value));
        }
        self.builder.emit(Op::Map(entries.into()), span)
    }
}

/// Whether a Symfony route says `{id<\d+>}`, `'id' => '\d+'` or the like of a parameter.
pub fn requires_number(route: &str, parameter: Node<'_>) -> bool {
    let name = parameter.own_name().trim_start_matches('$');
    let is_limited = |(at, _)| {
        let after =
            route[at + name.len()..].trim_start_matches(['\'', '"', ' ', '=', '>', '<', ':']);
        route[..at].ends_with(['\'', '"', '{'])
            && [
                r"\d",
                "[0-9]",
                "[1-9]",
                "Requirement::DIGITS",
                "Requirement::POSITIVE_INT",
                "Requirement::U",
            ]
            .iter()
            .any(|start| after.starts_with(start))
    };
    route.match_indices(name).any(is_limited)
}

/// Rules are written `'required|in:a,b'` or `['required', Rule::in(…)]`.
fn has_rule(rules: Node<'_>, wanted: &[&str]) -> bool {
    let listed = rules.all_of(Kind::Element).filter_map(Node::first);
    listed.chain([rules]).any(|rule| match plain_text(rule) {
        Some(text) => {
            text.split('|').filter_map(|it| it.split(':').next()).any(|it| wanted.contains(&it))
        }
        None => rule.kind() == Kind::StaticCall && wanted.contains(&rule.own_name()),
    })
}
