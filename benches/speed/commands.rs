//! Each command that users run, on projects of three sizes.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::timing::{Bench, print_head, print_row};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");
const COMMIT: &str = "git -c user.name=bench -c user.email=bench@example.com commit -q";
const FILL_CACHE: &str = "$SLUICE scan";
/// Every project has this file, so that there is a known finding to ask about and to change.
const PROBE: &str =
    "import os\nfrom flask import request\ndef look():\n    os.system('ls ' + request.args['d'])\n";

/// What a coding agent says to have the project scanned.
const AGENT: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"scan","arguments":{}}}"#;

const SCAN_FORMATS: [&str; 7] = ["text", "json", "sarif", "markdown", "html", "github", "gitlab"];
const CONTROLS_FORMATS: [&str; 6] = ["text", "markdown", "html", "oscal", "json", "sarif"];
/// Those that read no project.
const FIXED: [&str; 6] =
    ["--version", "rules", "rules explain xss", "completions bash", "manual", "hook install"];
/// The variable that each needs, if any, and its command.
const PEERS: [(Option<&str>, &str); 3] = [
    (None, "banditrs -r . -f json"),
    (None, "foxguard . --format json"),
    (Some("SEMGREP_RULES"), "semgrep scan --json --metrics=off --disable-version-check"),
];

/// A row's name, what is run before it, and what is timed.
type Row = (String, String, String);

pub fn time(bench: &Bench, tree: &Path) -> anyhow::Result<()> {
    let rows = Vec::from_iter(rows().into_iter().filter(|row| bench.wants(&row.0)));
    let shop = Path::new(EXAMPLES).join("shop");
    let (small, usual) = (project(bench, "small", &shop, 1)?, project(bench, "usual", tree, 1)?);
    if !rows.is_empty() {
        let sizes = [&small, &usual, &project(bench, "large", tree, 10)?];
        print_head("Command", &["Small", "Usual", "Tenfold"]);
        for (name, before, line) in rows {
            let costs = sizes.iter().map(|project| bench.median(project, &before, &line));
            print_row(&name, &costs.collect::<anyhow::Result<Vec<_>>>()?);
        }
    }
    time_fixed(bench, &small)?;
    time_peers(bench, &usual)
}

fn rows() -> Vec<Row> {
    let row = |name: &str, before: &str, line: &str| {
        (name.to_owned(), before.to_owned(), format!("$SLUICE {line}"))
    };
    let plain = |line: &str| row(line, ":", line);
    let warm = |line: &str| row(&format!("{line}, cached"), FILL_CACHE, line);
    let commit = format!("{FILL_CACHE}; sed -n 4p probe.py >>probe.py; {COMMIT} -am edit");
    let scans = SCAN_FORMATS.map(|format| plain(&format!("scan --no-cache --format {format}")));
    let controls = CONTROLS_FORMATS.map(|format| warm(&format!("controls --format {format}")));
    let reviews = SCAN_FORMATS.map(|format| {
        let line = format!("review 'HEAD^!' --format {format}");
        row(&format!("{line}, cached"), &commit, &line)
    });
    let agent = format!("mcp <<'END' | grep fingerprint || exit 2\n{AGENT}\nEND\n:");
    let others = [
        plain("scan --no-cache --min-confidence low"),
        row("scan, filling the cache", "rm -rf \"$SLUICE_CACHE_DIR\"", "scan"),
        warm("scan"),
        warm("context probe.py:4"),
        warm("context probe.py:4 --similar 5"),
        warm("verdict probe.py:4 true-positive --reason bench"),
        warm("fix probe.py"),
        warm("fix"),
        row("mcp, one scan, cached", FILL_CACHE, &agent),
    ];
    let sbom = which::which("syft").is_ok().then(|| plain("sbom"));
    scans.into_iter().chain(others).chain(sbom).chain(controls).chain(reviews).collect()
}

fn time_fixed(bench: &Bench, project: &Path) -> anyhow::Result<()> {
    let harness = bench.work.path().join("eval");
    copy(&Path::new(EXAMPLES).join("eval"), &harness)?;
    let steps = ["run --tool sluice --force", "match --tool sluice", "score --tool sluice"];
    let in_harness = steps.map(|step| (&*harness, format!("eval {step}")));
    let lines = FIXED.map(|line| (project, line.to_owned())).into_iter().chain(in_harness);
    for (index, (directory, line)) in lines.filter(|(_, line)| bench.wants(line)).enumerate() {
        if index == 0 {
            print_head("Command", &["Cost"]);
        }
        print_row(&line, &[bench.median(directory, ":", &format!("$SLUICE {line}"))?]);
    }
    Ok(())
}

fn time_peers(bench: &Bench, project: &Path) -> anyhow::Result<()> {
    println!();
    for (variable, line) in PEERS.into_iter().filter(|_| bench.wants("peers")) {
        let name = line.split(' ').next().unwrap_or(line);
        if which::which(name).is_err() || variable.is_some_and(|it| std::env::var_os(it).is_none())
        {
            let needs = variable.map(|it| format!(", with {it} set")).unwrap_or_default();
            println!("{name}: not measured; it has to be on the path{needs}.");
            continue;
        }
        let peer = bench.median(project, ":", line)?.seconds;
        let own = bench.median(project, ":", "$SLUICE scan --no-cache --format json")?.seconds;
        println!(
            "{name}: {peer:.2} s on the usual input, {:.2} times sluice's {own:.2} s.",
            peer / own
        );
    }
    Ok(())
}

/// A repository with one commit.
fn project(bench: &Bench, name: &str, tree: &Path, copies: usize) -> anyhow::Result<PathBuf> {
    let root = bench.work.path().join(name);
    for index in 0..copies {
        copy(tree, &root.join(format!("part{index}")))?;
    }
    fs::write(root.join("probe.py"), PROBE)?;
    bench.once(&root, &format!("git init -q && git add -A && {COMMIT} -m start"))?;
    Ok(root)
}

fn copy(from: &Path, to: &Path) -> anyhow::Result<()> {
    for entry in WalkDir::new(from).into_iter().filter_entry(|it| it.file_name() != ".git") {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
