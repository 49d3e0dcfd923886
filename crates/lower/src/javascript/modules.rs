//! `import` and `export`.

use oxc_ast::ast::{
    Declaration, ExportAllDeclaration, ExportDefaultDeclaration, ExportDefaultDeclarationKind,
    ExportFromDeclaration, ExportNamedDeclaration, Expression, ImportDeclaration,
    ImportDeclarationSpecifier, TSImportEqualsDeclaration, TSModuleReference,
};
use sluice_ir::{FunctionId, ImportId, Name, Op, Operand, Span, VariableId};

use super::Lowerer;
use crate::control::Lowering;

impl<'a> Lowerer<'a> {
    /// The import whose whole module `operand` is known to be.
    pub(super) fn imported_module(&self, operand: Operand) -> Option<ImportId> {
        match self.builder.definition(operand)? {
            Op::Import { import, default: false } => Some(*import),
            Op::Read(variable) => self.module_variables.get(variable).copied(),
            _ => None,
        }
    }

    pub(super) fn import_declaration(
        &mut self,
        declaration: &'a ImportDeclaration<'a>,
        scope: VariableId,
    ) {
        let import = self.builder.import(declaration.source.value.as_str());
        for specifier in declaration.specifiers.iter().flatten() {
            let (variable, span) =
                (self.declare_type(&specifier.local().name, scope), self.span(specifier));
            let default =
                matches!(specifier, ImportDeclarationSpecifier::ImportDefaultSpecifier(_));
            let mut value = self.emit(Op::Import { import, default }, span);
            if let ImportDeclarationSpecifier::ImportSpecifier(named) = specifier {
                value = self.field(value, Operand::text(named.imported.name().as_str()), span);
            } else if !default {
                self.module_variables.insert(variable, import);
            } else if let Some(page) = &mut self.page {
                page.imports.insert(Name::from(&specifier.local().name), import);
            }
            self.builder.write(variable, value, span);
        }
    }

    pub(super) fn import_equals(&mut self, declaration: &'a TSImportEqualsDeclaration<'a>) {
        let span = self.span(declaration);
        let value = match &declaration.module_reference {
            TSModuleReference::ExternalModuleReference(it) => {
                self.builder.import_value(&it.expression.value, span)
            }
            TSModuleReference::IdentifierReference(it) => self.identifier(&it.name, span),
            TSModuleReference::QualifiedName(it) => {
                let outer = self.named_class(&it.left).unwrap_or(Operand::Unknown);
                self.field(outer, Operand::text(it.right.name.as_str()), span)
            }
        };
        let variable = self.variable(Name::from(&declaration.id.name));
        self.builder.write(variable, value, span);
    }

    /// `import(source)`. Models know one with a computed source as a call of `import`.
    pub(super) fn dynamic_import(&mut self, source: &'a Expression<'a>, span: Span) -> Operand {
        let source = self.expression(source);
        if let Some(specifier) = source.as_text() {
            return self.builder.import_value(specifier, span);
        }
        self.builder.call_free("import", &[source], span)
    }

    pub(super) fn export_declaration(&mut self, declaration: &Declaration<'a>) {
        for name in declared_names(declaration) {
            self.export_variable(name, name);
        }
    }

    pub(super) fn export_names(&mut self, export: &ExportNamedDeclaration<'a>) {
        for specifier in &export.specifiers {
            self.export_variable(
                Name::from(&specifier.exported.name()),
                Name::from(&specifier.local.name()),
            );
        }
    }

    pub(super) fn export_from(&mut self, export: &ExportFromDeclaration<'a>) {
        for specifier in &export.specifiers {
            let span = self.span(specifier);
            let module = self.builder.import_value(&export.source.value, span);
            let value = self.field(module, Operand::text(specifier.local.name().as_str()), span);
            self.export_value(Name::from(&specifier.exported.name()), value, span);
        }
    }

    pub(super) fn export_all(&mut self, export: &ExportAllDeclaration<'a>) {
        let span = self.span(export);
        if let Some(exported) = &export.exported {
            let module = self.builder.import_value(&export.source.value, span);
            self.export_value(Name::from(&exported.name()), module, span);
        } else {
            let import = self.builder.import(export.source.value.as_str());
            self.builder.module.reexports.push(import);
        }
    }

    pub(super) fn export_default(&mut self, export: &'a ExportDefaultDeclaration<'a>) {
        let (default, span) = (Name::from("default"), self.span(export));
        let value = match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => match &function.id {
                Some(id) => return self.export_variable(default, Name::from(&id.name)),
                None if function.body.is_none() => return,
                None => self.function_expression(function, default),
            },
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(it) => {
                return self.export_variable(default, Name::from(&it.id.name));
            }
            ExportDefaultDeclarationKind::ClassDeclaration(class) => self.class(class, default),
            expression => {
                self.note_statement(export);
                if let Some(page) = &mut self.page {
                    page.options = expression.as_expression();
                }
                self.named(expression.to_expression(), default)
            }
        };
        self.export_value(default, value, span);
    }

    fn export_variable(&mut self, exported: Name, local: Name) {
        if let Some(variable) = self.builder.lookup(local) {
            self.export(exported, variable);
        }
    }

    fn export_value(&mut self, exported: Name, value: Operand, span: Span) {
        let variable = self.builder.new_variable(exported, FunctionId::TOP_LEVEL);
        self.builder.write(variable, value, span);
        self.export(exported, variable);
    }

    fn export(&mut self, exported: Name, variable: VariableId) {
        // Each overload of a function exports it again.
        if self.builder.module.exports.last() != Some(&(exported, variable)) {
            self.builder.variable_mut(variable).sealed = true;
            self.builder.export(exported, variable);
        }
    }
}

pub(super) fn declared_names(declaration: &Declaration<'_>) -> Vec<Name> {
    let identifiers = match declaration {
        Declaration::VariableDeclaration(variables) => {
            variables.declarations.iter().flat_map(|it| it.id.get_binding_identifiers()).collect()
        }
        other => Vec::from_iter(other.id()),
    };
    identifiers.into_iter().map(|id| Name::from(&id.name)).collect()
}
