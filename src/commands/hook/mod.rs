//! `sluice hook`.

mod install;

use std::env;
use std::io::{self, IsTerminal, Read};
use std::time::Duration;

use anyhow::Context;
use sluice::scan::review::Update;

use super::{Status, review};
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Review every push from this repository; a hook that is there already still runs
    Install(install::Arguments),
    /// Remove sluice's hook, and put back the one that was there before
    Uninstall,
    /// What the hook runs: review the refs that git lists on standard input
    PrePush(Box<PrePush>),
}

#[derive(clap::Parser)]
struct PrePush {
    /// The remote's name, or else its address
    #[arg(required_unless_present = "from_pre_commit")]
    remote: Option<String>,
    /// The remote's address, which is not used
    #[arg(value_name = "URL")]
    _address: Option<String>,
    /// Take the push from the variables that the pre-commit framework sets
    #[arg(long, conflicts_with = "remote")]
    from_pre_commit: bool,
    /// Stop after this long, and report what was found and what was not analysed
    #[arg(long, value_name = "SECONDS", value_parser = review::duration, default_value = "30")]
    deadline: Duration,
    #[command(flatten)]
    options: review::Options,
}

pub fn run(arguments: Arguments) -> anyhow::Result<Status> {
    match arguments.action {
        Action::Install(arguments) => install::install(&arguments).map(|()| Status::Clean),
        Action::Uninstall => install::uninstall().map(|()| Status::Clean),
        Action::PrePush(arguments) => pre_push(*arguments),
    }
}

fn pre_push(PrePush { remote, deadline, options, .. }: PrePush) -> anyhow::Result<Status> {
    let (remote, updates) = match remote {
        Some(remote) => (remote, from_git()?),
        None => from_pre_commit(),
    };
    if updates.is_empty() {
        return Ok(Status::Clean);
    }
    let status = options.review(Some(deadline), |checkout| checkout.pushed(&remote, &updates));
    if !matches!(status, Ok(Status::Clean)) {
        output::tell(
            "note",
            "sluice stopped this push; `git push --no-verify` goes ahead regardless",
        );
    }
    status
}

fn from_git() -> anyhow::Result<Vec<Update>> {
    anyhow::ensure!(!io::stdin().is_terminal(), "git runs this; by hand, run `sluice review`");
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input).context("cannot read the list of refs")?;
    Ok(Update::parse_all(&String::from_utf8_lossy(&input))?)
}

/// The framework tells of one ref only, and gives no range when the first commit is pushed.
fn from_pre_commit() -> (String, Vec<Update>) {
    let variable =
        |name: &str| env::var(format!("PRE_COMMIT_{name}")).ok().filter(|it| !it.is_empty());
    let update = Update {
        local: variable("TO_REF").or_else(|| variable("LOCAL_BRANCH")).unwrap_or("HEAD".into()),
        remote_ref: variable("REMOTE_BRANCH").unwrap_or("HEAD".into()),
        remote: variable("FROM_REF"),
    };
    (variable("REMOTE_NAME").unwrap_or("origin".into()), vec![update])
}
