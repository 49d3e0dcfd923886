//! Runs a program with a list of arguments in place of a shell.

mod calls;
mod words;

use sluice_flow::KnownProgram;
use sluice_ir::Language;
use sluice_lower::view::Node;

use self::words::{Syntax, Word};
use super::built::{Atom, Built, Form};
use super::draft::Draft;
use super::input::check_unchanged;
use super::spelling::Piece;
use super::{Attempt, require};

const AS_LIST: &str = "Pass the command's arguments as a list, with no shell";
const QUOTED: &str = "Quote the command's arguments";

pub fn fix(draft: &mut Draft<'_>) -> Attempt<&'static str> {
    let call = draft.call()?;
    if let Some(line) = calls::shell_in_list(&call) {
        return calls::replace_shell(draft, line);
    }
    match draft.language {
        Language::Python => calls::python(draft, &call),
        Language::JavaScript => calls::javascript(draft, &call),
        Language::Java => calls::java(draft, &call),
        Language::Php => calls::php(draft, &call),
        _ => Err(calls::UNKNOWN_CALL),
    }
}

/// A command line, as the code for each of its words.
struct Line<'v> {
    /// The expression that builds it.
    built: Node<'v>,
    words: Vec<String>,
}

impl<'v> Line<'v> {
    fn read(draft: &mut Draft<'v>, argument: Node<'v>, syntax: Syntax) -> Attempt<Self> {
        let (built, definition) = draft.text_of(argument)?;
        if let Some(definition) = definition {
            require(
                argument.reads().len() == 1
                    || draft.language == Language::Python && only_printed(argument),
                "the command's text has other uses",
            )?;
            require(argument.writes().len() == 1, "the command is built in several steps")?;
            check_unchanged(built.whole, definition.node, argument)?;
        }
        let (words, end_of_options) = checked_words(draft, &built, syntax)?;
        let mut code = Vec::new();
        for (index, word) in words.iter().enumerate() {
            code.extend(
                end_of_options
                    .filter(|(at, _)| *at == index)
                    .map(|(_, it)| draft.spelling.text(it)),
            );
            code.push(draft.join(&word.pieces)?);
        }
        Ok(Self { built: built.whole, words: code })
    }

    /// Puts `code` in the argument's place, and removes the variable that held the line.
    fn replace(
        &self,
        draft: &mut Draft<'v>,
        range: std::ops::Range<usize>,
        code: String,
    ) -> Attempt {
        if !range.contains(&self.built.range().start) {
            let definition = self.built.assigned_by().and_then(|it| it.node.statement());
            let is_alone =
                |it: &Node<'_>| it.descendants().filter_map(Node::assignment).count() == 1;
            draft.remove_statement(
                definition.filter(is_alone).ok_or("the command is built elsewhere")?.range(),
            );
        }
        draft.edit(range, code);
        Ok(())
    }
}

/// Whether each other use of a variable would take a list as well as a string.
fn only_printed(variable: Node<'_>) -> bool {
    variable.reads().iter().all(|read| read.parent().is_some_and(|it| it.call().is_some()))
}

/// The index of the word before which options must end, and the word that ends them.
type EndOfOptions = (usize, &'static str);

fn checked_words<'v>(
    draft: &mut Draft<'v>,
    built: &Built<'v>,
    syntax: Syntax,
) -> Attempt<(Vec<Word<'v>>, Option<EndOfOptions>)> {
    let words = words::split(built, syntax)?;
    let is_input =
        |piece: &Piece<'v>| piece.hole().is_some_and(|hole| draft.carries_input(hole.value));
    require(!words[0].pieces.iter().any(is_input), "the input chooses the program")?;
    require(
        words.iter().any(|word| word.pieces.iter().any(is_input)),
        "the input is not in the command's text",
    )?;
    if words.iter().any(|word| word.has_hole() && !word.is_quoted) {
        draft.note(
            "Each value is now exactly one argument, even if it is empty or has spaces or `*`.",
        );
    }
    let end = end_of_options(&words)?;
    Ok((words, end))
}

/// Some programs have options that run code, so input must not be read as one.
fn end_of_options(words: &[Word<'_>]) -> Attempt<Option<EndOfOptions>> {
    let Some((name, program)) =
        words[0].constant().and_then(|it| Some((it, KnownProgram::named(it)?)))
    else {
        return Ok(None);
    };
    let is_value =
        |at: usize| words[at - 1].constant().is_some_and(|it| program.takes_value_after(it));
    let mut open = (1..words.len()).take_while(|&at| words[at].constant() != Some("--"));
    let Some(at) = open.find(|&at| words[at].starts_with_hole() && !is_value(at)) else {
        return Ok(None);
    };
    let is_option = |word: &Word<'_>| matches!(word.pieces.first(), Some(Piece::Text(it)) if it.starts_with('-'));
    let command = format!("{name} {}", words[1].constant().unwrap_or_default());
    let marker = match () {
        () if pattern!(r"git (log|show|diff|rev-list|cat-file|ls-tree)$").is_match(&command) => {
            "--end-of-options"
        }
        () if pattern!(
            r"git (clone|ls-remote|fetch|push|add|rm|init)$|(curl|wget|scp|rsync|tar|rg|nmap) "
        )
        .is_match(&command) =>
        {
            "--"
        }
        () => "",
    };
    require(
        !marker.is_empty() && !words[at..].iter().any(is_option),
        "the program could still take the input as an option",
    )?;
    Ok(Some((at, marker)))
}

/// Keeps the shell, and passes each word that has a hole through the function `quote`.
fn quote_words<'v>(
    draft: &mut Draft<'v>,
    argument: Node<'v>,
    quote: &str,
) -> Attempt<&'static str> {
    let (built, _) = draft.text_of(argument)?;
    let (words, end_of_options) = checked_words(draft, &built, Syntax::Shell)?;
    let mut terms: Vec<String> = Vec::new();
    let (mut letters, mut end) = (String::new(), 0);
    for (index, word) in words.iter().enumerate().filter(|(_, word)| word.has_hole()) {
        letters.extend(built.atoms[end..word.range.start].iter().filter_map(Atom::letter));
        letters
            .extend(end_of_options.filter(|(at, _)| *at == index).map(|(_, it)| format!("{it} ")));
        terms.extend(
            (!letters.is_empty()).then(|| draft.spelling.text(&std::mem::take(&mut letters))),
        );
        terms.push(format!("{quote}({})", draft.join(&word.pieces)?));
        end = word.range.end;
    }
    letters.extend(built.atoms[end..].iter().filter_map(Atom::letter));
    terms.extend((!letters.is_empty()).then(|| draft.spelling.text(&letters)));
    // Where each value is a word already, the rest of the code can stay as it is.
    let is_alone = |word: &Word<'_>| !word.has_hole() || word.range.len() == 1;
    let is_in_place = |form| !matches!(form, Form::Inline(_)) || draft.language != Language::Php;
    if end_of_options.is_none()
        && words.iter().all(is_alone)
        && built.holes().all(|(_, it)| is_in_place(it.form))
    {
        for (_, hole) in built.holes().filter(|(_, hole)| !hole.is_number) {
            let code = format!("{quote}({})", draft.as_text(hole.value, hole.is_text)?);
            draft.fill_hole(hole, &code)?;
        }
    } else {
        draft.replace(built.whole, terms.join(draft.spelling.plus()));
    }
    Ok(QUOTED)
}
