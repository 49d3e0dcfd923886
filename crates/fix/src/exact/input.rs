//! What the syntax and a finding's flows say about a value.

use sluice_finding::StepKind;
use sluice_ir::{Language, Span};
use sluice_lower::view::{Binding, Node, Shape};

use super::draft::Draft;
use super::{Attempt, require};

/// How many expressions [`origins`] gives at most.
const MAX_ORIGINS: usize = 64;
const MAX_PARTS: usize = 512;

impl<'v> Draft<'v> {
    /// The places in this file of the steps that lead to the finding.
    pub fn steps(&self) -> impl Iterator<Item = (StepKind, Span)> {
        let steps = self.finding.flows.iter().flat_map(|flow| &flow.steps);
        steps.filter_map(|step| Some((step.kind, self.span(&step.location)?)))
    }

    /// Whether the finding's input may be in a value.
    pub fn carries_input(&self, value: Node<'v>) -> bool {
        let origins = origins(value);
        let is_code = |name: Node<'_>| {
            name.parent().and_then(Node::call).is_some_and(|call| call.name == name)
                || self
                    .view
                    .imports
                    .iter()
                    .any(|it| it.local.split('.').next() == Some(name.text()))
                || name.text().starts_with(char::is_uppercase) && self.language != Language::Go
                || name.text().starts_with("__")
        };
        let names =
            origins.iter().flat_map(|it| parts(*it)).filter(|it| it.is_name() && !is_code(*it));
        let writes: Vec<_> = names.take(MAX_PARTS).map(|name| (name, name.writes())).collect();
        let assignments = writes.iter().flat_map(|(_, writes)| writes);
        let parameters: Vec<Span> = assignments
            .filter(|it| it.kind == Binding::Parameter)
            .map(|it| it.node.span())
            .collect();
        let holds = |step: Span| {
            origins.iter().any(|origin| origin.span().contains(step))
                || parameters.iter().any(|it| it.contains(step) || step.contains(*it))
        };
        if self.steps().any(|(kind, step)| kind != StepKind::Sink && holds(step)) {
            return true;
        }
        // Input from another function may arrive in any parameter, field or global.
        let function = self.place.function().span();
        let is_inside = |location| self.span(location).is_some_and(|it| function.contains(it));
        let is_open = !parameters.is_empty()
            || writes
                .iter()
                .any(|(_, writes)| writes.iter().all(|it| !function.contains(it.node.span())))
            || origins.iter().any(|it| pattern!(r"^\$?this\b").is_match(it.text()));
        is_open
            && !is_constant(value)
            && self.finding.flows.iter().any(|it| !is_inside(it.source()))
    }

    /// A value as an expression whose type is a string.
    pub fn as_text(&mut self, value: Node<'_>, is_text: bool) -> Attempt<String> {
        let code = value.text();
        Ok(match self.language {
            _ if is_text || has_text_type(value) => code.to_owned(),
            Language::Python => format!("str({code})"),
            Language::JavaScript => format!("String({code})"),
            Language::Java => format!("String.valueOf({code})"),
            Language::Go => format!("{}({code})", self.member("fmt", "Sprint")?),
            _ => code.to_owned(),
        })
    }
}

/// A value, and every expression that is assigned to a variable in it, and so on.
pub fn origins(value: Node<'_>) -> Vec<Node<'_>> {
    let (mut origins, mut next) = (vec![value], 0);
    while let Some(origin) = origins.get(next).copied() {
        let writes = parts(origin).flat_map(Node::writes);
        for earlier in writes.filter_map(|write| write.value) {
            if origins.len() < MAX_ORIGINS && !origins.contains(&earlier) {
                origins.push(earlier);
            }
        }
        next += 1;
    }
    origins
}

/// A fix may move a value from `earlier` to `later` only if its variables keep their values.
pub fn check_unchanged<'v>(value: Node<'v>, earlier: Node<'v>, later: Node<'v>) -> Attempt {
    let changes = parts(value).any(|name| name.changes_between(earlier, later));
    require(!changes, "a value changes before it is used")
}

/// The first nodes of an expression, which are all of any but a generated one.
pub fn parts(value: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    value.descendants().take(MAX_PARTS)
}

/// Whether a value is a literal, or named as constants are.
pub fn is_constant(value: Node<'_>) -> bool {
    let is_named = matches!(value.shape(), Shape::Name | Shape::Member { .. })
        && pattern!(r"^[A-Z][A-Z0-9_]+$|^__\w+__$").is_match(value.label());
    is_named || value.resolved().constant_text().is_some()
}

/// Whether evaluating an expression a second time changes nothing.
pub fn is_repeatable(value: Node<'_>) -> bool {
    let is_plain = |name| {
        pattern!(r"(?i)^(get\w*|\w*dir\w*|join|cwd|resolve|abspath|str|path)$").is_match(name)
    };
    value.descendants().all(|it| {
        it.assignment().is_none() && it.call().is_none_or(|call| is_plain(call.name.label()))
    })
}

pub fn has_text_type(value: Node<'_>) -> bool {
    match value.declared_type() {
        Some(declared) => matches!(declared.text(), "str" | "string" | "String"),
        None => {
            let origin = value.resolved();
            let is_read = pattern!(
                r"^(request\.(args|form|values|GET|POST)(\[.*\]|\.get\(.*,.*\))|.*\.(getParameter|getHeader|FormValue|strip|trim)\([^()]*\)|.*\.Query\(\)\.Get\(.*\)|input\(.*\))$"
            );
            matches!(origin.shape(), Shape::Text(_)) || is_read.is_match(origin.text())
        }
    }
}
