//! CWE-Bench-Java: CVEs in Java projects, labelled by the methods that each fix changed.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::{Benchmark, Origin, Source, unless_empty};
use crate::groups::sorted_set;
use crate::matching::{Rules, Unit};
use crate::score::{Case, Details, Metric, scored};
use crate::statistics::Proportion;
use crate::task::{GroundTruth, Method, Task, Tree};
use crate::{Result, files, table};

pub struct CweBench;

impl Benchmark for CweBench {
    fn key(&self) -> &'static str {
        "cwebench"
    }

    fn origin(&self) -> Origin {
        let url = "https://github.com/iris-sast/CWE-Bench-Java.git";
        let pin = Some("587b6b6889f73c66ca32e2b2ef99615bdb3b5d71");
        Origin { directory: "cwe-bench-java", source: Source::Git { url, pin } }
    }

    fn build(&self, root: &Path) -> Result<Vec<Task>> {
        let mut methods = fixed_methods(&root.join("data/fix_info.csv"))?;
        let projects = table::read(
            &root.join("data/project_info.csv"),
            &["project_slug", "cwe_id", "buggy_commit_id"],
            &["cve_id", "cwe_name", "github_url", "github_tag", "advisory_id"],
        )?;
        let task = |row: table::Row| {
            let [slug, cwe, commit, cve, title, url, tag, advisory] =
                std::array::from_fn(|index| row.cell(index));
            if slug.is_empty() || !files::stays_inside(slug) {
                return Err(row.error(&format!("`{slug}` cannot name a project")));
            }
            let vulnerable_methods = methods.remove(&slug.to_lowercase()).unwrap_or_default();
            let truth = GroundTruth {
                cve: unless_empty(cve),
                notes: title.to_owned(),
                vulnerable_files: sorted_set(vulnerable_methods.iter().map(|fix| fix.file.clone())),
                vulnerable_methods,
                ..GroundTruth::of_cwes(&[cwe])
            };
            let meta = json!({
                "project_slug": slug, "github_url": url, "github_tag": tag, "advisory_id": advisory,
            });
            let source = root.join("project-sources").join(slug);
            let tree = Tree::at(source, unless_empty(url).as_deref(), commit);
            Ok(Task::new(self.key(), slug, tree, truth, meta).in_language("java"))
        };
        projects.into_iter().map(task).collect()
    }

    fn rules(&self) -> Rules {
        Rules { unit: Unit::Task, ..Rules::default() }
    }

    fn details(&self, cases: &[Case]) -> Details {
        let found = Proportion::of(scored(cases).map(Case::is_found));
        let by_file = Proportion::of(scored(cases).map(|case| case.matched.detected_in_file));
        let hit = scored(cases).map(|case| case.matched.found.len()).sum();
        let missed = scored(cases).map(|case| case.matched.missed.len()).sum();
        let delta = by_file.zip(found).map(|(file, method)| file.value - method.value);
        Details::of(vec![
            Metric::new("cves_found", "CVEs found in a fixed method", found),
            Metric::new(
                "cves_found_of_listed",
                "The same, of all listed CVEs, scored or not",
                found.and_then(|found| Proportion::new(found.hits, cases.len())),
            ),
            Metric::new("file_recall", "CVEs found in a fixed file", by_file),
            Metric::new("file_delta", "File recall − CVEs found", delta),
            Metric::new(
                "method_recall",
                "Distinct fixed methods hit",
                Proportion::against(hit, missed),
            ),
        ])
    }
}

fn fixed_methods(path: &Path) -> Result<BTreeMap<String, Vec<Method>>> {
    let rows = table::read(
        path,
        &["project_slug", "file", "method_start", "method_end"],
        &["class_start", "class_end", "class", "method", "signature"],
    )?;
    let mut methods = BTreeMap::<_, Vec<_>>::new();
    for row in rows.iter().filter(|row| !row.cell(1).is_empty()) {
        methods.entry(row.cell(0).to_lowercase()).or_default().push(Method {
            file: row.cell(1).to_owned(),
            start: row.number(2)?,
            end: row.number(3)?,
            class_start: row.number(4)?,
            class_end: row.number(5)?,
            class: row.cell(6).to_owned(),
            method: row.cell(7).to_owned(),
            signature: row.cell(8).to_owned(),
        });
    }
    Ok(methods)
}
