//! A scan of `old/`, and then one of `new/` in its place, which must equal a scan with no cache.
//! Between them, each line `OFFSET TEXT` of `damage` is written that far from each cache file's end.
#![no_main]

use std::fs;
use std::path::Path;

use sluice_fuzz::{Files, Project, default_config};
use sluice_report::Format;
use sluice_scan::Cache;

sluice_fuzz::target!(check);

fn check(files: &Files) {
    let (project, directory) = (Project::new(&files.below("old")), tempfile::tempdir().unwrap());
    let report = |megabytes| {
        let (mut config, mut out) = (default_config(), Vec::new());
        config.cache = Cache::new(directory.path(), megabytes);
        sluice_report::write(&project.scan(&config).result, Format::Json, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    };
    report(64);
    damage(directory.path(), &files.text("damage").unwrap_or_default());
    files.below("new").write(project.root());
    assert_eq!(report(64), report(0));
}

fn damage(path: &Path, edits: &str) {
    if let Ok(entries) = path.read_dir() {
        return entries.for_each(|entry| damage(&entry.unwrap().path(), edits));
    }
    let mut bytes = fs::read(path).unwrap();
    for (offset, text) in edits.lines().filter_map(|line| line.split_once(' ')) {
        let start = bytes.len().saturating_sub(offset.parse().unwrap_or(0));
        bytes[start..].iter_mut().zip(text.bytes()).for_each(|(old, new)| *old = new);
    }
    fs::write(path, bytes).unwrap();
}
