//! Lowers and links files in memory, which is many times quicker than a scan.

use sluice_ir::{Language, Module, Program, Span};
use sluice_lower::{Format, Lowered, Page, Project};

use crate::Files;

/// One for each language that has a module. It checks every span on the way.
pub fn programs(files: &Files) -> Vec<(Language, Program)> {
    let texts = Vec::from_iter(files.texts());
    let mut modules = Vec::new();
    for (path, text) in &texts {
        for (language, module) in lower(path, text) {
            spans(&module).for_each(|span| assert_within(text, span));
            modules.push((language, *path, &**text, module));
        }
    }
    let link = |language| {
        let own = modules.extract_if(.., |it| it.0 == language);
        let (paths, code, mut modules): (Vec<_>, Vec<_>, Vec<_>) =
            own.map(|(_, path, text, module)| (path.to_owned(), text, module)).collect();
        if modules.is_empty() {
            return None;
        }
        let manifests = texts.iter().filter(|(path, text)| is_manifest(language, path, text));
        let manifests =
            Vec::from_iter(manifests.map(|(path, text)| ((*path).into(), text.clone())));
        sluice_lower::apply_settings(language, &mut modules, &code);
        let project = Project { modules: &modules, paths: &paths, manifests: &manifests };
        let links = sluice_lower::resolve(language, &project);
        let interface = sluice_lower::interface(language, &project, &links);
        let is_test = vec![false; modules.len()];
        Some((
            language,
            Program { modules, paths, is_test, links, interface, ..Program::default() },
        ))
    };
    Language::ALL.into_iter().filter_map(link).collect()
}

#[track_caller]
pub fn assert_within(text: &str, span: Span) {
    assert!(text.get(span.range()).is_some(), "{span:?} is no part of {} bytes", text.len());
}

fn lower(path: &str, text: &str) -> Vec<(Language, Module)> {
    let is_own_script = &|_: &str| true;
    let checked = |Lowered { module, errors }| {
        errors.iter().for_each(|error| assert_within(text, Span::new(0, error.span.start)));
        module
    };
    if let Some(language) = sluice_lower::language_of_path(path) {
        let Ok(module) = sluice_lower::lower(language, path, text).map(checked) else {
            return Vec::new();
        };
        let embedded = sluice_lower::embedded_modules(language, path, text, &module, is_own_script);
        return [(language, module)].into_iter().chain(embedded).collect();
    }
    let Some(format) = Format::of_path(path) else { return Vec::new() };
    let page = Page { format, path, text, hosts: &Language::ALL, is_own_script };
    page.lower().into_iter().flatten().map(|(language, it)| (language, checked(it))).collect()
}

fn spans(module: &Module) -> impl Iterator<Item = Span> {
    let code = module.functions.iter().flat_map(|function| {
        function.instructions.iter().map(|instruction| instruction.span).chain([function.span])
    });
    code.chain(module.comments.iter().chain(&module.statements).copied())
}

fn is_manifest(language: Language, path: &str, text: &str) -> bool {
    path.rsplit('/').next().and_then(sluice_lower::language_of_manifest) == Some(language)
        && sluice_lower::manifest_fault(path, text).is_none()
}
