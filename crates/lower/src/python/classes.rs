//! Classes, and the constructors that dataclasses, attrs and named tuples generate.

use ruff_python_ast::helpers::map_subscript;
use ruff_python_ast::{self as ast, Expr, Stmt};
use rustc_hash::FxHashMap;
use sluice_ir::{
    Argument, Callee, FunctionId, FunctionKind, Name, Op, Operand, ParameterKind, Span, VariableId,
};

use super::scopes::{ClassScope, Member};
use super::{Lowerer, dispatch, frameworks, intern, is_private, last_name};
use crate::control::Lowering;

const RECORD_DECORATORS: [&str; 6] = ["dataclass", "define", "frozen", "mutable", "attrs", "s"];

/// A field that a generated constructor takes.
#[derive(Clone, Copy)]
pub struct RecordField {
    pub name: Name,
    /// The static field that holds its default.
    default: Option<VariableId>,
    span: Span,
}

impl<'a> Lowerer<'a> {
    pub(super) fn class_definition(&mut self, node: &'a ast::StmtClassDef) {
        self.declare_type_parameters(node.type_params.as_deref());
        let (name, span) = (intern(&node.name), self.span(node));
        let id = self.builder.class(name, self.class.as_ref().map(|outer| outer.id), span);
        self.builder.function_mut(id).is_private = is_private(&name);
        let class = self.builder.emit(Op::Function(id), span);
        for base in node.bases().iter().map(map_subscript).filter(|base| adds_members(base)) {
            let inherit = Op::Inherit { class, base: self.expression(base) };
            self.emit(inherit, base);
        }
        for keyword in node.keywords() {
            self.expression(&keyword.value);
        }

        let has_bases = node.bases().iter().any(adds_members);
        let outer = self.class.replace(ClassScope {
            id,
            has_bases,
            is_tool: frameworks::is_tool(node),
            members: FxHashMap::default(),
        });
        let outer_names = std::mem::replace(&mut self.method_names, dispatch::method_names(node));
        self.statements(&node.body);
        self.method_names = outer_names;
        if is_record(node) {
            let fields = self.record_fields(node);
            if self.member("__init__".into()).is_none() {
                self.record_constructor(id, node, &fields);
            }
            self.records.insert(name, fields);
        }
        self.render_class_view(id, node);
        self.class = outer;

        let value = self.decorate(id, &node.decorator_list, span);
        self.write_name(name, value, span);
    }

    /// The fields of bases in this module, then the class's own.
    fn record_fields(&self, node: &ast::StmtClassDef) -> Vec<RecordField> {
        let bases = node.bases().iter().rev().filter_map(|base| self.record_of(base));
        let own = node.body.iter().filter_map(field_name).map(|target| {
            let name = intern(&target.id);
            let default = match self.member(name) {
                Some(Member::Field(variable)) => Some(variable),
                _ => None,
            };
            RecordField { name, default, span: self.span(target) }
        });
        let mut fields: Vec<RecordField> = Vec::new();
        let mut positions = FxHashMap::default();
        for field in bases.flatten().copied().chain(own) {
            let position = *positions.entry(field.name).or_insert(fields.len());
            match fields.get_mut(position) {
                Some(earlier) => *earlier = field,
                None => fields.push(field),
            }
        }
        fields
    }

    /// The fields of the record class of this module that `class` names.
    pub(super) fn record_of(&self, class: &Expr) -> Option<&Vec<RecordField>> {
        self.records.get(&intern(&map_subscript(class).as_name_expr()?.id))
    }

    fn record_constructor(
        &mut self,
        class: FunctionId,
        node: &ast::StmtClassDef,
        fields: &[RecordField],
    ) {
        let span = self.span(&node.name);
        self.builder.begin_function(
            "__init__".into(),
            FunctionKind::Constructor,
            Some(class),
            span,
        );
        let receiver = self.builder.receiver("self");
        let receiver = self.builder.read(receiver, span);
        for (index, &RecordField { name, default, span }) in fields.iter().enumerate() {
            let parameter = self.builder.parameter(name, ParameterKind::Positional, None, span);
            let mut value = self.builder.read(parameter, span);
            if let Some(default) = default {
                let default = self.builder.read(default, span);
                value = self.builder.emit(Op::Either(value, default), span);
            }
            self.builder.set_field(receiver, Operand::text(name), value, span);
            if is_named_tuple(node) {
                self.builder.set_field(receiver, Operand::integer(index as i64), value, span);
            }
        }
        // A base from another module may have fields of its own.
        if node.bases().iter().any(|base| adds_members(base) && self.record_of(base).is_none()) {
            let rest =
                self.builder.parameter(Name::default(), ParameterKind::KeywordRest, None, span);
            let rest = Argument::SpreadKeywords(self.builder.read(rest, span));
            self.builder
                .emit(Op::Call(Callee::Super { receiver, name: None }, [rest].into()), span);
        }
        for name in ["__post_init__", "__attrs_post_init__"].map(Name::from) {
            if self.member(name).is_some() {
                self.builder.call(Callee::Method { receiver, name }, &[], span);
            }
        }
        self.builder.end_function();
    }
}

/// An unknown base makes every missing member unknown, so those that add none are left out.
fn adds_members(base: &Expr) -> bool {
    let name = last_name(map_subscript(base));
    !matches!(name, "object" | "ABC" | "Generic" | "Protocol" | "NamedTuple")
}

fn is_record(node: &ast::StmtClassDef) -> bool {
    let mut decorators = node.decorator_list.iter().map(|node| last_name(&node.expression));
    is_named_tuple(node) || decorators.any(|name| RECORD_DECORATORS.contains(&name))
}

fn is_named_tuple(node: &ast::StmtClassDef) -> bool {
    node.bases().iter().any(|base| last_name(base) == "NamedTuple")
}

/// The constructor parameter that a statement of a record's body declares.
fn field_name(statement: &Stmt) -> Option<&ast::ExprName> {
    let (target, value) = match statement {
        Stmt::AnnAssign(node)
            if !matches!(last_name(map_subscript(&node.annotation)), "ClassVar" | "KW_ONLY") =>
        {
            (&*node.target, node.value.as_deref())
        }
        Stmt::Assign(node) if matches!(last_name(&node.value), "ib" | "attrib" | "field") => {
            (node.targets.first()?, Some(&*node.value))
        }
        _ => return None,
    };
    let init = value.and_then(|value| value.as_call_expr()?.arguments.find_keyword("init"));
    let is_left_out = init.is_some_and(|init| ast::helpers::is_const_false(&init.value));
    target.as_name_expr().filter(|_| !is_left_out)
}
