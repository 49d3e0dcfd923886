//! How Spring's controllers reach their views.

use sluice_ir::{Argument, Name, Op, Operand, Span, VariableId};

use super::Lowerer;
use super::annotations::{annotation_name, element, find_annotation};
use super::functions::Slot;
use super::grammar::Kind;
use super::literals;
use super::syntax::Node;
use super::types::Type;

use crate::template::{self};

/// The types of the parameters whose entries a view can read.
const MODEL_TYPES: [&str; 4] = ["Model", "ModelMap", "Map", "HttpServletRequest"];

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
}

pub fn decapitalised(name: &str) -> Name {
    let (initial, rest) = name.split_at(name.ceil_char_boundary(1));
    Name::from(initial.to_lowercase() + rest)
}
