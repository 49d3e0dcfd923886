//! Functions, closures, and the bodies that are lowered in place of a call.

use sluice_ir::{
    Entry, FunctionId, FunctionKind, Item as ListItem, Name, Op, Operand, ParameterKind, Span,
    VariableId,
};

use super::Lowerer;
use super::attributes::Item;
use super::frameworks::Route;
use super::grammar::{Kind, Node, Role};
use super::patterns::Binding;
use super::statements::Destination;
use super::types::{Core, Type};
use crate::builder::Label;
use crate::control::Lowering;

/// The function, closure or `async` block that `return` and `?` leave.
#[derive(Default)]
pub struct Body {
    pub returns: Type,
    /// Where a body that is lowered in place puts its result, and where it ends.
    inline: Option<(VariableId, Label)>,
    /// Where every `?` goes on failure.
    failure: Option<Label>,
    is_macro: bool,
    /// The type of the rows of the query that is being built.
    pub row: Option<Type>,
    /// A call that converts a value, and the type that its `let` says it gives.
    pub conversion: Option<(Span, Type)>,

    /// A text stands for each of its parts, so a part that equals `..` is a text that holds it.
    pub tests_parts: bool,
    /// It drops a component for each `..`, so the path that it returns is normalised.
    folds_parents: bool,
    /// The label of each enclosing loop or labelled block, and where `break` hands its value.
    pub break_values: Vec<(Name, Destination)>,
}

impl Body {
    pub fn of_macro() -> Self {
        Self { is_macro: true, ..Self::default() }
    }
}

impl Lowerer<'_> {
    /// Gives the function as a value, unless it is a method.
    pub fn function_item(&mut self, item: &Item<'_>, class: Option<FunctionId>) -> Operand {
        let (node, span) = (item.node, item.node.span());
        let is_receiver = |parameter: &Node<'_>| {
            parameter.kind() == Kind::SelfParameter
                || parameter.get(Role::Pattern).is_some_and(|name| name.text() == "self")
        };
        let has_receiver = node.items(Role::Parameters).any(|it| is_receiver(&it));
        let kind = match class {
            None => FunctionKind::Plain,
            Some(_) if has_receiver => FunctionKind::Method,
            Some(_) => FunctionKind::StaticMethod,
        };
        let is_async = node.find(Kind::Modifiers).is_some_and(|it| it.text().contains("async"));
        let generics = self.generics.len();
        self.bind_generics(node);
        let resolves =
            class.is_some() && self.self_type.as_ref().is_some_and(|own| own.has_resolvers);
        let route =
            if resolves { Route::Procedure } else { Route::of(item, is_async && !has_receiver) };
        let id = self.function(node, node.own_name(), kind, class, |this| {
            if has_receiver {
                this.receiver(node.header());
            }
            let parameters = node.items(Role::Parameters);
            for parameter in
                parameters.filter(|it| it.kind() == Kind::Parameter && !is_receiver(it))
            {
                this.parameter(parameter, &route);
            }
            this.check_verifier(node);
        });
        self.generics.truncate(generics);
        let is_extension =
            has_receiver && self.self_type.as_ref().is_some_and(|own| own.is_extended);
        let function = self.builder.function_mut(id);
        if is_extension {
            // Its receiver is a value like any other, not an instance of the block's class.
            (function.is_extension, function.class) = (true, None);
        }
        function.is_private = node.find(Kind::Visibility).is_none_or(|it| it.text() != "pub");
        (function.is_async, function.is_abstract) = (is_async, node.get(Role::Body).is_none());
        if has_receiver {
            return Operand::Unknown;
        }
        let value = self.builder.emit(Op::Function(id), span);
        self.declare_route(item, value);
        value
    }

    /// A closure, or an `async` block as a closure without parameters.
    pub fn closure(&mut self, node: Node<'_>, name: Name) -> Operand {
        let id = self.function(node, name, FunctionKind::Plain, None, |this| {
            for parameter in node.get(Role::Parameters).into_iter().flat_map(Node::positions) {
                this.parameter(parameter, &Route::Possible);
            }
        });
        self.builder.emit(Op::Function(id), node.span())
    }

    fn function(
        &mut self,
        node: Node<'_>,
        name: Name,
        kind: FunctionKind,
        class: Option<FunctionId>,
        parameters: impl FnOnce(&mut Self),
    ) -> FunctionId {
        let id = self.builder.begin_function(name, kind, class, node.span());
        let returns = self.type_of(node, Role::ReturnType);
        let text = if node.kind() == Kind::Function { node.text() } else { "" };
        let folds_parents = text.contains("ParentDir")
            && text.contains(".pop()")
            && node.get(Role::ReturnType).is_some_and(|it| it.text().ends_with("PathBuf"));
        self.within(Body { returns, folds_parents, ..Body::default() }, node.span(), |this| {
            parameters(this);
            match node.get(Role::Body).or(node.find(Kind::Block)) {
                Some(body) => this.deliver(body, Destination::Return),
                None => this.leave(Operand::Unknown, node.span()),
            }
        });
        self.builder.end_function();
        id
    }

    fn receiver(&mut self, span: Span) {
        let variable = self.builder.receiver("self");
        let extended = self.self_type.as_ref().filter(|own| own.is_foreign);
        if let Some(core) = extended.map(|own| Core::Class(own.path.clone())) {
            let value = self.builder.read(variable, span);
            let value = self.typed(value, &Type { core, ..Type::default() }, span);
            self.builder.refine_parameter(variable, value, span);
        }
    }

    fn parameter(&mut self, node: Node<'_>, route: &Route) {
        let (pattern, declared) = self.parameter_parts(node);
        let simple = pattern.filter(|it| it.kind() == Kind::Identifier).map(Node::name);
        let (name, span) = (simple.unwrap_or_default(), node.span());
        let variable = self.builder.parameter(name, ParameterKind::Positional, None, span);
        let binding = Binding::declared(node.is_mutable(), &declared);
        self.note_binding(variable, binding);
        let is_plain = matches!(declared.core, Core::Unknown | Core::Text | Core::Iterator)
            && declared.extractor().is_none();
        if pattern.is_none()
            || (simple.is_some() && is_plain && route.leaves_alone(node, &declared))
        {
            return;
        }
        let value = self.builder.read(variable, span);
        let value = self.supplied(value, node, &declared, route);
        match pattern.filter(|_| simple.is_none()) {
            Some(pattern) => self.bind(pattern, value, binding),
            None => self.builder.refine_parameter(variable, value, span),
        }
    }

    /// A closure's parameter may be a bare pattern.
    fn parameter_parts<'t>(&self, node: Node<'t>) -> (Option<Node<'t>>, Type) {
        match node.kind() {
            Kind::Parameter => (node.get(Role::Pattern), self.type_of(node, Role::Type)),
            _ => (Some(node), Type::default()),
        }
    }

    /// Calls the function that `node` gives. A closure is lowered in place.
    pub fn apply(&mut self, node: Node<'_>, arguments: &[Operand]) -> Operand {
        if node.kind() != Kind::Closure {
            return self.call_with(node, arguments, node.span());
        }
        let Some(body) = node.get(Role::Body) else { return Operand::Unknown };
        self.scoped(|this| {
            this.bind_arguments(node, arguments);
            this.inline(body, this.type_of(node, Role::ReturnType))
        })
    }

    pub fn bind_arguments(&mut self, closure: Node<'_>, arguments: &[Operand]) {
        let parameters = closure.get(Role::Parameters).into_iter().flat_map(Node::positions);
        for (index, parameter) in parameters.enumerate() {
            let (Some(pattern), declared) = self.parameter_parts(parameter) else { continue };
            let value = arguments.get(index).copied().unwrap_or(Operand::Unknown);
            let value = self.typed(value, &declared, parameter.span());
            self.bind(pattern, value, Binding::declared(parameter.is_mutable(), &declared));
        }
    }

    /// The value of a body that `return` and `?` leave without leaving the function.
    pub fn inline(&mut self, body: Node<'_>, returns: Type) -> Operand {
        if !may_leave(body.text()) {
            let value = self.expression(body);
            return self.typed(value, &returns, body.span());
        }
        self.in_place(returns, body.span(), |this| this.deliver(body, Destination::Return))
    }

    /// The value of code that runs at some other time, if at all, so may not stop what follows.
    pub fn perhaps_inline(
        &mut self,
        span: Span,
        lower: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let code = &self.source[span.range()];
        if !code.contains('|') && !code.contains('{') {
            return lower(self);
        }
        self.in_place(Type::default(), span, |this| {
            let failure = this.failure();
            this.builder.go_on_if(Operand::Unknown, failure);
            let value = lower(this);
            this.leave(value, span);
        })
    }

    fn in_place(&mut self, returns: Type, span: Span, lower: impl FnOnce(&mut Self)) -> Operand {
        let (result, end) = (self.builder.temporary(), self.builder.label());
        self.within(Body { returns, inline: Some((result, end)), ..Body::default() }, span, lower);
        self.builder.place(end);
        self.builder.read(result, span)
    }

    pub fn within(&mut self, body: Body, span: Span, lower: impl FnOnce(&mut Self)) {
        let tests_parts = self.body.tests_parts;
        let outer = std::mem::replace(&mut self.body, Body { tests_parts, ..body });
        lower(self);
        if let Some(failure) = self.body.failure {
            self.builder.place(failure);
            self.leave(Operand::NULL, span);
        }
        self.body = outer;
    }

    pub fn failure(&mut self) -> Label {
        *self.body.failure.get_or_insert_with(|| self.builder.label())
    }

    pub fn leave(&mut self, value: Operand, span: Span) {
        let returns = std::mem::take(&mut self.body.returns);
        if matches!(returns.core, Core::Tuple(_)) && self.body.inline.is_none() {
            self.make_results(value);
        }
        let is_folded = self.body.folds_parents && matches!(value, Operand::Result(_));
        let value =
            if is_folded { self.builder.call_method(value, "normalize", &[], span) } else { value };
        let value = self.typed(value, &returns, span);
        self.body.returns = returns;
        match self.body.inline {
            Some((result, end)) => {
                self.builder.write(result, value, span);
                self.builder.jump(end);
            }
            None if self.body.is_macro => self.builder.throw(value),
            None => self.builder.return_value(value, span),
        }
    }

    /// Makes a returned tuple the same object as those that the function's other exits return.
    fn make_results(&mut self, value: Operand) {
        let tuple =
            if let Some(&Op::Wrap(inner)) = self.builder.definition(value) { inner } else { value };
        let (Operand::Result(id), Some(Op::List(items))) = (tuple, self.builder.definition(tuple))
        else {
            return;
        };
        let entry = |(index, item): (i64, &ListItem)| {
            let (ListItem::One(value) | ListItem::Many(value) | ListItem::Spread(value)) = *item;
            Entry::Pair(Operand::integer(index), value)
        };
        let (results, function) =
            (Op::Results((0..).zip(items).map(entry).collect()), self.builder.current_function());
        self.builder.function_mut(function).instructions[id.index()].op = results;
    }

    pub fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let uses = self.local_uses.len();
        self.builder.push_scope();
        let result = lower(self);
        self.builder.pop_scope();
        self.local_uses.truncate(uses);
        result
    }
}

/// A long body is assumed to, which keeps nested closures from being searched over and over.
pub fn may_leave(code: &str) -> bool {
    code.len() > 300 || ["?", "return", "bail!", "ensure!"].iter().any(|word| code.contains(word))
}
