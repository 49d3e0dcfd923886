//! Methods, constructors, lambdas and their parameters.

use sluice_ir::{Callee, FunctionId, FunctionKind, Name, Op, Operand, ParameterKind, Span};

use super::Lowerer;
use super::classes::Class;
use super::grammar::{Kind, Role};
use super::mappers::is_mapper;
use super::syntax::Node;
use super::types::Type;
use crate::control::Lowering;

/// What a function is, apart from its parameters and code.
#[derive(Clone, Copy)]
pub struct Header<'t> {
    pub name: Name,
    pub kind: FunctionKind,
    pub return_type: Option<Type<'t>>,
    pub span: Span,
}

/// A parameter, record component or field.
#[derive(Clone, Copy)]
pub struct Slot<'t> {
    /// What holds the modifiers.
    pub declaration: Node<'t>,
    pub name: Name,
    pub declared: Option<Type<'t>>,
    pub span: Span,
}

impl<'t> Slot<'t> {
    /// The parameters of a method, constructor, record or lambda.
    pub fn parameters(owner: Node<'t>) -> impl Iterator<Item = Self> {
        let list = owner.get(Role::Parameters);
        let lone = list.filter(|list| list.kind() != Kind::Parameters);
        lone.into_iter().chain(owner.items(Role::Parameters)).filter_map(Self::parameter)
    }

    fn parameter(node: Node<'t>) -> Option<Self> {
        let (name, declared) = match node.kind() {
            Kind::Identifier => (node.name(), None),
            Kind::Parameter => (node.own_name(), Type::of(node)),
            Kind::RestParameter => {
                let element = node.children().find(|child| child.kind() != Kind::Modifiers)?;
                (node.find(Kind::Declarator)?.own_name(), Some(Type::new(element).array()))
            }
            _ => return None,
        };
        Some(Self { declaration: node, name, declared, span: node.span() })
    }
}

impl<'t> Lowerer<'t> {
    /// Lowers a function whose parameters and code `body` supplies. Unless it is plain, it is a
    /// member of the innermost class.
    pub fn function(&mut self, header: Header<'t>, body: impl FnOnce(&mut Self)) -> FunctionId {
        let depth =
            self.classes.len().checked_sub(1).filter(|_| header.kind != FunctionKind::Plain);
        let class = depth.map(|depth| self.classes[depth].id);
        let id = self.builder.begin_function(header.name, header.kind, class, header.span);
        let receiver_of = depth.filter(|_| header.kind != FunctionKind::StaticMethod);
        if let Some(depth) = receiver_of {
            self.classes[depth].this = Some(self.builder.receiver("this"));
        }
        let outer_return_type = std::mem::replace(&mut self.return_type, header.return_type);
        let outer_yield_target = self.yield_target.take();
        let outer_view = self.view.take();
        self.scoped(body);
        self.view = outer_view;
        (self.return_type, self.yield_target) = (outer_return_type, outer_yield_target);
        if let Some(depth) = receiver_of {
            self.classes[depth].this = None;
        }
        self.builder.end_function();
        id
    }

    /// A method or constructor; it has no class only in broken code.
    pub fn method(&mut self, node: Node<'t>, class: Option<&Class<'t>>) {
        let kind = match node.kind() {
            _ if class.is_none() => FunctionKind::Plain,
            Kind::Constructor => FunctionKind::Constructor,
            _ if node.has_modifier("static") => FunctionKind::StaticMethod,
            _ => FunctionKind::Method,
        };
        let (return_type, mut span) = (Type::of(node), node.span());
        if !self.builder.is_top_level() {
            // A trace shows where a local class's method starts, which is not its `@Override`.
            span.start = node.get(Role::Type).unwrap_or(node).span().start;
        }
        let header = Header { name: node.own_name(), kind, return_type, span };
        let id = self.function(header, |this| {
            this.bind_type_variables(node);
            Slot::parameters(node).for_each(|parameter| this.parameter(parameter));
            let Some(body) = node.get(Role::Body) else {
                class.inspect(|class| this.mapped_statement(class, node));
                return this.missing_body(node);
            };
            class.inspect(|class| this.bound_property(class, node));
            class.inspect(|class| this.bound_settings(class.node, node));
            if kind == FunctionKind::Constructor
                && class.is_some_and(|class| class.node.find(Kind::Superclass).is_some())
                && body.find(Kind::ConstructorCall).is_none()
            {
                let receiver = this.this(span);
                this.builder.call(Callee::Super { receiver, name: None }, &[], span);
            }
            this.view = class.and_then(|class| this.view_of(class.node, node));
            this.statements(body);
        });
        let in_interface = class.is_some_and(|class| class.node.kind() == Kind::Interface);
        // A mapper serves its own program, however public it is.
        self.builder.function_mut(id).is_private = class.is_some_and(is_mapper)
            || if in_interface {
                node.has_modifier("private")
            } else {
                !node.has_modifier("public")
            };
        self.peer_check(node);
        let implied = class.and_then(|class| self.implied_annotation(class.node, node));
        self.decorate(id, node, implied);
    }

    pub fn lambda(&mut self, node: Node<'t>, name: Name) -> Operand {
        self.lambda_of(node, name, None)
    }

    /// `given` is the type of a lone parameter that declares none.
    pub fn lambda_of(&mut self, node: Node<'t>, name: Name, given: Option<Type<'t>>) -> Operand {
        let given = given.filter(|_| Slot::parameters(node).count() == 1);
        let header =
            Header { name, kind: FunctionKind::Plain, return_type: None, span: node.span() };
        let id = self.function(header, |this| {
            for slot in Slot::parameters(node) {
                this.parameter(Slot { declared: slot.declared.or(given), ..slot });
            }
            match node.get(Role::Body) {
                Some(body) if body.kind() == Kind::Block => this.statement(body),
                Some(body) => {
                    let value = this.expression(body);
                    this.builder.return_value(value, body.span());
                }
                None => {}
            }
        });
        self.builder.emit(Op::Function(id), header.span)
    }

    /// Declares the next parameter, and applies its type and annotations to it.
    pub fn parameter(&mut self, slot: Slot<'t>) {
        let Slot { declaration, name, declared, span } = slot;
        let kind = match declaration.kind() {
            Kind::RestParameter => ParameterKind::Rest,
            _ => ParameterKind::Positional,
        };
        let object_class = declared
            .filter(|&declared| self.holds_only_objects(declared))
            .map(|declared| Name::from(declared.base_name()));
        let variable = self.builder.parameter(name, kind, object_class, span);
        self.variable_types.extend(declared.map(|declared| (variable, declared)));
        let class = declared.and_then(|declared| self.telling_class(declared));
        let annotations = self.annotations(declaration);
        // A framework fills an annotated `List<Long>`; any other may be changed for its caller.
        let content = declared.and_then(Type::content).filter(|_| !annotations.is_empty());
        let excludes_text = declared.into_iter().chain(content).any(Type::excludes_text);
        if class.is_none() && annotations.is_empty() && !excludes_text {
            return;
        }
        let mut value = self.builder.read(variable, span);
        if let Some(class) = class {
            value = self.builder.emit(Op::Typed { value, class }, span);
        }
        for annotation in annotations {
            value = self.builder.emit(Op::Annotated { value, annotation }, span);
        }
        if excludes_text {
            value = self.builder.number(value, span);
        }
        self.builder.refine_parameter(variable, value, span);
    }

    fn missing_body(&mut self, method: Node<'t>) {
        let id = self.builder.current_function();
        self.builder.function_mut(id).is_abstract = !self.mapper_query(method);
        let value = self.typed(Operand::Unknown, self.return_type, method.span());
        self.builder.return_value(value, method.span());
    }
}
