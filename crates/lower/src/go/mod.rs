//! The Go front end.
//!
//! A named type is a class. Names that the file declares or imports are resolved here; those of
//! the package's other files, of dot imports and of the universe are left to the engine.

mod assignments;
mod calls;
mod classes;
mod composites;
mod errors;
mod exits;
mod expressions;
mod functions;
mod grammar;
mod idioms;
mod imports;
mod interfaces;
mod literals;
mod loops;
mod manifests;
mod newer;
mod resolve;
mod standard;
mod statements;
mod switches;
mod syntax;
#[cfg(test)]
mod tests;
mod types;
pub(crate) mod view;

use rustc_hash::FxHashMap;
use sluice_ir::{FunctionId, ImportId, Name, Op, Operand, Semantics, Span, VariableId};

use self::classes::Declaration;
use self::functions::Body;
use self::grammar::{Kind, Role};
pub use self::resolve::resolve;
use self::syntax::Node;
use self::types::Class;
use crate::builder::Builder;
use crate::{Lowered, Refusal};

fn semantics() -> Semantics {
    Semantics {
        explicit_receiver: true,
        static_types: true,
        integer_division: true,
        ..Semantics::default()
    }
}

pub fn lower(text: &str) -> Result<Lowered, Refusal> {
    let tree = newer::parse(text)?;
    let mut builder = Lowerer::new(text.len()).file(tree.root());
    builder.module.comments = tree.comments;
    Lowered::new(builder, tree.errors)
}

struct Lowerer<'t> {
    builder: Builder,
    own_package: ImportId,
    /// The import that each package name stands for.
    packages: FxHashMap<&'t str, ImportId>,
    /// The variables that name types, with the class of each that has one.
    type_names: FxHashMap<VariableId, Option<Class>>,
    /// What each of this file's classes is defined as.
    definitions: FxHashMap<FunctionId, Node<'t>>,
    /// The class of the lists, maps and channels with each class of element.
    containers: FxHashMap<Class, FunctionId>,
    /// The classes that hold this file's methods of types that it does not declare.
    parts: FxHashMap<Name, FunctionId>,
    /// What the top-level code has yet to say about the classes.
    declarations: Vec<Declaration>,
    /// The type that each variable was declared with, or the expression last assigned to it.
    origins: FxHashMap<VariableId, Node<'t>>,
    body: Body<'t>,
    iota: i64,
}

impl<'t> Lowerer<'t> {
    fn new(length: usize) -> Self {
        let mut builder = Builder::new(semantics(), length);
        let own_package = builder.import(imports::OWN_PACKAGE);
        let renamed_packages = builder.import(imports::RENAMED_PACKAGES);
        builder.module.open_imports.extend([own_package, renamed_packages]);
        Self {
            builder,
            own_package,
            packages: FxHashMap::default(),
            type_names: FxHashMap::default(),
            definitions: FxHashMap::default(),
            containers: FxHashMap::default(),
            parts: FxHashMap::default(),
            declarations: Vec::new(),
            origins: FxHashMap::default(),
            body: Body::default(),
            iota: 0,
        }
    }

    /// Every name is declared before anything is defined, since their order means nothing.
    fn file(mut self, root: Node<'t>) -> Builder {
        let [mut types, mut functions, mut constants, mut rest] = [const { Vec::new() }; 4];
        for member in root.members() {
            match member.kind() {
                Kind::Package => self.builder.module.package = member.first().map(Node::name),
                Kind::Import => self.import(member),
                Kind::Types => types.extend(member.children()),
                Kind::Function | Kind::Method => functions.push(member),
                Kind::Constants => constants.push(member),
                _ => rest.push(member),
            }
        }
        let variables = rest.iter().copied().filter(|member| member.kind() == Kind::Variable);
        for specification in constants.iter().flat_map(|group| group.children()).chain(variables) {
            for name in specification.all(Role::Name) {
                self.declare_member(name, specification.kind() != Kind::Variable);
            }
        }
        for function in &functions {
            let name = function.get(Role::Name).filter(|_| function.kind() == Kind::Function);
            if let Some(name) = name.filter(|name| name.text() != "init") {
                self.declare_member(name, true);
            }
        }
        self.declare_types(&types);
        functions.into_iter().for_each(|function| self.function_declaration(function));
        constants.into_iter().chain(rest).for_each(|member| self.statement(member));
        self.finish_body();
        self.describe_classes();
        self.builder
    }

    fn declare_member(&mut self, name: Node<'t>, is_sealed: bool) {
        if name.text() != "_" {
            let variable = self.builder.declare(name.name());
            self.builder.variable_mut(variable).sealed = is_sealed;
            self.builder.export(name.name(), variable);
        }
    }

    fn package(&mut self, import: ImportId, span: Span) -> Operand {
        self.builder.emit(Op::Import { import, default: false }, span)
    }
}
