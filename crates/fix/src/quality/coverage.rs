//! Which lines the tests ran, from LCOV, a Go profile, or the XML of Cobertura, JaCoCo or Clover.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use sluice_finding::{LineIndex, counted};

use crate::outcome::Quality;
use crate::patch::{Changes, Edited};
use crate::{imports, pattern};

/// What a patch loses if the tests run none of its lines.
const POINTS: usize = 50;
/// Of one block in a Go profile.
const MAX_BLOCK_LINES: u32 = 10_000;

/// Each format's way to start a file, and to count the runs of some lines.
static RECORD: LazyLock<Regex> = LazyLock::new(|| {
    let records = r#"(?mx) ^SF:(?<lcov>[^\r\n]+) | ^DA:(?<line>\d+),(?<runs>\d+)
        | ^(?<go>[^\s:]+):(?<first>\d+)\.\d+,(?<last>\d+)\.\d+\ \d+\ (?<count>\d+)
        | <(?<tag>package|class|sourcefile|file|line)\s(?<attributes>[^>]*)>"#;
    pattern(records)
});
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([\w-]+)="([^"]*)""#));

/// For each file, its executable lines and whether they ran.
#[derive(Debug, Default)]
pub(crate) struct Coverage(BTreeMap<String, BTreeMap<u32, bool>>);

impl Coverage {
    pub fn read(report: &str) -> Self {
        let (mut coverage, mut package, mut file) = (Self::default(), "", String::new());
        for record in RECORD.captures_iter(report) {
            let group = |name| record.name(name).map(|it| it.as_str());
            let attribute = |names: &[&str]| {
                let mut all =
                    ATTRIBUTE.captures_iter(group("attributes")?).map(|it| it.extract().1);
                all.find(|[name, _]| names.contains(name)).map(|[_, value]| value)
            };
            let named = match group("tag") {
                Some("package") => {
                    package = attribute(&["name"]).unwrap_or_default();
                    continue;
                }
                Some("sourcefile") => attribute(&["name"]).map(|name| format!("{package}/{name}")),
                Some("class") => attribute(&["filename"]).map(str::to_owned),
                Some("file") => attribute(&["path"]).or(attribute(&["name"])).map(str::to_owned),
                _ => group("lcov").or(group("go")).map(str::to_owned),
            };
            file = named.unwrap_or(file);
            let number = |text: Option<&str>| text?.parse::<u32>().ok();
            let first =
                number(group("line").or(group("first")).or(attribute(&["number", "nr", "num"])));
            let runs = group("runs").or(group("count")).or(attribute(&["hits", "ci", "count"]));
            let (Some(first), Some(runs)) = (first, runs) else { continue };
            let last =
                number(group("last")).unwrap_or(first).min(first.saturating_add(MAX_BLOCK_LINES));
            let lines = coverage
                .0
                .entry(file.trim().trim_start_matches("./").replace('\\', "/"))
                .or_default();
            (first..=last).for_each(|line| *lines.entry(line).or_default() |= runs != "0");
        }
        coverage
    }

    /// Deducts for the lines of one patch that did not run. `files` hold other patches too.
    pub fn rate(&self, patch: &Changes, files: &[Edited<'_>], quality: &mut Quality) {
        let (mut ran, mut all) = (0, 0);
        for file in files {
            let Some(own) = patch.of(&file.after.path) else { continue };
            let lines = LineIndex::new(&file.after.text);
            let line = |offset| lines.position(offset).line;
            let placed = file.edits.placed().filter(|(edit, _)| own.iter().any(|it| it == *edit));
            // An import always runs, and a deleted line never does.
            let placed = placed.filter(|(edit, new)| {
                let is_deletion =
                    new.is_empty() && file.before.text[edit.range.clone()].ends_with('\n');
                let start = new.end - edit.replacement.trim_start().len();
                !is_deletion && !imports::is_import(&file.after.text[lines.line_around(start)])
            });
            let edited =
                placed.map(|(_, it)| line(it.start)..=line(it.end.saturating_sub(1).max(it.start)));
            let known = self.of(&file.after.path.to_string());
            // A line that is not listed continues a statement, or declares something.
            let statements = edited.flat_map(|edited| match known {
                None => Vec::from_iter(edited.map(|line| (line, false))),
                Some(known) => {
                    let listed =
                        known.range(edited.clone()).map(|(&line, &has_run)| (line, has_run));
                    let above = known.range(..=edited.start()).next_back();
                    listed.chain(above.map(|(&line, &has_run)| (line, has_run))).collect()
                }
            });
            let statements = BTreeSet::from_iter(statements);
            ran += statements.iter().filter(|(_, has_run)| *has_run).count();
            all += statements.len();
        }
        let found = match all {
            _ if self.0.is_empty() => {
                "the coverage command wrote no report in a known format".to_owned()
            }
            _ => format!("the tests run {ran} of its {}", counted(all, "line")),
        };
        match (POINTS * (all - ran)).checked_div(all) {
            Some(points @ 1..) => quality.deductions.push((points as u32, found)),
            _ => quality.coverage = Some(found),
        }
    }

    /// Reports name files from other directories than the project's top, so the one that shares
    /// the longest end with the path is taken, if either is the end of the other.
    fn of(&self, path: &str) -> Option<&BTreeMap<u32, bool>> {
        let shared = |name: &str| {
            let pairs = name.rsplit('/').filter(|it| !it.is_empty()).zip(path.rsplit('/'));
            pairs.clone().all(|(left, right)| left == right).then(|| pairs.count())
        };
        let fits = self.0.iter().filter_map(|(name, lines)| Some((shared(name)?, name, lines)));
        let fits = fits.filter(|(count, ..)| *count > 0);
        fits.max_by_key(|(count, name, _)| (*count, std::cmp::Reverse(name.len()))).map(|it| it.2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_gives_the_same_lines() {
        for report in [
            "SF:other/a.x\nDA:3,0\nend_of_record\nSF:./src/p/a.x \r\nDA:3,2\nDA:4,0\nend_of_record\n",
            "mode: set\nexample.org/m/src/p/a.x:3.2,3.9 1 1\nexample.org/m/src/p/a.x:3.9,4.1 1 0\n",
            r#"<class name="a" filename="p/a.x"><line number="3" hits="1"/><line hits="0" number="4"/>"#,
            r#"<package name="p"><class name="p/a"/><sourcefile name="a.x"><line nr="3" mi="0" ci="5"/><line nr="4" mi="2" ci="0"/>"#,
            r#"<file name="src/p/a.x"><class name="A"/><line num="3" type="stmt" count="1"/><line num="4" count="0"/>"#,
        ] {
            let coverage = Coverage::read(report);
            assert_eq!(coverage.of("src/p/a.x"), Some(&[(3, true), (4, false)].into()), "{report}");
            assert_eq!(coverage.of("src/p/b.x"), None);
        }
    }
}
