//! MyBatis's XML mappers. The context has one field for each statement, which holds its parameters.

use sluice_ir::{Name, TemplateName};

use super::markup::{Braces, attributes};
use super::tags::{find, first_word, span};
use super::translation::{Target, Translation};
use super::{CONTEXT, ENTRY};
use crate::{Lowered, Refusal};

const STATEMENTS: [&str; 4] = ["select", "insert", "update", "delete"];

/// The name by which the methods of an interface ask for its mapper.
pub fn mapper_name(interface: &str) -> Name {
    Name::from(format!("mapper {interface}"))
}

/// Each `${name}` is pasted into its statement, where `#{name}` is bound.
pub fn lower(path: &str, text: &str) -> Result<Option<Lowered>, Refusal> {
    let mut code = Translation::new(text, Target::Java);
    code.write(&format!("class $Page {{ void {ENTRY}(Object {CONTEXT}) {{"));
    let (mut interface, mut statement, mut each) = (None, None, None);
    let mut at = 0;
    while let Some(start) = memchr::memchr2(b'<', b'$', &text.as_bytes()[at..]).map(|it| at + it) {
        let rest = &text[start + 1..];
        at = start + 1;
        if rest.starts_with("!--") {
            at = find(text, at, "-->").unwrap_or(text.len());
        } else if text[start..].starts_with("${") {
            at = find(text, at, "}").map_or(text.len(), |end| end + 1);
            let hole = text[start + 2..at].trim_end_matches('}').trim();
            let hole = each.filter(|&(item, _)| item == hole).map_or(hole, |(_, list)| list);
            if let Some(statement) = statement.filter(|_| hole.split('.').all(is_name)) {
                code.at(span(start..at)).call("query");
                code.write(&format!("\" \" + {CONTEXT}.{statement}.{hole});"));
            }
        } else if let tag @ ("mapper" | "foreach" | "sql" | "select" | "insert" | "update"
        | "delete") = first_word(rest)
        {
            let (given, end) = attributes(text, at + tag.len(), Braces::Plain);
            let value = |name| given.iter().find(|it| it.name == name).map(|it| it.value);
            match tag {
                "mapper" => interface = value("namespace").and_then(|it| it.rsplit('.').next()),
                "foreach" => each = value("item").zip(value("collection")),
                _ => statement = value("id").filter(|id| STATEMENTS.contains(&tag) && is_name(id)),
            }
            at = end;
        }
    }
    code.write("}}");
    let names = |interface| vec![TemplateName { text: mapper_name(interface), is_usual: true }];
    let interface = interface.filter(|_| text.contains("${"));
    interface.map(|interface| code.lower(path, names(interface))).transpose()
}

fn is_name(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}
