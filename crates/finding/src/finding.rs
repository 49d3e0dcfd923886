//! A finding and the flows that lead to it.

use std::sync::Arc;

use crate::{Confidence, Cwe, Dependency, Fingerprint, FlowId, LineHash, Location, Severity};

/// One place to fix, for one rule.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The rule, which holds the weakness and the remedy.
    pub rule: Arc<RuleInfo>,
    pub severity: Severity,
    /// That of the surest flow, if there are flows.
    pub confidence: Confidence,
    /// One sentence without its full stop. It quotes no source text.
    pub message: String,
    pub location: Location,
    /// The dotted name of the enclosing function; empty in top-level code.
    pub symbol: Arc<str>,
    /// One for each source, surest first. Empty when the code at `location` is itself the flaw.
    pub flows: Vec<Flow>,
    pub fingerprint: Fingerprint,
    /// Of the line on which `location` starts; missing if it would give a secret away.
    pub line_hash: Option<LineHash>,
    /// Outside scanners' rules that report the same flaw, sorted by id.
    pub also_reported_by: Vec<Arc<RuleInfo>>,
    /// The package, if the flaw is in one that the project depends on.
    pub dependency: Option<Box<Dependency>>,
}

impl Finding {
    /// Every rule that reports it, its own first.
    pub fn rules(&self) -> impl Iterator<Item = &Arc<RuleInfo>> {
        std::iter::once(&self.rule).chain(&self.also_reported_by)
    }

    /// Its place, and each step of each flow.
    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        let steps = self.flows.iter().flat_map(|flow| &flow.steps);
        std::iter::once(&self.location).chain(steps.map(|step| &step.location))
    }

    /// Copies of it that share out its flows, `size` to each. There is at least one.
    pub fn in_parts(&self, size: usize) -> impl Iterator<Item = Self> {
        let groups = self.flows.chunks(size).chain(self.flows.is_empty().then_some(&[][..]));
        groups.map(|flows| Self { flows: flows.to_vec(), ..self.clone() })
    }

    /// What reports sort by.
    pub fn place_in_report(&self) -> impl Ord + use<> {
        (self.location.path.clone(), self.location.start, self.rule.id.clone())
    }

    /// Whether the flaw is a credential in the text, which is masked wherever it is shown.
    pub fn is_secret(&self) -> bool {
        self.rule.is_about_secrets()
    }
}

/// What a report says of a rule.
#[derive(Debug)]
pub struct RuleInfo {
    /// Of an outside scanner's rule: the scanner, a slash and the id that it gives.
    pub id: String,
    pub title: String,
    /// One for each of sluice's rules. An outside scanner's may have several, or none.
    pub cwes: Vec<Cwe>,
    pub severity: Severity,
    /// The highest confidence that its findings can have.
    pub precision: Confidence,
    pub description: String,
    pub remedy: String,
    /// Where an outside scanner documents the rule.
    pub url: Option<String>,
}

impl RuleInfo {
    /// The scanner's name, and its own id for the rule.
    pub fn origin(&self) -> (&str, &str) {
        self.id.split_once('/').unwrap_or((crate::OWN_SCANNER, &self.id))
    }

    pub fn is_about_secrets(&self) -> bool {
        self.cwes.iter().any(|cwe| cwe.is_sibling(Cwe::HARD_CODED_CREDENTIAL))
    }

    pub fn is_outside(&self) -> bool {
        self.id.contains('/')
    }

    pub fn is_from_llm(&self) -> bool {
        self.origin().0 == crate::LLM_SCANNER
    }
}

/// The shortest trace from one source to the sink.
#[derive(Clone, Debug)]
pub struct Flow {
    pub id: FlowId,
    pub input: InputKind,
    /// It follows a request from its route to where a check is missing, and no value.
    pub is_route: bool,
    pub confidence: Confidence,
    /// The source first and the sink last; never empty.
    pub steps: Vec<Step>,
}

impl Flow {
    pub fn source(&self) -> &Location {
        &self.steps[0].location
    }

    /// Its steps with their indices, less the middle of a long trace.
    pub fn outline(&self) -> impl Iterator<Item = (usize, &Step)> {
        const AT_EACH_END: usize = 5;
        let middle = AT_EACH_END..self.steps.len().saturating_sub(AT_EACH_END);
        self.steps.iter().enumerate().filter(move |(index, _)| !middle.contains(index))
    }

    /// What happens at one of this flow's steps.
    pub fn describe(&self, step: &Step) -> &'static str {
        match step.kind {
            StepKind::Source if self.is_route => "the route",
            StepKind::Passed if self.is_route => "leads here",
            StepKind::Sink if self.is_route => "a check is missing here",
            StepKind::Source => match self.input {
                InputKind::Remote => "source: remote input",
                InputKind::Response => "source: a server's response",
                InputKind::Stored => "source: stored data",
                InputKind::Library => "source: a parameter that outside code supplies",
                InputKind::Local => "source: local input",
                InputKind::Predictable => "source: a predictable value",
                InputKind::Literal => "source: a literal",
                InputKind::Unknown => "source",
            },
            StepKind::Built => "built into a string",
            StepKind::Derived => "passes through this call",
            StepKind::Checked => "tested here, which does not make it safe",
            StepKind::Used => "also used here",
            StepKind::Stored => "stored here",
            StepKind::Passed => "passed to this function",
            StepKind::Returned => "returned from this call",
            StepKind::Through => "passes through here",
            StepKind::Sink => "sink: used here",
        }
    }
}

/// Who controls the value at a flow's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    Remote,
    /// A server that the program chose to ask.
    Response,
    Stored,
    /// Whoever calls the library.
    Library,
    Local,
    Predictable,
    /// Whoever can read the code knows it.
    Literal,
    /// The flow is an outside scanner's.
    Unknown,
}

impl InputKind {
    /// The value as the subject of a sentence.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Remote => "remote input",
            Self::Response => "a server's response",
            Self::Stored => "stored data",
            Self::Library => "a caller's input",
            Self::Local => "local input",
            Self::Predictable => "a predictable value",
            Self::Literal => "a literal",
            Self::Unknown => "input",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepKind,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    Source,
    Built,
    Derived,
    Checked,
    Used,
    Stored,
    Passed,
    Returned,
    /// A step of an outside scanner's flow.
    Through,
    Sink,
}
