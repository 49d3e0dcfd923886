//! The Rust front end.
//!
//! A file's top-level code defines its items. A type is a class, and every path that leaves the
//! file is an import, which `resolve` follows through modules, `use` declarations and crates.
//! References and smart pointers stand for what they point to, and an `Option` or `Result` for
//! what it holds.

mod attributes;
mod calls;
mod chains;
mod characters;
mod classes;
mod crates;
mod definitions;
mod errors;
mod expressions;
mod frameworks;
mod functions;
mod grammar;
mod instances;
mod items;
mod iterators;
mod literals;
mod macros;
mod modules;
mod optionals;
mod parse;
mod paths;
mod patterns;
mod resolve;
mod specifier;
mod statements;
#[cfg(test)]
mod tests;
mod tokens;
mod types;

use rustc_hash::FxHashMap;
use sluice_ir::{Name, Semantics, VariableId};

use self::classes::SelfType;
use self::functions::Body;

use self::items::ModuleScope;
use self::paths::Path;
use self::patterns::Binding;
pub use self::resolve::resolve;
use crate::builder::Builder;

use crate::{Lowered, Refusal};

fn semantics() -> Semantics {
    Semantics {
        explicit_receiver: true,
        // A field and a method may share a name, and so may the methods of several traits.
        overloading: true,
        static_types: true,
        integer_division: true,
        ..Semantics::default()
    }
}

pub fn lower(text: &str) -> Result<Lowered, Refusal> {
    let tree = parse::parse(text)?;
    let mut lowerer = Lowerer {
        builder: Builder::new(semantics(), text.len()),
        source: text,
        module: ModuleScope::default(),
        local_uses: Vec::new(),
        generics: Vec::new(),
        self_type: None,
        bindings: FxHashMap::default(),
        body: Body::default(),
        macro_depth: 0,
        uses_warp: text.contains("warp"),
    };
    // Broken code can have a `?` outside any function.
    lowerer.within(Body::default(), tree.root().span(), |this| this.module_items(tree.root()));
    let mut builder = lowerer.builder;
    builder.module.comments = tree.comments;
    Lowered::new(builder, tree.errors)
}

/// It holds no nodes, since a macro's arguments are parsed into trees of their own.
struct Lowerer<'s> {
    builder: Builder,
    source: &'s str,
    module: ModuleScope,
    /// What the `use` declarations of the enclosing blocks name, innermost last.
    local_uses: Vec<(Name, Path)>,
    /// The type parameters in scope, each with the trait that says most about it.
    generics: Vec<(Name, Option<Path>)>,
    self_type: Option<SelfType>,
    bindings: FxHashMap<VariableId, Binding>,
    body: Body,
    /// How many macros' arguments the code being lowered is inside.
    macro_depth: u32,
    uses_warp: bool,
}
