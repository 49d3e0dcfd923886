//! The files that a change edits. Their text is read only once a finding calls for it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_finding::{Location, ReportPath};

use super::lines::{Anchor, LineDiff};
use super::renames::{self, Sketch};
use super::{Change, ReviewError, Side};
use crate::Target;
use crate::scope::Scope;
use crate::snapshot::{Kind, Listing, Snapshot};
use crate::source::{is_binary, read_text};

pub(super) struct Diff {
    targets: [Target; 2],
    /// Absolute and sorted; each is on one side or both.
    pub paths: Vec<PathBuf>,
    /// The same, with the directories above them.
    with_directories: Arc<FxHashSet<PathBuf>>,
    edited: OnceLock<Edited>,
}

struct Edited {
    files: Vec<EditedFile>,
    by_path: [FxHashMap<ReportPath, usize>; 2],
}

pub(super) struct EditedFile {
    /// Missing on the side that does not have it.
    paths: [Option<PathBuf>; 2],
    /// Its path in the head, unless it was deleted.
    pub name: ReportPath,
    lines: OnceLock<LineDiff>,
}

/// Where a location starts, in terms that both sides share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Spot<'a> {
    pub file: &'a ReportPath,
    pub anchor: Anchor,
}

impl Diff {
    pub fn new(change: &Change, sides: [&Arc<Listing>; 2]) -> Result<Self, ReviewError> {
        Ok(Self::at(change, sides, sides[0].difference(sides[1])?))
    }

    pub fn at(change: &Change, sides: [&Arc<Listing>; 2], paths: Vec<PathBuf>) -> Self {
        let above: FxHashSet<&Path> = paths.iter().flat_map(|path| path.ancestors()).collect();
        let with_directories = Arc::new(above.into_iter().map(PathBuf::from).collect());
        let targets = sides.map(|files| change.target_of(files));
        Self { targets, paths, with_directories, edited: OnceLock::new() }
    }

    pub fn snapshot(&self, side: Side) -> &Snapshot {
        &self.targets[side as usize].snapshot
    }

    pub fn target(&self, side: Side, scope: Scope) -> Target {
        Target { scope, ..self.targets[side as usize].clone() }
    }

    /// The scope of a search of the changed files for secrets.
    pub fn scope(&self) -> Scope {
        Scope::SecretsIn(self.with_directories.clone())
    }

    /// The changed paths and the directories above them, as reports name them.
    pub fn concerned(&self) -> FxHashSet<ReportPath> {
        self.with_directories.iter().map(|path| self.report_path(path)).collect()
    }

    pub fn report_path(&self, path: &Path) -> ReportPath {
        self.targets[0].report_path(path)
    }

    /// Empty for what is not there, or is not text that a scan would read.
    pub fn text(&self, side: Side, path: &Path) -> String {
        let snapshot = Some(self.snapshot(side)).filter(|snapshot| !snapshot.lacks(path));
        let text = snapshot.and_then(|snapshot| read_text(path, snapshot).ok());
        text.filter(|text| !is_binary(text)).unwrap_or_default()
    }

    pub fn file(&self, side: Side, path: &ReportPath) -> Option<&EditedFile> {
        let edited = self.edited.get_or_init(|| self.pair_files());
        edited.by_path[side as usize].get(path).map(|&index| &edited.files[index])
    }

    pub fn lines<'a>(&self, file: &'a EditedFile) -> &'a LineDiff {
        let text = |side| file.path(side).map(|path| self.text(side, path)).unwrap_or_default();
        file.lines.get_or_init(|| LineDiff::new(Side::BOTH.map(text)))
    }

    /// Also says whether the code there is [settled](LineDiff::is_settled).
    pub fn spot<'a>(&'a self, side: Side, location: &'a Location) -> (Spot<'a>, bool) {
        let line = location.start.line;
        let Some(file) = self.file(side, &location.path) else {
            return (Spot { file: &location.path, anchor: Anchor::Line(line) }, true);
        };
        let lines = self.lines(file);
        (Spot { file: &file.name, anchor: lines.anchor(side, line) }, lines.is_settled(side, line))
    }

    /// Whether the change took a line out of the base, or put it into the head.
    pub fn has_edited(&self, side: Side, path: &ReportPath, line: u32) -> bool {
        let file = self.file(side, path);
        file.is_some_and(|file| matches!(self.lines(file).anchor(side, line), Anchor::Hunk(_)))
    }

    fn pair_files(&self) -> Edited {
        let (mut pairs, mut deleted, mut added) = (Vec::new(), Vec::new(), Vec::new());
        for path in &self.paths {
            match self.targets.each_ref().map(|it| it.snapshot.kind(path) == Some(Kind::File)) {
                [true, true] => pairs.push([Some(path), Some(path)]),
                [true, false] => deleted.push(Some(path)),
                [false, true] => added.push(Some(path)),
                [false, false] => {}
            }
        }
        if !deleted.is_empty() && !added.is_empty() {
            let sketches = |side, paths: &[Option<&PathBuf>]| -> Vec<Sketch> {
                paths.par_iter().flatten().map(|path| Sketch::new(&self.text(side, path))).collect()
            };
            let found =
                renames::find(&sketches(Side::Base, &deleted), &sketches(Side::Head, &added));
            pairs.extend(
                found.into_iter().map(|(old, new)| [deleted[old].take(), added[new].take()]),
            );
        }
        pairs.extend(deleted.into_iter().map(|path| [path, None]));
        pairs.extend(added.into_iter().map(|path| [None, path]));

        let file = |paths: [Option<&PathBuf>; 2]| {
            let name = self.report_path(paths[1].or(paths[0])?);
            Some(EditedFile { paths: paths.map(|it| it.cloned()), name, lines: OnceLock::new() })
        };
        let files: Vec<EditedFile> = pairs.into_iter().filter_map(file).collect();
        let by_path = Side::BOTH.map(|side| {
            let paths = files.iter().map(|file| file.path(side)).enumerate();
            paths.filter_map(|(index, path)| Some((self.report_path(path?), index))).collect()
        });
        Edited { files, by_path }
    }
}

impl EditedFile {
    pub fn path(&self, side: Side) -> Option<&Path> {
        self.paths[side as usize].as_deref()
    }
}
