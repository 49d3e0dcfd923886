//! Functions, methods, closures and their parameters.

use sluice_ir::{FunctionId, FunctionKind, Name, Op, Operand, ParameterKind, Span, VariableId};

use super::Lowerer;
use super::exits::{Later, Output};
use super::grammar::{Kind, Role};
use super::syntax::{Node, Slot};
use super::types::Class;
use crate::builder::Label;

/// What the lowering knows of the function that it is in.
#[derive(Default)]
pub struct Body<'t> {
    /// How many variables there were when the innermost scope began.
    pub scope_start: usize,
    pub results: Vec<Output<'t>>,
    pub deferred: Vec<Later>,
    pub goroutines: Vec<Later>,

    /// The variables that the enclosing conditions have found to hold an error.
    pub failed: Vec<VariableId>,
    /// Where a panic goes once a deferred call recovers from it, and what then holds its value.
    pub recovery: Option<(Label, VariableId)>,
    /// What `recover()` reads in this closure: a variable of the function that defers it.
    pub recovered: Option<VariableId>,
}

impl<'t> Lowerer<'t> {
    pub fn function_declaration(&mut self, node: Node<'t>) {
        self.note_statement(node);
        let (name, span) = (node.own_name(), node.span());
        if let Some(receiver) = Slot::all(node.get(Role::Receiver)).next() {
            let class = self.receiver_class(receiver.declared.bare_type());
            self.function(node, name, FunctionKind::Method, Some(class));
            return;
        }
        let id = self.function(node, name, FunctionKind::Plain, None);
        let declared = self.builder.lookup(name);
        if let Some(variable) = declared.filter(|_| self.builder.is_top_level()) {
            let value = self.builder.emit(Op::Function(id), span);
            self.builder.write(variable, value, span);
        }
    }

    pub fn closure(&mut self, node: Node<'t>, name: Name) -> Operand {
        let id = self.function(node, name, FunctionKind::Plain, None);
        self.builder.emit(Op::Function(id), node.span())
    }

    pub fn function(
        &mut self,
        node: Node<'t>,
        name: Name,
        kind: FunctionKind,
        class: Option<FunctionId>,
    ) -> FunctionId {
        let id = self.builder.begin_function(name, kind, class, node.span());
        self.builder.function_mut(id).is_private = !name.starts_with(char::is_uppercase);
        let outer = std::mem::take(&mut self.body);
        self.body.scope_start = self.builder.module.variables.len();
        self.bind_type_parameters(node);
        let receiver = Slot::all(node.get(Role::Receiver)).next();
        if let Some(receiver) = receiver {
            self.receiver(receiver);
        }
        self.signature(node, receiver);
        let body = node.get(Role::Body);
        self.builder.function_mut(id).is_abstract = body.is_none_or(|body| self.is_stub(body));
        match body {
            Some(body) => self.statements(body),
            None => self.return_unknown(node.span()),
        }
        self.finish_body();
        let recovered = std::mem::replace(&mut self.body, outer).recovered;
        self.builder.end_function();
        if let Some(variable) = recovered {
            self.catch_panics(variable, node.span());
        }
        id
    }

    fn receiver(&mut self, slot: Slot<'t>) {
        let declared = slot.declared;
        let generic = if declared.kind() == Kind::PointerType { declared.first() } else { None };
        for parameter in generic.unwrap_or(declared).items(Role::TypeArguments) {
            self.bind_type(parameter.bare_type(), None);
        }
        let variable = self.builder.receiver(slot.name.map(Node::name).unwrap_or_default());
        self.origins.insert(variable, declared);
    }

    /// Finds every type's class before any name is declared, since `url *url.URL` is common.
    fn signature(&mut self, node: Node<'t>, receiver: Option<Slot<'t>>) {
        let parameters: Vec<Slot<'t>> = Slot::all(node.get(Role::Parameters)).collect();
        let mut classes: Vec<Option<Class>> =
            parameters.iter().map(|slot| self.class_of(slot.declared)).collect();
        let message = receiver.and_then(|receiver| self.rpc_message(node, receiver, &parameters));
        // A client's middleware is given the program's own request.
        if matches!(node.own_name().as_str(), "RoundTrip" | "Do")
            && Slot::results(node).any(|result| result.declared.last_name() == "Response")
        {
            classes.fill(None);
        }
        let results: Vec<(Slot<'t>, Output<'t>)> = self.outputs(node);
        let has_body = node.get(Role::Body).is_some();
        for (index, (slot, class)) in parameters.into_iter().zip(classes).enumerate() {
            let variable = self.parameter(slot, class.filter(|_| has_body));
            if message == Some(index) {
                self.receive_message(variable, slot.declaration.span());
            }
        }
        for (slot, mut output) in results {
            if let Some(name) = slot.name.filter(|_| has_body) {
                let zero = self.zero(slot.declared);
                let variable = self.builder.declare(name.name());
                self.builder.write(variable, zero, name.span());
                output.variable = Some(variable);
            }
            self.body.results.push(output);
        }
    }

    fn parameter(&mut self, slot: Slot<'t>, class: Option<Class>) -> VariableId {
        let (is_rest, declared) = (slot.declaration.kind() == Kind::RestParameter, slot.declared);
        let kind = if is_rest { ParameterKind::Rest } else { ParameterKind::Positional };
        let span = Span::new(slot.name.unwrap_or(declared).span().start, declared.span().end);
        let name = slot.name.map(Node::name).unwrap_or_default();
        let variable = self.builder.parameter(name, kind, self.comparable_name(declared), span);
        self.origins.insert(variable, declared);
        if class.is_none() || slot.name.is_none() || (is_rest && class != Some(Class::Number)) {
            return variable;
        }
        let value = self.builder.read(variable, span);
        let value = match class {
            Some(Class::Number) if declared.kind() == Kind::Identifier => {
                self.builder.number(value, span)
            }
            // A declared class stays in its function, but helpers take this one as any writer.
            Some(class @ Class::Imported(_, name)) if name == "ResponseWriter" => {
                let annotation = self.class_value(class, span);
                self.builder.emit(Op::Annotated { value, annotation }, span)
            }
            _ => self.typed(value, class, span),
        };
        self.builder.refine_parameter(variable, value, span);
        variable
    }

    /// The name by which a parameter's type is matched with an interface's, unless it may be any.
    fn comparable_name(&self, declared: Node<'t>) -> Option<Name> {
        let name = Name::from(declared.last_name());
        let variable = self.builder.lookup(name);
        let is_open =
            variable.is_some_and(|variable| self.type_names.get(&variable) == Some(&None));
        (!name.is_empty() && !is_open).then_some(name)
    }

    /// A body that only gives up stands in for one that is elsewhere, or for another platform.
    fn is_stub(&self, body: Node<'t>) -> bool {
        let mut statements = body.members();
        let (Some(only), None) = (statements.next(), statements.next()) else { return false };
        let is_helper = self.body.results.len() == 1 && self.builder.function().class.is_none();
        match only.kind() {
            Kind::ExpressionStatement => only.first().is_some_and(|call| {
                call.called_name() == "panic"
                    && call.items(Role::Arguments).all(|it| it.kind() == Kind::String)
                    && !self.body.results.is_empty()
            }),
            Kind::Return if !is_helper && self.body.results.iter().any(|it| it.is_error) => {
                only.first().and_then(|list| list.children().last()).is_some_and(Node::is_failure)
            }
            _ => false,
        }
    }
}
