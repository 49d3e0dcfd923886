//! Single-file components. Each is one JavaScript module, with a function that takes the props,
//! runs the instance's script and then prints what the markup prints as it is.

pub mod svelte;
pub mod vue;

use std::ops::Range;

use sluice_ir::{Name, Span, TemplateName};

use super::markup::{Element, Position};
use super::tags::{is_word_character, span};
use super::translation::{Target, Translation};
use super::{ENTRY, PROPS};
use crate::paths::file_name;
use crate::spelling::capitalised;

/// A component that no import names is found by its file's name.
pub fn names(path: &str) -> Vec<TemplateName> {
    let text = Name::from(file_name(path));
    vec![TemplateName { text, is_usual: true }]
}

struct Component<'t> {
    /// The code that runs once for the module.
    shared: Translation<'t>,
    /// The code that runs for each instance.
    setup: Translation<'t>,
    markup: Translation<'t>,
    /// The markup prints something as it is, or hands something to another component.
    shows_values: bool,
}

impl<'t> Component<'t> {
    fn new(text: &'t str) -> Self {
        let part = || Translation::new(text, Target::JavaScript);
        Self { shared: part(), setup: part(), markup: part(), shows_values: false }
    }

    /// Gives the end of the script.
    fn add_script(&mut self, script: &Element<'t>, is_shared: bool) -> usize {
        if script.value("lang").is_some_and(|language| language.starts_with("ts")) {
            self.shared.target = Target::TypeScript;
        }
        let content = script.raw_content(self.shared.source);
        let part = if is_shared { &mut self.shared } else { &mut self.setup };
        part.copy(content.clone()).at(span(content.end..content.end)).write("\n;");
        content.end
    }

    fn print(&mut self, whole: Span, value: Range<usize>) {
        self.shows_values = true;
        self.markup.at(whole).output(Position::Text, |code| _ = code.copy(value));
    }

    /// Starts a use of another component, whose props are to be written as an object's entries.
    fn begin_child(&mut self, element: &Element<'t>) -> &mut Translation<'t> {
        self.shows_values = true;
        let name: String = element.name.split('-').map(capitalised).collect();
        self.markup.at(element.span).write(";").call("component").string(&name).write(", ");
        self.markup.string(element.name).write(", {")
    }

    /// Runs an event's handler, or does not.
    fn handle(&mut self, handler: Range<usize>) {
        let code = &self.markup.source[handler.clone()];
        let is_path = code.trim().chars().all(|c| is_word_character(c) || c == '.');
        if !code.trim().is_empty() {
            self.markup.write(";if (").unknown().write(") {");
            match is_path || code.contains("=>") || code.trim_start().starts_with("function") {
                true => self.markup.expression(handler).write("(").unknown().write(")}"),
                false => self.markup.copy(handler).write("\n}"),
            };
        }
    }

    /// The markup is a loop, because a handler below an output may change what it prints.
    fn finish(self, before_markup: &str, scope: &str) -> Translation<'t> {
        let Self { shared: mut code, setup, markup, shows_values } = self;
        code.at(Span::default());
        code.write(&format!("\nexport const {ENTRY} = async function ({PROPS}) {{\n"))
            .append(setup);
        if shows_values {
            code.write(before_markup)
                .write("do {")
                .call("update")
                .write(");")
                .write(scope)
                .write("{");
            code.append(markup).write("\n}} while (").unknown().write(");");
        }
        code.write("\n};");
        code
    }
}

/// Whether a tag names a component and not an element.
fn is_component(element: &Element<'_>) -> bool {
    element.name.contains('-') || element.name.starts_with(char::is_uppercase)
}
