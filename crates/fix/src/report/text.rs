//! Diffs and evidence for a terminal.

use std::collections::BTreeMap;
use std::io::{self, Write};

use sluice_finding::{Finding, counted};
use sluice_report::printable;

use super::Delivery;
use crate::draft::{Draft, State};
use crate::outcome::{Fix, Gate, Outcome, Status, Verdict};
use crate::patch::Author;

/// How many findings are listed under one reason.
const MAX_LISTED: usize = 10;
const MAX_LINE_BYTES: usize = 1000;

const PLAIN: &str = "";
const BOLD: &str = "\x1b[1m";
const RED: &str = "\x1b[31m";
const GREEN: &str = "\x1b[32m";
const YELLOW: &str = "\x1b[33m";
const RESET: &str = "\x1b[0m";

pub fn write(
    outcome: &Outcome,
    delivery: &Delivery,
    colour: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut page = Page { out, colour };
    // The patches that are ready come last, where a terminal shows them.
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    outcome.unfixed.iter().for_each(|(it, reason)| by_reason.entry(reason).or_default().push(it));
    for (reason, findings) in by_reason {
        page.list(&format!("No patch: {reason}"), &findings)?;
    }
    let mut fixes = Vec::from_iter(&outcome.fixes);
    fixes.sort_by_key(|fix| fix.evidence.status == Status::Ready);
    let mut shown = "";
    for fix in fixes {
        page.fix(fix, &mut shown)?;
    }
    page.list("Fixed by the patches for other findings", &Vec::from_iter(&outcome.also_fixed))?;
    if let Delivery::Draft(draft) = delivery {
        page.draft(draft)?;
    }
    page.line(BOLD, &summary(outcome, delivery))
}

struct Page<'a> {
    out: &'a mut dyn Write,
    colour: bool,
}

impl Page<'_> {
    /// `shown` is the output that was printed last, which is not repeated.
    fn fix<'f>(&mut self, fix: &'f Fix, shown: &mut &'f str) -> io::Result<()> {
        let Fix { finding, evidence, .. } = fix;
        self.line(BOLD, &format!("{}: {}", place(finding), finding.message))?;
        let author = match (fix.author, fix.revisions) {
            (Author::Exact, _) => "an exact fix".to_owned(),
            (Author::Model, 0) => "written by a model".to_owned(),
            (Author::Model, count) => {
                format!("written by a model, after {}", counted(count, "revision"))
            }
        };
        self.line(PLAIN, &format!("{} ({author})", fix.title))?;
        for line in fix.diff.lines() {
            let style = match line.as_bytes() {
                [b'-', b'-', b'-', b' ', ..] | [b'+', b'+', b'+', b' ', ..] => BOLD,
                [b'-', ..] => RED,
                [b'+', ..] => GREEN,
                _ => PLAIN,
            };
            self.line(style, line)?;
        }
        for (gate, check) in evidence.gates() {
            let style = [GREEN, RED, YELLOW][check.result as usize];
            let separator = if check.detail.is_empty() { "" } else { ": " };
            self.line(
                style,
                &format!("  {:8}{}{separator}{}", gate.name(), check.result.name(), check.detail),
            )?;
            if !check.output.is_empty() && std::mem::replace(shown, &check.output) != check.output {
                check.output.lines().try_for_each(|it| self.line(PLAIN, &format!("    | {it}")))?;
            }
        }
        if let Some(quality) = &evidence.quality {
            self.line(PLAIN, &format!("  quality {}", quality.describe()))?;
        }
        if matches!(evidence.status, Status::Rejected | Status::HeldBack) {
            self.line(RED, &format!("  {}: {}", evidence.status.name(), evidence.reason))?;
        }
        fix.notes.iter().try_for_each(|note| self.line(YELLOW, &format!("  note: {note}")))?;
        self.line(PLAIN, "")
    }

    fn list(&mut self, heading: &str, findings: &[&Finding]) -> io::Result<()> {
        if findings.is_empty() {
            return Ok(());
        }
        self.line(BOLD, heading)?;
        for finding in findings.iter().take(MAX_LISTED) {
            self.line(PLAIN, &format!("  {}", place(finding)))?;
        }
        if findings.len() > MAX_LISTED {
            self.line(
                PLAIN,
                &format!("  and {} more, which the JSON form lists", findings.len() - MAX_LISTED),
            )?;
        }
        self.line(PLAIN, "")
    }

    fn draft(&mut self, draft: &Draft) -> io::Result<()> {
        if draft.state != State::Planned {
            return Ok(());
        }
        self.line(
            BOLD,
            &format!("Draft from {} into {}: {}", draft.branch, draft.base, draft.title),
        )?;
        draft.description.lines().try_for_each(|line| writeln!(self.out, "{}", printable(line)))?;
        self.line(PLAIN, "")
    }

    fn line(&mut self, style: &str, text: &str) -> io::Result<()> {
        let kept = &text[..text.floor_char_boundary(MAX_LINE_BYTES)];
        let cut = if kept.len() < text.len() { "..." } else { "" };
        let (on, off) = if self.colour && style != PLAIN { (style, RESET) } else { ("", "") };
        writeln!(self.out, "{on}{}{cut}{off}", printable(kept))
    }
}

fn place(finding: &Finding) -> String {
    format!("{}: {}", finding.location, finding.rule.id)
}

fn summary(outcome: &Outcome, delivery: &Delivery) -> String {
    let fixed = outcome.ready().count() + outcome.also_fixed.len();
    let all = counted(fixed + outcome.left(), "finding");
    let Some(first) = outcome.ready().next() else {
        return match outcome.left() {
            0 => "No findings to fix.".to_owned(),
            _ => format!("No patch is ready for the {all}. Nothing was changed."),
        };
    };
    let skipped = first.evidence.gates().filter(|(_, it)| it.result == Verdict::NotRun);
    let skipped = match Vec::from_iter(skipped.map(|(gate, _)| Gate::name(gate))).join(", ") {
        names if names.is_empty() => names,
        names => format!(" Gates not run: {names}."),
    };
    let done = match delivery {
        Delivery::Printed if outcome.is_diff_masked() => {
            "Nothing was changed. The diffs have secrets masked, so only --apply can write them."
                .to_owned()
        }
        Delivery::Printed => "Nothing was changed; --apply writes the patches.".to_owned(),
        Delivery::Failed => "They could not be delivered.".to_owned(),
        Delivery::Applied => format!("Wrote {}.", counted(outcome.changes.len(), "file")),
        Delivery::Draft(Draft { state, url, .. }) => {
            let url = url.as_deref().unwrap_or_default();
            match state {
                State::Planned => "Nothing was pushed, since this is a dry run.".to_owned(),
                State::Opened => format!("Opened a draft for a person to review: {url}"),
                State::Updated => format!("Updated the open draft: {url}"),
                State::Unchanged => format!("The open request already has these patches: {url}"),
            }
        }
    };
    format!("Patches are ready for {fixed} of {all}.{skipped} {done}")
}
