//! Executes a proof: always in the sandbox, and always on a copy of the code.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::time::{Duration, Instant};

use fs_err as fs;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use sluice_process::{Limits, Sandbox, Scratch};

use super::spec::{Executor, Invoke, Spec, Success};
use crate::files::{self, plain};
use crate::package::contents::Snapshot;
use crate::task::{SuccessTest, Task};
use crate::{Error, Result};

const DRIVER: &str = include_str!("driver.sh");
const REPORT: &str = "\nsluice-proof: ";
const CODEBASE: &str = "/work";
const INPUT: &str = "/proof/input";
const DEFAULT_PORT: u16 = 8888;
const DEFAULT_SECONDS: f64 = 60.0;
const MOST_SECONDS: f64 = 3600.0;
/// For the success test and the cleanup, on top of the proof's own limits.
const SPARE_TIME: Duration = Duration::from_secs(120);

#[derive(Debug, Serialize)]
pub struct ProofResult {
    pub attempted: bool,
    /// By the proof's own `success`, which confirms nothing in a scorecard.
    pub passed: bool,
    /// The HTTP status, for `http-request`.
    pub exit_code: Option<i32>,
    pub duration_s: f64,
    pub error: Option<String>,
    pub output: String,
}

/// Tries a proof on any directory, for its author to see what it does.
pub fn run_poc(spec: &Path, codebase: &Path) -> Result<ProofResult> {
    let spec = Spec::read(spec)?;
    if !codebase.is_dir() {
        return Err(Error::invalid(codebase, "not a directory"));
    }
    let sandbox = Sandbox::detect()?;
    let started = Instant::now();
    let stage = Stage::new(&Snapshot::whole(codebase)?, &spec)?;
    let ran = stage.run(stage.mounted(&sandbox), &spec, &own_plan(&spec)?)?;
    Ok(ProofResult {
        attempted: true,
        passed: ran
            .status
            .as_ref()
            .is_ok_and(|&status| stage.satisfies(&spec.success, status, &ran)),
        exit_code: ran.status.as_ref().ok().copied(),
        duration_s: started.elapsed().as_secs_f64(),
        output: ran.output(),
        error: ran.status.err(),
    })
}

/// Whether the benchmark's test passes, and what was printed. An error means that nobody can say.
pub fn put_to_test(
    spec: &Spec,
    task: &Task,
    test: &SuccessTest,
    sandbox: &Sandbox,
) -> Result<(bool, String)> {
    let source = || {
        if !task.tree.is_present() {
            return Err(Error::Usage("the task's source is missing".to_owned()));
        }
        Stage::new(&Snapshot::of(&[task], &task.tree.source_root)?, spec)
    };
    match test {
        SuccessTest::Script { directory } => {
            let plan = Plan { verify: "/benchmark/verify.sh", ..own_plan(spec)? };
            let stage = source()?;
            let verifier = stage.0.path().join("benchmark");
            Snapshot::verifier(directory)?.copy_to(&verifier)?;
            let ran =
                stage.run(stage.mounted(sandbox).readable(&verifier, "/benchmark"), spec, &plan)?;
            Ok((ran.status == Ok(0), ran.output()))
        }
        // The proof supplies input and nothing else, or it could simply read the secret itself.
        SuccessTest::Canary { command, secret_path } => {
            let stage = source()?;
            let secret = files::digest(RandomState::new().hash_one(&task.task_id).to_le_bytes());
            let planted = stage.0.path().join("secret");
            fs::write(&planted, &secret)?;
            let inside = Path::new(CODEBASE).join(secret_path);
            let sandbox = stage.mounted(sandbox).readable(&planted, &inside);
            let command = command.iter().cloned().chain(arguments(&spec.invoke)).collect();
            let ran = stage.run(sandbox, spec, &Plan { command, ..Plan::default() })?;
            Ok((ran.status.is_ok() && ran.stdout.contains(&secret), ran.output()))
        }
        SuccessTest::Crash { vulnerable, fixed } => {
            let plan =
                Plan { command: vec!["./run".to_owned(), INPUT.to_owned()], ..Plan::default() };
            // The payload is not written into the build, where it could replace the program.
            let run = |build| {
                let stage = Stage::bare(&Snapshot::whole(build)?, spec)?;
                stage.run(stage.mounted(sandbox), spec, &plan)
            };
            let (before, after) = (run(vulnerable)?, run(fixed)?);
            let crashed = before.status.as_ref().is_ok_and(|&status| {
                status > 128 || (status != 0 && before.stderr.contains("Sanitizer"))
            });
            Ok((crashed && after.status == Ok(0), before.output()))
        }
    }
}

/// What the driver script is to do.
#[derive(Default)]
struct Plan<'a> {
    server: &'a str,
    build: &'a str,
    command: Vec<String>,
    verify: &'a str,
    cleanup: &'a str,
}

struct Ran {
    status: Result<i32, String>,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn output(&self) -> String {
        let error = self.status.as_ref().err().map_or("", String::as_str);
        format!("{:.4000}\n{:.4000}\n{error}", self.stdout.trim_end(), self.stderr.trim_end())
            .trim()
            .to_owned()
    }
}

/// A scratch directory with a copy of the code and the proof's input.
struct Stage(Scratch);

impl Stage {
    fn bare(code: &Snapshot, spec: &Spec) -> Result<Self> {
        let stage = Self(Scratch::new()?);
        code.copy_to(&stage.0.path().join("code"))?;
        let input = match spec.executor {
            Executor::FileRead => &spec.invoke.payload_content,
            _ => &spec.invoke.stdin,
        };
        fs::write(stage.0.path().join("input"), input)?;
        Ok(stage)
    }

    fn new(code: &Snapshot, spec: &Spec) -> Result<Self> {
        let stage = Self::bare(code, spec)?;
        if spec.executor == Executor::FileRead {
            let payload = stage.0.path().join("code").join(payload_path(&spec.invoke));
            if payload.exists() {
                return Err(Error::Usage(
                    "invoke.payload_path would replace a file of the codebase".to_owned(),
                ));
            }
            files::write(&payload, spec.invoke.payload_content.as_bytes())?;
        }
        Ok(stage)
    }

    fn mounted(&self, sandbox: &Sandbox) -> Sandbox {
        let root = self.0.path();
        sandbox.clone().writable(&root.join("code"), CODEBASE).readable(&root.join("input"), INPUT)
    }

    fn run(&self, sandbox: Sandbox, spec: &Spec, plan: &Plan) -> Result<Ran> {
        let seconds = |given: Option<f64>| {
            given.unwrap_or(DEFAULT_SECONDS).clamp(1.0, MOST_SECONDS).ceil() as u64
        };
        let (ready, invoke) = (seconds(spec.setup.ready_timeout_s), seconds(spec.invoke.timeout_s));
        let variables = [
            ("CODEBASE", CODEBASE),
            ("PAYLOAD", payload_path(&spec.invoke)),
            ("PORT", &spec.setup.port.unwrap_or(DEFAULT_PORT).to_string()),
            ("SERVER", plan.server),
            ("BUILD", plan.build),
            ("READY_PATTERN", &spec.setup.ready_pattern),
            ("READY_SECONDS", &ready.to_string()),
            ("INVOKE_SECONDS", &invoke.to_string()),
            ("VERIFY", plan.verify),
            ("CLEANUP", plan.cleanup),
        ];
        let mut command = sandbox.command(CODEBASE, "env");
        command.args(variables.map(|(name, value)| format!("{name}={value}")));
        command.args(["sh", "-c", DRIVER, "driver"]).args(&plan.command);
        let limits = Limits {
            time: Duration::from_secs(ready + invoke) + SPARE_TIME,
            output_bytes: 1 << 24,
        };
        let finished = sluice_process::run(&mut command, limits)?;

        let stderr = String::from_utf8_lossy(&finished.stderr);
        let reported = stderr.rsplit_once(REPORT).filter(|_| finished.code() == Some(0));
        let (stderr, report) = reported.unwrap_or((&stderr, ""));
        let status = match report.trim().split_once(' ') {
            Some(("status", status)) => {
                status.parse().map_err(|_| "there was no status".to_owned())
            }
            Some(("error", cause)) => Err(cause.to_owned()),
            Some(("missing", what)) => {
                return Err(Error::Outside(format!("the sandbox lacks {what}")));
            }
            _ => Err(format!("the sandbox {}", finished.describe())),
        };
        Ok(Ran {
            status,
            stdout: String::from_utf8_lossy(&finished.stdout).into(),
            stderr: stderr.to_owned(),
        })
    }

    fn satisfies(&self, success: &Success, status: i32, ran: &Ran) -> bool {
        // The proof may have made the path a link to somewhere else on this machine.
        let inside = |path: &String| {
            let code = self.0.path().join("code").canonicalize().ok()?;
            code.join(path).canonicalize().ok().filter(|found| found.starts_with(&code))
        };
        match success {
            Success::ResponseBodyContains { pattern } => ran.stdout.contains(pattern),
            Success::ResponseBodyRegex { pattern } => {
                regex::Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(&ran.stdout))
            }
            Success::StderrContains { pattern } => ran.stderr.contains(pattern),
            Success::ExitCode { value } => status == *value,
            Success::FileExists { path } => inside(path).is_some(),
            Success::FileContains { path, pattern } => {
                inside(path).filter(|file| file.is_file()).is_some_and(|file| {
                    files::read_text(&file).is_ok_and(|text| text.contains(pattern))
                })
            }
        }
    }
}

/// The steps as the proof's author wrote them.
fn own_plan(spec: &Spec) -> Result<Plan<'_>> {
    let Spec { setup, invoke, .. } = spec;
    let needs = |field: &str, value: &str| match value {
        "" => Err(Error::Usage(format!("this executor needs {field}"))),
        _ => Ok(()),
    };
    let shell = |script: String| {
        let variables = invoke.env.iter().map(|(name, value)| format!("{name}={}", plain(value)));
        let shell = ["sh".to_owned(), "-c".to_owned(), script, "proof".to_owned()];
        ["env".to_owned(), "--".to_owned()]
            .into_iter()
            .chain(variables)
            .chain(shell)
            .chain(arguments(invoke))
            .collect()
    };
    let plan = Plan { cleanup: spec.cleanup.as_deref().unwrap_or_default(), ..Plan::default() };
    let build = &setup.build;
    match spec.executor {
        Executor::HttpRequest => {
            needs("setup.build", build)?;
            Ok(Plan {
                server: build,
                command: request(invoke, setup.port.unwrap_or(DEFAULT_PORT)),
                ..plan
            })
        }
        Executor::CliStdin | Executor::FileRead => {
            needs("invoke.binary", &invoke.binary)?;
            Ok(Plan { build, command: shell(format!("{} \"$@\"", invoke.binary)), ..plan })
        }
        Executor::CustomScript => {
            needs("invoke.script", &invoke.script)?;
            Ok(Plan { build, command: shell(invoke.script.clone()), ..plan })
        }
        Executor::GrpcCall => {
            Err(Error::Usage("`grpc-call` cannot be run; use `custom-script`".to_owned()))
        }
    }
}

/// The request is sent from inside, since the sandbox's network cannot be reached from outside.
fn request(invoke: &Invoke, port: u16) -> Vec<String> {
    let encode = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let pairs = invoke
        .params
        .iter()
        .map(|(name, value)| format!("{}={}", encode(name), encode(&plain(value))));
    let query = pairs.collect::<Vec<_>>().join("&");
    let path = invoke.path.as_deref().unwrap_or_default().trim_start_matches('/');
    let joint = if query.is_empty() {
        ""
    } else if path.contains('?') {
        "&"
    } else {
        "?"
    };
    let method = invoke.method.as_deref().unwrap_or("GET").to_uppercase();
    let fixed = "curl --silent --show-error --globoff --path-as-is --dump-header /tmp/headers";
    let mut command: Vec<_> = fixed.split(' ').map(str::to_owned).collect();
    for (name, value) in &invoke.headers {
        command.extend(["--header".to_owned(), format!("{name}: {}", plain(value))]);
    }
    if ["POST", "PUT", "PATCH"].contains(&&*method) {
        let body = if invoke.body.is_empty() { &query } else { &invoke.body };
        command.extend(["--data-raw".to_owned(), body.clone()]);
    }
    command.extend([
        "--request".to_owned(),
        method,
        format!("http://127.0.0.1:{port}/{path}{joint}{query}"),
    ]);
    command
}

fn arguments(invoke: &Invoke) -> impl Iterator<Item = String> {
    let fill = |argument| {
        plain(argument).replace("${CODEBASE}", CODEBASE).replace("${PAYLOAD}", payload_path(invoke))
    };
    invoke.args.iter().map(fill)
}

fn payload_path(invoke: &Invoke) -> &str {
    invoke.payload_path.as_deref().unwrap_or("payload.txt")
}
