//! `sluice fix`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use sluice::finding::{Finding, Fingerprint, NoteKind, ScanResult};
use sluice::fix::draft::{ForgeKind, Plan, Wishes};
use sluice::fix::report::{self, Delivery};
use sluice::fix::{Commands, Model, Outcome, Project};
use sluice::llm::{Client, Endpoint, Limits};
use sluice::scan::{Config, Scan, Target};
use sluice::triage::{DEFAULT_BUDGET, Verdicts};

use super::Status;
use super::shared::{self, PlainFormat};
use crate::output;
use crate::progress::ProgressLine;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 no finding is left without an applied or proposed patch, \
                        1 some are, 2 the command could not run.")]
pub struct Arguments {
    /// Files and directories whose findings to fix [default: the working directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Fix only this rule's findings; may be repeated
    #[arg(long = "rule", value_name = "ID")]
    rules: Vec<String>,
    /// Fix only the finding whose fingerprint starts like this; may be repeated
    #[arg(long = "finding", value_name = "FINGERPRINT")]
    findings: Vec<String>,
    /// Write the patches that failed no gate
    #[arg(long, conflicts_with = "pr")]
    apply: bool,
    /// Push the patches that passed all four gates to a branch, and open a draft pull request
    #[arg(long, requires_all = ["lint", "test"])]
    pr: bool,
    /// Only print what --apply would write, or the draft that --pr would open
    #[arg(long)]
    dry_run: bool,
    /// The report's format [default: by the name of the --output file, or else text]
    #[arg(long, short, value_enum)]
    format: Option<PlainFormat>,
    #[command(flatten)]
    destination: shared::Destination,
    /// Ignore the verdicts that people have recorded in the project
    #[arg(long)]
    no_verdicts: bool,
    #[command(flatten)]
    settings: shared::Settings,
    #[command(flatten)]
    gates: GateOptions,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    draft: DraftOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Gates")]
struct GateOptions {
    /// A shell command that runs the project's linter; it must report nothing new
    #[arg(long, value_name = "CMD", value_parser = command)]
    lint: Option<String>,
    /// A shell command that runs the project's tests; it must succeed
    #[arg(long, value_name = "CMD", value_parser = command)]
    test: Option<String>,
    /// A shell command that writes a coverage report to the file $SLUICE_COVERAGE_FILE
    #[arg(long, value_name = "CMD", value_parser = command)]
    coverage: Option<String>,
    /// The time limit for each run of a command
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..))]
    gate_timeout: u64,
    /// Hold back a patch whose quality, from 0 to 100, is lower
    #[arg(long, value_name = "SCORE", default_value_t = 60, value_parser = clap::value_parser!(u32).range(..=100))]
    min_quality: u32,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Patches by the model that SLUICE_LLM_URL and SLUICE_LLM_MODEL name")]
struct ModelOptions {
    /// Make exact fixes only, even if an endpoint is set
    #[arg(long)]
    no_llm: bool,
    /// How often the model may revise a patch that failed
    #[arg(long, value_name = "N", default_value_t = 2)]
    revisions: u8,
    /// How much code the model is shown for each finding
    #[arg(long, value_name = "TOKENS", default_value_t = DEFAULT_BUDGET)]
    context_budget: usize,
    /// Run the commands on the model's patches with your files and network in reach
    #[arg(long)]
    no_sandbox: bool,
    /// Let the sandbox read this path too, such as a toolchain's; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with = "no_sandbox")]
    sandbox_read: Vec<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Drafts")]
struct DraftOptions {
    /// github, gitlab or gitea [default: that of a remote on github.com or gitlab.com]
    #[arg(long, value_name = "KIND", requires = "pr")]
    forge: Option<ForgeKind>,
    /// The address of the forge's API, to which SLUICE_FORGE_TOKEN is sent
    #[arg(long, value_name = "URL", requires = "forge")]
    forge_url: Option<String>,
    /// The repository on the forge [default: that of the remote]
    #[arg(long, value_name = "OWNER/NAME", requires = "pr")]
    repo: Option<String>,
    /// The remote to push to
    #[arg(long, value_name = "NAME", default_value = "origin")]
    remote: String,
    /// The branch that the draft is for [default: the current one]
    #[arg(long, value_name = "BRANCH", requires = "pr")]
    base: Option<String>,
    /// The branch to push [default: sluice/fix- and a digest of the base and the selection]
    #[arg(long, value_name = "BRANCH", requires = "pr")]
    branch: Option<String>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<Status> {
    sluice_process::end_children_on_interrupt()?;
    let asked = Target::locate(&arguments.paths)?;
    let plan =
        arguments.pr.then(|| Plan::new(asked.root(), &arguments.wishes(&asked))).transpose()?;
    // A draft holds a commit, so it is made from one, whatever the working tree holds.
    let target = plan.as_ref().map_or(Ok(asked.clone()), |plan| asked.at_revision(&plan.head))?;
    let config = arguments.settings.config(&target)?;
    let scanner = arguments.settings.scanner()?;
    let line = ProgressLine::start();
    let project = Project {
        scanner: &scanner,
        target: &target,
        config: &config,
        commands: arguments.commands(plan.as_ref())?,
        model: arguments.model.model()?,
        min_quality: arguments.gates.min_quality,
        progress: &|doing| line.say(doing),
    };
    let scan = scanner.scan(&target, &config, &|progress| line.update(progress))?;
    let wanted = arguments.select(&scan, &config, &asked, &target)?;
    let omissions = omissions(&scan.result);
    let outcome = sluice::fix::fix(&project, scan, |it| wanted.contains(&it.fingerprint))?;
    let delivered = arguments.deliver(&outcome, plan.as_ref());
    line.clear();

    // The evidence is worth having even if the delivery failed.
    let delivery = delivered.as_ref().unwrap_or(&Delivery::Failed);
    let by_ending = arguments.destination.format_among(&[(".json", PlainFormat::Json)]);
    let write = |out: &mut dyn Write| -> io::Result<()> {
        match arguments.format.or(by_ending).unwrap_or(PlainFormat::Text) {
            PlainFormat::Json => report::write_json(
                &outcome,
                delivery,
                project.model.as_ref().map(|it| &it.client),
                out,
            ),
            PlainFormat::Text => {
                let colour = arguments.destination.is_coloured();
                report::write_text(&outcome, delivery, colour, out)
            }
        }
    };
    arguments.destination.emit(write)?;
    omissions.inspect(|it| output::tell("note", it));
    let is_delivered = !matches!(delivered?, Delivery::Printed) && !arguments.dry_run;
    let is_done = outcome.left() == 0 && (is_delivered || outcome.changes.is_empty());
    Ok(if is_done { Status::Clean } else { Status::Findings })
}

impl Arguments {
    /// The findings that were asked for, less those that a person has dismissed.
    fn select(
        &self,
        scan: &Scan,
        config: &Config,
        asked: &Target,
        target: &Target,
    ) -> anyhow::Result<HashSet<Fingerprint>> {
        if let Some(id) = self.rules.iter().find(|id| config.rules.find(id).is_none()) {
            bail!("there is no rule `{id}`; `sluice rules` lists them");
        }
        let starts =
            |finding: &Finding, start: &String| finding.fingerprint.to_string().starts_with(start);
        for start in &self.findings {
            let count = scan.result.findings.iter().filter(|it| starts(it, start)).count();
            ensure!(count == 1, "{count} findings have a fingerprint that starts with `{start}`");
        }
        let is_asked = |it: &&Finding| {
            asked.covers(&target.file(&it.location.path))
                && (self.rules.is_empty() || self.rules.contains(&it.rule.id))
                && (self.findings.is_empty() || self.findings.iter().any(|start| starts(it, start)))
        };
        let findings = scan.result.findings.iter().filter(is_asked).cloned().collect();
        let mut result = ScanResult { findings, ..ScanResult::default() };
        if !self.no_verdicts {
            let verdicts = Verdicts::read(target)
                .context("cannot use the project's verdicts; --no-verdicts goes without")?;
            verdicts.apply(&mut result, target, |_| {});
        }
        Ok(result.findings.iter().map(|it| it.fingerprint).collect())
    }

    fn deliver(&self, outcome: &Outcome, plan: Option<&Plan>) -> anyhow::Result<Delivery> {
        Ok(match plan {
            _ if outcome.changes.is_empty() => Delivery::Printed,
            Some(plan) => Delivery::Draft(plan.deliver(outcome)?),
            None if self.apply && !self.dry_run => {
                sluice::fix::apply(&outcome.changes).map(|()| Delivery::Applied)?
            }
            None => Delivery::Printed,
        })
    }

    fn commands(&self, plan: Option<&Plan>) -> anyhow::Result<Commands> {
        let readable = self.model.sandbox_read.iter().map(|path| {
            let found = path.metadata().and_then(|_| std::path::absolute(path));
            found.with_context(|| format!("cannot read {}", path.display()))
        });
        Ok(Commands {
            lint: self.gates.lint.clone(),
            test: self.gates.test.clone(),
            coverage: self.gates.coverage.clone(),
            time_limit: Duration::from_secs(self.gates.gate_timeout),
            readable: readable.collect::<anyhow::Result<_>>()?,
            uncommitted: plan.map(Plan::uncommitted).transpose()?.unwrap_or_default(),
        })
    }

    fn wishes(&self, asked: &Target) -> Wishes {
        let DraftOptions { forge, forge_url, repo, remote, base, branch } = &self.draft;
        let paths =
            asked.arguments().iter().filter_map(|path| path.strip_prefix(asked.root()).ok());
        let paths = paths.map(|path| path.display().to_string());
        Wishes {
            remote: remote.clone(),
            base: base.clone(),
            branch: branch.clone(),
            forge: *forge,
            forge_url: forge_url.clone(),
            repository: repo.clone(),
            selection: paths.chain(self.rules.iter().chain(&self.findings).cloned()).collect(),
            is_dry_run: self.dry_run,
        }
    }
}

impl ModelOptions {
    fn model(&self) -> anyhow::Result<Option<Model>> {
        if self.no_llm || !Endpoint::is_set() {
            return Ok(None);
        }
        Ok(Some(Model {
            client: Client::new(Endpoint::from_env()?, Limits::from_env()?),
            revisions: self.revisions.into(),
            context_budget: self.context_budget,
            is_sandboxed: !self.no_sandbox,
        }))
    }
}

/// What the scan left out, by the note that matters most: most skips are only of others' code.
fn omissions(result: &ScanResult) -> Option<String> {
    let notes = || result.notes.iter().filter(|it| it.kind != NoteKind::Suppression);
    let first = notes().min_by_key(|it| it.kind == NoteKind::Skipped)?;
    Some(match notes().count() - 1 {
        0 => first.to_string(),
        more => format!("{first} (`sluice scan` lists {more} more)"),
    })
}

/// An unset variable in a script must not make a gate that always passes.
fn command(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("expected a command") } else { Ok(text.to_owned()) }
}
