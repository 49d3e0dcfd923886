//! The answers to each export, which only the scorer reads.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use fs_err as fs;
use ring::hmac;
use serde::{Deserialize, Serialize};

use super::values::Edition;
use super::{Case, Family, Fixture, Label, Packet, Predictions, Record, Suite};
use crate::files::{self, Version};
use crate::groups::sorted_set;
use crate::shard::listed;
use crate::{Error, Result};

/// A directory with one key for each export, so that a new export never orphans a review.
#[derive(Clone, Debug)]
pub struct Keys(PathBuf);

#[derive(Clone, Debug, Default)]
pub struct ExportOptions {
    /// Leave out each case's family and task.
    pub without_hints: bool,
    /// Only the pairs in these languages; none means all.
    pub languages: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct KeyFile {
    schema_version: Version,
    /// Names the cases, and seals the manifest.
    key: String,
    manifest: Manifest,
    seal: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub cases_sha256: String,
    /// Of the whole suite, even if only some languages were exported.
    pub fixtures_sha256: String,
    pub languages: Vec<String>,
    pub has_hints: bool,
    pub written_by: Vec<String>,
    pub public: bool,
    pub answers: BTreeMap<String, Answer>,
    export: PathBuf,
    /// None for the built-in set.
    fixtures: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    pub fixture: String,
    pub family: Family,
    pub label: Label,
}

/// The digest of the labels that each reviewer first had scored.
#[derive(Default, Serialize, Deserialize)]
struct Attempts {
    schema_version: Version,
    first: BTreeMap<String, String>,
}

impl Keys {
    pub fn at(directory: impl Into<PathBuf>) -> Self {
        Self(directory.into())
    }

    /// Writes the cases to `output` under a fresh key. Also returns where that key is.
    pub fn export(
        &self,
        suite: &Suite,
        options: &ExportOptions,
        output: &Path,
    ) -> Result<(Packet, PathBuf)> {
        let fixtures = options.select(suite)?;
        let export = std::path::absolute(output)?;
        self.create()?;
        let folder = export.parent().and_then(|folder| folder.canonicalize().ok());
        if folder == Some(fs::canonicalize(&self.0)?) {
            return Err(Error::invalid(output, "an export must not lie among the keys"));
        }
        let key = fresh_key()?;
        let (mut cases, mut answers) = (Vec::new(), BTreeMap::new());
        for fixture in &fixtures {
            let sides = [(Label::Vulnerable, "vulnerable"), (Label::Clean, "clean")];
            for ((label, side), source) in sides.into_iter().zip(fixture.shown_sources()) {
                let Fixture { id, family, task, variants, .. } = fixture;
                let case_id = format!("CASE-{:.16}", signature(&key, &format!("{id}::{side}")));
                let answer = Answer { fixture: id.clone(), family: *family, label };
                answers.insert(case_id.clone(), answer);
                cases.push(Case {
                    case_id,
                    family: (!options.without_hints).then_some(*family),
                    filename: variants.clean.filename.clone(),
                    language: variants.clean.language.clone(),
                    source,
                    task: (!options.without_hints).then(|| task.clone()),
                });
            }
        }
        cases.sort_by(|one, other| one.case_id.cmp(&other.case_id));
        let packet = Packet { cases, schema_version: Edition };
        let manifest = Manifest {
            cases_sha256: packet.digest()?,
            fixtures_sha256: suite.digest()?,
            languages: sorted_set(options.languages.iter().map(|name| name.to_lowercase())),
            has_hints: packet.has_hints(),
            written_by: sorted_set(fixtures.iter().flat_map(|pair| pair.written_by.clone())),
            public: fixtures.iter().any(|pair| pair.public),
            answers,
            export,
            fixtures: suite.directory.clone(),
        };
        let path = self.path(&manifest.cases_sha256, "key");
        let seal = manifest.seal(&key)?;
        files::write_json(&path, &KeyFile { schema_version: Version, key, manifest, seal })?;
        files::write(output, packet.text()?.as_bytes())?;
        Ok((packet, path))
    }

    /// Scores complete predictions against the export that they answer. If a suite is given, it
    /// must be the one that was exported.
    pub fn score(&self, path: &Path, suite: Option<&Suite>) -> Result<Record> {
        let predictions: Predictions = files::read_json(path)?;
        let manifest = self.find(&predictions, path)?;
        self.check_unchanged(&manifest, suite)?;
        manifest.check_answered(&predictions).map_err(|cause| Error::invalid(path, cause))?;
        let is_first = self.note_attempt(&manifest, &predictions)?;
        Ok(Record::new(&manifest, predictions, is_first))
    }

    fn create(&self) -> Result<()> {
        if self.0.is_dir() {
            return Ok(());
        }
        fs::create_dir_all(&self.0)?;
        #[cfg(unix)]
        fs::set_permissions(&self.0, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        files::write(&self.0.join(".gitignore"), b"*\n")
    }

    fn path(&self, cases_sha256: &str, kind: &str) -> PathBuf {
        self.0.join(format!("{cases_sha256:.16}.{kind}.json"))
    }

    /// By the cases' ids, which no two exports share.
    fn find(&self, predictions: &Predictions, path: &Path) -> Result<Manifest> {
        let mut unreadable = None;
        let keys = files::list_ending(&self.0, ".key.json")?;
        for key in &keys {
            match files::read_json::<KeyFile>(key) {
                Ok(file) if file.manifest.is_answered_by(predictions) => {
                    if file.manifest.seal(&file.key)? != file.seal {
                        return Err(Error::invalid(
                            key,
                            "the manifest has changed since the export",
                        ));
                    }
                    return Ok(file.manifest);
                }
                Ok(_) => {}
                Err(error) => unreadable = Some(error),
            }
        }
        let place = self.0.display();
        let ids = listed(predictions.predictions.iter().map(|row| opaque(&row.case_id)).take(3));
        Err(unreadable.unwrap_or_else(|| match (keys.is_empty(), ids.is_empty()) {
            (true, _) => Error::Usage(format!(
                "no key in {place}: score where `export` was run, or name its directory with --keys"
            )),
            (_, true) => Error::invalid(path, "every case is missing"),
            _ => Error::invalid(path, format!("unknown case ids, of no export in {place}: {ids}")),
        }))
    }

    /// What has been moved or deleted is not missed, since the manifest holds all the answers.
    fn check_unchanged(&self, manifest: &Manifest, suite: Option<&Suite>) -> Result<()> {
        let stored = manifest.fixtures.as_deref().filter(|path| suite.is_none() && path.is_dir());
        if let Some(suite) = suite.or(stored.map(Suite::load).transpose()?.as_ref())
            && suite.digest()? != manifest.fixtures_sha256
        {
            let cause = "the fixtures have changed since the export: name a copy of those that \
                         were exported with --fixtures, or export again";
            return Err(Error::Usage(cause.to_owned()));
        }
        // A later export may have taken the file's place.
        let is_an_export =
            |packet: Packet| packet.digest().is_ok_and(|digest| self.path(&digest, "key").exists());
        if manifest.export.is_file() && !Packet::read(&manifest.export).is_ok_and(is_an_export) {
            return Err(Error::invalid(
                &manifest.export,
                "the export has changed since it was written",
            ));
        }
        Ok(())
    }

    /// Whether these are the first labels that this reviewer has had scored on this export.
    fn note_attempt(&self, manifest: &Manifest, predictions: &Predictions) -> Result<bool> {
        let run = &predictions.run;
        let reviewer = (&run.runner, &run.model, &run.tools, &run.tool_commit);
        let rows = predictions.predictions.iter();
        let labels = rows.map(|row| (&row.case_id, row.predicted_label, row.verification_status));
        let labels = files::digest_of_json(&sorted_set(labels))?;
        let path = self.path(&manifest.cases_sha256, "scored");
        let mut attempts: Attempts = files::read_json_if_present(&path)?.unwrap_or_default();
        let first = attempts.first.entry(files::digest_of_json(&reviewer)?);
        let is_first = *first.or_insert_with(|| labels.clone()) == labels;
        files::write_json(&path, &attempts)?;
        Ok(is_first)
    }
}

impl ExportOptions {
    fn select<'s>(&self, suite: &'s Suite) -> Result<Vec<&'s Fixture>> {
        let language = |fixture: &Fixture| fixture.variants.clean.language.to_lowercase();
        let known = sorted_set(suite.fixtures.iter().map(language));
        let wanted: Vec<_> = self.languages.iter().map(|name| name.to_lowercase()).collect();
        if let Some(name) = wanted.iter().find(|name| !known.contains(name)) {
            return Err(Error::unknown("language", name, known));
        }
        let is_wanted = |pair: &&Fixture| wanted.is_empty() || wanted.contains(&language(pair));
        Ok(suite.fixtures.iter().filter(is_wanted).collect())
    }
}

impl Manifest {
    fn seal(&self, key: &str) -> Result<String> {
        Ok(signature(key, &files::digest_of_json(self)?))
    }

    fn is_this(&self, cases_sha256: &str) -> bool {
        self.cases_sha256.eq_ignore_ascii_case(cases_sha256)
    }

    fn is_answered_by(&self, predictions: &Predictions) -> bool {
        predictions.predictions.iter().any(|row| self.answers.contains_key(&row.case_id))
    }

    fn check_answered(&self, predictions: &Predictions) -> Result<(), String> {
        let ids = || predictions.predictions.iter().map(|row| &row.case_id);
        let mut seen = HashSet::new();
        let repeated = sorted_set(ids().filter(|id| !seen.insert(*id)));
        let kinds = [
            ("unknown", ids().filter(|id| !self.answers.contains_key(*id)).collect()),
            ("repeated", repeated),
            ("missing", self.answers.keys().filter(|id| !seen.contains(id)).collect()),
        ];
        let faults = kinds.into_iter().filter(|(_, ids)| !ids.is_empty()).map(|(kind, ids)| {
            format!("{kind} case ids: {}", listed(ids.into_iter().map(|id| opaque(id))))
        });
        let other = predictions.run.cases_sha256.0.as_ref().filter(|digest| !self.is_this(digest));
        let other =
            other.map(|_| "cases_sha256 is not that of the export with these ids".to_owned());
        let faults: Vec<_> = faults.chain(other).collect();
        if faults.is_empty() { Ok(()) } else { Err(faults.join("; ")) }
    }
}

/// An id of another form may be a fixture's name with its answer, so it is not repeated.
fn opaque(id: &str) -> String {
    let digits = id.strip_prefix("CASE-").filter(|digits| digits.len() <= 64);
    let is_opaque = digits.is_some_and(|digits| digits.chars().all(char::is_alphanumeric));
    if is_opaque { id } else { "(one that does not have the form CASE-...)" }.to_owned()
}

fn fresh_key() -> Result<String> {
    let bytes = ring::rand::generate::<[u8; 32]>(&ring::rand::SystemRandom::new());
    let bytes =
        bytes.map_err(|_| Error::Outside("the system gives no random numbers".to_owned()))?;
    Ok(files::digest(bytes.expose()))
}

/// HMAC-SHA-256 in upper-case hexadecimal.
fn signature(key: &str, text: &str) -> String {
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes()), text.as_bytes());
    tag.as_ref().iter().map(|byte| format!("{byte:02X}")).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn ids_are_signed_as_in_the_second_case_of_rfc_4231() {
        let signature = super::signature("Jefe", "what do ya want for nothing?");
        assert!(signature.starts_with("5BDCC146BF60754E6A042426089575C7"), "{signature}");
    }
}
