//! Turns matched records into a scorecard.

mod card;
mod equivalence;
mod imported;
mod triage;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use jiff::civil::Date;
use rayon::prelude::*;

pub use self::card::{
    BenchmarkCard, CaseOutcome, Details, Figures, Metric, Provenance, RocPoint, Row, Scorecard,
    ToolCard,
};
pub use self::equivalence::Equivalence;
pub use self::imported::Imported;
pub use self::triage::{Point, TriageCard};
use crate::benchmarks::{self, sastbench};
use crate::files::{self, Version};
use crate::groups::{grouped, sorted_set};
use crate::matching::{Counts, Matched, Status, Unit};
use crate::runner::{Cost, RunRecord};
use crate::statistics::Proportion;
use crate::task::Task;
use crate::validate::Tally;
use crate::weakness::{self, Cwe};
use crate::{HARNESS_VERSION, Harness, Result, statistics};

/// Path traversal, command injection, cross-site scripting and code injection.
const CORE_CWES: [Cwe; 4] = [Cwe(22), Cwe(78), Cwe(79), Cwe(94)];

#[derive(Clone, Debug, Default)]
pub struct ScoreOptions {
    /// By default `equivalence.json` in the reports directory, if it is there.
    pub equivalence: Option<PathBuf>,
    /// Of SASTbench, only the core track.
    pub core_track_only: bool,
    /// Excludes the dated cases that were public on or before this day.
    pub since: Option<Date>,
    /// The same, with the cutoff that SASTbench's register has for this model.
    pub model: Option<String>,
}

/// A task and what one tool made of it.
pub struct Case<'a> {
    pub task: &'a Task,
    pub matched: Matched,
}

impl Case<'_> {
    pub fn is_scored(&self) -> bool {
        self.matched.status == Status::Scored
    }

    pub fn is_found(&self) -> bool {
        self.matched.counts.tp > 0
    }

    fn outcome(&self) -> CaseOutcome {
        let Self { task, matched } = self;
        let by_region = benchmarks::rules(task).unit == Unit::Region
            && !task.ground_truth.vulnerable_regions.is_empty();
        CaseOutcome {
            task_id: task.task_id.clone(),
            benchmark: task.benchmark.clone(),
            status: matched.status,
            reason: matched.reason.clone(),
            found: if by_region {
                matched.found.clone()
            } else {
                vec![String::new(); matched.counts.tp]
            },
            false_alarm: matched.counts.flagged_traps + matched.counts.capability_fp > 0,
            fix_recognised: matched.fix_recognised,
        }
    }
}

pub fn scored<'a, 'b>(cases: &'a [Case<'b>]) -> impl Iterator<Item = &'a Case<'b>> {
    cases.iter().filter(|case| case.is_scored())
}

pub fn total<'a, 'b: 'a>(cases: impl IntoIterator<Item = &'a Case<'b>>) -> Counts {
    cases.into_iter().map(|case| case.matched.counts).sum()
}

impl Harness {
    /// The figures of these tools, or of every matched tool if none is named. Nothing is written:
    /// [`Harness::write_report`] does that.
    pub fn score(&self, tools: &[String], options: &ScoreOptions) -> Result<Scorecard> {
        let mut tasks = self.tasks()?;
        tasks.retain(|task| !(options.core_track_only && task.meta_text("track") == "full"));
        let tools = self.matched_tools(tools)?;
        let corpus = self.corpus_of(&sastbench::SastBench);
        let of_model =
            options.model.as_ref().map(|model| sastbench::cutoff_of(&corpus, model)).transpose()?;
        let cutoff = options.since.max(of_model);

        let position = |key: &str| benchmarks::ALL.iter().position(|known| known.key() == key);
        let groups = grouped(&tasks, |task| {
            (position(&task.benchmark).unwrap_or(usize::MAX), &task.benchmark)
        });
        let mut labels = BTreeMap::new();
        for ((_, key), tasks) in &groups {
            let digests =
                tasks.iter().map(|task| task.labels_digest()).collect::<Result<Vec<_>>>()?;
            labels.insert(key.to_string(), files::digest(sorted_set(digests).concat()));
        }
        let usual = Some(self.layout.reports.join("equivalence.json")).filter(|path| path.exists());
        let equivalence = options.equivalence.clone().or(usual);
        let equivalence = equivalence.map(|path| Equivalence::read(&path, &labels)).transpose()?;

        let mut cards = Vec::new();
        for tool in tools {
            let runs = RunRecord::read_all(&self.layout.tool(&tool)?)?;
            let (mut benchmarks, mut all) = (Vec::new(), Vec::new());
            for ((_, key), tasks) in &groups {
                let cases = tasks.par_iter().map(|task| self.case(&tool, task, cutoff));
                let cases = cases.collect::<Result<Vec<_>>>()?;
                benchmarks.push(self.benchmark_card(key, &cases, &runs, &labels[*key])?);
                all.extend(cases);
            }
            cards.push(tool_card(tool, benchmarks, &all, equivalence.as_ref()));
        }
        let mut imported = Vec::new();
        for path in files::list_ending(&self.layout.imported, ".jsonl")? {
            let key = files::name(&path).trim_end_matches(".jsonl");
            if self.is_selected(key) {
                imported.extend(imported::summarise(&path, key, equivalence.as_ref())?);
            }
        }
        Ok(Scorecard { schema_version: Version, tools: cards, imported, equivalence })
    }

    fn case<'a>(&self, tool: &str, task: &'a Task, cutoff: Option<Date>) -> Result<Case<'a>> {
        let matched = match cutoff.zip(sastbench::disclosed(task)) {
            Some((cutoff, disclosed)) if disclosed <= cutoff => {
                Matched::unscored(task, tool, Status::Excluded, &format!("public by {cutoff}"))?
            }
            _ => self.matched(tool, task)?,
        };
        Ok(Case { task, matched })
    }

    fn benchmark_card(
        &self,
        key: &str,
        cases: &[Case],
        runs: &[RunRecord],
        labels: &str,
    ) -> Result<BenchmarkCard> {
        let counted: Vec<_> = scored(cases).collect();
        let figures = figures(&counted);
        let details =
            benchmarks::find(key).map(|benchmark| benchmark.details(cases)).unwrap_or_default();
        let own_score = details.metrics.iter().find(|metric| metric.id == "score");
        let runs = runs.iter().filter(|run| run.benchmark == key && run.cost.is_some());
        let scans: BTreeMap<_, _> = runs.map(|run| (&run.scan_id, run)).collect();
        let trees = sorted_set(scans.values().filter_map(|run| run.tree_sha256.as_deref()));
        let verdicts = scored(cases).map(|case| self.verdicts(case.task, &case.matched));
        let verdicts = verdicts.collect::<Result<Option<Vec<_>>>>()?.filter(|all| !all.is_empty());
        let validation = verdicts.map(|all| Tally::of(all.iter().flat_map(|task| &task.verdicts)));
        Ok(BenchmarkCard {
            key: key.to_owned(),
            listed: cases.len(),
            score: own_score.map_or(figures.counts.score(), |metric| metric.value.number()),
            figures,
            metrics: details.metrics,
            tables: details.tables,
            points: details.points,
            shared_findings: scored(cases)
                .map(|case| case.matched.shared_findings)
                .max()
                .unwrap_or(0),
            tasks_with_warnings: scored(cases)
                .filter(|case| case.matched.scanner_warnings > 0)
                .count(),
            cost: scans.values().filter_map(|run| run.cost).reduce(Cost::plus),
            scans: scans.len(),
            triage: TriageCard::of(&counted)?,
            validation,
            confirmed_precision: validation
                .filter(|tally| tally.attempted > 0)
                .and_then(|tally| Proportion::against(tally.confirmed, tally.unconfirmed)),
            provenance: Provenance {
                corpus_revision: benchmarks::unless_empty(
                    cases[0].task.meta_text("corpus_revision"),
                ),
                labels_sha256: labels.to_owned(),
                source_sha256: (!trees.is_empty()).then(|| files::digest(trees.concat())),
                commands: sorted_set(scans.values().map(|run| run.command.clone())),
            },
        })
    }
}

fn tool_card(
    tool: String,
    benchmarks: Vec<BenchmarkCard>,
    cases: &[Case],
    equivalence: Option<&Equivalence>,
) -> ToolCard {
    let row = |name: String, cases: &[&Case]| {
        let benchmarks = sorted_set(cases.iter().map(|case| case.task.benchmark.clone()));
        let comparable =
            benchmarks.len() < 2 || equivalence.is_some_and(|report| report.covers(&benchmarks));
        Row { name, benchmarks, comparable, figures: figures(cases) }
    };
    let cwe = |case: &Case| weakness::parse(&case.task.ground_truth.cwe);
    let is_core = |case: &Case| cwe(case).is_some_and(|cwe| CORE_CWES.contains(&cwe));
    let core: Vec<_> = scored(cases).filter(|case| is_core(case)).collect();
    let by_cwe = grouped(scored(cases), |case| (!is_core(case), cwe(case).is_none(), cwe(case)));
    let scanners = scored(cases).filter_map(|case| benchmarks::unless_empty(&case.matched.scanner));
    ToolCard {
        tool,
        unit: "system".to_owned(),
        source: "sluice eval".to_owned(),
        harness_version: HARNESS_VERSION.to_owned(),
        scanners: sorted_set(scanners),
        benchmarks,
        combined: Some(row("Combined".to_owned(), &core)).filter(|row| row.benchmarks.len() > 1),
        cwes: by_cwe.iter().map(|((.., cwe), cases)| row(weakness::label(*cwe), cases)).collect(),
        cases: cases.iter().map(Case::outcome).collect(),
    }
}

fn figures(cases: &[&Case]) -> Figures {
    let counts = total(cases.iter().copied());
    let is_labelled = !cases.iter().any(|case| benchmarks::rules(case.task).rest_is_unlabelled);
    let (recall, precision) = (counts.recall(), counts.precision().filter(|_| is_labelled));
    Figures {
        scored: cases.len(),
        counts,
        recall,
        precision,
        f1: recall
            .zip(precision)
            .map(|(one, other)| statistics::harmonic_mean(one.value, other.value)),
        false_positive_rate: counts.false_positive_rate(),
    }
}
