//! Changes parts of a built string, and keeps its quotes, line breaks and other parts.

use std::ops::Range;

use sluice_lower::view::Shape;

use super::built::{Atom, Built, Form, Hole, Term, Unit};
use super::{Attempt, require};

pub const TANGLED: &str = "the way that the text is built is too tangled to rewrite";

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
