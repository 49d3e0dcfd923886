//! Commands for the authors of SARIF and of proofs.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sluice::eval::validate::{self, Checked, Issue};
use sluice::report::{counted, printable};

use super::{Status, print};
use crate::commands::shared::PlainFormat;

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Check {
    /// Files, or directories to search
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print a valid example instead
    #[arg(long)]
    reference: bool,
    /// The output's format; JSON is one line for each file
    #[arg(long, short, value_enum, default_value_t = PlainFormat::Text)]
    format: PlainFormat,
}

#[derive(clap::Args)]
pub struct RunPoc {
    /// The proof of concept
    spec: PathBuf,
    /// The code to try it on, which is copied first
    codebase_dir: PathBuf,
}

impl Check {
    pub fn sarif(self) -> anyhow::Result<Status> {
        let content = |file: &Checked| {
            format!(
                ", {}, {}",
                counted(file.finding_count, "finding"),
                counted(file.rule_count, "rule")
            )
        };
        self.run(
            validate::EXAMPLE_SARIF,
            &[".sarif", ".sarif.json"],
            validate::check_sarif,
            content,
        )
    }

    pub fn poc(self) -> anyhow::Result<Status> {
        self.run(validate::EXAMPLE_POC, &[".poc.json", ".poc"], validate::check_poc, |_| {
            String::new()
        })
    }

    fn run(
        self,
        example: &str,
        endings: &[&str],
        check: fn(&Path) -> Checked,
        content: fn(&Checked) -> String,
    ) -> anyhow::Result<Status> {
        if self.reference {
            return print(example).map(|()| Status::Clean);
        }
        let paths = validate::files_to_check(&self.paths, endings)?;
        anyhow::ensure!(
            !paths.is_empty(),
            "nothing to check: give files, or directories with *{}",
            endings[0]
        );
        let mut status = Status::Clean;
        for path in paths {
            let checked = check(&path);
            print(&match self.format {
                PlainFormat::Text => as_text(&path, &checked, &content(&checked)),
                PlainFormat::Json => format!("{}\n", as_json(&path, &checked)),
            })?;
            if !checked.is_valid() {
                status = Status::Findings;
            }
        }
        Ok(status)
    }
}

fn as_text(path: &Path, checked: &Checked, content: &str) -> String {
    let verdict = if checked.is_valid() { format!("valid{content}") } else { "invalid".to_owned() };
    let issues = checked.issues.iter();
    let issues = issues.map(|it| format!("  {}[{}]: {}", level(it), it.code, it.message));
    let lines = [format!("{}: {verdict}", path.display())].into_iter().chain(issues);
    lines.map(|line| format!("{}\n", printable(&line))).collect()
}

fn as_json(path: &Path, checked: &Checked) -> Value {
    let issue =
        |it: &Issue| json!({ "severity": level(it), "code": it.code, "message": it.message });
    json!({
        "version": JSON_VERSION,
        "path": path.to_string_lossy(),
        "valid": checked.is_valid(),
        "issues": Vec::from_iter(checked.issues.iter().map(issue)),
        "finding_count": checked.finding_count,
        "rule_count": checked.rule_count,
    })
}

fn level(issue: &Issue) -> &'static str {
    if issue.is_error { "error" } else { "warning" }
}

impl RunPoc {
    pub fn run(self) -> anyhow::Result<Status> {
        let result = validate::run_poc(&self.spec, &self.codebase_dir)?;
        print(&format!("{}\n", serde_json::to_string_pretty(&result)?))?;
        Ok(if result.passed { Status::Clean } else { Status::Findings })
    }
}
