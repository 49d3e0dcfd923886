//! Queries and changes, and the kind of record that each is about.

use std::sync::LazyLock;

use regex::Regex;
use sluice_ir::{Argument, Callee, Name, Op, Operand};

use super::code::{At, Call, Code, Expr};
use super::conduct::{Deed, Effect, Meanings, Use, keep};
use super::model::Meaning;
use super::origins::{BODY, ID, Origins};
use super::resolve::Thing;
use super::spelling::{plain, words};
use super::walk::{Step, Walk};
use crate::link::Func;

/// Members, calls and variables followed back from a query.
const MAX_CHAIN: usize = 16;
/// Instructions searched for a test of a field's name.
const MAX_LOOKBACK: usize = 64;

static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let source = r#"(?is-u)^\s*(?:(select)\s(?u:.)*?\sfrom|(update|delete\s+from)|insert\s+into)\s+["`]?(\w+)"#;
    Regex::new(source).expect("the pattern is constant")
});
static BY_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i-u)\bid["`]?\s*="#).expect("the pattern is constant"));

impl<'a> Walk<'a> {
    pub fn note_use(
        &mut self,
        call: &Call<'a>,
        meanings: Meanings,
        given: &[Origins],
        step: &mut Step,
    ) {
        if meanings.has(Meaning::Copies) {
            if let (Some(target), Some(&source)) = (call.values().next(), given.get(2)) {
                self.note_copy(call.at, target, source);
            }
            return;
        }
        let mut origins: Origins = given.iter().copied().collect();
        origins |= if meanings.has(Meaning::Id) { Origins::of(ID) } else { Origins::NONE };
        let effects = [
            (Meaning::Creates, Effect::Creates),
            (Meaning::Changes, Effect::Changes),
            (Meaning::Assigns, Effect::Changes),
            (Meaning::Reads, Effect::Reads),
        ];
        let effect = effects.into_iter().find(|it| meanings.has(it.0)).map(|it| it.1);
        let (effect, kind, model) = match (self.statement(call), effect) {
            (Some((effect, table, is_by_id)), _) => {
                origins |= if is_by_id { Origins::of(ID) } else { Origins::NONE };
                (effect, table, None)
            }
            (None, Some(effect)) => {
                let (kind, model) = self.code.record_kind(call.at.expr()).unwrap_or_default();
                (effect, kind, model)
            }
            (None, None) => return self.note_construction(call, given),
        };
        step.deeds.add(if effect == Effect::Reads { Deed::Reads } else { Deed::Changes });
        let assigned =
            given[1..].iter().copied().filter(|_| meanings.has(Meaning::Assigns)).collect();
        let (at, through) = (call.at, call.at);
        keep(
            &mut self.conduct.uses,
            Use { kind, model, effect, origins, assigned, at, through, distance: 0 },
        );
    }

    fn note_copy(&mut self, at: At, target: Expr, assigned: Origins) {
        let Some((kind, model)) = self.code.record_kind(target) else { return };
        let (effect, origins) = (Effect::Creates, assigned.derived());
        keep(
            &mut self.conduct.uses,
            Use { kind, model, effect, origins, assigned, at, through: at, distance: 0 },
        );
    }

    /// A name that comes from the body may be any field, unless some branch picks among them.
    pub fn note_computed_field(&mut self, at: At, object: Expr, key: Operand) {
        let origins = self.of(key);
        if origins.may_have(BODY) && !self.code.is_tested(at.beside(key)) {
            self.note_copy(at, object, origins.whole());
        }
    }

    /// A model that is constructed from one object takes all its fields.
    fn note_construction(&mut self, call: &Call<'a>, given: &[Origins]) {
        let (class, index) = match (call.callee, call.arguments) {
            (Callee::New(class), [Argument::Positional(_)]) => (class, 0),
            (Callee::Value(class), [.., Argument::SpreadKeywords(_)]) => {
                (class, call.arguments.len() - 1)
            }
            _ => return,
        };
        let (class, assigned) = (call.at.beside(class), given[index + 1]);
        if let Some(model) = self.code.model_of(class).filter(|&it| self.code.is_stored(class, it))
        {
            let (kind, at, effect) = (self.code.kind_named(&call.name), call.at, Effect::Creates);
            let (model, origins) = (Some(model), assigned.derived());
            keep(
                &mut self.conduct.uses,
                Use { kind, model, effect, origins, assigned, at, through: at, distance: 0 },
            );
        }
    }

    /// What the SQL among a call's first arguments does, to which table, and whether by id.
    fn statement(&self, call: &Call<'a>) -> Option<(Effect, Name, bool)> {
        if !self.code.words.means(Meaning::Store, &plain(&call.name)) {
            return None;
        }
        call.values().take(3).filter_map(|value| self.code.text(value)).find_map(|text| {
            let found = STATEMENT.captures(&text)?;
            let effect = match (found.get(1), found.get(2)) {
                (Some(_), _) => Effect::Reads,
                (_, Some(_)) => Effect::Changes,
                _ => Effect::Creates,
            };
            Some((effect, self.code.kind_named(&found[3]), BY_ID.is_match(&text)))
        })
    }
}

impl Code<'_> {
    /// `OrderRepository`, `orders` and `order_model` are all of the kind `order`.
    pub fn kind_named(&self, name: &str) -> Name {
        let words = words(name);
        let telling = words.split('.').filter(|word| !self.words.means(Meaning::Plumbing, word));
        let kind: String = telling.collect();
        let singular = match kind.strip_suffix("ies") {
            Some(stem) => format!("{stem}y"),
            None => kind.trim_end_matches(['s', 'e']).to_owned(),
        };
        singular.into()
    }

    /// Whether the value is a variable that its function compares or looks up.
    fn is_tested(&self, value: Expr) -> bool {
        let variable = |expr| if let Some(&Op::Read(it)) = self.op(expr) { Some(it) } else { None };
        let is_it = |expr| variable(expr) == variable(value);
        let tests = |(at, op): (At, &Op)| match *op {
            Op::Binary(_, left, _) => is_it(at.beside(left)),
            Op::Call(..) => self.call(at.expr()).is_some_and(|call| call.values().any(is_it)),
            _ => false,
        };
        let earlier = self.instructions(value.func).take(value.at().map_or(0, |at| at.id.index()));
        let skipped = value.at().map_or(0, |at| at.id.index().saturating_sub(MAX_LOOKBACK));
        variable(value).is_none() || earlier.skip(skipped).any(tests)
    }

    /// A function or class of the module that defines what the expression names.
    fn model_of(&self, expr: Expr) -> Option<Func> {
        self.things(expr).into_iter().find_map(|thing| match thing {
            Thing::Function(class) | Thing::Instance(class) => {
                self.is_class(class).then_some(class)
            }
            Thing::Made(at) if at.func != expr.func && self.function(at.func).parent.is_none() => {
                Some(at.func)
            }
            _ => None,
        })
    }

    /// Whether a class is a database model, by its bases or by the call that made it.
    fn is_stored(&self, class: Expr, model: Func) -> bool {
        let made = self.things(class).into_iter().filter_map(|thing| match thing {
            Thing::Made(at) => Some(at.expr()),
            _ => None,
        });
        let bases = self.lineage(model).into_iter().flat_map(|it| self.bases(it)).copied();
        bases
            .chain(made)
            .any(|it| self.words.means(Meaning::Store, &format!(":{}", self.spelling(it))))
    }

    /// The kind that a query names: by a class that it is given, or by what it is called on.
    fn record_kind(&self, mut expr: Expr) -> Option<(Name, Option<Func>)> {
        let mut by_variable = None;
        for _ in 0..MAX_CHAIN {
            expr = self.bare(expr);
            if let Some(call) = self.call(expr) {
                if let Some(found) = self.given_kind(&call) {
                    return Some(found);
                }
                match (call.receiver, call.callee) {
                    (Some(receiver), _) => expr = receiver,
                    (None, Callee::New(class) | Callee::Value(class))
                        if call.name.starts_with(char::is_uppercase) =>
                    {
                        expr = expr.beside(class);
                    }
                    _ => break,
                }
                continue;
            }
            let (kind, model) = (self.kind_named(&self.name(expr)), self.model_of(expr));
            let named = Some((kind, model)).filter(|_| !kind.is_empty());
            match self.op(expr) {
                Some(&Op::Read(variable))
                    if self.module(expr.func).variable(variable).owner
                        == self.link.locate(expr.func).1 =>
                {
                    by_variable = by_variable.or(named);
                    let Some(&value) = self.writes(self.module_id(expr.func), variable).first()
                    else {
                        break;
                    };
                    expr = self.declared_class(value).unwrap_or(value);
                }
                // What an outer function was handed may as well be a service.
                Some(Op::Read(_))
                    if self.things(expr).is_empty()
                        && self.name(expr).starts_with(char::is_lowercase) =>
                {
                    break;
                }
                _ if named.is_some() => return named,
                Some(&(Op::Field { object, .. } | Op::Nth(object, _))) => {
                    expr = expr.beside(object)
                }
                _ => break,
            }
        }
        by_variable
    }

    /// The model among a call's first arguments, or the table that it names.
    fn given_kind(&self, call: &Call<'_>) -> Option<(Name, Option<Func>)> {
        let first = call.values().next()?;
        let names_table = self.kind_named(&call.name).is_empty();
        if let (Operand::Constant(_), true) = (first.operand, names_table) {
            return Some((self.kind_named(&self.text(first)?), None));
        }
        let class = self.things(first).into_iter().find_map(|thing| match thing {
            Thing::Function(class) => Some(class),
            Thing::Instance(class) if self.module(class).semantics.static_types => Some(class),
            _ => None,
        });
        let Some(class) = class.filter(|&class| self.is_class(class)) else {
            let name = self.name(first);
            let is_class = name.starts_with(char::is_uppercase)
                && matches!(self.things(first)[..], [Thing::Foreign(_)]);
            return is_class.then(|| (self.kind_named(&name), None));
        };
        Some((self.kind_named(&self.function(class).name), Some(class)))
    }
}
