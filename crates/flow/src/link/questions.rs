//! What a run asks of the program. A recorded run holds only while the answers stay the same, so
//! every lookup in [`Link`] must ask a question, and every table must go into some answer.

use std::cell::RefCell;

use sluice_ir::{ModuleId, Name, NamespaceId};

use super::Link;
use crate::memo::Keys;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    /// Anything about its code, its imports or its classes' members.
    Module(ModuleId),
    /// Its only module, or the variables that it stands for.
    Namespace(NamespaceId),
    /// Its export or child of that name.
    Member(NamespaceId, Name),
    /// Whether anything has that name, and the settings and templates that do.
    Name(Name),
    Methods(Name),
}

/// A question that is among this many latest ones is not listed again.
const RECENT: usize = 6;

thread_local! { static ASKED: RefCell<Option<Vec<Question>>> = const { RefCell::new(None) }; }

impl Link<'_> {
    /// Gives the questions that `run` asks on this thread, some more than once.
    pub fn tracking<T>(&self, run: impl FnOnce() -> T) -> (T, Vec<Question>) {
        ASKED.set(Some(Vec::with_capacity(32)));
        let result = run();
        (result, ASKED.take().unwrap_or_default())
    }

    #[inline]
    pub(super) fn ask(&self, question: Question) {
        if self.is_tracked {
            note(question);
        }
    }

    /// Gives each part of an answer that the link's own tables hold.
    pub fn digest_tables(&self, keys: &Keys, add: &mut impl FnMut(Question, u64)) {
        for (&(namespace, name), cells) in &self.exports {
            let cells = cells.iter().map(|&cell| keys.cell(cell));
            add(Question::Member(namespace, name), keys.chain(cells));
        }
        for (&name, methods) in &self.methods {
            add(Question::Methods(name), keys.chain(methods.iter().map(|&it| keys.func(it))));
        }
        for (bit, names) in
            [(1, &self.assigned_fields), (2, &self.setters), (4, &self.function_names)]
        {
            names.iter().for_each(|&name| add(Question::Name(name), bit));
        }
        for (lower, &declared) in &self.spellings {
            add(Question::Name(lower.into()), keys.name(declared));
        }
        for (name, modules) in self.templates.all() {
            let modules = modules.iter().flat_map(|&(id, usual)| [keys.module(id), usual.into()]);
            add(Question::Name(name.into()), keys.chain(modules));
        }
    }
}

fn note(question: Question) {
    ASKED.with_borrow_mut(|asked| {
        if let Some(asked) = asked
            && !asked.iter().rev().take(RECENT).any(|&known| known == question)
        {
            asked.push(question);
        }
    });
}
