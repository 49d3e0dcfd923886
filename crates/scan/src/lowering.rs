//! What a file's text gives, whatever its place in a scan, and so what the cache holds of it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use sluice_finding::{LineIndex, Note, NoteKind};
use sluice_ir::{Language, Module, Outline};
use sluice_lower::{Refusal, SyntaxError};

use crate::Target;
use crate::cache::{Key, Shelf};
use crate::limits::PARSED_MEGABYTES;
use crate::source::{NOT_TEXT, SourceFile, decode, is_binary};
use crate::test_code::is_sample;

#[derive(Serialize, Deserialize)]
pub(crate) struct Lowering {
    pub text: String,
    pub modules: Vec<(Language, Module)>,
    /// The line of its first syntax error, and what to say of them all.
    pub errors: Option<(u32, String)>,
    /// It has been searched, and holds no secret.
    pub is_clean: bool,
}

/// A lowering, or why the text has none.
pub(crate) type Outcome = Result<Lowering, String>;

/// A lowering in its place.
#[derive(Default)]
pub(crate) struct FileModules {
    pub modules: Vec<(SourceFile, Module)>,
    pub note: Option<Note>,
    pub is_clean: bool,
}

pub(crate) struct Request<'a, R> {
    pub path: &'a Path,
    pub in_tests: bool,
    /// All but the text and its path that the lowering depends on.
    pub recipe: R,
    pub target: &'a Target,
    pub shelf: Option<&'a Shelf>,
}

impl<R: Serialize> Request<'_, R> {
    /// `lower` is given the file's path in the project and its text.
    pub fn load(&self, lower: impl FnOnce(&str, String) -> Outcome) -> FileModules {
        let Self { path, target, in_tests, .. } = *self;
        let project_path = target.project_path(path);
        let (content, lowering) = match self.outcome(&project_path.to_string(), lower) {
            Ok(found) => found,
            Err(reason) => {
                return FileModules {
                    note: Some(target.skipped(path, reason)),
                    ..FileModules::default()
                };
            }
        };
        let Lowering { text, modules, errors, is_clean } = lowering;
        let report_path = target.report_path(path);
        let note = errors.map(|(line, reason)| {
            let (path, kind) = (report_path.clone(), NoteKind::PartlyRead);
            Note { path, line: Some(line), kind, reason }
        });
        let in_samples = is_sample(target.below_argument(path));
        let names = std::iter::repeat_n((report_path, project_path, text), modules.len());
        let modules = modules.into_iter().zip(names).map(|((language, module), names)| {
            let (report_path, project_path, text) = names;
            let file = SourceFile {
                language,
                report_path,
                project_path,
                text,
                in_tests,
                in_samples,
                content,
            };
            (file, module)
        });
        FileModules { modules: modules.collect(), note, is_clean }
    }

    fn outcome(
        &self,
        name: &str,
        lower: impl FnOnce(&str, String) -> Outcome,
    ) -> Result<(Key, Lowering), String> {
        let snapshot = &self.target.snapshot;
        let read = || {
            let bytes = snapshot.open(self.path).and_then(|file| file.bytes(PARSED_MEGABYTES));
            bytes.map_err(|cause| cause.to_string())
        };
        let lower = |bytes: Vec<u8>| match decode(&bytes) {
            text if is_binary(&text) => Err(NOT_TEXT.into()),
            text => lower(name, text),
        };
        let Some(shelf) = self.shelf else { return Ok((Key::default(), lower(read()?)?)) };

        let key_of = |id: &[u8]| Key::of(&(id, name, &self.recipe));
        let known = snapshot.content_id(self.path);
        if let Some(key) = known.map(|id| key_of(id.as_bytes()))
            && let Some(outcome) = shelf.get::<Outcome>(key)
        {
            return Ok((key, outcome?));
        }
        let bytes = read()?;
        // A file on the disk may have been written since its id was looked up.
        let id = known.filter(|&id| snapshot.content_id(self.path) == Some(id)).or_else(|| {
            gix::objs::compute_hash(gix::hash::Kind::Sha1, gix::objs::Kind::Blob, &bytes).ok()
        });
        // Bytes that were made to collide under SHA-1 have no id.
        let key = id.map_or_else(|| key_of(&bytes), |id| key_of(id.as_bytes()));
        let outcome = shelf.get(key).unwrap_or_else(|| {
            let mut outcome = lower(bytes);
            for (_, module) in outcome.iter_mut().flat_map(|lowering| &mut lowering.modules) {
                module.kept_outline = Some(Outline::of(module));
            }
            shelf.put(key, &outcome);
            outcome
        });
        Ok((key, outcome?))
    }
}

/// What a front end gave, or why it gave nothing.
pub(crate) fn caught<T>(outcome: std::thread::Result<Result<T, Refusal>>) -> Result<T, String> {
    outcome
        .map_err(|_| "sluice failed on this file; please report it as a bug")?
        .map_err(|refusal| refusal.to_string())
}

pub(crate) fn describe_errors(text: &str, errors: &[SyntaxError]) -> Option<(u32, String)> {
    let first = errors.iter().min_by_key(|error| error.span)?;
    let reason = match errors.len() {
        1 => format!("syntax error: {}", first.message),
        count => format!("{count} syntax errors, the first: {}", first.message),
    };
    Some((LineIndex::new(text).position(first.span.start as usize).line, reason))
}
