//! Child processes with limits and isolation. Nothing here knows what they are for.

mod group;
mod sandbox;
mod scratch;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use wait4::Wait4;

use crate::group::Group;
pub use crate::group::{abandon_children, end_children_on_interrupt};
pub use crate::sandbox::Sandbox;
pub use crate::scratch::Scratch;

/// A git hook sets these, and they would lead a child to that repository from any directory.
pub const REPOSITORY_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

/// How often the size of a child's output is looked at.
const CHECK_EVERY: Duration = Duration::from_millis(100);

#[derive(Debug, thiserror::Error)]
pub enum ProcessError {
    #[error("cannot run `{program}`: {cause}")]
    Start { program: String, cause: io::Error },
    #[error("no isolation is available: {0}")]
    NoIsolation(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// For each of standard output and standard error.
    pub output_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(ExitStatus),
    OutOfTime,
    TooMuchOutput,
}

#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub wall: Duration,
    /// User and system time, with that of every descendant that was waited for.
    pub cpu: Duration,
    /// The resident size of the largest single process, in bytes.
    pub peak_memory: u64,
}

impl Finished {
    /// The exit code, unless a signal or a limit ended the process.
    pub fn code(&self) -> Option<i32> {
        match self.ending {
            Ending::Exited(status) => status.code(),
            Ending::OutOfTime | Ending::TooMuchOutput => None,
        }
    }

    /// How it ended and the last thing that it said, as a clause for an error message.
    pub fn describe(&self) -> String {
        let ending = match self.ending {
            Ending::Exited(status) => format!("ended with {status}"),
            Ending::OutOfTime => format!("timed out after {:.0?}", self.wall),
            Ending::TooMuchOutput => "was stopped for writing too much output".to_owned(),
        };
        match String::from_utf8_lossy(&self.stderr).lines().rfind(|line| !line.trim().is_empty()) {
            Some(line) => format!("{ending}: {:.300}", line.trim()),
            None => ending,
        }
    }
}

/// Runs a command with no input until it ends or reaches a limit. Its descendants end with it.
pub fn run(command: &mut Command, limits: Limits) -> Result<Finished, ProcessError> {
    // Files, unlike pipes, cannot be held open by a descendant that outlives the child.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let started = Instant::now();
    let (child, group) = Group::spawn(command).map_err(|cause| ProcessError::Start {
        program: command.get_program().to_string_lossy().into_owned(),
        cause,
    })?;

    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait4()));
    let too_much = || {
        [&stdout, &stderr]
            .iter()
            .any(|file| file.metadata().is_ok_and(|data| data.len() > limits.output_bytes))
    };
    let mut stopped = None;
    let usage = loop {
        match receiver.recv_timeout(CHECK_EVERY) {
            Ok(usage) => break usage?,
            Err(RecvTimeoutError::Disconnected) => Err(io::Error::other("lost the child"))?,
            Err(RecvTimeoutError::Timeout) => {}
        }
        if started.elapsed() >= limits.time {
            stopped.get_or_insert(Ending::OutOfTime);
        }
        if stopped.is_some() || too_much() {
            group.kill();
        }
    };
    let wall = started.elapsed();
    drop(group);

    let ending = stopped.or(too_much().then_some(Ending::TooMuchOutput));
    Ok(Finished {
        ending: ending.unwrap_or(Ending::Exited(usage.status)),
        stdout: captured(stdout, limits)?,
        stderr: captured(stderr, limits)?,
        wall,
        cpu: usage.rusage.utime + usage.rusage.stime,
        peak_memory: usage.rusage.maxrss,
    })
}

fn captured(mut file: File, limits: Limits) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(0))?;
    file.take(limits.output_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}
