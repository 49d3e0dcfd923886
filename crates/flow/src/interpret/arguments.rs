//! Collects a call's arguments and finds them again by position or name.

use std::borrow::Cow;

use super::Run;
use crate::domain::location::Key;
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Value};
use crate::model::{Entry, Node, Operation};
use sluice_ir::{Argument, Name};

impl Run<'_> {
    pub fn arguments(&mut self, given: &[Argument]) -> Arguments {
        let mut arguments = Arguments::default();
        for (index, &argument) in given.iter().enumerate() {
            let value = self.operand(argument.operand());
            match argument {
                Argument::Positional(_) => arguments.positional.push(value),
                Argument::Keyword(name, _) => {
                    self.check_named_sinks(&[name], value);
                    arguments.keywords.push((name, value));
                }
                Argument::Spread(_)
                    if given[index + 1..]
                        .iter()
                        .any(|later| matches!(later, Argument::Positional(_)))
                        && self.known_items(value).is_none() =>
                {
                    arguments.positional.push(self.element(value).or(Value::OPAQUE));
                }
                Argument::Spread(_) => self.spread_into(&mut arguments, value),
                Argument::SpreadKeywords(_) => {
                    arguments.keyword_spread = self.memory.join(arguments.keyword_spread, value)
                }
            }
        }
        arguments
    }

    /// The arguments as the models of `node` should see them. Named settings after the last argument
    /// that may hold input get no position, since a call names those in order to skip others.
    pub fn placed<'g>(&self, node: Node, given: &'g Arguments) -> Cow<'g, Arguments> {
        let mut arguments = Cow::Borrowed(given);
        let named = given.keywords.iter().map(|&(_, value)| value);
        // A template takes named arguments for its variables.
        let renders = |entry: &Entry| {
            matches!(entry.operation, Some((Operation::Render | Operation::RenderUnescaped, _)))
        };
        if self.module.semantics.places_named_arguments
            && let Some(last) = named.clone().rposition(|it| self.any(it, Atom::may_hold_taint))
            && !self.models.entries(node).any(renders)
        {
            arguments.to_mut().positional.extend(named.take(last + 1));
        }
        arguments
    }

    pub fn spread_into(&mut self, arguments: &mut Arguments, list: Value) {
        match self.known_items(list) {
            Some(items) if arguments.spread.is_empty() => arguments.positional.extend(items),
            _ => arguments.spread = self.memory.join(arguments.spread, list),
        }
    }

    pub fn positional(&mut self, arguments: &Arguments, index: usize) -> Option<Value> {
        match index.checked_sub(arguments.positional.len()) {
            None => Some(arguments.positional[index]),
            Some(_)
                if arguments.spread.is_empty()
                    || self.known_length(arguments.spread).is_some_and(|length| {
                        index >= arguments.positional.len() + length as usize
                    }) =>
            {
                None
            }
            Some(beyond) => Some(self.field(arguments.spread, Key::Index(beyond as u32))),
        }
    }

    pub fn keyword(&mut self, arguments: &Arguments, name: Name) -> Option<Value> {
        let named =
            arguments.keywords.iter().find(|&&(known, _)| known == name).map(|&(_, value)| value);
        named.or_else(|| self.present_field(arguments.keyword_spread, Key::Name(name)))
    }
}
