//! Manual pages and shell completions.

use std::fs;
use std::process::Command;

use crate::support::{Project, Run, assert_has};

#[test]
fn each_page_that_is_referred_to_is_written() {
    let project = Project::new();
    project.run(&["manual", "--directory", "man/man1"]).assert_status(0);
    let read = |name: &str| fs::read_to_string(project.path(format!("man/man1/{name}.1"))).unwrap();
    let mut names = vec!["sluice".to_owned()];
    let mut seen = Vec::new();
    while let Some(name) = names.pop() {
        let page = read(&name).replace("\\-", "-");
        let referred = page.lines().filter_map(|line| line.strip_suffix("(1)"));
        names.extend(referred.map(str::to_owned));
        seen.push(name);
    }
    assert_eq!(seen.len(), fs::read_dir(project.path("man/man1")).unwrap().count());
    assert!(seen.contains(&"sluice-rules-explain".to_owned()), "{seen:?}");
    assert_eq!(project.run(&["manual"]).stdout, read("sluice"));
    assert_eq!(project.run(&["manual", "eval", "run"]).stdout, read("sluice-eval-run"));
    assert_has(&read("sluice-scan"), &["\\-\\-min\\-confidence"]);
    assert_has(&read("sluice"), &["Exit status"]);
}

#[test]
fn an_unknown_command_or_shell_is_refused() {
    let project = Project::new().with("file", "");
    project.run(&["manual", "eval", "nothing"]).assert_refused(&["no command `eval nothing`"]);
    project.run(&["manual", "--directory", "file"]).assert_refused(&["cannot write to file"]);
    project.run(&["completions", "csh"]).assert_refused(&["bash", "zsh"]);
}

#[test]
fn every_shells_script_knows_the_options() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let run = Project::new().run(&["completions", shell]);
        run.assert_status(0);
        assert_has(&run.stdout, &["review", "min-confidence"]);
    }
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_commands_options_and_formats() {
    let project = Project::new();
    project.write("sluice.bash", project.run(&["completions", "bash"]).stdout);
    for (line, completed) in [
        ("rev", "review"),
        ("scan --min", "--min-confidence"),
        ("scan --format ht", "html"),
        ("review --fail-on n", "never"),
    ] {
        let script = format!(
            "source sluice.bash; COMP_WORDS=(sluice {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _sluice sluice \"${{COMP_WORDS[COMP_CWORD]}}\" \"${{COMP_WORDS[COMP_CWORD - 1]}}\"
             echo \"${{COMPREPLY[@]}}\""
        );
        let run = Run::of(Command::new("bash").current_dir(project.path("")).args(["-c", &script]));
        assert_eq!(run.stdout.trim(), completed, "{}", run.stderr);
    }
}
