//! Exact fixes in the SARIF of `scan` and `review`.

use serde_json::Value;

use super::{CHECKED, UNCHECKED, command, read};
use crate::reports::sarif_schema;
use crate::review::Repo;
use crate::secrets::token;
use crate::support::{Project, Run};

/// The text with the first result's fix made, as a reader of SARIF would make it.
fn fixed(text: &str, log: &Value) -> String {
    let mut lines =
        Vec::from_iter(text.split_inclusive('\n').map(|it| Vec::from_iter(it.encode_utf16())));
    lines.push(Vec::new());
    let offset = |region: &Value, end: &str| {
        let [line, column] = ["Line", "Column"]
            .map(|it| region[format!("{end}{it}")].as_u64().unwrap() as usize - 1);
        lines[..line].concat().len() + column
    };
    let mut units = lines.concat();
    let change = &log["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0];
    for replacement in change["replacements"].as_array().unwrap().iter().rev() {
        let region = &replacement["deletedRegion"];
        let inserted = replacement["insertedContent"]["text"].as_str().unwrap().encode_utf16();
        units.splice(offset(region, "start")..offset(region, "end"), inserted);
    }
    String::from_utf16(&units).unwrap()
}

#[test]
fn a_fix_is_valid_and_does_what_applying_it_does() {
    let code = "import os\r\nfrom flask import request\r\n\r\ndef view():\r\n    \
                print('😀'); os.system('ls /srv/' + request.args['d'])\r\n";
    let project = Project::new().with("app.py", code);
    let log = project.run(&["scan", "--format=sarif"]).json();
    jsonschema::validate(&sarif_schema(), &log).unwrap();
    Run::of(&mut command(&project, &["--apply"])).assert_status(0);
    assert_eq!(fixed(code, &log), read(&project, "app.py"));
}

#[test]
fn a_review_fixes_the_commit_and_not_the_working_tree() {
    let repo = Repo::of(&[("README", "a")]);
    repo.commit(&[("app.py", UNCHECKED)]);
    repo.0.write("app.py", format!("\n\n{UNCHECKED}"));
    let log = repo.0.run(&["review", "HEAD~..HEAD", "--format=sarif"]).json();
    assert_eq!(fixed(UNCHECKED, &log), CHECKED);
}

#[test]
fn a_fix_never_quotes_a_secret() {
    let secret = token(6);
    let code = format!(
        "import os\nfrom flask import request\nAPI_TOKEN = '{secret}'\n\n\
         def view():\n    os.system('deploy --token {secret} /srv/' + request.args['d'])\n"
    );
    let run = Project::new().with("app.py", &code).run(&["scan", "--format=sarif"]);
    assert!(fixed(&code, &run.json()).contains("API_TOKEN = os.environ"));
    assert!(!run.stdout.contains(&secret[8..20]), "{}", run.stdout);
}
