//! How Spring's controllers reach their views, and what the code of a JSP page means beyond Java.

use rustc_hash::FxHashMap;
use sluice_ir::{
    Argument, Constant, Exit, Function, InstructionId, Module, Name, Op, Operand, Span, VariableId,
};

use super::Lowerer;
use super::annotations::{annotation_name, element, find_annotation};
use super::functions::Slot;
use super::grammar::{Kind, Role};
use super::literals;
use super::syntax::Node;
use super::types::{Type, is_formatted};
use crate::control::Lowering;
use crate::template::{self, CONTEXT, RUNTIME};

/// The types of the parameters whose entries a view can read.
const MODEL_TYPES: [&str; 4] = ["Model", "ModelMap", "Map", "HttpServletRequest"];
/// A property is followed this far back to the context.
const MAX_PATH: usize = 8;

/// What a handler that names a view gives to it.
#[derive(Clone, Default)]
pub struct View {
    models: Vec<VariableId>,
    /// The objects that Spring fills from the request, by the names that the view knows.
    forms: Vec<(Name, VariableId)>,
}

impl<'t> Lowerer<'t> {
    /// Call it once the parameters of `method` are declared.
    pub fn view_of(&mut self, class: Node<'t>, method: Node<'t>) -> Option<View> {
        method.annotations().find(|&found| annotation_name(found).ends_with("Mapping"))?;
        let is_body = |node| find_annotation(node, &["ResponseBody", "RestController"]).is_some();
        match Type::of(method)?.base_name() {
            "ModelAndView" => {}
            "String" if !is_body(method) && !is_body(class) => {}
            _ => return None,
        }
        let mut view = View::default();
        for Slot { declaration, name, declared, span } in Slot::parameters(method) {
            let (variable, class) = (self.builder.lookup(name)?, declared?.base_name());
            let attribute = find_annotation(declaration, &["ModelAttribute"]);
            let is_bound =
                declaration.annotations().any(|it| !annotation_name(it).starts_with("Valid"));
            if !is_bound && MODEL_TYPES.contains(&class) {
                view.models.push(variable);
                // Spring passes its model for such a map, not the request's parameters.
                if class == "Map" {
                    let model = self.builder.emit(Op::Map([].into()), span);
                    self.builder.write(variable, model, span);
                }
            } else if attribute.is_some() || (!is_bound && class != "String") {
                let given =
                    attribute.and_then(|it| element(it, "value").or_else(|| element(it, "name")));
                let name = match given.filter(|given| given.kind() == Kind::String) {
                    Some(given) => Name::from(&literals::text(given)),
                    None => decapitalised(class),
                };
                view.forms.push((name, variable));
            }
        }
        Some(view)
    }

    /// Renders the view that a handler returns, alone or with a model of its own.
    pub fn show_view(&mut self, returned: Operand, span: Span) {
        let Some(view) = self.view.clone() else { return };
        let mut arguments = vec![Argument::Positional(returned)];
        for model in view.models {
            arguments.push(Argument::Positional(self.builder.read(model, span)));
        }
        for (name, form) in view.forms {
            arguments.push(Argument::Keyword(name, self.builder.read(form, span)));
        }
        let function =
            if self.return_type.is_some_and(Type::is_string) { "include" } else { "show" };
        let result = template::runtime_call(&mut self.builder, function, arguments, span);
        self.builder.discard(result);
    }

    /// `new ModelAndView(view, name, value)` starts the model with one entry.
    pub fn first_model_entry(&mut self, class: Name, instance: Operand, span: Span) {
        if class == "ModelAndView"
            && let Some(Op::Call(_, arguments)) = self.builder.definition(instance)
            && let [_, Argument::Positional(key), Argument::Positional(value)] = arguments[..]
        {
            self.builder.set_field(instance, key, value, span);
        }
    }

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

fn decapitalised(name: &str) -> Name {
    let (initial, rest) = name.split_at(name.ceil_char_boundary(1));
    Name::from(initial.to_lowercase() + rest)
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
