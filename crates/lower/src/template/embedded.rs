//! What a file of code holds for other engines: templates written as string literals, each of which
//! answers to its own text, and the scripts of a PHP page.

use sluice_ir::{Argument, Language, Module, Name, Op, TemplateName};

use super::{Format, ejs, emit, handlebars, jinja, scripts};
use crate::{LOWERING_STACK, Lowered};

const JINJA_MARKS: [&str; 4] = ["|safe", "| safe", "autoescape false", "autoescape off"];
const JAVASCRIPT_MARKS: [&str; 4] = ["<%-", "{{{", "|safe", "| safe"];
const MAX_PER_FILE: usize = 32;

/// The modules that `text` gives besides its own, `module`.
pub fn embedded_modules(
    language: Language,
    path: &str,
    text: &str,
    module: &Module,
    is_own_script: &dyn Fn(&str) -> bool,
) -> Vec<(Language, Module)> {
    if language != Language::Php {
        return templates(language, path, text, module)
            .into_iter()
            .map(|it| (language, it))
            .collect();
    }
    let scripts = if text.contains("<script") { scripts::in_markup(text) } else { Vec::new() };
    let own = scripts.into_iter().filter(|script| is_own_script(&text[script.clone()]));
    // A script may be part of a PHP string, so that it need not be valid as it stands.
    let lowered = scripts::lower(Format::Html, path, text, own).ok().flatten();
    Vec::from_iter(lowered.map(|lowered| (Language::JavaScript, lowered.module)))
}

/// A module for each literal of `module` that prints something as it is, and that `text` holds
/// without escape sequences.
fn templates(language: Language, path: &str, text: &str, module: &Module) -> Vec<Module> {
    let marks = match language {
        Language::Python => JINJA_MARKS,
        Language::JavaScript => JAVASCRIPT_MARKS,
        _ => return Vec::new(),
    };
    let is_marked = |text: &str| marks.iter().any(|mark| text.contains(mark));
    if !is_marked(text) {
        return Vec::new();
    }
    let mut literals: Vec<Name> = Vec::new();
    for literal in candidates(module).filter(|literal| is_marked(literal)) {
        if literals.len() < MAX_PER_FILE && !literals.contains(&literal) {
            literals.push(literal);
        }
    }
    let lower = |literal: Name| {
        let in_place = " ".repeat(text.find(literal.as_str())?) + &literal;
        let mut template = lower(language, path, literal, &in_place)?.module;
        template.comments.clone_from(&module.comments);
        template.statements.clone_from(&module.statements);
        Some(template)
    };
    stacker::maybe_grow(LOWERING_STACK, LOWERING_STACK, || {
        literals.into_iter().filter_map(lower).collect()
    })
}

/// The strings that are assigned or are a call's first argument.
fn candidates(module: &Module) -> impl Iterator<Item = Name> {
    let instructions = module.functions.iter().flat_map(|function| &function.instructions);
    instructions.filter_map(|instruction| {
        let value = match &instruction.op {
            Op::Write(_, value) => value,
            Op::Call(_, arguments) if let [Argument::Positional(first), ..] = &arguments[..] => {
                first
            }
            _ => return None,
        };
        value.as_text()
    })
}

fn lower(host: Language, path: &str, literal: Name, text: &str) -> Option<Lowered> {
    let names = vec![TemplateName { text: literal, is_usual: true }];
    let is_javascript = host == Language::JavaScript;
    let lowered = if is_javascript && literal.contains("<%-") {
        ejs::translate(text, false).lower(path, names)
    } else if is_javascript && literal.contains("{{{") {
        emit::lower(&handlebars::parse(text, false), host, text, names)
    } else {
        emit::lower(&jinja::parse(path, text), host, text, names)
    };
    lowered.ok()
}
