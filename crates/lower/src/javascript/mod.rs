//! The front end for JavaScript and TypeScript.

mod assignments;
mod calls;
mod classes;
mod commonjs;
mod components;
mod embedding;
mod entry_points;
mod expressions;
mod frameworks;
mod functions;
mod hoisting;
mod idioms;
mod jsx;
mod manifests;
mod middleware;
mod modules;
mod nesting;
mod pages;
mod parse;
mod pollution;
mod react;
mod recovery;
mod replacements;
mod resolve;
mod rewriting;
mod statements;
#[cfg(test)]
mod tests;
mod types;
pub(crate) mod view;

use oxc_ast::ast::{Program, TSType};
use oxc_span::GetSpan;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{FunctionId, ImportId, Name, Op, Operand, Semantics, Span, VariableId};

pub use entry_points::interface;
pub use manifests::{is_manifest, is_readable_manifest, leaves};
pub use nesting::stack_needed;
pub use resolve::resolve;

use self::pages::Page;
use crate::builder::Builder;
use crate::{Lowered, Refusal, SyntaxError};

pub fn lower(path: &str, text: &str) -> Result<Lowered, Refusal> {
    let (builder, errors) =
        parse::parse(path, text, |program| Lowerer::program(program, path, text, None))?;
    finish(builder, errors)
}

/// Lowers the translation of the template, page or component at `path`.
pub fn lower_page(path: &str, is_typescript: bool, text: &str) -> Result<Lowered, Refusal> {
    let dialect = if is_typescript { ".ts" } else { ".js" };
    let (builder, errors) = parse::parse(dialect, text, |program| {
        Lowerer::program(program, path, text, Some(Page::at(path)))
    })?;
    finish(builder, errors)
}

fn finish(builder: Builder, errors: Vec<SyntaxError>) -> Result<Lowered, Refusal> {
    let mut lowered = Lowered::new(builder, errors)?;
    pollution::mark_selecting_keys(&mut lowered.module);
    Ok(lowered)
}

struct Lowerer<'a> {
    builder: Builder,
    text: &'a str,
    /// The length of the file. A repaired copy can be longer.
    length: u32,
    /// Unlike a browser's script, it keeps its variables out of the global object.
    is_module: bool,
    /// The declared result of the function being lowered.
    return_type: Option<&'a TSType<'a>>,
    /// The function that `arguments` belongs to here.
    arguments_owner: Option<FunctionId>,
    /// Inside a TypeScript namespace, `export` does not export from the file.
    in_namespace: bool,
    /// The variables that a type may name: imports, classes, interfaces and their aliases.
    type_variables: FxHashSet<VariableId>,
    /// The variables that hold a whole imported module.
    module_variables: FxHashMap<VariableId, ImportId>,
    /// Names that are assigned but never declared.
    globals: FxHashMap<Name, VariableId>,
    exports: commonjs::Exports,
    page: Option<Page<'a>>,
    /// The method that is being lowered, if its result is shown in this template.
    view: Option<(FunctionId, Name)>,
    chain: middleware::Chain<'a>,
    checked_item: Option<idioms::CheckedItem<'a>>,
}

impl<'a> Lowerer<'a> {
    fn program(
        program: &'a Program<'a>,
        path: &str,
        text: &str,
        page: Option<Page<'a>>,
    ) -> Builder {
        let mut this = Self {
            builder: Builder::new(Semantics::default(), text.len()),
            text: program.source_text,
            length: text.len() as u32,
            is_module: page.is_none()
                && ["require(", "export", "import "].iter().any(|word| text.contains(word)),
            return_type: None,
            arguments_owner: None,
            in_namespace: false,
            type_variables: FxHashSet::default(),
            module_variables: FxHashMap::default(),
            globals: FxHashMap::default(),
            exports: commonjs::Exports::default(),
            page,
            view: None,
            chain: middleware::Chain::default(),
            checked_item: None,
        };
        this.begin_exports(text);
        this.body(&program.body, this.next_variable());
        this.register_exports(program, path);
        this.finish_exports();
        this.link_globals();
        let comments = program.comments.iter().map(|comment| this.span(&comment.span)).collect();
        this.builder.module.comments = comments;
        this.builder
    }

    fn span(&self, node: &impl GetSpan) -> Span {
        let span = node.span();
        Span::new(span.start.min(self.length), span.end.min(self.length))
    }

    fn emit(&mut self, op: Op, span: Span) -> Operand {
        self.builder.emit(op, span)
    }

    fn is_declared(&self, name: &str) -> bool {
        self.builder.lookup(name.into()).is_some()
    }

    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.builder.push_scope();
        let result = lower(self);
        self.builder.pop_scope();
        result
    }

    /// The variable that assigning `name` changes.
    fn variable(&mut self, name: Name) -> VariableId {
        self.builder.lookup(name).unwrap_or_else(|| {
            *self.globals.entry(name).or_insert_with(|| {
                let variable = self.builder.new_variable(name, FunctionId::TOP_LEVEL);
                self.builder.variable_mut(variable).shared = true;
                variable
            })
        })
    }

    /// A global may be read above its first assignment, so its reads are linked last.
    fn link_globals(&mut self) {
        if self.globals.is_empty() {
            return;
        }
        let functions = self.builder.module.functions.iter_mut();
        for instruction in functions.flat_map(|function| &mut function.instructions) {
            if let Op::Free(name) = instruction.op
                && let Some(&variable) = self.globals.get(&name)
            {
                instruction.op = Op::Read(variable);
            }
        }
    }
}
