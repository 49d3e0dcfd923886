//! Admits requests within the concurrency and the budget, and counts what they take.

use std::ops::AddAssign;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::{Failure, Limits};

/// A request is not worth sending with less room than this for its answer.
const SHORTEST_ANSWER: u64 = 128;
/// After this many requests in a row have used up their tries, the endpoint is taken to be down.
const OUTAGE: u32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Every try counts.
    pub requests: u64,
    /// Estimated where the server does not say.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// For how long any request was under way.
    pub time: Duration,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.time += other.time;
    }
}

#[derive(Default)]
pub(crate) struct Meter {
    state: Mutex<State>,
    released: Condvar,
}

#[derive(Default)]
struct State {
    usage: Usage,
    under_way: usize,
    /// The most that the requests under way can still take.
    reserved: u64,
    busy_since: Option<Instant>,
    failures_in_a_row: u32,
    /// Why nothing more is sent.
    stopped: Option<Failure>,
}

impl Meter {
    /// Waits for a turn. What others have reserved delays a request but never fails it.
    pub fn admit(&self, limits: &Limits, prompt: u64, answer: u64) -> Result<Turn<'_>, Failure> {
        let mut state = self.state();
        loop {
            if let Some(failure) = &state.stopped {
                return Err(failure.clone());
            }
            let patience = limits.time_left(limits.timeout)?;
            let spent = state.usage.input_tokens.saturating_add(state.usage.output_tokens);
            let room = (limits.budget.checked_sub(spent.saturating_add(prompt)))
                .filter(|room| *room >= answer.min(SHORTEST_ANSWER))
                .ok_or(Failure::BudgetSpent)?;
            let fits = state.under_way < limits.concurrency && state.reserved + answer <= room;
            if fits || state.under_way == 0 {
                let answer_tokens = answer.min(room);
                let reserved = prompt + answer_tokens;
                state.under_way += 1;
                state.reserved += reserved;
                state.busy_since.get_or_insert_with(Instant::now);
                return Ok(Turn { meter: self, answer_tokens, reserved });
            }
            let waited = self.released.wait_timeout(state, patience);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    pub fn count_request(&self) {
        self.state().usage.requests += 1;
    }

    /// Takes note of how a request ended, after all its tries.
    pub fn observe(&self, failure: Option<&Failure>) {
        let mut state = self.state();
        let is_passing = failure.is_some_and(Failure::is_passing);
        state.failures_in_a_row = if is_passing { state.failures_in_a_row + 1 } else { 0 };
        if state.failures_in_a_row >= OUTAGE || failure.is_some_and(Failure::is_final) {
            state.stopped = failure.cloned();
        }
    }

    pub fn usage(&self) -> Usage {
        self.state().usage
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Leave to send one request, until it is dropped.
pub(crate) struct Turn<'a> {
    meter: &'a Meter,
    pub answer_tokens: u64,
    reserved: u64,
}

impl Turn<'_> {
    pub fn charge(self, input_tokens: u64, output_tokens: u64) {
        self.meter.state().usage += Usage { input_tokens, output_tokens, ..Usage::default() };
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.meter.state();
        state.under_way -= 1;
        state.reserved -= self.reserved;
        if state.under_way == 0
            && let Some(since) = state.busy_since.take()
        {
            state.usage.time += since.elapsed();
        }
        self.meter.released.notify_all();
    }
}
