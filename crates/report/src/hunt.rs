//! What every format says in words of a hunt.

use sluice_finding::{Dropped, Hunt, ScanResult, counted};

use crate::tally;

/// A sentence for each reason why some of the hunt was not done.
pub fn hunt_warnings(result: &ScanResult) -> Vec<String> {
    let Some(hunt) = &result.hunt else { return Vec::new() };
    let unsorted = hunt.suspicions.iter().filter_map(|it| match &it.outcome {
        Err(Dropped::Unsorted(why)) => Some(why),
        _ => None,
    });
    let mut warnings: Vec<String> = tally(&hunt.failures)
        .iter()
        .map(|(why, _)| format!("the hunt did not run: {why}"))
        .collect();
    let unexplored = tally(hunt.explorations.iter().filter_map(|it| it.failure.as_ref()));
    warnings.extend(
        unexplored
            .into_iter()
            .map(|(why, count)| format!("the hunt failed in {}: {why}", counted(count, "place"))),
    );
    warnings.extend(tally(unsorted).into_iter().map(|(why, count)| {
        format!("the hunt left {} unsorted, and so unreported: {why}", counted(count, "suspicion"))
    }));
    warnings.extend((hunt.left_out > 0).then(|| {
        format!("the hunt left out {}; --hunt-limit allows more", counted(hunt.left_out, "place"))
    }));
    warnings
}

/// A part of the summary.
pub(crate) fn total(hunt: &Hunt) -> String {
    let explored = hunt.explorations.iter().filter(|it| it.failure.is_none()).count();
    let reported = hunt.suspicions.iter().filter(|it| it.outcome.is_ok()).count();
    let suspicions = counted(hunt.suspicions.len(), "suspicion");
    format!("hunted in {}, and kept {reported} of {suspicions}", counted(explored, "place"))
}
