//! Binds a query's values as parameters.

mod binding;
mod drivers;
mod jdbc;
mod php;
mod query;
mod steps;
mod values;

use sluice_ir::Language;

use super::Attempt;
use super::draft::Draft;

const UNKNOWN_DRIVER: &str = "the file does not show which database driver this is";
const UNKNOWN_CALL: &str = "this call is not known to take parameters";

pub fn fix(draft: &mut Draft<'_>) -> Attempt<&'static str> {
    let call = draft.call()?;
    match draft.language {
        Language::Python => drivers::python(draft, &call),
        Language::JavaScript => drivers::javascript(draft, &call),
        Language::Go => drivers::go(draft, &call),
        Language::Java => jdbc::fix(draft, &call),
        _ => php::fix(draft, &call),
    }?;
    Ok("Bind the query's values as parameters")
}
