//! The lines that differ between two versions of a file. Lines count from 1.

use std::ops::{Range, RangeInclusive};

use similar::{Algorithm, DiffTag};

use super::Side;

pub(super) struct LineDiff {
    pub texts: [String; 2],
    pub hunks: Vec<Hunk>,
    /// For each line of each side.
    is_settled: [Vec<bool>; 2],
}

/// The lines that were taken out, and those that were put in. Either may be none.
pub(super) struct Hunk(pub [Range<u32>; 2]);

/// Where a line is, in terms that both sides share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Anchor {
    /// It is unchanged, and has this number in the head.
    Line(u32),
    Hunk(usize),
}

impl Hunk {
    pub fn on(&self, side: Side) -> Range<u32> {
        self.0[side as usize].clone()
    }

    /// With no lines on this side, it touches those before and after the gap.
    pub fn touches(&self, side: Side, lines: &RangeInclusive<u32>) -> bool {
        let Range { start, end } = self.on(side);
        let (first, last) = if start == end { (start - 1, end) } else { (start, end - 1) };
        first <= *lines.end() && *lines.start() <= last
    }
}

impl LineDiff {
    pub fn new(texts: [String; 2]) -> Self {
        let lines = texts.each_ref().map(|text| Vec::from_iter(text.lines().map(str::trim_end)));
        let mut hunks = Vec::<Hunk>::new();
        let mut next = [1, 1];
        for op in similar::capture_diff_slices(Algorithm::Patience, &lines[0], &lines[1]) {
            let (tag, old, new) = op.as_tag_tuple();
            let end = [next[0] + old.len() as u32, next[1] + new.len() as u32];
            if tag != DiffTag::Equal {
                let adjoining = hunks.pop_if(|last| last.0[0].end == next[0]);
                let start = adjoining.map_or(next, |last| last.0.map(|lines| lines.start));
                hunks.push(Hunk([start[0]..end[0], start[1]..end[1]]));
            }
            next = end;
        }
        let is_settled = Side::BOTH.map(|side| settled(&lines[side as usize], &hunks, side));
        let mut diff = Self { texts, hunks, is_settled };
        // A line that has come to stand in another block is settled on neither side.
        for old in 0..diff.is_settled[0].len() {
            if let Anchor::Line(line) = diff.anchor(Side::Base, old as u32 + 1) {
                let ([base, head], new) = (&mut diff.is_settled, line as usize - 1);
                base[old] &= head[new];
                head[new] = base[old];
            }
        }
        diff
    }

    pub fn anchor(&self, side: Side, line: u32) -> Anchor {
        let before = self.hunks.partition_point(|hunk| hunk.on(side).end <= line);
        if self.hunks.get(before).is_some_and(|hunk| hunk.on(side).contains(&line)) {
            return Anchor::Hunk(before);
        }
        let last = self.hunks[..before].last();
        Anchor::Line(last.map_or(line, |hunk| line - hunk.on(side).end + hunk.on(Side::Head).end))
    }

    /// Whether neither a line nor the header of any block around it has changed. An equal line in
    /// a rewritten function may be paired by chance; a settled one is still the same code.
    pub fn is_settled(&self, side: Side, line: u32) -> bool {
        self.is_settled[side as usize].get(line as usize - 1).is_some_and(|&it| it)
    }
}

/// Blocks are told by their indentation, which serves for every language and for templates.
fn settled(lines: &[&str], hunks: &[Hunk], side: Side) -> Vec<bool> {
    let mut is_settled = vec![true; lines.len()];
    hunks.iter().flat_map(|it| it.on(side)).for_each(|line| is_settled[line as usize - 1] = false);
    let mut headers = Vec::<(usize, bool)>::new();
    for (line, is_settled) in lines.iter().zip(&mut is_settled).filter(|it| !it.0.is_empty()) {
        let code = line.trim_start();
        let indent = line.len() - code.len();
        let continues_header = code.starts_with([')', '{']);
        while headers.pop_if(|it| it.0 > indent || (it.0 == indent && !continues_header)).is_some()
        {
        }
        *is_settled &= headers.last().is_none_or(|header| header.1);
        headers.push((indent, *is_settled));
    }
    is_settled
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

        #[test]
        fn unchanged_lines_are_paired_with_their_equals(old in "([a-d]\n){0,30}", new in "([a-d]\n){0,30}") {
            let diff = LineDiff::new([old, new]);
            let kept = Side::BOTH.map(|side| {
                let lines = (1..).zip(diff.texts[side as usize].lines());
                let anchored = lines.map(|(line, text)| (diff.anchor(side, line), text));
                Vec::from_iter(anchored.filter(|(anchor, _)| matches!(anchor, Anchor::Line(_))))
            });
            prop_assert_eq!(&kept[0], &kept[1]);
        }
    }

    #[test]
    fn a_line_under_a_changed_header_is_not_settled() {
        let text = |name| format!("def {name}(\n  a\n):\n  run(a)\ndef g():\n  run(b)\n");
        let diff = LineDiff::new([text("e"), text("f")]);
        assert_eq!([4, 6].map(|line| diff.is_settled(Side::Head, line)), [false, true]);
    }
}
