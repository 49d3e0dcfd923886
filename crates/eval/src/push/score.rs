//! The figures of a replay, and the gate.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use sluice_finding::Family;

use super::outcome::{Outcome, Run};
use super::pool::{Kind, Label, Pool};
use super::prove::Proofs;
use super::record::{Selection, State};
use super::{Bench, Freeze};
use crate::files::Version;
use crate::groups::{grouped, sorted_set, summed};
use crate::runner::Cost;
use crate::statistics::{Proportion, cluster_interval, required_n};
use crate::{Error, Result};

const LEAST_RECALL: f64 = 0.9;
const TOO_MANY_ALARMS: f64 = 0.1;

#[derive(Debug, Serialize)]
pub struct Scores {
    pub schema_version: Version,
    pub freeze: Freeze,
    /// The positives that give 90% recall to within 10 points, and the ordinary pushes that give 10
    /// false alarms in 100 to within 5.
    pub required_n: [Option<u64>; 2],
    /// Of the positives with a proof, those whose proof holds; or `NOT_MEASURED`.
    pub exploit_verified: Measured,
    pub arms: Vec<ArmScore>,
}

#[derive(Debug, Serialize)]
pub enum Measured {
    #[serde(rename = "NOT_MEASURED")]
    Not,
    #[serde(untagged)]
    At(Rate),
}

#[derive(Debug, Serialize)]
pub struct ArmScore {
    pub arm: String,
    pub command: String,
    pub scanner: String,
    pub tuned: bool,
    pub selection: Selection,
    pub states: BTreeMap<State, usize>,
    pub failures: Vec<String>,
    pub recall: Rate,
    /// A share: 0.03 is three in a hundred pushes.
    pub false_alarms: Rate,
    pub precision: Rate,
    pub gate: Gate,
    pub recall_with_failures_as_misses: Rate,
    /// A step of a finding's trace may stand in for its place.
    pub recall_with_traces: Rate,
    pub recall_of_deletions: Rate,
    pub recall_of_other_diffs: Rate,
    pub recall_without_departures: Rate,
    pub recall_of_exploit_verified: Measured,
    /// Caught backwards, and quiet at the same targets forwards.
    pub pairs: Rate,
    pub fixes_flagged: Rate,
    pub recall_by_family: BTreeMap<String, Rate>,
    pub recall_by_language: BTreeMap<String, Rate>,
    /// Recall and false alarms of each run, if there are several. The other figures are the first's.
    pub runs: Vec<[Rate; 2]>,
    /// The scanner's, over all changes.
    pub cost: Cost,
    pub median_seconds: Option<f64>,
    pub slowest_seconds: Option<f64>,
    pub caught: Vec<String>,
    pub missed: Vec<String>,
    pub alarms: Vec<String>,
}

/// With `n` at 0, the rest has no value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rate {
    pub count: usize,
    pub n: usize,
    pub rate: Option<f64>,
    pub wilson95: Option<(f64, f64)>,
    /// From drawing whole repositories.
    pub cluster95: Option<(f64, f64)>,
}

/// It goes by the point estimates.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Gate {
    /// None unless both are measured.
    pub passes: Option<bool>,
    /// Without the memory family.
    pub recall: Rate,
    pub false_alarms: Rate,
}

impl Rate {
    pub(super) fn of<'a, 'p: 'a>(
        outcomes: impl IntoIterator<Item = &'a Outcome<'p>>,
        is_hit: impl Fn(&Outcome<'p>) -> bool,
    ) -> Self {
        let clusters = grouped(outcomes, |it| &it.repository.id).into_values();
        Self::of_clusters(
            clusters.map(|all| (all.iter().filter(|it| is_hit(it)).count(), all.len())),
        )
    }

    fn of_clusters(clusters: impl Iterator<Item = (usize, usize)>) -> Self {
        let clusters: Vec<_> = clusters.collect();
        let (count, n) = clusters.iter().fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        let share = Proportion::new(count, n);
        let (rate, wilson95) = share.map(|it| (it.value, (it.low, it.high))).unzip();
        Self { count, n, rate, wilson95, cluster95: cluster_interval(&clusters) }
    }
}

impl Measured {
    fn of(rate: Rate) -> Self {
        if rate.n == 0 { Self::Not } else { Self::At(rate) }
    }
}

impl Bench {
    /// The named arms, or all. A run with over 5% of failures is refused.
    pub fn score(&self, arms: &[String]) -> Result<Scores> {
        let (pool, freeze) = self.frozen()?;
        let arms = if arms.is_empty() { self.arms()? } else { arms.to_vec() };
        if arms.is_empty() {
            return Err(Error::Usage("no arm is replayed yet; run `eval push replay`".to_owned()));
        }
        let proofs = self.proofs(&pool)?;
        let by_repository = pool.repositories.iter().map(|repository| {
            let proved = || repository.changes.iter().filter_map(|change| proofs.get(&change.id));
            (proved().filter(|holds| **holds).count(), proved().count())
        });
        Ok(Scores {
            schema_version: Version,
            required_n: [required_n(LEAST_RECALL, 0.1), required_n(TOO_MANY_ALARMS, 0.05)],
            exploit_verified: Measured::of(Rate::of_clusters(by_repository)),
            arms: arms
                .iter()
                .map(|arm| self.score_arm(&pool, arm, &proofs))
                .collect::<Result<_>>()?,
            freeze,
        })
    }

    pub(super) fn sound_run<'a>(
        &self,
        pool: &'a Pool,
        arm: &str,
        number: usize,
    ) -> Result<Run<'a>> {
        let run = self.run_of(pool, arm, number)?;
        run.refusal().map_or(Ok(run), |why| Err(Error::Usage(format!("the run is refused: {why}"))))
    }

    fn score_arm(&self, pool: &Pool, arm: &str, proofs: &Proofs) -> Result<ArmScore> {
        let run = self.sound_run(pool, arm, 1)?;
        let figures =
            |number| self.sound_run(pool, arm, number).map(|it| [it.recall(), it.false_alarms()]);
        let repeats = if arm.contains('@') || run.plan.repeats == 1 { 0 } else { run.plan.repeats };
        Ok(ArmScore {
            runs: (1..=repeats).map(figures).collect::<Result<_>>()?,
            ..ArmScore::of(&run, proofs)
        })
    }
}

impl ArmScore {
    fn of(run: &Run, proofs: &Proofs) -> Self {
        let positives = || run.usable(Kind::Vulnerability);
        let recall_where = |holds: &dyn Fn(&Outcome) -> bool| {
            Rate::of(positives().filter(|it| holds(it)), Outcome::is_caught)
        };
        let labelled = |holds: fn(&Label) -> bool| {
            recall_where(&|it| it.change.label.as_ref().is_some_and(holds))
        };
        let recall_by = |key: fn(&Label) -> &String| {
            let groups = grouped(positives(), |it| {
                it.change.label.as_ref().map(key).cloned().unwrap_or_default()
            });
            groups
                .into_iter()
                .map(|(name, all)| (name, Rate::of(all, Outcome::is_caught)))
                .collect()
        };
        let forwards: HashMap<_, _> = run.usable(Kind::Fix).map(|it| (&it.change.id, it)).collect();
        let twin = |it: &Outcome| forwards.get(&it.change.label.as_ref()?.twin).copied();
        let pairs = Rate::of(positives().filter(|it| twin(it).is_some()), |it| {
            it.is_caught() && twin(it).is_some_and(|fix| !fix.is_caught())
        });

        let (recall, false_alarms) =
            (labelled(|it| it.family != Family::Memory.name()), run.false_alarms());
        let passes = recall
            .rate
            .zip(false_alarms.rate)
            .map(|it| it.0 >= LEAST_RECALL && it.1 < TOO_MANY_ALARMS);
        let records = || run.outcomes.iter().map(|it| &it.record);
        let mut seconds: Vec<_> =
            records().map(|it| it.cost.wall_seconds).filter(|it| *it > 0.0).collect();
        seconds.sort_by(f64::total_cmp);
        let scanners = sorted_set(records().map(|it| &*it.scanner).filter(|name| !name.is_empty()));
        let all_positives = run.outcomes.iter().filter(|it| it.change.kind == Kind::Vulnerability);
        Self {
            arm: run.name.clone(),
            command: run.plan.command.clone(),
            scanner: scanners.join(", "),
            tuned: run.plan.tuned,
            selection: run.plan.selection,
            states: summed(records().map(|it| (it.state, 1))),
            failures: run.failures(),
            recall: run.recall(),
            false_alarms,
            precision: run.precision(),
            gate: Gate { passes, recall, false_alarms },
            recall_with_failures_as_misses: Rate::of(all_positives, Outcome::is_caught),
            recall_with_traces: Rate::of(positives(), Outcome::is_on_a_trace),
            recall_of_deletions: recall_where(&|it| it.change.deletion_only),
            recall_of_other_diffs: recall_where(&|it| !it.change.deletion_only),
            recall_without_departures: labelled(|it| it.departures.is_empty()),
            recall_of_exploit_verified: Measured::of(recall_where(&|it| {
                proofs.get(&it.change.id) == Some(&true)
            })),
            pairs,
            fixes_flagged: Rate::of(run.usable(Kind::Fix), Outcome::is_flagged),
            recall_by_family: recall_by(|it| &it.family),
            recall_by_language: recall_by(|it| &it.language),
            runs: Vec::new(),
            cost: records().map(|it| it.cost).fold(Cost::default(), Cost::plus),
            median_seconds: seconds.get(seconds.len() / 2).copied(),
            slowest_seconds: seconds.last().copied(),
            caught: sorted_set(positives().filter(|it| it.is_caught()).map(Outcome::title)),
            missed: sorted_set(positives().filter(|it| !it.is_caught()).map(with_findings)),
            alarms: sorted_set(
                run.usable(Kind::Ordinary).filter(|it| it.is_flagged()).map(with_findings),
            ),
        }
    }
}

fn with_findings(outcome: &Outcome) -> String {
    let (title, record) = (outcome.title(), &outcome.record);
    let Some(first) = record.findings.first() else { return title };
    let line = first.line.map(|line| format!(":{line}")).unwrap_or_default();
    let more = match record.findings.len() + record.findings_left_out - 1 {
        0 => String::new(),
        count => format!(", and {count} more"),
    };
    format!("{title}: {} at {}{line}{more}", first.rule, first.path)
}
