//! A scan of one file that belongs to no corpus.

use std::path::Path;
use std::time::Duration;

use sluice_process::Scratch;
use sluice_report::sarif_reader::Log;

use super::{RunOptions, Scanner, scan};
use crate::matching::finished_log;
use crate::package::contents::Snapshot;
use crate::{Error, Result, files};

impl Scanner {
    /// Scans a tree that holds nothing else.
    pub(crate) fn scan_file(
        &self,
        (name, source): (&str, &str),
        language: &str,
        timeout: Duration,
    ) -> Result<Log> {
        if !self.reads(language) {
            return Err(Error::Outside(format!("the scanner does not read {language}")));
        }
        let tree = Scratch::new()?;
        files::write(&tree.path().join(name), source.as_bytes())?;
        let options = RunOptions { timeout, ..RunOptions::default() };
        let scanned = scan::scan(self, &Snapshot::whole(tree.path())?, None, language, &options)?;
        scanned.sarif.and_then(|sarif| finished_log(&sarif)).map_err(Error::Outside)
    }

    /// Its identity, if it can be given a single tree.
    pub(crate) fn identity_for_files(&self) -> Result<String> {
        if self.reviews_changes() {
            return Err(Error::Usage(
                "there is no pull request here: use only {source}".to_owned(),
            ));
        }
        self.identity()
    }

    /// The command, without where this machine keeps the program.
    pub(crate) fn published_command(&self) -> String {
        self.clone().with_program(Path::new(files::name(self.program()))).describe()
    }
}
