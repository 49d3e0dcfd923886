//! A copy of one side's changed files, for scanners that can only read the disk.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{fs, io};

use sluice_finding::Note;

use super::Side;
use super::diff::Diff;
use crate::exclusions::IGNORE_FILE;
use crate::limits::DATA_MEGABYTES;
use crate::scope::Scope;
use crate::{Config, Scan, ScanError, Target};

type Failure = Box<dyn Error + Send + Sync>;
type Run<'a> = dyn Fn(&mut Scan, &Target, &Config) -> Result<(), Failure> + Sync + 'a;

/// Other scanners, as a review sees them.
pub struct Outside<'a> {
    /// For the report, should there be no time for them.
    pub names: String,
    /// Empty, private and free of symbolic links.
    pub directory: &'a Path,
    /// The names of the scanners' own files of settings, which are taken from the base.
    pub settings: &'a [&'a str],
    /// Runs them on a target, and merges what they find into its scan.
    pub run: &'a Run<'a>,
}

impl Outside<'_> {
    /// Gives the copy, and a note for each file that is missing from it.
    pub(super) fn export(
        &self,
        diff: &Diff,
        side: Side,
        files: &[PathBuf],
        root: &Path,
    ) -> io::Result<(Target, Vec<Note>)> {
        let origin = diff.target(side, Scope::Everything);
        fs::create_dir_all(root)?;
        let has_name = |path: &Path, names: &[&str]| names.iter().any(|name| path.ends_with(name));
        let mut above: Vec<&Path> =
            files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
        above.retain(|directory| directory.starts_with(&origin.root));
        above.sort();
        above.dedup();
        let settings = above.iter().flat_map(|it| self.settings.iter().map(|name| it.join(name)));
        let settings = settings.filter(|path| origin.settings.kind(path).is_some());
        // The files are chosen already, and no ignore file among them may hide another.
        let own = files.iter().filter(|path| {
            !has_name(path, self.settings) && !has_name(path, &[".gitignore", IGNORE_FILE])
        });
        let own = own.map(|path| (path.clone(), &origin.snapshot));

        let mut notes = Vec::new();
        for (path, snapshot) in own.chain(settings.map(|path| (path, &origin.settings))) {
            let Ok(below) = path.strip_prefix(&origin.root) else { continue };
            match snapshot.open(&path).and_then(|file| file.bytes(DATA_MEGABYTES)) {
                Ok(bytes) => write(&root.join(below), &bytes)?,
                Err(cause) => {
                    notes.push(origin.skipped(&path, format!("by outside scanners: {cause}")))
                }
            }
        }
        let copy = Target::copy_of(&origin, root).map_err(|it: ScanError| io::Error::other(it))?;
        Ok((copy, notes))
    }
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, bytes)?;
    // Semgrep takes a file with no extension for a script only if it is executable.
    #[cfg(unix)]
    if bytes.starts_with(b"#!") {
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    }
    Ok(())
}
