//! What a scan reports: findings, their places and identities, and notes on what was not read.
//!
//! Nothing here knows how a finding was made or how it is shown.

mod change;
mod control;
mod dependency;
mod finding;
mod grade;
mod hunt;
mod identity;
mod judgement;
mod likeness;
mod line_hash;
mod line_index;
mod location;
mod pairing;
mod result;
mod suggestion;
mod weakness;

pub use change::{ChangeSummary, Comparison, Edit, Introduction};
pub use control::{ControlInfo, ControlOutcome, ControlRef, Controls, Framework};
pub use dependency::{Dependency, Imported};
pub use finding::{Finding, Flow, InputKind, RuleInfo, Step, StepKind};
pub use grade::{Confidence, FailOn, Severity, UnknownWord};
pub use hunt::{Dropped, Exploration, Hunt, Sorting, Soundness, Suspicion, Tie};
pub use identity::{Fingerprint, FlowId, NormalisedText, PlaceId, PlaceName};
pub use judgement::{Evidence, Judgement, LlmUsage, Opinion, Outcome, Stance, Triage};
pub use likeness::Likeness;
pub use line_hash::{LineHash, hashed_text, line_hashes};
pub use line_index::{ColumnUnit, LineIndex};
pub use location::{Excerpt, Location, Position, ReportPath};
pub use pairing::{Claim, Pairing};
pub use result::{Note, NoteKind, ScanResult, ScannerRun, Summary};
pub use suggestion::{Replacement, Suggestion};
pub use weakness::{Cwe, Family};

/// What sluice is called where a report names several scanners.
pub const OWN_SCANNER: &str = "sluice";
/// What stands for the scanner in the id of a rule that a language model applied.
pub const LLM_SCANNER: &str = "llm";

/// A number with its noun, such as "1 file" or "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
