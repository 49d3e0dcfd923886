//! The PHP front end.
//!
//! A module's top-level code only declares functions, classes and constants. The statements
//! around those make up its script: a function that takes its includer's variables as one object.
//! What has no instruction of its own is a call of a model, such as `echo` or `php:copy`.

mod assignments;
mod blade;
mod builtins;
mod callables;
mod calls;
mod classes;
mod expressions;
mod flags;
mod frameworks;
mod functions;
mod grammar;
mod include_paths;
mod literals;
mod loops;
mod names;
mod operators;
mod output;
mod resolve;
mod respelling;
mod sharing;
mod statements;
mod survey;
mod symbols;
mod syntax;

#[cfg(test)]
mod tests;
mod variables;
pub(crate) mod view;
mod views;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use sluice_ir::{FunctionId, FunctionKind, Name, Op, Semantics, Span, VariableId};

use self::blade::{Rewritten, Use};
use self::classes::ClassScope;
use self::grammar::Kind;
use self::names::Namespace;
pub use self::resolve::resolve;
use self::survey::FileSurvey;
use self::symbols::Symbol;
use self::syntax::{CODE_GRAMMAR, GRAMMAR, Node};
use self::variables::Scope;
use crate::builder::Builder;
use crate::tree::Tree;
use crate::{Lowered, Refusal};

pub fn lower(path: &str, text: &str) -> Result<Lowered, Refusal> {
    if path.ends_with(views::BLADE_EXTENSION) {
        let mut template = blade::rewrite(text);
        let code = std::mem::take(&mut template.code);
        let tree = Tree::parse(&CODE_GRAMMAR, &code)?;
        template.comments.extend(&tree.comments);
        template.comments.sort_unstable();
        return lower_tree(path, text, tree, template);
    }
    let mended = respelling::mend_tags(text);
    let tree = Tree::parse_respelled(
        &GRAMMAR,
        mended.as_deref().unwrap_or(text),
        respelling::with_square_offsets,
    )?;
    // The grammar lets `?>…<?php` stand wherever a comment can, so the tree lists them together.
    let (markup, comments) =
        tree.comments.iter().partition(|span| text[span.range()].starts_with("?>"));
    lower_tree(path, text, tree, Rewritten { markup, comments, ..Rewritten::default() })
}

fn lower_tree(
    path: &str,
    text: &str,
    tree: Tree<'_, Kind>,
    around: Rewritten<'_>,
) -> Result<Lowered, Refusal> {
    let semantics = Semantics {
        caseless_methods: true,
        places_named_arguments: true,
        call_method: Some("__invoke".into()),
        ..Semantics::default()
    };
    let mut lowerer = Lowerer {
        builder: Builder::new(semantics, text.len()),
        path,
        text,
        markup: around.markup,
        blade_uses: around.uses,
        file: FileSurvey::of(tree.root(), text),
        namespace: Rc::default(),
        scope: Scope::default(),
        class: None,
        declarations: Vec::new(),
        globals: FxHashMap::default(),
        sharing_budget: sharing::budget(text.len()),
    };
    lowerer.lower_file(tree.root());
    let mut builder = lowerer.builder;
    builder.module.comments = around.comments;
    Lowered::new(builder, tree.errors)
}

struct Lowerer<'t> {
    builder: Builder,
    path: &'t str,
    text: &'t str,
    /// Each stretch of text between pieces of code.
    markup: Vec<Span>,
    blade_uses: Vec<(u32, Use<'t>)>,
    file: FileSurvey<'t>,
    namespace: Rc<Namespace<'t>>,
    scope: Scope<'t>,
    class: Option<ClassScope<'t>>,
    /// What the top-level code has yet to define.
    declarations: Vec<Declaration<'t>>,
    /// The variables behind the global names that this file declares.
    globals: FxHashMap<&'t str, VariableId>,
    /// How many more variables may be handed to included files and the like.
    sharing_budget: usize,
}

struct Declaration<'t> {
    node: Node<'t>,
    namespace: Rc<Namespace<'t>>,
}

impl<'t> Lowerer<'t> {
    fn lower_file(&mut self, root: Node<'t>) {
        if root.children().all(Node::only_declares) {
            self.statements(root);
        } else {
            let script = self.script(root);
            self.builder.module.template = views::template(self.path, script);
            let value = self.builder.emit(Op::Function(script), Span::default());
            self.define(Symbol::Script.named(""), value, Span::default());
        }
        // A function may declare others.
        while !self.declarations.is_empty() {
            for Declaration { node, namespace } in std::mem::take(&mut self.declarations) {
                self.namespace = namespace;
                match node.kind() {
                    Kind::Function => self.declare_function(node),
                    Kind::Constants => self.declare_constants(node),
                    Kind::Call => self.declare_defined(node),
                    _ => self.declare_class(node),
                }
            }
        }
        self.open_outer_namespaces();
    }

    fn script(&mut self, root: Node<'t>) -> FunctionId {
        let span = Span::new(0, self.text.len() as u32);
        let id = self.builder.begin_function(Name::default(), FunctionKind::TopLevel, None, span);
        self.in_scope(Scope::of(root), |this| {
            this.enter_script();
            this.statements(root);
            this.leave_script();
        });
        self.builder.end_function();
        id
    }

    /// Leaves a declaration to the top-level code, as PHP does wherever it stands.
    fn hoist(&mut self, node: Node<'t>) {
        self.declarations.push(Declaration { node, namespace: self.namespace.clone() });
    }
}
