//! How a scanner is started: a list of commands with placeholders, never passed through a shell.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Serialize;

use crate::{Error, Result, files};

/// Each preset's name, commands and languages. No languages means any.
const PRESETS: &[(&str, &[&str], &str)] = &[
    (
        "sluice",
        &["sluice scan --no-cache --format sarif --fail-on never --output {output} {source}"],
        "python javascript typescript java go php rust c cpp",
    ),
    (
        "semgrep",
        &["semgrep scan --metrics=off --disable-version-check --quiet --sarif \
           --output {output} {source}"],
        "",
    ),
    (
        "bandit",
        &["bandit --recursive --quiet --exit-zero --format sarif --output {output} {source}"],
        "python",
    ),
    (
        "codeql",
        &[
            "codeql database create {scratch}/database --language={language} --build-mode=none \
             --source-root={source}",
            "codeql database analyze {scratch}/database --format=sarif-latest --output={output}",
        ],
        "c cpp csharp java javascript typescript python ruby rust",
    ),
];

#[derive(Clone, Debug, Serialize)]
pub struct Scanner {
    /// Run in order. Without `{output}` in any of them, the last one prints the SARIF.
    commands: Vec<Vec<String>>,
    /// Tasks in other languages are not run. None means any.
    pub languages: Vec<String>,
    /// Exit codes of a finished scan.
    pub ok_statuses: Vec<i32>,
    #[serde(skip)]
    needs_rules: bool,
    /// Its report then names files from the top of `{source}`, and not from here.
    #[serde(skip)]
    starts_in_source: bool,
}

impl Scanner {
    pub fn preset(name: &str) -> Result<Self> {
        let (_, commands, languages) = PRESETS
            .iter()
            .find(|(preset, ..)| *preset == name)
            .ok_or_else(|| Error::unknown("tool", name, PRESETS.iter().map(|(name, ..)| name)))?;
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        Ok(Self {
            commands: commands.iter().map(|command| words(command)).collect(),
            languages: words(languages),
            ok_statuses: vec![0],
            needs_rules: name == "semgrep",
            starts_in_source: name == "sluice",
        })
    }

    /// Any command, quoted as for a shell. Exit status 1 is taken to mean findings.
    pub fn command(line: &str) -> Result<Self> {
        let words = shlex::split(line).filter(|words| !words.is_empty());
        let words =
            words.ok_or_else(|| Error::Usage(format!("`{line}` is empty or has an open quote")))?;
        Ok(Self {
            commands: vec![words],
            languages: Vec::new(),
            ok_statuses: vec![0, 1],
            needs_rules: false,
            starts_in_source: false,
        })
    }

    pub(super) fn program(&self) -> &Path {
        Path::new(&self.commands[0][0])
    }

    /// Starts this file in place of the program that is named.
    #[must_use]
    pub fn with_program(mut self, program: &Path) -> Self {
        for command in &mut self.commands {
            command[0] = program.to_string_lossy().into_owned();
        }
        self
    }

    /// Has it scan what another placeholder stands for, in place of `{source}`.
    #[must_use]
    pub fn with_source(mut self, placeholder: &str) -> Self {
        for word in self.commands.iter_mut().flatten() {
            *word = word.replace("{source}", placeholder);
        }
        self
    }

    /// Adds to the last command.
    #[must_use]
    pub fn with_arguments(mut self, arguments: &[String]) -> Self {
        self.commands.last_mut().into_iter().for_each(|last| last.extend_from_slice(arguments));
        self
    }

    pub(crate) fn uses(&self, placeholder: &str) -> bool {
        self.commands.iter().flatten().any(|word| word.contains(placeholder))
    }

    /// Whether it is given a whole pull request at once.
    pub(super) fn reviews_changes(&self) -> bool {
        ["{base}", "{diff}", "{changed_files}"].iter().any(|placeholder| self.uses(placeholder))
    }

    pub(crate) fn reads(&self, language: &str) -> bool {
        self.languages.is_empty()
            || self.languages.iter().any(|known| known.eq_ignore_ascii_case(language))
    }

    pub(crate) fn describe(&self) -> String {
        let lines: Vec<_> = self.commands.iter().map(|words| words.join(" ")).collect();
        lines.join(" && ")
    }

    /// Checks that it can start, and returns text that changes when the command, the program or a
    /// file named in its arguments does.
    pub(crate) fn identity(&self) -> Result<String> {
        if !self.uses("{source}") && !self.reviews_changes() {
            return Err(Error::Usage(
                "the command needs {source}, for the tree to scan".to_owned(),
            ));
        }
        let stamps = self.inputs()?.into_iter().filter_map(|path| path.metadata().ok());
        let stamps: Vec<_> = stamps.map(|data| (data.len(), data.modified().ok())).collect();
        files::digest_of_json(&(self, stamps))
    }

    /// The same, but equal on machines that installed the program at another time or place.
    pub(crate) fn portable_identity(&self) -> Result<String> {
        let contents = self.inputs()?.into_iter().map(|path| fs_err::read(path).map(files::digest));
        let contents = contents.collect::<Result<Vec<_>, _>>()?;
        files::digest_of_json(&(self.clone().with_program(Path::new("")), contents))
    }

    /// The programs, and the files that their arguments name.
    fn inputs(&self) -> Result<Vec<PathBuf>> {
        let words = || self.commands.iter().flatten();
        let has_rules =
            words().any(|word| word.starts_with("--config") || word == "-c" || word == "-f");
        if self.needs_rules && !has_rules && std::env::var_os("SEMGREP_RULES").is_none() {
            return Err(Error::Usage(
                "name Semgrep's rules: add `-- --config DIRECTORY`".to_owned(),
            ));
        }
        let mut inputs = Vec::new();
        for name in self.commands.iter().map(|command| &command[0]) {
            let cause =
                || Error::Usage(format!("cannot find `{name}`; install it, or give --program"));
            inputs.push(which::which(name).map_err(|_| cause())?);
        }
        let arguments = self.commands.iter().flat_map(|command| &command[1..]);
        inputs.extend(arguments.filter_map(|word| named_file(word)).map(Into::into));
        Ok(inputs)
    }

    pub(super) fn commands(&self, values: &[(&str, OsString)]) -> Vec<Command> {
        let source = values.iter().find(|(name, _)| *name == "{source}" && self.starts_in_source);
        let command = |words: &Vec<String>| {
            // It may be started in another directory.
            let path = std::path::absolute(&words[0])
                .ok()
                .filter(|_| words[0].contains(std::path::is_separator));
            let mut command = Command::new(path.unwrap_or_else(|| words[0].clone().into()));
            let argument = |word: &String| {
                source.and_then(|_| anchored(word)).unwrap_or_else(|| fill(word, values))
            };
            command.args(words[1..].iter().map(argument));
            if let Some((_, tree)) = source {
                command.current_dir(tree);
            }
            command
        };
        self.commands.iter().map(command).collect()
    }
}

/// The file that an argument names, alone or after `=`.
fn named_file(word: &str) -> Option<&str> {
    word.rsplit('=').next().filter(|name| Path::new(name).is_file())
}

/// An argument that names a file, as it must read in another directory.
fn anchored(word: &str) -> Option<OsString> {
    let name = named_file(word)?;
    let mut anchored = OsString::from(word.strip_suffix(name)?);
    anchored.push(std::path::absolute(name).ok()?);
    Some(anchored)
}

/// In one pass, so that a value which looks like a placeholder stays as it is.
fn fill(mut word: &str, values: &[(&str, OsString)]) -> OsString {
    let mut filled = OsString::new();
    while let Some((start, name, value)) =
        values.iter().filter_map(|(name, value)| Some((word.find(name)?, name, value))).min()
    {
        filled.push(&word[..start]);
        filled.push(value);
        word = &word[start + name.len()..];
    }
    filled.push(word);
    filled
}
