//! Replacements in one file's text, and how they add up.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    /// Bytes of the decoded text, to which findings' positions refer too.
    pub range: Range<usize>,
    /// A bare LF in it becomes the file's own line ending.
    pub replacement: String,
}

/// Edits of one text, in order, of which no two overlap.
#[derive(Clone, Debug, Default)]
pub(crate) struct Edits(Vec<Edit>);

impl Edits {
    pub fn iter(&self) -> std::slice::Iter<'_, Edit> {
        self.0.iter()
    }

    pub fn admits(&self, edit: &Edit) -> bool {
        self.iter().all(|other| other == edit || !overlap(&other.range, &edit.range))
    }

    /// Of one that is admitted. Equal edits count once, and insertions at one offset keep their order.
    pub fn add(&mut self, edit: Edit) {
        let order = |it: &Edit| (it.range.start, it.range.end);
        if !self.0.contains(&edit) {
            self.0.insert(self.0.partition_point(|other| order(other) <= order(&edit)), edit);
        }
    }

    pub fn touch(&self, range: &Range<usize>) -> bool {
        self.iter().any(|edit| overlap(&edit.range, range))
    }

    /// Each edit with the range that its replacement has in the edited text.
    pub fn placed(&self) -> impl Iterator<Item = (&Edit, Range<usize>)> {
        self.iter().scan((0, 0), |(old_end, new_end), edit| {
            let start = *new_end + edit.range.start - *old_end;
            (*old_end, *new_end) = (edit.range.end, start + edit.replacement.len());
            Some((edit, start..*new_end))
        })
    }

    /// Where the character at an offset ends up. One that is replaced goes to the start of its
    /// replacement.
    pub fn moved(&self, offset: usize) -> usize {
        match self.placed().take_while(|(edit, _)| edit.range.start <= offset).last() {
            None => offset,
            Some((edit, new)) if offset < edit.range.end => new.start,
            Some((edit, new)) => new.end + offset - edit.range.end,
        }
    }
}

/// An empty range overlaps one that it lies strictly inside.
pub(crate) fn overlap(left: &Range<usize>, right: &Range<usize>) -> bool {
    left.start < right.end && right.start < left.end
}

#[cfg(test)]
pub(crate) fn edit(range: Range<usize>, replacement: &str) -> Edit {
    Edit { range, replacement: replacement.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_edits_merge_and_others_must_not_overlap() {
        let mut edits = Edits::default();
        for edit in [edit(4..6, "x"), edit(4..4, "b"), edit(4..4, "a"), edit(4..4, "b")] {
            edits.add(edit);
        }
        assert_eq!(Vec::from_iter(edits.iter().map(|it| &it.replacement)), ["b", "a", "x"]);
        assert!(edits.admits(&edit(6..7, "")) && edits.admits(&edit(4..6, "x")));
        assert!(!edits.admits(&edit(5..5, "y")) && !edits.admits(&edit(4..6, "y")));
        assert_eq!([3, 4, 5, 6].map(|offset| edits.moved(offset)), [3, 6, 6, 7]);
    }
}
