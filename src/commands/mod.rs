//! One module for each command.

mod baseline;
mod completions;
mod context;
mod controls;
mod eval;
mod fix;
mod hook;
mod hunt;
mod manual;
mod mcp;
mod outside;
mod place;
mod review;
mod rules;
mod sbom;
mod scan;
mod shared;
mod triage;
mod verdict;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Report every finding in a tree or file
    Scan(Box<scan::Arguments>),
    /// Report only what a change introduces
    Review(Box<review::Arguments>),
    /// Install or remove the pre-push hook
    Hook(hook::Arguments),
    /// Print the code that is needed to judge a line
    Context(context::Arguments),
    /// Record a person's judgement of a finding, which later runs go by
    Verdict(Box<verdict::Arguments>),
    /// Write patches for findings and verify them; print, apply or propose them
    Fix(Box<fix::Arguments>),
    /// Report the evidence for each control of the Cyber Resilience Act, or of another standard
    Controls(Box<controls::Arguments>),
    /// List a project's packages as CycloneDX or SPDX, with syft
    Sbom(sbom::Arguments),
    /// List, explain and test rules
    Rules(rules::Arguments),
    /// Score any scanner on public benchmarks
    Eval(Box<eval::Arguments>),
    /// Offer scan, review, context and the rules to a coding agent, over standard input and output
    Mcp(mcp::Arguments),
    /// Print a shell's script for completing sluice's commands and options
    Completions(completions::Arguments),
    /// Print a manual page, or write them all
    Manual(manual::Arguments),
}

/// The process's exit status.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Clean = 0,
    Findings = 1,
    Failure = 2,
}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Scan(arguments) => scan::run(*arguments),
            Self::Review(arguments) => review::run(*arguments),
            Self::Hook(arguments) => hook::run(arguments),
            Self::Context(arguments) => context::run(arguments),
            Self::Verdict(arguments) => verdict::run(*arguments),
            Self::Fix(arguments) => fix::run(*arguments),
            Self::Controls(arguments) => controls::run(*arguments),
            Self::Sbom(arguments) => sbom::run(arguments),
            Self::Rules(arguments) => rules::run(arguments),
            Self::Eval(arguments) => eval::run(*arguments),
            Self::Mcp(arguments) => mcp::run(arguments),
            Self::Completions(arguments) => completions::run(arguments),
            Self::Manual(arguments) => manual::run(arguments),
        }
    }
}
