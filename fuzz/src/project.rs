//! An input's files on the disk, and scans of them.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use sluice_finding::ScanResult;
use sluice_report::{Format, sarif_reader};
use sluice_scan::{Config, Scan, Scanner, Target};
use tempfile::TempDir;

use crate::Files;

pub static SCANNER: LazyLock<Scanner> =
    LazyLock::new(|| Scanner::new(Some(NonZeroUsize::MIN)).unwrap());

pub struct Project {
    directory: TempDir,
}

impl Project {
    pub fn new(files: &Files) -> Self {
        let directory = TempDir::new().unwrap();
        files.write(directory.path());
        Self { directory }
    }

    pub fn root(&self) -> &Path {
        self.directory.path()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn target(&self) -> Target {
        Target::locate(&[self.root().into()]).unwrap()
    }

    pub fn scan(&self, config: &Config) -> Scan {
        SCANNER.scan(&self.target(), config, &|_| {}).unwrap()
    }
}

/// For an audit, which reaches the most code. Its models are compiled once.
pub fn default_config() -> Config {
    static CONFIG: LazyLock<Config> =
        LazyLock::new(|| Config::discover(&Project::new(&Files::parse(b"")).target()).unwrap());
    CONFIG.for_audit()
}

/// Every format can be written, none for a terminal holds a control sequence, and SARIF reads back.
pub fn assert_reportable(result: &ScanResult) {
    let report = |format| {
        let mut out = Vec::new();
        sluice_report::write(result, format, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    };
    for format in [Format::Text { colour: false }, Format::Markdown, Format::Github] {
        let control = report(format).chars().find(|it| it.is_control() && !"\n\t".contains(*it));
        assert_eq!(control, None, "in {format:?}");
    }
    for format in [Format::Json, Format::Html, Format::Gitlab { started: SystemTime::UNIX_EPOCH }] {
        report(format);
    }
    let log = sarif_reader::read(report(Format::Sarif).as_bytes()).unwrap();
    assert_eq!(log.results.len(), result.findings.len());
}
