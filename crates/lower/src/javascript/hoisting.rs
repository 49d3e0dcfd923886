//! Scopes: the names that a list of statements declares before any of it runs.

use oxc_ast::ast::{
    BindingPattern, Class, Declaration, ExportDefaultDeclarationKind, ForStatementInit,
    ForStatementLeft, Function, Statement, VariableDeclaration,
};
use sluice_ir::{Name, Op, VariableId};

use super::{Lowerer, commonjs};

impl<'a> Lowerer<'a> {
    /// Marks the start of a scope: its variables are this one and those made after it.
    pub(super) fn next_variable(&self) -> VariableId {
        VariableId::new(self.builder.module.variables.len())
    }

    /// The statements of a file, function or namespace, which is the scope of their `var`s.
    pub(super) fn body(&mut self, statements: &'a [Statement<'a>], scope: VariableId) {
        self.hoist_vars(statements, scope);
        self.hoist(statements.iter(), scope);
        self.statements(statements);
    }

    pub(super) fn block(&mut self, statements: &'a [Statement<'a>]) {
        self.scoped(|this| {
            this.hoist(statements.iter(), this.next_variable());
            this.statements(statements);
        });
    }

    /// Declares the names of a block, and gives its imports, types and functions their values.
    pub(super) fn hoist(
        &mut self,
        statements: impl Iterator<Item = &'a Statement<'a>> + Clone,
        scope: VariableId,
    ) {
        for statement in statements.clone() {
            if let Statement::ImportDeclaration(import) = statement {
                self.import_declaration(import, scope);
            } else if let Some(declaration) = declaration_of(statement) {
                self.declare_values(declaration, scope);
            } else if let Some(id) =
                function_of(statement).and_then(|function| function.id.as_ref())
            {
                self.declare_once(&id.name, scope);
            } else if let Some(id) = default_class_of(statement).and_then(|class| class.id.as_ref())
            {
                self.declare_type(&id.name, scope);
            }
        }
        self.hoist_types(statements.clone(), scope);
        if self.page.is_some() {
            self.survey_component(statements.clone(), scope);
        }
        for function in statements.filter_map(function_of) {
            if let Some(id) = &function.id {
                let (name, span) = (Name::from(&id.name), self.span(function));
                let id = self.plain_function(function, name);
                let (variable, value) = (self.variable(name), self.emit(Op::Function(id), span));
                self.builder.write(variable, value, span);
            }
        }
    }

    pub(super) fn declare_once(&mut self, name: &str, scope: VariableId) -> VariableId {
        let name = Name::from(name);
        self.declared_in(name, scope).unwrap_or_else(|| {
            let variable = self.builder.declare(name);
            self.builder.variable_mut(variable).sealed = self.is_module;
            variable
        })
    }

    pub(super) fn declared_in(&self, name: Name, scope: VariableId) -> Option<VariableId> {
        self.builder.lookup(name).filter(|&variable| variable >= scope)
    }

    /// Declares a name that a type annotation may use.
    pub(super) fn declare_type(&mut self, name: &str, scope: VariableId) -> VariableId {
        let variable = self.declare_once(name, scope);
        self.type_variables.insert(variable);
        variable
    }

    pub(super) fn declare_pattern(&mut self, pattern: &BindingPattern<'a>, scope: VariableId) {
        pattern.all_binding_identifiers(&mut |id| {
            self.declare_once(&id.name, scope);
            true
        });
    }

    /// Declares the names of a `let` or `const`; a `var` is declared with its function.
    pub(super) fn declare_lexical(
        &mut self,
        declaration: &VariableDeclaration<'a>,
        scope: VariableId,
    ) {
        if !declaration.kind.is_var() {
            self.declare_variables(declaration, scope);
        }
    }

    fn declare_values(&mut self, declaration: &Declaration<'a>, scope: VariableId) {
        match (declaration, declaration.id()) {
            (Declaration::VariableDeclaration(variables), _) => {
                self.declare_lexical(variables, scope)
            }
            (
                Declaration::ClassDeclaration(_) | Declaration::TSImportEqualsDeclaration(_),
                Some(id),
            ) => {
                self.declare_type(&id.name, scope);
            }
            (
                Declaration::TSInterfaceDeclaration(_) | Declaration::TSTypeAliasDeclaration(_),
                _,
            ) => {}
            (_, Some(id)) => _ = self.declare_once(&id.name, scope),
            (_, None) => {}
        }
    }

    fn declare_variables(&mut self, declaration: &VariableDeclaration<'a>, scope: VariableId) {
        for declarator in &declaration.declarations {
            self.declare_pattern(&declarator.id, scope);
            if let Some(id) = declarator.id.get_binding_identifier()
                && let Some(specifier) = declarator.init.as_ref().and_then(commonjs::required)
            {
                let variable = self.declare_type(&id.name, scope);
                self.module_variables.insert(variable, self.builder.import(specifier));
            }
        }
    }

    fn hoist_vars(&mut self, statements: &'a [Statement<'a>], scope: VariableId) {
        let mut pending: Vec<&Statement<'a>> = Vec::new();
        let mut outermost = statements.iter();
        while let Some(statement) = pending.pop().or_else(|| outermost.next()) {
            if let Some(variables) = variables_of(statement).filter(|found| found.kind.is_var()) {
                self.declare_variables(variables, scope);
            }
            match statement {
                Statement::BlockStatement(block) => pending.extend(&block.body),
                Statement::IfStatement(it) => {
                    pending.extend(it.alternate.iter().chain([&it.consequent]))
                }
                Statement::ForStatement(it) => pending.push(&it.body),
                Statement::ForInStatement(it) => pending.push(&it.body),
                Statement::ForOfStatement(it) => pending.push(&it.body),
                Statement::WhileStatement(it) => pending.push(&it.body),
                Statement::DoWhileStatement(it) => pending.push(&it.body),
                Statement::LabeledStatement(it) => pending.push(&it.body),
                Statement::WithStatement(it) => pending.push(&it.body),
                Statement::SwitchStatement(it) => {
                    pending.extend(it.cases.iter().flat_map(|case| &case.consequent));
                }
                Statement::TryStatement(it) => {
                    pending.extend(&it.block.body);
                    pending.extend(it.handler.iter().flat_map(|handler| &handler.body.body));
                    pending.extend(it.finalizer.iter().flat_map(|block| &block.body));
                }
                _ => {}
            }
        }
    }
}

/// What a statement declares, exported or not. `declare` only describes what exists elsewhere.
pub(super) fn declaration_of<'a>(statement: &'a Statement<'a>) -> Option<&'a Declaration<'a>> {
    let declaration = match statement {
        Statement::ExportDeclaration(export) => &export.declaration,
        _ => statement.as_declaration()?,
    };
    (!declaration.declare()).then_some(declaration)
}

fn function_of<'a>(statement: &'a Statement<'a>) -> Option<&'a Function<'a>> {
    let function = match (statement, declaration_of(statement)) {
        (_, Some(Declaration::FunctionDeclaration(function))) => function,
        (Statement::ExportDefaultDeclaration(export), _) => match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => function,
            _ => return None,
        },
        _ => return None,
    };
    function.body.is_some().then_some(function)
}

fn default_class_of<'a>(statement: &'a Statement<'a>) -> Option<&'a Class<'a>> {
    let Statement::ExportDefaultDeclaration(export) = statement else { return None };
    let ExportDefaultDeclarationKind::ClassDeclaration(class) = &export.declaration else {
        return None;
    };
    Some(class)
}

/// The variables that a statement declares, in a loop's head too.
fn variables_of<'a>(statement: &'a Statement<'a>) -> Option<&'a VariableDeclaration<'a>> {
    let left = match statement {
        Statement::ForInStatement(it) => &it.left,
        Statement::ForOfStatement(it) => &it.left,
        Statement::ForStatement(it) => {
            let ForStatementInit::VariableDeclaration(variables) = it.init.as_ref()? else {
                return None;
            };
            return Some(variables);
        }
        _ => {
            let Declaration::VariableDeclaration(variables) = declaration_of(statement)? else {
                return None;
            };
            return Some(variables);
        }
    };
    let ForStatementLeft::VariableDeclaration(variables) = left else { return None };
    Some(variables)
}
