//! Fixes that follow from the syntax alone.
//!
//! A fixer reads one file through [`View`], which is the same for every language, and records its
//! edits in a [`Draft`]. It declines wherever it cannot keep what ordinary input does.

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| crate::pattern($source));
        &*PATTERN
    }};
}

mod built;
mod command;
mod cookies;
mod draft;
mod imports;
mod input;
mod loaders;
mod markup;
mod paths;
mod random;
mod rewrite;
mod secrets;
mod settings;
mod spelling;
mod sql;
mod strings;
mod xml;

use std::cell::OnceCell;

use sluice_finding::Finding;
use sluice_ir::Language;
use sluice_lower::view::View;

use self::draft::Draft;
use crate::Edit;

#[derive(Debug)]
pub struct Proposal {
    /// Imperative, with no full stop.
    pub title: String,
    /// What a reviewer should know or do, in sentences.
    pub notes: Vec<String>,
    /// In order, and apart.
    pub edits: Vec<Edit>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Declined {
    #[error("no exact fix exists for this rule")]
    NoFixer,
    #[error("{0}")]
    Because(&'static str),
}

/// The error is the reason for declining.
type Attempt<T = ()> = Result<T, &'static str>;

/// Gives the fix's title.
type Fixer = fn(&mut Draft<'_>) -> Attempt<&'static str>;

/// A file whose findings are to be fixed. It is parsed once, if any of them has a fixer.
pub struct File<'t> {
    language: Language,
    text: &'t str,
    view: OnceCell<Option<View<'t>>>,
}

impl<'t> File<'t> {
    /// `text` is decoded as the scan read it.
    pub fn new(language: Language, text: &'t str) -> Self {
        Self { language, text, view: OnceCell::new() }
    }

    pub fn propose(&self, finding: &Finding) -> Result<Proposal, Declined> {
        let fixer = fixer(&finding.rule.id).ok_or(Declined::NoFixer)?;
        run(fixer, finding, self).map_err(Declined::Because)
    }
}

pub(crate) fn has_fixer(finding: &Finding) -> bool {
    fixer(&finding.rule.id).is_some()
}

fn fixer(rule: &str) -> Option<Fixer> {
    Some(match rule {
        "sql-injection" => sql::fix,
        "command-injection" => command::fix,
        "unsafe-deserialization" => loaders::fix,
        "xxe" => xml::fix,
        "xss" => markup::fix,
        "path-traversal" => paths::fix,
        "weak-random" => random::fix,
        "insecure-cookie" => cookies::set_secure,
        "script-readable-cookie" => cookies::set_http_only,
        "tls-check-disabled" => settings::check_certificates,
        "debug-mode" => settings::stop_debugging,
        _ if rule.starts_with("hardcoded-") => secrets::fix,
        _ => return None,
    })
}

fn run(fixer: Fixer, finding: &Finding, file: &File<'_>) -> Attempt<Proposal> {
    let &File { language, text, .. } = file;
    require(
        !matches!(language, Language::Rust | Language::C),
        "there are no exact fixes for this language",
    )?;
    let path = finding.location.path.to_string();
    require(!path.ends_with(".blade.php"), "there are no exact fixes for templates")?;
    let view = file.view.get_or_init(|| View::parse(language, &path, text));
    let mut draft = Draft::new(view.as_ref().ok_or("the file does not parse")?, finding)?;
    let title = fixer(&mut draft)?;
    let fixed = draft.outcome()?;
    let after = View::parse(language, &path, &fixed).ok_or("the fixed code would not parse")?;
    draft.drop_imports_unused_in(&after);
    draft.finish(title)
}

fn require(condition: bool, reason: &'static str) -> Attempt {
    if condition { Ok(()) } else { Err(reason) }
}
