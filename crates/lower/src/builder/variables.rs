//! Scopes and variables.

use sluice_ir::{FunctionId, Name, Op, Operand, Span, Variable, VariableId};

use super::Builder;

impl Builder {
    pub fn push_scope(&mut self) {
        self.scopes.push(Vec::new());
    }

    pub fn pop_scope(&mut self) {
        for (name, before) in self.scopes.pop().into_iter().flatten().rev() {
            match before {
                Some(variable) => self.visible.insert(name, variable),
                None => self.visible.remove(&name),
            };
        }
    }

    /// A new variable of the current function, visible by name in the innermost scope.
    pub fn declare(&mut self, name: impl Into<Name>) -> VariableId {
        let name = name.into();
        let variable = self.new_variable(name, self.frame.id);
        self.bind(name, variable);
        variable
    }

    /// Makes `name` mean `variable` until the innermost scope ends.
    pub fn bind(&mut self, name: Name, variable: VariableId) {
        let before = self.visible.insert(name, variable);
        if let Some(scope) = self.scopes.last_mut() {
            scope.push((name, before));
        }
    }

    pub fn lookup(&self, name: Name) -> Option<VariableId> {
        self.visible.get(&name).copied()
    }

    /// A variable that no scope knows by name.
    pub fn new_variable(&mut self, name: Name, owner: FunctionId) -> VariableId {
        let function = self.function_mut(owner);
        let slot = function.variable_count;
        function.variable_count += 1;
        self.module.variables.push(Variable {
            name,
            owner,
            slot,
            shared: false,
            writes: 0,
            sealed: false,
        });
        VariableId::new(self.module.variables.len() - 1)
    }

    pub fn temporary(&mut self) -> VariableId {
        self.new_variable(Name::default(), self.frame.id)
    }

    pub fn variable_mut(&mut self, variable: VariableId) -> &mut Variable {
        &mut self.module.variables[variable.index()]
    }

    pub fn read(&mut self, variable: VariableId, span: Span) -> Operand {
        self.note_use(variable);
        let value = self.emit(Op::Read(variable), span);
        if self.addressed.contains(&variable) {
            self.emit(Op::Dereference(value), span)
        } else {
            value
        }
    }

    pub fn write(&mut self, variable: VariableId, value: Operand, span: Span) {
        if self.addressed.contains(&variable) {
            let pointer = self.address_of(variable, span);
            self.emit(Op::Store { pointer, value }, span);
        } else {
            self.note_use(variable).writes += 1;
            self.emit(Op::Write(variable, value), span);
        }
    }

    /// Gives a parameter the value that its declaration makes of it, which counts as no assignment.
    pub fn refine_parameter(&mut self, parameter: VariableId, value: Operand, span: Span) {
        self.write(parameter, value, span);
        self.variable_mut(parameter).writes = 1;
    }

    /// `&variable`. Reads and writes of the variable that are lowered later go through the pointer.
    pub fn address_of(&mut self, variable: VariableId, span: Span) -> Operand {
        self.addressed.insert(variable);
        self.note_use(variable).writes += 1;
        let value = self.emit(Op::Read(variable), span);
        let pointer = self.emit(Op::Reference(value), span);
        self.emit(Op::Write(variable, pointer), span);
        pointer
    }

    /// Reads the variable that `name` means here, or the free name if there is none.
    pub fn read_name(&mut self, name: Name, span: Span) -> Operand {
        match self.lookup(name) {
            Some(variable) => self.read(variable, span),
            None => self.emit(Op::Free(name), span),
        }
    }

    fn note_use(&mut self, variable: VariableId) -> &mut Variable {
        let user = self.frame.id;
        let variable = self.variable_mut(variable);
        variable.shared |= variable.owner != user;
        variable
    }
}
