//! Functions, methods, lambdas and their parameters.

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{FunctionId, FunctionKind, Name, Op, Operand, ParameterKind, Span, VariableId};

use super::Lowerer;
use super::classes::{ClassName, DESTRUCTOR};
use super::grammar::{Kind, Node, Role};
use super::loops::Scan;
use super::preprocess::{REST, is_macro_like};
use super::types::{Base, Declared, Type};
use crate::builder::Label;
use crate::control::Lowering;

/// What is known of the function being lowered.
#[derive(Default)]
pub struct Frame<'t> {
    pub class: Option<ClassName>,
    pub result: Type<'t>,

    /// The label of each `case`, by where it starts.
    pub cases: FxHashMap<u32, Label>,
    /// The loops around this code that go through the characters of a string.
    pub scans: Vec<Scan>,
    /// For a pointer, a variable that stands for its position until it next moves.
    pub positions: FxHashMap<VariableId, VariableId>,
    /// The numbers and characters whose addresses have been given to calls.
    pub outputs: FxHashSet<VariableId>,
    /// The objects of the open blocks that were constructed from arguments.
    pub objects: Vec<(VariableId, Span)>,
    /// What `strtok` was last given.
    pub tokenised: Option<VariableId>,
    /// The condition of a loop is being lowered.
    pub is_counting: bool,
}

impl<'t> Lowerer<'t> {
    /// Lowers a function whose parameters and code `lower` supplies.
    pub fn body(
        &mut self,
        name: Name,
        kind: FunctionKind,
        class: Option<ClassName>,
        span: Span,
        lower: impl FnOnce(&mut Self),
    ) -> FunctionId {
        let member_of =
            class.filter(|_| kind != FunctionKind::Plain).map(|it| self.known.classes[it].id);
        let id = self.builder.begin_function(name, kind, member_of, span);
        let outer = std::mem::replace(&mut self.frame, Frame { class, ..Frame::default() });
        if member_of.is_some() && kind != FunctionKind::StaticMethod {
            self.builder.receiver("this");
        }
        lower(self);
        let frame = std::mem::replace(&mut self.frame, outer);
        frame.cases.into_values().for_each(|unreached| self.builder.place(unreached));
        self.builder.end_function();
        id
    }

    pub fn function(&mut self, node: Node<'t>) -> FunctionId {
        self.note_statement(node);
        let declared = self.sole_declared(node);
        let class = declared.name.filter(|_| self.is_cpp()).and_then(|it| self.class_of_method(it));
        let (name, outer) = (declared.own_name(), self.scope);
        let kind = match class {
            None => FunctionKind::Plain,
            Some(class) if class.rsplit("::").next() == Some(&name) => FunctionKind::Constructor,
            Some(_) if node.has_modifier("static") => FunctionKind::StaticMethod,
            Some(_) => FunctionKind::Method,
        };
        let name = if name.starts_with(DESTRUCTOR) { DESTRUCTOR.into() } else { name };
        self.scope = class.map_or(outer, Name::from);
        let id = self.body(name, kind, class, node.span(), |this| {
            this.frame.result = declared.kind;
            this.parameters(declared.parameters, node);
            node.all_of(Kind::FieldInitializers).for_each(|list| this.initialize_fields(list));
            node.get(Role::Body)
                .or_else(|| node.find(Kind::Try))
                .into_iter()
                .for_each(|it| this.statement(it));
        });
        self.scope = outer;
        id
    }

    pub fn lambda(&mut self, node: Node<'t>) -> Operand {
        self.builder.push_scope();
        for capture in node.items(Role::Captures).filter(|it| it.kind() == Kind::Capture) {
            let (Some(name), Some(value)) = (capture.get(Role::Left), capture.get(Role::Right))
            else {
                continue;
            };
            let value = self.expression(value);
            let variable = self.builder.declare(name.name());
            self.builder.write(variable, value, capture.span());
        }
        let id = self.body(
            Name::default(),
            FunctionKind::Plain,
            self.frame.class,
            node.span(),
            |this| {
                this.parameters(
                    node.get(Role::Declarator).and_then(|it| it.get(Role::Parameters)),
                    node,
                );
                node.get(Role::Body).into_iter().for_each(|body| this.statement(body));
            },
        );
        self.builder.pop_scope();
        self.builder.emit(Op::Function(id), node.span())
    }

    fn parameters(&mut self, list: Option<Node<'t>>, function: Node<'t>) {
        let Some(list) = list.filter(|list| list.text() != "( void )") else { return };
        // An old-style definition lists names, and declares them before its body.
        let separate: FxHashMap<Name, Declared<'t>> = (function.all_of(Kind::Declaration))
            .flat_map(|declaration| self.declared(declaration))
            .map(|declared| (declared.own_name(), declared))
            .collect();
        for node in list.children() {
            let mut declared = self.sole_declared(node);
            match node.kind() {
                Kind::Parameter => self.parameter(declared, node),
                Kind::Identifier => {
                    declared.name = Some(node);
                    self.parameter(separate.get(&node.name()).copied().unwrap_or(declared), node);
                }
                Kind::ParameterPack => {
                    self.builder.parameter(
                        declared.own_name(),
                        ParameterKind::Rest,
                        None,
                        node.span(),
                    );
                }
                _ => {}
            }
        }
        if list.text().ends_with("... )") {
            self.builder.parameter(REST.into(), ParameterKind::Rest, None, list.span());
        }
    }

    fn parameter(&mut self, declared: Declared<'t>, node: Node<'t>) {
        let (kind, span) = (Type { array: None, ..declared.kind }, node.span());
        let variable =
            self.builder.parameter(declared.own_name(), ParameterKind::Positional, None, span);
        if declared.name.is_none() || declared.parameters.is_some() {
            return;
        }
        let is_reference = kind.is_reference && !node.has_modifier("const");
        self.known.variable_types.insert(variable, Type { is_reference, ..kind });
        let is_output = is_reference && !matches!(kind.base, Base::Named(_));
        if is_output {
            self.builder.address_of(variable, span);
        } else if kind.is_number()
            || matches!(kind.base, Base::Named(_))
            || declared.value.is_some()
        {
            let mut value = self.builder.read(variable, span);
            if let Some(default) = declared.value {
                let default = self.expression(default);
                value = self.builder.emit(Op::Either(value, default), span);
            }
            let value = self.typed(value, kind, span);
            self.builder.refine_parameter(variable, value, span);
        }
    }

    pub fn return_statement(&mut self, node: Node<'t>) {
        let (span, kind) = (node.span(), self.frame.result);
        let Some(result) = node.first() else {
            return self.leave(Operand::NULL, node);
        };
        let is_integral =
            kind.is_number() || matches!(kind.base, Base::Named(_)) && !kind.is_pointer();
        let bare = result.without_parentheses();
        let is_constant = |it: Node<'t>| {
            it.kind() == Kind::Number
                || it.is_name() && is_macro_like(it.last_name()) && self.local(it).is_none()
        };
        // A status is a boolean, so that it can carry what the function has checked.
        let value = if is_integral
            && (bare.text().starts_with('-') && bare.first().is_none_or(is_constant))
        {
            Operand::boolean(true)
        } else if is_integral && is_constant(bare) && (kind.is_number() || !self.is_cpp()) {
            let status = self.expression(bare);
            let negated = self.builder.emit(Op::Not(status), span);
            self.builder.emit(Op::Not(negated), span)
        } else {
            let value = self.value_for(result, kind);
            if kind.is_number() { self.typed(value, kind, span) } else { value }
        };
        self.leave(value, node);
    }

    /// A `return` that a macro's author wrote leaves the function that uses the macro.
    fn leave(&mut self, value: Operand, node: Node<'t>) {
        if self.is_in_macro() && self.builder.depth > 2 {
            self.builder.throw(Operand::Unknown);
        } else {
            self.builder.return_value(value, node.span());
        }
    }

    pub fn is_in_macro(&self) -> bool {
        matches!(self.frame.result.base, Base::Macro)
    }
}
