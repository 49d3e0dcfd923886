//! A table as a catalog, for tools that need one beside the assessment results.

use std::io::{self, Write};

use jiff::Timestamp;
use serde_json::{Value, json};
use sluice_report::markup::prose;

use super::{metadata, property, write_document};
use crate::{Entry, Standard};

pub fn write_catalog(standard: &Standard, time: Timestamp, out: &mut dyn Write) -> io::Result<()> {
    let table = &standard.table;
    let edition = if table.edition.is_empty() { "1" } else { &table.edition };
    let catalog = json!({
        "metadata": metadata(standard.title(), edition, time, &table.notice),
        "controls": Value::from_iter(table.controls.iter().map(control)),
    });
    write_document("catalog", catalog, out)
}

fn control(entry: &Entry) -> Value {
    let own = [
        json!({ "name": "label", "value": entry.label() }),
        property("coverage", entry.coverage.name()),
    ];
    let refs = entry.refs.iter().map(|clause| property("reference", clause));
    let cwes = entry.bindings.iter().flat_map(|it| &it.cwes);
    let cwes =
        std::collections::BTreeSet::from_iter(cwes).into_iter().map(|cwe| property("cwe", cwe));
    let part = |name, id: String, text: &str| {
        (!text.is_empty()).then(|| json!({ "id": id, "name": name, "prose": prose(text) }))
    };
    json!({
        "id": entry.id,
        "title": prose(&entry.title),
        "props": Value::from_iter(own.into_iter().chain(refs).chain(cwes)),
        "parts": [
            part("statement", entry.statement_id(), &entry.statement),
            part("guidance", format!("{}_gdn", entry.id), &entry.note),
        ],
    })
}
