//! What a file defines outside any function.
//!
//! Everything is declared first, so that code can name what comes after it.

use rustc_hash::FxHashMap;
use sluice_ir::{Name, Op, Operand, Span, VariableId};

use super::Lowerer;
use super::grammar::{Kind, Node, Role};
use super::literals::integer;
use super::names::Global;
use super::specifiers::{Offer, qualify};
use super::types::{Base, Declared};
use crate::control::Lowering;

/// Namespaces and classes are told apart by this much of their full names.
const MAX_SCOPE_LENGTH: usize = 256;
/// A name stands for at most this many overloads.
const MAX_OVERLOADS: usize = 8;

/// A definition, to be lowered once all are declared.
pub enum Item<'t> {
    Class(Node<'t>),
    Typedef(VariableId, Node<'t>),
    Function(Node<'t>, Option<VariableId>),
    Variable(VariableId, Declared<'t>, bool),
}

/// Items, each with its scope.
pub type Items<'t> = Vec<(Name, Item<'t>)>;

impl<'t> Lowerer<'t> {
    pub fn file(&mut self, roots: &[Node<'t>]) {
        let mut items = Items::new();
        roots.iter().for_each(|&root| self.declare_items(root, false, &mut items));
        self.define_items(&items);
    }

    pub fn within<T>(&mut self, name: &str, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope;
        if !name.is_empty() && outer.len() < MAX_SCOPE_LENGTH {
            self.scope = qualify(&outer, name);
        }
        let result = lower(self);
        self.scope = outer;
        result
    }

    /// With `is_private`, nothing in `parent` is seen by the linker.
    fn declare_items(&mut self, parent: Node<'t>, is_private: bool, items: &mut Items<'t>) {
        for node in parent.members() {
            if node.kind() == Kind::Namespace {
                let name = node.get(Role::Name).map(|name| name.segments().join("::"));
                let is_private = is_private || name.is_none();
                let Some(body) = node.get(Role::Body) else { continue };
                self.within(&name.unwrap_or_default(), |this| {
                    this.nested(|this| this.declare_items(body, is_private, items))
                });
            } else {
                self.declare_item(node, is_private, items);
            }
        }
    }

    pub fn declare_item(&mut self, node: Node<'t>, is_private: bool, items: &mut Items<'t>) {
        self.declare_types_in(node, items);
        let offer = |this: &Self, declared: &Declared<'t>| {
            let is_internal = is_private
                || node.has_modifier("static")
                || matches!(this.specified(node.get(Role::Type), 1).base, Base::Macro)
                || (this.is_header && declared.parameters.is_none() && declared.value.is_some());
            if is_internal { Offer::Included } else { Offer::Linked }
        };
        match node.kind() {
            Kind::Using | Kind::NamespaceAlias => self.using(node),
            Kind::Function => {
                let declared = self.sole_declared(node);
                let variable = self.declare_global(&declared, offer(self, &declared));
                items.push((self.scope, Item::Function(node, variable)));
            }
            Kind::Declaration => {
                self.note_statement(node);
                for declared in self.declared(node) {
                    let is_elsewhere = node.has_modifier("extern") && declared.value.is_none();
                    if is_elsewhere || declared.parameters.is_some() {
                        continue;
                    }
                    let offer = offer(self, &declared);
                    // Programs that link to a library may set its variables.
                    let is_open = offer == Offer::Linked && !node.has_modifier("const");
                    let variable = self.declare_global(&declared, offer);
                    items.extend(
                        variable.map(|it| (self.scope, Item::Variable(it, declared, is_open))),
                    );
                }
            }
            _ => {}
        }
    }

    /// Declares the classes, enumerations and type names that a declaration defines.
    pub fn declare_types_in(&mut self, node: Node<'t>, items: &mut Items<'t>) {
        let specifier = node.get(Role::Type).unwrap_or(node);
        match (specifier.kind(), specifier.get(Role::Body)) {
            (Kind::Class, Some(_)) => {
                self.nested(|this| this.declare_class(specifier, items));
            }
            (Kind::Enum, Some(body)) => self.enumerators(specifier, body),
            _ => {}
        }
        if node.kind() != Kind::Typedef {
            return;
        }
        let alias = node.get(Role::Name).map(|name| (name, self.specified(Some(specifier), 6)));
        let declared = self.declared(node).filter(|it| it.parameters.is_none());
        for (name, kind) in declared.filter_map(|it| Some((it.name?, it.kind))).chain(alias) {
            self.typedefs.insert(name.text(), kind);
            if let Base::Named(class) = kind.base
                && class.get(Role::Name).unwrap_or(class).last_name() != name.text()
                && self.is_header
            {
                let variable = self.export(name.name(), Offer::Type);
                items.push((self.scope, Item::Typedef(variable, class)));
            }
        }
    }

    fn enumerators(&mut self, definition: Node<'t>, body: Node<'t>) {
        let is_scoped =
            ["enum class", "enum struct"].iter().any(|it| definition.text().starts_with(it));
        let name = definition.get(Role::Name).filter(|_| is_scoped).map_or("", Node::last_name);
        let mut next = Some(0);
        self.within(name, |this| {
            for enumerator in body.all_of(Kind::Enumerator) {
                let value = enumerator
                    .get(Role::Value)
                    .map_or(next, |it| integer(&it.text().replace(' ', "")));
                next = value.and_then(|value| value.checked_add(1));
                let (Some(name), Some(value)) = (enumerator.get(Role::Name), value) else {
                    continue;
                };
                let value = Operand::integer(value);
                this.known.constants.insert(qualify(&this.scope, name.text()).as_str(), value);
                if this.is_header {
                    let variable = this.export(name.name(), Offer::Included);
                    this.builder.write(variable, value, name.span());
                }
            }
        });
    }

    /// A new variable that other files know by `name` in the current scope.
    pub fn export(&mut self, name: Name, offer: Offer) -> VariableId {
        let own = name.rsplit("::").next().unwrap_or_default();
        let variable = self.builder.new_variable(own.into(), self.builder.current_function());
        if self.builder.is_top_level() {
            self.builder.export(offer.spell(qualify(&self.scope, &name)), variable);
        }
        variable
    }

    pub fn declare_global(&mut self, declared: &Declared<'t>, offer: Offer) -> Option<VariableId> {
        let name = self.written(declared.name?);
        let full = qualify(&self.scope, &name).as_str();
        if let Some(global) = self.known.globals.get(full) {
            return Some(global.variable);
        }
        let variable = self.export(name, offer);
        let is_function = declared.parameters.is_some();
        let is_overloadable = is_function && offer == Offer::Linked && self.is_cpp();
        self.known.globals.insert(full, Global { variable, is_overloadable });
        self.builder.variable_mut(variable).sealed = is_function || offer != Offer::Linked;
        if !is_function {
            self.known.variable_types.insert(variable, declared.kind);
        }
        Some(variable)
    }

    pub fn define_items(&mut self, items: &Items<'t>) {
        let outer = self.scope;
        // A name with several definitions, for overloads or in the arms of a conditional, is any.
        let mut values: Vec<(VariableId, Vec<Operand>, Span)> = Vec::new();
        let mut positions: FxHashMap<VariableId, usize> = FxHashMap::default();
        for (scope, item) in items {
            let Item::Function(node, variable) = *item else { continue };
            self.scope = *scope;
            let function = self.function(node);
            if let Some(variable) = variable {
                let position = *positions.entry(variable).or_insert(values.len());
                if position == values.len() {
                    values.push((variable, Vec::new(), node.span()));
                }
                values[position].1.push(self.builder.emit(Op::Function(function), node.span()));
            }
        }
        for (variable, functions, span) in values {
            let either = |one, other| self.builder.emit(Op::Either(one, other), span);
            let value = functions.into_iter().take(MAX_OVERLOADS).reduce(either);
            self.builder.write(variable, value.unwrap_or(Operand::Unknown), span);
        }
        for (scope, item) in items {
            self.scope = *scope;
            match *item {
                Item::Function(..) => {}
                Item::Class(node) => self.define_class(node),
                Item::Typedef(variable, class) => {
                    let value = self.class_named(class);
                    self.builder.write(variable, value, class.span());
                }
                Item::Variable(variable, declared, is_open) => {
                    let mut value = self.initial_value(&declared);
                    if positions.insert(variable, 0).is_some() {
                        let earlier = self.builder.read(variable, declared.span);
                        value = self.builder.emit(Op::Either(earlier, value), declared.span);
                    } else if is_open && declared.kind.is_number() {
                        value = Operand::Unknown;
                    }
                    self.builder.write(variable, value, declared.span);
                }
            }
        }
        self.scope = outer;
    }
}
