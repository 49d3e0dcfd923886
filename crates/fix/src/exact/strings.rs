//! Finds the string that a fix changes, and writes code for strings and their holes.

use sluice_ir::Language;
use sluice_lower::view::{Assignment, Node, Shape};

use super::built::{Built, Form, Hole};
use super::draft::Draft;
use super::rewrite::TANGLED;
use super::spelling::{Piece, is_simple, is_statement};
use super::{Attempt, require};

impl<'v> Draft<'v> {
    /// The string that an argument is, or that its variable holds, for a fix that will change it.
    pub fn text_of(&mut self, argument: Node<'v>) -> Attempt<(Built<'v>, Option<Assignment<'v>>)> {
        const ELSEWHERE: &str = "the text is built in several steps, or in another function";
        let argument = argument.without_parentheses();
        let definition =
            argument.definition().filter(|it| it.node.function() == argument.function());
        let built = Built::read(definition.and_then(|it| it.value).unwrap_or(argument))?;
        let is_extended = built.holes().any(|(_, hole)| hole.value.text() == argument.text());
        require(built.has_letters() && !is_extended, ELSEWHERE)?;
        let Some(definition) = definition else { return Ok((built, None)) };
        let is_other = |read: &Node<'_>| {
            let is_later = read.range().start > definition.node.range().end;
            *read != argument
                && is_later
                && read.definition().is_none_or(|it| it.node == definition.node)
        };
        self.check_only_shown(argument.reads().into_iter().filter(is_other))?;
        Ok((built, Some(definition)))
    }

    /// A variable's text may change if its other `uses` only print it.
    pub fn check_only_shown(&mut self, uses: impl Iterator<Item = Node<'v>>) -> Attempt {
        for other in uses {
            require(is_only_shown(other), "the text has other uses, which would change too")?;
            self.note(format!(
                "`{}` is also shown or logged, and reads differently now.",
                other.text()
            ));
        }
        Ok(())
    }

    /// The code for one string of these pieces.
    pub fn join(&mut self, pieces: &[Piece<'v>]) -> Attempt<String> {
        let converts = matches!(self.language, Language::Java | Language::JavaScript)
            && pieces.iter().take(2).any(|piece| piece.hole().is_none());
        let mut terms = Vec::new();
        for piece in pieces {
            terms.push(match piece {
                Piece::Text(text) => self.spelling.text(text),
                Piece::Hole(hole) => {
                    let code = self.as_text(hole.value, hole.is_text || converts)?;
                    let is_bare =
                        pieces.len() == 1 || code != hole.value.text() || is_simple(hole.value);
                    if is_bare { code } else { format!("({code})") }
                }
            });
        }
        Ok(if terms.is_empty() { self.spelling.text("") } else { terms.join(self.spelling.plus()) })
    }

    /// Puts `code`, whose value is a string, in a hole.
    pub fn fill_hole(&mut self, hole: Hole<'v>, code: &str) -> Attempt {
        require(hole.is_plain, "a value has a format of its own")?;
        let (Form::Inline(slot), Some(literal)) = (hole.form, hole.value.parent()) else {
            self.replace(hole.value, code);
            return Ok(());
        };
        if self.language != Language::Php {
            // Before 3.12, Python allows an f-string's own quote nowhere inside it.
            let quote = &literal.text()[literal.text().len() - 1..];
            let is_clash = self.language == Language::Python
                && code.contains(quote)
                && !hole.value.text().contains(quote);
            require(!is_clash, TANGLED)?;
            self.replace(hole.value, code);
            return Ok(());
        }
        require(literal.text().starts_with('"'), "a here-document cannot hold a call")?;
        require(literal.parent().is_some_and(takes_any_expression), TANGLED)?;
        let (outer, whole) = (slot.outer.range(), literal.range());
        let (start, before) =
            if outer.start == whole.start + 1 { (whole.start, "") } else { (outer.start, "\" . ") };
        let (end, after) =
            if outer.end + 1 == whole.end { (whole.end, "") } else { (outer.end, " . \"") };
        self.edit(start..end, format!("{before}{code}{after}"));
        Ok(())
    }
}

/// Whether a literal in this node can become a concatenation without parentheses.
fn takes_any_expression(node: Node<'_>) -> bool {
    !matches!(node.shape(), Shape::Other | Shape::Index { .. } | Shape::Member { .. })
}

/// Whether a value goes to a call that is named for printing or logging.
fn is_only_shown(value: Node<'_>) -> bool {
    let shows = pattern!(r"(?i)log|print|debug|echo|output|error|exception|warn|info|trace|^die$");
    let mut outer = value.ancestors().take_while(|node| !is_statement(*node));
    let call = outer.find_map(|node| {
        node.call().filter(|call| {
            !pattern!(r"(?i)format|encode|escape|specialchars|^str$").is_match(call.name.text())
        })
    });
    call.is_some_and(|call| {
        shows.is_match(&value.view.text[call.callee.range()])
            && !pattern!(r"(?i)exec|query|subprocess").is_match(&call.qualified())
    })
}
