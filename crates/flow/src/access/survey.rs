//! The instructions that may concern routing or a check's answer, in the order of their functions.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sluice_ir::{InstructionId, Name, Op, Use};

use super::code::{At, Expr};
use super::model::{Meaning, Vocabulary};
use super::spelling::plain;
use crate::link::{Func, Link};

#[derive(Default)]
pub struct Survey {
    pub calls: Vec<At>,
    /// Each decorator, with its target.
    pub decorators: Vec<(Expr, Expr)>,
    /// Calls that are named like a verdict, and whose result nothing uses.
    pub dropped: Vec<(At, Name)>,
    /// Whether each name met is a verdict's.
    verdicts: FxHashMap<Name, bool>,
}

impl Survey {
    pub fn of(link: &Link<'_>, words: &Vocabulary) -> Self {
        let funcs = (0..link.function_count()).into_par_iter().with_min_len(2048).map(Func::new);
        let add = |survey: Self, func| survey.with(link, words, func);
        let parts = funcs.filter(|&func| !link.is_test(func)).fold(Self::default, add);
        parts.reduce(Self::default, |mut all, more| {
            all.calls.extend(more.calls);
            all.decorators.extend(more.decorators);
            all.dropped.extend(more.dropped);
            all
        })
    }

    fn is_verdict(&mut self, words: &Vocabulary, name: Name) -> bool {
        *self
            .verdicts
            .entry(name)
            .or_insert_with(|| words.means(Meaning::VerdictName, &plain(&name)))
    }

    fn with(mut self, link: &Link<'_>, words: &Vocabulary, func: Func) -> Self {
        let (module, function) = (link.module(link.locate(func).0), link.function(func));
        // The outline spares decoding the code of most cached functions.
        let matters = |used| matches!(used, Use::Calls(name) if words.is_verb(name) || self.is_verdict(words, name));
        if !link.uses(func).any(matters) && !function.annotates {
            return self;
        }
        for (index, instruction) in function.instructions.iter().enumerate() {
            let at = At { func, id: InstructionId::new(index) };
            match instruction.op {
                Op::Call(..) => {
                    let name = module.name_of(function, at.expr().operand);
                    let is_dropped = instruction.is_discarded && self.is_verdict(words, name);
                    self.calls.extend(words.is_verb(name).then_some(at));
                    self.dropped.extend(is_dropped.then_some((at, name)));
                }
                Op::Decorate { decorator, target } => {
                    self.decorators.push((at.beside(decorator), at.beside(target)));
                }
                _ => {}
            }
        }
        self
    }
}
