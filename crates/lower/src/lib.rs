//! The language front ends: source text to the intermediate form, and imports to their targets.
//!
//! Nothing here does I/O or knows a rule. Each language's folder offers the same two
//! functions, `lower` and `resolve`.

mod builder;
mod c;
mod control;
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

/// The language of a file, from its extension in any letter case.
pub fn language_of_path(path: &str) -> Option<Language> {
    match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "py" | "pyw" | "wsgi" => Some(Language::Python),
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Some(Language::JavaScript),
        "java" => Some(Language::Java),
        "go" => Some(Language::Go),
        "php" | "phtml" | "php3" | "php4" | "php5" | "php7" => Some(Language::Php),
        "rs" => Some(Language::Rust),
        "c" | "h" | "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" => Some(Language::C),
        _ => None,
    }
}

/// The language of a script, from the interpreter or the tag that its first line names.
pub fn language_of_shebang(first_line: &str) -> Option<Language> {
    if first_line.starts_with("<?php") {
        return Some(Language::Php);
    }
    first_line.strip_prefix("#!")?.split_whitespace().find_map(|word| {
        let program = word.rsplit('/').next()?;
        match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "python" | "pypy" | "uv" => Some(Language::Python),
            "php" => Some(Language::Php),
            "node" | "nodejs" | "deno" | "bun" | "tsx" | "ts-node" | "zx" => {
                Some(Language::JavaScript)
            }
            _ => None,
        }
    })
}

/// The language in which a file of this name can change what an import means, or what is a library.
pub fn language_of_manifest(file_name: &str) -> Option<Language> {
    match file_name {
        "pyproject.toml" | "setup.cfg" | "setup.py" | "requirements.txt" | "Pipfile" => {
            Some(Language::Python)
        }
        "pom.xml" | "build.gradle" | "build.gradle.kts" => Some(Language::Java),
        "composer.json" => Some(Language::Php),
        "go.mod" => Some(Language::Go),
        "Cargo.toml" => Some(Language::Rust),
        _ => javascript::is_manifest(file_name).then_some(Language::JavaScript),
    }
}

/// Why a manifest is too badly formed to be used.
pub fn manifest_fault(language: Language, text: &str) -> Option<&'static str> {
    match language {
        Language::JavaScript if !javascript::is_readable_manifest(text) => Some("not valid JSON"),
        Language::Rust if text.parse::<toml::Table>().is_err() => Some("not valid TOML"),
        _ => None,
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
