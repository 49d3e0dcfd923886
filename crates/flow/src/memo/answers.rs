//! For each question that a run can ask of the program, a digest of all that the answer rests on.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sluice_ir::{Definition, ModuleId, NamespaceId};

use super::Keys;
use crate::link::{Link, Question};

/// By the questions' keys. A lookup that fails has no entry.
pub fn all(link: &Link<'_>, keys: &Keys, contents: &[[u8; 32]]) -> FxHashMap<u64, u64> {
    let program = link.untracked_program();
    let mut answers = FxHashMap::<u64, u64>::default();
    // The parts of one answer come from tables that have no order, so they are summed.
    let mut add = |question: Question, part: u64| {
        let answer = answers.entry(keys.question(question)).or_default();
        *answer = answer.wrapping_add(part);
    };
    let mut modules: Vec<u64> = (0..program.modules.len())
        .into_par_iter()
        .map(|index| module(link, keys, ModuleId::new(index), &contents[index]))
        .collect();
    // A class may have methods in other modules.
    let key = |(module, function): Definition| keys.func(link.func(module, function));
    for &(part, whole) in &program.links.class_parts {
        let content = keys.bytes(&contents[part.0.index()]);
        for module in [part.0, whole.0] {
            let answer = &mut modules[module.index()];
            *answer = keys.mix([*answer, key(part), key(whole), content]);
        }
    }
    for &(interface, method) in &program.links.implementations {
        let answer = &mut modules[interface.0.index()];
        *answer = keys.mix([*answer, key(interface), key(method)]);
    }
    for (index, answer) in modules.into_iter().enumerate() {
        add(Question::Module(ModuleId::new(index)), answer);
    }
    for (index, namespace) in program.links.namespaces.iter().enumerate() {
        let id = NamespaceId::new(index);
        let sole = namespace.sole_module().map_or(0, |module| keys.module(module));
        let values = namespace.values.iter().map(|&(at, it)| keys.cell(link.cell(at, it)));
        add(Question::Namespace(id), keys.chain(values.chain([sole])));
        for (&name, &child) in &namespace.children {
            add(Question::Member(id, name), keys.namespace(child));
        }
    }
    for (&name, values) in &program.settings {
        add(Question::Name(name), keys.chain(values.iter().map(|&value| keys.name(value))));
    }
    link.digest_tables(keys, &mut add);
    answers
}

fn module(link: &Link<'_>, keys: &Keys, id: ModuleId, content: &[u8]) -> u64 {
    let program = link.untracked_program();
    let code = &program.modules[id.index()];
    // The project's settings edit a template after it is lowered.
    let edits = code.template.as_ref().and_then(|_| postcard::to_allocvec(code).ok());
    let imports = program.links.imports[id.index()].iter().flat_map(|target| {
        let namespace = target.namespace.map_or(0, |namespace| keys.namespace(namespace));
        [namespace, target.library.map_or(0, |name| keys.name(name))]
    });
    let own = [keys.bytes(edits.as_deref().unwrap_or(content)), program.is_test[id.index()].into()];
    keys.chain(own.into_iter().chain(imports))
}
