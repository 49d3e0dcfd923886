//! Java's ways to bind: JDBC's statements, Spring's template and JPA's queries.

use sluice_lower::view::{Assignment, Binding, Call, Node, Shape};

use super::UNKNOWN_CALL;
use super::binding::Style;
use super::query::Query;
use crate::exact::draft::{Draft, runs_once};
use crate::exact::input::is_constant;
use crate::exact::spelling::is_discarded;
use crate::exact::{Attempt, require};

const IN_RESOURCES: &str = "the statement runs among the resources of a try";
const NOT_LOCAL: &str = "the statement is not made in this method, or runs other queries too";

pub fn fix<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
    let first = call.positional(0).ok_or(UNKNOWN_CALL)?;
    let receiver = call.receiver.ok_or(UNKNOWN_CALL)?;
    let kind = receiver.declared_type().map_or(receiver.label(), Node::text);
    let is_template = pattern!(r"(?i)jdbc_?(template|operations)$").is_match(kind)
        && !pattern!("(?i)named").is_match(kind);
    match call.name.text() {
        "prepareStatement" | "prepareCall" => prepared(draft, call, first),
        "createQuery" | "createNativeQuery" | "createSQLQuery" => {
            let query = Query::bind(draft, first, Style::Named)?;
            let setters = query
                .values
                .iter()
                .map(|it| format!(".setParameter(\"{}\", {})", it.name, it.code));
            draft.insert(call.node.range().end, setters.collect::<String>());
            draft.note(
                "Each value must have the Java type of the property that it is compared with.",
            );
            Ok(())
        }
        _ if is_template => template(draft, call, first),
        name if runs_query(name) => match receiver.call() {
            Some(made) if made.name.text() == "createStatement" => {
                chained(draft, call, first, &made)
            }
            _ => plain(draft, call, first, receiver),
        },
        _ => Err(UNKNOWN_CALL),
    }
}

fn runs_query(method: &str) -> bool {
    matches!(
        method,
        "execute" | "executeQuery" | "executeUpdate" | "executeLargeUpdate" | "addBatch"
    )
}

/// The statement is prepared already, from built text.
fn prepared<'v>(draft: &mut Draft<'v>, call: &Call<'v>, text: Node<'v>) -> Attempt {
    let query = Query::bind(draft, text, Style::Question)?;
    let variable = call.node.assigned_by().ok_or("the statement is not kept in a variable")?.target;
    let setters = setters(&query, variable.text());
    let statement = call.node.statement().ok_or(NOT_LOCAL)?;
    if !statement.text().starts_with("try") {
        return draft.insert_after(call.node, &setters);
    }
    let is_early = |it: &Node<'_>| statement.contains(*it) && it.statement() == Some(statement);
    let mut early = variable.reads().into_iter().filter(is_early);
    match early.next().map(Node::method_call) {
        None => draft.insert_before(first_in_body(statement)?, &setters),
        Some(run) => run_with(draft, &run.ok_or(IN_RESOURCES)?, call.node, &setters),
    }
}

/// Sets the parameters of a statement that is `made` elsewhere, and runs it with no arguments.
fn run_with<'v>(draft: &mut Draft<'v>, run: &Call<'v>, made: Node<'v>, setters: &str) -> Attempt {
    let statement = run.node.statement().ok_or(NOT_LOCAL)?;
    if !statement.text().starts_with("try") {
        require(runs_once(run.node), "the statement runs in a condition")?;
        draft.edit(run.name.range().end..run.node.range().end, "()");
        return draft.insert_before(run.node, setters);
    }
    // A result that is the last resource moves into the body. Closing its statement closes it.
    let source = draft.view.text;
    let result = run.node.assigned_by().and_then(|it| it.declared_type).ok_or(IN_RESOURCES)?;
    let between = source.get(made.range().end..result.range().start);
    let is_last = source[run.node.range().end..]
        .trim_start_matches([';', ' ', '\t', '\r', '\n'])
        .starts_with(')');
    require(
        is_last && between.is_some_and(|it| it.trim() == ";") && statement.contains(made),
        IN_RESOURCES,
    )?;
    draft.edit(made.range().end..run.node.range().end, "");
    let declaration = &source[result.range().start..run.name.range().end];
    draft.insert_before(first_in_body(statement)?, &format!("{setters}\n{declaration}();"))
}

fn first_in_body(statement: Node<'_>) -> Attempt<Node<'_>> {
    let body = statement.descendants().find(|it| matches!(it.shape(), Shape::Block));
    body.and_then(|it| it.descendants().nth(1)).ok_or(IN_RESOURCES)
}

/// `connection.createStatement().executeQuery(…)`
fn chained<'v>(
    draft: &mut Draft<'v>,
    call: &Call<'v>,
    text: Node<'v>,
    creation: &Call<'v>,
) -> Attempt {
    require(creation.arguments.is_empty() && call.arguments.len() == 1, UNKNOWN_CALL)?;
    let connection = creation.receiver.ok_or(NOT_LOCAL)?.text();
    let query = Query::read(draft, text, Style::Question)?;
    let sql = query.argument(draft, text);
    let (class, name) =
        (draft.module("java.sql.PreparedStatement")?, draft.fresh_name("statement"));
    let lines = format!(
        "{class} {name} = {connection}.prepareStatement({sql});\n{}",
        setters(&query, &name)
    );
    draft.hoist(call.node, &lines, &format!("{name}.{}()", call.name.text()))
}

/// A `Statement` becomes a `PreparedStatement` where it is made, so whatever closes it still does.
fn plain<'v>(
    draft: &mut Draft<'v>,
    call: &Call<'v>,
    text: Node<'v>,
    variable: Node<'v>,
) -> Attempt {
    let query = Query::read(draft, text, Style::Question)?;
    let made = variable.definition().filter(|it| it.node.function() == call.node.function());
    let made = made.ok_or(NOT_LOCAL)?;
    let is_null = |it: &Assignment<'_>| {
        it.kind == Binding::Whole && it.value.is_none_or(|it| it.text() == "null")
    };
    let runs = variable.reads().into_iter().filter_map(Node::method_call);
    let is_own = runs.filter(|it| runs_query(it.name.text())).count() == 1
        && variable.writes().iter().filter(|it| !is_null(it)).count() == 1;
    let declared = variable.declared_type().filter(|it| it.function() == call.node.function());
    let (declared, maker) = declared.zip(made.value).filter(|_| is_own).ok_or(NOT_LOCAL)?;
    let is_shared = declared.parent().is_some_and(|it| {
        it.descendants()
            .filter_map(Node::assignment)
            .filter(|it| it.declared_type == Some(declared))
            .count()
            > 1
    });
    require(!is_shared, NOT_LOCAL)?;

    let sql = text_before(draft, &query, text, made.node)?;
    let creation = maker.call().filter(|it| it.name.text() == "createStatement");
    let options = creation.iter().flat_map(|it| &it.arguments).chain(&call.arguments[1..]);
    let arguments: Vec<&str> =
        std::iter::once(sql.as_str()).chain(options.map(|it| it.text())).collect();
    let is_fixed = |it: &Node<'_>| is_constant(*it) || it.is_collection();
    require(call.arguments[1..].iter().all(is_fixed), UNKNOWN_CALL)?;
    let prepare = format!("prepareStatement({})", arguments.join(", "));
    match creation {
        Some(creation) => {
            require(creation.arguments.is_empty() || call.arguments.len() == 1, UNKNOWN_CALL)?;
            draft.edit(creation.name.range().start..maker.range().end, prepare);
        }
        None => {
            require(maker.call().is_some(), NOT_LOCAL)?;
            draft.insert(maker.range().end, format!(".getConnection().{prepare}"));
            draft.note("The old statement now only lends its connection. Prepare on the connection itself if you can reach it.");
        }
    }
    match declared.text() {
        "var" => {}
        "java.sql.Statement" => draft.replace(declared, "java.sql.PreparedStatement"),
        _ => {
            let class = draft.module("java.sql.PreparedStatement")?;
            draft.replace(declared, class);
        }
    }
    run_with(draft, call, maker, &setters(&query, variable.text()))
}

/// Makes the query's text available where the statement is `made`, and gives the code for it.
fn text_before<'v>(
    draft: &mut Draft<'v>,
    query: &Query<'v>,
    text: Node<'v>,
    made: Node<'v>,
) -> Attempt<String> {
    let is_early = |it: &Assignment<'_>| it.node.range().end < made.range().start;
    if query.definition.as_ref().is_some_and(is_early) {
        return Ok(query.argument(draft, text));
    }
    let is_late = |name: Node<'_>| {
        let is_kept = query
            .code
            .split(|it: char| !it.is_alphanumeric() && it != '_')
            .any(|it| it == name.text());
        is_kept && !draft.carries_input(name) && !name.writes().iter().all(is_early)
    };
    require(
        !query.built.descendants().any(is_late),
        "the query is built after its statement is made",
    )?;
    let Some(definition) = query.definition else { return Ok(query.code.clone()) };
    let declaration = definition.node.statement().filter(|_| definition.declared_type.is_some());
    let declaration = declaration.filter(|_| text.writes().len() == 1).ok_or(NOT_LOCAL)?;
    let source = draft.view.text;
    let (before, after) = (
        declaration.range().start..query.built.range().start,
        query.built.range().end..declaration.range().end,
    );
    let moved = format!("{}{}{}", &source[before], query.code, &source[after]);
    let statement = made.statement().ok_or(NOT_LOCAL)?;
    let indent = draft.own_indent(statement).ok_or(NOT_LOCAL)?;
    draft.insert(statement.range().start, format!("{moved}\n{indent}"));
    draft.remove_statement(declaration.range());
    Ok(text.text().to_owned())
}

fn setters(query: &Query<'_>, variable: &str) -> String {
    let setters = query.values.iter().zip(query.earlier + 1..).map(|(value, number)| {
        let method = if value.is_text { "setString" } else { "setObject" };
        format!("{variable}.{method}({number}, {});", value.code)
    });
    setters.collect::<Vec<_>>().join("\n")
}

fn template<'v>(draft: &mut Draft<'v>, call: &Call<'v>, text: Node<'v>) -> Attempt {
    let query = Query::bind(draft, text, Style::Question)?;
    let is_alone = call.arguments.len() == 1;
    let fixed = match call.name.text() {
        "execute" if is_alone && is_discarded(call.node) => {
            let is_select = pattern!(r"(?i)^\W*(select|with)\b").is_match(&query.code);
            draft.replace(call.name, if is_select { "queryForList" } else { "update" });
            1
        }
        "batchUpdate" if is_alone => {
            let open =
                format!("{}.singletonList(new Object[] {{", draft.module("java.util.Collections")?);
            return query.pass_list(draft, text, None, (&open, "})"));
        }
        "queryForList" if call.positional(1).is_some_and(|it| it.text().ends_with(".class")) => 2,
        "update" | "queryForList" | "queryForMap" | "queryForRowSet" => 1,
        "query" | "queryForObject" | "queryForStream" => 2,
        _ => return Err(UNKNOWN_CALL),
    };
    if let Some(known) = call.arguments.iter().find(|it| it.is_collection()) {
        require(call.arguments.len() == fixed + 1, UNKNOWN_CALL)?;
        return query.pass_list(draft, text, Some(*known), ("", ""));
    }
    require(call.arguments.len() == fixed + query.earlier, UNKNOWN_CALL)?;
    query.pass_last(draft, call)
}
