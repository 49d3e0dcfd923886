//! Which shard a task of a Slurm array or a pod of a Kubernetes Indexed Job is.

use super::Shard;
use crate::{Error, Result};

/// Kubernetes tells a pod its index and not how many there are, and Slurm knows only the tasks of
/// one submission.
const COUNT: &str = "SLUICE_SHARD_COUNT";

type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Shard {
    /// The shard that a scheduler has given this process, if any.
    pub fn from_scheduler() -> Result<Option<Self>> {
        let environment = |name: &str| Some(std::env::var_os(name)?.to_string_lossy().into_owned());
        given_by(&environment).map_err(Error::Usage)
    }
}

fn given_by(environment: Environment) -> Result<Option<Shard>, String> {
    if let Some(task) = number(environment, "SLURM_ARRAY_TASK_ID")? {
        return match number(environment, COUNT)? {
            Some(count) => Shard::new(task, count).map(Some),
            None => place_in_array(environment, task).map(Some),
        };
    }
    let Some(index) = number(environment, "JOB_COMPLETION_INDEX")? else { return Ok(None) };
    let count = number(environment, COUNT)?.ok_or_else(|| {
        format!(
            "this is a pod of an Indexed Job: set {COUNT} to its `completions`, or give --shard"
        )
    })?;
    Shard::new(index.saturating_add(1), count).map(Some)
}

/// Only evenly spaced indices tell a task its place. A list such as `1,2,5` does not.
fn place_in_array(environment: Environment, task: usize) -> Result<Shard, String> {
    let read = |name: &str| number(environment, &format!("SLURM_ARRAY_TASK_{name}"));
    let advice = format!("give --shard, or set {COUNT} to take each index for a shard's number");
    let (Some(first), Some(count)) = (read("MIN")?, read("COUNT")?) else {
        return Err(format!("SLURM_ARRAY_TASK_MIN or SLURM_ARRAY_TASK_COUNT is not set; {advice}"));
    };
    let step = read("STEP")?.unwrap_or(1).max(1);
    let number_of = |index: usize| {
        let offset = index.checked_sub(first).filter(|offset| offset % step == 0)?;
        (offset / step).checked_add(1)
    };
    let is_even = read("MAX")?.is_none_or(|last| number_of(last) == Some(count));
    match number_of(task) {
        Some(number) if is_even => Shard::new(number, count),
        _ => Err(format!("the indices of this Slurm array are not evenly spaced; {advice}")),
    }
}

fn number(environment: Environment, name: &str) -> Result<Option<usize>, String> {
    let text = environment(name).filter(|text| !text.trim().is_empty());
    let parse = |text: String| text.trim().parse().map_err(|_| format!("{name} is not a number"));
    text.map(parse).transpose()
}

#[cfg(test)]
mod tests {
    /// `NAME=VALUE` words, in which `_` at the start stands for `SLURM_ARRAY_TASK_`.
    #[track_caller]
    fn check(variables: &str, expected: &str) {
        let environment = |name: &str| {
            let name = name.trim_start_matches("SLURM_ARRAY_TASK");
            let mut pairs = variables.split(' ').filter_map(|word| word.split_once('='));
            pairs.find(|(known, _)| *known == name).map(|(_, value)| value.to_owned())
        };
        let outcome = super::given_by(&environment).map_or_else(
            |cause| cause,
            |shard| shard.map_or("none".to_owned(), |shard| format!("is {shard}")),
        );
        assert!(outcome.contains(expected), "{outcome}");
    }

    #[test]
    fn a_slurm_task_is_placed_by_the_minimum_and_the_step() {
        check("_ID=0 _MIN=0 _MAX=3 _STEP=1 _COUNT=4", "is 1/4");
        check("_ID=4 _MIN=1 _MAX=4 _STEP=1 _COUNT=4", "is 4/4");
        check("_ID=15 _MIN=10 _MAX=20 _STEP=5 _COUNT=3", "is 2/3");
        check("_ID=7 _MIN=7 _MAX=7 _STEP=0 _COUNT=1", "is 1/1");
        check("_ID=2 _MIN=1 _MAX=5 _STEP=1 _COUNT=3", "not evenly spaced");
        check("_ID=4 _MIN=1 _MAX=7 _STEP=2 _COUNT=4", "not evenly spaced");
        check("_ID=4", "is not set");
        check("_ID=x", "SLURM_ARRAY_TASK_ID is not a number");
    }

    #[test]
    fn some_shards_can_be_submitted_again() {
        check("_ID=5 _MIN=2 _MAX=5 _STEP=3 _COUNT=2 SLUICE_SHARD_COUNT=8", "is 5/8");
    }

    #[test]
    fn a_pod_counts_from_zero_and_must_be_told_the_count() {
        check("JOB_COMPLETION_INDEX=0 SLUICE_SHARD_COUNT=3", "is 1/3");
        check("JOB_COMPLETION_INDEX=3 SLUICE_SHARD_COUNT=3", "no shard 4/3");
        check("JOB_COMPLETION_INDEX=0", "set SLUICE_SHARD_COUNT");
        check("JOB_COMPLETION_INDEX= SLUICE_SHARD_COUNT=3", "none");
    }
}
