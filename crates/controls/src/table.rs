//! The table that ties findings to controls. It is data: no model decides what is covered.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use sluice_finding::{Cwe, RuleInfo};
use sluice_report::sarif_reader::cwes_in_value;

use crate::input::{self, InputError, TOKEN_FORM, is_token};

/// The newest version of the format that this program reads.
const VERSION: u32 = 1;
/// What a table calls the check of packages against published flaws.
pub(crate) const DEPENDENCY_RULE: &str = "vulnerable-dependency";

const BUILT_IN: [&str; 2] =
    [include_str!("../tables/cra.json"), include_str!("../tables/nist-800-53.json")];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    /// Of the format.
    pub version: u32,
    /// A short name, by which findings refer to it.
    pub framework: String,
    #[serde(default)]
    pub title: String,
    /// Of the table's content.
    #[serde(default)]
    pub edition: String,
    /// What a reader must know of who wrote it.
    #[serde(default)]
    pub notice: String,
    pub controls: Vec<Entry>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub id: String,
    /// The id as people write it, if that differs.
    #[serde(default)]
    pub(crate) label: String,
    /// A catalog may give the title and the statement instead.
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub statement: String,
    /// The clauses that it stands for.
    #[serde(default)]
    pub refs: Vec<String>,
    pub coverage: Coverage,
    #[serde(default)]
    pub bindings: Vec<Binding>,
    /// The part of it that no check looks at. With one, it is never checked in full.
    #[serde(default)]
    pub gap: String,
    /// The limits of its checks, or what evidence to ask for.
    #[serde(default)]
    pub note: String,
    /// Words of the code that bears on it, by which a hunt finds that code.
    #[serde(default)]
    pub search: String,
    #[serde(skip)]
    pub(crate) statement_id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    /// A check looks for violations.
    Covered,
    /// A tool could, and none of ours does.
    NeedsTooling,
    /// The evidence is in a process, or in the running product.
    NotCodeCheckable,
}

/// The findings of one tool that bear on a control: those with any of the rules or weaknesses.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Binding {
    pub tool: Tool,
    #[serde(default)]
    pub rules: Vec<String>,
    #[serde(default, deserialize_with = "weaknesses")]
    pub cwes: Vec<Cwe>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Sast,
    Secrets,
    Deps,
    Sbom,
    /// Checks of the repository's other files.
    Repo,
}

/// How many controls each class has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    pub covered: usize,
    pub needs_tooling: usize,
    pub not_code_checkable: usize,
}

/// Read on its own first, since a newer table's other keys may be unknown here.
#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
    catalog: Option<serde::de::IgnoredAny>,
}

impl Table {
    /// That of the Cyber Resilience Act first.
    pub fn built_in() -> &'static [Self] {
        static TABLES: LazyLock<[Table; 2]> = LazyLock::new(|| {
            BUILT_IN.map(|text| serde_json::from_str(text).expect("the tests read each table"))
        });
        &*TABLES
    }

    /// One of [`Self::built_in`], as it is written.
    pub fn built_in_text(index: usize) -> &'static str {
        BUILT_IN[index]
    }

    /// `name` is for errors, and `rules` are all that exist, each with its tool.
    pub fn parse(
        name: &str,
        text: &str,
        rules: &[(Tool, Arc<RuleInfo>)],
    ) -> Result<Self, InputError> {
        let refused = |cause: String| Err(InputError::new(name, cause));
        match input::parse(name, text)? {
            Versioned { catalog: Some(_), .. } => {
                return refused("it is an OSCAL catalog, and no table of controls".into());
            }
            Versioned { version: Some(0), .. } => return refused("versions start at 1".into()),
            Versioned { version: Some(newer), .. } if newer > VERSION => {
                return refused(format!(
                    "version {newer} is newer than this sluice reads ({VERSION}); upgrade it"
                ));
            }
            _ => {}
        }
        let mut table: Self = input::parse(name, text)?;
        table.put_texts_on_one_line();
        if !is_token(&table.framework) {
            return refused(format!("`framework` is `{}`, but {TOKEN_FORM}", table.framework));
        }
        if table.controls.is_empty() {
            return refused("it has no controls".into());
        }
        let mut ids = BTreeSet::new();
        for (index, entry) in table.controls.iter().enumerate() {
            let is_new = ids.insert(&entry.id);
            let checked =
                if is_new { entry.check(rules) } else { Err("its id is repeated".into()) };
            checked.map_err(|cause| entry.error(name, index, cause))?;
        }
        Ok(table)
    }

    fn put_texts_on_one_line(&mut self) {
        let of_entries = self.controls.iter_mut().flat_map(|entry| {
            let Entry { label, title, statement, gap, note, search, refs, .. } = entry;
            [label, title, statement, gap, note, search].into_iter().chain(refs)
        });
        for text in of_entries.chain([&mut self.title, &mut self.edition, &mut self.notice]) {
            *text = input::one_line(text);
        }
    }

    /// Nothing for an unknown id.
    pub fn coverage(&self, control: &str) -> Option<Coverage> {
        self.controls.iter().find(|entry| entry.id == control).map(|entry| entry.coverage)
    }

    /// In the order of their ids.
    pub fn controls_for(&self, tool: Tool, cwe: Cwe) -> Vec<&Entry> {
        let binds = |it: &Binding| it.tool.includes(tool) && it.cwes.contains(&cwe);
        let mut found =
            Vec::from_iter(self.controls.iter().filter(|it| it.bindings.iter().any(binds)));
        found.sort_by_key(|entry| &entry.id);
        found
    }

    pub fn summary(&self) -> Summary {
        let count = |class| self.controls.iter().filter(|it| it.coverage == class).count();
        Summary {
            covered: count(Coverage::Covered),
            needs_tooling: count(Coverage::NeedsTooling),
            not_code_checkable: count(Coverage::NotCodeCheckable),
        }
    }
}

impl Entry {
    /// Whether the findings of a tool's rule bear on it.
    pub fn binds(&self, tool: Tool, rule: &RuleInfo) -> bool {
        self.bindings.iter().any(|binding| binding.takes(tool, rule))
    }

    pub(crate) fn error(&self, table: &str, index: usize, cause: String) -> InputError {
        InputError::new(format!("{table}: controls[{index}] (`{}`)", self.id), cause)
    }

    fn check(&self, rules: &[(Tool, Arc<RuleInfo>)]) -> Result<(), String> {
        if !is_token(&self.id) {
            return Err(TOKEN_FORM.into());
        }
        self.bindings.iter().try_for_each(|binding| binding.check(rules))?;
        match self.coverage {
            Coverage::Covered if !rules.iter().any(|(tool, rule)| self.binds(*tool, rule)) => {
                Err("it is `covered`, but is bound to no rule of sluice's or the project's".into())
            }
            Coverage::NotCodeCheckable if !self.bindings.is_empty() => {
                Err("it is `not_code_checkable`, but has a binding".into())
            }
            _ => Ok(()),
        }
    }
}

impl Binding {
    fn takes(&self, tool: Tool, rule: &RuleInfo) -> bool {
        // A package's finding has its advisory's id and weaknesses, which no table could list.
        let takes_any_package = || {
            self.cwes.contains(&Cwe::VULNERABLE_DEPENDENCY)
                || self.rules.iter().any(|id| id == DEPENDENCY_RULE)
        };
        self.tool.includes(tool)
            && (self.rules.contains(&rule.id)
                || rule.cwes.iter().any(|cwe| self.cwes.contains(cwe))
                || (tool == Tool::Deps && takes_any_package()))
    }

    fn check(&self, rules: &[(Tool, Arc<RuleInfo>)]) -> Result<(), String> {
        if self.rules.is_empty() && self.cwes.is_empty() {
            return Err("a binding has neither `rules` nor `cwes`".into());
        }
        // An outside scanner's rules are not known until it runs.
        for id in self.rules.iter().filter(|id| !id.contains('/')) {
            match rules.iter().find(|(_, rule)| rule.id == *id) {
                None => return Err(format!("there is no rule `{id}`; `sluice rules` lists them")),
                Some((tool, _)) if !self.tool.includes(*tool) => {
                    return Err(format!("the rule `{id}` belongs to the tool `{}`", tool.name()));
                }
                Some(_) => {}
            }
        }
        Ok(())
    }
}

impl Coverage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Covered => "covered",
            Self::NeedsTooling => "needs_tooling",
            Self::NotCodeCheckable => "not_code_checkable",
        }
    }
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sast => "sast",
            Self::Secrets => "secrets",
            Self::Deps => "deps",
            Self::Sbom => "sbom",
            Self::Repo => "repo",
        }
    }

    /// Scanners of code report credentials too, so a binding to them takes those.
    fn includes(self, other: Self) -> bool {
        self == other || (self, other) == (Self::Sast, Self::Secrets)
    }
}

/// Each as a number, or in any way that scanners write one.
fn weaknesses<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Cwe>, D::Error> {
    let mut all = Vec::new();
    for written in Vec::<Value>::deserialize(input)? {
        let number = written.as_u64().and_then(|it| it.try_into().ok()).filter(|&it| it > 0);
        let cwes = number.map_or_else(|| cwes_in_value(&written), |it| vec![Cwe(it)]);
        if cwes.is_empty() {
            return Err(serde::de::Error::custom(format!("{written} names no CWE")));
        }
        all.extend(cwes);
    }
    Ok(all)
}
