//! Method calls, construction and method references.

use sluice_ir::{Argument, Callee, FunctionKind, Name, Op, Operand, ParameterKind, Span};
use smallvec::SmallVec;

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::items::ItemUse;
use super::names::{OUTER, TypeBinding, segments};
use super::syntax::Node;
use super::types::Type;
use crate::control::Lowering;
use crate::spelling::is_capitalised;

/// How the function made by `target::name` treats its arguments.
#[derive(Clone, Copy, PartialEq)]
enum Reference {
    /// It passes them all to a method of the target.
    Direct,
    /// The first is the receiver, as with `String::trim`.
    Unbound,
    /// Only the class, which is in another file, could tell.
    Ambiguous,
}

impl<'t> Lowerer<'t> {
    /// Lowers `a.b().c()...` from the left, without recursion.
    pub fn call_chain(&mut self, node: Node<'t>) -> Operand {
        let inner = |call: &Node<'t>| call.get(Role::Object).filter(|o| o.kind() == Kind::Call);
        let calls: SmallVec<[Node<'t>; 4]> = std::iter::successors(Some(node), inner).collect();
        let mut result = None;
        let holder = calls.last().and_then(|first| first.get(Role::Object));
        let mut item = holder.and_then(|holder| self.item_type(holder));
        for call in calls.into_iter().rev() {
            let usage = item.and_then(|_| ItemUse::of(&call.own_name()));
            let callee = match result {
                Some(receiver) => Callee::Method { receiver, name: call.own_name() },
                None if self.is_page
                    && let Some(value) = self.page_attribute(call) =>
                {
                    result = Some(value);
                    continue;
                }
                None => self.callee(call),
            };
            let mut value = self.invoke_with(callee, call, usage.and(item));
            if usage == Some(ItemUse::Gives) {
                value = self.typed(value, item, call.span());
            }
            item = item.filter(|_| usage == Some(ItemUse::Keeps));
            result = Some(self.idiom(call, value));
        }
        result.unwrap_or(Operand::Unknown)
    }

    /// `this(...)` or `super(...)`.
    pub fn constructor_call(&mut self, node: Node<'t>) -> Option<Operand> {
        let receiver = self.this(node.span());
        let callee = match node.get(Role::Constructor)?.kind() {
            Kind::This => Callee::OwnConstructor { receiver },
            _ => Callee::Super { receiver, name: None },
        };
        Some(self.invoke(callee, node))
    }

    pub fn construction(&mut self, node: Node<'t>) -> Option<Operand> {
        let (declared, span) = (Type::of(node)?, node.span());
        let name = Name::from(declared.base_name());
        let binding = self.type_binding(name);
        // Only in `outer.new Inner()` does anything come before the keyword.
        let qualifier = node.first().filter(|first| first.span().start == span.start);
        let outer = match (qualifier, binding) {
            (Some(qualifier), _) => Some(self.expression(qualifier)),
            (None, Some(TypeBinding::Class { outer: Some(outer), .. })) => {
                let depth = self.classes.iter().position(|class| class.id == outer);
                depth.map(|depth| self.instance(depth, span))
            }
            _ => None,
        };
        let class = match (outer, binding) {
            (Some(outer), None) => self.builder.field(outer, name, span),
            _ => self.class_of(declared),
        };
        let instance = self.instantiate(class, node);
        self.first_model_entry(name, instance, span);
        if let Some(outer) = outer {
            self.builder.set_field(instance, Operand::text(OUTER), outer, span);
        }
        Some(instance)
    }

    /// Constructs `class`, or the anonymous subclass that `node` has a body for.
    pub fn instantiate(&mut self, class: Operand, node: Node<'t>) -> Operand {
        let class = match node.find(Kind::ClassBody) {
            Some(body) => self.anonymous_class(body, body.members().collect(), Some(class)),
            None => class,
        };
        self.invoke(Callee::New(class), node)
    }

    /// A function that passes its arguments on to the method or constructor.
    pub fn method_reference(&mut self, node: Node<'t>) -> Option<Operand> {
        let (target, span) = (node.first()?, node.span());
        let method = node.children().skip(1).find(|child| child.kind() == Kind::Identifier);
        let method = method.map(Node::name);
        let (value, reference) = match self.referenced_class(target) {
            Some(class) => {
                let reference = method.map(|name| self.reference(class.base_name(), name));
                (self.class_of(class), reference.unwrap_or(Reference::Direct))
            }
            None => (self.expression(target), Reference::Direct),
        };
        let captured = self.builder.temporary();
        self.builder.write(captured, value, span);

        let id = self.builder.begin_function(Name::default(), FunctionKind::Plain, None, span);
        let mut parameter = |kind| {
            let variable = self.builder.parameter(Name::default(), kind, None, span);
            self.builder.read(variable, span)
        };
        let first = (reference != Reference::Direct).then(|| parameter(ParameterKind::Positional));
        let rest = Argument::Spread(parameter(ParameterKind::Rest));
        let receiver = self.builder.read(captured, span);
        let direct = (reference != Reference::Unbound).then(|| {
            let callee = match method {
                None => Callee::New(receiver),
                name if target.kind() == Kind::Super => Callee::Super { receiver, name },
                Some(name) => Callee::Method { receiver, name },
            };
            let arguments = first.map(Argument::Positional).into_iter().chain([rest]).collect();
            self.builder.emit(Op::Call(callee, arguments), span)
        });
        let unbound = first.zip(method).map(|(value, name)| {
            let receiver = self.builder.emit(Op::Typed { value, class: receiver }, span);
            self.builder.emit(Op::Call(Callee::Method { receiver, name }, [rest].into()), span)
        });
        let result = match (direct, unbound) {
            (Some(direct), Some(unbound)) => self.builder.emit(Op::Either(direct, unbound), span),
            _ => direct.or(unbound).unwrap_or(Operand::Unknown),
        };
        self.builder.return_value(result, span);
        self.builder.end_function();
        Some(self.builder.emit(Op::Function(id), span))
    }

    fn callee(&mut self, call: Node<'t>) -> Callee {
        let (name, span) = (call.own_name(), call.span());
        if call.find(Kind::Super).is_some() {
            return Callee::Super { receiver: self.this(span), name: Some(name) };
        }
        match call.get(Role::Object) {
            // Elsewhere a class literal stands for the class that it names.
            Some(object)
                if object.kind() == Kind::ClassLiteral && name.starts_with("getResource") =>
            {
                Callee::Method { receiver: self.library_class("java.lang.Class", span), name }
            }
            Some(object) => Callee::Method { receiver: self.expression(object), name },
            None => self.bare_callee(name, span),
        }
    }

    fn bare_callee(&mut self, name: Name, span: Span) -> Callee {
        // These are plain calls to the grammar once they have been respelled.
        match name.as_str() {
            "this" => return Callee::OwnConstructor { receiver: self.this(span) },
            "super" => return Callee::Super { receiver: self.this(span), name: None },
            _ => {}
        }
        if let Some(depth) = self.classes.iter().rposition(|c| c.methods.contains_key(&name)) {
            return Callee::Implicit { receiver: self.instance(depth, span), name };
        }
        match self.static_import(name, span) {
            Some(receiver) => Callee::Method { receiver, name },
            None => Callee::Implicit { receiver: self.this(span), name },
        }
    }

    fn invoke(&mut self, callee: Callee, call: Node<'t>) -> Operand {
        self.invoke_with(callee, call, None)
    }

    /// `item` is the type of what the callee gives to a lambda among its arguments.
    fn invoke_with(&mut self, callee: Callee, call: Node<'t>, item: Option<Type<'t>>) -> Operand {
        let arguments = call.items(Role::Arguments);
        let arguments = arguments.map(|value| {
            if let Callee::Method { name, .. } = callee {
                self.peer_check_argument(name, value);
            }
            let typed = item.filter(|_| value.kind() == Kind::Lambda).and_then(|item| {
                self.nested(|this| this.lambda_of(value, Name::default(), Some(item)))
            });
            Argument::Positional(typed.unwrap_or_else(|| self.expression(value)))
        });
        let mut arguments: Vec<Argument> = arguments.collect();
        if self.is_page {
            arguments.extend(self.page_arguments(call));
        }
        let op = Op::Call(callee, arguments.into());
        self.builder.emit(op, call.span())
    }

    /// The class before `::`, unless what stands there is an object.
    fn referenced_class(&self, target: Node<'t>) -> Option<Type<'t>> {
        let is_class = target.kind() == Kind::ArrayType
            || segments(target).is_some_and(|path| {
                let last = path[path.len() - 1];
                let is_declared = self.type_binding(Name::from(last)).is_some();
                let is_constant =
                    last.contains('_') || last.len() > 4 && last == last.to_uppercase();
                (is_declared || is_capitalised(last) && !is_constant)
                    && !self.is_variable(Name::from(path[0]))
            });
        is_class.then(|| Type::new(target))
    }

    /// Tells a static method from an instance method, by convention if it is declared elsewhere.
    fn reference(&self, class: &str, method: Name) -> Reference {
        let declared =
            self.enclosing_class(class).and_then(|at| self.classes[at].methods.get(&method));
        let verb = method.split(char::is_uppercase).next().unwrap_or_default();
        let is_utility = ["Util", "Utils", "Helper"].iter().any(|suffix| class.ends_with(suffix))
            || matches!(class, "Files" | "Paths" | "Objects" | "Arrays" | "Strings" | "Math");
        match (declared, verb) {
            (Some(true), _) => Reference::Direct,
            (Some(false), _) => Reference::Unbound,
            (None, "parse" | "value" | "of" | "from" | "for") if method != verb => {
                Reference::Direct
            }
            (None, _) if is_utility => Reference::Direct,
            (None, "get" | "is" | "has" | "to") => Reference::Unbound,
            (None, _) if class == "String" => Reference::Unbound,
            (None, _) => Reference::Ambiguous,
        }
    }
}
