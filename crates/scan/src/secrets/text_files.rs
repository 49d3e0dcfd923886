//! Files that are searched for secrets and nothing else.

use std::io::{self, Read};
use std::path::Path;

use memchr::memmem;
use sluice_finding::{LineIndex, Note, ReportPath};
use sluice_ir::{Module, Span};
use sluice_rules::secrets::{Secret, holds_settings};

use super::name;
use super::report::Holder;
use crate::Target;
use crate::cache::{Key, Shelf};
use crate::limits::SEARCHED_MEGABYTES;
use crate::snapshot::{Kind, Snapshot};
use crate::source::{NOT_TEXT, SourceFile, decode, is_binary};
use crate::test_code::{is_sample, is_test_code};

/// Most files are read whole by the first read.
const HEAD_BYTES: u64 = 64 << 10;
const SAMPLE_BYTES: usize = 2048;
/// These are not opened.
const BINARY_ENDINGS: &[&str] = &[
    "png", "jpg", "jpeg", "gif", "webp", "avif", "ico", "bmp", "tif", "tiff", "psd", "woff",
    "woff2", "ttf", "otf", "eot", "mp3", "mp4", "ogg", "wav", "webm", "mov", "pdf", "zip", "gz",
    "tgz", "bz2", "xz", "zst", "7z", "jar", "war", "whl", "class", "pyc", "mo", "so", "dll", "exe",
    "dylib", "wasm", "pack",
];
/// What starts a comment in some language or settings format.
const COMMENT_OPENERS: &[&str] =
    &["<!--", "<%--", "{#", "/*", "//", "--", "#", ";", "%", "REM", "::", "..", "*"];
/// The keys by which JSON does without comments.
const COMMENT_KEYS: &[&str] = &["\"//\"", "\"_comment\"", "\"$comment\""];
/// How far before a suppression the start of its line is looked for.
const MAX_LINE: usize = 4096;

pub(crate) enum Searched {
    Clean,
    Binary,
    Unread(Note),
    Holding(Box<TextFile>),
}

pub(crate) struct TextFile {
    pub report_path: ReportPath,
    project_path: ReportPath,
    is_illustration: bool,
    pub text: String,
    pub secrets: Vec<Secret>,
}

pub(crate) fn search(path: &Path, target: &Target, shelf: Option<&Shelf>) -> Searched {
    // Hashing a file costs about as much as searching it, so only those that git has named are kept.
    let known =
        shelf.filter(|_| !has_binary_ending(path) && target.below_argument(path) != Path::new(""));
    let Some((shelf, id)) = known.and_then(|shelf| Some((shelf, target.content_id(path)?))) else {
        return read_and_search(path, target);
    };
    let key = Key::of(&("is text, and clean", id.as_bytes(), name(path, target)));
    if let Some(is_text) = shelf.get(key) {
        return if is_text { Searched::Clean } else { Searched::Binary };
    }
    let searched = read_and_search(path, target);
    if matches!(searched, Searched::Clean | Searched::Binary) && target.content_id(path) == Some(id)
    {
        shelf.put(key, &matches!(searched, Searched::Clean));
    }
    searched
}

fn has_binary_ending(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    BINARY_ENDINGS.iter().any(|binary| ending.eq_ignore_ascii_case(binary))
}

fn read_and_search(path: &Path, target: &Target) -> Searched {
    let (name, below) = (name(path, target), target.below_argument(path));
    let is_settings = || holds_settings(&name) && target.snapshot.kind(path) == Some(Kind::File);
    let text = match read(path, &target.snapshot) {
        Ok(Some(text)) => text,
        Ok(None) if below == Path::new("") || is_settings() => {
            return Searched::Unread(target.skipped(path, NOT_TEXT));
        }
        Ok(None) => return Searched::Binary,
        Err(cause) => return Searched::Unread(target.skipped(path, cause)),
    };
    let secrets = sluice_rules::secrets::find(&name, &text);
    if secrets.is_empty() {
        return Searched::Clean;
    }
    let is_illustration = is_test_code(below) || is_sample(below);
    let (report_path, project_path) = (target.report_path(path), target.project_path(path));
    Searched::Holding(Box::new(TextFile {
        report_path,
        project_path,
        is_illustration,
        text,
        secrets,
    }))
}

/// `None` for what is not text.
fn read(path: &Path, snapshot: &Snapshot) -> io::Result<Option<String>> {
    if has_binary_ending(path) || snapshot.kind(path).is_some_and(|kind| kind != Kind::File) {
        return Ok(None);
    }
    let mut file = snapshot.open(path)?;
    let size = file.size;
    let too_large = || {
        io::Error::other(format!(
            "larger than {SEARCHED_MEGABYTES} MB, so not searched for secrets"
        ))
    };
    if size > SEARCHED_MEGABYTES << 20 && snapshot.is_packed(path) {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size.min(HEAD_BYTES) as usize);
    file.by_ref().take(bytes.capacity() as u64).read_to_end(&mut bytes)?;
    if is_binary(&decode(&bytes[..bytes.len().min(SAMPLE_BYTES)])) {
        return Ok(None);
    }
    if size > SEARCHED_MEGABYTES << 20 {
        return Err(too_large());
    }
    let left = size.saturating_sub(HEAD_BYTES);
    bytes.reserve(left as usize);
    file.take(left).read_to_end(&mut bytes)?;
    Ok(Some(decode(&bytes)))
}

impl From<&SourceFile> for TextFile {
    fn from(file: &SourceFile) -> Self {
        Self {
            report_path: file.report_path.clone(),
            project_path: file.project_path.clone(),
            is_illustration: file.is_illustration(),
            text: file.text.clone(),
            secrets: Vec::new(),
        }
    }
}

impl TextFile {
    pub(super) fn holder(&self) -> Holder<'_> {
        let Self { report_path, project_path, text, is_illustration, .. } = self;
        Holder { report_path, project_path, text, is_illustration: *is_illustration }
    }

    /// As much as suppressions need to know of a file whose syntax is unknown.
    pub fn outline(&self) -> Module {
        let lines = LineIndex::new(&self.text);
        let span = |start: usize, end: usize| Span::new(start as u32, end as u32);
        let comment = |at: usize| {
            let line = Some(lines.line_around(at)).filter(|line| at - line.start <= MAX_LINE)?;
            Some(span(line.start + comment_start(&self.text[line.start..at])?, line.end))
        };
        let markers = memmem::find_iter(self.text.as_bytes(), "sluice:");
        let mut comments: Vec<Span> = markers.filter_map(comment).collect();
        comments.dedup_by_key(|comment| comment.end);
        // A value that starts its line, as a block in YAML does, belongs to the line above.
        let statement = |secret: &Secret| {
            let line = lines.line_around(secret.range.start);
            let indent = self.text[line.start..secret.range.start].bytes().rev().all(|c| c == b' ');
            let above = lines.line_around(line.start.checked_sub(1).filter(|_| indent)?);
            Some(span(above.start, secret.range.end))
        };
        let statements = self.secrets.iter().filter_map(statement).collect();
        Module { comments, statements, ..Module::default() }
    }
}

/// Where a comment starts that reaches the end of `before`, the first part of a line.
fn comment_start(before: &str) -> Option<usize> {
    let code = before.trim_start();
    if COMMENT_OPENERS.iter().chain(COMMENT_KEYS).any(|opener| code.starts_with(opener)) {
        return Some(before.len() - code.len());
    }
    let code = COMMENT_OPENERS.iter().find_map(|it| before.trim_end().strip_suffix(it))?;
    code.matches('"').count().is_multiple_of(2).then_some(code.len())
}
