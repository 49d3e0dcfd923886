//! Reports. Each is laid out once as a [`Document`], which Markdown and HTML both draw.

mod comparison;
mod html;
mod markdown;
mod plot;
mod scorecard;
mod triage;

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::plot::{Plot, Series};
use crate::layout::check_name;
use crate::statistics::Proportion;
use crate::{Harness, Result, files};

/// Its serialised form is the JSON report.
pub trait Report: Serialize {
    fn document(&self) -> Document;

    /// The part that is worth printing to a terminal.
    fn summary(&self) -> Document;
}

#[derive(Debug, Default)]
pub struct Document {
    pub title: String,
    pub blocks: Vec<Block>,
}

/// All text is plain: renderers escape it.
#[derive(Debug)]
pub enum Block {
    /// Level 1 is the title's.
    Heading(u8, String),
    Text(String),
    Table(Table),
    /// Long lists are folded in HTML and cut short in Markdown.
    List {
        title: String,
        items: Vec<String>,
    },
    /// Drawn in HTML only; the tables hold the same figures.
    Plots(Vec<Plot>),
}

impl Document {
    pub fn heading(&mut self, level: u8, text: impl Into<String>) {
        self.blocks.push(Block::Heading(level, text.into()));
    }

    pub fn text(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Text(text.into()));
    }

    /// An empty table is left out.
    pub fn table(&mut self, table: Table) {
        self.blocks.extend((!table.rows.is_empty()).then_some(Block::Table(table)));
    }

    pub fn list(&mut self, title: impl Into<String>, items: impl IntoIterator<Item = String>) {
        self.blocks.push(Block::List { title: title.into(), items: items.into_iter().collect() });
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new(columns: &[&str]) -> Self {
        Self { columns: columns.iter().map(|&name| name.to_owned()).collect(), rows: Vec::new() }
    }

    fn is_numeric(&self, column: usize) -> bool {
        !self.rows.iter().any(|row| matches!(row.get(column), Some(Cell::Text(_))))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cell {
    NotMeasured,
    Count(usize),
    Number(f64),
    Share(Proportion),
    Text(String),
}

impl Cell {
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Count(count) => Some(*count as f64),
            Self::Number(number) => Some(*number),
            Self::Share(share) => Some(share.value),
            Self::NotMeasured | Self::Text(_) => None,
        }
    }

    /// The figure, and its interval if it has one.
    fn parts(&self) -> (String, Option<String>) {
        match self {
            Self::NotMeasured => ("n/a".to_owned(), None),
            Self::Count(count) => (count.to_string(), None),
            Self::Number(number) => (format!("{number:.4}"), None),
            Self::Share(Proportion { value, low, high, .. }) => {
                (format!("{value:.4}"), Some(format!("{low:.3}–{high:.3}")))
            }
            Self::Text(text) => (text.clone(), None),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.parts() {
            (figure, Some(interval)) => write!(out, "{figure} ({interval})"),
            (figure, None) => out.write_str(&figure),
        }
    }
}

macro_rules! cell_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Cell {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

cell_from!(usize => Count, f64 => Number, Proportion => Share);
cell_from!(String => Text, &String => Text, &str => Text);

impl<T: Into<Self>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NotMeasured, Into::into)
    }
}

impl Harness {
    /// Writes `<name>.md`, `<name>.json` and `<name>.html` in the reports directory.
    pub fn write_report(&self, name: &str, report: &impl Report) -> Result<[PathBuf; 3]> {
        check_name("report", name)?;
        let paths = ["md", "json", "html"]
            .map(|ending| self.layout.reports.join(format!("{name}.{ending}")));
        let document = report.document();
        files::write(&paths[0], document.to_markdown().as_bytes())?;
        files::write_json(&paths[1], report)?;
        files::write(&paths[2], document.to_html().as_bytes())?;
        Ok(paths)
    }
}
