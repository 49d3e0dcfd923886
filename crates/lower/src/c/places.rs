//! What can be assigned, and assignments.

use sluice_ir::{BinaryOp, Constant, Name, Op, Operand, Span, VariableId};

use super::Lowerer;
use super::grammar::{Kind, Node, Role};
use super::literals::{is_zero, literal};
use super::specifiers::Request;
use super::types::{Base, Type};
use crate::control::Lowering;

#[derive(Clone, Copy)]
pub enum Place {
    Variable(VariableId),
    Field {
        object: Operand,
        key: Operand,
    },
    /// An element of an array, whose index is only a number.
    Element {
        array: Operand,
        index: Operand,
    },
    Pointee(Operand),
    /// A name that another file or a library defines.
    External(Name),
    Value(Operand),
}

impl<'t> Lowerer<'t> {
    pub fn place(&mut self, node: Node<'t>) -> Place {
        let node = node.without_parentheses();
        if node.is_name() {
            return self.named_place(node);
        }
        if let (Kind::Field, Some(object)) = (node.kind(), node.get(Role::Argument)) {
            let name = node.get(Role::Field).map_or("", Node::last_name);
            // The members of a union are one.
            let union = self.own_class(self.type_of(object)).filter(|class| class.is_union);
            let name = union.and_then(|union| union.fields.first()).map_or(name, |it| it.as_str());
            return Place::Field { object: self.pointee(object), key: Operand::text(name) };
        }
        if let Some((array, index)) = node.subscript() {
            let is_array = !self.is_cpp()
                || self.type_of(array).is_pointer()
                || self.type_of(index).is_number();
            let (array, index) = (self.expression(array), self.expression(index));
            return if is_array {
                Place::Element { array, index }
            } else {
                Place::Field { object: array, key: index }
            };
        }
        let Some(pointer) = node.operand_of("*") else {
            // `operator[](key)` is parsed as an element with no index.
            let is_incomplete = matches!(node.kind(), Kind::Subscript | Kind::Field);
            return Place::Value(if is_incomplete {
                Operand::Unknown
            } else {
                self.expression(node)
            });
        };
        let kind = self.type_of(pointer);
        let is_text = kind.points_to_characters() || (!kind.is_pointer() && !self.is_cpp());
        let (variable, array) =
            (self.local(pointer.without_parentheses()), self.expression(pointer));
        if !is_text {
            return Place::Pointee(array);
        }
        // Two reads through a pointer that has not moved give the same character.
        let position = variable
            .map(|it| *self.frame.positions.entry(it).or_insert_with(|| self.builder.temporary()));
        let index = position.map_or(Operand::Unknown, |it| self.builder.read(it, node.span()));
        Place::Element { array, index }
    }

    /// The object before `.` or `->`. A structure and a pointer to it are the same value.
    pub fn pointee(&mut self, object: Node<'t>) -> Operand {
        let pointer =
            object.without_parentheses().operand_of("*").filter(|&it| self.type_of(it).levels < 2);
        let value = self.expression(pointer.unwrap_or(object));
        // An array does not record what its elements are.
        match object.kind() {
            Kind::Subscript => self.typed(value, self.type_of(object), object.span()),
            _ => value,
        }
    }

    pub fn load(&mut self, place: Place, span: Span) -> Operand {
        match place {
            Place::Variable(variable) => self.builder.read(variable, span),
            Place::Field { object, key } | Place::Element { array: object, index: key } => {
                self.builder.emit(Op::Field { object, key }, span)
            }
            Place::Pointee(pointer) => self.builder.emit(Op::Dereference(pointer), span),
            Place::External(name) => self.import(Request::Value, &name, span),
            Place::Value(value) => value,
        }
    }

    pub fn store(&mut self, place: Place, value: Operand, span: Span) {
        self.note_moved(place);
        match place {
            Place::Variable(variable) => self.builder.write(variable, value, span),
            Place::Field { object, key } => self.builder.set_field(object, key, value, span),
            Place::Element { array, index } => {
                let key =
                    if matches!(index, Operand::Constant(_)) { index } else { Operand::Unknown };
                self.builder.set_field(array, key, value, span);
            }
            Place::Pointee(pointer) => drop(self.builder.emit(Op::Store { pointer, value }, span)),
            Place::External(name) => {
                let owner = self.import(Request::Owner, &name, span);
                self.builder.set_field(owner, Operand::text(name), value, span);
            }
            Place::Value(_) => {}
        }
    }

    pub fn assignment(&mut self, node: Node<'t>) -> Operand {
        let (Some(left), Some(right)) = (node.get(Role::Left), node.get(Role::Right)) else {
            return Operand::Unknown;
        };
        let (span, operator, kind) = (node.span(), node.operator(), self.type_of(left));
        if operator == "="
            && self.overwrite_character(left.without_parentheses(), right.without_parentheses())
        {
            return self.expression(right);
        }
        let mut value = self.value_for(right, kind);
        if self.is_bookkeeping(left.without_parentheses(), operator, right, value) {
            return value;
        }
        let place = self.place(left);
        if operator != "=" {
            let before = self.load(place, span);
            let is_text = self.is_text(left)
                || self.is_text(right)
                || matches!(self.type_of(right).base, Base::Character);
            value = match operator {
                "+=" if self.is_cpp() && is_text && !kind.is_pointer() && !kind.is_number() => {
                    self.builder.emit(Op::Concat([before, value].into()), span)
                }
                _ => self.arithmetic(
                    operator.trim_end_matches('='),
                    (left, before),
                    (right, value),
                    span,
                ),
            };
        }
        let is_copy =
            operator == "=" && (self.type_of(right).is_character() || right.kind() == Kind::Null);
        if !is_copy && matches!(place, Place::Variable(_) | Place::Pointee(_)) {
            value = self.typed(value, kind, span);
        }
        if is_copy && left.kind() == Kind::Identifier && right.kind() != Kind::Null {
            self.byte(value, kind, left.text(), span);
        }
        match place {
            // Assigning through a reference changes the caller's object.
            Place::Variable(variable)
                if kind.is_reference && matches!(kind.base, Base::Named(_)) =>
            {
                let pointer = self.builder.read(variable, span);
                self.store(Place::Pointee(pointer), value, span);
            }
            _ => self.store(place, value, span),
        }
        value
    }

    /// A character that is given to a variable. It stays text, but as a length it is small.
    pub fn byte(&mut self, value: Operand, kind: Type<'t>, name: &str, span: Span) -> Operand {
        if matches!(value, Operand::Result(_))
            && (name.contains("len") || kind.is_number() && name.len() > 2)
        {
            self.assume_at_most(value, Operand::integer(u8::MAX.into()), span);
        }
        value
    }

    fn assume_at_most(&mut self, length: Operand, most: Operand, span: Span) {
        let holds = self.builder.emit(Op::Binary(BinaryOp::LessOrEqual, length, most), span);
        self.builder.call_free("#assume", &[holds], span);
    }

    /// Whether an assignment only keeps a structure's flag or count. Most do, and following them
    /// costs every caller.
    fn is_bookkeeping(
        &self,
        left: Node<'t>,
        operator: &str,
        right: Node<'t>,
        value: Operand,
    ) -> bool {
        let is_flag =
            matches!(value, Operand::Constant(Constant::Boolean(_) | Constant::Integer(-1..=1)));
        left.kind() == Kind::Field
            && self.is_pure(left)
            && match operator {
                "=" => is_flag || (value == Operand::Unknown && right.kind() == Kind::Binary),
                "+=" => !self.is_cpp() || self.type_of(right).is_number(),
                _ => operator != "/=",
            }
    }

    /// Whether an expression is only names and fields, so that nothing is lost by skipping it.
    pub fn is_pure(&self, node: Node<'t>) -> bool {
        let fields = std::iter::successors(Some(node.without_parentheses()), |it| {
            it.get(Role::Argument)
                .filter(|_| it.kind() == Kind::Field)
                .map(Node::without_parentheses)
        });
        fields.last().is_some_and(|root| root.is_name() || root.kind() == Kind::Number)
    }

    /// Writing a literal into a string ends it or replaces a character. Returns whether this does.
    fn overwrite_character(&mut self, left: Node<'t>, right: Node<'t>) -> bool {
        let span = left.span();
        let Some(text) = left.subscript().map(|it| it.0).or(left.operand_of("*")) else {
            return false;
        };
        let kind = self.type_of(text);
        if right.kind() != Kind::Character && !(is_zero(right) && kind.points_to_characters()) {
            return false;
        }
        if let Some((character, value)) = self.scanned_character(left).zip(literal(right)) {
            let is_replaced =
                self.builder.emit(Op::Binary(BinaryOp::Equal, character, value), span);
            self.builder.call_free("#assume", &[is_replaced], span);
        } else if !is_zero(right) || (self.is_cpp() && !kind.is_pointer()) {
            return false;
        }
        let (buffer, index) = (self.expression(text), left.subscript().map(|it| it.1));
        let end = index.map(|index| self.expression(index));
        if kind.array.is_some() && index.is_none_or(is_zero) {
            self.builder.call_free("#clear", &[buffer], span);
        } else if let Some(end) =
            end.filter(|_| index.is_some_and(|it| !is_zero(it) && self.is_fixed(it, 4)))
        {
            // Without the array's own size, the bound of its text stays as it is.
            if kind.array.is_none() {
                let length = self.builder.call_free("strlen", &[buffer], span);
                self.assume_at_most(length, end, span);
            }
        }
        true
    }

    /// `x++` and its kin.
    pub fn update(&mut self, node: Node<'t>) -> Operand {
        let (Some(target), span) = (node.get(Role::Argument), node.span()) else {
            return Operand::Unknown;
        };
        let place = self.place(target);
        let before = self.load(place, span);
        // A counter in a structure is of no interest, and a pointer there still points at its text.
        if !matches!(place, Place::Variable(_) | Place::External(_)) {
            return before;
        }
        let step = Operand::integer(if node.operator() == "++" { 1 } else { -1 });
        let after = self.builder.emit(Op::Binary(BinaryOp::Sum, before, step), span);
        self.store(place, after, span);
        if target.span().start == span.start { before } else { after }
    }

    /// `&target`. Given to a call, a variable gets an object only if the call writes to it.
    pub fn address(&mut self, target: Node<'t>, is_argument: bool) -> Operand {
        let (span, kind) = (target.span(), self.type_of(target));
        if let Some((array, index)) = target.without_parentheses().subscript() {
            let is_text =
                self.type_of(array).element().is_character() || !self.type_of(array).is_pointer();
            if is_text && !is_zero(index) {
                let (array, _) = (self.expression(array), self.expression(index));
                return self.builder.emit(Op::Binary(BinaryOp::Sum, array, Operand::Unknown), span);
            } else if is_text {
                return self.expression(array);
            } else if !is_argument && is_zero(index) {
                let object = self.expression(array);
                return self.builder.emit(Op::Field { object, key: Operand::Unknown }, span);
            }
        }
        let place = self.place(target);
        let is_scalar =
            kind.array.is_none() && (kind.is_pointer() || !matches!(kind.base, Base::Named(_)));
        let is_data = |variable| self.known.variable_types.contains_key(&variable);
        match place {
            Place::Variable(variable)
                if is_scalar
                    && !is_argument
                    && self.local(target.without_parentheses()).is_some() =>
            {
                return self.builder.address_of(variable, span);
            }
            // Whoever has the address may change the value.
            Place::Variable(variable) if is_scalar && is_data(variable) => {
                let before = self.load(place, span);
                let after = self.builder.emit(Op::Either(before, Operand::Unknown), span);
                self.store(place, after, span);
            }
            _ => {}
        }
        self.load(place, span)
    }
}
