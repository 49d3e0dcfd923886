//! Chooses the patches that can be made side by side. The others wait for the next round, in which
//! they are written again.

use std::collections::{HashMap, HashSet};

use sluice_finding::ReportPath;

use crate::imports;
use crate::patch::Changes;

/// Of patches with their numbers, the numbers of those that go together. There is at least one.
pub(crate) fn compatible<'a>(patches: impl Iterator<Item = (usize, &'a Changes)>) -> Vec<usize> {
    let mut together = Changes::default();
    let apart = Vec::from_iter(patches.filter(|(_, patch)| together.absorb(patch)));

    // Whoever removes the last use of an import must know it, and nobody may add a use meanwhile.
    // So of the patches that take a use away, the last is made alone.
    let mut imported = HashMap::<&ReportPath, HashSet<&str>>::new();
    let mut mentions = HashMap::<(&ReportPath, &str), Vec<(usize, isize)>>::new();
    for &(number, patch) in &apart {
        for (source, edits) in patch.iter() {
            let names = || imports::paragraphs(&source.text).flat_map(words).collect();
            let imported = imported.entry(&source.path).or_insert_with(names);
            let mut gains = HashMap::<&str, isize>::new();
            for edit in edits.iter() {
                let removed = words(&source.text[edit.range.clone()]).map(|word| (word, -1));
                let all = removed.chain(words(&edit.replacement).map(|word| (word, 1)));
                for (word, gain) in all.filter(|(word, _)| imported.contains(word)) {
                    *gains.entry(word).or_default() += gain;
                }
            }
            for (word, gain) in gains {
                mentions.entry((&source.path, word)).or_default().push((number, gain));
            }
        }
    }
    let mut mentions = Vec::from_iter(mentions);
    mentions.sort_unstable();
    let mut waiting = HashSet::new();
    for (_, patches) in mentions {
        let last = patches.iter().rfind(|(_, gain)| *gain < 0).map(|(number, _)| *number);
        if patches.iter().filter(|(number, _)| !waiting.contains(number)).count() > 1 {
            waiting.extend(last);
        }
    }
    apart.into_iter().map(|(number, _)| number).filter(|it| !waiting.contains(it)).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::edit::edit;
    use crate::source::Source;

    fn chosen(text: &str, patches: &[&[(&str, &str)]]) -> Vec<usize> {
        let source = Arc::new(Source::of("a.py", text));
        let patches = Vec::from_iter(patches.iter().map(|pairs| {
            let edits = pairs.iter().map(|(old, new)| {
                let start = text.find(old).unwrap();
                (source.clone(), edit(start..start + old.len(), new))
            });
            Changes::new(edits).unwrap()
        }));
        compatible(patches.iter().enumerate())
    }

    #[test]
    fn an_overlapping_patch_waits() {
        assert_eq!(chosen("f(a, b)", &[&[("a", "x")], &[("(a", "(y")], &[("b", "z")]]), [0, 2]);
    }

    #[test]
    fn the_patch_that_may_orphan_an_import_waits() {
        let text = "import os\n\nos.a()\nos.b()\nos.c()\nkey = 1\n";
        assert_eq!(chosen(text, &[&[("os.a", "a")], &[("os.b", "b")], &[("os.c", "c")]]), [0, 1]);
        assert_eq!(chosen(text, &[&[("import os\n", ""), ("os.a", "a")], &[("1", "os.key")]]), [1]);
        assert_eq!(chosen(text, &[&[("os.a", "a")], &[("1", "2")]]), [0, 1]);
    }
}
