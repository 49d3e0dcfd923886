//! Binds a query that is built by appending to a variable, perhaps under conditions. A list of
//! values grows beside it.

use sluice_ir::Language;
use sluice_lower::view::{Assignment, Binding, Node};

use super::binding::{Bound, Style, Value, listed};
use super::query::{NO_VALUES, Query};
use crate::exact::built::Built;
use crate::exact::draft::Draft;
use crate::exact::spelling::is_discarded;
use crate::exact::{Attempt, require};

/// Each assignment to the query's variable, with its value, if all but the first append to it.
pub fn of(variable: Node<'_>, style: Style) -> Option<Vec<(Assignment<'_>, Node<'_>)>> {
    // Other placeholders have numbers or names, which would depend on the conditions.
    let fits = match variable.view.language {
        Language::Java => false,
        Language::Python => matches!(style, Style::Question | Style::Percent),
        _ => style == Style::Question,
    };
    let steps = variable.writes().into_iter().map(|write| Some((write, write.value?)));
    let steps: Vec<_> = steps.collect::<Option<_>>()?;
    let ((first, _), rest) = steps.split_first().filter(|(_, rest)| fits && !rest.is_empty())?;
    let starts =
        first.kind == Binding::Whole && first.node.statement()?.block()?.contains(variable);
    let appends = |(write, value): &(Assignment<'_>, Node<'_>)| {
        let operator = variable.view.text.get(write.target.range().end..value.range().start);
        let is_first_term =
            |it: Node<'_>| it.text() == variable.text() && it.range().start == value.range().start;
        let extends = match operator.map(|it| it.trim_matches([' ', '('])) {
            Some("+=" | ".=") => true,
            Some("=") => value.descendants().any(is_first_term),
            _ => false,
        };
        extends
            && is_discarded(write.node)
            && write.node.function() == variable.function()
            && write.node.range().end < variable.range().start
    };
    (starts && rest.iter().all(appends)).then_some(steps)
}

pub fn bind<'v>(
    draft: &mut Draft<'v>,
    variable: Node<'v>,
    steps: &[(Assignment<'v>, Node<'v>)],
    style: Style,
) -> Attempt<Query<'v>> {
    let is_step =
        |read: &Node<'_>| steps.iter().any(|(_, it)| it.range().start == read.range().start);
    let others = variable.reads().into_iter().filter(|it| *it != variable && !is_step(it));
    draft.check_only_shown(others)?;
    let list = draft.fresh_name("params");
    let (definition, start) = steps[0];
    let (mut code, mut has_values) = (start.text().to_owned(), false);
    for &(write, value) in steps {
        let bound = Bound::of(draft, &Built::read(value)?, style, variable.text())?;
        // With no values, some drivers leave a doubled `%` as it is.
        require(
            bound.earlier == 0 && !bound.code.contains("%%"),
            "a step has a parameter or `%` of its own",
        )?;
        has_values |= !bound.values.is_empty();
        if value == start {
            draft.insert_after(write.node, &declaration(draft, &list, &bound.values))?;
            code = bound.code;
        } else if !bound.values.is_empty() {
            draft.insert_after(write.node, &addition(draft, &list, &bound.values))?;
            draft.replace(value.without_parentheses(), bound.code);
        }
    }
    require(has_values, NO_VALUES)?;
    Ok(Query {
        built: start.without_parentheses(),
        definition: Some(definition),
        code,
        values: Vec::new(),
        gathered_in: Some(list),
        earlier: 0,
    })
}

fn declaration(draft: &Draft<'_>, list: &str, values: &[Value]) -> String {
    let (values, end) = (listed(values), draft.spelling.end);
    match draft.language {
        Language::Go => format!("{list} := []interface{{}}{{{values}}}"),
        Language::JavaScript => format!("{} {list} = [{values}]{end}", draft.declarator()),
        _ => format!("{list} = [{values}]{end}"),
    }
}

fn addition(draft: &Draft<'_>, list: &str, values: &[Value]) -> String {
    let (is_one, values) = (values.len() == 1, listed(values));
    match draft.language {
        Language::Python if is_one => format!("{list}.append({values})"),
        Language::Python => format!("{list} += [{values}]"),
        Language::JavaScript => format!("{list}.push({values}){}", draft.spelling.end),
        Language::Go => format!("{list} = append({list}, {values})"),
        _ if is_one => format!("{list}[] = {values};"),
        _ => format!("array_push({list}, {values});"),
    }
}
