//! Changes parts of a built string, and keeps its quotes, line breaks and other parts.

use std::ops::Range;

use sluice_ir::Language;
use sluice_lower::view::{Assignment, Node, Shape};

use super::built::{Atom, Built, Form, Hole, Term, Unit};
use super::draft::Draft;
use super::spelling::{Piece, is_simple, is_statement};
use super::{Attempt, require};

const TANGLED: &str = "the way that the text is built is too tangled to rewrite";

impl<'v> Built<'v> {
    /// The code of this string with each range of atoms, in order, replaced by plain letters.
    pub fn with_letters(&self, changes: &[(Range<usize>, String)]) -> Attempt<String> {
        let atoms = self.changed(changes)?;
        let is_formatted = |hole: &Hole<'_>| matches!(hole.form, Form::Formatted);
        let kept: Vec<Hole<'v>> =
            atoms.iter().filter_map(Atom::hole).filter(is_formatted).collect();
        let text = self.joined(&atoms, !kept.is_empty())?;
        let Some(format) = &self.format else { return Ok(text) };
        let source = self.whole.view.text;
        let (whole, template) = (self.whole.range(), format.template.range());
        if kept.is_empty() {
            // Python needs the parentheses around a template of several lines.
            let (before, after) =
                (&source[whole.start..template.start], &source[template.end..whole.end]);
            let close = after.find(')').filter(|_| before.trim() == "(");
            return Ok(close.map_or(text.clone(), |at| format!("{before}{text}{}", &after[..=at])));
        }
        let holes: Vec<Hole<'v>> =
            self.holes().map(|(_, hole)| hole).filter(is_formatted).collect();
        let is_in_order = holes
            .windows(2)
            .all(|it| it[0].value.range().end < it[1].value.range().start)
            && holes.iter().all(|it| it.value.parent().is_some_and(|list| list.pair().is_none()));
        let is_numbered =
            |atom: &Atom<'_>| atom.hole().is_some() && atom.source.contains(char::is_numeric);
        require(is_in_order && !self.atoms.iter().any(is_numbered), TANGLED)?;
        let (first, last) = (holes[0].value.range(), holes[holes.len() - 1].value.range());
        let values: Vec<&str> = kept.iter().map(|hole| hole.value.text()).collect();
        let is_tuple = matches!(self.whole.shape(), Shape::Format { .. }) && values.len() == 1;
        let rest = &source[last.end..whole.end];
        let comma = if is_tuple && !rest.contains(',') { "," } else { "" };
        let (before, between) =
            (&source[whole.start..template.start], &source[template.end..first.start]);
        Ok(format!("{before}{text}{between}{}{comma}{rest}", values.join(", ")))
    }

    fn changed(&self, changes: &[(Range<usize>, String)]) -> Attempt<Vec<Atom<'v>>> {
        let (mut atoms, mut end) = (Vec::new(), 0);
        for (range, letters) in changes {
            atoms.extend_from_slice(&self.atoms[end..range.start]);
            // The letters go in the literal where the range starts, or else in the one before.
            let is_quoted = |term: &usize| self.terms[*term].quotes.is_some();
            let own = Some(self.atoms[range.start].term).filter(is_quoted);
            let term = own
                .or(atoms.last().map(|atom: &Atom<'_>| atom.term).filter(is_quoted))
                .ok_or(TANGLED)?;
            let doubles_percent = self.format.as_ref().is_some_and(|format| !format.has_braces);
            atoms.extend(letters.chars().map(|letter| {
                let source =
                    if letter == '%' && doubles_percent { "%%".into() } else { letter.into() };
                Atom { term, source, unit: Unit::Letter(letter) }
            }));
            end = range.end;
        }
        atoms.extend_from_slice(&self.atoms[end..]);
        Ok(atoms)
    }

    fn joined(&self, atoms: &[Atom<'v>], is_still_format: bool) -> Attempt<String> {
        let mut code = String::new();
        // The index of the last term written, and how it opens.
        let mut last: Option<(usize, String)> = None;
        for group in atoms.chunk_by(|left, right| left.term == right.term) {
            let (index, term) = (group[0].term, &self.terms[group[0].term]);
            let has_slots =
                group.iter().filter_map(Atom::hole).any(|it| matches!(it.form, Form::Inline(_)));
            let (open, close) = term.quotes.unwrap_or_default();
            let is_plain_now = term.is_f_string && !has_slots;
            let open = if is_plain_now { open.replace(['f', 'F'], "") } else { open.to_owned() };
            match &last {
                None => code += &open,
                Some((before, before_open)) => {
                    let gap = gap(&self.terms[*before..=index])?;
                    let is_one = index > before + 1 && !gap.contains('\n') && *before_open == open;
                    if is_one && open.len() == 1 {
                        code.pop();
                    } else {
                        code = code + gap + &open;
                    }
                }
            }
            for atom in group {
                let is_doubled = match (atom.letter(), &self.format) {
                    (Some('{' | '}'), _) if is_plain_now => true,
                    (Some('{' | '}'), Some(format)) => format.has_braces && !is_still_format,
                    (Some('%'), Some(format)) => !format.has_braces && !is_still_format,
                    _ => false,
                };
                code += &atom.source[usize::from(is_doubled)..];
            }
            code += close;
            last = Some((index, open));
        }
        Ok(code)
    }
}

/// What joins the first of these terms to the last once those between are gone.
fn gap<'v>(terms: &[Term<'v>]) -> Attempt<&'v str> {
    let text = terms[0].node.view.text;
    let gaps: Vec<&str> = terms
        .windows(2)
        .map(|it| &text[it[0].node.range().end..it[1].node.range().start])
        .collect();
    let is_plain = |gap: &&str| pattern!(r"^[\s+.\\]*$").is_match(gap);
    require(
        gaps.iter().all(is_plain) || (gaps.len() == 1 && !gaps[0].contains(['(', ')'])),
        TANGLED,
    )?;
    Ok(gaps.iter().find(|gap| gap.contains('\n')).unwrap_or(&gaps[0]))
}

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
        for other in argument.reads().into_iter().filter(is_other) {
            require(is_only_shown(other), "the text has other uses, which would change too")?;
            self.note(format!(
                "`{}` is also shown or logged, and reads differently now.",
                argument.text()
            ));
        }
        Ok((built, Some(definition)))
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
    let call =
        outer.find_map(|node| node.call().filter(|call| !call.name.text().contains("ormat")));
    call.is_some_and(|call| {
        shows.is_match(&value.view.text[call.callee.range()])
            && !pattern!(r"(?i)exec|query|subprocess").is_match(&call.qualified())
    })
}
