//! Models as people write them. `docs/models.md` describes each key.

use serde::{Deserialize, Serialize};

pub use crate::access::model::{AccessSpec, RouterSpec};
use crate::text::command::Program;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelFile {
    #[serde(rename = "model")]
    pub models: Vec<ModelSpec>,
    #[serde(rename = "convention")]
    pub conventions: Vec<ConventionSpec>,
    pub access: Vec<AccessSpec>,
    #[serde(rename = "router")]
    pub routers: Vec<RouterSpec>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSpec {
    pub names: Vec<String>,
    pub extends: Vec<String>,
    pub returns: Option<String>,
    pub source: Option<SourceKind>,
    pub sink: Option<String>,
    pub at: Vec<String>,
    #[serde(rename = "as")]
    pub reading: Reading,
    /// Marks that the sink gives its value before it uses it.
    pub encodes: Vec<String>,
    pub flag: Option<String>,
    pub when: Vec<ConditionSpec>,
    pub unless: Vec<ConditionSpec>,
    pub assigned: bool,
    pub attribute: bool,
    /// Reading a field that holds it gives its source.
    pub descriptor: bool,
    pub from: Option<Vec<String>>,
    pub same: Option<String>,
    /// The constant that reading the name gives.
    pub text: Option<String>,
    pub into: Option<IntoSpec>,
    pub fills: Option<FillSpec>,
    pub sanitizes: Vec<String>,
    pub marks: Vec<String>,
    pub decodes: bool,
    pub guard: Option<GuardSpec>,
    pub becomes: Option<String>,
    pub exits: bool,
    /// Every call gives the same value, so that a check on one result covers the next.
    pub stable: bool,
    pub keeps_fields: bool,
    pub callback: Option<CallbackSpec>,
    pub handler: Option<HandlerSpec>,
    pub op: Option<Operation>,
    pub on: Vec<String>,
    pub backtracks: Option<MatchingSpec>,
    pub pattern_flag: Option<char>,
}

/// Who controls a value, most dangerous first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SourceKind {
    Remote,
    /// The answer of a server that the program chose to ask.
    Response,
    Stored,
    /// A parameter of a function that a library offers.
    Library,
    Local,
    /// Nobody controls it, but it can be guessed.
    Predictable,
    /// A string written in the code. A rule that has this source has no other.
    Literal,
}

/// How a sink reads the value that it is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reading {
    #[default]
    Deep,
    Text,
    Command,
    /// Objects are dangerous, and strings are not.
    Structure,
    /// A command, of which the arguments that may be read as options matter.
    Options,
    /// The same, once the program is known.
    ArgumentsOf(Program),
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConditionSpec {
    pub at: Option<String>,
    pub is: Option<Literal>,
    pub only: Option<Literal>,
    pub matches: Option<String>,
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub kind: Option<ValueKind>,
    pub receiver: Option<String>,
    pub within: Option<String>,
    pub fixed_route: bool,
    /// The place that is compared with the start of the path at `at`.
    pub bare_prefix: Option<String>,
    pub below: Option<i64>,
    pub bits: Option<i64>,
    pub has: Option<String>,
    pub named: Option<String>,
    pub says: Option<String>,
    pub beside: Option<String>,
    pub under: Option<String>,
    pub file: Option<String>,
    pub in_response: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "a boolean, an integer or a string")]
pub enum Literal {
    Boolean(bool),
    Integer(i64),
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ValueKind {
    Function,
    List,
    Map,
    Text,
    Sql,
    Markup,
    Template,
    Constant,
    /// A function that calls nothing, and gives `true` or nothing.
    Accepting,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MatchingSpec {
    pub pattern: String,
    pub text: String,
    pub flags: String,
    pub scan: Scan,
    /// A string in the pattern's place is taken literally.
    pub compiled: bool,
    /// In place of `text`: the pattern is declared, to validate input of this kind later.
    pub given: Option<SourceKind>,
    /// The engine's shortcuts hide slower growth than this.
    pub least: Option<Growth>,
}

/// Where in a text a pattern is tried.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scan {
    Start,
    Whole,
    /// At each position, until it matches.
    #[default]
    First,
    Every,
}

/// How the time of a match grows with the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Growth {
    Quadratic,
    /// Or a higher power.
    Cubic,
    Exponential,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IntoSpec {
    pub from: Vec<String>,
    pub to: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FillSpec {
    pub at: String,
    pub appends: bool,
    pub limit: String,
    pub scans: String,
    pub overflows: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GuardSpec {
    pub at: String,
    #[serde(default)]
    pub when: GuardOutcome,
    #[serde(default)]
    pub sanitizes: Vec<String>,
    #[serde(default)]
    pub marks: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GuardOutcome {
    #[default]
    True,
    False,
    Returns,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallbackSpec {
    pub at: String,
    #[serde(default)]
    pub with: Vec<String>,
    #[serde(default)]
    pub types: Vec<String>,
    #[serde(default)]
    pub returned: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HandlerSpec {
    pub at: Option<String>,
    pub types: Vec<String>,
    pub others: Option<SourceKind>,
    pub numbers: Option<String>,
    pub fragments: Option<String>,
    pub returns: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConventionSpec {
    #[serde(default)]
    pub parameters: Vec<String>,
    pub function: Option<String>,
    pub file: Option<String>,
    pub handler: HandlerSpec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    List,
    Copy,
    Merge,
    Push,
    PushFront,
    Insert,
    Pop,
    PopFront,
    Get,
    Put,
    GetProperty,
    SetProperty,
    Clear,
    Shuffle,
    Element,
    Keys,
    Values,
    Entries,
    Length,
    Map,
    Filter,
    Each,
    Call,
    CallOn,
    Apply,
    Then,
    Promise,
    InvokeRun,
    Concat,
    Append,
    Join,
    Format,
    Slice,
    CharAt,
    Split,
    Words,
    JoinPaths,
    TrimPath,
    ReplaceFirst,
    ReplaceAll,
    ReplacePattern,
    Pattern,
    Equals,
    Contains,
    StartsWith,
    EndsWith,
    IndexOf,
    Search,
    MatchStart,
    MatchWhole,
    Matcher,
    Method,
    Remove,
    Find,
    Bind,
    All,
    Any,
    Assert,
    PutDefault,
    Listen,
    Emit,
    Setting,
    Render,
    RenderUnescaped,
    Template,
    Buffer,
    Print,
    PrintList,
    Measure,
    Compare,
    CompareStart,
    Locate,
    LocateAny,
    ConsistsOf,
}

impl Operation {
    /// Whether it examines the text of its operands, which may lie in buffers.
    pub(crate) fn examines_text(self) -> bool {
        matches!(
            self,
            Self::Equals
                | Self::Contains
                | Self::StartsWith
                | Self::EndsWith
                | Self::IndexOf
                | Self::Concat
                | Self::Compare
                | Self::CompareStart
                | Self::Locate
                | Self::LocateAny
                | Self::ConsistsOf
        )
    }

    /// Whether it stores its other operands in the first.
    pub(crate) fn adds_to_first(self) -> bool {
        matches!(
            self,
            Self::Merge
                | Self::Push
                | Self::PushFront
                | Self::Insert
                | Self::Put
                | Self::PutDefault
                | Self::SetProperty
                | Self::Append
        )
    }
}

/// What the engine needs to know of a rule.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RuleSpec {
    /// The name that `sink`, `flag` and `sanitizes` use.
    #[serde(skip)]
    pub id: String,
    /// The sources that break the rule. Empty for a rule that only `flag` breaks.
    pub sources: Vec<SourceKind>,
    /// Text is safe if it has every mark of any one of these space-separated lists.
    pub safe_when: Vec<String>,
    /// Library input counts without an audit if it has every mark of any one of these lists.
    pub library_when: Vec<String>,
    /// Unless this pattern finds the name of its parameter or field, and it is in no quotes.
    pub library_except: Option<String>,
    /// Library input whose name this finds is known for data, and has no shorter limit than others.
    pub library_names: Option<String>,
    /// How far library input may travel and still count without an audit.
    pub library_steps: Option<u32>,
    /// A flow of more steps than this is for audits, if its text is reworked again and again.
    pub reworked_steps: Option<usize>,
    /// Markup that a library builds and returns is a sink too.
    pub library_markup: bool,
    /// If there are any of these lists, stored input needs every mark of one to count without an audit.
    pub stored_when: Vec<String>,
    /// Only these names break the rule, so text that differs from each is safe. `a|b` is either.
    pub reserved_names: Vec<String>,
    /// Storing a value under a name that this pattern finds, or returning it from a function
    /// of such a name, is a sink too.
    pub sink_names: Option<String>,
    /// Comparing a literal with a value whose name this pattern finds is a sink too.
    pub compared_names: Option<String>,
    /// The place to fix is where the value is made, not where it is used.
    pub report_at_source: bool,
    /// The place to fix is the sink, even in a helper that is only handed the text.
    pub report_at_sink: bool,
    /// It is not reported at a place where this other rule is.
    pub yields_to: Option<String>,
    /// It is a bug whoever supplies the input, so local and stored input count without an audit.
    pub any_supplier: bool,
    /// A flagged call is sound if this pattern finds its file's name, or a name or literal near it.
    pub excused_by: Option<String>,
    /// Unless this one finds a name or literal near it.
    pub confirmed_by: Option<String>,
    /// It is also sound in a branch whose condition has a name that this pattern finds.
    pub excused_under: Option<String>,
    /// A call whose name this pattern finds is not reported beside a use that it prepares.
    pub prelude_names: Option<String>,
    /// The rule broken when a command at one of this rule's sinks may take input for an option.
    pub option_rule: Option<String>,
    /// Matching a pattern whose time grows at least this fast is a sink, unless another rule names
    /// a faster growth that it has too.
    pub backtracking: Option<Growth>,
    /// Its sinks are everywhere, so input is not followed into the functions that have them, and
    /// they say nothing of a call's result.
    pub shallow: bool,
    /// Its findings are never reported by default, so nothing is spent on them.
    #[serde(skip)]
    pub audit_only: bool,
}
