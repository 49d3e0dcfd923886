//! Syntax that is newer than the grammar: `new(value)`, and methods with type parameters.

use memchr::memmem;

use super::grammar::Kind;
use super::syntax::GRAMMAR;
use crate::Refusal;
use crate::tree::Tree;

/// How the types start that only the built-in `new` accepts.
const TYPE_STARTS: [&str; 7] = ["[", "*[", "map[", "struct", "chan", "func", "interface"];
const MAX_TYPE_LENGTH: usize = 120;

pub fn parse(text: &str) -> Result<Tree<'_, Kind>, Refusal> {
    Tree::parse_respelled(&GRAMMAR, text, respelled)
}

fn respelled(text: &str) -> String {
    let mut older = text.to_owned();
    for start in memmem::find_iter(text.as_bytes(), "new(") {
        if !is_type_literal(&text[start + 4..]) {
            older.replace_range(start..start + 3, "New");
        }
    }
    for start in memmem::find_iter(text.as_bytes(), "\nfunc (") {
        let header = text[start + 1..].lines().next().unwrap_or_default();
        if let Some(list) = type_parameters(header) {
            older.replace_range(
                start + 1 + list.start..start + 1 + list.end,
                &" ".repeat(list.len()),
            );
        }
    }
    older
}

/// Whether the text starts with a type, and not with a composite literal of that type.
fn is_type_literal(text: &str) -> bool {
    let argument = &text[..text.floor_char_boundary(MAX_TYPE_LENGTH)];
    let argument = argument.split(')').next().unwrap_or_default();
    let definitions = argument.matches("struct").count() + argument.matches("interface").count();
    TYPE_STARTS.iter().any(|start| argument.starts_with(start))
        && argument.matches('{').count() <= definitions
}

/// The brackets after the name in the first line of a method.
fn type_parameters(header: &str) -> Option<std::ops::Range<usize>> {
    let name = header.find(") ")? + 2;
    let start = name + header[name..].find(|c: char| !c.is_alphanumeric() && c != '_')?;
    let length = header[start..].find("](").filter(|_| header[start..].starts_with('['))?;
    Some(start..start + length + 1)
}
