//! One file, from bytes to a module. Whatever goes wrong becomes a note about that file.

use std::io;
use std::panic;
use std::path::Path;

use sluice_finding::{Note, NoteKind, ReportPath};
use sluice_ir::{Language, Module};
use sluice_lower::Lowered;

use crate::cache::{Key, Shelf};
use crate::limits::PARSED_MEGABYTES;
use crate::lowering::{FileModules, Lowering, Request, caught, describe_errors};
use crate::snapshot::Snapshot;
use crate::walk::SourcePath;
use crate::{Target, secrets, skip};

pub(crate) const NOT_TEXT: &str = "not text, or UTF-16 without a byte-order mark";
/// How much of a file is looked at to see whether it is text.
const SAMPLE_BYTES: usize = 1024;

#[derive(Clone)]
pub(crate) struct SourceFile {
    pub language: Language,
    pub report_path: ReportPath,
    pub project_path: ReportPath,
    pub text: String,
    pub in_tests: bool,
    pub in_samples: bool,
    /// Names the text and how it was lowered, if a cache is kept.
    pub content: Key,
}

impl SourceFile {
    /// It shows or tries the product, and is no part of it.
    pub fn is_illustration(&self) -> bool {
        self.in_tests || self.in_samples
    }

    pub fn note(&self, line: u32, kind: NoteKind, reason: String) -> Note {
        Note { path: self.report_path.clone(), line: Some(line), kind, reason }
    }
}

#[derive(Default)]
pub(crate) struct Loaded {
    /// Missing if the file was skipped.
    pub source: Option<(SourceFile, Module)>,
    /// The templates and scripts that it holds.
    pub embedded: Vec<(SourceFile, Module)>,
    pub note: Option<Note>,
    /// It has been searched, and holds no secret.
    pub is_clean: bool,
}

pub(crate) fn load(found: &SourcePath, target: &Target, shelf: Option<&Shelf>) -> Loaded {
    let &SourcePath { ref path, language, named, in_tests } = found;
    let searched_as = secrets::name(path, target);
    let recipe = ("source", language, named, &searched_as);
    let loaded = Request { path, in_tests, recipe, target, shelf }.load(|name, text| {
        if language == Language::JavaScript
            && !named
            && let Some(reason) = skip::script_reason(name, &text)
        {
            return Err(reason.into());
        }
        let Lowered { module, errors } =
            caught(panic::catch_unwind(|| sluice_lower::lower(language, name, &text)))?;
        let embedded =
            || sluice_lower::embedded_modules(language, name, &text, &module, &skip::is_own_script);
        let embedded = panic::catch_unwind(panic::AssertUnwindSafe(embedded)).unwrap_or_default();
        Ok(Lowering {
            modules: std::iter::once((language, module)).chain(embedded).collect(),
            errors: describe_errors(&text, &errors),
            is_clean: shelf.is_some()
                && sluice_rules::secrets::find(&searched_as, &text).is_empty(),
            text,
        })
    });
    let FileModules { modules, note, is_clean } = loaded;
    let mut modules = modules.into_iter();
    Loaded { source: modules.next(), embedded: modules.collect(), note, is_clean }
}

/// The text of a regular file that is within the size limit.
pub(crate) fn read_text(path: &Path, snapshot: &Snapshot) -> io::Result<String> {
    Ok(decode(&snapshot.open(path)?.bytes(PARSED_MEGABYTES)?))
}

/// UTF-8, or UTF-16 with a byte-order mark; a byte that fits neither becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    let mut text = encoding_rs::UTF_8.decode(bytes).0.into_owned();
    // Not every parser ends a comment at a lone CR. LF takes the same room, so no offset moves.
    let lone_returns: Vec<usize> = memchr::memchr_iter(b'\r', text.as_bytes())
        .filter(|&at| text.as_bytes().get(at + 1) != Some(&b'\n'))
        .collect();
    for at in lone_returns {
        text.replace_range(at..=at, "\n");
    }
    text
}

pub(crate) fn is_binary(text: &str) -> bool {
    let sample = &text.as_bytes()[..text.len().min(SAMPLE_BYTES)];
    let controls = sample.iter().filter(|byte| **byte < b' ' && !byte.is_ascii_whitespace());
    controls.count() > 2 + sample.len() / 25
}

/// The names, keywords and numbers in code of any language.
pub(crate) fn words(code: &str) -> impl DoubleEndedIterator<Item = &str> {
    code.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}
