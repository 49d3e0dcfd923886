//! Functions and classes.

use sluice_ir::{
    Function, FunctionId, FunctionKind, Name, Parameter, ParameterKind, Span, VariableId,
};

use super::{Builder, Frame};

impl Builder {
    pub fn current_function(&self) -> FunctionId {
        self.frame.id
    }

    pub fn is_top_level(&self) -> bool {
        self.frame.id == FunctionId::TOP_LEVEL
    }

    /// The function that is being built.
    pub fn function(&self) -> &Function {
        self.module.function(self.frame.id)
    }

    pub fn function_mut(&mut self, id: FunctionId) -> &mut Function {
        &mut self.module.functions[id.index()]
    }

    /// Starts a function, with a scope of its own, inside the current one.
    pub fn begin_function(
        &mut self,
        name: Name,
        kind: FunctionKind,
        class: Option<FunctionId>,
        span: Span,
    ) -> FunctionId {
        let id = self.add_function(name, kind, class, span);
        if let Some(class) = class {
            self.function_mut(class).methods.push(id);
        }
        let frame = Frame::new(id, self.scopes.len());
        self.outer_frames.push(std::mem::replace(&mut self.frame, frame));
        self.push_scope();
        id
    }

    pub fn end_function(&mut self) {
        self.seal_function();
        while self.scopes.len() > self.frame.scope_depth {
            self.pop_scope();
        }
        self.frame = self.outer_frames.pop().expect("a function was begun");
    }

    /// Declares a class. It has no body: its static code belongs to the current function.
    pub fn class(&mut self, name: Name, outer_class: Option<FunctionId>, span: Span) -> FunctionId {
        self.add_function(name, FunctionKind::Class, outer_class, span)
    }

    /// A static field of `class`. No scope knows it by name until it is bound.
    pub fn static_field(&mut self, class: FunctionId, name: Name) -> VariableId {
        let variable = self.new_variable(name, self.frame.id);
        self.variable_mut(variable).shared = true;
        self.function_mut(class).statics.push(variable);
        variable
    }

    /// Declares the current function's receiver under `name`.
    pub fn receiver(&mut self, name: impl Into<Name>) -> VariableId {
        let variable = self.declare(name);
        self.variable_mut(variable).writes = 1;
        self.function_mut(self.frame.id).receiver = Some(variable);
        variable
    }

    /// Declares the current function's next parameter. A pattern's has an empty name.
    pub fn parameter(
        &mut self,
        name: Name,
        kind: ParameterKind,
        type_name: Option<Name>,
        span: Span,
    ) -> VariableId {
        let variable = self.declare(name);
        self.variable_mut(variable).writes = 1;
        self.function_mut(self.frame.id).parameters.push(Parameter {
            variable,
            kind,
            span,
            type_name,
            is_copied: false,
        });
        variable
    }

    fn add_function(
        &mut self,
        name: Name,
        kind: FunctionKind,
        class: Option<FunctionId>,
        span: Span,
    ) -> FunctionId {
        let parent = Some(self.frame.id);
        self.module.functions.push(Function {
            name,
            span,
            kind,
            parent,
            class,
            ..Function::default()
        });
        FunctionId::new(self.module.functions.len() - 1)
    }
}
