//! Finds CWEs wherever and however scanners write them.

use std::collections::HashSet;

use serde_json::Value;
use sluice_finding::Cwe;

use super::{items, position, text};

/// Every CWE that is named: `CWE-89`, `cwe_089`, `CWE 89: title`, `external/cwe/cwe-089`, or the
/// address of its page.
pub fn cwes_in_text(text: &str) -> Vec<Cwe> {
    let text = text.to_ascii_lowercase();
    let numbers = text.split("cwe").skip(1).filter_map(|rest| {
        let rest = rest.strip_prefix(".mitre.org/data/definitions").unwrap_or(rest);
        let rest = rest.trim_start_matches(['-', '_', ' ', ':', '/', '#']);
        rest.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
    });
    distinct(numbers.filter(|&number| number > 0).map(Cwe).collect())
}

/// The CWEs in a field that is known to hold them, where a bare number is one too.
pub fn cwes_in_value(value: &Value) -> Vec<Cwe> {
    match value {
        Value::Array(values) => distinct(values.iter().flat_map(cwes_in_value).collect()),
        Value::Object(_) => cwes_in_value(&value["id"]),
        Value::Number(number) => cwes_in_text(&format!("cwe{number}")),
        Value::String(names) => cwes_in_text(&format!("cwe{names}")),
        Value::Null | Value::Bool(_) => Vec::new(),
    }
}

pub(super) fn of_rule(rule: &Value, run: &Value) -> Vec<Cwe> {
    let mut cwes = of_properties(&rule["properties"]);
    for relationship in items(&rule["relationships"]) {
        if !items(&relationship["kinds"]).iter().any(|kind| kind == "disjoint") {
            cwes.extend(of_taxon(&relationship["target"], run));
        }
    }
    if cwes.is_empty() {
        cwes.extend(["id", "helpUri"].iter().flat_map(|key| cwes_in_text(text(&rule[key]))));
    }
    distinct(cwes)
}

pub(super) fn of_result(result: &Value, run: &Value) -> Vec<Cwe> {
    let mut cwes = of_properties(&result["properties"]);
    cwes.extend(items(&result["taxa"]).iter().flat_map(|taxon| of_taxon(taxon, run)));
    cwes
}

/// The first of each, in their order.
pub fn distinct(mut cwes: Vec<Cwe>) -> Vec<Cwe> {
    let mut seen = HashSet::new();
    cwes.retain(|cwe| seen.insert(*cwe));
    cwes
}

fn of_properties(properties: &Value) -> Vec<Cwe> {
    let tagged = items(&properties["tags"]).iter().flat_map(|tag| cwes_in_text(text(tag)));
    let fields = properties.as_object().into_iter().flatten().filter(|(key, _)| {
        let key = key.to_ascii_lowercase().replace(['_', '-'], "");
        matches!(&*key, "cwe" | "cwes" | "cweid" | "cweids" | "issuecwe")
    });
    tagged.chain(fields.flat_map(|(_, value)| cwes_in_value(value))).collect()
}

/// A bare number counts only in a taxonomy that is named for the CWE.
fn of_taxon(reference: &Value, run: &Value) -> Vec<Cwe> {
    let component = &reference["toolComponent"];
    let taxonomy = items(&run["taxonomies"]).iter().enumerate().find(|(index, taxonomy)| {
        position(&component["index"]) == Some(*index)
            || ["guid", "name"]
                .iter()
                .any(|key| !component[key].is_null() && component[key] == taxonomy[key])
    });
    let taxonomy = taxonomy.map_or(component, |(_, taxonomy)| taxonomy);
    let id = match (&reference["id"], position(&reference["index"])) {
        (Value::Null, Some(index)) => &taxonomy["taxa"][index]["id"],
        (id, _) => id,
    };
    if text(&taxonomy["name"]).to_ascii_lowercase().contains("cwe") {
        cwes_in_value(id)
    } else {
        cwes_in_text(text(id))
    }
}
