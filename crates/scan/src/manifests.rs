//! The files that are read for what they say of the source.

use std::path::PathBuf;

use rustc_hash::FxHashMap;
use sluice_finding::{Note, NoteKind};
use sluice_ir::{Language, Name};

use crate::Target;
use crate::source::read_text;

/// The path in the project and the text of each of a language's manifests.
pub(crate) fn read_manifests(
    language: Language,
    paths: &[PathBuf],
    target: &Target,
    notes: &mut Vec<Note>,
) -> Vec<(String, String)> {
    let is_own = |path: &&PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        sluice_lower::language_of_manifest(&name) == Some(language)
    };
    let mut manifests = Vec::new();
    for (path, text) in read_all(paths.iter().filter(is_own), target, notes) {
        let project_path = target.project_path(path).to_string();
        match sluice_lower::manifest_fault(&project_path, &text) {
            None => manifests.push((project_path, text)),
            Some(fault) => notes.push(target.skipped(
                path,
                format!("{fault}, so imports or an interface that it declares are not followed"),
            )),
        }
    }
    manifests
}

/// Every value that some `.properties` file gives to each key.
pub(crate) fn read_properties(
    paths: &[PathBuf],
    target: &Target,
    notes: &mut Vec<Note>,
) -> FxHashMap<Name, Vec<Name>> {
    let mut settings = FxHashMap::<Name, Vec<Name>>::default();
    for (path, text) in read_all(paths, target, notes) {
        let mut entries =
            java_properties::PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8);
        // Within one file, a key's last value is the one that Java keeps.
        let mut own = FxHashMap::default();
        let outcome = entries.read_into(|key, value| {
            own.insert(key, value);
        });
        if let Err(error) = outcome {
            notes.push(Note { kind: NoteKind::PartlyRead, ..target.skipped(path, error) });
        }
        for (key, value) in own {
            let (values, value) =
                (settings.entry(key.as_str().into()).or_default(), value.as_str().into());
            if !values.contains(&value) {
                values.push(value);
            }
        }
    }
    settings
}

fn read_all<'a>(
    paths: impl IntoIterator<Item = &'a PathBuf>,
    target: &Target,
    notes: &mut Vec<Note>,
) -> Vec<(&'a PathBuf, String)> {
    let read = |path: &'a PathBuf| {
        let text = read_text(path, &target.snapshot)
            .map_err(|error| notes.push(target.skipped(path, error)));
        Some((path, text.ok()?))
    };
    paths.into_iter().filter_map(read).collect()
}
