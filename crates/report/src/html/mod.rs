//! The report as one page: the worst findings first, and then all that the other formats say.

pub mod code;
mod filters;
mod finding;
pub mod page;
mod rules;

use std::io::{self, Write};

use maud::{Markup, PreEscaped, html};
use sluice_finding::{Finding, ScanResult};

use self::page::{Page, prose};
use self::rules::Rules;
use crate::{TOOL_NAME, TOOL_VERSION, change, notices, printable, text, worst_first};

/// Up to this many findings, or lines of a list, are unfolded at first.
const MAX_UNFOLDED: usize = 25;
/// A browser lays out only the batches that are near the screen.
const BATCH: usize = 100;

pub(crate) fn write(result: &ScanResult, out: &mut dyn Write) -> io::Result<()> {
    let kind = if result.change.is_some() { "review" } else { "scan" };
    let project = result.base.file_name().map(|name| format!(" of {}", name.display()));
    let title = format!("{TOOL_NAME} {kind}{}", project.unwrap_or_default());
    let page = Page {
        title: &title,
        style: include_str!("findings.css"),
        script: if result.findings.is_empty() { "" } else { include_str!("filters.js") },
    };
    let rules = Rules::of(result.findings.iter().chain(&result.triage.dismissed));
    let is_open = result.findings.len() <= MAX_UNFOLDED;
    let card = |it: &Finding, is_open| finding::card(it, rules.number(it), is_open, result);
    let order = worst_first(&result.findings);
    let batches = order.chunks(BATCH).map(|batch| {
        html! {
            div.batch.large[batch.len() > MAX_UNFOLDED] {
                @for &index in batch { (card(&result.findings[index], is_open)) "\n" }
            }
        }
    });
    let dismissed = html! { @for it in &result.triage.dismissed { (card(it, false)) } };
    let mut sections = vec![
        ("dismissed", "Dismissed", dismissed),
        (
            "change",
            "Also in this change",
            list(change::statements(result).iter().map(|it| it.line())),
        ),
        ("notes", "Notes", list(result.notes.iter().map(|note| note.to_string()))),
        ("rules", "Rules", rules.descriptions()),
    ];
    sections.retain(|(.., content)| !content.0.is_empty());
    let opening = html! {
        (heading(&title, result))
        @if sections.len() > 1 {
            nav.screen-only { @for (id, title, _) in &sections { a href={ "#" (id) } { (title) } " " } }
        }
        (PreEscaped("<section id=\"findings\">"))
        @if !result.findings.is_empty() { (filters::controls(&result.findings, &rules)) }
    };
    let closing = html! {
        (PreEscaped("</section>"))
        @for (id, title, content) in &sections { h2 id=(id) { (title) } (content) }
        (footer(result))
    };
    page.write([opening].into_iter().chain(batches).chain([closing]), out)
}

fn heading(title: &str, result: &ScanResult) -> Markup {
    html! {
        h1 { (printable(title)) }
        p #summary { (printable(&text::summary(result))) }
        @for failure in result.failures() { p.notice.high { b { "Error:" } " " (prose(&failure)) } }
        @for warning in notices::warnings(result) {
            p.notice.medium { b { "Warning:" } " " (prose(&warning)) }
        }
    }
}

fn list(lines: impl ExactSizeIterator<Item = String>) -> Markup {
    let count = lines.len();
    let items = html! { ul { @for line in lines { li { (printable(&line)) } } } };
    html! {
        @if count > MAX_UNFOLDED { details { summary { "All " (count) } (items) } }
        @else if count > 0 { (items) }
    }
}

fn footer(result: &ScanResult) -> Markup {
    html! {
        footer.soft {
            (TOOL_NAME) " " (TOOL_VERSION)
            @for run in &result.scanners {
                @if let Some(version) = &run.version {
                    ", " (printable(&run.name)) " " (printable(version))
                }
            }
        }
    }
}
