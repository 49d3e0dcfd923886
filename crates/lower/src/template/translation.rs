//! A template rewritten in the language that it embeds, so that the language's own front end can
//! lower it. Spans are then moved back to the template.

use std::ops::Range;

use sluice_ir::{Function, FunctionId, Language, Name, Span, Template, TemplateName};

use super::markup::Position;
use super::tags::span;
use super::{ENTRY, RUNTIME};
use crate::{Lowered, Refusal, java, javascript, with_stack};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    JavaScript,
    TypeScript,
    Java,
}

pub struct Translation<'t> {
    pub source: &'t str,
    pub target: Target,
    /// The template's own comments.
    pub comments: Vec<Span>,
    text: String,
    pieces: Vec<Piece>,
    /// The part of the template that written text stands for.
    origin: Span,
}

#[derive(Clone, Copy)]
struct Piece {
    start: u32,
    origin: Span,
    is_copy: bool,
}

impl<'t> Translation<'t> {
    pub fn new(source: &'t str, target: Target) -> Self {
        let (text, pieces, origin) = (String::new(), Vec::new(), Span::default());
        Self { source, target, comments: Vec::new(), text, pieces, origin }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Says what the text written from now on stands for.
    pub fn at(&mut self, origin: Span) -> &mut Self {
        self.origin = origin;
        self
    }

    pub fn write(&mut self, text: &str) -> &mut Self {
        self.add(text, self.origin, false)
    }

    pub fn copy(&mut self, range: Range<usize>) -> &mut Self {
        self.add(&self.source[range.clone()], span(range), true)
    }

    fn add(&mut self, text: &str, origin: Span, is_copy: bool) -> &mut Self {
        let continues = |last: &Piece| !is_copy && !last.is_copy && last.origin == origin;
        if !text.is_empty() && !self.pieces.last().is_some_and(continues) {
            self.pieces.push(Piece { start: self.text.len() as u32, origin, is_copy });
        }
        self.text.push_str(text);
        self
    }

    pub fn append(&mut self, other: Self) -> &mut Self {
        let shift = self.text.len() as u32;
        let moved = |piece: &Piece| Piece { start: piece.start + shift, ..*piece };
        self.pieces.extend(other.pieces.iter().map(moved));
        self.text.push_str(&other.text);
        self.comments.extend(other.comments);
        self
    }

    /// Starts a call of a function that models describe.
    pub fn call(&mut self, function: &str) -> &mut Self {
        self.write(RUNTIME).write(".").write(function).write("(")
    }

    /// A value of which nothing is known.
    pub fn unknown(&mut self) -> &mut Self {
        self.write(RUNTIME).write(".any")
    }

    /// Copies an expression, which may end in a line comment.
    pub fn expression(&mut self, range: Range<usize>) -> &mut Self {
        self.write("(").copy(range).write("\n)")
    }

    /// A string literal.
    pub fn string(&mut self, content: &str) -> &mut Self {
        let is_plain = |&c: &char| !c.is_control() && !matches!(c, '"' | '\\');
        self.write("\"").write(&content.chars().filter(is_plain).collect::<String>()).write("\"")
    }

    /// A statement that prints, as it is, the expression that `value` writes.
    pub fn output(&mut self, position: Position, value: impl FnOnce(&mut Self)) {
        let (opener, joiner, closer) = match self.target {
            Target::Java => ("\"", "\" + (", "\n));"),
            _ => ("`", "${", "\n}`);"),
        };
        self.write(";").call("write").write(opener).write(position.opening()).write(joiner);
        value(self);
        self.write(closer);
    }

    /// Code that uses `names` to render the module calls the function named [`ENTRY`].
    pub fn lower(self, path: &str, names: Vec<TemplateName>) -> Result<Lowered, Refusal> {
        let (text, target) = (self.text.as_str(), self.target);
        let mut lowered = match target {
            Target::Java => with_stack(Language::Java, text, || java::lower_page(text)),
            _ => with_stack(Language::JavaScript, text, || {
                javascript::lower_page(path, target == Target::TypeScript, text)
            }),
        }?;
        let module = &mut lowered.module;
        let entry = module.functions.iter().position(|function| function.name == ENTRY);
        module.template = entry.map(|entry| {
            Template { names, render: FunctionId::new(entry), unescaped: None }.into()
        });
        module.functions.iter_mut().for_each(|function| self.restore_function(function));
        module.functions[0].span = span(0..self.source.len());
        let errors = lowered.errors.iter_mut().map(|error| &mut error.span);
        let spans = module.comments.iter_mut().chain(&mut module.statements).chain(errors);
        spans.for_each(|span| self.restore(span));
        module.comments.extend(self.comments);
        Ok(lowered)
    }

    fn restore_function(&self, function: &mut Function) {
        // Made-up names would only puzzle the reader of a finding.
        if function.name.starts_with('$') {
            function.name = Name::from(function.name.split_once('_').map_or("", |(_, own)| own));
        }
        function.each_span_mut(|span| self.restore(span));
    }

    fn restore(&self, span: &mut Span) {
        let original = |offset: u32, is_end: bool| {
            let inside = offset.saturating_sub(u32::from(is_end));
            let after = self.pieces.partition_point(|piece| piece.start <= inside);
            match self.pieces.get(after.saturating_sub(1)) {
                None => 0,
                Some(piece) if piece.is_copy => {
                    piece.origin.end.min(piece.origin.start + offset - piece.start)
                }
                Some(piece) if is_end => piece.origin.end,
                Some(piece) => piece.origin.start,
            }
        };
        let start = original(span.start, false);
        *span = Span::new(start, original(span.end, true).max(start));
    }
}
