//! What an analysis finds.

use serde::{Deserialize, Serialize};
use sluice_ir::{Definition, FunctionId, ModuleId, Name, Span};

use crate::model::{RuleId, SourceKind};

#[derive(Debug, Default)]
pub struct Outcome {
    /// Sorted by place, then rule; one for each such pair.
    pub flaws: Vec<Flaw>,
    /// Functions where the work limit ended the analysis early, sorted.
    pub cut_short: Vec<Site>,
    pub routes: crate::RouteTable,
    /// Each function, with one whose summary it applied; sorted, and empty unless asked for.
    pub calls: Vec<(Definition, Definition)>,
}

/// A span of code and the function that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub module: ModuleId,
    pub span: Span,
    pub function: FunctionId,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Flaw {
    pub rule: RuleId,
    /// The place to fix.
    pub site: Site,
    /// A clause about the sink, to end the message with.
    pub detail: Option<String>,
    /// The call itself is the flaw, whatever reaches it.
    pub is_flagged: bool,
    /// The shortest trace from each source, in source order.
    pub flows: Vec<Flow>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Flow {
    pub source: SourceKind,
    /// The text of a [`SourceKind::Literal`]. Its first step is where it is used or handed on, since
    /// a constant does not remember where it was written.
    pub literal: Option<Name>,
    /// The input was put into a larger string on the way.
    pub built: bool,
    /// It follows a request from its route to where a check is missing, and no value.
    pub is_route: bool,
    pub certainty: Certainty,
    /// From a [`StepKind::Source`] to a [`StepKind::Sink`].
    pub steps: Vec<Step>,
}

/// How little a flow rests on approximation, surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Certainty {
    Sure,
    Likely,
    /// Only an audit finds these.
    Guessed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub kind: StepKind,
    pub site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StepKind {
    Source,
    /// Put into a larger string.
    Built,
    /// Went through a library call.
    Derived,
    /// Tested, but not made safe.
    Checked,
    /// Used in a way that only prepares for the sink, and is mended with it.
    Used,
    /// Stored in a field, a collection or a shared variable.
    Stored,
    /// Given to a project function; the site is the call.
    Passed,
    /// Came back from a project function; the site is the call.
    Returned,
    Sink,
}

impl Flow {
    /// How far the input travels. Tests and other uses on the way do not move it.
    pub fn length(&self) -> usize {
        self.moves().count()
    }

    pub fn moves(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| !matches!(step.kind, StepKind::Checked | StepKind::Used))
    }
}
