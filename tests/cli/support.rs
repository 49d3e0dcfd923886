//! Scratch projects, and runs of the binary in them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A small program with one command injection.
pub struct Sample {
    pub file: &'static str,
    pub code: &'static str,
    /// The call that is reported, which is on line [`SINK_LINE`].
    pub sink: &'static str,
    /// What starts a line comment.
    pub comment: &'static str,
}

pub const SINK_LINE: u64 = 4;

pub const PYTHON: Sample = Sample {
    file: "app.py",
    code: "import os\nfrom flask import request\ndef run():\n    os.system(request.args['c'])\n",
    sink: "os.system(",
    comment: "#",
};

pub const JAVASCRIPT: Sample = Sample {
    file: "app.js",
    code: "const child = require('child_process');\nconst app = require('express')();\n\
           app.get('/', (req, res) => {\n  child.exec(req.query.c);\n});\n",
    sink: "child.exec(",
    comment: "//",
};

pub const JAVA: Sample = Sample {
    file: "App.java",
    code: "import javax.servlet.http.HttpServletRequest;\nclass App {\n  \
           void run(HttpServletRequest request) throws Exception {\n    \
           Runtime.getRuntime().exec(request.getParameter(\"c\"));\n  }\n}\n",
    sink: "Runtime.getRuntime().exec(",
    comment: "//",
};

pub const SAMPLES: [Sample; 3] = [PYTHON, JAVASCRIPT, JAVA];

/// A directory that is in no repository.
pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Self {
        self.write(path, contents);
        self
    }

    /// With the Python sample at each path.
    pub fn with_flaws(self, paths: &[&str]) -> Self {
        paths.iter().fold(self, |project, path| project.with(path, PYTHON.code))
    }

    /// As much of a repository as a scan looks at.
    pub fn with_git(self) -> Self {
        self.with(".git/HEAD", "ref: refs/heads/main\n")
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(sluice(self.0.path()).args(arguments))
    }

    pub fn scan(&self, arguments: &[&str]) -> Report {
        self.scan_from("", arguments)
    }

    pub fn scan_from(&self, directory: &str, arguments: &[&str]) -> Report {
        let run =
            Run::of(sluice(&self.path(directory)).args(["scan", "--format=json"]).args(arguments));
        assert!(run.status < 2, "{}", run.stderr);
        Report(run.json())
    }
}

/// The binary, in an environment that holds nothing of the developer's.
pub fn sluice(directory: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sluice"));
    isolate(&mut command, directory);
    command
}

/// The same for any program, since it may start the binary.
pub fn isolate<'a>(command: &'a mut Command, directory: &Path) -> &'a mut Command {
    command.current_dir(directory).env_clear().env("SLUICE_CACHE_DIR", env!("CARGO_TARGET_TMPDIR"))
}

pub fn run_in_checkout(arguments: &[&str]) -> Run {
    Run::of(sluice(Path::new(env!("CARGO_MANIFEST_DIR"))).args(arguments))
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in: {text}");
    }
}

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(!stderr.contains("panicked"), "{stderr}");
        let status = output.status.code().unwrap_or_else(|| panic!("{}: {stderr}", output.status));
        Self { status, stdout: String::from_utf8(output.stdout).unwrap(), stderr }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn assert_status(&self, status: i32) {
        assert_eq!(self.status, status, "\n{}{}", self.stdout, self.stderr);
    }

    /// The command could not run, and says each of these things about why.
    #[track_caller]
    pub fn assert_refused(&self, parts: &[&str]) {
        self.assert_status(2);
        assert_has(&self.stderr, parts);
    }
}

/// A JSON report.
pub struct Report(pub Value);

impl Report {
    pub fn findings(&self) -> &[Value] {
        self.0["findings"].as_array().unwrap()
    }

    /// The text at a JSON pointer in each finding.
    pub fn each(&self, pointer: &str) -> Vec<&str> {
        self.findings()
            .iter()
            .map(|found| found.pointer(pointer).unwrap().as_str().unwrap())
            .collect()
    }

    pub fn paths(&self) -> Vec<&str> {
        self.each("/location/path")
    }

    pub fn lines(&self) -> Vec<u64> {
        self.findings().iter().map(|found| found["location"]["line"].as_u64().unwrap()).collect()
    }

    /// Each as `path: kind: reason`.
    pub fn notes(&self) -> Vec<String> {
        let notes = self.0["notes"].as_array().unwrap().iter();
        let fields = |note: &Value| {
            ["path", "kind", "reason"].map(|key| note[key].as_str().unwrap().to_owned())
        };
        notes.map(|note| fields(note).join(": ")).collect()
    }

    /// There is one note, and it starts like this.
    #[track_caller]
    pub fn assert_note(&self, start: &str) {
        let notes = self.notes();
        assert!(notes.len() == 1 && notes[0].starts_with(start), "no `{start}` in {notes:?}");
    }
}
