//! Secrets: where they are found, and that no report shows them.
//!
//! Every value is made at run time, so that this file holds nothing that a scanner would flag.

use serde_json::Value;

use crate::support::{PYTHON, Project};

pub const FORMATS: [&str; 7] = ["text", "json", "sarif", "markdown", "html", "github", "gitlab"];

/// The same letters and digits for the same seed.
fn random(length: usize, seed: u64) -> String {
    const ALPHABET: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    let mut state = seed;
    let mut next = || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        char::from(ALPHABET[(state >> 33) as usize % ALPHABET.len()])
    };
    (0..length).map(|_| next()).collect()
}

/// A rule's example with each `<N random characters>` filled in.
pub fn filled(example: &str) -> String {
    let Some((before, after)) = example.split_once(" random characters>") else {
        return example.into();
    };
    let (before, length) = before.rsplit_once('<').unwrap();
    [before, &random(length.parse().unwrap(), 1), &filled(after)].concat()
}

pub fn token(seed: u64) -> String {
    format!("ghp_{}", random(36, seed))
}

fn private_key(newline: &str) -> String {
    let fence = |word| format!("-----{word} PRIVATE KEY-----");
    [fence("BEGIN"), random(64, 1), random(64, 2), random(20, 3), fence("END")].join(newline)
}

/// No format shows any six characters of `secret`, and each shows at least one finding.
#[track_caller]
fn assert_hidden(project: &Project, secret: &str) {
    for format in FORMATS {
        let run = project.run(&["scan", "--format", format]);
        run.assert_status(1);
        let output = run.stdout + &run.stderr;
        for start in 0..=secret.len() - 6 {
            assert!(!output.contains(&secret[start..start + 6]), "{format} shows it:\n{output}");
        }
    }
}

#[test]
fn every_text_file_is_searched() {
    let line = format!("run('{}');\n", token(1));
    let utf16: Vec<u8> = line.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [(&str, Vec<u8>); 9] = [
        ("README.md", line.clone().into()),
        ("app.min.js", line.clone().into()),
        ("app.properties", line.clone().into()),
        ("big.js", format!("{}{line}", "// filler\n".repeat(450_000)).into()),
        ("broken.py", format!("def (((\n{line}").into()),
        ("latin1.txt", [b"caf\xE9 ", line.as_bytes()].concat()),
        ("marked.ps1", [&[0xFF, 0xFE], &utf16[..]].concat()),
        ("package.json", format!("{{\"deploy\": \"{}\"}}", token(1)).into()),
        ("tests/helper.rb", line.clone().into()),
    ];
    let project =
        files.iter().fold(Project::new(), |project, (path, text)| project.with(path, text));
    let report = project.scan(&[]);
    assert_eq!(report.paths(), files.each_ref().map(|(path, _)| *path));
    assert_eq!(report.each("/confidence"), ["high"; 9]);
    assert_eq!(project.scan(&["README.md"]).lines(), [1]);
}

#[test]
fn what_is_not_searched_is_counted_or_named() {
    let project = Project::new().with("a.txt", "text").with("store.p12", [0, 1, 2, 3].repeat(50));
    assert_eq!(project.scan(&[]).0["summary"]["binary_files"], 1);
    assert!(project.run(&["scan"]).stdout.contains("1 binary file not read"));
    project.scan(&["store.p12"]).assert_note("store.p12: skipped: not text");

    let unmarked = Vec::from_iter("KEY=value\n".encode_utf16().flat_map(u16::to_le_bytes));
    let report = Project::new().with(".env", unmarked).scan(&[]);
    report.assert_note(".env: skipped: not text, or UTF-16 without a byte-order mark");

    project.write("dump.sql", "-- text\n".repeat(10_000));
    let dump = std::fs::File::options().append(true).open(project.path("dump.sql")).unwrap();
    dump.set_len(101 << 20).unwrap();
    project.scan(&[]).assert_note("dump.sql: skipped: larger than 100 MB");
}

#[test]
fn ignored_settings_and_manifests_above_the_argument_are_not_reported() {
    let project = Project::new()
        .with(".gitignore", "*.properties\n")
        .with("package.json", format!("{{\"deploy\": \"{}\"}}", token(1)))
        .with("app/resources/local.properties", format!("deploy={}\n", token(2)));
    assert_eq!(project.scan(&[]).paths(), ["package.json"]);
    assert!(project.scan(&["app"]).findings().is_empty());
}

#[test]
fn only_known_forms_keep_their_confidence_in_tests() {
    let settings = format!("password: {}\ndeploy: {}\n", random(14, 1), token(1));
    let project = Project::new().with("tests/settings.yml", settings);
    assert_eq!(project.scan(&["--min-confidence=low"]).each("/confidence"), ["low", "high"]);
    assert_eq!(project.scan(&["tests"]).each("/confidence"), ["medium", "high"]);
}

#[test]
fn a_folder_of_examples_is_judged_like_any_other_when_it_is_named() {
    let project = Project::new().with("examples/a.yml", format!("password: {}", random(14, 1)));
    assert!(project.scan(&[]).findings().is_empty());
    assert_eq!(project.scan(&["examples"]).paths(), ["examples/a.yml"]);
}

#[test]
fn text_that_is_all_clues_is_read_in_linear_time() {
    let header = format!("--  BEGIN PRIVATE KEY {} ", random(40, 1));
    let project = Project::new()
        .with("a.yml", "password=".repeat(50_000))
        .with("b.txt", header.repeat(10_000));
    let start = std::time::Instant::now();
    project.scan(&[]);
    // Quadratic time would be several minutes.
    assert!(start.elapsed().as_secs() < 30);
}

#[test]
fn one_secret_is_one_finding_of_the_most_specific_rule() {
    let code = format!(
        "import jwt, psycopg2\nPASSWORD = '{}'\npsycopg2.connect(password=PASSWORD)\n\
         API_TOKEN = '{}'\njwt.encode({{}}, API_TOKEN)\njwt.decode('', API_TOKEN)\n\
         SECRET_KEY = '''{}'''\njwt.encode({{}}, SECRET_KEY)\n",
        token(1),
        random(20, 2),
        private_key("\n"),
    );
    let report = Project::new().with("app.py", code).scan(&["--min-confidence=low"]);
    assert_eq!(report.each("/rule"), ["hardcoded-token", "hardcoded-key", "hardcoded-private-key"]);
    assert_eq!(report.lines(), [2, 4, 7]);
}

#[test]
fn a_secret_in_a_page_or_beside_an_inline_template_is_one_finding() {
    let script = format!(
        "<script>\nimport jwt from 'jsonwebtoken';\nconst secret = '{}';\njwt.sign({{}}, secret);\n\
         // sluice: ignore[hardcoded-key] a sample\njwt.sign({{}}, 'marzipan');\n</script>\n",
        random(20, 1)
    );
    let view = format!(
        "import flask, hmac\nKEY = '{}'\nhmac.new(KEY)\nflask.render_template_string('<p>{{{{ a }}}}')\n",
        random(20, 2)
    );
    let project = Project::new()
        .with("App.vue", &script)
        .with("app.py", view)
        .with("templates/page.html", format!("<p>{{{{ a }}}}</p>{script}"));
    let report = project.scan(&["--min-confidence=low"]);
    assert_eq!(report.paths(), ["App.vue", "app.py", "templates/page.html"]);
    assert_eq!(report.each("/rule"), ["hardcoded-key"; 3]);
    assert_eq!(report.0["summary"]["suppressed"], 2);
    assert!(report.notes().is_empty(), "{:?}", report.notes());
}

#[test]
fn a_literal_has_a_trace_to_its_use() {
    let report = Project::new()
        .with("settings.py", "class Stock:\n    LOGIN = 'marzipan'\n")
        .with("db.py", "import psycopg2\ndef connect(word):\n    psycopg2.connect(password=word)\n")
        .with("app.py", "import db, settings\ndb.connect(settings.Stock.LOGIN)\n")
        .scan(&[]);
    assert_eq!(report.each("/symbol"), ["Stock"]);
    let steps = report.findings()[0]["flows"][0]["steps"].as_array().unwrap();
    let paths: Vec<&Value> = steps.iter().map(|step| &step["location"]["path"]).collect();
    assert_eq!(paths, ["settings.py", "app.py", "db.py"]);
}

#[test]
fn suppressions_work_in_any_file() {
    let (token, ignore) = (token(1), "sluice: ignore[hardcoded-token] revoked");
    let key = private_key("\n  ");
    let report = Project::new()
        .with("a.yml", format!("one: {token} # {ignore}\ntwo: {token}\n"))
        .with("b.xml", format!("<!-- {ignore} -->\n<a>{token}</a>\n"))
        .with("c.json", format!("{{\n  \"//\": \"{ignore}\",\n  \"a\": \"{token}\"\n}}"))
        .with("d.py", format!("login(\n  '{token}',\n)  # {ignore}\n"))
        .with("e.ini", format!("; {ignore}\r\none={token}\r\n"))
        .with("f.yml", format!("# sluice: ignore[hardcoded-private-key] a sample\nkey: |\n  {key}"))
        .with("g.toml", format!("one = \"{token} # {ignore}\"\n"))
        .scan(&[]);
    assert_eq!((report.paths(), report.lines()), (vec!["a.yml", "g.toml"], vec![2, 1]));
    assert_eq!(report.0["summary"]["suppressed"], 6);
}

#[test]
fn no_format_shows_a_secret_in_its_own_finding() {
    let value = random(24, 1);
    for (path, text) in [
        (".env", format!("DB_PASSWORD={value}\n")),
        ("app.rb", format!("connect 'postgres://shop:{value}@db.internal/shop'\n")),
        ("app.py", format!("import hmac\nhmac.new(b'{}' b'{}')\n", &value[..12], &value[12..])),
        (
            "app.py",
            format!("import hmac\nA = '{}'\nhmac.new(A + '{}')\n", &value[..12], &value[12..]),
        ),
    ] {
        assert_hidden(&Project::new().with(path, text), &value);
    }
    let account = format!("{{\"private_key\": \"{}\"}}", private_key("\\n"));
    let project = Project::new().with("account.json", account);
    assert_hidden(&project, &random(64, 1));
    assert_hidden(&project, &random(20, 3));
}

#[test]
fn other_findings_hide_a_secret_that_is_not_reported() {
    let value = random(24, 1);
    let flaw = PYTHON.code.replace("])\n", &format!("] + ' {value}')\n"));
    let setting = format!("DB_PASSWORD={value}");
    for (path, text, config) in [
        (".env", format!("{setting} # sluice: ignore[hardcoded-password] known"), ""),
        (".env", setting.clone(), "disable = ['hardcoded-password']"),
        (".env", setting.clone(), "min-confidence = 'high'"),
        ("tests/.env", setting.clone(), ""),
        (
            "z.js",
            format!("require('crypto').createHmac('sha256', '{value}')"),
            "disable = ['hardcoded-key']",
        ),
    ] {
        let project =
            Project::new().with("app.py", &flaw).with(path, text).with("sluice.toml", config);
        assert_eq!(project.scan(&[]).each("/rule"), ["command-injection"]);
        assert_hidden(&project, &value);
    }
}

#[test]
fn an_excerpt_that_cuts_through_a_secret_shows_none_of_it() {
    let token = token(1);
    let (before, after) = (" ".repeat(70), " ".repeat(110));
    let code = format!(
        "import os, flask\nc = flask.request.args['c'];{after}t = '{token}'\n\
         t = '{token}';{before}os.system(c)\n"
    );
    let project = Project::new().with("app.py", code);
    assert!(project.run(&["scan"]).stdout.contains("...***"));
    assert_hidden(&project, &token);
}

#[test]
fn a_note_does_not_quote_a_secret() {
    let token = token(1);
    let project = Project::new().with("app.py", format!("# sluice: ignore[{token}] why\n"));
    project.scan(&[]).assert_note("app.py: suppression: there is no rule `****");
    assert_hidden(&project, &token);
}

#[test]
fn a_fingerprint_follows_the_secret_and_not_its_line() {
    let fingerprints = |text: String| -> Vec<String> {
        let report = Project::new().with(".env", text).scan(&[]);
        report.each("/fingerprint").into_iter().map(String::from).collect()
    };
    for value in [token, |seed| random(12, seed)] {
        let line = |seed| format!("DB_PASSWORD={}\n", value(seed));
        let twins = fingerprints(line(1).repeat(2));
        assert_ne!(twins[0], twins[1]);
        let moved = fingerprints(format!("# moved\n{}{}", line(2), line(1)));
        assert_eq!(moved[1], twins[0]);
        assert!(!twins.contains(&moved[0]));
    }
}

#[test]
fn nothing_of_another_finding_depends_on_a_password_beside_it() {
    let results = |seed| {
        let setting = format!("], password='{}')\n{}", random(12, seed), "pass\n".repeat(30));
        let code =
            format!("{}os.system(request.args['d'])\n", PYTHON.code.replace("])\n", &setting));
        let project = Project::new()
            .with("app.py", code)
            .with("sluice.toml", "disable = ['hardcoded-password']");
        project.run(&["scan", "--format=sarif"]).json()["runs"][0]["results"].take()
    };
    let (one, other) = (results(1), results(2));
    assert_eq!(one, other);
    let has_line_hash =
        |index| one[index]["partialFingerprints"]["primaryLocationLineHash"].is_string();
    assert_eq!([has_line_hash(0), has_line_hash(1)], [false, true]);
}

#[test]
fn only_a_test_servers_own_tls_key_is_low() {
    let paths = ["deploy/certs/server.key", "tests/certs/any.pem", "tests/deploy.pem"];
    let project = paths.iter().fold(Project::new(), |it, path| it.with(path, private_key("\n")));
    assert_eq!(project.scan(&[]).paths(), [paths[0], paths[2]]);
}

#[test]
fn a_commit_beside_an_access_key_id_is_not_its_secret() {
    let id = format!("AKIA{}", random(16, 1).to_uppercase());
    let commit: String = random(20, 2).bytes().map(|byte| format!("{byte:02x}")).collect();
    for (value, lines) in [(commit, vec![1]), (random(40, 3), vec![1, 2])] {
        let project = Project::new().with("release.txt", format!("id {id}\nfrom {value}\n"));
        assert_eq!(project.scan(&[]).lines(), lines);
    }
}
