//! What the code of a JSP or Thymeleaf page means beyond Java.

use rustc_hash::FxHashMap;
use sluice_ir::{
    Argument, Constant, Exit, Function, InstructionId, Module, Name, Op, Operand, Span,
};

use super::Lowerer;
use super::grammar::Role;
use super::syntax::Node;
use super::types::is_formatted;
use super::views::decapitalised;
use crate::control::Lowering;
use crate::template::{self, CONTEXT, RUNTIME};

/// A property is followed this far back to the context.
const MAX_PATH: usize = 8;

impl<'t> Lowerer<'t> {
    /// A page that is included sees the variables of the one that includes it.
    pub fn page_variable(&mut self, name: Name, span: Span) -> Option<Operand> {
        let is_variable = self.is_page && name.starts_with(char::is_lowercase);
        let context = is_variable.then(|| self.builder.lookup(CONTEXT.into()))??;
        let context = self.builder.read(context, span);
        Some(self.builder.field(context, name, span))
    }

    /// A page's attributes, whichever object it asks for them, are the fields of its context.
    pub fn page_attribute(&mut self, call: Node<'t>) -> Option<Operand> {
        let is_scope = matches!(call.get(Role::Object)?.text(), "request" | "pageContext");
        let context = self.builder.lookup(CONTEXT.into()).filter(|_| is_scope)?;
        let (span, name) = (call.span(), call.own_name());
        matches!(name.as_str(), "getAttribute" | "findAttribute" | "setAttribute").then_some(())?;
        let mut arguments = call.items(Role::Arguments);
        let key = self.expression(arguments.next()?);
        let object = self.builder.read(context, span);
        if let Some(value) = arguments.next().filter(|_| name == "setAttribute") {
            let value = self.expression(value);
            self.builder.set_field(object, key, value, span);
        }
        Some(self.builder.emit(Op::Field { object, key }, span))
    }

    /// What a page's include is given besides the name.
    pub fn page_arguments(&mut self, call: Node<'t>) -> Vec<Argument> {
        let is_include =
            call.text().strip_prefix(RUNTIME).is_some_and(|it| it.starts_with(".include("));
        let Some(context) = self.builder.lookup(CONTEXT.into()).filter(|_| is_include) else {
            return Vec::new();
        };
        let mut arguments = vec![Argument::Positional(self.builder.read(context, call.span()))];
        arguments.extend(template::locals(&mut self.builder, call.span()));
        arguments
    }
}

/// A template declares no types, so a property of its variables is taken to hold no text if no
/// getter of that name in the project gives any.
pub fn drop_numeric_properties(modules: &mut [Module]) {
    let mut is_numeric = FxHashMap::<Name, bool>::default();
    for getter in modules.iter().flat_map(|module| &module.functions) {
        if let Some(property) = getter.name.strip_prefix("get").or(getter.name.strip_prefix("is"))
            && getter.parameters.is_empty()
            && !getter.is_abstract
        {
            *is_numeric.entry(decapitalised(property)).or_insert(true) &= gives_no_text(getter);
        }
    }
    for module in modules.iter_mut() {
        let Some(render) = module.template.as_ref().map(|template| template.render) else {
            continue;
        };
        let function = &mut module.functions[render.index()];
        for index in 0..function.instructions.len() {
            if let Op::Field { key: Operand::Constant(Constant::Text(name)), .. } =
                function.instructions[index].op
                && is_numeric.get(&name) == Some(&true)
                && is_property_of_variable(function, InstructionId::new(index))
            {
                function.instructions[index].op = Op::Number(Operand::Unknown);
            }
        }
    }
}

fn gives_no_text(getter: &Function) -> bool {
    let mut results = getter.blocks.iter().filter_map(|block| match block.exit {
        Exit::Return(value, _) => getter.definition(value),
        _ => None,
    });
    let is_harmless = |result: &Op| match *result {
        Op::Number(_) => true,
        Op::Typed { class, .. } => match getter.definition(class) {
            Some(
                Op::Free(name) | Op::Field { key: Operand::Constant(Constant::Text(name)), .. },
            ) => is_formatted(name),
            _ => false,
        },
        _ => false,
    };
    results.next().is_some_and(is_harmless)
}

fn is_property_of_variable(function: &Function, field: InstructionId) -> bool {
    let first = function.definition(Operand::Result(field));
    let path = std::iter::successors(first, |op| match op {
        Op::Field { object, .. } => function.definition(*object),
        _ => None,
    });
    let context = function.parameters.first().map(|parameter| parameter.variable);
    path.take(MAX_PATH)
        .skip(2)
        .any(|op| matches!(*op, Op::Read(variable) if Some(variable) == context))
}
