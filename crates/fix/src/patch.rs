//! A proposed change to one or more files.

use std::collections::BTreeMap;
use std::sync::Arc;

use sluice_finding::ReportPath;

use crate::edit::{Edit, Edits};
use crate::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Exact,
    Model,
}

pub(crate) struct Patch {
    pub author: Author,
    pub title: String,
    pub notes: Vec<String>,
    pub files: Changes,
}

/// Edits of several files.
#[derive(Default)]
pub(crate) struct Changes(BTreeMap<ReportPath, (Arc<Source>, Edits)>);

/// One file, before and after.
#[derive(Clone)]
pub struct Change {
    pub before: Arc<Source>,
    pub after: Arc<Source>,
}

/// A change with the edits that made it.
pub(crate) struct Edited<'a> {
    pub before: &'a Arc<Source>,
    pub edits: &'a Edits,
    pub after: Arc<Source>,
}

impl Changes {
    /// Or why they cannot be made, as a clause.
    pub fn new(edits: impl IntoIterator<Item = (Arc<Source>, Edit)>) -> Result<Self, String> {
        let mut changes = Self::default();
        for (source, edit) in edits {
            let path = &source.path;
            let edit = source.fitted(edit).ok_or_else(|| format!("an edit lies outside {path}"))?;
            let known = changes.entry(&source);
            if !known.admits(&edit) {
                return Err(format!("two edits of {path} overlap"));
            }
            known.add(edit);
        }
        Ok(changes)
    }

    pub fn of(&self, path: &ReportPath) -> Option<&Edits> {
        self.0.get(path).map(|(_, edits)| edits)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Arc<Source>, Edits)> {
        self.0.values()
    }

    /// Takes in all of the other's edits, unless one overlaps an edit here.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let fits = other.iter().all(|(source, edits)| {
            self.of(&source.path).is_none_or(|known| edits.iter().all(|it| known.admits(it)))
        });
        for (source, edits) in other.iter().filter(|_| fits) {
            let known = self.entry(source);
            edits.iter().for_each(|edit| known.add(edit.clone()));
        }
        fits
    }

    /// Or why they cannot be made.
    pub fn made(&self) -> Result<Vec<Edited<'_>>, String> {
        let made = self.iter().map(|(before, edits)| match before.edited(edits) {
            Some(after) => Ok(Edited { before, edits, after: Arc::new(after) }),
            None => Err(format!("it would alter bytes of {} that are not valid text", before.path)),
        });
        made.collect()
    }

    fn entry(&mut self, source: &Arc<Source>) -> &mut Edits {
        let empty = || (source.clone(), Edits::default());
        &mut self.0.entry(source.path.clone()).or_insert_with(empty).1
    }
}
