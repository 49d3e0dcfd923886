//! What is printed, and what is written.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{CHECKED, UNCHECKED, command, fix, read};
use crate::secrets::token;
use crate::support::{PYTHON, Project, Run, assert_has};

#[test]
fn nothing_changes_unless_it_is_asked_for() {
    let project = Project::new().with("app.py", UNCHECKED);
    for arguments in [&[][..], &["--apply", "--dry-run"]] {
        let run = Run::of(&mut command(&project, arguments));
        run.assert_status(1);
        let parts =
            ["+++ b/app.py", "+    return requests.get(url, verify=True)", "tests   not run"];
        assert_has(&run.stdout, &parts);
        assert_eq!(read(&project, "app.py"), UNCHECKED);
    }
    Run::of(&mut command(&project, &["--apply"])).assert_status(0);
    assert_eq!(read(&project, "app.py"), CHECKED);
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 1);
    assert_has(&Run::of(&mut command(&project, &[])).stdout, &["No findings"]);
}

#[test]
fn every_other_byte_and_the_mode_are_kept() {
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    type Form<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let forms: [Form<'_>; 5] = [
        &|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        &|text| text.replace('\n', "\r").into(),
        &|text| text.replace("return", "'語😀'; return").trim_end().into(),
        &|text| [b"# caf\xE9\n", text.as_bytes(), b"# \xFF\xC3"].concat(),
        &|text| utf16(&format!("\u{feff}# 😀\n{text}")),
    ];
    let project = Project::new();
    let name = |number| format!("a b/{number} é.py");
    for (number, form) in forms.iter().enumerate() {
        project.write(name(number), form(UNCHECKED));
        fs::set_permissions(project.path(name(number)), fs::Permissions::from_mode(0o550)).unwrap();
    }
    Run::of(&mut command(&project, &["--apply"])).assert_status(0);
    for (number, form) in forms.iter().enumerate() {
        let path = project.path(name(number));
        assert_eq!(fs::read(&path).unwrap(), form(CHECKED), "form {number}");
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o550);
    }
}

#[test]
fn a_file_that_changed_meanwhile_stops_everything() {
    let project = Project::new().with("a.py", UNCHECKED).with("b.py", UNCHECKED);
    let edit = format!("echo '# mine' >> '{}'", project.path("b.py").display());
    Run::of(&mut command(&project, &["--apply", "--test", &edit]))
        .assert_refused(&["b.py changed"]);
    assert_eq!(read(&project, "a.py"), UNCHECKED);
    assert_eq!(read(&project, "b.py"), format!("{UNCHECKED}# mine\n"));
}

#[test]
fn equal_flaws_in_one_function_are_told_apart() {
    let twice =
        |text: &str| text.replace("    return ", "    ") + "    requests.get(url, verify=False)\n";
    let project = Project::new().with("app.py", twice(UNCHECKED));
    let first = project.scan(&[]).each("/fingerprint")[0].to_owned();
    assert_eq!(fix(&project, &["--apply", "--finding", &first[..12]]).only("/status"), "ready");
    assert_eq!(read(&project, "app.py"), twice(CHECKED));
}

#[test]
fn patches_of_one_call_and_of_one_import_compose() {
    let code = format!(
        "import os\nfrom flask import request, make_response\n\nAPI_TOKEN = '{}'\n\n\
         def view():\n    os.system('ls /srv/' + request.args['d'])\n    reply = make_response('')\n    \
         reply.set_cookie('session', 'a', secure=False, httponly=False)\n    return reply\n",
        token(1)
    );
    let project = Project::new().with("app.py", code);
    let count = project.scan(&[]).findings().len();
    assert_eq!(fix(&project, &["--apply"]).0["summary"]["left"], 0);
    assert!(count >= 3 && project.scan(&[]).findings().is_empty());
    assert_has(&read(&project, "app.py"), &["import os\n", "os.environ"]);
}

#[test]
fn an_import_goes_with_its_last_use() {
    let view = |name| format!("def {name}():\n    os.system('ls /srv/' + request.args['d'])\n");
    let code = format!("import os\nfrom flask import request\n{}{}", view("a"), view("b"));
    let project = Project::new().with("app.py", code);
    assert_eq!(fix(&project, &["--apply"]).each("/status"), ["ready"; 2]);
    let fixed = read(&project, "app.py");
    assert!(
        !fixed.contains("import os") && fixed.matches("import subprocess").count() == 1,
        "{fixed}"
    );
}

#[test]
fn no_secret_is_shown_beside_or_in_a_patch() {
    let secret = token(2);
    let project = Project::new().with("app.py", format!("API_TOKEN = '{secret}'\n{UNCHECKED}"));
    let leak = format!("cat '{}'; false", project.path("app.py").display());
    for arguments in [&[][..], &["--format=json"], &["--rule=tls-check-disabled", "--test", &leak]]
    {
        let run = Run::of(&mut command(&project, arguments));
        assert_has(&run.stdout, &["API_TOKEN = '****"]);
        assert!(!run.stdout.contains(&secret[8..20]), "{}", run.stdout);
    }
}

#[test]
fn a_finding_without_a_patch_is_listed_and_a_dismissed_one_is_not() {
    let project = Project::new().with("app.py", PYTHON.code);
    assert_eq!(fix(&project, &["--apply"]).0["unfixed"][0]["finding"]["rule"], "command-injection");
    let fingerprint = project.scan(&[]).each("/fingerprint")[0].to_owned();
    project.run(&["verdict", &fingerprint, "false-positive", "--reason=a tool"]).assert_status(0);
    Run::of(&mut command(&project, &[])).assert_status(0);
}

#[test]
fn bad_usage_is_refused() {
    let project = Project::new().with("app.py", UNCHECKED);
    for (arguments, complaint) in [
        (&["--rule=none"][..], "no rule `none`"),
        (&["--finding=xyz"], "0 findings"),
        (&["--test", " "], "expected a command"),
        (&["--pr", "--test=true"], "--lint"),
        (&["--pr", "--test=true", "--lint=true"], "git repository"),
    ] {
        Run::of(&mut command(&project, arguments)).assert_refused(&[complaint]);
    }
}

#[test]
fn the_summary_says_when_a_diff_is_masked_and_what_was_not_read() {
    let project = Project::new().with("app.py", UNCHECKED).with("vendor/a.py", "");
    let plain = Run::of(&mut command(&project, &[]));
    assert!(plain.stdout.contains("ready for 1 of 1 finding") && !plain.stdout.contains("masked"));
    assert!(plain.stderr.contains("vendor: skipped: vendored code"), "{}", plain.stderr);
    project.write("app.py", format!("{UNCHECKED}smtp_password = 'h7Kq-vn29-Tz4w'\n"));
    assert!(Run::of(&mut command(&project, &[])).stdout.contains("only --apply can write"));
}

#[test]
fn an_output_that_is_named_as_json_is_json() {
    let project = Project::new().with("app.py", UNCHECKED);
    Run::of(&mut command(&project, &["--output", "fixes.json"])).assert_status(1);
    assert!(read(&project, "fixes.json").starts_with('{'));
}
