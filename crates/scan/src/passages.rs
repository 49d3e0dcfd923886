//! One file's code in the parts that a person's verdict can rest on, each with a digest that
//! survives moved lines, line endings, blank lines and comments. No analysis is needed for it.
//!
//! Verdicts store these digests, so a change to how they are computed makes every verdict lapse.

use std::io;
use std::ops::{Range, RangeInclusive};
use std::panic;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use sluice_finding::{LineIndex, ReportPath};
use sluice_ir::{FunctionId, FunctionKind, Module};

use crate::limits::DATA_MEGABYTES;
use crate::snapshot::Snapshot;
use crate::source::{decode, read_text};
use crate::{Target, walk};

/// Where people's verdicts are kept, from the project's root.
pub const VERDICTS_FILE: &str = ".sluice/verdicts.jsonl";

pub struct Passages {
    /// From the project's root.
    pub path: ReportPath,
    /// Those that no other function holds, and those within them.
    pub functions: Vec<Passage>,
    /// Those outside any function.
    pub statements: Vec<Passage>,
    /// All that is outside any function; of a file that is not parsed, everything.
    pub rest: Passage,
}

pub struct Passage {
    /// A function's dotted name.
    pub symbol: String,
    pub lines: RangeInclusive<u32>,
    pub digest: String,
}

impl Passages {
    fn of(path: ReportPath, text: &str, module: &Module) -> Self {
        let lines = LineIndex::new(text);
        let mut code = text.as_bytes().to_vec();
        module.comments.iter().for_each(|comment| blank(&mut code, comment.range()));
        let passage = |symbol: String, code: &[u8], bytes: Range<usize>| Passage {
            lines: lines.position(bytes.start).line
                ..=lines.position(bytes.end.saturating_sub(1).max(bytes.start)).line,
            digest: digest(&symbol, code.get(bytes).unwrap_or_default()),
            symbol,
        };

        let mut functions = Vec::new();
        let mut outside = code.clone();
        for (index, function) in module.functions.iter().enumerate() {
            use FunctionKind::{Class, Initializer, TopLevel};
            if !matches!(function.kind, TopLevel | Class | Initializer) {
                let symbol = module.symbol(FunctionId::new(index));
                functions.push(passage(symbol, &code, function.span.range()));
                blank(&mut outside, function.span.range());
            }
        }
        let statements = module.statements.iter().map(|span| span.range());
        let is_outside = |it: &Range<usize>| outside.get(it.start).is_some_and(|it| *it != b' ');
        let statements = statements.filter(is_outside).map(|it| passage(String::new(), &code, it));
        let statements = statements.collect();
        // Or a file's only statement would still pass for the whole after another is added.
        let rest =
            Passage { symbol: String::new(), ..passage("*".to_owned(), &outside, 0..text.len()) };
        Self { path, functions, statements, rest }
    }

    pub fn all(&self) -> impl Iterator<Item = &Passage> {
        self.functions.iter().chain(&self.statements).chain([&self.rest])
    }
}

fn blank(code: &mut [u8], bytes: Range<usize>) {
    let within = code.get_mut(bytes).unwrap_or_default();
    within.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

/// Indentation counts, since it can be what puts a call under a check.
fn digest(symbol: &str, code: &[u8]) -> String {
    let mut hasher = Sha256::new_with_prefix(symbol);
    let lines = code.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end);
    for line in lines.filter(|line| !line.is_empty()) {
        hasher.update(b"\n");
        hasher.update(line);
    }
    hasher.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Target {
    /// Of a file that a report names.
    pub fn passages_of_reported(&self, path: &ReportPath) -> io::Result<Passages> {
        self.passages_at(&self.file(path))
    }

    /// Of a file that is named from the project's root.
    pub fn passages(&self, path: &str) -> io::Result<Passages> {
        self.passages_at(&self.root.join(path))
    }

    /// Where the project's verdicts are on the disk, or would be.
    pub fn verdicts_path(&self) -> PathBuf {
        self.root.join(VERDICTS_FILE)
    }

    /// The text of that file, if there is one. In a review it is the base's.
    pub fn verdicts_text(&self) -> io::Result<Option<String>> {
        match self.inside(&self.verdicts_path(), &self.settings) {
            Ok(file) => Ok(Some(decode(&self.settings.open(&file)?.bytes(DATA_MEGABYTES)?))),
            Err(it)
                if matches!(it.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            Err(cause) => Err(cause),
        }
    }

    fn passages_at(&self, file: &Path) -> io::Result<Passages> {
        let file = self.inside(file, &self.snapshot)?;
        let (path, text) = (self.project_path(&file), read_text(&file, &self.snapshot)?);
        let lower = |language| {
            let lowered = panic::catch_unwind(|| {
                sluice_lower::lower(language, &file.to_string_lossy(), &text)
            });
            Some(lowered.ok()?.ok()?.module)
        };
        let module = walk::language_of_file(&file, &self.snapshot).and_then(lower);
        Ok(Passages::of(path, &text, &module.unwrap_or_default()))
    }

    fn inside(&self, path: &Path, snapshot: &Snapshot) -> io::Result<PathBuf> {
        let file = snapshot.resolve_within(path, &self.root)?;
        if snapshot.lacks(&file) {
            return Err(io::Error::other("this partial clone lacks it"));
        }
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use sluice_ir::Language;

    use super::*;

    fn digests(text: &str) -> Vec<String> {
        let module = sluice_lower::lower(Language::Python, "a.py", text).unwrap().module;
        Passages::of("a.py".into(), text, &module).all().map(|it| it.digest.clone()).collect()
    }

    #[test]
    fn only_an_edit_to_its_own_code_changes_a_digest() {
        let code = "LIMIT = 1\ndef run(name):\n    if name == 'a':\n        go(name)\n";
        let before = digests(code);
        assert_eq!(digests(&format!("# é\n\n{}", code.replace('\n', "  # why\r\n\r\n"))), before);
        let changed = |edited: String| {
            let after = digests(&edited);
            before.iter().map(|it| !after.contains(it)).collect::<Vec<_>>()
        };
        assert_eq!(changed(code.replace("'a'", "'a;'")), [true, false, false]);
        assert_eq!(
            changed(code.replace("        go", "        pass\n    go")),
            [true, false, false]
        );
        assert_eq!(changed(code.replace('1', "2")), [false, true, true]);
        assert_eq!(changed(format!("import os\n{code}")), [false, false, true]);
        assert_eq!(changed(format!("{code}def other():\n    pass\n")), [false, false, false]);
    }
}
