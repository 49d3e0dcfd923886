//! One scanned file, indexed so that another scanner's lines and columns can be found in it.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use sluice_finding::{
    ColumnUnit, LineHash, LineIndex, Location, NormalisedText, PlaceId, PlaceName, ReportPath,
    hashed_text, line_hashes,
};
use sluice_ir::{FunctionId, Module};
use sluice_report::sarif_reader::Place;

pub(crate) struct Sheet<'a> {
    pub report_path: ReportPath,
    pub project_path: ReportPath,
    pub text: &'a str,
    pub lines: LineIndex<'a>,
    /// None if sluice does not analyse the file.
    pub module: Option<&'a Module>,
    /// By start, and outer before inner.
    functions: Vec<FunctionId>,
    normalised: OnceCell<NormalisedText>,
    hashes: OnceCell<Vec<LineHash>>,
}

impl<'a> Sheet<'a> {
    pub fn new(
        report_path: ReportPath,
        project_path: ReportPath,
        text: &'a str,
        module: Option<&'a Module>,
    ) -> Self {
        let mut functions = Vec::new();
        if let Some(module) = module {
            functions.extend((1..module.functions.len()).map(FunctionId::new));
            functions.sort_by_key(|&id| {
                let span = module.function(id).span;
                (span.start, Reverse(span.end))
            });
        }
        let (lines, normalised, hashes) = (LineIndex::new(text), OnceCell::new(), OnceCell::new());
        Self { report_path, project_path, text, lines, module, functions, normalised, hashes }
    }

    /// Whole lines, less their indentation, where columns are missing. None if the file is shorter.
    pub fn range(&self, place: &Place, unit: ColumnUnit) -> Option<Range<usize>> {
        let first = self.lines.line(place.start_line?)?;
        let last = place.end_line.and_then(|line| self.lines.line(line)).unwrap_or(first.clone());
        let at = |line: &Range<usize>, column: u32| {
            self.lines.advance(line.clone(), column as usize - 1, unit)
        };
        let start = place.start_column.map_or(first.start, |column| at(&first, column));
        let end = place.end_column.map_or(last.end, |column| at(&last, column));
        let Range { start, end } = if start < end { start..end } else { first.start..last.end };
        Some(end - self.text[start..end].trim_start().len()..end)
    }

    pub fn location(&self, range: Range<usize>) -> Location {
        self.lines.location(self.report_path.clone(), range)
    }

    /// The innermost function.
    pub fn function_at(&self, offset: usize) -> FunctionId {
        let Some(module) = self.module else { return FunctionId::TOP_LEVEL };
        let span = |id| module.function(id).span.range();
        let started = self.functions.partition_point(|&id| span(id).start <= offset);
        let last = self.functions[..started].last().copied();
        std::iter::successors(last, |&id| module.function(id).parent)
            .find(|&id| span(id).contains(&offset))
            .unwrap_or(FunctionId::TOP_LEVEL)
    }

    /// Its function's name, and an identity that is made as those of sluice's own findings are.
    pub fn name(&self, range: Range<usize>) -> (Arc<str>, PlaceId) {
        let function = self.function_at(range.start);
        let symbol = self.module.map(|module| module.symbol(function)).unwrap_or_default();
        let scope = self.module.map_or(0, |module| module.function(function).span.start as usize);
        let text = self.normalised.get_or_init(|| {
            let comments = self.module.into_iter().flat_map(|module| &module.comments);
            NormalisedText::new(self.text, comments.map(|span| span.range()))
        });
        let expression = text.expression(range.clone());
        let ordinal = text.occurrences(expression, scope..range.start);
        let path = self.project_path.as_bytes();
        let id = PlaceName { path, symbol: &symbol, expression, ordinal }.id();
        (symbol.into(), id)
    }

    pub fn line_hash(&self, line: u32) -> Option<LineHash> {
        self.hashes.get_or_init(|| line_hashes(self.text)).get(line as usize - 1).copied()
    }

    /// At least the text that a line's hash is made of.
    pub fn hashed_text(&self, line: u32) -> Option<&str> {
        let start = self.lines.line(line)?.start;
        Some(hashed_text(self.text, start))
    }
}
