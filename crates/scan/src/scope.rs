//! How much of a project one scan takes on. A review is made of several partial scans, so that it
//! does only what its change calls for, and has something to show if time runs out.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use sluice_ir::Language;

#[derive(Clone, Default)]
pub(crate) enum Scope {
    #[default]
    Everything,
    /// No analysis: every file is searched for secrets, as text.
    Secrets,
    /// The same for these paths alone, which include the directories above each.
    SecretsIn(Arc<FxHashSet<PathBuf>>),
    /// One language's program, and the secrets in its files.
    Language(Language),
}

impl Scope {
    pub fn analyses(&self, language: Language) -> bool {
        match self {
            Self::Everything => true,
            Self::Secrets | Self::SecretsIn(_) => false,
            Self::Language(only) => *only == language,
        }
    }

    /// Whether source files of a language are lowered.
    pub fn lowers(&self, language: Language) -> bool {
        programs_of(language).any(|program| self.analyses(program))
    }
}

/// The programs that a source file may add modules to: PHP prints scripts for the browser.
pub(crate) fn programs_of(language: Language) -> impl Iterator<Item = Language> {
    std::iter::once(language).chain((language == Language::Php).then_some(Language::JavaScript))
}
