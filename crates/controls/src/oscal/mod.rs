//! Writes OSCAL 1.1.3. Its titles, descriptions and prose are Markdown, so all text is escaped.

mod catalog;
mod results;

use std::io::{self, Write};

use jiff::Timestamp;
use serde_json::{Value, json};
use sluice_report::markup::prose;
use sluice_report::{printable, write_json};
use uuid::Uuid;

pub use catalog::write_catalog;
pub(crate) use results::write_results;

use crate::input::one_line;

const OSCAL_VERSION: &str = "1.1.3";
/// Of our own properties. It is a name, and some readers want one in the form of an address.
const NAMESPACE: &str = "sluice://oscal/1";

/// The document's id follows from all the rest of it.
fn write_document(model: &str, mut body: Value, out: &mut dyn Write) -> io::Result<()> {
    prune(&mut body);
    body["uuid"] = uuid(&[model, &body.to_string()]).into();
    write_json(&json!({ model: body }), out)
}

fn metadata(title: &str, version: &str, time: Timestamp, remarks: &str) -> Value {
    json!({
        "title": prose(title),
        "last-modified": time,
        "version": printable(&one_line(version)),
        "oscal-version": OSCAL_VERSION,
        "remarks": prose(remarks),
    })
}

/// The same for the same words.
fn uuid(words: &[&str]) -> String {
    let name = format!("{NAMESPACE}/{}", words.join("\n"));
    Uuid::new_v5(&Uuid::NAMESPACE_URL, name.as_bytes()).to_string()
}

/// Null if the value is blank, which the schema does not allow.
fn property(name: &str, value: impl ToString) -> Value {
    match one_line(&value.to_string().replace('\u{feff}', " ")).as_str() {
        "" => Value::Null,
        value => json!({ "name": name, "ns": NAMESPACE, "value": printable(value) }),
    }
}

/// The schema refuses empty lists and texts, so they are left out.
fn prune(value: &mut Value) {
    let has_content = |value: &mut Value| {
        prune(value);
        !(value.is_null() || *value == "" || value.as_array().is_some_and(Vec::is_empty))
    };
    match value {
        Value::Array(items) => items.retain_mut(has_content),
        Value::Object(fields) => fields.retain(|_, value| has_content(value)),
        _ => {}
    }
}
