//! Builds a module: scopes, variables, functions and their control-flow graphs.

mod blocks;
mod functions;
mod instructions;
mod variables;

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{
    BlockId, Function, FunctionId, FunctionKind, ImportId, Module, Name, Operand, Semantics, Span,
    VariableId,
};

/// A place in the current function that code can jump to, before or after it is placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

/// What `break` and `continue` can leave.
#[derive(Clone, Copy)]
pub struct JumpTarget {
    pub name: Option<Name>,
    pub on_break: Label,
    /// Only loops have one.
    pub on_continue: Option<Label>,
    /// A labelled block is left only by its name.
    pub needs_name: bool,
}

/// A function under construction. Its exits hold labels until it ends.
struct Frame {
    id: FunctionId,
    placed: Vec<Option<BlockId>>,
    /// The labels that the source names.
    named: FxHashMap<Name, Label>,
    /// First instruction of the block being filled; `None` after an exit.
    open_block: Option<u32>,
    handlers: Vec<Label>,
    targets: Vec<JumpTarget>,
    scope_depth: usize,
    last_awaited: Option<Operand>,
}

pub struct Builder {
    pub module: Module,
    frame: Frame,
    outer_frames: Vec<Frame>,
    /// The variable that each name means now.
    visible: FxHashMap<Name, VariableId>,
    /// For each open scope, the names that it binds and what they meant before.
    scopes: Vec<Vec<(Name, Option<VariableId>)>>,
    import_ids: FxHashMap<Name, ImportId>,
    /// The variables whose address the code so far has taken. Each may hold a pointer to its value.
    addressed: FxHashSet<VariableId>,
    /// How deep the syntax being lowered is nested.
    pub(crate) depth: u32,
    pub(crate) too_deep: bool,
    pub(crate) open_finally_copies: u32,
}

impl Frame {
    fn new(id: FunctionId, scope_depth: usize) -> Self {
        Self {
            id,
            placed: Vec::new(),
            named: FxHashMap::default(),
            open_block: Some(0),
            handlers: Vec::new(),
            targets: Vec::new(),
            scope_depth,
            last_awaited: None,
        }
    }
}

impl Builder {
    /// Starts a module, positioned in its top-level code.
    pub fn new(semantics: Semantics, length: usize) -> Self {
        let top_level = Function {
            span: Span::new(0, length as u32),
            kind: FunctionKind::TopLevel,
            ..Function::default()
        };
        Self {
            module: Module { semantics, functions: vec![top_level], ..Module::default() },
            frame: Frame::new(FunctionId::TOP_LEVEL, 0),
            outer_frames: Vec::new(),
            visible: FxHashMap::default(),
            scopes: vec![Vec::new()],
            import_ids: FxHashMap::default(),
            addressed: FxHashSet::default(),
            depth: 0,
            too_deep: false,
            open_finally_copies: 0,
        }
    }

    pub fn finish(mut self) -> Module {
        self.seal_function();
        // Declarations are lowered out of source order, and `finally` blocks twice.
        self.module.statements.sort_unstable();
        self.module.statements.dedup();
        self.module
    }

    pub fn import(&mut self, specifier: impl Into<Name>) -> ImportId {
        let specifier = specifier.into();
        *self.import_ids.entry(specifier).or_insert_with(|| {
            self.module.imports.push(specifier);
            ImportId::new(self.module.imports.len() - 1)
        })
    }

    pub fn export(&mut self, name: impl Into<Name>, variable: VariableId) {
        self.variable_mut(variable).shared = true;
        self.module.exports.push((name.into(), variable));
    }
}
