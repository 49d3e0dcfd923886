//! OWASP BenchmarkJava and BenchmarkPython: one generated test to a file, real or a trap.

use std::path::Path;

use serde_json::json;

use super::{Benchmark, Contents, Origin, Source};
use crate::groups::grouped;
use crate::matching::{Counts, PathRule, Rules, Unit};
use crate::render::{Cell, Table};
use crate::score::{Case, Details, Metric, RocPoint, scored, total};
use crate::task::{GroundTruth, Task, Tree};
use crate::weakness::Cwe;
use crate::{Error, Result, files, statistics, table};

pub struct Owasp {
    key: &'static str,
    directory: &'static str,
    url: &'static str,
    pin: &'static str,
    language: &'static str,
    tests: &'static str,
    extension: &'static str,
    /// An allow-list, since answers lie all over these repositories, even beside the tests.
    support: &'static [&'static str],
}

pub const JAVA: Owasp = Owasp {
    key: "owasp",
    directory: "BenchmarkJava",
    url: "https://github.com/OWASP-Benchmark/BenchmarkJava.git",
    pin: "79b9bd6177e07991a9c11dc19e457c840e229931",
    language: "java",
    tests: "src/main/java/org/owasp/benchmark/testcode",
    extension: "java",
    support: &[
        "pom.xml",
        "src/main/java/org/owasp/benchmark/helpers",
        "src/main/java/org/owasp/benchmark/service",
        "src/main/resources",
    ],
};

pub const PYTHON: Owasp = Owasp {
    key: "owasp-python",
    directory: "BenchmarkPython",
    url: "https://github.com/OWASP-Benchmark/BenchmarkPython.git",
    pin: "7cf0674b9a33788ac3105e4c4a75a7fdce4c44bd",
    language: "python",
    tests: "testcode",
    extension: "py",
    support: &["app.py", "helpers", "requirements.txt"],
};

impl Benchmark for Owasp {
    fn key(&self) -> &'static str {
        self.key
    }

    fn origin(&self) -> Origin {
        Origin {
            directory: self.directory,
            source: Source::Git { url: self.url, pin: Some(self.pin) },
        }
    }

    fn build(&self, root: &Path) -> Result<Vec<Task>> {
        let labels = files::list_ending(root, ".csv")?
            .into_iter()
            .rfind(|path| files::name(path).starts_with("expectedresults"))
            .ok_or_else(|| Error::invalid(root, "has no expectedresults-*.csv"))?;
        // The header is a comment, so columns go by position.
        let rows = table::read_without_header(&labels)?.into_iter();
        let is_title =
            |row: &table::Row| row.cell(1).is_empty() || row.cell(3).eq_ignore_ascii_case("cwe");
        let rows = rows.filter(|row| !row.cell(0).starts_with('#')).skip_while(is_title);
        let tree = Tree::local(root.to_owned());
        let task = |row: table::Row| {
            let [name, category, real, cwe] = [0, 1, 2, 3].map(|index| row.cell(index));
            let real = match real.to_ascii_lowercase().as_str() {
                "true" => true,
                "false" => false,
                _ => return Err(row.error(&format!("`{real}` is neither true nor false"))),
            };
            if name.is_empty() || cwe.trim_start_matches("CWE-").parse::<u32>().is_err() {
                return Err(
                    row.error(&format!("test `{name}` needs a name and a CWE number, not `{cwe}`"))
                );
            }
            let truth = GroundTruth {
                vulnerable_files: vec![format!("{}/{name}.{}", self.tests, self.extension)],
                fp_trap: !real,
                ..GroundTruth::of_cwes(&[cwe])
            };
            let meta = json!({ "category": category.to_lowercase(), "real_vulnerability": real });
            Ok(Task::new(self.key, name, tree.clone(), truth, meta).in_language(self.language))
        };
        rows.map(task).collect()
    }

    fn rules(&self) -> Rules {
        Rules { unit: Unit::Test, paths: PathRule::FileName, ..Rules::default() }
    }

    fn contents(&self, _task: &Task) -> Contents {
        Contents { shared: Some(self.support), ..Contents::default() }
    }

    fn details(&self, cases: &[Case]) -> Details {
        let mut details = Details::default();
        let mut table = Table::new(&[
            "Category",
            "N",
            "N(FP-trap)",
            "TP",
            "FP",
            "FN",
            "TN",
            "TPR",
            "FPR",
            "Score",
            "Official score",
        ]);
        let (mut scores, mut official_scores) = (Vec::new(), Vec::new());
        for (category, cases) in grouped(scored(cases), |case| case.task.meta_text("category")) {
            let counts = total(cases.iter().copied());
            let official = cases.iter().map(|case| official_counts(case)).sum::<Counts>().score();
            scores.extend(counts.score());
            official_scores.extend(official);
            if let (Some(tpr), Some(fpr)) = (counts.recall(), counts.false_positive_rate()) {
                details.points.push(RocPoint { label: category.to_owned(), tpr, fpr });
            }
            let traps = counts.flagged_traps + counts.tn;
            let numbers = [cases.len(), traps, counts.tp, counts.fp, counts.missed, counts.tn];
            let mut row = vec![Cell::from(category)];
            row.extend(numbers.map(Cell::from));
            row.extend([counts.recall().into(), counts.false_positive_rate().into()]);
            row.extend([counts.score().into(), official.into()]);
            table.rows.push(row);
        }
        let score = statistics::mean(scores.iter().copied());
        details.metrics = vec![
            Metric::new("score", "Score: mean of TPR − FPR over categories", score),
            Metric::new(
                "official_score",
                "Official score: the same, with exact CWEs only",
                statistics::mean(official_scores),
            ),
            Metric::new(
                "categories",
                "Categories with both real tests and traps scored",
                scores.len(),
            ),
        ];
        details.tables.push(table);
        details
    }
}

/// OWASP's own scorer takes the very CWE and no relative, except Hibernate injection for SQL.
fn official_counts(case: &Case) -> Counts {
    let expected = case.task.ground_truth.cwes();
    let official = |&cwe: &Cwe| expected.contains(if cwe == Cwe(564) { &Cwe(89) } else { &cwe });
    let mut found = case.matched.tp.iter().chain(&case.matched.fp);
    Counts::of_test(
        case.task.ground_truth.fp_trap,
        found.any(|found| found.cwes.iter().any(official)),
    )
}
