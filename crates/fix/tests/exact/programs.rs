//! Runs each of `programs/` before and after its fixes, on real interpreters and SQLite.
//!
//! A program is a file of flawed handlers and a driver, which takes pairs of a handler and its
//! input, and prints one line for each. Hostile input that takes effect makes that line say `LEAK`.

use std::path::Path;
use std::process::Command;

use crate::project::Project;

/// A handler, ordinary input for it and hostile input.
type Trial = (&'static str, &'static str, &'static str);

const INJECTION: &str = "x' UNION SELECT 'LE' || 'AK' -- ";
const ENTITY: &str = "<!DOCTYPE a [<!ENTITY e SYSTEM 'file://ROOT/private.txt'>]><a>&e;</a>";

const SQL: Trial = ("user", "ann", INJECTION);
const SEARCH: Trial = ("search", "n", INJECTION);
const COMMAND: Trial = ("greet", "ann", "ann; cat private.txt");
const PATH: Trial = ("download", "notes.txt", "../private.txt");
const XML: Trial = ("parse", "<a>plain &amp; simple</a>", ENTITY);
/// The driver says `LEAK` if the page has this tag.
const MARKUP: Trial = ("page", "ann", "<script>");
/// For the others, `probe` has the driver look for the weakness itself.
const RANDOM: Trial = ("token", "plain", "probe");
const COOKIE: Trial = ("login", "plain", "probe");
const SECRET: Trial = ("credential", "plain", "probe");
const TLS: Trial = ("fetch", "trusted", "untrusted");

const CERTIFICATES: &str = "for name in trusted untrusted; do
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 \
        -subj /CN=$name -addext subjectAltName=IP:127.0.0.1 -keyout $name.key -out $name.pem
done";

fn shell(project: &Project, script: &str, arguments: &[String]) -> String {
    let output = Command::new("sh")
        .args(["-ec", script, "sh"])
        .args(arguments)
        .current_dir(project.root())
        .env("DB_PASSWORD", "from the environment")
        .env("SSL_CERT_FILE", project.root().join("trusted.pem"))
        .env("NODE_EXTRA_CA_CERTS", project.root().join("trusted.pem"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// `script` builds the program and runs it with its own arguments.
fn prove(handlers: &str, driver: &str, script: &str, trials: &[Trial]) {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/exact/programs");
    let source = |name| fs_err::read_to_string(sources.join(name)).unwrap();
    let project = Project::new();
    project.write(handlers, &source(handlers));
    let mut fixes = 0;
    while let Some((path, finding)) = project.scan().first() {
        let outcome = project.fix(path, finding);
        assert!(outcome.is_ok(), "{} {}: {outcome:?}", finding.location, finding.rule.id);
        fixes += 1;
        assert!(fixes <= 2 * trials.len(), "{} stays:\n{}", finding.location, project.read(path));
    }
    let fixed = project.read(handlers);

    project.write(driver, &source(driver));
    project.write("files/notes.txt", "public notes");
    project.write("private.txt", "LEAK");
    shell(&project, CERTIFICATES, &[]);
    let root = project.root().to_string_lossy();
    let requests =
        trials.iter().flat_map(|&(name, ordinary, hostile)| [name, ordinary, name, hostile]);
    let requests: Vec<String> = requests.map(|word| word.replace("ROOT", &root)).collect();
    let [before, after] = [&source(handlers), &fixed].map(|text| {
        project.write(handlers, text);
        let lines: Vec<String> =
            shell(&project, script, &requests).lines().map(str::to_owned).collect();
        assert_eq!(lines.len(), 2 * trials.len(), "{lines:#?}");
        lines
    });
    for ((trial, before), after) in trials.iter().zip(before.chunks(2)).zip(after.chunks(2)) {
        let context = format!("{trial:?}\nbefore: {before:?}\nafter: {after:?}\n{fixed}");
        assert!(before[0].starts_with("ok ") && before[0].len() > 3, "{context}");
        assert_eq!(before[0], after[0], "{context}");
        assert!(before[1].contains("LEAK") && !after[1].contains("LEAK"), "{context}");
    }
}

#[test]
#[ignore = "needs Debian's python3 with Flask, lxml and PyYAML, and openssl"]
fn python() {
    let quoted = ("shout", "ann", "ann; cat private.txt");
    let loader =
        ("load", "a: [1, 2]", "!!python/object/apply:subprocess.getoutput [cat private.txt]");
    let trials =
        [SQL, SEARCH, COMMAND, quoted, PATH, XML, loader, MARKUP, RANDOM, COOKIE, SECRET, TLS];
    prove("app.py", "driver.py", r#"/usr/bin/python3 -B driver.py "$@""#, &trials);
}

#[test]
#[ignore = "needs Node.js, the sqlite3 program and openssl"]
fn javascript() {
    let trials = [SQL, SEARCH, COMMAND, PATH, MARKUP, RANDOM, COOKIE, SECRET, TLS];
    prove("app.js", "driver.js", r#"node driver.js "$@""#, &trials);
}

#[test]
#[ignore = "needs a JDK, Debian's jars of SQLite, SnakeYAML and the servlet API, and openssl"]
fn java() {
    let script = r#"jars=/usr/share/java
        export CLASSPATH=.:$jars/sqlite-jdbc.jar:$jars/snakeyaml.jar:$jars/servlet-api.jar
        javac App.java Driver.java
        java Driver "$@""#;
    let split = ("show", "files/notes.txt", "files/notes.txt private.txt");
    let loader = ("load", "a: [1, 2]", "!!java.lang.StringBuilder [LEAK]");
    let trials = [SQL, SEARCH, COMMAND, split, PATH, XML, loader, MARKUP, RANDOM, COOKIE, SECRET];
    prove("App.java", "Driver.java", script, &trials);
}

#[test]
#[ignore = "needs Go, Debian's go-sqlite3 and openssl"]
fn go() {
    let script = r#"GO111MODULE=off GOPATH=/usr/share/gocode GOFLAGS= go run -tags libsqlite3 app.go driver.go "$@""#;
    let trials = [SQL, SEARCH, COMMAND, PATH, MARKUP, RANDOM, COOKIE, SECRET, TLS];
    prove("app.go", "driver.go", script, &trials);
}

#[test]
#[ignore = "needs PHP with its SQLite and XML extensions, and openssl"]
fn php() {
    let loader = ("load", "a:1:{i:0;s:3:\"ann\";}", "a:1:{i:0;O:6:\"Gadget\":0:{}}");
    let trials = [SQL, SEARCH, COMMAND, PATH, XML, loader, MARKUP, RANDOM, SECRET];
    prove("app.php", "driver.php", r#"php driver.php "$@""#, &trials);
}
