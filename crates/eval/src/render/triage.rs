//! The part of a scorecard that sets a run beside itself without triage.

use sluice_report::counted;

use super::{Block, Cell, Document, Plot, Series, Table};
use crate::score::{Point, ToolCard, TriageCard};

const COLUMNS: [&str; 8] = [
    "Dismissed",
    "True findings",
    "False findings",
    "False removed",
    "True lost",
    "Recall",
    "Precision",
    "F1",
];

pub(super) fn sections(page: &mut Document, card: &ToolCard) {
    for benchmark in &card.benchmarks {
        let Some(triage) = &benchmark.triage else { continue };
        page.heading(3, format!("Triage on {}", benchmark.key));
        let mut table = Table::new(&COLUMNS);
        table.rows.push(row("nothing".to_owned(), &triage.before));
        table.rows.push(row("as run".to_owned(), &triage.after));
        let named =
            |point: &Point| Some(row(format!("from confidence {}", point.threshold?), point));
        table.rows.extend(triage.thresholds.iter().rev().filter_map(named));
        page.table(table);
        page.text(advice(triage));
        if triage.unjudged > 0 {
            page.text(format!(
                "Triage left {} unjudged, and so open in every row.",
                counted(triage.unjudged, "finding")
            ));
        }
        page.blocks.push(Block::Plots(vec![plot(&benchmark.key, triage)]));
    }
}

fn row(name: String, point: &Point) -> Vec<Cell> {
    let Point {
        true_findings,
        false_findings,
        false_removed,
        true_lost,
        recall,
        precision,
        f1,
        ..
    } = point;
    let counts =
        [true_findings, false_findings, false_removed, true_lost].map(|count| Cell::from(*count));
    [&[name.into()], &counts[..], &[(*recall).into(), (*precision).into(), (*f1).into()]].concat()
}

fn suggested(triage: &TriageCard) -> Option<&Point> {
    triage.thresholds.iter().find(|point| point.threshold == triage.suggested_threshold)
}

fn advice(triage: &TriageCard) -> String {
    let Some(best @ Point { threshold: Some(threshold), .. }) = suggested(triage) else {
        return "No threshold both raises F1 and removes more false findings than true ones, so none \
                is suggested.".to_owned();
    };
    format!(
        "Suggested operating point: --dismiss-at {threshold}. It has the best F1, {} against {} \
         without triage, removes {} and loses {}. It was chosen on these very findings, so expect \
         less of it elsewhere.",
        Cell::from(best.f1),
        Cell::from(triage.before.f1),
        counted(best.false_removed, "false finding"),
        counted(best.true_lost, "true finding"),
    )
}

fn plot(key: &str, triage: &TriageCard) -> Plot {
    let series = |name: &str, points: Vec<&Point>| {
        let mark = |point: &Point| {
            let label =
                point.threshold.map_or(name.to_owned(), |threshold| format!("≥ {threshold}"));
            Some((label, point.recall?, point.precision?))
        };
        let mut marks: Vec<_> = points.into_iter().filter_map(mark).collect();
        marks.dedup_by_key(|(_, recall, precision)| (*recall, *precision));
        Series { name: name.to_owned(), marks }
    };
    Plot::PrecisionRecall {
        title: format!("{key}: precision against recall, by the confidence that dismisses"),
        series: vec![
            series("thresholds", triage.thresholds.iter().rev().collect()),
            series("no triage", vec![&triage.before]),
            series("suggested", suggested(triage).into_iter().collect()),
        ],
    }
}
