//! Finds a model's places in a call, and decides its conditions.

use sluice_ir::{Constant, FunctionKind, Name, Op};
use smallvec::SmallVec;

use super::Run;
use super::collections::Items;
use super::mentions::Mention;
use crate::domain::location::Key;
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Kind, Value};
use crate::model::{
    Condition, Entry, LazyPattern, Node, Place, Predicate, Rule, Selector, Slot, SourceKind,
    ValueKind,
};
use crate::text::shape::Shape;

/// How far after a call its result's variable is looked for.
const ASSIGNMENT_DISTANCE: usize = 8;

impl<'a> Run<'a> {
    /// The entries of `node` that describe this call or, with `assigned`, this assignment.
    pub fn applicable(
        &mut self,
        node: Node,
        assigned: bool,
        arguments: &Arguments,
    ) -> SmallVec<[&'a Entry; 4]> {
        let entries = self
            .models
            .entries(node)
            .filter(|entry| entry.assigned == assigned && !entry.attribute);
        entries.filter(|entry| self.applies(entry, arguments)).collect()
    }

    pub fn applies(&mut self, entry: &Entry, arguments: &Arguments) -> bool {
        if entry.audit_only && !self.world.options.audit {
            return false;
        }
        let chooses_source =
            entry.source == Some(SourceKind::Remote) && self.models.follows_local_input;
        for condition in entry
            .when
            .iter()
            .chain(&entry.unless)
            .filter(|_| entry.flag.is_some() || entry.sink.is_some() || chooses_source)
        {
            if let Condition::At(
                place,
                Predicate::Is(_) | Predicate::Only(_) | Predicate::Matches(_) | Predicate::Below(_),
            ) = condition
            {
                let value = self.select_joined(place, arguments, Value::EMPTY);
                let parameters = self.parameters_in(value, false);
                *if entry.flag.is_some() {
                    &mut self.needs.setting
                } else {
                    &mut self.needs.constant
                } |= parameters;
            }
        }
        entry.when.iter().all(|condition| self.holds(condition, arguments))
            && !entry.unless.iter().any(|condition| self.holds(condition, arguments))
    }

    /// The values at a place; none if the call lacks it.
    pub fn select(&mut self, place: &Place, arguments: &Arguments, result: Value) -> Items {
        // A name is surer than the position that `placed` guessed for it.
        let is_placed = self.module.semantics.places_named_arguments;
        let named = place.0.iter().filter(|it| is_placed && matches!(it.slot, Slot::Keyword(_)));
        let mut found =
            named.chain(&place.0).map(|selector| self.select_one(selector, arguments, result));
        found.find(|values| !values.is_empty()).unwrap_or_default()
    }

    pub fn select_all(&mut self, places: &[Place], arguments: &Arguments, result: Value) -> Items {
        places.iter().flat_map(|place| self.select(place, arguments, result)).collect()
    }

    pub fn select_joined(&mut self, place: &Place, arguments: &Arguments, result: Value) -> Value {
        let values = self.select(place, arguments, result);
        self.memory.join_all(values)
    }

    fn select_one(&mut self, selector: &Selector, arguments: &Arguments, result: Value) -> Items {
        let present = |value: Value| Some(value).filter(|value| !value.is_empty());
        let values: Items = match selector.slot {
            Slot::Receiver => present(arguments.receiver).into_iter().collect(),
            Slot::Result => present(result).into_iter().collect(),
            Slot::Position(index) => self.positional(arguments, index).into_iter().collect(),
            Slot::Last => arguments.positional.last().copied().into_iter().collect(),
            Slot::Keyword(name) => self.keyword(arguments, name).into_iter().collect(),
            Slot::All => arguments.values().collect(),
            Slot::From(start) => {
                let spread = present(arguments.spread).map(|spread| self.element(spread));
                arguments.positional.iter().skip(start).copied().chain(spread).collect()
            }
        };
        if selector.fields.is_empty() {
            return values;
        }
        values
            .into_iter()
            .filter_map(|value| {
                selector
                    .fields
                    .iter()
                    .try_fold(value, |object, &key| self.present_field(object, key))
            })
            .collect()
    }

    /// A field's value, unless the object is in view and lacks it.
    pub fn present_field(&mut self, object: Value, key: Key) -> Option<Value> {
        let may_have = |atom: &Atom| match atom.kind {
            Kind::Object(location) => {
                let has = |key| self.memory.written(location, key, &self.state).is_some();
                has(key)
                    || has(Key::Any)
                    || key == Key::Any
                    || !(has(Key::Keys) || has(Key::Length))
            }
            Kind::Constant(_) | Kind::Text(_) | Kind::Function(_) | Kind::Test(_) => false,
            _ => !atom.marks.has(crate::domain::marks::STRING),
        };
        self.any(object, may_have).then(|| self.field(object, key).or(Value::OPAQUE))
    }

    fn holds(&mut self, condition: &Condition, arguments: &Arguments) -> bool {
        if let Condition::At(place, Predicate::Kind(ValueKind::Template)) = condition {
            let name = self.select_joined(place, arguments, Value::EMPTY);
            self.need_constant(name);
        }
        match condition {
            Condition::At(place, predicate) => {
                self.select(place, arguments, Value::EMPTY).into_iter().any(|value| {
                    self.satisfies(value, predicate) || self.is_subclass(value, predicate)
                })
            }
            Condition::Receiver(pattern) => pattern.finds(&self.name_of(self.receiver_operand())),
            Condition::BarePrefix { path, prefix } => {
                let [path, prefix] =
                    [path, prefix].map(|place| self.select_joined(place, arguments, Value::EMPTY));
                self.admits_siblings(path, prefix)
            }
            Condition::FixedRoute => self.has_fixed_route,
            Condition::Named(place, pattern) => {
                self.mentions(place, |it| matches!(it, Mention::Name(name) if pattern.finds(name)))
            }
            Condition::Says(place, pattern) => {
                self.mentions(place, |it| matches!(it, Mention::Text(text) if pattern.finds(text)))
            }
            Condition::Beside(pattern) => self.is_beside(pattern),
            Condition::File(pattern) => pattern.finds(self.link.path(self.func)),
            Condition::Under(pattern) => self.is_under(pattern),
            Condition::InResponse => self.is_in_response(),
            Condition::Within(pattern) => self.is_within(pattern),
        }
    }

    fn is_within(&self, pattern: &LazyPattern) -> bool {
        let mut functions = self.link.enclosing(self.func).map(|it| self.link.function(it).name);
        let function = functions.find(|name| !name.is_empty());
        let mut names =
            function.into_iter().chain(self.assigned_name()).chain(self.declaring_class());
        names.any(|name| pattern.finds(&name))
    }

    /// Whether the code around a flagged call shows that it guards nothing, or was asked for.
    pub fn is_excused(&self, rule: &Rule) -> bool {
        if rule.excused_under.as_ref().is_some_and(|setting| self.is_under(setting)) {
            return true;
        }
        let Some(excuse) = &rule.excused_by else { return false };
        let file = self.link.path(self.func).rsplit('/').next().unwrap_or_default();
        let is_near = |pattern| self.is_within(pattern) || self.is_beside(pattern);
        (is_near(excuse) || excuse.finds(file)) && !rule.confirmed_by.as_ref().is_some_and(is_near)
    }

    /// The variable or field that the current statement assigns.
    fn assigned_name(&self) -> Option<Name> {
        let following =
            self.function.instructions.get(self.at.index()..)?.iter().take(ASSIGNMENT_DISTANCE);
        following.filter(|instruction| instruction.span.contains(self.span)).find_map(
            |instruction| match instruction.op {
                Op::Write(variable, _) => Some(self.module.variable(variable).name),
                Op::SetField { key, .. } => Some(self.name_of(key)),
                _ => None,
            },
        )
    }

    /// A project's own class, given as an argument, is of its bases' types.
    fn is_subclass(&mut self, value: Value, predicate: &Predicate) -> bool {
        let &Predicate::Type(base) = predicate else { return false };
        self.memory.atoms(value).iter().any(|atom| match atom.kind {
            Kind::Function(class) if self.link.function(class).kind == FunctionKind::Class => {
                self.lineage(class).1.iter().any(|&node| self.models.names.extends(node, base))
            }
            _ => false,
        })
    }

    fn satisfies(&self, value: Value, predicate: &Predicate) -> bool {
        let shape = || self.shape_after(Shape::default(), value);
        match predicate {
            Predicate::Present => true,
            &Predicate::Only(expected) => {
                self.all(value, |atom| atom.constant().is_some())
                    && self.likely_constant(value) == Some(expected)
            }
            &Predicate::Below(least) => self.integer(value).is_some_and(|number| number < least),
            &Predicate::Bits(bits) => self.integer(value).is_some_and(|number| number & bits == bits),
            Predicate::Has(pattern) => {
                let items = self.known_items(value).unwrap_or_else(|| Items::from_slice(&[value]));
                items.iter().any(|&item| self.likely_text(item).is_some_and(|it| pattern.finds(it)))
            }
            &Predicate::Is(expected) => self.any(value, |atom| match (atom.kind, expected) {
                (Kind::Test(index), Constant::Boolean(truth)) => {
                    let test = &self.tests[index as usize];
                    if truth { test.if_false.is_none() } else { test.if_true.is_none() }
                }
                (kind, expected) => kind == Kind::Constant(expected),
            }),
            Predicate::Matches(pattern) => self.any(value, |atom| matches!(atom.kind, Kind::Constant(Constant::Text(text)) if pattern.finds(&text))),
            &Predicate::Type(base) => self.any(value, |atom| atom.library().is_some_and(|node| self.models.names.extends(node, base))),
            Predicate::Kind(ValueKind::Function) => self.any(value, |atom| matches!(atom.kind, Kind::Function(func) if self.link.function(func).kind != FunctionKind::Class)),
            Predicate::Kind(ValueKind::Accepting) => self.any(value, |atom| self.accepts_all(atom)),
            Predicate::Kind(ValueKind::List) => self.is_list(value),
            Predicate::Kind(ValueKind::Map) => self.has_written(value, Key::Keys),
            Predicate::Kind(ValueKind::Text) => self.is_text(value),
            Predicate::Kind(ValueKind::Sql) => shape().is_sql,
            Predicate::Kind(ValueKind::Markup) => shape().is_markup,
            Predicate::Kind(ValueKind::Template) => !self.templates_named(value).is_empty(),
            Predicate::Kind(ValueKind::Constant) => self.all(value, |atom| atom.constant().is_some()),
        }
    }
}
