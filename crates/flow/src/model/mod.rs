//! What libraries do, as data: the written form, and the compiled form that the engine consults.

mod compile;
mod entry;
mod names;
mod place;
mod reportable;
mod spec;

use sluice_ir::index_type;

pub use compile::ModelError;
pub(crate) use entry::*;
pub(crate) use names::{Names, Node};
pub(crate) use place::{Place, Selector, Slot};
pub use spec::*;

use crate::domain::marks::{self, Marks};

index_type!(
    /// Index into the rules given to [`Models::compile`].
    pub RuleId
);
index_type!(pub(crate) EntryId);
index_type!(pub(crate) HandlerId);

impl RuleId {
    /// Its bit in a set of rules.
    pub(crate) fn bit(self) -> u64 {
        1u64.checked_shl(self.0).unwrap_or(0) & !marks::INERT
    }
}

/// The compiled models of one language.
#[derive(Default)]
pub struct Models {
    pub(crate) names: Names,
    entries: Vec<Entry>,
    pub(crate) handlers: Vec<Handler>,
    pub(crate) conventions: Vec<Convention>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) access: crate::access::model::Vocabulary,
    /// The names that keep the fields set on them.
    keepers: Vec<Node>,
    /// The marks of a number: safe for every rule that is about what text contains.
    pub(crate) harmless: Marks,
    /// The same, less the rules that a number can break as the length of a copy.
    pub(crate) number: Marks,
    /// The reserved names of this language's sinks, each with the bit of text that differs from it.
    pub(crate) reserved: Vec<(String, u64)>,
    pub(crate) has_buffers: bool,
    /// A sink's rule counts local input even without an audit.
    pub(crate) follows_local_input: bool,
    /// The language's regular expressions backtrack.
    pub(crate) backtracks: bool,
}

impl Models {
    pub(crate) fn entries(&self, node: Node) -> impl Iterator<Item = &Entry> + Clone {
        self.names.entries(node).iter().map(|id| &self.entries[id.index()])
    }

    /// The name under which fields set on `node` are kept, if they are.
    pub(crate) fn keeper(&self, node: Node) -> Option<Node> {
        self.keepers.iter().copied().find(|&keeper| self.names.extends(node, keeper))
    }

    /// Whether values of this class carry no text, as numbers and enumerations do not.
    pub(crate) fn is_harmless_class(&self, class: Node) -> bool {
        self.entries(class).any(|entry| entry.is_unconditional() && self.is_harmless(entry.marks))
    }

    /// Whether the name stands for any field of an object whose fields are all input.
    pub(crate) fn is_any_input(&self, node: Node) -> bool {
        self.names.is_wildcard(node)
            && !self.names.has_members(node)
            && self.entries(node).any(|entry| entry.source.is_some())
    }

    pub(crate) fn rule(&self, rule: RuleId) -> &Rule {
        &self.rules[rule.index()]
    }

    /// The rule that a pattern of this growth breaks.
    pub(crate) fn backtracking_rule(&self, growth: Growth) -> Option<RuleId> {
        let least = |(index, rule): (usize, &Rule)| Some((rule.backtracking?, index));
        let broken = self.rules.iter().enumerate().filter_map(least).filter(|it| it.0 <= growth);
        broken.max().map(|(_, index)| RuleId::new(index))
    }

    pub(crate) fn is_harmless(&self, marks: Marks) -> bool {
        marks.safe & self.harmless.safe == self.harmless.safe
    }

    pub(crate) fn is_number(&self, marks: Marks) -> bool {
        marks.safe & self.number.safe == self.number.safe
    }

    /// Whether text with these marks cannot break the rule.
    pub(crate) fn is_safe(&self, rule: RuleId, marks: Marks) -> bool {
        (marks.is_safe_for(rule) && !marks.safe & self.rule(rule).safe == 0)
            || marks.has(marks::EXTENSION | marks::KNOWN_EXTENSION)
            || self.rule(rule).safe_when.iter().any(|&flags| marks.has(flags))
    }
}
