//! Where the drivers of Python, JavaScript and Go take their parameters.

use sluice_lower::view::{Call, Node, Shape};

use super::binding::Style;
use super::query::Query;
use super::{UNKNOWN_CALL, UNKNOWN_DRIVER};
use crate::exact::draft::Draft;
use crate::exact::spelling::is_literal;
use crate::exact::{Attempt, require};

/// A word in an imported module's name, and the placeholders of that driver.
type Drivers = [(&'static str, Style)];

const PYTHON: &Drivers = &[
    ("sqlite", Style::Question),
    ("pyodbc", Style::Question),
    ("duckdb", Style::Question),
    ("psycopg", Style::Percent),
    ("pg8000", Style::Percent),
    ("aiopg", Style::Percent),
    ("mysql", Style::Percent),
    ("pymssql", Style::Percent),
    ("django.db", Style::Percent),
    ("asyncpg", Style::Dollar),
    ("oracle", Style::Colon),
];

const JAVASCRIPT: &Drivers = &[
    ("sqlite", Style::Question),
    ("mysql", Style::Question),
    ("mariadb", Style::Question),
    ("/pg/", Style::Dollar),
    ("/pg.", Style::Dollar),
    ("/pg-", Style::Dollar),
    ("oracledb", Style::Colon),
];

const GO: &Drivers = &[
    ("sqlite", Style::Question),
    ("mysql", Style::Question),
    ("/lib/pq/", Style::Dollar),
    ("/pgx", Style::Dollar),
    ("godror", Style::Colon),
];

pub fn python<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
    let first = call.positional(0).ok_or(UNKNOWN_CALL)?;
    let clause = [Some(call.clone()), first.resolved().call()]
        .into_iter()
        .flatten()
        .find(|it| pattern!(r"^(sqlalchemy\.(\w+\.)*|db\.)text$").is_match(&it.qualified()));
    if let Some(clause) = clause {
        let query = Query::bind(draft, clause.positional(0).ok_or(UNKNOWN_CALL)?, Style::Named)?;
        let pairs: Vec<_> =
            query.values.iter().map(|it| format!("{}={}", it.name, it.code)).collect();
        draft.insert(clause.node.range().end, format!(".bindparams({})", pairs.join(", ")));
        return Ok(());
    }
    let style = match call.name.text() {
        "raw" | "RawSQL" => Style::Percent,
        "execute" | "fetch" | "fetchrow" | "fetchval" => style(draft, PYTHON)?,
        _ => return Err(UNKNOWN_CALL),
    };
    let query = Query::bind(draft, first, style)?;
    if style == Style::Dollar {
        return query.pass_last(draft, call);
    }
    let has_keyword =
        ["params", "parameters", "args", "vars"].iter().any(|it| call.node.entry(it).is_some());
    require(!has_keyword, UNKNOWN_CALL)?;
    query.pass_list(draft, first, call.positional(1), ("(", ")"))
}

pub fn javascript<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
    let first = call.positional(0).ok_or(UNKNOWN_CALL)?;
    let second = call.positional(1);
    let known =
        second.filter(|it| !matches!(it.resolved().shape(), Shape::Function) && !is_callback(*it));
    let is_sequelize = call.receiver.is_some_and(|it| it.label().eq_ignore_ascii_case("sequelize"));
    match call.name.text() {
        "query" if is_sequelize => {
            let query = Query::bind(draft, first, Style::Question)?;
            let replacements = format!("replacements: {}", query.array());
            require(query.earlier == 0, UNKNOWN_CALL)?;
            let Some(options) = second else {
                draft.add_after(first, &format!("{{ {replacements} }}"));
                return Ok(());
            };
            let is_free = ["replacements", "bind"].iter().all(|it| options.entry(it).is_none());
            require(options.is_collection() && is_free, UNKNOWN_CALL)?;
            draft.append(options, &replacements);
            Ok(())
        }
        "prepare" => {
            let run = call.node.method_call().ok_or("the statement is run elsewhere")?;
            let is_run = matches!(run.name.text(), "all" | "get" | "run" | "iterate");
            let query = Query::bind(draft, first, Style::Question)?;
            require(is_run && run.arguments.len() == query.earlier, UNKNOWN_CALL)?;
            query.pass_last(draft, &run)
        }
        name => {
            let is_knex = pattern!(r"^(raw|(w|andW|orW)hereRaw|havingRaw)$").is_match(name);
            let runs = pattern!(r"^(query|execute|all|get|run|each|any|one(OrNone)?|many|none)$");
            require(is_knex || runs.is_match(name), UNKNOWN_CALL)?;
            let style = if is_knex { Style::Question } else { style(draft, JAVASCRIPT)? };
            Query::bind(draft, first, style)?.pass_list(draft, first, known, ("[", "]"))
        }
    }
}

pub fn go<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
    let name = call.name.text();
    let is_gorm = matches!(name, "Raw" | "Where" | "Or" | "Not" | "Having")
        || (name == "Exec" && draft.imports_any(pattern!("gorm")));
    let is_plain = pattern!(r"^((Must)?Exec|Query(Row)?x?|Get|Select)(Context)?$").is_match(name);
    require(is_gorm || is_plain, UNKNOWN_CALL)?;
    let has_context = call.positional(0).is_some_and(|it| {
        pattern!(r"(?i)^ctx$|context").is_match(it.text()) && !it.descendants().any(is_literal)
    });
    let has_destination = name.starts_with("Get") || name.starts_with("Select");
    let index =
        usize::from(has_context || name.ends_with("Context")) + usize::from(has_destination);
    let style = if is_gorm { Style::Question } else { style(draft, GO)? };
    let query = Query::bind(draft, call.positional(index).ok_or(UNKNOWN_CALL)?, style)?;
    require(call.arguments.len() == index + 1 + query.earlier, UNKNOWN_CALL)?;
    query.pass_last(draft, call)
}

/// The style of the file's other queries, or else of the one driver that it imports.
fn style(draft: &Draft<'_>, drivers: &Drivers) -> Attempt<Style> {
    let imported = draft.view.imports.iter().flat_map(|import| {
        let path = format!("/{}/", import.path.to_ascii_lowercase());
        drivers.iter().filter(move |(word, _)| path.contains(word)).map(|(_, style)| *style)
    });
    let written = draft.view.root().descendants().filter_map(|node| {
        let argument_of = node.parent()?.call().filter(|call| call.arguments.len() > 1)?;
        let is_format =
            pattern!(r"(?i)printf$|format|log|debug|info|error").is_match(argument_of.name.text());
        let query = pattern!(r"(?is)^\s*(?:select|insert|update|delete)\s.*[=(,]\s*(\?|\$1|%s)");
        let text = node.constant_text().filter(|_| !is_format)?;
        Some(match &query.captures(&text)?[1] {
            "?" => Style::Question,
            "$1" => Style::Dollar,
            _ => Style::Percent,
        })
    });
    only(written).or_else(|| only(imported)).ok_or(UNKNOWN_DRIVER)
}

fn only(mut styles: impl Iterator<Item = Style>) -> Option<Style> {
    let first = styles.next()?;
    styles.all(|style| style == first).then_some(first)
}

fn is_callback(node: Node<'_>) -> bool {
    pattern!(r"(?i)^(cb|done|next|fn)$|callback|handle").is_match(node.label())
}
