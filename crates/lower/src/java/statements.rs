//! Statements other than `switch`.

use sluice_ir::{Name, Operand, Span, VariableId};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::names::Place;
use super::syntax::Node;
use super::types::Type;
use crate::builder::Label;
use crate::control::Lowering;

impl<'t> Lowerer<'t> {
    pub fn statement(&mut self, node: Node<'t>) {
        self.nested(|this| this.labelled(node, None));
    }

    /// Records a statement, or the header of one with a body, for suppressions to cover.
    pub fn note_statement(&mut self, node: Node<'t>) {
        let Span { start, end } = node.span();
        let end = match node.kind() {
            Kind::Block | Kind::Labeled | Kind::Error => return,
            _ => {
                node.get(Role::Body).or(node.get(Role::Consequence)).map_or(end, |b| b.span().start)
            }
        };
        self.builder.module.statements.push(Span::new(start, end));
    }

    /// Declares a local variable and gives it its first value.
    pub fn local(&mut self, name: Name, declared: Option<Type<'t>>, value: Operand, span: Span) {
        let variable = self.declare(name, declared);
        self.store(Place::Variable(variable), value, span);
    }

    pub fn scoped(&mut self, lower: impl FnOnce(&mut Self)) {
        let types = self.types.depth();
        self.builder.push_scope();
        lower(self);
        self.builder.pop_scope();
        self.types.return_to(types);
    }

    fn labelled(&mut self, node: Node<'t>, label: Option<Name>) {
        let span = node.span();
        self.note_statement(node);
        match node.kind() {
            Kind::Block => self.scoped(|this| this.statements(node)),
            Kind::Error | Kind::Parameters => self.statements(node),
            Kind::Variables => {
                for declarator in node.all_of(Kind::Declarator) {
                    self.variable(node, declarator);
                }
            }
            Kind::If => self.if_ladder(node),
            Kind::While | Kind::Do => self.conditional_loop(node, label),
            Kind::For => self.scoped(|this| this.conditional_loop(node, label)),
            Kind::ForEach => self.scoped(|this| this.for_each_loop(node, label)),
            Kind::Labeled => self.labelled_statement(node),
            Kind::Switch => self.switch_statement(node),
            Kind::Try => self.try_statement(node),
            Kind::Assert => self.assertion(node),
            Kind::Synchronized => self.statements(node),
            Kind::Break => self.builder.break_to(node.first().map(Node::name)),
            Kind::Continue => self.builder.continue_to(node.first().map(Node::name)),
            Kind::Return => {
                let value = self.operand(node);
                let is_character = node.first().is_some_and(|value| self.gives_character(value));
                let declared = self.return_type.filter(|_| !is_character);
                let value = self.converted(value, declared, span);
                self.show_view(value, span);
                self.builder.return_value(value, span);
            }
            Kind::Throw => {
                let value = self.operand(node);
                self.builder.throw(value);
            }
            Kind::Yield => self.yield_value(node),
            Kind::ExpressionStatement => node.children().for_each(|part| self.effect(part)),
            kind if kind.declares_class() => self.local_class(node),
            // Error recovery leaves these where a statement should be.
            Kind::Method | Kind::Constructor => self.method(node, None),
            Kind::Parameter => self.local(node.own_name(), Type::of(node), Operand::Unknown, span),
            _ => self.effect(node),
        }
    }

    pub fn statements(&mut self, parent: Node<'t>) {
        parent.children().for_each(|child| self.statement(child));
    }

    /// The value after `return`, `throw` or `yield`.
    pub fn operand(&mut self, statement: Node<'t>) -> Operand {
        statement.first().map_or(Operand::NULL, |value| self.expression(value))
    }

    fn effect(&mut self, node: Node<'t>) {
        if matches!(node.kind(), Kind::Switch | Kind::Error) {
            self.statement(node);
        } else if let Some(condition) = self.precondition(node) {
            self.throw_unless(condition, node.items(Role::Arguments).nth(1));
        } else {
            self.expression(node);
        }
    }

    fn body(&mut self, node: Node<'t>, role: Role) {
        node.all(role).for_each(|part| self.statement(part));
    }

    fn declare(&mut self, name: Name, declared: Option<Type<'t>>) -> VariableId {
        let variable = self.builder.declare(name);
        self.variable_types.extend(declared.map(|declared| (variable, declared)));
        variable
    }

    fn variable(&mut self, declaration: Node<'t>, declarator: Node<'t>) {
        let Some(name) = declarator.get(Role::Name) else { return };
        let (declared, span) = (Type::of_declarator(declaration, declarator), declarator.span());
        let variable = self.declare(name.name(), declared);
        let Some(initial) = declarator.get(Role::Value) else { return };
        let mut value = self.named_value(initial, name);
        // The engine cannot see what type a library method gives.
        if initial.kind() == Kind::Call
            && declared.is_some_and(Type::is_number)
            && !self.gives_character(initial)
        {
            value = self.builder.number(value, span);
        }
        self.store(Place::Variable(variable), value, span);
    }

    /// Lowers `if ... else if ...` without recursion. It opens no scope, since a pattern's
    /// variable outlives `if (!(x instanceof T t)) return;`.
    fn if_ladder(&mut self, mut node: Node<'t>) {
        let end = self.builder.label();
        loop {
            let otherwise = self.builder.label();
            self.test(node, otherwise);
            self.body(node, Role::Consequence);
            self.builder.jump(end);
            self.builder.place(otherwise);
            match node.get(Role::Alternative) {
                Some(next) if next.kind() == Kind::If => node = next,
                _ => break,
            }
            self.note_statement(node);
        }
        self.body(node, Role::Alternative);
        self.builder.place(end);
    }

    /// Goes to `otherwise` unless the statement's condition, if it has one, holds.
    fn test(&mut self, node: Node<'t>, otherwise: Label) {
        if let Some(condition) = node.get(Role::Condition) {
            self.require(condition, otherwise);
        }
    }

    /// `while`, `do` and the three-part `for`.
    fn conditional_loop(&mut self, node: Node<'t>, label: Option<Name>) {
        let tests_last = node.kind() == Kind::Do;
        self.body(node, Role::Init);
        let head = |this: &mut Self, done| {
            if !tests_last {
                this.test(node, done);
            }
        };
        let tail = |this: &mut Self, done| {
            this.body(node, Role::Update);
            if tests_last {
                this.test(node, done);
            }
        };
        self.repeat(label, head, |this| this.body(node, Role::Body), tail, |_| {});
    }

    fn for_each_loop(&mut self, node: Node<'t>, label: Option<Name>) {
        let iterable = self.part(node, Role::Value);
        let span = node.get(Role::Name).unwrap_or(node).span();
        let item = node.get(Role::Value).and_then(|holder| self.item_type(holder));
        let has_characters = node.get(Role::Value).is_some_and(|it| self.gives_character(it));
        let body = |this: &mut Self, element| {
            let declared = Type::of(node).filter(|it| it.base_name() != "var").or(item);
            let is_number = declared.is_some_and(Type::is_number) && !has_characters;
            let element = if is_number { this.builder.number(element, span) } else { element };
            this.local(node.own_name(), declared, element, span);
            this.body(node, Role::Body);
        };
        self.for_each(label, iterable, span, body, |_| {});
    }

    fn labelled_statement(&mut self, node: Node<'t>) {
        let label = node.first().map(Node::name);
        for inner in node.children().skip(1) {
            self.nested(|this| this.breakable(label, true, |this| this.labelled(inner, label)));
        }
    }

    /// Assertions are off unless the program is started otherwise, so one proves nothing.
    fn assertion(&mut self, node: Node<'t>) {
        let Some(condition) = node.first() else { return };
        let end = self.builder.label();
        self.builder.go_on_if(Operand::Unknown, end);
        self.throw_unless(condition, node.children().nth(1));
        self.builder.place(end);
    }

    fn throw_unless(&mut self, condition: Node<'t>, message: Option<Node<'t>>) {
        let throw = |this: &mut Self| {
            let message = message.map_or(Operand::Unknown, |message| this.expression(message));
            this.builder.throw(message);
        };
        self.if_else(condition, |_| {}, throw);
    }

    fn try_statement(&mut self, node: Node<'t>) {
        let clauses: Vec<Node<'t>> = node.all_of(Kind::Catch).collect();
        let body = |this: &mut Self| {
            this.scoped(|this| {
                for resource in node.items(Role::Resources) {
                    this.variable(resource, resource);
                }
                this.body(node, Role::Body);
            });
        };
        let catch = |this: &mut Self, index: usize, exception| {
            this.scoped(|this| this.catch_clause(clauses[index], exception));
        };
        let guarded =
            |this: &mut Self| this.try_catch(node.span(), body, |_| {}, clauses.len(), catch);
        match node.find(Kind::Finally) {
            Some(cleanup) => {
                self.try_finally(node.span(), guarded, |this| this.statements(cleanup))
            }
            None => guarded(self),
        }
    }

    fn catch_clause(&mut self, clause: Node<'t>, exception: Operand) {
        if let Some(parameter) = clause.find(Kind::CatchParameter) {
            let types = parameter.find(Kind::CatchType).filter(|list| list.children().count() == 1);
            let declared = types.and_then(Node::first).map(Type::new);
            self.local(parameter.own_name(), declared, exception, parameter.span());
        }
        self.body(clause, Role::Body);
    }
}
