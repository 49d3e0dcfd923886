//! What follows the rules in `scan`, `review` and `controls`: people's verdicts, a model's, and its hunt.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::Context;
use sluice::finding::{Finding, Hunt, Judgement, LlmUsage, ScanResult};
use sluice::llm::{Client, Endpoint, Failure, Limits, Usage};
use sluice::scan::review::Change;
use sluice::scan::{Config, Mask, Scanner, Target};
use sluice::triage::{
    Control, DEFAULT_BUDGET, DEFAULT_THRESHOLD, Embeddings, Examples, Index, Inspector, Referee,
    Requirement, Verdicts, exemption,
};

use super::hunt;
use crate::output;
use crate::progress::ProgressLine;

#[derive(clap::Args)]
#[command(next_help_heading = "Triage")]
#[group(id = "judging")]
pub struct Options {
    /// Send each finding's code, with secrets masked, to the model that SLUICE_LLM_URL and
    /// SLUICE_LLM_MODEL name, and dismiss those that it refutes by quoting real code
    #[arg(long)]
    triage: bool,
    /// The least confidence, from 0 to 1, of a refutation that dismisses a finding
    #[arg(long, value_name = "CONFIDENCE", value_parser = share, default_value_t = DEFAULT_THRESHOLD)]
    dismiss_at: f64,
    /// How much code the model is shown for each finding, or each place that it hunts from
    #[arg(long, value_name = "TOKENS", default_value_t = DEFAULT_BUDGET)]
    context_budget: usize,
    /// Ignore the verdicts that people have recorded in the project
    #[arg(long)]
    no_verdicts: bool,
    #[command(flatten)]
    hunting: hunt::Options,
}

/// The code that a result is about.
pub struct Subject<'a> {
    pub target: &'a Target,
    pub config: &'a Config,
    pub verdicts: &'a Verdicts,
    /// Every secret that was met on the way to the result.
    pub masks: Vec<&'a Mask>,
    /// Missing in a scan.
    pub change: Option<&'a Change>,
    pub index: &'a LazyIndex,
}

/// The first stage that needs the index builds it, or learns why it cannot.
pub type LazyIndex = OnceLock<Result<Index, String>>;

impl Subject<'_> {
    fn index(&self, scanner: &Scanner, line: &ProgressLine) -> anyhow::Result<&Index> {
        let build = || {
            line.say("Indexing functions".to_owned());
            let mut index = Index::build(scanner, self.target, self.config)
                .map_err(|it| format!("{:#}", anyhow::Error::from(it)))?;
            self.masks.iter().for_each(|&mask| index.also_mask(mask.clone()));
            Ok(index)
        };
        self.index.get_or_init(build).as_ref().map_err(|why| anyhow::anyhow!("{why}"))
    }
}

/// The stages of one run, which share a client and so its budget.
pub struct Stages<'a> {
    options: &'a Options,
    /// Missing unless a stage needs a model.
    client: Option<Result<Client, Failure>>,
    deadline: Option<Instant>,
}

impl Options {
    /// Called before the scan, so that a bad file costs no time.
    pub fn verdicts(&self, target: &Target) -> anyhow::Result<Verdicts> {
        if self.no_verdicts {
            return Ok(Verdicts::default());
        }
        Verdicts::read(target)
            .context("cannot use the project's verdicts; --no-verdicts goes without")
    }

    pub fn asks_for_triage(&self) -> bool {
        self.triage
    }

    /// Nothing is asked of a model after `deadline`.
    pub fn stages(&self, deadline: Option<Instant>) -> Stages<'_> {
        let connect =
            || Ok(Client::new(Endpoint::from_env()?, Limits { deadline, ..Limits::from_env()? }));
        Stages { options: self, client: (self.triage || self.hunting.hunt).then(connect), deadline }
    }
}

impl Stages<'_> {
    /// Applies people's verdicts, which is quick. The result is then fit to report, should there
    /// be no time for [`Self::consult`].
    pub fn settle(&self, result: &mut ScanResult, subject: &Subject<'_>) {
        let mask = |text: &mut String| subject.masks.iter().for_each(|mask| mask.in_place(text));
        subject.verdicts.apply(result, subject.target, mask);
        if self.options.triage {
            result.leave_unjudged(&Failure::Deadline.to_string());
        }
        result.hunt = self.options.hunting.hunt.then(|| Hunt::failed(Failure::Deadline));
    }

    /// Has the model judge what [`Self::settle`] left. No failure here is an error.
    pub fn consult(
        &self,
        result: &mut ScanResult,
        subject: &Subject<'_>,
        scanner: &Scanner,
        line: &ProgressLine,
    ) {
        if self.options.triage {
            let cases = Vec::from_iter(result.awaiting_judgement().map(|it| (it, None)));
            let judgements = self.ask(&cases, subject, scanner, line);
            result.record(cases.iter().map(|it| it.0.fingerprint).zip(judgements).collect());
        }
    }

    /// A judgement for each finding, by itself or under a control. No failure here is an error.
    pub fn ask(
        &self,
        cases: &[(&Finding, Option<Control<'_>>)],
        subject: &Subject<'_>,
        scanner: &Scanner,
        line: &ProgressLine,
    ) -> Vec<Judgement> {
        let mut asked = Vec::from_iter(cases.iter().enumerate());
        asked.retain(|(_, (finding, _))| exemption(finding).is_none());
        // Should the budget or the time run out, it is spent on what matters most.
        asked.sort_by_key(|(_, (it, _))| Reverse((it.severity, it.confidence)));
        let started = AtomicUsize::new(1);
        let judge_all = |referee: &Referee<'_>, client: &Client| {
            BTreeMap::from_iter(client.map(&asked, |&(index, &(finding, control))| {
                let number = started.fetch_add(1, Ordering::Relaxed);
                line.say(format!("Judging finding {number} of {}", asked.len()));
                (index, referee.judge(finding, control))
            }))
        };
        let mut answers = match &asked[..] {
            [] => Ok(BTreeMap::new()),
            _ => caught("triage", || self.with_referee(subject, scanner, line, judge_all)),
        };
        let judgement = |(index, (finding, _)): (usize, &(&Finding, _))| match (
            exemption(finding),
            &mut answers,
        ) {
            (Some(why), _) => Judgement::Unjudged(why.to_owned()),
            (None, Err(cause)) => Judgement::Unjudged(format!("{cause:#}")),
            (None, Ok(answers)) => answers.remove(&index).expect("each case has been judged"),
        };
        cases.iter().enumerate().map(judgement).collect()
    }

    /// Adds the breaches of these controls that the model finds. No failure here is an error.
    pub fn inspect(
        &self,
        requirements: &[Requirement<'_>],
        result: &mut ScanResult,
        subject: &Subject<'_>,
        scanner: &Scanner,
        line: &ProgressLine,
    ) {
        let Options { hunting, context_budget, .. } = self.options;
        if !hunting.hunt {
            return;
        }
        let (config, options) = (subject.config, hunting.limits(*context_budget));
        let inspect = |referee: &Referee<'_>, client: &Client| {
            let inspector = Inspector { referee, client, config, options };
            inspector.inspect(requirements, result, &|text| line.say(text));
        };
        if let Err(cause) =
            caught("the hunt", || self.with_referee(subject, scanner, line, inspect))
        {
            result.hunt = Some(Hunt::failed(format!("{cause:#}")));
        }
    }

    /// Adds what the model finds of its own. No failure here is an error.
    pub fn hunt(
        &self,
        result: &mut ScanResult,
        subject: &Subject<'_>,
        scanner: &Scanner,
        line: &ProgressLine,
    ) {
        let Options { hunting, context_budget, .. } = self.options;
        let Some(client) = self.client.as_ref().filter(|_| hunting.hunt) else { return };
        let outcome = caught("the hunt", || {
            let tools = (client.as_ref().map_err(Failure::clone)?, subject.index(scanner, line)?);
            hunting.run(result, subject, tools, *context_budget, line)
        });
        if let Err(cause) = outcome {
            result.hunt = Some(Hunt::failed(format!("{cause:#}")));
        }
    }

    /// So far.
    pub fn usage(&self) -> Option<LlmUsage> {
        let client = self.client.as_ref()?.as_ref().ok()?;
        let Usage { requests, input_tokens, output_tokens, time } = client.usage();
        Some(LlmUsage {
            model: client.model().to_owned(),
            requests,
            input_tokens,
            output_tokens,
            time,
        })
    }

    fn with_referee<T>(
        &self,
        subject: &Subject<'_>,
        scanner: &Scanner,
        line: &ProgressLine,
        work: impl FnOnce(&Referee<'_>, &Client) -> T,
    ) -> anyhow::Result<T> {
        let client = self.client.as_ref().context("no model was asked for")?;
        let client = client.as_ref().map_err(Failure::clone)?;
        let index = subject.index(scanner, line)?;
        let limits = Limits { deadline: self.deadline, ..Limits::from_env()? };
        let embeddings = Embeddings::from_env(index, &subject.config.cache, limits);
        let referee = Referee {
            cache: subject.config.cache.store("verdicts"),
            examples: Examples::of(subject.verdicts, embeddings.iter().flatten().next()),
            budget: self.options.context_budget,
            threshold: self.options.dismiss_at,
            ..Referee::new(client, index)
        };
        let outcome = work(&referee, client);
        warn_of_embeddings(&embeddings);
        Ok(outcome)
    }
}

/// Says so if embeddings were asked for and could not be had.
pub fn warn_of_embeddings(embeddings: &Result<Option<Embeddings<'_>>, Failure>) {
    let failure = embeddings.as_ref().map_or_else(Some, |it| it.as_ref()?.failure());
    if let Some(failure) = failure {
        output::tell(
            "warning",
            &format!("similar code was found by its words, not by embeddings: {failure}"),
        );
    }
}

fn caught<T>(stage: &str, work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow::anyhow!("{stage} failed; please report it as a bug")))
}

pub fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (0.0..=1.0).contains(it)).ok_or("expected a number from 0 to 1")
}
