use std::sync::LazyLock;

use regex::Regex;
use sluice_report::printable;

use super::{Block, Document, Table};

const MOST_LISTED: usize = 50;

/// An underscore inside a word marks nothing up, and task ids are full of them.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| crate::pattern(r"[\\`*\[\]<>|&~]|\b_|_\b"));

impl Document {
    pub fn to_markdown(&self) -> String {
        let title = (!self.title.is_empty()).then(|| format!("# {}\n", escape(&self.title)));
        let blocks: Vec<_> =
            title.into_iter().chain(self.blocks.iter().filter_map(block)).collect();
        blocks.join("\n")
    }
}

fn block(block: &Block) -> Option<String> {
    Some(match block {
        Block::Heading(level, text) => {
            format!("{} {}\n", "#".repeat(usize::from(*level)), escape(text))
        }
        // A bar means nothing outside a table.
        Block::Text(text) => format!("{}\n", escape(text).replace(" \\| ", " | ")),
        Block::Table(rows) => table(rows),
        Block::List { title, items } => {
            let shown: String = items
                .iter()
                .take(MOST_LISTED)
                .map(|item| format!("- {}\n", escape(item)))
                .collect();
            let rest = match items.len().saturating_sub(MOST_LISTED) {
                0 => String::new(),
                more => format!("- and {more} more, which the JSON and HTML reports list\n"),
            };
            format!("{}\n\n{shown}{rest}", escape(title))
        }
        Block::Plots(_) => return None,
    })
}

/// Padded, so that it also reads well as plain text.
fn table(table: &Table) -> String {
    let header = table.columns.iter().map(|name| escape(name)).collect();
    let body =
        table.rows.iter().map(|row| row.iter().map(|cell| escape(&cell.to_string())).collect());
    let rows: Vec<Vec<String>> = [header].into_iter().chain(body).collect();
    let columns: Vec<_> = (0..table.columns.len())
        .map(|index| {
            let widths =
                rows.iter().filter_map(|row| row.get(index)).map(|text| text.chars().count());
            (widths.fold(3, usize::max).min(60), table.is_numeric(index))
        })
        .collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&columns).map(|(text, &(width, is_numeric))| {
            if is_numeric { format!("| {text:>width$} ") } else { format!("| {text:width$} ") }
        });
        cells.collect::<String>() + "|\n"
    };
    let rule = columns
        .iter()
        .map(|&(width, is_numeric)| "-".repeat(width - 1) + if is_numeric { ":" } else { "-" });
    [&rows[0], &rule.collect()].into_iter().chain(&rows[1..]).map(line).collect()
}

fn escape(text: &str) -> String {
    MARKUP.replace_all(&printable(text), r"\$0").into_owned()
}
