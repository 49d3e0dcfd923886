//! From a model's answer to edits.
//!
//! The model has seen only masked text, so its quotations are looked for in that. Of each, only
//! the part that differs is replaced, which leaves a secret or an unreadable byte beside it alone.

use std::ops::Range;
use std::sync::Arc;

use regex::Regex;
use serde::{Deserialize, Serialize};
use sluice_finding::LineIndex;
use sluice_llm::Schema;
use sluice_rules::secrets::Mask;
use sluice_triage::{Context, Index};

use crate::edit::Edit;
use crate::patch::{Author, Changes, Patch};
use crate::source::Source;
use crate::tree::Tree;
use crate::{diff, imports, secrecy};

const MAX_TITLE_CHARS: usize = 72;
const MAX_EXPLANATION_CHARS: usize = 600;
const MAX_EDITS: usize = 50;
/// What masking writes.
const COVERS: [char; 4] = ['*', '·', '•', '🞄'];

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Answer {
    explanation: String,
    title: String,
    pub edits: Vec<Replacement>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Replacement {
    path: String,
    line: i64,
    old: String,
    new: String,
}

impl Answer {
    pub fn schema() -> Schema {
        let edit = Schema::object([
            ("path", Schema::Text),
            ("line", Schema::Integer),
            ("old", Schema::Text),
            ("new", Schema::Text),
        ]);
        Schema::object([
            ("explanation", Schema::Text),
            ("title", Schema::Text),
            ("edits", Schema::list(edit)),
        ])
    }

    pub fn explanation(&self, index: &Index) -> String {
        index.one_line(&self.explanation, MAX_EXPLANATION_CHARS)
    }

    /// An error is a clause for the model.
    pub fn patch(
        &self,
        tree: &Tree,
        index: &Index,
        context: &Context,
        mask: &Mask,
    ) -> Result<Patch, String> {
        if self.edits.len() > MAX_EDITS {
            return Err(format!("it has more than {MAX_EDITS} edits"));
        }
        let mut edits: Vec<(Arc<Source>, Edit)> = Vec::new();
        for replacement in &self.edits {
            let named = replacement.path.trim_start_matches("./");
            let mut shown = context.regions().map(|region| &region.path);
            let path = shown.find(|path| path.to_string() == named).ok_or_else(|| {
                format!(
                    "it edits {}, which is not among the files shown",
                    index.one_line(named, 200)
                )
            })?;
            let source = tree.source(path)?;
            let found = replacement.edits(&source.text, &secrecy::masked(&source, mask));
            let found = found
                .map_err(|problem| format!("{problem}, in {path} at line {}", replacement.line))?;
            edits.extend(found.into_iter().map(|edit| (source.clone(), edit)));
        }
        Ok(Patch {
            author: Author::Model,
            title: index.one_line(&self.title, MAX_TITLE_CHARS),
            notes: vec![self.explanation(index)],
            files: Changes::new(edits)?,
        })
    }
}

impl Replacement {
    fn edits(&self, text: &str, masked: &str) -> Result<Vec<Edit>, &'static str> {
        let (old, new) = (self.old.replace("\r\n", "\n"), self.new.replace("\r\n", "\n"));
        if old.trim().is_empty() {
            return Ok(vec![imports::insert(masked, &new)]);
        }
        let (old, new) = (old.trim_end_matches('\n'), new.trim_end_matches('\n'));
        let found = self.find(old, masked).ok_or("the `old` text does not occur")?;
        let old = &masked[found.clone()];
        let (old_lines, new_lines) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
        let starts: Vec<usize> =
            std::iter::once(0).chain(old.match_indices('\n').map(|it| it.0 + 1)).collect();
        let end_of = |at: usize| found.start + starts[at] + old_lines[at].len();
        let edits = diff::hunks(&old_lines, &new_lines).into_iter().map(|(removed, added)| {
            let lines = &new_lines[added];
            let (range, replacement): (_, String) = match starts.get(removed.end) {
                Some(end) => {
                    let range = found.start + starts[removed.start]..found.start + end;
                    (range, lines.iter().map(|line| format!("{line}\n")).collect())
                }
                None if removed.start == 0 => (found.clone(), lines.join("\n")),
                // The last line has no ending of its own, so each takes the one before it.
                None => {
                    let range = end_of(removed.start - 1)..found.end;
                    (range, lines.iter().map(|line| format!("\n{line}")).collect())
                }
            };
            let edit = narrowed(masked, range, &replacement);
            let covers_secret = text[edit.range.clone()] != masked[edit.range.clone()];
            let is_copied = covers_secret && edit.replacement.contains(COVERS);
            if is_copied { Err("it would write a mask over a secret") } else { Ok(edit) }
        });
        edits.collect()
    }

    /// The occurrence that is nearest to the line that the model named.
    fn find(&self, old: &str, masked: &str) -> Option<Range<usize>> {
        let pattern = Vec::from_iter(old.split('\n').map(regex::escape)).join(r"\r?\n");
        let lines = LineIndex::new(masked);
        let distance = |at: usize| i64::from(lines.position(at).line).abs_diff(self.line);
        let pattern = Regex::new(&pattern).ok()?;
        pattern.find_iter(masked).min_by_key(|it| distance(it.start())).map(|it| it.range())
    }
}

/// Less what the old and the new text share at either end.
fn narrowed(text: &str, range: Range<usize>, new: &str) -> Edit {
    fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
        let is_same = |&(old, new): &(char, char)| old == new && old != '\n';
        pairs.take_while(is_same).map(|(it, _)| it.len_utf8()).sum()
    }
    let (mut old, mut new) = (&text[range.clone()], new);
    if let (Some(left), Some(right)) = (old.strip_suffix('\n'), new.strip_suffix('\n')) {
        (old, new) = (left.strip_suffix('\r').unwrap_or(left), right);
    }
    let mut start = range.start;
    if let Some(right) = new.strip_prefix('\n')
        && let Some(left) = old.strip_prefix('\n').or(old.strip_prefix("\r\n"))
    {
        start += old.len() - left.len();
        (old, new) = (left, right);
    }
    let head = shared(old.chars().zip(new.chars()));
    let tail = shared(old[head..].chars().rev().zip(new[head..].chars().rev()));
    Edit {
        range: start + head..start + old.len() - tail,
        replacement: new[head..new.len() - tail].to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn replaced(
        text: &str,
        masked: &str,
        line: i64,
        old: &str,
        new: &str,
    ) -> Result<String, &'static str> {
        let replacement =
            Replacement { path: String::new(), line, old: old.into(), new: new.into() };
        let source = Arc::new(Source::of("a.py", text));
        let edits = replacement.edits(text, masked)?.into_iter().map(|it| (source.clone(), it));
        let changes = Changes::new(edits).unwrap();
        Ok(changes.made().unwrap().first().map_or(text, |it| &it.after.text).to_owned())
    }

    #[test]
    fn a_secret_is_kept_or_removed_but_never_masked() {
        let with = |old, new| replaced("f(a, 'key', b)\n", "f(a, '***', b)\n", 1, old, new);
        assert_eq!(with("f(a, '***', b)", "f(g(a), '***', b)").unwrap(), "f(g(a), 'key', b)\n");
        assert_eq!(with("f(a, '***', b)", "f(a, env(), b)").unwrap(), "f(a, env(), b)\n");
        assert!(with("f(a, '***', b)", "g(a, '***', c)").is_err());
        assert!(with("'key'", "x").is_err());
    }

    #[test]
    fn the_line_tells_twins_apart() {
        assert_eq!(replaced("a\nb\na\n", "a\nb\na\n", 3, "a", "c").unwrap(), "a\nb\nc\n");
    }

    #[test]
    fn an_import_goes_below_what_opens_the_file() {
        for (text, expected) in [
            (
                "'''Doc.'''\nimport a\n\nimport b\nf()\nimport c\n",
                "'''Doc.'''\nimport a\n\nimport b\nX\nf()\nimport c\n",
            ),
            ("package a\r\nimport (\r\n)\r\n", "package a\r\nX\r\nimport (\r\n)\r\n"),
            ("f()\n", "X\nf()\n"),
        ] {
            assert_eq!(replaced(text, text, 1, "", "X").unwrap(), expected);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_edits_give_the_new_text(
            old in "[abé]{1,2}(\n[abé]{1,2}){0,4}",
            new in "[abé]{1,2}(\n[abé]{1,2}){0,4}",
            ending in "\r?\n",
        ) {
            let file = |middle: &str| format!("<\n{middle}\n>").replace('\n', &ending);
            prop_assert_eq!(replaced(&file(&old), &file(&old), 2, &old, &new), Ok(file(&new)));
        }
    }
}
