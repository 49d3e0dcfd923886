//! Why there is no answer.

/// Each reads as a clause, for a report to give as the reason.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Setup(String),
    #[error("the endpoint cannot be reached: {0}")]
    Unreachable(String),
    #[error("the endpoint did not answer in time")]
    TimedOut,
    #[error("the endpoint refused the key (HTTP {0})")]
    Denied(u16),
    #[error("the account's credit is spent")]
    CreditSpent,
    #[error("the endpoint answered HTTP {status}{}{message}", if message.is_empty() { "" } else { ": " })]
    Status { status: u16, message: String },
    #[error("the model refused to answer")]
    Refused,
    #[error("the answer was cut off")]
    CutOff,
    #[error("the endpoint read only part of the prompt; give it a larger window")]
    PromptCut,
    #[error("the answer is malformed: {0}")]
    Malformed(String),
    #[error("the token budget is spent")]
    BudgetSpent,
    #[error("the deadline passed")]
    Deadline,
}

impl Failure {
    pub(crate) fn malformed(why: &str) -> Self {
        Self::Malformed(why.to_owned())
    }

    /// Whether the same request may succeed a moment later.
    pub(crate) fn is_passing(&self) -> bool {
        matches!(
            self,
            Self::Unreachable(_)
                | Self::TimedOut
                | Self::Status { status: 408 | 429 | 500..=599, .. }
        )
    }

    /// Whether every other request would fail in the same way.
    pub(crate) fn is_final(&self) -> bool {
        matches!(
            self,
            Self::Denied(_) | Self::CreditSpent | Self::Status { status: 300..=399 | 404, .. }
        )
    }
}
