//! The first gate: a patched file parses as well as it did.

use std::panic;

use sluice_finding::LineIndex;
use sluice_ir::Module;
use sluice_lower::Lowered;

use crate::patch::Edited;
use crate::source::Source;

/// Nothing for a template, which the rescan reads instead. An error is a clause.
pub(crate) fn check(file: &Edited<'_>) -> Result<Option<Module>, String> {
    let Source { path, text, .. } = &*file.after;
    let Some(lowered) = lower(&file.after) else { return Ok(None) };
    let Lowered { module, errors } = lowered.map_err(|cause| format!("{path} {cause}"))?;
    let known = || lower(file.before).and_then(Result::ok).map_or(0, |it| it.errors.len());
    match errors.first() {
        // The parser's message is left out, since it may quote a part of a secret.
        Some(error) if errors.len() > known() => {
            let line = LineIndex::new(text).position(error.span.start as usize).line;
            Err(format!("it makes a syntax error at {path}:{line}"))
        }
        _ => Ok(Some(module)),
    }
}

pub(crate) fn module(source: &Source) -> Option<Module> {
    Some(lower(source)?.ok()?.module)
}

fn lower(source: &Source) -> Option<Result<Lowered, &'static str>> {
    let (language, path) = (source.language()?, source.path.to_string());
    let lowered = panic::catch_unwind(|| sluice_lower::lower(language, &path, &source.text));
    Some(lowered.ok().and_then(Result::ok).ok_or("can no longer be parsed"))
}
