//! Vue's single-file components.

use std::ops::Range;

use super::{Component, is_component};
use crate::spelling::camel_case;
use crate::template::markup::{self, Attribute, Element, OpenElements};
use crate::template::tags::{Tags, find_in_code, trimmed};
use crate::template::translation::Translation;
use crate::template::{CONTEXT, PROPS, RUNTIME};

pub fn translate(text: &str) -> Translation<'_> {
    let (mut component, mut open) = (Component::new(text), OpenElements::new());
    for element in markup::elements(text, |_| true) {
        if element.is_closing {
            open.close(element.name).for_each(|closer: String| _ = component.markup.write(&closer));
        } else if element.is("script") {
            component.add_script(&element, element.attribute("setup").is_none());
        } else if element.is("template") && matches!(element.value("lang"), Some("pug" | "jade")) {
            outputs_in_pug(&mut component, element.raw_content(text));
        } else {
            let is_loop = open_loop(&mut component.markup, &element).is_some();
            directives(&mut component, &element);
            let is_slot = open_slot(&mut component.markup, &element).is_some();
            let closer = "}".repeat(usize::from(is_loop) + usize::from(is_slot));
            if element.is_empty() {
                component.markup.write(&closer);
            } else {
                open.open(element.name, closer);
            }
        }
    }
    open.close_all().for_each(|closer| _ = component.markup.write(&closer));
    let instance = format!("const {CONTEXT} = {RUNTIME}.instance({PROPS});");
    component.finish(&instance, &format!("with ({CONTEXT})"))
}

/// Whether the value can be read as it is written, with no character reference in it.
fn is_code(attribute: &&Attribute<'_>) -> bool {
    let has_reference =
        ["&amp;", "&lt;", "&gt;", "&quot;", "&#"].iter().any(|it| attribute.value.contains(it));
    !attribute.value.trim().is_empty() && !has_reference
}

/// Opens a block for the names that `v-for` declares.
fn open_loop(code: &mut Translation<'_>, element: &Element<'_>) -> Option<()> {
    let Attribute { value, range, span, .. } = element.attribute("v-for").filter(is_code)?;
    let at = [" in ", " of "].into_iter().filter_map(|word| value.find(word)).min()?;
    let names = trimmed(code.source, range.start..range.start + at, &['(', ')']);
    let comma = find_in_code(&code.source[..names.end], names.start, b",");
    code.at(*span).write(";for (let ").copy(names.start..comma).write(" of ");
    code.expression(range.start + at + 4..range.end).write(") {");
    if comma < names.end {
        code.write("let [").copy(comma + 1..names.end).write("] = ").unknown().write(";");
    }
    Some(())
}

/// The same for a slot's props.
fn open_slot(code: &mut Translation<'_>, element: &Element<'_>) -> Option<()> {
    let is_slot =
        |name: &str| name.starts_with('#') || name.starts_with("v-slot") || name == "slot-scope";
    let slot = element.attributes.iter().filter(is_code).find(|it| is_slot(it.name))?;
    code.at(slot.span).write(";{ let ").copy(slot.range.clone()).write(" = ").unknown().write(";");
    Some(())
}

/// Of markup that is written in Pug, only `v-html` is read.
fn outputs_in_pug(component: &mut Component<'_>, content: Range<usize>) {
    let text = component.markup.source;
    for tag in Tags::new(text, content, &[("v-html='", "'"), ("v-html=\"", "\"")]) {
        component.print(tag.span, tag.inner);
    }
}

fn directives<'t>(component: &mut Component<'t>, element: &Element<'t>) {
    let mut props = Vec::new();
    for attribute in element.attributes.iter().filter(is_code) {
        let Attribute { name, range, span, .. } = attribute;
        let name = name.split('.').next().unwrap_or_default();
        let bound = name.strip_prefix(':').or_else(|| name.strip_prefix("v-bind:"));
        component.markup.at(*span);
        if name == "v-html" || matches!(bound, Some("innerHTML" | "inner-html" | "srcdoc")) {
            component.print(*span, range.clone());
        } else if name.starts_with('@') || name.starts_with("v-on:") {
            component.handle(range.clone());
        } else if name == "v-bind" {
            props.push((None, range));
        } else if let Some(prop) = bound.or((name == "v-model").then_some("modelValue")) {
            props.extend(
                (!matches!(prop, "key" | "class" | "style")).then_some((Some(prop), range)),
            );
        }
    }
    if props.is_empty() || !is_component(element) {
        return;
    }
    let code = component.begin_child(element);
    for (name, value) in props {
        match name {
            Some(name) => code.string(&camel_case(name)).write(": "),
            None => code.write("..."),
        };
        code.expression(value.clone()).write(",");
    }
    code.write("});");
}
