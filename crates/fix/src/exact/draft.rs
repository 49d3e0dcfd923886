//! A fix in the making: edits that follow the file's own layout.

use std::ops::Range;

use sluice_finding::{Finding, LineIndex, Location};
use sluice_ir::{Language, Span};
use sluice_lower::view::{Call, Node, Shape, View};

use super::spelling::Spelling;
use super::{Attempt, Proposal, require};
use crate::Edit;

const NO_ROOM: &str = "there is no place for another statement here";

pub struct Draft<'v> {
    pub view: &'v View<'v>,
    pub language: Language,
    pub finding: &'v Finding,
    /// The code that the finding marks.
    pub place: Node<'v>,
    pub spelling: Spelling,
    lines: LineIndex<'v>,
    edits: Vec<Edit>,
    notes: Vec<String>,
}

impl<'v> Draft<'v> {
    pub fn new(view: &'v View<'v>, finding: &'v Finding) -> Attempt<Self> {
        let mut draft = Self {
            view,
            language: view.language,
            finding,
            place: view.root(),
            spelling: Spelling::of(view),
            lines: LineIndex::new(view.text),
            edits: Vec::new(),
            notes: Vec::new(),
        };
        let span = draft.span(&finding.location).ok_or("the file has changed since the scan")?;
        draft.place = view.around(span);
        Ok(draft)
    }

    /// Gives nothing for a place in another file.
    pub fn span(&self, location: &Location) -> Option<Span> {
        let offset = |position| self.lines.offset(position).map(|it| it as u32);
        let span = Span::new(offset(location.start)?, offset(location.end)?);
        (location.path == self.finding.location.path).then_some(span)
    }

    /// The call that the finding marks.
    pub fn call(&self) -> Attempt<Call<'v>> {
        let is_within = |node: &Node<'_>| !matches!(node.shape(), Shape::Function | Shape::Block);
        let whole = self.place.descendants().take(2).find_map(Node::call);
        let whole = whole.filter(|call| call.node.range().start == self.place.range().start);
        whole
            .or_else(|| self.place.ancestors().take_while(is_within).find_map(Node::call))
            .ok_or("the finding is not at a call")
    }

    pub fn is_typescript(&self) -> bool {
        pattern!(r"(?i)\.[mc]?tsx?$").is_match(&self.finding.location.path.to_string())
    }

    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn edit(&mut self, range: Range<usize>, replacement: impl Into<String>) {
        let edit = Edit { range, replacement: replacement.into() };
        if !self.edits.contains(&edit) {
            self.edits.push(edit);
        }
    }

    pub fn replace(&mut self, node: Node<'_>, replacement: impl Into<String>) {
        self.edit(node.range(), replacement);
    }

    pub fn insert(&mut self, offset: usize, text: impl Into<String>) {
        self.edit(offset..offset, text);
    }

    /// Adds an argument or item after `item`, on a line of its own if `item` has one.
    pub fn add_after(&mut self, item: Node<'_>, text: &str) {
        let gap = self.own_indent(item).map_or(" ".to_owned(), |indent| format!("\n{indent}"));
        self.insert(self.outer_end(item), format!(",{gap}{text}"));
    }

    /// Adds a last argument to a call, or a last item to a collection.
    pub fn append(&mut self, list: Node<'_>, text: &str) {
        match list.items().unwrap_or_default().last() {
            Some(last) => self.add_after(*last, text),
            None => self.insert(list.range().end - 1, text),
        }
    }

    /// Removes an argument or item, with its comma.
    pub fn remove_item(&mut self, item: Node<'_>) {
        let items = item.parent().and_then(Node::items).unwrap_or_default();
        let index = items.iter().position(|it| *it == item).unwrap_or_default();
        let range = match (index.checked_sub(1), items.get(index + 1)) {
            (Some(before), _) => self.outer_end(items[before])..item.range().end,
            (None, Some(next)) => item.range().start..next.range().start,
            (None, None) => item.range(),
        };
        self.edit(range, "");
    }

    /// Removes a statement, and its lines if it has them to itself.
    pub fn remove_statement(&mut self, range: Range<usize>) {
        let (start, end) = (self.line(range.start).start, self.line(range.end).end);
        let is_blank = |range: Range<usize>| self.view.text[range].trim().is_empty();
        let is_alone = is_blank(start..range.start) && is_blank(range.end..end.max(range.end));
        self.edit(if is_alone { start..self.next_line(range.end) } else { range }, "");
    }

    /// Adds lines, in which a leading tab is one more level, before the statement around `node`.
    pub fn insert_before(&mut self, node: Node<'_>, lines: &str) -> Attempt {
        let statement = node.statement().filter(|it| it.block().is_some()).ok_or(NO_ROOM)?;
        let indent = self.own_indent(statement).ok_or(NO_ROOM)?;
        self.insert(self.line(statement.range().start).start, self.indented(lines, indent));
        Ok(())
    }

    pub fn insert_after(&mut self, node: Node<'_>, lines: &str) -> Attempt {
        let statement = node.statement().filter(|it| it.block().is_some()).ok_or(NO_ROOM)?;
        let indent = self.own_indent(statement).ok_or(NO_ROOM)?;
        let end = statement.range().end;
        let rest = self.view.text[end..self.line(end).end.max(end)].trim();
        let is_comment = ["//", "#"].iter().any(|it| rest.starts_with(it)) && !rest.contains("?>");
        require(rest.is_empty() || is_comment, NO_ROOM)?;
        self.insert_below(end, &self.indented(lines, indent));
        Ok(())
    }

    /// Adds whole lines below the one that holds `offset`.
    pub fn insert_below(&mut self, offset: usize, lines: &str) {
        let next = self.next_line(offset);
        let is_ended = self.view.text[..next].ends_with('\n');
        self.insert(next, if is_ended { lines.to_owned() } else { format!("\n{lines}") });
    }

    /// Computes `node` before its statement, by `lines`, and puts `value` in its place.
    pub fn hoist(&mut self, node: Node<'_>, lines: &str, value: &str) -> Attempt {
        require(runs_once(node), "the expression is not always evaluated exactly once")?;
        self.insert_before(node, lines)?;
        self.replace(node, value);
        Ok(())
    }

    /// A variable's name that the function around the finding does not use.
    pub fn fresh_name(&self, stem: &str) -> String {
        let stem = if self.language == Language::Php { format!("${stem}") } else { stem.into() };
        let scope = self.place.function();
        let is_free = |name: &String| !scope.descendants().any(|node| node.text() == name);
        let numbered = (2..).map(|number| format!("{stem}{number}"));
        std::iter::once(stem.clone()).chain(numbered).find(is_free).unwrap_or_default()
    }

    pub fn indented(&self, lines: &str, indent: &str) -> String {
        let line = |line: &str| match line.trim_start_matches('\t') {
            "" => "\n".to_owned(),
            code => {
                format!("{indent}{}{code}\n", self.spelling.level.repeat(line.len() - code.len()))
            }
        };
        lines.split('\n').map(line).collect()
    }

    /// The blanks before a node that begins its line.
    pub fn own_indent(&self, node: Node<'_>) -> Option<&'v str> {
        let start = node.range().start;
        Some(&self.view.text[self.line(start).start..start]).filter(|it| it.trim().is_empty())
    }

    pub fn line(&self, offset: usize) -> Range<usize> {
        self.lines.line_around(offset)
    }

    /// The text with the edits made.
    pub fn outcome(&mut self) -> Attempt<String> {
        self.edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let (mut outcome, mut end) = (String::new(), 0);
        for edit in &self.edits {
            outcome +=
                self.view.text.get(end..edit.range.start).ok_or("the edits would overlap")?;
            outcome += &edit.replacement;
            end = edit.range.end;
        }
        Ok(outcome + &self.view.text[end..])
    }

    pub fn finish(mut self, title: &str) -> Attempt<Proposal> {
        require(self.outcome()? != self.view.text, "there is nothing to change here")?;
        let ends_with_return = self.view.text[self.line(0).end..].starts_with("\r\n");
        for edit in self.edits.iter_mut().filter(|_| ends_with_return) {
            edit.replacement = edit.replacement.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        Ok(Proposal { title: title.to_owned(), notes: self.notes, edits: self.edits })
    }

    fn next_line(&self, offset: usize) -> usize {
        self.view.text[offset..].find('\n').map_or(self.view.text.len(), |at| offset + at + 1)
    }

    /// The end of an argument or item, past parentheses that its parser leaves out.
    fn outer_end(&self, item: Node<'_>) -> usize {
        let limit = item.parent().map_or(item.range().end, |list| list.range().end - 1);
        let after = self.view.text.get(item.range().end..limit).unwrap_or_default();
        let rest = after.trim_start_matches(|it: char| it == ')' || it.is_whitespace());
        item.range().end + after[..after.len() - rest.len()].trim_end().len()
    }
}

/// Whether running its statement evaluates a node once, whatever the values.
pub fn runs_once(node: Node<'_>) -> bool {
    let Some(statement) = node.statement() else { return false };
    let before = &node.view.text[statement.range().start..node.range().start];
    let is_later = pattern!(r"&&|\|\||\?[^>]|\b(and|or|else|elif|elseif|while|for|do|try)\b");
    let mut between = node.ancestors().skip(1).take_while(|outer| *outer != statement);
    // In Python the condition comes after the value.
    let is_conditional = |it: Node<'_>| {
        matches!(it.shape(), Shape::Other) && pattern!(r"\s(if|for)\s").is_match(it.text())
    };
    let code = pattern!(r#""[^"]*"|'[^']*'"#).replace_all(before, "");
    !is_later.is_match(&code) && !between.any(is_conditional)
}
