//! End to end against llama.cpp, which `.ci/prepare-model` installs. Its small model answers at
//! chance, so these tests ask only that whatever it says is carried and checked rightly.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use super::{FILES, guarded, reported};
use crate::review::Repo;
use crate::support::{PYTHON, Project};

const PATIENCE: Duration = Duration::from_secs(120);

/// It is ended when dropped.
struct Server {
    process: Child,
    url: String,
}

impl Server {
    fn start() -> Self {
        let home = PathBuf::from(env::var_os("SLUICE_TEST_MODEL").expect("as .ci/run sets it"));
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let log = tempfile::NamedTempFile::new().unwrap();
        let process = Command::new(home.join("llama/bin/llama-server"))
            .arg("--model")
            .arg(home.join("model.gguf"))
            .args(["--host", "127.0.0.1", "--port", &address.port().to_string()])
            .args(["--ctx-size", "4096", "--parallel", "1", "--threads", "1", "--offline"])
            .stdout(Stdio::null())
            .stderr(log.reopen().unwrap())
            .spawn()
            .unwrap();
        let (mut server, start) =
            (Self { process, url: format!("http://{address}/v1") }, Instant::now());
        let said = || String::from_utf8_lossy(&fs::read(log.path()).unwrap()).into_owned();
        while !said().contains("is listening") {
            let is_alive = server.process.try_wait().unwrap().is_none();
            assert!(is_alive && start.elapsed() < PATIENCE, "{}", said());
            thread::sleep(Duration::from_millis(100));
        }
        server
    }

    fn command(&self, project: &Project, line: &str) -> Command {
        let mut command = project.uncached(&format!("{line} --context-budget 1000"));
        command.env("SLUICE_LLM_URL", &self.url).env("SLUICE_LLM_MODEL", "smol");
        command.envs([
            ("SLUICE_LLM_JOBS", "1"),
            ("SLUICE_LLM_ANSWER_TOKENS", "200"),
            ("SLUICE_LLM_TIMEOUT", "600"),
        ]);
        command
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// The server has enforced the schema, so only the content or the length can be wrong.
#[track_caller]
fn assert_is_the_models_fault(reason: &str) {
    let faults = ["the model", "its confidence", "cut off"];
    assert!(faults.iter().any(|fault| reason.contains(fault)), "{reason}");
}

#[test]
#[ignore = "needs llama.cpp and a model"]
fn a_real_model_answers_in_the_schema_and_is_believed_only_on_evidence() {
    let (server, project) = (Server::start(), guarded().with("app.py", PYTHON.code));
    let report = reported(&mut server.command(&project, "scan --triage"));
    let usage = &report.0["llm"];
    assert_eq!((report.outcomes().len(), usage["requests"].as_u64()), (2, Some(2)), "{usage}");
    assert!((600..3000).contains(&usage["input_tokens"].as_u64().unwrap()), "{usage}");
    assert!(
        usage["output_tokens"].as_u64().unwrap() > 20 && usage["seconds"].as_f64().unwrap() > 0.0
    );

    for finding in report.findings().iter().chain(report.0["dismissed"].as_array().unwrap()) {
        let triage = &finding["triage"];
        let text = |key: &str| triage[key].as_str().unwrap();
        if text("outcome") == "unjudged" {
            assert_is_the_models_fault(text("reason"));
            continue;
        }
        let code = fs::read_to_string(project.path(text("path"))).unwrap();
        let line = code.lines().nth(triage["line"].as_u64().unwrap() as usize - 1).unwrap();
        assert!(text("quote").starts_with(line.trim()), "{triage}");
    }
}

#[test]
#[ignore = "needs llama.cpp and a model"]
fn a_real_model_hunts_with_tools_and_reports_nothing_without_evidence() {
    let (server, repo) = (Server::start(), Repo::of(&FILES));
    let page =
        "import store\ndef invoice(request):\n    return store.invoices.get(request.args['id'])\n";
    repo.commit(&[("billing.py", page)]);
    let line = "review HEAD~..HEAD --hunt --hunt-steps 2 --hunt-limit 1";
    let report = reported(&mut server.command(&repo.0, line));

    let hunt = &report.0["hunt"];
    let [exploration] = &hunt["explorations"].as_array().unwrap()[..] else { panic!("{hunt}") };
    assert_eq!(exploration["path"], "billing.py");
    assert!(exploration["steps"][0].is_string(), "{hunt}");
    assert!(report.0["llm"]["requests"].as_u64().unwrap() >= 2, "{}", report.0["llm"]);
    exploration["failure"].as_str().into_iter().for_each(assert_is_the_models_fault);
    let kept = hunt["suspicions"].as_array().unwrap().iter().filter(|it| it["dropped"].is_null());
    assert_eq!(kept.clone().count(), report.findings().len());
    for evidence in kept.map(|suspicion| &suspicion["evidence"]) {
        let code = fs::read_to_string(repo.0.path(evidence["path"].as_str().unwrap())).unwrap();
        assert!(code.contains(evidence["quote"].as_str().unwrap()), "{evidence}");
    }
}
