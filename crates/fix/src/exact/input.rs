//! What the syntax and a finding's flows say about a value.

use sluice_finding::StepKind;
use sluice_ir::{Language, Span};
use sluice_lower::view::{Binding, Node, Shape};

use super::Attempt;
use super::draft::Draft;

/// How many expressions [`origins`] gives at most.
const MAX_ORIGINS: usize = 64;

impl<'v> Draft<'v> {
    /// The places in this file of the steps that lead to the finding.
    pub fn steps(&self) -> impl Iterator<Item = (StepKind, Span)> {
        let steps = self.finding.flows.iter().flat_map(|flow| &flow.steps);
        steps.filter_map(|step| Some((step.kind, self.span(&step.location)?)))
    }

    /// Whether the finding's input may be in a value.
    pub fn carries_input(&self, value: Node<'v>) -> bool {
        let function = self.place.function().span();
        let is_inside = |location| self.span(location).is_some_and(|it| function.contains(it));
        let comes_from_outside = self.finding.flows.iter().any(|flow| !is_inside(flow.source()));
        let origins = origins(value);
        let is_open = |node: Node<'_>| match node.shape() {
            Shape::Name => node.writes().iter().any(|write| write.kind == Binding::Parameter),
            _ => false,
        };
        let holds = |step: Span| {
            let is_parameter = |it: Node<'_>| {
                it.writes().iter().any(|write| {
                    write.kind == Binding::Parameter
                        && (write.node.span().contains(step) || step.contains(write.node.span()))
                })
            };
            origins.iter().any(|origin| {
                origin.span().contains(step) || origin.descendants().any(is_parameter)
            })
        };
        let is_member = |node: Node<'_>| pattern!(r"^(self|this|\$this)$").is_match(node.text());
        self.steps().any(|(kind, step)| kind != StepKind::Sink && holds(step))
            || comes_from_outside
                && !is_constant(value)
                && origins.iter().flat_map(|it| it.descendants()).any(|it| {
                    is_open(it) || is_member(it) || it.is_name() && it.writes().is_empty()
                })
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
        let writes = origin.descendants().take(MAX_ORIGINS).flat_map(Node::writes);
        for earlier in writes.filter_map(|write| write.value) {
            if origins.len() < MAX_ORIGINS && !origins.contains(&earlier) {
                origins.push(earlier);
            }
        }
        next += 1;
    }
    origins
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
                r"^(request\.(args|form|values|GET|POST)(\[.*\]|\.get\(.*\))|.*\.(getParameter|getHeader|FormValue|strip|trim)\([^()]*\)|.*\.Query\(\)\.Get\(.*\)|input\(.*\))$"
            );
            matches!(origin.shape(), Shape::Text(_)) || is_read.is_match(origin.text())
        }
    }
}
