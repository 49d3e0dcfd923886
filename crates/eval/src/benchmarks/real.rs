//! The user's own list of fixed vulnerabilities: a repository, two commits and the flawed lines.

use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use super::{Benchmark, Origin, Source, github, shared_checkout};
use crate::groups::grouped;
use crate::matching::{Rules, Unit};
use crate::render::Table;
use crate::score::{Case, Details, Metric, scored};
use crate::statistics::Proportion;
use crate::task::{GroundTruth, Region, Side, Task};
use crate::{Error, Result, files, weakness};

pub struct Real;

#[derive(Deserialize)]
pub(crate) struct Entry {
    pub id: String,
    pub repo: String,
    pub language: String,
    pub cwes: Vec<String>,
    pub vulnerable: String,
    pub fixed: Option<String>,
    pub sites: Vec<Site>,
    #[serde(default, deserialize_with = "files::or_default")]
    pub label_source: String,
    /// These two serve the push benchmark alone.
    #[serde(default, deserialize_with = "files::or_default")]
    pub advisory_text: String,
    pub family: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Site {
    pub file: String,
    pub start_line: u32,
    pub end_line: u32,
}

impl Benchmark for Real {
    fn key(&self) -> &'static str {
        "real"
    }

    fn origin(&self) -> Origin {
        Origin { directory: "real", source: Source::User }
    }

    fn build(&self, root: &Path) -> Result<Vec<Task>> {
        let lists = files::list_ending(root, ".jsonl")?;
        Ok(lists.iter().map(|path| read(path, root)).collect::<Result<Vec<_>>>()?.concat())
    }

    fn rules(&self) -> Rules {
        Rules {
            unit: Unit::Task,
            rest_is_unlabelled: true,
            counts_nearby: true,
            ..Rules::default()
        }
    }

    fn details(&self, cases: &[Case]) -> Details {
        let by = |heading, key: fn(&Task) -> &str| {
            let mut table = Table::new(&[heading, "Detected", "Of those, cleared by the fix"]);
            for (name, cases) in grouped(scored(cases), |case| key(case.task)) {
                let detected = Proportion::of(cases.iter().map(|case| case.is_found()));
                let cleared = cases.iter().filter_map(|case| case.matched.fix_recognised);
                table.rows.push(vec![name.into(), detected.into(), Proportion::of(cleared).into()]);
            }
            table
        };
        let tables = vec![
            by("Language", |task| &task.language),
            by("Label source", |task| task.meta_text("label_source")),
        ];
        let nearby: Vec<_> = scored(cases).filter_map(|case| case.matched.nearby).collect();
        let caught = Proportion::of(nearby.iter().map(|it| it.is_caught));
        let cleared = Proportion::of(nearby.iter().filter_map(|it| it.is_cleared));
        let mut metrics = before_and_after(cases);
        metrics.extend([
            Metric::new("caught_nearby", "Caught by family, within ten lines", caught),
            Metric::new("nearby_cleared", "Of those caught, gone after the fix", cleared),
        ]);
        Details { tables, ..Details::of(metrics) }
    }
}

/// One label file's tasks, with their trees to go under `root`.
pub(crate) fn read(path: &Path, root: &Path) -> Result<Vec<Task>> {
    let task = |entry: Entry| {
        let tree = |commit: &String| shared_checkout(root, &github(&entry.repo), commit);
        let sites = entry.sites.iter().map(|at| (at.file.clone(), at.start_line, at.end_line));
        let cve = entry.id.starts_with("CVE-").then(|| entry.id.clone());
        let truth = GroundTruth { cve, ..GroundTruth::of_cwes(&entry.cwes) };
        let truth = truth.with_regions(Region::numbered(sites));
        let meta = json!({ "repo": entry.repo, "label_source": entry.label_source });
        let mut task = Task::new(Real.key(), &entry.id, tree(&entry.vulnerable), truth, meta);
        task.other_trees.extend(entry.fixed.iter().map(|commit| (Side::Fixed, tree(commit))));
        task.in_language(&entry.language)
    };
    Ok(entries(path)?.into_iter().map(task).collect())
}

pub(crate) fn entries(path: &Path) -> Result<Vec<Entry>> {
    let entries: Vec<Entry> = files::read_json_lines(path)?;
    for entry in &entries {
        if entry.sites.iter().any(|site| !(1..=site.end_line).contains(&site.start_line)) {
            let cause = format!("{}: a site's lines must count from 1 and be in order", entry.id);
            return Err(Error::invalid(path, cause));
        }
        let checked = entry.cwes.iter().try_for_each(|label| weakness::check(label));
        checked.map_err(|cause| Error::invalid(path, format!("{}: {cause}", entry.id)))?;
    }
    Ok(entries)
}

pub(super) fn before_and_after(cases: &[Case]) -> Vec<Metric> {
    let detected = Proportion::of(scored(cases).map(Case::is_found));
    let recognised = scored(cases).filter_map(|case| case.matched.fix_recognised);
    // A miss is a miss whatever the fixed tree would show; a hit needs that tree's result.
    let both = scored(cases)
        .filter_map(|case| if case.is_found() { case.matched.fix_recognised } else { Some(false) });
    let unchecked = scored(cases)
        .filter(|case| case.is_found() && case.matched.fix_recognised.is_none())
        .count();
    let recognised = Proportion::of(recognised);
    let both = Proportion::of(both).filter(|_| recognised.is_some() || unchecked == 0);
    vec![
        Metric::new("detected", "Detected before the fix", detected),
        Metric::new("fix_recognised", "Of those, cleared by the fix", recognised),
        Metric::new("detected_and_cleared", "Detected before and cleared after", both),
        Metric::new("fix_not_measured", "Detected, with no result for the fixed tree", unchecked),
    ]
}
