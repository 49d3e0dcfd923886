//! Runs a command several times, and prints a row of its medians.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, ensure};
use sluice_process::Limits;
use tempfile::TempDir;

const LIMITS: Limits = Limits { time: Duration::from_secs(3_600), output_bytes: 4 << 30 };
/// Peers are told not to call home.
const OFFLINE: [(&str, &str); 4] = [
    ("DO_NOT_TRACK", "1"),
    ("SYFT_CHECK_FOR_APP_UPDATE", "false"),
    ("SEMGREP_SEND_METRICS", "off"),
    ("SEMGREP_ENABLE_VERSION_CHECK", "0"),
];

pub struct Bench {
    pub program: PathBuf,
    pub runs: u8,
    pub word: String,
    pub work: TempDir,
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    megabytes: f64,
}

impl Bench {
    pub fn wants(&self, row: &str) -> bool {
        row.contains(&self.word)
    }

    pub fn cache(&self) -> PathBuf {
        self.work.path().join("cache")
    }

    /// Runs a line of shell in which `$SLUICE` is the program. Status 1 only tells of findings.
    pub fn once(&self, directory: &Path, line: &str) -> anyhow::Result<Cost> {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{{ {line}; }} >/dev/null")]).current_dir(directory);
        shell.env("SLUICE", &self.program).env("SLUICE_CACHE_DIR", self.cache()).envs(OFFLINE);
        let run = sluice_process::run(&mut shell, LIMITS).with_context(|| line.to_owned())?;
        ensure!(matches!(run.code(), Some(0 | 1)), "`{line}` {}", run.describe());
        Ok(Cost { seconds: run.cpu.as_secs_f64(), megabytes: run.peak_memory as f64 / 1e6 })
    }

    /// `before` is run ahead of each run, and is not timed.
    pub fn median(&self, directory: &Path, before: &str, line: &str) -> anyhow::Result<Cost> {
        let run = |_| self.once(directory, before).and_then(|_| self.once(directory, line));
        let mut costs = (0..self.runs).map(run).collect::<anyhow::Result<Vec<_>>>()?;
        costs.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
        Ok(costs[costs.len() / 2])
    }
}

pub fn print_head(title: &str, sizes: &[&str]) {
    let columns = sizes.len() + 2;
    println!("\n| {title} | {} | Growth |\n{}|", sizes.join(" | "), "|---".repeat(columns));
}

/// The last cost is for ten times the input of the one before it.
pub fn print_row(name: &str, costs: &[Cost]) {
    let cell = |cost: &Cost| format!("{:.3} s, {:.0} MB", cost.seconds, cost.megabytes);
    let cells: Vec<String> = costs.iter().map(cell).collect();
    let growth = match costs {
        [.., usual, large] => {
            format!(
                "{:.1}, {:.1}",
                large.seconds / usual.seconds,
                large.megabytes / usual.megabytes
            )
        }
        _ => String::new(),
    };
    println!("| {name} | {} | {growth} |", cells.join(" | "));
}
