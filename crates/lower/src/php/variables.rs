//! Scopes, and the reading and writing of variables.

use rustc_hash::FxHashMap;
use sluice_ir::{FunctionId, Name, Op, Operand, Span, VariableId};

use super::Lowerer;
use super::output::Page;
use super::survey::{Survey, Usage};
use super::symbols::Symbol;
use super::syntax::Node;
use crate::builder::Label;

/// What a variable's name stands for.
#[derive(Clone, Copy)]
pub enum Binding<'t> {
    Variable(VariableId),
    Global(&'t str),
}

/// The body being lowered. PHP's functions see nothing of the code around them.
#[derive(Default)]
pub struct Scope<'t> {
    pub survey: Survey<'t>,
    pub bindings: FxHashMap<&'t str, Binding<'t>>,
    /// The object through which variables are shared with included files.
    pub shared: Option<VariableId>,
    /// The variables that may differ from that object's.
    pub unshared: Vec<&'t str>,
    /// Of a script: where its `return` goes, and what holds the value.
    pub script_end: Option<(Label, VariableId)>,
    /// The type that the function declares for its result.
    pub result_type: Option<Node<'t>>,
    pub page: Page,
    /// For some arrays, a variable that says whether anything has been added.
    pub filled: FxHashMap<&'t str, VariableId>,
    /// For each enclosing loop or `switch`, whether it is a loop.
    pub breakables: Vec<bool>,
    /// How many conditions and loops enclose the code.
    pub branches: u32,
    /// A loop's own variables are being set, which no function means when it names a global.
    pub is_binding_element: bool,
}

impl<'t> Scope<'t> {
    pub fn of(body: Node<'t>) -> Self {
        let page = Page::starting_at(body.span().start);
        Self { survey: Survey::of(body), page, ..Self::default() }
    }

    pub fn usage(&self, name: &str) -> Usage<'t> {
        self.survey.positions.get(name).map(|&at| self.survey.usages[at]).unwrap_or_default()
    }

    pub fn bind(&mut self, name: &'t str, binding: Binding<'t>) {
        self.bindings.insert(name, binding);
    }

    pub fn bound(&self, name: &str) -> Option<Binding<'t>> {
        self.bindings.get(name).copied()
    }

    pub fn is_script(&self) -> bool {
        self.script_end.is_some()
    }
}

pub fn is_superglobal(name: &str) -> bool {
    matches!(
        name,
        "_GET" | "_POST" | "_REQUEST" | "_COOKIE" | "_SERVER" | "_FILES" | "_SESSION" | "_ENV"
    )
}

impl<'t> Lowerer<'t> {
    pub fn in_scope(&mut self, scope: Scope<'t>, lower: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.scope, scope);
        lower(self);
        self.scope = outer;
    }

    pub fn binding(&mut self, name: &'t str) -> Binding<'t> {
        if let Some(binding) = self.scope.bound(name) {
            return binding;
        }
        let binding = if self.scope.is_script() && self.file.globals.contains(name) {
            self.global(name)
        } else {
            let owner = self.builder.current_function();
            Binding::Variable(self.builder.new_variable(name.into(), owner))
        };
        self.scope.bind(name, binding);
        binding
    }

    /// Declares that the program has this global. The resolver picks one file to hold it.
    pub fn global(&mut self, name: &'t str) -> Binding<'t> {
        self.globals.entry(name).or_insert_with(|| {
            let spelled = Symbol::Global.named(name);
            let variable = self.builder.new_variable(spelled, FunctionId::TOP_LEVEL);
            self.builder.variable_mut(variable).writes = u32::MAX;
            self.builder.export(spelled, variable);
            variable
        });
        Binding::Global(name)
    }

    fn has_global_variables(&self) -> bool {
        self.scope.is_script() && !self.is_blade()
    }

    pub fn read_variable(&mut self, name: &'t str, span: Span) -> Operand {
        if is_superglobal(name) && self.scope.bound(name).is_none() {
            return self.builder.emit(Op::Free(Symbol::Global.named(name)), span);
        }
        let binding = self.binding(name);
        let value = self.read_binding(binding, span);
        // A script's variables are globals, which a function in another file may have set.
        if self.has_global_variables()
            && matches!(binding, Binding::Variable(_))
            && !self.scope.usage(name).is_written()
        {
            let global = self.import(Symbol::AssignedGlobal, name, span);
            return self.builder.emit(Op::Either(value, global), span);
        }
        value
    }

    pub fn read_binding(&mut self, binding: Binding<'t>, span: Span) -> Operand {
        match binding {
            Binding::Variable(variable) => self.builder.read(variable, span),
            Binding::Global(name) => self.import(Symbol::Global, name, span),
        }
    }

    pub fn write_variable(&mut self, name: &'t str, value: Operand, span: Span) {
        // A superglobal becomes a variable of this scope only where it is surely replaced.
        if is_superglobal(name) && self.scope.branches > 0 && self.scope.bound(name).is_none() {
            return;
        }
        let binding = self.binding(name);
        self.write_binding(binding, value, span);
        self.note_unshared(name);
        let is_global = self.has_global_variables() && !self.scope.is_binding_element;
        if is_global && matches!(binding, Binding::Variable(_)) {
            self.write_binding(Binding::Global(name), value, span);
        }
    }

    pub fn write_binding(&mut self, binding: Binding<'t>, value: Operand, span: Span) {
        match binding {
            Binding::Variable(variable) => self.builder.write(variable, value, span),
            Binding::Global(name) => {
                if let Some(&variable) = self.globals.get(name).filter(|_| !self.scope.is_script())
                {
                    self.builder.export(Symbol::AssignedGlobal.named(name), variable);
                }
                let owner = self.import(Symbol::GlobalOwner, name, span);
                let key = Operand::text(Symbol::Global.named(name));
                self.builder.set_field(owner, key, value, span);
            }
        }
    }

    /// The value as if read from a variable of this name, which is what models know it by.
    pub fn under_name(&mut self, name: impl Into<Name>, value: Operand, span: Span) -> Operand {
        let variable = self.builder.new_variable(name.into(), self.builder.current_function());
        self.builder.write(variable, value, span);
        self.builder.read(variable, span)
    }

    pub fn this(&mut self, span: Span) -> Option<Operand> {
        self.scope.bound("this").map(|this| self.read_binding(this, span))
    }
}
