//! The cache changes how long a scan takes, and nothing else.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::support::{PYTHON, Project, Run, SAMPLES, sluice};

struct Cached {
    project: Project,
    cache: Project,
}

impl Cached {
    fn new() -> Self {
        let project = SAMPLES.iter().fold(Project::new(), |all, it| all.with(it.file, it.code));
        Self { project, cache: Project::new() }
    }

    fn command(&self) -> Command {
        let mut command = sluice(&self.project.path(""));
        command.env("SLUICE_CACHE_DIR", self.cache.path("")).args(["scan", "--format=json"]);
        command
    }

    fn files(&self) -> Vec<PathBuf> {
        let entries = self.cache.path("sluice-packs").read_dir().into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    fn bytes(&self) -> u64 {
        self.files().iter().map(|file| file.metadata().unwrap().len()).sum()
    }

    fn uncached(&self) -> String {
        let run = Run::of(self.command().arg("--no-cache"));
        run.assert_status(1);
        run.stdout
    }

    #[track_caller]
    fn assert_as_uncached(&self, command: &mut Command) {
        let run = Run::of(command);
        assert_eq!((run.stdout, run.stderr), (self.uncached(), String::new()));
    }

    /// Enough code that a scan takes a moment.
    fn with_many_files(self) -> Self {
        for index in 0..150 {
            let code = format!("{}{}", PYTHON.code, "def f(a):\n    return a + 'x'\n".repeat(20));
            self.project.write(format!("package/m{index}.py"), code);
        }
        self
    }
}

#[test]
fn a_second_scan_finds_all_that_it_needs_and_adds_nothing() {
    let cached = Cached::new();
    cached.uncached();
    assert_eq!(cached.files(), [] as [PathBuf; 0]);
    cached.assert_as_uncached(&mut cached.command());
    let contents = || cached.files().iter().map(|it| fs::read(it).unwrap()).collect::<Vec<_>>();
    let before = contents();
    assert_eq!(before.len(), 1 + SAMPLES.len(), "one pack of files, and each language's runs");
    cached.assert_as_uncached(&mut cached.command());
    assert!(before == contents());
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let cached = Cached::new();
    let before = Run::of(&mut cached.command()).stdout;
    let path = cached.project.path(PYTHON.file);
    let time = path.metadata().unwrap().modified().unwrap();
    cached.project.write(PYTHON.file, PYTHON.code.replace("os.system", "os.getenv"));
    fs::File::open(path).unwrap().set_modified(time).unwrap();
    assert_ne!(cached.uncached(), before);
    cached.assert_as_uncached(&mut cached.command());
}

#[test]
fn a_change_of_models_or_of_confidence_is_seen() {
    let cached = Cached::new();
    let code = "import os, sys, inbox\nos.system(inbox.read())\nos.system(sys.argv[1])\n";
    cached.project.write("job.py", code);
    cached.project.write("sluice.toml", "[python]\nmodel-files = ['models.toml']\n");
    cached.project.write("models.toml", "");
    let count = |arguments: &[&str]| {
        let report = Run::of(cached.command().args(arguments)).json();
        report["findings"].as_array().unwrap().len()
    };
    assert_eq!(count(&[]), SAMPLES.len());
    cached.project.write("models.toml", "[[model]]\nnames = ['inbox.read']\nsource = 'remote'\n");
    assert_eq!(count(&[]), SAMPLES.len() + 1);
    assert_eq!(count(&["--min-confidence=low"]), SAMPLES.len() + 2);
}

#[test]
fn damage_to_any_part_of_any_file_is_survived_and_mended() {
    let cached = Cached::new();
    let expected = cached.uncached();
    let scan = || assert_eq!(Run::of(&mut cached.command()).stdout, expected);
    scan();
    let damage = |change: &dyn Fn(&mut Vec<u8>)| {
        for file in cached.files() {
            let mut bytes = fs::read(&file).unwrap();
            change(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        scan();
    };
    for eighth in 0..=8 {
        damage(&|bytes| {
            let at = (bytes.len() - 1) * eighth / 8;
            bytes[at] ^= 0x55;
        });
    }
    damage(&|bytes| bytes.truncate(bytes.len() / 2));
    damage(&|bytes| bytes.fill(0xff));
    damage(&Vec::clear);
    assert!(cached.files().iter().all(|file| file.metadata().unwrap().len() > 0));
}

#[test]
fn runs_that_overlap_or_are_killed_spoil_nothing() {
    let cached = Cached::new().with_many_files();
    let start = || cached.command().stdout(Stdio::piped()).spawn().unwrap();
    let mut killed = start();
    while cached.files().is_empty() && killed.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    killed.kill().unwrap();
    killed.wait().unwrap();
    let expected = cached.uncached();
    for run in [start(), start(), start(), start()] {
        assert_eq!(String::from_utf8(run.wait_with_output().unwrap().stdout).unwrap(), expected);
    }
    cached.assert_as_uncached(&mut cached.command());
}

#[test]
fn it_stays_within_its_bound_and_deletes_only_its_own_files() {
    let cached = Cached::new();
    cached.cache.write("notes.pack", "mine");
    let mut most = 0;
    for round in 0..8 {
        let padding = format!("# {}\n", format!("{round} ").repeat(100_000));
        cached.project.write("large.py", padding);
        Run::of(cached.command().env("SLUICE_CACHE_MB", "1")).assert_status(1);
        most = most.max(cached.bytes());
    }
    assert!((1 << 19..=1 << 20).contains(&most), "{most}");
    assert!(cached.cache.path("notes.pack").exists());
    Run::of(cached.command().env("SLUICE_CACHE_MB", "1 GB")).assert_refused(&["SLUICE_CACHE_MB"]);
}

#[test]
fn many_small_edits_leave_few_files() {
    let cached = Cached::new();
    for round in 0..20 {
        cached.project.write("edited.py", format!("x = {round}\n"));
        Run::of(&mut cached.command()).assert_status(1);
    }
    assert!(cached.files().len() < 12, "{:?}", cached.files());
    cached.assert_as_uncached(&mut cached.command());
}

#[test]
fn a_place_that_cannot_be_written_is_no_error() {
    let cached = Cached::new();
    cached.cache.write("file", "");
    cached.assert_as_uncached(cached.command().env("SLUICE_CACHE_DIR", cached.cache.path("file")));
}

#[cfg(unix)]
#[test]
fn it_is_private_and_a_folder_that_is_not_is_left_alone() {
    use std::os::unix::fs::PermissionsExt;
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let cached = Cached::new();
    let folder = cached.cache.path("sluice-packs");
    Run::of(&mut cached.command()).assert_status(1);
    assert_eq!(mode(&folder), 0o700);
    assert!(cached.files().iter().all(|file| mode(file) == 0o600));

    cached.files().iter().for_each(|file| fs::remove_file(file).unwrap());
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
    cached.assert_as_uncached(&mut cached.command());
    assert_eq!(cached.bytes(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn it_is_in_the_users_cache_directory_by_default() {
    let cached = Cached::new();
    let mut command = cached.command();
    Run::of(command.env_remove("SLUICE_CACHE_DIR").env("HOME", cached.cache.path("")));
    assert!(cached.cache.path(".cache/sluice/sluice-packs").is_dir());
}
