//! A place in the code, as a person types it or pastes it from a report.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use sluice::scan::Target;

#[derive(Clone)]
pub struct Place {
    pub file: PathBuf,
    pub line: u32,
    pub column: Option<u32>,
}

impl FromStr for Place {
    type Err = &'static str;

    /// `FILE:LINE` or `FILE:LINE:COLUMN`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let last =
            split(text).ok_or("expected a file, a colon and a line, as in app/views.py:42")?;
        let ((file, line), column) = match split(last.0).filter(|_| !Path::new(last.0).exists()) {
            Some(start) => (start, Some(last.1)),
            None => (last, None),
        };
        let line = NonZeroU32::new(line).ok_or("lines count from 1")?.get();
        Ok(Self { file: located(file), line, column })
    }
}

fn split(text: &str) -> Option<(&str, u32)> {
    let (file, number) = text.rsplit_once(':').filter(|(file, _)| !file.is_empty())?;
    Some((file, number.parse().ok()?))
}

/// A report's paths run from the top of the repository, wherever it was made.
fn located(file: &str) -> PathBuf {
    let typed = PathBuf::from(file);
    if typed.exists() {
        return typed;
    }
    let reported = Target::locate(&[]).map(|target| target.file(&file.into()));
    reported.ok().filter(|path| path.exists()).unwrap_or(typed)
}
