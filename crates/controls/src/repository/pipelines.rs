//! What a repository's CI runs, as far as the lines of its configuration tell.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use sluice_finding::counted;

use super::{Lack, Place, Tree, file_name, pattern};
use crate::listed;

/// Any YAML file in one of these is CI's.
const DIRECTORIES: [&str; 11] = [
    ".github/workflows",
    ".forgejo/workflows",
    ".gitea/workflows",
    ".gitlab/ci",
    ".circleci",
    ".buildkite",
    ".woodpecker",
    ".semaphore",
    ".azure-pipelines",
    ".builds",
    ".tekton",
];
const HOOKS: &str = ".pre-commit-config.yaml";
/// How many uses of tools a report names.
const MOST_NAMED: usize = 6;

static TOP_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^(?: jenkinsfile.* | \.? (?: gitlab-ci | travis | drone | woodpecker | cirrus | appveyor
            | azure-pipelines.* | bitbucket-pipelines | cloudbuild | buildspec ) \.ya?ml )$",
    )
});
/// A workflow with none of these runs only when someone starts it.
static TRIGGER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(push|pull_request\w*|schedule|merge_group|workflow_call|workflow_run|release)\b")
});
/// A line that names, prints, fetches or configures a tool, and does not run it.
static IDLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) ^ [\s-]* (?: (?: run | script ) : \s* )? ["']? (?:
              (?: name | displayName | description | id | if | needs | label | stage | path | key
                | category | sarif_file | group | repo | rev ) \s* :
            | (?: echo | printf | curl | wget | stage ) \b )
          | \b (?: pip3? | pipx | npm | pnpm | yarn | go | cargo | gem | brew | apt | apt-get | apk | tool )
            \s+ (?: -\S+ \s+ )* (?: install | add | get | i ) \s
          | ^ [\s-]* [\w.-]+ : \s* $ | ^ [\s-]* [A-Z0-9_]+ \s* : | /setup- | \bsetup-\w+@ | /download-"#,
    )
});
/// A word that has a tool's name and is no command: a file of data, or a part of a pattern.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"\S+\.(?:ya?ml|toml|json|sarif|txt|md|xml|html|log|ini)["']?(?:\s|$)|\S*\w\|\w+\|\w\S*"#,
    )
});
static INCLUSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:uses|template|component):"));
static SCRIPT: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w.-]+(?:/[\w.-]+)+|[\w.-]+\.sh\b"));

/// Each tool's name, and a pattern for a line that runs it.
const SECURITY_TOOLS: [(&str, &str); 34] = [
    ("sluice", r"\bsluice (scan|review|controls)\b|/sluice@|id: sluice\b"),
    ("CodeQL", r"codeql-action/analyze|codeql database analyze|AdvancedSecurity-Codeql-Analyze"),
    ("Semgrep", r"\b(sem|open)grep\b"),
    ("Bandit", r"\bbandit\b"),
    ("gosec", r"\bgosec\b"),
    ("Brakeman", r"\bbrakeman\b"),
    ("Find Security Bugs", r"findsecbugs"),
    ("Psalm's taint analysis", r"--taint-analysis|psalm-security-scan"),
    ("Flawfinder", r"\bflawfinder\b"),
    ("njsscan", r"\bnjsscan\b"),
    (
        "Sonar",
        r"sonar-scanner|withSonarQubeEnv|sonar:sonar|sonar(qube|cloud)-\w+-action|gradlew?\b.*\bsonar",
    ),
    ("Coverity", r"\bcov-build\b|coverity-scan"),
    ("Snyk", r"\bsnyk (code |container )?(test|monitor)\b|snyk/actions/|snyk/scan"),
    ("Checkmarx", r"checkmarx[\w-]*/"),
    ("Veracode", r"veracode/"),
    ("Fortify", r"\bfortify/|\bsourceanalyzer\b"),
    (
        "GitLab's scanners",
        r"(Security|Jobs)/(SAST|DAST|Dependency-Scanning|Container-Scanning|Secret-Detection|Coverage-Fuzzing)|/components/(sast|secret-detection|dependency-scanning)/",
    ),
    ("osv-scanner", r"\bosv-scanner\b"),
    ("Trivy", r"\btrivy (fs|filesystem|image|repo|repository|rootfs|config|sbom)\b|trivy-action"),
    ("Grype", r"\bgrype\b|anchore/scan-action"),
    ("Dependency-Check", r"dependency-check|dependencyCheck(Analyze|Aggregate)"),
    ("dependency review", r"dependency-review-action"),
    (
        "an audit of packages",
        r"\b(npm|pnpm|yarn|bun|composer|cargo|bundler?|pip|uv)[ -]audit\b|\baudit-ci\b|rustsec/audit-check|actions-rs/audit-check|actions-rust-lang/audit",
    ),
    ("cargo-deny", r"\bcargo[ -]deny\b"),
    ("govulncheck", r"\bgovulncheck\b"),
    ("Safety", r"\bsafety (check|scan)\b"),
    ("gitleaks", r"\bgitleaks\b"),
    ("TruffleHog", r"\btrufflehog\b"),
    ("detect-secrets", r"\bdetect-secrets\b"),
    ("ZAP", r"zaproxy/|\bzap-(baseline|full-scan|api-scan)"),
    ("zizmor", r"\bzizmor\b"),
    ("Checkov", r"\bcheckov\b"),
    (
        "a fuzzer",
        r"cifuzz/actions/run_fuzzers|clusterfuzzlite/actions/run_fuzzers|\bcargo (\+\S+ )?fuzz run\b|\bgo test\b.* -fuzz\b|\bafl-fuzz\b",
    ),
    ("Microsoft Security DevOps", r"security-devops-action|MicrosoftSecurityDevOps@"),
];

/// The lines of CI's configuration that do something, and those of the scripts that they name.
pub(super) struct Steps {
    files: usize,
    lines: Vec<(Place, String)>,
}

impl Steps {
    pub fn read(tree: &Tree<'_>) -> Self {
        let is_yaml =
            |file: &PathBuf| [".yml", ".yaml"].iter().any(|it| file_name(file).ends_with(it));
        let mut files = tree.files_in(&[""]);
        files.retain(|file| TOP_FILE.is_match(&file_name(file)));
        files.extend(tree.files_in(&DIRECTORIES).into_iter().filter(is_yaml));
        let mut steps = Self { files: files.len(), lines: Vec::new() };
        for file in &files {
            let text = tree.read(file).unwrap_or_default();
            let is_workflow = file.parent().is_some_and(|it| it.ends_with("workflows"));
            if !is_workflow || is_triggered(&text) {
                steps.add(file, &text);
            }
        }
        let named = steps.lines.iter().flat_map(|(_, line)| named_files(line));
        let named = BTreeSet::from_iter(named.map(|it| it.trim_start_matches("./").to_owned()));
        for file in tree.homes.iter().flat_map(|home| named.iter().map(|it| home.join(it))) {
            let name = file_name(&file);
            if name == HOOKS || name.ends_with(".sh") || !name.contains('.') {
                let text = tree.read(&file).unwrap_or_default();
                let first = text.lines().next().unwrap_or_default();
                if name.contains('.') || (first.starts_with("#!") && first.contains("sh")) {
                    // A hook's id is what runs, where a step's is only its name.
                    steps.add(&file, &text.replace("- id: ", "- hook id: "));
                }
            }
        }
        steps
    }

    /// The first line that runs each of the tools, as "name at place".
    pub fn uses(&self, tools: &[(&str, &str)], tree: &Tree<'_>) -> Option<String> {
        let used = |(name, spelling): &(&str, &str)| {
            let spelling = pattern(&format!("(?i){spelling}"));
            let (place, _) = self.lines.iter().find(|(_, line)| spelling.is_match(line))?;
            Some(format!("{name} at {}", tree.name_of(place)))
        };
        let uses = tools.iter().filter(|_| !self.lines.is_empty()).filter_map(used);
        Some(listed(uses.take(MOST_NAMED))).filter(|it| !it.is_empty())
    }

    fn add(&mut self, file: &Path, text: &str) {
        for (number, line) in (1..).zip(text.lines()) {
            let commands = without_comment(line).split("&&").flat_map(|it| it.split(';'));
            let active = commands.filter(|it| !it.trim().is_empty() && !IDLE.is_match(it));
            self.lines.extend(active.map(|it| (Place(file.into(), number), without_mentions(it))));
        }
    }
}

pub(super) fn check(tree: &mut Tree<'_>, steps: &Steps) -> String {
    if let Some(uses) = steps.uses(&SECURITY_TOOLS, tree) {
        return format!("CI is set to run {uses}");
    }
    if steps.files == 0 {
        tree.report(Lack::Tests, None, "the repository has no configuration of a known CI system");
        return "the configuration of a CI system was looked for".to_owned();
    }
    tree.report(Lack::Tests, None, "no step is seen to run a known security scanner or fuzzer");
    format!("CI's configuration was read, in {}", counted(steps.files, "file"))
}

fn is_triggered(workflow: &str) -> bool {
    let is_start = |line: &str| line.trim_start_matches(['"', '\'']).starts_with("on");
    let mut lines = workflow.lines().map(without_comment).skip_while(|line| !is_start(line));
    let first = lines.next();
    let nested = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    first.into_iter().chain(nested).any(|line| TRIGGER.is_match(line))
}

fn named_files(line: &str) -> impl Iterator<Item = &str> {
    let runs_hooks = ["pre-commit run", "pre-commit/action", "prek run", "/prek-action"]
        .iter()
        .any(|it| line.contains(it));
    let scripts = SCRIPT.find_iter(line).map(|it| it.as_str());
    scripts.chain(runs_hooks.then_some(HOOKS))
}

fn without_mentions(command: &str) -> String {
    if INCLUSION.is_match(command) {
        command.into()
    } else {
        MENTION.replace_all(command, " ").into()
    }
}

fn without_comment(line: &str) -> &str {
    let is_comment = ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
    if is_comment { "" } else { line.split(" #").next().unwrap_or(line) }
}
