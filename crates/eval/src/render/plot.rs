//! Inline SVG plots of proportions. Every mark has its interval and a tooltip.

use maud::{Markup, html};

use super::Cell;
use crate::groups::sorted_set;
use crate::score::RocPoint;
use crate::statistics::Proportion;

const WIDTH: f64 = 520.0;
const TOP: f64 = 14.0;
const AXIS_HEIGHT: f64 = 40.0;
/// As many as the style sheet has.
const COLOURS: usize = 4;
const LINE_HEIGHT: f64 = 13.0;
const CHARACTER_WIDTH: f64 = 7.0;

/// One tool's marks.
#[derive(Debug)]
pub struct Series<T> {
    pub name: String,
    pub marks: Vec<T>,
}

#[derive(Debug)]
pub enum Plot {
    /// A row for each label.
    Intervals { title: String, series: Vec<Series<(String, Proportion)>> },
    /// True against false positive rate.
    Roc { title: String, series: Vec<Series<RocPoint>> },
    /// Each mark has a label, a recall and a precision. Those of a series are joined in order.
    PrecisionRecall { title: String, series: Vec<Series<(String, Proportion, Proportion)>> },
}

impl Plot {
    pub(super) fn draw(&self) -> Markup {
        match self {
            Self::Intervals { title, series } => figure(title, series, intervals(series)),
            Self::Roc { title, series } => figure(title, series, roc(series)),
            Self::PrecisionRecall { title, series } => {
                figure(title, series, precision_recall(series))
            }
        }
    }
}

fn figure<T>(title: &str, series: &[Series<T>], (height, marks): (f64, Markup)) -> Markup {
    html! {
        @if series.iter().any(|one| !one.marks.is_empty()) {
            figure {
                figcaption {
                    (title)
                    @if series.len() > 1 {
                        br;
                        @for (index, one) in series.iter().enumerate() {
                            span class=(colour(index)) { "● " (one.name) }
                        }
                    }
                }
                @let view = format!("0 0 {WIDTH} {}", height + AXIS_HEIGHT);
                svg viewBox=(view) role="img" aria-label=(title) { (marks) }
            }
        }
    }
}

fn intervals(series: &[Series<(String, Proportion)>]) -> (f64, Markup) {
    let labels = sorted_set(series.iter().flat_map(|one| &one.marks).map(|(label, _)| label));
    let row_height = 12.0 + 9.0 * series.len() as f64;
    let bottom = TOP + row_height * labels.len() as f64;
    let x = scale(130.0, WIDTH - 20.0);
    let marks = html! {
        (horizontal_axis(&x, bottom, &Axis::whole("with 95% Wilson intervals")))
        @for (row, label) in labels.iter().enumerate() {
            @let top = TOP + row_height * row as f64;
            text x=(x(0.0) - 10.0) y=(top + row_height / 2.0 + 4.0) text-anchor="end" {
                (format!("{label:.18}"))
            }
            @for (index, one) in series.iter().enumerate() {
                @if let Some((_, share)) = one.marks.iter().find(|(name, _)| name == *label) {
                    @let y = top + 10.5 + 9.0 * index as f64;
                    g class=(colour(index)) {
                        title { (one.name) ", " (label) ": " (Cell::Share(*share)) }
                        (line("interval", (x(share.low), y), (x(share.high), y)))
                        circle cx=(x(share.value)) cy=(y) r="4" {}
                    }
                }
            }
        }
    };
    (bottom, marks)
}

fn roc(series: &[Series<RocPoint>]) -> (f64, Markup) {
    let mut square =
        Square::new(Axis::whole("false positive rate"), Axis::whole("true positive rate"));
    let marks = html! {
        (square.axes())
        (line("chance", square.at(0.0, 0.0), square.at(1.0, 1.0)))
        @for (index, one) in series.iter().enumerate() {
            @for RocPoint { label, tpr, fpr } in &one.marks {
                @let place = square.at(fpr.value, tpr.value);
                @let is_here = |at: &&RocPoint| square.at(at.fpr.value, at.tpr.value) == place;
                @let caption = match one.marks.iter().filter(is_here).count() {
                    1 => label.clone(),
                    count => format!("{count} categories"),
                };
                g class=(colour(index)) {
                    title {
                        (one.name) ", " (label)
                        ": TPR " (Cell::Share(*tpr)) ", FPR " (Cell::Share(*fpr))
                    }
                    (square.mark(fpr, tpr, &caption))
                }
            }
        }
    };
    (Square::BOTTOM, marks)
}

fn precision_recall(series: &[Series<(String, Proportion, Proportion)>]) -> (f64, Markup) {
    let all = || series.iter().flat_map(|one| &one.marks);
    let across = Axis::around("recall", all().map(|mark| mark.1));
    let mut square = Square::new(across, Axis::around("precision", all().map(|mark| mark.2)));
    let marks = html! {
        (square.axes())
        @for (index, one) in series.iter().enumerate() {
            @let places = Vec::from_iter(one.marks.iter().map(|it| square.at(it.1.value, it.2.value)));
            g class=(colour(index)) {
                @for pair in places.windows(2) { (line("curve", pair[0], pair[1])) }
                @for (label, recall, precision) in &one.marks {
                    g {
                        title {
                            (label) ": recall " (Cell::Share(*recall))
                            ", precision " (Cell::Share(*precision))
                        }
                        (square.mark(recall, precision, label))
                    }
                }
            }
        }
    };
    (Square::BOTTOM, marks)
}

struct Axis {
    title: &'static str,
    low: f64,
    high: f64,
}

impl Axis {
    fn whole(title: &'static str) -> Self {
        Self { title, low: 0.0, high: 1.0 }
    }

    /// From tenth to tenth, and no longer than these intervals need.
    fn around(title: &'static str, shares: impl Iterator<Item = Proportion>) -> Self {
        let widen = |(low, high): (f64, f64), it: Proportion| (low.min(it.low), high.max(it.high));
        let (low, high) = shares.fold((1.0, 0.0), widen);
        Self { title, low: (low * 10.0).floor() / 10.0, high: (high * 10.0).ceil() / 10.0 }
    }

    fn ticks(&self) -> [f64; 5] {
        [0.0, 250.0, 500.0, 750.0, 1000.0]
            .map(|part| (1000.0 * self.low + part * (self.high - self.low)).round() / 1000.0)
    }

    /// How far along it a value lies, from 0 to 1.
    fn share(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }
}

/// A plot of one proportion against another.
struct Square {
    across: Axis,
    up: Axis,
    labelled: Vec<(f64, f64, f64)>,
}

impl Square {
    const BOTTOM: f64 = 340.0;

    fn new(across: Axis, up: Axis) -> Self {
        Self { across, up, labelled: Vec::new() }
    }

    fn at(&self, across: f64, up: f64) -> (f64, f64) {
        let x = scale(56.0, WIDTH - 110.0)(self.across.share(across));
        (x, scale(Self::BOTTOM, TOP)(self.up.share(up)))
    }

    fn axes(&self) -> Markup {
        let turn = format!("translate(14 {}) rotate(-90)", TOP.midpoint(Self::BOTTOM));
        html! {
            (horizontal_axis(&|value| self.at(value, 0.0).0, Self::BOTTOM, &self.across))
            text transform=(turn) text-anchor="middle" { (self.up.title) }
            @for tick in self.up.ticks() {
                @let (x, y) = self.at(self.across.low, tick);
                (line("grid", (x, y), self.at(self.across.high, tick)))
                text x=(x - 8.0) y=(y + 4.0) text-anchor="end" { (tick) }
            }
        }
    }

    fn mark(&mut self, across: &Proportion, up: &Proportion, caption: &str) -> Markup {
        let (x, y) = self.at(across.value, up.value);
        html! {
            (line("interval", self.at(across.low, up.value), self.at(across.high, up.value)))
            (line("interval", self.at(across.value, up.low), self.at(across.value, up.high)))
            circle cx=(x) cy=(y) r="4" {}
            @if has_room(&mut self.labelled, (x, y), caption) {
                text x=(x + 6.0) y=(y - 4.0) { (caption) }
            }
        }
    }
}

/// Claims the room for a label unless another has it. The tooltip names the point either way.
fn has_room(taken: &mut Vec<(f64, f64, f64)>, (x, y): (f64, f64), label: &str) -> bool {
    let end = x + CHARACTER_WIDTH * (label.chars().count() + 1) as f64;
    let is_free = taken
        .iter()
        .all(|&(left, right, top)| (top - y).abs() >= LINE_HEIGHT || right < x || end < left);
    taken.extend(is_free.then_some((x, end, y)));
    is_free
}

fn horizontal_axis(x: &impl Fn(f64) -> f64, bottom: f64, axis: &Axis) -> Markup {
    html! {
        @for tick in axis.ticks() {
            (line("grid", (x(tick), TOP), (x(tick), bottom)))
            text x=(x(tick)) y=(bottom + 16.0) text-anchor="middle" { (tick) }
        }
        text x=(x(axis.low.midpoint(axis.high))) y=(bottom + 33.0) text-anchor="middle" { (axis.title) }
    }
}

fn line(class: &str, from: (f64, f64), to: (f64, f64)) -> Markup {
    html! { line class=(class) x1=(from.0) y1=(from.1) x2=(to.0) y2=(to.1) {} }
}

fn scale(zero: f64, one: f64) -> impl Fn(f64) -> f64 {
    move |share| ((zero + (one - zero) * share) * 10.0).round() / 10.0
}

fn colour(index: usize) -> String {
    format!("series-{}", index % COLOURS)
}
