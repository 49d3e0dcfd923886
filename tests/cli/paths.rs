//! Which files a scan reads, and how it names them.

use std::process::Command;

use crate::support::{JAVASCRIPT, PYTHON, Project};

#[test]
fn names_with_spaces_percent_signs_and_accents_are_kept() {
    let project = Project::new().with_flaws(&["my dir/100% 名.py"]);
    assert_eq!(project.scan(&[]).paths(), ["my dir/100% 名.py"]);
    let sarif = project.run(&["scan", "--format=sarif"]).stdout;
    assert!(sarif.contains("\"my%20dir/100%25%20%E5%90%8D.py\""), "{sarif}");
}

#[test]
fn every_spelling_of_a_directory_gives_the_same_report() {
    let project = Project::new().with_flaws(&["tests/app.py"]);
    let absolute = project.path("tests");
    let plain = project.scan(&["tests"]);
    assert_eq!(plain.paths(), ["tests/app.py"]);
    for spelling in ["./tests", "tests/", "tests/../tests", absolute.to_str().unwrap()] {
        assert_eq!(project.scan(&[spelling]).0, plain.0, "{spelling}");
    }
}

#[test]
fn overlapping_arguments_scan_a_file_once() {
    let project = Project::new().with_flaws(&["src/app.py", "vendor/lib.py"]);
    let report = project.scan(&[".", "src", "src/app.py", "src", "vendor"]);
    assert_eq!(report.paths(), ["src/app.py", "vendor/lib.py"]);
    assert_eq!(report.0["summary"]["files"], 2);
    assert!(report.notes().is_empty());
}

#[test]
fn in_a_repository_paths_run_from_its_root_wherever_the_run_starts() {
    let project =
        Project::new().with("repo/.git", "gitdir: elsewhere\n").with_flaws(&["repo/api/app.py"]);
    let from_root = project.scan_from("repo", &[]);
    assert_eq!(from_root.paths(), ["api/app.py"]);
    assert_eq!(project.scan_from("repo/api", &[]).findings(), from_root.findings());
    assert_eq!(project.scan(&["repo/api/app.py"]).findings(), from_root.findings());
}

#[test]
fn without_git_paths_run_from_the_working_directory() {
    let project = Project::new().with_flaws(&["api/app.py"]).with("docs/index.md", "");
    assert_eq!(project.scan(&[]).paths(), ["api/app.py"]);
    assert_eq!(project.scan_from("api", &[]).paths(), ["app.py"]);
    assert_eq!(project.scan_from("docs", &["../api"]).paths(), ["../api/app.py"]);
}

#[test]
fn a_package_scanned_alone_still_resolves_its_absolute_imports() {
    let view = "from flask import request\nfrom shop.shell import run\n\
                def view():\n    run(request.args['c'])\n";
    let project = Project::new()
        .with("shop/__init__.py", "")
        .with("shop/views.py", view)
        .with("shop/shell.py", "import os\ndef run(name):\n    os.system('ls ' + name)\n");
    assert_eq!(project.scan(&["shop"]).paths(), ["shop/shell.py"]);
    assert_eq!(project.scan_from("shop", &[]).paths(), ["shell.py"]);
}

#[test]
fn a_manifest_above_the_scanned_directory_still_resolves_imports() {
    let server = "import express from 'express';\nimport { run } from '@lib/shell';\n\
                  express().get('/', (req, res) => { run(req.query.c); });\n";
    let shell = "import { exec } from 'child_process';\n\
                 export function run(name) { exec('ls ' + name); }\n";
    let project = Project::new()
        .with_git()
        .with(
            "tsconfig.json",
            r#"{ "compilerOptions": { "paths": { "@lib/*": ["./src/lib/*"] } } }"#,
        )
        .with("src/server.ts", server)
        .with("src/lib/shell.ts", shell);
    assert_eq!(project.scan_from("src", &[]).paths(), ["src/lib/shell.ts"]);
}

#[test]
fn ignore_files_apply_with_or_without_git_but_not_to_a_named_file() {
    for project in [Project::new(), Project::new().with_git()] {
        let project = project
            .with(".gitignore", "build/\n*_gen.py\n")
            .with("src/.sluiceignore", "old.py\n")
            .with_flaws(&["build/app.py", "src/app.py", "src/api_gen.py", "src/old.py"]);
        assert_eq!(project.scan(&[]).paths(), ["src/app.py"]);
        assert_eq!(project.scan(&["src"]).paths(), ["src/app.py"]);
        assert_eq!(project.scan(&["src/old.py", "build"]).paths(), ["build/app.py", "src/old.py"]);
    }
}

#[test]
fn a_sluiceignore_is_read_as_source_is_and_its_faults_are_named() {
    let project = Project::new().with_flaws(&["app.py", "old.py"]);
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    for patterns in [utf16("\u{feff}old.py\r\n"), b"# why\rold.py\r".into()] {
        project.write(".sluiceignore", patterns);
        assert_eq!(project.scan(&[]).paths(), ["app.py"]);
    }
    for (patterns, note) in [
        (utf16("old.py\n"), "skipped: not text"),
        (b"{old.py\n".into(), "partly-read: "),
        ("# why\n".repeat(1 << 20).into(), "skipped: larger than 4 MB"),
    ] {
        project.write(".sluiceignore", patterns);
        project.scan(&[]).assert_note(&format!(".sluiceignore: {note}"));
    }
}

#[test]
fn a_sluiceignore_above_the_repository_hides_nothing() {
    let project = Project::new()
        .with(".sluiceignore", "*.py\n")
        .with("repo/.git/HEAD", "")
        .with_flaws(&["repo/app.py"]);
    assert_eq!(project.scan_from("repo", &[]).paths(), ["app.py"]);
}

#[test]
fn a_pattern_may_be_a_path_as_a_shell_completes_it() {
    let project = Project::new().with("sluice.toml", "exclude = ['./a']").with_flaws(&[
        "a/app.py",
        "b/app.py",
        "c/app.py",
        "d/a/app.py",
    ]);
    let absolute = project.path("c").canonicalize().unwrap();
    let report = project.scan(&["--exclude=./b/", "--exclude", absolute.to_str().unwrap()]);
    assert_eq!(report.paths(), ["d/a/app.py"]);
}

#[test]
fn a_tracked_file_is_scanned_although_git_would_ignore_it() {
    for hash in ["--object-format=sha1", "--object-format=sha256"] {
        let tracked = ["build/kept.py", "src/api_gen.py", "build/old.py", "build/vendor/lib.py"];
        let project = Project::new()
            .with(".gitignore", "build/\n*_gen.py\n")
            .with(".sluiceignore", "old.py\n")
            .with_flaws(&tracked)
            .with_flaws(&["build/untracked.py", "src/app.py"]);
        let git = |arguments: &[&str]| {
            let status = Command::new("git").current_dir(project.path("")).args(arguments).status();
            assert!(status.unwrap().success());
        };
        git(&["init", "--quiet", hash]);
        git(&[&["add", "--force"], &tracked[..]].concat());
        assert_eq!(project.scan(&[]).paths(), ["build/kept.py", "src/api_gen.py", "src/app.py"]);
        assert_eq!(project.scan(&["src"]).paths(), ["src/api_gen.py", "src/app.py"]);
        assert_eq!(
            project.scan(&["--exclude=build", "--exclude=*_gen.py"]).paths(),
            ["src/app.py"]
        );

        project
            .write(".git/index", "not an index, though long enough to be taken for one at first");
        let report = project.scan(&[]);
        assert_eq!(report.paths(), ["src/app.py"]);
        assert!(report.notes()[0].contains("tracked files"), "{:?}", report.notes());
    }
}

#[test]
fn an_ignore_file_above_the_repository_does_not_apply() {
    let project = Project::new()
        .with(".gitignore", "*\n")
        .with("repo/.git/HEAD", "")
        .with_flaws(&["repo/app.py"]);
    assert_eq!(project.scan_from("repo", &[]).paths(), ["app.py"]);
}

#[test]
fn hidden_files_are_scanned_but_not_those_of_git() {
    let report = Project::new().with_flaws(&[".github/tool.py", ".git/hooks/tool.py"]).scan(&[]);
    assert_eq!(report.paths(), [".github/tool.py"]);
    assert!(report.notes().is_empty());
}

#[test]
fn a_vendored_directory_is_named_once_and_never_entered() {
    let project = Project::new()
        .with("node_modules/a/index.js", JAVASCRIPT.code)
        .with("node_modules/a/node_modules/b/broken.js", "((")
        .with("env/pyvenv.cfg", "")
        .with_flaws(&["env/lib/site-packages/a.py", "src/third_party/a.py"]);
    let report = project.scan(&[]);
    assert_eq!(report.0["summary"]["files"], 0);
    assert_eq!(report.0["summary"]["other_files"], 0);
    assert_eq!(
        report.notes(),
        [
            "env: skipped: a Python virtual environment",
            "node_modules: skipped: vendored code",
            "src/third_party: skipped: vendored code",
        ]
    );
    assert_eq!(project.scan(&["node_modules/a/index.js"]).findings().len(), 1);
}

#[test]
fn excluded_paths_get_no_note() {
    let project = Project::new().with_flaws(&["app.py", "gen/a.py", "src/gen/a.py", "vendor/a.py"]);
    let report = project.scan(&["--exclude", "./gen", "--exclude", "vendor/"]);
    assert_eq!(report.paths(), ["app.py", "src/gen/a.py"]);
    assert!(report.notes().is_empty());
}

#[test]
fn code_that_is_not_analysed_is_named_by_its_language() {
    let project =
        Project::new().with("a.kt", "").with("b.rb", "").with("c.RB", "").with("d.md", "");
    let summary = project.run(&["scan"]).stdout;
    assert!(summary.contains("secrets (2 in Ruby, 1 in Kotlin, not analysed)"), "{summary}");
    assert_eq!(project.scan(&[]).0["summary"]["other_languages"]["Ruby"], 2);
}

#[test]
fn a_named_file_in_another_language_is_searched_only_for_secrets() {
    let run = Project::new().with("notes.txt", PYTHON.code).run(&["scan", "notes.txt"]);
    assert!(run.stdout.contains("1 other file searched only for secrets"), "{}", run.stdout);
}

#[cfg(unix)]
mod unix {
    use super::*;
    use std::os::unix::fs::symlink;

    #[test]
    fn links_never_lead_outside_or_round_in_circles() {
        let project = Project::new().with_flaws(&["outside/a.py", "root/app.py"]);
        for (link, destination) in [
            ("alias.py", "app.py"),
            ("broken.py", "nowhere.py"),
            ("directory", "../outside"),
            ("file.py", "../outside/a.py"),
            ("loop", "."),
        ] {
            symlink(destination, project.path("root").join(link)).unwrap();
        }
        let report = project.scan_from("root", &[]);
        assert_eq!(report.paths(), ["app.py"]);
        assert_eq!(
            report.notes(),
            [
                "broken.py: skipped: a broken symbolic link",
                "directory: skipped: a symbolic link that leads outside the scanned paths",
                "file.py: skipped: a symbolic link that leads outside the scanned paths",
            ]
        );
    }

    #[test]
    fn a_link_given_as_an_argument_is_reported_by_its_real_path() {
        let project = Project::new().with_flaws(&["real/app.py"]);
        symlink("real", project.path("link")).unwrap();
        assert_eq!(project.scan(&["link"]).paths(), ["real/app.py"]);
    }

    #[test]
    fn a_linked_configuration_cannot_leave_the_project() {
        let project = Project::new().with("outside.toml", "").with_flaws(&["root/app.py"]);
        symlink("../outside.toml", project.path("root/sluice.toml")).unwrap();
        project.run(&["scan", "root"]).assert_refused(&["sluice.toml", "outside the project"]);
    }

    #[test]
    fn pipes_are_never_opened() {
        let project = Project::new().with_flaws(&["app.py", "odd/app.py"]).with("a.js", "");
        let pipes = ["pipe.py", "script", "package.json", "odd/.gitignore"];
        let made = Command::new("mkfifo").args(pipes.map(|pipe| project.path(pipe))).status();
        assert!(made.unwrap().success());
        let report = project.scan(&[]);
        assert_eq!(report.paths(), ["app.py"]);
        assert_eq!(
            report.notes(),
            [
                "odd: skipped: its ignore file is not a regular file",
                "pipe.py: skipped: not a regular file"
            ]
        );
        project.scan(&["script"]).assert_note("script: skipped: not a regular file");
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn names_that_are_not_utf8_stay_apart() {
        use std::os::unix::ffi::OsStrExt;
        let name = std::ffi::OsStr::from_bytes;
        let project = Project::new()
            .with(name(b"caf\xe8.py"), PYTHON.code)
            .with(name(b"caf\xe9.py"), PYTHON.code);
        let report = project.scan(&[]);
        assert_eq!(report.paths(), ["caf\u{fffd}.py"; 2]);
        assert_ne!(report.each("/fingerprint")[0], report.each("/fingerprint")[1]);
        assert!(project.run(&["scan", "--format=sarif"]).stdout.contains("\"caf%E9.py\""));
    }
}
