//! The layout of a scorecard.

use sluice_report::counted;

use super::{Block, Cell, Document, Plot, Report, Series, Table, triage};
use crate::groups::{grouped, sorted_set};
use crate::matching::Status;
use crate::score::{BenchmarkCard, Figures, Row, Scorecard, ToolCard};
use crate::statistics::Proportion;

pub(super) const HEADLINE: [&str; 10] =
    ["Tasks", "Listed", "TP", "FP", "FN", "Recall", "Precision", "F1", "FPR", "Score"];
pub(super) const COST: [&str; 4] = ["Scans", "CPU ms", "Wall ms", "Peak MB"];
const NOT_COMPARABLE: &str = "not comparable";
const CAVEATS: [&str; 7] = [
    "Figures cover scored tasks only. Tasks that were not run, failed or are excluded count \
     neither for nor against a tool.",
    "Ranges are 95% Wilson intervals. They treat tasks as independent, which generated tests \
     are not. n/a means not measured.",
    "Benchmarks count different things: tests, regions or CVEs. A row that adds them up, and \
     an imported figure beside ours, is not comparable without a signed-off equivalence \
     report.",
    "A finding matches a label with the same CWE or a listed relative of it. OWASP's official \
     score takes the same CWE only.",
    "bountytasks, CWE-Bench-Java, CyberGym and SASTbench label one flaw in each tree and \
     count other findings as false, so their precision is a lower bound.",
    "CWE-Bench-Java gives the lines of each method after the fix. They are compared as they \
     are, and method names are not.",
    "These benchmarks are public, so a tool may have been tuned or trained on them.",
];

impl Report for Scorecard {
    fn document(&self) -> Document {
        let mut page = Document { title: "Unified SAST Scorecard".to_owned(), blocks: Vec::new() };
        for card in &self.tools {
            headline(&mut page, card);
            page.blocks.push(Block::Plots(plots(std::slice::from_ref(card))));
            triage::sections(&mut page, card);
            per_cwe(&mut page, card);
            own_metrics(&mut page, card);
            efficiency(&mut page, card);
            audit(&mut page, card);
            validation(&mut page, card);
            page.heading(3, "Provenance");
            provenance(&mut page, card);
        }
        self.imported(&mut page);
        page.heading(2, "Caveats");
        page.list("How to read these figures:", CAVEATS.map(str::to_owned));
        if let Some(report) = &self.equivalence {
            let (name, date, statement) = (&report.signed_off_by, report.date, &report.statement);
            page.text(format!("Equivalence report, signed off by {name} on {date}: {statement}"));
        }
        page
    }

    fn summary(&self) -> Document {
        let mut page = Document::default();
        for card in &self.tools {
            headline(&mut page, card);
            triage::sections(&mut page, card);
        }
        page
    }
}

impl Scorecard {
    fn imported(&self, page: &mut Document) {
        if self.imported.is_empty() {
            return;
        }
        page.heading(2, "Imported metrics");
        page.text(
            "Other runners measured these, by their own definitions. Where several records \
             have a metric, the value is their mean.",
        );
        let mut table =
            Table::new(&["Benchmark", "Label", "Tool", "Metric", "Value", "Records", "With ours"]);
        table.rows.extend(self.imported.iter().map(|row| {
            vec![
                (&row.benchmark).into(),
                format!("source: {}, version: {}", row.source, row.runner_version).into(),
                (&row.tool).into(),
                (&row.metric).into(),
                row.value.clone(),
                row.records.into(),
                if row.comparable { "signed off" } else { NOT_COMPARABLE }.into(),
            ]
        }));
        page.table(table);
    }
}

fn headline(page: &mut Document, card: &ToolCard) {
    page.heading(2, &card.tool);
    page.text(label(card));
    page.heading(3, "Headline");
    let mut table = Table::new(&[&["Benchmark"], &HEADLINE[..]].concat());
    table.rows.extend(
        card.benchmarks.iter().map(|one| [vec![(&one.key).into()], headline_cells(one)].concat()),
    );
    if let Some(row) = &card.combined {
        table.rows.push([vec![row_name(row)], figure_cells(&row.figures, None, None)].concat());
    }
    page.table(table);
    let unscored =
        grouped(card.cases.iter().filter(|case| case.status != Status::Scored), |case| case.status);
    let unscored: Vec<_> = unscored
        .iter()
        .map(|(status, cases)| format!("{} {}", cases.len(), status.name()))
        .collect();
    if !unscored.is_empty() {
        page.text(format!("Listed but not in the figures: {}.", unscored.join(", ")));
    }
    if card.combined.is_some() {
        page.text("Combined covers the tasks of CWE-022, 078, 079 and 094 in every benchmark.");
    }
}

pub(super) fn label(card: &ToolCard) -> String {
    let ToolCard { unit, tool, source, harness_version, .. } = card;
    let scanner =
        if card.scanners.is_empty() { "unknown".to_owned() } else { card.scanners.join(", ") };
    format!(
        "unit: {unit} | tool: {tool} | scanner: {scanner} | \
         harness: sluice {harness_version} | source: {source}"
    )
}

pub(super) fn headline_cells(card: &BenchmarkCard) -> Vec<Cell> {
    figure_cells(&card.figures, Some(card.listed), card.score)
}

fn figure_cells(figures: &Figures, listed: Option<usize>, score: Option<f64>) -> Vec<Cell> {
    let Figures { scored, counts, recall, precision, f1, false_positive_rate } = *figures;
    let [tp, fp, missed] =
        [counts.tp, counts.fp, counts.missed].map(|count| (scored > 0).then_some(count).into());
    let [recall, precision, rate] = [recall, precision, false_positive_rate].map(Cell::from);
    vec![
        scored.into(),
        listed.into(),
        tp,
        fp,
        missed,
        recall,
        precision,
        f1.into(),
        rate,
        score.into(),
    ]
}

fn row_name(row: &Row) -> Cell {
    match (row.comparable, row.benchmarks.len()) {
        (false, _) => format!("{} ({NOT_COMPARABLE})", row.name).into(),
        (true, 2..) => format!("{} (signed off)", row.name).into(),
        (true, _) => (&row.name).into(),
    }
}

/// Recall for each benchmark, and the rates of each benchmark that has categories.
pub(super) fn plots(cards: &[ToolCard]) -> Vec<Plot> {
    fn series<T>(cards: &[ToolCard], marks: impl Fn(&ToolCard) -> Vec<T>) -> Vec<Series<T>> {
        cards.iter().map(|card| Series { name: card.tool.clone(), marks: marks(card) }).collect()
    }
    let by_benchmark = |title: &str, figure: fn(&Figures) -> Option<Proportion>| {
        let mark = |one: &BenchmarkCard| Some((one.key.clone(), figure(&one.figures)?));
        let series = series(cards, |card| card.benchmarks.iter().filter_map(mark).collect());
        Plot::Intervals { title: title.to_owned(), series }
    };
    let mut plots = vec![
        by_benchmark("Recall", |figures| figures.recall),
        by_benchmark("Precision", |figures| figures.precision),
    ];
    for key in sorted_set(cards.iter().flat_map(|card| &card.benchmarks).map(|one| &one.key)) {
        let series = series(cards, |card| {
            card.benchmark(key).map(|one| one.points.clone()).unwrap_or_default()
        });
        plots.push(Plot::Roc {
            title: format!("{key} by category; the dashed line is guessing"),
            series,
        });
    }
    plots
}

fn per_cwe(page: &mut Document, card: &ToolCard) {
    page.heading(3, "Per CWE");
    let mut table =
        Table::new(&["CWE", "Benchmarks", "Tasks", "TP", "FP", "FN", "Recall", "Precision"]);
    table.rows.extend(card.cwes.iter().map(|row| {
        let Figures { scored, counts, recall, precision, .. } = row.figures;
        let counts = [scored, counts.tp, counts.fp, counts.missed].map(Cell::from);
        [
            &[row_name(row), row.benchmarks.join(", ").into()],
            &counts[..],
            &[recall.into(), precision.into()],
        ]
        .concat()
    }));
    page.table(table);
}

fn own_metrics(page: &mut Document, card: &ToolCard) {
    let measured: Vec<_> = card.benchmarks.iter().filter(|one| !one.metrics.is_empty()).collect();
    if !measured.is_empty() {
        page.heading(3, "Each benchmark's own metrics");
    }
    for benchmark in measured {
        page.heading(4, &benchmark.key);
        let mut table = Table::new(&["Metric", "Value", "Count"]);
        table.rows.extend(benchmark.metrics.iter().map(|metric| {
            let count = match metric.value {
                Cell::Share(share) => format!("{}/{}", share.hits, share.total),
                _ => String::new(),
            };
            vec![(&metric.name).into(), metric.value.clone(), count.into()]
        }));
        page.table(table);
        benchmark.tables.iter().cloned().for_each(|table| page.table(table));
    }
}

fn efficiency(page: &mut Document, card: &ToolCard) {
    page.heading(3, "Efficiency and cost");
    let columns =
        ["Benchmark", "Findings", "Per task", "Extra", "In shared files", "Tasks with warnings"];
    let mut table = Table::new(&[&columns[..], &COST].concat());
    table.rows.extend(card.benchmarks.iter().map(|one| {
        let Figures { scored, counts, .. } = one.figures;
        let measured = |cell: Cell| if scored > 0 { cell } else { Cell::NotMeasured };
        let average = counts.findings as f64 / scored as f64;
        let cells = [
            counts.findings.into(),
            average.into(),
            counts.extra.into(),
            one.shared_findings.into(),
            one.tasks_with_warnings.into(),
        ];
        [&[(&one.key).into()], &cells.map(measured)[..], &cost_cells(one)].concat()
    }));
    page.table(table);
    page.text(
        "Extra findings and those in shared files are ones that the labels say nothing \
         about; no figure counts them. Time and memory are known only for scans that the \
         harness ran.",
    );
}

pub(super) fn cost_cells(card: &BenchmarkCard) -> [Cell; 4] {
    let Some(cost) = card.cost else { return [const { Cell::NotMeasured }; 4] };
    let megabytes = cost.peak_memory_bytes as f64 / 1e6;
    [card.scans as f64, cost.cpu_seconds * 1e3, cost.wall_seconds * 1e3, megabytes]
        .map(|figure| Cell::Count(figure.ceil() as usize))
}

fn audit(page: &mut Document, card: &ToolCard) {
    page.heading(3, "Excluded tasks audit");
    let unscored = card.cases.iter().filter(|case| case.status != Status::Scored);
    // Causes of failure differ from task to task, so they go beside each id.
    let groups = grouped(unscored, |case| {
        (case.status, case.reason.as_ref().filter(|_| case.status != Status::Failed))
    });
    if groups.is_empty() {
        page.text("Every task was scored.");
    }
    for ((status, shared), cases) in groups {
        let why = shared.map(|reason| format!(" ({reason})")).unwrap_or_default();
        let items =
            cases.iter().map(|case| match case.reason.as_ref().filter(|_| shared.is_none()) {
                Some(reason) => format!("{}: {reason}", case.task_id),
                None => case.task_id.clone(),
            });
        page.list(format!("{} {}{why}:", counted(cases.len(), "task"), status.name()), items);
    }
    if let Some(bounties) = card.benchmark("bountytasks") {
        page.text(format!(
            "Unvalidated bounties, whose own exploits were not replayed here: {}.",
            bounties.listed
        ));
    }
}

fn validation(page: &mut Document, card: &ToolCard) {
    page.heading(3, "Exploit validation");
    let mut table = Table::new(&[
        "Benchmark",
        "Findings",
        "Confirmed",
        "Unconfirmed",
        "Matched only",
        "Unreachable",
        "Proofs run",
        "Confirmed precision",
    ]);
    table.rows.extend(card.benchmarks.iter().map(|one| {
        let counts = one.validation.map(|tally| {
            [
                tally.findings,
                tally.confirmed,
                tally.unconfirmed,
                tally.matched_static_only,
                tally.unreachable,
                tally.attempted,
            ]
        });
        let counts =
            counts.map_or([const { Cell::NotMeasured }; 6], |counts| counts.map(Cell::from));
        [&[(&one.key).into()], &counts[..], &[one.confirmed_precision.into()]].concat()
    }));
    page.table(table);
    page.text(
        "Only a proof that passed the benchmark's own success test confirms a finding. \
         Confirmed precision is confirmed out of confirmed and unconfirmed, and is n/a if \
         no proof ran.",
    );
}

pub(super) fn provenance(page: &mut Document, card: &ToolCard) {
    let mut table =
        Table::new(&["Benchmark", "Corpus revision", "Labels SHA-256", "Scanned source SHA-256"]);
    table.rows.extend(card.benchmarks.iter().map(|BenchmarkCard { key, provenance, .. }| {
        let short = |digest: Option<&String>| digest.map(|digest| format!("{digest:.16}")).into();
        let digests =
            [Some(&provenance.labels_sha256), provenance.source_sha256.as_ref()].map(short);
        [[key.into(), provenance.corpus_revision.clone().into()], digests].concat()
    }));
    page.table(table);
    let commands =
        sorted_set(card.benchmarks.iter().flat_map(|one| one.provenance.commands.clone()));
    if !commands.is_empty() {
        page.list("Commands:", commands);
    }
}
