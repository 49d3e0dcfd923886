//! Calls of functions, methods and constructors.

use sluice_ir::{Argument, Callee, Name, Op, Operand, Span};

use super::Lowerer;
use super::callables::{callback_of_function, callback_of_method};
use super::grammar::{Kind, Role};
use super::names::lower_case;
use super::syntax::Node;
use crate::control::Lowering;

/// What is known of a callee's parameters.
#[derive(Clone, Copy, Default)]
pub struct Signature {
    /// A bit for each that is passed by reference.
    by_reference: u32,
    /// The position of one that may name a function in a string or an array.
    callback: Option<usize>,
}

impl Signature {
    pub fn with_callback(callback: Option<usize>) -> Self {
        Self { callback, by_reference: 0 }
    }
}

impl<'t> Lowerer<'t> {
    pub fn effect_of(&mut self, function: &str, arguments: &[Operand], span: Span) {
        let result = self.builder.call_free(function, arguments, span);
        self.builder.discard(result);
    }

    fn signature(&self, name: &str, callback: Option<usize>) -> Signature {
        let known = &self.file.by_reference;
        let by_reference = if known.is_empty() { None } else { known.get(&lower_case(name)) };
        Signature { by_reference: by_reference.copied().unwrap_or(0), callback }
    }

    pub fn arguments(&mut self, list: Option<Node<'t>>, signature: Signature) -> Box<[Argument]> {
        let arguments = list.into_iter().flat_map(Node::children).enumerate();
        let argument = |(index, argument): (usize, Node<'t>)| {
            let node = argument.children().last()?;
            let is_reference =
                signature.by_reference.checked_shr(index as u32).unwrap_or(0) & 1 == 1;
            let address = (is_reference || self.is_out_argument(node)).then(|| self.address(node));
            let value = match address.flatten() {
                Some(address) => address,
                None if signature.callback == Some(index) => {
                    let function = self.callable(node);
                    self.note_chosen(node, function, node.span());
                    function
                }
                None => self.expression(node),
            };
            Some(passed(argument, value, node.kind() == Kind::Spread))
        };
        arguments.filter_map(argument).collect()
    }

    /// A variable that nothing else can have set is there for the callee to fill.
    fn is_out_argument(&self, node: Node<'t>) -> bool {
        let Some(name) = node.variable() else { return false };
        self.scope.bound(name).is_none()
            && self.scope.shared.is_none()
            && !self.scope.survey.has_unnamed_writes
            && !self.scope.usage(name).is_written()
    }

    pub fn call(
        &mut self,
        callee: Callee,
        node: Node<'t>,
        signature: Signature,
        span: Span,
    ) -> Operand {
        let arguments = self.arguments(node.find(Kind::Arguments), signature);
        self.builder.emit(Op::Call(callee, arguments), span)
    }

    pub fn function_call(&mut self, node: Node<'t>) -> Option<Operand> {
        let (callee, span) = (node.get(Role::Function)?, node.span());
        if callee.kind() != Kind::Name {
            return Some(self.call_value(callee, node, 0));
        }
        if is_reference_to_callee(node) {
            return Some(self.named_function(callee.text(), span));
        }
        let (function, signature) = match self.bare_function(callee.text()) {
            Ok(name) => {
                match self.built_in(&name, node).or_else(|| self.framework_function(&name, node)) {
                    Some(result) => return Some(result),
                    None => {
                        let signature = self.signature(&name, callback_of_function(&name));
                        (self.builder.emit(Op::Free(name), callee.span()), signature)
                    }
                }
            }
            Err(_) => (self.named_function(callee.text(), callee.span()), Signature::default()),
        };
        Some(self.call(Callee::Value(function), node, signature, span))
    }

    /// Calls what an expression holds or names, with the call's arguments after the first `skip`.
    pub fn call_value(&mut self, callee: Node<'t>, call: Node<'t>, skip: usize) -> Operand {
        // A callback from a registry seldom hands back all its arguments.
        let is_registered = callee.kind() == Kind::Subscript;
        let callee = self.callee_of(callee, call.span());
        let mut arguments = Vec::new();
        for argument in call.items(Role::Arguments).skip(skip) {
            let Some(node) = argument.children().last() else { continue };
            let value = self.expression(node);
            let is_spread = node.kind() == Kind::Spread || call.is_call_of("call_user_func_array");
            arguments.push(passed(argument, value, is_spread));
        }
        let result = self.builder.emit(Op::Call(callee, arguments.into()), call.span());
        if is_registered {
            self.builder.call_free("php:unlikely", &[result], call.span())
        } else {
            result
        }
    }

    /// The object of a method call. Models that go by its name need it to be a variable.
    pub fn receiver(&mut self, node: Node<'t>) -> Operand {
        let value = self.expression(node);
        match (node.variable(), self.builder.definition(value)) {
            (Some(name), Some(Op::Import { .. } | Op::Either(..))) => {
                self.under_name(name, value, node.span())
            }
            _ => value,
        }
    }

    pub fn method_call(&mut self, receiver: Operand, node: Node<'t>) -> Option<Operand> {
        let method = node.get(Role::Name)?;
        // In a chain that runs over many lines, a finding belongs at its own link.
        let start = if node.first()?.kind() == Kind::MethodCall { method } else { node };
        let span = Span::new(start.span().start, node.span().end);
        if method.kind() != Kind::Name {
            let key = self.expression(method);
            let function = self.builder.call_free("php:method", &[receiver, key], span);
            return Some(self.call(Callee::Value(function), node, Signature::default(), span));
        }
        if is_reference_to_callee(node) {
            return Some(self.builder.field(receiver, method.name(), span));
        }
        if let Some(result) = self.framework_method(receiver, node, span) {
            return Some(result);
        }
        let signature = self.signature(method.text(), callback_of_method(method.text()));
        Some(self.call(Callee::Method { receiver, name: method.name() }, node, signature, span))
    }

    pub fn static_call(&mut self, node: Node<'t>) -> Option<Operand> {
        let (scope, span) = (node.get(Role::Object)?, node.span());
        let is_own = scope.is_name("self") || scope.is_name("static");
        let this = if is_own || scope.is_name("parent") { self.this(span) } else { None };
        let receiver = match this {
            Some(receiver) if !is_own => {
                let name = node.own_name();
                let is_constructor = name.eq_ignore_ascii_case("__construct");
                let name = (!is_constructor).then(|| Name::from(name));
                let callee = Callee::Super { receiver, name };
                return Some(self.call(callee, node, Signature::default(), span));
            }
            Some(this) => this,
            // The class may be any subclass, like that of a value with a declared type.
            None if scope.is_name("static") => {
                let class = self.class_of(scope);
                self.builder.emit(Op::Typed { value: Operand::Unknown, class }, span)
            }
            None => self.class_of(scope),
        };
        self.method_call(receiver, node)
    }

    pub fn construction(&mut self, node: Node<'t>) -> Option<Operand> {
        let written = node.first()?;
        let (class, call) = match written.kind() {
            Kind::AnonymousClass => (self.class_value(written), written),
            _ => (self.class_of(written), node),
        };
        self.note_chosen(written, class, node.span());
        let object = self.call(Callee::New(class), call, Signature::default(), node.span());
        // An object of a class that is chosen at run time is seldom just its arguments.
        let is_chosen = !matches!(written.kind(), Kind::Name | Kind::AnonymousClass);
        Some(if is_chosen {
            self.builder.call_free("php:unlikely", &[object], node.span())
        } else {
            object
        })
    }
}

fn passed(argument: Node<'_>, value: Operand, is_spread: bool) -> Argument {
    match argument.get(Role::Name) {
        Some(name) => Argument::Keyword(name.name(), value),
        None if is_spread => Argument::Spread(value),
        None => Argument::Positional(value),
    }
}

/// `f(...)`.
fn is_reference_to_callee(call: Node<'_>) -> bool {
    call.items(Role::Arguments).next().is_some_and(|first| first.kind() == Kind::Placeholder)
}
