//! Each language's calls that run a shell, and the ones that take a list instead.

use sluice_lower::view::{Call, Node, Shape};

use super::words::Syntax;
use super::{AS_LIST, Line, quote_words};
use crate::exact::draft::Draft;
use crate::exact::spelling::is_discarded;
use crate::exact::{Attempt, require};

pub const UNKNOWN_CALL: &str = "the command is not written out as one line for a shell";

/// The first and last of the three items `"sh", "-c", line`.
pub fn shell_in_list<'v>(call: &Call<'v>) -> Option<(Node<'v>, Node<'v>)> {
    let first = call.positional(0)?.resolved();
    let is_list = first.is_collection()
        || first.call().is_some_and(|it| matches!(it.name.text(), "asList" | "of"));
    let items = if is_list { first.items()? } else { call.arguments.clone() };
    let is_context = usize::from(call.name.text() == "CommandContext");
    let [shell, option, line] = items.get(is_context..)?[..] else { return None };
    let is_shell = pattern!(r"^(/usr)?(/bin/)?(ba|da|z)?sh$").is_match(&shell.constant_text()?);
    (is_shell && option.constant_text()? == "-c").then_some((shell, line))
}

pub fn replace_shell<'v>(
    draft: &mut Draft<'v>,
    (shell, text): (Node<'v>, Node<'v>),
) -> Attempt<&'static str> {
    let line = Line::read(draft, text, Syntax::None)?;
    require(text.reads().len() <= 1, "the command's text has other uses")?;
    line.replace(draft, shell.range().start..text.range().end, line.words.join(", "))?;
    Ok(AS_LIST)
}

pub fn python<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt<&'static str> {
    let text = call.positional(0).ok_or(UNKNOWN_CALL)?;
    let shell =
        call.node.entry("shell").filter(|it| it.pair().is_some_and(|it| it.1.text() == "True"));
    match (call.qualified().as_str(), shell) {
        (name, Some(shell)) if name.starts_with("subprocess.") => {
            require(call.node.entry("executable").is_none(), UNKNOWN_CALL)?;
            draft.remove_item(shell);
        }
        // Only `os.system` gives a wait status, so its result cannot be kept.
        ("os.system", _) if is_discarded(call.node) => {
            let run = draft.member("subprocess", "call")?;
            draft.edit(call.callee.range(), run);
        }
        (name, _) if pattern!(r"^(os\.(system|popen)|(subprocess|commands)\.get(status)?output|asyncio\.create_subprocess_shell)$").is_match(name) => {
            // `commands` is from Python 2, which has `quote` elsewhere.
            let module = if name.starts_with("commands.") { "pipes" } else { "shlex" };
            let quote = draft.member(module, "quote")?;
            return quote_words(draft, text, &quote);
        }
        _ => return Err(UNKNOWN_CALL),
    }
    let line = Line::read(draft, text, Syntax::None)?;
    draft.replace(line.built, format!("[{}]", line.words.join(", ")));
    draft.note("A program that is not installed now raises `FileNotFoundError`.");
    Ok(AS_LIST)
}

pub fn javascript<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt<&'static str> {
    let text = call.positional(0).ok_or(UNKNOWN_CALL)?;
    let qualified = call.qualified();
    let function = pattern!(
        r#"^(?:child_process|require\(.(?:node:)?child_process.\))\.(exec|spawn)(Sync)?$"#
    );
    let function = function.captures(&qualified).ok_or(UNKNOWN_CALL)?;
    let options =
        call.positional(1).map(Node::resolved).filter(|it| !matches!(it.shape(), Shape::Function));
    let shell = options.and_then(|it| it.entry("shell"));
    if &function[1] == "spawn" {
        draft.remove_item(shell.filter(|it| call.node.contains(*it)).ok_or(UNKNOWN_CALL)?);
    } else {
        require(shell.is_none(), "the options choose a shell")?;
        let name = format!("execFile{}", function.get(2).map_or("", |it| it.as_str()));
        let name = if call.receiver.is_some() {
            name
        } else {
            draft.import_beside(call.name.text(), &name)?
        };
        draft.replace(call.name, name);
    }
    let line = Line::read(draft, text, Syntax::None)?;
    line.replace(
        draft,
        text.range(),
        format!("{}, [{}]", line.words[0], line.words[1..].join(", ")),
    )?;
    Ok(AS_LIST)
}

pub fn java<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt<&'static str> {
    let text = call.positional(0).filter(|_| call.name.text() == "exec").ok_or(UNKNOWN_CALL)?;
    let is_array = text.resolved().is_collection()
        || text.declared_type().is_some_and(|it| it.text().ends_with(']'));
    require(!is_array, UNKNOWN_CALL)?;
    let is_input = |it: &Node<'v>| draft.carries_input(*it);
    require(
        !call.arguments[1..].iter().any(is_input),
        "the input is in the program's environment",
    )?;
    let line = Line::read(draft, text, Syntax::Blanks)?;
    line.replace(draft, text.range(), format!("new String[] {{{}}}", line.words.join(", ")))?;
    Ok("Pass the command's arguments as an array")
}

/// Only `proc_open` takes a list, and it reads output in another way than the rest.
pub fn php<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt<&'static str> {
    let is_shell = pattern!(r"^(system|exec|shell_exec|passthru|popen|proc_open)$")
        .is_match(&call.qualified());
    quote_words(
        draft,
        call.positional(0).filter(|_| is_shell).ok_or(UNKNOWN_CALL)?,
        "escapeshellarg",
    )
}
