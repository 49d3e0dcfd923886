//! Lends the benchmark our parsers, to find where functions are.

use sluice::eval::push::{Function, Outline, Syntax};
use sluice::finding::LineIndex;
use sluice::scan::Mask;
use sluice_ir::{FunctionId, FunctionKind};

pub struct Parsers;

impl Syntax for Parsers {
    fn outline(&self, path: &str, text: &str) -> Option<Outline> {
        let first_line = text.lines().next().unwrap_or_default();
        let language = sluice_lower::language_of_path(path)
            .or_else(|| sluice_lower::language_of_shebang(first_line))?;
        let module = sluice_lower::lower(language, path, text).ok()?.module;
        let index = LineIndex::new(text);
        let line = |offset: u32| index.position(offset as usize).line;
        let bodies = module.functions.iter().enumerate().filter(|(_, it)| {
            !matches!(
                it.kind,
                FunctionKind::TopLevel | FunctionKind::Class | FunctionKind::Initializer
            ) && it.span.start < it.span.end
        });
        let functions = bodies.map(|(number, it)| Function {
            name: module.symbol(FunctionId::new(number)),
            lines: (line(it.span.start), line(it.span.end - 1)),
        });
        let comments = module.comments.iter().map(|span| span.range()).collect();
        Some(Outline { functions: functions.collect(), comments })
    }

    fn masked(&self, path: &str, text: &str) -> String {
        let mut mask = Mask::default();
        mask.add_found(path, text);
        mask.text(text).into_owned()
    }
}
