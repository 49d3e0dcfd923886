//! The Damn Vulnerable Web Application: one task, with our own labels of its flawed and sound code.

use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use super::{Benchmark, Origin, Source};
use crate::groups::{grouped, sorted_set};
use crate::matching::{Class, Matched};
use crate::render::Table;
use crate::score::{Case, Details, Metric, scored};
use crate::statistics::Proportion;
use crate::task::{GroundTruth, Label, Region, Task, Tree};
use crate::weakness;
use crate::{Error, Result, files};

const PIN: &str = "33e364c556e91473a5e979a4db16ee3b393d05ba";
/// Of the labelled files at that commit, in the order of their paths and without carriage returns.
const LABELLED_SHA256: &str = "e5ce52ce8c8e4ddbfdf67446c7980a98f26c953319c2bb55d52be64ec4643014";
const LABELS: &str = include_str!("dvwa.csv");

pub struct Dvwa;

#[derive(Deserialize)]
struct Row {
    module: String,
    level: String,
    verdict: Verdict,
    cwes: String,
    sites: String,
}

/// In the order in which a finding is tried against them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Intended,
    Flawed,
    Arguable,
    Sound,
}

/// A row of the labels. Its regions share one id, so that it counts once.
struct Labelled {
    row: Row,
    id: String,
    regions: Vec<Region>,
}

impl Benchmark for Dvwa {
    fn key(&self) -> &'static str {
        "dvwa"
    }

    fn origin(&self) -> Origin {
        let url = "https://github.com/digininja/DVWA.git";
        Origin { directory: "DVWA", source: Source::Git { url, pin: Some(PIN) } }
    }

    fn build(&self, root: &Path) -> Result<Vec<Task>> {
        let task = task(root);
        let regions = &task.ground_truth.vulnerable_regions;
        let paths = sorted_set(regions.iter().map(|region| &region.path));
        let texts =
            paths.iter().flat_map(|path| std::fs::read(root.join(path)).unwrap_or_default());
        if files::digest(Vec::from_iter(texts.filter(|&byte| byte != b'\r'))) != LABELLED_SHA256 {
            let cause = format!("its code is not that of commit {PIN}, whose lines are labelled");
            return Err(Error::invalid(root, cause));
        }
        Ok(vec![task])
    }

    fn details(&self, cases: &[Case]) -> Details {
        details(scored(cases).next().map(|case| &case.matched))
    }
}

fn task(root: &Path) -> Task {
    let regions = labels().into_iter().flat_map(|labelled| labelled.regions).collect();
    let truth = GroundTruth::of_cwes(&[""]).with_regions(regions);
    let meta = json!({ "label_source": "model-labelled" });
    Task::new(Dvwa.key(), "application", Tree::local(root.to_owned()), truth, meta)
        .in_language("php")
}

fn labels() -> Vec<Labelled> {
    let mut reader = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(LABELS.as_bytes());
    let rows = reader.deserialize().map(|row| row.expect("a test reads the built-in labels"));
    let groups =
        grouped(rows, |row: &Row| format!("{}/{}", row.module, row.level.replace(' ', "+")));
    let mut labels = Vec::new();
    for (group, rows) in groups {
        for (row, number) in rows.into_iter().zip(1..) {
            let id = format!("{group}/{number}");
            let regions = row.sites.split(' ').map(|site| region(&row, &id, site)).collect();
            labels.push(Labelled { row, id, regions });
        }
    }
    labels.sort_by_key(|labelled| labelled.row.verdict);
    labels
}

fn region(row: &Row, id: &str, site: &str) -> Region {
    let own = format!("source/{}.php", row.level);
    let (path, lines) = site.split_once(':').unwrap_or((&own, site));
    let (start, end) = lines.split_once('-').unwrap_or((lines, lines));
    let in_module = || format!("vulnerabilities/{}/{path}", row.module);
    let line = |number: &str| number.parse().expect("a test reads the built-in labels");
    Region {
        id: id.to_owned(),
        path: path.strip_prefix('/').map_or_else(in_module, str::to_owned),
        start: line(start),
        end: line(end),
        label: if row.verdict == Verdict::Sound {
            Label::CapabilitySafe
        } else {
            Label::Vulnerable
        },
        cwes: row.cwes.split(' ').filter_map(weakness::parse).collect(),
        optional: row.verdict == Verdict::Arguable,
        ..Region::default()
    }
}

fn details(matched: Option<&Matched>) -> Details {
    let findings = matched.map_or(&[][..], |matched| &matched.findings);
    let is_hit = |labelled: &Labelled| match labelled.row.verdict {
        Verdict::Sound => {
            findings.iter().filter(|found| found.class == Class::CapabilityFp).any(|found| {
                labelled.regions.iter().any(|region| {
                    let is_inside = |(first, last)| first <= region.end && region.start <= last;
                    found.file == region.path
                        && found.lines().is_some_and(is_inside)
                        && weakness::accepts(&region.cwes, &found.cwes)
                })
            })
        }
        _ => matched.is_some_and(|matched| matched.found.contains(&labelled.id)),
    };
    let labels = if matched.is_some() { labels() } else { Vec::new() };
    let share = |labels: &[&Labelled], verdict| {
        let chosen = labels.iter().filter(|labelled| labelled.row.verdict == verdict);
        Proportion::of(chosen.map(|labelled| is_hit(labelled)))
    };
    let by = |heading, key: fn(&Row) -> &str| {
        let mut table = Table::new(&[
            heading,
            "Intended flaws found",
            "Other flaws found",
            "Sound code reported",
        ]);
        for (name, labels) in grouped(&labels, |labelled| key(&labelled.row).to_owned()) {
            let shares = [Verdict::Intended, Verdict::Flawed, Verdict::Sound]
                .map(|one| share(&labels, one).into());
            table.rows.push([&[name.as_str().into()], &shares[..]].concat());
        }
        table
    };
    let all: Vec<&Labelled> = labels.iter().collect();
    let right = Proportion::of(findings.iter().map(|found| found.class == Class::Tp));
    let metrics = vec![
        Metric::new("finding_precision", "Findings that are on a flaw or an arguable one", right),
        Metric::new("intended_recall", "Intended flaws found", share(&all, Verdict::Intended)),
        Metric::new("other_recall", "Other flaws found", share(&all, Verdict::Flawed)),
        Metric::new("sound_reported", "Sound code reported", share(&all, Verdict::Sound)),
    ];
    let tables = vec![by("Module", |row| &row.module), by("Level", |row| &row.level)];
    Details { tables, ..Details::of(metrics) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matching::{Finding, classify};
    use crate::weakness::Cwe;

    #[test]
    fn every_label_has_lines_in_order_and_a_weakness() {
        let regions = task(Path::new("DVWA")).ground_truth.vulnerable_regions;
        assert!(regions.len() > 200);
        for Region { id, start, end, cwes, .. } in regions {
            assert!((1..=end).contains(&start) && !cwes.is_empty(), "{id}");
        }
    }

    #[test]
    fn findings_are_judged_by_place_and_weakness() {
        let at = |level, line, cwe| {
            let path = format!("vulnerabilities/exec/source/{level}.php");
            Finding::new("rule", vec![Cwe(cwe)], &path, Some((line, line)))
        };
        let findings = [
            at("low", 10, 78),
            at("low", 14, 77),
            at("low", 18, 79),
            at("medium", 19, 89),
            at("impossible", 22, 78),
        ];
        let matched = classify(&task(Path::new("DVWA")), "tool", &findings).unwrap();
        assert_eq!(matched.found, ["exec/low/1"]);
        let classes: Vec<Class> = matched.findings.iter().map(|found| found.class).collect();
        assert_eq!(classes, [Class::Tp, Class::Tp, Class::Tp, Class::Fp, Class::CapabilityFp]);
        let metrics = details(Some(&matched)).metrics;
        let values: Vec<_> = metrics.iter().map(|metric| metric.value.number().unwrap()).collect();
        assert!(values[0] == 0.6 && values[1] > 0.0 && values[2] == 0.0 && values[3] > 0.0);
    }

    #[test]
    fn other_code_is_refused() {
        let empty = tempfile::tempdir().unwrap();
        assert!(Dvwa.build(empty.path()).unwrap_err().to_string().contains(PIN));
    }
}
