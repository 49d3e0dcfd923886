//! The items of a module or block. All are declared before any is defined, as each can name the others.

use rustc_hash::FxHashMap;
use sluice_ir::{FunctionId, ImportId, Name, Op, Operand, Span, VariableId};

use super::Lowerer;
use super::attributes::{Item, items};
use super::definitions::item_name;
use super::grammar::{Kind, Node, Role, Tree};
use super::instances::is_shared_collection;
use super::paths::Path;
use super::specifier::Form;
use super::types::{Core, Type};
use crate::control::Lowering;
use crate::spelling::is_capitalised;

/// The names of one module, which those inside it do not see.
#[derive(Default)]
pub struct ModuleScope {
    /// The inline modules that lead to it from the file, each followed by `::`.
    pub prefix: String,
    pub items: FxHashMap<Name, VariableId>,
    pub uses: FxHashMap<Name, Path>,
    pub imports: FxHashMap<Path, ImportId>,
    /// The class that each variable of a type holds.
    pub classes: FxHashMap<VariableId, FunctionId>,
    /// The types of a tuple struct's fields.
    pub positions: FxHashMap<FunctionId, Vec<Type>>,
    /// The class of a collection of each type.
    pub collections: FxHashMap<Path, FunctionId>,
}

pub fn is_item(kind: Kind) -> bool {
    use Kind::*;
    matches!(
        kind,
        Module
            | Use
            | ExternCrate
            | Struct
            | Enum
            | Trait
            | Impl
            | Alias
            | Const
            | Static
            | Function
            | MacroDefinition
    )
}

impl Lowerer<'_> {
    pub fn module_items(&mut self, list: Node<'_>) {
        let written = || items(list).filter(|item| !item.is_for_tests());
        let expansions: Vec<Tree<'_>> =
            written().flat_map(|item| self.items_in_macro(item.node)).collect();
        let expanded = expansions.iter().flat_map(|tree| items(tree.root()));
        let members: Vec<Item<'_>> =
            written().chain(expanded.filter(|item| !item.is_for_tests())).collect();
        for item in
            items(list).filter(|item| item.node.kind() == Kind::Module && item.is_for_tests())
        {
            if item.node.get(Role::Body).is_none() {
                self.declare(
                    Form::TestModule,
                    &item.node.own_name(),
                    &item.setting("path").unwrap_or_default(),
                );
            }
        }
        self.define_items(&members, false);
        self.declare_elements();
        // Error recovery sets statements loose.
        for item in members.iter().filter(|item| !is_item(item.node.kind())) {
            if item.node.first().is_some_and(|first| first.kind() != Kind::Macro)
                && item.node.kind() != Kind::Macro
            {
                self.statement(item.node);
            }
        }
    }

    pub fn define_items(&mut self, members: &[Item<'_>], is_local: bool) {
        let mut defined = FxHashMap::default();
        let classes: Vec<Option<FunctionId>> =
            members.iter().map(|item| self.declare_item(item, is_local, &mut defined)).collect();
        for item in members.iter().filter(|item| item.node.kind() == Kind::Alias) {
            if let Core::Class(path) = self.type_of(item.node, Role::Type).named() {
                self.alias(item.node.own_name(), path, (!is_local).then_some(Form::PublicUse));
            }
        }
        for (item, class) in members.iter().zip(classes) {
            if let Some(class) = class {
                self.nested(|this| this.define_class(item, class));
            }
        }
        for item in members {
            let node = item.node;
            match node.kind() {
                Kind::Function => {
                    let function = self.nested(|this| this.function_item(item, None));
                    self.define(node, function.unwrap_or(Operand::Unknown), &mut defined);
                }
                Kind::Impl => self.nested(|this| this.implementation(item)).unwrap_or_default(),
                Kind::Module => self.module(item),
                _ => continue,
            }
            self.builder.module.statements.push(node.header());
        }
        // A constant's value may call any function, and a literal one may be used by any other.
        let mut constants: Vec<Node<'_>> = (members.iter().map(|item| item.node))
            .filter(|node| matches!(node.kind(), Kind::Const | Kind::Static))
            .collect();
        constants.sort_by_key(|node| node.get(Role::Value).map(Node::kind) != Some(Kind::String));
        for node in constants {
            let value = self.constant(node);
            self.define(node, value, &mut defined);
        }
    }

    fn declare_item(
        &mut self,
        item: &Item<'_>,
        is_local: bool,
        defined: &mut FxHashMap<VariableId, Operand>,
    ) -> Option<FunctionId> {
        let node = item.node;
        match node.kind() {
            Kind::Use => self.use_declaration(node, is_local),
            Kind::ExternCrate => self.extern_crate(item),
            Kind::Function | Kind::Const | Kind::Static => {
                let variable = self.item_variable(node.own_name(), is_local);
                self.builder.variable_mut(variable).sealed = !node.is_mutable();
            }
            Kind::Alias if !is_shared_collection(node) => {}
            Kind::Struct | Kind::Enum | Kind::Trait | Kind::MacroDefinition | Kind::Alias => {
                let variable = self.item_variable(item_name(node), is_local);
                let class = self.builder.class(node.own_name(), None, node.span());
                self.module.classes.insert(variable, class);
                let value = self.builder.emit(Op::Function(class), node.span());
                self.define(node, value, defined);
                return Some(class);
            }
            _ => {}
        }
        None
    }

    fn item_variable(&mut self, name: Name, is_local: bool) -> VariableId {
        let variable = if is_local {
            self.builder.declare(name)
        } else if let Some(&earlier) = self.module.items.get(&name) {
            earlier
        } else {
            let variable = self.builder.new_variable(name, self.builder.current_function());
            self.builder.export([self.module.prefix.as_str(), &name].concat(), variable);
            self.module.items.insert(name, variable);
            variable
        };
        self.builder.variable_mut(variable).sealed = true;
        variable
    }

    /// An item that `cfg` gives several definitions may be any of them.
    fn define(
        &mut self,
        item: Node<'_>,
        mut value: Operand,
        defined: &mut FxHashMap<VariableId, Operand>,
    ) {
        let Some(variable) = self.variable(item_name(item)) else { return };
        if let Some(&earlier) = defined.get(&variable) {
            value = self.builder.emit(Op::Either(earlier, value), item.span());
            self.builder.variable_mut(variable).writes -= 1;
        }
        defined.insert(variable, value);
        self.builder.write(variable, value, item.span());
        self.builder.variable_mut(variable).writes += u32::from(item.is_mutable());
    }

    pub fn constant(&mut self, node: Node<'_>) -> Operand {
        self.builder.module.statements.push(node.span());
        let Some(initial) = node.get(Role::Value) else { return Operand::Unknown };
        // A `?` or a panic in a lazy value must not end the code that defines the other items.
        let value = self.perhaps_inline(node.span(), |this| this.expression(initial));
        let declared = self.type_of(node, Role::Type);
        self.typed(value, &declared, node.span())
    }

    fn extern_crate(&mut self, item: &Item<'_>) {
        let name = item.node.own_name();
        if item.attribute("macro_use").is_some() {
            self.declare(Form::MacroUse, "", &name);
        }
        if let Some(alias) = item.node.get(Role::Alias) {
            let name = if name == "self" { "crate" } else { name.as_str() };
            self.declare(Form::PublicUse, alias.text(), name);
        }
    }

    fn module(&mut self, item: &Item<'_>) {
        let name = item.node.own_name();
        let Some(body) = item.node.get(Role::Body) else {
            self.declare(Form::FileModule, &name, &item.setting("path").unwrap_or_default());
            return;
        };
        self.declare(Form::InlineModule, &name, "");
        let prefix = format!("{}{name}::", self.module.prefix);
        let inner = ModuleScope { prefix, ..ModuleScope::default() };
        let outer = std::mem::replace(&mut self.module, inner);
        self.nested(|this| this.module_items(body));
        self.module = outer;
    }

    /// The class of this module or block that a path names.
    pub fn own_class(&self, path: &[Name]) -> Option<FunctionId> {
        let [name] = path else { return None };
        let variable = self.variable(*name).filter(|_| is_capitalised(name))?;
        self.module.classes.get(&variable).copied()
    }

    pub fn inherit(&mut self, class: Operand, base: Operand, span: Span) {
        self.builder.emit(Op::Inherit { class, base }, span);
    }
}
