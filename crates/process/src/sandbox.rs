//! Isolation with bubblewrap: no outside network, no environment, and none of the user's files.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::{Limits, ProcessError};

/// What installed programs need in order to start. Whatever is absent is left out.
const SYSTEM: &[&str] =
    &["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"];
const ISOLATION: &str = "--unshare-all --cap-drop ALL --die-with-parent --new-session --clearenv \
    --dev /dev --proc /proc --tmpfs /tmp --setenv HOME /tmp \
    --setenv PATH /usr/local/bin:/usr/bin:/bin";

/// Holding one proves that isolation works on this machine.
#[derive(Clone, Debug)]
pub struct Sandbox {
    bubblewrap: PathBuf,
    options: Vec<OsString>,
}

impl Sandbox {
    /// Finds bubblewrap and tries it: containers often forbid the namespaces that it needs.
    pub fn detect() -> Result<Self, ProcessError> {
        let bubblewrap = which::which("bwrap").map_err(|_| {
            ProcessError::NoIsolation("`bwrap` is not on the path; install bubblewrap".to_owned())
        })?;
        let sandbox = Self { bubblewrap, options: Vec::new() };
        let limits = Limits { time: Duration::from_secs(30), output_bytes: 1 << 16 };
        let trial = crate::run(&mut sandbox.command("/", "true"), limits)?;
        match trial.code() {
            Some(0) => Ok(sandbox),
            _ => Err(ProcessError::NoIsolation(format!("bubblewrap {}", trial.describe()))),
        }
    }

    #[must_use]
    pub fn readable(self, outside: &Path, inside: impl AsRef<OsStr>) -> Self {
        self.mount("--ro-bind", outside, inside)
    }

    #[must_use]
    pub fn writable(self, outside: &Path, inside: impl AsRef<OsStr>) -> Self {
        self.mount("--bind", outside, inside)
    }

    /// Sets a variable of the environment inside.
    #[must_use]
    pub fn setting(mut self, name: &str, value: &OsStr) -> Self {
        self.options.extend(["--setenv".into(), name.into(), value.into()]);
        self
    }

    /// A command that runs `program` inside, in `directory`. Arguments added to it are the program's.
    pub fn command(&self, directory: impl AsRef<OsStr>, program: &str) -> Command {
        let mut command = Command::new(&self.bubblewrap);
        // bubblewrap's own process is visible inside, and with it the environment that it was given.
        command.env_clear().args(ISOLATION.split_whitespace());
        for path in SYSTEM {
            command.args(["--ro-bind-try", path, path]);
        }
        command.args(&self.options).arg("--chdir").arg(directory).args(["--", program]);
        command
    }

    fn mount(mut self, option: &str, outside: &Path, inside: impl AsRef<OsStr>) -> Self {
        self.options.extend([option.into(), outside.into(), inside.as_ref().into()]);
        self
    }
}
