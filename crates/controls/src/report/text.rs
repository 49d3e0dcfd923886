//! For a terminal, where the end is read first: each control, and then the summary.

use std::io::{self, Write};

use sluice_report::printable;

use super::sheet::{Exhibit, Section, Sheet, UNLISTED, UNMAPPED};
use crate::Status;

const BOLD: &str = "1";

struct Pen<'a> {
    out: &'a mut dyn Write,
    colour: bool,
}

pub(super) fn write(sheet: &Sheet<'_>, colour: bool, out: &mut dyn Write) -> io::Result<()> {
    let mut pen = Pen { out, colour };
    pen.heading(&sheet.title)?;
    let width = sheet.scope.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    for (name, fact) in &sheet.scope {
        pen.line(1, &format!("{name:width$}  {fact}"))?;
    }
    sheet.sections.iter().try_for_each(|section| pen.section(section))?;
    if !sheet.unlisted.is_empty() {
        writeln!(pen.out)?;
        pen.heading(UNLISTED)?;
        pen.line(1, &Vec::from_iter(sheet.unlisted.iter().map(|it| it.0)).join(", "))?;
    }
    if !sheet.unmapped.is_empty() {
        writeln!(pen.out)?;
        pen.heading(UNMAPPED)?;
        sheet.unmapped.iter().try_for_each(|exhibit| pen.exhibit(exhibit))?;
    }
    if !sheet.notes.is_empty() {
        writeln!(pen.out)?;
    }
    sheet.notes.iter().try_for_each(|note| pen.line(0, &format!("note: {note}")))?;
    writeln!(pen.out)?;
    pen.summary(sheet)
}

impl Pen<'_> {
    fn section(&mut self, section: &Section<'_>) -> io::Result<()> {
        let Section { entry, status, state, refs, facts, open, .. } = section;
        let title = self.styled(BOLD, &format!("{} {}:", entry.label(), entry.title));
        writeln!(self.out, "\n{title} {}", self.styled(tone(*status), state))?;
        match refs.as_str() {
            "" => self.line(1, &entry.statement)?,
            refs => self.line(1, &format!("{} ({refs})", entry.statement))?,
        }
        for (name, lines) in facts {
            for (index, line) in lines.iter().enumerate() {
                self.line(1, &format!("{:11}  {line}", if index == 0 { name } else { "" }))?;
            }
        }
        open.iter().try_for_each(|exhibit| self.exhibit(exhibit))
    }

    fn exhibit(&mut self, exhibit: &Exhibit<'_>) -> io::Result<()> {
        let severity = self.styled(tone(Status::OpenFindings), exhibit.severity.name());
        writeln!(self.out, "\n  {severity}: {}", printable(exhibit.message))?;
        self.line(2, &exhibit.grade)?;
        for quote in &exhibit.quotes {
            let role =
                if quote.role.is_empty() { String::new() } else { format!(" ({})", quote.role) };
            self.line(2, &format!("--> {}{role}", quote.place))?;
            if !quote.code.is_empty() {
                self.line(2, &format!("  | {}", quote.code))?;
            }
        }
        exhibit.remarks.iter().try_for_each(|remark| self.line(2, remark))?;
        exhibit.remedy.iter().try_for_each(|remedy| self.line(2, &format!("Remedy: {remedy}")))
    }

    fn summary(&mut self, sheet: &Sheet<'_>) -> io::Result<()> {
        self.heading("Summary")?;
        let labels =
            sheet.sections.iter().map(|it| it.entry.label().chars().count()).max().unwrap_or(0);
        let states = sheet.sections.iter().map(|it| it.state.len()).max().unwrap_or(0);
        for Section { entry, status, state, .. } in &sheet.sections {
            let state = self.styled(tone(*status), &format!("{state:states$}"));
            let (label, title) = (printable(entry.label()), printable(&entry.title));
            writeln!(self.out, "  {label:labels$}  {state}  {title}")?;
        }
        writeln!(self.out)?;
        sheet
            .warnings
            .iter()
            .try_for_each(|warning| self.line(0, &format!("warning: {warning}")))?;
        self.line(0, &sheet.notice)?;
        self.heading(&sheet.headline)
    }

    fn heading(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.out, "{}", self.styled(BOLD, text))
    }

    fn line(&mut self, depth: usize, text: &str) -> io::Result<()> {
        writeln!(self.out, "{}{}", "  ".repeat(depth), printable(text))
    }

    fn styled(&self, style: &str, text: &str) -> String {
        let text = printable(text);
        if self.colour { format!("\x1b[{style}m{text}\x1b[0m") } else { text.into_owned() }
    }
}

/// Nothing is green, which would read as a pass.
fn tone(status: Status) -> &'static str {
    match status {
        Status::OpenFindings => "1;31",
        Status::NoFindings | Status::PartlyChecked => "36",
        Status::Unchecked => "33",
        Status::NotCodeCheckable => "2",
    }
}
