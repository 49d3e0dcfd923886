//! Members that the compiler writes for a record, or Lombok for an annotated class.

use rustc_hash::FxHashSet;
use sluice_ir::{Callee, FunctionKind, Name, Operand};

use super::Lowerer;
use super::annotations::find_annotation;
use super::classes::{Class, Field};
use super::functions::{Header, Slot};
use super::grammar::{Kind, Role};
use super::syntax::Node;
use crate::spelling::capitalised;

impl<'t> Lowerer<'t> {
    pub fn generate_members(&mut self, class: &Class<'t>, fields: &[Field<'t>]) {
        let fields = fields.iter().filter(|field| field.variable.is_none());
        if class.node.kind() == Kind::Record {
            let components: Vec<Slot<'t>> = fields.map(|field| field.slot).collect();
            self.field_constructor(class, &components);
            self.accessors(class, components.into_iter().map(|slot| (slot.name, slot)));
        } else if self.imports.any_from("lombok")
            || class.node.annotations().any(|it| it.text().starts_with("@lombok."))
        {
            self.lombok_members(class, &fields.copied().collect::<Vec<_>>());
        }
    }

    /// Setters need no code: models treat them as they do any library's.
    fn lombok_members(&mut self, class: &Class<'t>, fields: &[Field<'t>]) {
        let class_has = |names: &[&str]| find_annotation(class.node, names).is_some();
        let takes_all = class_has(&["AllArgsConstructor", "Value"]);
        if takes_all || class_has(&["RequiredArgsConstructor", "Data"]) {
            let is_taken = |field: &&Field<'_>| match field.slot.declaration.has_modifier("final") {
                true => field.declarator.get(Role::Value).is_none(),
                false => takes_all,
            };
            let taken: Vec<Slot<'t>> = fields.iter().filter(is_taken).map(|f| f.slot).collect();
            if !taken.is_empty() {
                self.field_constructor(class, &taken);
            }
        }
        if has_plain_builder(class, fields) {
            self.builder_members(class, fields);
        }
        let gets_all = class_has(&["Getter", "Data", "Value"]);
        let has_getter =
            |slot: &Slot<'t>| gets_all || find_annotation(slot.declaration, &["Getter"]).is_some();
        let slots = fields.iter().map(|field| field.slot).filter(has_getter);
        self.accessors(class, slots.map(|slot| (getter_name(slot), slot)));
    }

    /// An instance serves as its own builder, which keeps its fields apart.
    fn builder_members(&mut self, class: &Class<'t>, fields: &[Field<'t>]) {
        let span = class.node.span();
        let header = |name, kind, span| Header { name, kind, return_type: None, span };
        self.function(header("builder".into(), FunctionKind::StaticMethod, span), |this| {
            let class = this.class_value(class);
            let instance = this.builder.call(Callee::New(class), &[], span);
            this.builder.return_value(instance, span);
        });
        let setters = fields.iter().map(|field| (field.slot.name, Some(field.slot)));
        for (name, slot) in setters.chain([("build".into(), None)]) {
            let span = slot.map_or(span, |slot| slot.span);
            self.function(header(name, FunctionKind::Method, span), |this| {
                if let Some(slot) = slot {
                    this.parameter(slot);
                    this.keep_parameter(slot);
                }
                let instance = this.this(span);
                this.builder.return_value(instance, span);
            });
        }
    }

    /// Stores a parameter in the field of its name.
    fn keep_parameter(&mut self, Slot { name, span, .. }: Slot<'t>) {
        let (object, value) = (self.this(span), self.identifier(name, span));
        self.builder.set_field(object, Operand::text(name), value, span);
    }

    /// A constructor that sets each field from a parameter, unless the class has its own.
    fn field_constructor(&mut self, class: &Class<'t>, fields: &[Slot<'t>]) {
        let of_kind = |kind| class.members.iter().copied().filter(move |m| m.kind() == kind);
        let same_parameters = |constructor: Node<'t>| {
            let type_of = |slot: Slot<'t>| slot.declared.map(|declared| declared.simple_name());
            Slot::parameters(constructor).map(type_of).eq(fields.iter().copied().map(type_of))
        };
        if of_kind(Kind::Constructor).any(same_parameters) {
            return;
        }
        let compact = of_kind(Kind::CompactConstructor).next();
        let (kind, span) = (FunctionKind::Constructor, compact.unwrap_or(class.node).span());
        self.function(Header { name: class.name, kind, return_type: None, span }, |this| {
            fields.iter().for_each(|&field| this.parameter(field));
            if let Some(body) = compact.and_then(|compact| compact.get(Role::Body)) {
                this.statement(body);
            }
            fields.iter().for_each(|&field| this.keep_parameter(field));
        });
    }

    /// A method of each name that gives its field, unless the class has its own.
    fn accessors(&mut self, class: &Class<'t>, fields: impl Iterator<Item = (Name, Slot<'t>)>) {
        let takes_nothing = |member: &Node<'t>| {
            member.kind() == Kind::Method && Slot::parameters(*member).next().is_none()
        };
        let written: FxHashSet<Name> =
            class.members.iter().copied().filter(takes_nothing).map(Node::own_name).collect();
        for (name, field) in fields.filter(|(name, _)| !written.contains(name)) {
            self.accessor(name, field);
        }
    }

    fn accessor(&mut self, name: Name, field: Slot<'t>) {
        let Slot { declared, span, .. } = field;
        self.function(
            Header { name, kind: FunctionKind::Method, return_type: None, span },
            |this| {
                let value = this.identifier(field.name, span);
                let value = match declared {
                    Some(declared) if declared.excludes_text() => this.builder.number(value, span),
                    _ => this.typed(value, declared, span),
                };
                this.builder.return_value(value, span);
            },
        );
    }
}

/// Whether Lombok's builder does no more than set each field through a method of its name.
fn has_plain_builder(class: &Class<'_>, fields: &[Field<'_>]) -> bool {
    let changes_building = |member: &Node<'_>| match member.kind() {
        Kind::Constructor => Slot::parameters(*member).next().is_some(),
        kind => kind.declares_class() && member.own_name().ends_with("Builder"),
    };
    find_annotation(class.node, &["Builder"]).is_some_and(|it| it.get(Role::Arguments).is_none())
        && !class.members.iter().any(changes_building)
        && fields.iter().all(|it| find_annotation(it.slot.declaration, &["Singular"]).is_none())
}

fn getter_name(field: Slot<'_>) -> Name {
    let is_flag = field.declared.is_some_and(|declared| declared.simple_name() == "boolean");
    Name::from([if is_flag { "is" } else { "get" }, &capitalised(&field.name)].concat())
}
