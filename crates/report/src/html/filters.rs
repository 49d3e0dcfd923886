//! The controls that `filters.js` works. They stay hidden unless it runs.

use maud::{Markup, html};
use sluice_finding::Finding;

use super::rules::Rules;
use crate::{printable, tally};

/// How many paths are offered as the reader types one.
const MAX_SUGGESTED_PATHS: usize = 200;

pub(super) fn controls(findings: &[Finding], rules: &Rules<'_>) -> Markup {
    let weaknesses = tally(findings.iter().map(|it| rules.number(it)));
    let mut paths = tally(findings.iter().map(|it| &it.location.path));
    paths.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    html! {
        form #filters .screen-only hidden {
            @for (severity, count) in tally(findings.iter().map(|it| it.severity)).iter().rev() {
                label class=(severity) {
                    input type="checkbox" name="severity" value=(severity) checked;
                    span.badge { (count) " " (severity) }
                }
            }
            select name="weakness" aria-label="Weakness" {
                option value="" { "Every weakness" }
                @for (number, count) in weaknesses {
                    option value=(number) { (printable(&rules.name(number))) " (" (count) ")" }
                }
            }
            input type="search" name="file" list="paths" aria-label="File" placeholder="Part of a path";
            datalist #paths {
                @for (path, _) in paths.iter().take(MAX_SUGGESTED_PATHS) {
                    option value=(printable(&path.to_string())) {}
                }
            }
            button type="button" name="fold" { "Fold or unfold" }
            output name="shown" {}
        }
    }
}
