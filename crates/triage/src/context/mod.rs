//! The code that is needed to judge one place.
//!
//! `leads` follows links outwards from the place and its trace, and scores what it meets by how
//! it bears on the values there, which `slice` tells. `packing` then spends the budget on the best
//! leads, and `excerpt` chooses the lines of one that is too long to show whole.

mod excerpt;
mod leads;
mod packing;
mod slice;

use std::fmt;
use std::ops::{Range, RangeInclusive};

use sluice_finding::{Finding, Location, ReportPath, counted};

use crate::index::{Document, Index};
use leads::{Lead, Place};
pub(crate) use packing::{MAX_LINE_BYTES, line_tokens, shown_part};

/// In tokens.
pub const DEFAULT_BUDGET: usize = 6000;
/// How many of a finding's sources are traced.
pub(crate) const MAX_FLOWS: usize = 3;

/// Its `Display` is the text for a prompt, which is within the budget.
#[derive(Clone, Debug)]
pub struct Context {
    pub path: ReportPath,
    pub line: u32,
    /// In the order of their roles. No line is in two.
    pub pieces: Vec<Piece>,
    pub tokens: usize,
    /// How many related pieces there was no room for.
    pub omitted: usize,
}

/// Some or all lines of one function, or of the code outside functions.
#[derive(Clone, Debug)]
pub struct Piece {
    pub role: Role,
    pub path: ReportPath,
    /// Empty outside any named function.
    pub symbol: String,
    /// In order.
    pub regions: Vec<Region>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// The function around the place, and those around that.
    Enclosing,
    Trace,
    Caller,
    Callee,
    /// It assigns a field, global or constant that other pieces read.
    Definition,
    /// It checks a value on its way to the place, or stands before a handler.
    Validator,
}

/// Consecutive lines of a file, masked and joined by LF. Of a very long line it may hold a part.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub path: ReportPath,
    pub start_line: u32,
    pub text: String,
    /// The bytes of `text` that are comments or docstrings; in order, and each within a line.
    pub comments: Vec<Range<usize>>,
    /// The same for string literals, with their quotes.
    pub literals: Vec<Range<usize>>,
}

#[derive(Debug, thiserror::Error)]
pub enum PlaceError {
    #[error("cannot read {path}: {reason}")]
    Unreadable { path: ReportPath, reason: String },
    #[error("there is no line {line} in {path}, which has {}", counted(*count as usize, "line"))]
    NoSuchLine { path: ReportPath, line: u32, count: u32 },
    #[error("a budget of {} cannot hold even the line itself", counted(*.0, "token"))]
    BudgetTooSmall(usize),
}

impl Index {
    /// For a finding of any scanner.
    pub fn context_of(&self, finding: &Finding, budget: usize) -> Result<Context, PlaceError> {
        let Location { path, start, .. } = &finding.location;
        // Another scanner may have given no trace where the engine has one.
        let own = self.findings_on(path, start.line).filter(|_| finding.flows.is_empty());
        self.context(self.place(&finding.location)?, own.chain([finding]), budget)
    }

    /// With the traces of whatever the scan found on that line.
    pub fn context_at(
        &self,
        path: &ReportPath,
        line: u32,
        budget: usize,
    ) -> Result<Context, PlaceError> {
        let place = match self.findings_on(path, line).find(|it| it.location.start.line == line) {
            Some(finding) if finding.location.path == *path => self.place(&finding.location)?,
            _ => self.whole_line(self.document_with(path, line)?, line),
        };
        self.context(place, self.findings_on(path, line), budget)
    }

    fn context<'a>(
        &'a self,
        place: Place<'a>,
        findings: impl Iterator<Item = &'a Finding>,
        budget: usize,
    ) -> Result<Context, PlaceError> {
        let flows = findings.flat_map(|finding| &finding.flows).take(MAX_FLOWS);
        // A step of an imported trace may be in a file that is not there.
        let trace = |flow: &'a sluice_finding::Flow| {
            flow.steps.iter().filter_map(|step| self.place(&step.location).ok()).collect()
        };
        self.packed(&leads::gather(self, vec![place], flows.map(trace).collect()), 0, budget)
    }

    /// For some lines of a file, which are shown before anything else.
    pub(crate) fn context_showing(
        &self,
        path: &ReportPath,
        lines: &[RangeInclusive<u32>],
        budget: usize,
    ) -> Result<Context, PlaceError> {
        let document = self.document_with(path, 1)?;
        let mut places: Vec<Place<'_>> = Vec::new();
        for line in lines.iter().cloned().flatten().filter(|&it| document.has_line(it)) {
            let new = self.whole_line(document, line);
            let goes_on = |old: &&mut Place<'_>| {
                old.function == new.function && document.line_at(old.bytes.end) + 1 == line
            };
            match places.last_mut().filter(goes_on) {
                Some(old) => old.bytes.end = new.bytes.end,
                None => places.push(new),
            }
        }
        let mut leads = Vec::from_iter(places.iter().map(Lead::only));
        let required = leads.len();
        leads.extend(leads::gather(self, places, Vec::new()));
        self.packed(&leads, required, budget)
    }

    fn packed(
        &self,
        leads: &[Lead<'_>],
        required: usize,
        budget: usize,
    ) -> Result<Context, PlaceError> {
        let packed = packing::pack(self, leads, required, budget);
        let (pieces, omitted) = packed.ok_or(PlaceError::BudgetTooSmall(budget))?;
        let Lead { document, places, .. } = &leads[0];
        let (path, line) = (document.path.clone(), document.line_at(places[0].start));
        let mut context = Context { path, line, pieces, tokens: 0, omitted };
        context.tokens = crate::tokens(&context.to_string());
        Ok(context)
    }

    /// Those that are placed on a line, or whose sink is there.
    fn findings_on(&self, path: &ReportPath, line: u32) -> impl Iterator<Item = &Finding> {
        let is_here =
            move |it: &Location| (it.start.line..=it.end.line).contains(&line) && it.path == *path;
        self.result().findings.iter().chain(&self.result().suppressed).filter(move |finding| {
            let mut sinks = finding.flows.iter().filter_map(|flow| flow.steps.last());
            is_here(&finding.location) || sinks.any(|sink| is_here(&sink.location))
        })
    }

    pub(crate) fn document_with(
        &self,
        path: &ReportPath,
        line: u32,
    ) -> Result<&Document, PlaceError> {
        let unreadable =
            |reason: &str| PlaceError::Unreadable { path: path.clone(), reason: reason.into() };
        let document = self.document(path).map_err(unreadable)?;
        if !document.has_line(line) {
            return Err(PlaceError::NoSuchLine {
                path: path.clone(),
                line,
                count: document.line_count(),
            });
        }
        Ok(document)
    }

    fn place(&self, Location { path, start, end, .. }: &Location) -> Result<Place<'_>, PlaceError> {
        let document = self.document_with(path, start.line)?;
        let from = document.offset(start.line, start.column);
        let to = document.offset(end.line.clamp(start.line, document.line_count()), end.column);
        if to <= from {
            return Ok(self.whole_line(document, start.line));
        }
        let from = from.max(document.code_start(start.line)).min(to);
        Ok(Place { document, function: self.function_at(document, from), bytes: from..to })
    }

    fn whole_line<'a>(&self, document: &'a Document, line: u32) -> Place<'a> {
        let bytes = document.code_start(line)..document.line(line).end;
        Place { document, function: self.function_on(document, line), bytes }
    }
}

impl Context {
    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        self.pieces.iter().flat_map(|piece| &piece.regions)
    }
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Enclosing => "enclosing",
            Self::Trace => "trace",
            Self::Caller => "caller",
            Self::Callee => "callee",
            Self::Definition => "definition",
            Self::Validator => "validator",
        }
    }
}

impl Region {
    pub fn end_line(&self) -> u32 {
        self.start_line + self.text.matches('\n').count() as u32
    }
}

/// What stands between two regions of a piece.
const GAP: &str = "...\n";

/// A file's name may hold a line break, which must not pass for one of ours.
fn heading(role: Role, path: &ReportPath, symbol: &str) -> String {
    let place = if symbol.is_empty() { path.to_string() } else { format!("{path}, {symbol}") };
    format!("## {}: {}\n", role.name(), place.replace(char::is_control, "?"))
}

/// Every line of code has its number before it, so no code can pass for a heading.
fn numbered(number: u32, code: &str) -> String {
    format!("{number}| {code}\n")
}

impl fmt::Display for Region {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = (self.start_line..).zip(self.text.split('\n'));
        lines.try_for_each(|(number, code)| out.write_str(&numbered(number, code)))
    }
}

impl fmt::Display for Context {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for piece in &self.pieces {
            out.write_str(&heading(piece.role, &piece.path, &piece.symbol))?;
            for (index, region) in piece.regions.iter().enumerate() {
                write!(out, "{}{region}", if index == 0 { "" } else { GAP })?;
            }
        }
        Ok(())
    }
}
