//! The disk, a git tree and the index are scanned by the same rules.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use sluice_scan::{Config, Scanner, Target};
use tempfile::TempDir;

const FLAW: &str = "import os\nfrom flask import request\nos.system(request.args['c'])\n";

fn git(directory: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new("git");
    command.current_dir(directory).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.args(["-c", "user.name=a", "-c", "user.email=a@example.org"]).args(arguments);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// The files are dated back, so that the index is not racy.
fn checkout(hash: &str, files: &[(&str, &str)]) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    git(directory.path(), &["init", "--quiet", "--object-format", hash]);
    for (path, text) in files {
        let path = directory.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        let earlier = SystemTime::now() - Duration::from_secs(60);
        fs::File::open(path).unwrap().set_modified(earlier).unwrap();
    }
    directory
}

fn outcome(target: &Target) -> (Vec<String>, Vec<String>, usize) {
    let config = Config::discover(target).unwrap();
    let result = Scanner::new(None).unwrap().scan(target, &config, &|_| {}).unwrap().result;
    let findings = result.findings.iter().map(|it| format!("{} {}", it.location, it.fingerprint));
    let notes = result.notes.iter().map(ToString::to_string);
    (findings.collect(), notes.collect(), result.summary.other_files)
}

#[test]
fn a_tree_and_the_index_give_what_the_disk_gave() {
    let (script, huge) = (format!("#!/usr/bin/python3\n{FLAW}"), "#\n".repeat(2_200_000));
    let files = [
        ("app.py", FLAW),
        ("a.b/app.py", FLAW),
        ("a/app.py", FLAW),
        ("bin/tool", &script),
        ("huge.py", &huge),
        ("vendor/a.py", FLAW),
        ("env/pyvenv.cfg", ""),
        ("env/a.py", FLAW),
        ("tests/a.py", FLAW),
        ("sluice.toml", "exclude = ['made']"),
        ("made/a.py", FLAW),
        (".sluiceignore", "old*.py\n"),
        ("src/.sluiceignore", "!old_kept.py\n"),
        ("src/old.py", FLAW),
        ("src/old_kept.py", FLAW),
        ("logo.png", ""),
    ];
    for hash in ["sha1", "sha256"] {
        let directory = checkout(hash, &files);
        let root = directory.path();
        for (link, to) in
            [("alias.py", "a/../app.py"), ("lost.py", "none"), ("round.py", "round.py")]
        {
            std::os::unix::fs::symlink(to, root.join(link)).unwrap();
        }
        git(root, &["add", "."]);
        git(root, &["commit", "--quiet", "--message=a"]);
        let on_disk = outcome(&Target::locate(&[root.into()]).unwrap());
        assert_eq!((on_disk.0.len(), on_disk.1.len()), (5, 5), "{on_disk:?}");

        files.iter().for_each(|(path, _)| fs::remove_file(root.join(path)).unwrap());
        assert_eq!(outcome(&Target::revision(root, "HEAD").unwrap()), on_disk);
        assert_eq!(outcome(&Target::index(root).unwrap()), on_disk);
    }
}

#[test]
fn a_file_on_disk_has_an_id_only_while_it_is_its_blob() {
    let files = [("same.py", "a\n"), ("edited.py", "a\n"), ("crlf.py", "a\r\n"), ("new.py", "")];
    let directory = checkout("sha1", &files);
    let root = directory.path().canonicalize().unwrap();
    git(&root, &["-c", "core.autocrlf=true", "add", "same.py", "edited.py", "crlf.py"]);
    fs::write(root.join("edited.py"), "b\n").unwrap();

    let target = Target::locate(std::slice::from_ref(&root)).unwrap();
    let ids = files.map(|(path, _)| target.content_id(&root.join(path)).map(|id| id.to_string()));
    assert_eq!(ids, [Some(git(&root, &["hash-object", "same.py"])), None, None, None]);
}
