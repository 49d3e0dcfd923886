//! Booleans as values: what each outcome proves travels with them.

use super::Run;
use crate::domain::digest;
use crate::domain::location::Key;
use crate::domain::marks::{self, Marks};
use crate::domain::state::{Proofs, State, Test};
use crate::domain::value::{Atom, Kind, Value};
use sluice_ir::Constant;

pub fn is_boolean(atom: &Atom) -> bool {
    matches!(atom.kind, Kind::Test(_) | Kind::Constant(Constant::Boolean(_)))
}

fn truth(constant: Constant) -> Option<bool> {
    match constant {
        Constant::Null => Some(false),
        Constant::Boolean(truth) => Some(truth),
        Constant::Integer(number) => Some(number != 0),
        Constant::Text(text) => Some(!text.is_empty()),
        Constant::Pattern { .. } => None,
    }
}

impl Run<'_> {
    /// What it means for the value to be true, and false.
    pub fn test_of(&mut self, value: Value) -> Test {
        self.need_constant(value);
        let has_test = self.any(value, |atom| matches!(atom.kind, Kind::Test(_)));
        let deciding = self
            .memory
            .get(value)
            .iter()
            .filter(|atom| !(has_test && atom.marks.has(marks::ATTACHED)));
        let tests = deciding.map(|atom| match atom.kind {
            Kind::Test(index) => self.tests[index as usize].clone(),
            Kind::Constant(constant) if !atom.marks.has(marks::UNSURE) => {
                truth(constant).map_or_else(Test::unknown, Test::always)
            }
            _ => Test::unknown(),
        });
        let mut test = tests.reduce(|one, other| one.either(&other)).unwrap_or_else(Test::unknown);
        if let Some(proofs) =
            test.if_true.as_mut().filter(|_| self.parameters_in(value, false) != 0)
        {
            proofs.add_all(&self.proofs_about(value, Marks::of(marks::TRUE)));
        }
        // Text that is false is empty.
        if let Some(proofs) = &mut test.if_false {
            let emptied = self.unless_bare_host(value);
            proofs.add_all(&self.proofs_about(emptied, self.models.harmless));
        }
        test
    }

    pub fn test_value(&mut self, mut test: Test) -> Value {
        if test.outcomes().all(|proofs| proofs.0.is_empty()) {
            return match (&test.if_true, &test.if_false) {
                (Some(_), Some(_)) => Value::OPAQUE,
                (if_true, _) => self.memory.constant(Constant::Boolean(if_true.is_some())),
            };
        }
        self.stored_test(test)
    }

    pub fn stored_test(&mut self, test: Test) -> Value {
        let key = self.next_key();
        // A test that is branched on at once is gone by the next pass of a loop.
        let instruction = self.function.instructions.get(self.at.index());
        if let Some(&index) = self.test_keys.get(&key)
            && instruction.is_some_and(|instruction| instruction.is_unawaited)
        {
            self.tests[index as usize] = test.clone();
        }
        self.stored_test_at(key, test)
    }

    fn stored_test_at(&mut self, key: u32, test: Test) -> Value {
        let index = *self.test_keys.entry(key).or_insert(self.tests.len() as u32);
        match self.tests.get_mut(index as usize) {
            Some(earlier) => *earlier = test.either(earlier),
            None => self.tests.push(test),
        }
        self.value_of(Kind::Test(index))
    }

    /// A test that also gives the atoms of `value`, which do not affect its truth.
    pub fn test_with_value(&mut self, test: Test, value: Value) -> Value {
        let others = self.memory.filter(value, |atom| !is_boolean(atom));
        let others = self.attached(others);
        if others.is_empty() {
            return self.test_value(test);
        }
        let test = self.stored_test(test);
        self.memory.join(test, others)
    }

    fn attached(&mut self, value: Value) -> Value {
        let others = self.memory.filter(value, |atom| !matches!(atom.kind, Kind::Test(_)));
        self.memory.rewrite(others, |atom| Some(atom.flagged(marks::ATTACHED)))
    }

    pub fn negation(&mut self, value: Value) -> Value {
        let test = self.test_of(value);
        self.test_value(test.negated())
    }

    pub fn outcome(&mut self, value: Value, truth: Option<bool>) -> Value {
        let proofs = Some(self.state.proofs.clone());
        match truth {
            Some(false) => self.test_value(Test { if_true: None, if_false: proofs }),
            Some(true) if self.may_be_boolean(value) => {
                self.test_with_value(Test { if_true: proofs, if_false: None }, value)
            }
            Some(true) => self
                .memory
                .filter(value, |atom| atom.constant().and_then(self::truth) != Some(false)),
            None => self.with_proofs(value),
        }
    }

    fn may_be_boolean(&self, value: Value) -> bool {
        let is_data = |atom: &Atom| match atom.kind {
            Kind::Constant(constant) => !matches!(constant, Constant::Boolean(_) | Constant::Null),
            kind => matches!(
                kind,
                Kind::Text(_) | Kind::Function(_) | Kind::Instance(_) | Kind::Shared(_)
            ),
        };
        !self.any(value, is_data)
            && self.any(value, |atom| {
                is_boolean(atom)
                    || matches!(atom.kind, Kind::Opaque | Kind::Constant(Constant::Null))
            })
    }

    /// Whichever way a boolean turns out, what was proved where it was made holds too.
    fn with_proofs(&mut self, value: Value) -> Value {
        if self.state.proofs.0.is_empty() || !self.may_be_boolean(value) {
            return value;
        }
        let mut test = self.test_of(value);
        test.outcomes().for_each(|proofs| proofs.add_all(&self.state.proofs));
        self.test_with_value(test, value)
    }

    /// Two paths that have proved different things are about to meet. A variable that is true on
    /// one and false on the other still tells them apart, as `error` does after a validation.
    pub fn keep_proofs_in_flags(&mut self, one: &mut State, other: &mut State) {
        if one.proofs == other.proofs {
            return;
        }
        for location in one
            .slots
            .differences(&other.slots)
            .into_iter()
            .filter(|location| location.0 < self.function.variable_count)
        {
            let [Some(first), Some(second)] =
                [&*one, &*other].map(|side| self.flag_test(side.slots.get(location), &side.proofs))
            else {
                continue;
            };
            let mut test = first.either(&second);
            if test.if_true == test.if_false || test.outcomes().count() < 2 {
                continue;
            }
            let key = digest((self.at, location));
            let test = self.stored_test_at(key, test);
            for side in [&mut *one, &mut *other] {
                let others = self.attached(side.slots.get(location));
                side.slots.set(location, self.memory.join(test, others));
            }
        }
    }

    /// `flag == constant`, for a flag kept as `0` and `1` or as an empty and a full message.
    pub fn flag_equals(&mut self, flag: Value, constant: Constant) -> Value {
        let test = self.test_of(flag);
        let test = if truth(constant) == Some(true) { test } else { test.negated() };
        // Any other value of the flag has the opposite truth.
        let is_exact = self.any(flag, |atom| atom.constant() == Some(constant))
            && self.all(flag, |atom| match atom.kind {
                Kind::Constant(other) => other == constant || truth(other) != truth(constant),
                Kind::Text(_) => truth(constant) == Some(false),
                kind => matches!(kind, Kind::Test(_)),
            });
        let if_false = test.if_false.filter(|_| is_exact);
        self.test_value(Test::proving(
            test.if_true.unwrap_or_default(),
            if_false.unwrap_or_default(),
        ))
    }

    /// The value as a test, on a path with these proofs, if its truth is more than unknown.
    fn flag_test(&mut self, value: Value, proofs: &Proofs) -> Option<Test> {
        let is_message = self.any(value, |atom| matches!(atom.kind, Kind::Text(_)))
            && !self
                .any(value, |atom| atom.constant().is_some() || matches!(atom.kind, Kind::Test(_)));
        let is_decided = self.any(value, |atom| matches!(atom.kind, Kind::Test(_)))
            || (!value.is_empty() && self.all(value, |atom| atom.constant().is_some()));
        let mut test = if is_message {
            Test::always(true)
        } else if is_decided {
            self.test_of(value)
        } else {
            return None;
        };
        test.outcomes().for_each(|outcome| outcome.add_all(proofs));
        Some(test)
    }

    pub fn with_proofs_for_caller(&mut self, value: Value) -> Value {
        if self.state.proofs.0.iter().any(|proof| proof.input.is_some()) {
            self.with_proofs(value)
        } else {
            value
        }
    }

    pub fn note_result_flag(&mut self, result: Value) {
        let (earlier, is_first) = (self.exits.flag.take(), self.exits.returned.is_none());
        // The object may have its class beside it.
        let is_object = |atom: &Atom| matches!(atom.kind, Kind::Object(_) | Kind::Instance(_));
        let object = self.sole_object(result).filter(|_| self.all(result, is_object));
        let Some(object) = object else { return };
        let is_flag = |&(key, value): &(Key, Value)| {
            !value.is_empty()
                && self.all(value, is_boolean)
                && earlier.as_ref().map_or(is_first, |earlier| earlier.0 == key)
        };
        let Some((key, flag)) = self.written_fields(object).into_iter().find(is_flag) else {
            return;
        };
        let mut test = self.test_of(flag);
        if let Some((Constant::Boolean(truth), _)) = self.constant(flag) {
            test = Test::always(truth);
        }
        test.outcomes().for_each(|proofs| proofs.add_all(&self.state.proofs));
        self.exits.flag =
            Some((key, earlier.iter().fold(test, |test, (_, earlier)| test.either(earlier))));
    }
}
