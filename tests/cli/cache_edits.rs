//! Over random edits to the fixtures, a scan with the cache gives what a scan without it gives.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config as TestConfig, RngSeed, TestRunner};
use sluice::finding::Confidence;
use sluice::report::{self, Format};
use sluice::scan::{Cache, Config, Scanner, Target};

use crate::support::Project;

/// Projects for each language, and edits to each project.
const PROJECTS: u32 = 8;
const EDITS: usize = 6;

type Files = BTreeMap<String, String>;

/// Each names a file first.
#[derive(Clone, Debug)]
enum Edit {
    DeleteLine(Index, Index),
    CopyLine(Index, Index, Index),
    InsertBlankLine(Index, Index),
    /// One of its words, wherever that file has it, so that other files' uses no longer find it.
    RenameWord(Index, Index),
    Delete(Index),
    /// Under a name that sorts first, so that everything is numbered anew.
    Copy(Index),
    /// Back to the start, where lookups that had begun to fail succeed again.
    UndoAll,
}

fn edit() -> impl Strategy<Value = Edit> {
    let at = any::<Index>;
    prop_oneof![
        3 => (at(), at()).prop_map(|(file, line)| Edit::DeleteLine(file, line)),
        1 => (at(), at(), at()).prop_map(|(file, from, to)| Edit::CopyLine(file, from, to)),
        1 => (at(), at()).prop_map(|(file, line)| Edit::InsertBlankLine(file, line)),
        4 => (at(), at()).prop_map(|(file, word)| Edit::RenameWord(file, word)),
        2 => at().prop_map(Edit::Delete),
        1 => at().prop_map(Edit::Copy),
        1 => Just(Edit::UndoAll),
    ]
}

impl Edit {
    fn apply(&self, files: &mut Files, original: &Files) {
        let (Self::DeleteLine(file, _)
        | Self::CopyLine(file, ..)
        | Self::InsertBlankLine(file, _)
        | Self::RenameWord(file, _)
        | Self::Delete(file)
        | Self::Copy(file)) = self
        else {
            return files.clone_from(original);
        };
        let Some((path, text)) = files.iter().nth(file.index(files.len().max(1))) else { return };
        let (mut path, mut text) = (path.clone(), text.clone());
        let mut lines: Vec<&str> = text.split('\n').collect();
        match self {
            Self::DeleteLine(_, line) => _ = lines.remove(line.index(lines.len())),
            Self::CopyLine(_, from, to) => {
                lines.insert(to.index(lines.len()), lines[from.index(lines.len())])
            }
            Self::InsertBlankLine(_, line) => lines.insert(line.index(lines.len()), ""),
            Self::Delete(_) => return drop(files.remove(&path)),
            Self::Copy(_) => path.insert(path.rfind('/').map_or(0, |slash| slash + 1), 'A'),
            Self::RenameWord(..) | Self::UndoAll => {}
        }
        text = lines.join("\n");
        if let Self::RenameWord(_, word) = self {
            let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
            let words: Vec<&str> = words.filter(|word| word.len() > 3).chain(["none"]).collect();
            let word = words[word.index(words.len())];
            text = text.replace(word, &format!("{word}2"));
        }
        files.insert(path, text);
    }
}

fn read_tree(root: &Path, below: &str, files: &mut Files) {
    for entry in root.join(below).read_dir().unwrap().flatten() {
        let path = format!("{below}{}", entry.file_name().display());
        if entry.path().is_dir() {
            read_tree(root, &format!("{path}/"), files);
        } else if let Ok(text) = fs::read_to_string(entry.path()) {
            files.insert(path, text);
        }
    }
}

/// The fixtures that have several files, since the risk is in what one file knows of another.
fn projects(language: &str) -> Vec<Files> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(language);
    let cases = folder.read_dir().unwrap().flatten().filter(|entry| entry.path().is_dir());
    let read = |case: fs::DirEntry| {
        let mut files = Files::new();
        read_tree(&case.path(), "", &mut files);
        files
    };
    let mut projects: Vec<Files> = cases.map(read).filter(|files| files.len() > 1).collect();
    projects.sort();
    projects
}

fn check(language: &str) {
    let (projects, scanner, cache) =
        (projects(language), Scanner::new(None).unwrap(), Project::new());
    let defaults = || Config::discover(&Target::locate(&[cache.path("")]).unwrap()).unwrap();
    let mut configs = [defaults(), defaults()];
    configs[0].cache = Cache::new(&cache.path(""), 64);
    let configs = std::cell::RefCell::new(configs);
    let cases = std::env::var("PROPTEST_CASES").map_or(PROJECTS, |it| it.parse().unwrap());
    let mut runner = TestRunner::new(TestConfig {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..TestConfig::default()
    });
    let strategy = (any::<Index>(), any::<bool>(), prop::collection::vec(edit(), EDITS));
    let outcome = runner.run(&strategy, |(chosen, is_audit, edits)| {
        let least = if is_audit { Confidence::Low } else { Confidence::Medium };
        configs.borrow_mut().iter_mut().for_each(|config| config.settings.min_confidence = least);
        let (original, project) = (chosen.get(&projects), Project::new());
        let mut files = Files::new();
        for edit in std::iter::once(&Edit::UndoAll).chain(&edits) {
            files.keys().for_each(|path| fs::remove_file(project.path(path)).unwrap());
            edit.apply(&mut files, original);
            files.iter().for_each(|(path, text)| project.write(path, text));
            let target = Target::locate(&[project.path("")]).unwrap();
            let [cached, uncached] = configs.borrow().each_ref().map(|config| {
                let mut json = Vec::new();
                let scan = scanner.scan(&target, config, &|_| {}).unwrap();
                report::write(&scan.result, Format::Json, &mut json).unwrap();
                String::from_utf8(json).unwrap()
            });
            prop_assert_eq!(cached, uncached, "after {:?} in {:?}", edit, original.keys());
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(cache.path("sluice-packs").read_dir().unwrap().count() > 1);
}

macro_rules! each_language {
    ($($language:ident)*) => {$(
        #[test]
        fn $language() {
            check(stringify!($language));
        }
    )*};
}

each_language!(python javascript java go php rust c);
