//! What a project's code says of all its templates.

use sluice_ir::{Argument, Callee, Entry, Function, Language, Module, Op, Operand};

use crate::java;

/// Applies it to `modules`, each of which comes with its text, or none if it is test code.
pub fn apply_settings(language: Language, modules: &mut [Module], texts: &[&str]) {
    if modules.iter().all(|module| module.template.is_none()) {
        return;
    }
    if language == Language::Java {
        return java::drop_numeric_properties(modules);
    }
    let code = modules.iter().zip(texts).filter(|&(_, text)| text.contains("autoescape"));
    if code.flat_map(|(module, _)| &module.functions).any(turns_escaping_off) {
        for template in modules.iter_mut().filter_map(|module| module.template.as_mut()) {
            template.render = template.unescaped.unwrap_or(template.render);
        }
    }
}

/// Whether it sets `autoescape` to false for the engine that renders the application's views:
/// Flask's `jinja_env`, Django's options, Nunjucks' for Express, or Swig's defaults.
fn turns_escaping_off(function: &Function) -> bool {
    let is_text = |operand: Operand, text: &str| operand.as_text().is_some_and(|own| own == text);
    let is_off = |key, value| is_text(key, "autoescape") && value == Operand::boolean(false);
    let has = |entries: &[Entry], test: &dyn Fn(Operand, Operand) -> bool| {
        entries.iter().any(|entry| matches!(*entry, Entry::Pair(key, value) if test(key, value)))
    };
    function.instructions.iter().any(|instruction| match &instruction.op {
        &Op::SetField { object, key, value } if is_off(key, value) => {
            matches!(function.definition(object), Some(&Op::Field { key, .. }) if is_text(key, "jinja_env"))
        }
        Op::Map(entries) => {
            has(entries, &is_off)
                && has(entries, &|key, _| {
                    is_text(key, "express") || is_text(key, "context_processors")
                })
        }
        Op::Call(Callee::Method { name, .. }, arguments) if *name == "setDefaults" => {
            matches!(arguments[..], [Argument::Positional(options)]
                if matches!(function.definition(options), Some(Op::Map(entries)) if has(entries, &is_off)))
        }
        _ => false,
    })
}
