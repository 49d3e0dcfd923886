//! The built-in operations that models map library functions to.

use sluice_ir::{Constant, Name, Operand};

use super::Run;
use super::collections::Items;
use super::guards::Query;
use super::members::Purpose;
use super::replacements::Replacing;
use crate::StepKind;
use crate::domain::location::Key;
use crate::domain::marks::{self, Marks};
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Atoms, Kind, Value};
use crate::link::LISTENER_PREFIX;
use crate::model::{Node, Operation, Place};
use crate::text::pattern::Extent;

impl Run<'_> {
    pub fn operate(
        &mut self,
        operation: Operation,
        places: &[Place],
        arguments: &Arguments,
    ) -> Value {
        let mut operands = Items::new();
        for place in places {
            let values = self.select(place, arguments, Value::EMPTY);
            if place.is_range() {
                operands.extend(values)
            } else {
                operands.push(values.first().copied().unwrap_or_default())
            }
        }
        if operation.adds_to_first()
            && places.first().is_some_and(Place::is_receiver)
            && self.operand(self.receiver_operand()) == arguments.receiver
            && !operands.is_empty()
        {
            let added = self.memory.join_all(arguments.values());
            operands[0] = self.writable(self.receiver_operand(), added);
        }
        if self.models.has_buffers && operation.examines_text() {
            operands.iter_mut().for_each(|operand| *operand = self.dereference(*operand));
        }
        let [first, second, third] =
            [0, 1, 2].map(|index| operands.get(index).copied().unwrap_or_default());
        let given: Items = operands.iter().copied().filter(|operand| !operand.is_empty()).collect();
        let rest: Items =
            operands.iter().skip(1).copied().filter(|operand| !operand.is_empty()).collect();
        match operation {
            Operation::List => self.new_list(&given),
            Operation::Copy => self.copy_with_keywords(&given, arguments),
            Operation::Merge => self.update(first, &rest, |this, other| this.merge(first, other)),
            Operation::Push => self.update(first, &rest, |this, item| this.push(first, item)),
            Operation::PushFront => {
                self.update(first, &rest, |this, item| this.insert(first, Some(0), item))
            }
            Operation::Insert => self.update(first, &[third], |this, item| {
                this.insert(first, this.integer(second), item)
            }),
            Operation::Put => {
                self.update(first, &[third], |this, item| this.put(first, second, item))
            }
            Operation::Clear => self.update(first, &[Value::EMPTY], |this, _| this.clear(first)),
            Operation::Shuffle => {
                self.update(first, &[Value::EMPTY], |this, _| this.shuffle(first))
            }
            Operation::Pop | Operation::PopFront => {
                let end = self.memory.constant(Constant::Integer(if operation == Operation::Pop {
                    -1
                } else {
                    0
                }));
                let removed = self.remove(first, second.or(end)).or(Value::OPAQUE);
                self.memory.join(removed, third)
            }
            Operation::Get => {
                let value = if second.is_empty() {
                    self.contents(first)
                } else {
                    self.subscript(first, second)
                };
                // A library's collection may well hold the project's objects.
                let value = self.memory.filter(value, |atom| atom.library() != Some(Node::UNKNOWN));
                // A key that is its own default is given back only when the table lacks it.
                let is_own_default = third == second && self.any(third, Atom::is_taint);
                let lacking =
                    if is_own_default { self.missing_from(first, second) } else { Marks::NONE };
                let default = self.memory.mark(third, lacking);
                self.memory.join(value.or(Value::OPAQUE), default)
            }
            Operation::GetProperty | Operation::SetProperty => {
                self.access_property(operation, first, arguments)
            }
            Operation::Element => {
                let element = self.contents(first).or(Value::OPAQUE);
                self.memory.join(element, second)
            }
            Operation::Keys => self.keys(first),
            Operation::Values | Operation::Entries => {
                self.entries(first, operation == Operation::Entries)
            }
            Operation::Length => self.length(first),
            Operation::Remove => {
                if !self.remove_item(first, second) {
                    self.shuffle(first);
                }
                Value::OPAQUE
            }
            Operation::All | Operation::Any => {
                let element = self.contents(first);
                let results = if second.is_empty() {
                    element
                } else {
                    let element = self.each_element(first, element);
                    self.call_back(second, &[element])
                };
                self.all_are(results, operation == Operation::All)
            }
            Operation::Listen | Operation::Emit => {
                self.signal(operation, first, second, operands.get(2..).unwrap_or_default())
            }
            Operation::Assert => {
                let proofs = self.test_of(first).if_true.unwrap_or_default();
                self.state.proofs.add_all(&proofs);
                Value::EMPTY
            }
            Operation::PutDefault => {
                let earlier = self.subscript(first, second);
                let is_maker = self.module.semantics.static_types
                    && self.any(third, |atom| matches!(atom.kind, Kind::Function(_)));
                let default = if is_maker { self.call_back(third, &[second]) } else { third };
                let entry = self.memory.join(earlier, default);
                self.put(first, second, entry);
                entry
            }
            Operation::Method => self.member(first, self.key_of(second), Purpose::Call),
            Operation::Bind => self.bind_arguments(first, &rest, arguments),
            Operation::Map | Operation::Filter | Operation::Find | Operation::Each => {
                self.iterate(operation, first, second)
            }
            Operation::Call => self.invoke_with(first, Value::EMPTY, &rest, arguments),
            Operation::CallOn => {
                self.invoke_with(first, second, operands.get(2..).unwrap_or_default(), arguments)
            }
            Operation::Apply => {
                let mut forwarded = Arguments::new(second, &[]);
                self.spread_into(&mut forwarded, third);
                self.invoke(first, &forwarded)
            }
            Operation::Then => self.then(first, &rest),
            Operation::Promise => {
                let settled = self.new_location();
                let resolve = self.value_of(Kind::Collector(settled));
                self.call_back(first, &[resolve, Value::OPAQUE]);
                self.memory.written(settled, Key::Any, &self.state).unwrap_or_default()
            }
            Operation::InvokeRun => self.perhaps(|this| this.run_task(first, &rest)),
            Operation::Concat if self.is_list(first) => self.copy(&given),
            Operation::Concat => self.concat(&given),
            Operation::Append => self.append(first, &rest),
            Operation::Join => self.join(first, &rest),
            Operation::Format => {
                let mut holes = Arguments {
                    keywords: arguments.keywords.clone(),
                    keyword_spread: arguments.keyword_spread,
                    ..Arguments::new(Value::EMPTY, &rest)
                };
                if let [only] = rest[..]
                    && self.module.semantics.static_types
                    && self.is_list(only)
                {
                    holes.positional.clear();
                    self.spread_into(&mut holes, only);
                }
                if !arguments.spread.is_empty() {
                    holes.positional.pop();
                    holes.spread = arguments.spread;
                }
                self.format(first, &holes)
            }
            Operation::Slice => self.slice(first, second, third),
            Operation::CharAt => self.constant_character(first, second).unwrap_or_else(|| {
                let character = self.derive(&[first]);
                let character = self.memory.mark(character, Marks::of(marks::ELEMENT));
                self.picked(character, first, second)
            }),
            Operation::Split => self.split(first, second),
            Operation::Words => self.split_command(first),
            Operation::JoinPaths => self.join_paths(&given),
            Operation::TrimPath => self.trim_path(&given),
            Operation::ReplaceFirst => self.replace(first, second, third, Replacing::First),
            Operation::ReplaceAll => self.replace_each(first, second, third, Replacing::All),
            Operation::ReplacePattern => {
                self.replace_each(first, second, third, Replacing::Pattern)
            }
            Operation::Pattern => self.compile_pattern(first, second),
            Operation::Equals => self.equals(first, second),
            Operation::Contains => self.contains(first, second),
            Operation::StartsWith => self.starts_with(first, second),
            Operation::EndsWith => self.ends_with(first, second),
            Operation::IndexOf => self.query(Query::Position { text: first, sought: second }),

            Operation::Search => self.test_pattern(first, second, Extent::Anywhere),
            Operation::MatchStart => self.test_pattern(first, second, Extent::Start),
            Operation::MatchWhole => self.test_pattern(first, second, Extent::Whole),
            Operation::Matcher => self.new_list(&[first, second]),
            Operation::Setting => self.setting(first, second),
            Operation::Template => self.template_functions(first),
            Operation::Render | Operation::RenderUnescaped => {
                self.render(first, &rest, arguments, operation == Operation::Render)
            }

            Operation::Buffer => self.new_buffer(first, second),
            Operation::Print => self.print(first, &Arguments::new(Value::EMPTY, &rest)),
            Operation::PrintList => {
                self.print(first, &Arguments { spread: second, ..Arguments::default() })
            }
            Operation::Measure if self.constant(first).is_some() => self.length(first),
            Operation::Measure => self.quantity(&[first]),
            Operation::Compare | Operation::CompareStart => {
                if operation == Operation::CompareStart {
                    self.check_comparison(first, second);
                }
                let is_alike = match operation {
                    Operation::Compare => self.equals(first, second),
                    _ if self.constant(first).is_some() && self.constant(second).is_none() => {
                        self.starts_with(second, first)
                    }
                    _ => self.starts_with(first, second),
                };
                let test = self.two_valued(is_alike);
                self.test_value(test.negated())
            }
            Operation::Locate => {
                let found = self.contains(first, second);
                self.rest_from(first, found)
            }
            Operation::LocateAny => {
                let found = self.has_characters(first, second, false);
                self.rest_from(first, found)
            }
            Operation::ConsistsOf => self.has_characters(first, second, true),
        }
    }

    /// Changes a collection once for each item, and gives the collection.
    fn update(
        &mut self,
        collection: Value,
        items: &[Value],
        mut change: impl FnMut(&mut Self, Value),
    ) -> Value {
        for &item in items {
            let item = self.stepped(item, StepKind::Stored);
            change(self, item);
        }
        self.updated(collection, items)
    }

    /// A collection after items were added. With no object to keep them in, it carries their taint itself.
    pub fn updated(&mut self, collection: Value, items: &[Value]) -> Value {
        if self.any(collection, |atom| atom.reference().is_some()) {
            return collection;
        }
        let taint = self.derive(items);

        self.memory.join(collection, taint)
    }

    fn copy_with_keywords(&mut self, collections: &[Value], arguments: &Arguments) -> Value {
        let copy = self.copy(collections);
        for &(name, value) in &arguments.keywords {
            self.store(copy, Key::Name(name), value);
        }
        copy
    }

    /// An element of a collection; of a wrapper that the models leave out, the value itself.
    fn contents(&mut self, value: Value) -> Value {
        let is_instance = self.any(value, |atom| matches!(atom.kind, Kind::Instance(_)));
        if is_instance && !self.is_collection(value) { value } else { self.element(value) }
    }

    fn entries(&mut self, map: Value, with_keys: bool) -> Value {
        let mut entry = self.field(map, Key::Any).or(Value::OPAQUE);
        if with_keys {
            let key = self.field(map, Key::Keys).or(Value::OPAQUE);
            let pair = self.new_list(&[key, entry]);
            for (name, part) in [("key", key), ("value", entry)] {
                self.store(pair, Key::Name(name.into()), part);
            }
            entry = pair;
        }
        self.list_of_many(entry)
    }

    fn access_property(
        &mut self,
        operation: Operation,
        object: Value,
        arguments: &Arguments,
    ) -> Value {
        let method = self.name_of(Operand::Result(self.at));
        let mut property = method.trim_start_matches(char::is_lowercase).to_owned();
        if let Some(initial) = property.get_mut(..1) {
            initial.make_ascii_lowercase();
        }
        let key = Key::Name(Name::from(&property));
        match (operation, &arguments.positional[..]) {
            _ if property.is_empty() => self.call_unknown(arguments),
            (Operation::GetProperty, []) if self.has_written(object, Key::Text) => {
                self.derive(&[object])
            }
            (Operation::GetProperty, []) => self.field(object, key),
            (Operation::SetProperty, &[value]) => {
                self.update(object, &[value], |this, value| this.store(object, key, value))
            }
            (Operation::SetProperty, &[name, value]) => {
                self.update(object, &[value], |this, value| this.put(object, name, value))
            }
            _ => self.derive(&[object]),
        }
    }

    fn iterate(&mut self, operation: Operation, collection: Value, function: Value) -> Value {
        let is_map = self.has_written(collection, Key::Keys);
        let element =
            if is_map { self.field(collection, Key::Any) } else { self.contents(collection) }
                .or(Value::OPAQUE);
        let other =
            if is_map || self.module.semantics.static_types { element } else { Value::OPAQUE };
        let callable = self.any(function, |atom| {
            matches!(atom.kind, Kind::Function(_) | Kind::Library(_) | Kind::Input(_))
        });
        if !callable {
            return self.derive(&[collection, function]);
        }
        if operation == Operation::Each {
            return self.visit_each(collection, element, function, other);
        }
        let result = self.call_back(function, &[element, other]);
        match operation {
            Operation::Map => self.list_of_many(result.or(Value::OPAQUE)),
            _ => {
                let accepted = self.test_of(result).if_true.unwrap_or_default();
                let element = self.memory.refine(element, &accepted);
                if operation == Operation::Find { element } else { self.list_of_many(element) }
            }
        }
    }

    fn invoke_with(
        &mut self,
        function: Value,
        receiver: Value,
        positional: &[Value],
        original: &Arguments,
    ) -> Value {
        let forwarded = Arguments {
            keywords: original.keywords.clone(),
            keyword_spread: original.keyword_spread,
            ..Arguments::new(receiver, positional)
        };
        self.invoke(function, &forwarded)
    }

    fn bind_arguments(
        &mut self,
        function: Value,
        positional: &[Value],
        original: &Arguments,
    ) -> Value {
        let partial = self.new_list(positional);
        self.store(partial, Key::Bound, function);
        for &(name, value) in &original.keywords {
            self.store(partial, Key::Name(name), value);
        }
        self.call_back(partial, &[]);
        partial
    }

    /// An emitter keeps its listeners in a field for each event.
    fn signal(
        &mut self,
        operation: Operation,
        emitter: Value,
        event: Value,
        given: &[Value],
    ) -> Value {
        let Some(event) = self.likely_text(event) else { return Value::EMPTY };
        let key = Key::Name(format!("{LISTENER_PREFIX}{event}").into());
        let listeners = self.field(emitter, key);
        let listeners =
            self.memory.filter(listeners, |atom| matches!(atom.kind, Kind::Function(_)));
        if operation == Operation::Listen {
            let listeners = self.memory.join_all(given.iter().copied().chain([listeners]));
            self.store(emitter, key, listeners);
        } else if !listeners.is_empty() {
            return self.call_back(listeners, given);
        }
        Value::EMPTY
    }

    fn then(&mut self, value: Value, functions: &[Value]) -> Value {
        let is_callable = |atom: &Atom| {
            matches!(
                atom.kind,
                Kind::Function(_) | Kind::Library(_) | Kind::Input(_) | Kind::Collector(_)
            )
        };
        let mut result =
            if functions.first().is_some_and(|&function| self.any(function, is_callable)) {
                Value::EMPTY
            } else {
                value
            };
        for (index, &function) in functions.iter().enumerate() {
            if self.any(function, is_callable) {
                let returned =
                    self.call_back(function, &[if index == 0 { value } else { Value::OPAQUE }]);
                result = self.memory.join(result, returned);
            }
        }
        result
    }

    fn run_task(&mut self, task: Value, arguments: &[Value]) -> Value {
        for name in ["run", "call"].map(Name::from) {
            let method = self.member(task, Key::Name(name), Purpose::Call);
            let method = self.memory.filter(method, |atom| matches!(atom.kind, Kind::Function(_)));
            if !method.is_empty() {
                return self.invoke(method, &Arguments::new(task, arguments));
            }
        }
        self.invoke(task, &Arguments::new(Value::EMPTY, arguments))
    }

    /// With no text, the pattern is a matcher that holds both.
    fn test_pattern(&mut self, pattern: Value, text: Value, extent: Extent) -> Value {
        if !text.is_empty() {
            return self.matches(pattern, text, extent);
        }
        let [pattern, text] = [0, 1].map(|index| self.field(pattern, Key::Index(index)));
        self.matches(pattern, text, extent)
    }

    /// Deployments override settings, so their values never prune a branch.
    fn setting(&mut self, key: Value, default: Value) -> Value {
        let values = self.likely_text(key).and_then(|key| self.link.setting(Name::from(key)));
        let Some(values) = values else {
            return self.memory.with(default, Atom::OPAQUE);
        };
        let atoms: Atoms = values
            .iter()
            .map(|&value| Atom::new(Kind::Constant(Constant::Text(value))).flagged(marks::UNSURE))
            .collect();
        let (values, tainted_default) =
            (self.memory.make(&atoms), self.memory.filter(default, Atom::is_taint));
        self.memory.join(values, tainted_default)
    }
}
