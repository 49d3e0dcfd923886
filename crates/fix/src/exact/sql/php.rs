//! PHP's ways to bind: PDO, mysqli, PostgreSQL, WordPress, Laravel and Doctrine.

use sluice_lower::view::{Call, Node};

use super::binding::Style;
use super::query::Query;
use super::{UNKNOWN_CALL, UNKNOWN_DRIVER};
use crate::exact::draft::Draft;
use crate::exact::input::check_unchanged;
use crate::exact::spelling::is_discarded;
use crate::exact::{Attempt, require};

const BRACKETS: (&str, &str) = ("[", "]");

#[derive(Clone, Copy, PartialEq)]
enum Driver {
    Pdo,
    Mysqli,
    Sqlite,
}

pub fn fix<'v>(draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
    let first = call.positional(0).ok_or(UNKNOWN_CALL)?;
    let last = call.arguments[call.arguments.len() - 1];
    let Some(receiver) = call.receiver else {
        return match (call.name.label(), call.arguments.len()) {
            ("mysqli_query", 2) => execute_query(draft, call, last, "mysqli_execute_query"),
            ("pg_query", _) => {
                draft.replace(call.name, "pg_query_params");
                Query::bind(draft, last, Style::Dollar)?.pass_list(draft, last, None, BRACKETS)
            }
            _ => Err(UNKNOWN_CALL),
        };
    };
    let name = call.name.text();
    let takes_list = pattern!(r"^((orW|w)hereRaw|havingRaw|execute(Query|Statement)|fetch(All)?(Associative|Numeric)|fetchOne)$").is_match(name)
        || receiver.label() == "DB" && pattern!(r"^(select(One)?|insert|update|delete|statement)$").is_match(name);
    if takes_list {
        return Query::bind(draft, first, Style::Question)?.pass_list(
            draft,
            first,
            call.positional(1),
            BRACKETS,
        );
    }
    if receiver.label() == "wpdb" {
        require(pattern!(r"^(query|get_(results|row|col|var))$").is_match(name), UNKNOWN_CALL)?;
        let query = Query::read(draft, first, Style::Percent)?;
        require(query.earlier == 0, UNKNOWN_CALL)?;
        draft.replace(
            query.built,
            format!("{}->prepare({}, {})", receiver.text(), query.code, query.list()),
        );
        return Ok(());
    }
    require(call.arguments.len() == 1, UNKNOWN_CALL)?;
    match (driver(draft, receiver)?, name) {
        (Driver::Mysqli, "query") => execute_query(draft, call, first, "execute_query"),
        (Driver::Pdo | Driver::Mysqli, "prepare") => prepared(draft, call, first),
        (driver @ (Driver::Pdo | Driver::Sqlite), "query" | "exec") => {
            prepare(draft, call, receiver, driver)
        }
        _ => Err(UNKNOWN_CALL),
    }
}

fn execute_query<'v>(
    draft: &mut Draft<'v>,
    call: &Call<'v>,
    text: Node<'v>,
    name: &str,
) -> Attempt {
    draft.replace(call.name, name);
    draft.note(format!(
        "`{name}` needs PHP 8.2 or later. It gives numeric columns as numbers, not strings."
    ));
    Query::bind(draft, text, Style::Question)?.pass_list(draft, text, None, BRACKETS)
}

/// The statement is prepared already, from built text.
fn prepared<'v>(draft: &mut Draft<'v>, call: &Call<'v>, text: Node<'v>) -> Attempt {
    const ELSEWHERE: &str = "the statement is bound or run in more than one place";
    let query = Query::bind(draft, text, Style::Question)?;
    let variable = call.node.assigned_by().ok_or(ELSEWHERE)?.target;
    let is_this = |read: &Node<'_>| read.definition().is_some_and(|it| it.target == variable);
    let uses = variable.reads().into_iter().filter(is_this).filter_map(Node::method_call);
    let uses: Vec<Call<'v>> =
        uses.filter(|it| pattern!("^(execute|bind)").is_match(it.name.text())).collect();
    let [run] = &uses[..] else { return Err(ELSEWHERE) };
    check_unchanged(query.built, call.node, run.node)?;
    if run.arguments.is_empty() && query.earlier == 0 {
        draft.append(run.node, &query.array());
        return Ok(());
    }
    query.pass_list(draft, text, Some(run.positional(0).ok_or(ELSEWHERE)?), BRACKETS)
}

/// One call becomes a statement that is prepared and then run.
fn prepare<'v>(
    draft: &mut Draft<'v>,
    call: &Call<'v>,
    receiver: Node<'v>,
    driver: Driver,
) -> Attempt {
    let text = call.arguments[0];
    let query = Query::read(draft, text, Style::Question)?;
    require(query.earlier == 0, UNKNOWN_CALL)?;
    let sql = query.argument(draft, text);
    let prepare = format!("{}->prepare({sql})", receiver.text());
    let run = format!("->execute({})", query.array());
    let is_query = call.name.text() == "query";
    let kept_in = call.node.assigned_by().filter(|it| is_discarded(it.node));
    match (driver, kept_in) {
        (Driver::Pdo, _) if is_discarded(call.node) => draft.replace(call.node, prepare + &run),
        (Driver::Pdo, Some(assignment)) if is_query => {
            draft.replace(call.node, prepare);
            draft.insert_after(call.node, &format!("{}{run};", assignment.target.text()))?;
        }
        (Driver::Pdo, _) => {
            let statement = draft.fresh_name("statement");
            let result =
                if is_query { statement.clone() } else { format!("{statement}->rowCount()") };
            draft.hoist(
                call.node,
                &format!("{statement} = {prepare};\n{statement}{run};"),
                &result,
            )?;
        }
        _ => {
            require(query.gathered_in.is_none(), UNKNOWN_CALL)?;
            let statement = draft.fresh_name("statement");
            let bind =
                query.values.iter().zip(1..).map(|(it, number)| {
                    format!("\n{statement}->bindValue({number}, {});", it.code)
                });
            let lines = format!("{statement} = {prepare};{}", bind.collect::<String>());
            draft.hoist(call.node, &lines, &format!("{statement}->execute()"))?;
        }
    }
    Ok(())
}

/// From the connection's type, from how the file makes it, or else from its name.
fn driver(draft: &Draft<'_>, connection: Node<'_>) -> Attempt<Driver> {
    let assignments = draft.view.root().descendants().filter_map(Node::assignment);
    let mut own = assignments.filter(|it| it.target.label() == connection.label());
    let maker = own.find_map(|it| {
        it.value?.call().filter(|it| it.is_new || it.qualified() == "mysqli_connect")
    });
    let class = connection.declared_type().or(maker.map(|it| it.name));
    let name = class.unwrap_or(connection).label().to_ascii_lowercase();
    let drivers = [("pdo", Driver::Pdo), ("mysqli", Driver::Mysqli), ("sqlite", Driver::Sqlite)];
    let found = drivers.into_iter().find(|(word, _)| name.contains(word));
    found.map(|(_, driver)| driver).ok_or(UNKNOWN_DRIVER)
}
