//! MyBatis's XML mappers. The context has one field for each statement, which holds its parameters.

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{Name, Span, TemplateName};

use super::markup::{Braces, attributes};
use super::tags::{find, first_word, span};
use super::translation::{Target, Translation};
use super::{CONTEXT, ENTRY};
use crate::{Lowered, Refusal};

const STATEMENTS: [&str; 4] = ["select", "insert", "update", "delete"];
const OTHER_TAGS: [&str; 5] = ["mapper", "foreach", "sql", "include", "property"];
/// A statement is followed into this many fragments, and takes this many of their holes.
const MAX_INCLUDED: usize = 32;

/// The name by which the methods of an interface ask for its mapper.
pub fn mapper_name(interface: &str) -> Name {
    Name::from(format!("mapper {interface}"))
}

/// A `${name}`, which is pasted into its statement where `#{name}` is bound.
#[derive(Clone, Copy)]
struct Hole<'t> {
    path: &'t str,
    span: Span,
}

/// A statement, or a `<sql>` fragment for others to include.
#[derive(Default)]
struct Part<'t> {
    holes: Vec<Hole<'t>>,
    includes: Vec<&'t str>,
}

#[derive(Default)]
struct Mapper<'t> {
    interface: Option<&'t str>,
    statements: Vec<(&'t str, Part<'t>)>,
    fragments: FxHashMap<&'t str, Part<'t>>,
    /// The names that an `<include>` gives constant text for.
    properties: FxHashSet<&'t str>,
}

pub fn lower(path: &str, text: &str) -> Result<Option<Lowered>, Refusal> {
    let mapper = Mapper::read(text);
    let Some(interface) = mapper.interface.filter(|_| text.contains("${")) else { return Ok(None) };
    let mut code = Translation::new(text, Target::Java);
    code.write(&format!("class $Page {{ void {ENTRY}(Object {CONTEXT}) {{"));
    for (name, statement) in &mapper.statements {
        for Hole { path, span } in
            statement.holes.iter().copied().chain(mapper.included_holes(statement))
        {
            code.at(span).call("query").write(&format!("\" \" + {CONTEXT}.{name}.{path});"));
        }
    }
    code.write("}}");
    code.lower(path, vec![TemplateName { text: mapper_name(interface), is_usual: true }]).map(Some)
}

impl<'t> Mapper<'t> {
    fn read(text: &'t str) -> Self {
        let mut mapper = Self::default();
        let (mut part, mut each, mut at) = (None::<&mut Part<'t>>, None, 0);
        while let Some(start) =
            memchr::memchr2(b'<', b'$', &text.as_bytes()[at..]).map(|it| at + it)
        {
            let rest = &text[start + 1..];
            at = start + 1;
            if rest.starts_with("!--") {
                at = find(text, at, "-->").unwrap_or(text.len());
            } else if text[start..].starts_with("${") {
                at = find(text, at, "}").map_or(text.len(), |end| end + 1);
                let path = text[start + 2..at].trim_end_matches('}').trim();
                let path = each.filter(|&(item, _)| item == path).map_or(path, |(_, list)| list);
                if let Some(part) = part.as_mut().filter(|_| path.split('.').all(is_name)) {
                    part.holes.push(Hole { path, span: span(start..at) });
                }
            } else if let Some(tag) = Some(first_word(rest))
                .filter(|tag| STATEMENTS.contains(tag) || OTHER_TAGS.contains(tag))
            {
                let (given, end) = attributes(text, at + tag.len(), Braces::Plain);
                let value = |name| given.iter().find(|it| it.name == name).map(|it| it.value);
                let unqualified = |name| value(name).and_then(|it| it.rsplit('.').next());
                match tag {
                    "mapper" => mapper.interface = unqualified("namespace"),
                    "foreach" => each = value("item").zip(value("collection")),
                    "property" => mapper.properties.extend(value("name")),
                    "include" => {
                        part.iter_mut().for_each(|it| it.includes.extend(unqualified("refid")))
                    }
                    "sql" => {
                        part = Some(
                            mapper.fragments.entry(value("id").unwrap_or_default()).or_default(),
                        )
                    }
                    _ if let Some(name) = value("id").filter(|id| is_name(id)) => {
                        mapper.statements.push((name, Part::default()));
                        part = mapper.statements.last_mut().map(|(_, statement)| statement);
                    }
                    _ => part = None,
                }
                at = end;
            }
        }
        mapper
    }

    /// The holes of the fragments that a statement includes, directly or through others.
    fn included_holes(&self, statement: &Part<'t>) -> Vec<Hole<'t>> {
        let (mut names, mut holes) = (statement.includes.clone(), Vec::new());
        for next in 0..MAX_INCLUDED {
            let Some(name) = names.get(next) else { break };
            if let Some(fragment) =
                self.fragments.get(name).filter(|_| !names[..next].contains(name))
            {
                holes.extend(fragment.holes.iter().take(MAX_INCLUDED));
                names.extend(fragment.includes.iter().take(MAX_INCLUDED));
            }
        }
        holes.retain(|hole: &Hole<'t>| !self.properties.contains(hole.path));
        holes.truncate(MAX_INCLUDED);
        holes
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}
