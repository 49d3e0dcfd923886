//! Finds an outside program anywhere but in the code under review, and runs it within limits.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use sluice_process::{Ending, Finished, Limits, REPOSITORY_VARIABLES, Scratch};
use sluice_scan::Survey;

use crate::alert::Report;
use crate::read;

const OUTPUT_BYTES: u64 = read::MAX_MEGABYTES << 20;
/// Lists of directories from which a program or its interpreter loads code.
const SEARCH_PATHS: &[&str] = &["PATH", "PYTHONPATH", "NODE_PATH"];

pub(super) struct Program {
    pub name: &'static str,
    /// Completes "install it ...".
    pub install: &'static str,
}

/// One use of a program, which may take several commands.
pub(super) struct Session {
    program: &'static Program,
    file: PathBuf,
    search_paths: Vec<(&'static str, OsString)>,
    /// Empty at first, so that no settings are picked up from it.
    directory: Scratch,
    time_limit: Duration,
    started: Instant,
}

impl Program {
    pub fn find(
        &'static self,
        survey: &Survey<'_>,
        time_limit: Duration,
    ) -> Result<Session, String> {
        let Self { name, install } = self;
        let is_trusted = |path: &PathBuf| {
            let real =
                |path: &Path| path.canonicalize().is_ok_and(|real| !survey.is_untrusted(&real));
            path.is_absolute() && !survey.is_untrusted(path) && real(path)
        };
        let trusted_part = |&variable: &&'static str| {
            let all = env::var_os(variable)?;
            Some((variable, env::join_paths(env::split_paths(&all).filter(is_trusted)).ok()?))
        };
        let search_paths: Vec<_> = SEARCH_PATHS.iter().filter_map(trusted_part).collect();
        let path =
            search_paths.iter().find(|(variable, _)| *variable == "PATH").map(|(_, path)| path);
        let found = which::which_in_global(name, path).into_iter().flatten().find(is_trusted);
        let Some(file) = found else {
            return Err(match which::which(name) {
                Ok(file) => format!(
                    "{} belongs to the code under review, so it is not run; install it elsewhere {install}",
                    file.display()
                ),
                Err(_) => format!("`{name}` is not on the PATH; install it {install}"),
            });
        };
        let directory = super::stage::scratch()?;
        Ok(Session {
            program: self,
            file,
            search_paths,
            directory,
            time_limit,
            started: Instant::now(),
        })
    }
}

impl Session {
    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    /// With these words as its first arguments.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(&self.file);
        command.args(words.split_whitespace()).current_dir(self.directory());
        command.envs(self.search_paths.iter().cloned()).env("NO_COLOR", "1");
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        command
    }

    /// An error unless it ends by itself, with whatever status.
    pub fn run(&self, command: &mut Command) -> Result<Finished, String> {
        let time = self.time_limit.saturating_sub(self.started.elapsed());
        let finished = sluice_process::run(command, Limits { time, output_bytes: OUTPUT_BYTES })
            .map_err(|error| self.advised(&error.to_string()))?;
        match finished.ending {
            Ending::Exited(_) => Ok(finished),
            Ending::OutOfTime => Err(self.advised(&format!(
                "it timed out after {:?}, the limit that --scanner-timeout sets",
                self.time_limit
            ))),
            Ending::TooMuchOutput => Err(self.failure(&finished)),
        }
    }

    /// An error unless it ends with status 0.
    pub fn succeed(&self, command: &mut Command) -> Result<Finished, String> {
        let finished = self.run(command)?;
        if finished.code() == Some(0) { Ok(finished) } else { Err(self.failure(&finished)) }
    }

    pub fn failure(&self, finished: &Finished) -> String {
        self.advised(&format!("it {}", finished.describe()))
    }

    /// From a file that the program was told to write, or else from what it printed.
    pub fn report(&self, file: Option<&Path>, finished: &Finished) -> Result<Report, String> {
        let written = file.filter(|file| file.exists()).map(read::read_file).transpose();
        let written = written.map_err(|error| format!("cannot read its report: {error}"))?;
        read::read(written.as_deref().unwrap_or(&finished.stdout)).map_err(|cause| {
            match finished.code() {
                Some(0) => self.advised(&cause),
                _ => self.failure(finished),
            }
        })
    }

    fn advised(&self, cause: &str) -> String {
        let cause = cause.trim_end_matches('.');
        format!("{cause}; if it is broken or out of date, install it {}", self.program.install)
    }
}
