//! SASTbench: labelled regions in agent code and real projects, some of them safe on purpose.

use std::path::{Component, Path, PathBuf};

use jiff::civil::Date;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Benchmark, Contents, Origin, Source, github};
use crate::matching::PullRequest;
use crate::score::{Case, Details, Metric, scored, total};
use crate::statistics::Proportion;
use crate::task::{GroundTruth, Label, Region, Side, Task, Tree};
use crate::weakness::{self, Cwe};
use crate::{Error, Result, files};

/// Each kind of flaw, the capability that it abuses, and its CWEs with the primary one first.
const KINDS: &[(&str, &str, &[u32])] = &[
    ("command_injection", "code_execution", &[78, 77]),
    ("path_traversal", "filesystem", &[22, 23, 36]),
    ("ssrf", "network", &[918]),
    ("auth_bypass", "authentication", &[287, 306]),
    ("authz_bypass", "authorization", &[862, 863]),
    ("sql_injection", "data_store", &[89, 564]),
];

/// Upstream's name for each disclosure date, and the task record's.
const DATES: [(&str, &str); 3] = [
    ("ghsaPublished", "disclosure_ghsa_published"),
    ("fixCommitDate", "disclosure_fix_commit_date"),
    ("cvePublished", "disclosure_cve_published"),
];

const TRACKS: [&str; 2] = ["core", "full"];

pub struct SastBench;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CaseFile {
    id: String,
    track: String,
    case_type: String,
    language: String,
    canonical_kind: String,
    #[serde(default)]
    title: String,
    #[serde(default)]
    description: String,
    agentic: Option<bool>,
    files: Files,
    regions: Vec<Region>,
    expected_outcome: Expected,
    real_world: Option<RealWorld>,
    pr_simulation: Option<Simulation>,
}

#[derive(Deserialize)]
struct Files {
    root: PathBuf,
}

#[derive(Deserialize)]
struct Expected {
    #[serde(default, rename = "mustDetectRegionIds")]
    must_detect: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RealWorld {
    repo: String,
    vulnerable_commit: String,
    fix_commit: Option<String>,
    ghsa: Option<String>,
    cve: Option<String>,
    #[serde(default)]
    disclosure: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Simulation {
    base_root: Option<PathBuf>,
    base_commit: Option<String>,
    head_commit: Option<String>,
}

impl Benchmark for SastBench {
    fn key(&self) -> &'static str {
        "sastbench"
    }

    fn origin(&self) -> Origin {
        let url = "https://github.com/Har1sh-k/sast-bench.git";
        let pin = Some("b390f275d650bf5db674aeea59ad6dc32beae50d");
        Origin { directory: "sast-bench", source: Source::Git { url, pin } }
    }

    fn build(&self, root: &Path) -> Result<Vec<Task>> {
        let mut directories = vec![root.join("cases")];
        for _level in ["track", "case type", "case"] {
            let listed = directories.iter().map(|directory| files::list(directory));
            directories = listed.collect::<Result<Vec<_>>>()?.concat();
        }
        directories.retain(|directory| directory.join("case.json").is_file());
        directories.iter().map(|directory| self.task(root, directory)).collect()
    }

    fn contents(&self, task: &Task) -> Contents {
        Contents {
            withheld: &["case.json", "context.md"],
            blank_comments: task.meta_text("track") == "core",
            ..Contents::default()
        }
    }

    /// With the benchmark's own formulas, in which every finding on a region is a hit.
    fn details(&self, cases: &[Case]) -> Details {
        let counts = total(scored(cases));
        let hits = scored(cases).map(|case| case.matched.tp.len()).sum();
        let recall = Proportion::against(hits, counts.missed);
        let unscored = counted(cases).filter(|case| !case.is_scored());
        let unseen: usize = unscored.map(|case| required_regions(case.task)).sum();
        let guarded = scored(cases).filter(|case| {
            let regions = &case.task.ground_truth.vulnerable_regions;
            regions.iter().any(|region| region.label == Label::CapabilitySafe)
        });
        let noise = Proportion::of(guarded.map(|case| case.matched.counts.capability_fp > 0));
        let mixed = scored(cases).filter(|case| case.task.meta_text("case_type") == "mixed_intent");
        let mixed = mixed.map(|case| case.matched.counts);
        let mixed = Proportion::of(mixed.map(|counts| counts.missed + counts.capability_fp == 0));
        let agentic = || Some((recall?.value * (1.0 - noise?.value) * mixed?.value).cbrt());
        let mut metrics = vec![
            Metric::new("target_hit_rate", "Target Hit Rate", recall),
            Metric::new("precision", "Precision", Proportion::against(hits, counts.fp)),
            Metric::new("capability_fp_rate", "Capability FP Rate", noise),
            Metric::new("mixed_intent_accuracy", "Mixed-Intent Accuracy", mixed),
            Metric::new("agentic_score", "Agentic Score", agentic()),
            Metric::new(
                "target_hit_rate_of_listed",
                "Target Hit Rate if unscored cases count as missed, as upstream counts them",
                recall.and(Proportion::against(hits, counts.missed + unseen)),
            ),
        ];
        metrics.extend(pull_request_metrics(cases));
        Details::of(metrics)
    }
}

impl SastBench {
    fn task(&self, root: &Path, directory: &Path) -> Result<Task> {
        let path = directory.join("case.json");
        let mut case: CaseFile = files::read_json(&path)?;
        // Only the core track's comments are blanked.
        if !TRACKS.contains(&&*case.track) {
            return Err(Error::invalid(&path, Error::unknown("track", &case.track, TRACKS)));
        }
        let inside = |relative: &Path| {
            Some(resolve(directory, relative)).filter(|found| found.starts_with(root)).ok_or_else(
                || Error::invalid(&path, format!("`{}` is outside the corpus", relative.display())),
            )
        };
        for region in &mut case.regions {
            region.optional = region.label == Label::Vulnerable
                && !case.expected_outcome.must_detect.contains(&region.id);
        }
        let primary = cwes_of(|kind, _| kind == case.canonical_kind).first().copied();
        let truth = GroundTruth {
            cwe: weakness::label(primary),
            cwe_raw: case.canonical_kind.as_str().into(),
            cve: case.real_world.as_ref().and_then(|real| super::unless_empty(real.cve.as_ref()?)),
            notes: case.description,
            fp_trap: case.regions.iter().all(|region| region.label == Label::CapabilitySafe),
            ..GroundTruth::default()
        };
        let agentic = case.agentic.unwrap_or(true);
        let mut meta = json!({
            "track": case.track, "case_type": case.case_type, "canonical_kind": case.canonical_kind,
            "agentic": agentic, "profile": if agentic { "agentic" } else { "generic" },
            "title": case.title,
        });
        let mut tree = Tree::local(inside(&case.files.root)?);
        if let Some(real) = &case.real_world {
            tree = Tree::at(tree.source_root, Some(&github(&real.repo)), &real.vulnerable_commit);
            meta["repo"] = json!(real.repo);
            meta["cve"] = json!(real.cve);
            meta["ghsa"] = json!(real.ghsa);
            meta["vulnerable_commit"] = json!(real.vulnerable_commit);
            meta["fix_commit"] = json!(real.fix_commit);
            for (upstream, ours) in DATES {
                meta[ours] = json!(real.disclosure.get(upstream));
            }
        }
        let truth = truth.with_regions(case.regions);
        let mut task =
            Task::new(self.key(), &case.id, tree, truth, meta).in_language(&case.language);

        if let Some(simulation) = case.pr_simulation.filter(|_| required_regions(&task) > 0) {
            let Tree { vcs, .. } = &task.tree;
            let at = |commit: Option<String>| {
                Some(super::shared_checkout(root, vcs.url.as_ref()?, &commit?))
            };
            let base = match &simulation.base_root {
                Some(relative) => Some(Tree::local(inside(relative)?)),
                None => at(simulation.base_commit),
            };
            let head = at(simulation.head_commit.filter(|head| Some(head) != vcs.commit.as_ref()));
            task.other_trees.extend(base.map(|tree| (Side::Base, tree)));
            task.other_trees.extend(head.map(|tree| (Side::Head, tree)));
        }
        Ok(task)
    }
}

fn pull_request_metrics(cases: &[Case]) -> Vec<Metric> {
    let reviews: Vec<_> = cases.iter().filter_map(|case| case.matched.pr.as_ref()).collect();
    if reviews.is_empty() {
        return Vec::new();
    }
    let sum = |count: fn(&PullRequest) -> usize| reviews.iter().copied().map(count).sum::<usize>();
    let eligible = counted(cases).filter(|case| case.task.tree(Side::Base).is_some()).count();
    let hit_rate = Proportion::new(sum(|review| review.targets_hit), sum(|review| review.targets));
    vec![
        Metric::new("introducedTargetHitRate", "PR mode: introduced targets hit", hit_rate),
        Metric::new("totalReviewNoise", "PR mode: review noise", sum(|review| review.review_noise)),
        Metric::new(
            "totalCapabilityNoise",
            "PR mode: capability noise",
            sum(|review| review.capability_noise),
        ),
        Metric::new("casesEvaluated", "PR mode: cases evaluated", reviews.len()),
        Metric::new("casesSkipped", "PR mode: cases skipped", eligible - reviews.len()),
    ]
}

/// Upstream drops the cases before a cutoff from its totals, but keeps those that it skipped.
fn counted<'a>(cases: &'a [Case]) -> impl Iterator<Item = &'a Case<'a>> {
    cases.iter().filter(|case| !case.matched.excluded)
}

fn required_regions(task: &Task) -> usize {
    let regions = task.ground_truth.vulnerable_regions.iter();
    regions.filter(|region| region.label == Label::Vulnerable && !region.optional).count()
}

/// The CWEs that a region's kinds or, for a safe region, its capability stand for.
pub(crate) fn cwes_of_region(region: &Region) -> Vec<Cwe> {
    cwes_of(|kind, capability| match region.label {
        Label::Vulnerable => region.accepted_kinds.iter().any(|accepted| accepted == kind),
        Label::CapabilitySafe => region.capability == capability,
    })
}

/// A name that is not known would stand for no CWE, and so for any.
pub(crate) fn check_kinds(region: &Region) -> Result<(), String> {
    let kinds = || KINDS.iter().map(|(kind, ..)| *kind);
    let capabilities = || KINDS.iter().map(|(_, capability, _)| *capability);
    if let Some(name) = region.accepted_kinds.iter().find(|name| !kinds().any(|it| it == *name)) {
        return Err(Error::unknown("kind", name, kinds()).to_string());
    }
    let name = &region.capability;
    if region.label == Label::CapabilitySafe
        && !name.is_empty()
        && !capabilities().any(|it| it == name)
    {
        return Err(Error::unknown("capability", name, capabilities()).to_string());
    }
    Ok(())
}

/// The kind that a finding with these CWEs has, if any.
pub(crate) fn kind_of(found: &[Cwe]) -> Option<&'static str> {
    let mut kinds = KINDS.iter().map(|(kind, ..)| *kind);
    kinds.find(|&wanted| weakness::accepts(&cwes_of(|kind, _| kind == wanted), found))
}

/// When a case first became public, if its record says.
pub(crate) fn disclosed(task: &Task) -> Option<Date> {
    DATES.iter().filter_map(|(_, key)| task.meta_text(key).parse().ok()).min()
}

/// A model's knowledge cutoff, from the corpus's own register.
pub(crate) fn cutoff_of(corpus: &Path, name: &str) -> Result<Date> {
    #[derive(Deserialize)]
    struct Register {
        models: Vec<Model>,
    }
    #[derive(Deserialize)]
    struct Model {
        id: String,
        #[serde(default)]
        aliases: Vec<String>,
        #[serde(rename = "knowledgeCutoff")]
        cutoff: Date,
    }
    let Register { models } = files::read_json(&corpus.join("taxonomy/models.json"))?;
    let is_named = |model: &&Model| {
        [&model.id].into_iter().chain(&model.aliases).any(|id| id.eq_ignore_ascii_case(name))
    };
    let unknown = || Error::unknown("model", name, models.iter().map(|model| &model.id));
    models.iter().find(is_named).map(|model| model.cutoff).ok_or_else(unknown)
}

fn cwes_of(wanted: impl Fn(&str, &str) -> bool) -> Vec<Cwe> {
    let kinds = KINDS.iter().filter(|(kind, capability, _)| wanted(kind, capability));
    kinds.flat_map(|(.., numbers)| numbers.iter().copied().map(Cwe)).collect()
}

/// Joins without asking the file system, since the tree may not be fetched yet.
fn resolve(directory: &Path, relative: &Path) -> PathBuf {
    let mut path = directory.to_owned();
    for part in relative.components() {
        match part {
            Component::ParentDir => drop(path.pop()),
            Component::CurDir => {}
            other => path.push(other),
        }
    }
    path
}
