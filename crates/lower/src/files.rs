//! What a file is, by its name or first line.

use serde_json::Value;
use sluice_ir::Language;

use crate::javascript;
use crate::paths::file_name;

/// The language of a file, from its extension in any letter case.
pub fn language_of_path(path: &str) -> Option<Language> {
    match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "py" | "pyw" | "wsgi" => Some(Language::Python),
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Some(Language::JavaScript),
        "java" => Some(Language::Java),
        "go" => Some(Language::Go),
        "php" | "phtml" | "php3" | "php4" | "php5" | "php7" => Some(Language::Php),
        "rs" => Some(Language::Rust),
        "c" | "h" | "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" => Some(Language::C),
        _ => None,
    }
}

/// The language of a script, from the interpreter or the tag that its first line names.
pub fn language_of_shebang(first_line: &str) -> Option<Language> {
    if first_line.starts_with("<?php") {
        return Some(Language::Php);
    }
    first_line.strip_prefix("#!")?.split_whitespace().find_map(|word| {
        let program = word.rsplit('/').next()?;
        match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "python" | "pypy" | "uv" => Some(Language::Python),
            "php" => Some(Language::Php),
            "node" | "nodejs" | "deno" | "bun" | "tsx" | "ts-node" | "zx" => {
                Some(Language::JavaScript)
            }
            _ => None,
        }
    })
}

/// The language in which a file of this name can change what an import means, or what is a library.
pub fn language_of_manifest(file_name: &str) -> Option<Language> {
    match file_name {
        "pyproject.toml" | "setup.cfg" | "setup.py" | "requirements.txt" | "Pipfile" => {
            Some(Language::Python)
        }
        "pom.xml" | "build.gradle" | "build.gradle.kts" => Some(Language::Java),
        "composer.json" => Some(Language::Php),
        "go.mod" => Some(Language::Go),
        "Cargo.toml" => Some(Language::Rust),
        _ => javascript::is_manifest(file_name).then_some(Language::JavaScript),
    }
}

/// Why the manifest at `path` is too badly formed to be used.
pub fn manifest_fault(path: &str, text: &str) -> Option<&'static str> {
    match file_name(path) {
        "Cargo.toml" | "pyproject.toml" => {
            text.parse::<toml::Table>().err().map(|_| "not valid TOML")
        }
        "composer.json" => serde_json::from_str::<Value>(text).err().map(|_| "not valid JSON"),
        name if javascript::is_manifest(name) && !javascript::is_readable_manifest(text) => {
            Some("not valid JSON")
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_is_held_to_the_format_that_its_own_tool_reads() {
        for (path, text, fault) in [
            ("a/composer.json", r#"{ "name": "a/b", }"#, Some("not valid JSON")),
            ("a/tsconfig.json", r#"{ "files": [], }"#, None),
            ("pyproject.toml", "[project", Some("not valid TOML")),
            ("requirements.txt", "[project", None),
        ] {
            assert_eq!(manifest_fault(path, text), fault, "{path}");
        }
    }
}
