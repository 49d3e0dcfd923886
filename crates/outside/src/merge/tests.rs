use std::collections::BTreeSet;
use std::sync::Arc;

use proptest::prelude::*;
use sluice_finding::{
    Confidence, Excerpt, Fingerprint, Flow, FlowId, PlaceName, Position, RuleInfo, Severity, Step,
};

use super::*;

/// Numbers for one flaw in each row. The first three rows are of one family.
const WEAKNESSES: [[u32; 2]; 4] = [[89, 564], [78, 77], [94, 95], [79, 80]];
const SCANNERS: [&str; 3] = ["a", "b", "c"];

fn place(line: u32, columns: (u32, u32)) -> Location {
    let at = |column| Position { line, column, utf16_column: column };
    let excerpt = Excerpt { text: "".into(), marked: 0..0 };
    Location {
        path: "a.py".into(),
        start: at(columns.0),
        end: at(columns.1),
        excerpt,
        likeness: Default::default(),
    }
}

fn finding(id: &str, cwes: &[u32], location: Location, steps: &[(StepKind, Location)]) -> Finding {
    let expression = format!("{location:?}");
    let name =
        PlaceName { path: b"", symbol: "", expression: expression.as_bytes(), ordinal: 0 }.id();
    let rule = RuleInfo {
        id: id.into(),
        title: id.into(),
        cwes: cwes.iter().copied().map(Cwe).collect(),
        severity: Severity::Medium,
        precision: Confidence::Medium,
        description: String::new(),
        remedy: String::new(),
        url: None,
    };
    let named = crate::claim::Named { location, symbol: "".into(), id: name };
    let mut finding = crate::claim::finding(Arc::new(rule), named, Confidence::Medium);
    let steps = steps.iter().cloned().map(|(kind, location)| Step { kind, location });
    let (id, input) = (FlowId::new(Fingerprint::new(id, name), name), InputKind::Remote);
    let flow =
        Flow { id, input, is_route: false, confidence: Confidence::Medium, steps: steps.collect() };
    finding.flows.extend(Some(flow).filter(|flow| !flow.steps.is_empty()));
    finding
}

fn claim(id: &str, cwes: &[u32], location: Location) -> Claim {
    Claim { finding: finding(id, cwes, location, &[]), detail: Detail::Columns, is_exempt: false }
}

/// Each finding's line, column and rules.
fn outline(
    own: &[Finding],
    hidden: &[Finding],
    claims: &[Claim],
) -> BTreeSet<(u32, u32, Vec<String>)> {
    let findings = merge(own.to_vec(), hidden, claims.to_vec(), &|_, _| true).findings;
    let outline = findings.iter().map(|finding| {
        let Position { line, column, .. } = finding.location.start;
        (line, column, finding.rules().map(|rule| rule.id.clone()).collect())
    });
    outline.collect()
}

/// What sluice makes of a flaw, and for each scanner that reports it, whether it flags the line
/// that builds the text and which number it gives.
type Planted = (usize, Option<bool>, [Option<(bool, usize)>; 3]);

fn planted() -> impl Strategy<Value = Vec<Planted>> {
    let report = || prop::option::of((any::<bool>(), 0..2usize));
    let flaw =
        (0..WEAKNESSES.len(), prop::option::of(any::<bool>()), [report(), report(), report()]);
    prop::collection::vec(flaw, 0..12)
}

/// Findings anywhere on a few lines, so that every kind of overlap occurs.
fn scattered() -> impl Strategy<Value = Vec<Claim>> {
    let cwes = prop::sample::subsequence(vec![20, 74, 77, 78, 79, 89, 564], 0..3);
    let one =
        (0..6usize, cwes, 1..4u32, 1..8u32, 1..6u32, any::<bool>(), prop::option::of(1..4u32));
    let one = one.prop_map(|(rule, cwes, line, column, length, has_columns, built)| {
        let id = format!("{}/r{rule}", SCANNERS[rule % 3]);
        let steps = Vec::from_iter(built.map(|line| (StepKind::Through, place(line, (2, 5)))));
        Claim {
            finding: finding(&id, &cwes, place(line, (column, column + length)), &steps),
            detail: if has_columns { Detail::Columns } else { Detail::Lines },
            is_exempt: false,
        }
    });
    prop::collection::vec(one, 0..14)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// The flaws stand side by side on two lines, and all start at one source.
    #[test]
    fn each_flaw_that_is_not_suppressed_is_exactly_one_finding(flaws in planted()) {
        let (mut own, mut hidden, mut claims) = (Vec::new(), Vec::new(), Vec::new());
        let mut expected = BTreeSet::new();
        for (column, (kind, is_hidden, reports)) in (1..).step_by(10).zip(flaws) {
            let (built, sink) = (place(2, (column, column + 10)), place(3, (column, column + 10)));
            let steps = [(StepKind::Source, place(1, (1, 9))), (StepKind::Built, built), (StepKind::Sink, sink.clone())];
            let mut rules = Vec::new();
            if let Some(is_hidden) = is_hidden {
                rules.push(format!("own{kind}"));
                let found = finding(&rules[0], &WEAKNESSES[kind][..1], sink, &steps);
                if is_hidden { &mut hidden } else { &mut own }.push(found);
            }
            for (scanner, report) in SCANNERS.iter().zip(reports) {
                let Some((flags_building, spelling)) = report else { continue };
                // Only a trace can show that the two lines belong together.
                let line = if flags_building && is_hidden.is_some() { 2 } else { 3 };
                rules.push(format!("{scanner}/r{kind}-{spelling}"));
                let inner = place(line, (column + u32::from(is_hidden.is_some()), column + 9));
                claims.push(claim(&rules[rules.len() - 1], &[WEAKNESSES[kind][spelling]], inner));
            }
            if !rules.is_empty() && is_hidden != Some(true) {
                expected.insert((3, column, rules));
            }
        }
        prop_assert_eq!(outline(&own, &hidden, &claims), expected);
    }

    #[test]
    fn the_order_and_repetition_of_claims_do_not_matter(
        (claims, shuffled) in scattered().prop_flat_map(|claims| {
            (Just(claims.clone()), Just([claims.clone(), claims].concat()).prop_shuffle())
        }),
    ) {
        let own = [finding("own", &[89], place(2, (3, 6)), &[(StepKind::Built, place(1, (1, 4)))])];
        let all = |claims| format!("{:?}", merge(own.to_vec(), &[], claims, &|_, _| true).findings);
        prop_assert_eq!(all(claims), all(shuffled));
    }

    #[test]
    fn no_rule_is_lost_and_own_findings_stay_apart(claims in scattered()) {
        let own = [1, 2].map(|column| finding("own", &[89], place(2, (column, 9)), &[]));
        let merged = outline(&own, &[], &claims);
        prop_assert_eq!(merged.iter().filter(|(.., rules)| rules[0] == "own").count(), 2);
        for Claim { finding, .. } in &claims {
            prop_assert!(merged.iter().any(|(.., rules)| rules.contains(&finding.rule.id)));
        }
    }
}

#[test]
fn near_misses_stay_apart() {
    let trace = [(StepKind::Source, place(1, (1, 9))), (StepKind::Sink, place(3, (5, 30)))];
    let own = [finding("own", &[89, 20], place(3, (5, 30)), &trace)];
    let count = |claims: &[Claim]| outline(&own, &[], claims).len();
    let within = || place(3, (10, 20));
    assert_eq!(count(&[claim("a/sql", &[943], within())]), 1);
    assert_eq!(count(&[claim("a/any", &[74], within())]), 1);
    assert_eq!(count(&[claim("a/misfiled", &[94], place(3, (5, 30)))]), 1);
    assert_eq!(count(&[claim("a/eval", &[95], within())]), 2);
    assert_eq!(count(&[claim("a/vague", &[20], within())]), 2);
    assert_eq!(count(&[claim("a/none", &[], within())]), 2);
    assert_eq!(count(&[claim("a/sql", &[89], place(3, (30, 40)))]), 2);
    assert_eq!(
        count(&[claim("a/sql", &[89], place(3, (5, 30))), claim("a/sql", &[89], within())]),
        2
    );
}

#[test]
fn a_shared_step_belongs_to_each_flaw_and_a_shared_source_to_none() {
    let trace = [(StepKind::Source, place(1, (1, 9))), (StepKind::Sink, place(9, (1, 9)))];
    let own = [3, 4].map(|line| finding("own", &[89], place(line, (1, 9)), &trace));
    let named = |line| {
        let merged = outline(&own, &[], &[claim("a/sql", &[89], place(line, (1, 9)))]);
        merged.iter().map(|(.., rules)| rules.len()).collect::<Vec<_>>()
    };
    assert_eq!(named(9), [2, 2]);
    assert_eq!(named(1), [1, 1, 1]);
}
