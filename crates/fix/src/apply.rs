//! Writes verified changes into the project: all of them, or none.

use std::io::{self, Write};
use std::path::Path;

use fs_err as fs;
use sluice_finding::ReportPath;
use tempfile::NamedTempFile;

use crate::patch::Change;
use crate::source::Source;

#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    #[error("{0} changed while its patch was verified, so nothing was written; run again")]
    Changed(ReportPath),
    #[error("cannot write {path}, so nothing was written: {cause}")]
    Unwritable { path: ReportPath, cause: io::Error },
    #[error("cannot write {path}: {cause}; {left} is patched, and could not be put back")]
    Partial { path: ReportPath, cause: io::Error, left: ReportPath },
}

/// Each file is replaced in one step, and keeps its mode and owner.
pub fn apply(changes: &[Change]) -> Result<(), ApplyError> {
    let mut staged = Vec::new();
    for Change { before, after } in changes {
        check(before)?;
        let unwritable = |cause| ApplyError::Unwritable { path: before.path.clone(), cause };
        // Closed, since there may be more files than can be open.
        staged.push(stage(after).map_err(unwritable)?.into_temp_path());
    }
    changes.iter().try_for_each(|change| check(&change.before))?;
    for (done, (copy, Change { after, .. })) in staged.into_iter().zip(changes).enumerate() {
        if let Err(failure) = copy.persist(&after.file) {
            let (path, cause) = (after.path.clone(), failure.error);
            let put_back = |it: &Source| io::Result::Ok(stage(it)?.persist(&it.file)?);
            let left =
                Vec::from_iter(changes[..done].iter().filter(|it| put_back(&it.before).is_err()));
            return Err(match left.first() {
                None => ApplyError::Unwritable { path, cause },
                Some(left) => ApplyError::Partial { path, cause, left: left.before.path.clone() },
            });
        }
    }
    Ok(())
}

fn check(source: &Source) -> Result<(), ApplyError> {
    let Source { file, bytes, path, .. } = source;
    let is_plain = file.canonicalize().is_ok_and(|real| real == *file) && file.is_file();
    let is_same = is_plain && fs::read(file).is_ok_and(|now| now == *bytes);
    if is_same { Ok(()) } else { Err(ApplyError::Changed(path.clone())) }
}

/// A copy with the new bytes, beside the file.
fn stage(source: &Source) -> io::Result<NamedTempFile> {
    let metadata = fs::metadata(&source.file)?;
    let directory = source.file.parent().unwrap_or(Path::new("."));
    let mut copy = tempfile::Builder::new().prefix(".sluice-").tempfile_in(directory)?;
    copy.write_all(&source.bytes)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away. Anyone else keeps what they can.
        _ = fchown(copy.as_file(), Some(metadata.uid()), Some(metadata.gid()))
            .or_else(|_| fchown(copy.as_file(), None, Some(metadata.gid())));
    }
    copy.as_file().set_permissions(metadata.permissions())?;
    copy.as_file().sync_all().map(|()| copy)
}
