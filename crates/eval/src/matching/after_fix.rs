//! Whether a scanner that found a flaw also sees that the fix removed it.

use similar::{DiffTag, TextDiff};

use super::targets::{self, Target};
use super::{Finding, FixRule, Matched, paths};
use crate::task::{Side, Task};
use crate::{benchmarks, files};

/// `None` if the answer needs a tree that is not here.
pub fn is_recognised(task: &Task, before: &Matched, after: &[Finding]) -> Option<bool> {
    let rules = benchmarks::rules(task);
    if rules.fix == FixRule::FewerAlerts {
        let alerts = |findings: &[Finding], hit: &Finding| {
            findings.iter().filter(|found| found.rule_id == hit.rule_id).count()
        };
        return Some(
            before.tp.iter().any(|hit| alerts(after, hit) < alerts(&before.findings, hit)),
        );
    }
    let targets = targets::of(task);
    let after = paths::with_labelled(after, &targets, rules.paths);
    let text = |side, path| files::read_text(&task.tree(side)?.source_root.join(path)).ok();
    for target in &targets {
        if !after.iter().any(|found| target.fits_file_and_cwe(found, rules)) {
            continue;
        }
        let Some(lines) = target.lines else { return Some(false) };
        let (old, new) = (text(Side::Vulnerable, &target.path)?, text(Side::Fixed, &target.path)?);
        let Some(lines) = follow(lines, &old, &new) else { continue };
        let moved = Target { lines: Some(lines), ..target.clone() };
        if after.iter().any(|found| moved.is_hit_by(found, rules)) {
            return Some(false);
        }
    }
    Some(true)
}

/// Where some lines are after an edit, with whatever replaced them; nowhere if all were deleted.
pub fn follow((first, last): (u32, u32), old: &str, new: &str) -> Option<(u32, u32)> {
    let wanted = (first as usize).saturating_sub(1)..last as usize;
    let diff = TextDiff::from_lines(old, new);
    let pieces = diff.ops().iter().filter_map(|operation| {
        let (tag, old, new) = operation.as_tag_tuple();
        let shared = old.start.max(wanted.start)..old.end.min(wanted.end);
        let shift = |index| index - old.start + new.start;
        match tag {
            DiffTag::Equal if !shared.is_empty() => Some(shift(shared.start)..shift(shared.end)),
            DiffTag::Replace if !shared.is_empty() => Some(new),
            _ => None,
        }
    });
    let whole = pieces.reduce(|earlier, later| earlier.start..later.end)?;
    Some((whole.start as u32 + 1, whole.end as u32))
}

#[cfg(test)]
mod tests {
    use super::follow;

    #[test]
    fn lines_are_followed_through_an_edit() {
        let old = "a\nb\nc\nd\n";
        assert_eq!(follow((2, 3), old, "new\na\nb\nguard\nc\nd\n"), Some((3, 5)));
        assert_eq!(follow((2, 2), old, "a\nx\ny\nc\nd\n"), Some((2, 3)));
        assert_eq!(follow((2, 3), old, "a\nd\n"), None);
    }
}
