//! What the front ends' tests ask of a module.

use proptest::test_runner::{Config, RngSeed};
use sluice_ir::{Callee, Constant, Language, Module, Name, Op, Operand, Program};

use crate::paths::file_name;
use crate::{Project, language_of_manifest, lower, resolve};

/// Settings under which a property test tries the same cases every time.
pub fn seeded(cases: u32) -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(cases) }
}

pub fn operations(module: &Module) -> impl Iterator<Item = &Op> {
    module.functions.iter().flat_map(|function| &function.instructions).map(|each| &each.op)
}

pub fn called_methods(module: &Module) -> Vec<&str> {
    let name = |op: &Op| match op {
        Op::Call(Callee::Method { name, .. }, _) => Some(name.as_str()),
        _ => None,
    };
    operations(module).filter_map(name).collect()
}

/// The names that the module uses and does not declare, in order of use.
pub fn free_names(module: &Module) -> Vec<&'static str> {
    let name = |op: &Op| if let Op::Free(name) = op { Some(name.as_str()) } else { None };
    operations(module).filter_map(name).collect()
}

pub fn written_constants(module: &Module) -> Vec<Constant> {
    let constant = |op: &Op| match *op {
        Op::Write(_, Operand::Constant(constant)) => Some(constant),
        _ => None,
    };
    operations(module).filter_map(constant).collect()
}

/// The same, for those that are text.
pub fn written_texts(module: &Module) -> Vec<&'static str> {
    let text = |constant| Operand::Constant(constant).as_text().map(Name::as_str);
    written_constants(module).into_iter().filter_map(text).collect()
}

/// Lowers and resolves a project, given the path and text of each file and manifest.
pub fn linked(language: Language, files: &[(&str, &str)]) -> Program {
    let owned = files.iter().map(|&(path, text)| (path.to_owned(), text.to_owned()));
    let (manifests, sources): (Vec<_>, Vec<_>) =
        owned.partition(|(path, _)| language_of_manifest(file_name(path)).is_some());
    let modules: Vec<Module> =
        sources.iter().map(|(path, text)| lower(language, path, text).unwrap().module).collect();
    let paths: Vec<String> = sources.into_iter().map(|(path, _)| path).collect();
    let links =
        resolve(language, &Project { modules: &modules, paths: &paths, manifests: &manifests });
    Program { modules, paths, links, ..Program::default() }
}
