//! Runs the user's commands on a tree, in a scratch copy, within a time limit and without keys.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, io};

use regex::Regex;
use sluice_process::{Ending, Limits, REPOSITORY_VARIABLES, Sandbox};
use sluice_rules::secrets::Mask;
use sluice_scan::Survey;

use super::workspace::Workspace;
use crate::outcome::Effort;
use crate::pattern;
use crate::tree::Tree;
use crate::{FixError, secrecy};

/// Names the file that the coverage command is to write.
pub const COVERAGE_VARIABLE: &str = "SLUICE_COVERAGE_FILE";
/// They say where a toolchain is, and hold no secret.
const KEPT_IN_SANDBOX: [&str; 9] = [
    "PATH",
    "LANG",
    "JAVA_HOME",
    "GOROOT",
    "GOMODCACHE",
    "CARGO_HOME",
    "RUSTUP_HOME",
    "PYENV_ROOT",
    "VIRTUAL_ENV",
];
const OUTPUT_BYTES: u64 = 64 << 20;
/// How much of the end of an output is searched for secrets, and how much of that is shown.
const SEARCHED_BYTES: usize = 64 << 10;
const SHOWN_BYTES: usize = 3000;

static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*[A-Za-z]"));

/// Only the user can set these, never the code under review.
#[derive(Clone, Debug, Default)]
pub struct Commands {
    pub lint: Option<String>,
    pub test: Option<String>,
    pub coverage: Option<String>,
    /// For each run.
    pub time_limit: Duration,
    /// More of this machine's paths that the sandbox can read. They are absolute.
    pub readable: Vec<PathBuf>,
    /// The absolute paths at which the disk differs from a target that is a commit.
    pub uncommitted: BTreeSet<PathBuf>,
}

impl Commands {
    pub fn is_empty(&self) -> bool {
        self.lint.is_none() && self.test.is_none() && self.coverage.is_none()
    }
}

pub(crate) struct Shell<'a> {
    pub commands: &'a Commands,
    /// While it is set, commands run in it.
    pub sandbox: Option<Sandbox>,
    /// Made on first use.
    workspace: Option<Workspace>,
    mask: Mask,
}

pub(super) struct Ran {
    /// How it failed, as the end of a clause.
    pub failure: Option<String>,
    /// It was found, and ended by itself.
    pub is_complete: bool,
    /// Not masked. Paths in the copy run from its top.
    pub output: String,
    /// What it wrote to the file that [`COVERAGE_VARIABLE`] names.
    pub report: Option<String>,
}

impl<'a> Shell<'a> {
    /// `mask` has the project's secrets.
    pub fn new(commands: &'a Commands, mut mask: Mask) -> Self {
        secrecy::mask_environment(&mut mask);
        Self { commands, sandbox: None, workspace: None, mask }
    }

    pub(super) fn run(
        &mut self,
        line: &str,
        tree: &Tree,
        effort: &mut Effort,
    ) -> Result<Ran, FixError> {
        let (commands, sandbox) = (self.commands, self.sandbox.clone());
        let workspace = self.prepared(tree).map_err(FixError::Copy)?;
        let outbox = workspace.outbox().map_err(FixError::Copy)?;
        let (root, report) = (&workspace.root, outbox.join("coverage"));
        let variables = [
            ("NO_COLOR", "1".into()),
            (COVERAGE_VARIABLE, report.clone().into()),
            ("PYTHONPATH", python_path(workspace, tree)),
        ];
        let mut directory = workspace.inside(tree.target.working_directory());
        if !directory.is_dir() {
            directory.clone_from(root);
        }
        let mut command = match sandbox {
            None => unconfined(&directory, variables),
            Some(sandbox) => {
                let sandbox =
                    commands.readable.iter().fold(sandbox, |it, path| it.readable(path, path));
                confined(
                    sandbox.writable(root, root).writable(&outbox, &outbox),
                    &directory,
                    variables,
                )
            }
        };
        let limits = Limits { time: commands.time_limit, output_bytes: OUTPUT_BYTES };
        let finished = sluice_process::run(command.arg(line), limits)?;
        effort.commands += 1;
        effort.command_time += finished.wall;

        let top = format!("{}/", root.display());
        let tidy = |text: &str| COLOUR.replace_all(text, "").replace(&top, "");
        let is_plain = report.symlink_metadata().is_ok_and(|it| it.is_file());
        Ok(Ran {
            failure: match finished.ending {
                Ending::Exited(status) if status.success() => None,
                Ending::Exited(status) => Some(format!("ended with {status}")),
                Ending::OutOfTime => Some(format!("timed out after {:?}", limits.time)),
                Ending::TooMuchOutput => Some("wrote too much output".to_owned()),
            },
            // A shell gives higher codes for a program that is missing or was killed.
            is_complete: finished.code().is_some_and(|code| code < 126),
            output: tidy(&String::from_utf8_lossy(&[finished.stdout, finished.stderr].concat())),
            report: is_plain.then(|| Survey::read(&report).ok()).flatten().map(|it| tidy(&it)),
        })
    }

    /// The end of an output, masked. It is masked before it is cut, since a part of a secret
    /// would not be recognised.
    pub(super) fn excerpt(&self, output: &str) -> String {
        let searched = tail(output.trim_end(), SEARCHED_BYTES);
        // Read as settings, a log's `name=value` pairs count too.
        tail(&secrecy::masked_as("output.env", searched, &self.mask), SHOWN_BYTES).to_owned()
    }

    fn prepared(&mut self, tree: &Tree) -> io::Result<&Workspace> {
        let workspace = match self.workspace.take() {
            Some(workspace) => workspace,
            None => {
                let workspace = Workspace::new(&tree.target, &self.commands.uncommitted)?;
                for text in workspace.variable_files().flat_map(|file| Survey::read(&file)) {
                    self.mask.add_found(".env", &text);
                }
                workspace
            }
        };
        let workspace = self.workspace.insert(workspace);
        workspace.prepare(tree.changes.values().map(|it| (&*it.after.file, &*it.after.bytes)))?;
        Ok(workspace)
    }
}

type Variables = [(&'static str, OsString); 3];

fn unconfined(directory: &Path, variables: Variables) -> Command {
    let (program, option) = if cfg!(windows) { ("cmd", "/C") } else { ("/bin/sh", "-c") };
    let mut command = Command::new(program);
    for name in
        secrecy::variables_with_keys().iter().map(String::as_str).chain(REPOSITORY_VARIABLES)
    {
        command.env_remove(name);
    }
    command.envs(variables).current_dir(directory).arg(option);
    command
}

fn confined(sandbox: Sandbox, directory: &Path, variables: Variables) -> Command {
    let kept = KEPT_IN_SANDBOX.into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
    let sandbox = kept.chain(variables).fold(sandbox, |it, (name, value)| it.setting(name, &value));
    let mut command = sandbox.command(directory, "/bin/sh");
    command.arg("-c");
    command
}

/// An editable install points at the project itself, so the copy has to come before it.
fn python_path(workspace: &Workspace, tree: &Tree) -> OsString {
    let root = tree.target.root();
    let is_package = ["pyproject.toml", "setup.py"].iter().any(|name| root.join(name).exists());
    let own = [root.join("src"), root.to_owned()].into_iter().filter(|_| is_package);
    let given = env::var_os("PYTHONPATH").filter(|it| !it.is_empty());
    let paths = given.iter().flat_map(env::split_paths).chain(own);
    let paths = paths.map(|it| if it.starts_with(root) { workspace.inside(&it) } else { it });
    env::join_paths(paths).unwrap_or_default()
}

/// The last whole lines that fit, or the end of a longer line.
fn tail(text: &str, bytes: usize) -> &str {
    let start = text.ceil_char_boundary(text.len().saturating_sub(bytes));
    let rest = &text[start..];
    rest.split_once('\n').filter(|_| start > 0).map_or(rest, |(_, lines)| lines)
}
