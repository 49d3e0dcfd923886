//! Markup that a handler builds around input and sends as data, for a page to show.

use sluice_ir::{Argument, Constant, Op, Operand};

use super::Run;
use super::sinks::Onward;
use crate::domain::marks;
use crate::domain::summary::Sink;
use crate::domain::value::{Atom, Kind, Value};
use crate::model::{Reading, RuleId};
use crate::text::shape::Shape;
use crate::{Site, StepKind};

impl Run<'_> {
    pub fn check_fragments(&mut self, rule: RuleId, result: Value) {
        for atom in self.flatten(result) {
            if matches!(atom.kind, Kind::Source(_)) && atom.marks.has(marks::IN_ELEMENT_TEXT) {
                let (site, anchor) = (self.site(), self.markup_site(&atom));
                let sink =
                    Sink { rule, reading: Reading::Text, site, anchor, room: None, search: None };
                let fragment = self.memory.one(atom);
                self.sink(sink, fragment, Onward::default());
            }
        }
    }

    /// Where the input first met a tag, which is the one place to escape it.
    fn markup_site(&mut self, atom: &Atom) -> Option<Site> {
        let is_markup = |part: &Operand| matches!(part, Operand::Constant(Constant::Text(text)) if Shape::of(text).is_markup);
        let has_markup = |op: &Op| match op {
            Op::Concat(parts) => parts.iter().any(is_markup),
            Op::Call(_, given) => {
                given.iter().any(|it| matches!(it, Argument::Positional(part) if is_markup(part)))
            }
            _ => false,
        };
        let steps = self.memory.traces.share(atom.trace)?.steps();
        let built = steps.iter().filter(|step| step.kind == StepKind::Built).map(|step| step.site);
        built.into_iter().find(|site| {
            let function = self.link.module(site.module).function(site.function);
            function.instructions.iter().any(|each| each.span == site.span && has_markup(&each.op))
        })
    }
}
