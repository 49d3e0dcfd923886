//! Regions, methods and files in one form: a place, the CWEs that fit it, and what a hit means.

use std::collections::HashSet;

use serde_json::{Value, json};
use sluice_report::sarif_reader::normalise_path;

use super::{Finding, PathRule, Rules, paths};
use crate::benchmarks::{self, sastbench};
use crate::files;
use crate::task::{Label, Task};
use crate::weakness::{self, Cwe};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Required,
    Optional,
    /// Guarded code that merely looks dangerous.
    Safe,
    /// A test that holds no flaw.
    Trap,
}

#[derive(Clone)]
pub struct Target {
    pub id: String,
    pub path: String,
    /// First and last; none means the whole file.
    pub lines: Option<(u32, u32)>,
    pub cwes: Vec<Cwe>,
    pub role: Role,
    /// How it is listed when missed.
    pub description: Value,
}

impl Target {
    pub fn fits_file_and_cwe(&self, finding: &Finding, rules: Rules) -> bool {
        finding.file == self.path
            && (!rules.compares_cwes || weakness::accepts(&self.cwes, &finding.cwes))
    }

    pub fn is_hit_by(&self, finding: &Finding, rules: Rules) -> bool {
        let reach =
            |(first, last)| if rules.first_line_only { (first, first) } else { (first, last) };
        let is_inside = |lines| finding.lines().is_some_and(|found| overlap(reach(found), lines));
        self.fits_file_and_cwe(finding, rules) && self.lines.is_none_or(is_inside)
    }
}

pub fn overlap(one: (u32, u32), other: (u32, u32)) -> bool {
    one.0 <= other.1 && other.0 <= one.1
}

/// The most exact labels that a task has.
pub fn of(task: &Task) -> Vec<Target> {
    let truth = &task.ground_truth;
    let target = |id: &str, path: &str, lines, description| Target {
        id: id.to_owned(),
        path: normalise_path(path).trim_start_matches('/').to_owned(),
        lines,
        cwes: truth.cwes(),
        role: if truth.fp_trap { Role::Trap } else { Role::Required },
        description,
    };
    if !truth.vulnerable_regions.is_empty() {
        let regions = truth.vulnerable_regions.iter().map(|region| {
            let description = json!({ "region_id": region.id, "path": region.path });
            let plain =
                target(&region.id, &region.path, Some((region.start, region.end)), description);
            let role = match region.label {
                Label::CapabilitySafe => Role::Safe,
                Label::Vulnerable if region.optional => Role::Optional,
                Label::Vulnerable => Role::Required,
            };
            let own = [region.cwes.clone(), sastbench::cwes_of_region(region)];
            let cwes =
                own.into_iter().find(|cwes| !cwes.is_empty()).unwrap_or_else(|| truth.cwes());
            Target { role, cwes, ..plain }
        });
        regions.collect()
    } else if !truth.vulnerable_methods.is_empty() {
        let mut seen = HashSet::new();
        let methods = truth.vulnerable_methods.iter().filter(|fix| !paths::is_test_code(&fix.file));
        // A method that several commits changed has a row, and other lines, for each.
        let methods = methods.map(|fix| {
            let id = format!("{}#{}.{} {}", fix.file, fix.class, fix.method, fix.signature);
            let lines = fix.start.zip(fix.end).or(fix.class_start.zip(fix.class_end));
            let description =
                json!({ "file": fix.file, "method": fix.method, "signature": fix.signature });
            target(id.trim_end(), &fix.file, lines, description)
        });
        methods.filter(|method| seen.insert((method.id.clone(), method.lines))).collect()
    } else {
        let description = json!({ "vulnerable_files": truth.vulnerable_files });
        let files = truth.vulnerable_files.iter();
        files
            .map(|path| target(&truth.vulnerable_files.join(" "), path, None, description.clone()))
            .collect()
    }
}

/// Whether the task's tree is here and has none of its labelled files, so that every scanner misses.
pub fn are_absent(task: &Task) -> bool {
    let (targets, root) = (of(task), &task.tree.source_root);
    benchmarks::rules(task).paths == PathRule::FromRoot
        && !targets.is_empty()
        && task.tree.is_present()
        && !targets.iter().any(|target| files::is_file_in(root, &target.path))
}

/// Why no scanner can be judged by this task.
pub fn exclusion(task: &Task) -> Option<&'static str> {
    let truth = &task.ground_truth;
    if truth.ground_truth_incomplete {
        Some("incomplete ground truth")
    } else if truth.fp_trap || !of(task).is_empty() {
        None
    } else if truth.vulnerable_methods.is_empty() {
        Some("no labelled location")
    } else {
        Some("only test code is labelled")
    }
}
