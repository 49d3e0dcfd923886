//! Input that a program may read as an option, though no shell can be made to run it.

use super::Run;
use super::collections::Items;
use super::sinks::Onward;
use crate::domain::location::Key;
use crate::domain::marks;
use crate::domain::summary::Sink;
use crate::domain::value::{Atom, Atoms, Kind, MAX_CONSTANTS, Value};
use crate::model::Reading;
use crate::text::command::{self, Program};

/// A command's arguments: those whose order is known, and all the others.
struct Words {
    placed: Items,
    unplaced: Value,
}

impl Run<'_> {
    /// Finds the program of a command, and hands its arguments to the sink.
    pub fn sink_arguments(&mut self, sink: Sink, command: Value, onward: Onward<'_>) {
        let words = self.words(command);
        let text = |index: usize| self.likely_text(*words.placed.get(index)?);
        let program = match text(0) {
            // The function that runs a list may put the program first.
            Some(name) => Program::named(name).or_else(|| Program::with_command(name)),
            None => text(1).and_then(Program::with_command),
        };
        if let Some(program) = program {
            self.sink(Sink { reading: Reading::ArgumentsOf(program), ..sink }, command, onward);
        } else if let Some(&name) = words.placed.first() {
            self.need_constant(name);
        }
    }

    /// The whole commands that callers supply, and what a command line holds safely quoted.
    pub fn quoted_arguments(&mut self, command: Value) -> Value {
        let command = self.memory.refine(command, &self.state.proofs);
        let is_inert = |atom: &Atom| {
            [marks::QUOTED, marks::lacking_character(';'), marks::lacking_character('\'')]
                .into_iter()
                .any(|mark| atom.marks.has(mark | marks::PREFIXED | marks::BUILT))
        };
        self.memory.filter(command, |atom| {
            matches!(atom.kind, Kind::Input(_)) || (atom.is_taint() && is_inert(atom))
        })
    }

    /// The taint in the arguments that `program` looks for options in.
    pub fn free_arguments(&mut self, program: Program, arguments: Value) -> Value {
        let Words { placed, unplaced } = self.words(arguments);
        let is_whole = !self.is_list(arguments);
        let (mut free, mut is_value) = (Items::new(), false);
        let constants = self.memory.get(unplaced).iter().filter_map(Atom::text).count();
        for word in placed.into_iter().chain([unplaced]) {
            let mut texts = self.memory.get(word).iter().filter_map(Atom::text);
            // A full set of constants may have lost the one that ends the options.
            if texts.clone().any(|text| command::ends_options(&text))
                || (word == unplaced && constants >= MAX_CONSTANTS)
            {
                break;
            }
            let takes_value = texts.any(|option| program.takes_value_after(&option));
            free.extend((!std::mem::replace(&mut is_value, takes_value)).then_some(word));
        }
        let free = self.memory.join_all(free);
        let free = self.memory.refine(free, &self.state.proofs);
        let parts = self.memory.atoms(free).into_iter().filter(Atom::is_taint).map(|atom| {
            let Kind::Input(item) = atom.kind else { return atom.flagged(marks::BUILT) };
            match self.memory.locations[item].parent {
                // Only the caller can see the order of a list that it supplies.
                Some((list, Key::Element)) => Atom { kind: Kind::Input(list), ..atom },
                _ if is_whole => atom,
                _ => Atom { kind: Kind::Derived(item), ..atom }.flagged(marks::BUILT),
            }
        });
        self.memory.make(&parts.collect::<Atoms>())
    }

    /// One list from a program and the lists of its arguments.
    pub fn command_of(&mut self, parts: &[Value]) -> Value {
        if let [whole] = *parts {
            return whole;
        }
        let command = self.new_list(&parts[..parts.len().min(1)]);
        for &part in parts.iter().skip(1) {
            if !self.has_written(part, Key::Keys) {
                self.extend(command, part);
            }
        }
        command
    }

    fn words(&self, value: Value) -> Words {
        let written = |list, key| self.memory.written(list, key, &self.state);
        let list = self.memory.get(value).iter().find_map(|atom| match atom.kind {
            Kind::Object(list) => written(list, Key::Length).map(|_| list),
            _ => None,
        });
        match list {
            Some(list) => Words {
                placed: (0..).map_while(|index| written(list, Key::Index(index))).collect(),
                unplaced: written(list, Key::Any).unwrap_or_default(),
            },
            None => Words { placed: Items::new(), unplaced: value },
        }
    }
}
