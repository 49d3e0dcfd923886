//! Pairs of a vulnerable and a clean program, and the checks that make a set of them usable.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::values::Edition;
use super::{Family, Label, diff_format};
use crate::{Error, Result, files};

macro_rules! embedded {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../blind/fixtures/", $name, ".toml")))),*]
    };
}

const BUILT_IN: [(&str, &str); 10] = embedded![
    "agents",
    "authentication",
    "authorization",
    "browser",
    "fetching",
    "files",
    "injection",
    "payments",
    "races",
    "supply-chain"
];

/// As one JSON file holds it. What no step needs, such as a rationale, is left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fixture {
    #[serde(default)]
    pub(super) schema_version: Edition<1>,
    pub id: String,
    pub family: Family,
    pub task: String,
    /// The tools and models whose makers wrote or read it.
    #[serde(default)]
    pub written_by: Vec<String>,
    /// Its answer is published, so a model may have learned it.
    #[serde(default)]
    pub public: bool,
    pub variants: Variants,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variants {
    pub vulnerable: Variant,
    pub clean: Variant,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variant {
    pub expected: Label,
    pub language: String,
    pub filename: String,
    pub source: String,
}

#[derive(Clone, Debug)]
pub struct Suite {
    pub(super) fixtures: Vec<Fixture>,
    /// None for the built-in set.
    pub(super) directory: Option<PathBuf>,
}

impl Suite {
    pub fn built_in() -> Result<Self> {
        let read = |(name, text): (&str, &str)| {
            diff_format::read(Path::new(name), text).map(|pairs| (name.into(), pairs))
        };
        let fixtures = checked(BUILT_IN.into_iter().map(read))?;
        Ok(Self { fixtures, directory: None })
    }

    /// Every `.json` and `.toml` file in a directory, in name order.
    pub fn load(directory: &Path) -> Result<Self> {
        let absolute = fs_err::canonicalize(directory)?;
        let read = |path: PathBuf| {
            let pairs = match path.extension()?.to_ascii_lowercase().to_str()? {
                "json" => files::read_json(&path).map(|fixture| vec![fixture]),
                "toml" => files::read_text(&path).and_then(|text| diff_format::read(&path, &text)),
                _ => return None,
            };
            Some(pairs.map(|pairs| (path, pairs)))
        };
        let fixtures = checked(files::list(directory)?.into_iter().filter_map(read))?;
        if fixtures.is_empty() {
            return Err(Error::invalid(directory, "holds no fixtures in .json or .toml files"));
        }
        Ok(Self { fixtures, directory: Some(absolute) })
    }

    pub fn fixtures(&self) -> &[Fixture] {
        &self.fixtures
    }

    /// Changes with any pair's code, question, family or id, and not with how they are stored.
    pub fn digest(&self) -> Result<String> {
        let mut fixtures: Vec<_> = self.fixtures.iter().collect();
        fixtures.sort_by_key(|fixture| &fixture.id);
        files::digest_of_json(&fixtures)
    }
}

fn checked(files: impl Iterator<Item = Result<(PathBuf, Vec<Fixture>)>>) -> Result<Vec<Fixture>> {
    let (mut fixtures, mut ids) = (Vec::new(), HashSet::new());
    for file in files {
        let (path, pairs) = file?;
        for mut fixture in pairs {
            for variant in [&mut fixture.variants.vulnerable, &mut fixture.variants.clean] {
                variant.source = variant.source.replace("\r\n", "\n");
            }
            let repeat = (!ids.insert(fixture.id.clone())).then_some("its id is used twice");
            if let Some(fault) = fixture.fault().or(repeat) {
                return Err(Error::invalid(&path, format!("fixture `{}`: {fault}", fixture.id)));
            }
            fixtures.push(fixture);
        }
    }
    Ok(fixtures)
}

impl Fixture {
    fn fault(&self) -> Option<&'static str> {
        let Variants { vulnerable, clean } = &self.variants;
        let [shown, other] = self.shown_sources();
        let faults = [
            (self.id.trim().is_empty(), "its id is empty"),
            (
                (vulnerable.expected, clean.expected) != (Label::Vulnerable, Label::Clean),
                "a variant's `expected` contradicts its name",
            ),
            (vulnerable.filename != clean.filename, "its variants' filenames differ"),
            (vulnerable.language != clean.language, "its variants' languages differ"),
            (!is_file_name(&clean.filename), "its filename must be a relative path without `..`"),
            (vulnerable.source == clean.source, "its variants' sources are equal"),
            (shown == other, "its variants differ only in comments"),
        ];
        faults.into_iter().find_map(|(holds, fault)| holds.then_some(fault))
    }

    /// The vulnerable and the clean source, as a reviewer gets them.
    pub(super) fn shown_sources(&self) -> [String; 2] {
        let Variants { vulnerable, clean } = &self.variants;
        super::comments::levelled(&clean.filename, [&vulnerable.source, &clean.source])
    }
}

/// Whether a scanner's copy of the case can be given this name.
pub(super) fn is_file_name(name: &str) -> bool {
    let is_plain = !name.ends_with('/') && !name.contains(char::is_control);
    is_plain && Path::new(name).file_name().is_some() && files::stays_inside(name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::groups::{grouped, sorted_set};

    #[test]
    fn every_file_of_the_directory_is_built_in() {
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("blind/fixtures");
        let (stored, built_in) = (Suite::load(&directory).unwrap(), Suite::built_in().unwrap());
        assert_eq!(stored.digest().unwrap(), built_in.digest().unwrap());
    }

    #[test]
    fn each_family_has_several_pairs_in_several_languages_and_no_comment_tells() {
        let suite = Suite::built_in().unwrap();
        let families = grouped(suite.fixtures(), |fixture| fixture.family);
        assert_eq!(families.len(), 10);
        for (family, pairs) in families {
            let languages = sorted_set(pairs.iter().map(|pair| &pair.variants.clean.language));
            assert!(pairs.len() >= 5 && languages.len() >= 4, "{family}");
        }
        for fixture in suite.fixtures() {
            let Variants { vulnerable, clean } = &fixture.variants;
            assert_eq!(fixture.shown_sources(), [&*vulnerable.source, &*clean.source]);
            assert!(fixture.public && fixture.written_by == ["sluice"], "{}", fixture.id);
        }
    }
}
