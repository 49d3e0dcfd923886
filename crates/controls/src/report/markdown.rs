//! A document for a wiki or a repository. Unlike a scan's comment, it leaves nothing out.

use std::io::{self, Write};

use sluice_report::markup::{code, prose};

use super::sheet::{Exhibit, Section, Sheet, UNLISTED, UNMAPPED};

pub(super) fn write(sheet: &Sheet<'_>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "# {}\n\n{}\n\n> {}\n",
        prose(&sheet.title),
        prose(&sheet.headline),
        prose(&sheet.notice)
    )?;
    sheet.warnings.iter().try_for_each(|it| writeln!(out, "**Warning:** {}\n", prose(it)))?;
    writeln!(out, "## Scope\n")?;
    sheet
        .scope
        .iter()
        .try_for_each(|(name, fact)| writeln!(out, "- **{name}:** {}", prose(fact)))?;

    writeln!(out, "\n## Summary\n\n| Status | Controls | Meaning |\n|---|--:|---|")?;
    for (status, count) in &sheet.counts {
        row(&[status.title(), &count.to_string(), status.meaning()], out)?;
    }
    if !sheet.sections.is_empty() {
        writeln!(
            out,
            "\n| Control | Title | Status | Checked | Not checked |\n|---|---|---|---|---|"
        )?;
        for Section { entry, state, checked_in_short, unchecked_in_short, .. } in &sheet.sections {
            row(&[entry.label(), &entry.title, state, checked_in_short, unchecked_in_short], out)?;
        }
        writeln!(out, "\n## Controls")?;
    }
    sheet.sections.iter().try_for_each(|it| section(it, out))?;
    if !sheet.unlisted.is_empty() {
        writeln!(out, "\n## Controls with no check\n\n{UNLISTED}\n")?;
        for (label, title) in &sheet.unlisted {
            writeln!(out, "- {}", prose(&format!("{label} {title}")))?;
        }
    }
    if !sheet.unmapped.is_empty() {
        writeln!(out, "\n## Other findings\n\n{UNMAPPED}")?;
        sheet.unmapped.iter().try_for_each(|it| exhibit(it, out))?;
    }
    if !sheet.notes.is_empty() {
        writeln!(out, "\n## Notes on files\n")?;
    }
    sheet.notes.iter().try_for_each(|note| writeln!(out, "- {}", code(note)))
}

/// In a table a bar ends its cell even inside code, so no cell has any code.
fn row(cells: &[&str], out: &mut dyn Write) -> io::Result<()> {
    let cells = cells.iter().map(|cell| prose(&cell.replace('`', "")));
    writeln!(out, "| {} |", Vec::from_iter(cells).join(" | "))
}

fn section(section: &Section<'_>, out: &mut dyn Write) -> io::Result<()> {
    let Section { entry, state, refs, facts, open, .. } = section;
    let title = prose(&format!("{} {}", entry.label(), entry.title));
    writeln!(out, "\n### {title}\n\n> {}\n\n- **Status:** {state}", prose(&entry.statement))?;
    if !refs.is_empty() {
        writeln!(out, "- **Stands for:** {}", prose(refs))?;
    }
    for (name, lines) in facts {
        match &lines[..] {
            [only] => writeln!(out, "- **{name}:** {}", prose(only))?,
            _ => {
                writeln!(out, "- **{name}:**")?;
                lines.iter().try_for_each(|line| writeln!(out, "  - {}", prose(line)))?;
            }
        }
    }
    open.iter().try_for_each(|it| exhibit(it, out))
}

fn exhibit(exhibit: &Exhibit<'_>, out: &mut dyn Write) -> io::Result<()> {
    let Exhibit { severity, message, grade, quotes, remarks, remedy } = exhibit;
    writeln!(out, "\n**{severity}:** {}\n\n- {}", prose(message), prose(grade))?;
    for quote in quotes {
        let role = if quote.role.is_empty() { String::new() } else { format!(" ({})", quote.role) };
        let quoted =
            if quote.code.is_empty() { String::new() } else { format!(": {}", code(quote.code)) };
        writeln!(out, "- {}{role}{quoted}", code(&quote.place))?;
    }
    remarks.iter().try_for_each(|remark| writeln!(out, "- {}", prose(remark)))?;
    remedy.iter().try_for_each(|remedy| writeln!(out, "- Remedy: {}", prose(remedy)))
}
