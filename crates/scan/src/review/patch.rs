//! A change's hunks, for a reader.

use std::ops::Range;

use sluice_finding::ReportPath;

use super::diff::Diff;
use super::{Change, ReviewError, Side};
use crate::Mask;
use crate::secrets::{self, masked_text};

/// A file that the head has, and what the change did to it.
pub struct Patch {
    pub path: ReportPath,
    /// Its text in the base. The secrets that this text alone gives away are masked.
    pub before: String,
    /// In order.
    pub hunks: Vec<Replacement>,
}

/// Lines of the base, and those of the head that took their place. Either may be none.
#[derive(Clone, Debug)]
pub struct Replacement {
    pub removed: Range<u32>,
    pub added: Range<u32>,
}

impl Change {
    /// Sorted by path. A file that was only renamed has none.
    pub fn patches(&self) -> Result<Vec<Patch>, ReviewError> {
        let (diff, target) = (Diff::new(self, [&self.base, &self.head])?, self.target());
        let patch = |path| {
            let file = diff.file(Side::Head, &diff.report_path(path))?;
            let lines = diff.lines(file);
            let hunks = lines.hunks.iter();
            let hunks = hunks
                .map(|it| Replacement { removed: it.on(Side::Base), added: it.on(Side::Head) });
            let text = &lines.texts[Side::Base as usize];
            let name = secrets::name(file.path(Side::Base).unwrap_or(path), &target);
            let before =
                masked_text(text, &sluice_rules::secrets::find(&name, text), &Mask::default());
            (!lines.hunks.is_empty()).then(|| Patch {
                path: file.name.clone(),
                before,
                hunks: hunks.collect(),
            })
        };
        let mut patches: Vec<Patch> = diff.paths.iter().map(|it| &**it).filter_map(patch).collect();
        patches.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(patches)
    }
}
