//! Variables and their first values.

use sluice_ir::{Callee, Entry, Item, Name, Op, Operand};

use super::Lowerer;
use super::grammar::{Kind, Node, Role};
use super::items::Items;
use super::literals::literal;
use super::types::{Base, Declared, Type};
use crate::control::Lowering;

/// A longer list of literals is a table of data, whose items are not told apart.
const MAX_LITERALS: usize = 64;
/// The rows of a longer table of structures are not told apart either.
const MAX_ROWS: usize = 4;
/// The size of an array is looked into this deep.
const MAX_SIZE_DEPTH: u32 = 8;

impl<'t> Lowerer<'t> {
    /// A declaration in a function. Gives the value of its last variable.
    pub fn local_declaration(&mut self, node: Node<'t>) -> Operand {
        let mut items = Items::new();
        self.declare_types_in(node, &mut items);
        if !items.is_empty() {
            self.define_items(&items);
        }
        let mut value = Operand::Unknown;
        if node.kind() != Kind::Declaration || node.has_modifier("extern") {
            return value;
        }
        for declared in self.declared(node) {
            if declared.parameters.is_some_and(|list| !self.are_arguments(list)) {
                continue;
            }
            let referent = declared.value.filter(|_| declared.kind.is_reference);
            if let Some(variable) = referent.and_then(|name| self.local(name)) {
                self.builder.bind(declared.own_name(), variable);
                continue;
            }
            value = self.initial_value(&declared);
            // It may hold what an earlier call left in it.
            if node.has_modifier("static")
                && !node.has_modifier("const")
                && declared.kind.array.is_none()
            {
                value = self.builder.emit(Op::Either(value, Operand::Unknown), declared.span);
            }
            self.bind(&declared, value);
            let has_arguments = declared.parameters.is_some()
                || declared.value.is_some_and(|list| list.kind() == Kind::Arguments);
            if has_arguments
                && matches!(declared.kind.base, Base::Named(name) if !name.text().starts_with("std "))
            {
                let object = self.builder.lookup(declared.own_name());
                self.frame.objects.extend(object.map(|object| (object, declared.span)));
            }
        }
        value
    }

    pub fn bind(&mut self, declared: &Declared<'t>, value: Operand) {
        let span = declared.span;
        if let Some(names) = declared.name.filter(|name| name.kind() == Kind::Bindings) {
            return self.bind_parts(names, declared, value);
        }
        let mut kind = declared.kind;
        if let (Base::Unknown, 0, Some(value)) = (kind.base, kind.levels, declared.value) {
            kind = Type { array: None, is_reference: false, ..self.type_of(value) };
        }
        let variable = self.builder.declare(declared.own_name());
        self.known.variable_types.insert(variable, kind);
        self.builder.write(variable, value, span);
    }

    /// `auto [a, b] = whole`. Two parts of a whole whose class is out of view are those of a pair.
    fn bind_parts(&mut self, names: Node<'t>, declared: &Declared<'t>, whole: Operand) {
        let fields = match declared.value.and_then(|value| self.own_class(self.type_of(value))) {
            Some(class) => class.fields.clone(),
            None if names.children().count() == 2 => vec!["first".into(), "second".into()],
            None => Vec::new(),
        };
        for (index, name) in names.children().enumerate() {
            let op = match fields.get(index) {
                Some(&field) => Op::Field { object: whole, key: Operand::text(field) },
                None => Op::Derived([whole].into()),
            };
            let part = self.builder.emit(op, declared.span);
            let variable = self.builder.declare(name.name());
            self.builder.write(variable, part, declared.span);
        }
    }

    /// `File in(path);` reads as a function's declaration unless `path` is known to be a value.
    fn are_arguments(&self, parameters: Node<'t>) -> bool {
        let is_value = |parameter: Node<'t>| {
            parameter.get(Role::Type).is_some_and(Node::is_name)
                && self.sole_declared(parameter).name.is_none()
        };
        self.is_cpp() && parameters.first().is_some() && parameters.children().all(is_value)
    }

    /// The value of what was parsed as a parameter: a name, an element or a call.
    fn misread_argument(&mut self, parameter: Node<'t>) -> Operand {
        let (Some(name), span) = (parameter.get(Role::Type), parameter.span()) else {
            return Operand::Unknown;
        };
        let Some(declarator) = parameter.get(Role::Declarator) else {
            return self.expression(name);
        };
        if declarator.kind() == Kind::ArrayDeclarator {
            let object = self.expression(name);
            let key = declarator.get(Role::Size).map_or(Operand::Unknown, |it| self.expression(it));
            return self.builder.emit(Op::Field { object, key }, span);
        }
        let callee = self.callee(name);
        let inner = declarator.items(Role::Parameters);
        let arguments: Vec<_> =
            inner.filter_map(|it| self.nested(|this| this.misread_argument(it))).collect();
        self.builder.call(callee, &arguments, span)
    }

    pub fn initial_value(&mut self, declared: &Declared<'t>) -> Operand {
        let Declared { kind, span, .. } = *declared;
        if let Some(array) = kind.array {
            return self.array(declared, array.get(Role::Size));
        }
        let arguments: Vec<Operand> = match (declared.parameters, declared.value) {
            (Some(list), _) => list.children().map(|it| self.misread_argument(it)).collect(),
            (_, Some(list)) if list.kind() == Kind::Arguments => {
                list.children().map(|it| self.expression(it)).collect()
            }
            (_, Some(value)) => {
                let is_character = self.type_of(value).is_character();
                let lowered = self.value_for(value, kind);
                return if is_character {
                    self.byte(lowered, kind, declared.own_name().as_str(), span)
                } else {
                    self.typed(lowered, kind, span)
                };
            }
            (_, None) => Vec::new(),
        };
        let is_global = self.builder.is_top_level();
        match arguments[..] {
            [] if kind.is_pointer() && !is_global => Operand::Unknown,
            _ => self.construct(kind, &arguments, span),
        }
    }

    /// A new value of a type, from its constructor's arguments.
    pub fn construct(
        &mut self,
        kind: Type<'t>,
        arguments: &[Operand],
        span: sluice_ir::Span,
    ) -> Operand {
        match (kind.base, arguments) {
            (Base::Named(name), _) if !kind.is_pointer() => {
                let class = self.class_named(name);
                self.builder.call(Callee::New(class), arguments, span)
            }
            (Base::String, []) if !kind.is_pointer() => {
                self.builder.emit(Op::Concat([Operand::text(""), Operand::Unknown].into()), span)
            }
            (Base::String, [text, ..]) => self.builder.emit(Op::Concat([*text].into()), span),
            (_, [value, ..]) => self.typed(*value, kind, span),
            (_, []) => self.typed(Operand::Unknown, kind, span),
        }
    }

    fn array(&mut self, declared: &Declared<'t>, size: Option<Node<'t>>) -> Operand {
        let Declared { kind, span, value, .. } = *declared;
        if !kind.points_to_characters() {
            return match value {
                Some(value) => self.value_for(value, kind),
                None if kind.row.is_some() && kind.element().points_to_characters() => {
                    // One buffer stands for every row, so no write to it replaces another.
                    let row = self.initial_value(&Declared { kind: kind.element(), ..*declared });
                    let rows = self.builder.emit(Op::Either(row, Operand::Unknown), span);
                    self.builder.emit(Op::List([Item::Many(rows)].into()), span)
                }
                None => self.builder.call_free("#object", &[], span),
            };
        }
        let text = value.filter(|it| it.kind() != Kind::Initializers).map(|it| self.expression(it));
        let (Some(size), text) = (size, text.unwrap_or(Operand::Unknown)) else {
            return text.unwrap_or(Operand::Unknown);
        };
        let length = self.expression(size);
        if !self.is_fixed(size, MAX_SIZE_DEPTH) {
            return self.builder.call_free("alloca", &[length], span);
        }
        // Calls count a wide buffer in characters or in bytes, so its size is left open.
        let length = if matches!(kind.base, Base::Character) { length } else { Operand::Unknown };
        self.builder.call_free("#array", &[length, text], span)
    }

    /// Whether an expression is the same whatever the input.
    pub fn is_fixed(&self, node: Node<'t>, depth: u32) -> bool {
        match node.kind() {
            Kind::SizeOf => true,
            Kind::Call | Kind::Field | Kind::Subscript => false,
            Kind::Identifier => {
                self.local(node).is_none() || super::preprocess::is_macro_like(node.text())
            }
            _ => depth > 0 && node.children().all(|child| self.is_fixed(child, depth - 1)),
        }
    }

    /// An expression, or a list in braces that initialises this type.
    pub fn value_for(&mut self, node: Node<'t>, kind: Type<'t>) -> Operand {
        if node.kind() != Kind::Initializers {
            let object = self.expression(node);
            // A pointer that walks an array of structures is any one of them.
            if kind.levels == 1
                && matches!(kind.base, Base::Named(_))
                && self.type_of(node).array.is_some()
            {
                let element =
                    self.builder.emit(Op::Field { object, key: Operand::Unknown }, node.span());
                return self.builder.emit(Op::Either(object, element), node.span());
            }
            return object;
        }
        self.nested(|this| this.table(node, kind).unwrap_or_else(|| this.initializers(node, kind)))
            .unwrap_or(Operand::Unknown)
    }

    /// A long table of structures, as one that has all their functions and other named values.
    fn table(&mut self, list: Node<'t>, kind: Type<'t>) -> Option<Operand> {
        let is_table =
            kind.array.is_some() && kind.levels == 1 && matches!(kind.base, Base::Named(_));
        list.children().nth(MAX_ROWS).filter(|_| is_table)?;
        let fields = self.own_class(kind).map(|class| class.fields.clone()).unwrap_or_default();
        let (mut columns, span) = (Vec::<(Operand, Operand)>::new(), list.span());
        for row in list.children().map(|row| row.get(Role::Value).unwrap_or(row)) {
            for (key, item) in entries(row, &fields).filter(|(_, item)| literal(*item).is_none()) {
                let value = self.value_for(item, Type::default());
                match columns.iter_mut().take(MAX_LITERALS).find(|column| column.0 == key) {
                    Some((_, all)) => *all = self.builder.emit(Op::Either(*all, value), span),
                    None => columns.push((key, value)),
                }
            }
        }
        let columns = columns.into_iter().map(|(key, value)| Entry::Pair(key, value));
        let row = self.builder.emit(Op::Map(columns.collect()), span);
        Some(self.builder.emit(Op::List([Item::Many(row)].into()), span))
    }

    fn initializers(&mut self, list: Node<'t>, kind: Type<'t>) -> Operand {
        let span = list.span();
        if list.children().nth(MAX_LITERALS).is_some()
            && list.children().all(|it| it.kind() == Kind::Number)
        {
            return self.builder.call_free("#object", &[], span);
        }
        let class = match kind.base {
            Base::Named(name) if !kind.is_pointer() => Some(name),
            _ => None,
        };
        let own = class.and_then(|_| self.own_class(kind));
        let has_methods =
            own.is_some_and(|it| !self.builder.module.function(it.id).methods.is_empty());
        let count = list.children().count();
        let fields: Vec<_> =
            own.iter().flat_map(|class| class.fields.iter().take(count).copied()).collect();
        let is_record = list.children().any(|it| {
            it.get(Role::Designator).is_some_and(|it| it.kind() == Kind::FieldDesignator)
        }) || (class.is_some()
            && (!self.is_cpp() || (own.is_some() && !has_methods)));
        let element = if kind.is_pointer() { kind.element() } else { Type::default() };
        let entries: Vec<_> = entries(list, &fields)
            .map(|(key, item)| (key, self.value_for(item, element)))
            .collect();
        let values: Vec<Operand> = entries.iter().map(|&(_, value)| value).collect();
        if is_record {
            let entries = entries.into_iter().map(|(key, value)| Entry::Pair(key, value));
            let record = self.builder.emit(Op::Map(entries.collect()), span);
            self.typed(record, kind, span)
        } else if class.is_some()
            || (kind.array.is_none() && !matches!(kind.base, Base::Unknown) && !kind.is_pointer())
        {
            self.construct(kind, &values, span)
        } else {
            self.builder.emit(Op::List(values.into_iter().map(Item::One).collect()), span)
        }
    }
}

/// The items of a list in braces, each with the field that it fills, if that is known.
fn entries<'t>(list: Node<'t>, fields: &[Name]) -> impl Iterator<Item = (Operand, Node<'t>)> {
    list.children().enumerate().map(|(index, item)| {
        let designator = item.get(Role::Designator).filter(|it| it.kind() == Kind::FieldDesignator);
        let key = designator.and_then(Node::first).map(Node::name).or(fields.get(index).copied());
        let value = item.get(Role::Value).filter(|_| item.kind() == Kind::Designated);
        (key.map_or(Operand::Unknown, Operand::text), value.unwrap_or(item))
    })
}
