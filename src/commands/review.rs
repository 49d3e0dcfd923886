//! `sluice review`.

use std::mem::ManuallyDrop;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime};
use std::{panic, thread};

use anyhow::Context;
use sluice::controls::{Table, refer};
use sluice::finding::{ChangeSummary, ScanResult};
use sluice::scan::review::{Change, Checkout, Outside, Review, ReviewError, Reviewed};
use sluice::scan::{Config, Scan, Target};
use sluice::triage::Verdicts;
use sluice_process::Scratch;

use super::{Status, outside, shared, triage};
use crate::output;
use crate::progress::ProgressLine;

/// How long before the deadline a model's answers are given up on, so that those at hand are reported.
const TIME_TO_REPORT: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Arguments {
    /// BASE...HEAD (since they parted), BASE..HEAD (as they are), COMMIT^!, or a branch to compare
    /// the working tree with [default: the default branch]
    #[arg(value_name = "RANGE")]
    range: Option<String>,
    /// Review what is staged, against HEAD
    #[arg(long, visible_alias = "cached", conflicts_with = "range")]
    staged: bool,
    /// Stop after this long, and report what was found and what was not analysed
    #[arg(long, value_name = "SECONDS", value_parser = duration)]
    deadline: Option<Duration>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
#[group(id = "reviewing")]
pub struct Options {
    #[command(flatten)]
    shared: shared::Options,
    #[command(flatten)]
    scanners: outside::Scanners,
    #[command(flatten)]
    triage: triage::Options,
}

pub fn run(Arguments { range, staged, deadline, options }: Arguments) -> anyhow::Result<Status> {
    options.review(deadline, |checkout| {
        let change = match range {
            Some(range) => checkout.revisions(&range),
            None if staged => checkout.staged(),
            None => checkout.working_tree(None),
        };
        Ok(vec![change?])
    })
}

impl Options {
    pub fn review(
        self,
        deadline: Option<Duration>,
        choose: impl FnOnce(&Checkout) -> Result<Vec<Change>, ReviewError>,
    ) -> anyhow::Result<Status> {
        let (started, clock) = (SystemTime::now(), Instant::now());
        // Bad input is reported however short the deadline is.
        let changes = choose(&Checkout::discover(".".as_ref())?)?;
        let configured = |change: Change| {
            let config = self.shared.settings.config(&change.target());
            Ok((
                config.context(
                    "cannot use the settings, which are the base's unless --config names others",
                )?,
                change,
            ))
        };
        let changes = changes.into_iter().map(configured).collect::<anyhow::Result<Vec<_>>>()?;
        let fail_on =
            changes.first().map(|(config, _)| config.settings.fail_on).unwrap_or_default();
        let verdicts = changes.iter().map(|(_, change)| self.triage.verdicts(&change.target()));
        let verdicts = verdicts.collect::<anyhow::Result<Vec<_>>>()?;
        let last_answer =
            deadline.and_then(|it| clock.checked_add(it - TIME_TO_REPORT.min(it / 4)));
        let mut latest = not_begun(&changes)?;

        // The engine cannot be interrupted, so it runs on a thread that can be left behind.
        let (options, line) = (Arc::new(self), Arc::new(ProgressLine::start()));
        let (sender, drafts) = mpsc::channel();
        let worker = thread::spawn({
            let (options, line) = (options.clone(), line.clone());
            move || {
                let stages = options.triage.stages(last_answer);
                let publish = |reviews: &[Reviewed]| {
                    _ = sender
                        .send(ScanResult { llm: stages.usage(), ..Reviewed::combine(reviews) });
                };
                options.work(changes, &verdicts, &stages, &line, &publish)
            }
        });
        let is_finished = loop {
            let left =
                deadline.map_or(Duration::MAX, |limit| limit.saturating_sub(clock.elapsed()));
            match drafts.recv_timeout(left) {
                Ok(draft) => latest = draft,
                Err(why) => break why == mpsc::RecvTimeoutError::Disconnected,
            }
        };
        line.clear();
        if is_finished {
            worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?;
        } else {
            sluice_process::abandon_children();
        }
        refer(&mut latest, Table::built_in());
        let result = ManuallyDrop::new(latest);
        let status = options.shared.report(&result, fail_on, started);
        if result.is_unfinished() {
            output::tell(
                "warning",
                "the review ran out of time; `sluice review` with no --deadline takes all it needs",
            );
        }
        status
    }

    fn work(
        &self,
        changes: Vec<(Config, Change)>,
        verdicts: &[Verdicts],
        stages: &triage::Stages<'_>,
        line: &ProgressLine,
        publish: &(dyn Fn(&[Reviewed]) + Sync),
    ) -> anyhow::Result<()> {
        let run = |scan: &mut Scan, target: &Target, config: &Config| {
            Ok(self.scanners.add_to(scan, target, config, line, &[], &[])?)
        };
        let scratch = (!self.scanners.is_empty()).then(Scratch::new).transpose()?;
        let outside = scratch.as_ref().map(|scratch| Outside {
            names: self.scanners.names(),
            directory: scratch.path(),
            settings: sluice::outside::SETTINGS,
            run: &run,
        });
        let progress = |progress| line.update(progress);
        let (scanner, mut latest) = (self.shared.settings.scanner()?, Vec::new());
        let indexes =
            ManuallyDrop::new(Vec::from_iter(changes.iter().map(|_| triage::LazyIndex::new())));
        let kept = || verdicts.iter().zip(indexes.iter());
        Review::run(&scanner, changes, outside.as_ref(), &progress, &mut |reviews| {
            latest = reviews;
            for (review, kept) in latest.iter_mut().zip(kept()) {
                apply(review, kept, |result, subject| stages.settle(result, subject));
            }
            publish(&latest);
        })?;
        for (review, kept) in latest.iter_mut().zip(kept()) {
            apply(review, kept, |result, it| {
                self.shared.suggest(result, it.target, &it.masks, &scanner)
            });
        }
        publish(&latest);
        for stage in [triage::Stages::consult, triage::Stages::hunt] {
            for (number, kept) in kept().enumerate() {
                apply(&mut latest[number], kept, |result, subject| {
                    stage(stages, result, subject, &scanner, line)
                });
                publish(&latest);
            }
        }
        Ok(())
    }
}

fn apply(
    Reviewed { change, config, masks, result }: &mut Reviewed,
    (verdicts, index): (&Verdicts, &triage::LazyIndex),
    stage: impl FnOnce(&mut ScanResult, &triage::Subject<'_>),
) {
    let masks = masks.iter().map(Arc::as_ref).collect();
    let (target, change) = (&change.target(), Some(&*change));
    stage(result, &triage::Subject { target, config, verdicts, masks, change, index });
}

fn not_begun(changes: &[(Config, Change)]) -> anyhow::Result<ScanResult> {
    let change = ChangeSummary {
        comparisons: changes.iter().map(|(_, change)| change.comparison.clone()).collect(),
        unfinished: changes.iter().take(1).map(|_| "the whole change".to_owned()).collect(),
        ..ChangeSummary::default()
    };
    Ok(ScanResult { change: Some(change), base: std::env::current_dir()?, ..ScanResult::default() })
}

/// A number of seconds, or a number with its unit.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let with_unit = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or_else(with_unit).ok_or("expected seconds, as in 30 or 0.5, or a time such as 2m")
}
