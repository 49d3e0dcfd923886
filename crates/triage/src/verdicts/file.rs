//! The file of verdicts: one JSON object to a line, sorted by fingerprint.
//!
//! Each line stands alone and names its own version, so the union of any two files is a file. Git
//! is told to merge it so.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde::Deserialize;
use sluice_scan::{Target, VERDICTS_FILE};

use super::{Verdict, Verdicts};

pub(super) const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum VerdictsError {
    #[error("cannot read {VERDICTS_FILE}: {0}")]
    Unreadable(io::Error),
    #[error("cannot write {VERDICTS_FILE}: {0}")]
    Unwritable(io::Error),
    #[error("{VERDICTS_FILE}:{0}: not a verdict: {1}")]
    Malformed(usize, String),
    #[error(
        "{VERDICTS_FILE}:{0}: version {1} is not one that this sluice reads ({VERSION}); upgrade sluice"
    )]
    Version(usize, u32),
}

impl Verdicts {
    /// None if the project has no file. In a review they are the base's.
    pub fn read(target: &Target) -> Result<Self, VerdictsError> {
        Self::parse(&target.verdicts_text().map_err(VerdictsError::Unreadable)?.unwrap_or_default())
    }

    /// The old file stays whole until the new one is.
    pub fn write(&self, target: &Target) -> Result<(), VerdictsError> {
        self.replace(&target.verdicts_path()).map_err(VerdictsError::Unwritable)
    }

    fn parse(text: &str) -> Result<Self, VerdictsError> {
        /// Read on its own first, since a newer line's other keys may be unknown here.
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let mut verdicts = Self::default();
        for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
            let malformed = |error| VerdictsError::Malformed(number, fault(line, &error));
            let Versioned { version } = serde_json::from_str(line).map_err(malformed)?;
            if version != VERSION {
                return Err(VerdictsError::Version(number, version));
            }
            let verdict: Verdict = serde_json::from_str(line).map_err(malformed)?;
            verdicts.by_fingerprint.entry(verdict.fingerprint.clone()).or_default().push(verdict);
        }
        Ok(verdicts)
    }

    fn replace(&self, path: &Path) -> io::Result<()> {
        let (Some(directory), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(io::ErrorKind::InvalidInput.into());
        };
        fs::create_dir_all(directory)?;
        if directory.is_symlink() {
            return Err(io::Error::other("its directory is a symbolic link"));
        }
        let mut file =
            tempfile::Builder::new().make_in(directory, |path| fs::File::create_new(path))?;
        for verdict in self.iter() {
            writeln!(file, "{}", serde_json::to_string(verdict)?)?;
        }
        file.persist(path)?;
        match fs::File::create_new(directory.join(".gitattributes")) {
            Ok(mut attributes) => writeln!(attributes, "{} merge=union", name.display()),
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            Err(cause) => Err(cause),
        }
    }
}

fn fault(line: &str, error: &serde_json::Error) -> String {
    if line.starts_with(['<', '=', '>', '|']) {
        return "after a merge, keep the lines of both sides and delete the markers".to_owned();
    }
    // Each line is parsed alone, so only the column says anything.
    error.to_string().replace(" at line 1 column ", " at column ")
}
