//! The methods of MyBatis's mappers, whose statements are in annotations or in XML.

use sluice_ir::{Argument, Entry, Name, Op, Operand};

use super::Lowerer;
use super::annotations::{element, find_annotation};
use super::classes::Class;
use super::functions::Slot;
use super::grammar::Kind;
use super::literals;
use super::syntax::Node;
use super::types::Type;
use crate::template;

impl<'t> Lowerer<'t> {
    /// Runs the statement that an XML mapper has for a method of its interface.
    pub fn mapped_statement(&mut self, class: &Class<'t>, method: Node<'t>) {
        if !is_mapper(class) {
            return;
        }
        let (span, slots) = (method.span(), Vec::from_iter(Slot::parameters(method)));
        let mut entries = Vec::new();
        for &slot in &slots {
            let value = self.identifier(slot.name, span);
            entries.push(Entry::Pair(Operand::text(parameter_name(slot)), value));
        }
        // A lone parameter that has no name stands for them all, or answers to any name.
        let parameters = match (&slots[..], &entries[..]) {
            ([], _) => return,
            ([lone], &[Entry::Pair(_, value)])
                if lone.declaration.annotations().next().is_none() =>
            {
                if lone.declared.is_some_and(Type::is_string) {
                    self.builder.emit(Op::Map([Entry::Pair(Operand::Unknown, value)].into()), span)
                } else {
                    value
                }
            }
            _ => self.builder.emit(Op::Map(entries.into()), span),
        };
        let mapper = Operand::text(template::mapper_name(&class.name));
        let arguments =
            vec![Argument::Positional(mapper), Argument::Keyword(method.own_name(), parameters)];
        let result = template::runtime_call(&mut self.builder, "include", arguments, span);
        self.builder.discard(result);
    }

    /// MyBatis pastes parameters into the `${name}` holes of a mapper method's statement.
    /// Runs that statement, and says whether the method has any such hole.
    pub fn mapper_query(&mut self, method: Node<'t>) -> bool {
        let statement = find_annotation(method, &["Select", "Insert", "Update", "Delete"])
            .filter(|_| self.imports.any_from("org.apache.ibatis"));
        let Some(statement) = statement.filter(|found| found.text().contains("${")) else {
            return false;
        };
        let span = statement.span();
        let mut parts = Vec::new();
        for hole in statement.text().split("${").skip(1) {
            let mut path = hole.split('}').next().unwrap_or_default().trim().split('.');
            let head = path.next().unwrap_or_default();
            let named =
                Slot::parameters(method).find(|&parameter| parameter_name(parameter) == head);
            // A name that no parameter has is a property of the only parameter.
            let property = named.is_none().then_some(head);
            let Some(parameter) = named.or(Slot::parameters(method).next()) else { continue };
            let value = self.identifier(parameter.name, span);
            let fields = property.into_iter().chain(path);
            let value = fields.fold(value, |object, field| self.builder.field(object, field, span));
            parts.extend([Operand::text(" "), value]);
        }
        let query = self.builder.emit(Op::Concat(parts.into()), span);
        self.library_call("java.sql.Statement", "execute", &[query], span);
        true
    }
}

pub fn is_mapper(class: &Class<'_>) -> bool {
    class.node.kind() == Kind::Interface
        && ["Mapper", "Dao", "DAO"].iter().any(|ending| class.name.ends_with(ending))
}

/// The name by which a MyBatis statement knows a parameter.
fn parameter_name(parameter: Slot<'_>) -> Name {
    find_annotation(parameter.declaration, &["Param"])
        .and_then(|annotation| element(annotation, "value"))
        .filter(|name| name.kind() == Kind::String)
        .map_or(parameter.name, |name| Name::from(&literals::text(name)))
}
