//! Namespaces, `use`, and the names of classes, functions and constants.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use sluice_ir::{FunctionId, Name, Op, Operand, Span, VariableId};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::literals::plain_text;
use super::symbols::{Symbol, split_name};
use super::syntax::Node;
use crate::control::Lowering;

/// A namespace, and what has been imported into it so far.
#[derive(Default)]
pub struct Namespace<'t> {
    pub name: &'t str,
    /// Full names by their aliases, which are spelled as symbols and in lower case.
    aliases: std::cell::RefCell<FxHashMap<Name, String>>,
}

impl Namespace<'_> {
    pub fn qualify(&self, name: &str) -> String {
        if self.name.is_empty() { name.to_owned() } else { [self.name, name].join("\\") }
    }

    fn alias(&self, symbol: Symbol, name: &str) -> Option<String> {
        let aliases = self.aliases.borrow();
        if aliases.is_empty() {
            return None;
        }
        aliases.get(&symbol.named(&name.to_ascii_lowercase())).cloned()
    }

    /// The full name that `written` means, unless it is bare and not imported.
    fn explicit(&self, symbol: Symbol, written: &str) -> Option<String> {
        Some(match written.split_once('\\') {
            None => self.alias(symbol, written)?,
            Some(("", absolute)) => absolute.to_owned(),
            Some((first, rest)) if first.eq_ignore_ascii_case("namespace") => self.qualify(rest),
            Some((first, rest)) => match self.alias(Symbol::Class, first) {
                Some(start) => format!("{start}\\{rest}"),
                None => self.qualify(written),
            },
        })
    }

    fn full_name(&self, symbol: Symbol, written: &str) -> String {
        self.explicit(symbol, written).unwrap_or_else(|| self.qualify(written))
    }
}

/// Declarations.
impl<'t> Lowerer<'t> {
    pub fn enter_namespace(&mut self, node: Node<'t>) {
        let name = node.own_name();
        self.namespace = Rc::new(Namespace { name, ..Namespace::default() });
        if !name.is_empty() {
            self.open(Symbol::Namespace.named(name));
        }
        node.all(Role::Body).for_each(|body| self.statement(body));
    }

    pub fn open_outer_namespaces(&mut self) {
        for symbol in [Symbol::Namespace, Symbol::Models, Symbol::Fallbacks] {
            self.open(symbol.named(""));
        }
    }

    fn open(&mut self, specifier: Name) {
        let known = self.builder.module.imports.len();
        let import = self.builder.import(specifier);
        if import.index() >= known {
            self.builder.module.open_imports.push(import);
        }
    }

    pub fn use_names(&mut self, node: Node<'t>) {
        let symbol_of = |node: Node<'_>| {
            node.tokens().find_map(|token| match token.to_ascii_lowercase().as_str() {
                "function" => Some(Symbol::Function),
                "const" => Some(Symbol::Constant),
                _ => None,
            })
        };
        let prefix = node.find(Kind::Name).map_or("", Node::text);
        let list = node.get(Role::Body).unwrap_or(node);
        // In a list without braces, the grammar gives the keyword to the first clause.
        let common = symbol_of(node).or_else(|| symbol_of(node.find(Kind::UseClause)?));
        for clause in list.all_of(Kind::UseClause) {
            let Some(name) = clause.first().map(Node::text) else { continue };
            let alias = clause.get(Role::Alias).map_or(split_name(name).1, Node::text);
            let symbol = symbol_of(clause).or(common).unwrap_or(Symbol::Class);
            let full = format!("{prefix}\\{name}").trim_start_matches('\\').to_owned();
            let alias = symbol.named(&alias.to_ascii_lowercase());
            self.namespace.aliases.borrow_mut().insert(alias, full);
        }
    }

    /// Exports a value that never changes.
    pub fn define(&mut self, name: Name, value: Operand, span: Span) -> VariableId {
        let variable = self.builder.new_variable(name, FunctionId::TOP_LEVEL);
        self.builder.variable_mut(variable).sealed = true;
        self.builder.export(name, variable);
        self.builder.write(variable, value, span);
        variable
    }

    pub fn declare_constants(&mut self, node: Node<'t>) {
        for element in node.all_of(Kind::ConstantElement) {
            if let Some((Some(name), value)) = element.key_and_value() {
                self.declare_constant(&self.namespace.qualify(name.text()), value);
            }
        }
    }

    /// `define('NAME', value)`, where the value needs no variables.
    pub fn declare_defined(&mut self, call: Node<'t>) {
        if let Some((name, value)) = call.argument(0).and_then(plain_text).zip(call.argument(1)) {
            self.declare_constant(&name, value);
        }
    }

    /// Each installation has its own settings, so a constant never rules out a branch.
    pub fn declare_constant(&mut self, name: &str, value: Node<'t>) {
        self.note_path_constant(name, value);
        let is_from_variable = value.text().contains('$') && !value.text().contains("$_");
        let (span, mut value) = (value.span(), self.expression(value));
        // An installer makes constants of its form's fields, but only while it runs.
        if is_from_variable {
            value = self.builder.call_free("php:unlikely", &[value], span);
        }
        let value = self.builder.emit(Op::Either(value, Operand::Unknown), span);
        self.define(Symbol::Constant.named(name), value, span);
    }
}

/// Uses.
impl<'t> Lowerer<'t> {
    pub fn import(&mut self, symbol: Symbol, name: &str, span: Span) -> Operand {
        self.builder.import_value(symbol.named(name), span)
    }

    /// The class that a name or an expression stands for.
    pub fn class_of(&mut self, node: Node<'t>) -> Operand {
        let span = node.span();
        match (node.kind(), self.class) {
            (Kind::Name, Some(class)) if node.is_name("self") || node.is_name("static") => {
                self.builder.emit(Op::Function(class.id), span)
            }
            (Kind::Name, Some(class)) if node.is_name("parent") => {
                class.parent.map_or(Operand::Unknown, |parent| self.named_class(parent))
            }
            (Kind::Name, _) => self.named_class(node),
            _ => self.expression(node),
        }
    }

    pub fn named_class(&mut self, name: Node<'t>) -> Operand {
        let full = self.namespace.full_name(Symbol::Class, name.text());
        self.import(Symbol::Class, &full, name.span())
    }

    /// The lower-case name of a function that is built in, global, or in the current namespace.
    pub fn bare_function(&self, written: &str) -> Result<Name, String> {
        match self.namespace.explicit(Symbol::Function, written) {
            Some(full) if full.contains('\\') => Err(full),
            Some(global) => Ok(lower_case(&global)),
            None => Ok(lower_case(written)),
        }
    }

    pub fn named_function(&mut self, written: &str, span: Span) -> Operand {
        match self.bare_function(written) {
            Ok(name) => self.builder.emit(Op::Free(name), span),
            Err(full) => self.import(Symbol::Function, &full, span),
        }
    }

    pub fn constant(&mut self, node: Node<'t>) -> Operand {
        match node.text().trim_start_matches('\\') {
            "PHP_EOL" => Operand::text("\n"),
            "DIRECTORY_SEPARATOR" => Operand::text("/"),
            "__DIR__" | "__FILE__" => {
                let root = Operand::text("/");
                self.builder.emit(Op::Concat([root, Operand::Unknown].into()), node.span())
            }
            "__CLASS__" if let Some(class) = self.class => {
                self.builder.emit(Op::Function(class.id), node.span())
            }
            _ if node.is_name("exit") || node.is_name("die") => self.exit(None, node.span()),
            _ => {
                let full = self.namespace.full_name(Symbol::Constant, node.text());
                self.import(Symbol::Constant, &full, node.span())
            }
        }
    }
}

pub fn lower_case(name: &str) -> Name {
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        name.to_ascii_lowercase().into()
    } else {
        name.into()
    }
}
