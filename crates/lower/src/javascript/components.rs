//! The state and props of Vue's and Svelte's components.

use oxc_ast::ast::{
    CallExpression, Declaration, Expression, MemberExpression, ObjectExpression, Statement,
};
use sluice_ir::{Argument, Callee, Entry, Item, Name, Op, Operand, Span, VariableId};

use super::Lowerer;
use super::calls::callee_name;
use super::modules::declared_names;
use crate::control::Lowering;
use crate::template::{ENTRY, PROPS};

/// The functions of an options object whose results become fields of the instance.
const STATE_OPTIONS: [&str; 3] = ["setup", "data", "asyncData"];
const LIFECYCLE_OPTIONS: [&str; 7] =
    ["beforeCreate", "created", "fetch", "beforeMount", "mounted", "activated", "updated"];

fn property<'a>(object: &'a ObjectExpression<'a>, name: &str) -> Option<&'a Expression<'a>> {
    let mut properties = object.properties.iter().filter_map(|it| it.as_property());
    properties.find(|it| it.key.is_specific_static_name(name)).map(|it| &it.value)
}

/// The keys of the object, or the strings of the list, that is the option `name`.
fn members<'a>(options: &'a ObjectExpression<'a>, name: &str) -> Vec<Name> {
    match property(options, name) {
        Some(Expression::ObjectExpression(object)) => (object.properties.iter())
            .filter_map(|it| Some(Name::from(&it.as_property()?.key.static_name()?)))
            .collect(),
        Some(Expression::ArrayExpression(list)) => (list.elements.iter())
            .filter_map(|it| match it.as_expression()? {
                Expression::StringLiteral(text) => Some(Name::from(&text.value)),
                _ => None,
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// The object that a default export is, or gives to `defineComponent` and its like.
fn options_object<'a>(export: &'a Expression<'a>) -> Option<&'a ObjectExpression<'a>> {
    let options = match export.get_inner_expression() {
        Expression::CallExpression(call) => call.arguments.first()?.as_expression()?,
        other => other,
    };
    match options {
        Expression::ObjectExpression(object) => Some(object),
        _ => None,
    }
}

impl<'a> Lowerer<'a> {
    fn is_component(&self) -> bool {
        self.page.is_some() && self.builder.lookup(PROPS.into()).is_some()
    }

    /// Notes the refs and the reactive statements of a component's own function, once its names
    /// are declared.
    pub(super) fn survey_component(
        &mut self,
        statements: impl Iterator<Item = &'a Statement<'a>>,
        scope: VariableId,
    ) {
        let is_outermost = self.declared_in(PROPS.into(), scope).is_some();
        let Some(page) = self.page.as_mut().filter(|_| is_outermost) else { return };
        for statement in statements {
            let declarators = match statement {
                Statement::VariableDeclaration(variables) => &variables.declarations[..],
                Statement::LabeledStatement(it) if it.label.name == "$" => {
                    page.reactive.push(statement);
                    continue;
                }
                _ => continue,
            };
            for declarator in declarators {
                let Some(Expression::CallExpression(call)) = &declarator.init else { continue };
                let maker = callee_name(call).unwrap_or_default();
                if matches!(maker, "computed" | "$derived" | "by") && declarators.len() == 1 {
                    page.reactive.push(statement);
                }
                if matches!(maker, "ref" | "shallowRef" | "computed") {
                    let name = declarator.id.get_identifier_name();
                    page.refs.extend(name.and_then(|name| self.builder.lookup(Name::from(&name))));
                }
            }
        }
    }

    /// The name of the ref whose `.value` this is.
    pub(super) fn ref_name(&self, member: &'a MemberExpression<'a>) -> Option<&'a str> {
        let refs = &self.page.as_ref()?.refs;
        let Expression::Identifier(object) = member.object() else { return None };
        let is_ref = refs.contains(&self.builder.lookup(Name::from(&object.name))?);
        (is_ref && member.static_property_name() == Some("value")).then(|| object.name.as_str())
    }

    /// The calls that declare a component's props and state.
    pub(super) fn component_primitive(
        &mut self,
        name: &str,
        call: &'a CallExpression<'a>,
        span: Span,
    ) -> Option<Operand> {
        let props = self.builder.lookup(PROPS.into())?;
        let first = call.arguments.first().and_then(|it| it.as_expression());
        Some(match name {
            "defineProps" | PROPS => self.builder.read(props, span),
            "withDefaults" | "$derived" | "reactive" => self.optional(first),
            // Bindings in the markup change state out of sight.
            "ref" | "shallowRef" | "$state" | "$bindable" => {
                let initial = self.optional(first);
                self.emit(Op::Either(initial, Operand::Unknown), span)
            }
            "computed" => {
                let getter = match first? {
                    Expression::ObjectExpression(accessors) => property(accessors, "get")?,
                    function => function,
                };
                let getter = self.expression(getter);
                self.builder.call(Callee::Value(getter), &[], span)
            }
            "watch" => {
                let (source, listener) = (first?, call.arguments.get(1)?.as_expression()?);
                let mut value = self.expression(source);
                if source.is_function() {
                    value = self.builder.call(Callee::Value(value), &[], span);
                }
                let listener = self.expression(listener);
                self.builder.call(Callee::Value(listener), &[value], span)
            }
            _ => return None,
        })
    }

    /// In Svelte, what an instance's script exports is a prop. Says whether this is such a script.
    pub(super) fn take_props(&mut self, declaration: &Declaration<'a>, span: Span) -> bool {
        if !self.is_component() {
            return false;
        }
        let is_variable = matches!(declaration, Declaration::VariableDeclaration(_));
        for name in declared_names(declaration).into_iter().filter(|_| is_variable) {
            let (variable, props) = (self.variable(name), self.identifier(PROPS, span));
            let (given, default) =
                (self.builder.field(props, name, span), self.builder.read(variable, span));
            let value = self.emit(Op::Either(given, default), span);
            self.builder.write(variable, value, span);
        }
        true
    }

    pub(super) fn update_component(&mut self) -> Operand {
        let reactive = self.page.as_mut().map(|page| std::mem::take(&mut page.reactive));
        for statement in reactive.into_iter().flatten() {
            self.statements(std::slice::from_ref(statement));
        }
        Operand::Unknown
    }

    /// Renders the component that is imported under the first name, or else has a file of either name.
    pub(super) fn child_component(
        &mut self,
        call: &'a CallExpression<'a>,
        span: Span,
    ) -> Option<Operand> {
        let arguments = call.arguments.iter().filter_map(|it| it.as_expression());
        let arguments: Vec<Operand> = arguments.map(|it| self.expression(it)).collect();
        let (&[name, tag, props], page) = (&arguments[..], self.page.as_ref()?) else {
            return None;
        };
        let names = [name.as_text()?, tag.as_text()?];
        if let Some(&import) = page.imports.get(&names[0]) {
            let module = self.emit(Op::Import { import, default: false }, span);
            let function = self.builder.field(module, ENTRY, span);
            return Some(self.builder.call(Callee::Value(function), &[props], span));
        }
        let extension = page.path.rsplit('.').next().unwrap_or_default();
        let files = names.map(|name| Item::One(Operand::text(format!("{name}.{extension}"))));
        let files = self.emit(Op::List(files.into()), span);
        Some(self.runtime_call("include", [files, props].map(Argument::Positional).into(), span))
    }

    /// What the names in a Vue component's markup are fields of: its props, and the instance that
    /// its options describe once its hooks and watchers have run.
    pub(super) fn component_instance(&mut self, span: Span) -> Operand {
        let props = self.identifier(PROPS, span);
        let object = self.page.as_ref().and_then(|page| options_object(page.options?));
        let default = self.builder.module.exports.iter().find(|(name, _)| *name == "default");
        let (Some(object), Some(&(_, default))) = (object, default) else { return props };
        let options = self.builder.read(default, span);

        let mut entries = Vec::new();
        let methods = self.builder.field(options, "methods", span);
        for (holder, option) in [(props, "props"), (methods, "methods")] {
            for name in members(object, option) {
                entries
                    .push(Entry::Pair(Operand::text(name), self.builder.field(holder, name, span)));
            }
        }
        let mut instance = self.emit(Op::Map(entries.into()), span);
        let given = |name: &&str| property(object, name).is_some();
        for name in STATE_OPTIONS.into_iter().filter(given) {
            let state = self.call_option(instance, options, name.into(), props, span);
            instance = self.emit(Op::Map([instance, state].map(Entry::Spread).into()), span);
        }
        self.compute(instance, options, object, span);
        for name in LIFECYCLE_OPTIONS.into_iter().filter(given) {
            self.call_option(instance, options, name.into(), Operand::Unknown, span);
        }
        let watchers = self.builder.field(options, "watch", span);
        for path in members(object, "watch") {
            let value =
                path.split('.').fold(instance, |it, name| self.builder.field(it, name, span));
            self.call_option(instance, watchers, path, value, span);
        }
        self.compute(instance, options, object, span);
        // Options that declare no state stand beside a `<script setup>` or a mixin that does.
        if ["props", "data", "setup", "methods", "computed"].iter().any(given) {
            instance
        } else {
            props
        }
    }

    fn compute(
        &mut self,
        instance: Operand,
        options: Operand,
        object: &'a ObjectExpression<'a>,
        span: Span,
    ) {
        let getters = self.builder.field(options, "computed", span);
        for name in members(object, "computed") {
            let value = self.call_option(instance, getters, name, instance, span);
            self.builder.set_field(instance, Operand::text(name), value, span);
        }
    }

    /// Calls a function of `holder` with the instance as its receiver.
    fn call_option(
        &mut self,
        receiver: Operand,
        holder: Operand,
        name: Name,
        argument: Operand,
        span: Span,
    ) -> Operand {
        let (function, name) = (self.builder.field(holder, name, span), Name::from("$option"));
        self.builder.set_field(receiver, Operand::text(name), function, span);
        self.builder.call(Callee::Method { receiver, name }, &[argument], span)
    }
}
