//! Splits a command line into words as a POSIX shell does, or refuses one that needs a shell.

use std::ops::Range;

use crate::exact::built::{Built, Unit};
use crate::exact::spelling::Piece;
use crate::exact::{Attempt, require};

const NEEDS_SHELL: &str = "the command has a glob, variable, redirection or other shell syntax";

/// Programs that are part of the shell, or that run an argument as code or as another command.
const INTERPRETERS: &str = r"^(cd|export|source|\.|eval|exec|set|alias|ulimit|umask|command|type|if|for|while|start|dir|del|copy|(ba|da|z|k|c)?sh|cmd|powershell|pwsh|ssh|su|sudo|env|xargs|watch|nohup|time|timeout|nice|[gm]?awk|sed|osascript)(\.exe)?$";

pub struct Word<'v> {
    pub pieces: Vec<Piece<'v>>,
    /// Its atoms, with any quotes.
    pub range: Range<usize>,
    pub is_quoted: bool,
}

/// What may be in the line besides words.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    None,
    /// The shell stays, so only the words with holes must be plain.
    Shell,
    /// Java's `Runtime.exec` knows nothing but blanks.
    Blanks,
}

impl Word<'_> {
    pub fn constant(&self) -> Option<&str> {
        match &self.pieces[..] {
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn has_hole(&self) -> bool {
        self.pieces.iter().any(|piece| piece.hole().is_some())
    }

    pub fn starts_with_hole(&self) -> bool {
        self.pieces.first().is_some_and(|piece| piece.hole().is_some())
    }
}

pub fn split<'v>(line: &Built<'v>, syntax: Syntax) -> Attempt<Vec<Word<'v>>> {
    let mut words: Vec<Word<'v>> = Vec::new();
    let (mut quote, mut is_in_word, mut is_special) = (None, false, false);
    for (index, atom) in line.atoms.iter().enumerate() {
        if quote.is_none() && matches!(atom.letter(), Some(' ' | '\t')) {
            (is_in_word, is_special) = (false, false);
            continue;
        }
        if !std::mem::replace(&mut is_in_word, true) {
            words.push(Word { pieces: Vec::new(), range: index..index, is_quoted: false });
        }
        let last = words.len() - 1;
        let word = &mut words[last];
        word.range.end = index + 1;
        match (atom.unit, quote) {
            (Unit::Hole(hole), _) => {
                require(hole.is_plain, "a value has a format of its own")?;
                word.pieces.push(Piece::Hole(hole));
            }
            (Unit::Letter(letter), _) if syntax == Syntax::Blanks => {
                Piece::push_letter(&mut word.pieces, letter)
            }
            (Unit::Letter(letter), Some(open)) if letter == open => quote = None,
            (Unit::Letter(open @ ('\'' | '"')), None) => {
                (quote, word.is_quoted) = (Some(open), true)
            }
            (Unit::Letter(letter), _) => {
                let follows_redirection = index > 0 && line.atoms[index - 1].letter() == Some('>');
                let separates = quote.is_none() && "|;&\n".contains(letter) && !follows_redirection;
                require(!separates, "the command is a pipeline, or several commands")?;
                require(
                    quote == Some('\'')
                        || !"`\\(".contains(letter)
                        || letter == '(' && quote.is_some(),
                    NEEDS_SHELL,
                )?;
                is_special |= match quote {
                    None => {
                        "<>&)$*?[{".contains(letter)
                            || word.pieces.is_empty() && "~#".contains(letter)
                    }
                    Some(open) => open == '"' && letter == '$',
                };
                Piece::push_letter(&mut word.pieces, letter);
            }
        }
        require(!is_special || syntax == Syntax::Shell && !word.has_hole(), NEEDS_SHELL)?;
    }
    require(quote.is_none(), "the command's quotes do not pair up")?;
    check(&words)?;
    Ok(words)
}

/// Each hole must be one argument, which the program takes as data.
fn check(words: &[Word<'_>]) -> Attempt {
    let first = words.first().ok_or("the command is empty")?;
    if let Some(Piece::Text(path)) = first.pieces.last() {
        let program = path.rsplit('/').next().unwrap_or(path);
        let is_direct = !pattern!(INTERPRETERS).is_match(program) && !path.contains('=');
        require(is_direct, "the command is the shell's own, or runs its arguments as code")?;
    }
    for pair in words.windows(2).filter(|pair| pair[1].has_hole()) {
        let is_scripted = first.constant().is_none_or(|it| {
            pattern!(r"(python|perl|ruby|node|php|lua|psql|mysql)[\d.]*$").is_match(it)
        });
        let takes_code =
            is_scripted && matches!(pair[0].constant(), Some("-c" | "-e" | "-r" | "--eval"));
        require(!takes_code, "the input is run as code")?;
    }
    let is_several = pattern!(
        r"(?i)(args|arguments|opts|options|flags|params|cmd|command|files|list|line)\W*$|join\(|implode\("
    );
    let mut bare = words.iter().filter(|word| !word.is_quoted).flat_map(|word| &word.pieces);
    let is_list = |piece: &Piece<'_>| {
        piece.hole().is_some_and(|hole| {
            let origin = hole.value.resolved();
            let is_phrase =
                origin.descendants().filter_map(|it| it.constant_text()).any(|it| it.contains(' '));
            is_several.is_match(hole.value.text())
                || is_several.is_match(origin.text())
                || is_phrase
        })
    };
    require(!bare.any(is_list), "a value may stand for several arguments")
}
