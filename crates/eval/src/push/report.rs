//! The benchmark's reports. Each opens with how the pool was made, since its figures mean no more.

use std::collections::BTreeMap;

use sluice_report::counted;

use super::pool::LabelCheck;
use super::score::Measured;
use super::{ArmScore, Freeze, Rate, Regression, Scores, Sweep, name_of};
use crate::groups::sorted_set;
use crate::render::{Block, Cell, Document, Plot, Report, Series, Table};
use crate::statistics::Proportion;

const HEADLINE: [&str; 3] = ["Recall, %", "False alarms per 100", "Precision, %"];

impl Freeze {
    /// What a reader must know of the pool, a paragraph each.
    pub fn description(&self) -> Vec<String> {
        let mut paragraphs = vec![format!(
            "Pool {} ({:.12}): {} and {} ordinary pushes, in {} of its catalog's repositories. \
             Construction: {}. A positive is a fix played backwards, not the commit that brought the flaw in.",
            self.pool,
            self.freeze_digest,
            counted(self.positives, "positive"),
            self.ordinary,
            self.repositories,
            self.construction,
        )];
        if let Some(count) = self.label_check_counts.get(&LabelCheck::ImportedWithoutSpotCheck) {
            let sources = Vec::from_iter(self.label_sources.keys().cloned()).join("; ");
            let positives = counted(*count, "positive");
            paragraphs.push(format!(
                "The labels of {positives} are imported ({sources}), with no spot-check."
            ));
        }
        paragraphs.push(match self.used_set_digest {
            Some(_) => format!("The held-out guard was run. Repositories that it dropped: {}.", self.dropped_count),
            None => "The held-out guard was not run: a scanner may have been developed on these repositories.".to_owned(),
        });
        paragraphs.extend(self.departures.iter().map(|(departure, count)| {
            format!(
                "Allowed {}, for {}: {}.",
                departure.name(),
                counted(*count, "positive"),
                departure.meaning()
            )
        }));
        if self.commits_examined < self.commits {
            paragraphs.push(format!(
                "Ordinary pushes are drawn from {} of the {} first-parent commits, taken at even steps.",
                self.commits_examined, self.commits
            ));
        }
        paragraphs
    }

    fn page(&self, title: &str) -> Document {
        Document {
            title: title.to_owned(),
            blocks: self.description().into_iter().map(Block::Text).collect(),
        }
    }
}

impl Report for Scores {
    fn summary(&self) -> Document {
        let mut page = self.freeze.page("Push benchmark");
        let mut table = Table::new(&[&["Arm"], &HEADLINE[..], &["Failures", "Gate"]].concat());
        for arm in &self.arms {
            let gate = arm
                .gate
                .passes
                .map_or("not measured", |passes| if passes { "passes" } else { "fails" });
            let failures = format!("{}/{}", arm.failures.len(), arm.states.values().sum::<usize>());
            let figures = [arm.recall, arm.false_alarms, arm.precision].map(|rate| cell(&rate));
            table.rows.push(
                [&[(&arm.arm).into()], &figures[..], &[failures.into(), gate.into()]].concat(),
            );
        }
        page.table(table);
        let [positives, ordinary] = self.required_n.map(Option::unwrap_or_default);
        page.text(format!(
            "Brackets are 95% Wilson intervals. The gate wants 90% recall outside the memory family and \
             under 10 false alarms per 100, by the point estimates. To know those to within 10 and 5 points \
             takes {positives} positives and {ordinary} ordinary pushes. Precision depends on the mix of the two."
        ));
        for arm in self.arms.iter().filter(|arm| arm.tuned) {
            page.text(format!(
                "{} was developed on this pool, so expect less of it elsewhere.",
                arm.arm
            ));
        }
        for arm in self.arms.iter().filter(|arm| !arm.runs.is_empty()) {
            let [recall, alarms] =
                [0, 1].map(|figure| spread(arm.runs.iter().map(|run| run[figure])));
            let (name, runs) = (&arm.arm, arm.runs.len());
            page.text(format!("Over {runs} runs of {name}, recall is {recall} and false alarms are {alarms}. The table has the first."));
        }
        page.text(format!("Exploit-verified: {}.", measured(&self.exploit_verified)));
        page
    }

    fn document(&self) -> Document {
        let mut page = self.summary();
        let share = |rate: Rate| Proportion::new(rate.count, rate.n);
        let points = |arm: &ArmScore| {
            let both = share(arm.recall).zip(share(arm.precision));
            let marks = both.map(|(recall, precision)| (arm.arm.clone(), recall, precision));
            Series { name: arm.arm.clone(), marks: Vec::from_iter(marks) }
        };
        let (title, series) =
            ("Precision against recall".to_owned(), self.arms.iter().map(points).collect());
        page.blocks.push(Block::Plots(vec![Plot::PrecisionRecall { title, series }]));
        page.heading(2, "Other measures");
        page.table(self.measures());
        page.heading(2, "Recall, %");
        page.table(self.breakdown("Family", |arm| &arm.recall_by_family));
        page.table(self.breakdown("Language", |arm| &arm.recall_by_language));
        for arm in &self.arms {
            page.heading(2, &arm.arm);
            page.text(format!("Command: {}", arm.command));
            let states =
                arm.states.iter().map(|(state, count)| format!("{count} {}", name_of(state)));
            page.text(format!("Records: {}.", Vec::from_iter(states).join(", ")));
            let lists = [
                ("Caught", &arm.caught),
                ("Missed", &arm.missed),
                ("False alarms", &arm.alarms),
                ("Failures", &arm.failures),
            ];
            for (title, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
                page.list(title, items.iter().cloned());
            }
        }
        if !self.freeze.left_out.is_empty() {
            page.heading(2, "Not in the pool");
            page.list(
                "Advisories",
                self.freeze.left_out.iter().map(|(id, why)| format!("{id}: {why}")),
            );
        }
        page
    }
}

impl Scores {
    fn measures(&self) -> Table {
        type Measure = fn(&ArmScore) -> Cell;
        let rows: [(&str, Measure); 17] = [
            ("Recall, interval by repository", |it| interval(it.recall.cluster95).into()),
            ("False alarms, interval by repository", |it| {
                interval(it.false_alarms.cluster95).into()
            }),
            ("Recall for the gate", |it| cell(&it.gate.recall)),
            ("Recall, with failures as misses", |it| cell(&it.recall_with_failures_as_misses)),
            ("Recall, if a step of a trace counts", |it| cell(&it.recall_with_traces)),
            ("Recall where the diff only deletes", |it| cell(&it.recall_of_deletions)),
            ("Recall of the other diffs", |it| cell(&it.recall_of_other_diffs)),
            ("Recall where no departure was needed", |it| cell(&it.recall_without_departures)),
            ("Recall of the exploit-verified", |it| {
                measured(&it.recall_of_exploit_verified).into()
            }),
            ("Caught backwards, and quiet there forwards", |it| cell(&it.pairs)),
            ("Fixes flagged anywhere, forwards", |it| cell(&it.fixes_flagged)),
            ("Scanner", |it| (&it.scanner).into()),
            ("Scanner's wall time in all, s", |it| format!("{:.1}", it.cost.wall_seconds).into()),
            ("Scanner's CPU time in all, s", |it| format!("{:.1}", it.cost.cpu_seconds).into()),
            ("Median change, s", |it| it.median_seconds.map(|it| format!("{it:.2}")).into()),
            ("Slowest change, s", |it| it.slowest_seconds.map(|it| format!("{it:.2}")).into()),
            ("Peak memory, MB", |it| (it.cost.peak_memory_bytes / 1_000_000).to_string().into()),
        ];
        let mut table = self.table("Measure");
        table.rows.extend(rows.map(|(name, measure)| self.row(name, measure)));
        table
    }

    fn breakdown(&self, heading: &str, rates: fn(&ArmScore) -> &BTreeMap<String, Rate>) -> Table {
        let mut table = self.table(heading);
        for name in sorted_set(self.arms.iter().flat_map(|arm| rates(arm).keys())) {
            table.rows.push(self.row(name, |arm| rates(arm).get(name).map(cell).into()));
        }
        table
    }

    fn table(&self, heading: &str) -> Table {
        Table::new(&Vec::from_iter(
            [heading].into_iter().chain(self.arms.iter().map(|it| &*it.arm)),
        ))
    }

    fn row(&self, name: &str, measure: impl Fn(&ArmScore) -> Cell) -> Vec<Cell> {
        [name.into()].into_iter().chain(self.arms.iter().map(measure)).collect()
    }
}

impl Report for Sweep {
    fn summary(&self) -> Document {
        let mut page = self.freeze.page(&format!("Filters on {}", self.arm));
        page.text(
            "These rows are exploratory: a filter that is chosen here was scored on the same changes, so \
             it cannot pass the gate. No row is better on both figures than one that is marked.",
        );
        let mut table = Table::new(&[&["Filter"], &HEADLINE[..], &["Best"]].concat());
        for row in &self.rows {
            let figures = [row.recall, row.false_alarms, row.precision].map(|rate| cell(&rate));
            let mark = if row.is_best { "yes" } else { "" };
            table
                .rows
                .push([&[row.filter.to_string().into()], &figures[..], &[mark.into()]].concat());
        }
        page.table(table);
        if self.findings_left_out > 0 {
            let findings = counted(self.findings_left_out, "finding");
            page.text(format!(
                "The records had no room for {findings}, which no filter was tried on."
            ));
        }
        page
    }

    fn document(&self) -> Document {
        self.summary()
    }
}

impl Report for Regression {
    fn summary(&self) -> Document {
        let mut page = self.freeze.page(&format!("{} against {}", self.candidate, self.baseline));
        let mut table = Table::new(&["Figure", "Changes", "Worse", "Better", "p (McNemar)"]);
        for (name, paired) in [("Catches", &self.catches), ("False alarms", &self.false_alarms)] {
            table.rows.extend(paired.iter().map(|it| {
                vec![
                    name.into(),
                    it.n.into(),
                    it.worse.len().into(),
                    it.better.len().into(),
                    it.p.into(),
                ]
            }));
        }
        page.table(table);
        let reason = self.reason.as_ref().map(|why| format!(", since {why}")).unwrap_or_default();
        page.text(format!("Decision: {}{reason}.", name_of(self.decision)));
        page
    }

    fn document(&self) -> Document {
        let mut page = self.summary();
        let lists = [
            (&self.catches, ["No longer caught", "Newly caught"]),
            (&self.false_alarms, ["New alarms", "Alarms that are gone"]),
        ];
        for (paired, titles) in lists {
            let both = titles.into_iter().zip(paired.iter().flat_map(|it| [&it.worse, &it.better]));
            both.filter(|it| !it.1.is_empty())
                .for_each(|(title, items)| page.list(title, items.clone()));
        }
        page
    }
}

fn cell(rate: &Rate) -> Cell {
    let text =
        |(share, bounds)| format!("{}/{} = {:.1} ({bounds})", rate.count, rate.n, 100.0 * share);
    rate.rate.zip(interval(rate.wilson95)).map(text).into()
}

fn interval(bounds: Option<(f64, f64)>) -> Option<String> {
    bounds.map(|(low, high)| format!("{:.1}–{:.1}", 100.0 * low, 100.0 * high))
}

fn spread(rates: impl Iterator<Item = Rate> + Clone) -> String {
    let shares = rates.filter_map(|rate| rate.rate);
    let bounds = shares.clone().reduce(f64::min).zip(shares.reduce(f64::max));
    interval(bounds).map_or("not measured".to_owned(), |range| format!("{range} per 100"))
}

fn measured(figure: &Measured) -> String {
    match figure {
        Measured::Not => name_of(figure),
        Measured::At(rate) => cell(rate).to_string(),
    }
}
