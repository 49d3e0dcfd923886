//! Which rules a language's models give the analysis anything to find for.

use super::{Entry, Models, RuleId};

impl Models {
    /// If not, a scan's silence on the rule says nothing of code in this language.
    pub fn can_report(&self, id: RuleId) -> bool {
        let is_broken_by_options = |(index, rule): (usize, &super::Rule)| {
            rule.option_rule == Some(id) && self.has_flows(RuleId::new(index))
        };
        self.entries.iter().any(|entry| entry.flag == Some(id))
            || self.has_flows(id)
            || self.rules.iter().enumerate().any(is_broken_by_options)
            || self.access.can_report(id)
    }

    fn has_flows(&self, id: RuleId) -> bool {
        let rule = self.rule(id);
        let is_sink = |entry: &Entry| {
            entry.sink.as_ref().is_some_and(|sink| sink.0 == id)
                || entry.fill.as_ref().is_some_and(|fill| fill.overflows == Some(id))
        };
        let is_source = |entry: &Entry| entry.source.is_some_and(|it| rule.sources.contains(&it));
        let has_sink = self.entries.iter().any(is_sink)
            || rule.sink_names.is_some()
            || rule.compared_names.is_some()
            || (rule.backtracking.is_some() && self.backtracks);
        has_sink
            && (rule.takes_literals
                || rule.sources.is_empty()
                || self.entries.iter().any(is_source))
    }
}
