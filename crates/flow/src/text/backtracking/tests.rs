use std::cell::Cell;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn growth(source: &str, scan: Scan) -> Option<Growth> {
    analyse(source, scan).map(|slow| slow.growth)
}

#[test]
fn tells_how_time_grows() {
    use Growth::{Cubic, Exponential, Quadratic};
    let cases = [
        (r"^(a+)+$", Some(Exponential)),
        (r"^(a|a)*$", Some(Exponential)),
        (r"^((a*|b*)c)*$", Some(Exponential)),
        (r"^([a-z]{2,63})+$", Some(Exponential)),
        (r"(?i)^(a|A)*$", Some(Exponential)),
        (r"(?x) ^ ( \d + ) + $ # digits", Some(Exponential)),
        (r"^(?=(a+)+b)", Some(Exponential)),
        (r"^(\p{L}|[α-ω])*$", Some(Exponential)),
        (r"^\d*\d*\d*$", Some(Cubic)),
        (r"\s*\s*x", Some(Cubic)),
        (r"^(?:a*|[^a]{1,3}){1,3}a$", Some(Cubic)),
        (r"^\s+|\s+$", Some(Quadratic)),
        (r"<[^>]*>", Some(Quadratic)),
        (r"<!--[^]*?-->", Some(Quadratic)),
        (r"\b[\w.]+@", Some(Quadratic)),
        (r"(?m)^\s*#", Some(Quadratic)),
        (r"[\w-]*?\b", Some(Quadratic)),
        (r"[^a]|\w+-", Some(Quadratic)),
        (r"^[ab]+[^a]*$", Some(Quadratic)),
        (r"(a+)+", None),
        (r"^(a|A)*$", None),
        (r"^(é|è)*$", None),
        (r"^(?>a+)+$", None),
        (r"^(a++)+$", None),
        (r"^(?:(?=(a+))\1)+$", None),
        (r"^(?:(?!a)\w|a)*$", None),
        (r"(?<!\s)\s+$", None),
        (r"\b\w+@", None),
        (r#""[^"]*""#, None),
        (r"(?s)^.*.*$", None),
        (r"\d{1,9}x", None),
        (r"((?R))+$", None),
    ];
    for (source, expected) in cases {
        assert_eq!(growth(source, Scan::First), expected, "{source}");
    }
}

#[test]
fn the_scan_matters() {
    let of =
        |source| [Scan::Start, Scan::Whole, Scan::First, Scan::Every].map(|it| growth(source, it));
    let (quadratic, exponential) = (Some(Growth::Quadratic), Some(Growth::Exponential));
    assert_eq!(of("a+b"), [None, None, quadratic, quadratic]);
    assert_eq!(of("(a+)+"), [None, exponential, None, None]);
    assert_eq!(of("a.*b|a"), [None, None, None, quadratic]);
}

#[test]
fn huge_patterns_are_given_up() {
    let nested = format!("{}a{}", "(".repeat(3_000), ")+".repeat(3_000));
    for source in [&nested, "(((){9999}){9999}){9999}a+b", "((a{999}){999})+b"] {
        assert_eq!(growth(source, Scan::First), None);
    }
}

/// A pattern over two letters, with an engine of its own that shares nothing with the analysis.
#[derive(Clone, Debug)]
enum Toy {
    Set(&'static str),
    End,
    Both(Box<Toy>, Box<Toy>),
    Either(Box<Toy>, Box<Toy>),
    Star(Box<Toy>),
    Atomic(Box<Toy>),
}

const TOY_LIMIT: usize = 30_000;

impl Toy {
    fn source(&self) -> String {
        match self {
            Self::Set(letters) => format!("[{letters}]"),
            Self::End => "$".into(),
            Self::Both(one, other) => one.source() + &other.source(),
            Self::Either(one, other) => format!("(?:{}|{})", one.source(), other.source()),
            Self::Star(body) => format!("(?:{})*", body.source()),
            Self::Atomic(body) => format!("(?>{})", body.source()),
        }
    }

    fn matches(&self, text: &str, steps: &Cell<usize>, then: &dyn Fn(&str) -> bool) -> bool {
        steps.set(steps.get() + 1);
        match self {
            _ if steps.get() > TOY_LIMIT => true,
            Self::Set(letters) => text.strip_prefix(|it| letters.contains(it)).is_some_and(then),
            Self::End => text.is_empty() && then(text),
            Self::Both(one, other) => {
                one.matches(text, steps, &|it| other.matches(it, steps, then))
            }
            Self::Either(one, other) => {
                one.matches(text, steps, then) || other.matches(text, steps, then)
            }
            Self::Star(body) => {
                let again = |rest: &str| rest.len() < text.len() && self.matches(rest, steps, then);
                body.matches(text, steps, &again) || then(text)
            }
            Self::Atomic(body) => {
                let left = Cell::new(0);
                let keep = |rest: &str| {
                    left.set(rest.len());
                    true
                };
                body.matches(text, steps, &keep) && then(&text[text.len() - left.get()..])
            }
        }
    }

    /// Whether the steps of a search grow faster than the number of pumps.
    fn is_slow_on(&self, prefix: &str, pump: &str, suffix: &str) -> bool {
        let [short, middle, long] = [12, 24, 36].map(|count| {
            let (text, steps) = (format!("{prefix}{}{suffix}", pump.repeat(count)), Cell::new(0));
            let _ = (0..=text.len()).any(|start| self.matches(&text[start..], &steps, &|_| true));
            steps.get()
        });
        long > TOY_LIMIT || long + short > 2 * middle + 60
    }
}

fn toys(has_atomic_groups: bool) -> impl Strategy<Value = Toy> {
    let sets = prop::sample::select(&["a", "b", "ab"][..]).prop_map(Toy::Set);
    let part = sets.prop_recursive(3, 6, 2, move |inner| {
        let pair = (inner.clone(), inner.clone());
        prop_oneof![
            pair.clone().prop_map(|(one, other)| Toy::Both(one.into(), other.into())),
            pair.prop_map(|(one, other)| Toy::Either(one.into(), other.into())),
            inner.clone().prop_map(|body| Toy::Star(body.into())),
            inner.prop_map(move |it| if has_atomic_groups { Toy::Atomic(it.into()) } else { it }),
        ]
    });
    let end = prop_oneof![Just(Toy::End), Just(Toy::Set("b"))];
    (part, end).prop_map(|(part, end)| Toy::Both(part.into(), end.into()))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1333),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn text_that_is_called_slow_is_slow(toy in toys(true)) {
        if let Some(slow) = analyse(&toy.source(), Scan::First) {
            prop_assert!(toy.is_slow_on(&slow.prefix, &slow.pump, &slow.suffix), "{}: {slow}", toy.source());
        }
    }

    #[test]
    fn no_short_pump_is_missed(toy in toys(false)) {
        if analyse(&toy.source(), Scan::First).is_none() {
            for pump in ["a", "b", "ab", "aab", "abb"] {
                for (prefix, suffix) in [("", "!"), ("a", "!"), ("b", "!"), ("", "")] {
                    prop_assert!(!toy.is_slow_on(prefix, pump, suffix), "{} on {pump}", toy.source());
                }
            }
        }
    }

    #[test]
    fn any_source_is_survived(source in r"([ab(){}\[\]|*+?^$\\,1:=<!PpxuQkc-]|é|\(\?){0,14}") {
        let slow = analyse(&source, Scan::Every);
        prop_assert!(slow.is_none_or(|slow| !slow.pump.is_empty()));
    }
}
