//! How much a client may ask, and for how long.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use crate::Failure;
use crate::endpoint::variable;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Requests under way at one time.
    pub concurrency: usize,
    /// Tokens that all prompts and answers together may take.
    pub budget: u64,
    /// Tokens that one answer may take, thinking included.
    pub answer_tokens: u64,
    /// Tries of one request, the first included.
    pub attempts: u32,
    /// For one try.
    pub timeout: Duration,
    /// Nothing is sent or awaited after this.
    pub deadline: Option<Instant>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            concurrency: 4,
            budget: 2_000_000,
            answer_tokens: 4096,
            attempts: 3,
            timeout: Duration::from_secs(120),
            deadline: None,
        }
    }
}

impl Limits {
    /// The defaults, but for what the `SLUICE_LLM_` variables say.
    pub fn from_env() -> Result<Self, Failure> {
        let usual = Self::default();
        let seconds = |count: u32| Duration::from_secs(count.into());
        Ok(Self {
            concurrency: number("SLUICE_LLM_JOBS")?.map_or(usual.concurrency, |it| it as usize),
            budget: number("SLUICE_LLM_BUDGET")?.map_or(usual.budget, u64::from),
            answer_tokens: number("SLUICE_LLM_ANSWER_TOKENS")?
                .map_or(usual.answer_tokens, u64::from),
            attempts: number("SLUICE_LLM_ATTEMPTS")?.unwrap_or(usual.attempts),
            timeout: number("SLUICE_LLM_TIMEOUT")?.map_or(usual.timeout, seconds),
            deadline: None,
        })
    }

    /// As much of `wanted` as comes before the deadline.
    pub(crate) fn time_left(&self, wanted: Duration) -> Result<Duration, Failure> {
        let Some(deadline) = self.deadline else { return Ok(wanted) };
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() { Err(Failure::Deadline) } else { Ok(left.min(wanted)) }
    }
}

fn number(name: &str) -> Result<Option<u32>, Failure> {
    let wrong = |_| Failure::Setup(format!("{name} must be a whole number above 0"));
    variable(name).map(|text| text.parse().map(NonZeroU32::get).map_err(wrong)).transpose()
}
