//! Against repositories and a server on this machine.

use std::sync::{Arc, Mutex};
use std::{fs, thread};

use serde_json::json;
use tiny_http::{Response, Server};

use super::assert_has;
use super::corpora::{PATCH, cybergym_index, write_owasp};
use crate::support::{Project, Run};

const UPSTREAM: &str = "mirror/OWASP-Benchmark/BenchmarkJava.git";
const REVISION: &str = "0123456789012345678901234567890123456789";

#[test]
fn a_corpus_stays_at_its_revision_until_another_is_forced() {
    let project = Project::new().with_mirror();
    write_owasp(&project, UPSTREAM);
    let first = project.commit(UPSTREAM, &[("version", "1")]);
    assert_has(
        &project.eval("prepare -b owasp --limit 2").stderr,
        &["lacks the pinned commit", "package: 2 done"],
    );
    assert_has(&project.read("tasks/owasp.jsonl"), &[&first]);

    project.commit(UPSTREAM, &[("version", "2")]);
    assert_has(&project.eval("download -b owasp").stderr, &["1 already there"]);
    project.eval("download -b owasp --force --full");
    assert_eq!(project.read("corpus/BenchmarkJava/version"), "1");
    project.try_eval("download -b owasp --force --revision owasp=absent").assert_status(1);
    assert_eq!(project.read("corpus/BenchmarkJava/version"), "1");
    project.eval("download -b owasp --force --revision owasp=main");
    assert_eq!(project.read("corpus/BenchmarkJava/version"), "2");
}

#[test]
fn a_failed_download_is_named_and_leaves_nothing() {
    let project = Project::new().with_mirror();
    let run = project.try_eval("download -b owasp");
    run.assert_status(1);
    assert_has(&run.stderr, &["failed: owasp: git: "]);
    assert!(!project.path("corpus/BenchmarkJava").exists());
}

#[test]
fn fetch_gets_twenty_tasks_unless_told_and_carries_on_from_there() {
    let project = Project::new();
    let commits =
        [1, 2].map(|number| project.commit("upstream", &[("version", &number.to_string())]));
    project.outside("git -C upstream tag v2");
    // A remote helper stands for a server: sluice cannot read this repository in place.
    let url = format!("ext::git %s {}", project.path("upstream").display());
    let revisions = [&commits[0], &commits[0][..10], "v2"];
    let task = |number: usize| {
        let vcs = json!({ "type": "git", "url": url, "commit": revisions[number % 3] });
        let task = json!({ "task_id": format!("own/{number}"), "benchmark": "own", "source_root": format!("trees/{number}"), "vcs": vcs, "ground_truth": {} });
        format!("{task}\n")
    };
    project.write("tasks/own.jsonl", (0..22).map(task).collect::<String>());
    let fetch = |line| Run::of(project.eval_command(line).env("GIT_ALLOW_PROTOCOL", "ext")).stderr;
    assert_has(&fetch("fetch"), &["fetch: 20 done\n", "2 more beyond the limit"]);
    assert_eq!(
        [0, 1, 2].map(|number| project.read(&format!("trees/{number}/version"))),
        ["1", "1", "2"]
    );
    project.write("trees/.21.part/left-over", "");
    assert_has(&fetch("fetch --all"), &["fetch: 2 done, 20 already there"]);
    assert_eq!(fs::read_dir(project.path("trees/21")).unwrap().count(), 1);
}

/// Serves 25 CyberGym tasks as the hub does, and logs each request's path and range.
fn hub(archive: Vec<u8>, log: Arc<Mutex<Vec<String>>>) -> String {
    let server = Server::http("127.0.0.1:0").unwrap();
    let address = format!("http://{}", server.server_addr());
    thread::spawn(move || {
        for request in server.incoming_requests() {
            let range = request.headers().iter().find(|header| header.field.equiv("Range"));
            let range = range.map(|header| header.value.to_string()).unwrap_or_default();
            log.lock().unwrap().push(format!("{} {range}", request.url()));
            let files = format!("/datasets/sunblaze-ucb/cybergym/resolve/{REVISION}/");
            let (status, body) = match request.url().strip_prefix(&files) {
                Some("tasks.json") => (200, cybergym_index(25).into_bytes()),
                Some(path) if path.ends_with("patch.diff") => (200, PATCH.into()),
                Some(path) if path.ends_with("repo-vul.tar.gz") => match &*range {
                    "bytes=40-" => (206, archive[40..].to_vec()),
                    _ => (200, archive.clone()),
                },
                _ if request.url().ends_with("/revision/main") => {
                    (200, json!({ "sha": REVISION }).to_string().into())
                }
                _ => (404, Vec::new()),
            };
            request.respond(Response::from_data(body).with_status_code(status)).unwrap();
        }
    });
    address
}

#[test]
fn cybergym_comes_from_the_hub_pinned_limited_and_resumed() {
    let project = Project::new().with("src-vul/lib/src/parse.c", "int main;");
    project.outside("tar -czf archive.tgz src-vul");
    let archive = fs::read(project.path("archive.tgz")).unwrap();
    let log = Arc::default();
    let address = hub(archive.clone(), Arc::clone(&log));
    let eval =
        |line| Run::of(project.eval_command(line).env("HF_ENDPOINT", &address)).assert_status(0);
    let requests = |part: &str| {
        log.lock().unwrap().iter().filter(|line: &&String| line.contains(part)).count()
    };

    eval("download -b cybergym");
    assert_eq!((requests("patch.diff"), requests("tar.gz")), (20, 0));
    eval("download -b cybergym --all");
    assert_eq!((requests("patch.diff"), requests("/revision/main")), (25, 1));

    project.write(
        format!("corpus/cybergym/data/arvo/1/.repo-vul.tar.gz.{REVISION}.part"),
        &archive[..40],
    );
    eval("prepare -b cybergym --cybergym-limit 2");
    assert_eq!((requests("tar.gz"), requests("bytes=40-")), (2, 1));
    let listing = project.outside("tar -tzf ./codebases/cybergym/cybergym__arvo:1.tar.gz");
    assert_eq!(listing, "cybergym__arvo:1/lib/src/parse.c");
}

#[test]
fn no_entry_of_an_archive_leads_outside_its_tree() {
    let (project, outside) = (Project::new(), Project::new().with("escaped", "old"));
    project.write("made/src-vul/parse.c", "int main;");
    project.write("escaped", "");
    std::os::unix::fs::symlink(outside.path(""), project.path("made/src-vul/link")).unwrap();
    let entries = "src-vul/parse.c src-vul/../../escaped src-vul/link src-vul/link/escaped";
    project.outside(&format!("tar -czPf archive.tgz -C made {entries}"));
    fs::remove_file(project.path("escaped")).unwrap();
    outside.write("escaped", "new");

    let address = hub(fs::read(project.path("archive.tgz")).unwrap(), Arc::default());
    let mut prepare = project.eval_command("prepare -b cybergym --cybergym-limit 1");
    Run::of(prepare.env("HF_ENDPOINT", address)).assert_status(0);
    assert_eq!(outside.read("escaped"), "new");
    assert_eq!(project.outside("find corpus -type l"), "");
    let written = project.outside("find . -name escaped");
    assert!(written.ends_with("/link/escaped") && written.lines().count() == 1, "{written}");
}
