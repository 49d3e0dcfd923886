//! What a file's path says about how to read the values in it.

const SETTINGS: &[&str] = &[
    "yaml",
    "yml",
    "properties",
    "ini",
    "cfg",
    "conf",
    "cnf",
    "config",
    "toml",
    "json",
    "json5",
    "jsonc",
    "xml",
    "plist",
    "tf",
    "tfvars",
    "tfstate",
    "hcl",
    "service",
    "neon",
    "xcconfig",
    "txt",
    "pubxml",
    "publishsettings",
    "ovpn",
];
const SCRIPTS: &[&str] =
    &["sh", "bash", "zsh", "ksh", "fish", "bat", "cmd", "mk", "dockerfile", "envrc"];
const SCRIPT_NAMES: &[&str] = &["dockerfile", "containerfile", "makefile", "procfile"];
const PROSE: &[&str] = &["md", "mdx", "markdown", "rst", "adoc", "asciidoc", "tex", "pod", "rdoc"];
const PROSE_NAMES: &[&str] = &["readme", "changelog", "changes", "news", "install", "history"];
const TRANSLATIONS: &[&str] =
    &["po", "pot", "xlf", "xliff", "arb", "strings", "stringsdict", "xcstrings", "ftl", "resx"];
const TRANSLATION_FOLDERS: &[&str] =
    &["locale", "locales", "_locales", "i18n", "l10n", "lang", "langs", "translations", "nls"];
/// Of a folder, or a dotted part of a file's name.
const EXAMPLES: &[&str] = &[
    "example",
    "examples",
    "sample",
    "samples",
    "doc",
    "docs",
    "documentation",
    "fixtures",
    "__fixtures__",
    "mocks",
    "stories",
    "openapi",
    "swagger",
    "tutorial",
    "howto",
];
/// Added to the name of a file that is meant to be copied and filled in.
const TEMPLATE_ENDINGS: &[&str] =
    &["example", "sample", "dist", "template", "tmpl", "tpl", "j2", "in", "default", "defaults"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    /// Only what stands in quotes is a value.
    Code,
    /// A value may be bare, and then ends its line.
    Settings,
    /// A value may be bare, and more may follow it.
    Script,
    /// `.env`: a script that holds nothing but settings.
    Environment,
    /// Translations and lock files, where names say nothing of values.
    Listing,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct FileKind {
    pub syntax: Syntax,
    /// Documentation, a sample to be copied or a set-up for one machine: its values are likely made up.
    pub is_example: bool,
    /// A CI job, whose own services need a password and live only as long as it does.
    pub is_job: bool,
}

/// Whether a file is named as one of settings, and so should be text. Property lists are often binary.
pub fn holds_settings(path: &str) -> bool {
    matches!(FileKind::of(path).syntax, Syntax::Settings | Syntax::Environment)
        && !path.ends_with(".plist")
}

/// A folder such as `local-env`, whose services live only on a developer's machine.
fn is_local_setup(folder: &str) -> bool {
    let rest = folder.strip_prefix("local").map(|rest| rest.trim_start_matches(['-', '_']));
    folder == ".devcontainer"
        || rest.is_some_and(|rest| {
            ["env", "dev", "stack", "setup"].iter().any(|it| rest.starts_with(it))
        })
}

impl FileKind {
    /// `path` has forward slashes.
    pub fn of(path: &str) -> Self {
        let path = path.to_ascii_lowercase();
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", &path));
        let in_folder = |names: &[&str]| folders.split('/').any(|folder| names.contains(&folder));
        let (name, is_template) = match name.rsplit_once('.') {
            Some((rest, ending)) if TEMPLATE_ENDINGS.contains(&ending) => (rest, true),
            _ => (name, false),
        };
        let (first, last) = (name.split('.').next().unwrap_or(name), name.rsplit('.').next());
        let ends = |endings: &[&str]| last.is_some_and(|last| endings.contains(&last));
        let is_prose = ends(PROSE) || (PROSE_NAMES.contains(&name.trim_end_matches(".txt")));
        let is_lock = ends(&["lock", "sum", "lockfile"]) || first.ends_with("-lock");
        let is_translation = ends(TRANSLATIONS)
            || in_folder(TRANSLATION_FOLDERS)
            || (name.starts_with("messages") && ends(&["properties"]))
            || name == "strings.xml";
        let syntax = if is_lock || is_translation {
            Syntax::Listing
        } else if name.starts_with(".env") || ends(&["env"]) {
            Syntax::Environment
        } else if is_prose || ends(SCRIPTS) || SCRIPT_NAMES.contains(&first) {
            Syntax::Script
        } else if ends(SETTINGS) {
            Syntax::Settings
        } else if !name.trim_start_matches('.').contains('.') {
            // A script without an extension, or a tool's own file such as `.npmrc` or `credentials`.
            Syntax::Script
        } else {
            Syntax::Code
        };
        let is_named_example = (syntax != Syntax::Code || name.contains(".html"))
            && name.split(['.', '-', '_']).any(|part| part == "test" || EXAMPLES.contains(&part));
        // Below a build's sources, `com/example` is only a package.
        let above_package = folders.split("src/main/").next().unwrap_or(folders);
        let in_examples = above_package.split('/').any(|folder| EXAMPLES.contains(&folder));
        let is_local = name == "tox.ini" || above_package.split('/').any(is_local_setup);
        let is_example = is_prose || is_template || in_examples || is_named_example || is_local;
        let is_job = folders.ends_with(".github/workflows") || name == ".gitlab-ci.yml";
        Self { syntax, is_example, is_job }
    }

    pub fn is_code(self) -> bool {
        self.syntax == Syntax::Code
    }
}
