//! The options of `sluice scan` that accept existing findings.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;
use sluice::finding::ScanResult;
use sluice::report::Baseline;
use sluice::scan::Survey;

#[derive(clap::Args)]
#[group(id = "baselines", multiple = false)]
pub struct Arguments {
    /// Leave out the findings that this file accepts
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept every present finding, by writing it to this file
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
}

impl Arguments {
    /// Called before the scan, so that a bad file costs no time.
    pub fn read(&self) -> anyhow::Result<Option<Baseline>> {
        let has_content =
            |path: &&PathBuf| path.metadata().is_ok_and(|file| !file.is_file() || file.len() > 0);
        if let Some(path) = self.write_baseline.as_ref().filter(has_content) {
            read(path).context("refusing to replace a file that may hold something else")?;
        }
        self.baseline.as_deref().map(read).transpose()
    }

    /// `given` is what [`Self::read`] gave.
    pub fn apply(
        &self,
        mut given: Option<Baseline>,
        result: &mut ScanResult,
    ) -> anyhow::Result<()> {
        // Without a failed scanner's findings, the new file would drop those that were accepted.
        if let Some(path) = self.write_baseline.as_ref().filter(|_| result.failures().count() == 0)
        {
            let baseline = given.insert(Baseline::of(result));
            replace(path, baseline).with_context(|| format!("cannot write {}", path.display()))?;
        }
        given.inspect(|baseline| baseline.apply(result));
        Ok(())
    }
}

fn read(path: &Path) -> anyhow::Result<Baseline> {
    let baseline = || anyhow::Ok(Baseline::parse(&Survey::read(path)?)?);
    baseline().with_context(|| format!("cannot read the baseline {}", path.display()))
}

/// The old file stays whole until the new one is.
fn replace(path: &Path, baseline: &Baseline) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let create = |temporary: &Path| std::fs::File::create_new(temporary);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    baseline.write(&mut file)?;
    file.persist(&path)?;
    Ok(())
}
