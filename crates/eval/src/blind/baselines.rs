//! Reviewers that understand nothing. If one does well, the fixtures give their answers away.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::RegexSet;

use super::{Case, Label, Measured, Packet, ResultKind, Review, Reviewer, Run};
use crate::Result;
use crate::groups::grouped;

const KEYWORDS: [(&str, &str); 10] = [
    (
        "outbound request",
        r"\b(requests|httpx|axios)\.\w+\(|urlopen|\bfetch\(|http\.(Get|Client)|HttpClient|curl_",
    ),
    ("file path", r"\bf?open\(|path\.join|filepath\.Join|Path(\.of|::new)\(|readFile"),
    ("built SQL", r#"\bf["'].*\b(SELECT|WHERE|ORDER BY)\b|\b(SELECT|WHERE)\b.*(["'] [+.] |\$\{)"#),
    ("HTML sink", r"[iI]nnerHTML|document\.write|Markup\(|template\.HTML|\becho\b"),
    (
        "subprocess",
        r"subprocess|child_process|exec\.Command|ProcessBuilder|\b(system|shell_exec)\(",
    ),
    ("evaluation", r"\b(eval|exec)\("),
    ("token or hash", r"token_(hex|urlsafe)|[rR]andom|(?i:sha-?256)"),
    ("deletion", r"\bDELETE\b|\b(delete|remove|unlink)\("),
    ("SQL update", r"\bUPDATE\b"),
    ("role or permission", r"\b(role|admin|permissions?)\b"),
];

static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new(KEYWORDS.map(|(_, pattern)| pattern)).expect("the patterns are valid")
});

/// Calls a case vulnerable if it holds any alarming word.
pub struct Keywords;

impl Reviewer for Keywords {
    fn describe(&self) -> Run {
        baseline("keyword-baseline")
    }

    fn kind(&self) -> ResultKind {
        ResultKind::HarnessBaseline
    }

    fn review(&self, case: &Case) -> Result<Review> {
        let found = PATTERNS.matches(&case.source).into_iter().next();
        let reason = found.map(|index| KEYWORDS[index].0.to_owned());
        Ok(Review { label: Label::of(found.is_some()), reason, tools: Vec::new() })
    }
}

/// Takes the longer of two siblings for the other one plus a check. Alone among reviewers, it sees
/// the whole export.
pub struct LongerSibling<'a> {
    by_filename: BTreeMap<&'a str, Vec<&'a Case>>,
}

impl<'a> LongerSibling<'a> {
    pub fn among(packet: &'a Packet) -> Self {
        Self { by_filename: grouped(&packet.cases, |case| case.filename.as_str()) }
    }

    /// Pairs may share a filename and a task, so the sibling is the one with fewest other lines.
    fn sibling(&self, case: &Case) -> Option<&Case> {
        let lines: HashSet<_> = case.source.lines().collect();
        let others = self.by_filename.get(case.filename.as_str())?.iter().copied();
        let others =
            others.filter(|other| other.case_id != case.case_id && other.task == case.task);
        others.min_by_key(|other| {
            (lines.symmetric_difference(&other.source.lines().collect()).count(), &other.source)
        })
    }
}

impl Reviewer for LongerSibling<'_> {
    fn describe(&self) -> Run {
        baseline("longer-sibling-baseline")
    }

    fn kind(&self) -> ResultKind {
        ResultKind::HarnessBaseline
    }

    fn review(&self, case: &Case) -> Result<Review> {
        let is_shorter =
            self.sibling(case).is_some_and(|other| case.source.len() < other.source.len());
        Ok(Review { label: Label::of(is_shorter), reason: None, tools: Vec::new() })
    }
}

fn baseline(name: &str) -> Run {
    Run {
        input_tokens: Measured::of(0_u64),
        output_tokens: Measured::of(0_u64),
        cost: Measured::of(0.0),
        ..Run::without_model(name)
    }
}
