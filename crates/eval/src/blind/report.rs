//! A record for people.

use std::path::Path;

use super::Record;
use super::record::FamilyScore;
use super::values::NOT_MEASURED;
use crate::render::{Cell, Document, Report, Table};
use crate::{Result, files};

const HEADLINE: [(&str, &str); 5] = [
    ("Recall", "recall"),
    ("Precision", "precision"),
    ("False-positive rate", "false_positive_rate"),
    ("Pair accuracy", "pair_accuracy"),
    ("Verified precision", "verified_precision"),
];

impl Record {
    /// As Markdown or HTML if the file's name ends so, and otherwise as JSON.
    pub fn write(&self, path: &Path) -> Result<()> {
        match path.extension().and_then(|ending| ending.to_str()) {
            Some("md") => files::write(path, self.document().to_markdown().as_bytes()),
            Some("html") => files::write(path, self.document().to_html().as_bytes()),
            _ => files::write_json(path, self),
        }
    }

    fn families(&self) -> Table {
        let columns =
            ["Family", "TP", "FP", "TN", "FN", "Recall", "False-positive rate", "Pair accuracy"];
        let mut table = Table::new(&columns);
        for (family, score) in &self.per_family {
            let counts = [score.tp, score.fp, score.tn, score.missed].map(Cell::from);
            let shares = FamilyScore::METRICS.map(|name| Cell::from(score.intervals[name].0));
            table.rows.push(
                [family.to_string().into()].into_iter().chain(counts).chain(shares).collect(),
            );
        }
        table
    }

    fn run_fields(&self) -> Table {
        let mut table = Table::new(&["Field", "Value"]);
        let run = serde_json::to_value(&self.run).unwrap_or_default();
        for (name, value) in run.as_object().into_iter().flatten() {
            table.rows.push(vec![name.into(), files::plain(value).into()]);
        }
        table
    }
}

impl Report for Record {
    fn summary(&self) -> Document {
        let reviewer = self.run.declared.runner.0.as_deref().unwrap_or("an unnamed reviewer");
        let mut document = Document { title: format!("Blind lab: {reviewer}"), blocks: Vec::new() };
        let mut table = Table::new(&["Metric", "Cases or pairs", "Value (95% interval)"]);
        for (title, name) in HEADLINE {
            let share = self.intervals[name].0;
            let count =
                share.map_or(NOT_MEASURED.to_owned(), |it| format!("{} of {}", it.hits, it.total));
            table.rows.push(vec![title.into(), count.into(), share.into()]);
        }
        document.table(table);
        if self.publishable {
            document.text("This result may be published, with its limitations.");
        } else {
            document.list("This result is not publishable:", self.unpublishable_reasons.clone());
        }
        document
    }

    fn document(&self) -> Document {
        let mut document = self.summary();
        document.list("Limitations:", self.limitations.clone());
        document.heading(2, "Families");
        document.table(self.families());
        for (title, ids) in [("Missed:", &self.missed), ("False alarms:", &self.false_alarms)] {
            if !ids.is_empty() {
                document.list(title, ids.clone());
            }
        }
        document.heading(2, "Run");
        document.table(self.run_fields());
        document
    }
}
