//! Finds the files that a report means, though it may come from another directory or machine.
//!
//! A report's paths all differ from ours in the same way, so the way that explains the most of
//! them is taken for all. One path alone would confuse files of one name.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;
use sluice_report::sarif_reader::{Place, is_absolute, normalise_path};
use sluice_scan::Survey;

use crate::alert::{Paths, Report};

/// A path's end that more files share says nothing of which is meant.
const MOST_NAMESAKES: usize = 64;

/// Linux opens no longer path, and each directory above one is looked at.
const LONGEST_PATH: usize = 4096;
/// A log may gather runs from this many machines.
const MOST_MACHINES: usize = 8;
/// A file below one of these is a library's, whichever of ours has its name.
const INSTALLED: &[&str] = &["node_modules", "site-packages", "dist-packages", "vendor"];

/// A file as a report spells it, and where that is in the project.
pub(crate) type Located = FxHashMap<String, PathBuf>;

/// Replaces the first `dropped` parts of a path, which must be these, by a directory of ours.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Shift<'a> {
    dropped: &'a str,
    directory: &'a Path,
}

impl Shift<'_> {
    fn apply(&self, path: &str) -> Option<PathBuf> {
        let mut shifted = self.directory.to_owned();
        for part in Path::new(path.strip_prefix(self.dropped)?).components() {
            match part {
                Component::Normal(name) => shifted.push(name),
                Component::ParentDir if shifted.pop() => {}
                _ => return None,
            }
        }
        Some(shifted)
    }
}

/// Leaves out the paths that lead to nowhere in the project. Those that it gives need not exist.
pub(crate) fn locate(report: &mut Report, survey: &Survey<'_>) -> Located {
    let root = survey.root();
    let own_root = normalise_path(&root.to_string_lossy());
    for place in report.places() {
        join_declared_root(place, &own_root);
    }
    let spelled: BTreeSet<String> = report.places().map(|place| place.path.clone()).collect();
    let spelled =
        spelled.iter().map(String::as_str).filter(|path| (1..=LONGEST_PATH).contains(&path.len()));
    let flagged: BTreeSet<&str> = report.alerts.iter().map(|alert| &*alert.place.path).collect();
    let beside = match &report.paths {
        Paths::Sbom(file) => return spelled.map(|path| (path.to_owned(), file.clone())).collect(),
        Paths::FromRoot => None,
        Paths::Unknown(directory) => Some(directory),
    };
    let (absolute, relative): (Vec<&str>, _) = spelled.partition(|path| is_absolute(path));
    let inside = format!("{}/", own_root.trim_end_matches('/'));
    let (ours, foreign): (Vec<&str>, _) =
        absolute.iter().partition(|path| path.starts_with(&inside));

    let from = |directory| Shift { dropped: "", directory };
    let mut shifts = vec![(ours, Some(Shift { dropped: &inside, directory: root }))];
    if let Some(beside) = beside {
        let endings = Endings::new(survey);
        let arguments = survey.arguments().iter().map(PathBuf::as_path);
        let likely = [root, survey.working_directory(), beside].into_iter().chain(arguments);
        let likely: Vec<Shift<'_>> = likely.chain(root.ancestors().skip(1)).map(from).collect();
        let near = best_shift(&relative, &likely, &endings, survey).unwrap_or(from(root));
        let exists =
            |shift: &Shift<'_>, path| shift.apply(path).is_some_and(|path| survey.lists(&path));
        let (plain, shifted) =
            relative.iter().partition(|path| !exists(&near, path) && exists(&from(root), path));
        shifts.extend([(plain, Some(from(root))), (shifted, Some(near))]);

        // The steps of a trace may lie in libraries, so only the findings' own places vote.
        let mut voters: Vec<&str> =
            foreign.iter().copied().filter(|path| flagged.contains(*path)).collect();
        let mut foreign = foreign;
        for _ in 0..MOST_MACHINES {
            let Some(far) = best_shift(&voters, &[], &endings, survey) else { break };
            voters.retain(|path| !path.starts_with(far.dropped));
            let covered = foreign.extract_if(.., |path| path.starts_with(far.dropped)).collect();
            shifts.push((covered, Some(far)));
        }
    } else {
        shifts.push((relative, Some(from(root))));
    }
    let located = shifts.iter().flat_map(|(paths, shift)| {
        paths.iter().filter_map(|&path| Some((path.to_owned(), shift.as_ref()?.apply(path)?)))
    });
    located.filter(|(_, path)| path.starts_with(root)).collect()
}

/// A root on another machine tells less than the path below it does.
fn join_declared_root(place: &mut Place, own_root: &str) {
    if let Some(root) = place.root.take() {
        let joined = normalise_path(&format!("{root}/{}", place.path));
        if root == "/" || Path::new(&joined).starts_with(own_root) {
            place.path = joined;
        }
    }
}

/// The first of `likely` that does as well as any, or else the one best shift that can be guessed.
fn best_shift<'a>(
    paths: &[&'a str],
    likely: &[Shift<'a>],
    endings: &Endings<'a>,
    survey: &Survey<'_>,
) -> Option<Shift<'a>> {
    let is_here =
        |path: PathBuf| path.starts_with(survey.root()) && path.symlink_metadata().is_ok();
    let explained = |shift: &Shift<'_>| {
        paths.iter().filter_map(|path| shift.apply(path)).map(is_here).filter(|&is| is).count()
    };
    let known = likely.iter().map(|shift| (explained(shift), shift));
    let known = known.min_by_key(|&(count, _)| Reverse(count)).filter(|&(count, _)| count > 0);

    let mut votes = BTreeMap::<Shift<'a>, usize>::new();
    for shift in paths.iter().flat_map(|path| endings.shifts(path)) {
        *votes.entry(shift).or_default() += 1;
    }
    // A lone `old/app.py` is more likely a file that is gone than our `app.py`.
    let is_credible = |(shift, count): &(Shift<'_>, usize)| {
        let climbs = shift.dropped.starts_with("..");
        let is_library = shift.dropped.split('/').any(|part| INSTALLED.contains(&part));
        !is_library
            && (shift.dropped.is_empty() || is_absolute(shift.dropped) || climbs || *count > 1)
    };
    let mut guesses: Vec<_> = votes.into_iter().filter(is_credible).collect();
    let rank = |(shift, count): &(Shift<'_>, usize)| {
        (Reverse(*count), shift.dropped.len(), shift.directory != survey.root())
    };
    guesses.sort_by_key(rank);
    let guess = match &guesses[..] {
        [first, second, ..] if rank(first) == rank(second) => None,
        [first, ..] => Some(first),
        [] => None,
    };
    match (known, guess) {
        (Some((count, _)), Some((guess, votes))) if *votes > count => Some(guess.clone()),
        (Some((_, known)), _) => Some(known.clone()),
        (None, guess) => Some(guess?.0.clone()),
    }
}

/// For each end of a scanned file's path, the directories below which it is found.
struct Endings<'a>(FxHashMap<&'a Path, Vec<&'a Path>>);

impl<'a> Endings<'a> {
    fn new(survey: &'a Survey<'_>) -> Self {
        let mut endings = FxHashMap::<_, Vec<_>>::default();
        for file in survey.files() {
            for above in
                file.ancestors().skip(1).take_while(|above| above.starts_with(survey.root()))
            {
                endings.entry(file.strip_prefix(above).unwrap_or(file)).or_default().push(above);
            }
        }
        Self(endings)
    }

    /// Every shift that takes this path to a scanned file.
    fn shifts(&self, path: &'a str) -> impl Iterator<Item = Shift<'a>> {
        let starts = path.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
        let matches =
            starts.map_while(|at| Some((&path[..at], self.0.get(Path::new(&path[at..]))?)));
        matches.filter(|(_, directories)| directories.len() <= MOST_NAMESAKES).flat_map(
            |(dropped, directories)| {
                directories.iter().map(move |directory| Shift { dropped, directory })
            },
        )
    }
}
