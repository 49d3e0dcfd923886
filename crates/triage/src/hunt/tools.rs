//! What a model may do while it explores. A path is only ever a key into the index's list of
//! scanned files, and all text comes from there, masked.

use std::fmt::Write;
use std::ops::Range;

use serde::Deserialize;
use sluice_finding::ReportPath;

use crate::context::{MAX_LINE_BYTES, line_tokens, shown_part};
use crate::index::{Document, Func, Index};
use crate::judge::without_comments;
use crate::{Region, tokens};

/// How many lines before the one that was asked for a reading starts.
const LEAD_IN: u32 = 3;
const MAX_HITS_IN_FILE: usize = 5;
/// Files of credentials may hold some that nothing recognises, so no model sees them.
const WITHHELD_NAMES: &[&str] =
    &[".env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", "credentials"];
const WITHHELD_ENDINGS: &[&str] = &[".env", ".pem", ".key", ".tfvars", ".tfstate"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Read,
    Search,
    References,
    Done,
}

/// What a tool has to say, within a budget.
pub struct Answer<'a> {
    index: &'a Index,
    left: usize,
    pub text: String,
    pub regions: Vec<Region>,
}

pub fn is_withheld(path: &ReportPath) -> bool {
    let path = path.to_string().to_ascii_lowercase();
    let name = path.rsplit('/').next().unwrap_or_default();
    WITHHELD_NAMES.contains(&name)
        || name.starts_with(".env.")
        || WITHHELD_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// The file that a model means: by its path, or by the end of that if only one file has it.
pub fn file_named<'a>(index: &'a Index, name: &str) -> Option<&'a Document> {
    let name = name.trim().trim_start_matches("./");
    let ending = format!("/{name}");
    let mut similar = index.paths().filter(|it| it.as_bytes().ends_with(ending.as_bytes()));
    let only = || similar.next().filter(|_| similar.next().is_none());
    let path = index.paths().find(|it| it.as_bytes() == name.as_bytes()).or_else(only)?;
    index.document(path).ok().filter(|_| !is_withheld(path))
}

impl<'a> Answer<'a> {
    pub fn new(index: &'a Index, budget: usize) -> Self {
        Self { index, left: budget, text: String::new(), regions: Vec::new() }
    }

    pub fn read(&mut self, name: &str, line: u32) {
        let Some(document) = file_named(self.index, name) else {
            return self.say("There is no such file among those that you may read.");
        };
        let count = document.line_count();
        if line > count {
            return self.say(&format!("That file ends at line {count}."));
        }
        let mut left = self.left;
        let parts = (line.saturating_sub(LEAD_IN).max(1)..=count)
            .map(|it| shown_part(document, it, None, MAX_LINE_BYTES));
        let parts = parts.take_while(|part| {
            let has_room = left > 0;
            left = left.saturating_sub(line_tokens(document, part));
            has_room
        });
        self.show(document, parts.collect());
        let last = self.regions.last().map_or(count, Region::end_line);
        self.say(&if last < count {
            format!("... to line {count}")
        } else {
            "The file ends here.".to_owned()
        });
    }

    /// Files near `near` come first, and tests last.
    pub fn search(&mut self, wanted: &str, near: &ReportPath) {
        let wanted = wanted.trim();
        if wanted.len() < 2 || wanted.contains('\n') {
            return self.say("Give two or more characters of one line as `text`.");
        }
        let mut paths = Vec::from_iter(self.index.paths().filter(|it| !is_withheld(it)));
        paths.sort_by_cached_key(|path| {
            let shared =
                path.as_bytes().iter().zip(near.as_bytes()).take_while(|(one, other)| one == other);
            let is_other = self.index.functions_in(path).next().is_none();
            (self.index.is_test_file(path), is_other, std::cmp::Reverse(shared.count()))
        });
        for path in paths {
            let Some(document) = self.index.document_holding(path, wanted) else { continue };
            let mut last_line = 0;
            let hits =
                document.text.match_indices(wanted).map(|(at, _)| (document.line_at(at), at));
            let hits = hits.filter(|&(line, _)| {
                std::mem::replace(&mut last_line, line) != line && !document.is_idle(line)
            });
            if !hits.take(MAX_HITS_IN_FILE).all(|(_, at)| self.show_line(document, at)) {
                return;
            }
        }
        if self.regions.is_empty() {
            self.say("No code holds that text.");
        }
    }

    /// Of anything but a function, a search will have to do.
    pub fn references(&mut self, name: &str, near: &ReportPath) {
        let name = name.trim().trim_end_matches("()");
        let name = name.rsplit(['.', ':', '>']).next().unwrap_or_default();
        let mut functions = self.index.functions_named(name);
        if functions.is_empty() {
            return self.search(name, near);
        }
        functions.sort_by_key(|&func| (self.index.path(func) != near, self.index.is_test(func)));
        for func in functions {
            if !self.show_references(func) {
                return;
            }
        }
    }

    fn show_references(&mut self, func: Func) -> bool {
        let index = self.index;
        let Ok(home) = index.document(index.path(func)) else { return true };
        self.say("Defined here:");
        if !self.show_line(home, index.header(func, home).end) {
            return false;
        }
        let mut links = Vec::from_iter(index.links.callers(func));
        links.sort_by_key(|link| (index.is_test(link.from), link.certainty < 1.0));
        self.say(if links.is_empty() { "No use of it is known." } else { "Used here:" });
        links.into_iter().all(|link| {
            let (caller, Ok(document)) =
                (index.code(link.from), index.document(index.path(link.from)))
            else {
                return true;
            };
            let span = link.at.map_or(caller.span, |at| caller.instructions[at.index()].span);
            self.show_line(document, span.start as usize)
        })
    }

    /// Whether there was room.
    fn show_line(&mut self, document: &Document, offset: usize) -> bool {
        if self.left == 0 {
            self.say("There are more.");
            return false;
        }
        self.show(
            document,
            vec![shown_part(document, document.line_at(offset), Some(offset), MAX_LINE_BYTES)],
        );
        true
    }

    fn show(&mut self, document: &Document, parts: Vec<Range<usize>>) {
        let region = document.region(parts);
        let region = without_comments(self.index, &region).unwrap_or(region);
        let start = self.text.len();
        if self.regions.last().is_none_or(|last| last.path != region.path) {
            _ = writeln!(
                self.text,
                "## {}",
                self.index.one_line(&region.path.to_string(), usize::MAX)
            );
        }
        _ = write!(self.text, "{region}");
        self.left = self.left.saturating_sub(tokens(&self.text[start..]));
        self.regions.push(region);
    }

    fn say(&mut self, sentence: &str) {
        self.text.extend([sentence, "\n"]);
    }
}
