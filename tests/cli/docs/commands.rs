//! Each command of each shell block is run, as far as what it needs allows.

use std::fs;
use std::process::Command;

use super::page::{Block, Page, Step};
use super::scene::{self, Scene};
use super::{assert_none, checkout};
use crate::support::{Project, Run};

/// These build sluice, which is left to the scripts in `.ci`.
const BUILDERS: [&str; 4] = ["cargo", "maturin", "pip", "integrations/install-crates.sh"];
/// A block with one of these words fetches something that no mirror of ours can stand for.
const DOWNLOADS: [&str; 2] = ["dvwa", "--download-offline-databases"];
/// A block with one of these needs a program that only `.ci/run` is sure to have.
const PROGRAMS: [&str; 7] = ["semgrep", "bandit", "osv", "sbom", "sbatch", "--run-pocs", "python3"];

#[derive(Clone, Copy, PartialEq)]
enum Need {
    Nothing,
    Programs,
    Download,
    Build,
}

fn steps_of(block: &Block) -> Vec<(Need, Step)> {
    let steps = block.steps();
    let words = Vec::from_iter(steps.iter().flat_map(Step::words));
    let has = |parts: &[&str]| parts.iter().any(|part| words.iter().any(|it| it.contains(part)));
    let need = |step: &Step| match step.words().first() {
        Some(program) if BUILDERS.contains(&program.as_str()) => Need::Build,
        _ if has(&DOWNLOADS) => Need::Download,
        _ if has(&PROGRAMS) => Need::Programs,
        _ => Need::Nothing,
    };
    steps.into_iter().map(|step| (need(&step), step)).collect()
}

fn steps_needing(need: Need, page: &Page) -> Vec<Step> {
    page.blocks.iter().flat_map(steps_of).filter(|it| it.0 == need).map(|it| it.1).collect()
}

/// Runs a page from top to bottom, and gives what went otherwise than it says.
fn faults_in(page: &Page, granted: &[Need]) -> Vec<String> {
    let (mut scene, mut steps) = (Scene::new(scene::name_for(page)), Vec::new());
    if granted.contains(&Need::Programs) {
        scene.prepare("programs");
    }
    for block in &page.blocks {
        if let Some(path) = block.file() {
            scene.save(path, &block.text);
        }
        for (_, step) in steps_of(block).into_iter().filter(|it| granted.contains(&it.0)) {
            scene.add(&step);
            steps.push(step);
        }
    }
    let with_model = steps.iter().any(scene::asks_a_model);
    let mut faults = Vec::new();
    for (step, (status, output)) in steps.iter().zip(scene.run(with_model)) {
        if status != step.status || !(step.output.is_empty() || fits(&step.output, &output)) {
            faults.push(format!("{}: `{}` gave {status}:\n{output}", page.path, step.command));
        }
    }
    // These stages can do nothing and still give the usual status.
    if with_model && !scene.model_was_asked() {
        faults.push(format!("{}: no command reached the model", page.path));
    }
    if steps.iter().any(|it| it.command.contains("--pr ")) && !scene.has_draft() {
        faults.push(format!("{}: no draft was opened", page.path));
    }
    println!("{}: ran {} commands", page.path, steps.len());
    faults
}

/// Whether the output is what a page shows, where `...` stands for any text.
fn fits(shown: &str, output: &str) -> bool {
    let Some((start, rest)) = shown.split_once("...") else { return shown == output };
    output.strip_prefix(start).is_some_and(|output| {
        output.char_indices().any(|(skipped, _)| fits(rest, &output[skipped..]))
    })
}

fn run_pages_in(scene: &str) {
    let mut pages = Page::all();
    pages.retain(|it| scene::name_for(it) == scene && !steps_needing(Need::Nothing, it).is_empty());
    assert!(!pages.is_empty());
    assert_none(pages.iter().flat_map(|page| faults_in(page, &[Need::Nothing])));
}

/// The commands of all pages that have this need.
fn all_needing(need: Need) -> Vec<Step> {
    let steps = Vec::from_iter(Page::all().iter().flat_map(|page| steps_needing(need, page)));
    assert!(!steps.is_empty());
    steps
}

#[test]
fn those_for_a_checkout_run() {
    run_pages_in("checkout");
}

#[test]
fn those_for_a_project_run() {
    run_pages_in("shop");
}

#[test]
fn those_for_benchmarks_run() {
    run_pages_in("benchmarks");
}

#[test]
#[ignore = "needs Semgrep, Bandit, osv-scanner, syft, Slurm, bubblewrap and Python"]
fn those_that_need_other_programs_run() {
    let mut pages = Page::all();
    pages.retain(|page| !steps_needing(Need::Programs, page).is_empty());
    println!("{} need other programs", all_needing(Need::Programs).len());
    assert_none(pages.iter().flat_map(|page| faults_in(page, &[Need::Nothing, Need::Programs])));
}

/// A parser refuses a bad word before it comes to a final `--help`, and then nothing else is done.
#[test]
fn sluice_parses_its_downloads() {
    for words in all_needing(Need::Download).iter().map(Step::words) {
        if words[0] == "sluice" {
            let arguments = words[1..].iter().map(String::as_str).take_while(|&it| it != "--");
            Project::new().run(&Vec::from_iter(arguments.chain(["--help"]))).assert_status(0);
            println!("parsed {}", words.join(" "));
        }
    }
}

#[test]
#[ignore = "needs osv-scanner"]
fn other_programs_know_the_options_of_their_downloads() {
    for words in all_needing(Need::Download).iter().map(Step::words) {
        if words[0] != "sluice" {
            let command = words[1..].iter().take_while(|it| !it.starts_with('-'));
            let help = Run::of(Command::new(&words[0]).args(command).arg("--help"));
            let help = help.stdout + &help.stderr;
            let options = words.iter().filter(|it| it.starts_with('-'));
            assert_none(options.filter(|it| !help.contains(*it)).cloned());
        }
    }
}

/// The scripts build without optimisation and in scratch directories, so paths are not compared.
#[test]
fn the_scripts_of_ci_run_each_build() {
    let read = |name| fs::read_to_string(checkout().join(".ci").join(name)).unwrap();
    let scripts = ["run", "check-install"].map(read).concat().replace("\\\n", "");
    let lines = Vec::from_iter(scripts.lines().filter_map(shlex::split));
    let is_run = |words: &[String]| {
        let is_subcommand = |word: &&String| word.chars().all(|it| it.is_ascii_lowercase());
        let subcommand = words.get(1).filter(is_subcommand);
        let options = words.iter().filter(|it| it.starts_with("--") && *it != "--release");
        lines.iter().any(|line| {
            line.iter().any(|it| it.ends_with(&words[0]))
                && subcommand.into_iter().chain(options.clone()).all(|word| line.contains(word))
        })
    };
    let builds = all_needing(Need::Build);
    println!("{} builds", builds.len());
    let missing = builds.iter().filter(|step| !is_run(&step.words()));
    assert_none(missing.map(|step| format!("no script in .ci runs `{}`", step.command)));
}

#[test]
fn no_command_hides_in_another_kind_of_block() {
    for page in Page::all() {
        for block in page.blocks.iter().filter(|it| it.steps().is_empty()) {
            let is_shell = ["bash", "shell", "zsh"].contains(&block.language());
            let has_command = block.text.lines().any(|it| it.starts_with("sluice "));
            assert!(
                !is_shell && !has_command,
                "{}: mark as `sh` or `console`:\n{}",
                page.path,
                block.text
            );
        }
    }
}

#[test]
fn shown_output_must_fit_at_both_ends() {
    assert!(fits("a\n...\nd\n", "a\nb\nc\nd\n") && fits("a ...\n", "a b\nc\n"));
    assert!(!fits("a\n...\nc\n", "a\nb\nc\nd\n") && !fits("b\n...\n", "a\nb\nc\n"));
}
