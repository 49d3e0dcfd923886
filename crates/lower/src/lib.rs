//! The language front ends: source text to the intermediate form, and imports to their targets.
//!
//! Nothing here does I/O or knows a rule. Each language's folder offers the same two
//! functions, `lower` and `resolve`.

mod builder;
mod c;
mod control;
mod effort;
mod files;
mod go;
mod interface;
mod java;
mod javascript;
mod namespaces;
mod paths;
mod php;
mod python;
mod repair;
mod rust;
mod shells;
mod spelling;
mod template;
#[cfg(test)]
mod testing;
mod tree;
pub mod view;

use sluice_ir::{Language, Links, Module, Span};

pub use crate::files::{
    language_of_manifest, language_of_path, language_of_shebang, manifest_fault,
};
pub use crate::interface::{interface, is_sample};
pub use crate::python::is_standard_library as is_python_standard_library;
pub use crate::template::{Format, Page, apply_settings, embedded_modules};

/// Enough stack to lower syntax nested as deeply as is allowed.
const LOWERING_STACK: usize = control::MAX_DEPTH as usize * (16 << 10);

/// Python's parser grows its own stack, but dropping the tree takes a frame for each level.
const PYTHON_STACK_PER_BYTE: usize = 256;

/// A module, with the syntax errors that kept parts of the file out of it.
#[derive(Debug)]
pub struct Lowered {
    pub module: Module,
    pub errors: Vec<SyntaxError>,
}

#[derive(Debug)]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
}

/// Why a file gave no module at all.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("nested more than {} levels deep", control::MAX_DEPTH)]
    TooDeep,
    #[error("its tags are nested more than {} levels deep", template::MAX_NESTING)]
    TagsTooDeep,
    #[error("its brackets nest in a way that would take too long to parse")]
    TooAmbiguous,
    #[error("could not be parsed: {0}")]
    Unparsable(String),
}

/// What import resolution may know of a project. Paths run from its root, with forward slashes.
pub struct Project<'a> {
    /// The modules of one language, sorted by path.
    pub modules: &'a [Module],
    pub paths: &'a [String],
    /// The path and text of each of that language's [manifests](language_of_manifest).
    pub manifests: &'a [(String, String)],
}

impl Project<'_> {
    fn has_file(&self, path: &str) -> bool {
        self.paths.binary_search_by(|known| known.as_str().cmp(path)).is_ok()
    }
}

pub fn lower(language: Language, path: &str, text: &str) -> Result<Lowered, Refusal> {
    with_stack(language, text, || match language {
        Language::Python => python::lower(text),
        Language::JavaScript => javascript::lower(path, text),
        Language::Java => java::lower(text),
        Language::Go => go::lower(text),
        Language::Php => php::lower(path, text),
        Language::Rust => rust::lower(text),
        Language::C => c::lower(path, text),
    })
}

/// Parsers, and the code that drops their trees, recurse as deeply as the text nests. So this
/// moves to a larger stack when the caller's might not do; pages that are not reached cost nothing.
fn with_stack<T>(language: Language, text: &str, lower: impl FnOnce() -> T) -> T {
    let stack = LOWERING_STACK
        + match language {
            Language::Python => text.len() * PYTHON_STACK_PER_BYTE,
            Language::JavaScript => javascript::stack_needed(text),
            // Tree-sitter keeps its stacks on the heap.
            _ => 0,
        };
    stacker::maybe_grow(stack, stack, lower)
}

pub fn resolve(language: Language, project: &Project<'_>) -> Links {
    match language {
        Language::Python => python::resolve(project),
        Language::JavaScript => javascript::resolve(project),
        Language::Java => java::resolve(project),
        Language::Go => go::resolve(project),
        Language::Php => php::resolve(project),
        Language::Rust => rust::resolve(project),
        Language::C => c::resolve(project),
    }
}

impl Lowered {
    fn new(builder: builder::Builder, errors: Vec<SyntaxError>) -> Result<Self, Refusal> {
        if builder.too_deep {
            return Err(Refusal::TooDeep);
        }
        Ok(Self { module: builder.finish(), errors })
    }
}
