//! The Java front end.
//!
//! A file's top-level code defines its classes. Names that the file declares or imports one by
//! one are resolved here; inherited members and wildcard imports are left to the engine.

mod annotations;
mod calls;
mod classes;
mod expressions;
mod frameworks;
mod functions;
mod generated;
mod grammar;
mod idioms;
mod items;
mod literals;
mod mappers;
mod names;
mod newer;
mod pages;
mod patterns;
mod resolve;
mod services;
mod statements;
mod syntax;
#[cfg(test)]
mod tests;
mod types;
pub(crate) mod view;
mod views;

use rustc_hash::FxHashMap;
use sluice_ir::{Semantics, VariableId};

use self::grammar::Kind;
use self::names::{ClassScope, Imports, TypeScope};
pub use self::pages::drop_numeric_properties;
pub use self::resolve::resolve;
use self::syntax::{GRAMMAR, Node};
use self::types::Type;
use crate::builder::{Builder, Label};
use crate::tree::Tree;
use crate::{Lowered, Refusal};

fn semantics() -> Semantics {
    Semantics {
        implicit_members: true,
        overloading: true,
        static_types: true,
        integer_division: true,
        ..Semantics::default()
    }
}

pub fn lower(text: &str) -> Result<Lowered, Refusal> {
    lower_as(text, false)
}

/// Lowers the translation of a template.
pub fn lower_page(text: &str) -> Result<Lowered, Refusal> {
    lower_as(text, true)
}

fn lower_as(text: &str, is_page: bool) -> Result<Lowered, Refusal> {
    let text = &*newer::without_varargs_annotations(text);
    let tree = Tree::parse_respelled(&GRAMMAR, text, newer::respelled)?;
    let lowerer = Lowerer {
        builder: Builder::new(semantics(), text.len()),
        imports: Imports::default(),
        classes: Vec::new(),
        types: TypeScope::default(),
        variable_types: FxHashMap::default(),
        return_type: None,
        yield_target: None,
        view: None,
        is_page,
    };
    let mut builder = lowerer.file(tree.root());
    builder.module.comments = tree.comments;
    Lowered::new(builder, tree.errors)
}

struct Lowerer<'t> {
    builder: Builder,
    imports: Imports<'t>,
    /// The classes around the code being lowered, outermost first.
    classes: Vec<ClassScope>,
    types: TypeScope,
    variable_types: FxHashMap<VariableId, Type<'t>>,
    return_type: Option<Type<'t>>,
    /// The result and the end of the innermost `switch` expression.
    yield_target: Option<(VariableId, Label)>,
    /// Set in a handler whose result names a view.
    view: Option<views::View>,
    is_page: bool,
}

impl<'t> Lowerer<'t> {
    fn file(mut self, root: Node<'t>) -> Builder {
        let (mut classes, mut loose) = (Vec::new(), Vec::new());
        for member in root.members() {
            match member.kind() {
                Kind::Package => self.package(member),
                Kind::Import => self.import(member),
                Kind::Module => {}
                kind if kind.declares_class() => classes.push(self.top_level_class(member)),
                _ => loose.push(member),
            }
        }
        self.open_implicit_imports();
        for class in &classes {
            self.define_class(class);
        }
        // A compact source file has members but no class, and so has a file with a broken header.
        if !loose.is_empty() {
            self.anonymous_class(root, loose, None);
        }
        self.builder
    }
}
