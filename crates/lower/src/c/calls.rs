//! Calls and `new`.

use sluice_ir::{Argument, Callee, Op, Operand};

use super::Lowerer;
use super::grammar::{Kind, Node, Role};
use super::literals::is_zero;
use super::places::Place;
use super::preprocess::REST;
use super::specifiers::Request;
use super::types::Base;
use crate::control::Lowering;

/// The object and the name of the method that an expression calls.
pub fn method_call(call: Node<'_>) -> Option<(Node<'_>, &str)> {
    let callee = call
        .without_parentheses()
        .get(Role::Function)
        .filter(|callee| callee.kind() == Kind::Field)?;
    Some((callee.get(Role::Argument)?, callee.get(Role::Field)?.last_name()))
}

/// Whether a call reads from a descriptor that is named as a socket is. Descriptors pass through
/// arrays, threads and event loops, where the `accept` that made them is out of sight.
fn reads_socket(function: Node<'_>, call: Node<'_>) -> bool {
    let descriptor = call.items(Role::Arguments).next().filter(|it| it.text().len() < 64);
    matches!(function.last_name(), "read" | "fdopen")
        && descriptor.is_some_and(|descriptor| {
            let name =
                descriptor.text().rsplit(' ').next().unwrap_or_default().to_ascii_lowercase();
            ["sock", "client", "conn"].iter().any(|part| name.contains(part))
        })
}

impl<'t> Lowerer<'t> {
    pub fn call(&mut self, node: Node<'t>) -> Operand {
        let (Some(function), span) = (node.get(Role::Function), node.span()) else {
            return Operand::Unknown;
        };
        if let Some(value) = self.special_call(node, function) {
            return value;
        }
        let is_counting = std::mem::take(&mut self.frame.is_counting);
        let mut callee = self.callee(function);
        if let Callee::Method { name, .. } = &mut callee
            && self.finds_entry(node)
        {
            *name = "at".into();
        }
        let mut arguments: Box<[_]> =
            node.items(Role::Arguments).map(|it| self.argument(it)).collect();
        if let Some(Argument::Positional(value)) = arguments.first_mut()
            && reads_socket(function, node)
        {
            let class = self.builder.emit(Op::Free("#socket".into()), span);
            *value = self.builder.emit(Op::Typed { value: *value, class }, span);
        }
        self.frame.is_counting = is_counting;
        self.builder.emit(Op::Call(callee, arguments), span)
    }

    /// What is written as a call but takes a type or assigns a variable.
    fn special_call(&mut self, node: Node<'t>, function: Node<'t>) -> Option<Operand> {
        let (span, first) = (node.span(), node.items(Role::Arguments).next());
        let template_type = |this: &Self| this.specified(function.template_argument(), 6);
        match function.last_name() {
            name @ ("va_start" | "va_copy") => {
                let list = match name {
                    "va_start" => self.builder.read_name(REST.into(), span),
                    _ => self.expression(node.items(Role::Arguments).nth(1)?),
                };
                let place = self.place(first?);
                self.store(place, list, span);
                Some(Operand::Unknown)
            }
            "memcpy" | "memmove" => self.copied_structure(node),
            "strtok" => Some(self.next_token(node, first?)),
            name @ ("all_of" | "any_of" | "none_of") => self.quantifier(node, name),
            "static_cast"
            | "reinterpret_cast"
            | "const_cast"
            | "dynamic_cast"
            | "static_pointer_cast"
            | "dynamic_pointer_cast" => Some(self.cast(first?, template_type(self))),
            "make_shared" | "make_unique" => {
                let arguments: Vec<_> =
                    node.items(Role::Arguments).map(|it| self.expression(it)).collect();
                Some(self.construct(template_type(self), &arguments, span))
            }
            _ if function.kind() == Kind::Field => self.appended(node),
            _ if function.kind() == Kind::Primitive => {
                Some(self.cast(first?, self.specified(Some(function), 1)))
            }
            // `(name)(value)` is a cast where the name is a type.
            _ if function.kind() == Kind::Parenthesized => {
                let name =
                    function.first().filter(|it| it.is_name() && self.variable(*it).is_none())?;
                let kind = self.specified(Some(name), 1);
                let is_type = !matches!(kind.base, Base::Named(_)) || name.text().ends_with("_t");
                is_type.then(|| first.map(|value| self.cast(value, kind))).flatten()
            }
            _ => None,
        }
    }

    /// A structure that is copied whole keeps its fields apart.
    fn copied_structure(&mut self, call: Node<'t>) -> Option<Operand> {
        let &[to, from, size] = call.items(Role::Arguments).collect::<Vec<_>>().first_chunk()?;
        let is_structure = |side: Node<'t>| match side.uncast().operand_of("&") {
            Some(target) => target.kind() != Kind::Subscript,
            None => matches!(self.type_of(side.uncast()).base, Base::Named(_)),
        };
        // A fixed count at a field's address may be meant to fill the fields after it too.
        let is_field = to.operand_of("&").is_some_and(|target| target.kind() == Kind::Field);
        if is_field && size.kind() == Kind::Number {
            let arguments = [to, from].map(|side| self.expression(side));
            return Some(self.builder.call_free("memcpy_s", &arguments, call.span()));
        }
        (size.kind() == Kind::SizeOf && is_structure(to) && is_structure(from)).then(|| {
            let [pointer, value] = [to, from]
                .map(|side| self.expression(side.uncast().operand_of("&").unwrap_or(side)));
            self.builder.emit(Op::Store { pointer, value }, call.span());
            pointer
        })
    }

    /// `strtok` goes on in the last text that it was given when it is given null.
    fn next_token(&mut self, call: Node<'t>, text: Node<'t>) -> Operand {
        let rest = *self.frame.tokenised.get_or_insert_with(|| self.builder.temporary());
        if !is_zero(text) {
            let text = self.expression(text);
            self.builder.write(rest, text, call.span());
        }
        let text = self.builder.read(rest, call.span());
        self.builder.call_free("strtok", &[text, Operand::Unknown], call.span())
    }

    /// A string is a value, so `text.append(a).append(b)` assigns it.
    fn appended(&mut self, call: Node<'t>) -> Option<Operand> {
        let (mut text, mut parts) = (call, Vec::new());
        while let Some((object, "append" | "push_back")) = method_call(text) {
            // `append(count, character)` starts with a number.
            let arguments = || text.without_parentheses().items(Role::Arguments);
            parts.extend(
                arguments().find(|&it| !self.type_of(it).is_number()).or(arguments().next()),
            );
            text = object;
        }
        if parts.is_empty() || !self.type_of(text).is_string() {
            return None;
        }
        let (place, span) = (self.place(text), call.span());
        let mut values = vec![self.load(place, span)];
        values.extend(parts.into_iter().rev().map(|part| self.expression(part)));
        let value = self.builder.emit(Op::Concat(values.into()), span);
        self.store(place, value, span);
        Some(value)
    }

    pub fn callee(&mut self, function: Node<'t>) -> Callee {
        let mut function = function.without_parentheses();
        while let Some(pointer) = function.operand_of("*") {
            function = pointer.without_parentheses();
        }
        if function.is_name() {
            return self.named_callee(function);
        }
        let object = function
            .get(Role::Argument)
            .filter(|_| function.kind() == Kind::Field && self.is_cpp());
        match object.zip(function.get(Role::Field)) {
            Some((object, name)) => {
                Callee::Method { receiver: self.pointee(object), name: name.last_name().into() }
            }
            None => Callee::Value(self.expression(function)),
        }
    }

    fn named_callee(&mut self, function: Node<'t>) -> Callee {
        let span = function.span();
        if let Some(variable) = self.local(function) {
            return Callee::Value(self.builder.read(variable, span));
        }
        let name = self.written(function);
        if let Some(class) =
            self.look_up(&self.known.classes, &name).filter(|it| self.is_cpp() && !it.is_part)
        {
            return Callee::New(self.builder.emit(Op::Function(class.id), span));
        }
        let global = self.look_up(&self.known.globals, &name).copied();
        let is_method = |this: &Self, variable| {
            let own = this.frame.class.map(|class| super::specifiers::qualify(class, &name));
            own.and_then(|own| this.known.globals.get(own.as_str()))
                .is_some_and(|it| it.variable == variable && it.is_overloadable)
        };
        let may_be_method =
            !name.contains("::") && global.is_none_or(|it| is_method(self, it.variable));
        if let Some(receiver) = may_be_method.then(|| self.this(span)).flatten() {
            self.builder.import(Request::Fallback.spell(&name, &self.scope));
            if self.builder.module.open_imports.is_empty() {
                let fallbacks = self.builder.import(Request::Fallbacks.spell("", ""));
                self.builder.module.open_imports.push(fallbacks);
            }
            return Callee::Implicit { receiver, name };
        }
        Callee::Value(
            self.load(
                global.map_or(Place::External(name), |it| Place::Variable(it.variable)),
                span,
            ),
        )
    }

    fn argument(&mut self, node: Node<'t>) -> Argument {
        if node.kind() == Kind::PackExpansion || node.text() == REST {
            return Argument::Spread(self.expression(node));
        }
        Argument::Positional(match node.uncast().operand_of("&") {
            Some(target) => self.argument_address(target),
            None => self.expression(node),
        })
    }

    /// What a call is given in order to write to `target`.
    pub fn argument_address(&mut self, target: Node<'t>) -> Operand {
        let variable = self.local(target.without_parentheses()).filter(|_| {
            let kind = self.type_of(target);
            kind.is_number() || kind.is_character()
        });
        let address = self.address(target, true);
        self.frame.outputs.extend(variable);
        address
    }

    pub fn new_expression(&mut self, node: Node<'t>) -> Operand {
        let (kind, span) = (self.specified(node.get(Role::Type), 6), node.span());
        if let Some(size) = node.get(Role::Declarator).and_then(|it| it.get(Role::Size)) {
            let size = self.expression(size);
            return self.builder.call_free(
                if matches!(kind.base, Base::Character) { "malloc" } else { "#object" },
                &[size],
                span,
            );
        }
        let arguments: Vec<_> = node.items(Role::Arguments).map(|it| self.expression(it)).collect();
        self.construct(kind, &arguments, span)
    }
}
