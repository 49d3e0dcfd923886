//! One page with no script and nothing folded, so that it prints as it shows.

use std::io::{self, Write};

use maud::{Markup, html};
use sluice_report::html::page::{Page, prose};
use sluice_report::printable;

use super::sheet::{Exhibit, Section, Sheet, UNLISTED, UNMAPPED};
use crate::Status;

pub(super) fn write(sheet: &Sheet<'_>, out: &mut dyn Write) -> io::Result<()> {
    let page = Page { title: &sheet.title, style: include_str!("controls.css"), script: "" };
    let sections = sheet.sections.iter().map(section);
    page.write([opening(sheet)].into_iter().chain(sections).chain([closing(sheet)]), out)
}

fn opening(sheet: &Sheet<'_>) -> Markup {
    html! {
        h1 { (printable(&sheet.title)) }
        p.headline { (sheet.headline) }
        p.notice { (prose(&sheet.notice)) }
        @for warning in &sheet.warnings { p.notice.medium { strong { "Warning. " } (prose(warning)) } }
        h2 { "Scope" }
        dl { @for (name, fact) in &sheet.scope { dt { (name) } dd { (prose(fact)) } } }
        h2 { "Summary" }
        div.scroll { table.legend {
            thead { tr { th { "Status" } th.number { "Controls" } th { "Meaning" } } }
            tbody { @for &(status, count) in &sheet.counts {
                tr { td { (badge(status, status.title())) } td.number { (count) } td { (status.meaning()) } }
            } }
        } }
        @if !sheet.sections.is_empty() {
            div.scroll { table.overview {
                thead { tr { @for name in ["Control", "Title", "Status", "Checked", "Not checked"] { th { (name) } } } }
                tbody { @for it in &sheet.sections { tr {
                    td { a href={ "#" (anchor(it)) } { (printable(it.entry.label())) } }
                    td { (printable(&it.entry.title)) }
                    td { (badge(it.status, &it.state)) }
                    td { (prose(&it.checked_in_short)) }
                    td { (prose(&it.unchecked_in_short)) }
                } } }
            } }
            h2.fresh { "Controls" }
        }
    }
}

fn section(section: &Section<'_>) -> Markup {
    let Section { entry, status, state, refs, facts, open, .. } = section;
    html! {
        section id=(anchor(section)) {
            div.control {
                h3 { (printable(entry.label())) " " (printable(&entry.title)) " " (badge(*status, state)) }
                p { (prose(&entry.statement)) @if !refs.is_empty() { " " span.soft { (printable(refs)) } } }
                dl { @for (name, lines) in facts { dt { (name) } @for line in lines { dd { (prose(line)) } } } }
            }
            @for it in open { (exhibit(it)) }
        }
    }
}

fn exhibit(Exhibit { severity, message, grade, quotes, remarks, remedy }: &Exhibit<'_>) -> Markup {
    html! {
        article class=(severity.name()) {
            p { span.badge { (severity.name()) } " " strong { (prose(message)) } }
            p.soft { (prose(grade)) }
            @for quote in quotes {
                p { code { (printable(&quote.place)) } @if !quote.role.is_empty() { span.soft { " (" (quote.role) ")" } } }
                @if !quote.code.is_empty() { pre { (printable(quote.code)) } }
            }
            @for remark in remarks { p { (prose(remark)) } }
            @if let Some(remedy) = remedy { p { em { "Remedy. " } (prose(remedy)) } }
        }
    }
}

fn closing(sheet: &Sheet<'_>) -> Markup {
    html! {
        @if !sheet.unmapped.is_empty() {
            h2 { "Other findings" }
            p { (UNMAPPED) }
            @for it in &sheet.unmapped { (exhibit(it)) }
        }
        @if !sheet.unlisted.is_empty() {
            h2 { "Controls with no check" }
            p { (UNLISTED) }
            ul.columns { @for (label, title) in &sheet.unlisted {
                li { strong { (printable(label)) } " " (printable(title)) }
            } }
        }
        @if !sheet.notes.is_empty() {
            h2 { "Notes on files" }
            ul { @for note in &sheet.notes { li { (prose(note)) } } }
        }
    }
}

/// Nothing is green, which would read as a pass.
fn badge(status: Status, text: &str) -> Markup {
    let tone = match status {
        Status::OpenFindings => "high",
        Status::NoFindings | Status::PartlyChecked => "low",
        Status::Unchecked => "medium",
        Status::NotCodeCheckable => "",
    };
    html! { span.badge.(tone).(status.name()) { (text) } }
}

fn anchor(section: &Section<'_>) -> String {
    format!("control-{}", section.entry.id)
}
