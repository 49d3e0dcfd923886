//! What a language model looked at in search of flaws, and all that it suspected.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::{Edit, Evidence, Family, Fingerprint, ReportPath};

#[derive(Clone, Debug, Default)]
pub struct Hunt {
    /// Why it could not begin; one for each change that it could not begin on.
    pub failures: Vec<String>,
    pub explorations: Vec<Exploration>,
    /// How many more starting points there were than the limit allows.
    pub left_out: usize,
    /// Reported or not.
    pub suspicions: Vec<Suspicion>,
}

/// One conversation, from one starting point.
#[derive(Clone, Debug)]
pub struct Exploration {
    pub path: ReportPath,
    pub lines: RangeInclusive<u32>,
    /// The id of the control that the code was read against, if there is one.
    pub control: Option<String>,
    /// Each use of a tool, in words.
    pub steps: Vec<String>,
    /// Why it gave no list of suspicions.
    pub failure: Option<String>,
}

/// Its texts are the model's, masked and on one line each.
#[derive(Clone, Debug)]
pub struct Suspicion {
    /// Those of the evidence, or without any, what the model said.
    pub path: ReportPath,
    pub line: u32,
    /// The enclosing function's dotted name.
    pub symbol: String,
    pub title: String,
    pub rationale: String,
    /// The kind of flaw, in the hunter's own words.
    pub kind: String,
    pub evidence: Option<Evidence>,
    /// How many lines away the nearest change to its file is.
    pub distance: Option<u32>,
    pub tie: Option<Tie>,
    /// Missing if the second call failed, or if there is no such place.
    pub sorting: Option<Sorting>,
    /// The finding that it became, or why it is none.
    pub outcome: Result<Fingerprint, Dropped>,
}

/// How a suspicion belongs to the change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tie {
    Near(Edit),
    SameFunction(Edit),
    /// With the functions from the edited one to the suspected one.
    Calls(Edit, Vec<String>),
    /// There is no change: all of the scanned code is of interest.
    Scanned,
}

/// What the second call made of a suspicion.
#[derive(Clone, Debug)]
pub struct Sorting {
    pub verdict: Soundness,
    pub family: Option<Family>,
    /// From 0 to 1, as the model gave it.
    pub confidence: f64,
    pub reason: String,
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Soundness {
    Vulnerable,
    NotVulnerable,
    Unsure,
}

/// The first test that a suspicion failed, in this order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dropped {
    Ungrounded(String),
    Untied,
    /// The second call failed.
    Unsorted(String),
    NotVulnerable,
    Unsure,
    NoFamily,
    LowConfidence,
    /// A rule or another scanner reports it, or did in the base.
    Known,
    Suppressed,
    Repeated,
}

impl Dropped {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Ungrounded(_) => "ungrounded",
            Self::Untied => "untied",
            Self::Unsorted(_) => "unsorted",
            Self::NotVulnerable => "not-vulnerable",
            Self::Unsure => "unsure",
            Self::NoFamily => "no-family",
            Self::LowConfidence => "low-confidence",
            Self::Known => "known",
            Self::Suppressed => "suppressed",
            Self::Repeated => "repeated",
        }
    }

    pub fn detail(&self) -> Option<&str> {
        if let Self::Ungrounded(why) | Self::Unsorted(why) = self { Some(why) } else { None }
    }
}

impl Tie {
    pub fn edit(&self) -> Option<&Edit> {
        match self {
            Self::Near(edit) | Self::SameFunction(edit) | Self::Calls(edit, _) => Some(edit),
            Self::Scanned => None,
        }
    }
}

impl Hunt {
    pub fn failed(why: impl ToString) -> Self {
        Self { failures: vec![why.to_string()], ..Self::default() }
    }

    /// Takes in the hunt of another change.
    pub fn add(&mut self, other: &Self) {
        self.failures.extend_from_slice(&other.failures);
        self.explorations.extend_from_slice(&other.explorations);
        self.left_out += other.left_out;
        self.suspicions.extend_from_slice(&other.suspicions);
    }
}
