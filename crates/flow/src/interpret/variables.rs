//! Variables, imports and free names.

use sluice_ir::{FunctionId, ImportId, ModuleId, Name, NamespaceId, Op, Operand, VariableId};

use super::Run;
use super::members::Purpose;
use crate::StepKind;
use crate::domain::location::{Key, Location, Root};
use crate::domain::marks;
use crate::domain::value::{Atom, Atoms, Kind, Value};
use crate::facts::{Fact, Subject};
use crate::link::Cell;
use crate::model::Node;

/// A captured variable that holds more functions than this belongs to a generic wrapper, and
/// says nothing of the one that is meant. Outside the wrapper, two are too many.
const MAX_CAPTURED_FUNCTIONS: usize = 3;
/// How many modules a name is followed through by re-exports.
const MAX_REEXPORTS: usize = 2_000;

impl Run<'_> {
    pub fn read(&mut self, variable: VariableId) -> Value {
        let declared = self.module.variable(variable);
        if declared.shared {
            return self.load_cell(self.link.cell(self.module_id, variable));
        }
        self.memory.load(Location(declared.slot), &self.state)
    }

    pub fn assign(&mut self, variable: VariableId, operand: Operand) -> Value {
        let mut value = self.operand(operand);
        self.check_named_sinks(&[self.module.variable(variable).name], value);
        if matches!(
            self.defining_op(operand),
            Some(Op::Call(..) | Op::Nth(..) | Op::Typed { .. } | Op::Unwrap(_))
        ) {
            value = self.with_identity(value);
        }

        self.write(variable, value);
        Value::EMPTY
    }

    pub fn write(&mut self, variable: VariableId, value: Value) {
        let declared = self.module.variable(variable);
        if !declared.shared {
            return self.state.slots.set(Location(declared.slot), value);
        }
        self.check_setting(declared.name, value);
        // A closure may call its methods.
        self.need_class(value);
        let cell = self.link.cell(self.module_id, variable);
        let value = if self.link.owner(cell) == self.func {
            value
        } else {
            self.stepped(value, StepKind::Stored)
        };
        self.store_cell(cell, value);
    }

    pub fn store_cell(&mut self, cell: Cell, value: Value) {
        let location = self.cell_location(cell);
        let value = if self.link.is_stable(cell) { value } else { self.memory.unsure(value) };
        self.state.slots.set(location, value);
        if self.applying == 0 && self.link.owner(cell) != self.func {
            self.own_writes.insert(location);
        }
    }

    pub fn load_cell(&mut self, cell: Cell) -> Value {
        let location = self.cell_location(cell);
        self.memory.load(location, &self.state)
    }

    pub fn cell_location(&mut self, cell: Cell) -> Location {
        let location = self.memory.locations.root(Root::Cell(cell));
        if self.memory.locations[location].initial == Value::UNSET {
            let initial = if self.link.owner(cell) == self.func {
                Value::EMPTY
            } else {
                self.value_on_entry(cell, location)
            };
            self.memory.locations[location].initial = initial;
        }
        location
    }

    /// What another function's variable holds: the facts about it, and whatever the caller has
    /// there unless the facts are the whole truth.
    fn value_on_entry(&mut self, cell: Cell, location: Location) -> Value {
        let mut facts = self.facts(Subject::Cell(cell));
        let (global, stable) = (self.link.is_global(cell), self.link.is_stable(cell));
        let is_definition = |fact: &Fact| {
            matches!(fact.kind, Kind::Function(_) | Kind::Namespace(_))
                || fact.marks.has(marks::STATIC)
        };
        let is_sure_constant =
            |fact: &Fact| matches!(fact.kind, Kind::Constant(_)) && !fact.marks.has(marks::UNSURE);
        let complete = if global && stable {
            !facts.iter().any(|fact| matches!(fact.kind, Kind::Shared(_) | Kind::Instance(_)))
        } else {
            self.link.variable(cell).writes <= 1
                && !facts.is_empty()
                && facts.iter().all(|fact| is_definition(fact) || is_sure_constant(fact))
        };
        let most = if self.is_captured(cell) { MAX_CAPTURED_FUNCTIONS } else { 1 };
        if !global && facts.iter().filter(|it| matches!(it.kind, Kind::Function(_))).count() > most
        {
            facts = &[];
        }
        let mut atoms = Atoms::default();
        self.add_hints(facts, if complete { 0 } else { marks::HINT }, &mut atoms);
        if !complete && (global || self.is_captured(cell)) {
            atoms.0.retain(|atom| atom.kind != Kind::Opaque);
            atoms.add(Atom {
                identity: self.memory.locations[location].identity,
                ..Atom::new(Kind::Input(location))
            });
        }
        let value = self.memory.make(&atoms);
        if complete && stable { value } else { self.memory.unsure(value) }
    }

    /// Whether the variable belongs to a function that this one is defined inside.
    pub fn is_captured(&self, cell: Cell) -> bool {
        let owner = self.link.owner(cell);
        !self.link.is_global(cell)
            && self.link.enclosing(self.func).skip(1).any(|outer| outer == owner)
    }

    /// Gives a library's result an object to stand for it, so that changes to it are remembered.
    fn with_identity(&mut self, value: Value) -> Value {
        let is_stored = |atom: &Atom| {
            atom.reference().is_some()
                || matches!(atom.kind, Kind::Shared(_) | Kind::Test(_) | Kind::Text(_))
        };
        let is_unknown = |atom: &Atom| {
            matches!(atom.kind, Kind::Instance(_) | Kind::Library(_))
                && !atom.marks.has(marks::STATIC)
        };
        if self.any(value, is_stored) || !self.any(value, is_unknown) {
            return value;
        }
        let object = self.new_object();
        self.memory.join(value, object)
    }

    pub fn import_value(&mut self, module: ModuleId, import: ImportId, default: bool) -> Value {
        let (namespace, library) = self.link.import(module, import);
        let project = namespace.map_or(Value::EMPTY, |namespace| self.namespace_value(namespace));
        let default = if default && namespace.is_some() {
            self.defined_member(project, Name::from("default"))
        } else {
            Value::EMPTY
        };
        let library = library.filter(|&node| node != Node::UNKNOWN || namespace.is_none());
        // An import of one name: a library's own source, when it is in the project, yields to its model.
        if let Some(node) = library.filter(|&node| !self.models.names.entries(node).is_empty())
            && self.models.has_buffers
            && namespace.is_none_or(|namespace| !self.link.values_of(namespace).is_empty())
        {
            return self.library_name(node, Purpose::Read);
        }
        let library = library.map_or(Value::EMPTY, |node| self.library_value(node, marks::STATIC));
        self.memory.join(default.or(project), library)
    }

    /// The member if something defines it, where reading a field of an input would always succeed.
    fn defined_member(&mut self, object: Value, name: Name) -> Value {
        let definite = self.memory.filter(object, |atom| {
            matches!(atom.kind, Kind::Namespace(_) | Kind::Shared(_) | Kind::Object(_))
        });
        self.field(definite, Key::Name(name))
    }

    fn namespace_value(&mut self, namespace: NamespaceId) -> Value {
        let link = self.link;
        let values = link.values_of(namespace);
        if !values.is_empty() {
            return values.iter().fold(Value::EMPTY, |all, &(module, variable)| {
                let value = self.load_cell(link.cell(module, variable));
                self.memory.join(all, value)
            });
        }
        let whole = link
            .sole_module(namespace)
            .and_then(|module| Some(link.cell(module, link.module(module).export_value?)));
        let whole = whole.map_or(Value::EMPTY, |cell| self.load_cell(cell));
        self.memory.with(whole, Atom::new(Kind::Namespace(namespace)))
    }

    /// The variable that a namespace exports under `name`, directly or by re-export.
    pub fn exported_cell(&self, namespace: NamespaceId, name: Name) -> Option<Cell> {
        let mut searched = vec![namespace];
        for next in 0..MAX_REEXPORTS {
            let namespace = *searched.get(next)?;
            if let Some(cell) = self.link.export(namespace, name, self.module_id) {
                return Some(cell);
            }
            // A package of many files has no re-exports, and looking through it would be slow.
            let Some(module) = self.link.sole_module(namespace) else {
                continue;
            };
            for &import in &self.link.module(module).reexports {
                let target = self.link.import(module, import).0;
                searched.extend(target.filter(|target| !searched.contains(target)));
            }
        }
        None
    }

    pub fn namespace_member(&mut self, namespace: NamespaceId, name: Name) -> Value {
        let exported =
            self.exported_cell(namespace, name).map_or(Value::EMPTY, |cell| self.load_cell(cell));
        match self.link.child(namespace, name) {
            Some(child)
                if !self.any(exported, |atom| {
                    matches!(atom.kind, Kind::Function(_) | Kind::Shared(_))
                }) =>
            {
                self.namespace_value(child)
            }
            _ => match self.link.sole_module(namespace) {
                Some(module) if exported.is_empty() => self.reexported_value(module, name),
                _ => exported,
            },
        }
    }

    /// A member of a re-exported library, or of a re-exported module that is one value.
    fn reexported_value(&mut self, module: ModuleId, name: Name) -> Value {
        for &import in &self.link.module(module).reexports {
            let (namespace, library) = self.link.import(module, import);
            if let Some(node) = library.and_then(|library| self.models.names.member(library, name))
            {
                return self.library_value(node, marks::STATIC);
            }
            let whole = namespace.map_or(Value::EMPTY, |namespace| self.namespace_value(namespace));
            let objects =
                self.memory.filter(whole, |atom| !matches!(atom.kind, Kind::Namespace(_)));
            let member = self.defined_member(objects, name);
            if !member.is_empty() {
                return member;
            }
        }
        Value::EMPTY
    }

    pub fn free_name(&mut self, name: Name) -> Value {
        if self.module.semantics.implicit_members {
            let receiver = self.enclosing_receiver();
            let inherited = self.inherited_member(receiver, name, Purpose::Read);
            if !inherited.is_empty() {
                let own = self.field(receiver, Key::Name(name));
                return if self.any(inherited, |atom| atom.marks.has(marks::HINT)) {
                    own.or(inherited)
                } else {
                    inherited
                };
            }
        }
        let found = self.imported_name(name, Purpose::Read);
        let guess = self.module.semantics.implicit_members && name.starts_with(char::is_lowercase);
        match found {
            // Most likely a field of a base class that declares no type for it.
            Value::EMPTY if guess => {
                let receiver = self.enclosing_receiver();
                self.field(receiver, Key::Name(name))
            }
            Value::EMPTY
                if self.link.is_assigned(name) && self.models.keeper(Node::ROOT).is_some() =>
            {
                let globals = self.library_value(Node::ROOT, marks::STATIC);
                self.field(globals, Key::Name(name))
            }
            Value::EMPTY => self.library_value(Node::UNKNOWN, marks::STATIC),
            found => found,
        }
    }

    /// The receiver of the method that this code is in.
    fn enclosing_receiver(&mut self) -> Value {
        let mut functions = self.link.enclosing(self.func).map(|func| self.link.function(func));
        let receiver = functions.find_map(|function| function.receiver).filter(|&receiver| {
            let variable = self.module.variable(receiver);
            variable.shared
                || (variable.owner != FunctionId::TOP_LEVEL
                    && Some(receiver) == self.function.receiver)
        });
        receiver.map_or(Value::EMPTY, |receiver| self.read(receiver))
    }

    /// What `name` means in the open imports, or else among the built-ins.
    pub fn imported_name(&mut self, name: Name, purpose: Purpose) -> Value {
        for &import in &self.module.open_imports {
            let (namespace, library) = self.link.import(self.module_id, import);
            let mut project =
                namespace.map_or(Value::EMPTY, |namespace| self.namespace_member(namespace, name));
            if let Some(namespace) =
                namespace.filter(|_| project.is_empty() && self.module.semantics.implicit_members)
            {
                project = self.member_of_imported_class(namespace, import, name, purpose);
            }
            let library = library.and_then(|library| self.models.names.member(library, name));
            let library = library.map_or(Value::EMPTY, |node| self.library_name(node, purpose));
            if !project.or(library).is_empty() {
                return self.memory.join(project, library);
            }
        }
        self.models
            .names
            .member(Node::ROOT, name)
            .map_or(Value::EMPTY, |node| self.library_name(node, purpose))
    }

    fn library_name(&mut self, node: Node, purpose: Purpose) -> Value {
        let value = self.library_value(node, marks::STATIC);
        if purpose == Purpose::Read { self.read_attribute(value, Value::EMPTY) } else { value }
    }

    /// An import may name a class of the package that it leads to, and open that class instead.
    fn member_of_imported_class(
        &mut self,
        namespace: NamespaceId,
        import: ImportId,
        name: Name,
        purpose: Purpose,
    ) -> Value {
        let last = self.module.imports[import.index()]
            .rsplit('.')
            .next()
            .filter(|last| last.starts_with(char::is_uppercase));
        let class =
            last.map_or(Value::EMPTY, |last| self.namespace_member(namespace, Name::from(last)));
        self.member(class, Key::Name(name), purpose)
    }
}
