//! Reads a tree, runs the analysis and turns what it finds into findings.
//!
//! A scan goes through [`Target`] (what was asked for), `walk` (which files), `source` (their
//! text and modules), `unit` (one program for each language) and `findings`. Nothing here knows
//! an output format.

mod analysed;
mod cache;
pub mod cases;
mod codebase;
mod confidence;
mod config;
mod editing;
mod error;
mod exclusions;
mod findings;
mod limits;
mod lock;
mod lowering;
mod manifests;
mod other_languages;
mod pages;
mod passages;
mod places;
pub mod review;
mod scope;
mod secrets;
mod skip;
mod snapshot;
mod source;
mod suppression;
mod survey;
mod target;
mod test_code;
mod unit;
mod walk;

use std::num::NonZeroUsize;
use std::sync::Arc;

use rayon::prelude::*;
use sluice_finding::{Confidence, ScanResult};
use sluice_ir::Language;

pub use analysed::{Analysed, Code};
pub use cache::{Cache, Store};
pub use codebase::{Codebase, Linked};
pub use config::{Config, Settings};
pub use error::ScanError;
pub use passages::{Passage, Passages, VERDICTS_FILE};
pub use sluice_rules::secrets::Mask;
pub use snapshot::ContentId;
pub use source::decode;
pub use suppression::Exemption;
pub use survey::Survey;
pub use target::Target;

use crate::cache::Shelf;
use crate::exclusions::Exclusions;
use crate::pages::Pages;
use crate::scope::Scope;
use crate::secrets::Secrets;
use crate::unit::Unit;

/// How far a scan has come.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    /// The walk is over, and this many source files are to be read.
    Found(usize),
    /// One more of them has been read.
    Read,
    Analysing(Language),
}

/// A finished scan. It owns the lowered programs, which take a while to free: a process that is
/// about to exit should forget it instead of dropping it.
pub struct Scan {
    pub result: ScanResult,
    /// Every secret that the scan met, reported or not. `result` is masked with it already.
    pub mask: Mask,
    units: Vec<Unit>,
    /// Those of the last language, which in a review is the only one.
    routes: Arc<sluice_flow::RouteTable>,
}

/// The threads that scans run on.
pub struct Scanner {
    pool: rayon::ThreadPool,
}

impl Scanner {
    /// With one thread for each core unless `jobs` says otherwise.
    pub fn new(jobs: Option<NonZeroUsize>) -> Result<Self, ScanError> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(jobs.map_or(0, NonZeroUsize::get))
            .stack_size(sluice_flow::STACK_SIZE)
            .build()?;
        Ok(Self { pool })
    }

    pub fn scan(
        &self,
        target: &Target,
        config: &Config,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Scan, ScanError> {
        self.run(|| scan(target, config, progress))
    }

    /// Runs other parallel work on the same threads.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }
}

fn scan(
    target: &Target,
    config: &Config,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Scan, ScanError> {
    let Analysis { result, secrets, units, mut outcomes, .. } =
        analyse(target, config, sluice_flow::Options::default(), progress)?;
    let routes = Arc::new(outcomes.pop().unwrap_or_default().routes);
    Ok(Scan { result, mask: secrets.mask, units, routes })
}

/// All that a pass over a target learns.
struct Analysis {
    result: ScanResult,
    inventory: walk::Inventory,
    secrets: Secrets,
    units: Vec<Unit>,
    /// One for each unit.
    outcomes: Vec<sluice_flow::Outcome>,
}

/// The settings decide whether it is an audit, whatever `options` says.
fn analyse(
    target: &Target,
    config: &Config,
    options: sluice_flow::Options,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Analysis, ScanError> {
    let Config { rules, settings, .. } = config;
    let exclusions = Exclusions::new(config, target)?;
    // A few files are searched sooner than the cache is opened.
    let is_few = matches!(target.scope, Scope::SecretsIn(_));
    let shelf = || if is_few { None } else { config.cache.shelf(&target.root) };
    let (mut inventory, shelf) = rayon::join(|| walk::walk(target, &exclusions), shelf);
    let shelf = shelf.as_deref();
    progress(Progress::Found(inventory.sources.len()));

    let languages = inventory.languages.clone();
    let (mut pages, (loaded, searched)) = rayon::join(
        || {
            // Compiling now, while files are read, saves waiting for it later.
            let analysed = languages.par_iter().filter(|&&it| target.scope.analyses(it));
            analysed.for_each(|&language| _ = rules.models(language));
            Pages::load(&inventory.pages, &languages, target, shelf)
        },
        || {
            let load = |file| load(file, target, shelf);
            let loaded = inventory.sources.par_iter().map(load);
            let others: Vec<_> = inventory.not_source().collect();
            rayon::join(
                || loaded.inspect(|_| progress(Progress::Read)).collect::<Vec<_>>(),
                || {
                    others
                        .par_iter()
                        .map(|path| secrets::search(path, target, shelf))
                        .collect::<Vec<_>>()
                },
            )
        },
    );

    let mut result = ScanResult {
        base: target.base.clone(),
        rules: config.enabled_rules(),
        other_languages: other_languages::count(&inventory.others),
        notes: std::mem::take(&mut inventory.notes),
        ..ScanResult::default()
    };
    result.summary.other_files = inventory.others.len();
    let mut secrets = Secrets::default();
    searched.into_iter().for_each(|searched| secrets.add_searched(searched, &mut result));
    let mut sources = Vec::new();
    for (loaded, found) in loaded {
        secrets.add_loaded(&loaded, found);
        result.notes.extend(loaded.note);
        sources.extend(loaded.source);
        pages.add_embedded(loaded.embedded);
    }
    result.summary.files = sources.len();
    pages.add_to(&mut sources, &mut result);

    let audit = settings.min_confidence == Confidence::Low;
    let options = sluice_flow::Options { audit, ..options };
    let (mut units, mut outcomes) = (Vec::new(), Vec::new());
    for language in Language::ALL.into_iter().filter(|&it| target.scope.analyses(it)) {
        let own: Vec<_> = sources.extract_if(.., |(file, _)| file.language == language).collect();
        if own.is_empty() && !languages.contains(&language) {
            continue;
        }
        progress(Progress::Analysing(language));
        let unit = Unit::link(language, own, &inventory, target, &mut result.notes);
        let mut outcome = unit.analyse(language, config, options, target, shelf)?;
        outcome.routes.add_lost_checks(&target.earlier_routes, &mut outcome.flaws);
        secrets.add_literals(&unit, &mut outcome, config);
        units.push(unit);
        outcomes.push(outcome);
    }
    shelf.inspect(|shelf| shelf.save());
    // Only now are all secrets known that a finding's excerpts must not show.
    let mut unused_suppressions = secrets.report_text_files(config, &mut result);
    for (unit, outcome) in units.iter().zip(&outcomes) {
        unused_suppressions.extend(findings::report(unit, outcome, &secrets, config, &mut result));
    }

    pages.merge(&mut result, &mut unused_suppressions);

    // Any lesser scan may have missed the very flow that a suppression is there for.
    if audit && result.is_complete() && target.is_whole_project() {
        result.notes.extend(unused_suppressions);
    }
    result.notes.iter_mut().for_each(|note| secrets.mask.in_place(&mut note.reason));
    result.notes.sort();
    result.notes.dedup();
    // Each file's findings are in order already.
    result.findings.sort_by(|left, right| left.location.path.cmp(&right.location.path));
    Ok(Analysis { result, inventory, secrets, units, outcomes })
}

/// Searches a source file for secrets while its text is at hand.
fn load(
    file: &walk::SourcePath,
    target: &Target,
    shelf: Option<&Shelf>,
) -> (source::Loaded, secrets::Found) {
    let loaded = source::load(file, target, shelf);
    let found = secrets::in_loaded(&loaded, &file.path, target, shelf);
    (loaded, found)
}
