//! `require` and `module.exports`, as people and compilers write them.

use oxc_ast::ast::{CallExpression, Expression, MemberExpression};
use oxc_syntax::operator::BinaryOperator;
use sluice_ir::{Callee, FunctionId, InstructionId, Name, Op, Operand, Span, VariableId};

use super::Lowerer;
use super::calls::callee_name;

/// Compilers wrap `require` in these so that `.default` works on any module, as it does here.
const INTEROP_HELPERS: [&str; 9] = [
    "__importDefault",
    "__importStar",
    "__toESM",
    "_interopDefault",
    "_interopNamespace",
    "_interopRequireDefault",
    "_interopRequireWildcard",
    "_interop_require_default",
    "_interop_require_wildcard",
];

const MAX_SPECIFIER_DEPTH: u32 = 8;

#[derive(Default)]
pub(super) struct Exports {
    /// The file begins with the instruction that makes the empty object, and room to store it.
    has_room: bool,
    is_replaced: bool,
    /// Top-level code uses the object that the module starts with.
    uses_initial: bool,
    /// Getters that define exports. They run last, when what they read has a value.
    getters: Vec<(Name, FunctionId, Span)>,
}

impl<'a> Lowerer<'a> {
    /// Whether the empty object is needed is known only at the end, so this keeps room for it.
    pub(super) fn begin_exports(&mut self, text: &str) {
        self.exports.has_room = text.contains("exports");
        if self.exports.has_room {
            self.emit(Op::Map([].into()), Span::default());
            self.emit(Op::Derived([].into()), Span::default());
        }
    }

    pub(super) fn finish_exports(&mut self) {
        for (name, getter, span) in std::mem::take(&mut self.exports.getters) {
            let (object, getter) = (self.read_exports(span), self.emit(Op::Function(getter), span));
            let value = self.builder.call(Callee::Value(getter), &[], span);
            self.builder.set_field(object, Operand::text(name), value, span);
        }
        let Exports { has_room, is_replaced, uses_initial, .. } = self.exports;
        if let Some(variable) = self.builder.module.export_value
            && has_room
            && (uses_initial || !is_replaced)
        {
            self.builder.variable_mut(variable).writes += 1;
            self.builder.function_mut(FunctionId::TOP_LEVEL).instructions[1].op =
                Op::Write(variable, Operand::Result(InstructionId(0)));
        }
        // An ES module may ask whether `exports` exists without exporting through it.
        let is_plugin = |name: &Name| name.starts_with("$.");
        if !is_replaced && !self.builder.module.exports.iter().all(|it| is_plugin(&it.0)) {
            self.builder.module.export_value = None;
        }
    }

    pub(super) fn is_module_exports(&self, member: &MemberExpression<'a>) -> bool {
        member.is_specific_member_access("module", "exports") && !self.is_declared("module")
    }

    pub(super) fn read_exports(&mut self, span: Span) -> Operand {
        self.exports.uses_initial |= self.builder.is_top_level() && !self.exports.is_replaced;
        let variable = self.exports_variable();
        self.builder.read(variable, span)
    }

    pub(super) fn write_exports(&mut self, value: Operand, span: Span) {
        self.exports.is_replaced = true;
        let variable = self.exports_variable();
        self.builder.write(variable, value, span);
    }

    /// Defines an export by a getter, if both are written out in top-level code.
    pub(super) fn export_getter(&mut self, key: Operand, getter: Operand, span: Span) -> bool {
        match (key.as_text(), self.builder.definition(getter)) {
            (Some(name), Some(&Op::Function(getter))) if self.builder.is_top_level() => {
                self.exports.getters.push((name, getter, span));
                true
            }
            _ => false,
        }
    }

    fn exports_variable(&mut self) -> VariableId {
        self.builder.module.export_value.unwrap_or_else(|| {
            let variable = self.builder.new_variable("exports".into(), FunctionId::TOP_LEVEL);
            self.builder.variable_mut(variable).shared = true;
            *self.builder.module.export_value.insert(variable)
        })
    }
}

/// The specifier of the module that an expression loads.
pub(super) fn required<'a>(expression: &'a Expression<'a>) -> Option<String> {
    match expression {
        Expression::CallExpression(call) => required_by(call),
        Expression::AwaitExpression(it) => match &it.argument {
            Expression::ImportExpression(import) => specifier(&import.source, 0),
            _ => None,
        },
        _ => None,
    }
}

pub(super) fn required_by<'a>(call: &'a CallExpression<'a>) -> Option<String> {
    let argument = call.arguments.first()?.as_expression()?;
    if call.callee.is_specific_id("require") {
        specifier(argument, 0)
    } else if INTEROP_HELPERS.contains(&callee_name(call)?) {
        required(argument)
    } else {
        None
    }
}

/// A constant specifier, or one built from constants and `__dirname`, as a relative one.
fn specifier<'a>(expression: &'a Expression<'a>, depth: u32) -> Option<String> {
    let part = |inner| specifier(inner, Some(depth + 1).filter(|&it| it <= MAX_SPECIFIER_DEPTH)?);
    match expression {
        Expression::StringLiteral(it) => Some(it.value.to_string()),
        Expression::Identifier(it) if it.name == "__dirname" && depth > 0 => Some(".".into()),
        Expression::TemplateLiteral(it) => {
            let holes = it.expressions.iter().map(part).chain([Some(String::new())]);
            let pieces = it.quasis.iter().zip(holes);
            pieces.map(|(text, hole)| Some(text.value.raw.to_string() + &hole?)).collect()
        }
        Expression::BinaryExpression(it) if it.operator == BinaryOperator::Addition => {
            Some(part(&it.left)? + &part(&it.right)?)
        }
        Expression::CallExpression(it) if matches!(callee_name(it)?, "join" | "resolve") => {
            let parts = it.arguments.iter().map(|argument| part(argument.as_expression()?));
            Some(parts.collect::<Option<Vec<_>>>()?.join("/")).filter(|it| it.starts_with('.'))
        }
        _ => None,
    }
}
