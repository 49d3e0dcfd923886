//! Runs a user's own proofs, in the sandbox, before and after their fixes.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sluice_process::{Sandbox, Scratch};

use super::Bench;
use super::pool::{Change, Kind, Pool, Repository};
use crate::files::{self, Version};
use crate::harness::Progress;
use crate::validate::run_poc;
use crate::{Error, Result, StepReport};

const ENDING: &str = ".poc.json";
const RUNS: usize = 3;

/// Whether each positive's proof holds, by the change's id. Most have none.
pub type Proofs = HashMap<String, bool>;

#[derive(Serialize, Deserialize)]
struct Proved {
    schema_version: Version,
    proof_sha256: String,
    before_fix: Vec<Attempt>,
    after_fix: Vec<Attempt>,
}

#[derive(Serialize, Deserialize)]
struct Attempt {
    fired: bool,
    error: Option<String>,
    output: String,
}

impl Proved {
    fn fault(&self) -> Option<String> {
        let fired = |attempts: &[Attempt]| attempts.iter().filter(|attempt| attempt.fired).count();
        let (before, after) = (fired(&self.before_fix), fired(&self.after_fix));
        // A proof that could not run after the fix has not shown that the fix stops it.
        match self.before_fix.iter().chain(&self.after_fix).find_map(|it| it.error.as_ref()) {
            Some(error) => Some(format!("a run of its proof failed: {error}")),
            None => (before != RUNS || after != 0).then(|| {
                format!("its proof fired in {before} of {RUNS} runs before the fix, and in {after} after")
            }),
        }
    }
}

impl Bench {
    /// Runs each `proofs/<advisory>.poc.json`. It holds if it fires in every run before the fix and
    /// in none after. Counts are positives.
    pub fn prove(&self) -> Result<StepReport> {
        let (pool, _) = self.frozen()?;
        let directory = self.directory.join("proofs");
        let mut unused = files::list_ending(&directory, ENDING)?;
        if unused.is_empty() {
            let place = directory.join(format!("<advisory>{ENDING}"));
            return Err(Error::Usage(format!(
                "there is no proof; put each at {}",
                place.display()
            )));
        }
        Sandbox::detect()?;
        let mut report = StepReport::default();
        for (repository, change) in positives(&pool) {
            let proof = self.proof_of(change);
            unused.retain(|path| Some(path) != proof.as_ref());
            let outcome =
                proof.map_or(Ok(Progress::Skipped), |it| self.prove_one(repository, change, it));
            report.record(&change.title(repository), outcome);
        }
        report.notes.extend(unused.iter().map(|it| format!("{} is for no positive", it.display())));
        Ok(report)
    }

    /// A result counts only while its proof is unchanged.
    pub(super) fn proofs(&self, pool: &Pool) -> Result<Proofs> {
        let mut proofs = Proofs::new();
        for (_, change) in positives(pool) {
            let proved = files::read_json_if_present::<Proved>(&self.proved_path(change))?;
            if let Some((proved, proof)) = proved.zip(self.proof_of(change))
                && proved.proof_sha256 == files::digest(fs_err::read(proof)?)
            {
                proofs.insert(change.id.clone(), proved.fault().is_none());
            }
        }
        Ok(proofs)
    }

    fn prove_one(
        &self,
        repository: &Repository,
        change: &Change,
        proof: PathBuf,
    ) -> Result<Progress> {
        self.harness.tell(&format!("proving {}", change.title(repository)));
        files::remove(&self.proved_path(change))?;
        let history = self.history(&repository.url)?;
        let attempts = |commit: &str| {
            let tree = Scratch::new()?;
            history.repository.write_tree(&history.repository.commit(commit)?, tree.path())?;
            let attempt = |_| {
                let ran = run_poc(&proof, tree.path())?;
                Ok(Attempt { fired: ran.passed, error: ran.error, output: ran.output })
            };
            (0..RUNS).map(attempt).collect::<Result<Vec<_>>>()
        };
        let proved = Proved {
            schema_version: Version,
            proof_sha256: files::digest(fs_err::read(&proof)?),
            before_fix: attempts(&change.head)?,
            after_fix: attempts(&change.base)?,
        };
        files::write_json(&self.proved_path(change), &proved)?;
        proved.fault().map_or(Ok(Progress::Done), |fault| Err(Error::Outside(fault)))
    }

    fn proof_of(&self, change: &Change) -> Option<PathBuf> {
        let directory = self.directory.join("proofs");
        let names =
            change.label.iter().flat_map(|it| &it.advisories).map(|it| format!("{it}{ENDING}"));
        names
            .into_iter()
            .find(|name| files::is_file_in(&directory, name))
            .map(|name| directory.join(name))
    }

    fn proved_path(&self, change: &Change) -> PathBuf {
        self.directory.join("proved").join(format!("{}.json", change.id))
    }
}

fn positives(pool: &Pool) -> impl Iterator<Item = (&Repository, &Change)> {
    pool.changes().filter(|(_, change)| change.kind == Kind::Vulnerability)
}
