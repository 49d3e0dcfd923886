//! Lists and maps, kept exact for as long as their keys and lengths are known.

use sluice_ir::Constant;
use smallvec::SmallVec;

use super::Run;
use super::fields::MAX_ITEMS;
use crate::domain::location::{Key, Location};
use crate::domain::marks::{self, Marks};
use crate::domain::value::{Atom, Kind, Value};

pub type Items = SmallVec<[Value; 8]>;

impl Run<'_> {
    pub fn new_list(&mut self, items: &[Value]) -> Value {
        let list = self.new_location();
        self.set_items(list, items);
        self.value_of(Kind::Object(list))
    }

    /// A list of unknown length.
    pub fn list_of_many(&mut self, item: Value) -> Value {
        let list = self.new_list(&[]);
        self.push_many(list, item);
        list
    }

    pub fn new_map(&mut self) -> Value {
        let map = self.new_object();
        self.store(map, Key::Keys, Value::EMPTY);
        map
    }

    /// Whether the value may be an object that has `key` written.
    pub fn has_written(&self, value: Value, key: Key) -> bool {
        self.any(value, |atom| matches!(atom.kind, Kind::Object(object) if self.memory.written(object, key, &self.state).is_some()))
    }

    pub fn is_list(&self, value: Value) -> bool {
        self.has_written(value, Key::Length)
    }

    pub fn is_collection(&self, value: Value) -> bool {
        self.is_list(value) || self.has_written(value, Key::Keys)
    }

    /// The object that the value certainly is.
    pub fn sole_object(&self, value: Value) -> Option<Location> {
        let mut holders = self.memory.get(value).iter().filter(|atom| atom.may_hold_taint());
        match (holders.next()?.kind, holders.next()) {
            (Kind::Object(object), None) => Some(object),
            _ => None,
        }
    }

    pub fn known_length(&self, list: Value) -> Option<u32> {
        let length = self.memory.written(self.sole_object(list)?, Key::Length, &self.state)?;
        self.integer(length).and_then(|length| u32::try_from(length).ok())
    }

    pub fn known_items(&self, list: Value) -> Option<Items> {
        let (object, length) = (self.sole_object(list)?, self.known_length(list)?);
        if self.memory.written(object, Key::Any, &self.state).is_some() {
            return None;
        }
        (0..length)
            .map(|index| self.memory.written(object, Key::Index(index), &self.state))
            .collect()
    }

    fn set_items(&mut self, list: Location, items: &[Value]) {
        self.forget_fields(list, Key::is_entry);
        for (index, &item) in items.iter().enumerate() {
            self.store_at(list, Key::Index(index as u32), item, true);
        }
        self.set_length(list, items.len() as u32);
    }

    fn set_length(&mut self, list: Location, length: u32) {
        let length = if length > MAX_ITEMS {
            Value::OPAQUE
        } else {
            self.memory.constant(Constant::Integer(length.into()))
        };
        self.store_at(list, Key::Length, length, true);
    }

    /// Changes the items of a list whose items are all known, and says whether it was one.
    fn edit_items<T>(
        &mut self,
        list: Value,
        edit: impl FnOnce(&mut Items) -> Option<T>,
    ) -> Option<T> {
        let mut items = self.known_items(list)?;
        let result = edit(&mut items)?;
        self.set_items(self.sole_object(list)?, &items);
        Some(result)
    }

    pub fn push(&mut self, list: Value, item: Value) {
        let Some((object, length)) = self.sole_object(list).zip(self.known_length(list)) else {
            return self.push_many(list, item);
        };
        self.store_at(object, Key::Index(length), item, true);
        self.set_length(object, length + 1);
    }

    /// Adds any number of items after those that the list is known to have.
    pub fn push_many(&mut self, list: Value, item: Value) {
        self.store(list, Key::Any, item);
        self.add_to_items(list, item, |atom| atom.kind == Atom::MISSING.kind);
    }

    /// Joins `item` to each indexed item that has an atom for which `affected` holds.
    pub fn add_to_items(&mut self, list: Value, item: Value, affected: impl Fn(&Atom) -> bool) {
        for index in list.range() {
            let atom = self.memory[index];
            let Kind::Object(object) = atom.kind else { continue };
            for (key, before) in self.written_fields(object) {
                match key {
                    Key::Index(_) if self.any(before, &affected) => {
                        self.store_at(object, key, item, false)
                    }
                    Key::Length => self.store_at(object, key, Value::OPAQUE, true),
                    _ => {}
                }
            }
        }
    }

    pub fn insert(&mut self, list: Value, index: Option<i64>, item: Value) {
        let position = index.and_then(|index| usize::try_from(index).ok());
        if self
            .edit_items(list, |items| {
                position.map(|position| items.insert(position.min(items.len()), item))
            })
            .is_none()
        {
            self.shuffle(list);
            self.push_many(list, item);
        }
    }

    pub fn extend(&mut self, list: Value, other: Value) {
        if let Some(items) = self.known_items(other) {
            return items.into_iter().for_each(|item| self.push(list, item));
        }
        // The leading items keep their places even where the length is unknown.
        let leading = self
            .sole_object(other)
            .filter(|_| self.known_length(list).is_some() && self.is_list(other));
        let Some(object) = leading else {
            let element = self.element(other);
            return self.push_many(list, element);
        };
        let mut certain = true;
        let mut fields = self.written_fields(object);
        fields.sort_by_key(|(key, _)| if let Key::Index(index) = key { *index } else { u32::MAX });
        for (key, item) in fields.into_iter().filter(|(key, _)| key.is_entry()) {
            certain &= key != Key::Any && !self.any(item, |atom| atom.kind == Atom::MISSING.kind);
            if certain { self.push(list, item) } else { self.push_many(list, item) }
        }
        self.push_many(list, Value::EMPTY);
    }

    /// Adds the entries of `other` to `target`, as a list or a map according to what they are.
    pub fn merge(&mut self, target: Value, other: Value) {
        if self.is_list(other) || (self.is_list(target) && !self.is_collection(other)) {
            return self.extend(target, other);
        }
        let certain = self.sole_object(other).is_some();
        for index in other.range() {
            let atom = self.memory[index];
            let Kind::Object(object) = atom.kind else { continue };
            for (key, value) in self.written_fields(object) {
                let before = if certain { Value::EMPTY } else { self.field(target, key) };
                let value = self.memory.join(before, value);
                self.store(target, key, value);
            }
        }
        let unseen = self.memory.filter(other, |atom| {
            atom.is_taint()
                || matches!(atom.kind, Kind::Shared(_) | Kind::Opaque | Kind::Library(_))
        });
        if !unseen.is_empty() {
            for key in [Key::Any, Key::Keys] {
                let values = self.field(unseen, key).or(Value::OPAQUE);
                let values = self.memory.filter(values, |atom| {
                    !matches!(atom.kind, Kind::Function(_) | Kind::Library(_))
                });
                self.store(target, key, values.or(Value::OPAQUE));
            }
        }
    }

    pub fn copy(&mut self, collections: &[Value]) -> Value {
        let is_map = collections.iter().any(|&each| self.has_written(each, Key::Keys));
        if let [only] = *collections
            && !self.is_collection(only)
            && self.any(only, Atom::is_taint)
        {
            // A copy of an input has the input's fields, and whatever is written to it later.
            let (copy, taint) = (self.new_object(), self.flatten_value(only));
            return self.memory.join(copy, taint);
        }
        let copy = if is_map { self.new_map() } else { self.new_list(&[]) };
        collections.iter().for_each(|&each| self.merge(copy, each));
        copy
    }

    /// Removes and gives the entry at `key`.
    pub fn remove(&mut self, collection: Value, key: Value) -> Value {
        if self.remove_item(collection, key) {
            return Value::OPAQUE;
        }
        let index = self.integer(key);
        let position = |length: usize| {
            usize::try_from(if index? < 0 { index? + length as i64 } else { index? })
                .ok()
                .filter(|&at| at < length)
        };
        if let Some(item) =
            self.edit_items(collection, |items| Some(items.remove(position(items.len())?)))
        {
            return item;
        }
        let removed = self.subscript(collection, key);
        match self.key_of(key) {
            name @ Key::Name(_) if !self.has_written(collection, Key::Index(0)) => {
                let missing = self.memory.one(Atom::MISSING);
                self.store(collection, name, missing);
            }
            _ if index == Some(-1) => self.push_many(collection, Value::EMPTY),
            _ => self.shuffle(collection),
        }
        removed
    }

    /// Removes a tainted value from a list that is known to hold that very value.
    pub fn remove_item(&mut self, list: Value, item: Value) -> bool {
        let identities = |value: Value| {
            self.memory
                .get(value)
                .iter()
                .filter(|atom| atom.is_taint())
                .map(|atom| (atom.kind, atom.identity, atom.marks))
                .collect::<Vec<_>>()
        };
        let sought = identities(item);
        let position = self
            .known_items(list)
            .filter(|_| !sought.is_empty())
            .and_then(|items| items.iter().position(|&each| identities(each) == sought));
        position
            .and_then(|position| self.edit_items(list, |items| Some(items.remove(position))))
            .is_some()
    }

    pub fn clear(&mut self, collection: Value) {
        if let Some(object) = self.sole_object(collection) {
            self.forget_fields(object, |_| true);
            self.set_length(object, 0);
        }
    }

    /// Forgets which item is where.
    pub fn shuffle(&mut self, list: Value) {
        for index in list.range() {
            let atom = self.memory[index];
            let Kind::Object(object) = atom.kind else { continue };
            for (_, item) in self
                .written_fields(object)
                .into_iter()
                .filter(|(key, _)| matches!(key, Key::Index(_)))
            {
                self.store_at(object, Key::Any, item, true);
            }
            self.forget_fields(object, |key| matches!(key, Key::Index(_)));
        }
        self.add_to_items(list, Value::EMPTY, |_| false);
    }

    pub fn element(&mut self, iterable: Value) -> Value {
        self.field(iterable, Key::Element)
    }

    pub fn keys(&mut self, object: Value) -> Value {
        let keys = self.field(object, Key::Keys);
        self.list_of_many(keys.or(Value::OPAQUE))
    }

    pub fn length(&mut self, value: Value) -> Value {
        match (self.constant(value), self.known_length(value)) {
            (Some((Constant::Text(text), _)), _) if text.is_ascii() => {
                self.folded(Constant::Integer(text.len() as i64), &[value])
            }
            // Unseen code may have added to the list, so its length picks an index but no branch.
            (_, Some(length)) => {
                let length = self.memory.constant(Constant::Integer(length.into()));
                self.memory.unsure(length)
            }
            _ => self.length_of_input(value),
        }
    }

    pub fn slice(&mut self, value: Value, start: Value, end: Value) -> Value {
        if let Some((Constant::Text(text), _)) = self.constant(value)
            && let Some(range) = self.bounds(start, end, text.len()).filter(|_| text.is_ascii())
        {
            return self.folded(Constant::Text(text[range].into()), &[value, start, end]);
        }
        if let Some(items) = self.known_items(value)
            && let Some(range) = self.bounds(start, end, items.len())
        {
            return self.new_list(&items[range]);
        }
        if self.is_list(value) {
            let element = self.element(value);
            return self.list_of_many(element);
        }
        let part = self.derive(&[value]);
        let keeps_start = start.is_empty()
            || matches!(self.constant(start), Some((Constant::Null | Constant::Integer(0), _)));
        let longest = self.integer(end).filter(|&end| end > 0 && self.models.backtracks);
        let part = self.memory.mark(part, longest.map_or(Marks::NONE, Marks::at_most));
        if !keeps_start {
            return self.memory.mark(part, Marks::of(marks::CUT));
        }
        self.note_start(value, part);
        let is_rooted = self.all(value, |it| !it.is_taint() || it.marks.has(marks::LEADING_SLASH));
        self.memory.mark(part, Marks::of(if is_rooted { marks::LEADING_SLASH } else { 0 }))
    }

    fn bounds(&self, start: Value, end: Value, length: usize) -> Option<std::ops::Range<usize>> {
        let bound = |value: Value, absent: usize| match self.constant(value) {
            _ if value.is_empty() => Some(absent),
            Some((Constant::Null, _)) => Some(absent),
            Some((Constant::Integer(at), _)) => {
                Some((if at < 0 { at + length as i64 } else { at }).clamp(0, length as i64) as usize)
            }
            _ => None,
        };
        Some(bound(start, 0)?..bound(end, length)?).filter(|range| range.start <= range.end)
    }
}
