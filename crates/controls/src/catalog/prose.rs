//! From a catalog's prose, which is Markdown with parameters, to plain text.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::input::one_line;

/// How deep choices may hold further parameters.
const MAX_DEPTH: usize = 16;
/// What parameters may add beyond the catalog's own size. Each can insert the next many times.
const SPARE_BYTES: usize = 1 << 20;

static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r"\{\{\s*insert:\s*param\s*,\s*([^\s{}]+)\s*\}\}",
        r"\\([[:punct:]])|\[([^\[\]]*)\]\([^()\s]*\)",
        r" ([;,.](?: |$))",
    ]
    .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});

#[derive(Deserialize)]
pub(super) struct Parameter {
    id: String,
    label: Option<String>,
    #[serde(default)]
    values: Vec<String>,
    select: Option<Selection>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Selection {
    how_many: Option<String>,
    #[serde(default)]
    choice: Vec<String>,
}

pub(super) struct Prose<'a> {
    parameters: BTreeMap<&'a str, &'a Parameter>,
    bytes_left: usize,
}

impl<'a> Prose<'a> {
    pub fn new(parameters: &[&'a Parameter], catalog_bytes: usize) -> Self {
        let parameters = parameters.iter().map(|&it| (&*it.id, it)).collect();
        Self { parameters, bytes_left: catalog_bytes + SPARE_BYTES }
    }

    /// With each parameter's values in its place or, in brackets, what is left to decide.
    pub fn filled(&mut self, prose: &str) -> Result<String, String> {
        let mut text = String::new();
        self.fill(prose, 0, &mut text)?;
        Ok(plain(&text))
    }

    fn fill(&mut self, prose: &str, depth: usize, out: &mut String) -> Result<(), String> {
        let [insertion, ..] = &*PATTERNS;
        let mut copied = 0;
        for found in insertion.captures_iter(prose) {
            let (whole, id) = (found.get_match(), &found[1]);
            if depth == MAX_DEPTH {
                return Err(format!("the parameter `{id}` is inserted in itself, or too deep"));
            }
            let inserted = self.parameters.get(id).map_or(format!("[{id}]"), |it| it.text());
            let left = self.bytes_left.checked_sub(inserted.len());
            self.bytes_left = left.ok_or("its parameters make more text than the catalog holds")?;
            *out += &prose[copied..whole.start()];
            self.fill(&inserted, depth + 1, out)?;
            copied = whole.end();
        }
        *out += &prose[copied..];
        Ok(())
    }
}

impl Parameter {
    fn text(&self) -> String {
        match self.select.as_ref().filter(|it| !it.choice.is_empty()) {
            _ if !self.values.is_empty() => self.values.join(", "),
            Some(Selection { how_many, choice }) => {
                let is_one = how_many.as_deref().is_none_or(|it| it == "one");
                let choices = Vec::from_iter(choice.iter().map(|it| it.trim())).join("; ");
                format!("[{} of: {choices}]", if is_one { "one" } else { "one or more" })
            }
            None => format!("[{}]", self.label.as_ref().unwrap_or(&self.id)),
        }
    }
}

/// On one line, without escapes, and with only the text of each link.
pub(super) fn plain(markdown: &str) -> String {
    let [_, markup, loose_stop] = &*PATTERNS;
    loose_stop.replace_all(&one_line(&markup.replace_all(markdown, "$1$2")), "$1").into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn filled(parameters: serde_json::Value, prose: &str) -> Result<String, String> {
        let parameters: Vec<Parameter> = serde_json::from_value(parameters).unwrap();
        Prose::new(&Vec::from_iter(&parameters), 0).filled(prose)
    }

    fn insert(id: impl std::fmt::Display) -> String {
        format!("{{{{ insert: param, {id} }}}}")
    }

    #[test]
    fn values_come_before_choices_and_choices_before_the_label() {
        let choice = ["lock it".to_owned(), format!("wait {} ", insert("time"))];
        let parameters = json!([
            { "id": "count", "values": ["3"], "select": { "choice": ["5"] }, "label": "number" },
            { "id": "deed", "select": { "how-many": "one-or-more", "choice": choice }, "label": "x" },
            { "id": "time", "label": "time period" },
        ]);
        let [count, deed, lost] = ["count", "deed", "lost"].map(insert);
        assert_eq!(
            filled(parameters, &format!("After {count} ,\n{deed} ; see [X-1](#x-1) and {lost}.")),
            Ok("After 3, [one or more of: lock it; wait [time period]]; see X-1 and [lost]."
                .into())
        );
    }

    #[test]
    fn parameters_that_never_end_are_refused() {
        let circle = json!([{ "id": "p0", "values": [insert("p0")] }]);
        assert!(filled(circle, &insert("p0")).unwrap_err().contains("in itself"));
        let step = |at| json!({ "id": format!("p{at}"), "values": [insert(format!("p{}", at + 1)).repeat(9)] });
        let flood = filled((0..12).map(step).collect(), &insert("p0"));
        assert!(flood.unwrap_err().contains("more text"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn escaped_text_is_read_as_it_was(text in r"[a*_<\[\]()\\{}:.-]{1,24}") {
            let escaped = sluice_report::markup::prose(&text);
            prop_assert_eq!(filled(json!([]), &escaped), Ok(text));
        }
    }
}
