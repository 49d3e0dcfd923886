//! One file, from bytes to a module. Whatever goes wrong becomes a note about that file.

use std::io;
use std::panic;
use std::path::Path;

use sluice_finding::{LineIndex, Note, NoteKind, ReportPath};
use sluice_ir::{Language, Module};
use sluice_lower::{Lowered, Refusal, SyntaxError};

use crate::snapshot::Snapshot;
use crate::walk::SourcePath;
use crate::{Target, skip};

pub(crate) const MAX_MEGABYTES: u64 = 4;
/// How much of a file is looked at to see whether it is text.
const SAMPLE_BYTES: usize = 1024;

#[derive(Clone)]
pub(crate) struct SourceFile {
    pub language: Language,
    pub report_path: ReportPath,
    pub project_path: ReportPath,
    pub text: String,
    pub in_tests: bool,
}

impl SourceFile {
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
}

pub(crate) fn load(found: &SourcePath, target: &Target) -> Loaded {
    match read_and_lower(found, target) {
        Ok((file, Lowered { module, errors })) => {
            let (path, text) = (file.project_path.to_string(), &file.text);
            let lower = || {
                sluice_lower::embedded_modules(
                    file.language,
                    &path,
                    text,
                    &module,
                    &skip::is_own_script,
                )
            };
            let embedded = panic::catch_unwind(panic::AssertUnwindSafe(lower)).unwrap_or_default();
            let with_file = |(language, module)| (SourceFile { language, ..file.clone() }, module);
            let embedded = embedded.into_iter().map(with_file).collect();
            Loaded { embedded, note: syntax_note(&file, &errors), source: Some((file, module)) }
        }
        Err(reason) => {
            Loaded { note: Some(target.skipped(&found.path, reason)), ..Loaded::default() }
        }
    }
}

fn read_and_lower(found: &SourcePath, target: &Target) -> Result<(SourceFile, Lowered), String> {
    let &SourcePath { ref path, language, named, in_tests } = found;
    let text = read_source(path, &target.snapshot)?;
    let project_path = target.project_path(path);
    let name = project_path.to_string();
    if language == Language::JavaScript
        && !named
        && let Some(reason) = skip::script_reason(&name, &text)
    {
        return Err(reason.into());
    }
    let lowered = caught(panic::catch_unwind(|| sluice_lower::lower(language, &name, &text)))?;
    let report_path = target.report_path(path);
    Ok((SourceFile { language, report_path, project_path, text, in_tests }, lowered))
}

pub(crate) fn read_source(path: &Path, snapshot: &Snapshot) -> Result<String, String> {
    let text = read_text(path, snapshot).map_err(|error| error.to_string())?;
    if is_binary(&text) {
        return Err("not text, or UTF-16 without a byte-order mark".into());
    }
    Ok(text)
}

/// What a front end gave, or why it gave nothing.
pub(crate) fn caught<T>(outcome: std::thread::Result<Result<T, Refusal>>) -> Result<T, String> {
    outcome
        .map_err(|_| "sluice failed on this file; please report it as a bug")?
        .map_err(|refusal| refusal.to_string())
}

pub(crate) fn syntax_note(file: &SourceFile, errors: &[SyntaxError]) -> Option<Note> {
    let first = errors.iter().min_by_key(|error| error.span)?;
    let line = LineIndex::new(&file.text).position(first.span.start as usize).line;
    let reason = match errors.len() {
        1 => format!("syntax error: {}", first.message),
        count => format!("{count} syntax errors, the first: {}", first.message),
    };
    Some(file.note(line, NoteKind::PartlyRead, reason))
}

/// The text of a regular file that is within the size limit.
pub(crate) fn read_text(path: &Path, snapshot: &Snapshot) -> io::Result<String> {
    Ok(decode(&snapshot.open(path)?.bytes(MAX_MEGABYTES)?))
}

/// UTF-8, or UTF-16 with a byte-order mark; a byte that fits neither becomes U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> String {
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
