//! A scratch project that is scanned and fixed.

use std::path::Path;

use sluice_finding::Finding;
use sluice_fix::exact::{self, Declined, Proposal};
use sluice_scan::{Config, Scanner, Target};

pub struct Project {
    directory: tempfile::TempDir,
}

impl Project {
    pub fn new() -> Self {
        Self { directory: tempfile::Builder::new().prefix("project").tempdir().unwrap() }
    }

    pub fn root(&self) -> &Path {
        self.directory.path()
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.root().join(path);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(path, text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs_err::read_to_string(self.root().join(path)).unwrap()
    }

    /// Each finding, with its file's path in the project. Every file must parse.
    pub fn scan(&self) -> Vec<(String, Finding)> {
        let target = Target::locate(&[self.root().to_owned()]).unwrap();
        let config = Config::discover(&target).unwrap();
        let result = Scanner::new(None).unwrap().scan(&target, &config, &|_| {}).unwrap().result;
        assert!(result.notes.is_empty(), "{:?}", result.notes);
        let root = self.root().canonicalize().unwrap();
        let located = result.findings.into_iter().map(|finding| {
            let path = result.base.join(finding.location.path.to_string()).canonicalize().unwrap();
            (path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/"), finding)
        });
        located.collect()
    }

    pub fn fix(&self, path: &str, finding: &Finding) -> Result<Proposal, Declined> {
        let mut text = self.read(path);
        let language = sluice_lower::language_of_path(path).unwrap();
        let proposal = exact::File::new(language, &text).propose(finding)?;
        for edit in proposal.edits.iter().rev() {
            text.replace_range(edit.range.clone(), &edit.replacement);
        }
        self.write(path, &text);
        Ok(proposal)
    }
}
