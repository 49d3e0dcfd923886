//! The layout of a comparison.

use sluice_report::counted;

use super::scorecard::{COST, HEADLINE, cost_cells, headline_cells, label, plots, provenance};
use super::{Block, Cell, Document, Report, Table};
use crate::compare::{Change, Comparison};
use crate::groups::sorted_set;
use crate::score::BenchmarkCard;

impl Report for Comparison {
    fn document(&self) -> Document {
        let mut page = Document { title: "SAST comparison".to_owned(), blocks: Vec::new() };
        page.heading(2, "Headline");
        self.by_tool(&mut page, &HEADLINE, headline_cells);
        page.blocks.push(Block::Plots(plots(&self.tools)));
        page.heading(2, "Each benchmark's own metrics");
        self.own_metrics(&mut page);
        page.heading(2, "Cost");
        self.by_tool(&mut page, &COST, |card| cost_cells(card).to_vec());
        self.cases(&mut page);
        page.heading(2, "Provenance");
        for card in &self.tools {
            page.text(label(card));
            provenance(&mut page, card);
        }
        page
    }

    fn summary(&self) -> Document {
        let mut page = Document::default();
        self.by_tool(&mut page, &HEADLINE, headline_cells);
        self.cases(&mut page);
        page
    }
}

impl Comparison {
    fn keys(&self) -> Vec<&String> {
        sorted_set(self.tools.iter().flat_map(|card| &card.benchmarks).map(|one| &one.key))
    }

    fn by_tool(
        &self,
        page: &mut Document,
        columns: &[&str],
        cells: impl Fn(&BenchmarkCard) -> Vec<Cell>,
    ) {
        let mut table = Table::new(&[&["Benchmark", "Tool"], columns].concat());
        for key in self.keys() {
            for card in &self.tools {
                let row =
                    card.benchmark(key).map_or(vec![Cell::NotMeasured; columns.len()], &cells);
                table.rows.push([vec![key.into(), (&card.tool).into()], row].concat());
            }
        }
        page.table(table);
    }

    fn own_metrics(&self, page: &mut Document) {
        let tools: Vec<_> = self.tools.iter().map(|card| card.tool.as_str()).collect();
        for key in self.keys() {
            let figures: Vec<_> = self
                .tools
                .iter()
                .map(|card| card.benchmark(key).map(named_figures).unwrap_or_default())
                .collect();
            let mut table = Table::new(&[&[key.as_str()], &tools[..]].concat());
            let mut seen = std::collections::HashSet::new();
            for (name, _) in figures.iter().flatten().filter(|(name, _)| seen.insert(name)) {
                let of_tool = |own: &Vec<(String, Cell)>| {
                    own.iter().find(|(other, _)| other == name).map(|(_, cell)| cell.clone())
                };
                table.rows.push(
                    [name.into()]
                        .into_iter()
                        .chain(figures.iter().map(|own| of_tool(own).into()))
                        .collect(),
                );
            }
            page.table(table);
        }
    }

    fn cases(&self, page: &mut Document) {
        let baseline = &self.tools[0].tool;
        for changes in &self.changes {
            page.heading(2, format!("{} against {baseline}", changes.tool));
            let (gained, lost) = (changes.gained.len(), changes.lost.len());
            page.text(format!(
                "Both scored {}: {gained} gained, {lost} lost.",
                counted(changes.common, "task")
            ));
            let scored = |tool: &String| {
                let cards = self.tools.iter().filter(|card| card.tool == *tool).take(1);
                cards.flat_map(|card| &card.benchmarks).map(|one| one.figures.scored).sum::<usize>()
            };
            if scored(baseline).max(scored(&changes.tool)) > changes.common {
                page.text("They scored different tasks, so their figures are not comparable.");
            }
            if !changes.other_labels.is_empty() {
                page.text(format!(
                    "The labels of {} differ between them: not comparable.",
                    changes.other_labels.join(", ")
                ));
            }
            for (title, cases) in [("Lost", &changes.lost), ("Gained", &changes.gained)] {
                if !cases.is_empty() {
                    let items =
                        cases.iter().map(|Change { task_id, what }| format!("{task_id}: {what}"));
                    page.list(format!("{title} ({}):", cases.len()), items);
                }
            }
        }
    }
}

/// A benchmark's metrics, and then the score of each category.
fn named_figures(card: &BenchmarkCard) -> Vec<(String, Cell)> {
    let metrics = card.metrics.iter().map(|metric| (metric.name.clone(), metric.value.clone()));
    let categories = card.points.iter().map(|point| {
        (format!("Score, {}", point.label), (point.tpr.value - point.fpr.value).into())
    });
    metrics.chain(categories).collect()
}
