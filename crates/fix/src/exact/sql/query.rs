//! Finds the query that a call runs, and hands the call its values.

use sluice_ir::Language;
use sluice_lower::view::{Assignment, Call, Node, Shape};

use super::binding::{Bound, Style, Value, listed};
use super::steps;
use crate::exact::draft::Draft;
use crate::exact::input::check_unchanged;
use crate::exact::{Attempt, require};

pub const NO_VALUES: &str = "the input is not in a value of this query";
const OTHERS_HIDDEN: &str = "the query's other parameters are not written out in the call";

pub struct Query<'v> {
    /// The expression that builds it.
    pub built: Node<'v>,
    /// The assignment that gives it to a variable, if the call has a variable.
    pub definition: Option<Assignment<'v>>,
    /// What is to replace `built`.
    pub code: String,
    pub values: Vec<Value>,
    /// The list that has the values instead, if the query is built in steps.
    pub gathered_in: Option<String>,
    /// How many parameters it had already. All come before the new ones.
    pub earlier: usize,
}

impl<'v> Query<'v> {
    /// Reads the query that `argument` gives, and edits it to have placeholders.
    pub fn bind(draft: &mut Draft<'v>, argument: Node<'v>, style: Style) -> Attempt<Self> {
        let query = Self::read(draft, argument, style)?;
        draft.replace(query.built, query.code.clone());
        Ok(query)
    }

    pub fn read(draft: &mut Draft<'v>, argument: Node<'v>, style: Style) -> Attempt<Self> {
        if let Some(steps) = steps::of(argument, style) {
            return steps::bind(draft, argument, &steps, style);
        }
        let (built, definition) = draft.text_of(argument)?;
        let Bound { code, values, holes, earlier, .. } = Bound::of(draft, &built, style, "")?;
        require(!values.is_empty(), NO_VALUES)?;
        if let Some(definition) = definition {
            holes.into_iter().try_for_each(|it| check_unchanged(it, definition.node, argument))?;
        }
        Ok(Self { built: built.whole, definition, code, values, gathered_in: None, earlier })
    }

    /// The code that gives the new query to another call than the one that had `argument`.
    pub fn argument(&self, draft: &mut Draft<'v>, argument: Node<'v>) -> String {
        if self.definition.is_none() {
            return self.code.clone();
        }
        draft.replace(self.built, self.code.clone());
        argument.text().to_owned()
    }

    /// The values as arguments.
    pub fn list(&self) -> String {
        match (&self.gathered_in, self.built.view.language) {
            (None, _) => listed(&self.values),
            (Some(list), Language::Go) => format!("{list}..."),
            (Some(list), _) => format!("...{list}"),
        }
    }

    /// The values as one array.
    pub fn array(&self) -> String {
        self.gathered_in.clone().unwrap_or_else(|| format!("[{}]", self.list()))
    }

    /// Passes the values as the call's last arguments.
    pub fn pass_last(&self, draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
        let is_spread = call.arguments.iter().any(|it| matches!(it.shape(), Shape::Spread));
        require(!is_spread, OTHERS_HIDDEN)?;
        draft.append(call.node, &self.list());
        Ok(())
    }

    /// Adds the values to those of `known`, or else passes them after `before`, in `brackets`.
    pub fn pass_list(
        &self,
        draft: &mut Draft<'v>,
        before: Node<'v>,
        known: Option<Node<'v>>,
        (open, close): (&str, &str),
    ) -> Attempt {
        let Some(known) = known else {
            require(self.earlier == 0, OTHERS_HIDDEN)?;
            let comma = if open == "(" && self.values.len() == 1 { "," } else { "" };
            let written = || format!("{open}{}{comma}{close}", self.list());
            draft.add_after(before, &self.gathered_in.clone().unwrap_or_else(written));
            return Ok(());
        };
        let items = known.items().filter(|_| known.is_collection()).ok_or(OTHERS_HIDDEN)?;
        let is_plain = |it: &Node<'_>| !matches!(it.shape(), Shape::Spread | Shape::Pair { .. });
        require(
            self.gathered_in.is_none() && items.len() == self.earlier && items.iter().all(is_plain),
            OTHERS_HIDDEN,
        )?;
        match (known.text(), &items[..]) {
            ("()", _) => draft.replace(known, format!("({},)", self.list())),
            (tuple, [only]) if tuple.ends_with(",)") => {
                draft.replace(known, format!("({}, {})", only.text(), self.list()));
            }
            _ => draft.append(known, &self.list()),
        }
        Ok(())
    }
}
