//! Calls whose arguments show that they start a shell, whatever they call.

use sluice_ir::{Argument, Entry, Item, Op, Operand, Span};

use crate::builder::Builder;

const SHELLS: [&str; 8] = ["sh", "bash", "zsh", "dash", "ash", "cmd", "powershell", "pwsh"];
const SCRIPT_FLAGS: [&str; 5] = ["-c", "-lc", "-ec", "/c", "-command"];
/// A shell and its flag come this early among a call's arguments and their items.
const MAX_WORDS: usize = 12;

/// Hands the models the script in `run("sh", ["-c", script])`, and the words in
/// `run(program, words, { shell: true })`. Inside `run`, nothing says that they are code.
pub fn note_script(builder: &mut Builder, arguments: &[Argument], span: Span) {
    let definition = |argument: &Argument| match *argument {
        Argument::Positional(value) => builder.definition(value),
        _ => None,
    };
    let words = arguments.iter().flat_map(|argument| {
        let (whole, items) = match definition(argument) {
            Some(Op::List(items)) => (None, &items[..]),
            _ => (Some(argument.operand()), &[][..]),
        };
        let item = |it: &Item| if let Item::One(it) = *it { it } else { Operand::Unknown };
        whole.into_iter().chain(items.iter().map(item))
    });
    let words: smallvec::SmallVec<[Operand; MAX_WORDS]> = words.take(MAX_WORDS).collect();
    let after_flag = words.windows(3).find(|it| is_shell(it[0]) && is_one_of(it[1], &SCRIPT_FLAGS));
    let asks_for_shell = |options: &Argument| {
        matches!(definition(options), Some(Op::Map(entries)) if entries.iter().any(|entry| {
            matches!(*entry, Entry::Pair(key, value)
                if key == Operand::text("shell") && value == Operand::boolean(true))
        }))
    };
    let script = match (after_flag, arguments) {
        (Some(found), _) => found[2],
        (None, [.., words, options]) if asks_for_shell(options) => words.operand(),
        _ => return,
    };
    let result = builder.call_marker("#shell", &[script], span);
    builder.discard(result);
}

fn is_one_of(operand: Operand, known: &[&str]) -> bool {
    operand.as_text().is_some_and(|text| known.iter().any(|it| it.eq_ignore_ascii_case(&text)))
}

fn is_shell(operand: Operand) -> bool {
    let name = operand.as_text().and_then(|path| path.as_str().rsplit(['/', '\\']).next());
    name.is_some_and(|name| SHELLS.contains(&name.trim_end_matches(".exe")))
}
