//! Puts each case to a reviewer on its own, and keeps the labels as they come.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::{Case, Label, Measured, Packet, Predictions, ResultKind, Row, Run, Verification};
use crate::groups::sorted_set;
use crate::harness::Progress;
use crate::runner::in_parallel;
use crate::{Error, HARNESS_VERSION, Result, StepReport, files};

/// At most this much work is lost to an interruption.
const SAVE_EVERY: Duration = Duration::from_secs(1);

pub trait Reviewer: Sync {
    /// What is known before any case is seen.
    fn describe(&self) -> Run;

    /// An error leaves the case without a label.
    fn review(&self, case: &Case) -> Result<Review>;

    fn kind(&self) -> ResultKind {
        ResultKind::ProductRun
    }

    /// Changes with whatever would change its labels and is not in its description.
    fn identity(&self) -> Result<String> {
        Ok(String::new())
    }

    /// The tokens that it has read and written so far.
    fn tokens(&self) -> Option<(u64, u64)> {
        None
    }
}

pub struct Review {
    pub label: Label,
    pub reason: Option<String>,
    /// The scanners that looked at the case.
    pub tools: Vec<String>,
}

/// Writes the predictions to `output`, going on from this reviewer's unfinished ones there. What is
/// `declared` of the run takes the place of the reviewer's own description.
pub fn predict(
    packet: &Packet,
    reviewer: &dyn Reviewer,
    declared: &Run,
    jobs: Option<NonZeroUsize>,
    output: &Path,
) -> Result<StepReport> {
    let sheet = Sheet::open(packet, reviewer, declared, output)?;
    let answered: HashSet<_> =
        sheet.predictions.predictions.iter().map(|row| &row.case_id).collect();
    let open: Vec<_> =
        packet.cases.iter().filter(|case| !answered.contains(&case.case_id)).collect();
    let mut report = StepReport { kept: packet.cases.len() - open.len(), ..StepReport::default() };
    let sheet = Mutex::new(sheet);
    let sheet = || sheet.lock().unwrap_or_else(PoisonError::into_inner);
    // A place that cannot be written is noticed before anything is spent.
    sheet().save()?;
    let outcomes = in_parallel(&open, jobs, |case| {
        let review = reviewer.review(case)?;
        sheet().add(case, review).map(|()| Progress::Done)
    })?;
    for (case, outcome) in open.iter().zip(outcomes) {
        report.record(&case.case_id, outcome);
    }
    let mut sheet = sheet();
    if report.failures.is_empty() {
        sheet.predictions.unfinished_by = None;
    } else {
        let advice = "the predictions cannot be scored yet; the same command tries the rest again";
        report.notes.push(advice.to_owned());
    }
    sheet.save()?;
    Ok(report)
}

struct Sheet<'a> {
    predictions: Predictions,
    reviewer: &'a dyn Reviewer,
    path: &'a Path,
    /// With the time and tokens of earlier sittings.
    earlier: Run,
    started: Instant,
    saved: Instant,
}

impl<'a> Sheet<'a> {
    fn open(
        packet: &Packet,
        reviewer: &'a dyn Reviewer,
        declared: &Run,
        path: &'a Path,
    ) -> Result<Self> {
        if Packet::read(path).is_ok() {
            return Err(Error::invalid(
                path,
                "this is an export, which predictions must not replace",
            ));
        }
        let own = reviewer.describe();
        let either = |declared: &Measured<String>, own: Measured<String>| {
            Measured(declared.0.clone().or(own.0))
        };
        let run = Run {
            model: either(&declared.model, own.model.clone()),
            provider: either(&declared.provider, own.provider.clone()),
            tool_commit: either(&declared.tool_commit, own.tool_commit.clone()),
            uncontaminated: declared.uncontaminated,
            agent_host: Measured::of(format!("sluice eval {HARNESS_VERSION}")),
            execution_mode: Measured::of("STATIC"),
            cases_sha256: Measured::of(packet.digest()?),
            ..own
        };
        let unfinished_by = Some(files::digest_of_json(&(&run, reviewer.identity()?))?);
        let earlier = files::read_json::<Predictions>(path).ok();
        let predictions = earlier.filter(|earlier| earlier.unfinished_by == unfinished_by);
        let predictions = predictions.unwrap_or_else(|| Predictions {
            run,
            result_kind: Some(reviewer.kind()),
            is_product_result: Some(reviewer.kind() == ResultKind::ProductRun),
            unfinished_by,
            ..Predictions::default()
        });
        let (earlier, started) = (predictions.run.clone(), Instant::now());
        Ok(Self { predictions, reviewer, path, earlier, started, saved: started })
    }

    fn add(&mut self, case: &Case, Review { label, reason, tools }: Review) -> Result<()> {
        let known = self.predictions.run.tools.0.take().into_iter().flatten();
        self.predictions.run.tools = Measured::of(sorted_set(known.chain(tools.clone())));
        self.predictions.predictions.push(Row {
            case_id: case.case_id.clone(),
            predicted_label: label,
            verification_status: Verification::NotRun,
            scanner_sources: if label == Label::Vulnerable { tools } else { Vec::new() },
            reason: reason.into(),
        });
        if self.saved.elapsed() < SAVE_EVERY { Ok(()) } else { self.save() }
    }

    fn save(&mut self) -> Result<()> {
        let Predictions { run, predictions, .. } = &mut self.predictions;
        let seconds =
            self.earlier.time_seconds.0.unwrap_or(0.0) + self.started.elapsed().as_secs_f64();
        run.time_seconds = Measured::of((seconds * 1e3).round() / 1e3);
        if let Some((read, written)) = self.reviewer.tokens() {
            let plus =
                |earlier: Measured<u64>, now: u64| now.saturating_add(earlier.0.unwrap_or(0));
            run.input_tokens = Measured::of(plus(self.earlier.input_tokens, read));
            run.output_tokens = Measured::of(plus(self.earlier.output_tokens, written));
        }
        predictions.sort_by(|one, other| one.case_id.cmp(&other.case_id));
        files::write_json(self.path, &self.predictions)?;
        self.saved = Instant::now();
        Ok(())
    }
}
