//! Finds the files to read. It follows no symbolic link and opens nothing but regular files.

mod disk;
mod listed;

use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use rustc_hash::FxHashSet;
use sluice_finding::Note;
use sluice_ir::Language;
use sluice_lower::Format;

use crate::exclusions::Exclusions;
use crate::limits::PARSED_MEGABYTES;
use crate::lock::lock;
use crate::pages::PagePath;
use crate::scope::Scope;
use crate::snapshot::{Kind, Snapshot};
use crate::test_code::is_test_code;
use crate::{Target, source};

pub(crate) use disk::hazard;

/// These hold no source, so passing them over needs no note.
const BOOKKEEPING: &[&str] = &[".git", ".hg", ".svn", ".jj", "__pycache__"];
/// Only its first line tells the language of a file with such an ending.
const VAGUE_ENDINGS: &[&str] = &["cgi", "fcgi", "inc", "module", "install", "theme"];
const SHEBANG_BYTES: u64 = 256;

/// Each list is sorted and names a file once.
#[derive(Default)]
pub(crate) struct Inventory {
    /// Those that the project has source files in, whether or not the scope takes them.
    pub languages: Vec<Language>,
    pub sources: Vec<SourcePath>,
    pub manifests: Vec<PathBuf>,
    /// Java's `.properties` files, except those of tests.
    pub properties: Vec<PathBuf>,
    /// Manifests and properties that are read for what they say of the source, but not scanned.
    ignored: FxHashSet<PathBuf>,
    /// Files that are none of the above; not all are regular.
    pub others: Vec<PathBuf>,
    /// Those of the others that may be templates or hold scripts.
    pub pages: Vec<PagePath>,
    pub notes: Vec<Note>,
}

impl Inventory {
    /// The scanned files that are no source.
    pub fn not_source(&self) -> impl Iterator<Item = &PathBuf> {
        let settings = self.manifests.iter().chain(&self.properties);
        self.others.iter().chain(settings.filter(|path| !self.ignored.contains(*path)))
    }

    fn narrow(&mut self, scope: &Scope) {
        match scope {
            Scope::Everything => {}
            Scope::Secrets | Scope::SecretsIn(_) => {
                self.others.extend(self.sources.drain(..).map(|source| source.path));
                self.others.sort();
                self.pages.clear();
            }
            Scope::Language(_) => {
                self.sources.retain(|source| scope.lowers(source.language));
                self.others = self.pages.iter().map(|page| page.path.clone()).collect();
                self.ignored.extend(self.manifests.iter().chain(&self.properties).cloned());
            }
        }
    }
}

pub(crate) struct SourcePath {
    pub path: PathBuf,
    pub language: Language,
    /// It is an argument itself, so it is scanned whatever it looks like.
    pub named: bool,
    pub in_tests: bool,
}

enum Found {
    Source(SourcePath),
    Manifest { is_scanned: bool },
    Properties { is_scanned: bool },
    Page { format: Format, in_tests: bool },
    Other,
    Skipped(String),
}

impl Found {
    fn is_ignored(&self) -> bool {
        matches!(
            self,
            Self::Manifest { is_scanned: false } | Self::Properties { is_scanned: false }
        )
    }
}

pub(crate) fn walk(target: &Target, exclusions: &Arc<Exclusions>) -> Inventory {
    let walker = Walker { target, exclusions, found: Mutex::default() };
    walker.walk_snapshot(&target.snapshot);
    let mut inventory = walker.finish();
    inventory.narrow(&target.scope);
    inventory
}

struct Walker<'a> {
    target: &'a Target,
    exclusions: &'a Arc<Exclusions>,
    found: Mutex<Vec<(PathBuf, Found)>>,
}

impl Walker<'_> {
    fn walk_snapshot(&self, snapshot: &Snapshot) {
        match snapshot {
            Snapshot::Disk(disk) => self.walk_disk(disk),
            Snapshot::Listed(it) => self.walk_listed(it, &it.top, &self.target.root),
            Snapshot::Patched(patched) => self.walk_snapshot(&patched.below),
        }
    }

    fn found(&self) -> MutexGuard<'_, Vec<(PathBuf, Found)>> {
        lock(&self.found)
    }

    fn add(&self, path: &Path, found: Found) {
        self.found().push((path.into(), found));
    }

    /// Anything but a directory. `below` is the part of the path under the argument that led to it.
    fn add_leaf(&self, path: &Path, kind: Kind, below: &Path) {
        let skipped = |reason: &str| Found::Skipped(reason.into());
        let found = match kind {
            Kind::File => self.classify(path, below),
            Kind::Link => match self.unfollowed_link(path) {
                Some(reason) => skipped(reason),
                None => return,
            },
            Kind::Submodule => skipped("a submodule, whose files are in another repository"),
            _ => language_of_name(path).map_or(Found::Other, |_| skipped("not a regular file")),
        };
        self.add(path, found);
    }

    fn classify(&self, path: &Path, below: &Path) -> Found {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if [".d.ts", ".d.mts", ".d.cts"].iter().any(|ending| name.ends_with(ending)) {
            Found::Other
        } else if let Some(language) = language_of_file(path, &self.target.snapshot) {
            let in_tests = is_test_code(below);
            Found::Source(SourcePath { path: path.into(), language, named: false, in_tests })
        } else if let Some(format) = Format::of_path(&name) {
            Found::Page { format, in_tests: is_test_code(below) }
        } else if sluice_lower::language_of_manifest(&name).is_some() {
            Found::Manifest { is_scanned: true }
        } else if is_settings(&below.with_file_name(&*name)) {
            Found::Properties { is_scanned: true }
        } else {
            Found::Other
        }
    }

    /// Why a link hides code from the scan. Usually it does not: the walk reaches its target.
    fn unfollowed_link(&self, link: &Path) -> Option<&'static str> {
        let names_source = language_of_name(link).is_some();
        let snapshot = &self.target.snapshot;
        let Ok(destination) = snapshot.resolve(link) else {
            return names_source.then_some("a broken symbolic link");
        };
        let kind = snapshot.kind(&destination);
        if !self.target.covers(&destination) {
            (names_source || kind == Some(Kind::Directory))
                .then_some("a symbolic link that leads outside the scanned paths")
        } else {
            (names_source
                && kind == Some(Kind::File)
                && language_of_file(&destination, snapshot).is_none())
            .then_some("a symbolic link to a file that is not named as source")
        }
    }

    fn finish(self) -> Inventory {
        let mut found = std::mem::take(&mut *self.found());
        // Where arguments overlap, the one that asks most plainly for a file decides.
        let rank = |found: &Found| match found {
            Found::Source(source) => (0, !source.named, source.in_tests),
            Found::Manifest { is_scanned } | Found::Properties { is_scanned } => {
                (1, !is_scanned, false)
            }
            Found::Page { in_tests, .. } => (1, *in_tests, false),
            Found::Skipped(_) => (2, false, false),
            Found::Other => (3, false, false),
        };
        found.sort_by(|a, b| (a.0.as_os_str(), rank(&a.1)).cmp(&(b.0.as_os_str(), rank(&b.1))));
        found.dedup_by(|a, b| a.0.as_os_str() == b.0.as_os_str());

        let mut inventory = Inventory { notes: self.exclusions.faults(), ..Inventory::default() };
        for (path, found) in found {
            if found.is_ignored() {
                inventory.ignored.insert(path.clone());
            }
            match found {
                Found::Source(source) => inventory.sources.push(source),
                Found::Manifest { .. } => inventory.manifests.push(path),
                Found::Properties { .. } => inventory.properties.push(path),
                Found::Page { format, in_tests } => {
                    inventory.pages.push(PagePath { path: path.clone(), format, in_tests });
                    inventory.others.push(path);
                }
                Found::Other => inventory.others.push(path),
                Found::Skipped(reason) => inventory.notes.push(self.target.skipped(&path, reason)),
            }
        }
        let has_source =
            |language: &Language| inventory.sources.iter().any(|file| file.language == *language);
        inventory.languages = Language::ALL.into_iter().filter(has_source).collect();
        inventory
    }
}

/// Whether a path is passed over with no note.
fn is_excluded(path: &Path, is_directory: bool, exclusions: &Exclusions) -> bool {
    path.file_name().is_some_and(|name| BOOKKEEPING.iter().any(|known| name == *known))
        || exclusions.has(path, is_directory)
}

fn is_settings(below: &Path) -> bool {
    below.extension().is_some_and(|ending| ending == "properties") && !is_test_code(below)
}

fn language_of_name(path: &Path) -> Option<Language> {
    sluice_lower::language_of_path(&path.file_name()?.to_string_lossy())
}

/// Only a file whose name could be a script's is opened to see whether it is one.
pub(crate) fn language_of_file(path: &Path, snapshot: &Snapshot) -> Option<Language> {
    let is_vague = |ending: &OsStr| VAGUE_ENDINGS.iter().any(|vague| ending == *vague);
    let may_be_script = path.extension().is_none_or(is_vague);
    if may_be_script { language_of_shebang(path, snapshot) } else { language_of_name(path) }
}

fn language_of_shebang(path: &Path, snapshot: &Snapshot) -> Option<Language> {
    sluice_lower::language_of_shebang(&first_line(path, snapshot)?)
}

/// As much of it as names an interpreter.
pub(crate) fn first_line(path: &Path, snapshot: &Snapshot) -> Option<String> {
    let file = (!snapshot.lacks(path)).then(|| snapshot.open(path))?.ok()?;
    if file.size > PARSED_MEGABYTES << 20 && snapshot.is_packed(path) {
        return None;
    }
    let mut head = Vec::new();
    file.take(SHEBANG_BYTES).read_to_end(&mut head).ok()?;
    source::decode(&head).lines().next().map(str::to_owned)
}
