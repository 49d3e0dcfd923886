//! Renders a template that the program knows by name.

use sluice_ir::{Constant, ModuleId};
use smallvec::SmallVec;

use super::Run;
use super::collections::Items;
use crate::domain::location::{Key, Root};
use crate::domain::summary::{Arguments, Place};
use crate::domain::value::{Atom, Kind, Value};
use crate::link::Func;
use crate::model::Node;

/// One call renders at most this many templates.
const MAX_TEMPLATES: usize = 12;
/// Getters and models are not consulted for a template that reads more paths than this.
const MAX_PLACES: usize = 256;

impl Run<'_> {
    /// `contexts` hold the template's variables, and the first that has one decides.
    pub fn render(
        &mut self,
        name: Value,
        contexts: &[Value],
        arguments: &Arguments,
        escapes: bool,
    ) -> Value {
        self.need_constant(name);
        let spread = Some(arguments.keyword_spread).filter(|spread| !spread.is_empty());
        let contexts: Items = spread.into_iter().chain(contexts.iter().copied()).collect();
        let mut result = Value::EMPTY;
        for id in self.chosen_templates(name) {
            let module = self.link.module(id);
            let Some(template) = &module.template else { continue };
            let function = template.unescaped.filter(|_| !escapes).unwrap_or(template.render);
            let func = self.link.func(id, function);
            let context = self.context_for(func, &contexts, arguments);
            let given = module.function(function).parameters.iter().map(|parameter| {
                let name = module.variable(parameter.variable).name;
                let keyword = arguments.keywords.iter().find(|(known, _)| *known == name);
                keyword.map_or(context, |&(_, value)| value)
            });
            let given = Arguments::new(Value::EMPTY, &given.collect::<Items>());
            let rendered = self.perhaps(|this| this.call_function(func, &given));
            result = self.memory.join(result, rendered);
        }
        result
    }

    /// The templates of that name as functions of their context, and the name itself.
    pub fn template_functions(&mut self, name: Value) -> Value {
        let link = self.link;
        let function = |id| Some(link.func(id, link.module(id).template.as_ref()?.render));
        let functions = self.templates_named(name).into_iter().filter_map(function);
        let functions =
            self.memory.make(&functions.map(|func| Atom::new(Kind::Function(func))).collect());
        self.memory.join(functions, name)
    }

    /// Of a list of names, the first that names a template counts.
    fn chosen_templates(&mut self, name: Value) -> SmallVec<[ModuleId; 2]> {
        let choices = self.known_items(name).unwrap_or_else(|| Items::from_slice(&[name]));
        let mut found = choices.iter().map(|&choice| self.templates_named(choice));
        found.find(|templates| !templates.is_empty()).unwrap_or_default()
    }

    pub fn templates_named(&self, name: Value) -> SmallVec<[ModuleId; 2]> {
        let names = self.memory.get(name).iter().filter_map(|atom| match atom.constant() {
            Some(Constant::Text(name)) => Some(name),
            _ => None,
        });
        let mut found: SmallVec<[ModuleId; 2]> =
            names.flat_map(|name| self.link.templates_named(&name, self.module_id)).collect();
        found.sort_unstable();
        found.dedup();
        found.truncate(MAX_TEMPLATES);
        found
    }

    /// Merging whole objects would blur their fields, so this copies only what `template` reads.
    fn context_for(&mut self, template: Func, contexts: &[Value], arguments: &Arguments) -> Value {
        let context = self.new_map();
        let places = self.summary(template).map(|it| &it.locations[..]);
        let places = places.unwrap_or_default();
        for (index, place) in places.iter().enumerate() {
            if let Place::Child(parent, key @ Key::Name(_)) = *place
                && matches!(places[parent.index()], Place::Root(Root::Parameter(_)))
            {
                let value = self.variable_in(key, contexts, arguments);
                let members = self.members_read(value, index, places);
                let value = self.memory.join(value, members).or(Value::OPAQUE);
                self.store(context, key, value);
            }
        }
        // A lone context may also be printed or looped over as a whole.
        match (contexts, &arguments.keywords[..]) {
            (&[only], [])
                if !self.has_written(only, Key::Keys) || !self.has_written(only, Key::Any) =>
            {
                let whole = self.memory.filter(only, |atom| atom.library().is_none());
                self.memory.join(context, whole)
            }
            _ => context,
        }
    }

    /// A summary sees only what objects hold. This gives an object that holds what getters and
    /// models add, for the paths that the template reads below `places[at]`.
    fn members_read(&mut self, value: Value, at: usize, places: &[Place]) -> Value {
        let has_members = self.any(value, |atom| {
            matches!(atom.kind, Kind::Instance(_))
                || atom.library().is_some_and(|node| node != Node::UNKNOWN)
        });
        let mut object = Value::EMPTY;
        if places.len() > MAX_PLACES || !(has_members || self.any(value, Atom::may_hold_taint)) {
            return object;
        }
        for (index, place) in places.iter().enumerate() {
            let &Place::Child(parent, key) = place else { continue };
            if parent.index() != at {
                continue;
            }
            let field = self.field(value, key);
            let below = self.members_read(field, index, places);
            if has_members || !below.is_empty() {
                object = if object.is_empty() { self.new_object() } else { object };
                let field = self.memory.join(field, below);
                self.store(object, if key == Key::Element { Key::Any } else { key }, field);
            }
        }
        object
    }

    /// Where a context was copied from an input, a variable is the input's field of its name.
    fn unblurred(&mut self, value: Value, key: Key) -> Value {
        let mut found = Value::EMPTY;
        for atom in self.memory.atoms(value) {
            let is_copy = atom.marks.doubt() > 0 && !atom.marks.is_checked();
            let own = match atom.input().and_then(|input| self.memory.locations[input].parent) {
                Some((original, Key::Any)) if is_copy => {
                    let original = self.memory.load(original, &self.state);
                    self.field(original, key)
                }
                _ => self.memory.one(atom),
            };
            found = self.memory.join(found, own);
        }
        found
    }

    fn variable_in(&mut self, key: Key, contexts: &[Value], arguments: &Arguments) -> Value {
        let keyword = arguments.keywords.iter().find(|&&(name, _)| Key::Name(name) == key);
        if let Some(&(_, value)) = keyword {
            return value;
        }
        let mut found = Value::EMPTY;
        for &context in contexts {
            // What a library's object has been given is not what the models say of its members.
            let own = self.memory.filter(context, |atom| atom.library().is_none());
            let value = self.field(own, key);
            let mut value = self.unblurred(value, key);
            if self.any(context, |atom| atom.library().is_some()) && !self.has_written(own, key) {
                let member = self.field(context, key);
                value = self.memory.join(value, member);
            }
            found = self.memory.join(found, value);
            if self.has_written(context, key)
                && !self.any(value, |atom| atom.kind == Atom::MISSING.kind)
            {
                break;
            }
        }
        found
    }
}
