//! Lowers a [`Document`] to a module, with one function for an engine that escapes and one for an
//! engine that does not.

use sluice_ir::{
    Argument, Callee, Constant, Entry, FunctionId, FunctionKind, Item, Language, Name, Op, Operand,
    ParameterKind, Semantics, Span, Template, TemplateName, VariableId,
};

use super::document::{Document, Escaping, Expr, ExprKind, Given, Node, Render};
use super::markup::Position;
use super::{FLASHED, locals, runtime_call, runtime_member};
use crate::builder::Builder;
use crate::control::{Connective, Lowering};
use crate::{Lowered, Refusal};

/// Later blocks are taken to be shown even where a child overrides them.
const MAX_BLOCKS: usize = 32;

pub fn lower(
    document: &Document,
    host: Language,
    text: &str,
    names: Vec<TemplateName>,
) -> Result<Lowered, Refusal> {
    if document.is_too_deep {
        return Err(Refusal::TagsTooDeep);
    }
    let length = text.len();
    let has_request = matches!(host, Language::Python | Language::Php) && text.contains("request");
    let semantics = Semantics { iterates_keys: host == Language::Python, ..Semantics::default() };
    let mut emitter = Emitter {
        builder: Builder::new(semantics, length),
        document,
        host,
        escapes: true,
        context: VariableId::default(),
    };
    let render = emitter.function(length);
    emitter.escapes = false;
    let unescaped = (!document.nodes.is_empty()).then(|| emitter.function(length));

    let module = &mut emitter.builder.module;
    // Unless it reads the request, nothing can reach its outputs but what a caller passes.
    let eager = if has_request { unescaped.unwrap_or(render).index() } else { 1 };
    module.functions[eager..].iter_mut().for_each(|function| function.is_on_demand = true);
    module.template = Some(Box::new(Template { names, render, unescaped }));
    module.comments.clone_from(&document.comments);
    module.statements.clone_from(&document.tags);

    Lowered::new(emitter.builder, Vec::new())
}

struct Emitter<'d> {
    builder: Builder,
    document: &'d Document,
    host: Language,
    escapes: bool,
    /// The parameter that holds the variables here. Each block has its own, which a child that
    /// overrides the block leaves empty.
    context: VariableId,
}

fn block_parameter(block: Name) -> Name {
    Name::from(format!("block {block}"))
}

impl<'d> Emitter<'d> {
    fn function(&mut self, length: usize) -> FunctionId {
        let (document, span) = (self.document, Span::new(0, length as u32));
        let id = self.builder.begin_function(Name::default(), FunctionKind::Plain, None, span);
        self.context = self.parameter(Name::default(), span);
        for &(block, _) in document.blocks.iter().take(MAX_BLOCKS) {
            self.parameter(block_parameter(block), span);
        }
        self.scope(&document.nodes);

        let overridden = document.blocks.iter().filter(|(_, shows_parent)| !shows_parent);
        let overridden = overridden.take(MAX_BLOCKS).map(|&(block, _)| block_parameter(block));
        let overridden: Vec<_> =
            overridden.map(|block| Argument::Keyword(block, Operand::NULL)).collect();
        for parent in &document.parents {
            let mut arguments = vec![Argument::Positional(self.expression(parent))];
            arguments.extend(&overridden);
            self.include(arguments, true, Escaping::Default, parent.span);
        }

        let macros = document.nodes.iter().filter_map(|node| match *node {
            Node::Macro { name, .. } => {
                Some(Entry::Pair(Operand::text(name), self.builder.read_name(name, span)))
            }
            _ => None,
        });
        let macros: Box<[Entry]> = macros.collect();
        let result = if macros.is_empty() {
            Operand::Unknown
        } else {
            self.builder.emit(Op::Map(macros), span)
        };
        self.builder.return_value(result, span);
        self.builder.end_function();
        id
    }

    fn parameter(&mut self, name: Name, span: Span) -> VariableId {
        self.builder.parameter(name, ParameterKind::Positional, None, span)
    }

    /// Declares what `nodes` assign, lowers them, and leaves the scope open.
    fn scope(&mut self, nodes: &'d [Node]) {
        self.declare_assigned(nodes, VariableId::new(self.builder.module.variables.len()));
        self.nodes(nodes);
    }

    /// Until it is assigned, a name keeps the meaning that it has outside the scope.
    fn declare_assigned(&mut self, nodes: &'d [Node], first: VariableId) {
        for node in nodes {
            match node {
                Node::Set { targets, value } => {
                    for &name in targets {
                        if self.builder.lookup(name).is_none_or(|variable| variable < first) {
                            let outer = self.name(name, value.span);
                            self.define(name, outer, value.span);
                        }
                    }
                }
                Node::Macro { name, .. } => _ = self.builder.declare(*name),
                Node::Choose(arms) => {
                    arms.iter().for_each(|(_, body)| self.declare_assigned(body, first));
                }
                _ => {}
            }
        }
    }

    fn define(&mut self, name: Name, value: Operand, span: Span) {
        let variable = self.builder.declare(name);
        self.builder.write(variable, value, span);
    }

    fn inner_scope(&mut self, bindings: &[(Name, Operand)], body: &'d [Node], span: Span) {
        self.builder.push_scope();
        bindings.iter().for_each(|&(name, value)| self.define(name, value, span));
        self.scope(body);
        self.builder.pop_scope();
    }

    fn nodes(&mut self, nodes: &'d [Node]) {
        self.nested(|this| nodes.iter().for_each(|node| this.node(node)));
    }

    fn node(&mut self, node: &'d Node) {
        match node {
            Node::Output { value, escaping, position } if self.is_raw(*escaping) => {
                self.write(value, *position, value.span);
            }
            Node::Output { value, .. } | Node::Evaluate(value) => {
                if !is_path(value) {
                    let result = self.expression(value);
                    self.builder.discard(result);
                }
            }
            Node::Choose(arms) => {
                let end = self.builder.label();
                for (condition, body) in arms {
                    let otherwise = self.builder.label();
                    self.require(condition, otherwise);
                    self.nodes(body);
                    self.builder.jump(end);
                    self.builder.place(otherwise);
                }
                self.builder.place(end);
            }
            Node::Loop { targets, items, body } => {
                let (span, items) = (items.span, self.expression(items));
                let pass = |this: &mut Self, item| {
                    let bindings = this.unpack(targets, item, span);
                    this.inner_scope(&bindings, body, span);
                };
                self.for_each(None, items, span, pass, |_| {});
            }
            Node::Set { targets, value } => {
                let (span, value) = (value.span, self.expression(value));
                for (name, value) in self.unpack(targets, value, span) {
                    if let Some(variable) = self.builder.lookup(name) {
                        self.builder.write(variable, value, span);
                    }
                }
            }
            Node::Scope { bindings, body } => {
                let span = bindings.first().map_or_else(Span::default, |(_, value)| value.span);
                let values = bindings.iter().map(|(name, value)| (*name, self.expression(value)));
                let values: Vec<_> = values.collect();
                self.inner_scope(&values, body, span);
            }
            Node::Block { name, body } => {
                let own = self.builder.lookup(block_parameter(*name)).unwrap_or(self.context);
                let outer = std::mem::replace(&mut self.context, own);
                self.inner_scope(&[], body, Span::default());
                self.context = outer;
            }
            Node::Macro { name, parameters, body, span } => {
                let variable = self.builder.lookup(*name);
                let function = self.macro_function(*name, parameters, body, *span);
                variable.inspect(|&variable| self.builder.write(variable, function, *span));
            }
        }
    }

    fn macro_function(
        &mut self,
        name: Name,
        parameters: &'d [(Name, Option<Expr>)],
        body: &'d [Node],
        span: Span,
    ) -> Operand {
        let id = self.builder.begin_function(name, FunctionKind::Plain, None, span);
        for (name, default) in parameters {
            let default = default.as_ref().map(|default| self.expression(default));
            let variable = self.parameter(*name, span);
            if let Some(default) = default {
                let given = self.builder.read(variable, span);
                let value = self.builder.emit(Op::Either(given, default), span);
                self.builder.write(variable, value, span);
            }
        }
        self.scope(body);
        self.builder.return_value(Operand::Unknown, span);
        self.builder.end_function();
        self.builder.emit(Op::Function(id), span)
    }

    fn unpack(&mut self, targets: &[Name], object: Operand, span: Span) -> Vec<(Name, Operand)> {
        if let [only] = *targets {
            return vec![(only, object)];
        }
        let item = |(index, &name)| {
            (name, self.builder.emit(Op::Field { object, key: Operand::integer(index) }, span))
        };
        (0..).zip(targets).map(item).collect()
    }

    fn is_raw(&self, escaping: Escaping) -> bool {
        escaping == Escaping::Off || (escaping == Escaping::Default && !self.escapes)
    }

    fn write(&mut self, value: &'d Expr, position: Position, span: Span) {
        let value = self.expression(value);
        if let Operand::Result(_) = value {
            let page = Op::Concat([Operand::text(position.opening()), value].into());
            let page = self.builder.emit(page, span);
            let result =
                runtime_call(&mut self.builder, "write", vec![Argument::Positional(page)], span);
            self.builder.discard(result);
        }
    }

    fn include(
        &mut self,
        mut arguments: Vec<Argument>,
        inherits: bool,
        escaping: Escaping,
        span: Span,
    ) -> Operand {
        if inherits {
            arguments.push(Argument::Positional(self.builder.read(self.context, span)));
            arguments.extend(locals(&mut self.builder, span));
        }
        let method = if self.is_raw(escaping) { "includeUnescaped" } else { "include" };
        runtime_call(&mut self.builder, method, arguments, span)
    }

    fn render(&mut self, render: &'d Render, span: Span) -> Operand {
        let positional = std::iter::once(&render.name).chain(&render.contexts);
        let mut arguments: Vec<_> =
            positional.map(|value| Argument::Positional(self.expression(value))).collect();
        for (name, value) in &render.variables {
            arguments.push(Argument::Keyword(*name, self.expression(value)));
        }
        self.include(arguments, render.inherits, render.escaping, span)
    }

    fn name(&mut self, name: Name, span: Span) -> Operand {
        if let Some(variable) = self.builder.lookup(name) {
            return self.builder.read(variable, span);
        }
        let context = self.builder.read(self.context, span);
        let given = self.builder.field(context, name, span);
        let global = match (self.host, name.as_str()) {
            (Language::Python, "request" | "g") | (Language::Php, "request" | "app") => {
                runtime_member(&mut self.builder, &name, span)
            }
            (Language::Python, "messages") => self.flashed_messages(span),
            _ => return given,
        };
        self.builder.emit(Op::Either(global, given), span)
    }

    fn flashed_messages(&mut self, span: Span) -> Operand {
        let helpers = runtime_member(&mut self.builder, "helpers", span);
        let message = self.builder.field(helpers, FLASHED, span);
        self.builder.emit(Op::List([Item::Many(message)].into()), span)
    }

    fn call(&mut self, callee: &'d Expr, given: &'d [Given], span: Span) -> Operand {
        let callee = match &callee.kind {
            &ExprKind::Name(name) if name == "get_flashed_messages" => {
                return self.flashed_messages(span);
            }
            &ExprKind::Name(name) if self.builder.lookup(name).is_none() => {
                return self.helper(name, given, span);
            }
            ExprKind::Field(parts)
                if let ExprKind::Constant(Operand::Constant(Constant::Text(name))) =
                    parts[1].kind =>
            {
                Callee::Method { receiver: self.expression(&parts[0]), name }
            }
            _ => Callee::Value(self.expression(callee)),
        };
        let arguments = self.arguments(given);
        self.builder.emit(Op::Call(callee, arguments), span)
    }

    fn helper(&mut self, name: Name, given: &'d [Given], span: Span) -> Operand {
        let arguments = self.arguments(given);
        let receiver = runtime_member(&mut self.builder, "helpers", span);
        self.builder.emit(Op::Call(Callee::Method { receiver, name }, arguments), span)
    }

    fn arguments(&mut self, given: &'d [Given]) -> Box<[Argument]> {
        let argument = |(keyword, value): &'d Given| match (*keyword, self.expression(value)) {
            (Some(keyword), value) => Argument::Keyword(keyword, value),
            (None, value) => Argument::Positional(value),
        };
        given.iter().map(argument).collect()
    }

    fn pair(&mut self, [one, other]: &'d [Expr; 2]) -> (Operand, Operand) {
        (self.expression(one), self.expression(other))
    }

    fn all(&mut self, values: &'d [Expr]) -> Box<[Operand]> {
        values.iter().map(|value| self.expression(value)).collect()
    }

    fn value(&mut self, expression: &'d Expr) -> Operand {
        let span = expression.span;
        let op = match &expression.kind {
            ExprKind::Constant(constant) => return *constant,
            ExprKind::Name(name) => return self.name(*name, span),
            ExprKind::Context => return self.builder.read(self.context, span),
            ExprKind::Call(callee, given) => return self.call(callee, given, span),
            ExprKind::Helper(name, given) => return self.helper(*name, given, span),
            ExprKind::Render(render) => return self.render(render, span),
            ExprKind::Choice(parts) => return self.choose(&parts[0], &parts[1], &parts[2], span),
            ExprKind::And(operands) | ExprKind::Or(operands) => {
                let all = matches!(expression.kind, ExprKind::And(_));
                return self.short_circuit(&Vec::from_iter(operands), all, span);
            }
            ExprKind::Raw(value, position) => {
                self.write(value, *position, span);
                return Operand::Unknown;
            }
            ExprKind::Field(parts) => {
                let (object, key) = self.pair(parts);
                match key {
                    // PHP keeps an object's properties apart from an array's keys.
                    Operand::Constant(Constant::Text(name)) if self.host == Language::Php => {
                        let property = self.builder.field(object, format!("${name}"), span);
                        Op::Either(property, self.builder.field(object, name, span))
                    }
                    _ => Op::Field { object, key },
                }
            }
            ExprKind::Binary(operator, parts) => {
                let (left, right) = self.pair(parts);
                Op::Binary(*operator, left, right)
            }
            ExprKind::Either(parts) => {
                let (one, other) = self.pair(parts);
                Op::Either(one, other)
            }
            ExprKind::Element(items) => Op::Element(self.expression(items)),
            ExprKind::Not(operand) => Op::Not(self.expression(operand)),
            ExprKind::Concat(parts) => Op::Concat(self.all(parts)),
            ExprKind::Derived(parts) => Op::Derived(self.all(parts)),
            ExprKind::List(items) => Op::List(self.all(items).into_iter().map(Item::One).collect()),
            ExprKind::Map(entries) => {
                let entry = |(key, value): &'d (Expr, Expr)| {
                    Entry::Pair(self.expression(key), self.expression(value))
                };
                Op::Map(entries.iter().map(entry).collect())
            }
        };
        self.builder.emit(op, span)
    }
}

/// Whether evaluating it does nothing but read.
fn is_path(expression: &Expr) -> bool {
    match &expression.kind {
        ExprKind::Constant(_) | ExprKind::Name(_) | ExprKind::Context => true,
        ExprKind::Field(parts) | ExprKind::Either(parts) => parts.iter().all(is_path),
        _ => false,
    }
}

impl<'d> Lowering<&'d Expr> for Emitter<'d> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }

    fn expression(&mut self, expression: &'d Expr) -> Operand {
        self.nested(|this| this.value(expression)).unwrap_or(Operand::Unknown)
    }

    fn connective(&self, expression: &'d Expr) -> Option<Connective<&'d Expr>> {
        match &expression.kind {
            ExprKind::And(operands) => Some(Connective::And(operands.iter().collect())),
            ExprKind::Or(operands) => Some(Connective::Or(operands.iter().collect())),
            ExprKind::Not(operand) => Some(Connective::Not(operand)),
            _ => None,
        }
    }
}
